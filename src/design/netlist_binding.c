#include "design/netlist_binding.h"

#include "base/str.h"
#include "design/array.h"

#include <math.h>

#define MAX_DEPTH 256
#define MAX_BITS 2e8

struct binder {
    struct netlist *netlist;
    const struct library *library;
    struct error *err;
    struct binding *bindings;
};

static void add_terminal(struct binder *binder, struct binding *binding, struct terminal terminal)
{
    name_table_add(&binding->names, &binder->netlist->arena, terminal.name, strlen(terminal.name))
        ->value = binding->terminal_count;
    APPEND(binding->terminals, binding->terminal_count) = terminal;
}

static void bind_cell(struct binder *binder, struct binding *binding, const struct cell *cell)
{
    binding->cell = cell;
    CELL_EACH_PIN(pin, cell) {
        if (pin->direction != PIN_INTERNAL)
            add_terminal(binder, binding,
                         (struct terminal){pin->name, (int)fmin(binding->bits, MAX_BITS), pin->from,
                                           pin->to});
        binding->bits += range_width(pin->from, pin->to);
    }
}

/* An empty module that should drive something stands for a cell that is described elsewhere. */
static bool is_stub(const struct verilog_module *module)
{
    bool drives = false;
    for (int i = 0; i < module->port_count; i++)
        drives |= module->wires[module->ports[i]].direction != PIN_INPUT;
    return drives && !module->fault && !module->instance_count && !module->assignment_count;
}

static const struct cell *make_black_box(struct arena *arena, const struct verilog_type *type)
{
    struct cell *cell = ARENA_NEW(arena, struct cell, 1);
    cell->name = type->name;
    for (int i = type->module ? type->module->port_count : 0; i--;) {
        const struct verilog_wire *port = &type->module->wires[type->module->ports[i]];
        struct pin *pin = ARENA_NEW(arena, struct pin, 1);
        *pin = (struct pin){port->name,   port->direction ?: PIN_INOUT,
                            port->is_bus, port->left,
                            port->right,  .next = cell->pins};
        cell->pins = pin;
    }
    return cell;
}

static bool bind_module(struct binder *binder, struct binding *binding,
                        const struct verilog_module *module, int depth);

static bool bind_instance(struct binder *binder, const struct verilog_module *module,
                          const struct verilog_instance *instance, int depth)
{
    const struct verilog_type *type = &binder->netlist->source.types[instance->type];
    struct binding *binding = &binder->bindings[instance->type];
    if (binding->is_open)
        return FAIL_AT(binder, module, instance->line, "%.200s contains itself", type->name);
    if (depth + binding->depth >= MAX_DEPTH)
        return FAIL_AT(binder, module, instance->line, "modules are nested more than %d deep",
                       MAX_DEPTH);
    if (binding->cell || binding->module)
        return true;
    const struct cell *cell = library_cell(binder->library, type->name);
    if (!cell && type->module && !is_stub(type->module))
        return bind_module(binder, binding, type->module, depth + 1);
    binding->is_black_box = !cell;
    bind_cell(binder, binding, cell ?: make_black_box(&binder->netlist->arena, type));
    return true;
}

/* Finds what each instance below a module is, and how large the flat netlist will be. */
static bool bind_module(struct binder *binder, struct binding *binding,
                        const struct verilog_module *module, int depth)
{
    if (module->fault)
        return FAIL(binder->err, E_ARGUMENT_ERROR, "%s", module->fault);
    *binding = (struct binding){.module = module, .is_open = true, .bits = module->bit_count};
    for (int i = 0; i < module->port_count; i++) {
        const struct verilog_wire *port = &module->wires[module->ports[i]];
        add_terminal(binder, binding,
                     (struct terminal){port->name, port->first_bit, port->left, port->right});
    }
    for (int i = 0; i < module->term_count; i++)
        binding->bits += range_width(module->terms[i].left, module->terms[i].right);
    for (int i = 0; i < module->instance_count; i++) {
        const struct binding *inner = &binder->bindings[module->instances[i].type];
        if (!bind_instance(binder, module, &module->instances[i], depth))
            return false;
        binding->bits += 1 + inner->bits;
        binding->depth = inner->depth < binding->depth ? binding->depth : inner->depth + 1;
    }
    binding->is_open = false;
    return binding->bits <= MAX_BITS ||
           FAIL_AT(binder, module, module->line, "%.200s has more than %.0f wires and pins",
                   module->name, MAX_BITS);
}

struct binding *bindings_make(struct netlist *netlist, const struct library *library, int top,
                              struct error *err)
{
    struct binding *bindings = xcalloc((size_t)netlist->source.type_count, sizeof *bindings);
    if (bind_module(&(struct binder){netlist, library, err, bindings}, &bindings[top],
                    netlist->source.types[top].module, 0))
        return bindings;
    bindings_free(bindings, netlist);
    return NULL;
}

void bindings_free(struct binding *bindings, const struct netlist *netlist)
{
    for (int i = 0; i < netlist->source.type_count; i++) {
        free(bindings[i].terminals);
        name_table_free(&bindings[i].names);
    }
    free(bindings);
}

bool binding_find_terminal(const struct binding *binding, const char *name, struct terminal *found)
{
    int index = name_table_find(&binding->names, name);
    const char *bracket = index < 0 ? strrchr(name, '[') : NULL;
    AUTO_FREE char *bus = bracket ? xstrndup(name, (size_t)(bracket - name)) : NULL;
    if (index < 0 && (!bus || (index = name_table_find(&binding->names, bus)) < 0))
        return false;
    *found = binding->terminals[index];
    if (!bus)
        return true;
    char *end;
    long left = strtol(bracket + 1, &end, 10),
         right = *end == ':' ? strtol(end + 1, &end, 10) : left;
    bool fits = found->left > found->right
                    ? found->left >= left && left >= right && right >= found->right
                    : found->left <= left && left <= right && right <= found->right;
    if (!fits || !str_eq(end, "]"))
        return false;
    *found =
        (struct terminal){name, found->first + abs((int)left - found->left), (int)left, (int)right};
    return true;
}
