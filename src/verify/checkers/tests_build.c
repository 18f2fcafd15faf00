#include "base/fs.h"
#include "base/str.h"
#include "verify/checkers/simulators.h"
#include "verify/checkers/tests.h"

#include <utlist.h>

/* Each run has a folder of its own that looks like the workspace, so a test can write files and
 * leaves none for the next. */
#define OWN_FOLDER "/tmp/workspace"
#define ENTER_OWN_FOLDER "cp -rs \"$PWD\" " OWN_FOLDER " && cd " OWN_FOLDER " && exec \"$@\""

static bool add_program(struct tests *tests, const struct compilation *compilation,
                        const char *name, const struct sandbox_spec *loader, struct error *err)
{
    AUTO_FREE char *folder = simulator_compile(tests->bench, compilation, err);
    struct sandbox_spec *spec =
        folder ? simulator_spec(tests->bench, compilation->verilator, folder, loader, err) : NULL;
    if (!spec)
        return false;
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

static bool build_cocotb(struct tests *tests, struct compilation compilation, struct error *err)
{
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
    json_put_text(loader->env, "PYTHONPATH", path.data);
    set_cocotb(loader, "MODULE", "COCOTB_TEST_MODULES", modules.data);
    set_cocotb(loader, "TOPLEVEL", "COCOTB_TOPLEVEL", bench->top);
    set_cocotb(loader, "TESTCASE", "COCOTB_TESTCASE", tests->only);
    set_cocotb(loader, "RANDOM_SEED", "COCOTB_RANDOM_SEED", "1");

    AUTO_JSON json_t *flags = json_array();
    JSON_EACH_PAIR(name, value, json_get(bench->check->args, "parameters"))
        json_array_append_new(
            flags, json_format("-P%s.%s=%lld", bench->top, name, json_integer_value(value)));
    compilation.root = bench->top;
    compilation.flags = flags;
    return add_program(tests, &compilation, modules.data, loader, err);
}

static bool build_verilog(struct tests *tests, struct compilation compilation, struct error *err)
{
    const struct bench *bench = tests->bench;
    compilation.verilator = str_eq(json_get_text(bench->check->args, "simulator"), "verilator");
    AUTO_JSON json_t *roots = simulator_roots(bench, &compilation, bench->top, err);
    if (!roots)
        return false;
    JSON_EACH(root, roots) {
        compilation.root = json_string_value(root);
        if ((!tests->only || str_eq(tests->only, compilation.root)) &&
            !add_program(tests, &compilation, compilation.root, NULL, err))
            return false;
    }
    AUTO_FREE char *files = check_some(tests->files, 5);
    return tests->programs ||
           REFUSE(bench->check,
                  "No top module%s in %s instantiates %s, so nothing tests the design.",
                  tests->only ? " of that name" : "", files, bench->top);
}

bool tests_build(struct tests *tests, const char *stand_in, struct error *err)
{
    tests_free_programs(tests);
    AUTO_FREE char *inputs = stand_in ? fs_parent(stand_in) : NULL;
    AUTO_JSON json_t *files =
        stand_in ? json_make("[o]", json_format(BENCH_INPUT "/%s", basename(stand_in)))
                 : json_copy(tests->bench->rtl);
    JSON_EACH(file, tests->files) {
        if (!tests->cocotb && !json_has_text(tests->bench->rtl, json_string_value(file)))
            json_array_append(files, file);
    }
    struct compilation compilation = {
        .files = files,
        .inputs = inputs,
        .complaint = stand_in ? "The tests may use only the ports of the design, and none of its "
                                "inner signals or modules. Compiling them that way failed."
                              : "Compiling the tests with the design failed.",
        .of_agent = true,
    };
    if ((tests->cocotb ? build_cocotb : build_verilog)(tests, compilation, err))
        return true;
    if (!err->code)
        tests_control(tests, err);
    return false;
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
