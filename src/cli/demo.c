#include "cli/demo.h"

#include "base/fs.h"
#include "base/str.h"
#include "base/verdict.h"
#include "base/yaml.h"
#include "cli/flow_table.h"
#include "cli/output.h"
#include "cli/scratch_server.h"

#define DEFAULT_PERIOD_NS 10

static bool add_bundled_design(json_t *params, const char *example, struct error *err)
{
    AUTO_FREE char *folder = fs_installed(example), *path = fs_join(folder, "demo.yaml");
    AUTO_YAML(file);
    if (!yaml_read_file(&file, path, err))
        return false;
    json_put(params, "design_path",
             json_format("%s/%s", folder, json_get_text(file.root, "design")));
    json_object_del(file.root, "design");
    json_object_update_missing(params, file.root);
    return true;
}

/* NAME=VALUE words as a map. A NAME alone has the value 1. */
static json_t *map_of(const json_t *words)
{
    json_t *map = json_object();
    JSON_EACH(word, words) {
        AUTO_FREE char *name = xstrdup(json_string_value(word));
        char *value = name;
        strsep(&value, "=");
        json_put_text(map, name, value ?: "1");
    }
    return map;
}

static void add_options(json_t *params, const json_t *options)
{
    static const char *const same[][2] = {{"design", "design_path"},
                                          {"filelist", "filelist"},
                                          {"top", "top"},
                                          {"includes", "includes"},
                                          {"macro-libs", "macro_libs"},
                                          {"dont-use", "dont_use"},
                                          {"clock", "clock_port"},
                                          {"sdc", "sdc"},
                                          {"pdk", "pdk"},
                                          {"corners", "corners"}};
    static const char *const maps[][2] = {
        {"defines", "defines"}, {"parameters", "parameters"}, {"sdc-env", "sdc_env"}};
    for (size_t i = 0; i < COUNT(same); i++)
        json_object_set(params, same[i][1], json_get(options, same[i][0]));
    for (size_t i = 0; i < COUNT(maps); i++)
        if (json_get(options, maps[i][0]))
            json_put(params, maps[i][1], map_of(json_get(options, maps[i][0])));
    if (json_get(options, "no-flatten"))
        json_put(params, "flatten", json_false());
}

static void time_design(struct demo *demo)
{
    json_object_update_new(demo->summary, demo_time(demo, "rtl_timing", demo->params));
    json_copy_members(demo->summary, demo->params, "top", NULL);
    json_put(demo->summary, "netlist", json_format("%s/synthesized.v", demo->workdir));
    if (demo->err.code || !demo->fixes_timing)
        return;
    fputs("\nNow a clock that is too fast, and an ECO by trial:\n", demo->story);
    demo_fix_timing(demo);
}

static void play(struct demo *demo)
{
    demo->client = client_new("demo");
    (demo->signs_off ? demo_sign_off : time_design)(demo);
    scratch_server_stop(demo->client);
    client_free(TAKE(demo->client));
}

static void print_ending(const json_t *summary)
{
    const json_t *eco = json_get(summary, "eco");
    if (json_get(summary, "netlist"))
        printf("  %-12s %s\n", "netlist", json_get_text(summary, "netlist"));
    printf("\nArea %.0f um^2 in %lld cells, ", json_get_number(summary, "cell_area", 0),
           json_get_integer(summary, "cell_count", 0));
    if (json_get(summary, "hold_wns"))
        printf("hold slack %+.3f ns, ", json_get_number(summary, "hold_wns", 0));
    printf("worst slack ");
    printf(json_get(summary, "wns") ? "%+.3f ns" : "not known", json_get_number(summary, "wns", 0));
    printf(", verdict %s.\n", json_get_text(summary, "verdict"));
    if (eco)
        printf("At %g ns the ECO took the worst slack from %+.3f to %+.3f ns, verdict %s.\n",
               json_get_number(eco, "period_ns", 0), json_get_number(eco, "wns_before", 0),
               json_get_number(eco, "wns_after", 0), json_get_text(eco, "verdict"));
}

static enum exit_status run_demo(json_t *params, const json_t *options, bool is_bundled,
                                 bool fixes_timing)
{
    AUTO_ERROR(unprepared);
    AUTO_FREE char *scratch = scratch_server_prepare("demo", &unprepared);
    if (!scratch)
        return command_fail(&unprepared);
    bool as_json = json_get_flag(options, "json"), signs_off = json_get_flag(options, "signoff");
    const char *results = json_get_text_or(options, "results", signs_off ? "hacoo-signoff" : NULL);
    AUTO_JSON json_t *workdir =
        results ? remote_absolute(results) : json_format("%s/work", scratch);
    AUTO_JSON json_t *summary = json_object();
    struct demo demo = {
        .params = params,
        .summary = summary,
        .story = as_json ? stderr : stdout,
        .workdir = json_string_value(workdir),
        .signs_off = signs_off,
        .fixes_timing = fixes_timing,
    };
    fputs(signs_off ? "From RTL to sign-off with open tools, by the flow block_signoff:\n"
                    : "From RTL to timing with Yosys and OpenSTA, by the flow rtl_timing:\n",
          demo.story);
    play(&demo);
    if (demo.err.code == E_SANDBOX_UNAVAILABLE && is_bundled) {
        fprintf(
            demo.story,
            "\n%s\nThe bundled design goes on WITHOUT a sandbox. Other work will be refused.\n\n",
            demo.err.message);
        error_clear(&demo.err);
        setenv("HACOO_ISOLATION", "none", true);
        json_put(summary, "sandboxed", json_false());
        play(&demo);
    }
    scratch_server_remove(scratch);
    CLEANUP(error_clear) struct error err = demo.err;
    if (err.code)
        return command_fail(&err);
    if (!results)
        json_object_del(summary, "netlist");
    (as_json ? output_json : signs_off ? flow_print_manifest : print_ending)(summary);
    bool eco_passed = str_eq(json_get_text_or(json_get(summary, "eco"), "verdict", "pass"), "pass");
    return verdict_of(summary) == VERDICT_PASS && eco_passed ? EXIT_DONE : EXIT_FAILED;
}

static enum exit_status demo(const struct invocation *invocation)
{
    const json_t *options = invocation->options;
    /* What the shell has made of a pattern after --design. */
    for (char **file = invocation->operands; *file; file++)
        if (json_array_append_new(json_get(options, "design"), json_from_text(*file)) != 0)
            return command_misuse(invocation, "did not expect '%s' without --design", *file);
    AUTO_ERROR(err);
    AUTO_JSON json_t *params = remote_json_object(json_get_text_or(options, "params", "{}"), &err);
    if (!params)
        return command_misuse(invocation, "--params takes a JSON object: %s", err.message);
    add_options(params, options);
    bool is_bundled = !json_get(params, "design_path") && !json_get(params, "filelist");
    bool has_sdc = json_get(params, "sdc") || json_get(params, "modes");
    if (is_bundled != !json_get(params, "top") || (is_bundled && has_sdc))
        return command_misuse(invocation,
                              "a design of your own needs --top, and --design or --filelist");
    if (has_sdc && (json_get(options, "period") || json_get(options, "clock")))
        return command_misuse(invocation, "--sdc takes the place of --period and --clock");
    if (!command_number_option(invocation, "period", params, "clock_period_ns"))
        return EXIT_USAGE;
    bool is_untouched = !json_object_size(params);
    const char *example = json_get(options, "signoff") ? "examples/uart" : "examples/demo";
    if (is_bundled && !add_bundled_design(params, example, &err))
        return command_fail(&err);
    /* With no clock_port, the timer finds it. */
    json_object_update_missing_new(params, json_make("{ss ss}", "pdk", "osu018", "clock_port", ""));
    if (!has_sdc && !json_get(params, "clock_period_ns"))
        json_put(params, "clock_period_ns", json_integer(DEFAULT_PERIOD_NS));
    return run_demo(params, options, is_bundled, is_untouched);
}

static struct command entry = {
    .name = "demo",
    .summary = "Take a design from RTL to a timing verdict",
    .details = "Without a design it uses a bundled one, and goes on to fix a clock that fails.\n"
               "It leaves nothing behind but --results. The exit status is 0 only when the\n"
               "verdict is pass. Give an option that is a plural once for each value.",
    .options = OPTIONS(
        {"design", "FILE", "your Verilog; more files may follow, as in rtl/*.v", .repeats = true},
        {"filelist", "FILE", "a list of the sources, as simulators take it", 'f'},
        {"top", "MODULE", "its top module"},
        {"includes", "FOLDER", "where include files are", 'I', .repeats = true},
        {"defines", "NAME[=VALUE]", "a macro", 'D', .repeats = true},
        {"parameters", "NAME=VALUE", "a parameter of the top", .repeats = true},
        {"macro-libs", "FILE", "the Liberty file of a memory or other macro", .repeats = true},
        {"dont-use", "PATTERN", "cells that synthesis must not use", .repeats = true},
        {"no-flatten", NULL, "keep the modules"},
        {"period", "NS", "the clock's period (default 10)"},
        {"clock", "PORT", "the clock's port, if there is any doubt"},
        {"sdc", "FILE", "constraints, in place of --period"},
        {"sdc-env", "NAME=VALUE", "what that file finds in $::env", .repeats = true},
        {"pdk", "NAME", "the kit (default osu018)"},
        {"corners", "NAME", "time only these of its corners", .repeats = true},
        {"params", "JSON", "any other parameters of the flow; @FILE reads them"},
        {"signoff", NULL, "go on through place and route to every sign-off check"},
        {"results", "FOLDER", "keep the files here (with --signoff, default hacoo-signoff)"},
        OPTION_JSON),
    .max_operands = -1,
    .run = demo,
};
REGISTER_COMMAND(entry)
