/* Shared by the keeper*.c files alone. */
#pragma once

#include "runtime/place.h"
#include "wire/peer.h"

#include <uthash.h>

/* Before a `secret_hash` that is of a remote keeper's credential, which is good once. */
#define UNCLAIMED "once:"

struct keeper {
    char *id;
    json_t *row; /* secret_hash, place, handle */
    const struct place *place;
    const struct keeper_handlers *handlers;
    void *context;
    struct peer *peer;
    int edition;
    struct timer *check;
    double check_delay, last_heard;
    char *op_id; /* of the latest op sent */
    bool op_was_last, op_unseen;
    double dismissed_at;
    void (*ended)(void *context);

    /* For a remote keeper. */
    json_t *news;    /* the latest `place` message */
    bool left;       /* it has said that it is gone, or is no longer listened to */
    bool moves_file; /* a worker has one of its pieces */
    double shipped;  /* bytes, during the latest op */
    UT_hash_handle hh;
};

struct keeper *keeper_find(const char *id);
struct keeper *keeper_all(void);
void keeper_disconnect(struct keeper *keeper);
/* Asks the place about the keeper after `delay`, and from then on. */
void keeper_watch(struct keeper *keeper, double delay);
/* Tells the handlers where the keeper stands, if that is news. */
void keeper_report(struct keeper *keeper, struct place_status status);
void keeper_send(struct keeper *keeper, const json_t *message);
void keeper_send_type(struct peer *peer, const char *type);

/* Whether a remote keeper's message is one that the handlers can rely on. */
bool keeper_vet(json_t *message, struct error *err);
/* Answers a vetted `put` or `get`. */
void keeper_move_file(struct keeper *keeper, json_t *message);
