/* Names and edits of a linked netlist. */
#include "design/netlist.h"

#include "base/str.h"
#include "design/array.h"

bool netlist_read(struct netlist *netlist, const char *path, struct error *err)
{
    return verilog_read(&netlist->source, path, err);
}

void netlist_free(struct netlist *netlist)
{
    free(netlist->scopes);
    free(netlist->wires);
    free(netlist->nets);
    free(netlist->instances);
    free(netlist->pins);
    free(netlist->ports);
    verilog_free(&netlist->source);
    arena_free(&netlist->arena);
    *netlist = (struct netlist){0};
}

void netlist_path(struct buf *out, const struct netlist *netlist, int scope, const char *name,
                  char separator)
{
    if (scope > 0) {
        const struct netlist_scope *outer = &netlist->scopes[scope];
        netlist_path(out, netlist, outer->parent, outer->name, separator);
        buf_putc(out, separator);
    }
    buf_puts(out, name);
}

void netlist_wire_path(struct buf *out, const struct netlist *netlist, int wire, char separator)
{
    const struct netlist_wire *bit = &netlist->wires[wire];
    netlist_path(out, netlist, bit->scope, bit->name, separator);
    if (bit->is_bus)
        buf_printf(out, "[%d]", bit->bit);
}

struct netlist_pin *netlist_find_pin(const struct netlist *netlist,
                                     const struct netlist_instance *instance, const char *name)
{
    INSTANCE_EACH_PIN(pin, netlist, instance)
        if (str_eq(pin->pin->name, name))
            return pin;
    return NULL;
}

int netlist_add_net(struct netlist *netlist, int scope, const char *name)
{
    APPEND(netlist->wires, netlist->wire_count) = (struct netlist_wire){
        arena_text(&netlist->arena, name, strlen(name)), scope, netlist->net_count};
    APPEND(netlist->nets, netlist->net_count) =
        (struct netlist_net){netlist->wire_count - 1, NETLIST_NONE, NETLIST_NONE};
    return netlist->net_count - 1;
}

int netlist_add_pin(struct netlist *netlist, const struct pin *pin)
{
    int first = netlist->pin_count, width = range_width(pin->from, pin->to);
    for (int i = 0; i < width; i++)
        APPEND(netlist->pins, netlist->pin_count) =
            (struct netlist_pin){pin,
                                 range_bit(pin->from, pin->to, i),
                                 netlist->instance_count - 1,
                                 NETLIST_NONE,
                                 NETLIST_NONE,
                                 NETLIST_NONE,
                                 NETLIST_NONE};
    netlist->instances[netlist->instance_count - 1].pin_count += width;
    return first;
}

int netlist_add_instance(struct netlist *netlist, int scope, const char *name,
                         const struct cell *cell)
{
    APPEND(netlist->instances, netlist->instance_count) = (struct netlist_instance){
        arena_text(&netlist->arena, name, strlen(name)), cell, scope, netlist->pin_count};
    CELL_EACH_PIN(pin, cell)
        netlist_add_pin(netlist, pin);
    return netlist->instance_count - 1;
}

int netlist_add_port(struct netlist *netlist, struct netlist_port port)
{
    port.first_wire = netlist->wire_count;
    port.width = range_width(port.left, port.right);
    for (int i = 0; i < port.width; i++) {
        int net = netlist_add_net(netlist, 0, port.name);
        netlist->nets[net].is_input = port.direction != PIN_OUTPUT;
        netlist->nets[net].is_output = port.direction != PIN_INPUT;
        netlist->wires[port.first_wire + i].is_bus = port.is_bus;
        netlist->wires[port.first_wire + i].bit = range_bit(port.left, port.right, i);
    }
    port.name = netlist->wires[port.first_wire].name;
    APPEND(netlist->ports, netlist->port_count) = port;
    return netlist->port_count - 1;
}

static void disconnect(struct netlist *netlist, const struct netlist_pin *pin)
{
    struct netlist_net *net = &netlist->nets[pin->net];
    *(pin->previous == NETLIST_NONE ? &net->first_pin : &netlist->pins[pin->previous].next) =
        pin->next;
    if (pin->next != NETLIST_NONE)
        netlist->pins[pin->next].previous = pin->previous;
    if (pin->pin->direction != PIN_OUTPUT)
        return;
    net->driver = --net->driver_count ? net->first_pin : NETLIST_NONE;
    while (net->driver != NETLIST_NONE && netlist->pins[net->driver].pin->direction != PIN_OUTPUT)
        net->driver = netlist->pins[net->driver].next;
}

void netlist_connect(struct netlist *netlist, int pin, int net)
{
    struct netlist_pin *moved = &netlist->pins[pin];
    if (moved->net != NETLIST_NONE)
        disconnect(netlist, moved);
    moved->net = net;
    moved->wire = moved->previous = moved->next = NETLIST_NONE;
    if (net == NETLIST_NONE)
        return;
    struct netlist_net *joined = &netlist->nets[net];
    moved->wire = joined->wire;
    moved->next = joined->first_pin;
    if (moved->next != NETLIST_NONE)
        netlist->pins[moved->next].previous = pin;
    joined->first_pin = pin;
    if (moved->pin->direction == PIN_OUTPUT) {
        joined->driver = pin;
        joined->driver_count++;
    }
}
