#include "verify/checkers/harness.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/str.h"
#include "verify/checkers/simulators.h"

#include <fcntl.h>
#include <unistd.h>

#define MAX_INSTANCES 8
#define MAX_REPEATS 6
/* A run may take this much longer than it did on the design, since the machine may be busy. */
#define SLACK_SEC 5
#define SLACK_FACTOR 10

/* A test may end before it has read its last answer. */
#define MOVE_PIPES "trap '' PIPE; exec \"$@\" 8<&0 9>&1 </dev/null >&2"

/* Writes the design as one module of that name, in a new folder. */
static char *write_verilog(const struct dut *dut, const char *script, const char *name,
                           struct error *err)
{
    AUTO_FREE char *whole = xasprintf("%s\nflatten; hierarchy -top %s; opt_clean; rename -top %s\n"
                                      "write_verilog -noattr " BENCH_OUTPUT "/module.v",
                                      script, dut->bench->top, name);
    return dut_run(dut, whole, err);
}

static struct sandbox_spec *make_host(const struct harness *harness, const char *variant,
                                      struct error *err)
{
    const struct bench *bench = harness->tests->bench;
    AUTO_FREE char *host = harness_write_host(harness->design, "hacoo_original",
                                              variant ? "hacoo_variant" : NULL, harness->instances);
    AUTO_BUF(text);
    buf_puts(&text, host);
    AUTO_FREE char *inputs = bench_new_folder(bench, err);
    if (!inputs || !bench_read(harness->original, "module.v", &text, err) ||
        (variant && !bench_read(variant, "module.v", &text, err)) ||
        !bench_write(inputs, "host.v", text.data, err))
        return NULL;
    AUTO_JSON json_t *files = json_make("[s]", BENCH_INPUT "/host.v");
    struct compilation compilation = {.files = files,
                                      .inputs = inputs,
                                      .root = HARNESS_HOST,
                                      .complaint = "Icarus cannot run what Yosys made."};
    AUTO_FREE char *folder = simulator_compile(bench, &compilation, err);
    return folder ? simulator_spec(bench, false, folder, NULL, err) : NULL;
}

struct sandbox_spec *harness_variant_host(const struct harness *harness, const struct dut *variant,
                                          const char *script, struct error *err)
{
    AUTO_FREE char *whole = xasprintf("add -input " HARNESS_SELECT " %d %s\n%s",
                                      HARNESS_SELECT_BITS, variant->bench->top, script);
    AUTO_FREE char *folder = write_verilog(variant, whole, "hacoo_variant", err);
    return folder ? make_host(harness, folder, err) : NULL;
}

static struct sandbox_spec *piped(const struct harness *harness, const struct sandbox_spec *spec,
                                  double extra_sec)
{
    struct sandbox_spec *copy = sandbox_spec_copy(spec);
    subprocess_wrap(copy, MOVE_PIPES);
    if (harness->timeout_sec > 0)
        limits_lower(&copy->limits, LIMIT_TIMEOUT_SEC, harness->timeout_sec + extra_sec);
    return copy;
}

static bool start_both(const struct sandbox_spec *host_spec, const struct sandbox_spec *test_spec,
                       struct subprocess *host, struct subprocess *test, struct error *err)
{
    int ends[4] = {-1, -1, -1, -1};
    bool started = (pipe2(ends, O_CLOEXEC) == 0 && pipe2(ends + 2, O_CLOEXEC) == 0) ||
                   FAIL(err, E_GATEWAY_ERROR, "cannot make a pipe: %m");
    started = started && subprocess_start(host, host_spec, ends[0], ends[3], err) &&
              subprocess_start(test, test_spec, ends[2], ends[1], err);
    for (size_t i = 0; i < COUNT(ends); i++)
        mem_cleanup_close(&ends[i]);
    return started;
}

static bool run_program(const struct harness *harness, const struct sandbox_spec *host_spec,
                        const struct test_program *program, struct harness_run *run,
                        struct error *err)
{
    const struct check *check = harness->tests->bench->check;
    AUTO_SPEC(test_spec) = piped(harness, program->spec, 0);
    AUTO_SUBPROCESS(host);
    AUTO_SUBPROCESS(test);
    if (!start_both(host_spec, test_spec, &host, &test, err) ||
        !subprocess_wait(check, &test, &host, err) || !subprocess_wait(check, &host, NULL, err))
        return false;
    const char *said = buf_text(&host.output);
    run->differed |= strstr(said, HARNESS_DIFFERED) != NULL;
    run->differed_plainly |= strstr(said, HARNESS_DIFFERED_PLAINLY) != NULL;
    buf_puts(&run->host_output, said);
    /* A test that failed because the design went away has noticed nothing. */
    bool host_failed = host.exit_code != 0 && !test.stopped;
    run->ending = host_failed ? TEST_BROKE : tests_judge(harness->tests, &test, NULL);
    if (run->ending != TEST_PASSED) {
        AUTO_FREE char *ending = subprocess_describe(host_failed ? &host : &test);
        run->description = xasprintf("%s: %s", program->name, ending);
    }
    return true;
}

bool harness_run(const struct harness *harness, const struct sandbox_spec *host, unsigned select,
                 struct harness_run *run, struct error *err)
{
    harness_run_free(run);
    AUTO_SPEC(host_spec) = piped(harness, host, 1);
    json_array_append_new(host_spec->argv, json_format("+select=%u", select));
    for (struct test_program *program = harness->tests->programs; program;
         program = program->next) {
        if (run->ending == TEST_PASSED && !run_program(harness, host_spec, program, run, err))
            return false;
    }
    return true;
}

void harness_run_free(struct harness_run *run)
{
    free(run->description);
    buf_free(&run->host_output);
    *run = (struct harness_run){0};
}

static bool build_tests(struct harness *harness, struct error *err)
{
    JSON_EACH(port, harness->design->ports) {
        if (str_eq(json_get_text(port, "direction"), "inout"))
            return FAIL(err, E_BACKEND_ERROR,
                        "The port %s is inout, which this check cannot carry. Name as `top` a "
                        "module with separate inputs, outputs and enables.",
                        json_get_text(port, "name"));
    }
    AUTO_FREE char *folder = bench_new_folder(harness->tests->bench, err);
    AUTO_FREE char *text = harness_write_stand_in(harness->design);
    AUTO_FREE char *path = folder ? fs_join(folder, "ports.v") : NULL;
    return folder && bench_write(folder, "ports.v", text, err) &&
           tests_build(harness->tests, path, err);
}

bool harness_prepare(struct check *check, struct error *err)
{
    return subprocess_need(check, err, "yosys", "iverilog", NULL) && tests_prepare(check, err);
}

bool harness_open(struct harness *harness, struct tests *tests, const struct dut *design,
                  struct harness_run *first, struct error *err)
{
    *harness = (struct harness){.tests = tests, .design = design};
    if (!build_tests(harness, err) ||
        !(harness->original = write_verilog(design, "", "hacoo_original", err)))
        return false;
    for (harness->instances = 1; harness->instances <= MAX_INSTANCES; harness->instances *= 2) {
        sandbox_spec_cleanup(&harness->host);
        harness->host = make_host(harness, NULL, err);
        double start = clock_steady();
        if (!harness->host || !harness_run(harness, harness->host, 0, first, err))
            return false;
        if (!strstr(buf_text(&first->host_output), HARNESS_TOO_MANY)) {
            harness->timeout_sec = SLACK_SEC + SLACK_FACTOR * (clock_steady() - start);
            return true;
        }
    }
    return REFUSE(tests->bench->check, "A testbench may hold at most %d instances of the design.",
                  MAX_INSTANCES);
}

bool harness_open_passing(struct harness *harness, struct tests *tests, const struct dut *design,
                          struct error *err)
{
    AUTO_HARNESS_RUN(first);
    if (!tests_must_pass(tests, NULL, err) || !harness_open(harness, tests, design, &first, err))
        return false;
    return first.ending == TEST_PASSED ||
           REFUSE(tests->bench->check,
                  "The tests pass on the design as written, but not when they can reach only its "
                  "ports. Use no inner signal, keep its parameters, and neither change inputs nor "
                  "read outputs in a race with the clock's edge.\n%s",
                  first.description);
}

void harness_free(struct harness *harness)
{
    free(harness->original);
    sandbox_spec_cleanup(&harness->host);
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
