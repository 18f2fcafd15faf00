#include "verify/checkers/check.h"

#include "base/digest.h"

#include <pthread.h>

struct check check_new(const struct checker_context *context, const json_t *args)
{
    json_t *result =
        json_make("{ss ss s{} sb}", "verdict", verdict_name(VERDICT_UNKNOWN), "message", "",
                  "metrics", "needs_human_check", json_get_flag(args, "need_human_check"));
    return (struct check){context, NULL, args, result, json_get(result, "metrics"), json_object()};
}

void check_free(struct check *check)
{
    json_decref(check->result);
    json_decref(check->variables);
}

void check_decide(const struct check *check, enum verdict verdict, const char *format, ...)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = xvasprintf(format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&lock);
    verdict_put(check->result, verdict);
    json_put_text(check->result, "message", message);
    pthread_mutex_unlock(&lock);
}

bool check_locate(const struct check *check, struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *place = xvasprintf(format, arguments);
    va_end(arguments);
    return err->code ? FAIL(err, err->code, "%s %s", place, err->message)
                     : REFUSE(check, "%s %s", place, json_get_text(check->result, "message"));
}

json_t *check_finish(const struct check *check, bool got_through, const struct error *err)
{
    if (!got_through && err->code)
        check_decide(check, VERDICT_UNKNOWN, "%s", err->message);
    else if (!got_through)
        verdict_put(check->result, verdict_worse(verdict_of(check->result), VERDICT_UNKNOWN));
    return json_incref(check->result);
}

void check_needs_human(struct check *check)
{
    json_put(check->result, "needs_human_check", json_true());
}

void check_progress(const struct check *check, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    if (check->context->progress)
        check->context->progress(check->context->listener, text);
}

char *check_id(char kind, const char *design, const char *what)
{
    AUTO_FREE char *key = xasprintf("%s %s", design, what);
    return xasprintf("%c-%.8s", kind, digest_of_text(key).hex);
}

bool check_is_waived(const struct check *check, const char *id, const char *what)
{
    const json_t *granted = json_get(check->context->waivers, id);
    const char *list = granted ? "waived" : "waivable";
    if (!json_get(check->result, list))
        json_put(check->result, list, json_array());
    json_t *entry = json_make("{ss so}", "id", id, "what", json_from_text(what));
    json_copy_members(entry, granted, "reason", "granted_by", NULL);
    json_array_append_new(json_get(check->result, list), entry);
    return granted;
}

char *check_describe_waived(const struct check *check)
{
    AUTO_BUF(text);
    JSON_EACH(entry, json_get(check->result, "waived"))
        buf_printf(&text, "\nWaived by %s: %s, %s. The reason: %.300s",
                   json_get_text_or(entry, "granted_by", "a person"), json_get_text(entry, "id"),
                   json_get_text(entry, "what"), json_get_text_or(entry, "reason", ""));
    return buf_take(&text);
}

json_t *check_list(const struct check *check, const char *name)
{
    json_t *value = json_get(check->args, name);
    if (!value)
        return json_array();
    return json_is_array(value) ? json_deep_copy(value) : json_make("[O]", value);
}

char *check_some(const json_t *strings, size_t most)
{
    AUTO_BUF(text);
    size_t count = json_array_size(strings);
    for (size_t i = 0; i < count && i < most; i++)
        buf_printf(&text, "%s%s", i ? ", " : "", json_string_value(json_array_get(strings, i)));
    if (count > most)
        buf_printf(&text, " and %zu more", count - most);
    return buf_take(&text);
}
