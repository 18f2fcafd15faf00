/* jansson, with the conveniences that the whole program uses. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#include <jansson.h>

#define JSON_MAX_DEPTH 64

#define AUTO_JSON CLEANUP(json_cleanup)
void json_cleanup(json_t **value);

/* Loops that declare their own variables. NULL counts as empty. */
#define JSON_EACH(item, array)                                                   \
    for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0) \
        for (json_t * item; (item = json_array_get(array, item##_index)); item##_index++)
#define JSON_EACH_PAIR(key, value, object)                                       \
    for (const char *key = "", *key##_once = key; key##_once; key##_once = NULL) \
        for (json_t *value = NULL, *value##_of = (json_t *)(object); value##_of; \
             value##_of = NULL)                                                  \
            json_object_foreach(value##_of, key, value)

/* Parses any JSON value. Refuses repeated keys and nesting past JSON_MAX_DEPTH. */
json_t *json_parse(const char *text, size_t length, struct error *err);

bool json_nests_too_deep(json_t *value);

/* Compact text, or indented for people. The caller frees it. */
char *json_text(const json_t *value);
char *json_pretty(const json_t *value);
void json_write(struct buf *out, const json_t *value);
/* The same, but a string goes without quotes or escapes. */
void json_write_plain(struct buf *out, const json_t *value);

/* json_pack() that cannot fail. Its "s" takes only valid UTF-8: pass other text as "o" through
 * json_from_text(). */
json_t *json_make(const char *format, ...) NONNULL_RESULT;
json_t *json_vmake(const char *format, va_list values) NONNULL_RESULT;

/* A string from bytes of any origin, repaired to valid UTF-8. A NULL `text` gives JSON null. */
json_t *json_from_bytes(const char *bytes, size_t length);
json_t *json_from_text(const char *text);
json_t *json_format(const char *format, ...) PRINTF(1, 2);
/* JSON null when the number is not finite. */
json_t *json_from_number(double number);

/* A member of the right type, or else NULL, the fallback or false. `object` may be NULL. */
const char *json_get_text(const json_t *object, const char *key);
const char *json_get_text_or(const json_t *object, const char *key, const char *fallback);
double json_get_number(const json_t *object, const char *key, double fallback);
json_int_t json_get_integer(const json_t *object, const char *key, json_int_t fallback);
bool json_get_flag(const json_t *object, const char *key);
/* The member, or NULL when it is absent or null. */
json_t *json_get(const json_t *object, const char *key);

/* Sets a member and takes over the reference. NULL stores JSON null. */
void json_put(json_t *object, const char *key, json_t *value);
void json_put_text(json_t *object, const char *key, const char *text);
/* Copies the named members, where present, from one object to another. The list ends in NULL. */
void json_copy_members(json_t *to, const json_t *from, ...) __attribute__((sentinel));
void json_drop_nulls(json_t *object);

/* A copy of `value` in which each string, at any depth, is replaced by what `map` makes of it. */
json_t *json_map_texts(json_t *value, json_t *(*map)(const char *text, const json_t *context),
                       const json_t *context);

/* Adds strings to an array, byte for byte, as a command's words need. The list ends in NULL. */
void json_add_words(json_t *array, ...) __attribute__((sentinel));
/* An array's strings and then a NULL, as exec wants them. The caller frees only the list. */
const char **json_to_words(const json_t *array);

bool json_has_text(const json_t *array, const char *text);
/* An array's strings, or an object's keys, with `separator` between them. */
char *json_join(const json_t *strings_or_object, const char *separator);
/* " Did you mean X?" for the nearest of an array's strings or an object's keys, else "". */
char *json_suggest(const json_t *strings_or_object, const char *word);
void json_sort(json_t *array, int (*compare)(const json_t *a, const json_t *b));
int json_compare_text(const json_t *a, const json_t *b);

/* {code, message}, and back. */
json_t *json_from_error(const struct error *err);
void json_to_error(const json_t *object, struct error *err);
