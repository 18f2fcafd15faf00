/* Coverage is measured on the design's side of the harness, by Verilator. That program holds no
 * code of the tests, so they can neither switch points off nor add their own, and it is built only
 * once. */
#include "verify/checkers/coverage.h"

#include "base/digest.h"
#include "base/fs.h"
#include "base/pattern.h"
#include "base/str.h"
#include "verify/checkers/harness.h"
#include "verify/checkers/simulators.h"

#include <stdio.h>

#define SHOWN_POINTS 12

static const char MAIN[] = "#include \"V" HARNESS_HOST ".h\"\n"
                           "#include \"verilated_cov.h\"\n"
                           "int main(int count, char **words) {\n"
                           "  V" HARNESS_HOST " host;\n"
                           "  VerilatedContext *context = host.contextp();\n"
                           "  context->commandArgs(count, words);\n"
                           "  for (host.eval(); !context->gotFinish(); host.eval()) {\n"
                           "    if (!host.eventsPending()) return 1;\n"
                           "    context->time(host.nextTimeSlot());\n"
                           "  }\n"
                           "  host.final();\n"
                           "  context->coveragep()->write(\"/dev/stderr\");\n"
                           "}\n";

static const struct kind {
    const char *name, *pages, *argument;
} KINDS[] = {
    {"line", " v_line v_branch ", "min_line"},
    {"toggle", " v_toggle ", "min_toggle"},
    {"cover", " v_user ", "min_cover"},
};

static char *host_source(const struct harness *harness)
{
    const struct bench *bench = harness->tests->bench;
    AUTO_BUF(module);
    buf_printf(&module, "%s #(", bench->top);
    const char *separator = "";
    JSON_EACH_PAIR(name, value, json_get(bench->check->args, "parameters")) {
        buf_printf(&module, "%s.%s(%lld)", separator, name, json_integer_value(value));
        separator = ", ";
    }
    buf_putc(&module, ')');
    return harness_write_host(harness->design, module.data, NULL, harness->instances);
}

/* The netlist stands for the included files too. */
static char *place_of_build(const struct harness *harness, const char *host, struct error *err)
{
    const struct bench *bench = harness->tests->bench;
    AUTO_BUF(inputs);
    buf_puts(&inputs, host);
    if (!bench_read(harness->design->folder, "design.il", &inputs, err))
        return NULL;
    JSON_EACH(file, bench->rtl) {
        if (!bench_read(bench->copy, json_string_value(file), &inputs, err))
            return NULL;
    }
    return xasprintf("%s/coverage-%.16s", bench->check->context->state_folder,
                     digest_of(inputs.data, inputs.length).hex);
}

static bool build(const struct bench *bench, const char *host, const char *place, struct error *err)
{
    AUTO_FREE char *inputs = bench_new_folder(bench, err);
    if (!inputs || !bench_write(inputs, "host.v", host, err) ||
        !bench_write(inputs, "main.cpp", MAIN, err))
        return false;
    AUTO_JSON json_t *files = json_copy(bench->rtl);
    json_array_append_new(files, json_string(BENCH_INPUT "/host.v"));
    AUTO_JSON json_t *flags = json_make("[sssss]", "--cc", "--coverage-line", "--coverage-toggle",
                                        "--coverage-user", BENCH_INPUT "/main.cpp");
    struct compilation compilation = {true,         files, inputs,
                                      HARNESS_HOST, flags, "Verilator cannot build the design."};
    AUTO_FREE char *folder = simulator_compile(bench, &compilation, err);
    return folder &&
           (rename(folder, place) == 0 || FAIL(err, E_GATEWAY_ERROR, "cannot keep %s: %m", place));
}

static struct sandbox_spec *measuring_host(const struct harness *harness, struct error *err)
{
    AUTO_FREE char *host = host_source(harness), *place = place_of_build(harness, host, err);
    if (!place || (!fs_exists(place) && !build(harness->tests->bench, host, place, err)))
        return NULL;
    return simulator_spec(harness->tests->bench, true, place, NULL, err);
}

static char *field_of(const char *line, const char *key)
{
    AUTO_FREE char *mark = xasprintf("\001%s\002", key);
    const char *value = strstr(line, mark);
    value = value ? value + strlen(mark) : "";
    return xstrndup(value, strcspn(value, "\001'"));
}

/* Adds to `points`, by kind, whether each point was hit in any instance. */
static bool add_points(json_t *points, const char *data, struct error *err)
{
    AUTO_JSON json_t *lines = files_split_lines(data);
    JSON_EACH(entry, lines) {
        const char *line = json_string_value(entry);
        AUTO_FREE char *file = field_of(line, "f"), *page = field_of(line, "page");
        if (!str_starts(line, "C '") || str_starts(file, BENCH_INPUT))
            continue;
        AUTO_FREE char *number = field_of(line, "l"), *column = field_of(line, "n");
        AUTO_FREE char *what = field_of(line, "o");
        AUTO_FREE char *name = xasprintf("%s:%s:%s (%s)", file, number, column, what);
        AUTO_FREE char *word = xasprintf(" %.*s ", (int)strcspn(page, "/"), page);
        bool hit = strtoull(strrchr(line, ' '), NULL, 10) > 0;
        json_t *of_kind = NULL;
        for (const struct kind *kind = KINDS; kind < KINDS + COUNT(KINDS); kind++)
            if (strstr(kind->pages, word))
                of_kind = json_get(points, kind->name);
        if (!of_kind || !*file || !*number)
            return FAIL(err, E_VERSION_UNSUPPORTED,
                        "Verilator gives a coverage point that hacoo cannot read: %s", name);
        json_put(of_kind, name, json_boolean(hit || json_get_flag(of_kind, name)));
    }
    return true;
}

static json_t *measure(struct check *check, const char *target, struct error *err)
{
    AUTO_BENCH(bench);
    AUTO_TESTS(tests);
    AUTO_DUT(design);
    AUTO_HARNESS(harness);
    AUTO_HARNESS_RUN(run);
    if (!bench_open(&bench, check, err) || !tests_find(&tests, &bench, target, err) ||
        !dut_read(&design, &bench, err) || !harness_open_passing(&harness, &tests, &design, err))
        return NULL;
    AUTO_SPEC(host) = measuring_host(&harness, err);
    if (!host || !harness_run(&harness, host, 0, &run, err))
        return NULL;
    if (run.ending != TEST_PASSED)
        return REFUSE_NULL(check,
                           "The tests do not pass while Verilator, which has no x or z, runs the "
                           "design to measure coverage.\n%s",
                           run.description);
    AUTO_JSON json_t *points = json_make("{s{} s{} s{}}", "line", "toggle", "cover");
    return add_points(points, buf_text(&run.host_output), err) ? TAKE(points) : NULL;
}

static int compare_places(const json_t *a, const json_t *b)
{
    return strverscmp(json_string_value(a), json_string_value(b));
}

static bool judge_kind(struct check *check, const struct kind *kind, const json_t *points,
                       double least, struct buf *text)
{
    size_t total = json_object_size(points);
    if (!total)
        return true;
    AUTO_JSON json_t *missed = json_array();
    JSON_EACH_PAIR(name, hit, points) {
        if (!json_is_true(hit))
            json_array_append_new(missed, json_string(name));
    }
    json_sort(missed, compare_places);
    size_t hits = total - json_array_size(missed);
    double rate = (double)hits / (double)total;
    AUTO_FREE char *metric = xasprintf("%s_coverage", kind->name);
    AUTO_FREE char *some = check_some(missed, SHOWN_POINTS);
    json_put(check->metrics, metric, json_real(rate));
    buf_printf(text, "\n%s: %zu of %zu points (%.3g)", kind->name, hits, total, rate);
    if (least > 0)
        buf_printf(text, ", where %g is needed", least);
    buf_printf(text, "%s%s.", *some ? ". Not reached: " : "", some);
    return rate >= least;
}

static bool judge(struct check *check, const char *target, const json_t *bounds, struct error *err)
{
    AUTO_JSON json_t *points = measure(check, target, err);
    if (!points)
        return false;
    AUTO_BUF(text);
    bool enough = true, bounded = !bounds;
    for (const struct kind *kind = KINDS; kind < KINDS + COUNT(KINDS); kind++) {
        const json_t *of_kind = json_get(points, kind->name);
        enough &=
            judge_kind(check, kind, of_kind, json_get_number(bounds, kind->argument, 0), &text);
        bounded |= json_object_size(of_kind) && json_get(bounds, kind->argument);
    }
    if (!text.length || !bounded)
        return FAIL(err, E_BACKEND_ERROR,
                    "The design has no points of a kind that the workflow bounds. For one of only "
                    "continuous assignments, set min_toggle.");
    return enough ? check_pass(check, "The tests pass, with this coverage:%s", text.data)
                  : REFUSE(check, "Coverage is too low. Add stimulus for what is not reached:%s",
                           text.data);
}

bool coverage_report(struct check *check, const char *target, struct error *err)
{
    return judge(check, target, NULL, err);
}

static bool run(struct check *check, struct error *err)
{
    return judge(check, NULL, check->args, err);
}

static bool prepare(struct check *check, struct error *err)
{
    return subprocess_need(check, err, "verilator", NULL) && harness_prepare(check, err);
}

#define RATE "type: number, minimum: 0, maximum: 1"

const struct checker_type coverage_checker = {
    "CoverageChecker",
    TESTS_PARAMS "min_line: {" RATE ", default: 0.9}\nmin_toggle: {" RATE "}\nmin_cover: {" RATE
                 "}",
    run,
    .validate = tests_validate,
    .prepare = prepare,
    .names_tests = true,
};
