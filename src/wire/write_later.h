/* Turns an answer into bytes without holding up the loop: one with long strings goes to a worker.
 */
#pragma once

#include "base/json.h"

struct connection;
struct evbuffer;

typedef void write_fn(struct buf *out, const json_t *message);
typedef void written_fn(void *context, struct buf *bytes);

/* Has `work` read `message`, and then calls `done` once, perhaps before it returns. Meanwhile the
 * message counts as unread on `connection`. If that has gone, `work` may be left out. */
void write_later_work(const json_t *message, struct connection *connection,
                      void (*work)(void *context, const json_t *message),
                      void (*done)(void *context), void *context);
/* The same for work that makes bytes. */
void write_later(const json_t *message, struct connection *connection, write_fn *write,
                 written_fn *written, void *context);
/* Adds the bytes from `offset` on, and may take them over to save the copy. */
void write_later_hand_over(struct buf *bytes, size_t offset, struct evbuffer *output);
