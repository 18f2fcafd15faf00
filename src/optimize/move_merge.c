/* Moves sinks between nets that carry the same signal: those of one tree of buffers and inverters,
 * or of gates that are copies of each other. When all move, their driver goes. */
#include "optimize/moves.h"

#define MAX_TWINS 4
/* How many of a net's pins are searched for twins. */
#define MAX_LOOKS 32
/* Past this fanout, single sinks make no difference. */
#define MAX_FANOUT 48

struct twins {
    const struct graph *graph;
    int net, scope;
    int nets[MAX_TWINS], count;
};

static bool is_repeater(const struct gate *gate, int scope)
{
    return gate_is_plain(gate, scope) && (gate->model->is_buffer || gate->model->is_inverter);
}

static int output_of(const struct graph *graph, const struct gate *gate)
{
    return net_at(graph, gate, gate->model->input_count);
}

static void add_twin(struct twins *twins, int net)
{
    for (int i = 0; i < twins->count; i++)
        if (twins->nets[i] == net)
            return;
    if (net != twins->net && twins->count < MAX_TWINS)
        twins->nets[twins->count++] = net;
}

/* The outputs of the gates on `input` that are like `gate`, or with NULL, of the buffers on it. */
static void add_outputs(struct twins *twins, int input, const struct gate *gate, int skipped)
{
    const struct graph *graph = twins->graph;
    int found[MAX_LOOKS], count = 0, looks = 0;
    for (int pin = graph->nets[input].first_pin; pin != NONE && looks++ < MAX_LOOKS;
         pin = graph->pins[pin].next) {
        const struct gate *other = gate_of(graph, pin);
        bool is_like =
            gate_is_plain(other, twins->scope) && pin != graph->nets[input].driver &&
            (gate ? other->model->family == gate->model->family : other->model->is_buffer);
        if (is_like && gate && gate->model->input_count > 1) {
            uint64_t inputs[MAX_GATE_INPUTS];
            for (int i = 0; is_like && i < gate->model->input_count; i++) {
                int k = 0;
                while (k < gate->model->input_count &&
                       net_at(graph, gate, k) != net_at(graph, other, i))
                    k++;
                is_like = k < gate->model->input_count;
                inputs[i] = is_like ? rows_of_input(k) : 0;
            }
            uint64_t function = gate->model->pins[gate->model->input_count].function;
            is_like =
                is_like && function_of(function, inputs, gate->model->input_count) == function;
        }
        if (is_like)
            found[count++] = output_of(graph, other);
    }
    for (int i = 0; i < count; i++)
        add_twin(twins, found[(i + skipped) % count]);
}

static struct twins find_twins(const struct moves *moves, int net, const struct gate *gate)
{
    const struct graph *graph = moves->trial.timing->graph;
    struct twins twins = {graph, net, gate->scope};
    if (gate_is_plain(gate, gate->scope) && gate->model->input_count) {
        int input = net_at(graph, gate, 0), skipped = moves->round * 3 + net % 16;
        const struct gate *before = driver_of(graph, input);
        if (gate->model->is_buffer)
            add_twin(&twins, input);
        if (gate->model->is_inverter && is_repeater(before, gate->scope) &&
            before->model->is_inverter)
            add_twin(&twins, net_at(graph, before, 0));
        add_outputs(&twins, input, gate, skipped);
        if (gate->model->is_inverter && is_repeater(before, gate->scope) &&
            before->model->is_buffer)
            add_outputs(&twins, net_at(graph, before, 0), gate, skipped);
    }
    add_outputs(&twins, net, NULL, moves->round);
    return twins;
}

/* Whether a net's signal comes through a gate, by way of buffers and inverters. Joining that gate
 * to it would make a loop. */
static bool comes_through(const struct graph *graph, int net, int gate)
{
    for (const struct gate *driver; (driver = driver_of(graph, net));
         net = net_at(graph, driver, 0)) {
        if (driver == &graph->gates[gate])
            return true;
        if (!is_repeater(driver, driver->scope))
            break;
    }
    return false;
}

static bool remove_driver(struct moves *moves, int net, int twin)
{
    struct trial *trial = &moves->trial;
    const struct graph *graph = trial->timing->graph;
    const struct gate *gate = driver_of(graph, net);
    int number = (int)(gate - graph->gates);
    if (comes_through(graph, twin, number))
        return false;
    trial_begin(trial, gate->scope);
    trial_remove(trial, number);
    int input = net_at(graph, gate, 0);
    const struct gate *before = driver_of(graph, input);
    bool is_pair = input != twin && is_repeater(gate, gate->scope) &&
                   is_repeater(before, gate->scope) && graph->nets[input].sink_count == 1;
    if (is_pair) {
        trial_remove(trial, (int)(before - graph->gates));
        gate = before;
    }
    for (int i = 0; i < gate->model->input_count; i++)
        trial_add_input(trial, net_at(graph, gate, i));
    struct trial_net *to = &trial->layout.nets[trial_add_input(trial, twin)];
    const struct trial_net *from = &trial->layout.nets[trial_add_output(trial, net)];
    trial_join(trial, to->sinks, to->sinks, from->sinks, twin);
    to->pin_count = moves_list_sinks(moves, net, gate->scope, false);
    to->pins = moves->pins;
    moves_open(moves);
    moves_consider(moves);
    return moves_commit(moves);
}

/* Removes a buffer whose output cannot be left, as at a port, by moving all from its input there.
 */
static bool absorb_buffer(struct moves *moves, int net, const struct gate *buffer)
{
    struct trial *trial = &moves->trial;
    const struct graph *graph = trial->timing->graph;
    int input = net_at(graph, buffer, 0), number = (int)(buffer - graph->gates);
    const struct gate *gate = driver_of(graph, input);
    if (!gate || gate->scope != buffer->scope ||
        moves_list_sinks(moves, input, gate->scope, false) < graph->nets[input].sink_count)
        return false;
    trial_begin(trial, gate->scope);
    if (!trial_add_gate(trial, (int)(gate - graph->gates)))
        return false;
    struct layout *layout = &trial->layout;
    int count = 0;
    float present = trial->present + buffer->model->area;
    for (int i = 0; i < layout->net_count; i++)
        if (layout->nets[i].net == net)
            return false;
    /* The buffer's paths are in the present cost already, as a sink of the gate. */
    trial_remove(trial, number);
    int to = trial_add_output(trial, net);
    trial->present = present;
    for (int i = 0; i < graph->nets[input].sink_count; i++)
        if (graph->pins[moves->pins[i]].gate != number)
            trial_add_pin(trial, layout->nets[to].sinks, moves->pins[count++] = moves->pins[i]);
    layout->nets[to].pins = moves->pins;
    layout->nets[to].pin_count = count;
    layout->gates->nets[graph->nets[input].driver - gate->first_pin] = to;
    moves_open(moves);
    moves_consider(moves);
    return moves_commit(moves);
}

static bool move_sink(struct moves *moves, int pin, int twin)
{
    struct trial *trial = &moves->trial;
    struct timing *timing = trial->timing;
    const struct graph *graph = timing->graph;
    int net = graph->pins[pin].net;
    if (comes_through(graph, twin, graph->pins[pin].gate))
        return false;
    trial_begin(trial, gate_of(graph, pin)->scope);
    struct trial_net *from = &trial->layout.nets[trial_add_input(trial, net)];
    struct trial_net *to = &trial->layout.nets[trial_add_input(trial, twin)];
    trial_take_pin(trial, from->sinks, pin);
    trial_add_pin(trial, to->sinks, pin);
    to->pins = &pin;
    to->pin_count = 1;
    moves_open(moves);
    moves_consider(moves);
    if (!moves_commit(moves))
        return false;
    /* Either net may be driven from the other. */
    int nets[] = {net, twin};
    for (size_t i = 0; i < COUNT(nets); i++) {
        const struct gate *driver = driver_of(graph, nets[i]);
        if (is_repeater(driver, trial->scope) && net_at(graph, driver, 0) == nets[!i]) {
            timing_update_signal(timing, nets[i]);
            timing_update_needs(timing, driver);
            timing_update_sinks(timing, nets[!i]);
        }
    }
    return true;
}

static bool move_sinks(struct moves *moves, int net, const struct twins *twins)
{
    const struct graph *graph = moves->trial.timing->graph;
    if (graph->nets[net].sink_count > MAX_FANOUT ||
        trial_stake(&moves->trial, net) < 0.5F * moves->unit_area)
        return false;
    bool has_changed = false;
    int count = moves_list_sinks(moves, net, twins->scope, false);
    for (int i = 0; i < count && graph->nets[net].sink_count > 1; i++)
        for (int k = 0; k < twins->count && graph->pins[moves->pins[i]].net == net; k++)
            has_changed |= move_sink(moves, moves->pins[i], twins->nets[k]);
    return has_changed;
}

bool move_merge(struct moves *moves, int net)
{
    struct timing *timing = moves->trial.timing;
    const struct graph *graph = timing->graph;
    const struct gate *gate = driver_of(graph, net);
    if (!gate || graph->nets[net].is_frozen)
        return false;
    struct twins twins = find_twins(moves, net, gate);
    if (!twins.count)
        return false;
    for (int i = 0; i < twins.count; i++)
        timing_update_signal(timing, twins.nets[i]);
    if (gate_is_plain(gate, gate->scope) && gate->model->input_count) {
        bool may_leave =
            moves_list_sinks(moves, net, gate->scope, false) == graph->nets[net].sink_count;
        for (int i = 0; may_leave && i < twins.count; i++)
            if (remove_driver(moves, net, twins.nets[i]))
                return true;
        if (!may_leave && gate->model->is_buffer && absorb_buffer(moves, net, gate))
            return true;
    }
    return move_sinks(moves, net, &twins);
}
