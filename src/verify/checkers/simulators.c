#include "verify/checkers/simulators.h"

#include "base/fs.h"
#include "base/pattern.h"
#include "base/process.h"
#include "base/str.h"
#include "verify/checkers/cache.h"

#include <sys/param.h>

/* For a C++ build, unless a `timeout` is given. */
#define BUILD_SEC 1800
/* The compilers of one build share its limit on memory. */
#define MOST_JOBS 4

/* Icarus takes a default time scale only from a command file. */
#define ICARUS_OPTIONS "+timescale+1ns/1ps\n"

static struct sandbox_spec *compiler_spec(const struct bench *bench,
                                          const struct compilation *compilation, const char *folder,
                                          struct error *err)
{
    bool verilator = compilation->verilator;
    AUTO_SPEC(spec) = bench_spec(bench, verilator ? "verilator" : "iverilog", folder, err);
    if (!spec || !bench_write(folder, "options", ICARUS_OPTIONS, err))
        return NULL;
    if (verilator)
        json_add_words(spec->argv, compilation->drops_delays ? "--no-timing" : "--timing",
                       "--assert", "--timescale", "1ns/1ps", "-Wno-fatal", "-Wno-lint",
                       "-Wno-style", "--Mdir", "/tmp/build", NULL);
    else
        json_add_words(spec->argv, "-g2012", "-c", BENCH_OUTPUT "/options", "-o",
                       BENCH_OUTPUT "/program", NULL);
    if (compilation->root)
        json_add_words(spec->argv, verilator ? "--top-module" : "-s", compilation->root, NULL);
    if (compilation->inputs)
        bench_show(spec, compilation->inputs, BENCH_INPUT);
    AUTO_JSON json_t *own = json_array();
    JSON_EACH(file, compilation->files) {
        if (*json_string_value(file) != '/')
            json_array_append(own, file);
    }
    AUTO_JSON json_t *includes = bench_include_folders(bench, own);
    JSON_EACH(include, includes)
        json_array_append_new(spec->argv, json_format("-I%s", json_string_value(include)));
    json_array_extend(spec->argv, (json_t *)compilation->flags);
    bench_add_files(spec, compilation->files);
    return TAKE(spec);
}

/* Verilator gave up XML for JSON, and each version refuses the option that it lacks. */
#define LIST_AS_JSON_OR_XML                                                                   \
    "if \"$@\" --json-only --version >/dev/null 2>&1; then exec \"$@\" --json-only "          \
    "--json-only-output " BENCH_OUTPUT "/program; fi; exec \"$@\" --xml-output " BENCH_OUTPUT \
    "/program"

static char *compile(const struct bench *bench, const struct compilation *compilation,
                     bool only_lists, struct error *err)
{
    AUTO_FREE char *folder = bench_new_folder(bench, err);
    AUTO_SPEC(spec) = folder ? compiler_spec(bench, compilation, folder, err) : NULL;
    if (!spec)
        return NULL;
    AUTO_FREE char *jobs = xasprintf("%zu", MIN(process_cores(), MOST_JOBS));
    if (compilation->verilator && only_lists)
        subprocess_wrap(spec, LIST_AS_JSON_OR_XML);
    else if (compilation->verilator)
        /* Tests are short, so the time to build counts for more than the time to run. */
        json_add_words(spec->argv, "--exe", "--build", "-j", jobs, "-o", BENCH_OUTPUT "/program",
                       "-MAKEFLAGS", "-s OPT_FAST=-O0 OPT_GLOBAL=-O0 OBJCACHE=", NULL);
    AUTO_FREE char *place =
        compilation->key ? cache_place_of_tool("program", spec, compilation->key) : NULL;
    if (place && fs_exists(place))
        return TAKE(place);
    if (compilation->verilator && !only_lists) {
        check_progress(bench->check, "Verilator is building %s", compilation->root);
        subprocess_allow_longer(spec, bench->check, BUILD_SEC);
    }
    if (!(compilation->of_agent ? subprocess_must_accept : subprocess_must_succeed)(
            bench->check, spec, compilation->complaint, err))
        return NULL;
    return !place ? TAKE(folder) : cache_keep(folder, place, err) ? TAKE(place) : NULL;
}

char *simulator_compile(const struct bench *bench, const struct compilation *compilation,
                        struct error *err)
{
    return compile(bench, compilation, false, err);
}

bool simulator_list(const struct bench *bench, const struct compilation *compilation,
                    struct buf *listing, struct error *err)
{
    AUTO_FREE char *folder = compile(bench, compilation, true, err);
    return folder && bench_read(folder, "program", listing, err);
}

/* Icarus's program and Verilator's XML list the instances depth first. `instance` gives a module's
 * name, and a second group unless it is a top module. */
static json_t *roots_in(const char *listing, const char *instance, const char *module)
{
    AUTO_PATTERN struct pattern *pattern = pattern_compile(instance, NULL);
    AUTO_FREE char *root = NULL, *specialised = xasprintf("%s__", module);
    json_t *roots = json_array();
    for (const char *line = listing, *end; *line; line = end + (*end != '\0')) {
        end = strchrnul(line, '\n');
        if (!pattern_match(pattern, line, end - line))
            continue;
        AUTO_FREE char *name = pattern_group(pattern, 1), *nested = pattern_group(pattern, 2);
        if (!nested)
            str_set(&root, name);
        else if (root && (str_eq(name, module) || str_starts(name, specialised)) &&
                 !json_has_text(roots, root))
            json_array_append_new(roots, json_from_text(root));
    }
    return roots;
}

/* Adds to `cells` the address of the module of each instance below a node of Verilator's tree. */
static void add_instantiated(json_t *cells, const json_t *node)
{
    if (str_eq(json_get_text(node, "type"), "CELL"))
        json_put(cells, json_get_text_or(node, "modp", ""), json_true());
    JSON_EACH(item, node)
        add_instantiated(cells, item);
    JSON_EACH_PAIR(name, member, node)
        add_instantiated(cells, member);
}

/* The tree has parents before their children. */
static json_t *roots_in_tree(const json_t *tree, const char *module)
{
    const json_t *modules = json_get(tree, "modulesp");
    AUTO_JSON json_t *holders = json_object(), *instantiated = json_object();
    add_instantiated(instantiated, modules);
    json_t *roots = json_array();
    for (size_t i = json_array_size(modules); i--;) {
        const json_t *each = json_array_get(modules, i);
        const char *address = json_get_text_or(each, "addr", "");
        AUTO_JSON json_t *children = json_object();
        add_instantiated(children, each);
        bool holds = false;
        JSON_EACH_PAIR(child, unused, children)
            holds = holds || json_get(holders, child);
        if (holds || str_eq(json_get_text(each, "origName"), module))
            json_put(holders, address, json_true());
        if (holds && !json_get(instantiated, address))
            json_array_insert(roots, 0, json_get(each, "name"));
    }
    return roots;
}

json_t *simulator_roots(const struct bench *bench, const struct compilation *compilation,
                        const char *module, struct error *err)
{
    AUTO_BUF(listing);
    if (!simulator_list(bench, compilation, &listing, err))
        return NULL;
    const char *text = buf_text(&listing);
    if (*text == '{') {
        AUTO_JSON json_t *tree = json_loadb(text, listing.length, 0, NULL);
        return tree ? roots_in_tree(tree, module)
                    : FAIL_NULL(err, E_BACKEND_ERROR,
                                "Verilator's listing of the design is no JSON.");
    }
    return roots_in(text,
                    compilation->verilator
                        ? "<cell .* submodname=\"([^\"]+)\" hier=\"[^\".]*(\\.)?"
                        : "^S_\\w+ \\.scope module, \"[^\"]*\" \"([^\"]+)\" \\d+ \\d+(,)?",
                    module);
}

struct sandbox_spec *simulator_spec(const struct bench *bench, bool verilator, const char *folder,
                                    const struct sandbox_spec *loader, struct error *err)
{
    struct sandbox_spec *spec = bench_spec(bench, verilator ? "verilator" : "iverilog", NULL, err);
    if (!spec)
        return NULL;
    bench_show(spec, folder, BENCH_INPUT);
    if (verilator) {
        /* It aborts on $fatal. That is a test's way to fail, and not a crash. */
        json_array_clear(spec->argv);
        json_add_words(spec->argv, BENCH_INPUT "/program", NULL);
        subprocess_wrap(spec, "ulimit -c 0; \"$@\"; exit $?");
        return spec;
    }
    subprocess_switch_program(spec, "vvp");
    if (loader) {
        subprocess_include(spec, loader);
        json_array_extend(spec->argv, loader->argv);
    }
    json_add_words(spec->argv, "-N", BENCH_INPUT "/program", NULL);
    return spec;
}
