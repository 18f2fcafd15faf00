#include "agent_setup/project.h"

#include "base/digest.h"
#include "base/fs.h"
#include "base/str.h"
#include "base/text_file.h"

#include <sys/stat.h>
#include <unistd.h>

#define MAX_FILE_BYTES (16 << 20)
#define MARK "Written by hacoo agents sync "
#define OPENING "# hacoo's design team, down to the next comment."
#define MARK_DIGITS 12

static void report(struct project *project, const char *path, const char *action)
{
    json_array_append_new(project->files,
                          json_make("{so ss}", "path", json_from_text(path), "action", action));
}

/* Line ends do not count, since git on Windows changes them. */
static struct digest hash_of(const char *text, size_t length)
{
    AUTO_BUF(plain);
    for (const char *at = str_without_mark(text); at < text + length; at++)
        if (*at != '\r')
            buf_putc(&plain, *at);
    return digest_of_text(buf_text(&plain));
}

/* What follows the mark's line, or NULL unless the text above it is as we wrote it. */
static const char *users_part(const char *text)
{
    const char *mark = strstr(text, MARK), *line = mark;
    if (!mark)
        return NULL;
    while (line > text && line[-1] != '\n')
        line--;
    if (strncmp(mark + strlen(MARK), hash_of(text, (size_t)(line - text)).hex, MARK_DIGITS) != 0)
        return NULL;
    const char *end = strchrnul(mark, '\n');
    return *end ? end + 1 : end;
}

static bool read_if_there(const struct project *project, const char *path, struct buf *text,
                          struct error *err)
{
    AUTO_FREE char *file = fs_join(project->folder, path);
    return !fs_exists(file) || (fs_read(file, MAX_FILE_BYTES, text, err) &&
                                text_file_check(path, text->data, text->length, err));
}

/* A file that is a link stays one, and a file keeps its mode. */
static bool save(struct project *project, const char *path, const char *text, struct error *err)
{
    AUTO_FREE char *named = fs_join(project->folder, path), *file = fs_resolve(named);
    AUTO_FREE char *folder = fs_parent(file);
    struct stat old;
    mode_t mode = stat(file, &old) == 0 ? old.st_mode & 0777 : 0644;
    report(project, path, "written");
    return fs_make_folders(folder, 0755, err) && fs_replace(file, text, strlen(text), mode, err);
}

/* Replaces what follows the first `head` bytes of `old`. */
static bool write_from(struct project *project, const char *path, const struct buf *old,
                       size_t head, const char *text, struct error *err)
{
    const char *own = old->length > head ? users_part(old->data + head) : "";
    if (!own) {
        report(project, path, "kept");
        json_array_append_new(project->notes,
                              json_format("%s is yours or was edited, so it was kept; to have "
                                          "hacoo's, delete yours and sync again",
                                          path));
        return true;
    }
    bool is_markdown = str_ends(path, ".md");
    const char *comment = is_markdown ? "<!--" : str_ends(path, ".js") ? "//" : "#";
    AUTO_FREE char *whole = xasprintf(
        "%.*s%s%s " MARK "%.*s. It keeps what you add below.%s\n%s", (int)head, buf_text(old), text,
        comment, MARK_DIGITS, hash_of(text, strlen(text)).hex, is_markdown ? " -->" : "", own);
    if (!str_eq(whole, old->data))
        return save(project, path, whole, err);
    report(project, path, "unchanged");
    return true;
}

bool project_write(struct project *project, const char *path, const char *text, struct error *err)
{
    AUTO_BUF(old);
    return read_if_there(project, path, &old, err) && write_from(project, path, &old, 0, text, err);
}

bool project_write_part(struct project *project, const char *path, const char *text,
                        struct error *err)
{
    AUTO_BUF(old);
    if (!read_if_there(project, path, &old, err))
        return false;
    if (old.length && !str_ends(old.data, "\n"))
        buf_putc(&old, '\n');
    const char *opening = strstr(buf_text(&old), OPENING);
    AUTO_FREE char *part = xasprintf(OPENING "\n%s", text);
    return write_from(project, path, &old, opening ? (size_t)(opening - old.data) : old.length,
                      part, err);
}

void project_prune(struct project *project, const char *folder, const char *ending,
                   const json_t *wanted)
{
    AUTO_FREE char *place = fs_join(project->folder, folder);
    AUTO_JSON json_t *entries = fs_list(place);
    JSON_EACH(entry, entries) {
        const char *listed = json_string_value(entry);
        AUTO_FREE char *name =
            xstrndup(listed, *ending == '/' ? strlen(listed) : strcspn(listed, "."));
        AUTO_FREE char *path = xasprintf("%s/%s%s", folder, name, ending);
        AUTO_FREE char *file = fs_join(project->folder, path);
        AUTO_BUF(text);
        const char *own = !json_get(wanted, name) && read_if_there(project, path, &text, NULL)
                              ? users_part(buf_text(&text))
                              : NULL;
        if (own)
            report(project, path,
                   !own[strspn(own, " \r\n")] && unlink(file) == 0 ? "removed" : "kept");
    }
}

json_t *project_read_json(const struct project *project, const char *path, struct error *err)
{
    AUTO_BUF(file);
    if (!read_if_there(project, path, &file, err))
        return NULL;
    const char *text = str_without_mark(buf_text(&file));
    if (!text[strspn(text, " \t\r\n")])
        return json_object();
    AUTO_JSON json_t *value = json_parse(text, strlen(text), err);
    return json_is_object(value)
               ? TAKE(value)
               : FAIL_NULL(err, E_ARGUMENT_ERROR, "%s is not a plain JSON object%s%s", path,
                           value ? "" : ": ", value ? "" : err->message);
}

bool project_write_json(struct project *project, const char *path, const json_t *value,
                        struct error *err)
{
    AUTO_JSON json_t *old = project_read_json(project, path, err);
    AUTO_FREE char *before = json_pretty(old), *after = json_pretty(value);
    AUTO_FREE char *text = xasprintf("%s\n", after);
    if (!str_eq(before, after))
        return old && save(project, path, text, err);
    report(project, path, "unchanged");
    return true;
}

json_t *project_section(json_t *object, const char *key)
{
    if (!json_is_object(json_get(object, key)))
        json_put(object, key, json_object());
    return json_get(object, key);
}
