/* Finds nets whose drivers can fight. A timer takes the worst path through each driver and reports
 * nothing, though the net has no defined value. */
#include "base/str.h"
#include "design/netlist.h"

#define MAX_BUFFERS 1000
#define MAX_NAMED_NETS 3
#define MAX_NAMED_DRIVERS 4

/* Where a value comes from, behind all buffers and inverters: a pin, or else a net. */
struct origin {
    const struct netlist_pin *pin;
    int net;
    bool inverted;
};

/* A net with several drivers is followed through any one, as it is checked in its own turn. */
static struct origin origin_of(const struct netlist *netlist, const struct netlist_pin *pin,
                               int net)
{
    bool inverted = false;
    for (int i = 0; pin && i < MAX_BUFFERS && !pin->pin->three_state; i++) {
        const struct logic *function = pin->pin->function;
        if (function && (function->op == LOGIC_ZERO || function->op == LOGIC_ONE))
            return (struct origin){NULL, (function->op == LOGIC_ONE) != inverted};
        struct literal literal = logic_literal(function);
        const struct netlist_pin *input =
            netlist_find_pin(netlist, &netlist->instances[pin->instance], literal.name);
        if (!input || input->pin->direction != PIN_INPUT || input->pin->is_bus ||
            input->net == NETLIST_NONE)
            break;
        inverted ^= literal.inverted;
        net = input->net;
        pin = netlist_pin_at(netlist, netlist->nets[net].driver);
    }
    if (!pin && net <= NET_ONE)
        return (struct origin){NULL, net != inverted};
    return (struct origin){pin, pin ? NETLIST_NONE : net, inverted};
}

static bool same_origin(struct origin a, struct origin b)
{
    return a.pin == b.pin && a.net == b.net && a.inverted == b.inverted;
}

static struct origin origin_of_net(const struct netlist *netlist, int net)
{
    return origin_of(netlist, netlist_pin_at(netlist, netlist->nets[net].driver), net);
}

static bool same_logic(const struct logic *a, const struct logic *b)
{
    return a && b ? a->op == b->op && (a->op != LOGIC_NAME || str_eq(a->name, b->name)) &&
                        same_logic(a->left, b->left) && same_logic(a->right, b->right)
                  : a == b;
}

/* The same output of one cell, or of two sizes of one gate. */
static bool same_function(const struct netlist *netlist, const struct netlist_pin *a,
                          const struct netlist_pin *b)
{
    const struct cell *first = netlist->instances[a->instance].cell;
    const struct cell *second = netlist->instances[b->instance].cell;
    if (a->pin == b->pin)
        return a->bit == b->bit;
    return a->pin->function && !a->pin->is_bus && !first->storage && !second->storage &&
           same_logic(a->pin->function, b->pin->function);
}

static bool always_agree(const struct netlist *netlist, const struct netlist_pin *first,
                         const struct netlist_pin *second)
{
    struct origin a = origin_of(netlist, first, first->net);
    struct origin b = origin_of(netlist, second, second->net);
    if (same_origin(a, b))
        return true;
    if (!a.pin || !b.pin || a.inverted != b.inverted || !same_function(netlist, a.pin, b.pin))
        return false;
    INSTANCE_EACH_PIN(input, netlist, &netlist->instances[a.pin->instance]) {
        if (input->pin->direction != PIN_INPUT)
            continue;
        const struct netlist_pin *other =
            netlist_find_pin(netlist, &netlist->instances[b.pin->instance], input->pin->name);
        if (!other || input->pin->is_bus || input->net == NETLIST_NONE ||
            other->net == NETLIST_NONE ||
            !same_origin(origin_of_net(netlist, input->net), origin_of_net(netlist, other->net)))
            return false;
    }
    return true;
}

/* A pull-up, an open drain and a pad are made to share a wire. Of a black box nothing is known. */
static bool is_driver(const struct netlist *netlist, const struct netlist_pin *pin)
{
    return pin->pin->direction == PIN_OUTPUT && !netlist->instances[pin->instance].is_black_box &&
           !liberty_find(pin->pin->group, "driver_type") &&
           !liberty_flag(pin->pin->group, "is_pad");
}

/* What lies behind an input may be three-state too, so only a steady driver fights it. */
static bool can_fight(const struct netlist *netlist, int net, int inputs)
{
    bool is_constant = net <= NET_ONE, is_shared = false;
    const struct netlist_pin *steady = NULL;
    if (inputs + is_constant + netlist->nets[net].driver_count < 2)
        return false;
    NET_EACH_PIN(pin, netlist, net) {
        if (!is_driver(netlist, pin))
            continue;
        if (pin->pin->three_state)
            is_shared = true;
        else if (is_constant
                     ? !same_origin(origin_of(netlist, pin, net), (struct origin){NULL, net})
                     : steady && !always_agree(netlist, steady, pin))
            return true;
        else
            steady = steady ?: pin;
    }
    bool is_steady = steady || is_constant;
    return inputs + is_steady > 1 || (is_steady && is_shared);
}

static bool drives_from_outside(const struct netlist *netlist, int port)
{
    const struct verilog_module *top = netlist->scopes[0].module;
    return netlist->ports[port].direction == PIN_INPUT &&
           (port >= top->port_count || !top->wires[top->ports[port]].is_supply);
}

static void describe(struct buf *out, const struct netlist *netlist, int net)
{
    int named = 0, wire = netlist->nets[net].wire;
    AUTO_BUF(drivers);
    if (net <= NET_ONE)
        buf_printf(&drivers, ", the constant %d", net);
    for (int i = 0; i < netlist->port_count; i++)
        for (int k = 0; k < netlist->ports[i].width && drives_from_outside(netlist, i); k++) {
            int bit = netlist->ports[i].first_wire + k;
            if (netlist->wires[bit].net != net || named++ >= MAX_NAMED_DRIVERS)
                continue;
            wire = wire == NETLIST_NONE ? bit : wire;
            buf_puts(&drivers, ", the input ");
            netlist_wire_path(&drivers, netlist, bit, '/');
        }
    NET_EACH_PIN(pin, netlist, net) {
        const struct netlist_instance *instance = &netlist->instances[pin->instance];
        if (!is_driver(netlist, pin) || named++ >= MAX_NAMED_DRIVERS)
            continue;
        wire = wire == NETLIST_NONE ? pin->wire : wire;
        buf_puts(&drivers, ", ");
        netlist_path(&drivers, netlist, instance->scope, instance->name, '/');
        buf_printf(&drivers, "/%s (%s:%u)", pin->pin->name,
                   netlist->scopes[instance->scope].module->file, instance->line);
    }
    buf_puts(out, wire == NETLIST_NONE ? "a net" : "the net ");
    if (wire != NETLIST_NONE)
        netlist_wire_path(out, netlist, wire, '/');
    buf_printf(out, " has more than one driver:%s%s; ", buf_text(&drivers) + 1,
               named > MAX_NAMED_DRIVERS ? " and others" : "");
}

bool netlist_check_drivers(const struct netlist *netlist, struct error *err)
{
    AUTO_FREE int *inputs = xcalloc((size_t)netlist->net_count, sizeof *inputs);
    for (int i = 0; i < netlist->port_count; i++)
        for (int k = 0; k < netlist->ports[i].width && drives_from_outside(netlist, i); k++)
            inputs[netlist->wires[netlist->ports[i].first_wire + k].net]++;
    AUTO_BUF(message);
    int count = 0;
    for (int net = 0; net < netlist->net_count; net++)
        if (can_fight(netlist, net, inputs[net]) && count++ < MAX_NAMED_NETS)
            describe(&message, netlist, net);
    if (count > MAX_NAMED_NETS)
        buf_printf(&message, "there are %d such nets in all; ", count);
    return !count ||
           FAIL(err, E_ARGUMENT_ERROR, "%sleave one driver on a net, or make them all three-state",
                message.data);
}
