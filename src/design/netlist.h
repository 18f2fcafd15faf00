/* A gate-level design, flattened to single bits and linked to a library. Things refer to each other
 * by their index in the netlist's arrays. Names are as the Verilog has them, without the backslash
 * and blank of an escaped name. The library must outlive the netlist. */
#pragma once

#include "design/library.h"
#include "design/verilog.h"

/* The first two nets are the constants. NETLIST_NONE stands for no net, pin, wire or scope. */
enum {
    NETLIST_NONE = -1,
    NET_ZERO,
    NET_ONE
};

/* One instance of a module. Scope 0 is the top, whose name is "". */
struct netlist_scope {
    const char *name;
    int parent;
    const struct verilog_module *module;
};

/* One bit of a wire or port, as one scope names it. */
struct netlist_wire {
    const char *name;
    int scope, net;
    int bit; /* its number, in a bus */
    bool is_bus;
};

/* All the wires that ports and assignments join. A constant x or z joins nothing, and the constant
 * nets have no naming wire. */
struct netlist_net {
    int wire;      /* the one that names it: an input, an output, or else one nearest to the top */
    int first_pin; /* of all its pins, drivers too; see NET_EACH_PIN */
    int driver;    /* one of the output pins on it, or NETLIST_NONE */
    int driver_count; /* how many output pins; inout pins and the top's ports are not counted */
    bool is_input, is_output; /* of the top; an inout port is both */
};

/* One bit of a pin of an instance. */
struct netlist_pin {
    const struct pin *pin;
    int bit; /* its number, in a bus */
    int instance;
    int net;  /* NETLIST_NONE when it is open, or tied to x or z */
    int wire; /* what the instance's own scope calls the net; NETLIST_NONE for a constant */
    int previous, next; /* on the net */
};

/* Its pins are all those of its cell, connected or not, in the cell's order, with a bus's bits from
 * `from` to `to`. Any supply pins that the Verilog connects follow, with direction PIN_INTERNAL. */
struct netlist_instance {
    const char *name;
    const struct cell *cell;
    int scope, first_pin, pin_count;
    unsigned line; /* in the file of its scope's module; 0 if it was added */
    /* No library has the cell, so the netlist made one up: it has no group, no header and no
     * functions. Its pins are PIN_INOUT unless an empty module declares them. */
    bool is_black_box;
};

/* A port of the top. Its bits are the wires from `first_wire` on, from `left` to `right`. */
struct netlist_port {
    const char *name;
    enum direction direction;
    bool is_bus;
    int left, right, first_wire, width;
};

struct netlist {
    const char *top;
    struct netlist_scope *scopes;
    struct netlist_wire *wires;
    struct netlist_net *nets;
    struct netlist_instance *instances;
    struct netlist_pin *pins;
    struct netlist_port *ports;
    int scope_count, wire_count, net_count, instance_count, pin_count, port_count;
    bool allows_black_boxes; /* see netlist_link() */
    struct verilog source;
    struct arena arena;
};

#define AUTO_NETLIST(name) CLEANUP(netlist_free) struct netlist name = {0}
/* Each of these declares `pin_` as a pointer to a struct netlist_pin. */
#define NET_EACH_PIN(pin_, netlist, net)                                                     \
    for (struct netlist_pin *pin_ = netlist_pin_at(netlist, (netlist)->nets[net].first_pin); \
         (pin_); (pin_) = netlist_pin_at(netlist, (pin_)->next))
#define INSTANCE_EACH_PIN(pin_, netlist, instance)                           \
    for (struct netlist_pin *pin_ = (netlist)->pins + (instance)->first_pin; \
         (pin_) < (netlist)->pins + (instance)->first_pin + (instance)->pin_count; (pin_)++)

static inline struct netlist_pin *netlist_pin_at(const struct netlist *netlist, int pin)
{
    return pin == NETLIST_NONE ? NULL : &netlist->pins[pin];
}

/* Adds a file's modules; the file may be gzipped. Then link, once. A failure of either names file,
 * line and cause, and leaves a netlist fit only to free. */
bool netlist_read(struct netlist *netlist, const char *path, struct error *err);
/* Flattens the module `top`, or with NULL the only one that no other uses. A library's cell goes
 * before a module of its name. A cell that no library has is a fault, unless it is connected only
 * to supplies, as fill is, or `allows_black_boxes` has been set. */
bool netlist_link(struct netlist *netlist, const struct library *library, const char *top,
                  struct error *err);
void netlist_free(struct netlist *netlist);

/* Fails, with names and lines, if a net has drivers that can fight. Three-state and inout pins may
 * share a net, and so may drivers that always agree, such as the parallel buffers of a clock mesh.
 */
bool netlist_check_drivers(const struct netlist *netlist, struct error *err);

/* Add a hierarchical name to `out`, such as "core/alu/sum[3]" with the separator '/'. */
void netlist_path(struct buf *out, const struct netlist *netlist, int scope, const char *name,
                  char separator);
void netlist_wire_path(struct buf *out, const struct netlist *netlist, int wire, char separator);

/* The instance's pin of that name (a bus's first bit), or NULL. */
struct netlist_pin *netlist_find_pin(const struct netlist *netlist,
                                     const struct netlist_instance *instance, const char *name);

/* Edits. Those that add give the new index, copy the name, and may move the arrays. */
int netlist_add_net(struct netlist *netlist, int scope, const char *name);
/* Its pins are open. */
int netlist_add_instance(struct netlist *netlist, int scope, const char *name,
                         const struct cell *cell);
/* Gives the last instance one more pin, such as a supply pin, and returns its first bit. */
int netlist_add_pin(struct netlist *netlist, const struct pin *pin);
/* Each bit is on a new net. */
int netlist_add_port(struct netlist *netlist, struct netlist_port port);
/* Moves a pin to `net`, which may be NETLIST_NONE. The pin's `wire` becomes the net's. */
void netlist_connect(struct netlist *netlist, int pin, int net);

/* One flat module. Hierarchical names are joined with dots, as Yosys joins them, and a name that
 * would be used twice gets a suffix. */
void netlist_write(struct buf *out, const struct netlist *netlist);
