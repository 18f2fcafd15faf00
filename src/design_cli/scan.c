/* Scan chains and patterns, for the adapter dft. The words are Liberty files, of which the first to
 * have a cell counts, and the arguments of the adapter's call come as --set NAME=VALUE. */
#include "atpg/atpg.h"
#include "atpg/test_bench.h"
#include "base/str.h"
#include "design_cli/program.h"
#include "design_cli/scan_report.h"

#include <limits.h>

struct design {
    struct library library;
    struct netlist netlist;
    struct network network;
    struct scan scan;
};

#define AUTO_DESIGN(name) CLEANUP(design_free) struct design name = {.library.any_corner = true}

static void design_free(struct design *design)
{
    network_free(&design->network);
    netlist_free(&design->netlist);
    library_free(&design->library);
}

static const char *setting(const struct request *request, const char *name)
{
    JSON_EACH(item, request->variables) {
        const char *text = json_string_value(item);
        if (str_starts(text, name) && text[strlen(name)] == '=')
            return text + strlen(name) + 1;
    }
    return "";
}

static int number_setting(const struct request *request, const char *name)
{
    double number = strtod(setting(request, name), NULL);
    return number < INT_MAX ? (int)number : INT_MAX;
}

static struct scan_ports ports_of(const struct request *request)
{
    return (struct scan_ports){setting(request, "scan_enable"), setting(request, "scan_in"),
                               setting(request, "scan_out"), setting(request, "test_mode")};
}

static bool read_design(struct design *design, const struct request *request, struct error *err)
{
    return request_read_library(request, 0, &design->library, err) &&
           request_read_netlist(request, &design->library, &design->netlist, err);
}

static bool read_scan(struct design *design, const struct request *request, struct error *err)
{
    struct scan_ports ports = ports_of(request);
    if (!read_design(design, request, err))
        return false;
    network_make(&design->network, &design->netlist);
    return scan_find(&design->scan, &design->network, &ports, err);
}

static json_t *verilog_of(const struct netlist *netlist)
{
    AUTO_BUF(text);
    netlist_write(&text, netlist);
    return json_from_bytes(text.data, text.length);
}

static json_t *flat_design(const struct netlist *netlist)
{
    int cells = 0, registers = 0;
    for (int i = 0; i < netlist->instance_count; i++)
        if (instance_has_signals(netlist, &netlist->instances[i])) {
            cells++;
            registers += cell_has_state(netlist->instances[i].cell);
        }
    return json_make("{so si si}", "verilog", verilog_of(netlist), "cells", cells, "registers",
                     registers);
}

json_t *command_flatten(const struct request *request, struct error *err)
{
    AUTO_DESIGN(design);
    return read_design(&design, request, err) ? flat_design(&design.netlist) : NULL;
}

json_t *command_insert_scan(const struct request *request, struct error *err)
{
    AUTO_DESIGN(design);
    if (!read_design(&design, request, err))
        return NULL;
    struct cell_rules rules = cell_rules_make(&design.library, request->dont_use, NULL);
    struct scan_ports ports = ports_of(request);
    return scan_insert(&design.netlist, &rules, &ports, number_setting(request, "chains"), err)
               ? flat_design(&design.netlist)
               : NULL;
}

json_t *command_trace_scan(const struct request *request, struct error *err)
{
    AUTO_DESIGN(design);
    return read_scan(&design, request, err) ? scan_report(&design.scan) : NULL;
}

json_t *command_test_bench(const struct request *request, struct error *err)
{
    AUTO_DESIGN(design);
    if (!read_scan(&design, request, err))
        return NULL;
    test_bench_make(&design.netlist, &design.scan, number_setting(request, "probes"));
    return json_make("{so}", "verilog", verilog_of(&design.netlist));
}

json_t *command_patterns(const struct request *request, struct error *err)
{
    AUTO_DESIGN(design);
    if (!read_scan(&design, request, err))
        return NULL;
    AUTO_FAULT_MODEL(model);
    AUTO_ATPG(atpg);
    fault_model_make(&model, &design.scan);
    atpg_run(&atpg, &model, number_setting(request, "max_patterns"),
             number_setting(request, "timeout_sec"));
    return patterns_report(&atpg, number_setting(request, "max_faults"));
}
