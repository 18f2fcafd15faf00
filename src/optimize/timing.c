#include "optimize/timing.h"

#include <string.h>

/* The timing of a net, as the arcs to it are added. */
struct arrivals {
    struct soft_max soft[EDGE_COUNT];
    bool has_slew[EDGE_COUNT];
    const struct scenario *scenario;
    struct net_timing *net;
    float tau;
};

static void *grow(void *array, int old, int new, size_t size)
{
    char *grown = xrealloc(array, (size_t) new *size);
    memset(grown + (size_t)old * size, 0, (size_t)(new - old) * size);
    return grown;
}

void timing_fit(struct timing *timing)
{
    const struct graph *graph = timing->graph;
    if (graph->net_count < timing->net_room && graph->pin_count < timing->pin_room)
        return;
    int nets = timing->net_room, pins = timing->pin_room;
    if (graph->net_count >= nets)
        timing->net_room = graph->net_count + graph->net_count / 4 + 64;
    if (graph->pin_count >= pins)
        timing->pin_room = graph->pin_count + graph->pin_count / 4 + 64;
    timing->order = grow(timing->order, nets, timing->net_room, sizeof *timing->order);
    for (int i = 0; i < timing->scenario_count; i++) {
        struct scenario *scenario = &timing->scenarios[i];
        scenario->nets = grow(scenario->nets, nets, timing->net_room, sizeof *scenario->nets);
        scenario->pins = grow(scenario->pins, pins, timing->pin_room, sizeof *scenario->pins);
    }
}

void timing_release(struct timing *timing)
{
    for (int i = 0; i < timing->scenario_count; i++) {
        free(timing->scenarios[i].starts);
        free(timing->scenarios[i].ends);
        free(timing->scenarios[i].nets);
        free(timing->scenarios[i].pins);
    }
    free(timing->scenarios);
    free(timing->end_pins);
    free(timing->order);
}

static inline void need_join(struct need *need, int edge, float required, float slope, float slew,
                             float tau)
{
    if (!is_time(required))
        return;
    float own = need->required[edge] - need->slope[edge] * slew, other = required - slope * slew;
    if (own - other > 12 * tau) {
        need->required[edge] = required;
        need->slope[edge] = slope;
    } else if (other - own < 12 * tau) {
        float ratio = expf((own - other) / tau);
        need->slope[edge] = (need->slope[edge] + ratio * slope) / (1 + ratio);
        need->required[edge] = own - tau * logf(1 + ratio) + need->slope[edge] * slew;
    }
}

void sinks_join(struct sinks *sinks, const struct sinks *more, const float *slews, float tau)
{
    EACH_EDGE(edge) {
        need_join(&sinks->need, edge, more->need.required[edge], more->need.slope[edge],
                  slews[edge], tau);
        sinks->need.slew_cost[edge] += more->need.slew_cost[edge];
        sinks->capacitance[edge] += more->capacitance[edge];
    }
    sinks->count += more->count;
    sinks->fanout_load += more->fanout_load;
    sinks->max_transition = smaller(sinks->max_transition, more->max_transition);
}

static inline struct sinks sinks_of_pin(const struct graph *graph, const struct scenario *scenario,
                                        int pin)
{
    const struct gate *gate = gate_of(graph, pin);
    int index = pin - gate->first_pin;
    const struct model_pin_timing *tables = &tables_of(scenario, gate->model)->pins[index];
    bool is_sink = index < gate->model->input_count;
    return (struct sinks){is_sink || gate->model->pins[index].is_input ? scenario->pins[pin].need
                                                                       : no_need,
                          {tables->capacitance[0], tables->capacitance[1]},
                          is_sink,
                          tables->fanout_load,
                          is_sink ? tables->max_transition : NO_LIMIT};
}

void timing_add_pin(const struct timing *timing, const struct scenario *scenario,
                    struct sinks *sinks, int pin, const float *slews)
{
    struct sinks more = sinks_of_pin(timing->graph, scenario, pin);
    sinks_join(sinks, &more, slews, timing->tau);
}

bool timing_take_pin(const struct timing *timing, const struct scenario *scenario,
                     struct sinks *sinks, int pin, const float *slews)
{
    struct sinks less = sinks_of_pin(timing->graph, scenario, pin);
    struct need *need = &sinks->need;
    EACH_EDGE(edge) {
        float all = need->required[edge] - need->slope[edge] * slews[edge];
        float own = less.need.required[edge] - less.need.slope[edge] * slews[edge];
        if (is_time(own) && own - all < 12 * timing->tau) {
            float share = expf((all - own) / timing->tau);
            if (share > 0.8F)
                return false;
            need->slope[edge] = (need->slope[edge] - share * less.need.slope[edge]) / (1 - share);
            need->required[edge] =
                all - timing->tau * logf(1 - share) + need->slope[edge] * slews[edge];
        }
        need->slew_cost[edge] = larger(0, need->slew_cost[edge] - less.need.slew_cost[edge]);
        sinks->capacitance[edge] -= less.capacitance[edge];
    }
    sinks->count -= less.count;
    sinks->fanout_load -= less.fanout_load;
    return true;
}

static void gather_sinks(const struct timing *timing, const struct scenario *scenario, int net)
{
    struct net_timing *at = &scenario->nets[net];
    struct sinks sinks = no_sinks;
    EACH_PIN_ON(pin, timing->graph, net)
        timing_add_pin(timing, scenario, &sinks, pin, at->signal.slew);
    at->sinks = sinks;
}

/* The same without the needs, which are not known yet. */
static void gather_loads(const struct graph *graph, const struct scenario *scenario, int net)
{
    struct sinks sinks = no_sinks;
    EACH_PIN_ON(pin, graph, net) {
        struct sinks more = sinks_of_pin(graph, scenario, pin);
        EACH_EDGE(edge)
            sinks.capacitance[edge] += more.capacitance[edge];
        sinks.count += more.count;
        sinks.fanout_load += more.fanout_load;
        sinks.max_transition = smaller(sinks.max_transition, more.max_transition);
    }
    scenario->nets[net].sinks = sinks;
}

/* The rows of a gate's truth table that the constants at its inputs leave. */
static inline uint64_t possible_rows(const struct graph *graph, const struct scenario *scenario,
                                     const struct gate *gate)
{
    uint64_t rows = UINT64_MAX;
    for (int i = 0; gate->model->is_gate && i < gate->model->input_count; i++) {
        enum level level = scenario->nets[net_at(graph, gate, i)].level;
        if (level != LEVEL_VARIES)
            rows &= level == LEVEL_HIGH ? rows_of_input(i) : ~rows_of_input(i);
    }
    return rows;
}

static inline bool arc_is_open(const struct graph *graph, const struct scenario *scenario,
                               const struct gate *gate, const struct model_arc *arc, uint64_t rows)
{
    const struct gate_pin *from = &graph->pins[gate->first_pin + arc->from];
    return !from->is_cut && scenario->nets[from->net].level == LEVEL_VARIES &&
           (rows == UINT64_MAX || arc->rows & rows);
}

static inline __attribute__((always_inline)) void
add_arrival(struct arrivals *all, int edge, float soft, float latest, const struct reading *reading)
{
    struct net_timing *net = all->net;
    float slew = reading->at.slew, derate = all->scenario->derate;
    if (!all->has_slew[edge] || (slew > net->signal.slew[edge]) != all->scenario->is_early) {
        net->signal.slew[edge] = slew;
        net->by_load.slew[edge] = reading->by_load.slew;
        all->has_slew[edge] = true;
    }
    if (!is_time(latest))
        return;
    soft += derate * reading->at.delay;
    if (soft > all->soft[edge].most)
        net->by_load.arrival[edge] = derate * reading->by_load.delay;
    soft_max_add(&all->soft[edge], soft, all->tau);
    net->latest[edge] = larger(net->latest[edge], latest + derate * reading->at.delay);
}

static void add_port(struct arrivals *all, const struct start *start)
{
    const float *load = all->net->load;
    if (start->cell) {
        EACH_ARC_TO(arc, tables_of(all->scenario, start->cell), start->cell_pin) {
            struct reading reading =
                grid_read(&arc->grid, start->slew[arc->from_edge], load[arc->to_edge]);
            /* A port is charged only with the part of the delay that its load causes. */
            float idle = grid_read(&arc->grid, start->slew[arc->from_edge], 0).at.delay;
            float time = start->time[arc->to_edge] - all->scenario->derate * idle;
            add_arrival(all, arc->to_edge, time, time, &reading);
        }
        return;
    }
    float resistance = all->scenario->is_early ? -start->resistance : start->resistance;
    EACH_EDGE(edge) {
        struct reading reading = {
            .at = {resistance * load[edge], start->slew[edge] + start->resistance * load[edge]},
            .by_load = {resistance, start->resistance}};
        add_arrival(all, edge, start->time[edge], start->time[edge], &reading);
    }
}

static void add_driver(const struct graph *graph, struct arrivals *all, int pin)
{
    const struct scenario *scenario = all->scenario;
    const struct gate *gate = gate_of(graph, pin);
    const struct net *net = &graph->nets[graph->pins[pin].net];
    const struct model_timing *tables = tables_of(scenario, gate->model);
    int index = pin - gate->first_pin, start = graph->pins[pin].start;
    all->net->limits = limits_of(net, &tables->pins[index]);
    if (start != NONE && gate_is_port(gate)) {
        const struct start *port = &scenario->starts[start];
        if (port->cell)
            all->net->limits =
                limits_of(net, &tables_of(scenario, port->cell)->pins[port->cell_pin]);
        add_port(all, port);
        return;
    }
    uint64_t rows = possible_rows(graph, scenario, gate);
    uint64_t high = gate->model->pins[index].function & rows;
    if (gate->model->is_gate && net->driver_count == 1 && (!high || high == rows))
        all->net->level = high ? LEVEL_HIGH : LEVEL_LOW;
    EACH_ARC_TO(arc, tables, index) {
        if (!arc_is_open(graph, scenario, gate, arc, rows))
            continue;
        const struct net_timing *from = &scenario->nets[net_at(graph, gate, arc->from)];
        struct reading reading =
            grid_read(&arc->grid, from->signal.slew[arc->from_edge], all->net->load[arc->to_edge]);
        float delay = scenario->pins[gate->first_pin + arc->from].delay;
        float soft = from->signal.arrival[arc->from_edge] + delay;
        float latest = from->latest[arc->from_edge] + delay;
        if (arc->launches)
            soft = latest = start == NONE ? NEVER : scenario->starts[start].time[arc->to_edge];
        else if (from->is_ideal && net->is_clock && !all->net->is_ideal) {
            all->net->is_ideal = true;
            all->net->ideal_slew = from->ideal_slew;
        }
        add_arrival(all, arc->to_edge, soft, latest, &reading);
    }
}

static void find_signal(const struct timing *timing, const struct scenario *scenario, int net)
{
    const struct graph *graph = timing->graph;
    struct net_timing *at = &scenario->nets[net];
    struct arrivals all = {{{NEVER}, {NEVER}}, {false}, scenario, at, timing->tau};
    float wire = at->extra_load + (at->has_own_wire ? 0 : wire_load(scenario, at->sinks.count));
    at->signal = at->by_load = (struct signal){0};
    at->level = LEVEL_VARIES;
    EACH_EDGE(edge) {
        at->load[edge] = at->sinks.capacitance[edge] + wire;
        at->latest[edge] = NEVER;
    }
    if (graph->nets[net].driver_count == 1) {
        add_driver(graph, &all, graph->nets[net].driver);
    } else {
        EACH_PIN_ON(pin, graph, net)
            if (model_pin_of(graph, pin)->is_output)
                add_driver(graph, &all, pin);
    }
    at->level = at->forced_level ?: at->level;
    bool has_paths = at->level == LEVEL_VARIES && !graph->nets[net].is_clock;
    EACH_EDGE(edge) {
        at->signal.arrival[edge] = has_paths ? soft_max_value(&all.soft[edge], timing->tau) : NEVER;
        at->latest[edge] = has_paths ? at->latest[edge] : NEVER;
        if (at->is_ideal) {
            at->signal.slew[edge] = at->ideal_slew;
            at->by_load.slew[edge] = 0;
        }
    }
}

void timing_update_signal(struct timing *timing, int net)
{
    EACH_SCENARIO(scenario, timing)
        find_signal(timing, scenario, net);
}

void timing_update_sinks(struct timing *timing, int net)
{
    EACH_SCENARIO(scenario, timing)
        gather_sinks(timing, scenario, net);
}

void timing_forward(struct timing *timing)
{
    timing_fit(timing);
    timing->order_count = graph_order(timing->graph, timing->order);
    EACH_SCENARIO(scenario, timing)
        for (int i = 0; i < timing->order_count; i++) {
            gather_loads(timing->graph, scenario, timing->order[i]);
            find_signal(timing, scenario, timing->order[i]);
        }
}

struct need timing_end_need(const struct timing *timing, const struct scenario *scenario, int pin,
                            const struct model *model)
{
    const struct graph *graph = timing->graph;
    const struct gate *gate = gate_of(graph, pin);
    const struct end *end = &scenario->ends[graph->pins[pin].end];
    const struct model_pin_timing *tables =
        &tables_of(scenario, model)->pins[pin - gate->first_pin];
    const float *slews = scenario->nets[graph->pins[pin].net].signal.slew;
    struct need need = no_need;
    EACH_EDGE(edge) {
        if (!is_time(end->time[edge]))
            continue;
        need.required[edge] = end->time[edge] - end->bias[edge] - scenario->pins[pin].delay;
        if (!tables->check[edge].values)
            continue;
        const float *clock = scenario->nets[net_at(graph, gate, tables->clock)].signal.slew;
        struct reading check = grid_read(&tables->check[edge], slews[edge], clock[EDGE_RISE]);
        need.slope[edge] = check.by_slew.delay;
        need.required[edge] -= check.at.delay - check.by_slew.delay * slews[edge];
    }
    return need;
}

struct lateness timing_lateness(const struct timing *timing, const struct scenario *scenario,
                                int end, int edge)
{
    int pin = timing->end_pins[end];
    const struct net_timing *net = &scenario->nets[timing->graph->pins[pin].net];
    if (!is_time(scenario->ends[end].time[edge]) || !is_time(net->latest[edge]))
        return (struct lateness){NEVER, NEVER};
    struct need need = timing_end_need(timing, scenario, pin, gate_of(timing->graph, pin)->model);
    float soft = need_lateness(&need, &net->signal, edge) - scenario->ends[end].bias[edge];
    return (struct lateness){soft - (net->signal.arrival[edge] - net->latest[edge]), soft};
}

static void reset_need(const struct timing *timing, const struct scenario *scenario, int pin)
{
    const struct graph *graph = timing->graph;
    scenario->pins[pin].need =
        graph->pins[pin].end == NONE || graph->pins[pin].net == NONE
            ? no_need
            : timing_end_need(timing, scenario, pin, gate_of(graph, pin)->model);
}

/* What each ns more of slew on a net costs, for each edge. */
static void find_slew_costs(const struct timing *timing, const struct scenario *scenario, int net,
                            float *costs)
{
    const struct net_timing *at = &scenario->nets[net];
    const struct need *need = &at->sinks.need;
    float limit = timing->slew_share * smaller(at->limits.transition, at->sinks.max_transition);
    EACH_EDGE(edge) {
        float flow = flow_of(need_lateness(need, &at->signal, edge), timing->tau);
        costs[edge] =
            scenario->is_early ? 0 : larger(0, need->slew_cost[edge] + flow * need->slope[edge]);
        if (at->signal.slew[edge] > limit && has_rules(timing, scenario, net))
            costs[edge] += timing->rule_cost / limit;
    }
}

/* Adds what the sinks of an output ask for to the needs of the gate's inputs. */
static void pass_need_back(const struct timing *timing, const struct scenario *scenario, int pin)
{
    const struct graph *graph = timing->graph;
    const struct gate *gate = gate_of(graph, pin);
    const struct net_timing *to = &scenario->nets[graph->pins[pin].net];
    if (to->level != LEVEL_VARIES || graph->nets[graph->pins[pin].net].is_clock)
        return;
    uint64_t rows = possible_rows(graph, scenario, gate);
    float slew_costs[EDGE_COUNT];
    find_slew_costs(timing, scenario, graph->pins[pin].net, slew_costs);
    EACH_ARC_TO(arc, tables_of(scenario, gate->model), pin - gate->first_pin) {
        if (arc->launches || !arc_is_open(graph, scenario, gate, arc, rows))
            continue;
        int in = arc->from_edge, out = arc->to_edge;
        struct pin_timing *from = &scenario->pins[gate->first_pin + arc->from];
        const struct net_timing *before = &scenario->nets[net_at(graph, gate, arc->from)];
        float slew = before->signal.slew[in];
        struct reading reading = grid_read(&arc->grid, slew, to->load[out]);
        /* Only the slowest arc sets the slew, but one that is close to it soon would. */
        float share = smaller(1, reading.at.slew / larger(to->signal.slew[out], 1e-9F));
        float passed =
            scenario->is_early ? 0 : larger(0, 4 * share - 3) * larger(0, reading.by_slew.slew);
        float slope = scenario->derate * reading.by_slew.delay + passed * to->sinks.need.slope[out];
        float required = to->sinks.need.required[out] -
                         to->sinks.need.slope[out] * to->signal.slew[out] -
                         scenario->derate * reading.at.delay - from->delay;
        need_join(&from->need, in, required + slope * slew, slope, slew, timing->tau);
        /* The slope has what the slew does to this arc's own paths. The rest is to the others'. */
        float own = flow_of(before->signal.arrival[in] - required, timing->tau);
        from->need.slew_cost[in] +=
            passed * larger(0, slew_costs[out] - own * to->sinks.need.slope[out]);
    }
}

void timing_update_needs(struct timing *timing, const struct gate *gate)
{
    EACH_SCENARIO(scenario, timing) {
        for (int i = 0; i < gate->model->pin_count; i++)
            reset_need(timing, scenario, gate->first_pin + i);
        for (int i = gate->model->input_count; i < gate->model->pin_count; i++)
            pass_need_back(timing, scenario, gate->first_pin + i);
    }
}

void timing_backward(struct timing *timing)
{
    const struct graph *graph = timing->graph;
    EACH_SCENARIO(scenario, timing) {
        for (int pin = 0; pin < graph->pin_count; pin++)
            reset_need(timing, scenario, pin);
        for (int i = timing->order_count - 1; i >= 0; i--) {
            int net = timing->order[i];
            gather_sinks(timing, scenario, net);
            if (graph->nets[net].driver_count == 1) {
                pass_need_back(timing, scenario, graph->nets[net].driver);
                continue;
            }
            EACH_PIN_ON(pin, graph, net)
                if (model_pin_of(graph, pin)->is_output)
                    pass_need_back(timing, scenario, pin);
        }
    }
}
