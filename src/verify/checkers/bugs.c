/* Anyone can write a test that fails. A bug counts only if its test, seeing nothing but the ports,
 * fails on the design and passes on a corrected one, which the other tests accept too. */
#include "base/clock.h"
#include "base/str.h"
#include "verify/checkers/harness.h"
#include "verify/checkers/labels.h"
#include "verify/checkers/proof.h"

#define RUNS_OF_EACH 3

static const char *const REPORT[] = {"BG", "TC", NULL};

struct trial {
    struct bench *bench;
    const struct dut *design, *fixed;
};

/* The design, with each file of `fix` in place of the one of the same name. */
static json_t *corrected_files(struct bench *bench, struct error *err)
{
    AUTO_JSON json_t *fixes = files_matching(bench->check, json_get(bench->check->args, "fix"));
    AUTO_JSON json_t *files = json_copy(bench->rtl);
    bool replaced = false;
    JSON_EACH(original, bench->rtl) {
        JSON_EACH(fix, fixes) {
            if (str_eq(basename(json_string_value(fix)), basename(json_string_value(original))))
                replaced = json_array_set(files, original_index, fix) == 0;
        }
    }
    AUTO_FREE char *pattern = json_text(json_get(bench->check->args, "fix"));
    if (!replaced)
        return REFUSE_NULL(bench->check,
                           "A bug needs a corrected design on which its test passes. Copy the "
                           "faulty file under the same name to %s, and repair the copy.",
                           pattern);
    return bench_take(bench, fixes, err) ? TAKE(files) : NULL;
}

/* Tests with the stand-in, and the two designs that can answer them. */
struct pairing {
    struct harness harness;
    struct model design, fixed;
};

static void pairing_free(struct pairing *pairing)
{
    model_free(&pairing->design);
    model_free(&pairing->fixed);
}

static bool run_on(const struct pairing *pairing, bool on_fix, struct harness_run *run,
                   struct error *err)
{
    struct host host = {&pairing->design, .other = &pairing->fixed, .other_answers = on_fix};
    return harness_run(&pairing->harness, &host, run, err);
}

/* Also runs the tests once on the design, as `first`. */
static bool pair_up(struct pairing *pairing, const struct trial *trial, struct tests *tests,
                    struct harness_run *first, struct error *err)
{
    if (!harness_open(&pairing->harness, tests, trial->design, err) ||
        !model_of_design(&pairing->design, trial->design, tests->verilator, err) ||
        !model_of_design(&pairing->fixed, trial->fixed, tests->verilator, err))
        return false;
    double start = clock_steady();
    bool ran = run_on(pairing, false, first, err);
    harness_allow_for(&pairing->harness, clock_steady() - start);
    return ran;
}

static bool alternate(const struct pairing *pairing, struct error *err)
{
    const struct check *check = pairing->harness.tests->bench->check;
    size_t count = harness_repeats(check) * 2 * RUNS_OF_EACH;
    AUTO_FREE unsigned *on_fix = xcalloc(count, sizeof *on_fix);
    for (size_t i = 0; i < count; i++)
        on_fix[i] = i % 2;
    harness_shuffle(on_fix, count);
    bool passed_once = false;
    for (size_t i = 0; i < count; i++) {
        AUTO_HARNESS_RUN(run);
        if (!run_on(pairing, on_fix[i], &run, err))
            return false;
        if (on_fix[i] && !passed_once && run.ending != TEST_PASSED)
            return REFUSE(check,
                          "It does not pass on the corrected design either, so it shows no "
                          "bug.\n%s",
                          run.description);
        if (run.ending != (on_fix[i] ? TEST_PASSED : TEST_FAILED) ||
            (on_fix[i] && !run.report.differed))
            return harness_refuse_chance(check, "", err);
        passed_once |= on_fix[i];
    }
    return true;
}

/* How the test fails on the design as it is written. */
static char *failure_of(struct tests *tests, struct error *err)
{
    if (!tests_build(tests, err))
        return NULL;
    for (struct test_program *program = tests->programs; program; program = program->next) {
        AUTO_SUBPROCESS(subprocess);
        if (!subprocess_run(tests->bench->check, program->spec, &subprocess, err))
            return NULL;
        enum test_ending ending = tests_judge(tests, &subprocess, NULL);
        AUTO_FREE char *description = subprocess_describe(&subprocess);
        if (ending == TEST_BROKE)
            return REFUSE_NULL(tests->bench->check, "It must fail by itself. %s", description);
        if (ending == TEST_FAILED)
            return TAKE(description);
    }
    return REFUSE_NULL(tests->bench->check, "It passes on the design, so it shows no bug.");
}

static char *reproduce(const struct trial *trial, const char *target, struct error *err)
{
    AUTO_TESTS(tests);
    CLEANUP(pairing_free) struct pairing pairing = {0};
    AUTO_HARNESS_RUN(first);
    if (!tests_find(&tests, trial->bench, target, err))
        return NULL;
    AUTO_FREE char *failure = failure_of(&tests, err);
    if (!failure || !pair_up(&pairing, trial, &tests, &first, err))
        return NULL;
    if (first.ending != TEST_FAILED)
        return tests_control(&tests, err)
                   ? REFUSE_NULL(trial->bench->check,
                                 "It does not fail when it can reach only the design's ports.")
                   : NULL;
    return alternate(&pairing, err) ? TAKE(failure) : NULL;
}

static bool others_accept_fix(const struct trial *trial, struct error *err)
{
    const json_t *args = trial->bench->check->args;
    if (!json_get(args, "testbench") && !json_get(args, "cocotb_module"))
        return true;
    AUTO_TESTS(tests);
    CLEANUP(pairing_free) struct pairing pairing = {0};
    AUTO_HARNESS_RUN(first);
    AUTO_HARNESS_RUN(run);
    if (!tests_find(&tests, trial->bench, NULL, err) || !tests_must_pass(&tests, NULL, err) ||
        !pair_up(&pairing, trial, &tests, &first, err) ||
        !harness_must_pass(&pairing.harness, &first) || !run_on(&pairing, true, &run, err))
        return false;
    return run.ending == TEST_PASSED ||
           REFUSE(trial->bench->check,
                  "The corrected design fails a test that the design passes. Either the "
                  "correction or that test is wrong.\n%s",
                  run.description);
}

static bool prove_on_fix(const struct trial *trial, const json_t *files, const char *complaint,
                         struct error *err)
{
    AUTO_PROOF(proof);
    return (proof_open(&proof, trial->fixed, files, err) && proof_survey(&proof, err) &&
            proof_prove(&proof, err)) ||
           check_locate(trial->bench->check, err, "%s", complaint);
}

/* Gives the run that breaks an assertion of the file `target`. */
static char *reproduce_by_proof(const struct trial *trial, const char *target, struct error *err)
{
    const struct check *check = trial->bench->check;
    AUTO_JSON json_t *files = json_make("[o]", json_from_text(target));
    AUTO_PROOF(proof);
    if (!proof_take(trial->bench, files, err) || !proof_open(&proof, trial->design, files, err) ||
        !proof_survey(&proof, err))
        return NULL;
    AUTO_FREE char *runs = proof_counterexamples(&proof, proof_depth(&proof), err);
    if (runs && !*runs)
        return REFUSE_NULL(check,
                           "None of its assertions is false on the design within %lld steps.",
                           proof_depth(&proof));
    return runs && prove_on_fix(
                       trial, files,
                       "It is not proven on the corrected design either, so it shows no bug.", err)
               ? xstrdup(runs + 1)
               : NULL;
}

static bool properties_accept_fix(const struct trial *trial, struct error *err)
{
    const struct check *check = trial->bench->check;
    if (!json_get(check->args, "properties"))
        return true;
    AUTO_JSON json_t *files = files_of(check, "properties");
    return files && proof_take(trial->bench, files, err) &&
           prove_on_fix(trial, files, "The corrected design breaks the other properties.", err);
}

static json_t *reproduce_all(struct check *check, const json_t *labels, struct error *err)
{
    AUTO_BENCH(bench);
    AUTO_DUT(design);
    AUTO_DUT(fixed);
    AUTO_JSON json_t *files = bench_open(&bench, check, err) ? corrected_files(&bench, err) : NULL;
    if (!files || !dut_read(&design, &bench, err) ||
        !dut_read_corrected(&fixed, &bench, files, err))
        return NULL;
    if (!json_equal(design.ports, fixed.ports))
        return REFUSE_NULL(check, "The corrected design must have the same ports as the design.");
    struct trial trial = {&bench, &design, &fixed};
    AUTO_JSON json_t *bugs = json_array();
    const json_t *bug = NULL;
    JSON_EACH(label, labels) {
        if (json_get_integer(label, "depth", 0) == 0) {
            bug = label;
            continue;
        }
        const char *id = json_get_text(bug, "name");
        const char *test = json_get_text(label, "name") + strlen("TC-");
        AUTO_FREE char *output = json_get(check->args, "properties_top")
                                     ? reproduce_by_proof(&trial, test, err)
                                     : reproduce(&trial, test, err);
        if (!output) {
            check_locate(check, err, "%s does not reproduce %s.", test, id);
            return NULL;
        }
        if (!str_eq(json_get_text(json_array_get(bugs, json_array_size(bugs) - 1), "id"), id))
            json_array_append_new(bugs, json_make("{ss ss ss so}", "id", id, "title",
                                                  json_get_text(bug, "text"), "test", test,
                                                  "output", json_from_text(output)));
    }
    return others_accept_fix(&trial, err) && properties_accept_fix(&trial, err) ? TAKE(bugs) : NULL;
}

static bool check_report(const struct check *check, const char *path, const json_t *labels,
                         struct error *err)
{
    JSON_EACH(label, labels) {
        if (json_get_integer(label, "depth", 0) == 0 &&
            (!json_get_integer(label, "children", 0) || !json_get_integer(label, "words", 0)))
            return REFUSE(check,
                          "%s:%lld: <%s> needs a description, and below it the test that "
                          "shows it, as <TC-path>.",
                          path, json_get_integer(label, "line", 0), json_get_text(label, "name"));
    }
    AUTO_JSON json_t *lines = markdown_read(check, path, err);
    JSON_EACH(line, lines) {
        if (!markdown_level(line) && markdown_words(json_get_text(line, "text")))
            return true;
    }
    return json_array_size(labels) ||
           REFUSE(check, "%s is empty. List the bugs, or say why you believe there is none.", path);
}

static bool run(struct check *check, struct error *err)
{
    const char *path = json_get_text(check->args, "bug_doc");
    AUTO_JSON json_t *labels = labels_read(check, path, REPORT, err);
    if (!labels || !check_report(check, path, labels, err))
        return false;
    json_t *bugs = json_array_size(labels) ? reproduce_all(check, labels, err) : json_array();
    if (!bugs)
        return false;
    json_put(check->result, "bugs", bugs);
    AUTO_JSON json_t *ids = json_array();
    JSON_EACH(bug, bugs)
        json_array_append(ids, json_get(bug, "id"));
    size_t count = json_array_size(ids), least = json_get_integer(check->args, "min_bugs", 0);
    json_put(check->metrics, "bugs_reproduced", json_integer((json_int_t)count));
    if (count < least)
        return REFUSE(check, "%zu bugs are reproduced, and this stage needs %zu.", count, least);
    AUTO_FREE char *names = json_join(ids, ", ");
    return check_remember(check, "reproduced", json_incref(ids), err) &&
           check_pass(check, "Bugs reproduced: %s.", count ? names : "none");
}

static bool validate(const json_t *args, struct error *err)
{
    if (json_get(args, "properties") && !json_get(args, "properties_top"))
        return FAIL(err, E_ARGUMENT_ERROR, "`properties` needs `properties_top`");
    return !json_get(args, "cocotb_module") || tests_validate(args, err);
}

static bool prepare(struct check *check, struct error *err)
{
    return json_get(check->args, "properties_top")
               ? subprocess_need(check, err, "yosys", "z3", NULL) && bench_prepare(check, err)
               : harness_prepare(check, err);
}

const struct checker_type bug_checker = {
    "BugReproductionChecker",
    TESTS_PARAMS PROOF_PARAMS "properties: {" FILES_SCHEMA "}\nproperties_top: {" BENCH_NAME "}\n"
                              "bug_doc: {type: string, required: true}\n"
                              "fix: {" FILES_SCHEMA ", required: true}\n"
                              "min_bugs: {type: integer, minimum: 0, default: 0}",
    run,
    .validate = validate,
    .prepare = prepare,
};
