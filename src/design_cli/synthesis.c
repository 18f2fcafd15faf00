/* The steps of synthesis to constraints. Its designs are in Yosys's JSON. */
#include "base/fs.h"
#include "base/str.h"
#include "design/rtl.h"
#include "design/yosys_gates.h"
#include "design/yosys_json.h"
#include "design_cli/program.h"
#include "optimize/arithmetic.h"

static const char *word(const struct request *request, size_t number)
{
    return json_string_value(json_array_get(request->words, number)) ?: "";
}

static bool write_design(const char *path, const json_t *design, struct error *err)
{
    AUTO_FREE char *text = json_text(design);
    return fs_replace(path, text, strlen(text), 0600, err);
}

json_t *command_sums(const struct request *request, struct error *err)
{
    AUTO_JSON json_t *design = yosys_json_read(word(request, 0), err);
    AUTO_JSON json_t *sums = design ? arithmetic_cut(design) : NULL;
    if (!sums || !write_design(word(request, 0), design, err) ||
        !write_design(word(request, 1), sums, err))
        return NULL;
    json_t *names = json_array();
    JSON_EACH_PAIR(name, sum, sums)
        json_array_append_new(names, json_string(name));
    return names;
}

json_t *command_adders(const struct request *request, struct error *err)
{
    struct arithmetic_goal goal = {.keeps_full_adders = str_eq(word(request, 3), "1")};
    if (!str_to_number(word(request, 2), &goal.depth) || goal.depth < 0)
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "the depth is not a number of gates");
    AUTO_JSON json_t *design = yosys_json_read(word(request, 0), err);
    AUTO_JSON json_t *sums = design ? yosys_json_read(word(request, 1), err) : NULL;
    if (!sums)
        return NULL;
    AUTO_BUF(trees);
    AUTO_BUF(gates);
    double depth = arithmetic_build(design, sums, goal, &trees, &gates);
    return fs_replace(word(request, 4), trees.data, trees.length, 0600, err) &&
                   fs_replace(word(request, 5), gates.data, gates.length, 0600, err)
               ? json_real(depth)
               : NULL;
}

json_t *command_inverter_delay(const struct request *request, struct error *err)
{
    AUTO_LIBRARY(library);
    library.any_corner = true;
    if (!request_read_library(request, 0, &library, err))
        return NULL;
    struct cell_rules rules = cell_rules_make(&library, request->dont_use, request->ties);
    return json_real(yosys_inverter_delay(&rules));
}

json_t *command_clock_gates(const struct request *request, struct error *err)
{
    AUTO_JSON json_t *design = yosys_json_read(word(request, 0), err);
    size_t count = design ? rtl_gate_clocks(design) : 0;
    return design && write_design(word(request, 0), design, err) ? json_integer((json_int_t)count)
                                                                 : NULL;
}
