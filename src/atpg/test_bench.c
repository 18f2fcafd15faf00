#include "atpg/test_bench.h"

/* A module of the bench. */
static const struct cell *make_probe(struct arena *arena, const char *name)
{
    static const char *const names[] = {"shown", "q", "d", "data", "value", "load"};
    struct cell *cell = ARENA_NEW(arena, struct cell, 1);
    cell->name = name;
    for (size_t i = 0; i < COUNT(names); i++) {
        struct pin *pin = ARENA_NEW(arena, struct pin, 1);
        *pin = (struct pin){names[i], PIN_INOUT, .next = cell->pins};
        cell->pins = pin;
    }
    return cell;
}

/* Gives its first wire. */
static int add_bus(struct netlist *netlist, const char *name, enum direction direction, int width)
{
    int port = netlist_add_port(
        netlist, (struct netlist_port){name, direction, true, width ? width - 1 : 0});
    return netlist->ports[port].first_wire;
}

static void add_probes(struct netlist *netlist, const struct scan *scan, int stimulus, int response)
{
    /* By whether the probe inverts what is loaded, and what is shown. */
    const struct cell *probes[2][2];
    for (int i = 0; i < 4; i++)
        probes[i / 2][i % 2] = make_probe(
            &netlist->arena, arena_printf(&netlist->arena, "tester_probe_%d%d", i / 2, i % 2));
    int load = netlist->wires[stimulus++].net;
    for (const struct scan_chain *chain = scan->chains; chain < scan->chains + scan->chain_count;
         chain++)
        for (int i = 0; i < chain->length; i++) {
            const struct flop *flop = chain->flops[i]->pins;
            bool inverted = chain->flops[i]->inverted;
            struct pin_literal q =
                flop->outputs[netlist->pins[flop->outputs[0].pin].net == NETLIST_NONE];
            struct pin_literal in = flop_shift_input(flop);
            int d = netlist_add_net(netlist, 0, "probed"), first = netlist->pin_count;
            int nets[] = {load, netlist->wires[stimulus++].net, netlist->pins[in.pin].net,
                          d,    netlist->pins[q.pin].net,       netlist->wires[response++].net};
            netlist_add_instance(
                netlist, 0, "probe",
                probes[inverted ^ chain->inverted ^ in.inverted][inverted ^ q.inverted]);
            for (int k = 0; k < (int)COUNT(nets); k++)
                netlist_connect(netlist, first + k, nets[k]);
            netlist_connect(netlist, in.pin, d);
        }
}

/* Cells' models are compiled without their supply pins, and fill has none. */
static void drop_supplies(struct netlist *netlist)
{
    int kept = 0;
    for (int i = 0; i < netlist->pin_count; i++)
        if (netlist->pins[i].pin->direction == PIN_INTERNAL)
            netlist_connect(netlist, i, NETLIST_NONE);
    for (int i = 0; i < netlist->instance_count; i++) {
        if (!instance_has_signals(netlist, &netlist->instances[i]))
            continue;
        INSTANCE_EACH_PIN(pin, netlist, &netlist->instances[i])
            pin->instance = kept;
        netlist->instances[kept++] = netlist->instances[i];
    }
    netlist->instance_count = kept;
}

void test_bench_make(struct netlist *netlist, const struct scan *scan, bool has_probes)
{
    const struct network *network = scan->network;
    int probes = 0;
    for (int i = 0; i < scan->chain_count && has_probes; i++)
        probes += scan->chains[i].length;
    netlist->top = "under_test";
    netlist->port_count = 0;
    int stimulus =
        add_bus(netlist, "stimulus", PIN_INPUT, network->input_count + has_probes + probes);
    int response = add_bus(netlist, "response", PIN_OUTPUT, network->output_count + probes);
    for (int i = 0; i < network->input_count; i++, stimulus++) {
        struct netlist_net *net = &netlist->nets[network->inputs[i].net];
        if (net->wire != NETLIST_NONE)
            netlist->wires[net->wire = stimulus].net = network->inputs[i].net;
    }
    for (int i = 0; i < network->output_count; i++)
        netlist->wires[response++].net = network->outputs[i].net;
    if (has_probes)
        add_probes(netlist, scan, stimulus, response);
    drop_supplies(netlist);
}
