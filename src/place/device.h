/* The workstations that have joined. The wire calls them agents. */
#pragma once

#include "server/caller.h"
#include "wire/peer.h"

#include <uthash.h>

struct device {
    json_t *row;
    const char *id, *user;
    struct peer *peer; /* NULL while it is offline */
    json_t *health;
    struct order *orders; /* those that have not ended */
    UT_hash_handle hh;
};

/* Stores an invitation, and gives its secret for the caller to free. */
char *device_invite(const char *user, const char *persona, double expires_at);
/* Uses up the invitation. */
struct device *device_enrol(const char *secret, const char *public_key, struct error *err);
/* `wind_up` is called when it can no longer be found, and before it is freed. */
void device_revoke(struct device *device, void (*wind_up)(struct device *device));

/* Failing, the message says whether it was revoked. */
struct device *device_find(const char *id, struct error *err);
/* Only a device that is the caller's. */
struct device *device_find_own(const struct caller *caller, const char *id, struct error *err);
/* The first; go on by `hh.next`. */
struct device *device_all(void);

/* Notes that it came or went. `about` is what it said of itself, or NULL. */
void device_note_seen(struct device *device, json_t *about);
json_t *device_describe(const struct device *device);

/* The private key by which devices know this server where there is no TLS. */
const char *device_server_key(void);

/* Once, as the server starts. */
void device_load_all(void);
