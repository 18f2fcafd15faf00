/* Each round times the graph, moves the endpoints' multipliers towards what their slack asks for,
 * and sweeps over the nets with every move. Tau starts large, so that all long paths count and the
 * graph changes freely, and ends so small that only true slack does. */
#include "optimize/search.h"

#include "base/clock.h"
#include "optimize/hold.h"

/* Where timing cannot be met, 1% of the longest path is worth this many percent of the area. */
#define SPEED_PRICE 4
/* Closing the last of the gap is worth this share of the area. */
#define CLOSURE_PRICE 0.1F
/* Passing a design rule's limit by as much again costs this many of the smallest gates. */
#define RULE_PRICE 400
/* The slack that is aimed at, in parts of tau. */
#define AIM 0.3F
/* In a round, the logarithm of an endpoint's weight changes by at most this much. */
#define MOST_RISE 1.3F
#define MOST_FALL 0.7F
/* An endpoint with no slack always costs this share of the smallest gate. */
#define LEAST_WEIGHT 0.3F
/* One that violates keeps this part of an equal share of the weight, even where others are worse.
 */
#define VIOLATION_SHARE 0.3F
#define MAX_SPLITS 6
#define MAX_HOLD_PASSES 200

struct search {
    struct timing *timing;
    const struct search_options *options;
    struct moves moves;
    float gate_delay, path_delay;
    struct score first, best_score;
    struct graph best;
    bool is_cut_short;
};

/* A run of rounds, over which tau falls from `first_tau` to `last_tau`, in gate delays. */
struct phase {
    const char *name;
    int rounds;
    float first_tau, last_tau;
    /* Only nets with much at stake change, no multiplier falls, and it ends once timing is met. */
    bool is_closing;
};

float search_gate_delay(const struct timing *timing, const struct models *models)
{
    const struct model_list *cells =
        models->inverters.count ? &models->inverters : &models->buffers;
    float slowest = 0;
    for (int i = 0; cells->count && i < timing->late_count; i++) {
        const struct model_timing *tables = tables_of(&timing->scenarios[i], cells->items[0]);
        float load = 4 * tables->pins->capacitance[EDGE_RISE], sum = 0;
        EACH_ARC_TO(arc, tables, 1)
            sum += grid_read(&arc->grid, grid_read(&arc->grid, 0, load).at.slew, load).at.delay;
        slowest = larger(slowest, sum / 2);
    }
    return slowest > 1e-5F ? slowest : 0.05F;
}

/* From the earliest start to the arrival at the worst endpoint. */
static float longest_path(const struct search *search)
{
    const struct timing *timing = search->timing;
    float longest = 8 * search->gate_delay, worst = -NEVER;
    for (int i = 0; i < timing->late_count; i++) {
        const struct scenario *scenario = &timing->scenarios[i];
        float earliest = -NEVER;
        for (int start = 0; start < timing->start_count; start++)
            if (is_time(scenario->starts[start].time[EDGE_RISE]))
                earliest = smaller(earliest, scenario->starts[start].time[EDGE_RISE]);
        for (int end = 0; end < timing->end_count; end++) {
            float slack = score_slack(timing, scenario, end);
            const float *latest =
                scenario->nets[timing->graph->pins[timing->end_pins[end]].net].latest;
            if (slack < worst) {
                worst = slack;
                longest = larger(8 * search->gate_delay, larger(latest[0], latest[1]) - earliest);
            }
        }
    }
    return longest;
}

static bool is_out_of_time(struct search *search)
{
    search->is_cut_short |= clock_steady() >= search->options->deadline;
    return search->is_cut_short;
}

/* Lower is better. Any violation at all outweighs what closing it may cost. */
static double merit(const struct search *search, const struct score *score)
{
    double late = -smaller(0, score->wns), early = -smaller(0, score->hold_wns);
    double mean = -(score->tns + score->hold_tns) / (float)search->timing->end_count;
    return log(score->area + search->moves.unit_area) +
           SPEED_PRICE * log1p((late + early + mean / 2) / search->path_delay) +
           CLOSURE_PRICE * ((late > 0) + (early > 0) + (score->rule_violations > 0)) +
           log1p(score->rule_excess);
}

/* Times the graph, and keeps it if it is the best so far. */
static struct score judge(struct search *search)
{
    timing_forward(search->timing);
    struct score score = score_find(search->timing), first = search->first;
    if (search->timing->active_count < search->timing->scenario_count)
        first.hold_wns = NEVER;
    if (score_is_no_worse(&score, &first) &&
        merit(search, &score) < merit(search, &search->best_score)) {
        search->best_score = score;
        graph_copy(&search->best, search->timing->graph);
    }
    return score;
}

/* Weights rise where slack is lacking, and fall where it is spare. Those of the violating endpoints
 * together stay within what speed is worth. */
static void update_weights(struct search *search, const struct score *score, bool may_fall)
{
    struct timing *timing = search->timing;
    float tau = timing->tau, aim = AIM * tau;
    float least = LEAST_WEIGHT * search->moves.unit_area / tau;
    float most =
        (float)score->area * larger(SPEED_PRICE / search->path_delay,
                                    CLOSURE_PRICE / larger(-score->wns, search->gate_delay / 4));
    float least_violating = VIOLATION_SHARE * most / (float)timing->end_count;
    float scale = larger(tau, -score->wns);
    for (int early = 0; early < 2; early++) {
        float total = 0;
        EACH_SCENARIO(scenario, timing)
            for (int i = 0; scenario->is_early == early && i < timing->end_count; i++) {
                float late = aim - score_slack(timing, scenario, i),
                      *weight = &scenario->ends[i].weight;
                float step = smaller(MOST_RISE, larger(may_fall ? -MOST_FALL : 0,
                                                       late / (late > 0 && !early ? scale : tau)));
                *weight = larger(least, *weight * expf(step));
                total += late > 0 ? *weight : 0;
            }
        EACH_SCENARIO(scenario, timing)
            for (int i = 0; scenario->is_early == early && total > most && i < timing->end_count;
                 i++) {
                float *weight = &scenario->ends[i].weight;
                *weight = larger(smaller(*weight, least_violating), *weight * most / total);
            }
    }
}

/* Sets each endpoint's multiplier to its weight, or less by as much as it has slack. The soft
 * maximum runs ahead of the true one by the number of paths, which the bias also takes out. */
static void update_biases(struct search *search)
{
    struct timing *timing = search->timing;
    float tau = timing->tau, aim = AIM * tau;
    EACH_SCENARIO(scenario, timing)
        for (int i = 0; i < timing->end_count; i++) {
            struct end *end = &scenario->ends[i];
            struct lateness late[] = {timing_lateness(timing, scenario, i, EDGE_RISE),
                                      timing_lateness(timing, scenario, i, EDGE_FALL)};
            float past = larger(0, larger(late[0].worst, late[1].worst) + aim - tau);
            EACH_EDGE(edge)
                end->bias[edge] =
                    is_time(late[edge].soft)
                        ? late[edge].worst - late[edge].soft + aim - past + tau * logf(end->weight)
                        : 0;
        }
}

static int improve_net(struct moves *moves, int net)
{
    const struct graph *graph = moves->trial.timing->graph;
    int changes = move_merge(moves, net);
    /* Before the first buffers, delays say little about which gates are best. */
    changes += moves->round && move_remap(moves, net);
    changes += move_resize(moves, net);
    int first_new = graph->net_count;
    for (int i = 0; i < MAX_SPLITS && move_split(moves, net); i++)
        changes += 1 + move_resize(moves, net);
    for (int added = first_new; added < graph->net_count; added++)
        timing_update_signal(moves->trial.timing, added);
    return changes;
}

static int sweep(struct search *search, const struct phase *phase)
{
    struct timing *timing = search->timing;
    struct moves *moves = &search->moves;
    int changes = 0;
    for (int i = 0; i < timing->order_count && (i % 256 || !is_out_of_time(search)); i++) {
        int net = timing->order[i];
        if (timing->graph->nets[net].first_pin == NONE)
            continue;
        timing_update_signal(timing, net);
        if (!phase->is_closing || trial_stake(&moves->trial, net) > moves->unit_area)
            changes += improve_net(moves, net);
    }
    moves->round++;
    return changes;
}

static void run_phase(struct search *search, const struct phase *phase)
{
    struct timing *timing = search->timing;
    float gap = -search->best_score.wns;
    for (int round = 0; round < phase->rounds && !is_out_of_time(search); round++) {
        float done = (float)round / larger(1, (float)phase->rounds - 1);
        timing->tau =
            search->gate_delay * phase->first_tau * powf(phase->last_tau / phase->first_tau, done);
        /* A sweep gains only a few times tau. */
        if (round < 2 && phase->first_tau >= 0.5F)
            timing->tau = larger(timing->tau, gap / 12);
        struct score score = judge(search);
        gap = -score.wns;
        search->options->progress(phase->name, &score);
        if (phase->is_closing && score.wns >= 0 && score.hold_wns >= 0 && !score.rule_violations)
            return;
        update_weights(search, &score, !phase->is_closing);
        update_biases(search);
        timing_backward(timing);
        int changes = sweep(search, phase);
        if (!changes && score.wns > 20 * timing->tau && score.hold_wns > 20 * timing->tau)
            break;
    }
    judge(search);
}

static void go_back_to_best(struct search *search)
{
    graph_copy(search->timing->graph, &search->best);
    timing_forward(search->timing);
}

static void mend_hold(struct search *search)
{
    static const float sharings[] = {8, 3.5F, 1.7F, 0.9F, 0.2F};
    /* Hold that was met must be met again, however late it is, or all the work would be lost. */
    bool is_owed = search->first.hold_wns >= 0;
    int passes = 0;
    for (size_t i = 0; i < COUNT(sharings); i++)
        while (passes++ < MAX_HOLD_PASSES && (is_owed || !is_out_of_time(search)) &&
               hold_add_delays(&search->moves, search->gate_delay, sharings[i]))
            continue;
    struct score score = judge(search);
    search->options->progress("hold", &score);
}

static void improve_setup(struct search *search)
{
    struct timing *timing = search->timing;
    search->path_delay = longest_path(search);
    float weight =
        SPEED_PRICE * (float)search->first.area / search->path_delay / (float)timing->end_count;
    for (int i = 0; i < timing->scenario_count; i++)
        for (int end = 0; end < timing->end_count; end++)
            timing->scenarios[i].ends[end].weight = weight;
    if (search->options->touch_up) {
        run_phase(search, &(struct phase){"setup", 8, 0.25F, 0.1F, true});
    } else {
        run_phase(search, &(struct phase){"setup", 4, 3, 1.5F});
        search->path_delay = longest_path(search);
        run_phase(search, &(struct phase){"setup", 18, 1, 0.2F});
    }
    for (int cycle = 0; cycle < 2; cycle++) {
        if (cycle)
            run_phase(search, &(struct phase){"area", 3, 0.15F, 0.15F});
        run_phase(search, &(struct phase){"closing", 6, 0.1F, 0.05F, true});
        if (search->best_score.wns < -2 * search->gate_delay)
            break;
    }
    go_back_to_best(search);
}

static bool can_rewire(const struct graph *graph)
{
    for (int net = 0; net < graph->net_count; net++)
        if (!graph->nets[net].is_frozen)
            return true;
    return false;
}

/* Hold is left out at first, which halves the work and frees the hold buffers that are there. */
static void improve_in_turn(struct search *search)
{
    struct timing *timing = search->timing;
    struct graph original = {0};
    graph_copy(&original, timing->graph);
    timing->active_count = timing->late_count;
    search->best_score.hold_wns = search->best_score.hold_tns = 0;
    improve_setup(search);
    timing->active_count = timing->scenario_count;
    graph_copy(&search->best, &original);
    graph_free(&original);
    search->best_score = search->first;
    if (judge(search).hold_wns >= 0)
        return;
    mend_hold(search);
    /* A buffer often delays more than was needed, so other cells may do for less. */
    for (int i = timing->late_count; i < timing->scenario_count; i++)
        for (int end = 0; end < timing->end_count; end++)
            timing->scenarios[i].ends[end].weight =
                4 * search->moves.unit_area / search->gate_delay;
    run_phase(search, &(struct phase){"hold", 14, 0.45F, 0.1F});
    mend_hold(search);
    run_phase(search, &(struct phase){"area", 3, 0.03F, 0.02F});
    run_phase(search, &(struct phase){"closing", 4, 0.04F, 0.02F, true});
    mend_hold(search);
}

bool search_run(struct timing *timing, const struct models *models,
                const struct search_options *options)
{
    struct search search = {timing, options, moves_make(timing, models),
                            search_gate_delay(timing, models)};
    timing->tau = search.gate_delay;
    if (options->mismatch > search.gate_delay / 20)
        timing->slew_share = 0.88F * powf(0.9F, (float)options->touch_up);
    timing->rule_cost = RULE_PRICE * search.moves.unit_area;
    timing->active_count = timing->scenario_count;
    timing_forward(timing);
    search.first = search.best_score = score_find(timing);
    search.path_delay = longest_path(&search);
    graph_copy(&search.best, timing->graph);
    if (can_rewire(timing->graph) && !options->touch_up)
        improve_in_turn(&search);
    /* Where that could not keep hold, it is kept all along. */
    bool has_gained = merit(&search, &search.best_score) < merit(&search, &search.first);
    if (!can_rewire(timing->graph) || options->touch_up ||
        (!has_gained && score_find(timing).hold_wns < smaller(0, search.first.hold_wns))) {
        go_back_to_best(&search);
        improve_setup(&search);
        if (search.best_score.hold_wns < 0)
            mend_hold(&search);
    }
    go_back_to_best(&search);
    graph_free(&search.best);
    moves_free(&search.moves);
    return !search.is_cut_short;
}
