/* `equivalence LIBERTY` compares two designs, in the current folder. It takes --top, and by --set:
 *   reference, netlist            gate-level Verilog; or, with _json after the name, Yosys's JSON
 *   hints                         a folder that synthesis wrote
 *   hold, reset                   PORT=LEVEL, any number of times
 *   ignore                        a type of cell to leave out, any number of times
 *   abc, cores, seconds, testbench
 * Lines of progress come before the answer. That has only `unreadable`, with the name
 * of the side, if a Verilog file is not a plain netlist. */
#include "base/clock.h"
#include "base/fs.h"
#include "base/str.h"
#include "design/yosys_json.h"
#include "design_cli/program.h"
#include "equivalence/hints.h"
#include "equivalence/proof.h"
#include "equivalence/readers.h"

static const char *const side_names[SIDES] = {"reference", "netlist"};

/* What a circuit was read from. */
struct source {
    json_t *json;
    struct netlist netlist;
};

static void source_free(struct source *source)
{
    json_decref(source->json);
    netlist_free(&source->netlist);
}

static json_t *settings_named(const struct request *request, const char *name)
{
    json_t *values = json_array();
    JSON_EACH(setting, request->variables) {
        const char *text = json_string_value(setting);
        if (str_starts(text, name) && text[strlen(name)] == '=')
            json_array_append_new(values, json_string(text + strlen(name) + 1));
    }
    return values;
}

static const char *setting(const struct request *request, const char *name, const char *otherwise)
{
    JSON_EACH(pair, request->variables) {
        const char *text = json_string_value(pair);
        if (str_starts(text, name) && text[strlen(name)] == '=')
            return text + strlen(name) + 1;
    }
    return otherwise;
}

static json_t *levels_named(const struct request *request, const char *name)
{
    AUTO_JSON json_t *pairs = settings_named(request, name);
    json_t *levels = json_object();
    JSON_EACH(pair, pairs) {
        const char *text = json_string_value(pair), *equals = strrchr(text, '=');
        AUTO_FREE char *port = equals ? xstrndup(text, (size_t)(equals - text)) : NULL;
        if (port)
            json_put(levels, port, json_integer(strtoll(equals + 1, NULL, 10)));
    }
    return levels;
}

static void print_progress(size_t proven, size_t points)
{
    printf("progress %zu of %zu points are proven\n", proven, points);
    fflush(stdout);
}

static bool read_side(const struct request *request, const struct library *library,
                      struct comparison *comparison, enum side side, struct source *source,
                      struct error *err)
{
    struct circuit *circuit = &comparison->circuits[side];
    const char *verilog = setting(request, side_names[side], NULL);
    if (verilog) {
        AUTO_JSON json_t *ignored = settings_named(request, "ignore");
        source->netlist.allows_black_boxes = true;
        if (!netlist_read(&source->netlist, verilog, err) ||
            !netlist_link(&source->netlist, library, request->top, err))
            return false;
        circuit_from_netlist(circuit, &source->netlist, ignored,
                             side == NETLIST ? &comparison->circuits[REFERENCE] : NULL);
        return true;
    }
    AUTO_FREE char *name = xasprintf("%s_json", side_names[side]);
    source->json = yosys_json_read(setting(request, name, ""), err);
    circuit->dont_care = side == REFERENCE ? comparison->dont_care : 0;
    if (source->json)
        circuit_from_yosys(circuit,
                           &(struct yosys_design){json_get(source->json, "modules"), request->top},
                           library);
    return source->json;
}

static json_t *unknown(json_t *reason)
{
    return json_make("{ss so si s[] si s[]}", "verdict", "unknown", "reason", reason, "compared", 0,
                     "unproven", "unproven_total", 0, "assumptions");
}

static json_t *prove(const struct request *request, struct comparison *comparison, double began,
                     struct error *err)
{
    AUTO_BUF(testbench);
    struct proof_options options = {
        .abc = setting(request, "abc", "yosys-abc"),
        .cores = (int)strtol(setting(request, "cores", "1"), NULL, 10),
        .deadline = began + strtod(setting(request, "seconds", "300"), NULL),
        .top = request->top,
        .testbench = &testbench,
        .on_progress = print_progress,
    };
    AUTO_JSON json_t *result = proof_run(comparison, &options, err);
    const char *path = setting(request, "testbench", "counterexample.v");
    if (testbench.length && !fs_replace(path, testbench.data, testbench.length, 0644, err))
        return NULL;
    return TAKE(result);
}

json_t *command_equivalence(const struct request *request, struct error *err)
{
    double began = clock_steady();
    AUTO_LIBRARY(library);
    CLEANUP(source_free) struct source reference = {0};
    CLEANUP(source_free) struct source netlist = {0};
    AUTO_COMPARISON(comparison);
    if (!request->top)
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "give --top");
    if (!request_read_library(request, 0, &library, err))
        return NULL;
    for (enum side side = 0; side < SIDES; side++) {
        if (!read_side(request, &library, &comparison, side, side ? &netlist : &reference, err))
            return setting(request, side_names[side], NULL)
                       ? json_make("{ss so}", "unreadable", side_names[side], "reason",
                                   json_from_text(err->message))
                       : NULL;
        if (comparison.circuits[side].obstacle)
            return unknown(
                json_format("the %s %s", side_names[side], comparison.circuits[side].obstacle));
    }
    AUTO_JSON json_t *held = levels_named(request, "hold");
    AUTO_JSON json_t *resets = levels_named(request, "reset");
    if (!comparison_join(&comparison, held, resets, err))
        return NULL;
    if (comparison.obstacle)
        return unknown(json_from_text(comparison.obstacle));
    const char *hints = setting(request, "hints", NULL);
    if (hints)
        hints_apply(&comparison, hints, request->top, &library);
    return prove(request, &comparison, began, err);
}
