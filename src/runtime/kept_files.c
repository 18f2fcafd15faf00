#include "runtime/kept_files.h"

#include "base/clock.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/home.h"
#include "base/loop.h"
#include "base/str.h"
#include "keeper/kept.h"
#include "store/db.h"
#include "store/durable.h"

#include <sys/stat.h>

#define PAUSE_SECONDS 1
/* File times lag behind the clock. */
#define MARGIN_SECONDS 0.1
#define LONGEST_BACKUP_SECONDS 86400

/* The hashes in the steps that lead to a present state or a checkpoint (see keeper/history.h). */
static const char NEEDED[] =
    "WITH RECURSIVE live AS (SELECT id, head FROM instances WHERE family = ?1 AND ended_at IS "
    "NULL),"
    " way(id) AS (SELECT head FROM live"
    "  UNION SELECT step FROM checkpoints WHERE instance_id IN (SELECT id FROM live)"
    "  UNION SELECT json_extract(step, '$.parent') FROM way CROSS JOIN steps USING (id)"
    "   WHERE family = ?1 AND json_type(step, '$.base') IS NULL),"
    " needed(id) AS (SELECT id FROM way UNION SELECT base.value FROM way CROSS JOIN steps USING "
    "(id),"
    "  json_each(step, '$.base') AS base WHERE family = ?1)"
    " SELECT DISTINCT json_extract(file.value, '$.hash') AS hash"
    " FROM needed CROSS JOIN steps USING (id), json_each(step, '$.files') AS file"
    " WHERE family = ?1 AND file.type = 'object'";

static struct {
    struct timer *timer;
    json_t *families; /* as keys, those to review */
    json_t *holds;    /* a count for each family */
    bool is_due;
} reviews;

char *kept_files_folder(const char *family)
{
    return xasprintf("%s/" HOME_KEPT "/%s", config_home(), family);
}

static void schedule(void)
{
    if (!reviews.is_due && reviews.timer && json_object_size(reviews.families)) {
        reviews.is_due = true;
        timer_start(reviews.timer, PAUSE_SECONDS);
    }
}

void kept_files_review(const char *family)
{
    reviews.families = reviews.families ?: json_object();
    json_put(reviews.families, family, json_true());
    schedule();
}

void kept_files_hold(const char *family, int change)
{
    reviews.holds = reviews.holds ?: json_object();
    json_int_t count = json_get_integer(reviews.holds, family, 0) + change;
    json_put(reviews.holds, family, json_integer(count));
    if (count)
        return;
    json_object_del(reviews.holds, family);
    kept_files_review(family);
}

/* A backup's database may name copies that the present one does not. */
static bool backup_is_running(void)
{
    AUTO_FREE char *folder = config_in_home(HOME_SNAPSHOTS);
    AUTO_JSON json_t *names = fs_list(folder);
    JSON_EACH(name, names) {
        struct stat status;
        AUTO_FREE char *path = fs_join(folder, json_string_value(name));
        if (stat(path, &status) == 0 &&
            clock_wall() - (double)status.st_mtime < LONGEST_BACKUP_SECONDS)
            return true;
    }
    return false;
}

static void prune(void *plans)
{
    if (backup_is_running())
        return;
    JSON_EACH_PAIR(family, plan, plans) {
        AUTO_FREE char *folder = kept_files_folder(family);
        const json_t *needed = json_get(plan, "needed");
        if (!needed)
            fs_remove_tree(folder);
        json_put(plan, "done",
                 json_boolean(kept_prune(folder, needed, json_get_number(plan, "before", 0))));
    }
    AUTO_FREE char *pool = kept_files_folder(KEPT_POOL);
    kept_prune_pool(pool);
}

static void pruned(void *context)
{
    AUTO_JSON json_t *plans = context;
    JSON_EACH_PAIR(family, plan, plans)
        if (!json_get_flag(plan, "done"))
            kept_files_review(family);
    reviews.is_due = false;
    schedule();
}

/* What a call that is still running has kept is in no step yet. */
static json_t *plan_for(const char *family)
{
    AUTO_JSON json_t *live = db_row(
        "SELECT count(*) AS count, min(submitted_at) AS busy_since FROM instances LEFT JOIN tasks"
        " INDEXED BY tasks_running ON instance_id = instances.id AND finished_at IS NULL"
        " WHERE family = ? AND ended_at IS NULL",
        "s", family);
    if (json_get_integer(live, "count", 1) == 0)
        return json_object();
    AUTO_JSON json_t *rows = db_rows(NEEDED, "s", family);
    json_t *needed = json_object();
    JSON_EACH(row, rows)
        json_put(needed, json_get_text_or(row, "hash", ""), json_true());
    return json_make("{so sf}", "needed", needed, "before",
                     json_get_number(live, "busy_since", clock_wall()) - MARGIN_SECONDS);
}

static void start_pruning(void *plans)
{
    worker_run(worker_shared(), prune, pruned, plans);
}

static void review(UNUSED void *context)
{
    json_t *plans = json_object();
    JSON_EACH_PAIR(family, unused, reviews.families)
        if (!json_get(reviews.holds, family))
            json_put(plans, family, plan_for(family));
    json_object_clear(reviews.families);
    /* A power cut must not bring back a state whose copies are gone. */
    durable_then(start_pruning, plans);
}

void kept_files_start(void)
{
    reviews.timer = timer_new(review, NULL);
    AUTO_FREE char *top = config_in_home(HOME_KEPT);
    AUTO_JSON json_t *names = fs_list(top);
    JSON_EACH(name, names)
        if (!str_eq(json_string_value(name), KEPT_POOL))
            kept_files_review(json_string_value(name));
    schedule();
}
