#include "keeper/files.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/str.h"
#include "keeper/visibility.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <unistd.h>

#define MAX_LINKS 40
/* File times tick no more coarsely than this. */
#define TICK_SECONDS 0.02

void files_free_spot(struct spot *spot)
{
    free(spot->path);
    json_decref(spot->trail);
}

bool files_is(const json_t *node, const char *kind)
{
    return str_eq(json_get_text(node, "is"), kind);
}

json_t *files_stamp(const struct stat *status)
{
    double changed = (double)status->st_ctim.tv_sec + (double)status->st_ctim.tv_nsec / 1e9;
    if (fabs(clock_wall() - changed) < TICK_SECONDS)
        return json_string("");
    return json_format("%lu:%ld:%ld.%ld", status->st_ino, status->st_size, status->st_ctim.tv_sec,
                       status->st_ctim.tv_nsec);
}

static json_t *bare_node(const char *kind)
{
    return json_make("{ss}", "is", kind);
}

static json_t *link_node(const char *target, ssize_t length)
{
    json_t *to = length > 0 ? json_stringn(target, (size_t)length) : NULL;
    return to ? json_make("{ss so}", "is", "link", "to", to) : NULL;
}

static json_t *look(const json_t *visibility, const char *path)
{
    struct stat status;
    char target[PATH_MAX];
    AUTO_CLOSE int fd = visibility_reach(visibility, path, false);
    if (fd < 0 && errno == EXDEV) {
        const char *link = visibility_link(visibility, path);
        return link                                    ? link_node(link, (ssize_t)strlen(link))
               : visibility_leads_on(visibility, path) ? bare_node("folder")
                                                       : NULL;
    }
    if (fd < 0)
        return errno == ENOENT || errno == ENOTDIR ? bare_node("absent") : NULL;
    if (fstat(fd, &status) != 0)
        return NULL;
    if (S_ISLNK(status.st_mode))
        return link_node(target, readlinkat(fd, "", target, sizeof target));
    if (S_ISREG(status.st_mode))
        return json_make("{ss so si}", "is", "file", "stamp", files_stamp(&status), "mode",
                         (int)(status.st_mode & ACCESSPERMS));
    return S_ISDIR(status.st_mode) ? bare_node("folder") : NULL;
}

static void step_down(const struct files *files, struct spot *spot, const char *name)
{
    AUTO_FREE char *folder = spot->path;
    spot->path = fs_join(folder, name);
    json_t *known = json_get(files->record, spot->path);
    spot->recorded = known && (files->trusts_absence || !files_is(known, "absent"));
    json_object_del(spot->trail, spot->path);
    if (!json_get(files->own, spot->path))
        json_object_set_new(spot->trail, spot->path,
                            spot->recorded ? json_incref(known)
                                           : look(files->visibility, spot->path));
    spot->node = json_get(spot->trail, spot->path);
}

static void step_up(const struct files *files, struct spot *spot)
{
    AUTO_FREE char *below = spot->path;
    spot->path = fs_parent(below);
    spot->node = json_get(spot->trail, spot->path);
    spot->recorded = spot->node && spot->node == json_get(files->record, spot->path);
}

struct spot files_find(const struct files *files, const char *path, bool follow_last_link)
{
    struct spot spot = {xstrdup("/"), .trail = json_make("{so}", "/", bare_node("folder"))};
    spot.node = json_get(spot.trail, "/");
    AUTO_FREE char *names = xstrdup(path);
    char *rest = names, *name;
    for (int links = 0; files_is(spot.node, "folder") && (name = strsep(&rest, "/"));) {
        if (str_eq(name, ".."))
            step_up(files, &spot);
        else if (*name && !str_eq(name, "."))
            step_down(files, &spot, name);
        if (!files_is(spot.node, "link") || (!rest && !follow_last_link) || ++links > MAX_LINKS)
            continue;
        const char *target = json_get_text_or(spot.node, "to", "");
        AUTO_FREE char *old = names;
        rest = names = xasprintf("%s%s%s", target, rest ? "/" : "", rest ?: "");
        spot.linked = true;
        if (*target == '/')
            str_set(&spot.path, "/");
        step_up(files, &spot);
    }
    spot.cut_short = rest != NULL;
    if (!files_is(spot.node, "absent") &&
        (rest || (follow_last_link && files_is(spot.node, "link"))))
        spot.node = NULL;
    return spot;
}

static bool same_stamp(const json_t *now, const json_t *node)
{
    const char *stamp = json_get_text(node, "stamp");
    return !str_empty(stamp) && str_eq(stamp, json_get_text(now, "stamp"));
}

bool files_has_stamp(const json_t *visibility, const char *path, const json_t *node)
{
    AUTO_JSON json_t *now = look(visibility, path);
    return same_stamp(now, node);
}

bool files_unchanged(const json_t *visibility, const char *path, const json_t *node)
{
    AUTO_JSON json_t *now = look(visibility, path);
    if (!files_is(now, json_get_text(node, "is")))
        return false;
    if (files_is(node, "link"))
        return json_equal(json_get(now, "to"), json_get(node, "to"));
    if (!files_is(node, "file") || same_stamp(now, node))
        return true;
    struct digest hash;
    AUTO_CLOSE int fd = json_get(node, "hash") ? visibility_reach(visibility, path, true) : -1;
    return digest_of_fd(fd, &hash) && str_eq(hash.hex, json_get_text(node, "hash"));
}

json_t *files_list(const json_t *visibility, const char *path)
{
    json_t *names = json_array();
    AUTO_CLOSE int fd = visibility_reach(visibility, path, true);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return names;
    TAKE_FD(fd);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!str_eq(entry->d_name, ".") && !str_eq(entry->d_name, ".."))
            json_array_append_new(names, json_string(entry->d_name));
    closedir(folder);
    return names;
}
