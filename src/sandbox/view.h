/* What a sandbox sees of the file system, worked out once for every engine. */
#pragma once

#include "sandbox/spec.h"

enum view_kind {
    VIEW_BIND,
    VIEW_LINK,    /* `source` is the target */
    VIEW_SCRATCH, /* an empty folder that everyone may write to */
    VIEW_MASK,    /* an empty folder that nobody may write to */
    VIEW_PROC,
    VIEW_DEV,
};

struct view_entry {
    enum view_kind kind;
    char *path;
    char *source;
    int pinned; /* the source, opened when it was checked; -1 for one that the site chose */
    bool writable;
    size_t order;
};

/* Entries in the order of mounting: a folder comes before what lies in it. */
struct view {
    struct view_entry *entries;
    size_t count;
};

#define AUTO_VIEW(name) CLEANUP(view_free) struct view name = {0}
#define VIEW_EACH(entry, view)                                                                \
    for (struct view_entry *entry = (view)->entries; entry < (view)->entries + (view)->count; \
         entry++)

/* Adds the host's programs and libraries, /proc and /dev. A container brings its own. */
void view_add_system(struct view *view, bool with_network);
/* Adds /tmp and the `mounts` of the spec, masks what is `hidden`, and puts all in order. */
bool view_complete(struct view *view, const struct sandbox_spec *spec, struct error *err);
void view_free(struct view *view);

/* Whether a file or folder of that name is .git or an agent's settings. */
bool view_names_settings(const char *name);
/* Whether the path is, or lies in, one of those. */
bool view_lies_in_settings(const char *path);
