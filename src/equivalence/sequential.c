#include "equivalence/sequential.h"

#include "equivalence/aiger.h"

#include <string.h>
#include <unistd.h>

/* The last only searches. With one clock, its problem has an edge in every step, which halves the
 * depth and lets ABC drop all that the other edge does. */
static const char *const engines[] = {"dprove -r -m", "pdr", "bmc3"};
#define SEARCH_ENGINE (COUNT(engines) - 1)

/* A variable of the machine's state. */
struct element {
    lit variable, initial, next;
};

struct problem {
    struct machine *machine;
    struct comparison *comparison;
    VECTOR(struct element) elements; /* the registers, and then the inputs */
    const struct input *only_clock;  /* or NULL */
    /* Of the two files: as the machine has them, and with the clock running. */
    struct lits inputs[2];
    bool clock_runs; /* in the witness */
    enum abc_status status;
    struct lits witness;
};

bool match_needs_reset(const struct comparison *comparison, const struct match *matches, size_t reg)
{
    return matches[reg].stays_open || (comparison->regs.items[reg].side == NETLIST &&
                                       matches[reg].leader != (int)reg && !matches[reg].is_copy);
}

/* At power-up each register of the netlist is its own variable, and the reference follows it. */
static lit at_power_up(const struct comparison *comparison, const struct match *matches, size_t reg)
{
    const struct compared_reg *regs = comparison->regs.items;
    int leader = matches[reg].leader;
    if (regs[reg].side == NETLIST)
        return regs[reg].reg.state;
    bool follows = leader != CONSTANT && regs[leader].side == NETLIST;
    return (follows ? regs[leader].reg.state : LIT_FALSE) ^ matches[reg].inverted;
}

/* Sets each element's initial value to what the reset leaves, as a function of the power-up. */
static void apply_reset(struct problem *problem, const struct match *power_up)
{
    const struct machine *machine = problem->machine;
    struct comparison *comparison = problem->comparison;
    size_t regs = comparison->regs.count;
    for (size_t i = 0; i < regs; i++)
        VECTOR_ADD(problem->elements,
                   {comparison->regs.items[i].reg.state, at_power_up(comparison, power_up, i),
                    machine->next_states[i]});
    for (size_t i = 0; i < comparison->inputs.count; i++)
        VECTOR_ADD(problem->elements,
                   {comparison->inputs.items[i].variable, stimulus_step(&machine->reset, 0)[i],
                    machine->next_inputs[i]});
    for (size_t step = 0; step < machine->reset.steps; step++) {
        AUTO_SUBSTITUTION(frame, &comparison->aig);
        substitution_set(&frame, comparison->dont_care, LIT_FALSE);
        VECTOR_EACH(element, problem->elements)
            substitution_set(&frame, element->variable, element->initial);
        for (size_t i = 0; i < comparison->inputs.count; i++) {
            const struct input *input = &comparison->inputs.items[i];
            substitution_set(&frame, machine->next_inputs[i],
                             input->is_port || input->is_clock
                                 ? stimulus_step(&machine->reset, step)[i]
                                 : aig_variable(&comparison->aig));
        }
        VECTOR_EACH(element, problem->elements)
            element->initial = substitute(&frame, element->next);
    }
}

/* True right after the reset if the netlist's registers are not as the classes claim. */
static lit starts_wrong(const struct problem *problem, const struct match *matches)
{
    struct aig *aig = &problem->comparison->aig;
    const struct element *elements = problem->elements.items;
    lit wrong = LIT_FALSE;
    for (size_t i = 0; i < problem->comparison->regs.count; i++)
        if (!matches[i].stays_open && match_needs_reset(problem->comparison, matches, i)) {
            lit shared =
                matches[i].leader == CONSTANT ? LIT_FALSE : elements[matches[i].leader].initial;
            wrong =
                aig_or(aig, wrong, aig_xor(aig, elements[i].initial, shared ^ matches[i].inverted));
        }
    return wrong;
}

static lit closes_a_latch(const struct problem *problem, const struct match *matches)
{
    struct aig *aig = &problem->comparison->aig;
    lit closes = LIT_FALSE;
    for (size_t i = 0; i < problem->comparison->regs.count; i++)
        if (matches[i].stays_open) {
            lit open = problem->comparison->regs.items[i].reg.functions[REG_CLOCK];
            closes =
                aig_or(aig, closes,
                       aig_and(aig, open, lit_not(substitute(&problem->machine->after, open))));
        }
    return closes;
}

/* ABC's latches start at 0. So each holds its element inverted if that starts at 1, and is passed
 * over in the first step if the start depends on the power-up. */
static bool write_problem(struct problem *problem, const struct match *matches, lit fails,
                          bool clock_runs, struct error *err)
{
    struct aig *aig = &problem->comparison->aig;
    AUTO_SUBSTITUTION(classes, aig);
    AUTO_SUBSTITUTION(latched, aig);
    classes_substitute(&classes, problem->comparison, matches, LIT_FALSE);
    if (clock_runs && problem->only_clock)
        substitution_set(
            &classes,
            problem->machine->next_inputs[problem->only_clock - problem->comparison->inputs.items],
            lit_not(problem->only_clock->variable));
    lit has_started = aig_variable(aig);
    for (size_t i = 0; i < problem->elements.count; i++)
        aig_variable(aig);
    for (size_t i = 0; i < problem->elements.count; i++) {
        const struct element *element = &problem->elements.items[i];
        lit latch = has_started + 2 * (lit)(i + 1);
        substitution_set(&latched, element->variable,
                         element->initial <= LIT_TRUE
                             ? latch ^ element->initial
                             : aig_mux(aig, has_started, latch, element->initial));
    }
    fails = aig_or(aig, fails, substitute(&classes, closes_a_latch(problem, matches)));
    fails = substitute(&latched, fails);
    fails = aig_or(aig, fails, aig_and(aig, lit_not(has_started), starts_wrong(problem, matches)));
    AUTO_CONE(cone);
    VECTOR(struct aiger_latch) latches = {0};
    VECTOR_ADD(latches, {has_started, LIT_TRUE});
    cone_add(&cone, aig, has_started);
    cone_add(&cone, aig, fails);
    for (size_t at = 0; at < cone.variables.count; at++) {
        lit latch = cone.variables.items[at];
        size_t number = (latch - has_started) / 2 - 1;
        if (latch <= has_started || number >= problem->elements.count)
            continue;
        const struct element *element = &problem->elements.items[number];
        lit next = substitute(&latched, substitute(&classes, element->next));
        VECTOR_ADD(latches, {latch, next ^ (element->initial == LIT_TRUE)});
        cone_add(&cone, aig, next);
    }
    /* A witness needs an input to show its length. */
    cone_add(&cone, aig, aig_variable(aig));
    AUTO_FREE char *path = xasprintf("sequential-%d.aig", clock_runs);
    bool is_written = aiger_write(path, aig, &cone, &(struct lits){&fails, 1}, latches.items,
                                  latches.count, &problem->inputs[clock_runs], err);
    free(latches.items);
    return is_written;
}

static char *witness_path(size_t engine)
{
    return xasprintf("engine-%zu.answer", engine);
}

static bool take_answer(void *context, size_t engine, const char *output)
{
    struct problem *problem = context;
    AUTO_FREE char *path = witness_path(engine);
    enum abc_status status = abc_next_status(&output);
    problem->clock_runs = engine == SEARCH_ENGINE;
    if (status == ABC_SOMETIMES
            ? abc_read_witness(path, &problem->inputs[problem->clock_runs], &problem->witness)
            : !problem->clock_runs)
        problem->status = status;
    return problem->status == ABC_UNDECIDED;
}

/* In one of ABC's steps all inputs may change at once. The same comes of changing each clock in
 * turn and then the rest, unless a clock depends on the rest. */
static void add_steps(struct stimulus *stimulus, const struct comparison *comparison,
                      const bool *levels)
{
    for (size_t i = 0; i < stimulus->inputs; i++)
        if (comparison->inputs.items[i].is_clock &&
            levels[i] != stimulus_step(stimulus, stimulus->steps - 1)[i])
            stimulus_add_step(stimulus)[i] = levels[i];
    if (stimulus->inputs)
        memcpy(stimulus_add_step(stimulus), levels, stimulus->inputs * sizeof *levels);
}

static void read_lead(const struct problem *problem, struct trace *lead)
{
    const struct machine *machine = problem->machine;
    const struct comparison *comparison = problem->comparison;
    size_t width = problem->inputs[problem->clock_runs].count, inputs = comparison->inputs.count;
    AUTO_FREE char *digits = xcalloc(comparison->aig.nodes.count, 1);
    AUTO_FREE bool *levels = xcalloc(inputs + 1, sizeof *levels);
    *lead = (struct trace){stimulus_copy(&machine->reset), xcalloc(comparison->regs.count + 1, 1)};
    for (size_t first = 0; first + width <= problem->witness.count; first += width) {
        for (const lit *value = problem->witness.items + first;
             value < problem->witness.items + first + width; value++)
            digits[lit_node(*value)] = *value & 1 ? '0' : '1';
        for (size_t i = 0; !first && i < comparison->regs.count; i++)
            lead->power_up[i] = digits[lit_node(comparison->regs.items[i].reg.state)];
        for (size_t i = 0; i < inputs; i++) {
            char digit = digits[lit_node(machine->next_inputs[i])];
            levels[i] = digit ? digit == '1' : stimulus_step(&machine->reset, 0)[i];
        }
        if (problem->clock_runs && problem->only_clock)
            levels[problem->only_clock - comparison->inputs.items] = first / width % 2 == 0;
        add_steps(&lead->stimulus, comparison, levels);
    }
}

static const struct input *find_only_clock(const struct comparison *comparison)
{
    const struct input *clock = NULL;
    VECTOR_EACH(input, comparison->inputs) {
        if (input->is_clock && clock)
            return NULL;
        clock = input->is_clock ? input : clock;
    }
    return clock;
}

enum abc_status sequential_prove(struct machine *machine, const struct search *search,
                                 const struct lits *goals, struct abc *abc, double seconds,
                                 struct trace *lead)
{
    struct problem problem = {machine, machine->comparison,
                              .only_clock = find_only_clock(machine->comparison)};
    lit fails = LIT_FALSE;
    VECTOR_EACH(goal, *goals)
        fails = aig_or(&problem.comparison->aig, fails, *goal);
    apply_reset(&problem, search->power_up);
    char *scripts[COUNT(engines)];
    for (size_t i = 0; i < COUNT(engines); i++) {
        AUTO_FREE char *path = witness_path(i);
        unlink(path);
        scripts[i] = xasprintf("read sequential-%d.aig; %s; print_status; write_cex -a %s",
                               i == SEARCH_ENGINE, engines[i], path);
    }
    if (write_problem(&problem, search->matches, fails, false, &abc->failure) &&
        write_problem(&problem, search->matches, fails, true, &abc->failure))
        abc_run(abc,
                &(struct abc_batch){scripts, COUNT(scripts), seconds, true, take_answer, &problem});
    if (problem.status == ABC_SOMETIMES)
        read_lead(&problem, lead);
    for (size_t i = 0; i < COUNT(engines); i++)
        free(scripts[i]);
    free(problem.elements.items);
    lits_free(&problem.inputs[0]);
    lits_free(&problem.inputs[1]);
    lits_free(&problem.witness);
    return problem.status;
}
