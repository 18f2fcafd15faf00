#include "runs/inputs.h"

#include "base/config.h"
#include "base/fs.h"
#include "base/str.h"
#include "server/folders.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_LIST_BYTES (1 << 20)
#define MAX_LIST_DEPTH 64
#define BLANKS " \t\r\n"

bool runs_inputs_read(const struct caller *caller, const json_t *account, const char *real_path,
                      size_t limit, struct buf *out, struct error *err)
{
    AUTO_CLOSE int fd = folders_open(caller, account, real_path, O_RDONLY, err);
    struct stat status;
    if (fd < 0)
        return false;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || (size_t)status.st_size > limit)
        return FAIL(err, E_ARGUMENT_ERROR, "%s is not a plain file of at most %zu KB", real_path,
                    limit >> 10);
    ssize_t length = read(fd, buf_room(out, (size_t)status.st_size + 1), (size_t)status.st_size);
    buf_grew(out, length < 0 ? 0 : (size_t)length);
    return true;
}

/* The server's home is masked within any folder, and a workspace lies in it. */
static bool covers(const char *outer, const char *inner)
{
    return fs_is_within(inner, outer) &&
           fs_is_within(outer, config_home()) == fs_is_within(inner, config_home());
}

/* A folder takes the place of those within it, since a sandbox has room for only so many. */
static void show(json_t *inputs, const char *real)
{
    for (size_t i = json_array_size(inputs); i--;) {
        const char *shown = json_string_value(json_array_get(inputs, i));
        if (covers(shown, real))
            return;
        if (covers(real, shown))
            json_array_remove(inputs, i);
    }
    json_array_append_new(inputs, json_from_text(real));
}

static bool may_show(const struct caller *caller, const char *real)
{
    return !str_eq(real, "/") && folders_allow(caller, real, NULL);
}

/* Tools may read a file's folder too, for what it includes, if the caller may. */
static void show_with_folder(json_t *inputs, const struct caller *caller, const char *real)
{
    AUTO_FREE char *folder = fs_parent(real);
    show(inputs, fs_is_folder(real) || !may_show(caller, folder) ? real : folder);
}

json_t *runs_inputs_add(json_t *inputs, const struct caller *caller, const char *base,
                        json_t *value, struct error *err)
{
    if (json_is_array(value) || json_is_object(value)) {
        AUTO_JSON json_t *copy = json_copy(value);
        JSON_EACH(item, value)
            if (json_array_set_new(copy, item_index,
                                   runs_inputs_add(inputs, caller, base, item, err)) != 0)
                return NULL;
        JSON_EACH_PAIR(key, member, value)
            if (json_object_set_new(copy, key, runs_inputs_add(inputs, caller, base, member, err)))
                return NULL;
        return TAKE(copy);
    }
    if (!json_is_string(value))
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "a file is named by a string");
    AUTO_FREE char *path = folders_resolve(caller, base, json_string_value(value), err);
    if (!path)
        return NULL;
    if (!fs_exists(path))
        return FAIL_NULL(err, E_NOT_FOUND, "%s does not exist", path);
    show_with_folder(inputs, caller, path);
    return json_from_text(path);
}

/* The adapter reads a list and judges it. Here it is only searched for words that name a file, so
 * that the adapter finds all that the caller would. */
struct search {
    json_t *inputs;
    const struct caller *caller;
    const json_t *account;
    const char *base;
    json_t *lists; /* those that were searched */
    size_t bytes, depth;
    struct error *err;
};

/* The tool follows the path as it is written, so it must also see each folder that holds a link on
 * the way, or that a ".." leaves. */
static void show_the_way(const struct search *search, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        AUTO_FREE char *next = xstrndup(path, strchrnul(slash + 1, '/') - path);
        struct stat status;
        if (!str_ends(next, "/..") && (lstat(next, &status) != 0 || !S_ISLNK(status.st_mode)))
            continue;
        AUTO_FREE char *folder = xstrndup(path, slash - path), *real = fs_resolve(folder);
        if (may_show(search->caller, real))
            show(search->inputs, real);
    }
}

static bool search_list(struct search *search, const char *list);

static bool follow(struct search *search, const char *list, const char *name, bool is_list)
{
    AUTO_FREE char *own_folder = fs_parent(list);
    const char *const folders[] = {search->base, own_folder};
    for (size_t i = 0; *name && i < COUNT(folders); i++) {
        AUTO_FREE char *path = fs_join(folders[i], name), *real = realpath(path, NULL);
        if (!real || !may_show(search->caller, real))
            continue;
        show_with_folder(search->inputs, search->caller, real);
        show_the_way(search, path);
        if (is_list && !search_list(search, path))
            return false;
    }
    return true;
}

/* The next word outside comments, without its quotes, or NULL at the end. */
static char *next_word(const char **text)
{
    for (const char *end;; *text = end) {
        *text += strspn(*text, BLANKS);
        if (**text == '#' || str_starts(*text, "//"))
            end = strchrnul(*text, '\n');
        else if (str_starts(*text, "/*") && (end = strstr(*text + 2, "*/")))
            end += 2;
        else
            break;
    }
    if (!**text)
        return NULL;
    AUTO_BUF(word);
    for (bool quoted = false; **text && !strchr(quoted ? "\n" : BLANKS, **text); ++*text) {
        if (**text == '"')
            quoted = !quoted;
        else
            buf_putc(&word, **text);
    }
    return buf_take(&word);
}

static bool search_list(struct search *search, const char *list)
{
    AUTO_FREE char *real = fs_resolve(list);
    AUTO_BUF(text);
    if (json_get(search->lists, real))
        return true;
    json_object_set_new_nocheck(search->lists, real, json_true());
    if (++search->depth > MAX_LIST_DEPTH)
        return FAIL(search->err, E_ARGUMENT_ERROR, "%s: file lists are nested over %d deep", real,
                    MAX_LIST_DEPTH);
    if (!runs_inputs_read(search->caller, search->account, real, MAX_LIST_BYTES, &text,
                          search->err))
        return false;
    if ((search->bytes += text.length) > MAX_LIST_BYTES)
        return FAIL(search->err, E_ARGUMENT_ERROR, "the file lists are over 1 MB together");
    bool is_list = false, ok = true;
    const char *rest = str_without_mark(buf_text(&text));
    for (char *word; ok && (word = next_word(&rest)); free(word)) {
        char *folders = str_starts(word, "+incdir+") ? word + strlen("+incdir+") : NULL;
        if (!folders)
            ok = follow(search, list, str_starts(word, "-I") ? word + 2 : word, is_list);
        for (const char *folder; (folder = strsep(&folders, "+"));)
            follow(search, list, folder, false);
        is_list = str_eq(word, "-f") || str_eq(word, "-F");
    }
    search->depth--;
    return ok;
}

json_t *runs_inputs_add_list(json_t *inputs, const struct caller *caller, const char *base,
                             json_t *value, struct error *err)
{
    if (!json_is_string(value))
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "a file is named by a string");
    json_t *path = runs_inputs_add(inputs, caller, base, value, err);
    AUTO_FREE char *folder = fs_resolve(base);
    return path ? json_make("{so so}", "path", path, "folder", json_from_text(folder)) : NULL;
}

bool runs_inputs_add_listed(json_t *inputs, const struct caller *caller, const json_t *account,
                            const json_t *list, struct error *err)
{
    AUTO_JSON json_t *lists = json_object();
    struct search search = {inputs, caller,    account, json_get_text(list, "folder"),
                            lists,  .err = err};
    return search_list(&search, json_get_text(list, "path"));
}
