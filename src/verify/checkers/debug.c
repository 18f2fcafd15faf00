#include "verify/checkers/debug.h"

#include "base/fs.h"
#include "base/str.h"
#include "verify/checkers/harness.h"
#include "verify/checkers/mutants.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define SHOWN_OUTPUT 1500

/* The agent may have put links there, so none is followed. */
static int create(const struct check *check, const char *name)
{
    AUTO_FREE char *path = fs_join(check->context->workspace, DEBUG_FOLDER);
    AUTO_CLOSE int folder = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    unlinkat(folder, name, 0);
    return openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
}

static bool keep(const struct tests *tests, const struct buf *output, struct error *err)
{
    struct check *check = tests->bench->check;
    AUTO_FREE char *made = fs_join(tests->results, TESTS_WAVEFORM);
    AUTO_CLOSE int log = create(check, DEBUG_OUTPUT), to = create(check, DEBUG_WAVEFORM);
    AUTO_CLOSE int from = open(made, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    ssize_t copied = from >= 0 && to >= 0;
    while (copied > 0)
        copied = sendfile(to, from, NULL, INT32_MAX);
    if (log < 0 || to < 0 || copied < 0 || !fs_write_all(log, buf_text(output), output->length))
        return FAIL(err, E_GATEWAY_ERROR, "cannot keep the test's output in " DEBUG_FOLDER ": %m");
    json_put_text(check->result, "output_file", DEBUG_FOLDER "/" DEBUG_OUTPUT);
    json_put_text(check->result, "waveform", from >= 0 ? DEBUG_FOLDER "/" DEBUG_WAVEFORM : NULL);
    size_t skipped = output->length > SHOWN_OUTPUT ? output->length - SHOWN_OUTPUT : 0;
    if (verdict_of(check->result) == VERDICT_PASS)
        json_put(check->result, "output",
                 json_format("%s%s", skipped ? "..." : "", buf_text(output) + skipped));
    return true;
}

static bool run_on_mutant(struct tests *tests, const char *id, struct buf *output,
                          struct error *err)
{
    struct check *check = tests->bench->check;
    struct harness harness;
    AUTO_DUT(design);
    AUTO_MUTANTS(mutants);
    AUTO_HARNESS_RUN(run);
    if (!dut_read(&design, tests->bench, err) || !tests_build(tests, err) ||
        !harness_open(&harness, tests, &design, err) ||
        !mutants_choose(&mutants, &design, tests->verilator, err))
        return false;
    AUTO_FREE uint64_t *faults = xcalloc(mutants.count, sizeof *faults);
    size_t index = 0;
    while (index < mutants.count && !str_eq(json_get_text(mutants.all[index].facts, "id"), id))
        index++;
    if (index == mutants.count)
        return FAIL(err, E_NOT_FOUND,
                    "There is no mutant '%.40s'. Check gives the ids of those that survive.", id);
    faults[index] = 1 << HOST_LANE;
    if (!harness_run(&harness, &(struct host){&mutants.model, faults}, &run, err))
        return false;
    buf_puts(output, buf_text(&run.test_output));
    const char *change = json_get_text(mutants.all[index].facts, "change");
    json_put(check->metrics, "killed",
             json_boolean(run.ending == TEST_FAILED && run.report.differed));
    if (run.ending == TEST_PASSED)
        return check_pass(check, "The tests pass though %s, so %s survives. %s", change, id,
                          run.report.differed ? "An output was wrong, and no check noticed."
                                              : "No output differed.");
    return REFUSE(check, "%s when %s.\n%s",
                  run.ending == TEST_BROKE
                      ? "The tests do not end by themselves, which kills nothing,"
                  : run.report.differed
                      ? "The mutant is killed: the tests fail"
                      : "The tests fail though no output has differed, which kills nothing,",
                  change, run.description);
}

/* What would stop mutation later is worth knowing now, whatever this run's verdict is. */
static void warn_of_inner_signals(struct tests *tests)
{
    struct bench *bench = tests->bench;
    struct check *real = bench->check;
    AUTO_CHECK(trial, real->context, real->args);
    AUTO_ERROR(ignored);
    AUTO_DUT(design);
    AUTO_MODEL(model);
    AUTO_HARNESS_RUN(run);
    struct harness harness;
    bench->check = &trial;
    free(TAKE(tests->results));
    /* Python names a signal only when it runs. */
    if (dut_read(&design, bench, &ignored) && harness_open(&harness, tests, &design, &ignored) &&
        tests->cocotb && verdict_of(real->result) == VERDICT_PASS &&
        model_of_design(&model, &design, false, &ignored) &&
        harness_run(&harness, &(struct host){&model}, &run, &ignored))
        harness_must_pass(&harness, &run);
    bench->check = real;
    if (verdict_of(trial.result) == VERDICT_FAIL)
        check_decide(real, verdict_of(real->result), "%s\nMutation will refuse these tests. %s",
                     json_get_text(real->result, "message"),
                     json_get_text(trial.result, "message"));
}

bool debug_run(struct check *check, bool is_mutation, struct error *err)
{
    const json_t *call = check->context->call_args;
    const char *mutant = json_get_text(call, "mutant");
    if (mutant && !is_mutation)
        return FAIL(err, E_ARGUMENT_ERROR,
                    "This workflow has no MutationScoreChecker, and so no mutants.");
    AUTO_BENCH(bench);
    AUTO_TESTS(tests);
    AUTO_BUF(output);
    if (!bench_open(&bench, check, err) ||
        !tests_find(&tests, &bench, json_get_text(call, "target"), err) ||
        !(tests.results = bench_new_folder(&bench, err)))
        return false;
    tests.seed = json_get_integer(call, "seed", 0);
    tests.plusargs = json_get(call, "plusargs");
    tests.output = &output;
    bool passed = mutant ? run_on_mutant(&tests, mutant, &output, err) : tests_run(&tests, 1, err);
    if (err->code || !tests.programs || !keep(&tests, &output, err))
        return false;
    if (is_mutation && !mutant)
        warn_of_inner_signals(&tests);
    return passed;
}
