#include "keeper/lookup.h"

#include "base/fs.h"
#include "base/str.h"
#include "keeper/kept.h"
#include "keeper/visibility.h"

#include <errno.h>
#include <unistd.h>

void lookup_free(struct lookup *lookup)
{
    json_t *owned[] = {lookup->files.record, lookup->files.own, lookup->roots, lookup->made,
                       lookup->added,        lookup->watched,   lookup->seen};
    for (size_t i = 0; i < COUNT(owned); i++)
        json_decref(owned[i]);
    free(lookup->unkept);
    mem_cleanup_close(&lookup->openings);
    error_clear(&lookup->spoiled);
}

int lookup_begin(struct lookup *lookup, struct broker *broker, const json_t *request)
{
    lookup->broker = broker;
    if (!lookup->is_replay)
        recording_prepare(lookup, json_get(request, "reads"));
    int questions = broker_open(broker);
    lookup->is_unfollowed |= questions < 0;
    return questions;
}

void lookup_end(struct lookup *lookup)
{
    AUTO_FREE char *stand_ins = xasprintf("%s" BROKER_STAND_IN, broker_folder(lookup->broker));
    broker_close(TAKE(lookup->broker));
    if (lookup->is_replay)
        fs_remove_tree(stand_ins);
}

static bool goes_on(void *watch)
{
    AUTO_TRANSCRIPT(nothing, 0);
    return watch_goes_on(watch, watch_is_readable(watch), &nothing);
}

json_t *lookup_keep(struct lookup *lookup, const char *path, bool *is_kept)
{
    struct stat status;
    struct digest hash;
    AUTO_CLOSE int fd = visibility_reach(lookup->files.visibility, path, true);
    if (fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    json_t *node = json_make("{ss so si}", "is", "file", "stamp", files_stamp(&status), "mode",
                             (int)(status.st_mode & ACCESSPERMS));
    *is_kept =
        kept_add(json_get_text(lookup->spec, "kept_folder"), fd, &hash, goes_on, lookup->watch);
    if (*is_kept)
        json_put(lookup->added, hash.hex, json_true());
    if (*is_kept || (!lookup->watch->stopped && digest_of_fd(fd, &hash)))
        json_put_text(node, "hash", hash.hex);
    return node;
}

void lookup_send_to(struct note *reply, const char *folder, const char *name)
{
    AUTO_FREE char *path = fs_join(folder, name);
    if (strlen(path) < sizeof reply->path)
        memcpy(reply->path, path, strlen(path) + 1);
    else
        reply->error = ENAMETOOLONG;
}

/* Not among the stand-in folders, where the keeper could be led to write through it. */
void lookup_send_to_link(const struct lookup *lookup, const struct spot *spot, struct note *reply)
{
    const char *target = json_get_text_or(spot->node, "to", "");
    lookup_send_to(reply, broker_folder(lookup->broker), digest_of_text(target).hex);
    if (symlink(target, reply->path) != 0 && errno != EEXIST)
        reply->error = errno;
}

/* What the tool changes is its own work, of which it must see the latest. */
static void take_change(struct lookup *lookup, enum question change, const struct spot *spot)
{
    if (spot->cut_short)
        return;
    if (!lookup->is_replay)
        recording_change(lookup, change, spot);
    json_put(change == TELL_MADE ? lookup->made : lookup->files.own, spot->path, json_true());
    if (change != TELL_WROTE && files_is(json_get(lookup->files.record, spot->path), "absent"))
        json_object_del(lookup->files.record, spot->path);
}

void lookup_serve(struct lookup *lookup)
{
    struct note note;
    if (!broker_take(lookup->broker, &note))
        return;
    enum question question = note.question;
    bool follows = question != ASK_LINK && question != ASK_OWN_STATUS && question != TELL_REMOVED &&
                   question != TELL_MADE;
    AUTO_SPOT spot = files_find(&lookup->files, note.path, follows);
    note = (struct note){note.serial, note.question};
    lookup->was_asked = true;
    if (question == TELL_UNFOLLOWED)
        lookup->is_unfollowed = true;
    else if (question == TELL_WROTE || question == TELL_REMOVED || question == TELL_MADE)
        take_change(lookup, question, &spot);
    else if (spot.node)
        (lookup->is_replay ? replaying_answer : recording_answer)(lookup, &spot, &note);
    broker_reply(lookup->broker, &note);
}
