#include "optimize/moves.h"

#include "optimize/templates.h"

#include <string.h>

struct ranked_pin {
    float lateness;
    int pin;
};

struct moves moves_make(struct timing *timing, const struct models *models)
{
    float unit = INFINITY;
    for (int i = 0; i < models->count; i++)
        if (models->all[i].is_gate && models->all[i].input_count && models->all[i].area > 0)
            unit = smaller(unit, models->all[i].area);
    unit = isinf(unit) ? 1 : unit;
    return (struct moves){trial_make(timing), models, .unit_area = unit, .least_gain = unit / 50};
}

void moves_free(struct moves *moves)
{
    trial_free(&moves->trial);
    templates_free(moves->templates);
    free(moves->ranked);
    free(moves->pins);
}

void moves_open(struct moves *moves)
{
    /* Some of a large cost is rounding. */
    moves->best_cost = moves->trial.present * 0.999F - moves->least_gain;
    moves->has_best = false;
}

static void copy_layout(struct layout *copy, const struct layout *layout)
{
    copy->net_count = layout->net_count;
    copy->gate_count = layout->gate_count;
    memcpy(copy->nets, layout->nets, (size_t)layout->net_count * sizeof *layout->nets);
    memcpy(copy->gates, layout->gates, (size_t)layout->gate_count * sizeof *layout->gates);
}

bool moves_consider(struct moves *moves)
{
    float cost = trial_cost(&moves->trial, moves->best_cost);
    if (!(cost < moves->best_cost))
        return false;
    if (moves->offer) {
        moves->offer(moves->context, &moves->trial, moves->trial.present - cost);
        return false;
    }
    copy_layout(&moves->best, &moves->trial.layout);
    moves->best_cost = cost;
    return moves->has_best = true;
}

bool moves_commit(struct moves *moves)
{
    if (!moves->has_best)
        return false;
    copy_layout(&moves->trial.layout, &moves->best);
    trial_commit(&moves->trial);
    return true;
}

static int compare_ranks(const void *a, const void *b)
{
    const struct ranked_pin *one = a, *other = b;
    return (one->lateness < other->lateness) - (one->lateness > other->lateness)
               ?: one->pin - other->pin;
}

static float lateness_of(const struct timing *timing, int pin, int net)
{
    float lateness = NEVER;
    for (int i = 0; i < timing->late_count; i++) {
        const struct scenario *scenario = &timing->scenarios[i];
        EACH_EDGE(edge)
            lateness = larger(lateness, need_lateness(&scenario->pins[pin].need,
                                                      &scenario->nets[net].signal, edge));
    }
    return lateness;
}

int moves_list_sinks(struct moves *moves, int net, int scope, bool ranked)
{
    const struct timing *timing = moves->trial.timing;
    const struct graph *graph = timing->graph;
    if (graph->nets[net].sink_count >= moves->pin_room) {
        moves->pin_room = 2 * graph->nets[net].sink_count + 16;
        moves->pins = xrealloc(moves->pins, (size_t)moves->pin_room * sizeof *moves->pins);
        moves->ranked = xrealloc(moves->ranked, (size_t)moves->pin_room * sizeof *moves->ranked);
    }
    int count = 0;
    EACH_PIN_ON(pin, graph, net)
        if (pin_is_movable(graph, pin, scope))
            moves->ranked[count++] =
                (struct ranked_pin){ranked ? lateness_of(timing, pin, net) : 0, pin};
    if (ranked)
        qsort(moves->ranked, (size_t)count, sizeof *moves->ranked, compare_ranks);
    for (int i = 0; i < count; i++)
        moves->pins[i] = moves->ranked[i].pin;
    return count;
}
