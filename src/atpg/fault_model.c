#include "atpg/fault_model.h"

#include "design/array.h"

#define PRODUCTS(...) ((const struct product[]){__VA_ARGS__})

/* A buffer and an inverter. */
static const struct cover passing[] = {{1, {PRODUCTS({1, 0}), PRODUCTS({1, 1})}, {1, 1}},
                                       {1, {PRODUCTS({1, 1}), PRODUCTS({1, 0})}, {1, 1}}};
/* What a register shows, of its state and its reset. */
static const struct cover resetting[] = {
    [RESET_CLEAR] = {2, {PRODUCTS({1, 0}, {2, 2}), PRODUCTS({3, 1})}, {2, 1}},
    [RESET_PRESET] = {2, {PRODUCTS({3, 0}), PRODUCTS({1, 1}, {2, 2})}, {1, 2}}};
/* What a scan cell takes, of its enable, its scan input and its data. */
static const struct cover selecting = {
    3, {PRODUCTS({3, 1}, {5, 0}, {6, 0}), PRODUCTS({3, 3}, {5, 4}, {6, 6})}, {3, 3}};

struct maker {
    struct fault_model *model;
    const struct scan *scan;
    const struct network *network;
    const struct netlist *netlist;
    const struct source *trace; /* while a pattern is captured */
};

static int add_signal(struct fault_model *model)
{
    APPEND(model->signals, model->signal_count) =
        (struct signal){NETLIST_NONE, .held = SCAN_FREE, .free_index = NETLIST_NONE};
    return model->signal_count - 1;
}

static void set_free(struct fault_model *model, int signal)
{
    model->signals[signal].is_known = true;
    model->signals[signal].free_index = model->free_count;
    APPEND(model->free, model->free_count) = signal;
}

static bool is_known(const struct fault_model *model, int signal)
{
    return signal != NETLIST_NONE && model->signals[signal].is_known;
}

/* Gives its output, which is a new signal if the gate names none. */
static int add_gate(struct fault_model *model, struct gate gate)
{
    gate.output = gate.output == NETLIST_NONE ? add_signal(model) : gate.output;
    struct signal *output = &model->signals[gate.output];
    output->gate = model->gate_count;
    output->is_known = true;
    for (int i = 0; i < gate.cover->input_count; i++) {
        struct signal *input = &model->signals[gate.inputs[i]];
        input->reader_count++;
        output->level = input->level < output->level ? output->level : input->level + 1;
    }
    model->level_count =
        output->level < model->level_count ? model->level_count : output->level + 1;
    APPEND(model->gates, model->gate_count) = gate;
    return gate.output;
}

static void mark_site(struct fault_model *model, int pin, int position)
{
    model->sites[pin] = (struct site){model->gate_count - 1, position};
}

/* A signal of its own for an input pin, which several gates may then read. */
static int signal_of_pin(const struct maker *maker, struct pin_literal literal)
{
    struct fault_model *model = maker->model;
    if (model->sites[literal.pin].gate == NETLIST_NONE) {
        add_gate(model, (struct gate){&passing[literal.inverted],
                                      NETLIST_NONE,
                                      {maker->netlist->pins[literal.pin].net}});
        mark_site(model, literal.pin, 0);
    }
    return model->gates[model->sites[literal.pin].gate].output;
}

/* Whether a flop has that reset, and it is not held off by a constant. */
static bool is_live(const struct maker *maker, struct pin_literal reset, int *port)
{
    if (reset.pin == NETLIST_NONE)
        return false;
    struct source source = network_source(maker->network, maker->trace, reset);
    *port = source.net;
    return source.net != NET_ZERO || source.inverted;
}

/* A pattern may assert a reset port unless it races with a clock, the test mode or another reset.
 */
static void find_free_resets(const struct maker *maker)
{
    const struct scan *scan = maker->scan;
    AUTO_FREE bool *races = xcalloc((size_t)maker->netlist->net_count, sizeof *races);
    for (int i = 0; i < scan->test_mode_count; i++)
        races[scan->test_mode[i]] = true;
    for (int i = 0; i < scan->flop_count; i++) {
        int ports[RESET_COUNT], count = 0;
        for (enum reset reset = 0; reset < RESET_COUNT && scan->flops[i].is_scanned; reset++)
            count += is_live(maker, scan->flops[i].pins->resets[reset], &ports[count]);
        for (int k = 0; k < count; k++) {
            int port = ports[k];
            if (port == NETLIST_NONE || scan->idle[port] == SCAN_FREE)
                continue;
            races[port] |= count > 1 || scan->is_clock[port];
            maker->model->signals[port].is_free_reset = !races[port];
        }
    }
}

static void add_inputs(const struct maker *maker)
{
    struct fault_model *model = maker->model;
    const struct scan *scan = maker->scan;
    for (int net = NET_ZERO; net <= NET_ONE; net++) {
        model->signals[net].is_known = true;
        model->signals[net].held = net;
    }
    for (int i = 0; i < maker->network->input_count; i++) {
        int net = maker->network->inputs[i].net;
        struct signal *signal = &model->signals[net];
        if (signal->is_known || scan->is_clock[net])
            continue;
        if (scan->idle[net] == SCAN_FREE || signal->is_free_reset)
            set_free(model, net);
        else
            signal->held = scan->idle[net];
        signal->is_known = true;
    }
    for (int i = 0; i < scan->flop_count; i++) {
        model->states[i] = scan->flops[i].is_scanned ? add_signal(model) : NETLIST_NONE;
        if (scan->flops[i].is_scanned)
            set_free(model, model->states[i]);
    }
}

/* What a register that holds `signal` shows under the pattern's resets, or NETLIST_NONE. */
static int after_reset(const struct maker *maker, const struct flop *flop, int signal)
{
    struct fault_model *model = maker->model;
    for (enum reset reset = 0; reset < RESET_COUNT; reset++) {
        struct pin_literal pin = flop->resets[reset];
        int port;
        if (!is_live(maker, pin, &port))
            continue;
        if (port <= NET_ONE)
            return NETLIST_NONE;
        if (model->signals[port].is_free_reset &&
            is_known(model, maker->netlist->pins[pin.pin].net))
            signal = add_gate(model, (struct gate){&resetting[reset],
                                                   NETLIST_NONE,
                                                   {signal, signal_of_pin(maker, pin)}});
        else if (model->signals[port].held == SCAN_FREE)
            return NETLIST_NONE;
    }
    return signal;
}

static void add_cell_gate(const struct maker *maker, struct gate gate)
{
    const struct netlist *netlist = maker->netlist;
    const struct netlist_instance *instance = &netlist->instances[netlist->pins[gate.pin].instance];
    bool is_shared = cell_count_pins(instance->cell, PIN_OUTPUT) > 1;
    int position = 0;
    INSTANCE_EACH_PIN(pin, netlist, instance) {
        int index = (int)(pin - netlist->pins);
        if (pin->pin->direction == PIN_INPUT && is_shared)
            gate.inputs[position++] = signal_of_pin(maker, (struct pin_literal){index});
        else if (pin->pin->direction == PIN_INPUT)
            maker->model->sites[index] = (struct site){maker->model->gate_count, position++};
    }
    add_gate(maker->model, gate);
    mark_site(maker->model, gate.pin, AT_OUTPUT);
}

/* Adds each gate that is not there yet, and all of whose inputs are known. */
static void add_cell_gates(const struct maker *maker)
{
    for (int i = 0; i < maker->network->gate_count; i++) {
        const struct gate *gate = &maker->network->gates[i];
        bool is_ready = !is_known(maker->model, gate->output);
        for (int k = 0; k < gate->cover->input_count; k++)
            is_ready = is_ready && is_known(maker->model, gate->inputs[k]);
        if (is_ready)
            add_cell_gate(maker, *gate);
    }
}

static void add_flop_outputs(const struct maker *maker, const struct flop *flop, int state)
{
    int shown = after_reset(maker, flop, state);
    for (size_t i = 0; i < COUNT(flop->outputs) && shown != NETLIST_NONE; i++) {
        struct pin_literal output = flop->outputs[i];
        int net = output.pin == NETLIST_NONE ? NETLIST_NONE : maker->netlist->pins[output.pin].net;
        if (net <= NET_ONE || maker->network->driver_counts[net] != 1)
            continue;
        add_gate(maker->model, (struct gate){&passing[output.inverted], net, {shown}});
        mark_site(maker->model, output.pin, AT_OUTPUT);
    }
}

static bool is_pin_known(const struct maker *maker, struct pin_literal literal)
{
    return is_known(maker->model, maker->netlist->pins[literal.pin].net);
}

/* A register on the pulse's second edge sees data that has already changed, so it has none. */
static int add_capture(const struct maker *maker, const struct scan_flop *flop)
{
    struct source clock = network_source(maker->network, maker->trace, flop->pins->clock);
    bool is_first = maker->scan->idle[flop->clock.net] == flop->clock.inverted &&
                    clock.net == flop->clock.net && clock.inverted == flop->clock.inverted;
    const struct flop *pins = flop->pins;
    bool is_scan_cell = pins->enable.pin != NETLIST_NONE;
    if (!flop->is_scanned || !is_first || !is_pin_known(maker, pins->data) ||
        (is_scan_cell &&
         !(is_pin_known(maker, pins->enable) && is_pin_known(maker, pins->scan_in))))
        return NETLIST_NONE;
    int taken = signal_of_pin(maker, pins->data);
    if (is_scan_cell) {
        int enable = signal_of_pin(maker, pins->enable);
        int scan_in = signal_of_pin(maker, pins->scan_in);
        taken = add_gate(maker->model,
                         (struct gate){&selecting, NETLIST_NONE, {enable, scan_in, taken}});
    }
    return after_reset(maker, pins, taken);
}

static void observe(struct fault_model *model, int signal)
{
    if (is_known(model, signal))
        model->signals[signal].is_observed = true;
}

static void list_readers(struct fault_model *model)
{
    int total = 0;
    for (int i = 0; i < model->signal_count; i++)
        model->signals[i].first_reader = total += model->signals[i].reader_count;
    model->readers = NETWORK_NEW(model->scan->network, struct site, total);
    for (int i = model->gate_count; i--;)
        for (int k = 0; k < model->gates[i].cover->input_count; k++)
            model->readers[--model->signals[model->gates[i].inputs[k]].first_reader] =
                (struct site){i, k};
}

static void find_hidden(const struct maker *maker)
{
    const struct fault_model *model = maker->model;
    const struct netlist *netlist = maker->netlist;
    struct signal *signals = model->signals;
    for (int net = NET_ONE + 1; net < netlist->net_count; net++)
        signals[net].is_partly_hidden = signals[net].held != SCAN_FREE;
    for (const struct gate *gate = model->gates; gate < model->gates + model->gate_count; gate++)
        for (int k = 0; k < gate->cover->input_count; k++)
            signals[gate->output].is_partly_hidden |= signals[gate->inputs[k]].is_partly_hidden;
    for (int i = 0; i < netlist->pin_count; i++)
        if (netlist->pins[i].net != NETLIST_NONE && model->sites[i].gate == NETLIST_NONE)
            signals[netlist->pins[i].net].is_partly_hidden = true;
    for (int net = 0; net < netlist->net_count; net++)
        signals[net].is_partly_hidden |= netlist->nets[net].is_output && !signals[net].is_observed;
    for (int i = model->gate_count; i--;)
        for (int k = 0; k < model->gates[i].cover->input_count; k++)
            signals[model->gates[i].inputs[k]].is_partly_hidden |=
                signals[model->gates[i].output].is_partly_hidden;
}

void fault_model_make(struct fault_model *model, const struct scan *scan)
{
    struct network *network = scan->network;
    const struct netlist *netlist = network->netlist;
    struct maker maker = {model, scan, network, netlist,
                          network_trace(network, scan->test_mode, scan->test_mode_count)};
    *model =
        (struct fault_model){scan, .sites = NETWORK_NEW(network, struct site, netlist->pin_count),
                             .states = NETWORK_NEW(network, int, scan->flop_count),
                             .captured = NETWORK_NEW(network, int, scan->flop_count)};
    for (int i = 0; i < netlist->pin_count; i++)
        model->sites[i].gate = NETLIST_NONE;
    do
        add_signal(model);
    while (model->signal_count < netlist->net_count);
    find_free_resets(&maker);
    add_inputs(&maker);
    /* The trees of the resets come first, since the flops' outputs depend on them. */
    add_cell_gates(&maker);
    for (int i = 0; i < scan->flop_count; i++)
        if (scan->flops[i].is_scanned)
            add_flop_outputs(&maker, scan->flops[i].pins, model->states[i]);
    add_cell_gates(&maker);
    for (int i = 0; i < scan->flop_count; i++)
        observe(model, model->captured[i] = add_capture(&maker, &scan->flops[i]));
    for (int i = 0; i < network->output_count; i++)
        observe(model, network->outputs[i].net);
    list_readers(model);
    find_hidden(&maker);
}

void fault_model_free(struct fault_model *model)
{
    free(model->gates);
    free(model->signals);
    free(model->free);
}
