/* libcurl is loaded when first used. Linked in, it and the thirty libraries behind it would double
 * the start-up time of every command and the memory of an idle server. */
#include "base/fetch.h"

#include "base/clock.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#define MAX_RESPONSE_BYTES (64 << 20)
#define CURL_FUNCTIONS(X) \
    X(global_init);       \
    X(easy_init);         \
    X(easy_setopt);       \
    X(easy_perform);      \
    X(easy_getinfo);      \
    X(easy_cleanup);      \
    X(easy_strerror);     \
    X(slist_append);      \
    X(slist_free_all);
#define DECLARE(name) __typeof__(curl_##name) *name
#define LOOK_UP(name) curl.name = dlsym(library, "curl_" #name)

static struct {
    CURL_FUNCTIONS(DECLARE)
} curl;

static void load_curl(void)
{
    void *library = dlopen("libcurl.so.4", RTLD_NOW);
    if (!library)
        return;
    CURL_FUNCTIONS(LOOK_UP)
    curl.global_init(CURL_GLOBAL_DEFAULT);
}

static size_t take_body(char *bytes, size_t size, size_t count, void *context)
{
    struct fetch *fetch = context;
    fetch->last_heard = clock_steady();
    buf_add(&fetch->response, bytes, size * count);
    return fetch->response.length > MAX_RESPONSE_BYTES ? 0 : size * count;
}

static size_t take_header(char *bytes, size_t size, size_t count, void *context)
{
    struct fetch *fetch = context;
    buf_add(&fetch->response_headers, bytes, size * count);
    return size * count;
}

static bool is_silent(const struct fetch *fetch)
{
    return fetch->silence_sec && clock_steady() - fetch->last_heard > fetch->silence_sec;
}

static int check_progress(void *context, UNUSED curl_off_t to_get, UNUSED curl_off_t got,
                          UNUSED curl_off_t to_send, UNUSED curl_off_t sent)
{
    const struct fetch *fetch = context;
    return is_silent(fetch) || (fetch->should_stop && fetch->should_stop(fetch->context));
}

bool fetch_run(struct fetch *fetch, struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_curl);
    if (!curl.easy_init)
        return FAIL(err, E_GATEWAY_ERROR, "libcurl.so.4 cannot be loaded; install libcurl");
    CURL *handle = mem_check(curl.easy_init());
    struct curl_slist *headers = NULL;
    JSON_EACH(header, fetch->headers)
        headers = mem_check(curl.slist_append(headers, json_string_value(header)));
    buf_truncate(&fetch->response, 0);
    buf_truncate(&fetch->response_headers, 0);
    fetch->status = 0;
    fetch->last_heard = clock_steady();
    curl.easy_setopt(handle, CURLOPT_URL, fetch->url);
    curl.easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
    curl.easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl.easy_setopt(handle, CURLOPT_TIMEOUT_MS, (long)(fetch->timeout_sec * 1e3));
    curl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, take_body);
    curl.easy_setopt(handle, CURLOPT_WRITEDATA, fetch);
    curl.easy_setopt(handle, CURLOPT_HEADERFUNCTION, take_header);
    curl.easy_setopt(handle, CURLOPT_HEADERDATA, fetch);
    curl.easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, check_progress);
    curl.easy_setopt(handle, CURLOPT_XFERINFODATA, fetch);
    curl.easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    if (fetch->body)
        curl.easy_setopt(handle, CURLOPT_POSTFIELDS, fetch->body);
    CURLcode outcome = curl.easy_perform(handle);
    curl.easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &fetch->status);
    curl_off_t retry_after = 0;
    curl.easy_getinfo(handle, CURLINFO_RETRY_AFTER, &retry_after);
    fetch->retry_after_sec = retry_after;
    curl.easy_cleanup(handle);
    curl.slist_free_all(headers);
    if (outcome == CURLE_ABORTED_BY_CALLBACK && is_silent(fetch))
        return FAIL(err, E_TIMEOUT, "%s was silent for %g s", fetch->url, fetch->silence_sec);
    if (outcome == CURLE_ABORTED_BY_CALLBACK)
        return FAIL(err, E_CANCELLED, "the request was stopped");
    return outcome == CURLE_OK ||
           FAIL(err, outcome == CURLE_OPERATION_TIMEDOUT ? E_TIMEOUT : E_BACKEND_ERROR, "%s: %s",
                fetch->url, curl.easy_strerror(outcome));
}

void fetch_free(struct fetch *fetch)
{
    buf_free(&fetch->response);
    buf_free(&fetch->response_headers);
}
