/* A conversation with a model behind an OpenAI-compatible endpoint, in which the model calls tools.
 * It blocks, and knows nothing of hacoo's server: the tools are a list and a callback. */
#pragma once

#include "client/chat_options.h"

enum chat_end {
    CHAT_ANSWERED, /* the model spoke and called no tool */
    CHAT_STOPPED,  /* should_stop() said so */
    CHAT_OUT_OF_STEPS,
    CHAT_OUT_OF_TOKENS,
    CHAT_FAILED,
};

struct chat_usage {
    long steps, tool_calls, tokens;
};

struct chat;

#define AUTO_CHAT CLEANUP(chat_cleanup)

/* Copies what it needs from `options`. Nothing is dialled yet. */
struct chat *chat_new(const struct chat_options *options, struct error *err);
void chat_free(struct chat *chat);
void chat_cleanup(struct chat **chat);

/* Adds a message from "system" or "user". */
void chat_say(struct chat *chat, const char *role, const char *text);
/* Lets the model work until it ends in one of those ways; the last three also set `err`. After any
 * end, more can be said and this called again. */
enum chat_end chat_run(struct chat *chat, struct error *err);

/* The text of the model's last answer, or "". */
const char *chat_answer(const struct chat *chat);
struct chat_usage chat_usage(const struct chat *chat);
/* "answered", "stopped", "out_of_steps", "out_of_tokens" or "failed". */
const char *chat_end_name(enum chat_end end);
