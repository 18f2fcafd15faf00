/* Would the tests catch a wrong design? A mutant is killed only if an output of it differed from
 * the design's, a test then failed by itself, and that happens again. Runs on the design itself,
 * the controls, are mixed in, where no test can tell them from the others. */
#include "base/str.h"
#include "verify/checkers/survey.h"

#include <math.h>
#include <sys/param.h>

#define CONTROLS_AT_FIRST 2
#define CONTROLS_IN_REPEAT 8
#define MAX_ENDLESS 3
#define MOST_UNCHECKED 5

/* A wrong design, which is a mutant or the design with one output inverted; or else a control. */
struct trial {
    struct mutant *mutant;
    const literal *flipped;
    const json_t
        *port;   /* the one that is inverted; once it is killed, the only one that was wrong */
    bool is_due; /* in the next round */
    bool killed, differed;
    size_t program, steps; /* that killed it, and after how many */
};

struct campaign {
    struct check *check;
    const struct harness *harness;
    const struct survey *survey;
    struct mutants *mutants;
    struct trial *trials; /* the first are the mutants' */
    size_t count;

    unsigned *order; /* of a round: a trial's index plus 1, or 0 for a control */
    size_t order_count;
    size_t *last_steps; /* in a repeat: for each program, the latest step at which it killed */
    atomic_size_t done, endless, unchecked;
    size_t most_endless;
    atomic_bool by_chance;
};

static const json_t *port_of(const struct campaign *self, size_t output)
{
    return dut_port_at(self->mutants->design, "output", output, NULL);
}

/* Threads may meet chance together, and it counts once. */
static bool refuse_chance(struct campaign *self, const char *evidence, const char *detail,
                          struct error *err)
{
    AUTO_FREE char *said = xasprintf("%s %s", evidence, detail);
    return !atomic_exchange(&self->by_chance, true) &&
           harness_refuse_chance(self->check, said, err);
}

static bool run_program(struct campaign *self, const struct trial *trial, size_t program,
                        struct harness_run *run, struct error *err)
{
    AUTO_FREE uint64_t *faults = xcalloc(self->mutants->count, sizeof *faults);
    struct host host = {&self->mutants->model, faults, trial ? trial->flipped : NULL};
    if (trial && trial->mutant)
        faults[trial - self->trials] = 1 << HOST_LANE;
    /* A control shows that the tests do not fail by chance where they killed a mutant, so it need
     * not go past the last such step. Nor may a repeat, or it could fail where no control went. */
    if (self->last_steps)
        host.last_step = self->last_steps[program];
    if (!harness_run_one(self->harness, self->survey->programs[program], &host, run, err))
        return false;
    if (run->ending == TEST_FAILED && !run->report.differed)
        return refuse_chance(self, "One failed though every output was right.", run->description,
                             err);
    return run->ending != TEST_BROKE || (trial && !self->last_steps) ||
           FAIL(err, E_TIMEOUT, "A run that ended before did not end now. Check again. %s",
                run->description);
}

static bool try_control(struct campaign *self, struct error *err)
{
    for (size_t program = 0; program < self->survey->program_count; program++) {
        AUTO_HARNESS_RUN(run);
        if ((!self->last_steps || self->last_steps[program]) &&
            !run_program(self, NULL, program, &run, err))
            return false;
    }
    return true;
}

static bool try_again(struct campaign *self, const struct trial *trial, struct error *err)
{
    AUTO_HARNESS_RUN(run);
    if (!run_program(self, trial, trial->program, &run, err))
        return false;
    return run.ending == TEST_FAILED ||
           refuse_chance(self, "They caught a wrong design once, but not again, at",
                         json_get_text(trial->mutant ? trial->mutant->facts : trial->port,
                                       trial->mutant ? "source" : "name"),
                         err);
}

/* Of the programs not yet `tried`, the one in which the outputs differ soonest, if any. */
static size_t next_program(const struct campaign *self, const struct trial *trial,
                           const bool *tried)
{
    size_t count = self->survey->program_count, best = count, soonest = SURVEY_NEVER;
    for (size_t i = 0; i < count; i++) {
        size_t step =
            trial->mutant ? self->survey->first_steps[(trial - self->trials) * count + i] : i;
        if (!tried[i] && step < soonest)
            best = i, soonest = step;
    }
    return best;
}

static bool note_endless(struct campaign *self, struct mutant *mutant)
{
    mutant->reach = REACH_ENDLESS;
    return ++self->endless <= self->most_endless ||
           REFUSE(self->check,
                  "The tests never end on several wrong designs, such as one in which at %s %s. "
                  "That does not count as catching them. Add a watchdog that fails.",
                  json_get_text(mutant->facts, "source"), json_get_text(mutant->facts, "change"));
}

static bool try_first(struct campaign *self, struct trial *trial, struct error *err)
{
    size_t count = self->survey->program_count;
    AUTO_FREE bool *tried = xcalloc(count, sizeof *tried);
    if (trial->flipped && self->unchecked >= MOST_UNCHECKED)
        return true;
    if (trial->mutant)
        trial->mutant->fate = MUTANT_SURVIVED;
    while (!trial->killed && (trial->program = next_program(self, trial, tried)) < count) {
        AUTO_HARNESS_RUN(run);
        tried[trial->program] = true;
        if (!run_program(self, trial, trial->program, &run, err))
            return false;
        trial->differed |= run.report.differed;
        trial->killed = run.ending == TEST_FAILED;
        trial->steps = run.report.steps;
        if (run.ending == TEST_BROKE && trial->mutant)
            return note_endless(self, trial->mutant);
        const json_t *port = port_of(self, run.report.first_wrong);
        if (trial->killed && port == port_of(self, run.report.last_wrong))
            trial->port = port;
    }
    if (trial->killed && trial->mutant)
        trial->mutant->fate = MUTANT_KILLED;
    self->unchecked += trial->flipped && trial->differed && !trial->killed;
    return true;
}

static bool try_one(void *context, size_t index, struct error *err)
{
    struct campaign *self = context;
    struct trial *trial = self->order[index] ? &self->trials[self->order[index] - 1] : NULL;
    check_progress(self->check, "%s: run %zu of %zu",
                   self->last_steps ? "Repeating the kills" : "Trying wrong designs", ++self->done,
                   self->order_count);
    return !trial             ? try_control(self, err)
           : self->last_steps ? try_again(self, trial, err)
                              : try_first(self, trial, err);
}

static bool run_round(struct campaign *self, size_t controls, struct error *err)
{
    AUTO_FREE unsigned *order = self->order = xcalloc(self->count + controls + 1, sizeof *order);
    self->order_count = controls;
    self->done = 0;
    for (unsigned i = 0; i < self->count; i++) {
        if (self->trials[i].is_due)
            order[self->order_count++] = i + 1;
        self->trials[i].is_due = false;
    }
    harness_shuffle(order, self->order_count);
    return subprocess_parallel(self->order_count, try_one, self, err);
}

/* Earlier survivors come first. If too many of them still survive, a Check needs no more. */
static bool try_mutants(struct campaign *self, const json_t *earlier_kills, struct error *err)
{
    struct mutants *mutants = self->mutants;
    for (size_t i = 0; i < mutants->count; i++) {
        struct mutant *mutant = &mutants->all[i];
        bool waits = mutant->reach == REACH_UNCHECKED &&
                     json_has_text(earlier_kills, json_get_text(mutant->facts, "id"));
        mutant->fate = waits ? MUTANT_KILLED : MUTANT_SURVIVED;
        mutants->unrun += waits;
        self->trials[i] =
            (struct trial){mutant, .is_due = !waits && mutant->reach == REACH_UNCHECKED};
    }
    if (mutants->unrun && (!run_round(self, 0, err) || !mutants_prove_equivalent(mutants, err)))
        return false;
    if (mutants->unrun && !mutants_suffice(mutants))
        return true;
    for (size_t i = 0; mutants->unrun && i < mutants->count; i++)
        self->trials[i].is_due = mutants->all[i].fate == MUTANT_KILLED && !self->trials[i].killed;
    mutants->unrun = 0;
    return run_round(self, CONTROLS_AT_FIRST, err) && mutants_prove_equivalent(mutants, err);
}

static bool is_waived(const struct campaign *self, const json_t *port, struct buf *list)
{
    const char *name = json_get_text(port, "name");
    AUTO_FREE char *id = check_id('O', self->mutants->design->bench->design.hex, name);
    AUTO_FREE char *what = xasprintf("that no test checks the output %s", name);
    if (list)
        buf_printf(list, "\n  - %s: %s", id, name);
    return (list || json_get(self->check->context->waivers, id)) &&
           check_is_waived(self->check, id, what);
}

/* A high score can hide a whole output that no test looks at, if little logic is its alone. An
 * output is known to be checked if a mutant was killed while no other output had been wrong. */
static bool try_outputs(struct campaign *self, struct buf *unchecked, struct error *err)
{
    const struct logic *circuit = &self->mutants->model.circuit;
    size_t seed = json_get_integer(self->check->args, "seed", 0);
    for (size_t low = 0, width; low < circuit->output_count; low += width) {
        const json_t *port = port_of(self, low);
        bool is_checked = false;
        width = json_get_integer(port, "width", 1);
        for (size_t i = 0; i < self->mutants->count; i++)
            is_checked |= self->trials[i].port == port;
        if (!is_checked && !is_waived(self, port, NULL))
            self->trials[self->count++] =
                (struct trial){NULL, &circuit->outputs[low + (seed - 1) % width], port, true};
    }
    if (!run_round(self, 0, err))
        return false;
    for (const struct trial *trial = self->trials + self->mutants->count;
         trial < self->trials + self->count; trial++)
        if (trial->differed && !trial->killed)
            is_waived(self, trial->port, unchecked);
    return true;
}

static bool confirm(struct campaign *self, struct error *err)
{
    AUTO_FREE size_t *last_steps = self->last_steps =
        xcalloc(self->survey->program_count, sizeof *last_steps);
    for (size_t left = harness_repeats(self->check); left; left--) {
        for (struct trial *trial = self->trials; trial < self->trials + self->count; trial++) {
            trial->is_due = trial->killed;
            if (trial->killed)
                last_steps[trial->program] = MAX(last_steps[trial->program], trial->steps);
        }
        if (!run_round(self, CONTROLS_IN_REPEAT, err))
            return false;
    }
    return true;
}

static json_t *kills_of(const struct mutants *mutants)
{
    json_t *ids = json_array();
    for (size_t i = 0; i < mutants->count; i++)
        if (mutants->all[i].fate == MUTANT_KILLED)
            json_array_append(ids, json_get(mutants->all[i].facts, "id"));
    return ids;
}

static bool judge(struct tests *tests, struct error *err)
{
    struct check *check = tests->bench->check;
    struct harness harness;
    AUTO_DUT(design);
    AUTO_MUTANTS(mutants);
    AUTO_SURVEY(survey);
    if (!dut_read(&design, tests->bench, err) || !tests_must_pass(tests, NULL, err) ||
        !harness_open(&harness, tests, &design, err) ||
        !mutants_choose(&mutants, &design, tests->verilator, err) ||
        !survey_run(&survey, &harness, &mutants, err))
        return false;
    AUTO_FREE struct trial *trials =
        xcalloc(mutants.count + json_array_size(design.ports), sizeof *trials);
    double least = json_get_number(check->args, "min_score", 1);
    struct campaign campaign = {
        check,
        &harness,
        &survey,
        &mutants,
        trials,
        mutants.count,
        .most_endless = (size_t)fmax(MAX_ENDLESS, ceil((1 - least) * (double)mutants.count))};
    AUTO_JSON json_t *earlier =
        check->context->completing ? NULL : check_recall(check, mutants.place);
    if (!try_mutants(&campaign, earlier, err) ||
        !check_remember(check, mutants.place, kills_of(&mutants), err))
        return false;
    AUTO_BUF(unchecked);
    if (least && !mutants.unrun && mutants_suffice(&mutants) &&
        !try_outputs(&campaign, &unchecked, err))
        return false;
    if (!mutants_score(&mutants, "tests", err))
        return false;
    return unchecked.length ? REFUSE(check,
                                     "No test notices when a bit of one of these outputs is "
                                     "inverted. Check them:%s\n%s",
                                     unchecked.data, json_get_text(check->result, "message"))
                            : confirm(&campaign, err);
}

/* A Check of files that have not changed gets the same answer again. Complete never does. */
static bool run(struct check *check, struct error *err)
{
    AUTO_BENCH(bench);
    AUTO_TESTS(tests);
    if (!bench_open(&bench, check, err) || !tests_find(&tests, &bench, NULL, err))
        return false;
    AUTO_FREE char *key = json_text(check->args);
    AUTO_JSON json_t *asked =
        json_make("[sO?O?]", bench_digest(&bench).hex, check->context->waivers,
                  json_get(check->context->call_args, "timeout"));
    AUTO_JSON json_t *last = check->context->completing ? NULL : check_recall(check, key);
    if (json_equal(asked, json_get(last, "asked"))) {
        json_object_update(check->result, json_get(last, "result"));
        check->metrics = json_get(check->result, "metrics");
        return true;
    }
    size_t repeats = harness_repeats(check);
    bool passed = judge(&tests, err);
    bool is_scored =
        !err->code && json_get(check->result, "survivors") && repeats == harness_repeats(check);
    return check_remember(
               check, key,
               json_make("{sO? sO}", "asked", is_scored ? asked : NULL, "result", check->result),
               is_scored ? err : NULL) &&
           passed;
}

const struct checker_type mutation_checker = {
    "MutationScoreChecker",     TESTS_PARAMS MUTANTS_PARAMS, run,
    .validate = tests_validate, .prepare = harness_prepare,  .names_tests = true,
};
