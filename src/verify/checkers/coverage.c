/* Coverage is measured on the design's side of the harness, by Verilator. That program holds no
 * code of the tests, so they can neither switch points off nor add their own, and it is built only
 * once. */
#include "verify/checkers/coverage.h"

#include "base/str.h"
#include "verify/checkers/dut_ports.h"
#include "verify/checkers/harness.h"
#include "verify/checkers/simulators.h"

#define SHOWN_POINTS 12
/* Verilator makes an array of words of a vector that is wider than this. */
#define PADDING 64

/* It speaks the protocol of host.h, on descriptors 8 and 9. */
static const char MAIN[] =
    "#include \"Vhacoo_host.h\"\n"
    "#include \"verilated_cov.h\"\n"
    "int main() {\n"
    "  FILE *from = fdopen(8, \"r\"), *to = fdopen(9, \"w\");\n"
    "  std::vector<Vhacoo_host *> all;\n"
    "  static char line[INPUTS + 16];\n"
    "  for (char *bits; fgets(line, sizeof line, from); fflush(to)) {\n"
    "    size_t number = strtoul(line + (*line == '-'), &bits, 10);\n"
    "    if (number > all.size() || (!number && all.size() == INSTANCES)) break;\n"
    "    if (!number) {\n"
    "      all.push_back(new Vhacoo_host(std::to_string(all.size()).insert(0, \"i\").c_str()));\n"
    "      all.back()->eval();\n"
    "      std::string mask(INPUTS + 1, '1');\n"
    "      fprintf(to, \"%zu %s %s\\n\", all.size(), mask.c_str(), mask.c_str());\n"
    "      continue;\n"
    "    }\n"
    "    Vhacoo_host *host = all[number - 1];\n"
    "    for (int i = INPUTS; i--;) {\n"
    "      auto &word = host->inputs[i / 32];\n"
    "      word = (word & ~(1u << i % 32)) | unsigned(*++bits == '1') << i % 32;\n"
    "    }\n"
    "    host->eval();\n"
    "    if (*line == '-') continue;\n"
    "    for (int i = OUTPUTS; i--;) fputc('0' + (host->outputs[i / 32] >> i % 32 & 1), to);\n"
    "    fputs(\"0\\n\", to);\n"
    "  }\n"
    "  fclose(to);\n"
    "  for (auto *host : all) host->final();\n"
    "  Verilated::defaultContextp()->coveragep()->write(\"/dev/stderr\");\n"
    "}\n";

static const struct kind {
    const char *name, *pages, *argument;
} KINDS[] = {
    {"line", " v_line v_branch ", "min_line"},
    {"toggle", " v_toggle ", "min_toggle"},
    {"cover", " v_user ", "min_cover"},
};

static bool read_ports(struct dut *design, struct bench *bench, struct error *err)
{
    *design = (struct dut){bench, NULL, json_array(), json_object()};
    AUTO_JSON json_t *flags = json_array();
    JSON_EACH_PAIR(name, value, json_get(bench->check->args, "parameters"))
        json_array_append_new(flags, json_format("-G%s=%lld", name, json_integer_value(value)));
    AUTO_BUF(listing);
    struct compilation alone = {true,
                                bench->rtl,
                                NULL,
                                bench->top,
                                flags,
                                "Verilator cannot read the design.",
                                bench->design.hex};
    check_progress(bench->check, "Reading the design");
    if (!simulator_list(bench, &alone, &listing, err))
        return false;
    dut_ports_of_verilator(buf_text(&listing), design->ports, design->parameters);
    return json_array_size(design->ports) ||
           FAIL(err, E_BACKEND_ERROR, "Verilator shows no ports of %s.", bench->top);
}

static char *host_source(const struct dut *design)
{
    const struct bench *bench = design->bench;
    AUTO_BUF(out);
    buf_printf(&out, "module hacoo_host (input [%zu:0] inputs, output [%zu:0] outputs);\n  %s #(",
               dut_width(design, "input") + PADDING, dut_width(design, "output") + PADDING,
               bench->top);
    const char *separator = "";
    JSON_EACH_PAIR(name, value, json_get(bench->check->args, "parameters")) {
        buf_printf(&out, "%s.%s(%lld)", separator, name, json_integer_value(value));
        separator = ", ";
    }
    buf_puts(&out, ") dut (");
    long long next[2] = {0};
    JSON_EACH(port, design->ports) {
        const char *direction = json_get_text(port, "direction");
        long long *low = &next[str_eq(direction, "input")],
                  width = json_get_integer(port, "width", 0);
        buf_printf(&out, "%s.\\%s (%ss[%lld +: %lld])", port_index ? ", " : "",
                   json_get_text(port, "name"), direction, *low, width);
        *low += width;
    }
    buf_puts(&out, ");\nendmodule\n");
    return buf_take(&out);
}

static struct sandbox_spec *measuring_host(const struct dut *design, struct error *err)
{
    const struct bench *bench = design->bench;
    AUTO_FREE char *inputs = bench_new_folder(bench, err), *host = host_source(design);
    AUTO_FREE char *main = xasprintf(
        "#define INPUTS %zu\n#define OUTPUTS %zu\n#define INSTANCES %d\n%s",
        dut_width(design, "input"), dut_width(design, "output"), HOST_MAX_INSTANCES, MAIN);
    if (!inputs || !bench_write(inputs, "host.v", host, err) ||
        !bench_write(inputs, "main.cpp", main, err))
        return NULL;
    AUTO_JSON json_t *files = json_copy(bench->rtl);
    json_array_append_new(files, json_string(BENCH_INPUT "/host.v"));
    AUTO_JSON json_t *flags = json_make("[sssss]", "--cc", "--coverage-line", "--coverage-toggle",
                                        "--coverage-user", BENCH_INPUT "/main.cpp");
    struct compilation compilation = {true,
                                      files,
                                      inputs,
                                      "hacoo_host",
                                      flags,
                                      "Verilator cannot build the design.",
                                      bench->design.hex,
                                      .drops_delays = true};
    AUTO_FREE char *folder = simulator_compile(bench, &compilation, err);
    return folder ? simulator_spec(bench, true, folder, NULL, err) : NULL;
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

static json_t *measure(struct check *check, const char *target, struct digest *design_digest,
                       struct error *err)
{
    AUTO_BENCH(bench);
    AUTO_TESTS(tests);
    AUTO_DUT(design);
    struct harness harness;
    AUTO_HARNESS_RUN(run);
    if (!bench_open(&bench, check, err) || !tests_find(&tests, &bench, target, err) ||
        !tests_must_pass(&tests, NULL, err) || !read_ports(&design, &bench, err) ||
        !harness_open(&harness, &tests, &design, err))
        return NULL;
    AUTO_SPEC(host) = measuring_host(&design, err);
    if (!host || !harness_run(&harness, &(struct host){.program = host}, &run, err))
        return NULL;
    if (run.ending != TEST_PASSED)
        return REFUSE_NULL(check,
                           "The tests do not pass while Verilator, which has no x or z, runs the "
                           "design to measure coverage, and they can reach only its ports.\n%s",
                           run.description);
    AUTO_JSON json_t *points = json_make("{s{} s{} s{}}", "line", "toggle", "cover");
    *design_digest = bench.design;
    return add_points(points, buf_text(&run.host_output), err) ? TAKE(points) : NULL;
}

static int compare_places(const json_t *a, const json_t *b)
{
    return strverscmp(json_string_value(a), json_string_value(b));
}

/* The points that are neither reached nor waived, each with its id. `*hits` counts those reached.
 */
static json_t *missed_of(const struct check *check, const json_t *points,
                         const struct digest *design, size_t *hits)
{
    AUTO_JSON json_t *names = json_array();
    JSON_EACH_PAIR(name, hit, points) {
        if (!json_is_true(hit))
            json_array_append_new(names, json_string(name));
    }
    *hits = json_object_size(points) - json_array_size(names);
    json_sort(names, compare_places);
    json_t *missed = json_array();
    JSON_EACH(name, names) {
        AUTO_FREE char *what = xasprintf("the coverage point %s", json_string_value(name));
        AUTO_FREE char *id = check_id('C', design->hex, what);
        bool may_show =
            json_array_size(missed) < SHOWN_POINTS || json_get(check->context->waivers, id);
        if (!may_show || !check_is_waived(check, id, what))
            json_array_append_new(missed, json_format("%s at %s", id, json_string_value(name)));
    }
    return missed;
}

static bool judge_kind(struct check *check, const struct kind *kind, const json_t *points,
                       const struct digest *design, double least, struct buf *text)
{
    size_t hits;
    AUTO_JSON json_t *missed = missed_of(check, points, design, &hits);
    size_t total = hits + json_array_size(missed);
    if (!total)
        return true;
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
    struct digest design;
    AUTO_JSON json_t *points = measure(check, target, &design, err);
    if (!points)
        return false;
    AUTO_BUF(text);
    bool enough = true, bounded = !bounds;
    for (const struct kind *kind = KINDS; kind < KINDS + COUNT(KINDS); kind++) {
        const json_t *of_kind = json_get(points, kind->name);
        enough &= judge_kind(check, kind, of_kind, &design,
                             json_get_number(bounds, kind->argument, 0), &text);
        bounded |= json_object_size(of_kind) && json_get(bounds, kind->argument);
    }
    if (!bounded || (!text.length && !json_get(check->result, "waived")))
        return FAIL(err, E_BACKEND_ERROR,
                    "The design has no points of a kind that the workflow bounds. For one of only "
                    "continuous assignments, set min_toggle.");
    AUTO_FREE char *waived = check_describe_waived(check);
    buf_puts(&text, waived);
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
    return subprocess_need(check, err, "verilator", NULL) && tests_prepare(check, err);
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
