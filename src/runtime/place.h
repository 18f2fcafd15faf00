/* A place only decides where a keeper starts. Callers name one as NAME or NAME:ARGUMENT. All of its
 * functions run on the loop and must not block. */
#pragma once

#include "base/json.h"

struct place_order {
    const char *argument; /* "" when there is none */
    const char *owner;
    const json_t *request; /* an instance's setup with its `tool`, or a job's order */
    const json_t *spec;    /* what the keeper will be told */
};

/* The strings are borrowed until the place is next called. */
struct place_status {
    bool ended; /* the keeper is gone, or will never start */
    /* What the user sees: a word such as "queued" or "preempted", and a sentence. An end that has
     * them fails the present call with `code`, and no other keeper starts until the next call. An
     * end without them is a crash, from which an instance recovers by itself. */
    const char *state, *reason;
    enum error_code code; /* E_BACKEND_ERROR unless set */
    const char *label;    /* what the place calls it, to show while it is connected; may be NULL */
};

struct place {
    const char *name;
    /* Its keepers share no files with the server, and dial its HTTP port. */
    bool remote;
    /* Programs, adapters and folders are the far machine's. The server then looks for none of them:
     * `workdir` and `inputs` stay as the caller wrote them, and the spec has no `sandbox` or
     * `probe`. That machine adds its own spec to the launch info (see keeper/uplink.h). */
    bool own_tools;

    /* Refuses a bad argument, or an owner who may not use it, before any waiting. May be NULL. */
    bool (*check)(const char *argument, const char *owner, struct error *err);
    /* Has a keeper started with the launch info on its standard input, now or much later. The
     * launch info is borrowed, and its secret must be neither stored nor shown. Gives a handle for
     * the functions below, which is stored, so they may also be called after a restart of the
     * server. To store a change to it, call keeper_store_handle() with the launch info's `id`. */
    json_t *(*start)(const struct place_order *order, json_t *launch_info, struct error *err);
    /* Asked a few times a second while the keeper is not connected. */
    struct place_status (*status)(json_t *handle);
    /* Ends a keeper that has not started or does not answer. It may be called repeatedly. */
    void (*stop)(json_t *handle);
    /* The last call for a handle. May be NULL. */
    void (*forget)(json_t *handle);
    struct place *next;
};

#define REGISTER_PLACE(entry)                                       \
    __attribute__((constructor)) static void register_##entry(void) \
    {                                                               \
        place_register(&(entry));                                   \
    }

void place_register(struct place *place);

/* These take NAME or NAME:ARGUMENT. */
const struct place *place_find(const char *named, struct error *err);
const char *place_argument(const char *named);
bool place_check(const char *named, const char *owner, struct error *err);
/* For the `place` of a call's arguments, an instance's setup or a job's order. */
bool place_has_own_tools(const json_t *request);

/* Where local keepers dial, and leave their last words. The caller frees it. */
char *place_local_address(void);
char *place_local_folder(void);
