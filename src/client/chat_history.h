/* Keeps a conversation within a model's context, which endpoints do not state. */
#pragma once

#include "base/json.h"

/* The bytes that `messages` take in a request. */
size_t chat_history_size(const json_t *messages);

/* Shortens tool results, oldest first, until `messages` take at most `bytes`. With `may_drop` and
 * none left to shorten, the oldest exchanges go, or else the newest results are shortened. The
 * system's messages and the user's first and last stay. False if nothing changed. */
bool chat_history_shorten(json_t *messages, size_t bytes, bool may_drop);
