#include "gateway/duplicate.h"

#include "base/fs.h"
#include "base/str.h"
#include "server/folders.h"
#include "store/db.h"

#include <limits.h>
#include <sys/stat.h>

/* What is too large to look through counts as changed. */
#define MAX_FILES 2000
/* Of clock_wall(), by which a task is timed. */
#define CLOCK_STEP_SEC 0.001

struct search {
    const struct caller *caller;
    const char *base;
    double since;
    int files;
};

/* The same words are another call under other rights, or from another folder. */
struct digest duplicate_key(const struct request *request, const char *fingerprint)
{
    AUTO_BUF(all);
    buf_printf(&all, "%s %s ", fingerprint, request->agent);
    json_write(&all, request->caller->rights);
    return digest_of(all.data, all.length);
}

static bool has_changed(struct search *search, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    if (++search->files > MAX_FILES ||
        (double)status.st_ctim.tv_sec + (double)status.st_ctim.tv_nsec / 1e9 > search->since)
        return true;
    AUTO_JSON json_t *names = S_ISDIR(status.st_mode) ? fs_list(path) : NULL;
    JSON_EACH(name, names) {
        AUTO_FREE char *inner = fs_join(path, json_string_value(name));
        if (has_changed(search, inner))
            return true;
    }
    return false;
}

/* Any string may be a path, since a flow's parameters have no schema here. The folders that a call
 * works in are changed by the call itself. */
static bool names_a_change(struct search *search, const json_t *schema, const json_t *value)
{
    if (str_eq(json_get_text(schema, "file"), "write"))
        return false;
    JSON_EACH(item, value)
        if (names_a_change(search, json_get(schema, "items"), item))
            return true;
    JSON_EACH_PAIR(key, member, value)
        if (!str_eq(key, "workdir") && !str_eq(key, "folder") &&
            names_a_change(search, json_get(json_get(schema, "properties"), key), member))
            return true;
    size_t length = json_string_length(value);
    AUTO_FREE char *path =
        length && length < PATH_MAX
            ? folders_resolve(search->caller, search->base, json_string_value(value), NULL)
            : NULL;
    return path && has_changed(search, path);
}

json_t *duplicate_question(const struct task *duplicate)
{
    if (!duplicate->unattended)
        return NULL;
    return json_make("{ss sf}", "duplicate", duplicate->id, "since",
                     json_get_number(duplicate->record, "submitted_at", 0) + CLOCK_STEP_SEC);
}

char *duplicate_answer(const json_t *question, const struct caller *caller, const char *workdir,
                       const json_t *schema, const json_t *arguments)
{
    AUTO_FREE char *base = xstrdup(workdir) ?: folders_base(caller, NULL);
    AUTO_FREE char *folder =
        base ? fs_join(base, json_get_text_or(arguments, "folder", ".")) : NULL;
    struct search search = {caller, folder, json_get_number(question, "since", 0)};
    return folder && names_a_change(&search, schema, arguments)
               ? xstrdup(json_get_text(question, "duplicate"))
               : NULL;
}

static bool is_followed_by_a_write(const struct task *task)
{
    AUTO_JSON json_t *later = db_row("SELECT id FROM tasks WHERE instance_id = ? AND rowid >"
                                     " (SELECT rowid FROM tasks WHERE id = ?)"
                                     " AND fingerprint IS NOT NULL LIMIT 1",
                                     "s?s", task->instance_id, task->id);
    return later != NULL;
}

struct task *duplicate_find(const char *key)
{
    struct task *task = task_find_duplicate(key);
    if (!task || task->stopping)
        return NULL;
    /* A caller who has had no answer can only be sending the same call again. */
    return task->unattended && is_followed_by_a_write(task) ? NULL : task;
}
