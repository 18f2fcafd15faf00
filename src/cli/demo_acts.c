#include "base/str.h"
#include "base/verdict.h"
#include "cli/demo.h"

json_t *demo_call(struct demo *demo, const json_t *instance, const char *method, json_t *arguments)
{
    AUTO_JSON json_t *request =
        json_make("{ss sO* so*}", "method", method, "instance_id",
                  json_get(instance, "instance_id"), "arguments", arguments);
    return demo->err.code
               ? NULL
               : client_data_of(remote_follow(demo->client, request, &demo->err), &demo->err);
}

void demo_do(struct demo *demo, const json_t *instance, const char *method, json_t *arguments)
{
    json_decref(demo_call(demo, instance, method, arguments));
}

void demo_tell(struct demo *demo, const char *step, const char *format, ...)
{
    if (demo->err.code)
        return;
    va_list arguments;
    va_start(arguments, format);
    fprintf(demo->story, "  %-12s ", step);
    vfprintf(demo->story, format, arguments);
    fputc('\n', demo->story);
    fflush(demo->story);
    va_end(arguments);
}

static json_t *report(struct demo *demo, const char *check, const char *step)
{
    json_t *timing = demo_call(demo, demo->sta, "api_report_timing",
                               json_make("{si ss}", "max_paths", 1, "path_type", check));
    const json_t *path = json_array_get(json_get(timing, "paths"), 0);
    if (json_get(timing, "wns"))
        demo_tell(demo, step,
                  "%s: worst slack %+.3f ns at %s; %lld endpoints violated, %lld unconstrained",
                  json_get_text(timing, "verdict"), json_get_number(timing, "wns", 0),
                  json_get_text_or(path, "endpoint", "?"),
                  json_get_integer(timing, "violating_endpoints", 0),
                  json_get_integer(timing, "unconstrained_endpoints", 0));
    else
        demo_tell(demo, step, "unknown: no path is constrained");
    return timing;
}

static json_t *spawn(struct demo *demo, const char *tool)
{
    json_t *instance =
        demo_call(demo, NULL, "api_spawn_instance",
                  json_make("{ss so sO}", "tool", tool, "workdir", json_from_text(demo->workdir),
                            "inputs", json_get(demo->plan, "inputs")));
    demo_do(demo, instance, "api_read_liberty",
            json_make("{sO}", "pdk", json_get(demo->plan, "pdk")));
    demo_tell(demo, tool, "open as %s, with the %s library", json_get_text(instance, "instance_id"),
              json_get_text(demo->plan, "pdk"));
    return instance;
}

static void set_clock(struct demo *demo, const char *period)
{
    AUTO_JSON json_t *clock =
        demo_call(demo, demo->sta, "api_set_clock",
                  json_make("{sO sO*}", "period_ns", json_get(demo->plan, period), "port",
                            json_get(demo->plan, "clock_port")));
    demo_tell(demo, "clock", "%s at %g ns", json_get_text(clock, "clock"),
              json_get_number(clock, "period_ns", 0));
}

void demo_synthesize_and_time(struct demo *demo)
{
    json_t *top = json_get(demo->plan, "top");
    demo->yosys = spawn(demo, "yosys");
    demo_do(demo, demo->yosys, "api_load_design",
            json_make("{sO sO}", "paths", json_get(demo->plan, "design"), "top", top));
    demo_tell(demo, "elaborate", "%s", json_string_value(top));
    AUTO_JSON json_t *qor = demo_call(demo, demo->yosys, "api_run_synthesis", NULL);
    demo_tell(demo, "synthesize", "%lld cells, area %.0f um^2",
              json_get_integer(qor, "cell_count", 0), json_get_number(qor, "cell_area", 0));
    demo_do(demo, demo->yosys, "api_write_netlist", json_make("{ss}", "path", "netlist.v"));

    demo->sta = spawn(demo, "opensta");
    demo_do(demo, demo->sta, "api_load_design",
            json_make("{ss sO}", "path", "netlist.v", "top", top));
    if (json_get(demo->plan, "sdc"))
        demo_do(demo, demo->sta, "api_read_sdc",
                json_make("{sO}", "path", json_get(demo->plan, "sdc")));
    else
        set_clock(demo, "clock_period_ns");
    AUTO_JSON json_t *setup = report(demo, "setup", "setup");
    json_copy_members(demo->summary, qor, "top", "cell_count", "cell_area", NULL);
    json_copy_members(demo->summary, setup, "wns", "tns", "verdict", NULL);
    /* Without an SDC file, nothing says how long the inputs hold. */
    AUTO_JSON json_t *hold = json_get(demo->plan, "sdc") ? report(demo, "hold", "hold") : NULL;
    if (!hold)
        return;
    json_object_set(demo->summary, "hold_wns", json_get(hold, "wns"));
    verdict_put(demo->summary, verdict_worse(verdict_of(setup), verdict_of(hold)));
}

/* Times each suggestion again on a throw-away copy, as an agent would before it commits to one. */
static void try_suggestions(struct demo *demo, const json_t *advice)
{
    json_t *candidates = json_array();
    JSON_EACH(suggestion, json_get(advice, "suggestions"))
        json_array_append_new(candidates,
                              json_make("{sO sO}", "label", json_get(suggestion, "label"), "calls",
                                        json_get(suggestion, "calls")));
    AUTO_JSON json_t *arguments =
        json_make("{so s{ss}}", "candidates", candidates, "measure", "method", "api_report_timing");
    AUTO_JSON json_t *trials =
        json_array_size(candidates) ? demo_call(demo, demo->sta, "api_try", TAKE(arguments)) : NULL;
    JSON_EACH(trial, json_get(trials, "results"))
        if (trial_index < 3 && json_get(trial, "data"))
            demo_tell(demo, "", "%+.3f ns with %s",
                      json_get_number(json_get(trial, "data"), "wns", 0),
                      json_get_text(trial, "label"));
}

void demo_fix_timing(struct demo *demo)
{
    set_clock(demo, "tight_period_ns");
    AUTO_JSON json_t *before = report(demo, "setup", "before");
    AUTO_JSON json_t *advice = demo_call(demo, demo->sta, "api_suggest_eco", NULL);
    demo_tell(demo, "trials", "%lld changes timed on forks of the live tool",
              json_get_integer(advice, "trials", 0));
    try_suggestions(demo, advice);
    const json_t *calls = json_get(json_get(advice, "plan"), "calls");
    JSON_EACH(call, calls)
        demo_do(demo, demo->sta, json_get_text(call, "method"),
                json_incref(json_get(call, "arguments")));
    demo_tell(demo, "apply", "the %zu that work best together", json_array_size(calls));
    AUTO_JSON json_t *after = report(demo, "setup", "after");

    demo_do(demo, demo->sta, "api_write_netlist", json_make("{ss}", "path", "eco.v"));
    AUTO_JSON json_t *proof =
        demo_call(demo, demo->yosys, "api_check_equivalence", json_make("{ss}", "path", "eco.v"));
    demo_tell(demo, "equivalence", "%s: the changed netlist against the RTL",
              json_get_text(proof, "verdict"));
    json_put(demo->summary, "eco",
             json_make("{sO sO? sO? sI sO? ss}", "period_ns",
                       json_get(demo->plan, "tight_period_ns"), "wns_before",
                       json_get(before, "wns"), "wns_after", json_get(after, "wns"), "changes",
                       (json_int_t)json_array_size(calls), "equivalence",
                       json_get(proof, "verdict"), "verdict",
                       verdict_name(verdict_worse(verdict_of(after), verdict_of(proof)))));
}
