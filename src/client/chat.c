/* However a run ends, every tool call in the conversation has its answer, since endpoints refuse a
 * conversation in which one has none. */
#include "client/chat.h"

#include "base/clock.h"
#include "base/fs.h"
#include "base/str.h"
#include "client/chat_endpoint.h"
#include "client/chat_history.h"

#include <ctype.h>
#include <fcntl.h>
#include <unistd.h>

/* An endpoint refuses a bound that its context has no room for, so only a small one is sent. */
#define MAX_TOKENS_SENT 4096
#define QUOTED_BYTES 200
/* About 50,000 tokens. An endpoint with less room says so, and the bound then follows it. */
#define HISTORY_BYTES 200000

struct chat {
    struct chat_options options;
    struct chat_endpoint endpoint;
    json_t *messages, *functions;
    json_t *tool_names; /* by the name that the model knows */
    char *answer;
    struct chat_usage usage;
    size_t history_bytes;
    int transcript;
};

static void record(struct chat *chat, json_t *members)
{
    AUTO_JSON json_t *entry = json_make("{sf}", "ts", clock_wall());
    json_object_update_new(entry, members);
    AUTO_BUF(line);
    json_write(&line, entry);
    buf_putc(&line, '\n');
    if (chat->transcript >= 0 && !fs_write_all(chat->transcript, line.data, line.length)) {
        fprintf(stderr, "hacoo: the transcript cannot be written (%m), so it ends here\n");
        close(TAKE_FD(chat->transcript));
    }
    if (chat->options.observe)
        chat->options.observe(chat->options.context, entry);
}

static void record_retry(void *chat, const char *cause, double wait_sec)
{
    record(chat, json_make("{ss so sf}", "type", "retry", "cause", json_from_text(cause),
                           "wait_sec", wait_sec));
}

static void add_message(struct chat *chat, json_t *message, const char *tool)
{
    json_array_append_new(chat->messages, message);
    record(chat, json_make("{ss sO ss*}", "type", "message", "message", message, "tool", tool));
}

/* Endpoints compile schemas into a grammar, and llama.cpp's fails on long repetitions and on
 * look-ahead. The tool checks its arguments in any case. */
static void drop_hard_rules(json_t *schema)
{
    if (!json_is_object(schema))
        return;
    json_object_del(schema, "pattern");
    json_object_del(schema, "maxLength");
    json_object_del(schema, "maxItems");
    drop_hard_rules(json_get(schema, "items"));
    drop_hard_rules(json_get(schema, "additionalProperties"));
    JSON_EACH_PAIR(name, member, json_get(schema, "properties"))
        drop_hard_rules(member);
}

static void add_function(struct chat *chat, const json_t *tool)
{
    AUTO_FREE char *name = xstrdup(json_get_text_or(tool, "name", ""));
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '-')
            *at = '_';
    json_t *schema = json_deep_copy(json_get(tool, "inputSchema"));
    drop_hard_rules(schema);
    json_object_set(chat->tool_names, name, json_get(tool, "name"));
    json_array_append_new(chat->functions,
                          json_make("{ss s{ss ss so*}}", "type", "function", "function", "name",
                                    name, "description", json_get_text_or(tool, "description", ""),
                                    "parameters", schema));
}

static bool open_transcript(struct chat *chat, const char *path, struct error *err)
{
    chat->transcript = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    return chat->transcript >= 0 ||
           FAIL(err, E_ARGUMENT_ERROR, "cannot write the transcript %s: %m", path);
}

struct chat *chat_new(const struct chat_options *options, struct error *err)
{
    AUTO_CHAT struct chat *chat = NEW(struct chat);
    *chat = (struct chat){
        .options = *options,
        .endpoint = {.options = &chat->options, .retrying = record_retry, .context = chat},
        .messages = json_array(),
        .functions = json_array(),
        .tool_names = json_object(),
        .history_bytes = HISTORY_BYTES,
        .transcript = -1,
    };
    JSON_EACH(tool, options->tools)
        add_function(chat, tool);
    if (!chat_endpoint_find(&chat->endpoint, err) ||
        (options->transcript_path && !open_transcript(chat, options->transcript_path, err)))
        return NULL;
    return TAKE(chat);
}

void chat_free(struct chat *chat)
{
    if (!chat)
        return;
    chat_endpoint_free(&chat->endpoint);
    json_decref(chat->messages);
    json_decref(chat->functions);
    json_decref(chat->tool_names);
    mem_cleanup_close(&chat->transcript);
    free(chat->answer);
    free(chat);
}

void chat_cleanup(struct chat **chat)
{
    chat_free(*chat);
}

void chat_say(struct chat *chat, const char *role, const char *text)
{
    add_message(chat, json_make("{ss so}", "role", role, "content", json_from_text(text)), NULL);
}

static bool should_stop(const struct chat *chat)
{
    return chat->options.should_stop && chat->options.should_stop(chat->options.context);
}

/* Endpoints parse the arguments of earlier calls, so what is no object cannot stay there. */
static json_t *take_arguments(json_t *function, struct error *err)
{
    const char *text = json_get_text(function, "arguments");
    bool is_blank = !text[strspn(text, " \t\r\n")];
    AUTO_JSON json_t *arguments = is_blank ? json_object() : json_parse(text, strlen(text), err);
    if (!json_is_object(arguments))
        error_set(err, E_ARGUMENT_ERROR,
                  "the arguments must be one JSON object (%s), so the tool was not run. They "
                  "began: %.*s",
                  arguments ? "they are another value" : err->message, QUOTED_BYTES, text);
    if (is_blank || err->code)
        json_put_text(function, "arguments", "{}");
    return err->code ? NULL : TAKE(arguments);
}

static const char *tool_named(const struct chat *chat, const char *name)
{
    JSON_EACH_PAIR(known, tool, chat->tool_names)
        if (str_eq(name, known) || str_eq(name, json_string_value(tool)))
            return json_string_value(tool);
    return NULL;
}

static void answer_call(struct chat *chat, json_t *call, bool was_cut)
{
    AUTO_ERROR(err);
    json_t *function = json_get(call, "function");
    const char *name = json_get_text(function, "name"), *tool = tool_named(chat, name);
    AUTO_JSON json_t *arguments = take_arguments(function, &err);
    AUTO_FREE char *text = NULL;
    if (!tool) {
        AUTO_FREE char *nearest = json_suggest(chat->tool_names, name);
        text = xasprintf("ERROR: there is no tool '%.80s'.%s", name, nearest);
    } else if (was_cut) {
        text = xstrdup("ERROR: your answer reached its length limit, so the tool was not run");
    } else if (!arguments) {
        text = xasprintf("ERROR: %s", err.message);
    } else if (should_stop(chat)) {
        text = xstrdup("ERROR: the run was stopped, so the tool was not run");
    } else {
        chat->usage.tool_calls++;
        text = chat->options.call_tool(chat->options.context, tool, arguments);
    }
    add_message(chat,
                json_make("{ss sO so}", "role", "tool", "tool_call_id", json_get(call, "id"),
                          "content", json_from_text(text ? text : "")),
                tool ? tool : name);
}

static json_t *ask_model(struct chat *chat, struct error *err)
{
    AUTO_JSON json_t *request = json_make("{sO}", "messages", chat->messages);
    long left = chat->options.max_tokens - chat->usage.tokens;
    if (json_array_size(chat->functions))
        json_object_set(request, "tools", chat->functions);
    if (chat->options.max_tokens && left <= MAX_TOKENS_SENT)
        json_put(request, "max_completion_tokens", json_integer(left));
    /* Halved at once, because each change to old messages costs the endpoint its prompt cache. */
    if (chat_history_size(chat->messages) > chat->history_bytes)
        chat_history_shorten(chat->messages, chat->history_bytes / 2, false);
    for (;;) {
        json_t *reply = chat_endpoint_complete(&chat->endpoint, request, err);
        if (reply || err->code != E_QUOTA_EXCEEDED)
            return reply;
        chat->history_bytes = chat_history_size(chat->messages) * 3 / 4;
        if (!chat_history_shorten(chat->messages, chat->history_bytes / 2, true))
            return NULL;
        record_retry(chat, err->message, 0);
    }
}

static enum chat_end end_with(enum chat_end end, struct error *err, const char *format, long limit)
{
    error_set(err, E_QUOTA_EXCEEDED, format, limit);
    return end;
}

enum chat_end chat_run(struct chat *chat, struct error *err)
{
    const struct chat_options *options = &chat->options;
    while (!should_stop(chat)) {
        if (options->max_steps && chat->usage.steps >= options->max_steps)
            return end_with(CHAT_OUT_OF_STEPS, err, "the model had not finished after %ld steps",
                            chat->usage.steps);
        if (options->max_tokens && chat->usage.tokens >= options->max_tokens)
            return end_with(CHAT_OUT_OF_TOKENS, err, "the model had not finished after %ld tokens",
                            chat->usage.tokens);
        AUTO_ERROR(failure);
        AUTO_JSON json_t *reply = ask_model(chat, &failure);
        if (failure.code == E_CANCELLED)
            break;
        if (!reply) {
            error_set(err, failure.code, "%s", failure.message);
            return CHAT_FAILED;
        }
        chat->usage.steps++;
        chat->usage.tokens += (long)json_get_integer(reply, "tokens", 0);
        json_t *message = json_get(reply, "message"), *calls = json_get(message, "tool_calls");
        bool was_cut = str_eq(json_get_text(reply, "finish_reason"), "length");
        str_set(&chat->answer, json_get_text(message, "content"));
        if (str_eq(json_get_text(reply, "finish_reason"), "content_filter")) {
            error_set(err, E_DENIED, "the model or its content filter refused: %.*s", QUOTED_BYTES,
                      chat->answer);
            return CHAT_FAILED;
        }
        add_message(chat, json_incref(message), NULL);
        JSON_EACH(call, calls)
            answer_call(chat, call, was_cut && call_index + 1 == json_array_size(calls));
        if (!calls && was_cut)
            return end_with(CHAT_OUT_OF_TOKENS, err,
                            "the model's answer was cut at its length limit, after %ld tokens",
                            chat->usage.tokens);
        if (!calls)
            return CHAT_ANSWERED;
    }
    return CHAT_STOPPED;
}

const char *chat_answer(const struct chat *chat)
{
    return chat->answer ? chat->answer : "";
}

struct chat_usage chat_usage(const struct chat *chat)
{
    return chat->usage;
}

const char *chat_end_name(enum chat_end end)
{
    static const char *const names[] = {"answered", "stopped", "out_of_steps", "out_of_tokens",
                                        "failed"};
    return names[end];
}
