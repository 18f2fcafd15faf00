#include "client/chat_history.h"

#include "base/str.h"

#define KEPT_BYTES 400
#define SHORTENED " [... shortened to save room; call the tool again for the rest]"

static size_t size_of(const json_t *message)
{
    AUTO_FREE char *text = json_text(message);
    return strlen(text);
}

size_t chat_history_size(const json_t *messages)
{
    return size_of(messages);
}

static bool has_role(const json_t *messages, size_t index, const char *role)
{
    return str_eq(json_get_text(json_array_get(messages, index), "role"), role);
}

static size_t last_with_role(const json_t *messages, const char *role)
{
    size_t index = json_array_size(messages);
    while (index && !has_role(messages, --index, role))
        ;
    return index;
}

/* Each of these gives the bytes that it saved. */

static size_t shorten_results(json_t *messages, size_t end, size_t wanted)
{
    size_t saved = 0;
    for (size_t i = 0; i < end && saved < wanted; i++) {
        json_t *message = json_array_get(messages, i);
        const char *text = json_get_text(message, "content");
        if (!has_role(messages, i, "tool") || strlen(text) <= KEPT_BYTES + strlen(SHORTENED))
            continue;
        saved += size_of(message);
        json_put(message, "content",
                 json_format("%.*s" SHORTENED, (int)str_utf8_span(text, KEPT_BYTES), text));
        saved -= size_of(message);
    }
    return saved;
}

static size_t drop_exchanges(json_t *messages, size_t wanted)
{
    size_t saved = 0, first = 0;
    while (has_role(messages, first, "system"))
        first++;
    for (size_t i = first + 1; i < last_with_role(messages, "assistant");) {
        /* A call's results go with it. */
        if (saved >= wanted && !has_role(messages, i, "tool"))
            break;
        if (i == last_with_role(messages, "user")) {
            i++;
            continue;
        }
        saved += size_of(json_array_get(messages, i));
        json_array_remove(messages, i);
    }
    return saved;
}

bool chat_history_shorten(json_t *messages, size_t bytes, bool may_drop)
{
    size_t size = size_of(messages), wanted = size > bytes ? size - bytes : 0;
    size_t saved = shorten_results(messages, last_with_role(messages, "assistant"), wanted);
    if (may_drop && !saved)
        saved = drop_exchanges(messages, wanted);
    if (may_drop && !saved)
        saved = shorten_results(messages, json_array_size(messages), wanted);
    return saved > 0;
}
