#include "report/declared.h"

#include "base/pattern.h"
#include "base/str.h"

#include <utlist.h>

enum role {
    ROLE_VERSION,
    ROLE_ERRORS,
    ROLE_WARNINGS,
    ROLE_PASS,
    ROLE_FAIL,
    ROLE_METRICS,
    ROLE_VIOLATIONS
};

static const char *const role_names[] = {"version", "errors",  "warnings",  "pass",
                                         "fail",    "metrics", "violations"};

struct entry {
    enum role role;
    char *name; /* of the metric or the type of violation */
    struct pattern *pattern;
    json_t *group_names;
    struct entry *next;
};

struct declared {
    char *kind;
    struct entry *entries;
};

static json_t *group_names(const char *source)
{
    json_t *names = json_array();
    for (const char *at = source; (at = strstr(at, "(?")); at++) {
        struct match name;
        if (text_match(text_of(at), "(?<%w>", &name) || text_match(text_of(at), "(?P<%w>", &name))
            json_array_append_new(names, json_from_bytes(name.text[0].start, name.text[0].length));
    }
    return names;
}

static bool add_entry(struct declared *declared, enum role role, const char *name,
                      const json_t *source, struct error *err)
{
    if (!json_is_string(source))
        return FAIL(err, E_ARGUMENT_ERROR, "a pattern under '%s' is not text; quote it",
                    role_names[role]);
    struct pattern *pattern = pattern_compile(json_string_value(source), err);
    if (!pattern)
        return false;
    struct entry *entry = NEW(struct entry);
    *entry = (struct entry){role, xstrdup(name), pattern, group_names(json_string_value(source))};
    LL_APPEND(declared->entries, entry);
    return true;
}

static bool add_member(struct declared *declared, const char *key, json_t *value, struct error *err)
{
    if (str_eq(key, "kind")) {
        str_set(&declared->kind, json_string_value(value));
        return true;
    }
    enum role role = 0;
    while (role < COUNT(role_names) && !str_eq(key, role_names[role]))
        role++;
    if (role == COUNT(role_names))
        return FAIL(err, E_ARGUMENT_ERROR,
                    "'%s' is not a kind of pattern; use version, errors, warnings, pass, fail, "
                    "metrics or violations",
                    key);
    if (json_is_object(value) != (role >= ROLE_METRICS))
        return FAIL(err, E_ARGUMENT_ERROR, "'%s' must be %s", key,
                    role >= ROLE_METRICS ? "a map from names to patterns" : "a list of patterns");
    if (!json_is_object(value) && !json_is_array(value))
        return add_entry(declared, role, key, value, err);
    JSON_EACH(source, value)
        if (!add_entry(declared, role, key, source, err))
            return false;
    JSON_EACH_PAIR(name, source, value)
        if (!add_entry(declared, role, name, source, err))
            return false;
    return true;
}

struct declared *declared_compile(const json_t *patterns, struct error *err)
{
    if (!json_is_object(patterns))
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "patterns must be a map, such as {errors: [...]}");
    struct declared *declared = NEW(struct declared);
    JSON_EACH_PAIR(key, value, patterns) {
        if (!add_member(declared, key, value, err)) {
            declared_free(declared);
            return NULL;
        }
    }
    return declared;
}

static json_t *typed(const char *text)
{
    double number = text_number(text_of(text));
    if (!isfinite(number))
        return json_from_text(text);
    bool is_whole = !strpbrk(text, ".eE") && fabs(number) < 1e15;
    return is_whole ? json_integer((json_int_t)number) : json_real(number);
}

static void add_violation(struct reading *reading, const struct entry *entry, struct text line)
{
    AUTO_FREE char *rule = pattern_named_group(entry->pattern, "rule");
    json_t *violation = report_check_add(&reading->checks[CHECK_DECLARED],
                                         text_of(rule ? rule : entry->name), RANK_IN_TURN, 1);
    if (!violation)
        return;
    JSON_EACH(name, entry->group_names) {
        AUTO_FREE char *value = pattern_named_group(entry->pattern, json_string_value(name));
        if (value)
            json_put(violation, json_string_value(name), typed(value));
    }
    if (!json_array_size(entry->group_names))
        text_put(violation, "detail", line);
    json_put_text(violation, "type", entry->name);
}

static void apply(struct reading *reading, const struct entry *entry, struct text line)
{
    AUTO_FREE char *value = pattern_group(entry->pattern, 1);
    if (entry->role == ROLE_VERSION && value)
        reading_set_version(reading, text_of(value));
    else if (entry->role == ROLE_METRICS && value)
        json_put(reading->metrics, entry->name, typed(value));
    else if (entry->role == ROLE_ERRORS)
        reading_error(reading, line);
    else if (entry->role == ROLE_WARNINGS)
        reading_warning(reading, line);
    else if (entry->role == ROLE_PASS)
        report_check_conclude(&reading->checks[CHECK_DECLARED], 0);
    else if (entry->role == ROLE_FAIL)
        report_check_conclude(&reading->checks[CHECK_DECLARED], 1);
    else if (entry->role == ROLE_VIOLATIONS)
        add_violation(reading, entry, line);
}

bool declared_read(struct declared *declared, struct reading *reading, struct text line)
{
    bool is_message = false;
    for (const struct entry *entry = declared->entries; entry; entry = entry->next) {
        bool finds_messages = entry->role == ROLE_ERRORS || entry->role == ROLE_WARNINGS;
        if ((finds_messages && is_message) ||
            !pattern_match(entry->pattern, line.start, line.length))
            continue;
        apply(reading, entry, line);
        is_message |= finds_messages;
    }
    return is_message;
}

void declared_finish(const struct declared *declared, struct reading *reading)
{
    if (declared->kind) {
        reading->kind = declared->kind;
        reading->is_log = false;
    }
    for (const struct entry *entry = declared->entries; entry; entry = entry->next)
        if (entry->role == ROLE_PASS)
            reading_check(reading, CHECK_DECLARED); /* its absence now forbids a pass */
}

void declared_free(struct declared *declared)
{
    if (!declared)
        return;
    struct entry *entry, *next;
    LL_FOREACH_SAFE(declared->entries, entry, next) {
        pattern_free(entry->pattern);
        json_decref(entry->group_names);
        free(entry->name);
        free(entry);
    }
    free(declared->kind);
    free(declared);
}
