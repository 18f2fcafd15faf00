#include "gateway/gateway.h"

#include "base/clock.h"
#include "base/str.h"
#include "gateway/call_audit.h"
#include "gateway/duplicate.h"
#include "gateway/preparation.h"
#include "gateway/reach.h"
#include "runtime/instance.h"
#include "server/audit.h"
#include "store/db.h"
#include "store/durable.h"
#include "team/advice.h"
#include "team/decision_link.h"
#include "wire/connection.h"

#include <math.h>

#define PROGRESS_SECONDS 1.0
/* A read that asks for no more than this need not wait for room. */
#define SMALL_READ_BYTES (16 << 10)

struct exchange {
    struct task_waiter waiter; /* first, so that a waiter is its exchange */
    struct origin origin;
    struct request request;
    double began;
    struct digest fingerprint;   /* empty for a read */
    struct digest duplicate_key; /* empty unless it may join a duplicate */
    struct preparation *preparation;
    struct claim *claim;
    bool awaits_room;
    struct task *task;
    struct timer *timer;
    bool repeat;
    json_t *response;
};

static void send_response(void *context)
{
    AUTO_FREE struct exchange *exchange = context;
    exchange->origin.reply(exchange->origin.context, exchange->response);
    connection_end_claim(exchange->claim);
    connection_release(exchange->origin.connection);
    json_decref(exchange->origin.from_server);
    json_decref(exchange->response);
    request_free(&exchange->request);
}

static void reply(void *context)
{
    struct exchange *exchange = context;
    const struct request *request = &exchange->request;
    bool may_read = request->caller && caller_can(request->caller, CAN_READ);
    advice_add(may_read ? request->agent : "", exchange->response, send_response, exchange);
}

/* `task_id` is NULL unless the task is stored, and then the answer waits for the disk. */
static void answer(struct exchange *exchange, const char *task_id, const json_t *outcome)
{
    double elapsed = clock_ms_since(exchange->began);
    json_t *error = json_get(outcome, "error"), *artifacts = json_get(outcome, "artifacts");
    timer_free(TAKE(exchange->timer));
    if (exchange->origin.handle)
        *exchange->origin.handle = NULL;
    if (!exchange->origin.is_audited_read || error || task_id)
        call_audit(&exchange->request, exchange->origin.via, task_id, exchange->repeat, error,
                   elapsed);
    exchange->response = json_make(
        "{sO ss sO? ss so sO? sf}", "request_id", exchange->request.id, "status",
        error ? "error" : "ok", "data", json_get(outcome, "data"), "text",
        json_get_text_or(outcome, "text", ""), "artifacts",
        artifacts ? json_incref(artifacts) : json_array(), "error", error, "elapsed_ms", elapsed);
    if (exchange->request.bytes && !error && !*exchange->fingerprint.hex)
        json_object_set(exchange->response, "bytes", exchange->request.bytes);
    if (!task_id) {
        reply(exchange);
        return;
    }
    json_put_text(exchange->response, "task_id", task_id);
    json_copy_members(exchange->response, outcome, "pending", NULL);
    const struct method *method =
        json_get(outcome, "pending") ? method_find(NULL, exchange->request.method_name) : NULL;
    if (method && method->describe_pending)
        method->describe_pending(json_get(outcome, "data"));
    audit_anchor();
    durable_then(reply, exchange);
}

static void refuse(struct exchange *exchange, const struct error *err)
{
    AUTO_JSON json_t *outcome = json_make("{so}", "error", json_from_error(err));
    answer(exchange, NULL, outcome);
}

static void task_ended(struct task_waiter *waiter, const struct task *task, json_t *outcome)
{
    struct exchange *exchange = (struct exchange *)waiter;
    if (exchange->awaits_room)
        connection_end_claim(TAKE(exchange->claim));
    answer(exchange, task->stored ? task->id : NULL, outcome);
}

static void start_with_room(void *context)
{
    struct exchange *exchange = context;
    struct task *task = exchange->task;
    exchange->awaits_room = false;
    task->stop = task->withdraw = NULL;
    exchange->request.method->start(task);
}

static void answer_pending(struct exchange *exchange, struct task *task)
{
    reach_store_task(task);
    task->unattended = task->unattended || !exchange->repeat;
    AUTO_JSON json_t *outcome =
        json_make("{s{ss ss} ss sb}", "data", "task_id", task->id, "status", "running", "text",
                  "the call goes on; api_task_status with wait_sec 3600 answers as soon as it ends",
                  "pending", true);
    answer(exchange, task->id, outcome);
}

static void arm_timer(struct exchange *exchange)
{
    double wait = exchange->request.wait_sec;
    double left = wait < 0 ? INFINITY : exchange->began + wait - clock_steady();
    timer_start(exchange->timer, exchange->origin.progress ? fmin(left, PROGRESS_SECONDS) : left);
}

static void timer_due(void *context)
{
    struct exchange *exchange = context;
    struct task *task = exchange->task;
    double wait = exchange->request.wait_sec;
    if (wait >= 0 && clock_steady() + 0.005 >= exchange->began + wait) {
        /* Its result now goes to the database, and so needs no room. */
        if (exchange->awaits_room) {
            connection_end_claim(TAKE(exchange->claim));
            timer_start(exchange->timer, 0);
            start_with_room(exchange);
            return;
        }
        task_leave(task, &exchange->waiter);
        answer_pending(exchange, task);
        return;
    }
    if (exchange->origin.progress) {
        reach_store_task(task);
        exchange->origin.progress(exchange->origin.context, task->id, task->progress);
    }
    arm_timer(exchange);
}

static void wait_for(struct exchange *exchange, struct task *task)
{
    if (exchange->request.async) {
        answer_pending(exchange, task);
        return;
    }
    exchange->task = task;
    exchange->waiter.ended = task_ended;
    task_wait(task, &exchange->waiter);
    if (exchange->origin.handle)
        *exchange->origin.handle = exchange;
    const struct method *method = exchange->request.method;
    bool ends_at_once = method && method->run && !exchange->repeat;
    if (!ends_at_once && (exchange->origin.progress || exchange->request.wait_sec >= 0)) {
        exchange->timer = timer_new(timer_due, exchange);
        arm_timer(exchange);
    }
}

/* True when the request_id has been used for a write, which then gives the answer. */
static bool answer_as_before(struct exchange *exchange, const char *fingerprint)
{
    const struct request *request = &exchange->request;
    AUTO_JSON json_t *row =
        request->has_own_id
            ? task_row_of_request(request->caller->user, json_string_value(request->id))
            : NULL;
    if (!row)
        return false;
    const char *task_id = json_get_text(row, "id");
    AUTO_ERROR(err);
    if (!str_eq(json_get_text(row, "fingerprint"), fingerprint))
        error_set(&err, E_ARGUMENT_ERROR,
                  "this request_id was used for another call, of %s; give each call its own",
                  json_get_text(row, "method"));
    else if (!json_get(row, "outcome") && !task_find(task_id))
        error_set(&err, E_GATEWAY_ERROR,
                  "the call has ended, but the server cannot store its result yet; free some space "
                  "in HACOO_HOME and call again with the same request_id");
    if (err.code || !reach_check_task(request->caller, task_id, &err)) {
        refuse(exchange, &err);
        return true;
    }
    exchange->repeat = true;
    AUTO_JSON json_t *handle = json_make("{s{ss ss} sb}", "data", "task_id", task_id, "status",
                                         "running", "pending", true);
    if (task_find(task_id))
        wait_for(exchange, task_find(task_id));
    else
        answer(exchange, task_id, request->async ? handle : json_get(row, "outcome"));
    return true;
}

static struct task *make_task(const struct exchange *exchange, const char *id)
{
    const struct request *request = &exchange->request;
    const char *fingerprint = exchange->fingerprint.hex;
    json_t *record = json_make("{ss sO ss}", "owner", request->caller->user, "request_id",
                               request->id, "method", request->method->name);
    const char *const optional[][2] = {{"id", id},
                                       {"instance_id", request->instance_id},
                                       {"agent", request->agent},
                                       {"run_id", request->run_id},
                                       {"fingerprint", fingerprint},
                                       {"duplicate_key", exchange->duplicate_key.hex}};
    for (size_t i = 0; i < COUNT(optional); i++)
        if (!str_empty(optional[i][1]))
            json_put_text(record, optional[i][0], optional[i][1]);
    json_copy_members(record, json_get(request->body, "metadata"), "after", NULL);
    json_object_set(record, "from_server", exchange->origin.from_server);
    struct task *task = task_new(record, request->caller, request->arguments);
    task->bytes = json_incref(request->bytes);
    task->secret_key = request->method->secret_result;
    if (request->decision)
        decision_link_task(task, json_get_text(request->decision, "id"));
    if (request->timeout > 0)
        task_set_timeout(task, request->timeout, clock_steady() - exchange->began);
    if (*fingerprint)
        reach_store_task(task);
    return task;
}

static void stop_before_start(struct task *task)
{
    task_fail(task, E_CANCELLED, "it had not begun");
}

/* False when the read need not wait. */
static bool await_room(struct exchange *exchange, struct task *task)
{
    const struct request *request = &exchange->request;
    size_t bytes = (size_t)json_get_integer(request->arguments, "limit", 0);
    if (bytes <= SMALL_READ_BYTES || !exchange->origin.connection)
        return false;
    exchange->claim =
        connection_claim(exchange->origin.connection, bytes / 3 * 4, start_with_room, exchange);
    exchange->awaits_room = true;
    task->stop = task->withdraw = stop_before_start;
    if (!exchange->claim)
        task_fail(task, E_QUOTA_EXCEEDED,
                  "too many of your reads wait for you to take earlier answers; take those first");
    return true;
}

static void join(struct exchange *exchange, struct task *duplicate)
{
    if (exchange->request.has_own_id)
        task_join(duplicate, json_string_value(exchange->request.id));
    exchange->repeat = true;
    wait_for(exchange, duplicate);
}

static void run(struct exchange *exchange, const struct prepared *prepared)
{
    const struct method *method = exchange->request.method;
    struct task *task =
        *exchange->duplicate_key.hex ? duplicate_find(exchange->duplicate_key.hex) : NULL;
    if (task && !str_eq(task->id, prepared->stale_duplicate)) {
        join(exchange, task);
        return;
    }
    task = make_task(exchange, json_get_text(prepared->data, "task_id"));
    task->prepared = prepared->data;
    bool waits_for_room = method->limit_is_bytes && !exchange->request.async;
    wait_for(exchange, task);

    AUTO_ERROR(err);
    if (prepared->err.code)
        task_finish(task, NULL, &prepared->err);
    else if (method->run)
        task_finish(task, method->run(task, &err), &err);
    /* What may act at once needs its record stored first, or a crash could let it run twice. */
    else if (task_is_write(task) && !method->resumable && !db_commit() && !method->cancels)
        task_fail(task, E_GATEWAY_ERROR, "the server cannot store the call, so it was not run");
    else if (!waits_for_room || !await_room(exchange, task))
        method->start(task);
}

/* Meanwhile the same request may have come again, or the instance may have ended. */
static void run_prepared(void *context, const struct prepared *prepared, const struct error *why)
{
    AUTO_ERROR(err);
    struct exchange *exchange = context;
    const struct request *request = &exchange->request;
    exchange->preparation = NULL;
    if (why)
        refuse(exchange, why);
    else if (*exchange->fingerprint.hex && answer_as_before(exchange, exchange->fingerprint.hex))
        return;
    else if (*request->instance_id && !instance_find(request->instance_id, &err))
        refuse(exchange, &err);
    else
        run(exchange, prepared);
}

static void prepare_and_run(struct exchange *exchange)
{
    const struct request *request = &exchange->request;
    if (*exchange->fingerprint.hex && exchange->origin.joins_duplicates &&
        !request->method->mcp.never_joins)
        exchange->duplicate_key = duplicate_key(request, exchange->fingerprint.hex);
    const struct task *duplicate =
        *exchange->duplicate_key.hex ? duplicate_find(exchange->duplicate_key.hex) : NULL;
    json_t *question = duplicate ? duplicate_question(duplicate) : NULL;
    if (duplicate ? !question : !request->method->prepare) {
        run(exchange, &(struct prepared){0});
        return;
    }
    exchange->preparation = preparation_start(request, question, run_prepared, exchange);
    if (exchange->origin.handle)
        *exchange->origin.handle = exchange;
}

static bool may_write(const struct request *request)
{
    const struct instance *instance = instance_find(request->instance_id, NULL);
    const struct method *method = method_find(NULL, request->method_name);
    if (!method && instance)
        method = method_find(instance->tool, request->method_name);
    return !method || method_writes(method);
}

static bool check_room(const struct request *request, bool writes, struct error *err)
{
    if (request->async && request->method->secret_result)
        return FAIL(err, E_ARGUMENT_ERROR, "%s cannot be async, since its result is not stored",
                    request->method->name);
    /* What fills the disk must be stoppable. Only the answer then waits for room. */
    if (request->method->cancels)
        return audit_has_room(false, err);
    return audit_has_room(writes, err) && (!(writes || request->async) || db_has_room(err));
}

static bool take_bytes(struct exchange *exchange, struct error *err)
{
    struct request *request = &exchange->request;
    json_t *bytes = json_get(request->body, "bytes");
    if (!exchange->origin.carries_bytes || !json_is_string(bytes))
        return true;
    const struct method *method = method_find(NULL, request->method_name);
    if (!method || !method->moves_bytes || request->async || request->wait_sec >= 0)
        return FAIL(err, E_PROTOCOL_ERROR,
                    "bytes may follow the JSON only for api_file_put and api_file_get, and not "
                    "with async or wait_sec");
    request->bytes = bytes;
    return true;
}

static struct exchange *exchange_new(const struct origin *origin)
{
    struct exchange *exchange = NEW(struct exchange);
    exchange->origin = *origin;
    connection_hold(origin->connection);
    json_incref(origin->from_server);
    exchange->began = clock_steady();
    return exchange;
}

void gateway_call(const struct origin *origin, json_t *body)
{
    AUTO_ERROR(err);
    struct exchange *exchange = exchange_new(origin);
    struct request *request = &exchange->request;
    if (!request_read(request, body, &err) ||
        !request_authenticate(request, origin->caller, origin->token, &err) ||
        !connection_admit(origin->connection, CONNECTION_CLIENT, request->caller->user, &err) ||
        !take_bytes(exchange, &err)) {
        refuse(exchange, &err);
        return;
    }
    /* A repeat is known before it is checked, for its instance may have ended since. */
    bool writes = may_write(request);
    if (writes)
        exchange->fingerprint = request_fingerprint(request);
    if (writes && answer_as_before(exchange, exchange->fingerprint.hex))
        return;
    if (request_admit(request, &err) && check_room(request, writes, &err))
        prepare_and_run(exchange);
    else
        refuse(exchange, &err);
}

void gateway_refuse(const struct origin *origin, const struct error *err)
{
    struct exchange *exchange = exchange_new(origin);
    request_read(&exchange->request, NULL, NULL);
    if (origin->token)
        request_authenticate(&exchange->request, origin->caller, origin->token, NULL);
    refuse(exchange, err);
}

void gateway_cancel(struct exchange *exchange)
{
    if (exchange->preparation) {
        preparation_cancel(exchange->preparation);
        return;
    }
    struct task *task = exchange->task;
    AUTO_ERROR(err);
    /* A repeat has not been checked, for it only reads an answer. */
    if (task->waiters == &exchange->waiter && !exchange->waiter.next &&
        (exchange->request.method || request_admit(&exchange->request, &err)))
        task_stop(task, E_CANCELLED);
}
