/* What place and route needs of a kit. Both layouts of kit state it as variables, so a table for
 * each says which variable gives which key of the description. */
#include "design_cli/kit.h"

#include "base/fs.h"
#include "base/str.h"

void kit_put(json_t *kit, const char *key, json_t *value)
{
    AUTO_FREE char *parts = xstrdup(key);
    json_t *owner = kit;
    char *rest = parts, *part = strsep(&rest, ".");
    for (; rest; part = strsep(&rest, ".")) {
        if (!json_get(owner, part))
            json_put(owner, part, json_object());
        owner = json_get(owner, part);
    }
    if (json_get(owner, part))
        json_decref(value);
    else
        json_put(owner, part, value);
}

static json_t *value_of(const char *word, enum fact_kind kind, const char *folder)
{
    double number;
    if (kind == FACT_NUMBER || kind == FACT_NUMBERS)
        return str_to_number(word, &number) ? json_real(number) : NULL;
    if (kind == FACT_NAME || kind == FACT_NAMES)
        return json_from_text(word);
    AUTO_FREE char *path = fs_join(folder, word);
    return fs_exists(path) && !fs_is_folder(path) ? json_from_text(path) : NULL;
}

void kit_add_facts(json_t *kit, const struct fact *facts, size_t count, const json_t *variables,
                   const char *folder)
{
    for (const struct fact *fact = facts; fact < facts + count; fact++) {
        AUTO_JSON json_t *values = json_array();
        JSON_EACH(word, json_get(variables, fact->variable))
            json_array_append_new(values, value_of(json_string_value(word), fact->kind, folder));
        bool is_list =
            fact->kind == FACT_NAMES || fact->kind == FACT_NUMBERS || fact->kind == FACT_FILES;
        if (json_array_size(values))
            kit_put(kit, fact->key, json_incref(is_list ? values : json_array_get(values, 0)));
    }
}
