/* A model does a task with hacoo's tools, unattended. */
#include "ask/prompt.h"
#include "base/config.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/str.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "client/chat.h"

#include <signal.h>

#define SHOWN_BYTES 160

static volatile sig_atomic_t interrupted;

static void note_interrupt(UNUSED int signal)
{
    interrupted = true;
}

static bool is_interrupted(UNUSED void *context)
{
    return interrupted;
}

static void show_line(const char *mark, const char *first, const char *second)
{
    AUTO_FREE char *line = xasprintf("%s %s %s", mark, first, second);
    size_t length = strcspn(line, "\n");
    AUTO_BUF(shown);
    str_add_utf8(&shown, line, length < SHOWN_BYTES ? length : SHOWN_BYTES);
    buf_puts(&shown, length > SHOWN_BYTES ? "...\n" : "\n");
    output_text(stderr, shown.data);
}

static void show_record(UNUSED void *context, const json_t *record)
{
    const json_t *message = json_get(record, "message");
    if (json_get(record, "cause"))
        show_line("!", "trying again:", json_get_text(record, "cause"));
    JSON_EACH(call, json_get(message, "tool_calls"))
        show_line(">", json_get_text(json_get(call, "function"), "name"),
                  json_get_text(json_get(call, "function"), "arguments"));
    if (json_get(record, "tool") && str_starts(json_get_text(message, "content"), "ERROR"))
        show_line("!", json_get_text(record, "tool"), json_get_text(message, "content"));
}

static json_t *values_of(const json_t *object)
{
    json_t *values = json_array();
    JSON_EACH_PAIR(key, value, object)
        json_array_append(values, value);
    return values;
}

static void print_summary(const json_t *summary)
{
    output_text(stdout, json_get_text(summary, "answer"));
    printf("\n\nhacoo's verdict: %s\n",
           json_get_text_or(summary, "verdict", "none; nothing was checked"));
    fflush(stdout);
    if (json_array_size(json_get(summary, "checks")))
        output_table(json_get(summary, "checks"),
                     COLUMNS("method", "on", "verdict", "reason", "not_covered"));
    if (json_array_size(json_get(summary, "failures")))
        output_table(json_get(summary, "failures"), COLUMNS("method", "on", "error"));
    printf("%lld steps, %lld tool calls, %lld tokens; transcript in %s\n",
           json_get_integer(summary, "steps", 0), json_get_integer(summary, "tool_calls", 0),
           json_get_integer(summary, "tokens", 0), json_get_text(summary, "transcript"));
}

static enum exit_status converse(const struct invocation *invocation, struct chat *chat,
                                 struct ask_tools *tools, json_t *summary)
{
    AUTO_ERROR(err);
    const struct evidence *evidence = tools->evidence;
    /* A second Ctrl-C leaves at once. A second SIGTERM must not, as timeout(1) sends two. */
    sigaction(
        SIGINT,
        &(struct sigaction){.sa_handler = note_interrupt, .sa_flags = SA_RESETHAND | SA_RESTART},
        NULL);
    signal(SIGTERM, note_interrupt);
    signal(SIGHUP, note_interrupt);
    signal(SIGPIPE, SIG_IGN);
    enum chat_end end = chat_run(chat, &err);
    ask_tools_release(tools);

    const char *verdict = evidence_verdict(evidence);
    if (end == CHAT_STOPPED)
        error_set(&err, E_CANCELLED, "the run was interrupted");
    else if (end == CHAT_ANSWERED && !evidence->worked && !verdict)
        error_set(&err, E_BACKEND_ERROR,
                  "the model ran no tool, so nothing bears its answer out; check that the endpoint "
                  "has tool calling turned on");
    else if (end == CHAT_ANSWERED && !verdict && !json_get_flag(invocation->options, "no-check"))
        error_set(&err, E_BACKEND_ERROR,
                  "the model checked nothing; give --no-check if the task needs no verdict");
    bool passed = !err.code && (!verdict || str_eq(verdict, "pass"));
    struct chat_usage usage = chat_usage(chat);
    json_object_update_new(
        summary,
        json_make("{sb ss? ss ss so? so so sI sI sI}", "ok", passed, "verdict", verdict, "end",
                  chat_end_name(end), "answer", chat_answer(chat), "error",
                  err.code ? json_from_error(&err) : NULL, "checks", values_of(evidence->checks),
                  "failures", values_of(evidence->failures), "steps", (json_int_t)usage.steps,
                  "tool_calls", (json_int_t)usage.tool_calls, "tokens", (json_int_t)usage.tokens));
    (json_get_flag(invocation->options, "json") ? output_json : print_summary)(summary);
    return err.code ? command_fail(&err) : passed ? EXIT_DONE : EXIT_FAILED;
}

static bool read_limits(const struct invocation *invocation, struct chat_options *options)
{
    static const char *const names[] = {"max-steps", "max-tokens", "retries", "timeout"};
    AUTO_JSON json_t *limits = json_object();
    for (size_t i = 0; i < COUNT(names); i++) {
        if (!command_number_option(invocation, names[i], limits, names[i]))
            return false;
        double value = json_get_number(limits, names[i], 0);
        bool is_whole =
            str_eq(names[i], "timeout") || (value <= 1e9 && value == (double)(long)value);
        if (value < 0 || !is_whole) {
            command_misuse(invocation, "--%s must be a whole number from 0 to 1000000000",
                           names[i]);
            return false;
        }
    }
    options->max_steps = (long)json_get_number(limits, "max-steps", 40);
    options->max_tokens = (long)json_get_number(limits, "max-tokens", 1e6);
    options->retries = (int)json_get_number(limits, "retries", CHAT_DEFAULT_RETRIES);
    options->timeout_sec = json_get_number(limits, "timeout", 0);
    return true;
}

static char *transcript_path(const json_t *options, const char *run_id, struct error *err)
{
    if (json_get(options, "transcript"))
        return xstrdup(json_get_text(options, "transcript"));
    AUTO_FREE char *folder = config_in_home("logs/ask");
    return fs_make_folders(folder, 0700, err) ? xasprintf("%s/%s.jsonl", folder, run_id) : NULL;
}

static enum exit_status ask(const struct invocation *invocation)
{
    AUTO_ERROR(err);
    AUTO_EVIDENCE(evidence);
    AUTO_CLIENT struct client *client = client_new("ask");
    AUTO_JSON json_t *instances = json_object(), *leases = json_array();
    struct ask_tools tools = {client, &evidence, is_interrupted, instances, leases};
    struct chat_options options = {
        .base_url = json_get_text(invocation->options, "base-url"),
        .model = json_get_text(invocation->options, "model"),
        .call_tool = ask_tools_call,
        .should_stop = is_interrupted,
        .observe = show_record,
        .context = &tools,
    };
    if (!read_limits(invocation, &options))
        return EXIT_USAGE;
    /* Only to refuse a bad endpoint before a server is started for nothing. */
    AUTO_CHAT struct chat *trial = chat_new(&options, &err);
    if (!trial)
        return command_misuse(invocation, "%s", err.message);

    const char *agent = json_get_text(invocation->options, "agent");
    AUTO_FREE char *run_id = random_id("ask-", 12);
    remote_narrow_for_agent(client, agent);
    json_put_text(client_metadata(client), "run_id", run_id);
    AUTO_FREE char *prompt = ask_prompt(&tools, agent, &err);
    AUTO_JSON json_t *listing =
        prompt ? ask_tools_request(&tools, "tools/list", json_object(), &err) : NULL;
    AUTO_FREE char *transcript =
        listing ? transcript_path(invocation->options, run_id, &err) : NULL;
    options.tools = json_get(listing, "tools");
    options.transcript_path = transcript;
    AUTO_CHAT struct chat *chat = transcript ? chat_new(&options, &err) : NULL;
    if (!chat)
        return command_fail(&err);
    chat_say(chat, "system", prompt);
    chat_say(chat, "user", invocation->operands[0]);
    AUTO_JSON json_t *summary =
        json_make("{ss so}", "run_id", run_id, "transcript", json_from_text(transcript));
    return converse(invocation, chat, &tools, summary);
}

static struct command entry = {
    .name = "ask",
    .operands = "\"TASK\"",
    .summary = "Have a model do a task with hacoo's tools",
    .details = "The model is at VLLM_BASE_URL, any OpenAI-compatible endpoint; VLLM_API_KEY and "
               "VLLM_MODEL\n"
               "are optional. It has the rights of 'hacoo mcp'. The exit status follows hacoo's "
               "verdicts,\n"
               "whatever the model says.",
    .options = OPTIONS({"agent", "NAME", "act as this agent, with its prompt and only its tools"},
                       {"no-check", NULL, "succeed also when nothing was checked"},
                       {"base-url", "URL", "in place of VLLM_BASE_URL"},
                       {"model", "NAME", "in place of VLLM_MODEL"},
                       {"max-steps", "N", "answers of the model (default 40; 0 is no limit)"},
                       {"max-tokens", "N", "over all requests (default 1000000; 0 is no limit)"},
                       {"retries", "N", "for each request that fails (default 6)"},
                       {"timeout", "SECONDS", "how long the endpoint may be silent (default 600)"},
                       {"transcript", "FILE", "append it here (default: logs/ask in the home)"},
                       OPTION_JSON),
    .min_operands = 1,
    .max_operands = 1,
    .run = ask,
};
REGISTER_COMMAND(entry)
