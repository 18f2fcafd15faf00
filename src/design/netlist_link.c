/* Flattens modules into one netlist. Each bit of each scope becomes a wire; ports and assignments
 * join wires into sets, and at the end each set becomes a net. */
#include "base/str.h"
#include "design/array.h"
#include "design/netlist_binding.h"

/* The sets have the two constants, and then the wires. */
#define FIRST_WIRE_NODE 2

struct linker {
    struct netlist *netlist;
    struct error *err;
    struct binding *bindings;
    int *parents, node_count;
    struct buf bits; /* room to expand expressions */
};

/* The root of a set is its lowest node: a constant, or else a wire of the outermost scope. */
static int root_of(const struct linker *linker, int node)
{
    int *parents = linker->parents;
    while (parents[node] != node)
        node = parents[node] = parents[parents[node]];
    return node;
}

static bool join(struct linker *linker, const struct verilog_module *module, unsigned line,
                 int node, int other)
{
    if (node == NETLIST_NONE || other == NETLIST_NONE)
        return true;
    int a = root_of(linker, node), b = root_of(linker, other);
    if (a + b == NET_ZERO + NET_ONE) {
        AUTO_BUF(name);
        netlist_wire_path(&name, linker->netlist, node - FIRST_WIRE_NODE, '/');
        return FAIL_AT(linker, module, line, "the net %.200s is tied to both 0 and 1", name.data);
    }
    linker->parents[a > b ? a : b] = a > b ? b : a;
    return true;
}

/* A scope, while it is being filled. */
struct frame {
    const struct verilog_module *module;
    int scope, first_node;
};

static int node_of(const struct frame *frame, const struct verilog_term *bit)
{
    if (bit->wire < 0)
        return bit->wire == VERILOG_UNKNOWN ? NETLIST_NONE : bit->wire - VERILOG_ZERO;
    const struct verilog_wire *wire = &frame->module->wires[bit->wire];
    return frame->first_node + wire->first_bit + abs(bit->left - wire->left);
}

static struct verilog_term *room_for(struct linker *linker, int bits)
{
    return (void *)buf_room(&linker->bits, (size_t)bits * sizeof(struct verilog_term));
}

static bool is_supply_pin(const struct cell *cell, const char *name)
{
    static const char *const prefixes[] = {"vdd",  "vss",  "vcc", "gnd",
                                           "vgnd", "vpwr", "vpb", "vnb"};
    for (size_t i = 0; i < COUNT(prefixes); i++)
        if (strncasecmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    if (cell->group)
        LIBERTY_EACH(pin, cell->group, "pg_pin")
            if (str_eq(pin->values[0], name))
                return true;
    return false;
}

/* Gives the last instance a pin that its cell does not describe. */
static struct terminal add_extra_pin(struct netlist *netlist, const char *name, int width,
                                     enum direction direction)
{
    struct pin *pin = ARENA_NEW(&netlist->arena, struct pin, 1);
    *pin = (struct pin){name, direction, width > 1, width > 1 ? width - 1 : 0};
    int first = netlist_add_pin(netlist, pin);
    return (struct terminal){
        name, first - netlist->instances[netlist->instance_count - 1].first_pin, pin->from};
}

static bool terminal_of(struct linker *linker, const struct verilog_module *module,
                        const struct verilog_instance *instance, int position,
                        struct terminal *terminal)
{
    struct netlist *netlist = linker->netlist;
    const struct binding *binding = &linker->bindings[instance->type];
    const struct verilog_type *type = &netlist->source.types[instance->type];
    const struct verilog_connection *connection =
        &module->connections[instance->first_connection + position];
    const char *name = connection->pin;
    bool is_supply = false, is_found = name ? binding_find_terminal(binding, name, terminal)
                                            : position < binding->terminal_count;
    if (is_found && !name)
        *terminal = binding->terminals[position];
    if (name && binding->cell && (!is_found || binding->is_black_box))
        is_supply = is_supply_pin(binding->cell, name);
    if (binding->is_black_box && !is_supply && !netlist->allows_black_boxes)
        return FAIL_AT(linker, module, instance->line,
                       "no library has the cell %.200s of %.200s; give its library, or a "
                       "synthesized netlist",
                       type->name, instance->name);
    if (is_found)
        return true;
    if (is_supply || (binding->is_black_box && !type->module)) {
        *terminal = add_extra_pin(
            netlist, name ?: arena_printf(&netlist->arena, "%d", position + 1),
            verilog_width(module, connection->value), is_supply ? PIN_INTERNAL : PIN_INOUT);
        return true;
    }
    return name ? FAIL_AT(linker, module, instance->line,
                          "%.200s connects %.200s, which is no pin of %.200s", instance->name, name,
                          type->name)
                : FAIL_AT(linker, module, instance->line,
                          "%.200s has more connections than %.200s has pins", instance->name,
                          type->name);
}

/* `first` is the first pin of a cell's instance, or the first node of a module's. Until the nets
 * are made, a pin's `net` holds a node. */
static bool connect_instance(struct linker *linker, const struct frame *frame,
                             const struct verilog_instance *instance, int first)
{
    const struct verilog_module *module = frame->module;
    bool is_cell = linker->bindings[instance->type].cell;
    for (int i = 0; i < instance->connection_count; i++) {
        struct verilog_expression value = module->connections[instance->first_connection + i].value;
        struct terminal terminal;
        if (!terminal_of(linker, module, instance, i, &terminal))
            return false;
        int width = value.count ? range_width(terminal.left, terminal.right) : 0;
        if (verilog_width(module, value) != width && !verilog_is_constant(module, value))
            return FAIL_AT(linker, module, instance->line,
                           "the pin %.200s of %.200s has a width of %d, but its net has %d",
                           terminal.name, instance->name, width, verilog_width(module, value));
        struct verilog_term *bits = room_for(linker, width);
        verilog_expand(module, value, bits, width);
        for (int k = 0; k < width; k++) {
            int node = node_of(frame, &bits[k]), at = first + terminal.first + k;
            if (is_cell && linker->netlist->pins[at].net != NETLIST_NONE)
                return FAIL_AT(linker, module, instance->line,
                               "the pin %.200s of %.200s is connected twice", terminal.name,
                               instance->name);
            if (is_cell)
                linker->netlist->pins[at].net = node;
            else if (!join(linker, module, instance->line, at, node))
                return false;
        }
    }
    return true;
}

static struct frame add_scope(struct linker *linker, struct netlist_scope scope)
{
    struct netlist *netlist = linker->netlist;
    struct frame frame = {scope.module, netlist->scope_count, linker->node_count};
    APPEND(netlist->scopes, netlist->scope_count) = scope;
    for (int i = 0; i < scope.module->wire_count; i++) {
        const struct verilog_wire *wire = &scope.module->wires[i];
        for (int k = 0; k < range_width(wire->left, wire->right); k++) {
            int node = linker->node_count;
            APPEND(linker->parents, linker->node_count) = node;
            APPEND(netlist->wires, netlist->wire_count) =
                (struct netlist_wire){wire->name, frame.scope, NETLIST_NONE,
                                      range_bit(wire->left, wire->right, k), wire->is_bus};
        }
    }
    return frame;
}

static bool fill_scope(struct linker *linker, const struct frame *frame)
{
    struct netlist *netlist = linker->netlist;
    const struct verilog_module *module = frame->module;
    for (int i = 0; i < module->assignment_count; i++) {
        const struct verilog_assignment *assignment = &module->assignments[i];
        int width = verilog_width(module, assignment->target);
        struct verilog_term *bits = room_for(linker, 2 * width);
        verilog_expand(module, assignment->target, bits, width);
        verilog_expand(module, assignment->source, bits + width, width);
        for (int k = 0; k < width; k++)
            if (!join(linker, module, assignment->line, node_of(frame, &bits[k]),
                      node_of(frame, &bits[width + k])))
                return false;
    }
    for (int i = 0; i < module->instance_count; i++) {
        const struct verilog_instance *instance = &module->instances[i];
        const struct binding *binding = &linker->bindings[instance->type];
        if (binding->cell) {
            int index = netlist_add_instance(netlist, frame->scope, instance->name, binding->cell);
            netlist->instances[index].line = instance->line;
            netlist->instances[index].is_black_box = binding->is_black_box;
            if (!connect_instance(linker, frame, instance, netlist->instances[index].first_pin))
                return false;
            continue;
        }
        struct frame inner = add_scope(
            linker, (struct netlist_scope){instance->name, frame->scope, binding->module});
        if (!connect_instance(linker, frame, instance, inner.first_node) ||
            !fill_scope(linker, &inner))
            return false;
    }
    return true;
}

static void add_ports(struct netlist *netlist, const struct verilog_module *top)
{
    for (int i = 0; i < top->port_count; i++) {
        const struct verilog_wire *wire = &top->wires[top->ports[i]];
        struct netlist_port port = {wire->name,
                                    wire->direction ?: PIN_INOUT,
                                    wire->is_bus,
                                    wire->left,
                                    wire->right,
                                    wire->first_bit,
                                    range_width(wire->left, wire->right)};
        APPEND(netlist->ports, netlist->port_count) = port;
        for (int bit = port.first_wire; bit < port.first_wire + port.width; bit++) {
            struct netlist_net *net = &netlist->nets[netlist->wires[bit].net];
            if (net->wire != NETLIST_NONE && !net->is_input &&
                (port.direction != PIN_OUTPUT || !net->is_output))
                net->wire = bit;
            net->is_input |= port.direction != PIN_OUTPUT;
            net->is_output |= port.direction != PIN_INPUT;
        }
    }
}

static void make_nets(const struct linker *linker)
{
    struct netlist *netlist = linker->netlist;
    for (int node = 0; node < linker->node_count; node++) {
        int root = root_of(linker, node), wire = node - FIRST_WIRE_NODE;
        if (root == node)
            APPEND(netlist->nets, netlist->net_count) =
                (struct netlist_net){wire < 0 ? NETLIST_NONE : wire, NETLIST_NONE, NETLIST_NONE};
        if (wire >= 0)
            netlist->wires[wire].net = root == node ? netlist->net_count - 1
                                       : root < FIRST_WIRE_NODE
                                           ? root
                                           : netlist->wires[root - FIRST_WIRE_NODE].net;
    }
    /* Backwards, so that each net lists its pins in the order of the text. */
    for (int i = netlist->pin_count; i--;) {
        int node = netlist->pins[i].net, wire = node - FIRST_WIRE_NODE;
        netlist->pins[i].net = NETLIST_NONE;
        netlist_connect(netlist, i, wire < 0 ? node : netlist->wires[wire].net);
        netlist->pins[i].wire = wire < 0 ? NETLIST_NONE : wire;
    }
    add_ports(netlist, netlist->scopes[0].module);
}

/* Gives the type, or -1. */
static int find_top(const struct verilog *source, const struct library *library, const char *name,
                    struct error *err)
{
    int top = -1, count = 0;
    for (int i = 0; i < source->type_count; i++) {
        const struct verilog_type *type = &source->types[i];
        if (type->module && (name ? str_eq(type->name, name)
                                  : !type->is_used && !library_cell(library, type->name))) {
            top = i;
            count++;
        }
    }
    const char *file = source->file_count ? source->files[0].name : "the netlist";
    if (count != 1 && name)
        error_set(err, E_ARGUMENT_ERROR, "%s has no module named %.200s", file, name);
    else if (count != 1)
        error_set(err, E_ARGUMENT_ERROR, "%s has %d modules that no other uses; name the top", file,
                  count);
    return count == 1 ? top : -1;
}

bool netlist_link(struct netlist *netlist, const struct library *library, const char *top,
                  struct error *err)
{
    int type = find_top(&netlist->source, library, top, err);
    struct linker linker = {netlist, err,
                            type < 0 ? NULL : bindings_make(netlist, library, type, err)};
    if (!linker.bindings)
        return false;
    const struct verilog_module *module = netlist->source.types[type].module;
    netlist->top = module->name;
    APPEND(linker.parents, linker.node_count) = NET_ZERO;
    APPEND(linker.parents, linker.node_count) = NET_ONE;
    struct frame frame = add_scope(&linker, (struct netlist_scope){"", NETLIST_NONE, module});
    bool linked = fill_scope(&linker, &frame);
    if (linked)
        make_nets(&linker);
    bindings_free(linker.bindings, netlist);
    free(linker.parents);
    buf_free(&linker.bits);
    return linked;
}
