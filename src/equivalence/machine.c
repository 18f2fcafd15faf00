#include "equivalence/machine.h"

#include "base/str.h"

#define DETECTION_CYCLES 4
/* How often a step follows a loop of latches. */
#define LOOP_ROUNDS 3

bool *stimulus_add_step(struct stimulus *stimulus)
{
    for (size_t i = 0; i < stimulus->inputs; i++)
        VECTOR_ADD(stimulus->levels,
                   stimulus->steps && stimulus_step(stimulus, stimulus->steps - 1)[i]);
    return stimulus_step(stimulus, stimulus->steps++);
}

struct stimulus stimulus_copy(const struct stimulus *stimulus)
{
    struct stimulus copy = {stimulus->steps, stimulus->inputs};
    VECTOR_EACH(level, stimulus->levels)
        VECTOR_ADD(copy.levels, *level);
    return copy;
}

struct run run_make(const struct machine *machine)
{
    const struct comparison *comparison = machine->comparison;
    return (struct run){machine, xcalloc(2 * comparison->aig.nodes.count, sizeof(uint64_t)),
                        xcalloc(2 * comparison->regs.count + 1, sizeof(uint64_t))};
}

static void commit_inputs(struct run *run)
{
    const struct comparison *comparison = run->machine->comparison;
    for (size_t i = 0; i < comparison->inputs.count; i++)
        memcpy(&run->sure[comparison->inputs.items[i].variable],
               &run->sure[run->machine->next_inputs[i]], 2 * sizeof *run->sure);
}

void run_evaluate(struct run *run)
{
    /* The first step has no edges. */
    if (!run->has_started)
        commit_inputs(run);
    run->has_started = true;
    simulate_with_x(&run->machine->comparison->aig, &run->machine->cone, run->sure);
}

void run_commit(struct run *run)
{
    const struct machine *machine = run->machine;
    const struct comparison *comparison = machine->comparison;
    for (int round = 0; round < (machine->has_loop ? LOOP_ROUNDS : 1); round++) {
        if (round)
            run_evaluate(run);
        for (size_t i = 0; i < 2 * comparison->regs.count; i++)
            run->staged[i] = run->sure[machine->next_states[i / 2] ^ (i & 1)];
        for (size_t i = 0; i < 2 * comparison->regs.count; i++)
            run->sure[comparison->regs.items[i / 2].reg.state ^ (i & 1)] = run->staged[i];
        commit_inputs(run);
    }
}

void run_free(struct run *run)
{
    free(run->sure);
    free(run->staged);
}

/* The next states depend on each other through clocks, resets and open latches. So each function is
 * first put in terms of a variable for the register's next state, and these are then defined. */
static void build_step(struct machine *machine)
{
    struct comparison *comparison = machine->comparison;
    struct aig *aig = &comparison->aig;
    AUTO_SUBSTITUTION(renamed, aig);
    AUTO_SUBSTITUTION(settled, aig);
    for (size_t i = 0; i < comparison->inputs.count; i++) {
        machine->next_inputs[i] = aig_variable(aig);
        substitution_set(&renamed, comparison->inputs.items[i].variable, machine->next_inputs[i]);
        substitution_set(&machine->after, comparison->inputs.items[i].variable,
                         machine->next_inputs[i]);
    }
    AUTO_FREE lit *unsettled = xcalloc(comparison->regs.count + 1, sizeof *unsettled);
    for (size_t i = 0; i < comparison->regs.count; i++) {
        unsettled[i] = aig_variable(aig);
        substitution_set(&renamed, comparison->regs.items[i].reg.state, unsettled[i]);
    }
    for (size_t i = 0; i < comparison->regs.count; i++) {
        const struct reg *reg = &comparison->regs.items[i].reg;
        const lit *now = reg->functions;
        lit loads = substitute(&renamed, now[REG_CLOCK]);
        if (!reg->is_latch)
            loads = aig_and(aig, loads, lit_not(aig_or(aig, now[REG_CLOCK], now[REG_FORCE])));
        loads = reg->is_delay ? LIT_TRUE : loads;
        lit data = reg->is_latch ? substitute(&renamed, now[REG_DATA]) : now[REG_DATA];
        lit force = substitute(&renamed, now[REG_FORCE]),
            forced = substitute(&renamed, now[REG_FORCED]);
        substitution_define(&settled, unsettled[i],
                            aig_mux(aig, force, forced, aig_mux(aig, loads, data, reg->state)));
    }
    AUTO_SUBSTITUTION(stale, aig);
    for (size_t i = 0; i < comparison->regs.count; i++) {
        machine->next_states[i] = substitute(&settled, unsettled[i]);
        substitution_set(&stale, unsettled[i], comparison->regs.items[i].reg.state);
    }
    machine->has_loop = settled.loop;
    for (size_t i = 0; i < comparison->regs.count; i++) {
        if (machine->has_loop)
            machine->next_states[i] = substitute(&stale, machine->next_states[i]);
        substitution_set(&machine->after, comparison->regs.items[i].reg.state,
                         machine->next_states[i]);
        cone_add(&machine->cone, aig, machine->next_states[i]);
    }
}

/* The ports that reach a flip-flop's clock, or that are a latch's enable. */
static void find_clocks(struct comparison *comparison)
{
    AUTO_CONE(clocks);
    VECTOR_EACH(compared, comparison->regs) {
        lit clock = compared->reg.functions[REG_CLOCK];
        if (!compared->reg.is_latch || !aig_is_gate(&comparison->aig, clock))
            cone_add(&clocks, &comparison->aig, clock);
    }
    VECTOR_EACH(input, comparison->inputs)
        input->is_clock = input->terminals[NETLIST] && input->reset == NO_LEVEL &&
                          cone_has(&clocks, input->variable);
}

static bool is_named_as_reset(const char *name)
{
    /* But not as in burst, first or worst. */
    const char *at = strcasestr(name, "rst");
    return strcasestr(name, "reset") || (at && (at == name || !strchr("uioUIO", at[-1])));
}

/* Counts the reference's registers that become known when one input alone is: `known[2 * i +
 * level]` for candidate i. */
static void count_initialized(const struct machine *machine, const size_t *candidates, size_t count,
                              size_t *known)
{
    const struct comparison *comparison = machine->comparison;
    AUTO_RUN(run, machine);
    for (size_t i = 0; i < count; i++)
        set_sure(run.sure, machine->next_inputs[candidates[i]], (uint64_t)2 << 2 * i,
                 (uint64_t)3 << 2 * i);
    for (int step = 0; step < 2 * DETECTION_CYCLES; step++) {
        for (size_t i = 0; i < comparison->inputs.count; i++)
            if (comparison->inputs.items[i].is_clock)
                set_sure(run.sure, machine->next_inputs[i], step % 2 ? ALL_LANES : 0, ALL_LANES);
        run_evaluate(&run);
        run_commit(&run);
    }
    VECTOR_EACH(compared, comparison->regs) {
        uint64_t lanes = run.sure[compared->reg.state] | run.sure[lit_not(compared->reg.state)];
        for (size_t lane = 0; lane < 2 * count && compared->side == REFERENCE; lane++)
            known[lane] += lanes >> lane & 1;
    }
}

/* A reset is a port that is named so, or that works an asynchronous one. Failing those, it is the
 * port that does most to bring the registers to known values. That also tells its level. */
static void find_resets(struct machine *machine)
{
    struct comparison *comparison = machine->comparison;
    AUTO_CONE(forcing);
    VECTOR(size_t) candidates = {0};
    VECTOR_EACH(compared, comparison->regs)
        cone_add(&forcing, &comparison->aig, compared->reg.functions[REG_FORCE]);
    VECTOR_EACH(input, comparison->inputs)
        if (input->is_port && input->terminals[REFERENCE] && !input->is_clock &&
            input->held == NO_LEVEL && cone_has(&machine->cone, input->variable) &&
            (input->terminals[REFERENCE]->width == 1 || cone_has(&forcing, input->variable)))
            VECTOR_ADD(candidates, (size_t)(input - comparison->inputs.items));
    AUTO_FREE size_t *known = xcalloc(2 * candidates.count + 1, sizeof *known);
    for (size_t first = 0; first < candidates.count; first += LANES / 2) {
        size_t left = candidates.count - first;
        count_initialized(machine, candidates.items + first, left < LANES / 2 ? left : LANES / 2,
                          known + 2 * first);
    }
    size_t best = 0, most = 0;
    for (size_t i = 0; i < candidates.count; i++) {
        struct input *input = &comparison->inputs.items[candidates.items[i]];
        const char *name = input->terminals[REFERENCE]->name;
        size_t low = known[2 * i], high = known[2 * i + 1],
               gain = low > high ? low - high : high - low;
        if (is_named_as_reset(name) || (gain && cone_has(&forcing, input->variable))) {
            input->reset = gain ? high > low : !name_is_active_low(name);
            most = SIZE_MAX;
        } else if (gain > most) {
            best = i;
            most = gain;
        }
    }
    if (most && most < SIZE_MAX)
        comparison->inputs.items[candidates.items[best]].reset =
            known[2 * best + 1] > known[2 * best];
    free(candidates.items);
}

/* The clocks take turns, so that no simulator sees a race between them. */
static void write_reset(struct machine *machine)
{
    const struct comparison *comparison = machine->comparison;
    size_t count = machine->reset.inputs = comparison->inputs.count;
    bool *levels = stimulus_add_step(&machine->reset);
    for (size_t i = 0; i < count; i++)
        levels[i] = comparison->inputs.items[i].reset == 1 || comparison->inputs.items[i].held == 1;
    for (int edge = 0; edge < 2 * RESET_CYCLES; edge++)
        for (size_t i = 0; i < count; i++)
            if (comparison->inputs.items[i].is_clock)
                stimulus_add_step(&machine->reset)[i] ^= true;
}

void machine_build(struct machine *machine, struct comparison *comparison)
{
    *machine = (struct machine){comparison,
                                xcalloc(comparison->inputs.count + 1, sizeof(lit)),
                                xcalloc(comparison->regs.count + 1, sizeof(lit)),
                                {&comparison->aig}};
    build_step(machine);
    VECTOR_EACH(output, comparison->outputs)
        for (int side = 0; side < SIDES; side++) {
            cone_add(&machine->cone, &comparison->aig, output->terminals[side]->value);
            cone_add(&machine->cone, &comparison->aig, output->terminals[side]->driven);
        }
    find_clocks(comparison);
    bool has_reset = false;
    VECTOR_EACH(input, comparison->inputs)
        has_reset |= input->reset != NO_LEVEL;
    if (!has_reset)
        find_resets(machine);
    write_reset(machine);
}

void machine_free(struct machine *machine)
{
    free(machine->next_inputs);
    free(machine->next_states);
    free(machine->reset.levels.items);
    substitution_free(&machine->after);
    cone_free(&machine->cone);
}
