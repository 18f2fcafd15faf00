#include "runs/sweep.h"

#include "base/clock.h"
#include "base/config.h"
#include "base/digest.h"
#include "base/process.h"
#include "base/str.h"
#include "gateway/gateway.h"
#include "gateway/tokens.h"
#include "runs/runner.h"
#include "runs/runs.h"
#include "runs/sweep_plan.h"
#include "runs/sweep_table.h"
#include "runtime/instance.h"
#include "server/news.h"

#include <utlist.h>

/* While the user's other work leaves no room, which nothing announces. */
#define RETRY_SECONDS 0.25

/* A point that is running. */
struct point {
    struct sweep *sweep;
    size_t index;
    json_t *row;
    struct exchange *exchange;
    json_t *instances; /* the ids of those that it has used, as keys */
    struct point *prev, *next;
};

/* The task's plan is that of sweep_plan(), with {executor, rights, salt, shared}. `shared` has the
 * instances that points share, by id, each with the values of the points that it is for. */
struct sweep {
    char *id;
    struct task *task;
    struct caller *starter;
    json_t *rows;
    struct point *points;
    json_int_t demand; /* the most instances that a point has needed; -1 until one has said */
    int releases;
    struct timer *turn;
    struct sweep *prev, *next;
};

static struct sweep *sweeps;

char *sweep_id(const char *task_id)
{
    return xasprintf("sweep-%.10s", strchr(task_id, '-') + 1);
}

static json_t *planned(const struct sweep *sweep, const char *key)
{
    return json_get(sweep->task->plan, key);
}

static void store_table(const struct sweep *sweep)
{
    const json_t *best_by = planned(sweep, "best_by");
    AUTO_JSON json_t *table = json_make("{sO sO? so}", "rows", sweep->rows, "best",
                                        sweep_table_best(sweep->rows, best_by), "unbeaten",
                                        sweep_table_unbeaten(sweep->rows, best_by));
    runs_update(sweep->id, table);
    free(sweep->task->progress);
    sweep->task->progress = runs_summary(table);
    news_tell(sweep->task->owner, "stage");
}

static void point_ended(void *context, json_t *response)
{
    AUTO_FREE struct point *point = context;
    json_t *row = point->row;
    const json_t *manifest = json_get(response, "data"), *error = json_get(response, "error");
    json_put_text(row, "status",
                  str_eq(json_get_text(error, "code"), "CANCELLED") ? "cancelled" : "failed");
    json_object_set(row, "error", json_get(error, "message"));
    json_copy_members(row, manifest, "run_id", "status", "verdict", "metrics", "error", NULL);
    if (json_array_size(json_get(manifest, "not_run")))
        json_copy_members(row, manifest, "not_run", NULL);
    if (json_array_size(json_get(manifest, "not_covered")))
        json_copy_members(row, manifest, "not_covered", NULL);
    if (json_get(row, "stopped_by") && str_eq(json_get_text(row, "status"), "cancelled")) {
        json_object_update_new(row,
                               json_make("{ss ss}", "status", "stopped", "verdict", "unknown"));
        json_object_del(row, "error");
    } else {
        json_object_del(row, "stopped_by");
    }
    DL_DELETE(point->sweep->points, point);
    json_decref(point->instances);
    store_table(point->sweep);
    timer_start(point->sweep->turn, 0);
}

static void start_point(struct sweep *sweep, size_t index)
{
    struct point *point = NEW(struct point);
    *point = (struct point){sweep, index, json_array_get(sweep->rows, index),
                            .instances = json_object()};
    DL_APPEND(sweep->points, point);
    json_put_text(point->row, "status", "running");
    store_table(sweep);

    const json_t *plan = sweep->task->plan;
    json_t *values = json_get(point->row, "params"),
           *arguments = sweep_plan_arguments(plan, values);
    json_put(arguments, "workdir",
             json_format("%s/point-%zu", json_get_text(plan, "workdir"), index + 1));
    AUTO_FREE char *seed = xasprintf("%s %zu", json_get_text(plan, "salt"), index);
    AUTO_JSON json_t *call =
        json_make("{ss so so s{ss*}}", "method", "api_flow_start", "arguments", arguments,
                  "request_id", json_format("req-%.16s", digest_of_text(seed).hex), "metadata",
                  "agent", sweep->task->agent);
    AUTO_JSON json_t *about =
        json_make("{ss sI sO}", "id", sweep->id, "index", (json_int_t)index, "varied", values);
    json_copy_members(about, plan, "salt", "workdir", "inputs", NULL);
    gateway_call(&(struct origin){"server", .reply = point_ended, .context = point,
                                  .handle = &point->exchange, .caller = sweep->starter,
                                  .from_server = about},
                 call);
}

static void stop_point(struct point *point)
{
    const char *run_id = json_get_text(point->row, "run_id");
    AUTO_JSON json_t *manifest = run_id ? runs_manifest(NULL, run_id, NULL) : NULL;
    struct task *task = task_find(json_get_text_or(manifest, "task_id", ""));
    if (task)
        task_stop(task, E_CANCELLED);
    else if (point->exchange)
        gateway_cancel(point->exchange);
}

static void mark_if_far_behind(const struct sweep *sweep, json_t *row, const json_t *record)
{
    const json_t *best_by = planned(sweep, "best_by");
    bool has_figure = json_get_flag(best_by, "stops") &&
                      json_get(json_get(record, "metrics"), json_get_text(best_by, "name"));
    const char *id =
        has_figure ? json_get_text(sweep_table_best(sweep->rows, best_by), "run_id") : NULL;
    AUTO_JSON json_t *leader = id ? runs_manifest(NULL, id, NULL) : NULL;
    if (leader && json_object_set_new(row, "stopped_by",
                                      sweep_table_far_behind(record, leader, best_by)) == 0)
        store_table(sweep);
}

static void shared_released(void *context)
{
    struct sweep *sweep = context;
    sweep->releases--;
    timer_start(sweep->turn, 0);
}

static bool is_wanted(const struct sweep *sweep, const json_t *values)
{
    JSON_EACH(row, sweep->rows)
        if (sweep_table_is_open(row) && sweep_table_has_values(row, values))
            return true;
    return !json_object_size(values);
}

static void release_shared(struct sweep *sweep, bool all)
{
    AUTO_JSON json_t *shared = json_copy(planned(sweep, "shared"));
    JSON_EACH_PAIR(id, values, shared) {
        struct instance *instance = instance_find(id, NULL);
        if (instance && (all || !is_wanted(sweep, values))) {
            sweep->releases++;
            instance_release(instance, "was no longer needed by its sweep", shared_released, sweep);
        }
    }
}

static void hear_point(const json_t *about, const char *run_id, const json_t *message)
{
    struct sweep *sweep = sweeps;
    while (sweep && !str_eq(sweep->id, json_get_text(about, "id")))
        sweep = sweep->next;
    if (!sweep)
        return;
    size_t index = (size_t)json_get_integer(about, "index", 0);
    json_t *row = json_array_get(sweep->rows, index);
    const json_t *record = json_get(message, "record");
    if (!message) {
        json_put_text(row, "run_id", run_id);
        store_table(sweep);
    }
    if (json_object_update(planned(sweep, "shared"), json_get(message, "shared")) == 0)
        task_store_plan(sweep->task);
    if (json_get(message, "needs_room"))
        release_shared(sweep, true);
    json_int_t demand = json_get_integer(json_get(message, "run"), "instances_needed", -1);
    sweep->demand = demand > sweep->demand ? demand : sweep->demand;
    struct point *point;
    DL_SEARCH_SCALAR(sweep->points, point, index, index);
    if (point && json_get(record, "instance_id"))
        json_put(point->instances, json_get_text(record, "instance_id"), NULL);
    if (record && !json_get(row, "stopped_by"))
        mark_if_far_behind(sweep, row, record);
    timer_start(sweep->turn, 0);
}

static json_int_t count_live(const json_t *ids)
{
    json_int_t count = 0;
    JSON_EACH_PAIR(id, unused, ids)
        count += instance_find(id, NULL) != NULL;
    return count;
}

/* Of the user's quota, what is left once the running points have all that they may need. */
static json_int_t instance_room(const struct sweep *sweep)
{
    json_int_t room = json_get_integer(config(), "max_instances_per_user", 0) -
                      (json_int_t)instance_count(sweep->task->owner);
    for (const struct point *point = sweep->points; point; point = point->next)
        room -= sweep->demand - count_live(point->instances);
    json_int_t to_share = sweep->demand - count_live(planned(sweep, "shared"));
    return sweep->points && to_share > 0 ? room - to_share : room;
}

/* Licence seats need no counting here, since a point's instance waits for its own. */
static bool has_room(struct sweep *sweep)
{
    const char *user = sweep->task->owner;
    const char *place = json_get_text_or(planned(sweep, "start"), "place", "local");
    json_int_t width =
        json_get_integer(sweep->task->plan, "parallel",
                         str_eq(place, "local") ? (json_int_t)process_cores() : INT32_MAX);
    json_int_t running = 0;
    for (const struct point *point = sweep->points; point; point = point->next, running++)
        if (!json_get(point->row, "run_id") || sweep->demand < 0)
            return false;
    if (running >= width || !runner_has_room(user, NULL))
        return false;
    if (instance_room(sweep) >= sweep->demand)
        return true;
    if (!running)
        release_shared(sweep, true);
    /* With nothing to wait for, the point itself says what it lacks. */
    return !running && !runner_count(user);
}

static json_t *new_row(json_t *values)
{
    return json_make("{so sn ss ss s{}}", "params", values, "run_id", "status", "queued", "verdict",
                     "unknown", "metrics");
}

/* The values of the next point of a search, or NULL. */
static json_t *next_probe(const struct sweep *sweep)
{
    const json_t *search = planned(sweep, "search");
    JSON_EACH(values, search ? planned(sweep, "points") : NULL) {
        json_t *value = sweep_table_next_probe(sweep->rows, values, search);
        json_t *all = value ? json_copy(values) : NULL;
        if (json_object_set(all, json_get_text(search, "name"), value) == 0)
            return all;
    }
    return NULL;
}

/* False when none is left to start. */
static bool start_next(struct sweep *sweep)
{
    size_t index = 0, count = json_array_size(sweep->rows);
    while (index < count &&
           !str_eq(json_get_text(json_array_get(sweep->rows, index), "status"), "queued"))
        index++;
    AUTO_JSON json_t *probe = index == count ? next_probe(sweep) : NULL;
    if (index == count && !probe)
        return false;
    if (!has_room(sweep)) {
        timer_start(sweep->turn, RETRY_SECONDS);
        return true;
    }
    if (probe)
        json_array_append_new(sweep->rows, new_row(TAKE(probe)));
    start_point(sweep, index);
    return true;
}

static void finish(struct sweep *sweep)
{
    struct task *task = sweep->task;
    JSON_EACH(row, sweep->rows)
        if (sweep_table_is_open(row))
            json_put_text(row, "status", "not_run");
    store_table(sweep);
    AUTO_JSON json_t *ending = json_make(
        "{ss sf}", "status", task->stopping ? "cancelled" : "success", "finished_at", clock_wall());
    runs_update(sweep->id, ending);
    task_set_text(task, "%s: %s", sweep->id, task->progress);
    runner_answer(task, sweep->id);
    DL_DELETE(sweeps, sweep);
    timer_free(sweep->turn);
    caller_release(sweep->starter);
    json_decref(sweep->rows);
    free(sweep->id);
    free(sweep);
}

static bool is_running(const struct sweep *sweep, size_t index)
{
    struct point *point;
    DL_SEARCH_SCALAR(sweep->points, point, index, index);
    return point != NULL;
}

/* All that a sweep does, it does here, on a turn of the loop of its own. */
static void take_turn(void *context)
{
    struct sweep *sweep = context;
    JSON_EACH(row, sweep->rows)
        if (str_eq(json_get_text(row, "status"), "running") && !is_running(sweep, row_index))
            start_point(sweep, row_index);
    struct point *point, *next;
    DL_FOREACH_SAFE(sweep->points, point, next)
        if (sweep->task->stopping || json_get(point->row, "stopped_by"))
            stop_point(point);
    bool goes_on = (!sweep->task->stopping && start_next(sweep)) || sweep->points;
    release_shared(sweep, !goes_on);
    if (!goes_on && !sweep->releases)
        finish(sweep);
}

static void stop(struct task *task)
{
    timer_start(((struct sweep *)task->executor)->turn, 0);
}

static void take_up(struct task *task)
{
    struct sweep *sweep = NEW(struct sweep);
    *sweep = (struct sweep){sweep_id(task->id), task,
                            caller_new(json_incref(json_get(task->plan, "rights"))), .demand = -1};
    AUTO_JSON json_t *manifest = runs_manifest(NULL, sweep->id, NULL);
    sweep->rows = json_incref(json_get(manifest, "rows"));
    sweep->turn = timer_new(take_turn, sweep);
    DL_APPEND(sweeps, sweep);
    task->executor = sweep;
    task->stop = stop;
    runner_listen_to_points(hear_point);
    timer_start(sweep->turn, 0);
}
TASK_EXECUTOR("sweep", take_up)

json_t *sweep_prepare(const struct caller *caller, const json_t *arguments,
                      UNUSED const char *workdir, struct error *err)
{
    AUTO_FREE char *task_id = task_new_id(), *id = sweep_id(task_id);
    json_t *plan = sweep_plan(caller, arguments, id, err);
    return plan ? json_make("{ss so}", "task_id", task_id, "plan", plan) : NULL;
}

void sweep_start(struct task *task)
{
    AUTO_FREE char *id = sweep_id(task->id), *salt = random_id("", 32);
    json_t *plan = json_get(task->prepared, "plan"), *rows = json_array();
    JSON_EACH(values, json_get(plan, "search") ? NULL : json_get(plan, "points"))
        json_array_append_new(rows, new_row(json_incref(values)));
    const json_t *best_by = json_get(plan, "best_by");
    AUTO_JSON json_t *manifest = json_make(
        "{ss ss ss sn sf sn ss so sn s[] so?}", "run_id", id, "user", task->owner, "status",
        "running", "verdict", "started_at", clock_wall(), "finished_at", "task_id", task->id,
        "rows", rows, "best", "unbeaten", "best_by",
        best_by
            ? json_format("%s:%s", json_get_integer(best_by, "direction", 0) > 0 ? "max" : "min",
                          json_get_text(best_by, "name"))
            : NULL);
    json_copy_members(manifest, task->arguments, "template", "params", "over", "place", NULL);
    json_copy_members(manifest, plan, "workdir", NULL);
    if (!runs_create(manifest)) {
        task_fail(task, E_GATEWAY_ERROR, "the id %s is taken by chance; start the sweep again", id);
        return;
    }
    task->plan = json_make("{ss so ss s{}}", "executor", "sweep", "rights",
                           tokens_lasting_rights(task->caller), "salt", salt, "shared");
    json_object_update(task->plan, plan);
    task_store_plan(task);
    take_up(task);
}
