/* hacoo-design reads design data for the adapters, inside their sandbox. It prints JSON, or with
 * --tcl a Tcl value. Status 1 means that the input is at fault, and one line on standard error says
 * how. */
#include "base/fs.h"
#include "base/str.h"
#include "base/tcl_data.h"
#include "design_cli/program.h"

#include <ctype.h>
#include <getopt.h>
#include <unistd.h>

#define MAX_JSON_BYTES ((size_t)1 << 30)

bool request_read_library(const struct request *request, size_t first, struct library *library,
                          struct error *err)
{
    JSON_EACH(path, request->words)
        if (path_index >= first && !library_read(library, json_string_value(path), err))
            return false;
    return true;
}

bool request_read_netlist(const struct request *request, const struct library *library,
                          struct netlist *netlist, struct error *err)
{
    JSON_EACH(path, request->netlists)
        if (!netlist_read(netlist, json_string_value(path), err))
            return false;
    return netlist_link(netlist, library, request->top, err);
}

static json_t *command_unfit(const struct request *request, struct error *err)
{
    AUTO_LIBRARY(library);
    library.any_corner = true;
    if (!request_read_library(request, 0, &library, err))
        return NULL;
    struct cell_rules rules = cell_rules_make(&library, request->dont_use, request->ties);
    json_t *reasons = json_object();
    LIBRARY_EACH(cell, &library) {
        enum unfit unfit = cell_unfit(&rules, cell);
        if (unfit)
            json_put_text(reasons, cell->name, cell_unfit_name(unfit));
    }
    return reasons;
}

static json_t *command_json(const struct request *request, struct error *err)
{
    const char *path = json_string_value(json_array_get(request->words, 0));
    AUTO_BUF(text);
    if (!fs_read(path, MAX_JSON_BYTES, &text, err))
        return NULL;
    return json_parse(text.data, text.length, err)
               ?: FAIL_NULL(err, err->code, "%s: %s", path, err->message);
}

static const struct {
    const char *name, *usage;
    json_t *(*run)(const struct request *request, struct error *err);
} commands[] = {
    {"adders", "DESIGN SUMS DEPTH FULL_ADDERS TREES GATES", command_adders},
    {"aiger", "JSON AIGER", command_aiger},
    {"check", "[LIBERTY...] [CORNER LIBERTY...]...", command_check},
    {"clock-gates", "FILE", command_clock_gates},
    {"copy", "LIBERTY...", command_copy},
    {"drive", "LIBERTY...", command_drive},
    {"flatten", "LIBERTY...", command_flatten},
    {"gates", "TOP", command_gates},
    {"insert-scan", "LIBERTY...", command_insert_scan},
    {"equivalence", "LIBERTY...", command_equivalence},
    {"inverter-delay", "LIBERTY...", command_inverter_delay},
    {"json", "FILE", command_json},
    {"kit", "PATH", command_kit},
    {"limits", "FOLDER LIBERTY...", command_limits},
    {"optimize", "PROBLEM [corner LIBERTY...]...", command_optimize},
    {"patterns", "LIBERTY...", command_patterns},
    {"rtl", "FILE", command_rtl},
    {"slang-tree", "LOG", command_slang_tree},
    {"spef", "FILE", command_spef},
    {"sums", "DESIGN SUMS", command_sums},
    {"test-bench", "LIBERTY...", command_test_bench},
    {"timer", "FOLDER LIBERTY...", command_timer},
    {"trace-scan", "LIBERTY...", command_trace_scan},
    {"unfit", "LIBERTY...", command_unfit},
    {"unknowns", "FILE TOP [has-x]", command_unknowns},
    {"verilog-tree", "LOG RTLIL", command_verilog_tree},
    {"yosys", "FOLDER LIBERTY...", command_yosys},
};

static int usage(void)
{
    for (size_t i = 0; i < COUNT(commands); i++)
        fprintf(stderr, "usage: hacoo-design [--tcl] [OPTION]... %s %s\n", commands[i].name,
                commands[i].usage);
    return 2;
}

static int print(json_t *value, bool as_tcl, const struct error *err)
{
    AUTO_JSON json_t *result = value;
    AUTO_BUF(text);
    if (!result) {
        for (const char *at = err->message; *at; at++)
            buf_putc(&text, iscntrl((unsigned char)*at) ? ' ' : *at);
        fprintf(stderr, "%s\n", buf_text(&text));
        return err->code == E_GATEWAY_ERROR ? 3 : 1;
    }
    (as_tcl ? tcl_data_write : json_write)(&text, result);
    buf_putc(&text, '\n');
    return fs_write_all(STDOUT_FILENO, text.data, text.length) ? 0 : 3;
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"tcl", no_argument, NULL, 'T'},           {"dont-use", required_argument, NULL, 'd'},
        {"tie", required_argument, NULL, 't'},     {"corner", required_argument, NULL, 'c'},
        {"set", required_argument, NULL, 's'},     {"library", required_argument, NULL, 'l'},
        {"voltage", required_argument, NULL, 'v'}, {"netlist", required_argument, NULL, 'n'},
        {"top", required_argument, NULL, 'm'},     {0}};
    struct request request = {json_array(), json_array(), json_array(),
                              json_array(), json_array(), json_array()};
    bool as_tcl = false;
    for (int option; (option = getopt_long(argc, argv, "+", options, NULL)) != -1;) {
        json_t *list = option == 'd'   ? request.dont_use
                       : option == 't' ? request.ties
                       : option == 'c' ? request.corners
                       : option == 's' ? request.variables
                       : option == 'n' ? request.netlists
                                       : NULL;
        if (list)
            json_array_append_new(list, json_from_text(optarg));
        else if (option == 'T')
            as_tcl = true;
        else if (option == 'm')
            request.top = optarg;
        else if (option == 'l')
            request.library = optarg;
        else if (option != 'v' || !str_to_number(optarg, &request.voltage))
            return usage();
    }
    for (int i = optind + 1; i < argc; i++)
        json_array_append_new(request.words, json_string_nocheck(argv[i]));
    AUTO_ERROR(err);
    for (size_t i = 0; i < COUNT(commands) && json_array_size(request.words); i++)
        if (str_eq(argv[optind], commands[i].name))
            return print(commands[i].run(&request, &err), as_tcl, &err);
    return usage();
}
