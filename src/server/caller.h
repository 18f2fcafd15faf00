/* Who is calling, and what they may do. It comes from a token and from nothing else. */
#pragma once

#include "base/json.h"

#define OWNER_USER "owner"

enum capability {
    CAN_READ = 1,
    CAN_WRITE = 2,
    CAN_SCRIPT = 4,
    CAN_ADMIN = 8,
    CAN_ALL = 15,
};

/* Immutable, and counted on the loop's thread. The members point into `rights`. */
struct caller {
    json_t *rights; /* as stored, and as caller_new() takes them */
    const char *token_id, *user, *role;
    const char *agent;   /* the one that it is bound to, or NULL */
    const char *workdir; /* the default; NULL for the private workspace */
    const json_t *roots; /* the folders that it may name, beyond the workspace */
    unsigned capabilities;
    double expires_at; /* 0 for never */
    bool any_folder;
    bool for_agent; /* a model holds it, so it is no person's word, and only the team's tools */
    int holds;
};

/* Takes over `rights`, which has the members above by name, with `capabilities` as a list. */
struct caller *caller_new(json_t *rights);
struct caller *caller_hold(struct caller *caller);
void caller_release(struct caller *caller);

/* A caller with no more than `caller` has and no more than `wish` asks: {capabilities?, roots?,
 * workdir?, agent?, for_agent?}. It is never an admin, and roots outside the caller's are dropped.
 */
struct caller *caller_narrow(const struct caller *caller, const json_t *wish, struct error *err);

bool caller_can(const struct caller *caller, unsigned capabilities);
/* Whether what belongs to `owner` is the caller's to use: their own, or anything for an admin. */
bool caller_owns(const struct caller *caller, const char *owner);
/* Whether a path that is free of links lies within the roots. */
bool caller_has_root_for(const struct caller *caller, const char *path);

unsigned capabilities_parse(const json_t *names);
json_t *capabilities_list(unsigned capabilities);
