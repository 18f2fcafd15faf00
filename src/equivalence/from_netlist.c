#include "base/str.h"
#include "equivalence/instance.h"
#include "equivalence/readers.h"

struct reader {
    struct circuit *circuit;
    const struct netlist *netlist;
    const struct circuit *model;
    lit *nets;
    const char **prefixes, **paths;          /* by scope: as users know it, and in Verilog */
    const struct netlist_instance *instance; /* the one being read */
};

static lit net_at_pin(const struct instance *instance, const struct pin *pin, int position)
{
    const struct reader *reader = instance->context;
    int width = pin->is_bus ? range_width(pin->from, pin->to) : 1;
    INSTANCE_EACH_PIN(first, reader->netlist, reader->instance)
        if (first->pin == pin) {
            int net = first[width - 1 - position].net;
            return net == NETLIST_NONE ? LIT_NONE : reader->nets[net];
        }
    return LIT_NONE;
}

static const char *join_path(const struct reader *reader, int scope, const char *name,
                             const char *end)
{
    AUTO_BUF(path);
    buf_puts(&path, reader->paths[scope]);
    verilog_write_name(&path, name);
    return arena_printf(reader->circuit->arena, "%s%s", path.data, end);
}

static const struct terminal *find_model(const struct reader *reader, const char *type,
                                         const char *pin)
{
    if (reader->model)
        VECTOR_EACH(terminal, reader->model->terminals)
            if (str_eq(terminal->box_type, type) && str_eq(terminal->name, pin))
                return terminal;
    return NULL;
}

/* Such a cell with no pins connected, like a tap or a filler, can do nothing. */
static void add_unknown_cell(const struct reader *reader, const struct instance *instance)
{
    INSTANCE_EACH_PIN(bit, reader->netlist, reader->instance) {
        const struct pin *pin = bit->pin;
        const struct terminal *model = find_model(reader, instance->cell->name, pin->name);
        if (bit->net == NETLIST_NONE)
            continue;
        if (!model) {
            circuit_give_up(reader->circuit, "has a cell that the prover has no model of: %s",
                            instance->cell->name);
            return;
        }
        struct terminal terminal = *model;
        terminal.box = instance->name;
        terminal.box_path = instance->path;
        terminal.bit = bit->bit;
        terminal.position = pin->is_bus ? abs(bit->bit - pin->to) : 0;
        terminal.value = reader->nets[bit->net];
        circuit_add_terminal(reader->circuit, terminal);
    }
}

static void add_instance(struct reader *reader, const struct netlist_instance *source)
{
    struct instance instance = {source->cell, .net_at = net_at_pin, reader};
    if (source->cell->storage || !source->cell->has_model) {
        instance.name = arena_printf(reader->circuit->arena, "%s%s",
                                     reader->prefixes[source->scope], source->name);
        instance.path = join_path(reader, source->scope, source->name, "");
    }
    reader->instance = source;
    if (source->is_black_box)
        add_unknown_cell(reader, &instance);
    else
        instance_add(reader->circuit, &instance);
}

static void add_port(const struct reader *reader, const struct netlist_port *port)
{
    for (int i = 0; i < port->width; i++) {
        const struct netlist_wire *wire =
            &reader->netlist->wires[port->first_wire + port->width - 1 - i];
        struct terminal terminal = {.name = port->name, port->width > 1, wire->bit, i, port->width};
        terminal.is_given = port->direction != PIN_OUTPUT;
        terminal.is_observed = port->direction != PIN_INPUT;
        terminal.value = reader->nets[wire->net];
        circuit_add_terminal(reader->circuit, terminal);
    }
}

void circuit_from_netlist(struct circuit *circuit, const struct netlist *netlist,
                          const json_t *ignored, const struct circuit *model)
{
    AUTO_FREE lit *nets = xcalloc((size_t)netlist->net_count, sizeof *nets);
    AUTO_FREE const char **prefixes = xcalloc((size_t)netlist->scope_count, sizeof *prefixes);
    AUTO_FREE const char **paths = xcalloc((size_t)netlist->scope_count, sizeof *paths);
    struct reader reader = {circuit, netlist, model, nets, prefixes, paths};
    for (int i = 0; i < netlist->net_count; i++)
        nets[i] = i == NET_ZERO ? LIT_FALSE : i == NET_ONE ? LIT_TRUE : circuit_net(circuit);
    prefixes[0] = paths[0] = "";
    for (int i = 1; i < netlist->scope_count; i++) {
        const struct netlist_scope *scope = &netlist->scopes[i];
        prefixes[i] = arena_printf(circuit->arena, "%s%s/", prefixes[scope->parent], scope->name);
        paths[i] = join_path(&reader, scope->parent, scope->name, ".");
    }
    for (int i = 0; i < netlist->port_count; i++)
        add_port(&reader, &netlist->ports[i]);
    for (int i = 0; i < netlist->instance_count; i++)
        if (!json_has_text(ignored, netlist->instances[i].cell->name))
            add_instance(&reader, &netlist->instances[i]);
    for (int i = 0; i < netlist->wire_count; i++) {
        const struct netlist_wire *wire = &netlist->wires[i];
        VECTOR_ADD(circuit->labels, {LABEL_WIRE, nets[wire->net], prefixes[wire->scope], wire->name,
                                     wire->is_bus, wire->bit});
    }
    circuit_finish(circuit);
}
