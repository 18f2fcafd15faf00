#include "keeper/layout.h"

#include "base/fs.h"
#include "base/responsive.h"
#include "base/str.h"
#include "keeper/visibility.h"
#include "sandbox/remount.h"

#include <fcntl.h>
#include <sys/stat.h>

#define MAX_STARTS 20
#define MAX_RENEWALS 3

/* A new file is often given the inode of the one that it replaces, but not its time of birth. */
static json_t *identity_of(const char *path)
{
    struct statx status = {0};
    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_TYPE | STATX_INO | STATX_BTIME, &status) ||
        S_ISLNK(status.stx_mode))
        return json_string("");
    return json_format("%u:%u:%llu:%lld.%u", status.stx_dev_major, status.stx_dev_minor,
                       status.stx_ino, status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
}

json_t *layout_of(const struct sandbox_spec *spec)
{
    json_t *layout = json_object();
    SPEC_EACH_MOUNT(mount, spec)
    if (mount->flags & MOUNT_GUARDED &&
        (!(mount->flags & MOUNT_KIT) || responsive_path(mount->path, false)))

        json_put(layout, mount->path, identity_of(mount->path));
    return layout;
}

bool layout_lacks(const json_t *layout, const char *path)
{
    return path && str_eq(json_get_text(layout, path), "");
}

bool layout_covers(const json_t *shown, const json_t *layout)
{
    JSON_EACH_PAIR(path, identity, layout)
        if (!json_equal(identity, json_get(shown, path)))
            return false;
    return true;
}

static bool is_missing(const struct mount *mount, const void *layout)
{
    return layout_lacks(layout, mount->path);
}

struct sandbox *layout_start(const struct sandbox_spec *spec, const int streams[3], json_t **layout,
                             struct error *err)
{
    for (int attempt = 1;; attempt++) {
        AUTO_JSON json_t *before = layout_of(spec);
        AUTO_SPEC(present) = sandbox_spec_copy(spec);
        sandbox_spec_unmount(present, is_missing, before);
        struct sandbox *sandbox = sandbox_start(present, streams, err);
        if (sandbox) {
            *layout = TAKE(before);
            return sandbox;
        }
        AUTO_JSON json_t *after = layout_of(spec);
        if (json_equal(before, after) || attempt == MAX_STARTS)
            return NULL;
        error_clear(err);
    }
}

static bool has_changed(const json_t *old, const json_t *new, const char *path)
{
    return !json_equal(json_get(old, path), json_get(new, path));
}

/* Such a mount comes along with the one that it lies in. */
static bool lies_in_changed(const json_t *old, const json_t *new, const char *path)
{
    JSON_EACH_PAIR(outer, unused, new)
        if (!str_eq(outer, path) && fs_is_within(path, outer) && has_changed(old, new, outer))
            return true;
    return false;
}

static bool renew_mounts(struct sandbox *sandbox, const struct sandbox_spec *spec, json_t *layout)
{
    AUTO_ERROR(err);
    AUTO_SPEC(idle) = sandbox_spec_copy(spec);
    json_array_clear(idle->argv);
    json_add_words(idle->argv, "/bin/true", NULL);
    json_object_clear(idle->env);
    str_set(&idle->start_folder, "/");
    str_set(&idle->setup, NULL);
    idle->limits = idle->granted = (struct limits){0};
    AUTO_JSON json_t *now = NULL, *visibility = visibility_of(spec);
    struct sandbox *donor = layout_start(idle, (const int[]){-1, -1, -1}, &now, &err);
    if (!donor)
        return false;
    bool renewed = true;
    JSON_EACH_PAIR(path, unused, now) {
        AUTO_FREE char *parent = fs_parent(path);
        if (has_changed(layout, now, path) && !lies_in_changed(layout, now, path))
            renewed &=
                remount(layout_lacks(now, path) ? 0 : sandbox_stub_pid(donor),
                        sandbox_stub_pid(sandbox), path, visibility_shows(visibility, parent));
    }
    sandbox_swap_placeholders(sandbox, donor);
    json_decref(sandbox_end(donor));
    if (renewed)
        json_object_update(layout, now);
    return renewed;
}

bool layout_renew(struct sandbox *sandbox, const struct sandbox_spec *spec, json_t *layout)
{
    if (spec->limits.isolation == ISOLATION_NONE)
        return json_object_update_new(layout, layout_of(spec)) == 0;
    /* A file that is replaced meanwhile cannot be mounted. */
    for (int attempt = 0; attempt < MAX_RENEWALS && !limits_in_container(spec->limits); attempt++)
        if (renew_mounts(sandbox, spec, layout))
            return true;
    return false;
}
