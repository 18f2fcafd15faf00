#include "runs/table.h"

#include "base/str.h"
#include "base/verdict.h"
#include "runs/waivers.h"

static void add_to(json_t *row, const char *key, json_int_t more)
{
    json_put(row, key, json_integer(json_get_integer(row, key, 0) + more));
}

static void add_violations(json_t *row, const json_t *manifest, const json_t *record,
                           const json_t *result)
{
    AUTO_JSON json_t *found = waivers_violations(result), *approved = json_object();
    AUTO_JSON json_t *waivers = waivers_of_stage(manifest, record, json_get(found, "violations"));
    JSON_EACH(waiver, waivers)
        if (str_eq(json_get_text(waiver, "status"), "approved"))
            json_put(approved, json_get_text(waiver, "violation_hash"), NULL);
    add_to(row, "violations", json_get_integer(found, "violations_total", 0));
    add_to(row, "waived", (json_int_t)json_object_size(approved));
    json_array_extend(json_get(row, "waivers"), waivers);
    json_array_append(json_get(row, "failed_stages"), json_get(record, "key"));
}

static void add_call(json_t *row, const json_t *record)
{
    if (!json_has_text(json_get(row, "tools"), json_get_text(record, "tool")))
        json_array_append(json_get(row, "tools"), json_get(record, "tool"));
    bool so_far = !json_is_false(json_get(row, "reused"));
    json_put(row, "reused", json_boolean(so_far && json_get(record, "reused_from")));
    JSON_EACH(artifact, json_get(record, "artifacts"))
        if (str_ends(json_get_text(artifact, "path"), ".png"))
            json_array_append(json_get(row, "pictures"), json_get(artifact, "path"));
}

static json_t *row_of(const json_t *manifest, const char *role, json_t *figures,
                      runs_stages_fn *stages_of)
{
    json_t *row = json_make("{ss ss sn s[] sO s[] s[] si si s[]}", "role", role, "status",
                            "not_run", "verdict", "tools", "figures", figures, "pictures",
                            "failed_stages", "violations", 0, "waived", 0, "waivers");
    json_put(row, "estimate", json_boolean(json_get_flag(figures, "estimate")));
    if (json_get_text(figures, "reason"))
        json_copy_members(row, figures, "reason", NULL);
    json_object_del(figures, "estimate");
    json_object_del(figures, "reason");
    AUTO_JSON json_t *stages = NULL;
    JSON_EACH(record, json_get(manifest, "stages")) {
        const char *key = json_get_text(record, "key");
        if (str_eq(key, role))
            json_copy_members(row, record, "status", "verdict", NULL);
        if (!str_eq(json_get_text(record, "role"), role) || !json_get(record, "tool"))
            continue;
        add_call(row, record);
        if (verdict_of(record) == VERDICT_FAIL) {
            stages = stages ?: stages_of(json_get_text(manifest, "run_id"));
            add_violations(row, manifest, record, json_get(json_get(stages, key), "result"));
        }
    }
    json_put(row, "reused", json_boolean(json_get_flag(row, "reused")));
    return row;
}

void runs_table_add(json_t *manifest, runs_stages_fn *stages_of)
{
    if (!json_get(manifest, "figures"))
        return;
    json_t *table = json_array();
    JSON_EACH_PAIR(role, figures, json_get(manifest, "figures"))
        json_array_append_new(table, row_of(manifest, role, figures, stages_of));
    json_object_del(manifest, "figures");
    json_put(manifest, "table", table);
}
