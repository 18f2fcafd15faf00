/* Moves a remote keeper's files over the link, one piece at a time (see wire/link.h). It only makes
 * and takes messages, and never waits for the server. */
#pragma once

#include "base/json.h"

struct transfer;

/* Borrows the launch info. */
struct transfer *transfer_new(const json_t *launch_info);
void transfer_free(struct transfer *transfer);

/* Forgets the last op's files, and follows this one's log as it grows. */
void transfer_begin_op(struct transfer *transfer, const json_t *op);
/* Adds the files that a result names, and gives the result as the server is to get it. That is
 * amended if a file does not arrive, and so must be held back while transfer_is_busy(). */
json_t *transfer_end_op(struct transfer *transfer, json_t *result, size_t max_bytes);
bool transfer_is_busy(const struct transfer *transfer);

/* Whether a saved state is on this machine. */
bool transfer_holds(const char *saved);
/* Starts bringing back a saved state, or with a `destination` the input whose hash is `name`. That
 * must last, and so must `err`, which is set if it fails. */
void transfer_fetch(struct transfer *transfer, const char *name, const char *destination,
                    struct error *err);
bool transfer_is_fetching(const struct transfer *transfer);
void transfer_stop_fetching(struct transfer *transfer);

/* The next request to send, or NULL. */
json_t *transfer_next(struct transfer *transfer);
void transfer_take_answer(struct transfer *transfer, const json_t *moved);
/* On a new connection, the last request is made again. */
void transfer_reconnected(struct transfer *transfer);
