#include "gateway/call_audit.h"

#include "base/str.h"
#include "gateway/auth_file.h"
#include "gateway/reach.h"
#include "gateway/tokens.h"
#include "server/audit.h"
#include "server/metrics.h"

/* Room for a long script. A refused call gets less, since anyone can send those. */
#define ARGUMENT_BYTES (32 << 10)
#define REFUSED_BYTES 1024
#define BYTES_PER_VALUE 8
#define REDACTED "[redacted]"

static double counts[E_DENIED + 1];

static bool names_a_secret(const char *key)
{
    static const char *const words[] = {"token",  "secret",        "password",  "api_key",
                                        "apikey", "authorization", "credential"};
    for (size_t i = 0; i < COUNT(words); i++)
        if (strcasestr(key, words[i]) && !str_eq(key, "token_id"))
            return true;
    return false;
}

static json_t *scrub_text(const json_t *value, long *room)
{
    const char *text = json_string_value(value);
    size_t length = json_string_length(value), kept = *room > 64 ? (size_t)*room : 64;
    *room -= (long)(length < kept ? length : kept);
    if (length <= kept && !strstr(text, TOKEN_PREFIX))
        return json_incref((json_t *)value);
    AUTO_BUF(shown);
    buf_add(&shown, text, length < kept ? length : kept);
    for (char *at = shown.data; (at = strstr(at, TOKEN_PREFIX));) {
        at += strlen(TOKEN_PREFIX);
        size_t digits = strspn(at, "0123456789abcdef");
        memset(at, '*', digits >= 16 ? digits : 0);
    }
    if (length > kept)
        buf_printf(&shown, "... [%zu bytes, sha256 %s]", length, digest_of(text, length).hex);
    return json_from_bytes(shown.data, shown.length);
}

static json_t *scrub(const json_t *schema, const json_t *value, long *room)
{
    *room -= BYTES_PER_VALUE;
    if (json_is_string(value))
        return json_get_flag(schema, "secret") ? json_string(REDACTED) : scrub_text(value, room);
    if (!json_is_array(value) && !json_is_object(value))
        return json_incref((json_t *)value);
    json_t *copy = json_is_array(value) ? json_array() : json_object();
    JSON_EACH(item, value) {
        bool hide = json_get_flag(schema, "secret"), full = *room < 0;
        json_array_append_new(copy,
                              full ? json_string("...")
                                   : scrub(hide ? schema : json_get(schema, "items"), item, room));
        if (full)
            break;
    }
    JSON_EACH_PAIR(key, member, value) {
        if ((*room -= (long)strlen(key)) < -REFUSED_BYTES) {
            json_put_text(copy, "...", "...");
            break;
        }
        const json_t *rule = json_get_flag(schema, "secret")
                                 ? schema
                                 : json_get(json_get(schema, "properties"), key);
        json_put(copy, key,
                 names_a_secret(key) ? json_string(REDACTED) : scrub(rule, member, room));
    }
    return copy;
}

void call_audit(const struct request *request, const char *via, const char *task_id, bool repeat,
                const json_t *error, double elapsed_ms)
{
    const struct caller *caller = request->caller;
    const char *code = json_get_text(error, "code");
    counts[code ? error_code_parse(code) : E_NONE]++;
    if (!caller && !audit_allows_stranger())
        return;
    const struct method *method =
        request->method ? request->method : method_find(NULL, request->method_name);
    long room = task_id || !error ? ARGUMENT_BYTES : REFUSED_BYTES;
    AUTO_JSON json_t *entry = json_make(
        "{sO ss ss ss ss ss ss ss ss sf ss ss so}", "request_id", request->id, "user",
        caller ? caller->user : AUDIT_ANONYMOUS, "role", caller ? caller->role : "<none>", "agent",
        request->agent, "run_id", request->run_id, "method", request->method_name, "instance_id",
        request->instance_id, "status", error ? "error" : "ok", "error_code", code ? code : "",
        "elapsed_ms", elapsed_ms, "client", request->client, "via", via, "arguments",
        scrub(method ? method->schema : NULL, request->arguments, &room));
    if (caller) {
        json_put_text(entry, "token_id", caller->token_id);
        json_object_set_new(entry, "reach", reach_of(caller));
    }
    if (task_id)
        json_put_text(entry, "task_id", task_id);
    if (request->decision)
        json_object_set(entry, "decision_id", json_get(request->decision, "id"));
    if (repeat)
        json_put(entry, "repeat", json_true());
    audit_append(entry);
}

static void write_call_counts(struct buf *out)
{
    metrics_declare(out, "hacoo_calls_total", "counter", "Calls answered, by error code.");
    for (size_t code = 0; code < COUNT(counts); code++)
        metrics_sample(out, "hacoo_calls_total", "code",
                       code ? error_code_name((enum error_code)code) : "OK", counts[code]);
}
METRICS(write_call_counts)
