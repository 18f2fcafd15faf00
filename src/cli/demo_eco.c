/* Each version of Yosys maps the design in its own way, so the clock that is too fast is measured:
 * it lies between the periods that the netlist meets before and after the ECO. */
#include "base/fs.h"
#include "base/verdict.h"
#include "cli/demo.h"

#include <math.h>

/* Of the shortest period that is met: a clock at which the search has paths to work on. */
#define SEARCH_PERIOD 0.9
/* Of what the ECO gains: how much the fast clock takes. */
#define GAIN_TAKEN 0.8

static json_t *spawn(struct demo *demo, const char *tool, const char *design)
{
    AUTO_FREE char *folder = fs_parent(design);
    json_t *instance =
        demo_call(demo, NULL, "api_spawn_instance",
                  json_make("{ss so s[o]}", "tool", tool, "workdir", json_from_text(demo->workdir),
                            "inputs", json_from_text(folder)));
    demo_do(demo, instance, "api_read_liberty",
            json_make("{sO}", "pdk", json_get(demo->params, "pdk")));
    demo_do(
        demo, instance, "api_load_design",
        json_make("{so sO}", "path", json_from_text(design), "top", json_get(demo->params, "top")));
    return instance;
}

static void set_clock(struct demo *demo, const json_t *sta, double period)
{
    demo_do(demo, sta, "api_set_clock", json_make("{sf}", "period_ns", period));
}

/* Times each suggestion again on a throw-away copy, as an agent would before it commits to one. */
static void try_suggestions(struct demo *demo, const json_t *sta, const json_t *advice)
{
    json_t *candidates = json_array();
    JSON_EACH(suggestion, json_get(advice, "suggestions"))
        json_array_append_new(candidates,
                              json_make("{sO sO}", "label", json_get(suggestion, "label"), "calls",
                                        json_get(suggestion, "calls")));
    AUTO_JSON json_t *arguments =
        json_make("{so s{ss}}", "candidates", candidates, "measure", "method", "api_report_timing");
    AUTO_JSON json_t *trials =
        json_array_size(candidates) ? demo_call(demo, sta, "api_try", TAKE(arguments)) : NULL;
    JSON_EACH(trial, json_get(trials, "results"))
        if (trial_index < 3 && json_get(trial, "data"))
            demo_tell(demo, "", "%+.3f ns with %s",
                      json_get_number(json_get(trial, "data"), "wns", 0),
                      json_get_text(trial, "label"));
}

/* Gives the changes to make, and leaves the timer at a `*period` that needs them. */
static json_t *find_changes(struct demo *demo, const json_t *sta, double *period)
{
    double shortest = json_get_number(demo->params, "clock_period_ns", 0) -
                      json_get_number(demo->summary, "wns", 0);
    set_clock(demo, sta, SEARCH_PERIOD * shortest);
    json_t *advice = demo_call(demo, sta, "api_suggest_eco", NULL);
    double before = json_get_number(advice, "wns", 0);
    double gain = json_get_number(json_get(advice, "plan"), "wns", before) - before;
    *period = floor((shortest - GAIN_TAKEN * gain) * 1000) / 1000;
    set_clock(demo, sta, *period);
    return advice;
}

static json_t *prove(struct demo *demo, const char *netlist)
{
    AUTO_JSON json_t *yosys = spawn(demo, "yosys", json_get_text(demo->params, "design_path"));
    json_t *proof = demo_call(demo, yosys, "api_check_equivalence",
                              json_make("{so}", "path", json_from_text(netlist)));
    demo_tell(demo, "equivalence", "%s: the changed netlist against the RTL",
              json_get_text(proof, "verdict"));
    return proof;
}

void demo_fix_timing(struct demo *demo)
{
    AUTO_FREE char *changed = fs_join(demo->workdir, "eco.v");
    AUTO_JSON json_t *sta = spawn(demo, "opensta", json_get_text(demo->summary, "netlist"));
    double period;
    AUTO_JSON json_t *advice = find_changes(demo, sta, &period);
    AUTO_JSON json_t *before = demo_call(demo, sta, "api_report_timing", NULL);
    demo_tell(demo, "before", "%s: worst slack %+.3f ns at a period of %g ns",
              json_get_text(before, "verdict"), json_get_number(before, "wns", 0), period);
    demo_tell(demo, "trials", "%lld changes timed on forks of the live tool",
              json_get_integer(advice, "trials", 0));
    try_suggestions(demo, sta, advice);
    const json_t *calls = json_get(json_get(advice, "plan"), "calls");
    JSON_EACH(call, calls)
        demo_do(demo, sta, json_get_text(call, "method"), json_incref(json_get(call, "arguments")));
    demo_tell(demo, "apply", "the %zu that work best together", json_array_size(calls));
    demo_do(demo, sta, "api_write_netlist", json_make("{so}", "path", json_from_text(changed)));

    AUTO_JSON json_t *params =
        json_make("{so sf}", "design_path", json_from_text(changed), "clock_period_ns", period);
    json_copy_members(params, demo->params, "top", "pdk", NULL);
    AUTO_JSON json_t *after = demo_time(demo, "sta_only", params), *proof = prove(demo, changed);
    json_t *eco =
        json_make("{sf sO? sO? sI sO?}", "period_ns", period, "wns_before", json_get(before, "wns"),
                  "wns_after", json_get(after, "wns"), "changes",
                  (json_int_t)json_array_size(calls), "equivalence", json_get(proof, "verdict"));
    verdict_put(eco, verdict_worse(verdict_of(after), verdict_of(proof)));
    json_put(demo->summary, "eco", eco);
}
