/* Moves a remote keeper's files over the link, one piece at a time (see wire/link.h). It only makes
 * and takes messages, and never waits for the server. */
#pragma once

#include "base/json.h"

struct courier;

/* Borrows the ticket. */
struct courier *courier_new(const json_t *ticket);
void courier_free(struct courier *courier);

/* Forgets the last op's files, and follows this one's log as it grows. */
void courier_begin_op(struct courier *courier, const json_t *op);
/* Adds the files that a result names, and gives the result as the server is to get it. That is
 * amended if a file does not arrive, and so must be held back while courier_is_busy(). */
json_t *courier_end_op(struct courier *courier, json_t *result, size_t max_bytes);
bool courier_is_busy(const struct courier *courier);

/* Whether a saved state is on this machine. */
bool courier_holds(const char *saved);
/* Starts bringing back a saved state, or with a `destination` the input whose hash is `name`. That
 * must last, and so must `err`, which is set if it fails. */
void courier_fetch(struct courier *courier, const char *name, const char *destination,
                   struct error *err);
bool courier_is_fetching(const struct courier *courier);
void courier_stop_fetching(struct courier *courier);

/* The next request to send, or NULL. */
json_t *courier_next(struct courier *courier);
void courier_take_answer(struct courier *courier, const json_t *moved);
/* On a new connection, the last request is made again. */
void courier_reconnected(struct courier *courier);
