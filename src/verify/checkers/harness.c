#include "verify/checkers/harness.h"

#include "base/digest.h"
#include "base/pattern.h"
#include "base/str.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#define MAX_REPEATS 6
/* A run may take this much longer than it did on the design, since the machine may be busy. */
#define SLACK_SEC 5
#define SLACK_FACTOR 10

/* A test may end before it has read its last answer. */
#define MOVE_PIPES "trap '' PIPE; exec \"$@\" 8<&0 9>&1 </dev/null >&2"

bool harness_prepare(struct check *check, struct error *err)
{
    return subprocess_need(check, err, "yosys", NULL) && tests_prepare(check, err);
}

bool harness_open(struct harness *harness, struct tests *tests, const struct dut *design,
                  struct error *err)
{
    *harness = (struct harness){tests};
    JSON_EACH(port, design->ports) {
        if (!json_get_integer(port, "width", 0) ||
            str_eq(json_get_text(port, "direction"), "inout"))
            return FAIL(err, E_BACKEND_ERROR,
                        "The port %s is %s, which this check cannot carry. Name as `top` a "
                        "module with separate inputs, outputs and enables, each a vector.",
                        json_get_text(port, "name"),
                        json_get_integer(port, "width", 0) ? "inout"
                                                           : "an interface or an unpacked array");
    }
    AUTO_FREE char *stand_in = host_write_stand_in(design);
    return tests_rebuild(tests, stand_in, err);
}

/* The design's ends of the two pipes, and what it has to report. */
struct serving {
    const struct host *host;
    int requests, answers;
    struct host_report report;
};

static void hang_up(struct serving *serving)
{
    mem_cleanup_close(&serving->requests);
    mem_cleanup_close(&serving->answers);
    serving->requests = serving->answers = -1;
}

static void *serve(void *context)
{
    struct serving *serving = context;
    serving->report = host_serve(serving->host, serving->requests, serving->answers);
    hang_up(serving);
    return NULL;
}

static bool start_piped(const struct harness *harness, const struct sandbox_spec *spec,
                        struct subprocess *subprocess, int in, int out, struct error *err)
{
    AUTO_SPEC(copy) = sandbox_spec_copy(spec);
    subprocess_wrap(copy, MOVE_PIPES);
    if (harness->timeout_sec > 0)
        limits_lower(&copy->limits, LIMIT_TIMEOUT_SEC, harness->timeout_sec);
    return subprocess_start(subprocess, copy, in, out, err);
}

static bool start_test(const struct harness *harness, const struct test_program *program,
                       struct subprocess *test, struct serving *serving, struct error *err)
{
    int requests[2] = {-1, -1}, answers[2] = {-1, -1};
    bool piped = pipe2(requests, O_CLOEXEC) == 0 && pipe2(answers, O_CLOEXEC) == 0;
    AUTO_CLOSE int in = answers[0], out = requests[1];
    serving->requests = requests[0];
    serving->answers = answers[1];
    if (!piped)
        return FAIL(err, E_GATEWAY_ERROR, "cannot make a pipe: %m");
    bool started = start_piped(harness, program->spec, test, in, out, err);
    test->last_line = harness->tests->results ? NULL : tests_failure_line(harness->tests);
    return started;
}

static bool await_test(const struct harness *harness, struct subprocess *test,
                       struct subprocess *host, struct serving *serving, struct error *err)
{
    const struct check *check = harness->tests->bench->check;
    if (serving->host->program) {
        bool started = start_piped(harness, serving->host->program, host, serving->requests,
                                   serving->answers, err);
        hang_up(serving);
        return started && subprocess_wait(check, test, host, err) &&
               subprocess_wait(check, host, NULL, err);
    }
    pthread_t thread;
    if (pthread_create(&thread, NULL, serve, serving) != 0)
        return FAIL(err, E_GATEWAY_ERROR, "cannot start a thread");
    bool ended = subprocess_wait(check, test, NULL, err);
    if (!ended)
        subprocess_free(test); /* so that the thread meets the end of its pipe */
    pthread_join(thread, NULL);
    return ended;
}

/* A test can print HOST_GONE too, but not keep the stand-in from printing it. */
static enum test_ending ending_before_cut(const struct tests *tests, const struct buf *output)
{
    const char *text = buf_text(output);
    size_t length = output->length;
    for (const char *at = text; (at = strstr(at, HOST_GONE)); at++)
        length = at - text;
    AUTO_PATTERN struct pattern *failure = pattern_compile(tests_failure_line(tests), NULL);
    return pattern_match(failure, text, length) ? TEST_FAILED : TEST_PASSED;
}

bool harness_run_one(const struct harness *harness, const struct test_program *program,
                     const struct host *host, struct harness_run *run, struct error *err)
{
    AUTO_SUBPROCESS(test);
    AUTO_SUBPROCESS(own);
    CLEANUP(hang_up) struct serving serving = {host};
    if (!start_test(harness, program, &test, &serving, err) ||
        !await_test(harness, &test, &own, &serving, err))
        return false;
    serving.report.differed |= run->report.differed;
    run->report = serving.report;
    buf_puts(&run->test_output, buf_text(&test.output));
    buf_puts(&run->host_output, buf_text(&own.output));
    /* A test that failed because the design went away has noticed nothing. */
    bool host_failed = host->program && own.exit_code != 0 && !test.stopped;
    run->ending = host_failed           ? TEST_BROKE
                  : run->report.was_cut ? ending_before_cut(harness->tests, &test.output)
                                        : tests_judge(harness->tests, &test, NULL);
    if (run->ending != TEST_PASSED) {
        AUTO_FREE char *ending = subprocess_describe(host_failed ? &own : &test);
        run->description = xasprintf("%s: %s", program->name, ending);
    }
    return true;
}

bool harness_run(const struct harness *harness, const struct host *host, struct harness_run *run,
                 struct error *err)
{
    for (struct test_program *program = harness->tests->programs; program;
         program = program->next) {
        if (run->ending == TEST_PASSED && !harness_run_one(harness, program, host, run, err))
            return false;
    }
    return true;
}

void harness_run_free(struct harness_run *run)
{
    free(run->description);
    buf_free(&run->test_output);
    buf_free(&run->host_output);
}

void harness_allow_for(struct harness *harness, double seconds)
{
    harness->timeout_sec = SLACK_SEC + SLACK_FACTOR * seconds;
}

bool harness_must_pass(const struct harness *harness, const struct harness_run *run)
{
    const struct check *check = harness->tests->bench->check;
    if (run->report.too_many)
        return REFUSE(check, "A testbench may hold at most %d instances of the design.",
                      HOST_MAX_INSTANCES);
    return run->ending == TEST_PASSED ||
           REFUSE(check,
                  "The tests pass on the design as written, but not when they can reach only its "
                  "ports. Use no inner signal, keep its parameters, and neither change inputs nor "
                  "read outputs in a race with the clock's edge.\n%s",
                  run->description);
}

size_t harness_repeats(const struct check *check)
{
    AUTO_JSON json_t *repeats = check_recall(check, "repeats");
    return repeats ? (size_t)json_integer_value(repeats) : 1;
}

bool harness_refuse_chance(const struct check *check, const char *evidence, struct error *err)
{
    size_t repeats = harness_repeats(check);
    if (repeats < MAX_REPEATS &&
        !check_remember(check, "repeats", json_integer((json_int_t)repeats + 1), err))
        return false;
    return REFUSE(check,
                  "The tests do not give the same result each time. Make them depend only on the "
                  "design's outputs, and seed any random numbers. %s",
                  evidence);
}

void harness_shuffle(unsigned *numbers, size_t count)
{
    for (; count > 1; count--) {
        AUTO_FREE char *chance = random_id("", 8);
        size_t other = strtoul(chance, NULL, 16) % count;
        unsigned last = numbers[count - 1];
        numbers[count - 1] = numbers[other];
        numbers[other] = last;
    }
}
