#include "equivalence/search.h"

#include "base/clock.h"

#include <math.h>
#include <string.h>

#define FIRST_STEPS 256
#define MAX_STEPS 16384
#define MAX_RECORDED_WORDS 3e7
/* In gates evaluated. */
#define FIRST_WORK 1e7
#define MAX_WORK 4e9
/* The lanes in which a reset comes again now and then, and those in which it is like any input. */
#define SELDOM_RESET_LANES 0x2222222222222222U
#define OFTEN_RESET_LANES 0x0808080808080808U

/* The lanes in which an input is mostly 0, and mostly 1. */
struct bias {
    uint64_t low, high;
};

/* One simulation, with a random sequence in each lane. */
struct episode {
    struct search *search;
    const struct trace *lead;
    struct run run;
    bool is_definite;   /* the netlist starts from known values */
    uint64_t *power_up; /* by register, the lanes that start at 1 and those that start at 0 */
    uint64_t *levels;   /* by step, and then by input */
    struct bias *biases;
    VECTOR(size_t) clocks;
};

void trace_free(struct trace *trace)
{
    free(trace->stimulus.levels.items);
    free(trace->power_up);
    *trace = (struct trace){0};
}

static void set_inputs(struct run *run, const uint64_t *levels, bool is_definite)
{
    const struct comparison *comparison = run->machine->comparison;
    for (size_t i = 0; i < comparison->inputs.count; i++) {
        const struct input *input = &comparison->inputs.items[i];
        bool is_netlists = input->terminals[NETLIST] ||
                           (!input->terminals[REFERENCE] && input->floats_on == NETLIST);
        bool is_known = input->is_port || (is_definite && is_netlists);
        set_sure(run->sure, run->machine->next_inputs[i], levels[i], is_known ? ALL_LANES : 0);
    }
}

static uint64_t lanes_that_differ(const uint64_t *sure, const struct output *output)
{
    const struct terminal *a = output->terminals[REFERENCE], *b = output->terminals[NETLIST];
    return surely_differ(sure, a->driven, b->driven) |
           (sure[a->driven] & sure[b->driven] & surely_differ(sure, a->value, b->value));
}

static char digit_of(const uint64_t *sure, lit literal, int lane)
{
    return sure[literal] >> lane & 1 ? '1' : sure[lit_not(literal)] >> lane & 1 ? '0' : 'x';
}

struct difference trace_replay(const struct machine *machine, const struct trace *trace,
                               void (*visit)(void *context, size_t step, const char *states),
                               void *context)
{
    const struct comparison *comparison = machine->comparison;
    AUTO_RUN(run, machine);
    AUTO_FREE uint64_t *levels = xcalloc(comparison->inputs.count + 1, sizeof *levels);
    AUTO_FREE char *states = xcalloc(comparison->regs.count + 1, 1);
    for (size_t i = 0; trace->power_up && i < comparison->regs.count; i++)
        set_sure(run.sure, comparison->regs.items[i].reg.state, trace->power_up[i] == '1',
                 trace->power_up[i] != 'x');
    for (size_t step = 0; step < trace->stimulus.steps; step++) {
        for (size_t i = 0; i < comparison->inputs.count; i++)
            levels[i] = stimulus_step(&trace->stimulus, step)[i];
        set_inputs(&run, levels, trace->power_up);
        run_evaluate(&run);
        run_commit(&run);
        for (size_t i = 0; visit && i < comparison->regs.count; i++)
            states[i] = digit_of(run.sure, comparison->regs.items[i].reg.state, 0);
        if (visit)
            visit(context, step, states);
    }
    run_evaluate(&run);
    struct difference difference = {0};
    VECTOR_EACH(output, comparison->outputs)
        if (!difference.output && lanes_that_differ(run.sure, output) & 1)
            difference.output = output;
    for (int side = 0; difference.output && side < SIDES; side++) {
        const struct terminal *terminal = difference.output->terminals[side];
        bool floats = digit_of(run.sure, terminal->driven, 0) == '0';
        difference.values[side] = floats ? (char)'z' : digit_of(run.sure, terminal->value, 0);
    }
    return difference;
}

static void power_up(struct episode *episode)
{
    struct search *search = episode->search;
    const struct comparison *comparison = search->machine->comparison;
    uint64_t *sure = episode->run.sure;
    for (size_t i = 0; i < comparison->regs.count; i++) {
        const struct match *match = &search->power_up[i];
        lit state = comparison->regs.items[i].reg.state;
        if (comparison->regs.items[i].side == NETLIST && episode->lead->power_up)
            set_sure(sure, state, -(uint64_t)(episode->lead->power_up[i] == '1'), ALL_LANES);
        else if (comparison->regs.items[i].side == NETLIST)
            set_sure(sure, state, random_next(&search->seed) & 0xF0F0F0F0F0F0F0F0U, ALL_LANES);
        else if (match->leader == CONSTANT || match->stays_open)
            set_sure(sure, state, -(uint64_t)match->inverted, ALL_LANES);
        else if (comparison->regs.items[match->leader].side == NETLIST)
            set_sure(sure, state ^ match->inverted,
                     sure[comparison->regs.items[match->leader].reg.state], ALL_LANES);
        memcpy(&episode->power_up[2 * i], &sure[state], 2 * sizeof *sure);
    }
}

/* All the bits of a port lean the same way, so that it is often all zeros or all ones. */
static void choose_biases(struct episode *episode)
{
    const struct comparison *comparison = episode->search->machine->comparison;
    uint64_t *seed = &episode->search->seed, leaning = 0, upwards = 0;
    for (size_t i = 0; i < comparison->inputs.count; i++) {
        const struct input *input = &comparison->inputs.items[i];
        if (!input->terminals[NETLIST] || !input->terminals[NETLIST]->position) {
            leaning = random_next(seed) & 0xFFFFFFFFFFFF0000U;
            upwards = random_next(seed);
        }
        episode->biases[i] = (struct bias){leaning & ~upwards, leaning & upwards};
        if (input->is_clock)
            VECTOR_ADD(episode->clocks, i);
    }
}

static uint64_t random_level(struct episode *episode, size_t number)
{
    const struct input *input = &episode->search->machine->comparison->inputs.items[number];
    const struct bias *bias = &episode->biases[number];
    uint64_t *seed = &episode->search->seed;
    uint64_t fair = random_next(seed), rare = fair & random_next(seed);
    rare &= random_next(seed);
    if (input->reset == NO_LEVEL)
        return (fair & ~(bias->low | bias->high)) | (rare & bias->low) | (~rare & bias->high);
    uint64_t active = rare & OFTEN_RESET_LANES;
    for (int halved = 0; halved < 4; halved++)
        rare &= random_next(seed);
    active |= rare & SELDOM_RESET_LANES;
    return input->reset ? active : ~active;
}

/* Either one clock changes or the other inputs do, so that a simulator sees no race. */
static void choose_levels(struct episode *episode, size_t step, uint64_t *levels)
{
    const struct comparison *comparison = episode->search->machine->comparison;
    const struct stimulus *lead = &episode->lead->stimulus;
    size_t count = comparison->inputs.count;
    bool is_edge = step >= lead->steps && (step - lead->steps) % 2 && episode->clocks.count;
    for (size_t i = 0; i < count; i++) {
        const struct input *input = &comparison->inputs.items[i];
        if (step < lead->steps)
            levels[i] = -(uint64_t)stimulus_step(lead, step)[i];
        else if (is_edge || input->is_clock || input->held != NO_LEVEL)
            levels[i] = (levels - count)[i];
        else
            levels[i] = random_level(episode, i);
    }
    if (is_edge)
        levels[episode->clocks
                   .items[random_next(&episode->search->seed) % episode->clocks.count]] ^=
            ALL_LANES;
}

static void note_parted(const struct episode *episode)
{
    const struct search *search = episode->search;
    const struct comparison *comparison = search->machine->comparison;
    for (size_t i = 0; i < comparison->regs.count; i++) {
        int leader = search->matches[i].leader;
        lit shared = leader == CONSTANT ? LIT_FALSE : comparison->regs.items[leader].reg.state;
        if (surely_differ(episode->run.sure, comparison->regs.items[i].reg.state,
                          shared ^ search->matches[i].inverted))
            search->has_parted[i] = true;
    }
}

/* A trace that also fails from an unknown state is the plainer one, as it needs no state to be set.
 */
static void extract(const struct episode *episode, size_t steps, int lane, struct trace *found)
{
    const struct machine *machine = episode->search->machine;
    size_t inputs = machine->comparison->inputs.count, regs = machine->comparison->regs.count;
    *found = (struct trace){{steps, inputs}};
    for (size_t i = 0; i < steps * inputs; i++)
        VECTOR_ADD(found->stimulus.levels, episode->levels[i] >> lane & 1);
    if (!episode->is_definite || trace_replay(machine, found, NULL, NULL).output)
        return;
    found->power_up = xcalloc(regs + 1, 1);
    for (size_t i = 0; i < regs; i++)
        found->power_up[i] = digit_of(episode->power_up, (lit)(2 * i), lane);
}

static bool run_episode(struct search *search, const struct trace *lead, bool is_definite,
                        size_t random_steps, struct trace *found)
{
    const struct comparison *comparison = search->machine->comparison;
    size_t inputs = comparison->inputs.count, steps = lead->stimulus.steps + random_steps;
    AUTO_FREE uint64_t *start = xcalloc(2 * comparison->regs.count + 1, sizeof *start);
    AUTO_FREE uint64_t *levels = xcalloc(steps * inputs + 1, sizeof *levels);
    AUTO_FREE struct bias *biases = xcalloc(inputs + 1, sizeof *biases);
    struct episode episode = {search, lead,  run_make(search->machine), is_definite, start,
                              levels, biases};
    uint64_t lanes = 0;
    choose_biases(&episode);
    if (is_definite)
        power_up(&episode);
    for (size_t step = 0; step < steps && !lanes && clock_steady() < search->deadline; step++) {
        choose_levels(&episode, step, levels + step * inputs);
        set_inputs(&episode.run, levels + step * inputs, is_definite);
        run_evaluate(&episode.run);
        if (step >= search->machine->reset.steps) {
            note_parted(&episode);
            VECTOR_EACH(output, comparison->outputs)
                lanes |= lanes_that_differ(episode.run.sure, output);
        }
        if (lanes)
            extract(&episode, step, __builtin_ctzll(lanes), found);
        run_commit(&episode.run);
    }
    run_free(&episode.run);
    free(episode.clocks.items);
    return lanes;
}

static size_t steps_at(const struct search *search, int effort)
{
    double inputs = (double)search->machine->comparison->inputs.count;
    return (size_t)fmin(FIRST_STEPS * pow(4, effort),
                        fmin(MAX_STEPS, MAX_RECORDED_WORDS / (inputs + 1)));
}

bool search_from_reset(struct search *search, int effort, struct trace *found)
{
    const struct machine *machine = search->machine;
    const struct trace reset = {machine->reset};
    size_t steps = steps_at(search, effort);
    double size = (double)(machine->cone.gates.count + 8 * machine->cone.variables.count + 100);
    double episodes = fmin(MAX_WORK, FIRST_WORK * pow(6, effort)) / (size * (double)steps);
    /* Only the first starts from x, where much may stay unknown. */
    for (int i = 0; (i < 2 || i < episodes) && clock_steady() < search->deadline; i++)
        if (run_episode(search, &reset, i != 0, steps, found))
            return true;
    return false;
}

bool search_after(struct search *search, const struct trace *lead, int effort, struct trace *found)
{
    return run_episode(search, lead, true, steps_at(search, effort), found);
}
