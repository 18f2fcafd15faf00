#include "client/chat_endpoint.h"

#include "base/clock.h"
#include "base/fetch.h"
#include "base/str.h"
#include "client/chat_reply.h"

#include <math.h>
#include <unistd.h>

#define FIRST_WAIT_SECONDS 0.25
#define LONGEST_WAIT_SECONDS 60.0
#define LONGEST_RETRY_AFTER_SECONDS 300.0
#define DEFAULT_SILENCE_SECONDS 600
#define NAP_MICROSECONDS 20000
/* Shorter ones are placeholders, such as EMPTY, which a message may hold by chance. */
#define SHORTEST_SECRET 8

typedef json_t *read_fn(const char *body, struct error *err);

static char *setting(const char *given, const char *variable)
{
    AUTO_FREE char *raw = xstrdup(given ? given : getenv(variable));
    const char *text = raw ? str_trim(raw) : "";
    return *text ? xstrdup(text) : NULL;
}

bool chat_endpoint_find(struct chat_endpoint *endpoint, struct error *err)
{
    AUTO_FREE char *url = setting(endpoint->options->base_url, "VLLM_BASE_URL");
    if (!url || !(str_starts(url, "http://") || str_starts(url, "https://")))
        return FAIL(err, E_ARGUMENT_ERROR,
                    "set VLLM_BASE_URL to the model's endpoint, such as http://gpu1:8000/v1");
    char *host = strstr(url, "//") + 2;
    while (str_ends(host, "/"))
        host[strlen(host) - 1] = '\0';
    if (str_ends(host, "/chat/completions"))
        host[strlen(host) - strlen("/chat/completions")] = '\0';
    endpoint->url = xasprintf("%s%s", url, strchr(host, '/') ? "" : "/v1");
    endpoint->key = setting(endpoint->options->api_key, "VLLM_API_KEY");
    endpoint->model = setting(endpoint->options->model, "VLLM_MODEL");
    return !endpoint->key || !strpbrk(endpoint->key, "\r\n") ||
           FAIL(err, E_ARGUMENT_ERROR, "VLLM_API_KEY has more than one line");
}

void chat_endpoint_free(struct chat_endpoint *endpoint)
{
    free(endpoint->url);
    free(endpoint->key);
    free(endpoint->model);
}

static bool may_pass(long status)
{
    return status < 300 || status == 408 || status == 409 || status == 429 ||
           (status >= 500 && status != 501);
}

/* Endpoints share no code for it. */
static bool is_overflow(long status, const char *complaint)
{
    static const char *const signs[] = {"context", "too long", "too many tokens",
                                        "maximum number of tokens"};
    for (size_t i = 0; status == 400 && i < COUNT(signs); i++)
        if (strcasestr(complaint, signs[i]))
            return true;
    return status == 413;
}

static json_t *try_once(struct fetch *fetch, read_fn *read_body, struct error *err)
{
    if (!fetch_run(fetch, err))
        return NULL;
    if (fetch->status < 300)
        return read_body(buf_text(&fetch->response), err);
    AUTO_FREE char *complaint = chat_reply_complaint(buf_text(&fetch->response));
    const char *remedy = fetch->status == 401 || fetch->status == 403 ? "; check VLLM_API_KEY"
                         : fetch->status == 404 || fetch->status < 400
                             ? "; check VLLM_BASE_URL and VLLM_MODEL"
                             : "";
    return FAIL_NULL(err,
                     is_overflow(fetch->status, complaint) ? E_QUOTA_EXCEEDED : E_BACKEND_ERROR,
                     "%s answered %ld: %s%s", fetch->url, fetch->status, complaint, remedy);
}

static void hide_key(const char *key, char *message)
{
    if (key && strlen(key) >= SHORTEST_SECRET)
        for (char *at = message; (at = strstr(at, key)); at += strlen(key))
            memset(at, '*', strlen(key));
}

static bool pause_for(const struct chat_options *options, double seconds, struct error *err)
{
    for (double end = clock_steady() + seconds; clock_steady() < end; usleep(NAP_MICROSECONDS))
        if (options->should_stop && options->should_stop(options->context))
            return FAIL(err, E_CANCELLED, "the request was stopped");
    return true;
}

/* Spread out, so that runs which failed together do not all come back together. */
static double wait_before_retry(int attempt, long retry_after_sec)
{
    double spread = 1 + fmod(clock_steady() * 1e6, 500) / 1e3;
    return fmax(fmin(ldexp(FIRST_WAIT_SECONDS, attempt) * spread, LONGEST_WAIT_SECONDS),
                fmin((double)retry_after_sec, LONGEST_RETRY_AFTER_SECONDS));
}

static json_t *request_with_retries(const struct chat_endpoint *endpoint, const char *path,
                                    const char *body, read_fn *read_body, struct error *err)
{
    const struct chat_options *options = endpoint->options;
    AUTO_FREE char *url = xasprintf("%s/%s", endpoint->url, path);
    AUTO_JSON json_t *headers = json_make("[ss]", "Content-Type: application/json", "Expect:");
    if (endpoint->key)
        json_array_append_new(headers, json_format("Authorization: Bearer %s", endpoint->key));
    AUTO_FETCH(fetch, .url = url, .headers = headers, .body = body,
               .silence_sec = options->timeout_sec ? options->timeout_sec : DEFAULT_SILENCE_SECONDS,
               .should_stop = options->should_stop, .context = options->context);
    for (int attempt = 0;; attempt++) {
        error_clear(err);
        json_t *answer = try_once(&fetch, read_body, err);
        if (answer)
            return answer;
        hide_key(endpoint->key, err->message);
        if (err->code == E_CANCELLED || !may_pass(fetch.status) || attempt >= options->retries)
            return NULL;
        double wait = wait_before_retry(attempt, fetch.retry_after_sec);
        endpoint->retrying(endpoint->context, err->message, wait);
        if (!pause_for(options, wait, err))
            return NULL;
    }
}

static json_t *read_models(const char *body, UNUSED struct error *err)
{
    AUTO_JSON json_t *listing = json_parse(body, strlen(body), NULL);
    json_t *names = json_array();
    JSON_EACH(model, json_get(listing, "data"))
        if (json_get_text(model, "id"))
            json_array_append(names, json_get(model, "id"));
    return names;
}

static bool choose_model(struct chat_endpoint *endpoint, struct error *err)
{
    AUTO_JSON json_t *names = request_with_retries(endpoint, "models", NULL, read_models, err);
    AUTO_FREE char *listed = json_join(names, ", ");
    if (json_array_size(names) == 1)
        endpoint->model = TAKE(listed);
    else if (names)
        error_set(err, E_ARGUMENT_ERROR, "set VLLM_MODEL; the endpoint lists: %s",
                  *listed ? listed : "no model");
    return endpoint->model != NULL;
}

json_t *chat_endpoint_complete(struct chat_endpoint *endpoint, json_t *request, struct error *err)
{
    if (!endpoint->model && !choose_model(endpoint, err))
        return NULL;
    json_put_text(request, "model", endpoint->model);
    json_object_update_new(
        request, json_make("{sb s{sb}}", "stream", true, "stream_options", "include_usage", true));
    AUTO_FREE char *body = json_text(request);
    json_t *reply = request_with_retries(endpoint, "chat/completions", body, chat_reply_read, err);
    /* An endpoint that counts nothing must not escape the limit. */
    if (reply && !json_get(reply, "tokens")) {
        AUTO_FREE char *said = json_text(json_get(reply, "message"));
        json_put(reply, "tokens", json_integer((json_int_t)(strlen(body) + strlen(said)) / 4));
    }
    return reply;
}
