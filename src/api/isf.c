#include "api/isf.h"

#include "base/clock.h"
#include "base/config.h"
#include "base/str.h"
#include "runtime/instance.h"

#include <ctype.h>
#include <math.h>

#define ADDRESS "url: {type: string, required: true, pattern: '^https?://[^\\s?#]+\\z'}"
#define TEXT "{type: string}"
#define PIPELINES                                                                                \
    "pipelines: {type: object, required: true, additionalProperties: {type: string, minLength: " \
    "1}}"

SETTINGS("isf: {type: object, properties: {\n"
         "  timeout_sec: {type: number, minimum: 0.1},\n"
         "  flow_service: {type: object, properties: {" ADDRESS ", user: " TEXT ", token: " TEXT
         ",\n    submit_path: {type: string, default: /flows, pattern: '^/'},\n"
         "    status_path: {type: string, default: '/flows/{id}', pattern: '^/.*\\{id\\}'}}},\n"
         "  gitlab: {type: object, properties: {" ADDRESS ", " PIPELINES ",\n"
         "    token: {type: string, required: true}}},\n"
         "  jenkins: {type: object, properties: {" ADDRESS ", " PIPELINES ", user: " TEXT ",\n"
         "    token: " TEXT ", password: " TEXT ",\n"
         "    branch_parameter: {type: string, default: BRANCH}}},\n"
         "  airflow: {type: object, properties: {" ADDRESS ", user: " TEXT ", password: " TEXT ",\n"
         "    token: " TEXT ", api: {enum: [v1, v2], default: v2}}}}}")

#define DEFAULT_TIMEOUT_SEC 60
#define THREADS 4

struct instance *isf_use_instance(const struct task *task)
{
    struct instance *instance = instance_find(task->instance_id, NULL);
    instance->last_used = clock_steady();
    return instance;
}

const json_t *isf_settings(const char *service)
{
    return json_get(json_get(config(), "isf"), service);
}

struct worker *isf_worker(void)
{
    static struct worker *worker;
    if (!worker)
        worker = worker_new_for_each_user(THREADS);
    return worker;
}

struct isf_session isf_session_new(const char *service)
{
    double timeout = json_get_number(json_get(config(), "isf"), "timeout_sec", DEFAULT_TIMEOUT_SEC);
    return (struct isf_session){service, isf_settings(service), json_array(),
                                clock_steady() + timeout};
}

void isf_session_free(struct isf_session *session)
{
    json_decref(session->headers);
    fetch_free(&session->fetch);
}

void isf_header(struct isf_session *session, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *value = xvasprintf(format, arguments), *line = xasprintf("%s: %s", name, value);
    va_end(arguments);
    AUTO_BUF(clean);
    for (const char *at = line; *at; at++)
        if (!iscntrl((unsigned char)*at))
            buf_putc(&clean, *at);
    json_array_append_new(session->headers, json_from_text(buf_text(&clean)));
}

void isf_authenticate(struct isf_session *session)
{
    const char *user = json_get_text(session->settings, "user"),
               *token = json_get_text(session->settings, "token");
    if (user) {
        AUTO_FREE char *pair = xasprintf(
            "%s:%s", user, token ? token : json_get_text_or(session->settings, "password", ""));
        AUTO_BUF(encoded);
        str_add_base64(&encoded, pair, strlen(pair));
        isf_header(session, "Authorization", "Basic %s", buf_text(&encoded));
    } else if (token) {
        isf_header(session, "Authorization", "Bearer %s", token);
    }
}

static const char *remedy(long status)
{
    if (status == 401 || status == 403)
        return "ask an admin to check the credentials and their rights";
    if (status == 404 || status < 400)
        return "what was asked for may not exist; else ask an admin to check the address";
    return status < 500 ? "check the arguments, such as that the branch exists" : "try again later";
}

static bool send_with(struct isf_session *session, const char *path, const char *body,
                      const char *type, struct error *err)
{
    const char *base = json_get_text(session->settings, "url");
    AUTO_FREE char *url = xasprintf("%.*s%s", (int)strlen(base) - str_ends(base, "/"), base, path);
    AUTO_JSON json_t *headers = json_copy(session->headers);
    json_array_append_new(headers, json_string("Accept: application/json"));
    if (body)
        json_array_append_new(headers, json_format("Content-Type: application/%s", type));
    fetch_free(&session->fetch);
    session->fetch = (struct fetch){url, headers, body,
                                    .timeout_sec = fmax(session->deadline - clock_steady(), 0.001)};
    AUTO_ERROR(failure);
    if (!fetch_run(&session->fetch, &failure)) {
        const char *cause =
            str_starts(failure.message, url) ? failure.message + strlen(url) + 2 : failure.message;
        return FAIL(err, failure.code, "isf.%s gave no answer (%s)%s", session->service, cause,
                    body ? "; it may have acted all the same, so look before you repeat the call"
                         : "; try again, or ask an admin to check its url");
    }
    long status = session->fetch.status;
    return status / 100 == 2 || FAIL(err, E_BACKEND_ERROR, "isf.%s answered HTTP %ld; %s",
                                     session->service, status, remedy(status));
}

bool isf_send(struct isf_session *session, const char *path, const char *body, struct error *err)
{
    return send_with(session, path, body, "x-www-form-urlencoded", err);
}

json_t *isf_ask(struct isf_session *session, const char *path, const json_t *body,
                struct error *err)
{
    AUTO_FREE char *text = body ? json_text(body) : NULL;
    if (!send_with(session, path, text, "json", err))
        return NULL;
    const struct buf *response = &session->fetch.response;
    AUTO_JSON json_t *answer = json_parse(buf_text(response), response->length, NULL);
    return json_is_object(answer) ? TAKE(answer) : isf_unexpected(session, "a JSON object", err);
}

json_t *isf_unexpected(const struct isf_session *session, const char *lacking, struct error *err)
{
    return FAIL_NULL(err, E_BACKEND_ERROR,
                     "isf.%s answered without %s; ask an admin to check its url", session->service,
                     lacking);
}

char *isf_escape(const char *text)
{
    AUTO_BUF(escaped);
    /* libcurl would take a segment of dots for a step up. */
    bool only_dots = !text[strspn(text, ".")];
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        buf_printf(&escaped, !only_dots && (isalnum(*at) || strchr("-._~", *at)) ? "%c" : "%%%02X",
                   *at);
    return buf_take(&escaped);
}
