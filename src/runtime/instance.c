#include "runtime/instance.h"
#include "adapter/adapter.h"
#include "base/clock.h"
#include "base/config.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/str.h"
#include "license/license.h"
#include "runtime/instance_internal.h"
#include "runtime/keeper.h"
#include "runtime/kept_files.h"
#include "server/audit.h"
#include "server/metrics.h"
#include "server/news.h"
#include "store/db.h"

#include <math.h>

SETTINGS("max_instances_per_user: {type: integer, minimum: 0, default: 8}\n"
         "max_branches: {type: integer, minimum: 0, default: 4}")

static struct instance *instances;
static struct timer *idle_sweep;

struct instance *instance_all(void)
{
    return instances;
}

struct instance *instance_find(const char *id, struct error *err)
{
    struct instance *instance;
    HASH_FIND_STR(instances, id, instance);
    if (instance || !err)
        return instance;
    AUTO_JSON json_t *row = db_row("SELECT end_reason FROM instances WHERE id = ?", "s", id);
    return FAIL_NULL(err, E_NO_INSTANCE, "the instance '%.80s' %s; api_spawn_instance starts one",
                     id, json_get_text_or(row, "end_reason", "does not exist"));
}

size_t instance_count(const char *owner)
{
    size_t count = 0;
    for (const struct instance *at = instances; owner && at; at = at->hh.next)
        count += str_eq(at->owner, owner);
    return owner ? count : HASH_COUNT(instances);
}

json_int_t instance_family_size(const char *family)
{
    json_int_t count = 0;
    for (const struct instance *at = instances; at; at = at->hh.next)
        count += str_eq(at->family, family);
    return count;
}

static struct instance *add(json_t *row)
{
    struct instance *instance = NEW(struct instance);
    *instance = (struct instance){
        .id = xstrdup(json_get_text(row, "id")),
        .row = row,
        .family = json_get_text(row, "family"),
        .owner = json_get_text(row, "owner"),
        .tool = json_get_text(row, "tool"),
        .setup = json_get(row, "setup"),
        .head = xstrdup(json_get_text(row, "head")),
        .restarted = json_get_integer(row, "restarted", 0),
        .last_used = clock_steady(),
    };
    HASH_ADD_KEYPTR(hh, instances, instance->id, strlen(instance->id), instance);
    return instance;
}

struct instance *instance_create(const char *owner, const char *tool, const json_t *setup,
                                 const struct instance *parent, struct error *err)
{
    json_int_t quota = json_get_integer(config(), "max_instances_per_user", 0);
    json_int_t branches = json_get_integer(config(), "max_branches", 0);
    if ((json_int_t)instance_count(owner) >= quota)
        return FAIL_NULL(err, E_QUOTA_EXCEEDED,
                         "%s has the most instances allowed, %lld; release one with "
                         "api_release_instance, or raise HACOO_MAX_INSTANCES_PER_USER",
                         owner, quota);
    if (parent && instance_family_size(parent->family) > branches)
        return FAIL_NULL(err, E_QUOTA_EXCEEDED,
                         "this instance has the most branches allowed, %lld; release one, or raise "
                         "HACOO_MAX_BRANCHES",
                         branches);
    AUTO_FREE char *id = random_id("inst-", 12);
    const char *family = parent ? parent->family : id, *head = parent ? parent->head : "";
    double now = clock_wall();
    db_exec("INSERT INTO instances (id, family, owner, tool, setup, created_at, head)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            "ssssOfs", id, family, owner, tool, setup, now, head);
    return add(json_make("{ss ss ss ss sO sf ss}", "id", id, "family", family, "owner", owner,
                         "tool", tool, "setup", setup, "created_at", now, "head", head));
}

void instance_enter(struct instance *instance, enum instance_state state, int pid,
                    const char *reason)
{
    bool was_restored = instance->state == INSTANCE_RESTORING && state != INSTANCE_RESTORING;
    instance->state = state;
    instance->pid = pid;
    str_set(&instance->reason, state == INSTANCE_LOST ? reason : NULL);
    if (was_restored)
        instance->last_used = clock_steady();
    if (was_restored && state == INSTANCE_LOST && !instance_blames_old_keeper(reason))
        audit_event("instance_lost", instance->owner,
                    json_make("{ss ss?}", "instance_id", instance->id, "reason", reason));
}

void instance_set_keeper(struct instance *instance, struct keeper *keeper)
{
    instance->keeper = keeper;
    json_object_del(instance->row, "place_ending");
    db_exec("UPDATE instances SET keeper = ? WHERE id = ?", "s?s",
            keeper ? keeper_id(keeper) : NULL, instance->id);
}

void instance_set_head(struct instance *instance, const char *head)
{
    str_set(&instance->head, head);
    db_exec("UPDATE instances SET head = ? WHERE id = ?", "ss", head, instance->id);
}

void instance_mark_restarted(struct instance *instance)
{
    if (!instance->restarted)
        db_exec("UPDATE instances SET restarted = 1 WHERE id = ?", "s", instance->id);
    instance->restarted = true;
}

void instance_spawn(struct task *task, const char *tool, json_t *setup)
{
    AUTO_ERROR(err);
    struct instance *instance = instance_create(task->owner, tool, setup, NULL, &err);
    if (instance)
        instance_submit(instance, task, op_new(OP_START, NULL));
    else
        task_finish(task, NULL, &err);
}

struct release {
    char *folder; /* to delete, or NULL while a relative still uses it */
    void (*ended)(void *context);
    void *context;
    json_t *leases;
};

static void delete_folder(void *context)
{
    const struct release *release = context;
    if (release->folder)
        fs_remove_tree(release->folder);
}

static void conclude_release(void *context)
{
    AUTO_FREE struct release *release = context;
    if (release->ended)
        release->ended(release->context);
    free(release->folder);
}

static void processes_gone(void *context)
{
    struct release *release = context;
    instance_seats_let_go(release->leases);
    worker_run(worker_shared(), delete_folder, conclude_release, release);
}

void instance_release(struct instance *instance, const char *reason, void (*ended)(void *context),
                      void *context)
{
    HASH_DEL(instances, instance);
    news_tell(instance->owner, "instance_ended");
    instance_fail_queue(instance, reason);
    db_exec("UPDATE instances SET ended_at = ?, end_reason = ? WHERE id = ?", "fss", clock_wall(),
            reason, instance->id);
    db_exec("DELETE FROM checkpoints WHERE instance_id = ?", "s", instance->id);
    struct release *release = NEW(struct release);
    *release = (struct release){NULL, ended, context, instance_seats_detach(instance)};
    license_forget_preemptions(instance->id);
    kept_files_review(instance->family);
    if (!instance_family_size(instance->family)) {
        db_exec("DELETE FROM steps WHERE family = ?", "s", instance->family);
        release->folder = instance_state_folder(instance);
    }
    db_commit();
    if (instance->keeper)
        keeper_dismiss(instance->keeper, processes_gone, release);
    else
        processes_gone(release);
    json_decref(instance->row);
    free(instance->id);
    free(instance->head);
    free(instance->reason);
    free(instance);
}

static double idle_seconds(const struct instance *instance)
{
    return instance->queue || instance->state == INSTANCE_RESTORING ||
                   instance_seats_awaited(instance)
               ? 0
               : clock_steady() - instance->last_used;
}

static void release_idle(UNUSED void *context)
{
    double limit = json_get_number(config(), "idle_timeout_s", 0);
    struct instance *instance, *next;
    HASH_ITER(hh, instances, instance, next) {
        if (idle_seconds(instance) <= limit)
            continue;
        AUTO_FREE char *reason = xasprintf("was released after %g idle seconds", limit);
        audit_event("instance_idle", instance->owner,
                    json_make("{ss}", "instance_id", instance->id));
        instance_release(instance, reason, NULL, NULL);
    }
    timer_start(idle_sweep, fmin(limit / 4, json_get_number(config(), "heartbeat_interval_s", 0)));
}

void instance_resume_all(void)
{
    AUTO_JSON json_t *rows =
        db_rows("SELECT * FROM instances WHERE ended_at IS NULL ORDER BY rowid", "");
    JSON_EACH(row, rows) {
        struct instance *instance = add(json_incref(row));
        instance->predates_server = true;
        instance_carry_over(instance, NULL);
        instance_seats_resume(instance);
        instance->keeper =
            keeper_resume(json_get_text(row, "keeper"), &instance_keeper_handlers, instance);
        instance_enter(instance, instance->keeper ? INSTANCE_RECONNECTING : INSTANCE_STOPPED, 0,
                       NULL);
    }
    idle_sweep = timer_new(release_idle, NULL);
    release_idle(NULL);
}

json_t *instance_describe(const struct instance *instance)
{
    const char *state = instance_state_name(instance->state);
    bool alive = false;
    const json_t *news =
        instance->keeper ? keeper_news(instance->keeper) : json_get(instance->row, "place_ending");
    if (news && !str_eq(json_get_text(news, "state"), "running"))
        state = json_get_text(news, "state");
    else if (instance->keeper && !keeper_is_responsive(instance->keeper))
        state = "unreachable";
    else if ((alive = instance->state == INSTANCE_READY) && instance->queue)
        state = "busy";
    double uptime = clock_wall() - json_get_number(instance->row, "created_at", 0);
    json_t *record =
        json_make("{ss ss ss sb ss so sn sf sf sb}", "instance_id", instance->id, "tool",
                  instance->tool, "state", state, "alive", alive, "owner", instance->owner, "pid",
                  instance->pid ? json_integer(instance->pid) : json_null(), "port", "uptime_s",
                  round(uptime * 10) / 10, "idle_s", round(idle_seconds(instance) * 10) / 10,
                  "restarted", instance->restarted);
    json_copy_members(record, instance->setup, "workdir", "inputs", "place", "version", NULL);
    if (instance->seat.lease)
        json_put_text(record, "lease_id", instance->seat.lease);
    if (news)
        json_object_set(record, "place_status", json_get(news, "text"));
    if (instance->reason)
        json_put_text(record, "reason", instance->reason);
    if (str_eq(json_get_text(adapter_find(instance->tool, NULL), "tested"), "simulated"))
        json_put(record, "simulated", json_true());
    return record;
}

static void write_metrics(struct buf *out)
{
    metrics_declare(out, "hacoo_instances", "gauge", "Open tool instances.");
    metrics_sample(out, "hacoo_instances", NULL, NULL, (double)instance_count(NULL));
    metrics_declare(out, "hacoo_tasks_running", "gauge", "Calls that have not ended.");
    metrics_sample(out, "hacoo_tasks_running", NULL, NULL, (double)task_count());
}
METRICS(write_metrics)
