#include "runs/waivers.h"

#include "base/digest.h"
#include "base/str.h"
#include "store/db.h"
#include "team/approvals.h"

json_t *waivers_violations(const json_t *result)
{
    json_t *found = json_array();
    json_array_extend(found, json_get(result, "violations"));
    JSON_EACH(path, json_array_size(found) ? NULL : json_get(result, "paths"))
        if (json_get_number(path, "slack", 0) < 0)
            json_array_append(found, path);
    json_int_t total =
        json_get_integer(result, "violations_total",
                         json_get_integer(result, "violating_endpoints", json_array_size(found)));
    return json_make("{so sI}", "violations", found, "violations_total", total);
}

static struct digest hash_of(const json_t *violation)
{
    AUTO_FREE char *text = json_dumps(violation, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);
    return digest_of_text(text);
}

static char *design_of(const json_t *manifest)
{
    return xasprintf("%s in %s",
                     json_get_text_or(json_get(manifest, "params"), "top", "the design"),
                     json_get_text(manifest, "template"));
}

json_t *waivers_request(const json_t *manifest, const json_t *record, json_t *violation,
                        const char *reason, struct error *err)
{
    AUTO_FREE char *design = design_of(manifest);
    const char *owner = json_get_text(manifest, "user"), *stage = json_get_text(record, "key");
    struct digest hash = hash_of(violation);
    AUTO_JSON json_t *question =
        json_make("{ss so so s{ss ss sO* sO ss}}", "kind", "waiver", "subject",
                  json_format("%s %s %s", design, stage, hash.hex), "title",
                  json_format("Waive a violation of the stage %s, for %s", stage, design), "shown",
                  "design", design, "stage", stage, "tool", json_get(record, "tool"), "violation",
                  violation, "reason", reason);
    json_t *approval = approvals_request(owner, question, err);
    if (approval)
        db_exec("INSERT OR IGNORE INTO waivers VALUES (?, ?, ?, ?, ?, ?, ?)", "OsssOss",
                json_get(approval, "approval_id"), owner, design, stage, violation, hash.hex,
                reason);
    return approval;
}

json_t *waivers_of_stage(const json_t *manifest, const json_t *record, const json_t *violations)
{
    AUTO_FREE char *design = design_of(manifest);
    json_t *waivers = db_rows(
        "SELECT stage, approval_id, status, violation, violation_hash, reason, decided_by"
        " FROM waivers JOIN approvals USING (approval_id) WHERE waivers.owner = ? AND design = ?"
        " AND stage = ? AND status IN ('pending', 'approved') ORDER BY waivers.rowid",
        "OsO", json_get(manifest, "user"), design, json_get(record, "key"));
    AUTO_JSON json_t *present = json_object();
    JSON_EACH(violation, json_array_size(waivers) ? violations : NULL)
        json_put(present, hash_of(violation).hex, json_true());
    JSON_EACH(waiver, waivers)
        if (!json_get(present, json_get_text(waiver, "violation_hash")))
            json_put_text(waiver, "status", "lapsed");
    return waivers;
}
