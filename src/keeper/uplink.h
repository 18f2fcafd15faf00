/* The keeper's end of the link (see wire/link.h). It redials by itself, runs each op once, and
 * never blocks unless asked to wait. One uplink serves one thread. */
#pragma once

#include "base/json.h"

struct uplink;

/* `launch_info` has the server's `address`, this keeper's `id` and `secret`, the `folder` for its
 * last words, and `patience`: the seconds that it waits for an absent server while it has no work.
 *
 * A remote keeper's has a `credential` in place of `secret` and `folder`; a `credential_file` holds
 * the rest of it, and is deleted. The keeper works in a folder of its own under TMPDIR, and ships
 * logs, saved states and large outputs to the server.
 *
 * A device adds its own `spec` to the launch info (see consent.h), and its `max_transfer_gb`. The
 * keeper fills in all folders and logs: where the sandbox needs the state folder, name any path,
 * and the same in `state_folder`. */
struct uplink *uplink_new(const json_t *launch_info, bool wants_spec);
/* Once the tool is gone. A remote keeper stays until the server has its last result, for a day at
 * most, and says goodbye. */
void uplink_leave(struct uplink *uplink);
void uplink_free(struct uplink *uplink);
const json_t *uplink_launch_info(const struct uplink *uplink);

/* Waits for the first welcome and gives its spec, which the uplink owns. NULL when dismissed. */
json_t *uplink_await_spec(struct uplink *uplink);

/* To wait for the link and other things at once: poll uplink_fd(), which may be -1, for at most
 * UPLINK_TICK_MS, and then call uplink_tend(). */
#define UPLINK_TICK_MS 50
int uplink_fd(const struct uplink *uplink);
void uplink_tend(struct uplink *uplink, bool readable);
/* Does that for the link and one other descriptor. True when the other is readable. */
bool uplink_wait(struct uplink *uplink, int other_fd);

/* The op to run next, or NULL. It is valid until uplink_finish(), which sends `result`. */
json_t *uplink_begin(struct uplink *uplink);
void uplink_finish(struct uplink *uplink, json_t *result);
void uplink_progress(struct uplink *uplink, const char *text);
/* Sends a `state` message now, and again after each redial. */
void uplink_announce(struct uplink *uplink, json_t *state);

/* Waits until a saved state is on this machine, fetching it from the server if need be. */
bool uplink_fetch(struct uplink *uplink, const char *saved, struct error *err);

/* For a remote keeper: gets the server's copy of an input. */
bool uplink_fetch_input(struct uplink *uplink, const char *hash, const char *destination);

/* The running op is to stop, because it was cancelled or the keeper was dismissed. */
bool uplink_cancelled(const struct uplink *uplink);
/* The server has dismissed the keeper, or has stayed away too long. */
bool uplink_dismissed(const struct uplink *uplink);
