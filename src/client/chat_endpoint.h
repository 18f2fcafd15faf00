/* One request to the model's endpoint, tried again while its failure may pass. */
#pragma once

#include "client/chat_options.h"

struct chat_endpoint {
    char *url, *key, *model;
    const struct chat_options *options;
    void (*retrying)(void *context, const char *cause, double wait_sec);
    void *context;
};

/* Fills in the first three members from `options` and the environment. */
bool chat_endpoint_find(struct chat_endpoint *endpoint, struct error *err);
void chat_endpoint_free(struct chat_endpoint *endpoint);

/* Adds the model to `request`, and gives what chat_reply_read() does. E_CANCELLED if stopped,
 * and E_QUOTA_EXCEEDED if the request is too long for the model. */
json_t *chat_endpoint_complete(struct chat_endpoint *endpoint, json_t *request, struct error *err);
