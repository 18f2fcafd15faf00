/* The requests that a runner sends. Their ids are the same in every runner of the run. */
#include "flow/flow.h"

#include "base/digest.h"

json_t *flow_request_id(const json_t *owner, const char *purpose, const char *key)
{
    AUTO_FREE char *seed = xasprintf("%s %s %s", json_get_text(owner, "salt"), purpose, key);
    return json_format("req-%.16s", digest_of_text(seed).hex);
}

json_t *flow_request(struct position at, json_t *id, const char *method, json_t *arguments)
{
    return json_make("{so ss so s{ss ss*}}", "request_id", id, "method", method, "arguments",
                     arguments, "metadata", "run_id", at.flow->run_id, "agent", at.agent);
}

json_t *flow_send(struct position at, json_t *request, struct error *err)
{
    AUTO_JSON json_t *owned = request;
    return client_data_of(client_exchange(at.client, owned, err), err);
}

void flow_send_anyway(struct position at, json_t *request)
{
    AUTO_ERROR(ignored);
    json_decref(flow_send(at, request, &ignored));
}

static bool goes_on(UNUSED void *context, UNUSED const char *task_id, UNUSED const char *text)
{
    return !flow_is_cancelled();
}

json_t *flow_follow(struct position at, json_t *request, struct error *err)
{
    AUTO_JSON json_t *owned = request;
    return client_follow(at.client, owned, goes_on, NULL, err);
}
