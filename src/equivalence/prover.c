#include "equivalence/prover.h"

#include "base/str.h"
#include "equivalence/aiger.h"
#include "equivalence/simulation.h"

#include <math.h>
#include <unistd.h>

#define RANDOM_ROUNDS 16
/* A part is worth a process of its own from the first size on, and sweeps slowly past the second.
 */
#define MIN_PART_GATES 10000
#define MAX_PART_GATES 100000
#define FIRST_CONFLICTS 500
#define GOALS_A_SCRIPT 16

struct goal {
    enum goal_status status;
    lit simpler; /* or 0 */
};

/* Goals that go to ABC in one file. */
struct part {
    struct lits goals, inputs;
};

struct job {
    struct prover *prover;
    VECTOR(struct part) parts;
    VECTOR(char *) scripts;
    bool has_decided;
};

void prover_free(struct prover *prover)
{
    VECTOR_EACH(witness, prover->witnesses)
        lits_free(witness);
    free(prover->witnesses.items);
    free(prover->goals.items);
    error_clear(&prover->abc.failure);
}

enum goal_status prover_status(const struct prover *prover, lit goal)
{
    if (goal <= LIT_TRUE)
        return goal ? GOAL_REFUTED : GOAL_PROVEN;
    return goal < prover->goals.count ? prover->goals.items[goal].status : GOAL_OPEN;
}

lit prover_simplest(const struct prover *prover, lit goal)
{
    return goal < prover->goals.count ? prover->goals.items[goal].simpler ?: goal : goal;
}

static struct goal *record_of(struct prover *prover, lit goal)
{
    while (prover->goals.count <= goal)
        VECTOR_ADD(prover->goals, {GOAL_OPEN});
    return &prover->goals.items[goal];
}

void prover_reopen(struct prover *prover, const struct lits *goals)
{
    VECTOR_EACH(goal, *goals)
        if (prover_status(prover, *goal) == GOAL_REFUTED)
            *record_of(prover, *goal) = (struct goal){GOAL_OPEN};
}

static struct lits open_goals(const struct prover *prover, const struct lits *goals)
{
    struct lits open = {0};
    AUTO_FREE bool *is_taken = xcalloc(2 * prover->aig->nodes.count, sizeof *is_taken);
    VECTOR_EACH(goal, *goals)
        if (prover_status(prover, *goal) == GOAL_OPEN && !is_taken[*goal]) {
            is_taken[*goal] = true;
            VECTOR_ADD(open, *goal);
        }
    return open;
}

void prover_load_witnesses(const struct prover *prover, size_t first, uint64_t *values)
{
    for (size_t lane = 0; lane < LANES && first + lane < prover->witnesses.count; lane++)
        VECTOR_EACH(value, prover->witnesses.items[first + lane]) {
            uint64_t *word = &values[lit_node(*value)], bit = (uint64_t)1 << lane;
            *word = *value & 1 ? *word & ~bit : *word | bit;
        }
}

void prover_simulate(struct prover *prover, const struct lits *goals)
{
    CLEANUP(lits_free) struct lits open = open_goals(prover, goals);
    AUTO_FREE uint64_t *values = xcalloc(prover->aig->nodes.count, sizeof *values);
    AUTO_CONE(cone);
    VECTOR_EACH(goal, open)
        cone_add(&cone, prover->aig, *goal);
    for (size_t round = 0; round < RANDOM_ROUNDS + prover->witnesses.count / LANES; round++) {
        VECTOR_EACH(variable, cone.variables)
            values[lit_node(*variable)] = random_pattern(&prover->seed);
        prover_load_witnesses(prover, round * LANES, values);
        simulate(prover->aig, &cone, values);
        VECTOR_EACH(goal, open)
            if (simulated(values, *goal))
                record_of(prover, *goal)->status = GOAL_REFUTED;
    }
}

static void job_free(struct job *job)
{
    VECTOR_EACH(part, job->parts) {
        lits_free(&part->goals);
        lits_free(&part->inputs);
    }
    VECTOR_EACH(script, job->scripts)
        free(*script);
    free(job->parts.items);
    free(job->scripts.items);
}

static char *part_path(size_t part, const char *ending)
{
    return xasprintf("part-%zu.%s", part, ending);
}

/* ABC's answers from an earlier job must not be taken for those of this one. */
static void write_parts(struct job *job)
{
    struct prover *prover = job->prover;
    AUTO_CONE(cone);
    for (size_t i = 0; i < job->parts.count; i++) {
        AUTO_FREE char *path = part_path(i, "aig"), *answer = part_path(i, "answer");
        AUTO_LITS(outputs);
        VECTOR_EACH(goal, job->parts.items[i].goals) {
            VECTOR_ADD(outputs, prover_simplest(prover, *goal));
            cone_add(&cone, prover->aig, outputs.items[outputs.count - 1]);
        }
        unlink(answer);
        aiger_write(path, prover->aig, &cone, &outputs, NULL, 0, &job->parts.items[i].inputs,
                    &prover->abc.failure);
        cone_clear(&cone);
    }
}

/* Neighbours share most of their logic, so the goals stay in order. A part is measured by the gates
 * that no earlier one has, which bounds how often shared logic is swept again. */
static void split_by_size(struct job *job, const struct lits *goals)
{
    const struct prover *prover = job->prover;
    AUTO_FREE size_t *gates_before = xcalloc(goals->count + 1, sizeof *gates_before);
    AUTO_CONE(cone);
    for (size_t i = 0; i < goals->count; i++) {
        gates_before[i] = cone.gates.count;
        cone_add(&cone, prover->aig, prover_simplest(prover, goals->items[i]));
    }
    double total = (double)cone.gates.count;
    double parts =
        fmax(ceil(total / MAX_PART_GATES), fmin(prover->abc.cores, total / MIN_PART_GATES));
    double size = total / fmax(1, floor(parts)) + 1;
    for (size_t i = 0, first = 0; i < goals->count; i++) {
        if (!i || (double)(gates_before[i] - gates_before[first]) >= size) {
            VECTOR_ADD(job->parts, {{0}});
            first = i;
        }
        VECTOR_ADD(job->parts.items[job->parts.count - 1].goals, goals->items[i]);
    }
}

static bool take_swept(void *context, size_t script, const char *output UNUSED)
{
    struct job *job = context;
    struct prover *prover = job->prover;
    const struct part *part = &job->parts.items[script];
    AUTO_FREE char *path = part_path(script, "answer");
    AUTO_LITS(swept);
    if (!aiger_read(path, prover->aig, &part->inputs, &swept) || swept.count != part->goals.count)
        return true;
    for (size_t i = 0; i < swept.count; i++)
        *record_of(prover, part->goals.items[i]) =
            (struct goal){prover_status(prover, swept.items[i]), swept.items[i]};
    prover->on_progress(prover->context);
    return true;
}

static int conflicts_at(int effort)
{
    return (int)fmin(1e9, FIRST_CONFLICTS * pow(8, effort));
}

void prover_sweep(struct prover *prover, const struct lits *goals, int effort)
{
    CLEANUP(lits_free) struct lits open = open_goals(prover, goals);
    CLEANUP(job_free) struct job job = {prover};
    split_by_size(&job, &open);
    write_parts(&job);
    for (size_t i = 0; i < job.parts.count; i++)
        VECTOR_ADD(job.scripts, xasprintf("&r part-%zu.aig; &fraig -x -C %d; &w part-%zu.answer", i,
                                          conflicts_at(effort), i));
    abc_run(&prover->abc, &(struct abc_batch){job.scripts.items, job.scripts.count, INFINITY,
                                              .finished = take_swept, &job});
}

/* A status follows each goal's own line, so one that is missing cannot be another goal's. */
static bool take_solved(void *context, size_t script, const char *output)
{
    struct job *job = context;
    struct prover *prover = job->prover;
    for (size_t i = script; i < job->parts.count; i += job->scripts.count) {
        const struct part *part = &job->parts.items[i];
        AUTO_FREE char *path = part_path(i, "answer"), *mark = xasprintf("goal %zu ", i);
        const char *at = strstr(output, mark);
        enum abc_status status = at ? abc_next_status(&at) : ABC_UNDECIDED;
        AUTO_LITS(witness);
        if (status == ABC_SOMETIMES && abc_read_witness(path, &part->inputs, &witness)) {
            VECTOR_ADD(prover->witnesses, witness);
            witness = (struct lits){0};
        } else if (status != ABC_NEVER) {
            continue;
        }
        record_of(prover, part->goals.items[0])->status =
            status == ABC_NEVER ? GOAL_PROVEN : GOAL_REFUTED;
        job->has_decided = true;
    }
    prover->on_progress(prover->context);
    return true;
}

bool prover_solve(struct prover *prover, const struct lits *goals, int effort)
{
    CLEANUP(lits_free) struct lits open = open_goals(prover, goals);
    CLEANUP(job_free) struct job job = {prover};
    size_t count = open.count < LANES ? open.count : LANES;
    size_t scripts = (size_t)fmin((double)prover->abc.cores,
                                  ceil((double)count / (effort ? 1 : GOALS_A_SCRIPT)));
    for (size_t i = 0; i < count; i++) {
        VECTOR_ADD(job.parts, {{0}});
        VECTOR_ADD(job.parts.items[i].goals, open.items[i * open.count / count]);
    }
    write_parts(&job);
    for (size_t first = 0; first < scripts; first++) {
        AUTO_BUF(script);
        for (size_t i = first; i < count; i += scripts)
            buf_printf(&script,
                       "read part-%zu.aig; dsat -C %d; echo goal %zu .; print_status; "
                       "write_cex -a part-%zu.answer; ",
                       i, 4 * conflicts_at(effort < 6 ? effort : 6), i, i);
        VECTOR_ADD(job.scripts, buf_take(&script));
    }
    abc_run(&prover->abc, &(struct abc_batch){job.scripts.items, job.scripts.count, INFINITY,
                                              .finished = take_solved, &job});
    return job.has_decided;
}
