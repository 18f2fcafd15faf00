/* Between connection.c, which counts descriptors, and connection_backlog.c, which counts bytes. */
#pragma once

#include "wire/connection_kind.h"

#include <stdbool.h>
#include <uthash.h>

/* One user's connections of one kind. It is never freed. */
struct account {
    char *user;
    enum connection_kind kind;
    struct connection *connections; /* the oldest first */
    long count, waiting_claims;
    size_t unsent, claimed;
    size_t made; /* the part of `claimed` that is in memory already */
    struct account *next;
};

struct connection {
    struct bufferevent *stream; /* NULL once it has closed */
    struct account *account;
    double opened_at;
    double moved_at; /* when it last took bytes, or was last found with none unsent */
    size_t unsent, claimed;
    int holds;
    bool abandoned;
    struct connection *prev, *next;
    UT_hash_handle hh;
};

struct account *connection_accounts(void);
/* Abandons it, and has its owner close it soon. */
void connection_drop(struct connection *connection);

void connection_watch_backlog(struct connection *connection);
/* Counts nothing more of it, whatever its stream still holds. */
void connection_forget_backlog(struct connection *connection);
