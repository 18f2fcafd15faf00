/* The first step of linking: which cell or module each name of a type stands for. */
#pragma once

#include "design/netlist.h"

/* A pin of a cell or a port of a module. `first` is where its bits start, in an instance. */
struct terminal {
    const char *name;
    int first, left, right;
};

/* What the instances of one type are. Neither `cell` nor `module` is set until one is met. */
struct binding {
    const struct cell *cell;
    const struct verilog_module *module;
    bool is_black_box, is_open;
    double bits; /* how many wires and pins one instance makes */
    int depth;   /* how many levels of modules it has */
    struct terminal *terminals;
    int terminal_count;
    struct name_table names;
};

/* Sets an error at a line of a module, in the `err` of `holder`. */
#define FAIL_AT(holder, module, line, format, ...) \
    FAIL((holder)->err, E_ARGUMENT_ERROR, "%s:%u: " format, (module)->file, line, ##__VA_ARGS__)

/* One for each type of the netlist's source, of which those below `top` are filled. It fails on a
 * module with a fault, and on a hierarchy that is endless or too large. */
struct binding *bindings_make(struct netlist *netlist, const struct library *library, int top,
                              struct error *err);
void bindings_free(struct binding *bindings, const struct netlist *netlist);

/* The pin that a name gives, or the bits of one that "name[3]" or "name[3:0]" gives. */
bool binding_find_terminal(const struct binding *binding, const char *name, struct terminal *found);
