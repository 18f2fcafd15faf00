#include "equivalence/counterexample.h"

#include "base/str.h"

#define MAX_LISTED_REGS 64

struct history {
    const struct machine *machine;
    const struct match *matches;
    /* By register, one more than the step in which it first differed from its leader; or 0. */
    size_t *differs_since;
    char *last;
};

static void note_step(void *context, size_t step, const char *states)
{
    struct history *history = context;
    size_t count = history->machine->comparison->regs.count;
    for (size_t i = 0; i < count && step + 1 >= history->machine->reset.steps; i++) {
        const struct match *match = &history->matches[i];
        char shared = match->leader == CONSTANT ? (char)'0' : states[match->leader];
        if (!history->differs_since[i] && states[i] != 'x' && shared != 'x' &&
            (states[i] != shared) != match->inverted)
            history->differs_since[i] = step + 1;
    }
    memcpy(history->last, states, count);
}

static void put_named(json_t *object, const char *name, json_t *value)
{
    AUTO_JSON json_t *key = json_from_text(name);
    json_put(object, json_string_value(key), value);
}

/* By port, its bits after the last step. */
static json_t *describe_inputs(const struct comparison *comparison, const struct trace *trace)
{
    json_t *inputs = json_object();
    const bool *levels = stimulus_step(&trace->stimulus, trace->stimulus.steps - 1);
    AUTO_BUF(bits);
    for (size_t i = comparison->inputs.count; i--;) {
        const struct terminal *terminal = comparison->inputs.items[i].terminals[NETLIST];
        if (!comparison->inputs.items[i].is_port)
            continue;
        buf_putc(&bits, levels[i] ? '1' : '0');
        if (!terminal->position) {
            put_named(inputs, terminal->name, json_string(bits.data));
            buf_truncate(&bits, 0);
        }
    }
    return inputs;
}

/* The registers of one side that the output reads. */
static json_t *describe_state(const struct comparison *comparison, const struct terminal *terminal,
                              const char *states)
{
    json_t *state = json_object();
    AUTO_CONE(cone);
    cone_add(&cone, &comparison->aig, terminal->value);
    cone_add(&cone, &comparison->aig, terminal->driven);
    VECTOR_EACH(variable, cone.variables) {
        int reg = comparison_reg_of(comparison, *variable);
        if (reg >= 0 && json_object_size(state) < MAX_LISTED_REGS)
            put_named(state, comparison_reg_name(comparison, (size_t)reg),
                      json_stringn(&states[reg], 1));
    }
    return state;
}

/* The most rising edges that any clock has had since the reset. */
static json_int_t count_cycles(const struct machine *machine, const struct stimulus *stimulus)
{
    json_int_t most = 0;
    for (size_t i = 0; i < stimulus->inputs; i++) {
        json_int_t edges = 0;
        for (size_t step = machine->reset.steps; step < stimulus->steps; step++)
            edges += machine->comparison->inputs.items[i].is_clock &&
                     stimulus_step(stimulus, step)[i] > stimulus_step(stimulus, step - 1)[i];
        most = edges > most ? edges : most;
    }
    return most;
}

json_t *counterexample_describe(const struct machine *machine, const struct match *matches,
                                const struct trace *trace)
{
    const struct comparison *comparison = machine->comparison;
    AUTO_FREE size_t *since = xcalloc(comparison->regs.count + 1, sizeof *since);
    AUTO_FREE char *last = xcalloc(comparison->regs.count + 1, 1);
    struct difference difference =
        trace_replay(machine, trace, note_step, &(struct history){machine, matches, since, last});
    if (!difference.output)
        return NULL;
    const struct terminal *const *terminals = difference.output->terminals;
    json_t *described = json_make(
        "{so ss# ss# sI so s{so so}}", "point",
        json_from_text(terminal_text(comparison->circuits, terminals[REFERENCE])), "expected",
        &difference.values[REFERENCE], 1, "found", &difference.values[NETLIST], 1, "cycle",
        count_cycles(machine, &trace->stimulus), "inputs", describe_inputs(comparison, trace),
        "state", "reference", describe_state(comparison, terminals[REFERENCE], last), "netlist",
        describe_state(comparison, terminals[NETLIST], last));
    size_t first = 0;
    for (size_t i = 0; i < comparison->regs.count; i++)
        if (since[i] && (!since[first] || since[i] < since[first]))
            first = i;
    if (since[first])
        json_put(described, "register", json_from_text(comparison_reg_name(comparison, first)));
    return described;
}
