#include "verify/checkers/cache.h"

#include "base/clock.h"
#include "base/config.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/str.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Of each kind the latest used are kept, and so are all that a running check may still need. */
#define MOST_KEPT 32
#define IN_USE_SEC (6 * 3600)

char *cache_place(const char *kind, const char *key)
{
    AUTO_FREE char *folder = config_in_home("verify/cache");
    AUTO_FREE char *whole = xasprintf("%s %s", HACOO_VERSION, key);
    char *place = xasprintf("%s/%s/%.32s", folder, kind, digest_of_text(whole).hex);
    utimensat(AT_FDCWD, place, NULL, 0);
    return place;
}

char *cache_place_of_tool(const char *kind, const struct sandbox_spec *spec, const char *inputs)
{
    AUTO_BUF(key);
    buf_printf(&key, "%s\n%s\n%s", inputs, spec->setup ?: "", spec->image ?: "");
    JSON_EACH(entry, spec->argv) {
        const char *word = json_string_value(entry);
        struct stat status;
        buf_printf(&key, "\n%s", word);
        if (*word == '/' && stat(word, &status) == 0)
            buf_printf(&key, " %lld.%ld", (long long)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    }
    return cache_place(kind, key.data);
}

static int latest_first(const json_t *a, const json_t *b)
{
    double one = json_get_number(a, "used", 0), other = json_get_number(b, "used", 0);
    return (one < other) - (one > other);
}

static bool make_room(const char *place, struct error *err)
{
    AUTO_FREE char *folder = fs_parent(place);
    AUTO_JSON json_t *names = fs_list(folder), *entries = json_array();
    JSON_EACH(name, names) {
        AUTO_FREE char *path = fs_join(folder, json_string_value(name));
        struct stat status;
        if (stat(path, &status) == 0)
            json_array_append_new(
                entries, json_make("{sO sf}", "name", name, "used", (double)status.st_mtime));
    }
    json_sort(entries, latest_first);
    JSON_EACH(entry, entries) {
        AUTO_FREE char *path = fs_join(folder, json_get_text(entry, "name"));
        if (entry_index >= MOST_KEPT &&
            json_get_number(entry, "used", 0) < clock_wall() - IN_USE_SEC)
            fs_remove_tree(path);
    }
    return fs_make_folders(folder, 0700, err);
}

bool cache_keep(const char *folder, const char *place, struct error *err)
{
    return make_room(place, err) && (rename(folder, place) == 0 || fs_exists(place) ||
                                     FAIL(err, E_GATEWAY_ERROR, "cannot keep %s: %m", place));
}

json_t *cache_load(const char *place)
{
    return json_load_file(place, 0, NULL);
}

bool cache_save(const char *place, json_t *value, struct error *err)
{
    AUTO_FREE char *text = json_text(value);
    json_decref(value);
    return make_room(place, err) && fs_replace(place, text, strlen(text), 0600, err);
}
