#include "verify/logic/logic.h"

#include "design/array.h"

/* A gate whose inputs are still being copied. */
#define OPEN (LITERAL_NONE - 1)

static literal append(struct logic *circuit, struct gate gate)
{
    APPEND(circuit->gates, circuit->gate_count) = gate;
    return (literal)(circuit->gate_count - 1) * 2;
}

struct logic logic_new(size_t input_count)
{
    struct logic circuit = {.input_count = input_count};
    for (size_t i = 0; i < LOGIC_FIRST_INPUT; i++)
        append(&circuit, (struct gate){GATE_CONSTANT});
    for (uint32_t i = 0; i < input_count; i++)
        append(&circuit, (struct gate){GATE_INPUT, .number = i});
    return circuit;
}

void logic_free(struct logic *circuit)
{
    free(circuit->gates);
    free(circuit->flops);
    free(circuit->outputs);
    free(circuit->nets);
    *circuit = (struct logic){0};
}

static literal folded(struct gate gate)
{
    literal a = gate.in[0], b = gate.in[1], select = gate.in[2];
    literal low = a < b ? a : b, high = a < b ? b : a;
    switch (gate.kind) {
    case GATE_AND:
        return low == LITERAL_ZERO ? low : low == LITERAL_ONE || a == b ? high : LITERAL_NONE;
    case GATE_XOR:
        return low <= LITERAL_ONE ? high ^ low : LITERAL_NONE;
    case GATE_MUX:
        if (select <= LITERAL_ONE || a == b)
            return select == LITERAL_ONE ? b : a;
        return high == LITERAL_ONE ? select ^ a : LITERAL_NONE;
    case GATE_IS_ONE:
        return LITERAL_IS_CONSTANT(a) ? a == LITERAL_ONE : LITERAL_NONE;
    case GATE_JOIN:
        return a == LITERAL_Z ? b : b == LITERAL_Z ? a : LITERAL_NONE;
    default:
        return LITERAL_NONE;
    }
}

literal logic_add(struct logic *circuit, struct gate gate)
{
    literal known = folded(gate);
    return known != LITERAL_NONE ? known : append(circuit, gate);
}

literal logic_add_flop(struct logic *circuit, struct flop flop)
{
    flop.gate = (uint32_t)circuit->gate_count;
    APPEND(circuit->flops, circuit->flop_count) = flop;
    return append(circuit, (struct gate){GATE_FLOP, .number = (uint32_t)circuit->flop_count - 1});
}

struct copy {
    const struct logic *from;
    struct logic to;
    literal *places; /* of each old gate in the new circuit */
    uint32_t *stack;
};

/* Reading a gate that is still open closes a loop, which a wire then stands for. */
static literal place_of(struct copy *copy, literal old)
{
    literal *place = &copy->places[old / 2];
    if (*place == OPEN)
        *place = append(&copy->to, (struct gate){GATE_WIRE});
    return *place ^ (old & 1);
}

static void copy_gate(struct copy *copy, uint32_t index)
{
    struct gate gate = copy->from->gates[index];
    for (size_t i = 0; i < COUNT(gate.in); i++)
        gate.in[i] = place_of(copy, gate.in[i]);
    literal made = gate.kind == GATE_FLOP
                       ? logic_add_flop(&copy->to, copy->from->flops[gate.number])
                   : gate.kind == GATE_WIRE ? gate.in[0]
                                            : logic_add(&copy->to, gate);
    if (copy->places[index] != OPEN)
        copy->to.gates[copy->places[index] / 2].in[0] = made;
    copy->places[index] = made;
}

/* Depth first, with a stack of its own, since a path may be a million gates long. */
static literal copy_cone(struct copy *copy, literal root)
{
    size_t depth = 0;
    for (uint32_t next = root / 2; depth || copy->places[next] == LITERAL_NONE;) {
        if (copy->places[next] == LITERAL_NONE) {
            copy->places[next] = OPEN;
            copy->stack[depth++] = next;
        } else {
            copy_gate(copy, copy->stack[--depth]);
        }
        const literal *in = copy->from->gates[depth ? copy->stack[depth - 1] : 0].in;
        for (size_t i = 0; i < 3 && copy->places[next] != LITERAL_NONE; i++)
            next = in[i] / 2;
    }
    return place_of(copy, root);
}

static void rebuild(struct logic *circuit)
{
    AUTO_FREE literal *places = xmalloc(circuit->gate_count * sizeof *places);
    AUTO_FREE uint32_t *stack = xmalloc(circuit->gate_count * sizeof *stack);
    struct copy copy = {circuit, logic_new(circuit->input_count), places, stack};
    for (literal i = 0; i < circuit->gate_count; i++)
        places[i] = i < copy.to.gate_count ? 2 * i : LITERAL_NONE;
    for (size_t i = 0; i < circuit->output_count; i++)
        circuit->outputs[i] = copy_cone(&copy, circuit->outputs[i]);
    for (size_t i = 0; i < copy.to.flop_count; i++) {
        struct flop flop = copy.to.flops[i];
        flop.clock = copy_cone(&copy, flop.clock);
        flop.data = copy_cone(&copy, flop.data);
        flop.load = copy_cone(&copy, flop.load);
        flop.loaded = copy_cone(&copy, flop.loaded);
        copy.to.flops[i] = flop;
    }
    for (literal *net = circuit->nets; net < circuit->nets + circuit->net_count; net++) {
        bool is_kept = *net != LITERAL_NONE && places[*net / 2] != LITERAL_NONE;
        *net = is_kept ? place_of(&copy, *net) : LITERAL_NONE;
    }
    free(circuit->gates);
    free(circuit->flops);
    circuit->gates = copy.to.gates;
    circuit->gate_count = copy.to.gate_count;
    circuit->flops = copy.to.flops;
    circuit->flop_count = copy.to.flop_count;
}

void logic_finish(struct logic *circuit)
{
    rebuild(circuit); /* carries constants through the wires */
    rebuild(circuit); /* drops what they have cut off */
}
