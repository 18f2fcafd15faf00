/* Gives a tool what its step found the first time. A file that is not read through the broker, such
 * as a program that the kernel loads, must be unchanged, or the replay counts for nothing. */
#include "base/digest.h"
#include "base/fs.h"
#include "base/str.h"
#include "keeper/call.h"
#include "keeper/kept.h"
#include "keeper/lookup.h"
#include "keeper/visibility.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/inotify.h>
#include <unistd.h>

static void spoil(struct lookup *lookup, const char *path)
{
    if (!lookup->spoiled.code)
        error_set(&lookup->spoiled, E_INSTANCE_LOST, "%s", path);
}

/* Most such files were named but never opened, as by a call that failed before it got to them. */
static void watch_changed(struct lookup *lookup, const char *path)
{
    AUTO_CLOSE int fd = visibility_reach(lookup->files.visibility, path, false);
    AUTO_FREE char *opened = xasprintf("/proc/self/fd/%d", fd);
    if (fd < 0)
        return;
    if (lookup->openings < 0)
        lookup->openings = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    int number = inotify_add_watch(lookup->openings, opened, IN_OPEN);
    AUTO_FREE char *key = xasprintf("%d", number);
    json_put_text(lookup->watched, key, path);
    if (number < 0)
        spoil(lookup, path);
}

struct lookup replaying_new(const json_t *spec, struct watch *watch, const json_t *record)
{
    struct lookup lookup = {
        spec,
        watch,
        .is_replay = true,
        .files = {json_get(spec, "visibility"), json_deep_copy(record), json_object(), true},
        .made = json_object(),
        .added = json_object(),
        .openings = -1,
        .watched = json_object()};
    JSON_EACH_PAIR(path, node, record)
        if (json_get_flag(node, "direct") && !files_unchanged(lookup.files.visibility, path, node))
            watch_changed(&lookup, path);
    return lookup;
}

static bool fetch(struct lookup *lookup, const char *hash)
{
    struct digest found;
    AUTO_FREE char *path = fs_join(broker_folder(lookup->broker), "fetched");
    if (!lookup->watch->uplink || !uplink_fetch_input(lookup->watch->uplink, hash, path))
        return false;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    unlink(path);
    return kept_add(json_get_text(lookup->spec, "kept_folder"), fd, &found, NULL, NULL) &&
           str_eq(found.hex, hash);
}

/* A keeper on another machine starts with no copies, and the file itself is nearer than the
 * server. */
static bool has_copy(struct lookup *lookup, const struct spot *spot)
{
    const char *hash = json_get_text(spot->node, "hash");
    if (!kept_is_hash(hash))
        return false;
    if (kept_has(json_get_text(lookup->spec, "kept_folder"), hash))
        return true;
    bool is_kept = false;
    AUTO_JSON json_t *now = json_get_flag(spot->node, "direct") && lookup->openings >= 0
                                ? NULL
                                : lookup_keep(lookup, spot->path, &is_kept);
    return (is_kept && str_eq(json_get_text(now, "hash"), hash)) || fetch(lookup, hash);
}

static void make_file(const char *path)
{
    AUTO_CLOSE UNUSED int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0444);
}

/* Open to the tool's account whatever the umask. */
static void make_folder(const char *path)
{
    AUTO_FREE char *parent = fs_parent(path);
    if (!fs_exists(parent))
        make_folder(parent);
    if (mkdir(path, 0755) == 0)
        chmod(path, 0755);
}

static json_t *look_now(const struct lookup *lookup, const char *path)
{
    AUTO_SPOT now = files_find(&(struct files){lookup->files.visibility}, path, false);
    return str_eq(now.path, path) ? json_incref(now.node) : NULL;
}

static void send_to_file(struct lookup *lookup, struct spot *spot, struct note *reply)
{
    bool reads = reply->question == ASK_READ;
    if (!reads && files_has_stamp(lookup->files.visibility, spot->path, spot->node))
        return;
    AUTO_JSON json_t *now = reads ? NULL : look_now(lookup, spot->path);
    reply->mode = (uint32_t)json_get_integer(spot->node, "mode", 0);
    if (reads && json_get(spot->node, "error")) {
        reply->error = (int32_t)json_get_integer(spot->node, "error", 0);
    } else if (has_copy(lookup, spot)) {
        lookup_send_to(reply, json_get_text(lookup->spec, "kept_folder"),
                       json_get_text(spot->node, "hash"));
    } else if (!reads && !files_is(now, "file")) {
        lookup_send_to(reply, broker_folder(lookup->broker), "empty");
        make_file(reply->path);
    } else if (reads && !files_unchanged(lookup->files.visibility, spot->path, spot->node)) {
        spoil(lookup, spot->path);
        reply->error = ENOENT;
    }
}

static bool was_listed(const json_t *folder, const char *name)
{
    JSON_EACH(ending, json_get(folder, "lists"))
        if (str_ends(name, json_string_value(ending) ?: ""))
            return true;
    return false;
}

static void add_entry(const char *stand_in, const char *name, const json_t *node)
{
    AUTO_FREE char *entry = fs_join(stand_in, name);
    if (files_is(node, "folder"))
        make_folder(entry);
    else if (node && !files_is(node, "absent"))
        make_file(entry);
}

static void fill_stand_in(const struct lookup *lookup, const struct spot *spot,
                          const char *stand_in)
{
    AUTO_JSON json_t *names = files_list(lookup->files.visibility, spot->path);
    JSON_EACH(entry, names) {
        const char *name = json_string_value(entry);
        AUTO_FREE char *path = fs_join(spot->path, name);
        AUTO_JSON json_t *now = look_now(lookup, path);
        if (json_get(lookup->files.own, path) || json_get(lookup->made, path) ||
            (!json_get(lookup->files.record, path) && !was_listed(spot->node, name)))
            add_entry(stand_in, name, now);
    }
    JSON_EACH_PAIR(path, node, lookup->files.record) {
        AUTO_FREE char *parent = fs_parent(path);
        if (str_eq(parent, spot->path) && !json_get(lookup->files.own, path))
            add_entry(stand_in, basename(path), node);
    }
}

static void send_to_folder(struct lookup *lookup, const struct spot *spot, struct note *reply)
{
    AUTO_JSON json_t *now = look_now(lookup, spot->path);
    bool lists = reply->question == ASK_FOLDER;
    if (files_is(now, "folder") && !(lists && json_get(spot->node, "lists")))
        return;
    AUTO_FREE char *stand_in =
        xasprintf("%s" BROKER_STAND_IN "%s", broker_folder(lookup->broker), spot->path);
    make_folder(stand_in);
    if (lists)
        fill_stand_in(lookup, spot, stand_in);
    lookup_send_to(reply, "/", stand_in);
}

void replaying_answer(struct lookup *lookup, struct spot *spot, struct note *note)
{
    if (note->question == TELL_RUNS)
        return;
    /* A tool enters its workdir whether or not the step read from it. */
    if (files_is(spot->node, "absent") && !spot->recorded && note->question == ASK_STATUS &&
        !spot->cut_short && str_eq(spot->path, call_workdir(lookup->spec))) {
        json_put_text(spot->node, "is", "folder");
        spot->recorded = true;
    }
    if (files_is(spot->node, "absent")) {
        note->error = ENOENT;
        return;
    }
    if (spot->linked || (spot->recorded && note->question == ASK_REAL_PATH))
        lookup_send_to(note, "/", spot->path);
    if (!spot->recorded || note->question == ASK_REAL_PATH)
        return;
    if (files_is(spot->node, "link"))
        lookup_send_to_link(lookup, spot, note);
    else if (note->question == ASK_LINK)
        note->error = EINVAL;
    else if (files_is(spot->node, "file"))
        send_to_file(lookup, spot, note);
    else
        send_to_folder(lookup, spot, note);
}

static void check_openings(struct lookup *lookup)
{
    for (struct inotify_event event;
         lookup->openings >= 0 && read(lookup->openings, &event, sizeof event) == sizeof event;) {
        AUTO_FREE char *key = xasprintf("%d", event.wd);
        if (event.mask & IN_OPEN)
            spoil(lookup, json_get_text_or(lookup->watched, key, "a file"));
    }
}

static bool has_new_entry(const struct lookup *lookup, const char *folder, const json_t *node)
{
    AUTO_JSON json_t *names =
        json_get(node, "lists") ? files_list(lookup->files.visibility, folder) : NULL;
    JSON_EACH(name, names) {
        AUTO_FREE char *path = fs_join(folder, json_string_value(name));
        if (was_listed(node, json_string_value(name)) && !json_get(lookup->files.record, path))
            return true;
    }
    return false;
}

bool replaying_check(struct lookup *lookup, const char *method, struct error *err)
{
    if (lookup->is_unfollowed)
        return FAIL(err, E_INSTANCE_LOST, "%s " LOOKUP_UNFOLLOWED, method);
    check_openings(lookup);
    JSON_EACH_PAIR(path, node, lookup->was_asked ? NULL : lookup->files.record)
        if (!files_unchanged(lookup->files.visibility, path, node) ||
            has_new_entry(lookup, path, node))
            spoil(lookup, path);
    return !lookup->spoiled.code ||
           FAIL(err, E_INSTANCE_LOST,
                "%s has changed since %s read it, and the tool cannot be given a copy",
                lookup->spoiled.message, method);
}
