/* Only gates whose inputs have changed are evaluated, in the circuit's order. At a clock's edge
 * only the flops whose data may differ from their value are looked at, so an idle memory costs
 * nothing.
 */
#include "verify/logic/simulation.h"

#include "design/array.h"

/* After so many rounds in one step, what still changes is oscillating, and becomes x. */
#define MAX_ROUNDS 1000

/* The lanes in which a value may be 0, and may be 1. An x is both, and a z is neither. */
struct lanes {
    uint64_t zero, one;
};

#define ALL UINT64_MAX
static const struct lanes ZERO = {ALL, 0}, ONE = {0, ALL}, UNKNOWN = {ALL, ALL};

struct wiring {
    const struct logic *circuit;
    /* Those who read gate g are readers[first_reader[g]] up to the next gate's first. A reader is a
     * gate's index, or after those twice a flop's, plus 1 if it reads through its load. */
    uint32_t *first_reader, *readers;
    literal *clocks;
    size_t clock_count;
    uint32_t *clock_of; /* each flop's place in `clocks` */
};

struct flop_list {
    uint32_t *flops;
    size_t count;
};

struct change {
    uint32_t flop;
    struct lanes value;
};

struct simulation {
    const struct wiring *wiring;
    const struct logic *circuit;
    const uint64_t *faults;
    struct lanes *values;
    uint64_t *stale;    /* a bit for each gate to evaluate */
    size_t first_stale; /* no earlier word of `stale` has one */
    size_t rounds;
    struct lanes *clocks;      /* as they last were */
    struct flop_list *waiting; /* for each clock; the last list is of those whose load changed */
    uint32_t *room;            /* for those lists */
    bool *is_listed;           /* by reader, from the first flop on */
    struct change *changes;
};

/* With no `readers` yet, it only counts. */
static void add_reader(struct wiring *self, literal value, size_t reader)
{
    if (LITERAL_IS_CONSTANT(value))
        return;
    if (self->readers)
        self->readers[--self->first_reader[value / 2]] = (uint32_t)reader;
    else
        self->first_reader[value / 2]++;
}

static void add_readers(struct wiring *self)
{
    const struct logic *circuit = self->circuit;
    for (size_t i = 0; i < circuit->gate_count; i++)
        for (size_t k = 0; k < COUNT(circuit->gates->in); k++)
            add_reader(self, circuit->gates[i].in[k], i);
    for (size_t i = 0, reader = circuit->gate_count; i < circuit->flop_count; i++, reader += 2) {
        add_reader(self, circuit->flops[i].data, reader);
        add_reader(self, circuit->flops[i].load, reader + 1);
        add_reader(self, circuit->flops[i].loaded, reader + 1);
    }
}

struct wiring *wiring_new(const struct logic *circuit)
{
    struct wiring *self = NEW(struct wiring);
    self->circuit = circuit;
    self->first_reader = xcalloc(circuit->gate_count + 1, sizeof(uint32_t));
    add_readers(self);
    for (size_t i = 0; i < circuit->gate_count; i++)
        self->first_reader[i + 1] += self->first_reader[i];
    self->readers = xcalloc(self->first_reader[circuit->gate_count] + 1, sizeof(uint32_t));
    add_readers(self);

    AUTO_FREE uint32_t *place_after = xcalloc(2 * circuit->gate_count, sizeof *place_after);
    self->clock_of = xcalloc(circuit->flop_count + 1, sizeof(uint32_t));
    for (size_t i = 0; i < circuit->flop_count; i++) {
        literal clock = circuit->flops[i].clock;
        if (!place_after[clock]) {
            APPEND(self->clocks, self->clock_count) = clock;
            place_after[clock] = (uint32_t)self->clock_count;
        }
        self->clock_of[i] = place_after[clock] - 1;
    }
    return self;
}

void wiring_free(struct wiring *self)
{
    if (!self)
        return;
    free(self->first_reader);
    free(self->readers);
    free(self->clocks);
    free(self->clock_of);
    free(self);
}

static inline struct lanes value_of(const struct simulation *self, literal value)
{
    struct lanes lanes = self->values[value / 2];
    uint64_t swap = (lanes.zero ^ lanes.one) & -(uint64_t)(value & 1);
    return (struct lanes){lanes.zero ^ swap, lanes.one ^ swap};
}

static inline uint64_t differing(struct lanes a, struct lanes b)
{
    return (a.zero ^ b.zero) | (a.one ^ b.one);
}

static inline struct lanes blend(uint64_t takes_a, struct lanes a, uint64_t takes_b, struct lanes b)
{
    return (struct lanes){(takes_a & a.zero) | (takes_b & b.zero),
                          (takes_a & a.one) | (takes_b & b.one)};
}

static void list_flop(struct simulation *self, size_t entry)
{
    if (self->is_listed[entry])
        return;
    const struct wiring *wiring = self->wiring;
    struct flop_list *list =
        &self->waiting[entry % 2 ? wiring->clock_count : wiring->clock_of[entry / 2]];
    self->is_listed[entry] = true;
    list->flops[list->count++] = (uint32_t)entry / 2;
}

static inline void set_value(struct simulation *self, size_t gate, struct lanes value)
{
    if (!differing(self->values[gate], value))
        return;
    self->values[gate] = value;
    const uint32_t *first = self->wiring->first_reader, *readers = self->wiring->readers;
    size_t gate_count = self->circuit->gate_count;
    for (uint32_t i = first[gate], end = first[gate + 1]; i < end; i++) {
        size_t reader = readers[i];
        if (reader >= gate_count) {
            list_flop(self, reader - gate_count);
            continue;
        }
        self->stale[reader / 64] |= 1ULL << reader % 64;
        if (reader / 64 < self->first_stale)
            self->first_stale = reader / 64;
    }
}

static inline struct lanes evaluate(struct simulation *self, size_t index)
{
    const struct gate *gate = &self->circuit->gates[index];
    struct lanes a = value_of(self, gate->in[0]), b = value_of(self, gate->in[1]);
    switch (gate->kind) {
    case GATE_AND:
        return (struct lanes){a.zero | b.zero, a.one & b.one};
    case GATE_XOR:
        return blend(b.zero, a, b.one, (struct lanes){a.one, a.zero});
    case GATE_MUX: {
        struct lanes select = value_of(self, gate->in[2]);
        return blend(select.zero, a, select.one, b);
    }
    case GATE_IS_ONE:
        return (struct lanes){a.zero | ~a.one, a.one & ~a.zero};
    case GATE_JOIN:
        return blend(ALL, a, ALL, b);
    case GATE_FAULT: {
        uint64_t on = self->faults ? self->faults[gate->number] : 0;
        return blend(~on, a, on, b);
    }
    case GATE_WIRE:
        return blend(ALL, a, ++self->rounds > MAX_ROUNDS + index ? ALL : 0, self->values[index]);
    default:
        return self->values[index];
    }
}

static void settle_gates(struct simulation *self)
{
    for (size_t end = self->circuit->gate_count / 64 + 1; self->first_stale < end;) {
        uint64_t *word = &self->stale[self->first_stale];
        if (!*word) {
            self->first_stale++;
            continue;
        }
        size_t gate = self->first_stale * 64 + (size_t)__builtin_ctzll(*word);
        *word &= *word - 1;
        set_value(self, gate, evaluate(self, gate));
    }
}

/* As in Verilog, an edge may start or end at x. */
static uint64_t rising(const struct simulation *self, size_t clock)
{
    struct lanes was = self->clocks[clock], now = value_of(self, self->wiring->clocks[clock]);
    uint64_t was_zero = was.zero & ~was.one, is_one = now.one & ~now.zero;
    return self->circuit->two_state ? was_zero & is_one
                                    : (was_zero & now.one) | (was.zero & is_one);
}

static struct change next_of(const struct simulation *self, uint32_t index)
{
    const struct flop *flop = &self->circuit->flops[index];
    uint64_t edge = rising(self, self->wiring->clock_of[index]);
    struct lanes load = value_of(self, flop->load);
    uint64_t loads = load.one & ~load.zero;
    struct lanes clocked = blend(~edge, self->values[flop->gate], edge, value_of(self, flop->data));
    return (struct change){index, blend(~loads, clocked, loads, value_of(self, flop->loaded))};
}

/* A flop that is not listed under its clock already has the value of its data. */
static bool step_flops(struct simulation *self, bool oscillates)
{
    size_t count = 0, clock_count = self->wiring->clock_count;
    for (size_t clock = 0; clock <= clock_count; clock++) {
        struct flop_list *list = &self->waiting[clock];
        if (!list->count || (clock < clock_count && !rising(self, clock)))
            continue;
        while (list->count) {
            uint32_t flop = list->flops[--list->count];
            self->is_listed[2 * flop + (clock == clock_count)] = false;
            self->changes[count++] = next_of(self, flop);
        }
    }
    for (size_t clock = 0; clock < clock_count; clock++)
        self->clocks[clock] = value_of(self, self->wiring->clocks[clock]);
    for (const struct change *change = self->changes; change < self->changes + count; change++) {
        const struct flop *flop = &self->circuit->flops[change->flop];
        set_value(self, flop->gate,
                  blend(ALL, change->value, oscillates ? ALL : 0, self->values[flop->gate]));
        if (differing(self->values[flop->gate], value_of(self, flop->data)))
            list_flop(self, 2 * change->flop);
    }
    return count;
}

static struct simulation *start(const struct wiring *wiring, const uint64_t *faults, bool at_zero)
{
    const struct logic *circuit = wiring->circuit;
    size_t flops = circuit->flop_count, clocks = wiring->clock_count;
    struct simulation *self = NEW(struct simulation);
    *self = (struct simulation){wiring,
                                circuit,
                                faults,
                                xcalloc(circuit->gate_count, sizeof *self->values),
                                xcalloc(circuit->gate_count / 64 + 1, sizeof *self->stale),
                                .clocks = xcalloc(clocks + 1, sizeof *self->clocks),
                                .waiting = xcalloc(clocks + 1, sizeof *self->waiting),
                                .room = xcalloc(2 * flops + 1, sizeof *self->room),
                                .is_listed = xcalloc(2 * flops + 1, sizeof *self->is_listed),
                                .changes = xcalloc(2 * flops + 1, sizeof *self->changes)};
    for (size_t i = 0; i < flops; i++)
        self->waiting[wiring->clock_of[i]].count++;
    for (size_t clock = 0, used = 0; clock <= clocks; clock++) {
        size_t size = self->waiting[clock].count;
        self->waiting[clock] = (struct flop_list){self->room + used};
        used += size;
    }
    for (size_t i = 0; i < circuit->gate_count; i++) {
        self->values[i] = i == LITERAL_ZERO    ? ZERO
                          : i == LITERAL_Z / 2 ? (struct lanes){0}
                                               : UNKNOWN;
        self->stale[i / 64] |= 1ULL << i % 64;
    }
    for (size_t i = 0; i < flops; i++) {
        literal first = circuit->flops[i].start;
        self->values[circuit->flops[i].gate] =
            value_of(self, at_zero ? first == LITERAL_ONE : first);
        list_flop(self, 2 * i);
        list_flop(self, 2 * i + 1);
    }
    for (size_t i = 0; at_zero && i < circuit->input_count; i++)
        self->values[LOGIC_FIRST_INPUT + i] = ZERO;
    settle_gates(self);
    for (size_t clock = 0; clock < clocks; clock++)
        self->clocks[clock] = value_of(self, wiring->clocks[clock]);
    return self;
}

struct simulation *simulation_new(const struct wiring *wiring, const uint64_t *faults)
{
    return start(wiring, faults, false);
}

struct simulation *simulation_new_at_zero(const struct wiring *wiring, const uint64_t *faults)
{
    return start(wiring, faults, true);
}

void simulation_free(struct simulation *self)
{
    if (!self)
        return;
    free(self->values);
    free(self->stale);
    free(self->clocks);
    free(self->waiting);
    free(self->room);
    free(self->is_listed);
    free(self->changes);
    free(self);
}

void simulation_step(struct simulation *self, const char *inputs)
{
    for (size_t i = self->circuit->input_count; i--; inputs++)
        set_value(self, LOGIC_FIRST_INPUT + i,
                  *inputs == '1'   ? ONE
                  : *inputs == '0' ? ZERO
                                   : UNKNOWN);
    self->rounds = 0;
    size_t round = 0;
    do
        settle_gates(self);
    while (round < 2 * MAX_ROUNDS && step_flops(self, ++round > MAX_ROUNDS));
}

char simulation_letter(const struct simulation *self, literal value, unsigned lane)
{
    struct lanes lanes = value_of(self, value);
    return "z01x"[(lanes.zero >> lane & 1) + 2 * (lanes.one >> lane & 1)];
}

uint64_t simulation_differing(const struct simulation *self, literal value)
{
    struct lanes lanes = value_of(self, value);
    return differing(lanes, (struct lanes){-(lanes.zero & 1), -(lanes.one & 1)});
}

uint64_t simulation_opposite(const struct simulation *self, literal value)
{
    struct lanes lanes = value_of(self, value);
    uint64_t known = lanes.zero ^ lanes.one;
    return known & 1 ? known & simulation_differing(self, value) : 0;
}
