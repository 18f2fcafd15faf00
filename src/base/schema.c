#include "base/schema.h"

#include "base/pattern.h"
#include "base/str.h"
#include "base/yaml.h"

#include <math.h>

/* `path` is left at the place of the first fault. */
struct walk {
    struct buf path;
    struct error *err;
};

static bool check_value(struct walk *walk, const json_t *schema, json_t *value);

static bool PRINTF(2, 3) refuse(struct walk *walk, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *reason = xvasprintf(format, arguments);
    va_end(arguments);
    return FAIL(walk->err, E_ARGUMENT_ERROR, "%.200s %s",
                walk->path.length ? walk->path.data : "the value", reason);
}

static const char *type_name(const json_t *value)
{
    static const char *const names[] = {
        [JSON_OBJECT] = "object",   [JSON_ARRAY] = "array", [JSON_STRING] = "string",
        [JSON_INTEGER] = "integer", [JSON_REAL] = "number", [JSON_TRUE] = "boolean",
        [JSON_FALSE] = "boolean",   [JSON_NULL] = "null",
    };
    return names[json_typeof(value)];
}

static bool allows(const json_t *type, const char *name)
{
    return !type || str_eq(json_string_value(type), name) || json_has_text(type, name);
}

static bool check_type(struct walk *walk, const json_t *schema, const json_t *value)
{
    const json_t *type = json_get(schema, "type");
    if (allows(type, type_name(value)) || (json_is_integer(value) && allows(type, "number")))
        return true;
    AUTO_FREE char *wanted =
        json_is_array(type) ? json_join(type, " or ") : xstrdup(json_string_value(type));
    return refuse(walk, "must be of type %s, not %s%s", wanted, type_name(value),
                  json_is_number(value) && allows(type, "string") ? "; put it in quotes" : "");
}

static bool check_enum(struct walk *walk, const json_t *choices, const json_t *value)
{
    JSON_EACH(choice, choices)
        if (json_equal(choice, value))
            return true;
    AUTO_FREE char *list = json_join(choices, ", "), *given = json_text(value);
    return refuse(walk, "must be one of %s, not %.80s", list, given);
}

static bool check_range(struct walk *walk, const json_t *schema, const char *low_key,
                        const char *high_key, double amount, const char *unit)
{
    double low = json_get_number(schema, low_key, -INFINITY);
    double high = json_get_number(schema, high_key, INFINITY);
    if (amount < low)
        return refuse(walk, "must be at least %.15g%s, not %.15g", low, unit, amount);
    return amount <= high || refuse(walk, "must be at most %.15g%s, not %.15g", high, unit, amount);
}

static bool check_string(struct walk *walk, const json_t *schema, const json_t *value)
{
    size_t length = json_string_length(value);
    if (!check_range(walk, schema, "minLength", "maxLength", (double)length, " bytes long"))
        return false;
    const char *source = json_get_text(schema, "pattern");
    if (!source)
        return true;
    /* In a schema "^" and "$" mean the ends of the text, not of a line. */
    AUTO_FREE char *whole = xasprintf("(?-m)%s", source);
    AUTO_PATTERN struct pattern *pattern = pattern_compile(whole, walk->err);
    const char *text = json_string_value(value);
    return pattern && ((pattern_match(pattern, text, length) && !str_ends(text, "\n")) ||
                       refuse(walk, "must match %s", source));
}

/* Models and JavaScript clients send 5.0 for 5. Gives the integer, or NULL to leave the value. */
static json_t *as_integer(const json_t *schema, const json_t *value)
{
    const json_t *type = json_get(schema, "type");
    double number = json_real_value(value);
    bool wanted = json_is_real(value) && !allows(type, "number") && allows(type, "integer");
    return wanted && number == floor(number) && fabs(number) < 9e15
               ? json_integer((json_int_t)number)
               : NULL;
}

static bool check_array(struct walk *walk, const json_t *schema, json_t *array)
{
    if (!check_range(walk, schema, "minItems", "maxItems", (double)json_array_size(array),
                     " items long"))
        return false;
    const json_t *items = json_get(schema, "items");
    size_t mark = walk->path.length;
    for (size_t i = 0; items && i < json_array_size(array); i++) {
        json_t *integer = as_integer(items, json_array_get(array, i));
        if (integer)
            json_array_set_new(array, i, integer);
        buf_printf(&walk->path, "[%zu]", i);
        if (!check_value(walk, items, json_array_get(array, i)))
            return false;
        buf_truncate(&walk->path, mark);
    }
    return true;
}

static size_t enter_member(struct walk *walk, const char *key)
{
    size_t mark = walk->path.length;
    buf_puts(&walk->path, mark ? "." : "");
    buf_puts(&walk->path, key);
    return mark;
}

static bool check_member(struct walk *walk, const json_t *schema, json_t *object, const char *key)
{
    const json_t *properties = json_get(schema, "properties");
    const json_t *rule = json_get(properties, key);
    if (rule && !json_get(object, key)) {
        json_object_del(object, key);
        return true;
    }
    rule = rule ? rule : json_get(schema, "additionalProperties");
    if (properties && (!rule || json_is_false(rule))) {
        AUTO_FREE char *hint = json_suggest(properties, key), *known = json_join(properties, ", ");
        return refuse(walk, "is not known here.%s Known: %s", hint, *known ? known : "none");
    }
    json_t *integer = as_integer(rule, json_get(object, key));
    if (integer)
        json_put(object, key, integer);
    return !json_is_object(rule) || check_value(walk, rule, json_object_get(object, key));
}

static bool check_object(struct walk *walk, const json_t *schema, json_t *object)
{
    const char *name;
    json_t *member;
    void *next;
    json_object_foreach_safe(object, next, name, member) {
        size_t mark = enter_member(walk, name);
        if (!check_member(walk, schema, object, name))
            return false;
        buf_truncate(&walk->path, mark);
    }
    JSON_EACH_PAIR(key, rule, json_get(schema, "properties")) {
        if (json_object_get(object, key))
            continue;
        if (json_get_flag(rule, "required")) {
            enter_member(walk, key);
            return refuse(walk, "is required");
        }
        if (json_get(rule, "default"))
            json_put(object, key, json_deep_copy(json_get(rule, "default")));
    }
    return true;
}

static bool check_value(struct walk *walk, const json_t *schema, json_t *value)
{
    if (!check_type(walk, schema, value))
        return false;
    if (json_get(schema, "enum"))
        return check_enum(walk, json_get(schema, "enum"), value);
    if (json_is_number(value))
        return check_range(walk, schema, "minimum", "maximum", json_number_value(value), "");
    if (json_is_string(value))
        return check_string(walk, schema, value);
    if (json_is_array(value))
        return check_array(walk, schema, value);
    return !json_is_object(value) || check_object(walk, schema, value);
}

static bool finish_walk(struct walk *walk, bool ok, char **where)
{
    if (!ok && where)
        *where = buf_take(&walk->path);
    buf_free(&walk->path);
    return ok;
}

bool schema_check(const json_t *schema, json_t *value, char **where, struct error *err)
{
    struct walk walk = {.err = err};
    return finish_walk(&walk, check_value(&walk, schema, value), where);
}

json_t *schema_of_params(json_t *params)
{
    return json_make("{ss so}", "type", "object", "properties",
                     params ? json_incref(params) : json_object());
}

static const char schema_of_schemas[] =
    "type: object\n"
    "properties:\n"
    "  type: {type: [string, array], pattern: '^(string|integer|number|boolean|array|object)$',\n"
    "         items: {enum: [string, integer, number, boolean, array, object]}}\n"
    "  description: {type: string}\n"
    "  required: {type: boolean}\n"
    "  default: {}\n"
    "  enum: {type: array, minItems: 1}\n"
    "  minimum: {type: number}\n"
    "  maximum: {type: number}\n"
    "  minLength: {type: integer}\n"
    "  maxLength: {type: integer}\n"
    "  pattern: {type: string}\n"
    "  minItems: {type: integer}\n"
    "  maxItems: {type: integer}\n"
    "  items: {type: object}\n"
    "  properties: {type: object}\n"
    "  additionalProperties: {type: [object, boolean]}\n"
    "  file: {enum: [read, write]}\n"
    "  secret: {type: boolean}\n"
    "  needs: {enum: [script]}\n"
    "  deprecated: {type: string}\n";

static bool check_schema(struct walk *walk, const json_t *meta, json_t *schema);

static bool check_inner_schema(struct walk *walk, const json_t *meta, const char *key,
                               json_t *schema)
{
    size_t mark = enter_member(walk, key);
    if (!check_schema(walk, meta, schema))
        return false;
    buf_truncate(&walk->path, mark);
    return true;
}

static bool check_schema(struct walk *walk, const json_t *meta, json_t *schema)
{
    if (!check_value(walk, meta, schema))
        return false;
    const char *source = json_get_text(schema, "pattern");
    AUTO_PATTERN struct pattern *pattern = source ? pattern_compile(source, walk->err) : NULL;
    json_t *fallback = json_get(schema, "default"), *items = json_get(schema, "items");
    json_t *others = json_get(schema, "additionalProperties");
    if ((source && !pattern) || (items && !check_inner_schema(walk, meta, "items", items)) ||
        (json_is_object(others) && !check_inner_schema(walk, meta, "additionalProperties", others)))
        return false;
    size_t mark = enter_member(walk, "properties");
    JSON_EACH_PAIR(key, rule, json_get(schema, "properties"))
        if (!check_inner_schema(walk, meta, key, rule))
            return false;
    buf_truncate(&walk->path, mark);
    return !fallback || check_value(walk, schema, fallback);
}

bool schema_check_schema(json_t *schema, const char *path, char **where, struct error *err)
{
    static json_t *meta;
    if (!meta)
        meta = yaml_literal(schema_of_schemas);
    struct walk walk = {.err = err};
    buf_puts(&walk.path, path);
    return finish_walk(&walk, check_schema(&walk, meta, schema), where);
}

json_t *schema_to_standard(const json_t *schema)
{
    json_t *standard = json_object();
    json_copy_members(standard, schema, "type", "description", "enum", "default", "minimum",
                      "maximum", "minLength", "minItems", NULL);
    if (json_get(schema, "items"))
        json_put(standard, "items", schema_to_standard(json_get(schema, "items")));
    const json_t *others = json_get(schema, "additionalProperties");
    if (json_is_object(others))
        json_put(standard, "additionalProperties", schema_to_standard(others));
    if (!json_get(schema, "properties"))
        return standard;

    AUTO_JSON json_t *required = json_array();
    json_t *properties = json_object();
    JSON_EACH_PAIR(key, rule, json_get(schema, "properties")) {
        json_put(properties, key, schema_to_standard(rule));
        if (json_get_flag(rule, "required"))
            json_array_append_new(required, json_string(key));
    }
    json_put(standard, "properties", properties);
    if (json_array_size(required))
        json_object_set(standard, "required", required);
    return standard;
}

bool schema_check_file(const struct yaml *yaml, const char *schema_text, struct error *err)
{
    AUTO_JSON json_t *schema = yaml_literal(schema_text);
    AUTO_FREE char *where = NULL;
    return schema_check(schema, yaml->root, &where, err) || yaml_locate(yaml, where, err);
}
