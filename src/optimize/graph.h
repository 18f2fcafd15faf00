/* The netlist that the optimizer changes: flat, in arrays, with ports as gates of one pin.
 *
 * Numbers are never reused, and a net keeps its logical function for as long as it has a driver. So
 * the changes are simply the difference between the graph and a copy of it as it was. */
#pragma once

#include "optimize/model.h"

#define NONE (-1)

/* Each allows less than the one before. */
enum freedom {
    GATE_FREE,
    GATE_SIZE_ONLY,  /* it stays, and each pin keeps its signal */
    GATE_CELL_FIXED, /* so does its cell, but a buffer may come before a pin */
    GATE_UNTOUCHABLE,
};

struct gate {
    const struct model *model; /* NULL once it is removed */
    int first_pin;
    int scope; /* its module's instance. Pins are only ever joined within one. */
    enum freedom freedom;
};

struct gate_pin {
    int gate, net;
    int previous, next; /* on the net */
    int start, end;     /* its number among the start points and endpoints, or NONE */
    bool is_cut;        /* timing does not pass it, because it closes a loop */
};

struct net {
    int first_pin; /* of all its pins, drivers too */
    int driver;    /* the last of them that was connected, or NONE */
    int driver_count, sink_count;
    float max_capacitance, max_transition, max_fanout; /* by the constraints */
    bool is_frozen;                                    /* no pin may join or leave it */
    bool is_clock;
    bool is_open; /* it only stands in for the missing net of one pin */
};

struct graph {
    struct gate *gates;
    struct gate_pin *pins;
    struct net *nets;
    int gate_count, pin_count, net_count;
    struct net blank_net; /* what a new net starts as, with the limits of the whole design */
};

#define EACH_PIN_ON(pin_, graph, net) \
    for (int pin_ = (graph)->nets[net].first_pin; pin_ != NONE; pin_ = (graph)->pins[pin_].next)

#define GRAPH_EMPTY                                                     \
    {                                                                   \
        .blank_net = { NONE, NONE, 0, 0, NO_LIMIT, NO_LIMIT, NO_LIMIT } \
    }

/* Those that add give the new number, and may move the arrays. A new gate's pins are on no net. */
int graph_add_net(struct graph *graph);
int graph_add_gate(struct graph *graph, const struct model *model, int scope);
/* Moves a pin to a net, or with NONE off its net. */
void graph_connect(struct graph *graph, int pin, int net);
void graph_remove_gate(struct graph *graph, int gate);
void graph_restrict(struct graph *graph, int gate, enum freedom freedom);

/* Completes a graph that has been read: gives open pins their nets, follows the clocks from the
 * nets that are marked as such, and restricts the gates and nets that must not change. */
void graph_settle(struct graph *graph);
/* Fills `order` with the nets that have pins, each after those that it depends on, and gives their
 * count. It cuts any loop. */
int graph_order(struct graph *graph, int *order);

double graph_area(const struct graph *graph);
/* Replaces what `copy` held. */
void graph_copy(struct graph *copy, const struct graph *graph);
void graph_free(struct graph *graph);

static inline struct gate *gate_of(const struct graph *graph, int pin)
{
    return &graph->gates[graph->pins[pin].gate];
}

static inline const struct model_pin *model_pin_of(const struct graph *graph, int pin)
{
    const struct gate *gate = gate_of(graph, pin);
    return &gate->model->pins[pin - gate->first_pin];
}

static inline int net_at(const struct graph *graph, const struct gate *gate, int pin)
{
    return graph->pins[gate->first_pin + pin].net;
}

static inline bool gate_is_port(const struct gate *gate)
{
    return !*gate->model->name && gate->model->pin_count;
}

/* The one gate that drives a net, or NULL. */
static inline struct gate *driver_of(const struct graph *graph, int net)
{
    return graph->nets[net].driver_count == 1 ? gate_of(graph, graph->nets[net].driver) : NULL;
}

/* Whether it is a gate with one output that may be copied, replaced or removed in that scope. */
static inline bool gate_is_plain(const struct gate *gate, int scope)
{
    return gate && gate->freedom == GATE_FREE && gate->scope == scope &&
           gate->model->pin_count == gate->model->input_count + 1;
}

/* Whether a pin is a sink that may move to another net of that scope with the same signal. */
static inline bool pin_is_movable(const struct graph *graph, int pin, int scope)
{
    const struct gate *gate = gate_of(graph, pin);
    return gate->scope == scope && gate->freedom != GATE_UNTOUCHABLE &&
           pin - gate->first_pin < gate->model->input_count;
}
