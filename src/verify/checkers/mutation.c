/* Would the tests catch a wrong design? A mutant is killed only if an output of it differed from
 * the design's, a test then failed by itself, and that happens again. Runs on the design itself are
 * mixed in, where no test can tell them from the others. */
#include "verify/checkers/harness.h"
#include "verify/checkers/mutants.h"

#include <math.h>

#define CONTROLS_AT_FIRST 2
#define CONTROLS_IN_REPEAT 8
#define MAX_ENDLESS 3

struct campaign {
    const struct harness *harness;
    const struct sandbox_spec *host;
    struct mutants *mutants;
    unsigned *order; /* a mutant's index plus 1, or 0 for the design */
    bool repeating;
    atomic_size_t endless;
    size_t most_endless;
    atomic_bool by_chance;
};

static void record(struct campaign *campaign, struct mutant *mutant, const struct harness_run *run)
{
    mutant->known_to_differ = run->differed_plainly;
    if (run->ending == TEST_FAILED) {
        mutant->fate = MUTANT_KILLED;
    } else if (run->ending == TEST_BROKE) {
        mutant->hint = "the test never ended; give it a watchdog that fails";
        campaign->endless++;
    } else {
        mutant->hint = run->differed ? "an output was wrong, and no check noticed"
                                     : "no stimulus made an output differ";
    }
}

/* Threads may meet chance together, and it counts once. */
static bool attribution_chance(struct campaign *campaign, const char *evidence, const char *detail,
                               struct error *err)
{
    AUTO_FREE char *said = xasprintf("%s %s", evidence, detail);
    return !atomic_exchange(&campaign->by_chance, true) &&
           harness_refuse_chance(campaign->harness->tests->bench->check, said, err);
}

static bool try_one(void *context, size_t index, struct error *err)
{
    struct campaign *campaign = context;
    unsigned select = campaign->order[index];
    struct mutant *mutant = select ? &campaign->mutants->all[select - 1] : NULL;
    AUTO_HARNESS_RUN(run);
    if (!harness_run(campaign->harness, campaign->host, select, &run, err))
        return false;
    if (run.ending == TEST_FAILED && !run.differed)
        return attribution_chance(campaign, "One failed though every output was right.",
                                  run.description, err);
    if (mutant && !campaign->repeating) {
        record(campaign, mutant, &run);
        return campaign->endless <= campaign->most_endless ||
               REFUSE(
                   campaign->harness->tests->bench->check,
                   "The tests never end on several wrong designs, such as one in which at %s %s. "
                   "That does not count as catching them. Add a watchdog that fails.",
                   mutant->source, mutant->change);
    }
    if (run.ending == TEST_BROKE)
        return FAIL(err, E_TIMEOUT, "A run that ended before did not end now. Check again. %s",
                    run.description);
    return !mutant || run.ending == TEST_FAILED ||
           attribution_chance(campaign, "They caught a mutant once, but not again, at",
                              mutant->source, err);
}

static bool run_round(struct campaign *campaign, size_t controls, struct error *err)
{
    const struct mutants *mutants = campaign->mutants;
    AUTO_FREE unsigned *order = xcalloc(mutants->count + controls, sizeof *order);
    size_t count = controls;
    for (unsigned i = 0; i < mutants->count; i++) {
        if (!campaign->repeating || mutants->all[i].fate == MUTANT_KILLED)
            order[count++] = i + 1;
    }
    harness_shuffle(order, count);
    campaign->order = order;
    return subprocess_parallel(count, try_one, campaign, err);
}

/* One netlist holds all the mutants, so it is compiled once. */
static struct sandbox_spec *host_of_all(const struct harness *harness,
                                        const struct mutants *mutants, struct error *err)
{
    AUTO_BUF(script);
    for (size_t i = 0; i < mutants->count; i++)
        buf_printf(&script, "%s -ctrl " HARNESS_SELECT " %d %zu\n", mutants->all[i].command,
                   HARNESS_SELECT_BITS, i + 1);
    return harness_variant_host(harness, mutants->design, buf_text(&script), err);
}

static bool run(struct check *check, struct error *err)
{
    AUTO_BENCH(bench);
    AUTO_TESTS(tests);
    AUTO_DUT(design);
    AUTO_HARNESS(harness);
    AUTO_MUTANTS(mutants);
    if (!bench_open(&bench, check, err) || !tests_find(&tests, &bench, NULL, err) ||
        !dut_read(&design, &bench, err) || !harness_open_passing(&harness, &tests, &design, err) ||
        !mutants_choose(&mutants, &design, err))
        return false;
    AUTO_SPEC(host) = host_of_all(&harness, &mutants, err);
    double spare = (1 - json_get_number(check->args, "min_score", 1)) * (double)mutants.count;
    struct campaign campaign = {&harness, host, &mutants,
                                .most_endless = (size_t)fmax(MAX_ENDLESS, ceil(spare))};
    if (!host || !run_round(&campaign, CONTROLS_AT_FIRST, err) ||
        !mutants_prove_equivalent(&mutants, err) || !mutants_score(&mutants, "tests", err))
        return false;
    campaign.repeating = true;
    for (size_t left = harness_repeats(check); left; left--) {
        if (!run_round(&campaign, CONTROLS_IN_REPEAT, err))
            return false;
    }
    return true;
}

const struct checker_type mutation_checker = {
    "MutationScoreChecker",     TESTS_PARAMS MUTANTS_PARAMS, run,
    .validate = tests_validate, .prepare = harness_prepare,  .names_tests = true,
};
