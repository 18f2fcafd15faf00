#include "runs/runs.h"

#include "base/clock.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/log.h"
#include "base/str.h"
#include "base/verdict.h"
#include "runs/table.h"
#include "store/db.h"

SETTINGS("runs_dir: {type: string, default: runs/}")

bool runs_create(const json_t *manifest)
{
    AUTO_JSON json_t *taken =
        db_row("SELECT 1 FROM runs WHERE id = ?", "O", json_get(manifest, "run_id"));
    if (!taken)
        db_exec("INSERT INTO runs (id, owner, template, manifest) VALUES (?, ?, ?, ?)", "OOOO",
                json_get(manifest, "run_id"), json_get(manifest, "user"),
                json_get(manifest, "template"), manifest);
    return !taken;
}

void runs_update(const char *id, json_t *members)
{
    AUTO_JSON json_t *row = db_row("SELECT manifest FROM runs WHERE id = ?", "s", id);
    if (json_object_update(json_get(row, "manifest"), members) == 0)
        db_exec("UPDATE runs SET manifest = ? WHERE id = ?", "Os", json_get(row, "manifest"), id);
}

void runs_put_stage(const char *id, const json_t *record, const json_t *result)
{
    /* In a list, since a result may be a bare string or number. */
    db_exec("INSERT INTO run_stages VALUES (?, ?, ?, ?) ON CONFLICT (run_id, key)"
            " DO UPDATE SET record = excluded.record, result = excluded.result",
            "sOO[O?]", id, json_get(record, "key"), record, result);
}

json_t *runs_stages(const char *id)
{
    AUTO_JSON json_t *rows = db_rows(
        "SELECT key, record, result FROM run_stages WHERE run_id = ? ORDER BY rowid", "s", id);
    json_t *stages = json_object();
    JSON_EACH(row, rows)
        json_put(stages, json_get_text(row, "key"),
                 json_make("{sO sO}", "record", json_get(row, "record"), "result",
                           json_array_get(json_get(row, "result"), 0)));
    return stages;
}

static json_t *records_of(const char *id)
{
    AUTO_JSON json_t *rows =
        db_rows("SELECT record FROM run_stages WHERE run_id = ? ORDER BY rowid", "s", id);
    json_t *records = json_array();
    JSON_EACH(row, rows)
        json_array_append(records, json_get(row, "record"));
    return records;
}

json_t *runs_manifest(const struct caller *caller, const char *id, struct error *err)
{
    AUTO_JSON json_t *row = db_row("SELECT owner, manifest FROM runs WHERE id = ?", "s", id);
    if (!row)
        return FAIL_NULL(err, E_NOT_FOUND, "there is no run '%.80s'; api_flow_list lists yours",
                         id);
    if (caller && !caller_owns(caller, json_get_text(row, "owner")))
        return FAIL_NULL(err, E_UNAUTHORIZED, "the run %s belongs to another user", id);
    json_t *manifest = json_incref(json_get(row, "manifest"));
    json_put(manifest, "stages", records_of(id));
    json_put(manifest, "artifacts", json_array());
    JSON_EACH(record, json_get(manifest, "stages"))
        json_array_extend(json_get(manifest, "artifacts"), json_get(record, "artifacts"));
    runs_table_add(manifest, runs_stages);
    return manifest;
}

void runs_write_file(const json_t *manifest)
{
    AUTO_ERROR(err);
    AUTO_FREE char *folder = config_path("runs_dir"), *text = json_pretty(manifest);
    AUTO_FREE char *path = xasprintf("%s/%s.json", folder, json_get_text(manifest, "run_id"));
    if (!fs_make_folders(folder, 0700, &err) || !fs_replace(path, text, strlen(text), 0600, &err))
        log_line("%s", err.message);
}

static void add_coverage(json_t *ending, const json_t *records)
{
    json_t *covered = json_object(), *not_covered = json_array();
    JSON_EACH(record, records) {
        json_object_set(covered, json_get_text(record, "key"), json_get(record, "covered"));
        JSON_EACH(phrase, json_get(record, "not_covered"))
            if (json_is_string(phrase) && !json_has_text(not_covered, json_string_value(phrase)))
                json_array_append(not_covered, phrase);
    }
    JSON_EACH_PAIR(role, figures, json_get(ending, "figures"))
        if (json_get_text(figures, "reason"))
            json_array_append(not_covered, json_get(figures, "reason"));
    json_put(ending, "covered", covered);
    json_put(ending, "not_covered", not_covered);
}

char *runs_left_out(const json_t *manifest)
{
    AUTO_FREE char *not_run = json_join(json_get(manifest, "not_run"), ", ");
    AUTO_FREE char *not_covered = json_join(json_get(manifest, "not_covered"), "; ");
    return xasprintf("%s%s%s%s", *not_run ? "; not run: " : "", not_run,
                     *not_covered ? "; not covered: " : "", not_covered);
}

static char *sweep_summary(const json_t *manifest)
{
    const json_t *rows = json_get(manifest, "rows"), *best = json_get(manifest, "best");
    size_t ended = 0, passed = 0;
    JSON_EACH(row, rows) {
        ended += json_get(row, "run_id") && !str_eq(json_get_text(row, "status"), "running");
        passed += verdict_of(row) == VERDICT_PASS;
    }
    AUTO_BUF(text);
    buf_printf(&text, "%zu of %zu points ran, %zu passed", ended, json_array_size(rows), passed);
    if (best) {
        AUTO_FREE char *left_out = runs_left_out(best);
        buf_printf(&text, "; the best is %s at ", json_get_text(best, "run_id"));
        json_write(&text, json_get(best, "params"));
        buf_puts(&text, left_out);
    }
    return buf_take(&text);
}

char *runs_summary(const json_t *manifest)
{
    if (json_get(manifest, "rows"))
        return sweep_summary(manifest);
    AUTO_FREE char *left_out = runs_left_out(manifest);
    return xasprintf("%s, verdict %s%s", json_get_text(manifest, "status"),
                     json_get_text(manifest, "verdict"), left_out);
}

void runs_end(const char *id, json_t *ending)
{
    AUTO_JSON json_t *records = records_of(id);
    json_put(ending, "finished_at", json_real(clock_wall()));
    add_coverage(ending, records);
    runs_update(id, ending);
    JSON_EACH(record, records) {
        if (str_eq(json_get_text(record, "status"), "running")) {
            json_copy_members(record, ending, "status", "finished_at", NULL);
            runs_put_stage(id, record, NULL);
        }
    }
}

json_t *runs_list(const struct caller *caller, const json_t *filter)
{
    const json_t *template = json_get(filter, "template"), *limit = json_get(filter, "limit");
    AUTO_JSON json_t *rows =
        db_rows(caller_can(caller, CAN_ADMIN)
                    ? "SELECT manifest FROM runs WHERE template = ifnull(?2, template)"
                      " ORDER BY rowid DESC LIMIT ?3"
                    : "SELECT manifest FROM runs WHERE owner = ?1"
                      " AND template = ifnull(?2, template) ORDER BY rowid DESC LIMIT ?3",
                "sO?O", caller->user, template, limit);
    json_t *manifests = json_array();
    JSON_EACH(row, rows) {
        json_object_del(json_get(row, "manifest"), "rows");
        json_array_append(manifests, json_get(row, "manifest"));
    }
    return manifests;
}
