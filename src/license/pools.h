/* The pools of seats: where they are defined, and how they stand. */
#pragma once

#include "license/lease.h"

#define LICENSE_POOL_PROPERTIES                              \
    "seats: {type: integer, minimum: 0, maximum: 1000000}, " \
    "lmstat: {type: string, pattern: '^[^-]', maxLength: 1000}"

/* The server's one book. */
struct lease_book *license_book(void);
json_t *license_describe(const struct lease *lease);

/* From the settings and the database. */
bool license_pools_load(struct error *err);
/* `definition` is {seats?, lmstat?}, or NULL to remove the pool. Settle the book afterwards. */
bool license_pool_set(const char *feature, json_t *definition, struct error *err);
struct lease_pool *license_pool_find(const char *feature, struct error *err);

/* The features that follow each licence server: {SERVER: [FEATURE]}. */
json_t *license_pools_by_server(void);
/* Takes a feature's entry in lmstat's report, or with NULL the reason that there is none. */
void license_pool_observe(const char *feature, const json_t *seen, const char *problem,
                          double settled_at);

/* Adds a change of a lease to the pools' totals. */
void license_pools_count(const char *event, const struct lease *lease);
/* As api_license_status shows them. */
json_t *license_pools_describe(void);
/* One pool in words, for the caller to free. */
char *license_pool_standing(const char *feature);
