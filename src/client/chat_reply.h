/* Reads a chat completion, whole or as a stream of events. */
#pragma once

#include "base/json.h"

/* {message, finish_reason, tokens?}, where `message` is fit to be sent back: each of its
 * `tool_calls` has an id, a name and its arguments as text. Fails for one that is empty or cut off.
 */
json_t *chat_reply_read(const char *body, struct error *err);

/* What an endpoint's error says, in a line, for the caller to free. */
char *chat_reply_complaint(const char *body);
