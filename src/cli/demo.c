#include "cli/demo.h"

#include "base/fs.h"
#include "base/str.h"
#include "base/verdict.h"
#include "base/yaml.h"
#include "cli/flow_table.h"
#include "cli/output.h"
#include "cli/scratch_server.h"

#define DEFAULT_PERIOD_NS 10

static json_t *bundled_plan(const char *example, struct error *err)
{
    AUTO_FREE char *folder = fs_installed(example), *path = fs_join(folder, "demo.yaml");
    AUTO_YAML(file);
    if (!yaml_read_file(&file, path, err))
        return NULL;
    json_put(file.root, "design",
             json_make("[o]", json_format("%s/%s", folder, json_get_text(file.root, "design"))));
    json_put(file.root, "inputs", json_make("[o]", json_from_text(folder)));
    return json_incref(file.root);
}

/* The tools may read the file's folder too, for what it includes. */
static json_t *add_input(json_t *plan, const json_t *typed, struct error *err)
{
    AUTO_JSON json_t *path = remote_absolute(json_string_value(typed));
    AUTO_FREE char *folder = fs_parent(json_string_value(path));
    if (!fs_exists(json_string_value(path)))
        return FAIL_NULL(err, E_NOT_FOUND, "%s does not exist", json_string_value(path));
    json_array_append_new(json_get(plan, "inputs"),
                          str_eq(folder, "/") ? json_incref(path) : json_from_text(folder));
    return TAKE(path);
}

static json_t *users_plan(const json_t *options, struct error *err)
{
    AUTO_JSON json_t *plan =
        json_make("{s[] s[] si}", "design", "inputs", "clock_period_ns", DEFAULT_PERIOD_NS);
    JSON_EACH(file, json_get(options, "design"))
        if (json_array_append_new(json_get(plan, "design"), add_input(plan, file, err)) != 0)
            return NULL;
    if (json_get(options, "sdc") &&
        json_object_set_new(plan, "sdc", add_input(plan, json_get(options, "sdc"), err)) != 0)
        return NULL;
    json_copy_members(plan, options, "top", NULL);
    return TAKE(plan);
}

static void play(struct demo *demo)
{
    demo->client = client_new("demo");
    (json_get(demo->plan, "results") ? demo_sign_off : demo_synthesize_and_time)(demo);
    if (!demo->err.code && json_get(demo->plan, "tight_period_ns")) {
        fputs("\nNow a clock that is too fast, and an ECO by trial:\n", demo->story);
        demo_fix_timing(demo);
    }
    json_decref(TAKE(demo->yosys));
    json_decref(TAKE(demo->sta));
    scratch_server_stop(demo->client);
    client_free(TAKE(demo->client));
}

static void print_ending(const json_t *summary)
{
    const json_t *eco = json_get(summary, "eco");
    printf("\nArea %.0f um^2 in %lld cells, worst slack ", json_get_number(summary, "cell_area", 0),
           json_get_integer(summary, "cell_count", 0));
    printf(json_get(summary, "wns") ? "%+.3f ns" : "not known", json_get_number(summary, "wns", 0));
    if (json_get(summary, "hold_wns"))
        printf(", for hold %+.3f ns", json_get_number(summary, "hold_wns", 0));
    printf(", verdict %s.\n", json_get_text(summary, "verdict"));
    if (eco)
        printf("At %g ns the ECO took the worst slack from %+.3f to %+.3f ns, verdict %s.\n",
               json_get_number(eco, "period_ns", 0), json_get_number(eco, "wns_before", 0),
               json_get_number(eco, "wns_after", 0), json_get_text(eco, "verdict"));
}

static enum exit_status run_plan(json_t *plan, bool is_bundled, bool as_json)
{
    AUTO_ERROR(unprepared);
    AUTO_FREE char *scratch = scratch_server_prepare("demo", &unprepared);
    if (!scratch)
        return command_fail(&unprepared);
    AUTO_FREE char *workdir = fs_join(scratch, "work");

    AUTO_JSON json_t *summary = json_object();
    struct demo demo = {
        .plan = plan, .summary = summary, .story = as_json ? stderr : stdout, .workdir = workdir};
    fputs(json_get(plan, "results")
              ? "From RTL to sign-off with open tools, by the flow block_signoff:\n"
              : "From RTL to timing with Yosys and OpenSTA, through hacoo:\n",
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
    fs_remove_tree(scratch);
    CLEANUP(error_clear) struct error err = demo.err;
    if (err.code)
        return command_fail(&err);
    (as_json                     ? output_json
     : json_get(plan, "results") ? flow_print_manifest
                                 : print_ending)(summary);
    bool eco_passed = str_eq(json_get_text_or(json_get(summary, "eco"), "verdict", "pass"), "pass");
    return verdict_of(summary) == VERDICT_PASS && eco_passed ? EXIT_DONE : EXIT_FAILED;
}

static enum exit_status demo(const struct invocation *invocation)
{
    const json_t *options = invocation->options;
    bool is_bundled = !json_get(options, "design");
    /* What the shell has made of a pattern after --design. */
    for (char **file = invocation->operands; *file; file++)
        if (json_array_append_new(json_get(options, "design"), json_from_text(*file)) != 0)
            return command_misuse(invocation, "did not expect '%s' without --design", *file);
    if (is_bundled != !json_get(options, "top") || (is_bundled && json_get(options, "sdc")))
        return command_misuse(invocation, "a design of your own needs both --design and --top");
    if (json_get(options, "sdc") && (json_get(options, "period") || json_get(options, "clock")))
        return command_misuse(invocation, "--sdc takes the place of --period and --clock");
    AUTO_ERROR(err);
    AUTO_JSON json_t *plan =
        is_bundled
            ? bundled_plan(json_get(options, "signoff") ? "examples/uart" : "examples/demo", &err)
            : users_plan(options, &err);
    if (!plan)
        return command_fail(&err);
    json_put_text(plan, "pdk", json_get_text_or(options, "pdk", "osu018"));
    json_object_set(plan, "clock_port", json_get(options, "clock"));
    if (json_get(options, "period") || json_get(options, "pdk") || json_get(options, "signoff"))
        json_object_del(plan, "tight_period_ns");
    if (json_get(options, "signoff"))
        json_put_text(plan, "results", json_get_text_or(options, "results", "hacoo-signoff"));
    if (!command_number_option(invocation, "period", plan, "clock_period_ns"))
        return EXIT_USAGE;
    return run_plan(plan, is_bundled, json_get_flag(options, "json"));
}

static struct command entry = {
    .name = "demo",
    .summary = "Take a design from RTL to a timing verdict",
    .details = "Without --design it uses a bundled one, and goes on to fix a clock that fails.\n"
               "It leaves nothing behind but the results of --signoff. The exit status is 0 only "
               "when\nthe verdict is pass.",
    .options = OPTIONS(
        {"design", "FILE", "your Verilog; more files may follow, as in rtl/*.v", .repeats = true},
        {"top", "MODULE", "its top module"}, {"period", "NS", "the clock's period (default 10)"},
        {"clock", "PORT", "the clock's port, if there is any doubt"},
        {"sdc", "FILE", "constraints, in place of --period; hold then counts too"},
        {"pdk", "NAME", "the library (default osu018)"},
        {"signoff", NULL, "go on through place and route to every sign-off check"},
        {"results", "FOLDER", "for its layout and pictures (default hacoo-signoff)"}, OPTION_JSON),
    .max_operands = -1,
    .run = demo,
};
REGISTER_COMMAND(entry)
