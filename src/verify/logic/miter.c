#include "verify/logic/miter.h"

#include "design/array.h"

enum side {
    DESIGN,
    MUTANT,
    SIDES
};

/* Its numbers are AIGER's: the inputs, then the state, then the ANDs. */
struct miter {
    const struct logic *circuit;
    size_t fault;
    bool is_local;
    bool *affected;      /* the gates that the fault reaches, which alone need a second copy */
    bool *needed;        /* those that what is compared depends on */
    literal *of[SIDES];  /* each gate's value */
    literal *was[SIDES]; /* for a gate that is a clock, its value one step ago; else 0 */
    literal *next;       /* of each state bit */
    size_t state_count, variable_count, and_count;
    struct buf ands;
};

static void put_number(struct buf *out, literal number)
{
    for (; number >= 0x80; number >>= 7)
        buf_putc(out, (char)(number | 0x80));
    buf_putc(out, (char)number);
}

static literal and_of(struct miter *self, literal a, literal b)
{
    literal low = a < b ? a : b, high = a < b ? b : a;
    if (low == LITERAL_ZERO || (a ^ b) == 1)
        return LITERAL_ZERO;
    if (low == LITERAL_ONE || a == b)
        return high;
    literal made = 2 * (literal)++self->variable_count;
    put_number(&self->ands, made - high);
    put_number(&self->ands, high - low);
    self->and_count++;
    return made;
}

static literal or_of(struct miter *self, literal a, literal b)
{
    return and_of(self, a ^ 1, b ^ 1) ^ 1;
}

static literal mux_of(struct miter *self, literal select, literal if_0, literal if_1)
{
    literal first = and_of(self, select ^ 1, if_0);
    return or_of(self, first, and_of(self, select, if_1));
}

static literal value_of(const struct miter *self, enum side side, literal value)
{
    return LITERAL_IS_CONSTANT(value) ? value == LITERAL_ONE
                                      : self->of[side][value / 2] ^ (value & 1);
}

static bool is_state(const struct gate *gate)
{
    return gate->kind == GATE_FLOP || gate->kind == GATE_WIRE;
}

struct sources {
    literal of[4];
};

static struct sources sources_of(const struct logic *circuit, const struct gate *gate)
{
    if (gate->kind != GATE_FLOP)
        return (struct sources){{gate->in[0], gate->in[1], gate->in[2]}};
    const struct flop *flop = &circuit->flops[gate->number];
    return (struct sources){{flop->clock, flop->data, flop->load, flop->loaded}};
}

static bool reads_affected(const struct miter *self, const struct gate *gate)
{
    struct sources sources = sources_of(self->circuit, gate);
    bool reads = gate->kind == GATE_FAULT && gate->number == self->fault;
    for (size_t i = 0; i < COUNT(sources.of); i++)
        reads |= self->affected[sources.of[i] / 2];
    return reads;
}

/* Each pass crosses at least one register. */
static void mark_affected(struct miter *self)
{
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < self->circuit->gate_count; i++) {
            const struct gate *gate = &self->circuit->gates[i];
            if (!self->affected[i] && !(self->is_local && is_state(gate)) &&
                reads_affected(self, gate))
                self->affected[i] = grew = true;
        }
    }
}

static bool is_compared(const struct miter *self, const struct gate *gate)
{
    return self->is_local && is_state(gate) && reads_affected(self, gate);
}

static void mark_needed(struct miter *self)
{
    const struct logic *circuit = self->circuit;
    AUTO_FREE uint32_t *stack = NULL;
    size_t depth = 0;
    for (size_t i = 0; i < circuit->output_count; i++)
        if (self->affected[circuit->outputs[i] / 2])
            APPEND(stack, depth) = circuit->outputs[i] / 2;
    for (uint32_t i = 0; i < circuit->gate_count; i++)
        if (is_compared(self, &circuit->gates[i]))
            APPEND(stack, depth) = i;
    stack = xrealloc(stack, (depth + 4 * circuit->gate_count) * sizeof *stack);
    while (depth) {
        uint32_t index = stack[--depth];
        const struct gate *gate = &circuit->gates[index];
        bool goes_on = !self->is_local || !is_state(gate) || is_compared(self, gate);
        struct sources sources = sources_of(circuit, gate);
        for (size_t i = 0; goes_on && !self->needed[index] && i < COUNT(sources.of); i++)
            stack[depth++] = sources.of[i] / 2;
        self->needed[index] = true;
    }
}

/* AIGER's state starts at 0, so a bit that starts at 1 is kept inverted. */
static void add_state(struct miter *self, literal *const values[SIDES], size_t gate, bool start)
{
    for (enum side side = DESIGN; side < SIDES; side++) {
        if (side == DESIGN || (self->affected[gate] && !self->is_local)) {
            self->state_count++;
            self->variable_count++;
        }
        values[side][gate] = 2 * (literal)self->variable_count + start;
    }
}

static void add_variables(struct miter *self)
{
    const struct logic *circuit = self->circuit;
    for (size_t i = 0; i < circuit->input_count; i++)
        self->of[DESIGN][LOGIC_FIRST_INPUT + i] = self->of[MUTANT][LOGIC_FIRST_INPUT + i] =
            2 * (literal)++self->variable_count;
    for (size_t i = 0; i < circuit->gate_count; i++) {
        const struct gate *gate = &circuit->gates[i];
        if (!self->needed[i] || !is_state(gate))
            continue;
        const struct flop *flop = gate->kind == GATE_FLOP ? &circuit->flops[gate->number] : NULL;
        add_state(self, self->of, i, flop && flop->start == LITERAL_ONE);
        if (flop && !self->was[DESIGN][flop->clock / 2])
            add_state(self, self->was, flop->clock / 2, false);
    }
}

static literal add_gate(struct miter *self, enum side side, const struct gate *gate)
{
    literal a = value_of(self, side, gate->in[0]), b = value_of(self, side, gate->in[1]);
    switch (gate->kind) {
    case GATE_AND:
        return and_of(self, a, b);
    case GATE_XOR:
        return mux_of(self, a, b, b ^ 1);
    case GATE_MUX:
        return mux_of(self, value_of(self, side, gate->in[2]), a, b);
    case GATE_JOIN:
        return or_of(self, a, b);
    case GATE_FAULT:
        return side == MUTANT && gate->number == self->fault ? b : a;
    default:
        return a;
    }
}

static literal next_of(struct miter *self, enum side side, size_t index)
{
    const struct gate *gate = &self->circuit->gates[index];
    if (gate->kind == GATE_WIRE)
        return value_of(self, side, gate->in[0]);
    const struct flop *flop = &self->circuit->flops[gate->number];
    literal was = self->was[side][flop->clock / 2] ^ (flop->clock & 1);
    literal edge = and_of(self, value_of(self, side, flop->clock), was ^ 1);
    literal clocked = mux_of(self, edge, self->of[side][index], value_of(self, side, flop->data));
    return mux_of(self, value_of(self, side, flop->load), clocked,
                  value_of(self, side, flop->loaded));
}

static void set_next(struct miter *self, literal state, literal next)
{
    self->next[state / 2 - self->circuit->input_count - 1] = next ^ (state & 1);
}

static literal or_differ(struct miter *self, literal so_far, literal a, literal b)
{
    return a == b ? so_far : or_of(self, so_far, mux_of(self, a, b, b ^ 1));
}

/* Gives the output. */
static literal add_logic(struct miter *self)
{
    const struct logic *circuit = self->circuit;
    for (size_t i = LOGIC_FIRST_INPUT + circuit->input_count; i < circuit->gate_count; i++) {
        const struct gate *gate = &circuit->gates[i];
        if (!self->needed[i] || is_state(gate))
            continue;
        self->of[DESIGN][i] = add_gate(self, DESIGN, gate);
        self->of[MUTANT][i] =
            self->affected[i] ? add_gate(self, MUTANT, gate) : self->of[DESIGN][i];
    }
    literal differ = LITERAL_ZERO;
    for (const literal *at = circuit->outputs; at < circuit->outputs + circuit->output_count; at++)
        differ = or_differ(self, differ, value_of(self, DESIGN, *at), value_of(self, MUTANT, *at));
    for (size_t i = 0; i < circuit->gate_count; i++) {
        const struct gate *gate = &circuit->gates[i];
        if (is_compared(self, gate)) {
            literal right = next_of(self, DESIGN, i);
            differ = or_differ(self, differ, right, next_of(self, MUTANT, i));
            literal clock = gate->kind == GATE_FLOP ? circuit->flops[gate->number].clock : 0;
            differ = or_differ(self, differ, value_of(self, DESIGN, clock),
                               value_of(self, MUTANT, clock));
        }
        for (enum side side = DESIGN; !self->is_local && side <= self->affected[i]; side++) {
            if (self->needed[i] && is_state(gate))
                set_next(self, self->of[side][i], next_of(self, side, i));
            if (self->was[side][i])
                set_next(self, self->was[side][i], value_of(self, side, 2 * (literal)i));
        }
    }
    return differ;
}

static void write_miter(struct buf *out, const struct logic *circuit, size_t fault, bool is_local)
{
    size_t count = circuit->gate_count;
    AUTO_FREE bool *marks = xcalloc(2 * count, sizeof *marks);
    AUTO_FREE literal *values = xcalloc(2 * SIDES * count, sizeof *values);
    struct miter miter = {circuit,
                          fault,
                          is_local,
                          marks,
                          marks + count,
                          {values, values + count},
                          {values + 2 * count, values + 3 * count}};
    mark_affected(&miter);
    mark_needed(&miter);
    add_variables(&miter);
    AUTO_FREE literal *next = miter.next = xcalloc(miter.state_count + 1, sizeof *next);
    literal differ = add_logic(&miter);
    size_t latches = is_local ? 0 : miter.state_count;
    buf_printf(out, "aig %zu %zu %zu 1 %zu\n", miter.variable_count,
               circuit->input_count + miter.state_count - latches, latches, miter.and_count);
    for (size_t i = 0; i < latches; i++)
        buf_printf(out, "%u\n", next[i]);
    buf_printf(out, "%u\n", differ);
    buf_add(out, buf_text(&miter.ands), miter.ands.length);
    buf_free(&miter.ands);
}

void miter_write_local(struct buf *out, const struct logic *circuit, size_t fault)
{
    write_miter(out, circuit, fault, true);
}

void miter_write_sequential(struct buf *out, const struct logic *circuit, size_t fault)
{
    write_miter(out, circuit, fault, false);
}
