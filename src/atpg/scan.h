/* Scan chains. They are always traced in the netlist, also those that were just put there. */
#pragma once

#include "atpg/network.h"
#include "design/cell_use.h"

/* What an input has in place of a resting level, if it is no clock, reset or test mode. */
#define SCAN_FREE (-1)

/* The names of the ports. */
struct scan_ports {
    const char *enable, *in, *out, *test_mode;
};

/* A flip-flop that a port clocks. */
struct scan_flop {
    const struct flop *pins;
    struct source clock; /* inverted if it takes the port's falling edge */
    bool is_scanned;
    bool inverted; /* it holds the opposite of what its chain's output will show */
};

struct scan_chain {
    const struct port_bit *in, *out; /* `in` is NULL if the chain is broken */
    struct scan_flop **flops;        /* from the output back */
    int length;
    bool inverted;
};

struct scan {
    struct network *network;
    const struct source *trace; /* while the chains shift */
    struct scan_flop *flops;
    struct scan_chain *chains;
    int flop_count, chain_count;
    int enable;     /* a net, or NETLIST_NONE */
    int *test_mode; /* nets */
    int test_mode_count;
    /* By net. */
    int *idle; /* the resting level of a port, such that most registers act as it leaves it */
    bool *is_clock;
};

/* Finds the flops, clocks and resting levels by a trace, and no chains. */
struct scan scan_survey(struct network *network, const struct source *trace);
/* Finds the chains too. It fails if there are flops, and a port is missing. */
bool scan_find(struct scan *scan, struct network *network, const struct scan_ports *ports,
               struct error *err);
/* The port with that name and direction, or NULL. */
const struct netlist_port *scan_port(const struct netlist *netlist, const char *name,
                                     enum direction direction);
/* The net of a port's bit, counted from its right. */
int scan_port_net(const struct netlist *netlist, const struct netlist_port *port, int bit);

/* Puts the flops that ports clock on `chains` chains, or on more if there are more clock edges. */
bool scan_insert(struct netlist *netlist, const struct cell_rules *rules,
                 const struct scan_ports *ports, int chains, struct error *err);
