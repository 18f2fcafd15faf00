/* The keeper's side of a call that reads files. As a step is first run, each file that its tool
 * opens is kept, and the tool is sent to the copy. As it is replayed, the tool is sent to the same
 * copies, and shown the links, folders and gaps that it met (see files.h). */
#pragma once

#include "keeper/broker.h"
#include "keeper/files.h"
#include "keeper/watch.h"

#define LOOKUP_UNFOLLOWED "ran a program whose reading of files hacoo could not follow"

struct lookup {
    const json_t *spec;
    struct watch *watch;
    bool is_replay;
    struct files files;
    struct broker *broker; /* while the call runs */
    bool is_unfollowed;    /* a program has read without asking */

    /* For recording.c. */
    double began;
    json_t *roots; /* the files and folders in which all that is read is kept */
    json_t *made;  /* as keys, the folders and links that the tool made */
    json_t *added; /* as keys, the hashes that were kept */
    json_t *seen;  /* a record of what the tool only looked at or listed */
    char *unkept;  /* a file that the tool was refused, as there was no room for its copy */

    /* For replaying.c. */
    bool was_asked;
    int openings; /* an inotify descriptor for changed files that nothing may open, or -1 */
    json_t *watched;
    struct error spoiled;
};

#define AUTO_LOOKUP CLEANUP(lookup_free) struct lookup
void lookup_free(struct lookup *lookup);

/* Keeps the files that the request `reads`, before the tool gets it. Gives what broker_open() does.
 */
int lookup_begin(struct lookup *lookup, struct broker *broker, const json_t *request);
/* Answers a question, when that descriptor is readable. */
void lookup_serve(struct lookup *lookup);
void lookup_end(struct lookup *lookup);

/* Keeps the file at `path`, and gives its node, or NULL. `is_kept` is false if there was no room.
 */
json_t *lookup_keep(struct lookup *lookup, const char *path, bool *is_kept);
/* Puts the path to use instead in a reply. */
void lookup_send_to(struct note *reply, const char *folder, const char *name);
void lookup_send_to_link(const struct lookup *lookup, const struct spot *spot, struct note *reply);

struct lookup recording_new(const json_t *spec, struct watch *watch);
void recording_prepare(struct lookup *lookup, const json_t *paths);
/* Takes note of a change that the tool has made. */
void recording_change(struct lookup *lookup, enum question change, const struct spot *spot);
void recording_answer(struct lookup *lookup, struct spot *spot, struct note *note);
/* Adds what the answer `reads` and `searched`, and gives the record (see kept_settle_soon). With
 * `names_all`, every file counts as named. */
json_t *recording_finish(struct lookup *lookup, const json_t *answer, bool names_all);

struct lookup replaying_new(const json_t *spec, struct watch *watch, const json_t *record);
void replaying_answer(struct lookup *lookup, struct spot *spot, struct note *note);
/* Fails with E_INSTANCE_LOST unless the tool has read what the record says. */
bool replaying_check(struct lookup *lookup, const char *method, struct error *err);
