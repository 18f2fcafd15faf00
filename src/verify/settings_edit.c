/* One change to the settings, such as stage[2].task or the insertion stage[2:0]. Each value's place
 * moves with it, so that a mistake is reported in the file that made it. */
#include "verify/settings.h"

#include "base/str.h"

#define BASE64 "@base64:"

static bool lies_at(const char *path, const char *prefix)
{
    return str_starts(path, prefix) && strchr(".[", path[strlen(prefix)]);
}

bool settings_locate(const struct settings *settings, const char *path, struct error *err)
{
    const char *nearest = "";
    JSON_EACH_PAIR(known, place, settings->places)
        if (lies_at(path, known) && strlen(known) > strlen(nearest))
            nearest = known;
    return FAIL(err, err->code, "%s: %s", json_get_text(settings->places, nearest), err->message);
}

void settings_copy_places(json_t *to, const char *renamed, const json_t *from, const char *prefix)
{
    JSON_EACH_PAIR(path, place, from) {
        AUTO_FREE char *moved =
            lies_at(path, prefix) ? xasprintf("%s%s", renamed, path + strlen(prefix)) : NULL;
        if (moved)
            json_object_set(to, moved, place);
    }
}

static void forget_places(json_t *places, const char *prefix)
{
    AUTO_JSON json_t *before = json_copy(places);
    JSON_EACH_PAIR(path, place, before)
        if (lies_at(path, prefix))
            json_object_del(places, path);
}

/* Puts `added` copies of `value` in the place of `removed` items. */
static void splice(json_t *places, const char *path, json_t *list, size_t first, size_t removed,
                   size_t added, const json_t *value)
{
    AUTO_JSON json_t *moved = json_object();
    for (size_t i = first; i < json_array_size(list); i++) {
        AUTO_FREE char *from = xasprintf("%s[%zu]", path, i);
        AUTO_FREE char *to = xasprintf("%s[%zu]", path, i + added - removed);
        if (i >= first + removed)
            settings_copy_places(moved, to, places, from);
        forget_places(places, from);
    }
    json_object_update(places, moved);
    while (removed--)
        json_array_remove(list, first);
    while (added--)
        json_array_insert_new(list, first, json_deep_copy(value));
}

/* `at` is the way to `parent`, and grows. A NULL `value` deletes. Maps on the way are made. */
static bool set_at(json_t *places, json_t *parent, struct buf *at, const char *path, json_t *value)
{
    if (*path == '[') {
        char *end;
        long size = (long)json_array_size(parent), index = strtol(path + 1, &end, 10);
        bool has_index = end > path + 1;
        long count = *end == ':' ? strtol(end + 1, &end, 10) : 1;
        index += index < 0 ? size : 0;
        if (!has_index || *end != ']' || end[-1] == ':' || !json_is_array(parent) || index < 0 ||
            count < 0 || count > size - index || (end[1] && count != 1))
            return false;
        if (!end[1])
            splice(places, buf_text(at), parent, index, count, value ? count ?: 1 : 0, value);
        buf_printf(at, "[%ld]", index);
        return !end[1] || set_at(places, json_array_get(parent, index), at, end + 1, value);
    }
    path += *path == '.';
    size_t length = strcspn(path, ".[");
    AUTO_FREE char *key = xstrndup(path, length);
    if (!length || !json_is_object(parent))
        return false;
    buf_printf(at, "%s%s", at->length ? "." : "", key);
    if (path[length] && !json_get(parent, key))
        json_put(parent, key, json_object());
    json_t *old = json_get(parent, key);
    if (path[length])
        return set_at(places, old, at, path + length, value);
    if (json_is_array(old) && str_starts(json_string_value(value), "+")) {
        buf_printf(at, "[%zu]", json_array_size(old));
        return json_array_append_new(old, json_from_text(json_string_value(value) + 1)) == 0;
    }
    forget_places(places, buf_text(at));
    return (value ? json_object_set(parent, key, value) : json_object_del(parent, key)) == 0;
}

static json_t *decode(json_t *value, struct error *err)
{
    const char *text = json_string_value(value);
    AUTO_BUF(plain);
    if (!text)
        return json_deep_copy(value);
    if (!str_starts(text, BASE64))
        for (; *text; text += str_starts(text, "@@") ? 2 : 1)
            buf_putc(&plain, *text);
    else if (!str_add_unbase64(&plain, text + strlen(BASE64), strlen(text) - strlen(BASE64)))
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "what follows " BASE64 " is not base64");
    return json_from_bytes(buf_text(&plain), plain.length);
}

bool settings_edit(struct settings *settings, const char *path, json_t *value, const json_t *places,
                   struct error *err)
{
    bool deletes = str_eq(json_string_value(value), "@delete");
    AUTO_JSON json_t *plain = deletes ? NULL : decode(value, err);
    AUTO_BUF(at);
    if (!deletes && !plain)
        return false;
    if (!set_at(settings->places, settings->root, &at, path, plain))
        return FAIL(err, E_ARGUMENT_ERROR, "the settings have no place '%s'", path);
    if (!deletes)
        settings_copy_places(settings->places, buf_text(&at), places, path);
    return true;
}
