/* What the user of a chat chooses. */
#pragma once

#include "base/json.h"

#define CHAT_DEFAULT_RETRIES 6

struct chat_options {
    /* NULL stands for VLLM_BASE_URL, VLLM_API_KEY and VLLM_MODEL. With no model named at all, the
     * endpoint's only model is used. */
    const char *base_url, *api_key, *model;

    /* [{name, description, inputSchema}], as MCP lists them, or NULL. A name may hold dots. */
    const json_t *tools;
    /* Runs a tool of that list and gives the text for the model, which the chat frees. A call to
     * another name, or with arguments that are no JSON object, is answered without it. */
    char *(*call_tool)(void *context, const char *name, json_t *arguments);
    /* Optional. Asked before each request and tool call, and often while waiting. */
    bool (*should_stop)(void *context);
    /* Optional. Borrows each record of the transcript as it is made. */
    void (*observe)(void *context, const json_t *record);
    void *context;

    /* Limits over the whole conversation; 0 is none. A step is one answer of the model. */
    long max_steps, max_tokens;
    /* Further tries after a failure that may pass, such as a 429 or a cut stream. */
    int retries;
    double timeout_sec; /* how long the endpoint may be silent; 0 gives 600 */
    /* Optional. JSON lines are appended: {ts, type: "message", message, tool?}, and
     * {ts, type: "retry", cause, wait_sec}. The key is never written. */
    const char *transcript_path;
};
