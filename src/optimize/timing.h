/* The optimizer's own timer, and the cost that the search lowers.
 *
 * The cost is the area plus, for each path, tau * exp(lateness / tau), where lateness is the path's
 * arrival less its required time, shifted by its endpoint's bias. This is Lagrangian relaxation in
 * its exponential form: a path's term, over tau, is its multiplier, the area that one more ns on it
 * is worth. Paths are never listed. A net's `arrival` is the soft maximum over the paths to it, and
 * its sinks' `required` the soft minimum over the paths from it, so the terms of all paths through
 * the net sum to tau * exp((arrival - required) / tau). A sweep from the inputs to the outputs
 * keeps the arrivals up to date, and the required times ahead of it are still right. It can
 * therefore price each local change by its effect on the whole design, with one retiming for the
 * sweep. */
#pragma once

#include "optimize/graph.h"

/* The arrival of a signal that no path reaches. Its negation is a required time that none has. */
#define NEVER (-1e9F)
#define WIRE_TABLE_SIZE 64

/* What the paths after some sinks ask of the signal before them. */
struct need {
    float required[EDGE_COUNT];  /* at a slew of 0 */
    float slope[EDGE_COUNT];     /* how much earlier for each ns of slew */
    float slew_cost[EDGE_COUNT]; /* for each ns of slew, by what it does to later slews */
};

/* Some of a net's pins, taken together. */
struct sinks {
    struct need need;
    float capacitance[EDGE_COUNT];
    float count, fanout_load, max_transition;
};

struct signal {
    float arrival[EDGE_COUNT], slew[EDGE_COUNT];
};

struct limits {
    float capacitance, transition, fanout, fanout_load;
};

enum level {
    LEVEL_VARIES,
    LEVEL_LOW,
    LEVEL_HIGH,
};

struct net_timing {
    struct signal signal;
    struct signal by_load;    /* how it changes with the load */
    float latest[EDGE_COUNT]; /* the true arrival, as a timer has it */
    float load[EDGE_COUNT];
    struct sinks sinks;
    struct limits limits; /* but for those of the sinks */
    enum level level;
    /* These are given, and not worked out. */
    enum level forced_level;
    float extra_load; /* of a port or a wire */
    float ideal_slew; /* of an ideal clock */
    bool is_ideal, has_own_wire;
};

struct pin_timing {
    struct need need;
    float delay; /* of the wire before it. NEVER where the constraints cut all its paths. */
};

struct start {
    float time[EDGE_COUNT]; /* before the delay of the register or the driving cell; or NEVER */
    /* For a port: its slew or, with a driving cell, the slew at that cell's input. */
    float slew[EDGE_COUNT];
    float resistance;
    const struct model *cell;
    int cell_pin;
};

struct end {
    float time[EDGE_COUNT]; /* by which the setup time must be over; or -NEVER */
    float bias[EDGE_COUNT];
    float weight; /* its multiplier when its slack is 0 */
};

/* A mode at a corner, late or early, for start points that share their required times. */
struct scenario {
    int tables; /* the model_timing_index() */
    bool is_early, checks_rules;
    float derate;
    float wire_loads[WIRE_TABLE_SIZE], wire_load_slope; /* by fanout */
    struct start *starts;
    struct end *ends;
    struct net_timing *nets;
    struct pin_timing *pins;
};

struct timing {
    struct graph *graph;
    struct scenario *scenarios; /* the late ones first */
    int scenario_count, late_count;
    int active_count; /* how many of them are timed at present */
    int *end_pins, end_count, start_count;
    int *order, order_count;
    int net_room, pin_room;
    float tau;
    float slew_share; /* of a limit on slew that may be used, as the real timer may find more */
    float rule_cost;  /* of passing a design rule's limit by as much again */
};

#define EACH_SCENARIO(scenario_, timing)                   \
    for (struct scenario *scenario_ = (timing)->scenarios; \
         scenario_ < (timing)->scenarios + (timing)->active_count; scenario_++)

/* Makes room for the nets and pins that the graph has gained. */
void timing_fit(struct timing *timing);
void timing_release(struct timing *timing);

/* Finds all loads and arrivals; and then all needs. */
void timing_forward(struct timing *timing);
void timing_backward(struct timing *timing);

/* The same for one net or gate, from its neighbours as they stand. */
void timing_update_signal(struct timing *timing, int net);
void timing_update_sinks(struct timing *timing, int net);
void timing_update_needs(struct timing *timing, const struct gate *gate);

/* Adds a pin to `sinks`, or takes it out. Taking out fails, and leaves them spoilt, if it was
 * nearly all of their need. `slews` are those of the net. */
void timing_add_pin(const struct timing *timing, const struct scenario *scenario,
                    struct sinks *sinks, int pin, const float *slews);
bool timing_take_pin(const struct timing *timing, const struct scenario *scenario,
                     struct sinks *sinks, int pin, const float *slews);
void sinks_join(struct sinks *sinks, const struct sinks *more, const float *slews, float tau);

/* The need of an endpoint at a pin of `gate`, if that had the cell `model`. */
struct need timing_end_need(const struct timing *timing, const struct scenario *scenario, int pin,
                            const struct model *model);
/* How late the worst path to an endpoint is, and how late all are together by the soft maximum.
 * Both are far below 0 where there is no path. */
struct lateness {
    float worst, soft;
};
struct lateness timing_lateness(const struct timing *timing, const struct scenario *scenario,
                                int end, int edge);

static const struct need no_need = {{-NEVER, -NEVER}};
static const struct sinks no_sinks = {{{-NEVER, -NEVER}}, .max_transition = NO_LIMIT};

static inline bool is_time(float time)
{
    return fabsf(time) < -NEVER / 4;
}

static inline const struct model_timing *tables_of(const struct scenario *scenario,
                                                   const struct model *model)
{
    return &model->timings[scenario->tables];
}

/* The multiplier of paths that are this late. It stops growing before it overflows. */
static inline float flow_of(float lateness, float tau)
{
    float power = lateness / tau;
    return power < -30 ? 0 : power < 40 ? expf(power) : expf(40) * (power - 39);
}

static inline float need_lateness(const struct need *need, const struct signal *signal, int edge)
{
    return signal->arrival[edge] + need->slope[edge] * signal->slew[edge] - need->required[edge];
}

/* The soft maximum of some times, as they are added. */
struct soft_max {
    float most, sum;
};

static inline void soft_max_add(struct soft_max *max, float time, float tau)
{
    float gap = fabsf(time - max->most);
    float share = gap > 12 * tau || !max->sum ? 0 : expf(-gap / tau);
    max->sum = time > max->most || !max->sum ? max->sum * share + 1 : max->sum + share;
    max->most = larger(max->most, time);
}

static inline float soft_max_value(const struct soft_max *max, float tau)
{
    return max->sum > 1 ? max->most + tau * logf(max->sum) : max->most;
}

static inline float wire_load(const struct scenario *scenario, float fanout)
{
    int last = WIRE_TABLE_SIZE - 1;
    return fanout < (float)last
               ? scenario->wire_loads[(int)(fanout + 0.5F)]
               : scenario->wire_loads[last] + (fanout - (float)last) * scenario->wire_load_slope;
}

/* The limits on a net that a pin drives. */
static inline struct limits limits_of(const struct net *net, const struct model_pin_timing *driver)
{
    return (struct limits){smaller(net->max_capacitance, driver->max_capacitance),
                           smaller(net->max_transition, driver->max_transition), net->max_fanout,
                           driver->max_fanout};
}

/* By how much a net passes its limits, in parts of them. Slew and load count from `share` of their
 * limits on. */
static inline float rule_excess(const struct timing *timing, const struct limits *limits,
                                const struct sinks *sinks, const float *load, const float *slew,
                                float share)
{
    float values[] = {larger(load[0], load[1]), larger(slew[0], slew[1]), sinks->count,
                      sinks->fanout_load};
    float most[] = {share * limits->capacitance,
                    share * timing->slew_share * smaller(limits->transition, sinks->max_transition),
                    limits->fanout + 0.01F, limits->fanout_load + 0.01F};
    float excess = 0;
    for (size_t i = 0; i < COUNT(values); i++)
        if (values[i] > most[i])
            excess += values[i] / most[i] - 0.95F;
    return excess;
}

/* The design rules leave out clocks and constants. */
static inline bool has_rules(const struct timing *timing, const struct scenario *scenario, int net)
{
    const struct net *at = &timing->graph->nets[net];
    return scenario->checks_rules && !at->is_clock && at->driver_count &&
           scenario->nets[net].level == LEVEL_VARIES;
}
