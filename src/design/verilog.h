/* The syntax of gate-level Verilog: modules of wires, assignments and instances. design/netlist.h
 * gives it meaning. */
#pragma once

#include "design/library.h"
#include "design/name_table.h"

#define VERILOG_MAX_WIDTH (1 << 20)

struct verilog_wire {
    const char *name;
    enum direction direction; /* PIN_INTERNAL unless it is declared as a port */
    bool is_bus, is_declared, is_supply;
    int left, right;
    int first_bit; /* where `left` is among all the module's bits */
};

/* What a term has in place of a wire, when it is a constant. */
enum {
    VERILOG_UNKNOWN = -3,
    VERILOG_ZERO,
    VERILOG_ONE
};

/* The bits `left` to `right` of a wire, or that many bits of one constant value. */
struct verilog_term {
    int wire, left, right;
    unsigned line;
    bool has_select;
};

/* A run of the module's terms, the most significant first. */
struct verilog_expression {
    int first, count;
};

struct verilog_assignment {
    struct verilog_expression target, source;
    unsigned line;
};

struct verilog_connection {
    const char *pin; /* NULL when it goes by position */
    struct verilog_expression value;
};

struct verilog_instance {
    const char *name;
    int type; /* among the design's types */
    int first_connection, connection_count;
    unsigned line;
};

struct verilog_module {
    const char *name, *file;
    unsigned line;
    /* Why the module cannot be read, or NULL. It matters only if the module is used, because models
     * of cells and test benches often share a file with a netlist. */
    const char *fault;
    struct verilog_wire *wires;
    int *ports; /* their wires */
    struct verilog_term *terms;
    struct verilog_assignment *assignments;
    struct verilog_instance *instances;
    struct verilog_connection *connections;
    int wire_count, port_count, term_count, assignment_count, instance_count, connection_count;
    int bit_count;
    struct verilog_module *next;
};

/* A name that a module defines or an instance uses. */
struct verilog_type {
    const char *name;
    const struct verilog_module *module; /* the last of that name, or NULL */
    bool is_used;
};

/* Text that timers cannot read: it means nothing to them, or is the assignments of `module`. */
struct verilog_span {
    const char *start, *end;
    const struct verilog_module *module;
    int first_assignment, assignment_count;
};

struct verilog_file {
    const char *name, *text;
    struct verilog_span *spans; /* in order */
    int span_count;
};

/* Any number of files. A zeroed one is empty. */
struct verilog {
    struct verilog_file *files;
    struct verilog_type *types;
    int file_count, type_count;
    struct verilog_module *modules;
    struct name_table type_names, pin_names, macros;
    struct arena arena;
};

/* Each adds one file. A failure names file, line and cause. */
bool verilog_read(struct verilog *design, const char *path, struct error *err);
bool verilog_parse(struct verilog *design, const char *name, const char *text, size_t length,
                   struct error *err);
void verilog_free(struct verilog *design);

static inline int range_width(int left, int right)
{
    return abs(left - right) + 1;
}

/* The number of the bit that lies `offset` places from `left`. */
static inline int range_bit(int left, int right, int offset)
{
    return left > right ? left - offset : left + offset;
}

/* No more than VERILOG_MAX_WIDTH + 1, however wide it is. */
int verilog_width(const struct verilog_module *module, struct verilog_expression expression);
bool verilog_is_constant(const struct verilog_module *module, struct verilog_expression expression);
/* Fills `bits` with the `width` least significant, as terms of one bit, the most significant first.
 * Zeros make up for any that are missing. */
void verilog_expand(const struct verilog_module *module, struct verilog_expression expression,
                    struct verilog_term *bits, int width);

/* Writes a name, escaped if it has to be. */
void verilog_write_name(struct buf *out, const char *name);
/* Writes a file as timers can read it, with every line under its old number. They know no `signed`,
 * parameters, conditional text or assignment to a concatenation, and take x on a pin for 0. */
void verilog_write_plain(struct buf *out, const struct verilog_file *file);
