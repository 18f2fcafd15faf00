#include "optimize/trial.h"

#include <string.h>

#define POOL_SIZE 96
/* The search keeps this far within the limits, as its timer is not quite the real one. */
#define RULE_SHARE 0.98F

struct trial trial_make(struct timing *timing)
{
    size_t count = (size_t)POOL_SIZE * (size_t)timing->scenario_count + 1;
    return (struct trial){timing, .pool = xcalloc(count, sizeof(struct sinks))};
}

void trial_free(struct trial *trial)
{
    free(trial->pool);
}

void trial_begin(struct trial *trial, int scope)
{
    trial->scope = scope;
    trial->layout.net_count = trial->layout.gate_count = 0;
    trial->removed_count = trial->pool_used = 0;
    trial->present = 0;
}

void trial_remove(struct trial *trial, int gate)
{
    trial->removed[trial->removed_count++] = gate;
    trial->present += trial->timing->graph->gates[gate].model->area;
}

static bool is_removed(const struct trial *trial, int gate)
{
    for (int i = 0; i < trial->removed_count; i++)
        if (trial->removed[i] == gate)
            return true;
    return false;
}

struct sinks *trial_new_sinks(struct trial *trial)
{
    if (trial->pool_used == POOL_SIZE)
        abort();
    struct sinks *sinks = trial->pool + trial->pool_used++ * trial->timing->active_count;
    for (int i = 0; i < trial->timing->active_count; i++)
        sinks[i] = no_sinks;
    return sinks;
}

void trial_add_pin(const struct trial *trial, struct sinks *sinks, int pin)
{
    int net = trial->timing->graph->pins[pin].net;
    EACH_SCENARIO(scenario, trial->timing)
        timing_add_pin(trial->timing, scenario, sinks++, pin, scenario->nets[net].signal.slew);
}

void trial_join(const struct trial *trial, struct sinks *sinks, const struct sinks *one,
                const struct sinks *other, int net)
{
    EACH_SCENARIO(scenario, trial->timing) {
        *sinks = *one++;
        sinks_join(sinks++, other++, scenario->nets[net].signal.slew, trial->timing->tau);
    }
}

/* A net's pins, but for `except` and those of the gates that go. */
static struct sinks other_pins(const struct trial *trial, const struct scenario *scenario, int net,
                               int except)
{
    const struct graph *graph = trial->timing->graph;
    struct sinks sinks = no_sinks;
    EACH_PIN_ON(pin, graph, net)
        if (pin != except && !is_removed(trial, graph->pins[pin].gate))
            timing_add_pin(trial->timing, scenario, &sinks, pin, scenario->nets[net].signal.slew);
    return sinks;
}

void trial_take_pin(const struct trial *trial, struct sinks *sinks, int pin)
{
    int net = trial->timing->graph->pins[pin].net;
    EACH_SCENARIO(scenario, trial->timing) {
        if (!timing_take_pin(trial->timing, scenario, sinks, pin, scenario->nets[net].signal.slew))
            *sinks = other_pins(trial, scenario, net, pin);
        sinks++;
    }
}

/* Taking pins out of the sum keeps the work for each from growing with the net's fanout. */
static struct sinks staying_pins(const struct trial *trial, const struct scenario *scenario,
                                 int net)
{
    const struct graph *graph = trial->timing->graph;
    struct sinks sinks = scenario->nets[net].sinks;
    for (int i = 0; i < trial->removed_count; i++) {
        const struct gate *gate = &graph->gates[trial->removed[i]];
        for (int k = 0; k < gate->model->pin_count; k++)
            if (net_at(graph, gate, k) == net &&
                ((k < gate->model->input_count && graph->nets[net].sink_count <= 2) ||
                 !timing_take_pin(trial->timing, scenario, &sinks, gate->first_pin + k,
                                  scenario->nets[net].signal.slew)))
                return other_pins(trial, scenario, net, NONE);
    }
    return sinks;
}

static inline float need_cost(const struct need *need, const struct signal *signal, float tau)
{
    float cost = 0;
    EACH_EDGE(edge)
        cost += tau * flow_of(need_lateness(need, signal, edge), tau) +
                need->slew_cost[edge] * signal->slew[edge];
    return cost;
}

static float rules_cost(const struct timing *timing, const struct scenario *scenario, int net)
{
    const struct net_timing *at = &scenario->nets[net];
    if (!has_rules(timing, scenario, net))
        return 0;
    return timing->rule_cost *
           rule_excess(timing, &at->limits, &at->sinks, at->load, at->signal.slew, RULE_SHARE);
}

float trial_stake(const struct trial *trial, int net)
{
    const struct timing *timing = trial->timing;
    float cost = 0;
    EACH_SCENARIO(scenario, timing) {
        const struct net_timing *at = &scenario->nets[net];
        cost += need_cost(&at->sinks.need, &at->signal, timing->tau) +
                rules_cost(timing, scenario, net);
    }
    return cost;
}

static int add_net(struct trial *trial, int net, bool is_input)
{
    struct layout *layout = &trial->layout;
    for (int i = 0; i < layout->net_count; i++)
        if (layout->nets[i].net == net)
            return i;
    const struct timing *timing = trial->timing;
    struct sinks *sinks = trial_new_sinks(trial);
    layout->nets[layout->net_count] = (struct trial_net){net, is_input, sinks};
    EACH_SCENARIO(scenario, timing) {
        const struct net_timing *at = &scenario->nets[net];
        *sinks = staying_pins(trial, scenario, net);
        trial->present +=
            need_cost(&sinks++->need, &at->signal, timing->tau) + rules_cost(timing, scenario, net);
    }
    return layout->net_count++;
}

int trial_add_input(struct trial *trial, int net)
{
    return add_net(trial, net, true);
}

int trial_add_output(struct trial *trial, int net)
{
    return add_net(trial, net, false);
}

int trial_add_new_net(struct trial *trial)
{
    struct layout *layout = &trial->layout;
    layout->nets[layout->net_count] = (struct trial_net){NONE, false, trial_new_sinks(trial)};
    return layout->net_count++;
}

bool trial_add_gate(struct trial *trial, int gate)
{
    const struct graph *graph = trial->timing->graph;
    const struct gate *old = &graph->gates[gate];
    if (old->model->pin_count > TRIAL_MAX_PINS || old->freedom > GATE_SIZE_ONLY)
        return false;
    trial_remove(trial, gate);
    struct trial_gate *same = &trial->layout.gates[trial->layout.gate_count++];
    *same = (struct trial_gate){old->model, gate, 1};
    for (int i = 0; i < old->model->pin_count; i++) {
        bool is_input = i < old->model->input_count;
        same->nets[i] = add_net(trial, net_at(graph, old, i), is_input);
        if (trial->layout.nets[same->nets[i]].is_input != is_input)
            return false;
    }
    /* Priced as its rivals will be, which is with its own checks and without regard to constants.
     */
    trial->present = trial_cost(trial, INFINITY);
    return true;
}

/* A net of the layout in one scenario. */
struct estimate {
    struct sinks sinks; /* with the pins of the new gates, but not their needs */
    struct signal signal;
    float load[EDGE_COUNT];
};

static inline void find_load(const struct scenario *scenario, int net, int copies,
                             struct estimate *at)
{
    if (copies > 1) {
        float share = ceilf(at->sinks.count / (float)copies) / larger(1, at->sinks.count);
        at->sinks.count *= share;
        at->sinks.fanout_load *= share;
        EACH_EDGE(edge)
            at->sinks.capacitance[edge] *= share;
    }
    float wire = net == NONE ? 0 : scenario->nets[net].extra_load;
    if (net == NONE || !scenario->nets[net].has_own_wire)
        wire += wire_load(scenario, at->sinks.count);
    EACH_EDGE(edge)
        at->load[edge] = at->sinks.capacitance[edge] + wire;
}

/* A driver that stays is taken to respond to its load in a straight line. */
static inline float input_cost(const struct timing *timing, const struct scenario *scenario,
                               int net, struct estimate *at)
{
    const struct net_timing *now = &scenario->nets[net];
    find_load(scenario, net, 1, at);
    EACH_EDGE(edge) {
        float more = at->load[edge] - now->load[edge];
        at->signal.arrival[edge] = now->signal.arrival[edge] + now->by_load.arrival[edge] * more;
        at->signal.slew[edge] = larger(0, now->signal.slew[edge] + now->by_load.slew[edge] * more);
    }
    float cost = need_cost(&at->sinks.need, &at->signal, timing->tau);
    if (has_rules(timing, scenario, net))
        cost += timing->rule_cost * rule_excess(timing, &now->limits, &at->sinks, at->load,
                                                at->signal.slew, RULE_SHARE);
    return cost;
}

static inline float output_cost(const struct trial *trial, const struct scenario *scenario,
                                const struct trial_gate *gate, int pin, struct estimate *nets)
{
    const struct timing *timing = trial->timing;
    const struct graph *graph = timing->graph;
    const struct model_timing *tables = tables_of(scenario, gate->model);
    int net = trial->layout.nets[gate->nets[pin]].net;
    int first_pin = gate->gate == NONE ? NONE : graph->gates[gate->gate].first_pin;
    struct estimate *to = &nets[gate->nets[pin]];
    struct soft_max arrivals[EDGE_COUNT] = {{NEVER}, {NEVER}};
    float sign = scenario->is_early ? -1 : 1, slews[EDGE_COUNT] = {NEVER, NEVER};
    find_load(scenario, net, gate->copies, to);
    EACH_ARC_TO(arc, tables, pin) {
        if (arc->from >= gate->model->input_count)
            continue;
        const struct signal *from = &nets[gate->nets[arc->from]].signal;
        struct response response =
            grid_read(&arc->grid, from->slew[arc->from_edge], to->load[arc->to_edge]).at;
        float time = from->arrival[arc->from_edge];
        if (arc->launches) {
            int start = first_pin == NONE ? NONE : graph->pins[first_pin + pin].start;
            time = start == NONE ? NEVER : scenario->starts[start].time[arc->to_edge];
        } else if (first_pin != NONE) {
            time += scenario->pins[first_pin + arc->from].delay;
        }
        slews[arc->to_edge] = larger(slews[arc->to_edge], sign * response.slew);
        if (is_time(time))
            soft_max_add(&arrivals[arc->to_edge], time + scenario->derate * response.delay,
                         timing->tau);
    }
    EACH_EDGE(edge) {
        to->signal.arrival[edge] = soft_max_value(&arrivals[edge], timing->tau);
        to->signal.slew[edge] = is_time(slews[edge]) ? sign * slews[edge] : 0;
    }
    if (net != NONE && scenario->nets[net].level != LEVEL_VARIES)
        return 0;
    float cost = need_cost(&to->sinks.need, &to->signal, timing->tau);
    if (!scenario->checks_rules)
        return cost;
    struct limits limits =
        limits_of(net == NONE ? &graph->blank_net : &graph->nets[net], &tables->pins[pin]);
    return cost +
           timing->rule_cost * (float)gate->copies *
               rule_excess(timing, &limits, &to->sinks, to->load, to->signal.slew, RULE_SHARE);
}

static float checks_cost(const struct timing *timing, const struct scenario *scenario,
                         const struct trial_gate *gate, const struct estimate *nets)
{
    float cost = 0;
    for (int i = 0; i < gate->model->input_count; i++) {
        int pin = timing->graph->gates[gate->gate].first_pin + i;
        if (timing->graph->pins[pin].end != NONE) {
            struct need need = timing_end_need(timing, scenario, pin, gate->model);
            cost += need_cost(&need, &nets[gate->nets[i]].signal, timing->tau);
        }
    }
    return cost;
}

static float scenario_cost(const struct trial *trial, int index, int gate_count, float bound)
{
    const struct scenario *scenario = &trial->timing->scenarios[index];
    const struct layout *layout = &trial->layout;
    const struct trial_gate *last = layout->gates + gate_count;
    struct estimate nets[TRIAL_MAX_NETS];
    for (int i = 0; i < layout->net_count; i++)
        nets[i].sinks = layout->nets[i].sinks[index];
    for (const struct trial_gate *gate = layout->gates; gate < last; gate++) {
        const struct model_pin_timing *pin = tables_of(scenario, gate->model)->pins;
        for (int i = 0; i < gate->model->pin_count; i++, pin++) {
            struct sinks *sinks = &nets[gate->nets[i]].sinks;
            EACH_EDGE(edge)
                sinks->capacitance[edge] += (float)gate->copies * pin->capacitance[edge];
            if (i >= gate->model->input_count)
                continue;
            sinks->count += (float)gate->copies;
            sinks->fanout_load += (float)gate->copies * pin->fanout_load;
            sinks->max_transition = smaller(sinks->max_transition, pin->max_transition);
        }
    }
    float cost = 0;
    for (int i = 0; i < layout->net_count; i++)
        if (layout->nets[i].is_input)
            cost += input_cost(trial->timing, scenario, layout->nets[i].net, &nets[i]);
    for (const struct trial_gate *gate = layout->gates; gate < last && cost < bound; gate++) {
        for (int i = gate->model->input_count; i < gate->model->pin_count; i++)
            cost += output_cost(trial, scenario, gate, i, nets);
        if (gate->gate != NONE && trial->timing->graph->gates[gate->gate].freedom != GATE_FREE)
            cost += checks_cost(trial->timing, scenario, gate, nets);
    }
    return cost;
}

float trial_cost(const struct trial *trial, float bound)
{
    const struct layout *layout = &trial->layout;
    float cost = 0;
    for (int i = 0; i < layout->gate_count; i++)
        cost += (float)layout->gates[i].copies * layout->gates[i].model->area;
    for (int i = 0; i < trial->timing->active_count && cost < bound; i++)
        cost += scenario_cost(trial, i, layout->gate_count, bound - cost);
    return cost;
}

float trial_floor(const struct trial *trial)
{
    float cost = 0;
    for (int i = 0; i < trial->timing->late_count; i++)
        cost += scenario_cost(trial, i, 0, INFINITY);
    return cost;
}

/* Gives the first of its copies, which have consecutive numbers. */
static int build_gate(struct trial *trial, const struct trial_gate *plan)
{
    struct graph *graph = trial->timing->graph;
    int first = plan->gate == NONE ? graph->gate_count : plan->gate;
    for (int copy = 0; copy < plan->copies; copy++) {
        int gate = plan->gate == NONE ? graph_add_gate(graph, plan->model, trial->scope) : first;
        graph->gates[gate].model = plan->model;
        for (int i = 0; i < plan->model->pin_count; i++) {
            struct trial_net *net = &trial->layout.nets[plan->nets[i]];
            bool is_output = i >= plan->model->input_count;
            if (is_output && (net->net == NONE || copy))
                net->net = graph_add_net(graph);
            graph_connect(graph, graph->gates[gate].first_pin + i, net->net);
            if (!is_output)
                continue;
            long long count = net->pin_count;
            for (int k = (int)(count * copy / plan->copies); k < count * (copy + 1) / plan->copies;
                 k++)
                graph_connect(graph, net->pins[k], net->net);
        }
    }
    return first;
}

static void remove_if_idle(struct timing *timing, int net)
{
    struct graph *graph = timing->graph;
    const struct gate *gate = driver_of(graph, net);
    if (graph->nets[net].sink_count || !gate || !gate_is_plain(gate, gate->scope))
        return;
    int inputs[MAX_GATE_INPUTS], count = gate->model->input_count;
    for (int i = 0; i < count; i++)
        inputs[i] = net_at(graph, gate, i);
    graph_remove_gate(graph, (int)(gate - graph->gates));
    for (int i = 0; i < count; i++) {
        timing_update_sinks(timing, inputs[i]);
        remove_if_idle(timing, inputs[i]);
    }
}

static void update_outputs(struct timing *timing, const struct gate *gate, bool with_signals)
{
    for (int i = gate->model->input_count; i < gate->model->pin_count; i++) {
        timing_update_sinks(timing, net_at(timing->graph, gate, i));
        if (with_signals)
            timing_update_signal(timing, net_at(timing->graph, gate, i));
    }
}

/* The inputs' sinks are the trial's own and the new pins, so a wide net is not gone through. */
static void update_inputs(struct trial *trial, const int *firsts)
{
    struct timing *timing = trial->timing;
    const struct layout *layout = &trial->layout;
    for (const struct trial_net *net = layout->nets; net < layout->nets + layout->net_count;
         net++) {
        if (!net->is_input)
            continue;
        EACH_SCENARIO(scenario, timing) {
            struct net_timing *at = &scenario->nets[net->net];
            at->sinks = net->sinks[scenario - timing->scenarios];
            for (int i = 0; i < layout->gate_count; i++)
                for (int copy = 0; copy < layout->gates[i].copies; copy++) {
                    const struct gate *gate = &timing->graph->gates[firsts[i] + copy];
                    for (int k = 0; k < gate->model->input_count; k++)
                        if (net_at(timing->graph, gate, k) == net->net)
                            timing_add_pin(timing, scenario, &at->sinks, gate->first_pin + k,
                                           at->signal.slew);
                }
        }
    }
}

void trial_commit(struct trial *trial)
{
    struct timing *timing = trial->timing;
    struct graph *graph = timing->graph;
    const struct layout *layout = &trial->layout;
    for (int i = 0; i < trial->removed_count; i++) {
        bool stays = false;
        for (int k = 0; k < layout->gate_count; k++)
            stays |= layout->gates[k].gate == trial->removed[i];
        if (!stays)
            graph_remove_gate(graph, trial->removed[i]);
    }
    int firsts[TRIAL_MAX_GATES] = {0}, old_pins = graph->pin_count, count = layout->gate_count;
    for (int i = 0; i < count; i++)
        firsts[i] = build_gate(trial, &layout->gates[i]);
    for (int i = 0; i < layout->net_count; i++)
        for (int k = 0; layout->nets[i].is_input && k < layout->nets[i].pin_count; k++)
            graph_connect(graph, layout->nets[i].pins[k], layout->nets[i].net);
    timing_fit(timing);
    EACH_SCENARIO(scenario, timing)
        for (int pin = old_pins; pin < graph->pin_count; pin++)
            scenario->pins[pin].need = no_need;

    /* Signals rest on loads, and needs on signals: forward, then back. */
    update_inputs(trial, firsts);
    for (int i = 0; i < layout->net_count; i++)
        if (layout->nets[i].is_input)
            timing_update_signal(timing, layout->nets[i].net);
    for (int i = 0; i < count; i++)
        for (int copy = 0; copy < layout->gates[i].copies; copy++)
            update_outputs(timing, &graph->gates[firsts[i] + copy], true);
    for (int i = count - 1; i >= 0; i--)
        for (int copy = 0; copy < layout->gates[i].copies; copy++) {
            if (i < count - 1)
                update_outputs(timing, &graph->gates[firsts[i] + copy], false);
            timing_update_needs(timing, &graph->gates[firsts[i] + copy]);
        }
    update_inputs(trial, firsts);
    for (int i = 0; i < layout->net_count; i++)
        if (layout->nets[i].is_input)
            remove_if_idle(timing, layout->nets[i].net);
}
