#include "verify/checkers/files.h"

#include "base/config.h"
#include "base/fs.h"
#include "base/pattern.h"
#include "base/str.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#define MAX_DEPTH 32

static bool within_any(const char *real, const json_t *folders)
{
    JSON_EACH(folder, folders) {
        AUTO_FREE char *resolved = fs_resolve(json_string_value(folder));
        if (fs_is_within(real, resolved))
            return true;
    }
    return false;
}

static char *real_path(const struct check *check, const char *path)
{
    AUTO_FREE char *joined = fs_join(check->context->workspace, path);
    return fs_resolve(joined);
}

static bool is_visible(const struct checker_context *context, const char *real)
{
    AUTO_JSON json_t *hidden =
        json_make("[oo]", json_from_text(config_home()), json_from_text(context->state_folder));
    json_array_extend(hidden, (json_t *)context->hidden);
    JSON_EACH(secret, hidden) {
        AUTO_FREE char *resolved = fs_resolve(json_string_value(secret));
        if (fs_is_within(real, resolved) && !fs_is_within(context->workspace, resolved))
            return false;
    }
    return fs_is_within(real, context->workspace) || within_any(real, context->read_only);
}

bool files_exist(const struct check *check, const char *path)
{
    AUTO_FREE char *real = real_path(check, path);
    return fs_exists(real) && !fs_is_folder(real) && is_visible(check->context, real);
}

bool files_protected(const struct check *check, const char *path)
{
    /* A link that the agent can change protects nothing, wherever it leads today. */
    AUTO_FREE char *real = real_path(check, path);
    return within_any(real, check->context->read_only) && !files_in_output(check, path);
}

bool files_in_output(const struct check *check, const char *path)
{
    AUTO_FREE char *out = fs_join(check->context->workspace, check->context->out);
    AUTO_FREE char *named = fs_join(check->context->workspace, path);
    AUTO_FREE char *real = fs_resolve(named), *real_out = fs_resolve(out);
    return fs_is_within(named, out) || fs_is_within(real, real_out);
}

static void add_below(const struct check *check, const char *folder, int depth, json_t *files)
{
    AUTO_FREE char *real = real_path(check, folder);
    if (depth > MAX_DEPTH || !is_visible(check->context, real))
        return;
    AUTO_JSON json_t *names = fs_list(real);
    JSON_EACH(name, names) {
        const char *text = json_string_value(name);
        AUTO_FREE char *path = str_eq(folder, ".") ? xstrdup(text) : fs_join(folder, text);
        AUTO_FREE char *entry = fs_join(real, text);
        struct stat status;
        if (lstat(entry, &status) != 0)
            continue;
        /* A design may be linked into the workspace. Other links to folders could form a maze. */
        bool is_design = depth == 0 && fs_is_folder(entry) && files_protected(check, path);
        if (S_ISDIR(status.st_mode) || is_design)
            add_below(check, path, depth + 1, files);
        else if (!fs_is_folder(entry))
            json_array_append_new(files, json_from_text(path));
    }
}

json_t *files_below(const struct check *check, const char *folder)
{
    json_t *files = json_array();
    add_below(check, folder, 0, files);
    return files;
}

static bool glob_matches(const char *glob, const char *path)
{
    const char *stars = strstr(glob, "**");
    if (!stars)
        return fnmatch(glob, path, FNM_PATHNAME | FNM_EXTMATCH) == 0;
    if (str_starts(glob, "**/")) {
        const char *below = strchr(path, '/');
        return glob_matches(glob + 3, path) || (below && glob_matches(glob, below + 1));
    }
    const char *glob_end = strchr(glob, '/'), *path_end = strchr(path, '/');
    if (!glob_end)
        return fnmatch(glob, path, FNM_EXTMATCH) == 0;
    AUTO_FREE char *part = xstrndup(glob, glob_end - glob);
    AUTO_FREE char *name = xstrndup(path, path_end ? path_end - path : 0);
    return path_end && fnmatch(part, name, 0) == 0 && glob_matches(glob_end + 1, path_end + 1);
}

static json_t *globbed(const struct check *check, const char *glob)
{
    const char *slash = memrchr(glob, '/', strcspn(glob, "*?["));
    AUTO_FREE char *folder = slash ? xstrndup(glob, slash - glob) : xstrdup(".");
    AUTO_JSON json_t *candidates = files_below(check, folder);
    json_t *found = json_array();
    JSON_EACH(path, candidates) {
        if (glob_matches(glob, json_string_value(path)))
            json_array_append(found, path);
    }
    return found;
}

static json_t *matches_of(const struct check *check, const char *pattern)
{
    size_t root = strlen(check->context->workspace);
    if (fs_is_within(pattern, check->context->workspace) && pattern[root])
        pattern += root + 1;
    while (str_starts(pattern, "./"))
        pattern += 2;
    if (files_exist(check, pattern))
        return json_make("[o]", json_from_text(pattern));
    json_t *found = strpbrk(pattern, "*?[") ? globbed(check, pattern) : json_array();
    /* A plain name that is missing must not match some other file as an expression. */
    bool is_expression = strpbrk(pattern, "^$\\(|+") || strstr(pattern, ".*");
    if (json_array_size(found) || !is_expression)
        return found;
    AUTO_PATTERN struct pattern *expression = pattern_compile(pattern, NULL);
    AUTO_JSON json_t *all = expression ? files_below(check, ".") : NULL;
    JSON_EACH(path, all) {
        const char *name = basename(json_string_value(path));
        if (pattern_match(expression, name, strlen(name)))
            json_array_append(found, path);
    }
    return found;
}

json_t *files_matching(const struct check *check, const json_t *patterns)
{
    if (json_is_string(patterns))
        return matches_of(check, json_string_value(patterns));
    json_t *files = json_array();
    AUTO_JSON json_t *seen = json_object();
    JSON_EACH(pattern, patterns) {
        AUTO_JSON json_t *found = files_matching(check, pattern);
        JSON_EACH(path, found) {
            if (!json_get(seen, json_string_value(path)))
                json_array_append(files, path);
            json_put(seen, json_string_value(path), json_true());
        }
    }
    return files;
}

json_t *files_of(const struct check *check, const char *argument)
{
    AUTO_JSON json_t *patterns = check_list(check, argument);
    JSON_EACH(pattern, patterns) {
        AUTO_JSON json_t *found = files_matching(check, pattern);
        if (!json_array_size(found))
            return REFUSE_NULL(check, "No file of the workspace matches %s. Write it first.",
                               json_string_value(pattern));
    }
    return files_matching(check, patterns);
}

json_t *files_unread(const struct check *check, const json_t *files)
{
    json_t *unread = json_array();
    JSON_EACH(file, files) {
        if (!check->context->unattended &&
            !json_has_text(check->context->files_read, json_string_value(file)))
            json_array_append(unread, file);
    }
    return unread;
}

/* Opens a file as `*fd`, or says why checkers do not read it. */
static char *fault_of(const struct checker_context *context, const char *path, bool any_size,
                      int *fd)
{
    AUTO_FREE char *named = fs_join(context->workspace, path);
    struct stat status;
    if ((*fd = open(named, O_PATH | O_CLOEXEC)) < 0 || fstat(*fd, &status) != 0)
        return xasprintf("%s does not exist. Write it first.", path);
    AUTO_FREE char *real = fs_path_of(*fd);
    if (!real || !is_visible(context, real) || !S_ISREG(status.st_mode))
        return xasprintf("%s must be an ordinary file inside the workspace.", path);
    if (!any_size && status.st_size > FILES_MAX_BYTES)
        return xasprintf("%s is larger than the limit of %d MB.", path, FILES_MAX_BYTES >> 20);
    return NULL;
}

static bool read_opened(int fd, struct buf *out, struct error *err)
{
    AUTO_FREE char *held = xasprintf("/proc/self/fd/%d", fd);
    return fs_read(held, FILES_MAX_BYTES, out, err);
}

bool files_read(const struct checker_context *context, const char *path, struct buf *out,
                struct error *err)
{
    AUTO_CLOSE int fd = -1;
    AUTO_FREE char *fault = fault_of(context, path, false, &fd);
    return fault ? FAIL(err, E_ARGUMENT_ERROR, "%s", fault) : read_opened(fd, out, err);
}

int files_open(const struct checker_context *context, const char *path, struct error *err)
{
    AUTO_CLOSE int fd = -1;
    AUTO_FREE char *fault = fault_of(context, path, true, &fd),
                   *held = xasprintf("/proc/self/fd/%d", fd);
    int opened = fault ? -1 : open(held, O_RDONLY | O_CLOEXEC);
    if (opened < 0)
        error_set(err, E_ARGUMENT_ERROR, "%s", fault ?: "The file cannot be opened.");
    return opened;
}

bool files_read_bytes(const struct check *check, const char *path, struct buf *out,
                      struct error *err)
{
    AUTO_CLOSE int fd = -1;
    AUTO_FREE char *fault = fault_of(check->context, path, false, &fd);
    return fault ? REFUSE(check, "%s", fault) : read_opened(fd, out, err);
}

json_t *files_split_lines(const char *text)
{
    json_t *lines = json_array();
    while (*text) {
        size_t length = strcspn(text, "\r\n");
        json_array_append_new(lines, json_from_bytes(text, length));
        text += length;
        text += str_starts(text, "\r\n") ? 2 : *text != '\0';
    }
    return lines;
}

json_t *files_read_lines(const struct check *check, const char *path, struct error *err)
{
    AUTO_BUF(bytes);
    if (!files_read_bytes(check, path, &bytes, err))
        return NULL;
    const char *text = buf_text(&bytes);
    if (strlen(text) != bytes.length)
        return REFUSE_NULL(check, "%s holds NUL bytes. Save it as UTF-8 text.", path);
    return files_split_lines(text + (str_starts(text, "\xEF\xBB\xBF") ? 3 : 0));
}

json_t *files_ranges(const struct check *check, const char *text, size_t line_count)
{
    AUTO_JSON json_t *ranges = json_array();
    for (const char *at = text;; at++) {
        char *end;
        long long first = strtoll(at, &end, 10), last = first;
        end += strspn(end, " \t");
        if (*end == '-')
            last = strtoll(end + 1, &end, 10);
        at = end + strspn(end, " \t");
        if (first < 1 || last < first || (*at && *at != ','))
            return REFUSE_NULL(check, "'%.80s' is not a list of lines such as 3-5,9.", text);
        if ((size_t)last > line_count)
            return REFUSE_NULL(check, "line %lld is past the end; the file has %zu lines.", last,
                               line_count);
        json_array_append_new(ranges, json_make("[II]", first, last));
        if (!*at)
            return TAKE(ranges);
    }
}

bool files_check_citation(const struct check *check, const char *citation, struct error *err)
{
    const char *colon = strrchr(citation, ':');
    AUTO_FREE char *path = colon ? xstrndup(citation, colon - citation) : xstrdup(citation);
    if (!files_exist(check, path))
        return REFUSE(check, "%.200s is not a file of the workspace.", path);
    if (!colon)
        return true;
    AUTO_JSON json_t *lines = files_read_lines(check, path, err);
    AUTO_JSON json_t *ranges =
        lines ? files_ranges(check, colon + 1, json_array_size(lines)) : NULL;
    return ranges || check_locate(check, err, "%s:", path);
}
