#include "atpg/scan.h"

#include "base/str.h"

const struct netlist_port *scan_port(const struct netlist *netlist, const char *name,
                                     enum direction direction)
{
    for (int i = 0; i < netlist->port_count; i++)
        if (netlist->ports[i].direction == direction && str_eq(netlist->ports[i].name, name))
            return &netlist->ports[i];
    return NULL;
}

int scan_port_net(const struct netlist *netlist, const struct netlist_port *port, int bit)
{
    return netlist->wires[port->first_wire + port->width - 1 - bit].net;
}

static bool is_input(const struct network *network, struct source source)
{
    return source.net != NETLIST_NONE && network->is_input[source.net];
}

static void vote(struct scan *scan, int *votes, struct source source)
{
    if (!is_input(scan->network, source))
        return;
    votes[source.net] += source.inverted ? 1 : -1;
    scan->idle[source.net] = votes[source.net] > 0;
}

struct scan scan_survey(struct network *network, const struct source *trace)
{
    int nets = network->netlist->net_count;
    struct scan scan = {network,
                        trace,
                        NETWORK_NEW(network, struct scan_flop, network->flop_count),
                        .enable = NETLIST_NONE,
                        .idle = NETWORK_NEW(network, int, nets),
                        .is_clock = NETWORK_NEW(network, bool, nets)};
    AUTO_FREE int *votes = xcalloc((size_t)nets, sizeof *votes);
    for (int net = 0; net < nets; net++)
        scan.idle[net] = SCAN_FREE;
    for (int i = 0; i < network->flop_count; i++) {
        const struct flop *flop = &network->flops[i];
        struct source clock = network_source(network, trace, flop->clock);
        if (!is_input(network, clock))
            continue;
        scan.flops[scan.flop_count++] = (struct scan_flop){flop, clock};
        scan.is_clock[clock.net] = true;
        vote(&scan, votes, clock);
        for (enum reset reset = 0; reset < RESET_COUNT; reset++)
            if (flop->resets[reset].pin != NETLIST_NONE)
                vote(&scan, votes, network_source(network, trace, flop->resets[reset]));
    }
    return scan;
}

/* What each net is to a chain that reaches it. */
struct link {
    struct scan_flop *flop;
    bool inverted;
    const struct port_bit *scan_in;
};

static bool has_wire(const struct netlist_port *port, int wire)
{
    return wire >= port->first_wire && wire < port->first_wire + port->width;
}

static struct link *find_links(const struct scan *scan, const struct netlist_port *in)
{
    const struct network *network = scan->network;
    struct link *links = xcalloc((size_t)network->netlist->net_count, sizeof *links);
    for (int i = 0; i < scan->flop_count; i++)
        for (size_t k = 0; k < COUNT(scan->flops[i].pins->outputs); k++) {
            struct pin_literal output = scan->flops[i].pins->outputs[k];
            int net =
                output.pin == NETLIST_NONE ? NETLIST_NONE : network->netlist->pins[output.pin].net;
            if (net > NET_ONE)
                links[net] = (struct link){&scan->flops[i], output.inverted};
        }
    for (int i = 0; i < network->input_count; i++)
        if (has_wire(in, network->inputs[i].wire))
            links[network->inputs[i].net].scan_in = &network->inputs[i];
    return links;
}

/* What a flop takes while the chains shift. */
static struct source shifted_in(const struct scan *scan, const struct flop *flop)
{
    if (flop->enable.pin != NETLIST_NONE) {
        struct source enable = network_source(scan->network, scan->trace, flop->enable);
        if (enable.net != NET_ZERO || !enable.inverted)
            return (struct source){NETLIST_NONE};
    }
    return network_source(scan->network, scan->trace, flop_shift_input(flop));
}

static void trace_chain(const struct scan *scan, struct scan_chain *chain, const struct link *links)
{
    struct source at = scan->trace[chain->out->net];
    while (at.net != NETLIST_NONE && links[at.net].flop && !links[at.net].flop->is_scanned) {
        struct scan_flop *flop = chain->flops[chain->length++] = links[at.net].flop;
        flop->is_scanned = true;
        flop->inverted = at.inverted != links[at.net].inverted;
        at = shifted_in(scan, flop->pins);
        at.inverted ^= flop->inverted;
    }
    chain->in = chain->length && at.net != NETLIST_NONE ? links[at.net].scan_in : NULL;
    chain->inverted = at.inverted;
}

static void trace_chains(struct scan *scan, const struct netlist_port *in,
                         const struct netlist_port *out)
{
    struct network *network = scan->network;
    AUTO_FREE struct link *links = find_links(scan, in);
    struct scan_flop **room = NETWORK_NEW(network, struct scan_flop *, scan->flop_count);
    scan->chains = NETWORK_NEW(network, struct scan_chain, out->width);
    for (int i = 0; i < network->output_count; i++) {
        if (!has_wire(out, network->outputs[i].wire))
            continue;
        struct scan_chain *chain = &scan->chains[scan->chain_count++];
        *chain = (struct scan_chain){.out = &network->outputs[i], .flops = room};
        trace_chain(scan, chain, links);
        room += chain->length;
    }
}

static bool fail_missing(struct error *err, const char *direction, const char *name,
                         const char *key)
{
    return FAIL(err, E_ARGUMENT_ERROR, "the design has no %s port %s; check %s", direction, name,
                key);
}

bool scan_find(struct scan *scan, struct network *network, const struct scan_ports *ports,
               struct error *err)
{
    const struct netlist *netlist = network->netlist;
    const struct netlist_port *enable = scan_port(netlist, ports->enable, PIN_INPUT),
                              *in = scan_port(netlist, ports->in, PIN_INPUT),
                              *out = scan_port(netlist, ports->out, PIN_OUTPUT),
                              *mode = scan_port(netlist, ports->test_mode, PIN_INPUT);
    int modes = mode ? mode->width : 0, *high = NETWORK_NEW(network, int, modes + 1);
    for (int i = 0; i < modes; i++)
        high[i] = scan_port_net(netlist, mode, i);
    high[modes] = enable ? scan_port_net(netlist, enable, 0) : NETLIST_NONE;
    *scan = scan_survey(network, network_trace(network, high, modes + 1));
    if (!scan->flop_count)
        return true;
    if (!enable)
        return fail_missing(err, "input", ports->enable, "scan_enable");
    if (!in)
        return fail_missing(err, "input", ports->in, "scan_in");
    if (!out)
        return fail_missing(err, "output", ports->out, "scan_out");
    scan->enable = high[modes];
    scan->test_mode = high;
    scan->test_mode_count = modes;
    for (int i = 0; i < modes; i++)
        scan->idle[high[i]] = 1;
    trace_chains(scan, in, out);
    return true;
}
