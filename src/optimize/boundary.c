/* The optimizer's timer keeps one arrival for each net, so paths that have different required times
 * at the same endpoint need scenarios of their own. Classes of paths share a scenario for as long
 * as they agree. Whatever the two timers still differ by is then moved into the start and end
 * times, so that the search begins with the real slack at each endpoint. */
#include "optimize/boundary.h"

#include "base/str.h"
#include "design/array.h"

/* Scenarios for one mode, corner and side. Classes that fit in none share the last. */
#define MAX_LANES 6
#define SAME_TIME 0.002F

/* The facts of one mode at one corner, late or early. */
struct view {
    struct timing *timing;
    const struct models *models;
    const struct fact *facts;
    int count, mode, corner, class_count;
    bool is_early;
    int *lanes; /* for each class, its scenario among the view's, or NONE if nothing starts in it */
    int lane_count, first_scenario;
};

static bool holds(const struct view *view, const struct fact *fact, enum fact_kind kind)
{
    return fact->kind == kind && fact->mode == view->mode &&
           (fact->corner == NONE || fact->corner == view->corner) &&
           (kind < FACT_START || fact->is_early == view->is_early);
}

#define EACH_FACT(fact_, view, kind)                                                               \
    for (const struct fact *fact_ = (view)->facts; fact_ < (view)->facts + (view)->count; fact_++) \
        if (holds(view, fact_, kind))

/* In the sense of the scenario, where early times are negative. */
static float arrival_of(const struct fact *fact)
{
    return fact->is_early ? -fact->values[0] : fact->values[0];
}

static float slack_of(const struct fact *fact)
{
    return isnan(fact->values[1]) ? -NEVER : fact->values[1];
}

static int slot_of(const struct view *view, const struct fact *fact)
{
    return EDGE_COUNT * view->timing->graph->pins[fact->place].end + fact->edge;
}

/* Takes the class into a lane whose required times so far are `required`, unless they clash. */
static bool joins(const struct view *view, int class, float *required, bool anyway)
{
    EACH_FACT(fact, view, FACT_END)
    {
        float own = smaller(-NEVER, arrival_of(fact) + slack_of(fact));
        float other = fact->class == class && !anyway ? required[slot_of(view, fact)] : NAN;
        if (!isnan(other) && (is_time(own) || is_time(other)) && fabsf(own - other) > SAME_TIME)
            return false;
    }
    EACH_FACT(fact, view, FACT_END)
    if (fact->class == class)
        required[slot_of(view, fact)] =
            fminf(required[slot_of(view, fact)], arrival_of(fact) + slack_of(fact));
    return true;
}

static void find_lanes(struct view *view)
{
    size_t slots = EDGE_COUNT * (size_t)view->timing->end_count;
    AUTO_FREE float *required = xmalloc((MAX_LANES * slots + 1) * sizeof *required);
    for (size_t i = 0; i < MAX_LANES * slots; i++)
        required[i] = NAN;
    view->lanes = xmalloc(((size_t)view->class_count + 1) * sizeof *view->lanes);
    for (int class = 0; class < view->class_count; class ++)
        view->lanes[class] = NONE;
    /* The design rules need a scenario even where no path does. */
    view->lane_count = !view->is_early;
    EACH_FACT(fact, view, FACT_START)
    {
        if (view->lanes[fact->class] != NONE)
            continue;
        int lane = 0;
        while (!joins(view, fact->class, required + lane * slots, lane == MAX_LANES - 1))
            lane++;
        view->lanes[fact->class] = lane;
        view->lane_count = lane < view->lane_count ? view->lane_count : lane + 1;
    }
}

/* A class that only comes about on the way, by an exception's -through, is timed with its clock's.
 */
static struct scenario *scenario_of(const struct view *view, const struct fact *fact)
{
    int lane = view->lanes[fact->class] != NONE ? view->lanes[fact->class]
                                                : view->lanes[fact->clock_class];
    return view->lane_count
               ? &view->timing->scenarios[view->first_scenario + (lane == NONE ? 0 : lane)]
               : NULL;
}

static void add_scenarios(struct view *view)
{
    struct timing *timing = view->timing;
    view->first_scenario = timing->scenario_count;
    for (int lane = 0; lane < view->lane_count; lane++) {
        struct scenario scenario = {model_timing_index(view->corner, view->is_early),
                                    view->is_early, !view->is_early && !lane, 1};
        scenario.starts = xcalloc((size_t)timing->start_count + 1, sizeof *scenario.starts);
        scenario.ends = xcalloc((size_t)timing->end_count + 1, sizeof *scenario.ends);
        EACH_EDGE(edge) {
            for (int i = 0; i < timing->start_count; i++)
                scenario.starts[i].time[edge] = NEVER;
            for (int i = 0; i < timing->end_count; i++)
                scenario.ends[i].time[edge] = -NEVER;
        }
        APPEND(timing->scenarios, timing->scenario_count) = scenario;
    }
}

static void apply_settings(const struct view *view, struct scenario *scenario)
{
    const struct graph *graph = view->timing->graph;
    EACH_FACT(fact, view, FACT_CLOCK)
    {
        scenario->nets[fact->place].is_ideal = !isnan(fact->values[0]);
        scenario->nets[fact->place].ideal_slew = fact->values[0];
    }
    EACH_FACT(fact, view, FACT_CONSTANT)
    scenario->nets[fact->place].forced_level = fact->values[0] ? LEVEL_HIGH : LEVEL_LOW;
    EACH_FACT(fact, view, FACT_DERATE)
    scenario->derate = fact->values[!view->is_early];
    EACH_FACT(fact, view, FACT_WIRED)
    scenario->nets[fact->place].has_own_wire = true;
    EACH_FACT(fact, view, FACT_WIRE)
    scenario->pins[fact->place].delay = view->is_early ? -fact->values[0] : fact->values[0];
    EACH_FACT(fact, view, FACT_CUT)
    scenario->pins[fact->place].delay = NEVER;
    EACH_FACT(fact, view, FACT_DRIVE)
    {
        struct start *start = &scenario->starts[graph->pins[fact->place].start];
        *start = (struct start){{NEVER, NEVER},
                                {fact->values[0], fact->values[1]},
                                fact->values[2],
                                fact->cell,
                                fact->cell_pin};
    }
}

/* What the timer has on a net beyond its pins, and how many sinks those are. */
static float wire_on(const struct view *view, const struct fact *fact, int *fanout)
{
    const struct graph *graph = view->timing->graph;
    float pins[EDGE_COUNT] = {0};
    EACH_PIN_ON(pin, graph, fact->place) {
        const struct gate *gate = gate_of(graph, pin);
        const struct model_timing *tables =
            &gate->model->timings[model_timing_index(view->corner, false)];
        EACH_EDGE(edge)
            pins[edge] += tables->pins[pin - gate->first_pin].capacitance[edge];
    }
    *fanout = graph->nets[fact->place].sink_count;
    return larger(0, fact->values[0] - larger(pins[0], pins[1]));
}

static double number_in(const struct liberty *group, const char *name)
{
    return strtod(liberty_text(group, name) ?: "0", NULL);
}

static float wire_length(const struct liberty *model, int fanout)
{
    double below = -INFINITY, above = INFINITY, low = 0, high = 0,
           slope = number_in(model, "slope");
    for (const struct liberty *point = model->children; point; point = point->next) {
        if (!str_eq(point->name, "fanout_length") || point->count < 2)
            continue;
        double at = strtod(point->values[0], NULL), length = strtod(point->values[1], NULL);
        if (at <= fanout && at > below) {
            below = at;
            low = length;
        } else if (at > fanout && at < above) {
            above = at;
            high = length;
        }
    }
    if (isinf(below))
        return isinf(above) ? 0 : (float)fmax(0, high - (above - fanout) * slope);
    return (float)(low +
                   (fanout - below) * (isinf(above) ? slope : (high - low) / (above - below)));
}

static float sample_error(const struct view *view, const struct scenario *scenario)
{
    float error = 0;
    EACH_FACT(fact, view, FACT_SAMPLE)
    {
        int fanout;
        float wire = wire_on(view, fact, &fanout);
        error += fabsf(wire - wire_load(scenario, (float)fanout));
    }
    return error;
}

/* Timers differ in which wire-load model they take, if any, and none will say. So the one is used
 * that best explains the loads of some nets. */
static void find_wire_loads(const struct view *view, struct scenario *scenario)
{
    const struct models *models = view->models;
    float least = sample_error(view, scenario);
    for (int corner = 0; corner < models->corner_count; corner++)
        for (const struct library_header *header = models->libraries[corner].headers; header;
             header = header->next)
            LIBERTY_EACH(model, header->group, "wire_load") {
                struct scenario other = *scenario;
                float each = (float)(number_in(model, "capacitance") * header->pf);
                for (int fanout = 1; fanout < WIRE_TABLE_SIZE; fanout++)
                    other.wire_loads[fanout] = each * wire_length(model, fanout);
                other.wire_load_slope =
                    other.wire_loads[WIRE_TABLE_SIZE - 1] - other.wire_loads[WIRE_TABLE_SIZE - 2];
                float error = sample_error(view, &other);
                if (error < least * 0.99F) {
                    least = error;
                    *scenario = other;
                }
            }
}

static void apply_loads(const struct view *view, struct scenario *scenario)
{
    int fanout;
    find_wire_loads(view, scenario);
    EACH_FACT(fact, view, FACT_LOAD)
    {
        float wire = wire_on(view, fact, &fanout);
        scenario->nets[fact->place].extra_load = wire - wire_load(scenario, (float)fanout);
    }
    EACH_FACT(fact, view, FACT_WIRED)
    scenario->nets[fact->place].extra_load = wire_on(view, fact, &fanout);
}

/* The timing must be that with each start at 0. The timer's arrival at a port is without its drive.
 */
static void calibrate_starts(const struct view *view)
{
    const struct graph *graph = view->timing->graph;
    for (int pass = 0; pass < 2; pass++)
        EACH_FACT(fact, view, FACT_START)
        {
            struct scenario *scenario = scenario_of(view, fact);
            float *time = &scenario->starts[graph->pins[fact->place].start].time[fact->edge];
            float own = scenario->nets[graph->pins[fact->place].net].latest[fact->edge];
            own = gate_is_port(gate_of(graph, fact->place)) ? 0 : own;
            *time = pass && is_time(own) ? larger(*time, arrival_of(fact) - own) : NEVER;
        }
}

/* Whether a net has far more load than its driver's tables go up to. The timers then differ by
 * errors that will be gone once it has buffers, and that must not be calibrated away. */
static bool is_overloaded(const struct view *view)
{
    const struct graph *graph = view->timing->graph;
    const struct scenario *scenario = &view->timing->scenarios[view->first_scenario];
    for (int net = 0; view->lane_count && net < graph->net_count; net++) {
        const struct gate *gate = driver_of(graph, net);
        if (!gate || graph->nets[net].is_frozen || !is_time(scenario->nets[net].latest[EDGE_RISE]))
            continue;
        EACH_ARC_TO(arc, tables_of(scenario, gate->model),
                    graph->nets[net].driver - gate->first_pin)
            if (scenario->nets[net].load[EDGE_RISE] >
                1.5F * arc->grid.loads[arc->grid.load_count - 1])
                return true;
    }
    return false;
}

/* Each end is first given the time 0, so that its lateness tells what its time must be. */
static float calibrate_ends(const struct view *view)
{
    float mismatch = 0;
    size_t slots = EDGE_COUNT * (size_t)view->timing->end_count;
    AUTO_FREE const struct fact **worst =
        xcalloc((size_t)view->lane_count * slots + 1, sizeof *worst);
    EACH_FACT(fact, view, FACT_END)
    {
        const struct scenario *scenario = scenario_of(view, fact);
        if (!scenario || !is_time(slack_of(fact)))
            continue;
        size_t lane = (size_t)(scenario - view->timing->scenarios - view->first_scenario);
        const struct fact **slot = &worst[lane * slots + (size_t)slot_of(view, fact)];
        *slot = *slot && slack_of(*slot) <= slack_of(fact) ? *slot : fact;
    }
    bool takes_required = is_overloaded(view);
    for (size_t i = 0; i < (size_t)view->lane_count * slots; i++) {
        const struct fact *fact = worst[i];
        if (!fact)
            continue;
        const struct scenario *scenario = scenario_of(view, fact);
        const struct gate_pin *pin = &view->timing->graph->pins[fact->place];
        float *time = &scenario->ends[pin->end].time[fact->edge];
        *time = 0;
        float lateness = timing_lateness(view->timing, scenario, pin->end, fact->edge).worst;
        *time = is_time(lateness) ? lateness + slack_of(fact) : -NEVER;
        float own = scenario->nets[pin->net].latest[fact->edge] + scenario->pins[fact->place].delay;
        if (is_time(lateness) && takes_required)
            *time += arrival_of(fact) - own;
        if (is_time(lateness))
            mismatch = larger(mismatch, fabsf(own - arrival_of(fact)));
    }
    return mismatch;
}

float boundary_apply(struct timing *timing, const struct models *models, const struct fact *facts,
                     int count, int mode_count, int class_count)
{
    int corners = models->corner_count, each_side = mode_count * corners;
    AUTO_FREE struct view *views = xcalloc(2 * (size_t)each_side + 1, sizeof *views);
    struct view *end = views + 2 * each_side;
    for (int i = 0; i < 2 * each_side; i++) {
        views[i] =
            (struct view){timing,      models,      facts,         count, i % each_side / corners,
                          i % corners, class_count, i >= each_side};
        find_lanes(&views[i]);
        add_scenarios(&views[i]);
        timing->late_count = views[i].is_early ? timing->late_count : timing->scenario_count;
    }
    timing->active_count = timing->scenario_count;
    timing->tau = 1e-3F;
    timing->slew_share = 1;
    timing_fit(timing);
    for (const struct view *view = views; view < end; view++) {
        for (int lane = 0; lane < view->lane_count; lane++) {
            apply_settings(view, &timing->scenarios[view->first_scenario + lane]);
            apply_loads(view, &timing->scenarios[view->first_scenario + lane]);
        }
        EACH_FACT(fact, view, FACT_START)
        scenario_of(view, fact)
            ->starts[view->timing->graph->pins[fact->place].start]
            .time[fact->edge] = 0;
    }
    timing_forward(timing);
    for (const struct view *view = views; view < end; view++)
        calibrate_starts(view);
    timing_forward(timing);
    float mismatch = 0;
    for (const struct view *view = views; view < end; view++) {
        mismatch = larger(mismatch, calibrate_ends(view));
        free(view->lanes);
    }
    return mismatch;
}
