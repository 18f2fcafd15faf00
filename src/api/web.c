/* Signing in to the web page. A link holds a code that is good once, and never a token. */
#include "api/web.h"

#include "base/clock.h"
#include "base/digest.h"
#include "gateway/auth_file.h"
#include "gateway/method.h"
#include "gateway/tokens.h"
#include "server/audit.h"
#include "server/endpoint.h"

#include <string.h>

#define MAX_LINKS_PER_USER 32
#define SESSION_SECONDS (24 * 3600)

/* By the hash of its code: {rights, expires_at}. */
static json_t *links;

/* Also forgets those that have expired. */
static size_t count_links_of(const char *user)
{
    AUTO_JSON json_t *all = json_copy(links);
    size_t count = 0;
    JSON_EACH_PAIR(hash, link, all) {
        if (json_get_number(link, "expires_at", 0) <= clock_wall())
            json_object_del(links, hash);
        else
            count += strcmp(json_get_text(json_get(link, "rights"), "user"), user) == 0;
    }
    return count;
}

static json_t *make_link(struct task *task, struct error *err)
{
    if (tokens_is_session(task->caller))
        return FAIL_NULL(err, E_UNAUTHORIZED, "a page's session makes no links; run 'hacoo web'");
    if (!links)
        links = json_object();
    if (count_links_of(task->owner) >= MAX_LINKS_PER_USER)
        return FAIL_NULL(err, E_QUOTA_EXCEEDED,
                         "you have %d unused links; open one, or let them expire",
                         MAX_LINKS_PER_USER);
    AUTO_FREE char *code = random_id(TOKEN_PREFIX, 48);
    double expires_at = clock_wall() + json_get_number(task->arguments, "ttl_sec", 0);
    json_put(links, digest_of_text(code).hex,
             json_make("{sO sf}", "rights", task->caller->rights, "expires_at", expires_at));
    return json_make("{so sf}", "url", json_format("%s/#sign-in=%s", endpoint_url(), code),
                     "expires_at", expires_at);
}

json_t *web_sign_in(const char *code, struct error *err)
{
    struct digest hash = digest_of_text(code ? code : "");
    AUTO_JSON json_t *link = json_incref(json_get(links, hash.hex));
    json_object_del(links, hash.hex);
    if (json_get_number(link, "expires_at", 0) <= clock_wall())
        return FAIL_NULL(err, E_UNAUTHORIZED,
                         "this link has been used or has expired; 'hacoo web' gives a new one");
    json_t *session = tokens_open_session(json_get(link, "rights"), SESSION_SECONDS, err);
    if (session)
        audit_event("web_signed_in", json_get_text(session, "user"),
                    json_make("{sO sO}", "token_id", json_get(session, "token_id"), "parent",
                              json_get(session, "parent")));
    return session;
}

static json_t *sign_out(struct task *task, struct error *err)
{
    return tokens_is_session(task->caller)
               ? tokens_revoke(task->caller, task->caller->token_id, err)
               : FAIL_NULL(err, E_ARGUMENT_ERROR,
                           "this token is no page's session; api_token_revoke ends a token");
}

static struct method methods[] = {
    {
        .name = "api_web_link",
        .summary = "Make a link that signs one browser in to the web page, once",
        .details = "The session has this token's rights and no more. It ends with the token, with "
                   "the server, or after a day.",
        .capability = CAN_READ,
        .is_internal = true,
        .params = "ttl_sec: {type: number, minimum: 0.001, maximum: 600, default: 120}",
        .returns = "`url, expires_at`.",
        .run = make_link,
        .secret_result = "url",
    },
    {
        .name = "api_web_sign_out",
        .summary = "End the web page's session that makes this call",
        .capability = CAN_READ,
        .is_internal = true,
        .returns = "`revoked`, the id.",
        .run = sign_out,
    },
};
REGISTER_METHODS(methods)
