/* The points are tried with growing effort. One that differs for some values of the registers
 * proves nothing yet, since reset may never lead there: a search tries to reach it, and a
 * sequential proof to rule it out. A class that is seen to part on the way was a wrong guess, and
 * is given up. */
#include "equivalence/proof.h"

#include "base/clock.h"
#include "base/verdict.h"
#include "equivalence/answer.h"
#include "equivalence/matching.h"
#include "equivalence/sequential.h"

#include <math.h>
#include <string.h>

#define MAX_EFFORT 12
#define FIRST_SEQUENTIAL_SECONDS 4
/* After a failure, the other points get this long, so that `unproven` shows where the fault is. */
#define SECONDS_TO_LOCATE 30

struct proof {
    struct comparison *comparison;
    const struct proof_options *options;
    struct prover prover;
    struct machine machine; /* built when it is first needed */
    /* The classes of now; those that the matching found; and those that hold at power-up. */
    struct match *matches, *first_matches, *power_up;
    struct points points, first_points;
    bool *has_parted;
    struct trace failure;
    bool rests_on_reset;
    const char *dead_end; /* why more time would not help, or NULL */
};

static struct machine *machine_of(struct proof *proof)
{
    if (!proof->machine.comparison)
        machine_build(&proof->machine, proof->comparison);
    return &proof->machine;
}

static size_t count_points(const struct proof *proof, enum goal_status status)
{
    return points_count(&proof->points, &proof->prover, status);
}

static void report_progress(void *context)
{
    const struct proof *proof = context;
    if (proof->points.count)
        proof->options->on_progress(count_points(proof, GOAL_PROVEN), proof->points.count);
}

/* The goals that would prove the open points: by way of their hints, directly, or both. */
static struct lits open_goals(const struct proof *proof, bool has_both)
{
    struct lits goals = {0};
    VECTOR_EACH(point, proof->points) {
        if (point_status(point, &proof->prover) != GOAL_OPEN)
            continue;
        bool has_hint = point->steps[0] != LIT_NONE &&
                        prover_status(&proof->prover, point->steps[0]) != GOAL_REFUTED &&
                        prover_status(&proof->prover, point->steps[1]) != GOAL_REFUTED;
        for (int i = 0; i < 2 && has_hint; i++)
            VECTOR_ADD(goals, point->steps[i]);
        if (!has_hint || has_both)
            VECTOR_ADD(goals, point->differs);
    }
    return goals;
}

static void simulate_points(struct proof *proof)
{
    CLEANUP(lits_free) struct lits goals = open_goals(proof, true);
    prover_simulate(&proof->prover, &goals);
    if (count_points(proof, GOAL_REFUTED) &&
        points_allow_dont_cares(&proof->points, proof->comparison, proof->matches, &proof->prover))
        simulate_points(proof);
}

static void make_points(struct proof *proof)
{
    free(proof->points.items);
    proof->points = points_make(proof->comparison, proof->matches);
    simulate_points(proof);
}

static void prove_points(struct proof *proof, int effort)
{
    for (bool goes_on = true; goes_on && count_points(proof, GOAL_OPEN);) {
        CLEANUP(lits_free) struct lits goals = open_goals(proof, effort > 1);
        size_t witnesses = proof->prover.witnesses.count;
        prover_sweep(&proof->prover, &goals, effort);
        while (prover_solve(&proof->prover, &goals, effort) &&
               proof->prover.witnesses.count == witnesses)
            continue;
        /* A witness may refute more points, or send some round their hints or their x. */
        goes_on = proof->prover.witnesses.count > witnesses && !abc_is_over(&proof->prover.abc);
        if (goes_on)
            simulate_points(proof);
    }
}

static void open_lone_latches(struct proof *proof)
{
    const struct comparison *comparison = proof->comparison;
    for (size_t i = 0; i < comparison->regs.count && !proof->machine.has_loop; i++) {
        const struct compared_reg *compared = &comparison->regs.items[i];
        int leader = proof->matches[i].leader;
        if (compared->reg.is_latch && compared->side == REFERENCE && leader != CONSTANT &&
            comparison->regs.items[leader].side == REFERENCE)
            proof->matches[i] = (struct match){(int)i, .stays_open = true};
    }
}

static void match_the_rest(struct proof *proof, struct prover *prover)
{
    match_by_function(machine_of(proof), prover, proof->matches);
    open_lone_latches(proof);
    make_points(proof);
}

static struct match *copy_matches(const struct proof *proof)
{
    size_t size = (proof->comparison->regs.count + 1) * sizeof *proof->matches;
    return memcpy(xmalloc(size), proof->matches, size);
}

static size_t count_unmatched(const struct proof *proof)
{
    size_t regs = proof->comparison->circuits[NETLIST].regs.count, unmatched = regs;
    AUTO_FREE bool *is_matched = xcalloc(regs + 1, sizeof *is_matched);
    for (size_t i = regs; i < proof->comparison->regs.count; i++) {
        size_t leader = (size_t)proof->matches[i].leader;
        if (leader < regs && !is_matched[leader]) {
            is_matched[leader] = true;
            unmatched--;
        }
    }
    return unmatched;
}

/* Names can mislead, as when a register is stored inverted. So the pairs that differ are matched by
 * function instead, and that is kept only if it leaves nothing that differs. */
static void doubt_names(struct proof *proof)
{
    AUTO_FREE struct match *by_name = copy_matches(proof);
    size_t unmatched = count_unmatched(proof), doubted = 0;
    VECTOR_EACH(point, proof->points)
        if (point->reg >= 0 && proof->matches[point->reg].is_named &&
            point_status(point, &proof->prover) == GOAL_REFUTED) {
            proof->matches[point->reg].is_named = false;
            proof->matches[proof->matches[point->reg].leader].is_named = false;
            doubted++;
        }
    if (!doubted)
        return;
    match_the_rest(proof, NULL);
    if (count_unmatched(proof) <= unmatched)
        match_the_rest(proof, &proof->prover);
    if (count_unmatched(proof) <= unmatched && !count_points(proof, GOAL_REFUTED))
        return;
    free(proof->matches);
    proof->matches = TAKE(by_name);
    make_points(proof);
}

/* A pair that differs may be no pair at all, so a failure must not rest on its starting equal. That
 * is beyond doubt only if the names pair every register. */
static void choose_power_up(struct proof *proof, bool are_all_named)
{
    proof->power_up = copy_matches(proof);
    /* Nor on which of several equal registers of the netlist one of the reference stands for. */
    size_t regs = proof->comparison->circuits[NETLIST].regs.count;
    AUTO_FREE bool *is_shared = xcalloc(regs + 2, sizeof *is_shared);
    for (size_t i = 0; i < regs; i++)
        is_shared[proof->matches[i].leader + 1] |= proof->matches[i].leader != (int)i;
    for (size_t i = regs; i < proof->comparison->regs.count; i++)
        if (proof->matches[i].leader < (int)regs && is_shared[proof->matches[i].leader + 1])
            proof->power_up[i] = (struct match){(int)i};
    VECTOR_EACH(point, proof->points)
        if (point->reg >= 0 && !are_all_named &&
            point_status(point, &proof->prover) == GOAL_REFUTED &&
            proof->comparison->regs.items[point->reg].side == REFERENCE)
            proof->power_up[point->reg] = (struct match){point->reg};
}

static void match(struct proof *proof)
{
    bool are_all_named = match_by_name(proof->comparison, proof->matches);
    if (are_all_named)
        make_points(proof);
    else
        match_the_rest(proof, &proof->prover);
    doubt_names(proof);
    choose_power_up(proof, are_all_named);
    proof->first_matches = copy_matches(proof);
}

static bool needs_reset(const struct proof *proof)
{
    for (size_t i = 0; i < proof->comparison->regs.count; i++)
        if (match_needs_reset(proof->comparison, proof->matches, i))
            return true;
    return false;
}

/* Takes the registers that have parted out of their classes. Says whether there were any. */
static bool give_up_classes(struct proof *proof)
{
    bool has_changed = false;
    for (size_t i = 0; i < proof->comparison->regs.count; i++) {
        if (proof->has_parted[i])
            proof->matches[i] = (struct match){(int)i};
        has_changed |= proof->has_parted[i];
        proof->has_parted[i] = false;
    }
    if (has_changed && !proof->first_points.items) {
        proof->first_points = proof->points;
        proof->points = (struct points){0};
    }
    if (has_changed)
        make_points(proof);
    return has_changed;
}

/* For when a claim has failed, and simulation does not show which. */
static bool give_up_all_in_doubt(struct proof *proof)
{
    for (size_t i = 0; i < proof->comparison->regs.count; i++)
        proof->has_parted[i] = match_needs_reset(proof->comparison, proof->matches, i);
    VECTOR_EACH(point, proof->points)
        if (point->reg >= 0 && point_status(point, &proof->prover) == GOAL_REFUTED)
            proof->has_parted[point->reg] = true;
    return give_up_classes(proof);
}

static enum abc_status prove_from_reset(struct proof *proof, const struct search *search,
                                        int effort, struct trace *lead)
{
    AUTO_LITS(goals);
    VECTOR_EACH(point, proof->points)
        if (point_status(point, &proof->prover) != GOAL_PROVEN)
            VECTOR_ADD(goals, prover_simplest(&proof->prover, point->differs));
    return sequential_prove(machine_of(proof), search, &goals, &proof->prover.abc,
                            FIRST_SEQUENTIAL_SECONDS * pow(3, effort), lead);
}

enum outcome {
    PASSED,
    FAILED,
    CLASSES_CHANGED,
    NEEDS_MORE_EFFORT
};

static enum outcome try_once(struct proof *proof, struct search *search, int effort)
{
    bool has_searched = count_points(proof, GOAL_REFUTED);
    if (has_searched)
        search->machine = machine_of(proof);
    if (has_searched && search_from_reset(search, effort, &proof->failure))
        return FAILED;
    prove_points(proof, effort);
    size_t open = count_points(proof, GOAL_OPEN), refuted = count_points(proof, GOAL_REFUTED);
    if (!refuted && (open || !needs_reset(proof)))
        return open ? NEEDS_MORE_EFFORT : PASSED;
    search->machine = machine_of(proof);
    if (refuted && search_from_reset(search, effort + has_searched, &proof->failure))
        return FAILED;
    if (give_up_classes(proof))
        return CLASSES_CHANGED;
    if (proof->machine.has_loop) {
        proof->dead_end =
            effort < 2 ? NULL
                       : "latches or resets form a loop, which a proof from reset cannot follow";
        return NEEDS_MORE_EFFORT;
    }
    CLEANUP(trace_free) struct trace lead = {0};
    enum abc_status status = prove_from_reset(proof, search, effort, &lead);
    proof->rests_on_reset = status == ABC_NEVER;
    if (status != ABC_SOMETIMES)
        return status == ABC_NEVER ? PASSED : NEEDS_MORE_EFFORT;
    if (search_after(search, &lead, effort, &proof->failure))
        return FAILED;
    if (give_up_classes(proof) || give_up_all_in_doubt(proof))
        return CLASSES_CHANGED;
    if (effort)
        proof->dead_end =
            "they can differ after the reset, but only where the reference is x or has a "
            "register that the reset leaves unknown";
    return NEEDS_MORE_EFFORT;
}

static enum verdict decide(struct proof *proof)
{
    struct search search = {NULL, proof->power_up, proof->matches, proof->has_parted,
                            proof->options->deadline};
    for (int effort = 0; !proof->dead_end;) {
        enum outcome outcome = try_once(proof, &search, effort);
        if (outcome == PASSED || outcome == FAILED)
            return outcome == PASSED ? VERDICT_PASS : VERDICT_FAIL;
        if (abc_is_over(&proof->prover.abc))
            break;
        effort += outcome == NEEDS_MORE_EFFORT;
        if (effort == MAX_EFFORT)
            proof->dead_end = "ABC ends without an answer, as it does when it runs out of memory";
    }
    return VERDICT_UNKNOWN;
}

json_t *proof_run(struct comparison *comparison, const struct proof_options *options,
                  struct error *err)
{
    struct proof proof = {comparison, options};
    proof.prover = (struct prover){&comparison->aig,
                                   {options->abc, options->cores, options->deadline},
                                   .on_progress = report_progress,
                                   &proof};
    proof.matches = xcalloc(comparison->regs.count + 1, sizeof *proof.matches);
    proof.has_parted = xcalloc(comparison->regs.count + 1, sizeof *proof.has_parted);
    match(&proof);
    report_progress(&proof);
    enum verdict verdict = decide(&proof);
    /* The answer is about the points that the matching found, which show where a fault is. */
    if (proof.first_points.items) {
        free(proof.points.items);
        proof.points = proof.first_points;
    }
    if (verdict == VERDICT_FAIL) {
        CLEANUP(lits_free) struct lits goals = open_goals(&proof, false);
        proof.prover.abc.deadline = fmin(options->deadline, clock_steady() + SECONDS_TO_LOCATE);
        prover_sweep(&proof.prover, &goals, 0);
    }
    struct findings findings = {
        .comparison = comparison,
        .verdict = verdict,
        .points = &proof.points,
        .matches = proof.first_matches,
        .prover = &proof.prover,
        .machine = &proof.machine,
        .failure = &proof.failure,
        .rests_on_reset = proof.rests_on_reset,
        .dead_end = proof.dead_end,
    };
    const struct error *failure = &proof.prover.abc.failure;
    json_t *result = failure->code ? FAIL_NULL(err, failure->code, "%s", failure->message)
                                   : answer_make(&findings, options->top, options->testbench);
    prover_free(&proof.prover);
    machine_free(&proof.machine);
    trace_free(&proof.failure);
    free(proof.points.items);
    free(proof.matches);
    free(proof.first_matches);
    free(proof.power_up);
    free(proof.has_parted);
    return result;
}
