/* A keeper outlives an upgrade, with the methods and the tool that it began with. */
#include "base/str.h"
#include "keeper/history.h"
#include "runtime/instance.h"
#include "runtime/instance_internal.h"
#include "runtime/keeper.h"

/* The arguments that methods have gained since the first edition, whose scripts pass over one that
 * they do not know. With `usual`, that value is what they do anyway. */
static const struct gain {
    const char *tool, *method, *argument, *usual;
} GAINS[] = {
    {"opensta", "api_read_liberty", "all_corners", "false"},
    {"opensta", "api_read_liberty", "every_corner", "false"},
    {"opensta", "api_read_sdc", "env"},
    {"opensta", "api_read_spef", "corner"},
    {"opensta", "api_report_constraint", "corner"},
    {"opensta", NULL, "mode"},
    {"yosys", "api_load_design", "filelist_folder"},
    {"yosys", "api_run_synthesis", "dont_use"},
    {"yosys", "api_run_synthesis", "flatten", "true"},
    {"yosys", "api_run_synthesis", "sdc"},
};

static bool admits_call(const char *tool, const json_t *call, struct error *err)
{
    const char *method = json_get_text(call, "method");
    for (const struct gain *gain = GAINS; gain < GAINS + COUNT(GAINS); gain++) {
        const json_t *value = json_get(json_get(call, "arguments"), gain->argument);
        if (!value || !str_eq(gain->tool, tool) || (gain->method && !str_eq(gain->method, method)))
            continue;
        AUTO_FREE char *text = json_text(value);
        if (!str_eq(text, gain->usual))
            return FAIL(err, E_VERSION_UNSUPPORTED,
                        "this instance began before %s took `%s`; spawn a new one", method,
                        gain->argument);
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
