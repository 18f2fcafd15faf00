/* A whole completion is read as a stream of one event. Nothing of a stream counts until its end has
 * come, so half a tool call never runs. */
#include "client/chat_reply.h"

#include "base/digest.h"
#include "base/str.h"

#define MAX_CALLS 128
#define COMPLAINT_BYTES 500

/* Models that think between tool calls need their thoughts sent back: these texts, and the signed
 * `reasoning_details` and `extra_content`. */
static const char *const text_keys[] = {"content", "reasoning_content", "reasoning"};

struct call {
    json_int_t index;
    char *id;
    struct buf name, arguments;
    json_t *extra_content;
};

struct reply {
    struct buf texts[COUNT(text_keys)];
    struct call calls[MAX_CALLS];
    size_t call_count;
    json_t *reasoning_details, *extra_content;
    char *finish_reason;
    json_int_t tokens;
    bool has_choice, refused, done;
};

static void reply_free(struct reply *reply)
{
    for (size_t i = 0; i < COUNT(text_keys); i++)
        buf_free(&reply->texts[i]);
    for (size_t i = 0; i < reply->call_count; i++) {
        free(reply->calls[i].id);
        buf_free(&reply->calls[i].name);
        buf_free(&reply->calls[i].arguments);
        json_decref(reply->calls[i].extra_content);
    }
    json_decref(reply->reasoning_details);
    json_decref(reply->extra_content);
    free(reply->finish_reason);
}

/* Some servers number no call, or all alike; then a new id or name tells a new call. */
static struct call *call_for(struct reply *reply, const json_t *piece)
{
    json_int_t index = json_get_integer(piece, "index", -1);
    const char *id = json_get_text(piece, "id");
    bool names = !str_empty(json_get_text(json_get(piece, "function"), "name"));
    for (size_t i = reply->call_count; i--;) {
        struct call *call = &reply->calls[i];
        if (call->index != index)
            continue;
        if (!(names && (str_empty(id) ? index < 0 : !str_eq(id, call->id))))
            return call;
        break;
    }
    if (reply->call_count == MAX_CALLS)
        return NULL;
    reply->calls[reply->call_count] =
        (struct call){index, str_empty(id) ? random_id("call_", 16) : xstrdup(id)};
    return &reply->calls[reply->call_count++];
}

static void keep_extra_content(json_t **kept, const json_t *piece)
{
    if (!json_is_object(json_get(piece, "extra_content")))
        return;
    if (!*kept)
        *kept = json_object();
    json_object_update_recursive(*kept, json_get(piece, "extra_content"));
}

/* A stream sends the text of one detail in pieces, and its signature with the last. */
static void add_detail(json_t *details, json_t *piece)
{
    json_t *last = json_array_get(details, json_array_size(details) - 1);
    const char *key = json_get(last, "summary") ? "summary" : "text";
    if (!json_get_text(last, key) || !json_equal(json_get(last, "type"), json_get(piece, "type")) ||
        json_get_integer(last, "index", 0) != json_get_integer(piece, "index", 0) ||
        !str_empty(json_get_text(last, "signature"))) {
        json_array_append(details, piece);
        return;
    }
    json_t *text = json_format("%s%s", json_get_text(last, key), json_get_text_or(piece, key, ""));
    JSON_EACH_PAIR(name, value, piece)
        if (!json_is_null(value))
            json_object_set(last, name, value);
    json_put(last, key, text);
}

static bool add_calls(struct reply *reply, const json_t *pieces, struct error *err)
{
    JSON_EACH(piece, pieces) {
        struct call *call = call_for(reply, piece);
        if (!call)
            return FAIL(err, E_BACKEND_ERROR, "the model made over %d calls at once", MAX_CALLS);
        keep_extra_content(&call->extra_content, piece);
        const json_t *function = json_get(piece, "function");
        const json_t *arguments = json_get(function, "arguments");
        const char *name = json_get_text_or(function, "name", "");
        if (!str_eq(name, call->name.data))
            buf_puts(&call->name, name);
        if (json_is_string(arguments))
            buf_puts(&call->arguments, json_string_value(arguments));
        else if (arguments)
            json_write(&call->arguments, arguments);
    }
    return true;
}

static bool add_event(struct reply *reply, const char *text, struct error *err)
{
    AUTO_JSON json_t *event = json_parse(text, strlen(text), NULL);
    if (!json_is_object(event) || json_get(event, "error")) {
        AUTO_FREE char *complaint = chat_reply_complaint(text);
        return FAIL(err, E_BACKEND_ERROR, "the endpoint sent no completion but: %s", complaint);
    }
    reply->tokens = json_get_integer(json_get(event, "usage"), "total_tokens", reply->tokens);
    const json_t *choice = json_array_get(json_get(event, "choices"), 0);
    const json_t *part = json_get(choice, json_get(choice, "delta") ? "delta" : "message");
    reply->has_choice = reply->has_choice || part;
    if (!str_empty(json_get_text(choice, "finish_reason")))
        str_set(&reply->finish_reason, json_get_text(choice, "finish_reason"));
    for (size_t i = 0; i < COUNT(text_keys); i++)
        buf_puts(&reply->texts[i], json_get_text_or(part, text_keys[i], ""));
    JSON_EACH(block, json_get(part, "content"))
        if (str_eq(json_get_text(block, "type"), "text"))
            buf_puts(&reply->texts[0], json_get_text_or(block, "text", ""));
    JSON_EACH(detail, json_get(part, "reasoning_details"))
        add_detail(reply->reasoning_details, detail);
    keep_extra_content(&reply->extra_content, part);
    buf_puts(&reply->texts[0], json_get_text_or(part, "refusal", ""));
    reply->refused = reply->refused || !str_empty(json_get_text(part, "refusal"));
    return add_calls(reply, json_get(part, "tool_calls"), err);
}

static bool add_stream(struct reply *reply, const char *body, struct error *err)
{
    AUTO_FREE char *copy = xstrdup(body);
    bool has_events = false;
    for (char *rest = copy, *line; !reply->done && (line = strsep(&rest, "\r\n"));) {
        if (!str_starts(line, "data:"))
            continue;
        has_events = true;
        const char *data = str_trim(line + strlen("data:"));
        reply->done = str_eq(data, "[DONE]");
        if (!reply->done && *data && rest && !add_event(reply, data, err))
            return false;
    }
    if (has_events)
        return true;
    reply->done = true;
    return add_event(reply, body, err);
}

static json_t *make_message(const struct reply *reply)
{
    json_t *message = json_make("{ss ss sO*}", "role", "assistant", "content", "", "extra_content",
                                reply->extra_content);
    if (json_array_size(reply->reasoning_details))
        json_object_set(message, "reasoning_details", reply->reasoning_details);
    for (size_t i = 0; i < COUNT(text_keys); i++)
        if (reply->texts[i].length)
            json_put_text(message, text_keys[i], reply->texts[i].data);
    if (reply->call_count)
        json_put(message, "tool_calls", json_array());
    for (const struct call *call = reply->calls; call < reply->calls + reply->call_count; call++)
        json_array_append_new(json_get(message, "tool_calls"),
                              json_make("{ss ss s{ss ss} sO*}", "id", call->id, "type", "function",
                                        "function", "name", buf_text(&call->name), "arguments",
                                        buf_text(&call->arguments), "extra_content",
                                        call->extra_content));
    return message;
}

json_t *chat_reply_read(const char *body, struct error *err)
{
    CLEANUP(reply_free) struct reply reply = {.reasoning_details = json_array()};
    if (!add_stream(&reply, body, err))
        return NULL;
    if (!reply.has_choice || !(reply.done || reply.finish_reason) ||
        str_eq(reply.finish_reason, "abort") || str_eq(reply.finish_reason, "error") ||
        str_eq(reply.finish_reason, "repetition"))
        return FAIL_NULL(err, E_BACKEND_ERROR, "the endpoint's answer was cut off");
    const char *said = buf_text(&reply.texts[0]);
    if (!reply.call_count && !said[strspn(said, " \t\r\n")] &&
        !str_eq(reply.finish_reason, "length") && !str_eq(reply.finish_reason, "content_filter"))
        return FAIL_NULL(err, E_BACKEND_ERROR, "the model's answer was empty");
    return json_make("{so ss? so*}", "message", make_message(&reply), "finish_reason",
                     reply.refused ? "content_filter" : reply.finish_reason, "tokens",
                     reply.tokens > 0 ? json_integer(reply.tokens) : NULL);
}

char *chat_reply_complaint(const char *body)
{
    AUTO_JSON json_t *parsed = json_parse(body, strlen(body), NULL);
    const char *said = json_get_text_or(parsed, "error", json_get_text_or(parsed, "message", body));
    said = json_get_text_or(json_get(parsed, "error"), "message", said);
    struct buf line = {0};
    str_add_utf8(&line, said, strnlen(said, COMPLAINT_BYTES));
    for (size_t i = 0; i < line.length; i++)
        if ((unsigned char)line.data[i] < ' ')
            line.data[i] = ' ';
    if (!line.length)
        buf_puts(&line, "nothing");
    return buf_take(&line);
}
