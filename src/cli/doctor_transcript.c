#include "cli/doctor_transcript.h"

#include "base/fs.h"

#define MAX_LOG_BYTES (1 << 20)

static void add_log(struct client *client, struct buf *transcript, const char *task_id)
{
    AUTO_JSON json_t *page =
        client_call(client, "api_task_log", NULL,
                    json_make("{ss si}", "task_id", task_id, "limit", MAX_LOG_BYTES), NULL);
    buf_puts(transcript, json_get_text_or(page, "text", ""));
}

json_t *doctor_transcript_call(struct client *client, struct buf *transcript, const char *method,
                               const char *instance_id, json_t *arguments, struct error *err)
{
    AUTO_JSON json_t *request = json_make("{ss so ss*}", "method", method, "arguments",
                                          arguments ?: json_object(), "instance_id", instance_id);
    AUTO_FREE char *given = json_text(json_get(request, "arguments"));
    buf_printf(transcript, "\n######## %s %s\n", method, given);
    json_t *response = remote_follow(client, request, err);
    if (json_get_text(response, "task_id"))
        add_log(client, transcript, json_get_text(response, "task_id"));
    json_t *data = client_data_of(response, err);
    AUTO_FREE char *answer = data ? json_text(data) : NULL;
    buf_printf(transcript, "\n-> %s\n", answer ?: err->message);
    return data;
}

char *doctor_transcript_write(const struct buf *transcript, const char *tool, const json_t *checks,
                              struct error *err)
{
    AUTO_BUF(text);
    buf_printf(&text, "hacoo %s, doctor --tool %s\n\n", HACOO_VERSION, tool);
    JSON_EACH(row, checks)
        buf_printf(&text, "%-8s %s: %s\n", json_get_text(row, "status"),
                   json_get_text(row, "check"), json_get_text(row, "detail"));
    buf_puts(&text, buf_text(transcript));
    AUTO_FREE char *path = xasprintf("hacoo-doctor-%s.txt", tool);
    return fs_replace(path, text.data, text.length, 0600, err) ? TAKE(path) : NULL;
}
