/* A model behind an OpenAI-compatible endpoint. It has the supervisor's tools and no shell, so it
 * can do only what they allow. */
#include "verify/backends/backend.h"

#include "base/fs.h"
#include "base/str.h"
#include "client/chat.h"

/* A model that never ends its turn must still meet the checks of progress and turns. */
#define STEPS_PER_TURN 50

struct agent {
    const struct backend_setup *setup;
    struct chat *chat;
    long tokens_counted, turn_began;
};

static char *call_tool(void *context, const char *name, json_t *arguments)
{
    AUTO_ERROR(err);
    const struct agent *agent = context;
    char *text = tools_call(agent->setup->supervisor, name, arguments, &err);
    return text ? text : xasprintf("ERROR: %s", err.message);
}

static bool should_stop(void *context)
{
    struct agent *agent = context;
    const struct backend_setup *setup = agent->setup;
    struct chat_usage usage = chat_usage(agent->chat);
    record_count(setup->supervisor->record, "tokens", usage.tokens - agent->tokens_counted);
    agent->tokens_counted = usage.tokens;
    return setup->supervisor->exited || setup->must_stop(setup->context) ||
           usage.steps - agent->turn_began > STEPS_PER_TURN;
}

static void *open_agent(const struct backend_setup *setup, struct error *err)
{
    struct supervisor *supervisor = setup->supervisor;
    supervisor->offers_file_tools = true;
    AUTO_FREE struct agent *agent = NEW(struct agent);
    AUTO_JSON json_t *tools = tools_list(supervisor);
    AUTO_FREE char *transcript = fs_join(supervisor->folder, "transcript.jsonl");
    AUTO_FREE char *role = tips_role(supervisor);
    agent->setup = setup;
    agent->chat =
        chat_new(&(struct chat_options){.base_url = json_get_text(setup->args, "base_url"),
                                        .model = json_get_text(setup->args, "model"),
                                        .tools = tools,
                                        .call_tool = call_tool,
                                        .should_stop = should_stop,
                                        .context = agent,
                                        .retries = CHAT_DEFAULT_RETRIES,
                                        .transcript_path = transcript},
                 err);
    if (!agent->chat)
        return NULL;
    chat_say(agent->chat, "system", role);
    record_set(supervisor->record,
               json_make("{ss ss ss}", "sandbox_mode", "tools_only", "network_access", "disabled",
                         "policy_enforcement", "hacoo_tools"));
    return TAKE(agent);
}

static bool take_turn(void *context, const char *prompt, struct error *err)
{
    struct agent *agent = context;
    struct record *record = agent->setup->supervisor->record;
    agent->turn_began = chat_usage(agent->chat).steps;
    chat_say(agent->chat, "user", prompt);
    enum chat_end end = chat_run(agent->chat, err);
    should_stop(agent);
    record_event(record, "turn_completed",
                 json_make("{ss so}", "status", chat_end_name(end), "text",
                           json_from_text(chat_answer(agent->chat))));
    return end != CHAT_FAILED;
}

static void close_agent(void *context)
{
    AUTO_FREE struct agent *agent = context;
    chat_free(agent->chat);
}

const struct backend openai_backend = {"openai", open_agent, take_turn, close_agent};
