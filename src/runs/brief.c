#include "runs/brief.h"

#include "base/str.h"
#include "base/verdict.h"
#include "runs/sweep_table.h"

/* Keeps those that judge, fail or still run, each with its latest round of every verdict. */
static void cut_stages(json_t *manifest)
{
    AUTO_JSON json_t *latest = json_object();
    JSON_EACH(record, json_get(manifest, "stages")) {
        const char *status = json_get_text(record, "status");
        const char *verdict = json_get_text_or(record, "verdict", "");
        bool table_says_it =
            json_get(record, "role") && (str_eq(verdict, "pass") || !json_get(record, "tool"));
        if ((str_eq(status, "ok") && (!*verdict || table_says_it)) ||
            (str_eq(status, "not_run") && !*verdict))
            continue;
        AUTO_FREE char *kind =
            xasprintf("%s %s %s", json_get_text(record, "name"), status, verdict);
        json_put(latest, kind, json_object());
        json_copy_members(json_get(latest, kind), record, "key", "status", "verdict", "metrics",
                          "error", "error_code", "task_id", NULL);
        if (!str_eq(verdict, "pass"))
            json_copy_members(json_get(latest, kind), record, "result_text", "unmet", "violations",
                              "decision_id", NULL);
    }
    json_put(manifest, "stages_left_out",
             json_integer((json_int_t)(json_array_size(json_get(manifest, "stages")) -
                                       json_object_size(latest))));
    json_put(manifest, "stages", json_array());
    JSON_EACH_PAIR(kind, record, latest)
        json_array_append(json_get(manifest, "stages"), record);
}

static const char *meaning_of(const json_t *manifest)
{
    const char *status = json_get_text(manifest, "status");
    if (str_eq(status, "running"))
        return "The run goes on, so it has no verdict yet.";
    if (!str_eq(status, "success"))
        return "The run did not get through, so the design is not signed off.";
    switch (verdict_of(manifest)) {
    case VERDICT_PASS:
        return "The design passed every check that is covered.";
    case VERDICT_FAIL:
        return "The tools ran properly (status), and the design FAILS a check (verdict).";
    default:
        return "The tools ran properly (status), but the design is not shown to be clean "
               "(verdict).";
    }
}

void runs_brief(json_t *manifest, const json_t *arguments)
{
    static const char *const known[] = {"params",           "over",      "user", "enabled_agents",
                                        "instances_needed", "started_at"};
    if (!manifest || !json_get_flag(arguments, "brief") || json_get_flag(arguments, "results"))
        return;
    for (size_t i = 0; i < COUNT(known); i++)
        json_object_del(manifest, known[i]);
    if (json_get(manifest, "rows")) {
        sweep_table_shorten(manifest);
        return;
    }
    cut_stages(manifest);
    json_drop_nulls(json_get(manifest, "metrics"));
    json_put_text(manifest, "meaning", meaning_of(manifest));
}
