#include "design/yosys_library.h"

#include "base/str.h"

#include <math.h>

/* ABC takes a table's slope from its first point and its last but one. */
#define MIN_POINTS 3
/* ABC dies of a gate that takes no time or is no load, so these stand in for 0 or nothing. */
#define TOKEN_NS 0.001
#define TOKEN_PF 0.001

static const char *const directions[] = {"internal", "input", "output", "inout"};

static void write_logic(struct buf *out, const char *attribute, const struct logic *logic)
{
    if (!logic)
        return;
    /* dfflibmap knows a pin only when it is written as A or !A. */
    struct literal literal = logic_literal(logic);
    buf_printf(out, " %s : \"", attribute);
    if (literal.name)
        buf_printf(out, "%s%s", literal.inverted ? "!" : "", literal.name);
    else
        logic_write(out, logic);
    buf_puts(out, "\";");
}

static void open_cell(struct buf *out, const struct cell *cell)
{
    buf_printf(out, "cell (\"%s\") {\n  area : %.10f;\n", cell->name, cell->area);
}

static void open_pin(struct buf *out, const char *name, enum direction direction)
{
    buf_printf(out, "  pin (\"%s\") { direction : %s;", name, directions[direction]);
}

static void write_bus(struct buf *out, const struct pin *bus, unsigned number)
{
    buf_printf(out,
               "  type (bus%u) { base_type : array; data_type : bit; bit_width : %d; "
               "bit_from : %d; bit_to : %d; downto : %s; }\n"
               "  bus (\"%s\") { bus_type : bus%u; direction : %s; }\n",
               number, abs(bus->from - bus->to) + 1, bus->from, bus->to,
               bus->from >= bus->to ? "true" : "false", bus->name, number,
               directions[bus->direction]);
}

void yosys_write_ports(struct buf *out, const struct library *library)
{
    buf_puts(out, "library (ports) {\n");
    LIBRARY_EACH(cell, library) {
        unsigned buses = 0;
        open_cell(out, cell);
        CELL_EACH_PIN(pin, cell) {
            if (pin->direction == PIN_INTERNAL)
                continue;
            if (pin->is_bus) {
                write_bus(out, pin, buses++);
                continue;
            }
            open_pin(out, pin->name, pin->direction);
            buf_puts(out, " }\n");
        }
        buf_puts(out, "}\n");
    }
    buf_puts(out, "}\n");
}

static void write_storage(struct buf *out, const struct storage *bit)
{
    buf_printf(out, "  %s (\"%s\", \"%s\") {", bit->is_latch ? "latch" : "ff", bit->state,
               bit->inverse);
    write_logic(out, bit->is_latch ? "data_in" : "next_state", bit->data);
    write_logic(out, bit->is_latch ? "enable" : "clocked_on", bit->clock);
    write_logic(out, "clear", bit->clear);
    write_logic(out, "preset", bit->preset);
    buf_puts(out, " }\n");
}

/* Older versions ignore what a library says of clear and preset together, so it is spelt out. */
static void write_storage_model(struct buf *out, struct arena *arena, const struct storage *bit)
{
    struct storage plain = *bit;
    const struct logic *inverse = logic_not(arena, logic_name(arena, bit->state));
    plain.inverse = arena_printf(arena, "%s.unused", bit->inverse);
    if (bit->clear && bit->preset) {
        const struct logic *both = logic_join(arena, LOGIC_AND, bit->clear, bit->preset);
        bool is_set = bit->state_if_both ? bit->state_if_both == 'H' : bit->inverse_if_both == 'L';
        const struct logic **loser = is_set ? &plain.clear : &plain.preset;
        *loser = logic_join(arena, LOGIC_AND, *loser, logic_not(arena, both));
        if (bit->inverse_if_both && bit->inverse_if_both == bit->state_if_both)
            inverse = logic_join(arena, LOGIC_XOR, inverse, both);
    }
    write_storage(out, &plain);
    open_pin(out, bit->inverse, PIN_INTERNAL);
    write_logic(out, "function", inverse);
    buf_puts(out, " }\n");
}

void yosys_write_models(struct buf *out, const struct library *library)
{
    CLEANUP(arena_free) struct arena arena = {0};
    buf_puts(out, "library (models) {\n");
    LIBRARY_EACH(cell, library) {
        if (!cell->has_model)
            continue;
        open_cell(out, cell);
        for (const struct storage *bit = cell->storage; bit; bit = bit->next)
            write_storage_model(out, &arena, bit);
        CELL_EACH_PIN(pin, cell) {
            if (pin->direction == PIN_INTERNAL && !pin->function)
                continue;
            open_pin(out, pin->name, pin->direction);
            write_logic(out, "function", pin->function);
            write_logic(out, "three_state", pin->three_state);
            buf_puts(out, " }\n");
        }
        buf_puts(out, "}\n");
    }
    buf_puts(out, "}\n");
}

/* With nine decimals. printf would take most of the time of writing a library. */
static void write_number(struct buf *out, double number)
{
    char digits[32], *end = digits + sizeof digits, *at = end;
    long long left = llround(fmin(fabs(number), 1e9) * 1e9);
    for (int place = 0; place < 10 || left; place++, left /= 10) {
        if (place == 9)
            *--at = '.';
        if (at < end || left % 10 || place >= 8)
            *--at = (char)('0' + left % 10);
    }
    if (number < 0)
        *--at = '-';
    buf_add(out, at, (size_t)(end - at));
}

/* Number `i` of a row that goes on in a straight line past its end; a lone number, by `step`. */
static double extended(const double *numbers, size_t stride, unsigned count, unsigned i,
                       double step)
{
    if (i < count)
        return numbers[i * stride];
    double last = numbers[(count - 1) * stride];
    return last + (i - count + 1) * (count > 1 ? last - numbers[(count - 2) * stride] : step);
}

static void write_axis(struct buf *out, const char *name, const double *points, unsigned count)
{
    buf_printf(out, " %s (\"", name);
    for (unsigned i = 0; i < count || i < MIN_POINTS; i++) {
        buf_puts(out, i ? ", " : "");
        write_number(out, extended(points, 1, count, i, 1));
    }
    buf_puts(out, "\");");
}

static void write_row(struct buf *out, const struct table *table, unsigned slew)
{
    AUTO_FREE double *row = xcalloc(table->load_count, sizeof *row);
    for (unsigned i = 0; i < table->load_count; i++)
        row[i] = extended(table->values + i, table->load_count, table->slew_count, slew, 0);
    for (unsigned i = 0; i < table->load_count || i < MIN_POINTS; i++) {
        buf_puts(out, i ? ", " : "\"");
        write_number(out, extended(row, 1, table->load_count, i, 0) ?: TOKEN_NS);
    }
    buf_putc(out, '"');
}

/* ABC also needs a template of each table's size. They are collected in `templates`. */
static void write_table(struct buf *out, json_t *templates, const char *name,
                        const struct table *table)
{
    if (!table->values)
        return;
    AUTO_BUF(axes);
    write_axis(&axes, "index_1", table->slews, table->slew_count);
    write_axis(&axes, "index_2", table->loads, table->load_count);
    AUTO_FREE char *size = xasprintf("table_%ux%u", table->slew_count, table->load_count);
    if (!json_get(templates, size))
        json_put_text(templates, size, axes.data);
    buf_printf(out, "\n      %s (%s) {%s values (", name, size, axes.data);
    for (unsigned i = 0; i < table->slew_count || i < MIN_POINTS; i++) {
        buf_puts(out, i ? ", " : "");
        write_row(out, table, i);
    }
    buf_puts(out, "); }");
}

static void write_arcs(struct buf *out, json_t *templates, const struct cell *cell,
                       const struct arc *arc)
{
    AUTO_FREE char *names = xstrdup(arc->from);
    char *rest = names;
    for (const char *name; (name = strsep(&rest, " "));) {
        if (!cell_pin(cell, name))
            continue;
        bool is_unate =
            str_eq(arc->sense, "positive_unate") || str_eq(arc->sense, "negative_unate");
        buf_printf(out, "\n    timing () { related_pin : \"%s\"; timing_sense : %s;", name,
                   is_unate ? arc->sense : "non_unate");
        write_table(out, templates, "cell_rise", &arc->delay[EDGE_RISE]);
        write_table(out, templates, "cell_fall", &arc->delay[EDGE_FALL]);
        write_table(out, templates, "rise_transition", &arc->transition[EDGE_RISE]);
        write_table(out, templates, "fall_transition", &arc->transition[EDGE_FALL]);
        buf_puts(out, " }");
    }
}

static bool has_arc_from(const struct pin *output, const char *input)
{
    for (const struct arc *arc = output->arcs; arc; arc = arc->next)
        if (arc_is_from(arc, input))
            return true;
    return false;
}

static void write_missing_arcs(struct buf *out, json_t *templates, const struct cell *cell,
                               const struct pin *output)
{
    static const double zero = 0;
    const struct table none = {1, 1, &zero, &zero, &zero};
    CELL_EACH_PIN(input, cell)
        if (input->direction == PIN_INPUT && !has_arc_from(output, input->name))
            write_arcs(
                out, templates, cell,
                &(struct arc){input->name, .delay = {none, none}, .transition = {none, none}});
}

static bool is_timed(const struct cell *cell)
{
    CELL_EACH_PIN(pin, cell)
        if (pin->direction == PIN_OUTPUT && !pin->arcs)
            return false;
    return true;
}

static void write_quantity(struct buf *out, const char *name, double value)
{
    if (value <= 0)
        return;
    buf_printf(out, " %s : ", name);
    write_number(out, value);
    buf_putc(out, ';');
}

static void write_gate(struct buf *out, json_t *templates, const struct cell *cell)
{
    open_cell(out, cell);
    CELL_EACH_PIN(pin, cell) {
        if (pin->direction == PIN_INTERNAL)
            continue;
        open_pin(out, pin->name, pin->direction);
        double least = pin->direction == PIN_INPUT ? TOKEN_PF : 0;
        write_quantity(out, "capacitance", pin->capacitance ?: least);
        write_quantity(out, "rise_capacitance", pin->edge_capacitance[EDGE_RISE] ?: least);
        write_quantity(out, "fall_capacitance", pin->edge_capacitance[EDGE_FALL] ?: least);
        write_quantity(out, "max_capacitance", pin->max_capacitance);
        write_quantity(out, "max_transition", pin->max_transition ?: cell->header->max_transition);
        write_logic(out, "function", pin->function);
        for (const struct arc *arc = pin->arcs; arc; arc = arc->next)
            write_arcs(out, templates, cell, arc);
        if (pin->direction == PIN_OUTPUT && cell_count_pins(cell, PIN_OUTPUT) == 1)
            write_missing_arcs(out, templates, cell, pin);
        buf_puts(out, " }\n");
    }
    buf_puts(out, "}\n");
}

static void write_register(struct buf *out, const struct cell *cell)
{
    open_cell(out, cell);
    write_storage(out, cell->storage);
    CELL_EACH_PIN(pin, cell) {
        if (pin->direction == PIN_INTERNAL)
            continue;
        open_pin(out, pin->name, pin->direction);
        if (pin->direction == PIN_OUTPUT)
            buf_printf(out, " function : \"%s\";",
                       cell_shown_state(cell, pin).inverted ? cell->storage->inverse
                                                            : cell->storage->state);
        buf_puts(out, " }\n");
    }
    buf_puts(out, "}\n");
}

void yosys_write_mapping(struct buf *out, const struct cell_rules *rules)
{
    AUTO_BUF(cells);
    AUTO_JSON json_t *templates = json_object();
    /* Among gates with delays, one without would be the mapper's favourite. */
    const struct cell *inverter = cell_smallest(rules, ROLE_INVERTER);
    bool needs_timing = inverter && is_timed(inverter);
    LIBRARY_EACH(cell, rules->library) {
        struct wiring wiring;
        if (cell_unfit(rules, cell))
            continue;
        if (cell_plays(cell, ROLE_REGISTER, &wiring))
            write_register(&cells, cell);
        else if (cell_is_gate(cell) && cell_count_pins(cell, PIN_INPUT) &&
                 (is_timed(cell) || !needs_timing))
            write_gate(&cells, templates, cell);
    }
    buf_puts(out, "library (mapping) {\ndelay_model : table_lookup;\ntime_unit : \"1ns\";\n"
                  "capacitive_load_unit (1, pf);\n");
    JSON_EACH_PAIR(name, axes, templates)
        buf_printf(out,
                   "lu_table_template (%s) { variable_1 : input_net_transition; "
                   "variable_2 : total_output_net_capacitance;%s }\n",
                   name, json_string_value(axes));
    buf_add(out, buf_text(&cells), cells.length);
    buf_puts(out, "}\n");
}
