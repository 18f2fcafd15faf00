#include "adapter/pdk.h"

#include "adapter/site.h"
#include "base/clock.h"
#include "base/config.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/str.h"
#include "sandbox/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#define TIMEOUT_SEC 300
#define MAX_ANSWER_BYTES (1 << 20)

/* A site with containers may name images only tool by tool. The reader runs in any of them. */
static json_t *reader_site(void)
{
    if (!limits_in_container(limits_read(config())) &&
        !limits_in_container(limits_read(json_get(config(), "sandbox"))))
        return NULL;
    json_t *image = json_get(json_get(config(), "sandbox"), "image");
    JSON_EACH_PAIR(name, tool, json_get(config(), "tools"))
        image = image ?: json_get(json_get(tool, "sandbox"), "image");
    return json_make("{s{sO*}}", "sandbox", "image", image);
}

json_t *pdk_reader_spec(struct error *err)
{
    AUTO_FREE char *program = fs_installed("hacoo-design");
    AUTO_JSON json_t *offline = json_make("{ss}", "network", "none"), *site = reader_site();
    AUTO_SPEC(spec) = site_sandbox("hacoo-design", program, site, offline, err);
    if (!spec)
        return NULL;
    /* A site without isolation can hold no such limit, and its flows must still run. */
    if (spec->limits.isolation == ISOLATION_NONE)
        spec->limits.network = NETWORK_DEFAULT;
    sandbox_spec_mount(spec, program, MOUNT_READ_ONLY);
    str_set(&spec->cwd, "/tmp");
    return sandbox_spec_write(spec);
}

static bool is_wanted(void *reader, UNUSED bool woken)
{
    return !*((const struct pdk_reader *)reader)->stopping;
}

json_t *pdk_read(const struct pdk_reader *reader, const json_t *words, struct error *err)
{
    AUTO_SPEC(own) = sandbox_spec_read(reader->spec);
    json_array_extend(own->argv, (json_t *)words);
    AUTO_CAPTURE(capture, .keep_last = MAX_ANSWER_BYTES, .deadline = clock_steady() + TIMEOUT_SEC,
                 .goes_on = is_wanted, .context = (void *)reader);
    AUTO_JSON json_t *end = sandbox_run(own, &capture, err);
    if (!end)
        return NULL;
    const char *line = capture_last_line(&capture);
    if (capture.ending == CAPTURE_STOPPED)
        return FAIL_NULL(err, E_CANCELLED, "the reading was stopped");
    if (capture.ending)
        return FAIL_NULL(err, E_TIMEOUT, "reading the kit took over %d s", TIMEOUT_SEC);
    return json_parse(line, strlen(line), NULL)
               ?: FAIL_NULL(err, E_ARGUMENT_ERROR, "%.2000s",
                            *line ? line : "hacoo-design was killed; it may need more memory");
}

/* Where the answer for these words is kept. NULL while a file is too fresh to be known again. */
static char *cache_path(const struct pdk_reader *reader, const json_t *words)
{
    AUTO_SPEC(own) = sandbox_spec_read(reader->spec);
    json_t *key = own->argv;
    json_array_extend(key, (json_t *)words);
    AUTO_BUF(text);
    JSON_EACH(word, key) {
        AUTO_FREE char *stamp =
            *json_string_value(word) == '/' ? fs_stamp(json_string_value(word)) : xstrdup("");
        if (!stamp)
            return NULL;
        buf_printf(&text, "%s %s\n", json_string_value(word), stamp);
    }
    buf_printf(&text, "%lld", json_get_integer(own->account, "uid", -1));
    return xasprintf("%s/" PDK_CACHE "/%s.json", config_home(), digest_of_text(text.data).hex);
}

/* An answer that rests on included files is not kept, since the words do not name those. */
static json_t *read_or_recall(const struct pdk_reader *reader, const json_t *words,
                              struct error *err)
{
    AUTO_FREE char *path = cache_path(reader, words);
    AUTO_BUF(text);
    if (path && fs_read(path, MAX_ANSWER_BYTES, &text, NULL)) {
        utimensat(AT_FDCWD, path, NULL, 0);
        return json_parse(text.data, text.length, err);
    }
    json_t *answer = pdk_read(reader, words, err);
    if (path && answer && !json_array_size(json_get(answer, "included"))) {
        AUTO_FREE char *folder = fs_parent(path);
        json_write(&text, answer);
        if (fs_make_folders(folder, 0700, NULL))
            fs_replace(path, text.data, text.length, 0600, NULL);
    }
    return answer;
}

static bool add_corner(json_t *words, const char *corner, const json_t *libraries,
                       struct error *err)
{
    const json_t *paths = json_get(libraries, corner);
    if (!paths) {
        AUTO_FREE char *names = json_join(libraries, ", ");
        return FAIL(err, E_NOT_FOUND, "it has no corner '%.80s' (it has: %s)", corner, names);
    }
    json_array_append_new(words, json_format("%s", corner + strspn(corner, "/")));
    JSON_EACH(path, paths) {
        if (!str_starts(json_string_value(path) ?: "", "/"))
            return FAIL(err, E_ARGUMENT_ERROR, "corner %s: a library must be an absolute path",
                        corner);
        if (!fs_exists(json_string_value(path)))
            return FAIL(err, E_NOT_FOUND, "the corner %s lacks the file %s", corner,
                        json_string_value(path));
        json_array_append(words, path);
    }
    return json_array_size(paths) ||
           FAIL(err, E_ARGUMENT_ERROR, "`libraries` has no list of files for the corner %s",
                corner);
}

json_t *pdk_check_libraries(const struct pdk_reader *reader, const json_t *pdk,
                            const json_t *corners, struct error *err)
{
    json_t *libraries = json_get(pdk, "libraries");
    AUTO_JSON json_t *words = json_array();
    JSON_EACH(pattern, json_get(json_get(pdk, "cells"), "dont_use"))
        json_array_append_new(words,
                              json_format("--dont-use=%s", json_string_value(pattern) ?: ""));
    json_array_append_new(words, json_string("check"));
    JSON_EACH(corner, corners)
        if (!add_corner(words, json_string_value(corner), libraries, err))
            return NULL;
    return read_or_recall(reader, words, err);
}

json_t *pdk_check_files(const struct pdk_reader *reader, const json_t *paths, struct error *err)
{
    AUTO_JSON json_t *words = json_make("[s]", "check");
    json_array_extend(words, (json_t *)paths);
    return read_or_recall(reader, words, err);
}

static bool check_paths(const char *key, const json_t *value, struct error *err)
{
    JSON_EACH(item, value)
        if (!check_paths(key, item, err))
            return false;
    JSON_EACH_PAIR(name, member, value)
        if (!check_paths(key, member, err))
            return false;
    const char *path = json_string_value(value);
    return !path || *path != '/' || fs_exists(path) ||
           FAIL(err, E_NOT_FOUND, "its `%s` names %s, which does not exist", key, path);
}

static const json_t *value_of(const json_t *pdk, const char *key)
{
    AUTO_FREE char *parts = xstrdup(key);
    const json_t *value = pdk;
    for (char *rest = parts, *part; (part = strsep(&rest, "."));)
        value = json_get(value, part);
    bool is_empty = (json_is_array(value) || json_is_object(value)) && !json_array_size(value) &&
                    !json_object_size(value);
    return is_empty ? NULL : value;
}

/* Of "a or b", the first that it has is the one that tools will use. */
static bool check_key(const json_t *pdk, const char *need, struct error *err)
{
    AUTO_FREE char *words = xstrdup(need);
    for (char *rest = words, *key; (key = strsep(&rest, " "));)
        if (value_of(pdk, key))
            return check_paths(key, value_of(pdk, key), err);
    return FAIL(err, E_NOT_FOUND,
                "it has no `%.80s`; add that to its PDK file, or do without the "
                "stage's tool",
                need);
}

json_t *pdk_corners(const json_t *pdk)
{
    json_t *libraries = json_get(pdk, "libraries"), *corners = json_array();
    const char *first = json_get_text(pdk, "default_corner");
    if (first)
        json_array_append_new(corners, json_string(first));
    JSON_EACH_PAIR(corner, paths, libraries)
        if (!str_eq(corner, first))
            json_array_append_new(corners, json_string(corner));
    return corners;
}

static bool check_corners(const struct pdk_reader *reader, const json_t *pdk, const json_t *corners,
                          bool synthesizes, struct error *err)
{
    if (!json_object_size(json_get(pdk, "libraries")))
        return FAIL(err, E_NOT_FOUND, "it has no `libraries`");
    AUTO_JSON json_t *answer = pdk_check_libraries(reader, pdk, corners, err);
    if (!answer && str_ends(err->message, strerror(ENOENT)))
        return FAIL(err, E_NOT_FOUND, "%s; tools see only what lies under its `mounts`",
                    err->message);
    const char *fault = synthesizes ? json_get_text(answer, "synthesis_fault") : NULL;
    return answer && (!fault || FAIL(err, E_ARGUMENT_ERROR, "%s", fault));
}

bool pdk_check(const struct pdk_reader *reader, const json_t *pdk, const json_t *needs,
               const json_t *corners, struct error *err)
{
    AUTO_JSON json_t *all = pdk_corners(pdk), *usual = json_make("[O*]", json_array_get(all, 0));
    JSON_EACH(item, needs) {
        const char *need = json_string_value(item);
        if (!(str_eq(need, "synthesis")   ? check_corners(reader, pdk, usual, true, err)
              : str_eq(need, "libraries") ? check_corners(reader, pdk, corners ?: all, false, err)
                                          : check_key(pdk, need, err)))
            return false;
    }
    return true;
}
