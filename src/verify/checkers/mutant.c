#include "verify/checkers/mutant.h"

#include "base/str.h"
#include "verify/checkers/wording.h"

#include <sys/param.h>

#define TRIES_FOR_EACH 100

struct draw {
    const struct logic *plain;
    uint64_t state;
};

/* SplitMix64. */
static size_t pick(struct draw *draw, size_t count)
{
    uint64_t z = draw->state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (z ^ z >> 31) % count;
}

static const json_t *bits_of(const json_t *cell, const char *port)
{
    return json_get(json_get(cell, "connections"), port);
}

static const json_t *results_of(const json_t *cell)
{
    return bits_of(cell, "Y") ?: bits_of(cell, "Q");
}

static bool varies(const struct draw *draw, const json_t *bit)
{
    literal value = cell_net(draw->plain, bit);
    return value != LITERAL_NONE && !LITERAL_IS_CONSTANT(value);
}

static bool is_undefined(const json_t *bit)
{
    return json_is_string(bit) && strchr("xz", *json_string_value(bit));
}

/* A choice between a value and x only says that an enclosing branch is not taken. The comparisons
 * of a `case` are mutated where its choice reads them. A memory has no place for a fault. */
static bool is_mutable(const struct draw *draw, const char *name, const json_t *cell)
{
    if (strstr(name, "_CMP") || strstr(name, "_ANY") ||
        str_eq(json_get_text(cell, "type"), "$buf") ||
        (str_eq(json_get_text(cell, "type"), "$mux") && strstr(name, "$procmux") &&
         (is_undefined(json_array_get(bits_of(cell, "A"), 0)) ||
          is_undefined(json_array_get(bits_of(cell, "B"), 0)))))
        return false;
    JSON_EACH(bit, results_of(cell))
        if (varies(draw, bit))
            return true;
    return false;
}

/* The names of the mutable cells of each line that has any, in a shuffled order of lines. */
static json_t *cells_by_line(struct draw *draw, const json_t *module)
{
    AUTO_JSON json_t *by_line = json_object();
    json_t *lines = json_array();
    JSON_EACH_PAIR(name, cell, json_get(module, "cells")) {
        AUTO_FREE char *line = is_mutable(draw, name, cell) ? wording_line_of(cell) : NULL;
        if (line && !json_get(by_line, line)) {
            size_t count = json_array_size(lines), other = pick(draw, count + 1);
            json_put(by_line, line, json_array());
            json_array_append(lines, json_array_get(lines, other) ?: json_get(by_line, line));
            json_array_set(lines, other, json_get(by_line, line));
        }
        if (line)
            json_array_append_new(json_get(by_line, line), json_string(name));
    }
    return lines;
}

/* Operands are padded to 32 bits, and only those bits that either of them uses mean anything. */
static size_t used_width(const json_t *cell, const json_t *bits)
{
    size_t used = 1;
    if (bits == results_of(cell) || bits_of(cell, "S") || bits_of(cell, "Q"))
        return json_array_size(bits);
    for (const char *const *port = (const char *[]){"A", "B", NULL}; *port; port++)
        JSON_EACH(bit, bits_of(cell, *port))
            used = str_eq(json_string_value(bit), "0") ? used : MAX(used, bit_index + 1);
    return MIN(used, json_array_size(bits));
}

/* What a changed clock does would depend on a simulator's order of events, so none is drawn. */
static json_t *draw_fault(struct draw *draw, const char *name, const json_t *cell)
{
    static const char *const ports[] = {"A", "B", "S", "Y", "D", "Q", "EN", "ARST", "ALOAD"};
    const char *port;
    do
        port = ports[pick(draw, COUNT(ports))];
    while (!json_array_size(bits_of(cell, port)));
    const json_t *bits = bits_of(cell, port);
    size_t bit = pick(draw, used_width(cell, bits));
    for (size_t left = 32; left && json_is_integer(json_array_get(bits, bit)) &&
                           !varies(draw, json_array_get(bits, bit));
         left--)
        bit = pick(draw, used_width(cell, bits));
    const json_t *net = json_array_get(bits, bit);
    if (json_is_integer(net) ? !varies(draw, net) : is_undefined(net))
        return NULL;
    enum fault_kind kind = json_is_integer(net) ? pick(draw, FAULT_INVERT + 1) : FAULT_INVERT;
    if (str_eq(port, "ARST") || str_eq(port, "ALOAD")) {
        AUTO_FREE char *polarity = xasprintf("%s_POLARITY", port);
        kind = cell_number(&(struct cell){.json = cell}, polarity) ? FAULT_ZERO : FAULT_ONE;
    }
    return json_make("{ss ss sI si sO}", "cell", name, "port", port, "bit", (json_int_t)bit, "kind",
                     kind, "nets", results_of(cell));
}

static json_t *draw_faults(struct draw *draw, const json_t *module, size_t count)
{
    AUTO_JSON json_t *lines = cells_by_line(draw, module), *seen = json_object();
    json_t *faults = json_array();
    for (size_t i = 0;
         json_array_size(lines) && json_array_size(faults) < count && i < TRIES_FOR_EACH * count;
         i++) {
        const json_t *names = json_array_get(lines, i % json_array_size(lines));
        const char *name =
            json_string_value(json_array_get(names, pick(draw, json_array_size(names))));
        AUTO_JSON json_t *fault = draw_fault(draw, name, json_get(json_get(module, "cells"), name));
        AUTO_FREE char *key = fault ? json_text(fault) : NULL;
        if (key && !json_get(seen, key)) {
            json_put(seen, key, json_true());
            json_array_append(faults, fault);
        }
    }
    return faults;
}

bool mutant_build(struct model *model, struct build build, const json_t *all, struct error *err)
{
    AUTO_FREE struct fault *faults = xcalloc(json_array_size(all) + 1, sizeof *faults);
    JSON_EACH(facts, all)
        faults[facts_index] =
            (struct fault){json_get_text(facts, "cell"), json_get_text(facts, "port"),
                           json_get_integer(facts, "bit", 0), json_get_integer(facts, "kind", 0)};
    build.faults = faults;
    build.fault_count = json_array_size(all);
    return model_build(model, &build, err);
}

/* A reader makes its own logic for when a memory is written. A fault there mostly writes a word
 * that is not in use, which neither a test can see nor a proof rule out. The conditions in the
 * source, and the address and data, have their mutants all the same. */
static bool only_adds_writes(const json_t *module, const json_t *facts)
{
    const json_t *cells = json_get(module, "cells"),
                 *cell = json_get(cells, json_get_text(facts, "cell"));
    const char *signal = json_get_text(facts, "signal");
    bool is_select = str_eq(json_get_text(facts, "port"), "S");
    bool never_holds = json_get_integer(facts, "kind", 0) == FAULT_ZERO;
    if (!bits_of(json_get(cells, signal), "WR_EN"))
        return is_select && !never_holds && str_ends(signal, "]");
    return !(is_select && never_holds) &&
           (bits_of(cell, "S") || (json_array_size(results_of(cell)) == 1 && !never_holds));
}

/* More are drawn, since only a circuit with a fault shows whether an output depends on it.
 */
json_t *mutant_draw(const struct dut *design, const struct build *plain, size_t count,
                    struct error *err)
{
    AUTO_MODEL(model);
    if (!model_build(&model, plain, err))
        return NULL;
    struct draw draw = {&model.circuit, json_get_integer(design->bench->check->args, "seed", 0)};
    if (design->by_slang)
        wording_place_macros(design->bench, plain->module);
    AUTO_JSON json_t *drawn = draw_faults(&draw, plain->module, 3 * count + 8);
    if (!mutant_build(&model, *plain, drawn, err))
        return NULL;
    AUTO_FREE bool *matters = xcalloc(json_array_size(drawn) + 1, sizeof *matters);
    for (size_t i = 0; i < model.circuit.gate_count; i++)
        if (model.circuit.gates[i].kind == GATE_FAULT)
            matters[model.circuit.gates[i].number] = true;
    wording_describe(drawn, design->bench, plain->module);
    json_t *chosen = json_array();
    JSON_EACH(facts, drawn) {
        if (!matters[facts_index] || only_adds_writes(plain->module, facts) ||
            json_array_size(chosen) == count)
            continue;
        AUTO_FREE char *text = json_text(facts),
                       *id = check_id('M', design->bench->design.hex, text);
        json_put_text(facts, "id", id);
        json_array_append(chosen, facts);
    }
    return chosen;
}
