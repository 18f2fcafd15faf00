#include "keeper/layout.h"

#include "base/fs.h"
#include "base/str.h"
#include "keeper/visibility.h"
#include "sandbox/limits.h"
#include "sandbox/remount.h"

#include <sys/stat.h>

#define MAX_STARTS 20
#define MAX_RENEWALS 3

json_t *layout_of(const json_t *spec)
{
    json_t *layout = json_object();
    JSON_EACH(mount, json_get(spec, "mounts")) {
        struct stat status;
        const char *path = json_get_text(mount, "path");
        if (json_get_flag(mount, "guarded"))
            json_put(layout, path,
                     lstat(path, &status) == 0 && !S_ISLNK(status.st_mode)
                         ? json_format("%lu:%lu", status.st_dev, status.st_ino)
                         : json_string(""));
    }
    return layout;
}

bool layout_lacks(const json_t *layout, const char *path)
{
    return path && str_eq(json_get_text(layout, path), "");
}

static json_t *without_missing(const json_t *spec, const json_t *layout)
{
    json_t *present = json_copy((json_t *)spec), *mounts = json_array();
    JSON_EACH(mount, json_get(spec, "mounts"))
        if (!layout_lacks(layout, json_get_text(mount, "path")))
            json_array_append(mounts, mount);
    json_put(present, "mounts", mounts);
    return present;
}

struct sandbox *layout_start(const json_t *spec, const int streams[3], json_t **layout,
                             struct error *err)
{
    for (int attempt = 1;; attempt++) {
        AUTO_JSON json_t *before = layout_of(spec), *present = without_missing(spec, before);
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

static bool renew_mounts(struct sandbox *sandbox, const json_t *spec, json_t *layout)
{
    AUTO_ERROR(err);
    AUTO_JSON json_t *idle =
        json_make("{s[s] ss s{}}", "argv", "/bin/true", "start_folder", "/", "limits");
    json_copy_members(idle, spec, "cwd", "mounts", "links", "hidden", "account", NULL);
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

bool layout_renew(struct sandbox *sandbox, const json_t *spec, json_t *layout)
{
    const json_t *limits = json_get(spec, "limits");
    if (str_eq(json_get_text(limits, "isolation"), "none"))
        return json_object_update_new(layout, layout_of(spec)) == 0;
    /* A file that is replaced meanwhile cannot be mounted. */
    for (int attempt = 0; attempt < MAX_RENEWALS && !limits_in_container(limits); attempt++)
        if (renew_mounts(sandbox, spec, layout))
            return true;
    return false;
}
