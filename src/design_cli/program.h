/* The commands of hacoo-design. Each gives the value to print, or fails with the cause. */
#pragma once

#include "design/cell_use.h"
#include "design/netlist.h"

struct request {
    json_t *words; /* the arguments that are not options */
    /* The values of --dont-use, --tie, --corner, --set and --netlist. */
    json_t *dont_use, *ties, *corners, *variables, *netlists;
    const char *top;     /* --top, or NULL */
    const char *library; /* --library, or NULL */
    double voltage;      /* --voltage, or 0 */
};

/* Reads the files that the words name, from number `first` on. */
bool request_read_library(const struct request *request, size_t first, struct library *library,
                          struct error *err);
/* Reads the files of --netlist, and links the module of --top. */
bool request_read_netlist(const struct request *request, const struct library *library,
                          struct netlist *netlist, struct error *err);

json_t *command_adders(const struct request *request, struct error *err);
json_t *command_aiger(const struct request *request, struct error *err);
json_t *command_check(const struct request *request, struct error *err);
json_t *command_clock_gates(const struct request *request, struct error *err);
json_t *command_copy(const struct request *request, struct error *err);
json_t *command_drive(const struct request *request, struct error *err);
json_t *command_flatten(const struct request *request, struct error *err);
json_t *command_gates(const struct request *request, struct error *err);
json_t *command_insert_scan(const struct request *request, struct error *err);
json_t *command_equivalence(const struct request *request, struct error *err);
json_t *command_inverter_delay(const struct request *request, struct error *err);
json_t *command_kit(const struct request *request, struct error *err);
json_t *command_limits(const struct request *request, struct error *err);
json_t *command_optimize(const struct request *request, struct error *err);
json_t *command_patterns(const struct request *request, struct error *err);
json_t *command_rtl(const struct request *request, struct error *err);
json_t *command_spef(const struct request *request, struct error *err);
json_t *command_sums(const struct request *request, struct error *err);
json_t *command_test_bench(const struct request *request, struct error *err);
json_t *command_timer(const struct request *request, struct error *err);
json_t *command_trace_scan(const struct request *request, struct error *err);
json_t *command_slang_tree(const struct request *request, struct error *err);
json_t *command_unknowns(const struct request *request, struct error *err);
json_t *command_verilog_tree(const struct request *request, struct error *err);
json_t *command_yosys(const struct request *request, struct error *err);
