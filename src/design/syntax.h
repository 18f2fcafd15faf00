/* What RTL reads and sets, and in which order: the part of its syntax tree that elaboration loses.
 * Each of Yosys's two readers prints a tree of its own, and both become this one. */
#pragma once

#include "base/json.h"
#include "design/arena.h"

/* Each kind is given with its children. */
enum syntax_kind {
    SYNTAX_OTHER,    /* any, which run in order */
    SYNTAX_CONSTANT, /* none */
    SYNTAX_NAME,     /* its selects, outermost first; each is an index or a range */
    SYNTAX_RANGE,    /* the two ends, or with `operation` "+:" or "-:" a start and a width */
    SYNTAX_OPERATOR, /* the operands */
    SYNTAX_CALL,     /* the arguments; one that the callee sets is an assignment */
    SYNTAX_ASSIGN,   /* the target, and the value if there is one */
    SYNTAX_IF,       /* the condition, and one or two statements */
    SYNTAX_CASE,     /* the subject with the labels, and a statement for each item */
    SYNTAX_LOOP,     /* the start, the condition, the step and the body */
    SYNTAX_EVENT,    /* an entry of a block's list of events */
    SYNTAX_PROCESS,  /* its events and statements */
};

/* What makes a simulator run a process. */
enum syntax_trigger {
    TRIGGER_READS, /* always @* */
    TRIGGER_LIST,
    TRIGGER_EDGE,
    TRIGGER_COMB, /* always_comb and always_latch */
    TRIGGER_CONTINUOUS,
};

struct syntax_symbol {
    const char *name;
    bool is_signal; /* not a constant, nor a subroutine's own or an automatic variable */
    bool is_parameter, is_array, is_task;
    struct syntax *definition; /* a parameter's value, or a subroutine's body */

    /* The state of syntax_values.c and syntax_checks.c. */
    long long value;
    const bool *value_holds;
    bool is_entered;
    size_t set_by, deferred_by, seen_by;
};

struct syntax {
    enum syntax_kind kind;
    enum syntax_trigger trigger;
    const char *operation; /* as Verilog writes it */
    long long value;
    struct syntax_symbol *symbol;
    const char *place;    /* FILE:LINE, or NULL */
    const char *module;   /* of a process */
    bool is_deferred;     /* an assignment with <= */
    bool has_default;     /* a `case` */
    bool is_short_signed; /* an index that is signed, and has fewer than 32 bits */
    struct syntax *first, *last, *next;
};

#define SYNTAX_EACH(child, node) \
    for (const struct syntax *child = (node)->first; child; child = child->next)

struct syntax *syntax_new(struct arena *arena, enum syntax_kind kind);
struct syntax *syntax_constant(struct arena *arena, long long value);
/* The select that stands for a member of a structure. */
struct syntax *syntax_member(struct arena *arena, const char *name);
/* Appends `child` unless it is NULL, and gives `parent`. */
struct syntax *syntax_add(struct syntax *parent, struct syntax *child);

/* Whether the expression has a value now, which it has if it rests on constants, and on variables
 * whose `value_holds`. */
bool syntax_evaluate(const struct syntax *node, long long *value);

/* From what `read_verilog -dump_ast1` prints, which this cuts up. That is not elaborated, so the
 * design's RTLIL tells which modules are used, and with which parameters. */
struct syntax *syntax_from_verilog(struct arena *arena, char *dump, const char *rtlil);
/* From the JSON that `read_slang --dump-ast` prints. It has no places. */
struct syntax *syntax_from_slang(struct arena *arena, const json_t *dump);

/* Where a simulator runs the RTL otherwise than the netlist can: a new array of {problem, module,
 * place?, target?}, where `target` is a variable that the process sets. */
json_t *syntax_check(const struct syntax *design);

/* By module, the names that the preprocessed text declares with a two-state type such as `bit`.
 * read_verilog takes those types for `logic`, so its tree does not show them. */
json_t *syntax_two_state_names(const char *text);
