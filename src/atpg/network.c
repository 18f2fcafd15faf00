#include "atpg/network.h"

#include "atpg/scan_cell.h"

bool instance_has_signals(const struct netlist *netlist, const struct netlist_instance *instance)
{
    INSTANCE_EACH_PIN(pin, netlist, instance)
        if (pin->net != NETLIST_NONE && pin->pin->direction != PIN_INTERNAL)
            return true;
    return false;
}

bool cell_has_state(const struct cell *cell)
{
    return cell->storage ||
           (cell->group && (cell_has_group(cell, "statetable") || cell_has_group(cell, "memory")));
}

bool cell_gate_inputs(const struct cell *cell, struct logic_inputs *inputs)
{
    *inputs = (struct logic_inputs){0};
    if (!cell_is_gate(cell) || cell_count_pins(cell, PIN_INPUT) > LOGIC_MAX_INPUTS)
        return false;
    CELL_EACH_PIN(pin, cell) {
        if (pin->is_bus)
            return false;
        if (pin->direction == PIN_INPUT)
            inputs->names[inputs->count++] = pin->name;
    }
    return true;
}

/* One for each of the cell's pins, of which only the outputs' are filled. NULL if it is no gate. */
static const struct cover *make_covers(struct network *network,
                                       const struct netlist_instance *instance)
{
    struct logic_inputs inputs;
    if (!cell_gate_inputs(instance->cell, &inputs))
        return NULL;
    struct cover *covers = NETWORK_NEW(network, struct cover, instance->pin_count), *next = covers;
    CELL_EACH_PIN(pin, instance->cell) {
        if (pin->direction == PIN_OUTPUT)
            *next = cover_make(&network->arena, pin->function, &inputs);
        next++;
    }
    return covers;
}

/* Fills `covers` for each instance, and makes those of a cell only once. */
static void find_covers(struct network *network, const struct cover **covers)
{
    AUTO_NAME_TABLE(first_instances);
    for (int i = 0; i < network->netlist->instance_count; i++) {
        const struct netlist_instance *instance = &network->netlist->instances[i];
        struct name_entry *first = name_table_add(
            &first_instances, &network->arena, instance->cell->name, strlen(instance->cell->name));
        covers[i] = first->value < 0 ? make_covers(network, instance) : covers[first->value];
        first->value = i;
    }
}

static bool drives_alone(const struct network *network, const struct netlist_pin *pin)
{
    return pin->pin->direction == PIN_OUTPUT && pin->net > NET_ONE &&
           network->driver_counts[pin->net] == 1;
}

static void add_gate(struct network *network, const struct netlist_pin *output,
                     const struct cover *covers)
{
    const struct netlist *netlist = network->netlist;
    const struct netlist_instance *instance = &netlist->instances[output->instance];
    int pin = (int)(output - netlist->pins), count = 0;
    struct gate *gate = &network->gates[network->gate_count++];
    *gate = (struct gate){&covers[pin - instance->first_pin], output->net, .pin = pin};
    INSTANCE_EACH_PIN(input, netlist, instance)
        if (input->pin->direction == PIN_INPUT)
            gate->inputs[count++] = input->net;
    network->gate_of[gate->output] = gate;
}

/* An instance is ready when the gates that drive its inputs have all been added. */
static void order_gates(struct network *network)
{
    const struct netlist *netlist = network->netlist;
    size_t count = (size_t)netlist->instance_count + 1;
    AUTO_FREE const struct cover **covers = xcalloc(count, sizeof *covers);
    AUTO_FREE int *waiting = xcalloc(count, sizeof *waiting),
                  *ready = xcalloc(count, sizeof *ready);
    int ready_count = 0, most_gates = 0;
    find_covers(network, covers);
    for (int i = 0; i < netlist->pin_count; i++) {
        const struct netlist_pin *output = &netlist->pins[i];
        if (!covers[output->instance] || !drives_alone(network, output))
            continue;
        most_gates++;
        NET_EACH_PIN(load, netlist, output->net)
            waiting[load->instance] += load->pin->direction == PIN_INPUT;
    }
    network->gates = NETWORK_NEW(network, struct gate, most_gates);
    for (int i = 0; i < netlist->instance_count; i++)
        if (covers[i] && !waiting[i])
            ready[ready_count++] = i;
    for (int i = 0; i < ready_count; i++)
        INSTANCE_EACH_PIN(output, netlist, &netlist->instances[ready[i]]) {
            if (!drives_alone(network, output))
                continue;
            add_gate(network, output, covers[ready[i]]);
            NET_EACH_PIN(load, netlist, output->net)
                if (load->pin->direction == PIN_INPUT && !--waiting[load->instance] &&
                    covers[load->instance])
                    ready[ready_count++] = load->instance;
        }
}

static struct pin_literal pin_of(const struct netlist *netlist, int instance,
                                 struct literal literal)
{
    const struct netlist_pin *pin =
        netlist_find_pin(netlist, &netlist->instances[instance], literal.name);
    return (struct pin_literal){pin ? (int)(pin - netlist->pins) : NETLIST_NONE, literal.inverted};
}

bool flop_of(struct flop *flop, const struct netlist *netlist, int instance)
{
    const struct cell *cell = netlist->instances[instance].cell;
    const struct storage *bit = cell->storage;
    struct wiring wiring;
    struct scan_pins scan = {0};
    if (!bit || !(cell_plays(cell, ROLE_REGISTER, &wiring) || scan_cell_pins(cell, &scan)))
        return false;
    *flop =
        (struct flop){instance,
                      pin_of(netlist, instance,
                             scan.data ? (struct literal){scan.data} : logic_literal(bit->data)),
                      pin_of(netlist, instance, logic_literal(bit->clock)),
                      {pin_of(netlist, instance, logic_literal(bit->clear)),
                       pin_of(netlist, instance, logic_literal(bit->preset))},
                      {{NETLIST_NONE}, {NETLIST_NONE}},
                      pin_of(netlist, instance, (struct literal){scan.enable}),
                      pin_of(netlist, instance, (struct literal){scan.scan_in})};
    INSTANCE_EACH_PIN(pin, netlist, &netlist->instances[instance])
        if (pin->pin->direction == PIN_OUTPUT)
            flop->outputs[flop->outputs[0].pin != NETLIST_NONE] = (struct pin_literal){
                (int)(pin - netlist->pins), cell_shown_state(cell, pin->pin).inverted};
    return true;
}

static void find_flops(struct network *network)
{
    network->flops = NETWORK_NEW(network, struct flop, network->netlist->instance_count);
    for (int i = 0; i < network->netlist->instance_count; i++)
        network->flop_count += flop_of(&network->flops[network->flop_count], network->netlist, i);
}

static struct port_bit *list_ports(struct network *network, enum direction direction, int *count)
{
    const struct netlist *netlist = network->netlist;
    int most = 0;
    for (int i = 0; i < netlist->port_count; i++)
        most += netlist->ports[i].width;
    struct port_bit *bits = NETWORK_NEW(network, struct port_bit, most);
    for (int i = 0; i < netlist->port_count; i++) {
        const struct netlist_port *port = &netlist->ports[i];
        for (int k = 0; k < port->width && port->direction == direction; k++) {
            int wire = port->first_wire + (port->left < port->right ? k : port->width - 1 - k);
            const char *name =
                port->width == 1
                    ? port->name
                    : arena_printf(&network->arena, "%s[%d]", port->name, netlist->wires[wire].bit);
            bits[(*count)++] = (struct port_bit){name, wire, netlist->wires[wire].net};
        }
    }
    return bits;
}

void network_make(struct network *network, const struct netlist *netlist)
{
    network->netlist = netlist;
    network->gate_of = NETWORK_NEW(network, const struct gate *, netlist->net_count);
    network->driver_counts = NETWORK_NEW(network, int, netlist->net_count);
    network->is_input = NETWORK_NEW(network, bool, netlist->net_count);
    network->inputs = list_ports(network, PIN_INPUT, &network->input_count);
    network->outputs = list_ports(network, PIN_OUTPUT, &network->output_count);
    for (int i = 0; i < network->input_count; i++) {
        network->is_input[network->inputs[i].net] = network->inputs[i].net > NET_ONE;
        network->driver_counts[network->inputs[i].net]++;
    }
    for (int i = 0; i < netlist->pin_count; i++)
        if (netlist->pins[i].net != NETLIST_NONE)
            network->driver_counts[netlist->pins[i].net] += pin_can_drive(&netlist->pins[i]);
    order_gates(network);
    find_flops(network);
}

void network_free(struct network *network)
{
    arena_free(&network->arena);
}

static struct source source_of(const struct source *trace, int net)
{
    return net == NETLIST_NONE ? (struct source){net} : trace[net];
}

/* A gate passes a source on if the constants at its inputs leave a constant, or one input. */
static struct source trace_gate(const struct gate *gate, const struct source *trace)
{
    int count = gate->cover->input_count;
    struct product constants = {0};
    for (int i = 0; i < count; i++) {
        struct source input = source_of(trace, gate->inputs[i]);
        constants.care |= (input.net == NET_ZERO) << i;
        constants.value |= (input.net == NET_ZERO && input.inverted) << i;
    }
    bool inverted = cover_value(gate->cover, constants.value), varies = false;
    unsigned followed = UINT8_MAX;
    for (unsigned row = 0; row < 1U << count; row++) {
        if (!product_holds(constants, row))
            continue;
        bool differs = cover_value(gate->cover, row) != inverted;
        varies |= differs;
        followed &= differs ? row : ~row;
    }
    if (!varies)
        return (struct source){NET_ZERO, inverted};
    if (!followed)
        return (struct source){gate->output};
    struct source input = source_of(trace, gate->inputs[__builtin_ctz(followed)]);
    return (struct source){input.net, input.inverted != inverted};
}

const struct source *network_trace(struct network *network, const int *high, int high_count)
{
    struct source *trace = NETWORK_NEW(network, struct source, network->netlist->net_count);
    for (int net = 0; net < network->netlist->net_count; net++)
        trace[net].net = net;
    trace[NET_ONE] = (struct source){NET_ZERO, true};
    for (int i = 0; i < high_count; i++)
        if (high[i] > NET_ONE)
            trace[high[i]] = trace[NET_ONE];
    for (int i = 0; i < network->gate_count; i++)
        trace[network->gates[i].output] = trace_gate(&network->gates[i], trace);
    return trace;
}

struct source network_source(const struct network *network, const struct source *trace,
                             struct pin_literal literal)
{
    struct source source = source_of(trace, network->netlist->pins[literal.pin].net);
    return (struct source){source.net, source.inverted != literal.inverted};
}
