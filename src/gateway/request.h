/* A request as every transport hands it over, and its way through the gate. */
#pragma once

#include "base/digest.h"
#include "gateway/method.h"

struct request {
    json_t *body;
    /* From the body, as far as it could be read. Text is never NULL, and "" when absent. */
    const char *method_name, *instance_id, *agent, *run_id, *client;
    json_t *id; /* the caller's request_id, or one made for it */
    bool has_own_id, async;
    json_t *bytes;            /* within `body`, or NULL */
    double timeout, wait_sec; /* negative when absent */
    json_t *arguments;

    /* Set as the checks get that far. */
    struct caller *caller;
    const struct method *method;
    json_t *decision; /* that the call is made under, or NULL; it also gives a missing run_id */
};

/* Checks the shape of `body`, which may be NULL. The request is usable for the audit either way. */
bool request_read(struct request *request, json_t *body, struct error *err);
/* Goes by `known`, or else by the transport's `token`, or else by the token in the metadata. */
bool request_authenticate(struct request *request, struct caller *known, const char *token,
                          struct error *err);
/* Finds the method, and checks the instance, the role, the arguments and the agent. */
bool request_admit(struct request *request, struct error *err);
void request_free(struct request *request);

/* Equal for two requests that ask for the same thing. Take it before request_admit(). */
struct digest request_fingerprint(const struct request *request);
