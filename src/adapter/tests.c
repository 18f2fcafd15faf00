#include "adapter/tests.h"

#include "base/fs.h"
#include "base/schema.h"
#include "base/str.h"
#include "base/yaml.h"

#include <math.h>

static const char tests_schema[] = "type: object\n"
                                   "properties:\n"
                                   "  pdks: {type: object, default: {}}\n"
                                   "  calls:\n"
                                   "    type: array\n"
                                   "    required: true\n"
                                   "    items:\n"
                                   "      type: object\n"
                                   "      properties:\n"
                                   "        about: {type: string}\n"
                                   "        method: {type: string, required: true}\n"
                                   "        tool: {type: string}\n"
                                   "        arguments: {type: object, default: {}}\n"
                                   "        expect: {}\n"
                                   "        within: {type: number, minimum: 0}\n"
                                   "        error: {type: string}\n"
                                   "        says: {type: string}\n";

static json_t *with_folder(const char *text, const json_t *folders)
{
    JSON_EACH_PAIR(word, folder, folders)
        if (str_starts(text, word))
            return json_format("%s%s", json_string_value(folder), text + strlen(word));
    return json_from_text(text);
}

json_t *tests_read(const json_t *adapter, const char *name, struct error *err)
{
    AUTO_FREE char *path = fs_join(json_get_text(adapter, "folder"), name);
    AUTO_YAML(file);
    if (!fs_exists(path))
        return json_object();
    if (!yaml_read_file(&file, path, err) || !schema_check_file(&file, tests_schema, err))
        return NULL;
    AUTO_FREE char *library = fs_installed("adapters/lib");
    AUTO_JSON json_t *folders = json_make("{sO so}", "{folder}", json_get(adapter, "folder"),
                                          "{lib}", json_from_text(library));
    return json_map_texts(file.root, with_folder, folders);
}

/* An object may have members that are not expected; all else must be equal. */
static char *difference(const char *place, const json_t *expected, const json_t *found,
                        double within)
{
    bool is_alike = found && json_typeof(expected) == json_typeof(found) &&
                    json_array_size(expected) == json_array_size(found);
    char *inner = NULL;
    JSON_EACH(item, is_alike ? expected : NULL) {
        AUTO_FREE char *below = xasprintf("%s[%zu]", place, item_index);
        inner = inner ?: difference(below, item, json_array_get(found, item_index), within);
    }
    JSON_EACH_PAIR(key, member, is_alike ? expected : NULL) {
        AUTO_FREE char *below = xasprintf("%s%s%s", place, *place ? "." : "", key);
        inner = inner ?: difference(below, member, json_object_get(found, key), within);
    }
    if (is_alike && (json_is_array(expected) || json_is_object(expected)))
        return inner;
    if (json_is_number(expected) && json_is_number(found)
            ? fabs(json_number_value(expected) - json_number_value(found)) <= within
            : json_equal(expected, found))
        return NULL;
    AUTO_FREE char *wanted = json_text(expected), *got = found ? json_text(found) : NULL;
    return xasprintf("expected %s%s%s, but got %.2000s", place, *place ? " " : "", wanted,
                     got ?: "none");
}

char *tests_difference(const json_t *call, const json_t *data, const struct error *failure)
{
    const char *code = json_get_text(call, "error"), *words = json_get_text(call, "says");
    const json_t *expected = json_get(call, "expect");
    bool should_fail = code || words;
    if (data && !should_fail)
        return expected ? difference("", expected, data, json_get_number(call, "within", 0)) : NULL;
    if (!data && should_fail && (!code || str_eq(code, error_code_name(failure->code))) &&
        strstr(failure->message, words ?: ""))
        return NULL;
    AUTO_FREE char *got =
        data ? json_text(data)
             : xasprintf("%s: %s", error_code_name(failure->code), failure->message);
    return xasprintf("expected %s%s%s, but got %.2000s",
                     should_fail ? code ?: "an error" : "an answer", words ? " that says " : "",
                     words ?: "", got);
}
