/* All that decides what one sandbox runs, sees and may use. In a process it is this struct. It is
 * JSON only within a keeper's spec, and keepers of earlier releases read that, so its keys stay. */
#pragma once

#include "sandbox/limits.h"

enum mount_flag {
    MOUNT_READ_ONLY = 0,
    MOUNT_WRITABLE = 1,
    MOUNT_OPTIONAL = 2, /* it is left out if it does not exist */
    /* A caller chose it, so its .git and agent settings are read-only, and no link may lead to it.
     */
    MOUNT_GUARDED = 4,
    MOUNT_KIT = 8, /* every tool gets it unasked, so it is left out while it hangs */
};

struct mount {
    char *path;   /* inside */
    char *source; /* on the host */
    unsigned flags;
};

/* It owns all that it points to. Its lists and maps hold strings, and are never NULL. */
struct sandbox_spec {
    json_t *argv;       /* the program's absolute path and its arguments */
    json_t *env;        /* the whole environment, but for defaults of PATH, HOME, TMPDIR and LANG */
    char *cwd;          /* where it works */
    char *start_folder; /* where it starts, if that is another place */
    char *setup;        /* a site's bash text to run first, such as "module load x" */
    char *image;        /* for a container */
    struct mount *mounts; /* beyond the system's folders and a private /tmp */
    size_t mount_count;
    json_t *links;  /* the other names of guarded mounts, each with its target */
    json_t *hidden; /* paths that no mount shows, unless the mount itself lies inside one */
    json_t *license_servers; /* "host:port" of all that NETWORK_LICENSE reaches */
    json_t *account;         /* {uid, gid, groups?} to run as, for an owner that is root; or NULL */
    bool no_unix_sockets;    /* it can connect to none, in a mount or in the host's network */
    struct limits limits;
    struct limits granted; /* those that the site set, which alone can pass the machine's share */
    json_t *origin;        /* of EDIT_SPEC; not owned */
};

#define AUTO_SPEC(name) CLEANUP(sandbox_spec_cleanup) struct sandbox_spec *name
/* Declares the spec that `wire` holds, and writes it back there at the end of the scope. */
#define EDIT_SPEC(name, wire) AUTO_SPEC(name) = sandbox_spec_edit(wire)
#define SPEC_EACH_MOUNT(item, spec) \
    for (struct mount *item = (spec)->mounts; item < (spec)->mounts + (spec)->mount_count; item++)

/* Each of these gives a new value that shares nothing with its argument. A NULL `wire` reads as an
 * empty spec. */
struct sandbox_spec *sandbox_spec_read(const json_t *wire) NONNULL_RESULT;
json_t *sandbox_spec_write(const struct sandbox_spec *spec) NONNULL_RESULT;
struct sandbox_spec *sandbox_spec_copy(const struct sandbox_spec *spec) NONNULL_RESULT;
#define sandbox_spec_new() sandbox_spec_read(NULL)

struct sandbox_spec *sandbox_spec_edit(json_t *wire) NONNULL_RESULT;
void sandbox_spec_cleanup(struct sandbox_spec **spec);

/* Takes out the mounts for which `is_unwanted` says so. */
void sandbox_spec_unmount(struct sandbox_spec *spec,
                          bool (*is_unwanted)(const struct mount *mount, const void *context),
                          const void *context);
/* Shows a path of the host where it is, or else `source` at `path`. `flags` are mount_flags. */
void sandbox_spec_mount(struct sandbox_spec *spec, const char *path, unsigned flags);
void sandbox_spec_mount_at(struct sandbox_spec *spec, const char *source, const char *path,
                           unsigned flags);
