#include "optimize/graph.h"

#include "design/array.h"

#include <string.h>

int graph_add_net(struct graph *graph)
{
    APPEND(graph->nets, graph->net_count) = graph->blank_net;
    return graph->net_count - 1;
}

int graph_add_gate(struct graph *graph, const struct model *model, int scope)
{
    int gate = graph->gate_count;
    APPEND(graph->gates, graph->gate_count) =
        (struct gate){model, graph->pin_count, scope, model->is_gate ? GATE_FREE : GATE_SIZE_ONLY};
    for (int i = 0; i < model->pin_count; i++)
        APPEND(graph->pins, graph->pin_count) =
            (struct gate_pin){gate, NONE, NONE, NONE, NONE, NONE};
    return gate;
}

void graph_connect(struct graph *graph, int pin, int net)
{
    struct gate_pin *moved = &graph->pins[pin];
    const struct model_pin *kind = model_pin_of(graph, pin);
    if (moved->net == net)
        return;
    if (moved->net != NONE) {
        struct net *old = &graph->nets[moved->net];
        *(moved->previous == NONE ? &old->first_pin : &graph->pins[moved->previous].next) =
            moved->next;
        if (moved->next != NONE)
            graph->pins[moved->next].previous = moved->previous;
        old->driver = old->driver == pin ? NONE : old->driver;
        old->driver_count -= kind->is_output;
        old->sink_count -= kind->is_input;
    }
    moved->net = net;
    if (net == NONE)
        return;
    struct net *new = &graph->nets[net];
    moved->previous = NONE;
    moved->next = new->first_pin;
    if (new->first_pin != NONE)
        graph->pins[new->first_pin].previous = pin;
    new->first_pin = pin;
    new->driver = kind->is_output ? pin : new->driver;
    new->driver_count += kind->is_output;
    new->sink_count += kind->is_input;
}

void graph_remove_gate(struct graph *graph, int gate)
{
    struct gate *removed = &graph->gates[gate];
    for (int i = 0; i < removed->model->pin_count; i++)
        graph_connect(graph, removed->first_pin + i, NONE);
    removed->model = NULL;
}

void graph_restrict(struct graph *graph, int gate, enum freedom freedom)
{
    if (graph->gates[gate].freedom < freedom)
        graph->gates[gate].freedom = freedom;
}

static bool is_repeater(const struct gate *gate)
{
    return gate->model->is_buffer || gate->model->is_inverter;
}

/* Marks the nets that the marked ones lead to without passing a register. */
static void mark_fanout(const struct graph *graph, bool *marks, bool only_repeaters)
{
    AUTO_FREE int *stack = NULL;
    int count = 0;
    for (int net = 0; net < graph->net_count; net++)
        if (marks[net])
            APPEND(stack, count) = net;
    while (count) {
        int net = stack[--count];
        EACH_PIN_ON(pin, graph, net) {
            const struct gate *gate = gate_of(graph, pin);
            if (only_repeaters && !is_repeater(gate))
                continue;
            for (int to = gate->model->input_count; to < gate->model->pin_count; to++)
                EACH_ARC_TO(arc, gate->model->timings, to) {
                    int next = net_at(graph, gate, to);
                    if (gate->first_pin + arc->from == pin && !arc->launches && !marks[next])
                        marks[APPEND(stack, count) = next] = true;
                }
        }
    }
}

/* A clock net leads from a clock's source to a clock pin, or reaches either through repeaters
 * alone. Logic that only reads a clock is ordinary logic. */
static void mark_clocks(struct graph *graph)
{
    AUTO_FREE bool *is_clocked = xcalloc((size_t)graph->net_count + 1, sizeof *is_clocked);
    AUTO_FREE bool *is_clock = xcalloc((size_t)graph->net_count + 1, sizeof *is_clock);
    for (int net = 0; net < graph->net_count; net++)
        is_clocked[net] = is_clock[net] = graph->nets[net].is_clock;
    mark_fanout(graph, is_clocked, false);
    AUTO_FREE int *stack = NULL;
    int count = 0;
    for (int pin = 0; pin < graph->pin_count; pin++)
        if (model_pin_of(graph, pin)->is_clock)
            APPEND(stack, count) = graph->pins[pin].net;
    while (count) {
        int net = stack[--count];
        const struct gate *gate = driver_of(graph, net);
        if (is_clock[net])
            continue;
        is_clock[net] = true;
        for (int i = 0; gate && gate->model->is_gate && i < gate->model->input_count; i++)
            if (is_repeater(gate) || is_clocked[net_at(graph, gate, i)])
                APPEND(stack, count) = net_at(graph, gate, i);
    }
    mark_fanout(graph, is_clock, true);
    for (int net = 0; net < graph->net_count; net++)
        graph->nets[net].is_clock = is_clock[net];
}

/* A gate that drives nothing is a spare, which is there on purpose. */
static bool is_spare(const struct graph *graph, const struct gate *gate)
{
    for (int i = gate->model->input_count; i < gate->model->pin_count; i++)
        if (graph->nets[net_at(graph, gate, i)].sink_count)
            return false;
    return true;
}

void graph_settle(struct graph *graph)
{
    for (int pin = 0; pin < graph->pin_count; pin++)
        if (graph->pins[pin].net == NONE) {
            int net = graph_add_net(graph);
            graph->nets[net].is_open = true;
            graph_connect(graph, pin, net);
        }
    mark_clocks(graph);
    for (int pin = 0; pin < graph->pin_count; pin++) {
        struct net *net = &graph->nets[graph->pins[pin].net];
        const struct model_pin *kind = model_pin_of(graph, pin);
        net->is_frozen |=
            net->is_clock || net->is_open || net->driver_count > 1 ||
            (kind->is_output && (kind->is_input || (kind->pin && kind->pin->three_state)));
    }
    for (int pin = 0; pin < graph->pin_count; pin++) {
        const struct gate_pin *at = &graph->pins[pin];
        const struct net *net = &graph->nets[at->net];
        if (net->is_frozen || at->end != NONE)
            graph_restrict(graph, at->gate, GATE_SIZE_ONLY);
        if (model_pin_of(graph, pin)->is_output && (net->is_clock || net->driver_count > 1))
            graph_restrict(graph, at->gate, GATE_CELL_FIXED);
    }
    for (int gate = 0; gate < graph->gate_count; gate++)
        if (is_spare(graph, &graph->gates[gate]))
            graph_restrict(graph, gate, GATE_CELL_FIXED);
}

/* A net whose inputs are being visited: the pin on it, and the arc to that pin, to look at next. */
struct visit {
    int net, pin, arc;
};

static struct visit first_visit(const struct graph *graph, int net)
{
    const struct net *at = &graph->nets[net];
    return (struct visit){net, at->driver_count > 1 ? at->first_pin : at->driver};
}

/* The next pin that the net depends on, or NONE. A clock does not wait for what gates it. */
static int next_input(const struct graph *graph, struct visit *visit)
{
    const struct net *net = &graph->nets[visit->net];
    while (visit->pin != NONE) {
        const struct gate *gate = gate_of(graph, visit->pin);
        const struct model_pin_timing *to =
            &gate->model->timings->pins[visit->pin - gate->first_pin];
        while (visit->arc < to->arc_count) {
            int from = gate->first_pin + to->arcs[visit->arc++].from;
            if (!graph->pins[from].is_cut &&
                (!net->is_clock || graph->nets[graph->pins[from].net].is_clock))
                return from;
        }
        visit->pin = net->driver_count > 1 ? graph->pins[visit->pin].next : NONE;
        visit->arc = 0;
    }
    return NONE;
}

int graph_order(struct graph *graph, int *order)
{
    enum {
        UNSEEN,
        OPEN,
        DONE
    };
    AUTO_FREE uint8_t *states = xcalloc((size_t)graph->net_count + 1, sizeof *states);
    AUTO_FREE struct visit *stack = xmalloc(((size_t)graph->net_count + 1) * sizeof *stack);
    int count = 0, depth = 0;
    for (int root = 0; root < graph->net_count; root++) {
        if (states[root] != UNSEEN || graph->nets[root].first_pin == NONE)
            continue;
        states[root] = OPEN;
        stack[depth++] = first_visit(graph, root);
        while (depth) {
            int pin = next_input(graph, &stack[depth - 1]);
            int net = pin == NONE ? stack[--depth].net : graph->pins[pin].net;
            if (pin == NONE) {
                states[order[count++] = net] = DONE;
            } else if (states[net] == UNSEEN) {
                states[net] = OPEN;
                stack[depth++] = first_visit(graph, net);
            } else if (states[net] == OPEN) {
                /* The timer breaks the loop where it likes, so none of it may change. */
                graph->pins[pin].is_cut = true;
                for (int i = depth - 1; i >= 0 && (i == depth - 1 || stack[i + 1].net != net);
                     i--) {
                    graph->nets[stack[i].net].is_frozen = true;
                    EACH_PIN_ON(other, graph, stack[i].net)
                        graph_restrict(graph, graph->pins[other].gate, GATE_CELL_FIXED);
                }
            }
        }
    }
    return count;
}

double graph_area(const struct graph *graph)
{
    double area = 0;
    for (int gate = 0; gate < graph->gate_count; gate++)
        area += graph->gates[gate].model ? graph->gates[gate].model->area : 0;
    return area;
}

/* With the room that APPEND counts on. */
static void *copy_array(void *copy, const void *array, int count, size_t size)
{
    size_t room = 1;
    while (room < (size_t)count)
        room *= 2;
    copy = xrealloc(copy, room * size);
    return count ? memcpy(copy, array, (size_t)count * size) : copy;
}

void graph_copy(struct graph *copy, const struct graph *graph)
{
    struct graph old = *copy;
    *copy = *graph;
    copy->gates = copy_array(old.gates, graph->gates, graph->gate_count, sizeof *old.gates);
    copy->pins = copy_array(old.pins, graph->pins, graph->pin_count, sizeof *old.pins);
    copy->nets = copy_array(old.nets, graph->nets, graph->net_count, sizeof *old.nets);
}

void graph_free(struct graph *graph)
{
    free(graph->gates);
    free(graph->pins);
    free(graph->nets);
}
