/* Makes each flip-flop one of the library's scan cells. Where the library has no such cell, it gets
 * a multiplexer before it, built from whatever gates there are. */
#include "atpg/scan.h"
#include "atpg/scan_cell.h"
#include "base/str.h"
#include "design/array.h"

#define ENABLE_FANOUT 12
#define MAX_INPUTS 3

enum function {
    BUFFER,
    NOT,
    AND,
    OR,
    MUX, /* of select, high and low */
    FUNCTION_COUNT
};

/* Bit r of `table` is the value when input i is bit i of r. */
static const struct {
    const char *name;
    unsigned input_count, table;
} functions[] = {[BUFFER] = {"buffer", 1, 0x2},
                 [NOT] = {"inverter", 1, 0x1},
                 [AND] = {"AND gate", 2, 0x8},
                 [OR] = {"OR gate", 2, 0xE},
                 [MUX] = {"multiplexer", 3, 0xD8}};

/* A cell, with its pins in the order of a function's inputs. */
struct choice {
    const struct cell *cell;
    const struct pin *output;
    struct logic_inputs inputs;
};

struct builder {
    struct netlist *netlist;
    const struct cell_rules *rules;
    struct stand_in {
        const struct cell *plain, *scan_cell;
    } * stand_ins;
    int stand_in_count;
    struct choice choices[FUNCTION_COUNT][2]; /* the second has the opposite output */
    const char *missing;                      /* the first function that could not be built */
};

static bool fits(struct choice *choice, enum function function, bool inverted)
{
    static const unsigned orders[][MAX_INPUTS] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                                  {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    const struct logic_inputs pins = choice->inputs;
    for (size_t i = 0; i < (function == MUX ? COUNT(orders) : 1); i++) {
        bool is_same = pins.count == functions[function].input_count;
        for (int k = 0; k < MAX_INPUTS; k++)
            choice->inputs.names[k] = pins.names[orders[i][k]];
        for (unsigned row = 0; is_same && row < 1U << pins.count; row++)
            is_same = logic_value(choice->output->function, &choice->inputs, row) ==
                      ((functions[function].table >> row & 1) != inverted);
        if (is_same)
            return true;
    }
    return false;
}

static bool is_smaller(const struct cell *cell, const struct cell *other)
{
    return !other || cell->area < other->area ||
           (cell->area == other->area && strcmp(cell->name, other->name) < 0);
}

static void choose_cells(struct builder *builder, const struct cell_rules *rules)
{
    LIBRARY_EACH(cell, rules->library) {
        struct choice found = {cell};
        if (!cell_gate_inputs(cell, &found.inputs) || cell_count_pins(cell, PIN_OUTPUT) != 1 ||
            cell_unfit(rules, cell))
            continue;
        for (found.output = cell->pins; found.output->direction != PIN_OUTPUT;)
            found.output = found.output->next;
        for (enum function function = 0; function < FUNCTION_COUNT; function++)
            for (int inverted = 0; inverted < 2; inverted++) {
                struct choice choice = found, *best = &builder->choices[function][inverted];
                if (fits(&choice, function, inverted) && is_smaller(cell, best->cell))
                    *best = choice;
            }
    }
}

static int add_net(struct netlist *netlist)
{
    AUTO_FREE char *name = xasprintf("scan_n%d", netlist->net_count);
    return netlist_add_net(netlist, 0, name);
}

static void connect_pin(struct netlist *netlist, int instance, const char *name, int net)
{
    struct netlist_pin *pin = netlist_find_pin(netlist, &netlist->instances[instance], name);
    netlist_connect(netlist, (int)(pin - netlist->pins), net);
}

static int add_cell(struct netlist *netlist, const struct choice *choice, const int *inputs,
                    int output)
{
    AUTO_FREE char *name = xasprintf("scan_g%d", netlist->instance_count);
    int instance = netlist_add_instance(netlist, 0, name, choice->cell);
    for (unsigned i = 0; i < choice->inputs.count; i++)
        connect_pin(netlist, instance, choice->inputs.names[i], inputs[i]);
    output = output == NETLIST_NONE ? add_net(netlist) : output;
    connect_pin(netlist, instance, choice->output->name, output);
    return output;
}

/* Adds a gate that drives `output`, and gives that net. */
#define GATE_TO(output, builder, function, ...) \
    add_function(builder, function, (int[MAX_INPUTS]){__VA_ARGS__}, output)
#define GATE(...) GATE_TO(NETLIST_NONE, __VA_ARGS__)

static int add_function(struct builder *builder, enum function function, const int *inputs,
                        int output)
{
    const struct choice *choices = builder->choices[function];
    bool can_invert = builder->choices[NOT][false].cell;
    if (choices[false].cell)
        return add_cell(builder->netlist, &choices[false], inputs, output);
    if (can_invert && choices[true].cell)
        return GATE_TO(output, builder, NOT,
                       add_cell(builder->netlist, &choices[true], inputs, NETLIST_NONE));
    if (can_invert && function == MUX) {
        int when_low = GATE(builder, AND, GATE(builder, NOT, inputs[0]), inputs[2]);
        int when_high = GATE(builder, AND, inputs[0], inputs[1]);
        return GATE_TO(output, builder, OR, when_high, when_low);
    }
    builder->missing = builder->missing ?: functions[function].name;
    return NETLIST_NONE;
}

/* The net for each of `count` loads, through a tree of buffers. The caller frees them. */
static int *fan_out(struct builder *builder, int net, int count)
{
    int *copies = xcalloc((size_t)count, sizeof *copies);
    AUTO_FREE int *parents =
        count > ENABLE_FANOUT ? fan_out(builder, net, (count + ENABLE_FANOUT - 1) / ENABLE_FANOUT)
                              : NULL;
    for (int i = 0; i < count; i++) {
        if (parents && i % ENABLE_FANOUT == 0)
            net = GATE(builder, BUFFER, parents[i / ENABLE_FANOUT]);
        copies[i] = net;
    }
    return copies;
}

static bool add_port(struct netlist *netlist, const char *name, enum direction direction, int width,
                     struct error *err)
{
    bool is_taken = false;
    for (int i = 0; i < netlist->wire_count; i++)
        is_taken |= !netlist->wires[i].scope && str_eq(netlist->wires[i].name, name);
    for (int i = 0; i < netlist->instance_count; i++)
        is_taken |= !netlist->instances[i].scope && str_eq(netlist->instances[i].name, name);
    if (is_taken)
        return FAIL(err, E_ARGUMENT_ERROR,
                    "the design already has something named %s; choose another name", name);
    netlist_add_port(netlist, (struct netlist_port){name, direction, width > 1, width - 1});
    return true;
}

/* The net of an input, which is added if need be. NETLIST_NONE on failure. */
static int input_named(struct netlist *netlist, const char *name, struct error *err)
{
    if (!scan_port(netlist, name, PIN_INPUT) && !add_port(netlist, name, PIN_INPUT, 1, err))
        return NETLIST_NONE;
    return scan_port_net(netlist, scan_port(netlist, name, PIN_INPUT), 0);
}

static bool rests_off(const struct scan *scan, struct pin_literal reset)
{
    struct source source = network_source(scan->network, scan->trace, reset);
    if (source.net <= NET_ZERO)
        return source.net == NET_ZERO && !source.inverted;
    return scan->idle[source.net] == source.inverted && !scan->is_clock[source.net];
}

/* A reset that no port can hold off is held off by the test mode, with one gate for each net. */
static bool control_resets(struct builder *builder, const struct scan *scan, const char *port,
                           struct error *err)
{
    struct netlist *netlist = builder->netlist;
    struct loose_reset {
        struct pin_literal reset;
        int gate;
    };
    AUTO_FREE struct loose_reset *loose = NULL;
    /* For each net from NETLIST_NONE on, and each polarity, the number of its gate from 1 on. */
    AUTO_FREE int *numbers = xcalloc(2 * ((size_t)netlist->net_count + 1), sizeof *numbers);
    int loose_count = 0, gate_count = 0;
    for (int i = 0; i < scan->flop_count * RESET_COUNT; i++) {
        struct pin_literal reset = scan->flops[i / RESET_COUNT].pins->resets[i % RESET_COUNT];
        if (reset.pin == NETLIST_NONE || rests_off(scan, reset))
            continue;
        int *number = &numbers[2 * (netlist->pins[reset.pin].net + 1) + reset.inverted];
        *number = *number ?: ++gate_count;
        APPEND(loose, loose_count) = (struct loose_reset){reset, *number - 1};
    }
    int test_mode = gate_count ? input_named(netlist, port, err) : NETLIST_NONE;
    if (test_mode == NETLIST_NONE)
        return !gate_count;
    AUTO_FREE int *nets = fan_out(builder, test_mode, gate_count);
    for (int i = 0, made = 0; i < loose_count; i++) {
        int net = netlist->pins[loose[i].reset.pin].net, *held = &nets[loose[i].gate];
        if (loose[i].gate == made) {
            *held = loose[i].reset.inverted ? GATE(builder, OR, net, *held)
                                            : GATE(builder, AND, net, GATE(builder, NOT, *held));
            made++;
        }
        netlist_connect(netlist, loose[i].reset.pin, *held);
    }
    return true;
}

/* The flops of one edge of one clock. A chain keeps to one, so that no skew can make it lose a bit.
 */
struct domain {
    const struct flop **flops;
    int flop_count, chain_count;
};

struct plan {
    struct domain *domains;
    int domain_count, chain_count;
};

static void plan_free(struct plan *plan)
{
    for (int i = 0; i < plan->domain_count; i++)
        free(plan->domains[i].flops);
    free(plan->domains);
}

static struct plan plan_chains(const struct scan *scan, int wanted)
{
    struct plan plan = {0};
    AUTO_FREE int *numbers =
        xcalloc(2 * (size_t)scan->network->netlist->net_count, sizeof *numbers);
    for (int i = 0; i < scan->flop_count; i++) {
        int *number = &numbers[2 * scan->flops[i].clock.net + scan->flops[i].clock.inverted];
        if (!*number || !plan.domains) {
            APPEND(plan.domains, plan.domain_count) = (struct domain){.chain_count = 1};
            *number = plan.domain_count;
        }
        struct domain *domain = &plan.domains[*number - 1];
        APPEND(domain->flops, domain->flop_count) = scan->flops[i].pins;
    }
    for (plan.chain_count = plan.domain_count;
         plan.chain_count < wanted && plan.chain_count < scan->flop_count; plan.chain_count++) {
        struct domain *longest = plan.domains;
        for (struct domain *domain = longest; domain < plan.domains + plan.domain_count; domain++)
            if ((long)domain->flop_count * longest->chain_count >
                (long)longest->flop_count * domain->chain_count)
                longest = domain;
        longest->chain_count++;
    }
    return plan;
}

static const struct cell *scan_cell_of(struct builder *builder, const struct cell *plain)
{
    for (int i = 0; i < builder->stand_in_count; i++)
        if (builder->stand_ins[i].plain == plain)
            return builder->stand_ins[i].scan_cell;
    const struct cell *found = scan_cell_for(builder->rules, plain);
    APPEND(builder->stand_ins, builder->stand_in_count) = (struct stand_in){plain, found};
    return found;
}

/* A design may use a scan cell's multiplexer for its own ends, and then keeps that use. */
static void connect_scan_cell(struct builder *builder, const struct flop *flop, int enable,
                              int previous)
{
    struct netlist *netlist = builder->netlist;
    int own = netlist->pins[flop->enable.pin].net;
    if (own > NET_ZERO) {
        previous = GATE(builder, MUX, enable, previous, netlist->pins[flop->scan_in.pin].net);
        enable = GATE(builder, OR, enable, own);
    }
    netlist_connect(netlist, flop->enable.pin, enable);
    netlist_connect(netlist, flop->scan_in.pin, previous);
}

/* Gives the flop's output, for the next one to take. */
static int stitch(struct builder *builder, struct flop pins, int enable, int previous)
{
    struct netlist *netlist = builder->netlist;
    struct flop *flop = &pins;
    const struct cell *scan_cell =
        flop->enable.pin == NETLIST_NONE
            ? scan_cell_of(builder, netlist->instances[flop->instance].cell)
            : NULL;
    if (scan_cell) {
        scan_cell_swap(netlist, flop->instance, scan_cell);
        flop_of(flop, netlist, flop->instance);
    }
    if (flop->enable.pin != NETLIST_NONE)
        connect_scan_cell(builder, flop, enable, previous);
    else
        netlist_connect(netlist, flop->data.pin,
                        GATE(builder, MUX, enable, previous, netlist->pins[flop->data.pin].net));
    if (netlist->pins[flop->outputs[0].pin].net == NETLIST_NONE)
        netlist_connect(netlist, flop->outputs[0].pin, add_net(netlist));
    return netlist->pins[flop->outputs[0].pin].net;
}

static void stitch_all(struct builder *builder, const struct plan *plan,
                       const struct scan_ports *ports, const int *enables)
{
    const struct netlist *netlist = builder->netlist;
    const struct netlist_port *in = scan_port(netlist, ports->in, PIN_INPUT),
                              *out = scan_port(netlist, ports->out, PIN_OUTPUT);
    for (int i = 0, chain = 0; i < plan->domain_count; i++) {
        const struct domain *domain = &plan->domains[i];
        for (long k = 1, next = 0; k <= domain->chain_count; k++, chain++) {
            int net = scan_port_net(netlist, in, chain);
            while (next < k * domain->flop_count / domain->chain_count)
                net = stitch(builder, *domain->flops[next++], *enables++, net);
            GATE_TO(scan_port_net(netlist, out, chain), builder, BUFFER, net);
        }
    }
}

bool scan_insert(struct netlist *netlist, const struct cell_rules *rules,
                 const struct scan_ports *ports, int chains, struct error *err)
{
    AUTO_NETWORK(network);
    network_make(&network, netlist);
    struct scan scan = scan_survey(&network, network_trace(&network, NULL, 0));
    if (!scan.flop_count)
        return true;
    struct builder builder = {netlist, rules};
    choose_cells(&builder, rules);
    CLEANUP(plan_free) struct plan plan = plan_chains(&scan, chains);
    int enable = input_named(netlist, ports->enable, err);
    if (enable == NETLIST_NONE || !add_port(netlist, ports->in, PIN_INPUT, plan.chain_count, err) ||
        !add_port(netlist, ports->out, PIN_OUTPUT, plan.chain_count, err) ||
        !control_resets(&builder, &scan, ports->test_mode, err))
        return false;
    AUTO_FREE int *enables = fan_out(&builder, enable, scan.flop_count);
    stitch_all(&builder, &plan, ports, enables);
    free(builder.stand_ins);
    return !builder.missing ||
           FAIL(err, E_ARGUMENT_ERROR, "the library has no %s", builder.missing);
}
