#include "base/json.h"

#include "base/str.h"

#include <math.h>

#define DUMP_FLAGS (JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

__attribute__((constructor)) static void json_abort_without_memory(void)
{
    json_set_alloc_funcs(xmalloc, free);
}

void json_cleanup(json_t **value)
{
    json_decref(*value);
}

static bool nests_deeper(json_t *value, int levels)
{
    if (!json_is_array(value) && !json_is_object(value))
        return false;
    if (levels == 0)
        return true;
    JSON_EACH(item, value)
        if (nests_deeper(item, levels - 1))
            return true;
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        if (nests_deeper(json_object_iter_value(at), levels - 1))
            return true;
    return false;
}

bool json_nests_too_deep(json_t *value)
{
    return nests_deeper(value, JSON_MAX_DEPTH);
}

json_t *json_parse(const char *text, size_t length, struct error *err)
{
    json_error_t fault;
    AUTO_JSON json_t *value =
        json_loadb(text ? text : "", length, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &fault);
    if (!value && json_error_code(&fault) == json_error_null_character)
        return FAIL_NULL(err, E_PROTOCOL_ERROR, "a string holds \\u0000; send bytes as base64");
    if (!value && json_error_code(&fault) != json_error_stack_overflow)
        return FAIL_NULL(err, E_PROTOCOL_ERROR, "invalid JSON at line %d, column %d: %s",
                         fault.line, fault.column, fault.text);
    if (!value || json_nests_too_deep(value))
        return FAIL_NULL(err, E_PROTOCOL_ERROR, "JSON is nested deeper than the limit of %d levels",
                         JSON_MAX_DEPTH);
    return TAKE(value);
}

static int add_to_buf(const char *bytes, size_t length, void *out)
{
    buf_add(out, bytes, length);
    return 0;
}

void json_write(struct buf *out, const json_t *value)
{
    json_dump_callback(value ? value : json_null(), add_to_buf, out, DUMP_FLAGS | JSON_COMPACT);
}

void json_write_plain(struct buf *out, const json_t *value)
{
    if (json_is_string(value))
        buf_puts(out, json_string_value(value));
    else
        json_write(out, value);
}

char *json_text(const json_t *value)
{
    struct buf out = {0};
    json_write(&out, value);
    return buf_take(&out);
}

char *json_pretty(const json_t *value)
{
    return mem_check(json_dumps(value ? value : json_null(), DUMP_FLAGS | JSON_INDENT(2)));
}

json_t *json_vmake(const char *format, va_list values)
{
    json_error_t fault;
    json_t *value = json_vpack_ex(&fault, 0, format, values);
    if (!value) {
        fprintf(stderr, "hacoo: cannot build JSON \"%s\": %s\n", format, fault.text);
        abort();
    }
    return value;
}

json_t *json_make(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    json_t *value = json_vmake(format, values);
    va_end(values);
    return value;
}

json_t *json_from_bytes(const char *bytes, size_t length)
{
    AUTO_BUF(clean);
    str_add_utf8(&clean, bytes, length);
    return json_stringn_nocheck(buf_text(&clean), clean.length);
}

json_t *json_from_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *valid = json_string(text);
    return valid ? valid : json_from_bytes(text, strlen(text));
}

json_t *json_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return json_from_text(text);
}

json_t *json_from_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *json_get(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

const char *json_get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

const char *json_get_text_or(const json_t *object, const char *key, const char *fallback)
{
    const char *text = json_get_text(object, key);
    return text ? text : fallback;
}

double json_get_number(const json_t *object, const char *key, double fallback)
{
    json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : fallback;
}

json_int_t json_get_integer(const json_t *object, const char *key, json_int_t fallback)
{
    json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? json_integer_value(value) : fallback;
}

bool json_get_flag(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_true(value);
}

void json_put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value ? value : json_null());
}

void json_put_text(json_t *object, const char *key, const char *text)
{
    json_put(object, key, json_from_text(text));
}

void json_copy_members(json_t *to, const json_t *from, ...)
{
    va_list keys;
    va_start(keys, from);
    for (const char *key; (key = va_arg(keys, const char *));)
        json_object_set(to, key, json_object_get(from, key));
    va_end(keys);
}

json_t *json_map_texts(json_t *value, json_t *(*map)(const char *text, const json_t *context),
                       const json_t *context)
{
    if (json_is_string(value))
        return map(json_string_value(value), context);
    json_t *copy = json_copy(value);
    JSON_EACH(item, value)
        json_array_set_new(copy, item_index, json_map_texts(item, map, context));
    JSON_EACH_PAIR(key, member, value)
        json_put(copy, key, json_map_texts(member, map, context));
    return copy;
}

void json_add_words(json_t *array, ...)
{
    va_list list;
    va_start(list, array);
    for (const char *word; (word = va_arg(list, const char *));)
        json_array_append_new(array, json_string_nocheck(word));
    va_end(list);
}

const char **json_to_words(const json_t *array)
{
    const char **words = xcalloc(json_array_size(array) + 1, sizeof *words);
    JSON_EACH(item, array)
        words[item_index] = json_string_value(item);
    return words;
}

bool json_has_text(const json_t *array, const char *text)
{
    JSON_EACH(item, array)
        if (str_eq(json_string_value(item), text))
            return true;
    return false;
}

static json_t *words_of(const json_t *strings_or_object)
{
    json_t *words = json_array();
    json_array_extend(words, (json_t *)strings_or_object);
    JSON_EACH_PAIR(key, value, strings_or_object)
        json_array_append_new(words, json_string(key));
    return words;
}

char *json_join(const json_t *strings_or_object, const char *separator)
{
    AUTO_JSON json_t *words = words_of(strings_or_object);
    struct buf out = {0};
    JSON_EACH(word, words) {
        buf_puts(&out, word_index ? separator : "");
        json_write_plain(&out, word);
    }
    return buf_take(&out);
}

char *json_suggest(const json_t *strings_or_object, const char *word)
{
    AUTO_JSON json_t *words = words_of(strings_or_object);
    const char *best = NULL;
    size_t length = strlen(word), bound = length > 64 ? 0 : length / 4 + 2;
    JSON_EACH(item, words) {
        const char *known = json_string_value(item);
        size_t distance = known && bound ? str_distance(word, known) : bound;
        if (distance < bound) {
            bound = distance;
            best = known;
        }
    }
    return best ? xasprintf(" Did you mean %s?", best) : xstrdup("");
}

struct ordering {
    int (*compare)(const json_t *a, const json_t *b);
};

static int compare_items(const void *a, const void *b, void *ordering)
{
    return ((struct ordering *)ordering)->compare(*(json_t *const *)a, *(json_t *const *)b);
}

void json_sort(json_t *array, int (*compare)(const json_t *a, const json_t *b))
{
    size_t count = json_array_size(array);
    AUTO_FREE json_t **items = xcalloc(count, sizeof *items);
    JSON_EACH(item, array)
        items[item_index] = json_incref(item);
    qsort_r(items, count, sizeof *items, compare_items, &(struct ordering){compare});
    for (size_t i = 0; i < count; i++)
        json_array_set_new(array, i, items[i]);
}

int json_compare_text(const json_t *a, const json_t *b)
{
    return strcmp(json_string_value(a), json_string_value(b));
}

json_t *json_from_error(const struct error *err)
{
    return json_make("{ss so}", "code", error_code_name(err->code), "message",
                     json_from_text(err->message));
}

void json_to_error(const json_t *object, struct error *err)
{
    error_set(err, error_code_parse(json_get_text(object, "code")), "%s",
              json_get_text_or(object, "message", "no reason was given"));
}

void json_drop_nulls(json_t *object)
{
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe(object, next, key, value)
        if (json_is_null(value))
            json_object_del(object, key);
}
