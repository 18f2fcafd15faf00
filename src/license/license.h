/* The server's licence leases: license/lease.h with the database, the clock and the audit log.
 *
 * Work knows its lease by id and looks at its state when told that something has changed, so it
 * acts the same after a restart as before. */
#pragma once

#include "license/pools.h"
#include "server/caller.h"

/* `changed`, a `void (void)`, is called on the loop after any change, and once after the start. */
#define ON_LICENSE_CHANGE(changed)                                    \
    __attribute__((constructor)) static void register_##changed(void) \
    {                                                                 \
        license_add_watcher(changed);                                 \
    }

void license_add_watcher(void (*changed)(void));
void license_tell_watchers(void);
/* Call it after changing the book. */
void license_settle(void);

const char *license_highest_priority(const struct caller *caller);
/* A `license` argument, which may be NULL, with a priority that the caller's role may ask for. */
json_t *license_terms(const struct caller *caller, const json_t *wanted, struct error *err);
/* An order for license_request(), from what the tool takes and the terms that are `wanted`. Its
 * `features` may be empty. `adapter`, `site` and `wanted` may be NULL. */
json_t *license_order(const char *owner, const char *tool, const json_t *adapter,
                      const json_t *site, const json_t *wanted, struct error *err);
/* Whether the pools have as many seats as `copies` of the order would take. */
bool license_order_fits(const json_t *order, long copies, struct error *err);
/* Sets E_LICENSE_UNAVAILABLE, saying how the order's pools stand. */
void license_explain_refusal(const json_t *order, struct error *err);

/* Queues the order, and gives the id of a lease that the caller now has a hold on. It can be
 * preempted if it has a `subject`, under which its preemptions are counted. */
char *license_request(const json_t *order, struct error *err);
/* A lease is renewed while anything has a hold on it, and ends when the last lets go. Holds must be
 * taken again after a restart. These, and all below, take NULL. */
void license_hold(const char *id);
void license_let_go(const char *id);
/* Gives up a hold and leaves the lease to its expiry. */
void license_leave(const char *id);

enum lease_state license_state(const char *id);
/* For a task's progress: what the lease awaits, or that it is under notice. Else NULL. */
char *license_progress(const char *id);

/* Makes it the lease of other work, which can be preempted. */
void license_hand_over(const char *id, const char *work);
/* The work of a lease under notice is being ended, which counts against the subject's cap. */
void license_give_way(const char *id, const char *subject);
/* It cannot be ended without loss, so another holder is chosen. */
void license_stay(const char *id, const char *reason);
void license_forget_preemptions(const char *subject);

/* Reads the stored leases and the pools, as the server starts. */
bool license_load(struct error *err);
