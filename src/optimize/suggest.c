#include "optimize/suggest.h"

#include "design/array.h"
#include "optimize/search.h"

struct offer {
    float gain;
    int order;
    const struct model *cell;
    int gate; /* NONE for a buffer */
    int *pins, pin_count;
};

struct offers {
    struct offer *items;
    int count;
    struct arena arena;
};

static void offers_free(struct offers *offers)
{
    free(offers->items);
    arena_free(&offers->arena);
}

static void take_offer(void *context, const struct trial *trial, float gain)
{
    struct offers *offers = context;
    const struct trial_gate *gate = trial->layout.gates;
    struct offer offer = {gain, offers->count, gate->model, gate->gate};
    if (gate->gate == NONE) {
        const struct trial_net *net = &trial->layout.nets[gate->nets[1]];
        offer.pin_count = net->pin_count;
        offer.pins = ARENA_NEW(&offers->arena, int, net->pin_count);
        memcpy(offer.pins, net->pins, (size_t)net->pin_count * sizeof *net->pins);
    }
    /* Of the many ways to buffer one net, the best is enough. */
    const struct gate_pin *pins = trial->timing->graph->pins;
    struct offer *last = offers->count ? &offers->items[offers->count - 1] : NULL;
    if (offers->count && last->pins && offer.pins && pins[*last->pins].net == pins[*offer.pins].net)
        *last = last->gain < gain ? offer : *last;
    else
        APPEND(offers->items, offers->count) = offer;
}

static int compare_offers(const void *a, const void *b)
{
    const struct offer *one = a, *other = b;
    return (one->gain < other->gain) - (one->gain > other->gain) ?: one->order - other->order;
}

static int compare_slacks(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* The worst endpoints of the check count, the worst of all most. Any other only must not come to
 * violate, or to violate more. Gives the worst slack. */
static float weigh_endpoints(struct timing *timing, const struct suggest_options *options,
                             float weight)
{
    AUTO_FREE float *slacks = xcalloc((size_t)timing->end_count + 1, sizeof *slacks);
    for (int end = 0; end < timing->end_count; end++) {
        slacks[end] = -NEVER;
        EACH_SCENARIO(scenario, timing)
            if (scenario->is_early == options->is_hold)
                slacks[end] = smaller(slacks[end], score_slack(timing, scenario, end));
    }
    qsort(slacks, (size_t)timing->end_count, sizeof *slacks, compare_slacks);
    float last = options->max_paths < timing->end_count ? slacks[options->max_paths - 1] : -NEVER;
    float tau = timing->tau;
    EACH_SCENARIO(scenario, timing)
        for (int end = 0; end < timing->end_count; end++)
            EACH_EDGE(edge) {
                struct lateness late = timing_lateness(timing, scenario, end, edge);
                float aim =
                    smaller(0, late.worst) - (scenario->is_early == options->is_hold ? 9 * tau : 0);
                if (scenario->is_early == options->is_hold && -late.worst <= last)
                    aim = late.worst > 0 ? larger(late.worst + slacks[0], -3 * tau)
                                         : late.worst + slacks[0];
                scenario->ends[end].bias[edge] =
                    is_time(late.soft) ? aim - late.soft + tau * logf(weight) : 0;
            }
    return slacks[0];
}

/* Gives the worst slack. */
static float find_offers(struct moves *moves, const struct suggest_options *options,
                         struct offers *offers)
{
    struct timing *timing = moves->trial.timing;
    timing_forward(timing);
    float worst = weigh_endpoints(timing, options, 1000 * moves->unit_area / timing->tau);
    timing_backward(timing);
    moves->context = offers;
    for (int i = 0; i < timing->order_count; i++) {
        if (trial_stake(&moves->trial, timing->order[i]) < moves->unit_area)
            continue;
        move_resize(moves, timing->order[i]);
        if (options->may_buffer)
            move_split(moves, timing->order[i]);
    }
    if (offers->count)
        qsort(offers->items, (size_t)offers->count, sizeof *offers->items, compare_offers);
    return worst;
}

static json_t *describe(const struct graph *graph, const struct offer *offer)
{
    float old = offer->gate == NONE ? 0 : graph->gates[offer->gate].model->area;
    json_t *step = json_make("[fs]", offer->cell->area - old, offer->cell->name);
    if (offer->gate != NONE)
        json_array_append_new(step, json_integer(offer->gate));
    for (int i = 0; i < offer->pin_count; i++) {
        json_array_append_new(step, json_integer(graph->pins[offer->pins[i]].gate));
        json_array_append_new(step, json_string(model_pin_of(graph, offer->pins[i])->name));
    }
    return step;
}

static void make(struct graph *graph, const struct offer *offer)
{
    if (offer->gate != NONE) {
        graph->gates[offer->gate].model = offer->cell;
        return;
    }
    int buffer = graph_add_gate(graph, offer->cell, gate_of(graph, offer->pins[0])->scope);
    int net = graph_add_net(graph), first_pin = graph->gates[buffer].first_pin;
    graph_connect(graph, first_pin, graph->pins[offer->pins[0]].net);
    graph_connect(graph, first_pin + 1, net);
    for (int i = 0; i < offer->pin_count; i++)
        graph_connect(graph, offer->pins[i], net);
}

json_t *suggest_find(struct timing *timing, const struct models *models,
                     const struct suggest_options *options)
{
    CLEANUP(moves_free) struct moves moves = moves_make(timing, models);
    moves.is_simple = true;
    moves.least_gain = 2 * moves.unit_area;
    moves.offer = take_offer;
    timing->tau = search_gate_delay(timing, models) / 2;
    timing->rule_cost = 100 * moves.unit_area;
    json_t *steps = json_array(), *plan = json_array();
    for (int made = 0; made < options->max_changes; made++) {
        CLEANUP(offers_free) struct offers offers = {0};
        float worst = find_offers(&moves, options, &offers);
        for (int i = 0; !made && i < offers.count && i < options->max_steps; i++)
            json_array_append_new(steps, describe(timing->graph, &offers.items[i]));
        if (!offers.count || (made && worst >= 0))
            break;
        json_array_append_new(plan, describe(timing->graph, offers.items));
        make(timing->graph, offers.items);
    }
    return json_make("{so so}", "steps", steps, "plan", plan);
}
