/* The agent's file tools. No sandbox holds them, so each checks where a path really leads. */
#include "verify/supervisor.h"

#include "base/fs.h"
#include "base/str.h"
#include "verify/checkers/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Some clients cut a longer answer short, and the agent would not have read it all. */
#define PAGE_BYTES 8000
#define MOST_LISTED 200

/* The path without links, from the workspace if it lies there. */
static json_t *key_of(const struct supervisor *self, const char *path)
{
    const char *workspace = self->mission->workspace;
    AUTO_FREE char *joined = fs_join(workspace, path), *real = fs_resolve(joined);
    bool is_inside = fs_is_within(real, workspace) && real[strlen(workspace)];
    return json_from_text(is_inside ? real + strlen(workspace) + 1 : real);
}

bool file_tools_was_read(const struct supervisor *self, const char *path)
{
    AUTO_JSON json_t *key = key_of(self, path);
    return json_has_text(json_get(self->state, "files_read"), json_string_value(key));
}

/* A file counts as read once every line of it has been shown. */
static void note_reading(struct supervisor *self, const char *path, size_t first, size_t last,
                         size_t total)
{
    AUTO_JSON json_t *key = key_of(self, path);
    json_t *so_far = json_get(self->state, "lines_read");
    json_t *files = json_get(self->state, "files_read");
    size_t known = (size_t)json_get_integer(so_far, json_string_value(key), 0);
    if (first <= known + 1 && last > known)
        json_put(so_far, json_string_value(key), json_integer((json_int_t)(known = last)));
    if (known < total || file_tools_was_read(self, path))
        return;
    json_array_append(files, key);
    if (!str_eq(path, json_string_value(key)))
        json_array_append_new(files, json_from_text(path));
    supervisor_save(self);
}

static bool read_bytes(const struct supervisor *self, const char *path, struct buf *out,
                       struct error *err)
{
    struct checker_context context = supervisor_context(self, NULL);
    return files_read(&context, path, out, err);
}

json_t *file_tools_read(struct supervisor *self, const json_t *arguments, struct error *err)
{
    const char *path = json_get_text(arguments, "path");
    AUTO_BUF(bytes);
    AUTO_BUF(repaired);
    if (!read_bytes(self, path, &bytes, err))
        return NULL;
    size_t mark = str_starts(bytes.data, "\xef\xbb\xbf") ? 3 : 0;
    str_add_utf8(&repaired, buf_text(&bytes) + mark, bytes.length - mark);
    AUTO_JSON json_t *lines = files_split_lines(buf_text(&repaired));
    size_t total = json_array_size(lines), first = (size_t)json_get_integer(arguments, "start", 1);
    json_int_t count = json_get_integer(arguments, "count", -1);
    AUTO_BUF(page);
    size_t last = first - 1;
    for (; last < total && count-- && page.length < PAGE_BYTES; last++)
        buf_printf(&page, "%zu: %s\n", last + 1, json_string_value(json_array_get(lines, last)));
    if (last < total)
        buf_printf(&page, "[%zu more lines; go on with start=%zu]", total - last, last + 1);
    else
        buf_printf(&page, "[end of the file, %zu lines]", total);
    note_reading(self, path, first, last, total);
    return json_from_text(page.data);
}

json_t *file_tools_list(struct supervisor *self, const json_t *arguments, UNUSED struct error *err)
{
    struct checker_context context = supervisor_context(self, NULL);
    AUTO_JSON json_t *files =
        files_below(&(struct check){.context = &context}, json_get_text(arguments, "path"));
    AUTO_FREE char *names = check_some(files, MOST_LISTED);
    return json_from_text(*names ? names : "There are no files there.");
}

/* The file's folder, reached by no link and made if need be, as a path that stays true. */
static char *open_place(const struct supervisor *self, const char *path, int *folder,
                        struct error *err)
{
    const struct mission *mission = self->mission;
    AUTO_FREE char *joined = fs_join(mission->workspace, path), *real = fs_resolve(joined);
    AUTO_FREE char *allowed = json_join(mission->writable, ", ");
    if (!mission_may_write(mission, real))
        return FAIL_NULL(err, E_DENIED, "%s is read-only; write in %s", path, allowed);
    *folder = open(mission->workspace, O_PATH | O_CLOEXEC);
    char *rest = real + strlen(mission->workspace) + 1;
    while (*folder >= 0 && strchr(rest, '/')) {
        const char *name = strsep(&rest, "/");
        AUTO_CLOSE int above = *folder;
        mkdirat(above, name, 0777);
        *folder = openat(above, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    }
    return *folder < 0 ? FAIL_NULL(err, E_DENIED, "cannot make the folder of %s", path)
                       : xasprintf("/proc/self/fd/%d/%s", *folder, rest);
}

static json_t *store(const struct supervisor *self, const char *path, const struct buf *content,
                     struct error *err)
{
    AUTO_CLOSE int folder = -1;
    AUTO_FREE char *place = open_place(self, path, &folder, err);
    if (!place)
        return NULL;
    if (!fs_replace(place, buf_text(content), content->length, 0644, err))
        return FAIL_NULL(err, E_DENIED, "cannot write %s: %m", path);
    return json_format("Wrote %zu bytes to %s.", content->length, path);
}

bool file_tools_lay_scaffold(const struct supervisor *self, struct error *err)
{
    JSON_EACH_PAIR(path, text, self->mission->scaffold) {
        AUTO_FREE char *whole = fs_join(self->mission->workspace, path);
        if (fs_exists(whole))
            continue;
        AUTO_BUF(content);
        buf_puts(&content, json_string_value(text));
        AUTO_JSON json_t *said = store(self, path, &content, err);
        if (!said)
            return false;
    }
    return true;
}

json_t *file_tools_write(struct supervisor *self, const json_t *arguments, struct error *err)
{
    const char *path = json_get_text(arguments, "path");
    AUTO_BUF(content);
    if (str_eq(json_get_text(arguments, "mode"), "append") &&
        !read_bytes(self, path, &content, err))
        return NULL;
    buf_puts(&content, json_get_text(arguments, "data"));
    return store(self, path, &content, err);
}

json_t *file_tools_replace(struct supervisor *self, const json_t *arguments, struct error *err)
{
    const char *path = json_get_text(arguments, "path");
    const char *old = json_get_text(arguments, "old_string");
    AUTO_BUF(before);
    AUTO_BUF(after);
    if (!read_bytes(self, path, &before, err))
        return NULL;
    const char *at = strstr(buf_text(&before), old);
    if (!at || strstr(at + 1, old))
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "old_string must occur exactly once in %s", path);
    size_t kept = (size_t)(at - before.data);
    buf_add(&after, before.data, kept);
    buf_puts(&after, json_get_text(arguments, "new_string"));
    buf_add(&after, at + strlen(old), before.length - kept - strlen(old));
    return store(self, path, &after, err);
}

json_t *file_tools_delete(struct supervisor *self, const json_t *arguments, struct error *err)
{
    const char *path = json_get_text(arguments, "path");
    AUTO_CLOSE int folder = -1;
    AUTO_FREE char *place = open_place(self, path, &folder, err);
    if (place && unlink(place) != 0)
        return FAIL_NULL(err, E_NOT_FOUND, "cannot delete %s: %m", path);
    return place ? json_format("Deleted %s.", path) : NULL;
}
