/* A keeper outlives an upgrade, with the methods and the tool that it began with. */
#include "adapter/adapter.h"
#include "base/str.h"
#include "base/yaml.h"
#include "keeper/call.h"
#include "keeper/history.h"
#include "runtime/instance.h"
#include "runtime/instance_internal.h"
#include "runtime/keeper.h"

/* The arguments that the first edition's scripts know. They pass over any other in silence. */
static const char FIRST_EDITION[] =
    "dft:\n"
    "  api_read_liberty: [path, pdk, corner, models]\n"
    "  api_load_design: [path, paths, top]\n"
    "  api_insert_scan: [scan_enable, scan_in, scan_out, test_mode, chains]\n"
    "  api_check_scan: [scan_enable, scan_in, scan_out, test_mode]\n"
    "  api_run_atpg: [fault_model, target_coverage, max_patterns, path, timeout_sec,\n"
    "    max_faults]\n"
    "  api_write_netlist: [path]\n"
    "  api_get_design_state: []\n"
    "opensta:\n"
    "  api_read_liberty: [path, pdk, corner]\n"
    "  api_load_design: [path, paths, top, black_boxes]\n"
    "  api_read_sdc: [path]\n"
    "  api_set_clock: [period_ns, port]\n"
    "  api_propagate_clocks: [move_ports]\n"
    "  api_read_spef: [path]\n"
    "  api_report_timing: [max_paths, offset, path_type, from, through, to, corner, detail]\n"
    "  api_describe: [cell, net]\n"
    "  api_report_constraint: [limit]\n"
    "  api_report_power: [corner, activity, max_instances]\n"
    "  api_write_power: [path, corner, activity]\n"
    "  api_size_cell: [instance, cell]\n"
    "  api_insert_buffer: [pin, cell, except]\n"
    "  api_suggest_eco: [path_type, corner, max_paths, max_trials, max_suggestions,\n"
    "    max_changes, rounds, buffers]\n"
    "  api_write_eco: [path]\n"
    "  api_write_netlist: [path]\n"
    "  api_get_design_state: []\n"
    "qflow:\n"
    "  api_load_design: [netlist, top, pdk]\n"
    "  api_build_pdn: [width_um, pitch_um]\n"
    "  api_run_apr: [stage, utilization, aspect_ratio, seed, layers]\n"
    "  api_check_drc: []\n"
    "  api_write_def: [path]\n"
    "  api_write_netlist: [path]\n"
    "  api_write_spef: [path]\n"
    "  api_get_design_state: []\n"
    "yosys:\n"
    "  api_read_liberty: [path, pdk, corner]\n"
    "  api_load_design: [path, paths, filelist, top, includes, defines, parameters,\n"
    "    systemverilog]\n"
    "  api_run_synthesis: [effort]\n"
    "  api_report_qor: []\n"
    "  api_write_netlist: [path]\n"
    "  api_check_equivalence: [path, timeout_sec]\n"
    "  api_get_design_state: []\n";

static bool admits_call(const char *tool, const json_t *call, struct error *err)
{
    static json_t *first_edition;
    first_edition = first_edition ?: yaml_literal(FIRST_EDITION);
    const char *method = json_get_text(call, "method");
    const json_t *known = json_get(json_get(first_edition, tool), method);
    const json_t *params = json_get(call_method(adapter_find(tool, NULL), call), "params");
    JSON_EACH_PAIR(name, value, known ? json_get(call, "arguments") : NULL) {
        const json_t *usual = json_get(json_get(params, name), "default") ?: json_false();
        if (!json_has_text(known, name) && !json_equal(value, usual))
            return FAIL(err, E_VERSION_UNSUPPORTED,
                        "this instance began before %s took `%s`; spawn a new one", method, name);
    }
    return true;
}

bool instance_keeper_admits(const struct instance *instance, const struct op *op, struct error *err)
{
    if (keeper_edition(instance->keeper) > 1)
        return true;
    const json_t *trials = json_get(op->request, "candidates");
    JSON_EACH(trial, trials)
        JSON_EACH(call, json_get(trial, "calls"))
            if (!admits_call(instance->tool, call, err))
                return false;
    return admits_call(instance->tool, trials ? json_get(op->request, "measure") : op->request,
                       err);
}

bool instance_blames_old_keeper(const char *reason)
{
    return reason && strstr(reason, HISTORY_OLD_KEEPER);
}
