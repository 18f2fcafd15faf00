/* A library may give dozens of arcs between two pins, one for each state of the others. A timer
 * takes the worst, so they are merged here into one table of the worst values. */
#include "optimize/model_tables.h"

#include "base/str.h"

/* The grids of all the arcs between two pins, by the edge at each. */
struct arc_grids {
    struct grid by_edges[EDGE_COUNT][EDGE_COUNT];
    bool launches;
};

static unsigned stretch(const double *axis, unsigned count, double value, double *share)
{
    unsigned at = 0;
    while (at + 2 < count && value > axis[at + 1])
        at++;
    bool has_width = count > 1 && axis[at + 1] > axis[at];
    *share = has_width ? (value - axis[at]) / (axis[at + 1] - axis[at]) : 0;
    return at;
}

static float table_at(const struct table *table, double slew, double load)
{
    if (!table->values)
        return 0;
    double x, y;
    const double *near = table->values +
                         stretch(table->slews, table->slew_count, slew, &x) * table->load_count +
                         stretch(table->loads, table->load_count, load, &y);
    const double *far = near + (table->slew_count > 1 ? table->load_count : 0);
    unsigned next = table->load_count > 1;
    return (float)((1 - x) * ((1 - y) * near[0] + y * near[next]) +
                   x * ((1 - y) * far[0] + y * far[next]));
}

/* Only the points that rise, and at least two. */
static const float *copy_axis(struct arena *arena, const double *points, unsigned count, int *kept)
{
    float *axis = ARENA_NEW(arena, float, count + 1);
    *kept = 0;
    for (unsigned i = 0; i < count; i++)
        if (!*kept || (float)points[i] > axis[*kept - 1])
            axis[(*kept)++] = (float)points[i];
    if (*kept == 1)
        axis[(*kept)++] = axis[0] + 1 + fabsf(axis[0]);
    return axis;
}

static void merge(struct arena *arena, struct grid *grid, const struct table *delay,
                  const struct table *slew, bool is_early)
{
    bool is_first = !grid->values;
    if (is_first) {
        grid->slews = copy_axis(arena, delay->slews, delay->slew_count, &grid->slew_count);
        grid->loads = copy_axis(arena, delay->loads, delay->load_count, &grid->load_count);
        grid->values = ARENA_NEW(arena, struct response, grid->slew_count * grid->load_count);
    }
    struct response *value = grid->values;
    for (int row = 0; row < grid->slew_count; row++)
        for (int column = 0; column < grid->load_count; column++, value++) {
            float time = table_at(delay, grid->slews[row], grid->loads[column]);
            float transition = table_at(slew, grid->slews[row], grid->loads[column]);
            time = is_early ? -time : time;
            value->delay = is_first ? time : larger(value->delay, time);
            value->slew = is_first   ? transition
                          : is_early ? smaller(value->slew, transition)
                                     : larger(value->slew, transition);
        }
}

static bool lists(const char *names, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = names; (at = strstr(at, name)); at++)
        if ((at == names || at[-1] == ' ') && (!at[length] || strchr(" [", at[length])))
            return true;
    return false;
}

static bool passes(const struct arc *arc, int from_edge, int to_edge)
{
    bool is_positive = str_eq(arc->sense, "positive_unate");
    bool is_unate = is_positive || str_eq(arc->sense, "negative_unate");
    if (str_ends(arc->type ?: "", "_edge"))
        return from_edge == (str_starts(arc->type, "rising") ? EDGE_RISE : EDGE_FALL);
    if (str_starts(arc->type ?: "", "three_state"))
        return !is_unate || (from_edge == EDGE_RISE) == is_positive;
    return !is_unate || (from_edge == to_edge) == is_positive;
}

static uint64_t switching_rows(uint64_t function, int input, bool is_inverting)
{
    uint64_t low_rows = ~rows_of_input(input);
    uint64_t low = function & low_rows, high = (function >> (1 << input)) & low_rows;
    uint64_t rows = is_inverting ? low & ~high : high & ~low;
    return rows | rows << (1 << input);
}

/* The timer does not time a register's clear or preset. What passes through an open latch is
 * taken as starting at its output, when the timer says it does. */
static bool is_timed(const struct cell *cell, const struct arc *arc)
{
    if (str_eq(arc->type, "clear") || str_eq(arc->type, "preset"))
        return false;
    return !cell->storage || !cell->storage->is_latch || cell->is_clock_gate ||
           (arc->type && !str_starts(arc->type, "combinational"));
}

static struct arc_grids merge_arcs(struct arena *arena, const struct model *model,
                                   const struct cell *cell, int from, int to, bool is_early)
{
    struct arc_grids grids = {0};
    const struct pin *pin = cell_pin(cell, model->pins[to].pin->name);
    for (const struct arc *arc = pin ? pin->arcs : NULL; arc; arc = arc->next) {
        if (!lists(arc->from, model->pins[from].pin->name) || !is_timed(cell, arc))
            continue;
        grids.launches |= str_ends(arc->type ?: "", "_edge");
        EACH_EDGE(in)
            EACH_EDGE(out) {
                bool is_ruled_out = !arc->sense && model->is_gate &&
                                    !switching_rows(model->pins[to].function, from, in != out);
                if (arc->delay[out].values && passes(arc, in, out) && !is_ruled_out)
                    merge(arena, &grids.by_edges[in][out], &arc->delay[out], &arc->transition[out],
                          is_early);
            }
    }
    return grids;
}

static void add_arcs(struct arena *arena, const struct model *model, const struct cell *cell,
                     int to, bool is_early, struct model_pin_timing *timing)
{
    AUTO_BUF(arcs);
    struct arc_grids grids = {0};
    for (int from = 0; from < model->pin_count; from++) {
        if (!from || model->pins[from].pin != model->pins[from - 1].pin)
            grids = merge_arcs(arena, model, cell, from, to, is_early);
        EACH_EDGE(in)
            EACH_EDGE(out) {
                struct model_arc arc = {from,           in,         out,
                                        grids.launches, UINT64_MAX, grids.by_edges[in][out]};
                if (model->is_gate && from < model->input_count)
                    arc.rows = switching_rows(model->pins[to].function, from, in != out);
                if (arc.grid.values && from != to)
                    buf_add(&arcs, &arc, sizeof arc);
            }
    }
    timing->arcs = memcpy(arena_alloc(arena, arcs.length + 1), buf_text(&arcs), arcs.length);
    timing->arc_count = (int)(arcs.length / sizeof *timing->arcs);
}

static void add_checks(struct arena *arena, const struct model *model, const struct pin *pin,
                       bool is_early, struct model_pin_timing *timing)
{
    for (const struct steady_check *check = pin->steady_checks; check; check = check->next) {
        int clock = model_find_pin(model, check->from);
        if (check->is_hold != is_early || clock < 0 || !model->pins[clock].is_clock)
            continue;
        timing->clock = clock;
        EACH_EDGE(edge)
            if (check->time[edge].values)
                merge(arena, &timing->check[edge], &check->time[edge], &(struct table){0}, false);
    }
}

static float capacitance(const struct cell *cell, const struct pin *pin, int edge, bool is_early)
{
    static const char *const names[] = {"rise_capacitance_range", "fall_capacitance_range"};
    const struct liberty *range = liberty_find(pin->group, names[edge]);
    double value;
    if (range && range->count == 2 && str_to_number(range->values[!is_early], &value))
        return (float)(value * cell->header->pf);
    return (float)pin->edge_capacitance[edge];
}

static float limit(double own, double usual)
{
    return own > 0 ? (float)own : usual > 0 ? (float)usual : NO_LIMIT;
}

struct model_timing model_tables_make(struct arena *arena, const struct model *model,
                                      const struct cell *cell, bool is_early)
{
    struct model_pin_timing *pins = ARENA_NEW(arena, struct model_pin_timing, model->pin_count);
    for (int i = 0; i < model->pin_count; i++) {
        struct model_pin_timing *timing = &pins[i];
        const struct pin *pin = cell ? cell_pin(cell, model->pins[i].pin->name) : NULL;
        if (i && model->pins[i].pin == model->pins[i - 1].pin) {
            *timing = pins[i - 1];
            continue;
        }
        timing->max_capacitance = timing->max_transition = timing->max_fanout = NO_LIMIT;
        if (!pin)
            continue;
        EACH_EDGE(edge)
            timing->capacitance[edge] = capacitance(cell, pin, edge, is_early);
        timing->max_transition = limit(pin->max_transition, cell->header->max_transition);
        timing->fanout_load = model->pins[i].is_input ? (float)pin->fanout_load : 0;
        add_checks(arena, model, pin, is_early, timing);
        if (!model->pins[i].is_output)
            continue;
        timing->max_capacitance = limit(pin->max_capacitance, cell->header->max_capacitance);
        timing->max_fanout = limit(pin->max_fanout, cell->header->max_fanout);
        add_arcs(arena, model, cell, i, is_early, timing);
    }
    return (struct model_timing){pins};
}
