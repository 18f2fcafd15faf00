/* Two backward passes tell what is needed. With no bias and a tiny tau, the needs are true slacks.
 * With each violating endpoint biased to a multiplier of 1, a pin's multiplier is the number of
 * endpoints that a delay there would help. It falls to nothing once a delay has been added before
 * it, so a sweep adds one to each path. */
#include "optimize/hold.h"

#include "optimize/score.h"

/* Slack that is sought, and left, beyond 0, in parts of a gate's delay. */
#define MARGIN 0.01F

struct slacks {
    float setup, hold;
};

struct repair {
    struct moves *moves;
    struct slacks *slacks; /* of each pin that was there at the start */
    int pin_count;
    float margin, sharing;
};

static float pin_lateness(const struct timing *timing, const struct scenario *scenario, int pin)
{
    const struct signal *signal = &scenario->nets[timing->graph->pins[pin].net].signal;
    return larger(need_lateness(&scenario->pins[pin].need, signal, EDGE_RISE),
                  need_lateness(&scenario->pins[pin].need, signal, EDGE_FALL));
}

static struct slacks pin_slacks(const struct timing *timing, int pin)
{
    struct slacks slacks = {-NEVER, -NEVER};
    EACH_SCENARIO(scenario, timing) {
        float *slack = scenario->is_early ? &slacks.hold : &slacks.setup;
        *slack = smaller(*slack, -pin_lateness(timing, scenario, pin));
    }
    return slacks;
}

/* Gives how many endpoints violate. Each counts in its worst scenario, with its worse edge. */
static int bias_violators(struct timing *timing, float margin)
{
    int count = 0;
    for (int end = 0; end < timing->end_count; end++) {
        float most = -margin / 2, *bias = NULL, soft = 0;
        for (int i = timing->late_count; i < timing->scenario_count; i++)
            EACH_EDGE(edge) {
                struct lateness late = timing_lateness(timing, &timing->scenarios[i], end, edge);
                float *own = &timing->scenarios[i].ends[end].bias[edge];
                *own = is_time(late.soft) ? -late.soft - 40 * timing->tau : 0;
                if (late.worst > most) {
                    most = late.worst;
                    soft = late.soft;
                    bias = own;
                }
            }
        if (bias)
            *bias = -soft;
        count += bias != NULL;
    }
    return count;
}

static float endpoints_helped(const struct timing *timing, int pin)
{
    float flow = 0;
    for (int i = timing->late_count; i < timing->scenario_count; i++)
        flow +=
            smaller(1e6F, flow_of(pin_lateness(timing, &timing->scenarios[i], pin), timing->tau));
    return flow;
}

/* The least that a cell adds for hold and the most that it adds for setup, or false if it would
 * break a design rule. */
static bool find_delays(const struct timing *timing, const struct model *cell, int net,
                        const struct sinks *sinks, struct slacks *delays)
{
    *delays = (struct slacks){0, -NEVER};
    EACH_SCENARIO(scenario, timing) {
        const struct model_timing *tables = tables_of(scenario, cell);
        const float *slews = scenario->nets[net].signal.slew;
        float loads[EDGE_COUNT] = {0}, results[EDGE_COUNT] = {0};
        EACH_ARC_TO(arc, tables, 1) {
            int edge = arc->to_edge;
            loads[edge] = sinks->capacitance[edge] + wire_load(scenario, sinks->count);
            struct response response = grid_read(&arc->grid, slews[edge], loads[edge]).at;
            float delay = scenario->derate * response.delay;
            results[edge] = response.slew;
            if (scenario->is_early)
                delays->hold = smaller(delays->hold, -delay);
            else
                delays->setup =
                    larger(delays->setup, delay + sinks->need.slope[edge] *
                                                      larger(0, response.slew - slews[edge]));
        }
        struct limits limits = limits_of(&timing->graph->blank_net, &tables->pins[1]);
        if (scenario->checks_rules && rule_excess(timing, &limits, sinks, loads, results, 1) > 0)
            return false;
        sinks++;
    }
    return delays->hold > 0;
}

/* The cell that makes up the missing time with the least area, alone or with smaller ones. */
static const struct model *choose_cell(const struct repair *repair, int net,
                                       const struct sinks *sinks, struct slacks slacks)
{
    const struct model_list *cells = &repair->moves->models->delays;
    const struct model *best = NULL;
    float missing = repair->margin - slacks.hold, least = INFINITY, rate = INFINITY;
    for (int i = 0; i < cells->count; i++) {
        struct slacks delays;
        const struct model *cell = cells->items[i];
        if (!find_delays(repair->moves->trial.timing, cell, net, sinks, &delays) ||
            delays.setup > slacks.setup - repair->margin)
            continue;
        rate = smaller(rate, cell->area / delays.hold);
        float rest = missing - delays.hold;
        float area = cell->area + (rest > 0 ? larger(rest * rate, cells->items[0]->area) : 0);
        if (area < least) {
            least = area;
            best = cell;
        }
    }
    return best;
}

static bool delay_pins(const struct repair *repair, int net, int scope, const int *pins, int count)
{
    struct trial *trial = &repair->moves->trial;
    trial_begin(trial, scope);
    trial_add_input(trial, net);
    struct trial_net *delayed = &trial->layout.nets[trial_add_new_net(trial)];
    struct slacks slacks = {-NEVER, NEVER};
    for (int i = 0; i < count; i++) {
        trial_add_pin(trial, delayed->sinks, pins[i]);
        slacks.setup = smaller(slacks.setup, pin_slacks(trial->timing, pins[i]).setup);
        slacks.hold = larger(slacks.hold, repair->slacks[pins[i]].hold);
    }
    const struct model *cell = choose_cell(repair, net, delayed->sinks, slacks);
    if (!cell)
        return false;
    delayed->pins = pins;
    delayed->pin_count = count;
    trial->layout.gates[trial->layout.gate_count++] = (struct trial_gate){cell, NONE, 1, {0, 1}};
    for (int i = 0; i < count; i++)
        trial_take_pin(trial, trial->layout.nets[0].sinks, pins[i]);
    trial_commit(trial);
    return true;
}

static bool needs_delay(const struct repair *repair, int pin, float gate_delay)
{
    const struct timing *timing = repair->moves->trial.timing;
    return pin < repair->pin_count && repair->slacks[pin].hold < repair->margin / 2 &&
           endpoints_helped(timing, pin) > 1e-4F && pin_slacks(timing, pin).setup > gate_delay / 2;
}

static int delay_net(const struct repair *repair, int net, int scope, float gate_delay)
{
    struct moves *moves = repair->moves;
    const struct timing *timing = moves->trial.timing;
    int all = moves_list_sinks(moves, net, scope, false), count = 0, added = 0;
    for (int i = 0; i < all; i++)
        if (needs_delay(repair, moves->pins[i], gate_delay))
            moves->pins[count++] = moves->pins[i];
    for (int first = 0, size = 32; first < count;) {
        int last = first + size < count ? first + size : count;
        float helped = 0;
        for (int i = first; i < last; i++)
            helped += endpoints_helped(timing, moves->pins[i]);
        bool is_done = helped >= repair->sharing &&
                       delay_pins(repair, net, scope, moves->pins + first, last - first);
        added += is_done;
        if (is_done || helped < repair->sharing || last - first == 1)
            first = last;
        else
            size = (last - first) / 2;
    }
    return added;
}

int hold_add_delays(struct moves *moves, float gate_delay, float sharing)
{
    struct timing *timing = moves->trial.timing;
    const struct graph *graph = timing->graph;
    timing->tau = gate_delay / 50;
    EACH_SCENARIO(scenario, timing)
        for (int end = 0; end < timing->end_count; end++)
            EACH_EDGE(edge)
                scenario->ends[end].bias[edge] = 0;
    timing_forward(timing);
    timing_backward(timing);
    AUTO_FREE struct slacks *slacks = xcalloc((size_t)graph->pin_count, sizeof *slacks);
    struct repair repair = {moves, slacks, graph->pin_count, MARGIN * gate_delay, sharing};
    for (int pin = 0; pin < graph->pin_count; pin++)
        if (graph->pins[pin].net != NONE)
            slacks[pin] = pin_slacks(timing, pin);
    if (!bias_violators(timing, repair.margin))
        return 0;
    timing_backward(timing);
    int added = 0;
    for (int i = 0; i < timing->order_count; i++) {
        int net = timing->order[i], scope = NONE;
        timing_update_signal(timing, net);
        while (!graph->nets[net].is_frozen) {
            int next = NONE;
            EACH_PIN_ON(pin, graph, net) {
                int own = gate_of(graph, pin)->scope;
                if (own > scope && (next == NONE || own < next) &&
                    needs_delay(&repair, pin, gate_delay))
                    next = own;
            }
            if (next == NONE)
                break;
            added += delay_net(&repair, net, scope = next, gate_delay);
        }
    }
    return added;
}
