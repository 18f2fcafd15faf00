/* The server's MCP tools, as a model's hands in `hacoo ask`. */
#pragma once

#include "ask/evidence.h"
#include "client/client.h"

struct ask_tools {
    struct client *client;
    struct evidence *evidence;
    bool (*should_stop)(void *context);
    json_t *instances; /* the tool of each that the model started, by id */
    json_t *leases;
};

/* The result of one MCP request. Takes over `params`. */
json_t *ask_tools_request(struct ask_tools *tools, const char *method, json_t *params,
                          struct error *err);
/* Runs a tool to its end, however long that takes, and gives the text for the model. */
char *ask_tools_call(void *tools, const char *name, json_t *arguments);
/* Gives back the instances and leases that the model took. */
void ask_tools_release(struct ask_tools *tools);
