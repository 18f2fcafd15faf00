#include "keeper/loaded.h"

#include "base/str.h"
#include "keeper/call.h"
#include "keeper/files.h"

#define MAX_NAMED 5

/* {path: {node, method}} for the last reading of each file and link that still counts. */
static void add_step(const json_t *spec, json_t *loaded, const json_t *step)
{
    const json_t *replaced = json_get(call_method(spec, step), "replaces");
    AUTO_JSON json_t *before =
        replaced && !json_get_flag(step, "failed") ? json_copy(loaded) : NULL;
    JSON_EACH_PAIR(path, entry, before)
        if (json_has_text(replaced, json_get_text_or(entry, "method", "")))
            json_object_del(loaded, path);
    JSON_EACH_PAIR(path, node, json_get_flag(step, "failed") ? NULL : json_get(step, "files"))
        if ((json_get_flag(node, "named") && json_get(node, "hash")) || files_is(node, "link"))
            json_put(loaded, path,
                     json_make("{sO sO?}", "node", node, "method", json_get(step, "method")));
}

static void catch_up(const json_t *spec, const struct history *history, const char *state,
                     json_t *memory)
{
    const char *known = json_get_text(memory, "state");
    if (str_eq(known, state))
        return;
    const json_t *last = history_step(history, state);
    if (str_eq(json_get_text(last, "parent"), known)) {
        add_step(spec, json_get(memory, "loaded"), last);
    } else {
        AUTO_JSON json_t *steps = history_steps_to(history, state);
        json_put(memory, "loaded", json_object());
        for (size_t left = json_array_size(steps); left; left--)
            add_step(spec, json_get(memory, "loaded"), json_array_get(steps, left - 1));
    }
    json_put_text(memory, "state", state);
}

/* This runs after every call, so a file is read again only when its stamp is new. */
static bool has_changed(const json_t *spec, const char *path, json_t *entry)
{
    struct stat status;
    AUTO_JSON json_t *stamp = lstat(path, &status) == 0 ? files_stamp(&status) : json_string("-");
    if (!json_string_length(stamp) || !json_equal(stamp, json_get(entry, "stamp"))) {
        json_object_set(entry, "stamp", stamp);
        json_put(entry, "changed",
                 json_boolean(!files_unchanged(json_get(spec, "visibility"), path,
                                               json_get(entry, "node"))));
    }
    return json_get_flag(entry, "changed");
}

void loaded_warn(const json_t *spec, const struct history *history, const char *state,
                 json_t **memory, json_t *warnings)
{
    if (!*memory)
        *memory = json_make("{ss s{}}", "state", "", "loaded");
    catch_up(spec, history, state, *memory);
    AUTO_BUF(names);
    size_t count = 0;
    JSON_EACH_PAIR(path, entry, json_get(*memory, "loaded"))
        if (has_changed(spec, path, entry) && ++count <= MAX_NAMED)
            buf_printf(&names, "%s%s", count > 1 ? ", " : "", path);
    if (count > MAX_NAMED)
        buf_printf(&names, " and %zu more", count - MAX_NAMED);
    if (count)
        json_array_append_new(
            warnings, json_format("%s %s changed on disk; the instance still holds what it read",
                                  names.data, count > 1 ? "have" : "has"));
}
