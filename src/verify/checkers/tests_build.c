#include "base/str.h"
#include "verify/checkers/dut.h"
#include "verify/checkers/simulators.h"
#include "verify/checkers/tests.h"
#include "verify/checkers/tokens.h"

#include <utlist.h>

/* Each run has a folder of its own that looks like the workspace, so a test can write files and
 * leaves none for the next. */
#define OWN_FOLDER "/tmp/workspace"
#define ENTER_OWN_FOLDER "cp -rs \"$PWD\" " OWN_FOLDER " && cd " OWN_FOLDER " && exec \"$@\""

/* Whichever $dumpfile comes first names the file, and it may be the test's own. */
#define KEEP_WAVEFORM                                                                              \
    "\"$@\"; status=$?; find . -type f -name '*.vcd' -exec cp {} " BENCH_OUTPUT "/" TESTS_WAVEFORM \
    " ';'; exit $status"
#define RECORDER "hacoo_recorder"

/* One way to compile the tests. */
struct recipe {
    struct tests *tests;
    const char *design; /* Verilog in place of the design's files, or NULL */
    const char *complaint;
};

static bool has_word(const struct buf *text, const char *word)
{
    CLEANUP(tokens_free) struct tokens tokens = tokens_of(text);
    while (tokens_next(&tokens))
        if (str_eq(tokens_word(&tokens), word))
            return true;
    return false;
}

/* Without the design, tests still get those of its files that have only packages or macros. */
static json_t *files_of_recipe(const struct recipe *recipe)
{
    const struct tests *tests = recipe->tests;
    json_t *files = json_array();
    JSON_EACH(file, tests->bench->rtl) {
        AUTO_BUF(text);
        if (!recipe->design ||
            (!tests->cocotb &&
             bench_read(tests->bench->copy, json_string_value(file), &text, NULL) &&
             !has_word(&text, "module")))
            json_array_append(files, file);
    }
    if (recipe->design)
        json_add_words(files, BENCH_INPUT "/design.v", NULL);
    JSON_EACH(file, tests->cocotb ? NULL : tests->files) {
        if (!json_has_text(tests->bench->rtl, json_string_value(file)))
            json_array_append(files, file);
    }
    return files;
}

/* In Icarus the seed that $urandom was last given is that of later calls without one. */
static char *recorder_of(const struct tests *tests, const char *root)
{
    if (tests->verilator)
        return xasprintf("module " RECORDER
                         "; initial begin $dumpfile(\"hacoo.vcd\"); $dumpvars; end endmodule\n"
                         "bind %s " RECORDER " " RECORDER " ();\n",
                         root);
    return xasprintf(
        "module " RECORDER "; integer seed; initial begin\n"
        "  if ($value$plusargs(\"seed=%%d\", seed)) seed = $urandom(seed);\n"
        "  $dumpfile(\"hacoo.vcd\"); $dumplimit(1000000000); $dumpvars(0, \\%s );\nend endmodule\n",
        root);
}

/* Compiles the top module `root`, or with none lists in `*roots` those that hold the design. */
static char *compile(const struct recipe *recipe, const char *root, json_t **roots,
                     struct error *err)
{
    const struct tests *tests = recipe->tests;
    const struct bench *bench = tests->bench;
    AUTO_JSON json_t *files = files_of_recipe(recipe), *flags = json_array();
    AUTO_FREE char *inputs = bench_new_folder(bench, err);
    AUTO_FREE char *recorder = root && tests->results ? recorder_of(tests, root) : NULL;
    if (!inputs || (recipe->design && !bench_write(inputs, "design.v", recipe->design, err)) ||
        (recorder && !bench_write(inputs, "recorder.v", recorder, err)))
        return NULL;
    if (recorder) {
        json_add_words(files, BENCH_INPUT "/recorder.v", NULL);
        json_add_words(flags, tests->verilator ? "--trace" : "-s" RECORDER, NULL);
    }
    if (tests->verilator && root)
        json_add_words(flags, "--main", NULL);
    JSON_EACH_PAIR(name, value, tests->cocotb ? json_get(bench->check->args, "parameters") : NULL)
        json_array_append_new(
            flags, json_format("-P%s.%s=%lld", bench->top, name, json_integer_value(value)));
    /* A trivial test on Icarus is cheap, and so shows that the simulator works now. */
    AUTO_FREE char *key = !tests->is_control
                              ? xasprintf("%s %s", bench_digest(bench).hex, recipe->design ?: "")
                              : xstrdup(tests->verilator ? "control" : NULL);
    struct compilation compilation = {tests->verilator,  files, inputs,          root, flags,
                                      recipe->complaint, key,   .of_agent = true};
    if (!roots)
        return simulator_compile(bench, &compilation, err);
    *roots = simulator_roots(bench, &compilation, bench->top, err);
    return NULL;
}

static bool add_program(const struct recipe *recipe, const char *root, const char *name,
                        const struct sandbox_spec *loader, struct error *err)
{
    struct tests *tests = recipe->tests;
    AUTO_FREE char *folder = compile(recipe, root, NULL, err);
    struct sandbox_spec *spec =
        folder ? simulator_spec(tests->bench, tests->verilator, folder, loader, err) : NULL;
    if (!spec)
        return false;
    if (!tests->results && !tests->verilator)
        json_add_words(spec->argv, "-none", NULL);
    json_array_extend(spec->argv, tests->plusargs);
    if (tests->seed) {
        json_array_append_new(spec->argv, json_format("+seed=%lld", tests->seed));
        json_array_append_new(spec->argv, json_format("+verilator+seed+%lld", tests->seed));
    }
    if (tests->results) {
        sandbox_spec_mount_at(spec, tests->results, BENCH_OUTPUT, MOUNT_WRITABLE);
        subprocess_wrap(spec, KEEP_WAVEFORM);
    }
    subprocess_wrap(spec, ENTER_OWN_FOLDER);
    struct test_program *program = NEW(struct test_program);
    *program = (struct test_program){xstrdup(name), spec};
    LL_APPEND(tests->programs, program);
    return true;
}

/* cocotb 1 and 2 have different names for the same variables. */
static void set_cocotb(struct sandbox_spec *loader, const char *old_name, const char *name,
                       const char *value)
{
    if (value)
        json_put_text(loader->env, json_get(loader->env, "PYGPI_PYTHON_BIN") ? name : old_name,
                      value);
}

static bool build_cocotb(const struct recipe *recipe, struct error *err)
{
    const struct tests *tests = recipe->tests;
    const struct bench *bench = tests->bench;
    AUTO_SPEC(loader) = subprocess_python_spec(bench->check, true, err);
    if (!loader)
        return false;
    AUTO_BUF(modules);
    AUTO_BUF(path);
    buf_puts(&path, json_get_text(loader->env, "PYTHONPATH"));
    JSON_EACH(file, tests->files) {
        const char *whole = json_string_value(file), *name = basename(whole);
        buf_printf(&modules, "%s%.*s", file_index ? "," : "", (int)strlen(name) - 3, name);
        buf_printf(&path, ":" OWN_FOLDER "/%.*s", (int)(name - whole), whole);
    }
    buf_puts(&path, ":" OWN_FOLDER);
    AUTO_FREE char *seed = xasprintf("%lld", tests->seed ?: 1);
    json_put_text(loader->env, "PYTHONPATH", path.data);
    set_cocotb(loader, "MODULE", "COCOTB_TEST_MODULES", modules.data);
    set_cocotb(loader, "TOPLEVEL", "COCOTB_TOPLEVEL", bench->top);
    set_cocotb(loader, "TESTCASE", "COCOTB_TESTCASE", tests->only);
    set_cocotb(loader, "RANDOM_SEED", "COCOTB_RANDOM_SEED", seed);
    return add_program(recipe, bench->top, modules.data, loader, err);
}

static bool build_verilog(const struct recipe *recipe, struct error *err)
{
    struct tests *tests = recipe->tests;
    if (!tests->roots)
        compile(recipe, NULL, &tests->roots, err);
    JSON_EACH(entry, tests->roots) {
        const char *root = json_string_value(entry);
        if ((!tests->only || str_eq(tests->only, root)) &&
            !add_program(recipe, root, root, NULL, err))
            return false;
    }
    AUTO_FREE char *files = check_some(tests->files, 5);
    return tests->roots &&
           (tests->programs ||
            REFUSE(tests->bench->check,
                   "No top module%s in %s instantiates %s, so nothing tests the design.",
                   tests->only ? " of that name" : "", files, tests->bench->top));
}

static bool build(const struct recipe *recipe, struct error *err)
{
    tests_free_programs(recipe->tests);
    return (recipe->tests->cocotb ? build_cocotb : build_verilog)(recipe, err);
}

/* cocotb runs on Icarus, which is given Yosys's translation of a design that it cannot read. */
static bool build_on_translation(struct tests *tests, const char *complaint, struct error *err)
{
    AUTO_DUT(design);
    AUTO_BUF(text);
    AUTO_FREE char *folder =
        dut_read(&design, tests->bench, err)
            ? dut_run(&design, "write_verilog -noattr " BENCH_OUTPUT "/design.v", err)
            : NULL;
    return folder && bench_read(folder, "design.v", &text, err) &&
           build(&(struct recipe){tests, buf_text(&text), complaint}, err);
}

/* Whether the simulator can compile the design alone. If not, that is no fault of the tests. */
static bool reads_design(const struct tests *tests, struct error *err)
{
    const struct bench *bench = tests->bench;
    AUTO_BUF(listing);
    struct compilation alone = {
        tests->verilator, bench->rtl, .root = bench->top, .key = bench->design.hex,
        .complaint = tests->verilator ? "Verilator cannot read the design."
                                      : "Icarus cannot read the design. With Verilator installed "
                                        "and no `simulator` named, hacoo would use that."};
    return simulator_list(bench, &alone, &listing, err);
}

bool tests_build(struct tests *tests, struct error *err)
{
    const struct check *check = tests->bench->check;
    struct recipe recipe = {tests, NULL, "Compiling the tests with the design failed."};
    if (build(&recipe, err))
        return true;
    if (tests->is_control || err->code == E_CANCELLED || !tests_control(tests, err) ||
        reads_design(tests, err))
        return false;
    if (tests->cocotb) {
        error_clear(err);
        return build_on_translation(tests, recipe.complaint, err);
    }
    AUTO_ERROR(missing);
    if (tests->verilator || json_get(check->args, "simulator") ||
        !subprocess_need(check, &missing, "verilator", NULL))
        return false;
    error_clear(err);
    tests->verilator = true;
    return tests_build(tests, err);
}

bool tests_rebuild(struct tests *tests, const char *stand_in, struct error *err)
{
    return build(&(struct recipe){tests, stand_in,
                                  "The tests may use only the ports of the design, and none of its "
                                  "inner signals or modules. Compiling them that way failed."},
                 err);
}

void tests_free_programs(struct tests *tests)
{
    while (tests->programs) {
        AUTO_FREE struct test_program *program = tests->programs;
        tests->programs = program->next;
        free(program->name);
        sandbox_spec_cleanup(&program->spec);
    }
}
