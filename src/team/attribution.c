#include "team/attribution.h"

#include "base/str.h"
#include "store/db.h"
#include "team/decision_log.h"

#define MAX_CHANGES 1000
#define CHANGES_SHOWN 20
#define CHANGE "SELECT tasks.id, request_id, method, decision_id"

static json_t *reading_at(const char *state, const json_t *view)
{
    AUTO_JSON json_t *row =
        db_row("SELECT reading FROM slacks WHERE state = ? AND view = ?", "sO", state, view);
    return json_incref(json_get(row, "reading"));
}

/* The reading of the nearest measured ancestor, or NULL. Adds the steps since, oldest first. */
static json_t *walk_back(const struct instance *instance, const json_t *view, json_t *changes)
{
    const char *state = instance->head;
    while (!str_empty(state) && json_array_size(changes) < MAX_CHANGES) {
        json_t *step = db_row(CHANGE ", json_extract(step, '$.parent') AS parent FROM steps"
                                     " JOIN tasks USING (id) LEFT JOIN decision_calls"
                                     " ON task_id = id WHERE family = ? AND id = ?",
                              "ss", instance->family, state);
        json_array_insert_new(changes, 0, step);
        state = json_get_text_or(step, "parent", "");
        json_t *reading = reading_at(state, view);
        if (reading)
            return reading;
    }
    return NULL;
}

static json_t *last_of_run(const struct task *task, const json_t *view)
{
    AUTO_JSON json_t *row = db_row("SELECT reading FROM slacks WHERE user = ? AND run_id = ?"
                                   " AND view = ? ORDER BY rowid DESC LIMIT 1",
                                   "sO?O", task->owner, json_get(task->record, "run_id"), view);
    return json_incref(json_get(row, "reading"));
}

static json_t *changes_elsewhere(const struct task *task, const json_t *before)
{
    return db_rows(CHANGE " FROM decision_calls AS linked JOIN tasks ON id = task_id"
                          " WHERE user = ? AND linked.run_id = ? AND changed_at >= ?"
                          " AND (instance_id IS NULL OR instance_id IS NOT ?)"
                          " ORDER BY changed_at LIMIT ?",
                   "sO?Os?i", task->owner, json_get(task->record, "run_id"), json_get(before, "ts"),
                   task->instance_id, MAX_CHANGES);
}

static bool loads_design(const json_t *changes)
{
    JSON_EACH(change, changes)
        if (str_eq(json_get_text(change, "method"), "api_load_design"))
            return true;
    return false;
}

enum part {
    LOADS,
    WRITES,
    CHANGES
};

/* Loading a design and writing it out only pass on what another call did. */
static enum part part_played(const json_t *change, bool same_constraints)
{
    const char *method = json_get_text(change, "method");
    if (str_eq(method, "api_read_sdc") || str_eq(method, "api_set_clock"))
        return same_constraints ? LOADS : CHANGES;
    if (str_eq(method, "api_load_design") || str_starts(method, "api_read_"))
        return LOADS;
    return str_starts(method, "api_write_") ? WRITES : CHANGES;
}

static json_t *likeliest(const json_t *changes, bool same_constraints)
{
    json_t *kept = json_array();
    for (int part = CHANGES; part >= LOADS && !json_array_size(kept); part--)
        JSON_EACH(change, changes)
            if ((int)part_played(change, same_constraints) == part)
                json_array_append(kept, change);
    return kept;
}

static void tell_decisions(const json_t *changes, json_t *span)
{
    AUTO_JSON json_t *by_decision = json_object();
    JSON_EACH(change, changes) {
        const char *id = json_get_text_or(change, "decision_id", "");
        if (!json_get(by_decision, id))
            json_put(by_decision, id, json_array());
        json_t *own = json_get(by_decision, id), *shown = json_object();
        json_copy_members(shown, change, "request_id", "method", NULL);
        json_array_append_new(own, shown);
        if (json_array_size(own) > CHANGES_SHOWN)
            json_array_remove(own, 0);
    }
    JSON_EACH_PAIR(id, own, by_decision) {
        AUTO_JSON json_t *line =
            json_make("{ss sO sO sb}", "decision_id", id, "slack", span, "changes", own, "shared",
                      json_object_size(by_decision) > 1);
        json_object_update(line, json_array_get(own, json_array_size(own) - 1));
        if (*id)
            decision_log_append("effect", line);
    }
}

void attribution_sample(const struct task *task, const struct instance *instance,
                        const json_t *sample)
{
    const json_t *view = json_get(sample, "view"), *after = json_get(sample, "after");
    const char *state = instance && *instance->head ? instance->head : task->id;
    AUTO_JSON json_t *known =
        db_row("SELECT 1 FROM slacks WHERE state = ? AND view = ?", "sO", state, view);
    if (known)
        return;
    AUTO_JSON json_t *steps = json_array();
    AUTO_JSON json_t *before = instance ? walk_back(instance, view, steps) : NULL;
    bool is_new_design = !before || loads_design(steps);
    if (!before)
        before = last_of_run(task, view);
    db_exec("INSERT INTO slacks VALUES (?, ?, ?, ?, ?)", "sOsO?O", state, view, task->owner,
            json_get(task->record, "run_id"), after);
    if (!before)
        return;

    AUTO_JSON json_t *all = is_new_design ? changes_elsewhere(task, before) : json_array();
    json_array_extend(all, steps);
    bool same_constraints = str_eq(json_get_text_or(before, "constraints", ""),
                                   json_get_text_or(after, "constraints", ""));
    AUTO_JSON json_t *changes = is_new_design ? likeliest(all, same_constraints) : json_incref(all);
    AUTO_JSON json_t *span = json_copy((json_t *)sample);
    json_object_set(span, "before", before);
    tell_decisions(changes, span);
}
