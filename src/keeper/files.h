/* The record of what one step found in the file system: {path: node}, by paths that are free of
 * links and "..". A node's `is` says what was there:
 *
 *   file     `hash`, `stamp` and `mode`. One that was only listed or looked at has no hash.
 *            `named`: the call or its adapter named it.
 *            `direct`: it was not read through the broker.
 *            `stays`: it must not leave this machine.
 *            `error`: the errno with which it could not be opened.
 *   link     `to`.
 *   folder   `lists`, the endings of the names that were listed in it.
 *   absent
 *
 * Where the record says nothing, the file system as it is now counts. */
#pragma once

#include "base/json.h"

#include <sys/stat.h>

/* Where a path leads. */
struct spot {
    char *path;
    json_t *node;   /* NULL if it is none of the keeper's business */
    json_t *trail;  /* a record of all on the way, itself too */
    bool recorded;  /* the node is the record's own */
    bool linked;    /* a link was followed */
    bool cut_short; /* `path` is what is absent, and the one asked for lies below it */
};

#define AUTO_SPOT CLEANUP(files_free_spot) struct spot
void files_free_spot(struct spot *spot);

/* What a path is looked up in. */
struct files {
    const json_t *visibility;
    json_t *record;
    json_t *own;         /* as keys, what the tool has itself changed; may be NULL */
    bool trusts_absence; /* or else what the record calls absent is looked for again */
};

struct spot files_find(const struct files *files, const char *path, bool follow_last_link);
bool files_is(const json_t *node, const char *kind);

/* Changes whenever the file does. Empty while a second change could go unnoticed. */
json_t *files_stamp(const struct stat *status);
/* Whether the file at `path` still has the node's stamp, which is quick to tell. */
bool files_has_stamp(const json_t *visibility, const char *path, const json_t *node);
/* Whether the file system now has at `path` what the node says. */
bool files_unchanged(const json_t *visibility, const char *path, const json_t *node);
/* The names in a folder that the tool may list. */
json_t *files_list(const json_t *visibility, const char *path);
