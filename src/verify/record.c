#include "verify/record.h"

#include "base/clock.h"
#include "base/fs.h"
#include "base/log.h"
#include "base/str.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define EVENTS "codex_events.jsonl"

static const char blank_manifest[] =
    "{schema_version: '3', project: hacoo, version: '" HACOO_VERSION "', seed: null,"
    " turns: 0, tool_calls: 0, tokens: 0,"
    " codex_thread_id: null, codex_turn_id: null, codex_turn_status: null, codex_token_usage: null,"
    " codex_mcp_tool_calls: 0, codex_file_changes: 0, codex_config_file: null, codex_bin: null}";

/* What holds until a back end says how it confines its agent. */
static const char each_start[] =
    "{status: running, stop_reason: null, stop_detail: null, progress: null,"
    " time_end: null, duration_sec: null, is_agent_exit: false,"
    " codex_failure_reason: null, sandbox_mode: none, network_access: unrestricted,"
    " policy_enforcement: hashes_only, veriagent_policy: enforced, policy_warnings: []}";

static const char blank_event[] =
    "{kind: '', thread_id: null, turn_id: null, item_id: null, text: null, tool: null,"
    " command: null, file_paths: [], usage: null, status: null}";

struct record {
    pthread_mutex_t lock;
    json_t *manifest, *event;
    char *own_copy;
    int folder, events; /* held open, so that a link put in their place leads nowhere */
    bool streams;
};

static json_t *utc_now(void)
{
    char text[sizeof "2000-01-01T00:00:00Z"];
    time_t now = time(NULL);
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &(struct tm){0}));
    return json_string(text);
}

struct record *record_open(const struct mission *mission, const char *state_folder,
                           struct error *err)
{
    AUTO_FREE char *path = fs_join(mission->workspace, ".veriagent"), *log = fs_join(path, EVENTS);
    AUTO_FREE char *own_copy = fs_join(state_folder, "manifest.json");
    AUTO_JSON json_t *earlier = json_load_file(own_copy, 0, NULL);
    mkdir(path, 0777);
    AUTO_CLOSE int folder = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder >= 0 && !earlier)
        unlinkat(folder, EVENTS, 0);
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    int events = folder < 0 ? -1 : openat(folder, EVENTS, flags, 0666);
    if (events < 0)
        return FAIL_NULL(err, E_DENIED, "cannot write %s: %m; it must be no link, and yours", log);

    json_t *manifest = yaml_literal(blank_manifest);
    json_put(manifest, "time_begin", json_real(clock_wall()));
    json_put(manifest, "started_at", utc_now());
    json_object_update(manifest, earlier);
    json_object_update_new(manifest, yaml_literal(each_start));
    json_put_text(manifest, "dut", mission->dut);
    json_put_text(manifest, "workspace", mission->workspace);
    json_put_text(manifest, "workflow_config", mission->config);
    json_put_text(manifest, "codex_event_log", log);
    json_object_set(manifest, "writable_roots", mission->writable);
    json_object_set(manifest, "protected_inputs", mission->read_only);
    struct record *record = NEW(struct record);
    *record = (struct record){PTHREAD_MUTEX_INITIALIZER,
                              manifest,
                              yaml_literal(blank_event),
                              TAKE(own_copy),
                              TAKE_FD(folder),
                              events,
                              json_get_flag(mission->options, "stream-output")};
    return record;
}

void record_close(struct record *record)
{
    if (!record)
        return;
    close(record->folder);
    close(record->events);
    json_decref(record->manifest);
    json_decref(record->event);
    free(record->own_copy);
    free(record);
}

void record_set(struct record *record, json_t *members)
{
    pthread_mutex_lock(&record->lock);
    json_object_update_new(record->manifest, members);
    pthread_mutex_unlock(&record->lock);
}

void record_count(struct record *record, const char *key, json_int_t more)
{
    pthread_mutex_lock(&record->lock);
    json_put(record->manifest, key,
             json_integer(json_get_integer(record->manifest, key, 0) + more));
    pthread_mutex_unlock(&record->lock);
}

void record_flush(struct record *record)
{
    AUTO_ERROR(err);
    pthread_mutex_lock(&record->lock);
    json_put(record->manifest, "updated_at", utc_now());
    AUTO_FREE char *text = json_pretty(record->manifest);
    AUTO_FREE char *shown = xasprintf("/proc/self/fd/%d/run_manifest.json", record->folder);
    if (!fs_replace(record->own_copy, text, strlen(text), 0600, &err) ||
        !fs_replace(shown, text, strlen(text), 0644, &err))
        log_line("%s", err.message);
    pthread_mutex_unlock(&record->lock);
}

json_t *record_manifest(struct record *record)
{
    pthread_mutex_lock(&record->lock);
    json_t *copy = json_copy(record->manifest);
    pthread_mutex_unlock(&record->lock);
    return copy;
}

json_int_t record_tokens(struct record *record)
{
    AUTO_JSON json_t *manifest = record_manifest(record);
    return json_get_integer(manifest, "tokens", 0);
}

/* As JSON, so that nothing an agent says can steer the terminal. */
static void stream(const char *kind, const json_t *members)
{
    AUTO_JSON json_t *brief = json_object();
    json_copy_members(brief, members, "tool", "command", "file_paths", "status", "text", NULL);
    AUTO_FREE char *text = json_text(brief);
    if (str_ends(kind, "_completed") || str_eq(kind, "agent_message"))
        fprintf(stderr, "%s %.2000s\n", kind, text);
}

void record_event(struct record *record, const char *kind, json_t *members)
{
    if (record->streams)
        stream(kind, members);
    pthread_mutex_lock(&record->lock);
    AUTO_JSON json_t *event = json_copy(record->event);
    json_put_text(event, "kind", kind);
    json_object_set(event, "thread_id", json_get(record->manifest, "codex_thread_id"));
    json_object_set(event, "turn_id", json_get(record->manifest, "codex_turn_id"));
    json_object_update_new(event, members);
    json_put(event, "ts", json_real(clock_wall()));
    AUTO_BUF(line);
    json_write(&line, event);
    buf_putc(&line, '\n');
    if (!fs_write_all(record->events, line.data, line.length))
        log_line("cannot write " EVENTS ": %m");
    pthread_mutex_unlock(&record->lock);
}
