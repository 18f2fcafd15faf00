/* Which names a stage uses, and through them which of a sweep's parameters it depends on. */
#include "flow/flow.h"

#include "base/str.h"

#include <ctype.h>

static void add_names_in(json_t *used, const json_t *names, const char *start, const char *end)
{
    for (const char *word = start, *after; word < end; word = after + 1) {
        for (after = word; isalnum((unsigned char)*after) || *after == '_';)
            after++;
        json_t *value = json_object_getn(names, word, (size_t)(after - word));
        if (value && (word == start || word[-1] != '.'))
            json_object_setn(used, word, (size_t)(after - word), value);
    }
}

static void add_names(json_t *used, const json_t *names, const char *key, const json_t *value)
{
    const char *text = json_string_value(value);
    bool is_expression = str_eq(key, "when") || str_eq(key, "until") || str_eq(key, "for_each") ||
                         str_eq(key, "require");
    const char *start = !text || is_expression ? text : strstr(text, "${");
    if (start)
        add_names_in(used, names, start, start + strlen(start));
    JSON_EACH(item, value)
        add_names(used, names, key, item);
    JSON_EACH_PAIR(inner, member, value)
        add_names(used, names, inner, member);
}

json_t *flow_names_used(struct position at, const json_t *stage)
{
    AUTO_JSON json_t *names = flow_names(at);
    json_t *used = json_object();
    add_names(used, names, NULL, stage);
    return used;
}

json_t *flow_varied_before(struct flow *flow, const json_t *used)
{
    json_t *varied = json_object();
    pthread_mutex_lock(&flow->lock);
    JSON_EACH_PAIR(name, value, used)
        json_object_update(varied, json_get(flow->varied, name));
    pthread_mutex_unlock(&flow->lock);
    return varied;
}

void flow_note_varied(struct position at, const json_t *stage)
{
    const json_t *swept = json_get(json_get(at.flow->run_spec, "sweep"), "varied");
    if (!swept)
        return;
    AUTO_JSON json_t *used = flow_names_used(at, stage);
    json_t *varied = flow_varied_before(at.flow, used);
    JSON_EACH_PAIR(name, value, swept)
        if (json_object_get(used, name) || json_get(used, "run"))
            json_object_set(varied, name, value);
    if (at.instance) {
        AUTO_SLOT(slot, at);
        json_object_update(varied, slot->varied);
        json_decref(slot->varied);
        slot->varied = json_copy(varied);
    }
    pthread_mutex_lock(&at.flow->lock);
    json_put(at.flow->varied, json_get_text(stage, "name"), varied);
    pthread_mutex_unlock(&at.flow->lock);
}
