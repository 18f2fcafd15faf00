#include "verify/checkers/tests.h"

#include "base/fs.h"
#include "base/pattern.h"
#include "base/str.h"
#include "verify/checkers/plan.h"

bool tests_validate(const json_t *args, struct error *err)
{
    bool cocotb = json_get(args, "cocotb_module");
    if (cocotb == (json_get(args, "testbench") != NULL))
        return FAIL(err, E_ARGUMENT_ERROR, "give either `testbench` or `cocotb_module`");
    return !cocotb || !str_eq(json_get_text(args, "simulator"), "verilator") ||
           FAIL(err, E_ARGUMENT_ERROR, "cocotb tests run on Icarus; leave out `simulator`");
}

bool tests_prepare(struct check *check, struct error *err)
{
    bool verilator = str_eq(json_get_text(check->args, "simulator"), "verilator");
    if (json_get(check->args, "cocotb_module")) {
        AUTO_SPEC(spec) = subprocess_python_spec(check, true, err);
        if (!spec)
            return false;
    }
    return subprocess_need(check, err, verilator ? "verilator" : "iverilog", NULL) &&
           bench_prepare(check, err);
}

/* A module is a file or a pattern, or a dotted name from one of the usual folders. */
static json_t *files_of_module(const struct check *check, const char *module)
{
    AUTO_JSON json_t *named = json_from_text(module);
    if (str_ends(module, ".py"))
        return files_matching(check, named);
    AUTO_FREE char *path = xstrdup(module);
    for (char *dot = path; (dot = strchr(dot, '.'));)
        *dot = '/';
    const char *out = check->context->out;
    AUTO_JSON json_t *places = json_make("[oooo]", json_format("%s/tests/%s.py", out, path),
                                         json_format("%s/%s.py", out, path),
                                         json_format("%s.py", path), json_format("**/%s.py", path));
    json_t *found = files_matching(check, places);
    while (json_array_size(found) > 1)
        json_array_remove(found, 1);
    return found;
}

static json_t *named_files(const struct check *check)
{
    if (json_get(check->args, "testbench"))
        return files_of(check, "testbench");
    AUTO_JSON json_t *modules = check_list(check, "cocotb_module"), *files = json_array();
    JSON_EACH(module, modules) {
        AUTO_JSON json_t *found = files_of_module(check, json_string_value(module));
        if (!json_array_size(found))
            return REFUSE_NULL(check, "There is no cocotb module %s. Write it in %s/tests.",
                               json_string_value(module), check->context->out);
        json_array_extend(files, found);
    }
    return TAKE(files);
}

static bool find_target(struct tests *tests, const char *target)
{
    const struct check *check = tests->bench->check;
    const char *mark = strstr(target, "::");
    AUTO_FREE char *path = mark ? xstrndup(target, mark - target) : xstrdup(target);
    tests->only = mark ? xstrdup(mark + 2) : NULL;
    AUTO_JSON json_t *places =
        json_make("[ooo]", json_from_text(path), json_format("%s/%s", check->context->out, path),
                  json_format("%s/tests/%s", check->context->out, path));
    JSON_EACH(place, places) {
        if (files_exist(check, json_string_value(place))) {
            tests->files = files_matching(check, place);
            return true;
        }
    }
    return REFUSE(
        check, "%.200s is not a file of the workspace. Name a test as FILE or FILE::TEST.", path);
}

bool tests_find(struct tests *tests, struct bench *bench, const char *target, struct error *err)
{
    *tests = (struct tests){.bench = bench};
    if (!target || !*target)
        tests->files = named_files(bench->check);
    else if (!find_target(tests, target))
        return false;
    if (!tests->files)
        return false;
    tests->cocotb = str_ends(json_string_value(json_array_get(tests->files, 0)), ".py");
    tests->verilator =
        !tests->cocotb && str_eq(json_get_text(bench->check->args, "simulator"), "verilator");
    return bench_take(bench, tests->files, err);
}

void tests_free(struct tests *tests)
{
    json_decref(tests->files);
    tests_free_programs(tests);
    json_decref(tests->roots);
    free(tests->only);
    free(tests->results);
}

const char *tests_failure_line(const struct tests *tests)
{
    return tests->cocotb ? "^ *\\S+ +[A-Z]+ +cocotb\\.regression +\\S+ failed$"
                         : "^ERROR: .+:\\d+:";
}

enum test_ending tests_judge(const struct tests *tests, const struct subprocess *subprocess,
                             size_t *passed)
{
    if (subprocess->stopped)
        return TEST_BROKE;
    /* Icarus exits with 0 after $error, and so does cocotb after any failure. */
    AUTO_PATTERN struct pattern *mark = pattern_compile(
        tests->cocotb ? "\\*\\* TESTS=\\d+ PASS=([1-9]\\d*) FAIL=0 " : tests_failure_line(tests),
        NULL);
    bool marked = pattern_match(mark, buf_text(&subprocess->output), subprocess->output.length);
    if (subprocess->exit_code != 0 || marked != tests->cocotb)
        return TEST_FAILED;
    AUTO_FREE char *count = tests->cocotb ? pattern_group(mark, 1) : xstrdup("1");
    if (passed)
        *passed += strtoul(count, NULL, 10);
    return TEST_PASSED;
}

bool tests_must_pass(struct tests *tests, size_t *passed, struct error *err)
{
    if (!tests_build(tests, err))
        return false;
    for (struct test_program *program = tests->programs; program; program = program->next) {
        AUTO_SUBPROCESS(subprocess);
        check_progress(tests->bench->check, "Running %s", program->name);
        if (!subprocess_run(tests->bench->check, program->spec, &subprocess, err))
            return false;
        if (tests->output)
            buf_puts(tests->output, buf_text(&subprocess.output));
        if (tests_judge(tests, &subprocess, passed) == TEST_PASSED)
            continue;
        AUTO_FREE char *ending = subprocess_describe(&subprocess);
        return tests_control(tests, err) &&
               REFUSE(tests->bench->check, "%s does not pass on the design. %s", program->name,
                      ending);
    }
    return true;
}

bool tests_run(struct tests *tests, size_t least, struct error *err)
{
    struct check *check = tests->bench->check;
    size_t passed = 0;
    if (!tests_must_pass(tests, &passed, err))
        return false;
    json_put(check->metrics, "tests_passed", json_integer((json_int_t)passed));
    if (passed < least)
        return REFUSE(check, "%zu tests passed, and this stage needs %zu. Add more.", passed,
                      least);
    return check_pass(check, "%zu test%s passed on the design.", passed, passed == 1 ? "" : "s");
}

static bool run(struct check *check, struct error *err)
{
    AUTO_BENCH(bench);
    AUTO_TESTS(tests);
    return bench_open(&bench, check, err) && tests_find(&tests, &bench, NULL, err) &&
           tests_run(&tests, json_get_integer(check->args, "min_tests", 1), err) &&
           plan_tie(check, tests.files, err);
}

const struct checker_type tests_pass_checker = {
    "TestsPassChecker",
    TESTS_PARAMS PLAN_PARAMS "min_tests: {type: integer, minimum: 1, default: 1}",
    run,
    .validate = tests_validate,
    .prepare = tests_prepare,
    .names_tests = true,
};
