/* A netlist as a logic network: gates in the order of their signals, and flip-flops. */
#pragma once

#include "atpg/cover.h"
#include "design/netlist.h"

struct gate {
    const struct cover *cover;
    int output, inputs[LOGIC_MAX_INPUTS]; /* nets */
    int pin;                              /* of the output */
};

/* A net or its opposite. The constants are NET_ZERO, inverted or not. */
struct source {
    int net;
    bool inverted;
};

/* A pin that is active low if it is inverted. `pin` is NETLIST_NONE where the cell has none. */
struct pin_literal {
    int pin;
    bool inverted;
};

enum reset {
    RESET_CLEAR,
    RESET_PRESET,
    RESET_COUNT
};

struct flop {
    int instance;
    struct pin_literal data, clock, resets[RESET_COUNT], outputs[2];
    struct pin_literal enable, scan_in; /* of a scan cell, which shifts while `enable` is high */
};

/* The pin by which a chain enters the flop. */
static inline struct pin_literal flop_shift_input(const struct flop *flop)
{
    return flop->scan_in.pin == NETLIST_NONE ? flop->data : flop->scan_in;
}

struct port_bit {
    const char *name;
    int wire, net;
};

/* It describes the netlist as it was when the network was made. */
struct network {
    const struct netlist *netlist;
    /* Each comes after those that it reads. There is none for a net that has several drivers, or
     * that a loop reaches. */
    struct gate *gates;
    struct flop *flops;
    struct port_bit *inputs, *outputs; /* by port, and then from the lowest number up */
    int gate_count, flop_count, input_count, output_count;
    /* By net. */
    const struct gate **gate_of;
    int *driver_counts; /* of pins that can drive it, and input ports */
    bool *is_input;
    struct arena arena; /* also for all that is made from the network */
};

#define AUTO_NETWORK(name) CLEANUP(network_free) struct network name = {0}
/* An array of `count` zeroed elements that lives as long as the network. */
#define NETWORK_NEW(network, type, count) ARENA_NEW(&(network)->arena, type, (size_t)(count))

void network_make(struct network *network, const struct netlist *netlist);
void network_free(struct network *network);

/* False unless the instance is a plain flip-flop or a scan cell. */
bool flop_of(struct flop *flop, const struct netlist *netlist, int instance);

/* Fill and taps have no signal, and count for nothing. */
bool instance_has_signals(const struct netlist *netlist, const struct netlist_instance *instance);
bool cell_has_state(const struct cell *cell);
/* The inputs of a cell that is a gate with no more than LOGIC_MAX_INPUTS of them. */
bool cell_gate_inputs(const struct cell *cell, struct logic_inputs *inputs);

static inline bool pin_can_drive(const struct netlist_pin *pin)
{
    return pin->pin->direction == PIN_OUTPUT || pin->pin->direction == PIN_INOUT;
}

/* For each net, the source that it only passes on while the given nets are high. */
const struct source *network_trace(struct network *network, const int *high, int high_count);
/* What makes a pin active, by such a trace. */
struct source network_source(const struct network *network, const struct source *trace,
                             struct pin_literal literal);
