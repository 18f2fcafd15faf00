#include "wire/write_later.h"

#include "base/loop.h"
#include "wire/bulk.h"
#include "wire/connection.h"

#include <event2/buffer.h>

#define INLINE_BYTES (256 << 10)

struct write_job {
    json_t *message;
    void (*work)(void *context, const json_t *message);
    void (*done)(void *context);
    void *context;
    struct claim *claim;
};

struct writing {
    write_fn *write;
    written_fn *written;
    void *context;
    struct buf bytes;
};

/* The loop may go on to change an object or array of the message, but never a string. */
static json_t *copy_but_strings(json_t *value)
{
    if (json_is_string(value))
        return json_incref(value);
    json_t *copy = json_copy(value);
    JSON_EACH(item, value)
        json_array_set_new(copy, item_index, copy_but_strings(item));
    for (void *at = json_object_iter(copy); at; at = json_object_iter_next(copy, at))
        json_object_iter_set_new(copy, at, copy_but_strings(json_object_iter_value(at)));
    return copy;
}

static void run(void *context)
{
    struct write_job *write_job = context;
    AUTO_JSON json_t *message = write_job->message;
    write_job->work(write_job->context, message);
}

static void deliver(void *context)
{
    AUTO_FREE struct write_job *write_job = context;
    connection_end_claim(write_job->claim);
    write_job->done(write_job->context);
}

void write_later_work(const json_t *message, struct connection *connection,
                      void (*work)(void *context, const json_t *message),
                      void (*done)(void *context), void *context)
{
    static struct worker *writer;
    size_t weight = bulk_long_bytes(message);
    struct claim *claim = weight > INLINE_BYTES ? connection_claim_now(connection, weight) : NULL;
    if (!claim) {
        if (weight <= INLINE_BYTES)
            work(context, message);
        done(context);
        return;
    }
    struct write_job *write_job = NEW(struct write_job);
    *write_job =
        (struct write_job){copy_but_strings((json_t *)message), work, done, context, claim};
    writer = writer ?: worker_new_for_each_user(1);
    worker_run_for(writer, connection_user(connection), run, deliver, write_job);
}

static void write_bytes(void *context, const json_t *message)
{
    struct writing *writing = context;
    writing->write(&writing->bytes, message);
}

static void hand_on(void *context)
{
    AUTO_FREE struct writing *writing = context;
    writing->written(writing->context, &writing->bytes);
    buf_free(&writing->bytes);
}

void write_later(const json_t *message, struct connection *connection, write_fn *write,
                 written_fn *written, void *context)
{
    struct writing *writing = NEW(struct writing);
    *writing = (struct writing){write, written, context};
    write_later_work(message, connection, write_bytes, hand_on, writing);
}

static void free_sent(UNUSED const void *sent, UNUSED size_t length, void *data)
{
    free(data);
}

void write_later_hand_over(struct buf *bytes, size_t offset, struct evbuffer *output)
{
    size_t length = bytes->length - offset;
    if (length <= INLINE_BYTES) {
        evbuffer_add(output, buf_text(bytes) + offset, length);
        return;
    }
    char *data = buf_take(bytes);
    evbuffer_add_reference(output, data + offset, length, free_sent, data);
}
