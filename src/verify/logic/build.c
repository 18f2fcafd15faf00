#include "verify/logic/build.h"

#include "base/str.h"
#include "design/array.h"
#include "verify/logic/operators.h"
#include "verify/logic/storage.h"

#include <sys/param.h>

static const json_t *bits_of(const struct build *build, const json_t *port, const char *direction)
{
    const json_t *own = json_get(json_get(build->module, "ports"), json_get_text(port, "name"));
    return str_eq(json_get_text(own, "direction"), direction) ? json_get(own, "bits") : NULL;
}

/* Cells come in any order, so each net but an input starts as a wire that nothing drives. */
static void add_nets(struct logic *circuit, const struct build *build)
{
    size_t inputs = 0, nets = 1;
    JSON_EACH(port, build->ports)
        inputs += json_array_size(bits_of(build, port, "input"));
    JSON_EACH_PAIR(name, wire, json_get(build->module, "netnames"))
        JSON_EACH(bit, json_get(wire, "bits"))
            nets = MAX(nets, (size_t)json_integer_value(bit) + 1);
    *circuit = logic_new(inputs);
    circuit->two_state = build->two_state;
    circuit->fault_count = build->fault_count;
    circuit->net_count = nets;
    circuit->nets = xcalloc(nets, sizeof *circuit->nets);
    for (size_t i = 0; i < nets; i++)
        circuit->nets[i] = logic_add(circuit, (struct gate){GATE_WIRE, {LITERAL_Z}});
    literal input = LOGIC_FIRST_INPUT;
    JSON_EACH(port, build->ports)
        JSON_EACH(bit, bits_of(build, port, "input"))
            circuit->nets[json_integer_value(bit)] = 2 * input++;
    JSON_EACH(port, build->ports)
        JSON_EACH(bit, bits_of(build, port, "output"))
            APPEND(circuit->outputs, circuit->output_count) = cell_net(circuit, bit);
}

static literal *read_starts(const struct logic *circuit, const json_t *module)
{
    literal *starts = xcalloc(circuit->net_count, sizeof *starts);
    for (size_t i = 0; i < circuit->net_count; i++)
        starts[i] = cell_letter(circuit, 'x');
    JSON_EACH_PAIR(name, wire, json_get(module, "netnames")) {
        const char *digits = json_get_text_or(json_get(wire, "attributes"), "init", "");
        size_t length = strlen(digits);
        JSON_EACH(bit, json_get(wire, "bits")) {
            if (bit_index < length && digits[length - 1 - bit_index] != 'x')
                starts[json_integer_value(bit)] =
                    cell_letter(circuit, digits[length - 1 - bit_index]);
        }
    }
    return starts;
}

static bool add_cell(const struct cell *cell, struct error *err)
{
    bool is_memory = str_eq(cell->type, "$mem_v2");
    bool added = is_memory             ? storage_add_memory(cell)
                 : cell_has(cell, "Q") ? storage_add_register(cell)
                                       : str_eq(cell->type, "$scopeinfo") || operators_add(cell);
    words_release(cell->words);
    const char *place = json_get_text_or(json_get(cell->json, "attributes"), "src", cell->name);
    if (cell->words->circuit->gate_count > WORDS_MAX_GATES)
        return FAIL(err, E_BACKEND_ERROR,
                    "%s: With this the design has over %d million gates. Check its blocks one by "
                    "one, or with smaller `parameters`.",
                    place, WORDS_MAX_GATES >> 20);
    if (!added && is_memory)
        return FAIL(err, E_BACKEND_ERROR,
                    "%s: hacoo can simulate a memory of up to about 3 million bits that one or two "
                    "clocks write, and this is none. Make it smaller with `parameters`.",
                    place);
    return added || FAIL(err, E_BACKEND_ERROR,
                         "%s: hacoo cannot simulate the cell %s. If it is a black box, add its "
                         "source to `rtl`.",
                         place, cell->type);
}

bool build_circuit(struct logic *circuit, const struct build *build, struct error *err)
{
    add_nets(circuit, build);
    size_t end_of_nets = circuit->gate_count;
    AUTO_FREE literal *starts = read_starts(circuit, build->module);
    AUTO_JSON json_t *by_cell = json_object();
    for (size_t i = 0; i < build->fault_count; i++) {
        const char *name = build->faults[i].cell;
        if (!json_get(by_cell, name))
            json_put(by_cell, name, json_array());
        json_array_append_new(json_get(by_cell, name), json_integer((json_int_t)i));
    }
    struct words words = {circuit};
    JSON_EACH_PAIR(name, json, json_get(build->module, "cells")) {
        struct cell cell = {&words,
                            name,
                            json_get_text_or(json, "type", ""),
                            json,
                            starts,
                            build->faults,
                            json_get(by_cell, name)};
        if (!add_cell(&cell, err))
            return false;
    }
    for (struct gate *net = circuit->gates; net < circuit->gates + end_of_nets; net++) {
        if (net->in[0] == LITERAL_Z)
            net->in[0] = cell_letter(circuit, 'z');
    }
    logic_finish(circuit);
    return true;
}
