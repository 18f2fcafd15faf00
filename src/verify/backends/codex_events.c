#include "verify/backends/codex_events.h"

#include "base/str.h"

static void note_item(struct record *record, const json_t *item, bool completed)
{
    static const char *const kinds[][2] = {{"commandExecution", "command"},
                                           {"mcpToolCall", "mcp_tool"},
                                           {"fileChange", "file_change"}};
    const char *type = json_get_text(item, "type"), *kind = NULL;
    for (size_t i = 0; i < COUNT(kinds); i++)
        kind = str_eq(type, kinds[i][0]) ? kinds[i][1] : kind;
    AUTO_JSON json_t *event = json_make("{sO?}", "item_id", json_get(item, "id"));
    json_copy_members(event, item, "text", "tool", "command", "status", NULL);
    if (completed && str_eq(type, "agentMessage"))
        record_event(record, "agent_message", TAKE(event));
    if (!kind)
        return;
    json_t *changes = json_get(item, "changes");
    if (changes)
        json_put(event, "file_paths", json_array());
    JSON_EACH(change, changes)
        json_array_append(json_get(event, "file_paths"), json_get(change, "path"));
    if (completed && str_eq(kind, "mcp_tool"))
        record_count(record, "codex_mcp_tool_calls", 1);
    if (completed && str_eq(json_get_text(item, "status"), "completed"))
        record_count(record, "codex_file_changes", (json_int_t)json_array_size(changes));
    AUTO_FREE char *name = xasprintf("%s_%s", kind, completed ? "completed" : "started");
    record_event(record, name, TAKE(event));
}

/* A thread's total is cumulative and may be repeated, so only its growth is counted. */
static void note_usage(struct record *record, const json_t *params)
{
    json_t *usage = json_get(params, "tokenUsage");
    const char *thread = json_get_text_or(params, "threadId", "");
    json_int_t total = json_get_integer(json_get(usage, "total"), "totalTokens", 0);
    AUTO_JSON json_t *manifest = record_manifest(record);
    json_t *totals = json_copy(json_get(manifest, "codex_thread_tokens")) ?: json_object();
    record_count(record, "tokens", total - json_get_integer(totals, thread, 0));
    json_put(totals, thread, json_integer(total));
    bool is_ours = str_eq(thread, json_get_text(manifest, "codex_thread_id"));
    record_set(record, json_make("{so sO*}", "codex_thread_tokens", totals, "codex_token_usage",
                                 is_ours ? usage : NULL));
    record_event(record, "token_usage_updated", json_make("{sO?}", "usage", usage));
}

void codex_events_note(struct record *record, const char *method, const json_t *params)
{
    if (str_eq(method, "item/started") || str_eq(method, "item/completed"))
        note_item(record, json_get(params, "item"), str_eq(method, "item/completed"));
    else if (str_eq(method, "thread/tokenUsage/updated"))
        note_usage(record, params);
    else if (str_eq(method, "item/agentMessage/delta") ||
             str_eq(method, "item/commandExecution/outputDelta"))
        record_event(record,
                     strstr(method, "agent") ? "agent_message_delta" : "command_output_delta",
                     json_make("{sO? sO?}", "item_id", json_get(params, "itemId"), "text",
                               json_get(params, "delta")));
}
