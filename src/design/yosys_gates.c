/* ABC's mappers give each pin one delay, whatever the load. Left to a Liberty file they take 1 for
 * all. Here a pin's delay is that at a usual load, plus what its capacitance costs the gate before
 * and what its output's slew costs the gate after. Sizing and buffering later keep loads near that.
 */
#include "design/yosys_gates.h"

#include "base/str.h"

#include <math.h>

#define MAX_GATE_INPUTS 6
/* In input capacitances of the smallest inverter. */
#define USUAL_LOAD 2.5
/* How much weaker than that inverter a usual driver is. */
#define USUAL_WEAKNESS 1.5
/* The share of an input's slew that comes back as delay. */
#define SLEW_SHARE 0.2
/* Delays are scaled so that ABC's integers neither overflow nor round them away. */
#define INVERTER_DELAY 50

#define XOR3_TABLE 0x96
#define MAJORITY_TABLE 0xe8

struct gate {
    const struct cell *cell;
    const struct pin *output;
    struct logic_inputs inputs;
    uint64_t table;
    double delays[MAX_GATE_INPUTS], total_delay;
};

struct surroundings {
    double capacitance, slew, ns_per_pf;
};

/* Where a value lies on an axis: the point before it, and how far on towards the next. */
static double locate(const double *points, unsigned count, double value, unsigned *before)
{
    for (*before = 0; *before + 2 < count && points[*before + 1] < value;)
        ++*before;
    double span = count > 1 ? points[*before + 1] - points[*before] : 0;
    return span > 0 ? (value - points[*before]) / span : 0;
}

static double look_up(const struct table *table, double slew, double load)
{
    if (!table->values)
        return 0;
    unsigned row, column;
    double down = locate(table->slews, table->slew_count, slew, &row);
    double across = locate(table->loads, table->load_count, load, &column);
    const double *near = table->values + (size_t)row * table->load_count + column;
    const double *far = table->slew_count > 1 ? near + table->load_count : near;
    unsigned next = table->load_count > 1;
    return (1 - down) * (near[0] + across * (near[next] - near[0])) +
           down * (far[0] + across * (far[next] - far[0]));
}

/* The mean of both edges, each of its worst arc. */
static double pin_time(const struct pin *output, const char *input, bool is_slew, double slew,
                       double load)
{
    double worst[EDGE_COUNT] = {0};
    for (const struct arc *arc = output->arcs; arc; arc = arc->next)
        for (enum edge edge = 0; edge < EDGE_COUNT && arc_is_from(arc, input); edge++)
            worst[edge] =
                fmax(worst[edge],
                     look_up(is_slew ? &arc->transition[edge] : &arc->delay[edge], slew, load));
    return (worst[EDGE_RISE] + worst[EDGE_FALL]) / 2;
}

/* The inverter's delay under `fanout` of its kind, and its slew, which is also that of its input.
 */
static double inverter_delay(const struct cell_rules *rules, double fanout,
                             struct surroundings *found)
{
    const struct cell *cell = cell_smallest(rules, ROLE_INVERTER);
    struct wiring wiring;
    *found = (struct surroundings){0};
    if (!cell || !cell_plays(cell, ROLE_INVERTER, &wiring))
        return 0;
    const struct pin *output = cell_pin(cell, wiring.output);
    found->capacitance = cell_pin(cell, wiring.data.name)->capacitance;
    double load = fanout * found->capacitance;
    for (int round = 0; round < 3; round++)
        found->slew = pin_time(output, wiring.data.name, true, found->slew, load);
    double delay = pin_time(output, wiring.data.name, false, found->slew, load);
    if (load > 0)
        found->ns_per_pf =
            (pin_time(output, wiring.data.name, false, found->slew, 2 * load) - delay) / load;
    return delay;
}

double yosys_inverter_delay(const struct cell_rules *rules)
{
    struct surroundings unused;
    return inverter_delay(rules, 4, &unused);
}

static bool read_inputs(const struct cell_rules *rules, const struct cell *cell,
                        struct logic_inputs *inputs)
{
    unsigned count = cell_count_pins(cell, PIN_INPUT);
    if (!count || count > MAX_GATE_INPUTS || cell_unfit(rules, cell) || !cell_is_gate(cell))
        return false;
    CELL_EACH_PIN(pin, cell)
        if (pin->direction == PIN_INPUT)
            inputs->names[inputs->count++] = pin->name;
    return true;
}

static uint64_t table_of(const struct pin *output, const struct logic_inputs *inputs)
{
    uint64_t table = 0;
    for (unsigned row = 0; row < 1U << inputs->count; row++)
        table |= (uint64_t)logic_value(output->function, inputs, row) << row;
    return table;
}

static bool read_gate(const struct cell_rules *rules, const struct cell *cell, struct gate *gate)
{
    *gate = (struct gate){.cell = cell};
    if (cell_count_pins(cell, PIN_OUTPUT) != 1 || !read_inputs(rules, cell, &gate->inputs))
        return false;
    CELL_EACH_PIN(pin, cell)
        gate->output = pin->direction == PIN_OUTPUT ? pin : gate->output;
    if (!gate->output)
        return false;
    struct logic_inputs used = {0};
    gate->table = table_of(gate->output, &gate->inputs);
    return logic_collect(gate->output->function, &used) && used.count == gate->inputs.count;
}

static void time_gate(struct gate *gate, const struct surroundings *usual)
{
    double load = USUAL_LOAD * usual->capacitance;
    for (unsigned i = 0; i < gate->inputs.count; i++) {
        const char *input = gate->inputs.names[i];
        double burden = cell_pin(gate->cell, input)->capacitance - usual->capacitance;
        gate->delays[i] =
            pin_time(gate->output, input, false, usual->slew, load) +
            SLEW_SHARE * (pin_time(gate->output, input, true, usual->slew, load) - usual->slew) +
            USUAL_WEAKNESS * usual->ns_per_pf * burden;
        gate->total_delay += gate->delays[i];
    }
}

/* As a sum of products of its own pins, since ABC's reader knows no XOR. */
static void write_function(struct buf *out, const struct gate *gate)
{
    const char *plus = "";
    for (unsigned row = 0; row < 1U << gate->inputs.count; row++) {
        if (!(gate->table >> row & 1))
            continue;
        for (unsigned i = 0; i < gate->inputs.count; i++)
            buf_printf(out, "%s%s%s", i ? "*" : plus, row >> i & 1 ? "" : "!",
                       gate->inputs.names[i]);
        plus = "+";
    }
}

static void write_gate(struct buf *out, const struct gate *gate, double scale, double area_scale)
{
    buf_printf(out, "GATE %s %.4f %s=", gate->cell->name, fmax(gate->cell->area * area_scale, 0.01),
               gate->output->name);
    write_function(out, gate);
    buf_puts(out, ";\n");
    for (unsigned i = 0; i < gate->inputs.count; i++) {
        double delay = fmax(gate->delays[i] * scale, 1);
        buf_printf(out, "  PIN %s UNKNOWN 1 999 %.2f 0 %.2f 0\n", gate->inputs.names[i], delay,
                   delay);
    }
}

static bool is_better(const struct gate *gate, const struct gate *other)
{
    return gate->cell->area < other->cell->area ||
           (gate->cell->area == other->cell->area && gate->total_delay < other->total_delay);
}

void yosys_write_gates(struct buf *out, const struct cell_rules *rules)
{
    struct surroundings usual;
    double unit = inverter_delay(rules, 4, &usual);
    AUTO_FREE struct gate *gates = xcalloc(HASH_COUNT(rules->library->cells) + 1, sizeof *gates);
    size_t count = 0;
    LIBRARY_EACH(cell, rules->library) {
        struct gate gate;
        if (!read_gate(rules, cell, &gate) || (unit > 0 && !gate.output->arcs))
            continue;
        time_gate(&gate, &usual);
        size_t at = 0;
        while (at < count &&
               (gates[at].table != gate.table || gates[at].inputs.count != gate.inputs.count))
            at++;
        if (at == count || is_better(&gate, &gates[at]))
            gates[at] = gate;
        count += at == count;
    }
    const struct cell *inverter = cell_smallest(rules, ROLE_INVERTER);
    buf_puts(out, "GATE _const0_ 0 z=CONST0;\nGATE _const1_ 0 z=CONST1;\n");
    for (size_t i = 0; i < count; i++)
        write_gate(out, &gates[i], unit > 0 ? INVERTER_DELAY / unit : 0,
                   inverter && inverter->area > 0 ? 3 / inverter->area : 1);
}

/* Of the smallest gate of two inputs that has this table or its inverse. */
static double least_area(const struct cell_rules *rules, uint64_t table)
{
    double area = INFINITY;
    LIBRARY_EACH(cell, rules->library) {
        struct gate gate;
        if (read_gate(rules, cell, &gate) && gate.inputs.count == 2 &&
            (gate.table == table || gate.table == (~table & 0xf)))
            area = fmin(area, cell->area);
    }
    return area;
}

json_t *yosys_full_adder(const struct cell_rules *rules)
{
    json_t *best = json_array();
    double least = 2 * least_area(rules, 0x6) + 1.5 * least_area(rules, 0x8);
    LIBRARY_EACH(cell, rules->library) {
        struct logic_inputs inputs = {0};
        const char *sum = NULL, *carry = NULL;
        if (!read_inputs(rules, cell, &inputs) || inputs.count != 3 || cell->area >= least)
            continue;
        CELL_EACH_PIN(pin, cell) {
            uint64_t table = pin->direction == PIN_OUTPUT ? table_of(pin, &inputs) : 0;
            sum = table == XOR3_TABLE ? pin->name : sum;
            carry = table == MAJORITY_TABLE ? pin->name : carry;
        }
        if (!sum || !carry)
            continue;
        least = cell->area;
        json_decref(best);
        best = json_make("[ssssss]", cell->name, inputs.names[0], inputs.names[1], inputs.names[2],
                         sum, carry);
    }
    return best;
}

static json_t *clock_gate_pins(const struct cell *cell)
{
    static const char *const marks[] = {"clock_gate_clock_pin", "clock_gate_enable_pin",
                                        "clock_gate_out_pin", "clock_gate_test_pin"};
    json_t *pins = json_make("[s]", cell->name);
    for (size_t i = 0; i < COUNT(marks); i++)
        CELL_EACH_PIN(pin, cell)
            if (liberty_flag(pin->group, marks[i]))
                json_array_append_new(pins, json_from_text(pin->name));
    return pins;
}

json_t *yosys_clock_gate(const struct cell_rules *rules)
{
    const struct cell *best = NULL;
    LIBRARY_EACH(cell, rules->library) {
        const char *style = liberty_text(cell->group, "clock_gating_integrated_cell") ?: "";
        if (str_starts(style, "latch_posedge") && cell->has_model &&
            cell_unfit(rules, cell) <= UNFIT_DELAY && (!best || cell->area < best->area))
            best = cell;
    }
    return best ? clock_gate_pins(best) : json_array();
}
