/* A call sees one version of each file and link, the first, unless it changes that itself. */
#include "base/clock.h"
#include "base/fs.h"
#include "base/str.h"
#include "keeper/call.h"
#include "keeper/kept.h"
#include "keeper/lookup.h"
#include "keeper/visibility.h"

#include <errno.h>

/* How far into an input that is a folder, such as a library, we list. */
#define FOLDER_DEPTH 3
#define MAX_LISTED 10000

struct lookup recording_new(const json_t *spec, struct watch *watch)
{
    json_t *roots = json_array();
    JSON_EACH(mount, json_get(json_get(spec, "sandbox"), "mounts"))
        if (json_get_flag(mount, "guarded"))
            json_array_append(roots, json_get(mount, "path"));
    json_array_extend(roots, json_get(spec, "kit_folders"));
    return (struct lookup){spec,
                           watch,
                           .files = {json_get(spec, "visibility"), json_object(), json_object()},
                           .began = clock_wall(),
                           .roots = roots,
                           .made = json_object(),
                           .added = json_object(),
                           .seen = json_object(),
                           .openings = -1};
}

static bool is_hacoos(const struct lookup *lookup, const char *path)
{
    return fs_is_within(path, json_get_text(lookup->spec, "state_folder")) ||
           fs_is_within(path, json_get_text(lookup->spec, "kept_folder"));
}

static bool lies_in_roots(const struct lookup *lookup, const char *path)
{
    JSON_EACH(root, lookup->roots)
        if (fs_is_within(path, json_string_value(root)))
            return !is_hacoos(lookup, path);
    return false;
}

static bool may_leave(const struct lookup *lookup, const char *path)
{
    JSON_EACH(mount, json_get(json_get(lookup->spec, "sandbox"), "mounts"))
        if (json_get_flag(mount, "guarded") && fs_is_within(path, json_get_text(mount, "path")))
            return true;
    return !json_get_flag(lookup->spec, "on_device");
}

static void note_way(struct lookup *lookup, const struct spot *spot)
{
    JSON_EACH_PAIR(path, node, spot->trail) {
        bool is_gap = files_is(node, "absent") && json_get(lookup->made, path);
        if (!files_is(node, "file") && !is_gap && !is_hacoos(lookup, path) && !str_eq(path, "/"))
            json_object_set(lookup->files.record, path, node);
    }
}

static bool is_recent(const struct lookup *lookup, const char *path)
{
    struct stat status = {0};
    AUTO_CLOSE int fd = visibility_reach(lookup->files.visibility, path, false);
    fstat(fd, &status);
    double changed = (double)status.st_ctim.tv_sec + (double)status.st_ctim.tv_nsec / 1e9;
    /* A time in the future is only a file server's clock. */
    return changed > lookup->began + 0.001 && changed <= clock_wall() + 0.001;
}

/* The file's node in the record, or NULL if it cannot be read. */
static json_t *keep(struct lookup *lookup, const struct spot *spot)
{
    if (spot->recorded && json_get(spot->node, "hash"))
        return spot->node;
    bool is_kept;
    json_t *node = lookup_keep(lookup, spot->path, &is_kept);
    if (!node)
        return NULL;
    json_put(node, "direct", json_true());
    if (!may_leave(lookup, spot->path))
        json_put(node, "stays", json_true());
    json_put(lookup->files.record, spot->path, node);
    return node;
}

/* What the tool went on with must be kept, so it does not get a file of which there is no copy. */
static void send_to_copy(struct lookup *lookup, const struct spot *spot, struct note *reply)
{
    json_t *node = keep(lookup, spot);
    const char *hash = json_get_text_or(node, "hash", "");
    if (json_get(lookup->added, hash)) {
        json_object_del(node, "direct");
        lookup_send_to(reply, json_get_text(lookup->spec, "kept_folder"), hash);
        return;
    }
    reply->error = node ? ENOSPC : errno;
    if (node)
        str_set(&lookup->unkept, spot->path);
    json_put(lookup->files.record, spot->path,
             reply->error == ENOENT ? json_make("{ss}", "is", "absent")
                                    : json_make("{ss si}", "is", "file", "error", reply->error));
}

static void note_seen_entries(struct lookup *lookup, const char *folder)
{
    AUTO_JSON json_t *names = files_list(lookup->files.visibility, folder);
    if (json_object_size(lookup->seen) + json_array_size(names) > MAX_LISTED)
        return;
    json_put(lookup->seen, folder, json_make("{ss s[s]}", "is", "folder", "lists", ""));
    JSON_EACH(name, names) {
        AUTO_FREE char *path = fs_join(folder, json_string_value(name));
        AUTO_SPOT spot = files_find(&lookup->files, path, false);
        if (spot.node && !json_get(lookup->seen, path) && !json_get(lookup->made, path))
            json_object_set(lookup->seen, path, spot.node);
    }
}

/* A script may go by whether a file exists, or by what a folder holds. */
static void note_seen(struct lookup *lookup, const struct spot *spot, bool lists)
{
    JSON_EACH_PAIR(path, node, json_object_size(lookup->seen) < MAX_LISTED ? spot->trail : NULL)
        if (!str_eq(path, "/") && !json_get(lookup->made, path) &&
            !json_get(json_get(lookup->seen, path), "lists"))
            json_object_set(lookup->seen, path, node);
    if (lists && files_is(spot->node, "folder") && !json_get(lookup->made, spot->path) &&
        !json_get(json_get(lookup->seen, spot->path), "lists"))
        note_seen_entries(lookup, spot->path);
}

/* A replay writes to the real file system. So it must find out for itself whether a file that it
 * writes and the folders above it are there, and what is in a folder that it clears out. */
void recording_change(struct lookup *lookup, enum question change, const struct spot *spot)
{
    AUTO_FREE char *parent = fs_parent(spot->path);
    JSON_EACH_PAIR(path, node, spot->trail)
        if (files_is(node, "folder") && !json_get(json_get(lookup->seen, path), "lists"))
            json_object_del(lookup->seen, path);
    json_object_del(lookup->seen, spot->path);
    if (change == TELL_REMOVED)
        json_object_del(lookup->seen, parent);
}

static bool has_left_its_copy(const struct lookup *lookup, const struct spot *spot)
{
    return json_get(lookup->added, json_get_text_or(spot->node, "hash", "")) &&
           !files_has_stamp(lookup->files.visibility, spot->path, spot->node);
}

void recording_answer(struct lookup *lookup, struct spot *spot, struct note *note)
{
    enum question question = note->question;
    bool is_link = files_is(spot->node, "link"), is_file = files_is(spot->node, "file");
    bool looks = question == ASK_STATUS || question == ASK_OWN_STATUS || question == ASK_FOLDER;
    if (!lies_in_roots(lookup, spot->path) && !(is_link && spot->recorded))
        return;
    if (looks)
        note_seen(lookup, spot, question == ASK_FOLDER);
    else if (question == ASK_READ || question == TELL_RUNS || is_link || spot->linked)
        note_way(lookup, spot);

    if (files_is(spot->node, "absent")) {
        note->error = ENOENT;
    } else if (question == ASK_READ && is_file) {
        send_to_copy(lookup, spot, note);
    } else if (question == TELL_RUNS && is_file) {
        json_object_set_new(keep(lookup, spot), "direct", json_true());
    } else if (looks && has_left_its_copy(lookup, spot)) {
        note->mode = (uint32_t)json_get_integer(spot->node, "mode", 0);
        lookup_send_to(note, json_get_text(lookup->spec, "kept_folder"),
                       json_get_text(spot->node, "hash"));
    } else if (question == ASK_REAL_PATH) {
        lookup_send_to(note, "/", spot->path);
    } else if (question == ASK_LINK && is_link) {
        lookup_send_to_link(lookup, spot, note);
    }
}

static struct spot find_named(const struct lookup *lookup, const json_t *name)
{
    AUTO_FREE char *path = fs_join(call_workdir(lookup->spec), json_string_value(name) ?: "");
    struct spot spot = files_find(&lookup->files, path, true);
    if (is_hacoos(lookup, spot.path))
        spot.node = NULL;
    return spot;
}

void recording_prepare(struct lookup *lookup, const json_t *paths)
{
    JSON_EACH(name, paths) {
        AUTO_SPOT spot = find_named(lookup, name);
        if (!spot.node)
            continue;
        note_way(lookup, &spot);
        json_array_append_new(lookup->roots, json_string(spot.path));
        json_t *node = files_is(spot.node, "file") ? keep(lookup, &spot) : NULL;
        if (node)
            json_put(node, "named", json_true());
    }
}

static void note_listing(struct lookup *lookup, const struct spot *folder, const char *ending,
                         int depth)
{
    AUTO_JSON json_t *names = files_list(lookup->files.visibility, folder->path);
    if (json_object_size(lookup->files.record) + json_array_size(names) > MAX_LISTED)
        return;
    json_t *lists = json_incref(json_get(folder->node, "lists")) ?: json_array();
    if (!json_has_text(lists, ending))
        json_array_append_new(lists, json_string(ending));
    json_put(folder->node, "lists", lists);
    JSON_EACH(name, names) {
        if (!str_ends(json_string_value(name), ending))
            continue;
        AUTO_FREE char *path = fs_join(folder->path, json_string_value(name));
        AUTO_SPOT spot = files_find(&lookup->files, path, false);
        if (!spot.node || is_hacoos(lookup, path) || json_get(lookup->made, path))
            continue;
        note_way(lookup, &spot);
        if (files_is(spot.node, "folder") && depth > 1) {
            note_listing(lookup, &spot, "", depth - 1);
        } else if (files_is(spot.node, "file") && !spot.recorded && !is_recent(lookup, path)) {
            json_put(spot.node, "direct", json_true());
            json_object_set(lookup->files.record, path, spot.node);
        }
    }
}

/* If it has changed during the call, nobody knows what a tool saw that went past the broker. */
static void note_unopened(struct lookup *lookup, const struct spot *spot, bool was_searched)
{
    if (keep(lookup, spot) && !is_recent(lookup, spot->path))
        return;
    json_put(lookup->files.record, spot->path,
             was_searched ? json_make("{ss}", "is", "absent")
                          : json_make("{ss sb}", "is", "file", "direct", true));
}

static void note_named(struct lookup *lookup, const json_t *name, bool was_searched)
{
    const char *text = json_string_value(name) ?: "", *last = basename(text);
    bool is_listing = was_searched && *last == '*';
    AUTO_JSON json_t *path = json_stringn(text, is_listing ? (size_t)(last - text) : strlen(text));
    AUTO_SPOT spot = find_named(lookup, path);
    /* The tool found it missing, whatever has been put there since. */
    if (!spot.node || (files_is(json_get(lookup->files.record, spot.path), "absent")))
        return;
    if (files_is(spot.node, "file") && !spot.recorded)
        note_unopened(lookup, &spot, was_searched);
    note_way(lookup, &spot);
    if (files_is(spot.node, "file"))
        json_put(json_get(lookup->files.record, spot.path), "named", json_true());
    if (files_is(spot.node, "folder") && (is_listing || !was_searched))
        note_listing(lookup, &spot, is_listing ? last + 1 : "", is_listing ? 1 : FOLDER_DEPTH);
}

static void add_seen(struct lookup *lookup)
{
    JSON_EACH_PAIR(path, node, lookup->seen) {
        json_t *known = json_get(lookup->files.record, path);
        if (!known)
            json_object_set(lookup->files.record, path, node);
        else if (json_get(node, "lists") && files_is(known, "folder"))
            json_object_set(known, "lists", json_get(node, "lists"));
    }
}

json_t *recording_finish(struct lookup *lookup, const json_t *answer, bool names_all)
{
    lookup->files.trusts_absence = true;
    JSON_EACH(name, json_get(answer, "reads"))
        note_named(lookup, name, false);
    JSON_EACH(name, json_get(answer, "searched"))
        note_named(lookup, name, true);
    add_seen(lookup);
    JSON_EACH_PAIR(path, node, lookup->files.record)
        if (names_all && json_get(node, "hash"))
            json_put(node, "named", json_true());
    kept_settle_soon(json_get_text(lookup->spec, "kept_folder"), lookup->added);
    return json_incref(lookup->files.record);
}
