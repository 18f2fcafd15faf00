/* Finding files, and lines in them. Links are listed but not followed, and each folder and file is
 * opened as if the caller had named it. */
#include "api/file_access.h"
#include "base/clock.h"
#include "base/file_lines.h"
#include "base/fs.h"
#include "base/pattern.h"
#include "base/str.h"
#include "gateway/method.h"
#include "server/folders.h"

#include <fcntl.h>
#include <fnmatch.h>

#define WALK_SECONDS 5
#define SHOWN_LINE_BYTES 200

struct walk {
    const struct task *task;
    const json_t *context;
    const char *glob;
    struct pattern *pattern; /* NULL for a listing */
    json_t *found;
    size_t limit;
    double deadline;
    bool is_cut;
};

static bool goes_on(struct walk *walk)
{
    walk->is_cut |= json_array_size(walk->found) > walk->limit || clock_steady() > walk->deadline;
    return !walk->is_cut;
}

static void search_file(struct walk *walk, int fd, const char *shown)
{
    AUTO_FILE_LINES(lines, fd, 0);
    size_t number = 0;
    for (struct file_line line; goes_on(walk) && file_lines_next(&lines, &line);) {
        size_t length = line.length - line.complete;
        number++;
        if (memchr(line.text, '\0', length))
            return;
        length -= length && line.text[length - 1] == '\r';
        if (!pattern_match(walk->pattern, line.text, length))
            continue;
        AUTO_FREE char *match =
            xasprintf("%s:%zu: %.*s", shown, number,
                      (int)(length < SHOWN_LINE_BYTES ? length : SHOWN_LINE_BYTES), line.text);
        json_array_append_new(walk->found, json_from_text(match));
    }
}

/* A glob may name the file alone, or the end of its path. A `**` folder stands for any, or none. */
static bool matches_glob(const char *glob, const char *path)
{
    AUTO_BUF(pattern);
    for (glob += str_starts(glob, "./") ? 2 : 0; *glob; glob += str_starts(glob, "**/") ? 3 : 1)
        buf_putc(&pattern, *glob);
    if (!strchr(buf_text(&pattern), '/'))
        return fnmatch(buf_text(&pattern), basename(path), 0) == 0;
    for (const char *at = path; at; at = strchr(at, '/') ? strchr(at, '/') + 1 : NULL)
        if (fnmatch(pattern.data, at, 0) == 0)
            return true;
    return false;
}

static void visit_file(struct walk *walk, const char *shown, const struct stat *status)
{
    AUTO_OPEN_FILE(file);
    if (walk->glob && !matches_glob(walk->glob, shown))
        return;
    if (!walk->pattern) {
        AUTO_FREE char *entry = S_ISLNK(status->st_mode) ? xasprintf("%s (a link)", shown)
                                                         : xasprintf("%s (%lld bytes)", shown,
                                                                     (long long)status->st_size);
        json_array_append_new(walk->found, json_from_text(entry));
    } else if (S_ISREG(status->st_mode) &&
               file_access_open(&file, walk->task, walk->context, shown, O_RDONLY, NULL)) {
        search_file(walk, file.fd, shown);
    }
}

static bool walk_folder(struct walk *walk, const char *shown, json_int_t depth, struct error *err)
{
    AUTO_OPEN_FILE(folder);
    if (!file_access_open(&folder, walk->task, walk->context, shown, O_DIRECTORY, err))
        return false;
    AUTO_JSON json_t *names = folders_list(json_get(walk->context, "account"), folder.fd);
    JSON_EACH(entry, names) {
        const char *name = json_string_value(entry);
        AUTO_FREE char *inner = str_eq(shown, ".") ? xstrdup(name) : fs_join(shown, name);
        struct stat status;
        if (!goes_on(walk) || *name == '.' ||
            fstatat(folder.fd, name, &status, AT_SYMLINK_NOFOLLOW))
            continue;
        if (!S_ISDIR(status.st_mode))
            visit_file(walk, inner, &status);
        else if (depth > 1)
            walk_folder(walk, inner, depth - 1, NULL);
        else if (!walk->pattern && !walk->glob)
            json_array_append_new(walk->found, json_format("%s/", inner));
    }
    return true;
}

static json_t *find(const struct task *task, const json_t *context, struct error *err)
{
    const char *path = json_get_text(task->arguments, "path");
    const char *source = json_get_text(task->arguments, "pattern");
    AUTO_PATTERN struct pattern *pattern = source ? pattern_compile(source, err) : NULL;
    AUTO_JSON json_t *found = json_array();
    struct walk walk = {task,
                        context,
                        json_get_text(task->arguments, "glob"),
                        pattern,
                        found,
                        (size_t)json_get_integer(task->arguments, "limit", 0),
                        clock_steady() + WALK_SECONDS};
    AUTO_OPEN_FILE(file);
    if (source && !pattern)
        return NULL;
    if (file_access_open(&file, task, context, path, O_RDONLY, NULL))
        pattern ? search_file(&walk, file.fd, path) : visit_file(&walk, path, &file.status);
    else if (!walk_folder(&walk, path, json_get_integer(task->arguments, "depth", 0), err))
        return NULL;
    walk.is_cut |= json_array_remove(found, walk.limit) == 0;
    return json_make("{sO sb}", pattern ? "matches" : "entries", found, "complete", !walk.is_cut);
}

static void start_finding(struct task *task)
{
    file_access_offload(task, file_access_searcher(), find);
}

#define WHERE                                                                                \
    "path: {type: string, minLength: 1, default: .}\n"                                       \
    "glob: {type: string, maxLength: 200, description: 'Only files named so, as rtl/*.v'}\n" \
    "limit: {type: integer, minimum: 1, maximum: 2000, default: 50}\n"                       \
    "depth: {type: integer, minimum: 1, maximum: 32, default: "
#define LEFT_OUT "Names that start with a dot are left out, and links are not followed."
#define COMPLETE "`complete` is false if the limit, or five seconds, cut it short."

static struct method methods[] = {
    {
        .name = "api_file_list",
        .summary = "The files in a folder and below it",
        .details = LEFT_OUT,
        .capability = CAN_READ,
        .params = WHERE "3}",
        .returns = "`entries`: paths with their sizes. " COMPLETE,
        .start = start_finding,
    },
    {
        .name = "api_file_search",
        .summary = "The lines that match a regular expression, in a file or below a folder",
        .details = LEFT_OUT,
        .capability = CAN_READ,
        .params = "pattern: {type: string, required: true, maxLength: 1000}\n" WHERE "32}",
        .returns = "`matches`, each as `path:line: text`. " COMPLETE,
        .start = start_finding,
    },
};
REGISTER_METHODS(methods)
