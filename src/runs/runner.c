#include "runs/runner.h"

#include "base/clock.h"
#include "base/config.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/home.h"
#include "base/process.h"
#include "base/str.h"
#include "gateway/tokens.h"
#include "runs/brief.h"
#include "runs/claims.h"
#include "runs/inputs.h"
#include "runs/runs.h"
#include "runs/template.h"
#include "runtime/instance.h"
#include "server/children.h"
#include "server/folders.h"
#include "server/news.h"
#include "store/db.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

SETTINGS("max_flows_per_user: {type: integer, minimum: 1, default: 8}")

/* Runners in a row that may die without a word before the run fails. */
#define MAX_DEATHS 3

/* The task's plan is {executor, rights, run_spec, token_id}. */
struct run {
    char *id;
    struct task *task;
    struct caller *starter;
    struct bufferevent *link;
    pid_t pid; /* 0 while it has no runner */
    int deaths, releases;
    json_t *ending;
    struct run *prev, *next;
};

static struct run *runs;
static runner_listener *point_listener;

static void launch(struct run *run);

char *runner_run_id(const char *task_id)
{
    return xasprintf("run-%.10s", strchr(task_id, '-') + 1);
}

void runner_add_run_id(json_t *data)
{
    AUTO_FREE char *id = runner_run_id(json_get_text(data, "task_id"));
    json_put_text(data, "run_id", id);
}

static json_t *write_manifest(const struct task *task, const json_t *manifest,
                              UNUSED struct error *err)
{
    runs_write_file(manifest);
    json_t *answer = json_deep_copy(manifest);
    runs_brief(answer, task->arguments);
    return answer;
}

void runner_answer(struct task *task, const char *run_id)
{
    task->stop = NULL;
    task_offload(task, worker_shared(), write_manifest, runs_manifest(NULL, run_id, NULL));
}

static void released(void *context)
{
    struct run *run = context;
    if (--run->releases)
        return;
    runs_end(run->id, run->ending);
    AUTO_FREE char *summary = runs_summary(run->ending);
    task_set_text(run->task, "%s %s", run->id, summary);
    runner_answer(run->task, run->id);
    DL_DELETE(runs, run);
    caller_release(run->starter);
    json_decref(run->ending);
    free(run->id);
    free(run);
}

/* The server does this, since the runner may be dead or its token revoked. */
static void finish(struct run *run)
{
    AUTO_JSON json_t *stages = runs_stages(run->id), *ids = json_object();
    JSON_EACH_PAIR(key, stage, stages)
        json_put(ids, json_get_text_or(json_get(stage, "record"), "instance_id", ""), NULL);
    run->releases = 1;
    JSON_EACH_PAIR(id, unused, ids) {
        struct instance *instance = instance_find(id, NULL);
        if (instance) {
            run->releases++;
            instance_release(instance, "ended with its flow", released, run);
        }
    }
    released(run);
}

static void abandon(struct run *run, const struct error *err)
{
    run->ending = json_make("{ss ss so ss}", "status", run->task->stopping ? "cancelled" : "failed",
                            "verdict", "unknown", "error", json_from_text(err->message),
                            "error_code", error_code_name(err->code));
    finish(run);
}

void runner_listen_to_points(runner_listener *listener)
{
    point_listener = listener;
}

static void tell_sweep(const struct run *run, const json_t *message)
{
    const json_t *point = json_get(json_get(run->task->plan, "run_spec"), "sweep");
    if (point)
        point_listener(point, run->id, message);
}

static void take_message(struct run *run, const json_t *message)
{
    const json_t *record = json_get(message, "record");
    if (record) {
        runs_put_stage(run->id, record, json_get(message, "result"));
        str_set(&run->task->progress, json_get_text(record, "key"));
    }
    if (json_get(message, "result"))
        run->deaths = 0;
    if (json_get(message, "run"))
        runs_update(run->id, json_get(message, "run"));
    if (json_get(message, "ending"))
        run->ending = json_incref(json_get(message, "ending"));
    news_tell(run->task->owner, "stage");
    tell_sweep(run, message);
}

static void link_readable(struct bufferevent *link, void *context)
{
    for (char *line; (line = evbuffer_readln(bufferevent_get_input(link), NULL, EVBUFFER_EOL_LF));
         free(line)) {
        AUTO_JSON json_t *message = json_loads(line, JSON_ALLOW_NUL, NULL);
        take_message(context, message);
        bufferevent_write(link, "\n", 1);
    }
}

static void revoke_token(struct run *run)
{
    tokens_end(json_get_text(run->task->plan, "token_id"));
}

static void runner_ended(void *context, UNUSED int status)
{
    struct run *run = context;
    bufferevent_free(TAKE(run->link));
    run->pid = 0;
    claims_end_of_run(run->id);
    revoke_token(run);
    if (run->ending)
        finish(run);
    else if (++run->deaths > MAX_DEATHS)
        abandon(run, &(struct error){E_GATEWAY_ERROR, "the flow's runner keeps dying"});
    else
        launch(run);
}

json_int_t runner_count(const char *user)
{
    json_int_t count = 0;
    for (const struct run *run = runs; run; run = run->next)
        count += str_eq(run->task->owner, user);
    return count;
}

/* What other flows hold now, they will give back. A sweep makes room for its points itself. */
static json_int_t instance_room(const struct run *run)
{
    const char *user = run->task->owner;
    bool is_alone =
        runner_count(user) == 1 && !json_get(json_get(run->task->plan, "run_spec"), "sweep");
    json_int_t room = json_get_integer(config(), "max_instances_per_user", 0) -
                      (is_alone ? (json_int_t)instance_count(user) : 0);
    return room > 0 ? room : 0;
}

/* The token goes over the link, so no command line or environment shows it. */
static void send_run_spec(struct run *run, const json_t *token)
{
    AUTO_JSON json_t *run_spec = json_copy(json_get(run->task->plan, "run_spec"));
    json_copy_members(run_spec, token, "token", NULL);
    json_put(run_spec, "address", json_format("unix:%s/" HOME_SOCKET, config_home()));
    json_put(run_spec, "instance_room", json_integer(instance_room(run)));
    json_put(run_spec, "stages", runs_stages(run->id));
    AUTO_FREE char *text = json_text(run_spec);
    evbuffer_add_printf(bufferevent_get_output(run->link), "%s\n", text);
}

static bool spawn_runner(struct run *run, struct error *err)
{
    int ends[2] = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL(err, E_GATEWAY_ERROR, "cannot start the flow's runner: %m");
    AUTO_CLOSE int ours = ends[0], theirs = ends[1];
    AUTO_FREE char *program = fs_installed("hacoo");
    pid_t pid = process_spawn((const char *[]){program, "flow", "runner", run->id, NULL}, NULL,
                              (const int[]){theirs, -1, STDERR_FILENO}, err);
    if (pid < 0)
        return false;
    run->pid = pid;
    children_watch(pid, runner_ended, run);
    evutil_make_socket_nonblocking(ours);
    run->link =
        mem_check(bufferevent_socket_new(loop_base(), TAKE_FD(ours), BEV_OPT_CLOSE_ON_FREE));
    bufferevent_setcb(run->link, link_readable, NULL, NULL, run);
    bufferevent_enable(run->link, EV_READ);
    return true;
}

static void launch(struct run *run)
{
    AUTO_ERROR(err);
    if (run->task->stopping)
        error_set(&err, run->task->stopping, "the run was stopped");
    AUTO_JSON json_t *token = err.code ? NULL : tokens_delegate(run->starter, &err);
    json_copy_members(run->task->plan, token, "token_id", NULL);
    task_store_plan(run->task);
    if (token && spawn_runner(run, &err)) {
        send_run_spec(run, token);
        return;
    }
    revoke_token(run);
    abandon(run, &err);
}

struct reading {
    struct run *run;
    json_t *account, *lists, *inputs;
    struct error err;
};

static void read_lists(void *context)
{
    struct reading *reading = context;
    struct error *err = &reading->err;
    JSON_EACH_PAIR(name, list, reading->lists)
        if (!err->code && !runs_inputs_add_listed(reading->inputs, reading->run->starter,
                                                  reading->account, list, err))
            error_set(err, err->code, "%s: %s", name, err->message);
}

static void lists_read(void *context)
{
    AUTO_FREE struct reading *reading = context;
    json_t *run_spec = json_get(reading->run->task->plan, "run_spec");
    json_put(run_spec, "inputs", reading->inputs);
    if (reading->err.code) {
        abandon(reading->run, &reading->err);
    } else {
        json_object_del(run_spec, "unread_lists");
        launch(reading->run);
    }
    json_decref(reading->account);
    json_decref(reading->lists);
    error_clear(&reading->err);
}

static void read_lists_and_launch(struct run *run)
{
    const json_t *run_spec = json_get(run->task->plan, "run_spec");
    if (!json_object_size(json_get(run_spec, "unread_lists"))) {
        launch(run);
        return;
    }
    struct reading *reading = NEW(struct reading);
    *reading = (struct reading){run, .lists = json_deep_copy(json_get(run_spec, "unread_lists")),
                                .inputs = json_deep_copy(json_get(run_spec, "inputs"))};
    reading->account = folders_account(run->task->owner, &reading->err);
    worker_run_for(worker_shared(), run->task->owner, read_lists, lists_read, reading);
}

static void stop(struct task *task)
{
    const struct run *run = task->executor;
    if (run->pid)
        kill(run->pid, SIGTERM);
}

static void take_up(struct task *task)
{
    struct run *run = NEW(struct run);
    *run = (struct run){runner_run_id(task->id), task,
                        caller_new(json_incref(json_get(task->plan, "rights")))};
    DL_APPEND(runs, run);
    task->executor = run;
    task->stop = stop;
    revoke_token(run);
    tell_sweep(run, NULL);
    read_lists_and_launch(run);
}

bool runner_has_room(const char *user, struct error *err)
{
    return runner_count(user) < json_get_integer(config(), "max_flows_per_user", 0) ||
           FAIL(err, E_QUOTA_EXCEEDED,
                "you have %lld flows running, which is the limit; wait for one, or cancel it",
                runner_count(user));
}

json_t *runner_prepare(const struct caller *caller, const json_t *arguments,
                       UNUSED const char *workdir, struct error *err)
{
    AUTO_FREE char *task_id = task_new_id(), *id = runner_run_id(task_id);
    json_t *run_spec = runs_template_prepare(caller, arguments, id, err);
    return run_spec ? json_make("{ss so}", "task_id", task_id, "run_spec", run_spec) : NULL;
}

void runner_start(struct task *task)
{
    AUTO_ERROR(err);
    AUTO_FREE char *id = runner_run_id(task->id), *salt = random_id("", 32);
    json_t *run_spec = json_get(task->prepared, "run_spec");
    if (!runner_has_room(task->owner, &err)) {
        task_finish(task, NULL, &err);
        return;
    }
    json_put_text(run_spec, "run_id", id);
    json_put_text(run_spec, "salt", salt);
    AUTO_JSON json_t *manifest = json_make(
        "{ss sO sO ss ss ss sf sn s[] sO ss}", "run_id", id, "template", json_get(run_spec, "name"),
        "params", json_get(run_spec, "given_params"), "user", task->owner, "status", "running",
        "verdict", "unknown", "started_at", clock_wall(), "finished_at", "enabled_agents",
        "workdir", json_get(run_spec, "workdir"), "task_id", task->id);
    json_t *point = json_get(task->record, "from_server");
    json_object_set(run_spec, "sweep", point);
    json_object_set(manifest, "sweep_id", json_get(point, "id"));
    json_copy_members(manifest, run_spec, "place", NULL);
    if (!runs_create(manifest)) {
        task_fail(task, E_GATEWAY_ERROR, "the id %s is taken by chance; start the flow again", id);
        return;
    }
    task->plan = json_make("{ss so sO}", "executor", "flow", "rights",
                           tokens_lasting_rights(task->caller), "run_spec", run_spec);
    task_store_plan(task);
    take_up(task);
}
TASK_EXECUTOR("flow", take_up)
