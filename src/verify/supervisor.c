#include "verify/supervisor.h"

#include "base/clock.h"
#include "base/config.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/log.h"
#include "base/str.h"
#include "base/verdict.h"
#include "verify/snapshot.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#define REPORT_EVERY_SEC 2

json_t *supervisor_progress(const struct supervisor *self, const struct mission_stage *stage)
{
    return json_array_get(json_get(self->state, "stages"), (size_t)(stage - self->mission->stages));
}

const struct mission_stage *supervisor_stage(const struct supervisor *self)
{
    MISSION_EACH(stage, self->mission)
        if (!stage->skipped && !json_get_flag(supervisor_progress(self, stage), "completed"))
            return stage;
    return NULL;
}

struct checker_context supervisor_context(const struct supervisor *self,
                                          const struct mission_stage *stage)
{
    const struct mission *mission = self->mission;
    const json_t *approval = stage ? json_get(supervisor_progress(self, stage), "approval") : NULL;
    return (struct checker_context){
        .workspace = mission->workspace,
        .dut = mission->dut,
        .out = mission->out,
        .state_folder = self->folder,
        .stage = stage ? stage->name : "",
        .read_only = mission->read_only,
        .hidden = mission->hidden,
        .settings = mission->settings.root,
        .python_path = mission->python_path,
        .unattended = !self->record,
        .files_read = json_get(self->state, "files_read"),
        .human_message = str_eq(json_get_text(approval, "status"), "approved")
                             ? json_get_text_or(approval, "message", "")
                             : NULL,
        .waivers = self->waivers,
        .cancelled = &self->cancelled,
    };
}

void supervisor_take_turn(struct supervisor *self)
{
    pthread_mutex_lock(&self->turn);
    pthread_mutex_lock(&self->lock);
}

void supervisor_end_turn(struct supervisor *self)
{
    pthread_mutex_unlock(&self->lock);
    pthread_mutex_unlock(&self->turn);
}

static void note_progress(void *listener, const char *text)
{
    struct supervisor *self = listener;
    pthread_mutex_lock(&self->lock);
    json_put_text(self->running, "progress", text);
    if (clock_steady() - self->reported_at >= REPORT_EVERY_SEC) {
        self->reported_at = clock_steady();
        AUTO_JSON json_t *line = json_format("%s: %s", json_get_text(self->running, "name"), text);
        if (isatty(STDERR_FILENO))
            fprintf(stderr, "%s\n", json_string_value(line));
        if (self->record) {
            record_set(self->record, json_make("{sO}", "progress", line));
            record_flush(self->record);
        }
    }
    pthread_mutex_unlock(&self->lock);
}

void supervisor_begin_work(struct supervisor *self, const char *name,
                           struct checker_context *context)
{
    self->running = json_make("{ss sf so}", "name", name, "since", clock_steady(), "files_read",
                              json_copy(json_get(self->state, "files_read")));
    self->reported_at = clock_steady();
    context->files_read = json_get(self->running, "files_read");
    context->progress = note_progress;
    context->listener = self;
    pthread_mutex_unlock(&self->lock);
}

void supervisor_end_work(struct supervisor *self)
{
    pthread_mutex_lock(&self->lock);
    json_decref(TAKE(self->running));
    if (self->record)
        record_set(self->record, json_make("{sn}", "progress"));
}

static json_t *summary_of(const struct supervisor *self)
{
    const struct mission *mission = self->mission;
    const struct mission_stage *present = supervisor_stage(self);
    json_t *stages = json_array(), *bugs = json_array();
    AUTO_JSON json_t *seen = json_object();
    int passed = 0, skipped = 0, refusals = 0;
    MISSION_EACH(stage, mission) {
        const json_t *progress = supervisor_progress(self, stage);
        bool completed = json_get_flag(progress, "completed") && !stage->skipped;
        json_t *entry =
            json_make("{ss ss ss}", "name", stage->name, "section", stage->section, "status",
                      stage->skipped     ? "not_run"
                      : completed        ? "ok"
                      : stage == present ? (self->has_ended ? "failed" : "running")
                                         : "waiting");
        json_copy_members(entry, progress, "verdict", "fail_count", "journal", "metrics", "reason",
                          "survivors", "waived", "check_points", NULL);
        json_object_set(entry, "approval_id",
                        json_get(json_get(progress, "approval"), "approval_id"));
        json_array_append_new(stages, entry);
        passed += completed;
        skipped += stage->skipped;
        refusals += (int)json_get_integer(progress, "fail_count", 0);
        JSON_EACH(bug, json_get(progress, "bugs")) {
            if (!json_get(seen, json_get_text_or(bug, "id", "")))
                json_array_append(bugs, bug);
            json_put(seen, json_get_text_or(bug, "id", ""), json_true());
        }
    }
    return json_make(
        "{sI sb sI si si si ss so so so}", "stage_index",
        (json_int_t)(present ? (size_t)(present - mission->stages) : mission->stage_count),
        "all_completed", !present, "stages_total", (json_int_t)mission->stage_count,
        "stages_passed", passed, "stages_skipped", skipped, "checker_retry_total", refusals,
        "verdict",
        verdict_name(json_array_size(bugs) ? VERDICT_FAIL
                     : present             ? VERDICT_UNKNOWN
                                           : VERDICT_PASS),
        "bugs", bugs, "stages", stages, "inputs_hash",
        snapshot_digest(json_get(self->state, "inputs")));
}

void supervisor_save(struct supervisor *self)
{
    AUTO_ERROR(err);
    if (supervisor_stage(self))
        json_put(supervisor_progress(self, supervisor_stage(self)), "reached", json_true());
    AUTO_FREE char *path = fs_join(self->folder, "state.json"), *text = json_text(self->state);
    if (!fs_replace(path, text, strlen(text), 0600, &err))
        log_line("%s", err.message);
    record_set(self->record, summary_of(self));
    record_flush(self->record);
}

/* What the run of another design left unchanged in the agent's folders must not count for this
 * one, and must not be lost either. */
static bool set_aside(const struct mission *mission, const json_t *earlier, struct error *err)
{
    AUTO_JSON json_t *present = snapshot_outputs(mission);
    AUTO_FREE char *id = random_id("earlier-", 8);
    AUTO_FREE char *aside = xasprintf("%s/.veriagent/%s", mission->workspace, id);
    bool moved = false;
    JSON_EACH_PAIR(path, hash, present) {
        if (!json_equal(hash, json_get(json_get(earlier, "outputs"), path)) ||
            json_equal(hash, json_get(json_get(earlier, "found"), path)))
            continue;
        AUTO_FREE char *from = fs_join(mission->workspace, path), *to = fs_join(aside, path);
        AUTO_FREE char *folder = fs_parent(to);
        if (!mission_may_write(mission, from))
            continue;
        if (!fs_make_folders(folder, 0777, err) || rename(from, to) != 0)
            return FAIL(err, E_DENIED, "cannot move %s out of the way: %m", from);
        moved = true;
    }
    if (moved)
        fprintf(stderr, "The work on %s is now in %s.\n", json_get_text(earlier, "dut"), aside);
    return true;
}

static bool load_state(struct supervisor *self, struct error *err)
{
    const struct mission *mission = self->mission;
    AUTO_FREE char *path = fs_join(self->folder, "state.json"), *token = random_id("", 32);
    AUTO_JSON json_t *earlier = json_load_file(path, JSON_ALLOW_NUL, NULL);
    AUTO_JSON json_t *inputs = snapshot_inputs(mission), *rules = json_copy(mission->settings.root);
    json_object_del(rules, "loop_settings");
    json_object_del(rules, "backend");
    AUTO_JSON json_t *all = json_make("[ssOO]", mission->dut, mission->out, rules, inputs);
    AUTO_JSON json_t *identity = snapshot_digest(all);
    if (json_equal(identity, json_get(earlier, "identity")) &&
        !json_get_flag(mission->options, "no-history")) {
        self->state = TAKE(earlier);
        return true;
    }
    if (earlier && !str_eq(json_get_text(earlier, "dut"), mission->dut) &&
        !set_aside(mission, earlier, err))
        return false;
    fs_remove_tree(self->folder);
    self->state = json_make("{sO ss sO so s[] s{} ss s[]}", "identity", identity, "dut",
                            mission->dut, "inputs", inputs, "found",
                            str_eq(json_get_text(earlier, "dut"), mission->dut)
                                ? json_incref(json_get(earlier, "found"))
                                : snapshot_outputs(mission),
                            "files_read", "lines_read", "token", token, "stages");
    MISSION_EACH(stage, mission)
        json_array_append_new(json_get(self->state, "stages"), json_object());
    return fs_make_folders(self->folder, 0700, err);
}

static bool take_workspace(struct supervisor *self, struct error *err)
{
    AUTO_FREE char *path = xasprintf("%s.lock", self->run_folder);
    self->lock_file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return (self->lock_file >= 0 && flock(self->lock_file, LOCK_EX | LOCK_NB) == 0) ||
           FAIL(err, E_DENIED, "another run is at work in %s; give each its own workspace",
                self->mission->workspace);
}

static bool check_skills(const struct mission *mission, const struct mission_stage *stage,
                         struct error *err)
{
    if (!mission_uses_skills(mission))
        return !json_get_flag(stage->spec, "force_use_skill") ||
               FAIL(err, E_ARGUMENT_ERROR, "it has force_use_skill; run it with --use-skill");
    JSON_EACH(name, json_get(stage->spec, "skill_list")) {
        AUTO_FREE char *hint = json_suggest(mission->skills, json_string_value(name));
        if (!json_get(mission->skills, json_string_value(name)))
            return FAIL(err, E_NOT_FOUND,
                        "there is no skill '%s'.%s --extra-skill-path names a folder of skills",
                        json_string_value(name), hint);
    }
    return true;
}

static bool check_supported(const struct mission *mission, struct error *err)
{
    /* Running without a review that the workflow demands would pass what it might refuse. */
    const json_t *reviews = mission_setting(mission, "vmanager", "llm_suggestion");
    if (json_get_flag(json_get(reviews, "check_pass_refinement"), "enable")) {
        error_set(err, E_NOT_FOUND,
                  "hacoo has no review by a second model; turn it off, and give "
                  "the stages need_human_check or a checker");
        return settings_locate(&mission->settings,
                               "vmanager.llm_suggestion.check_pass_refinement.enable", err);
    }
    AUTO_JSON json_t *faults = json_object();
    bool has_stage = false;
    MISSION_EACH(stage, mission) {
        has_stage = has_stage || !stage->skipped;
        JSON_EACH(entry, stage->skipped ? NULL : json_get(stage->spec, "checker"))
            if (!stage->checkers[entry_index])
                json_put(faults, json_get_text(mission->unsupported, json_get_text(entry, "clss")),
                         NULL);
    }
    AUTO_FREE char *lines = json_join(faults, "\n");
    return has_stage ? !*lines || FAIL(err, E_NOT_FOUND, "%s", lines)
                     : FAIL(err, E_ARGUMENT_ERROR, "every stage is skipped or ignored");
}

static bool prepare_stages(struct supervisor *self, bool only_checks, struct error *err)
{
    MISSION_EACH(stage, self->mission) {
        struct checker_context context = supervisor_context(self, stage);
        context.unattended = only_checks;
        bool ready = stage->skipped || only_checks || check_skills(self->mission, stage, err);
        for (size_t i = 0; ready && !stage->skipped && i < stage->checker_count; i++)
            ready = checker_prepare(stage->checkers[i], &context, err);
        if (!ready)
            return FAIL(err, err->code, "the stage %s: %s", stage->name, err->message);
    }
    const json_t *classes = json_get(self->mission->settings.root, "ex_tools");
    struct checker_context context = supervisor_context(self, NULL);
    return only_checks || !json_array_size(classes) ||
           (self->own_tools = checker_list_tools(classes, &context, err));
}

bool supervisor_open(struct supervisor *self, const struct mission *mission, bool only_checks,
                     struct error *err)
{
    AUTO_FREE char *runs = config_in_home("verify"), *once = random_id("check-", 16);
    *self = (struct supervisor){
        .mission = mission,
        .run_folder = fs_join(runs, digest_of_text(mission->workspace).hex),
        .folder = fs_join(runs, only_checks ? once : digest_of_text(mission->workspace).hex),
        .turn = PTHREAD_MUTEX_INITIALIZER,
        .variables = json_object(),
        .waivers = json_object(),
        .lock_file = -1,
        .offers_file_tools = !json_get_flag(mission->options, "mcp-server-no-file-tools"),
        .logs_tool_calls = true,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .client = client_new("verify"),
    };
    if (!check_supported(mission, err) || !mission_check_flows(mission, self->client, err) ||
        !fs_make_folders(runs, 0700, err) || (!only_checks && !take_workspace(self, err)))
        return false;
    JSON_EACH(folder, only_checks ? NULL : mission->writable)
        if (!fs_make_folders(json_string_value(folder), 0777, err))
            return false;
    if (!load_state(self, err) || !prepare_stages(self, only_checks, err))
        return false;
    if (only_checks)
        return true;
    /* Once, so that a file which the agent deleted does not come back. */
    if (!json_get(self->state, "has_scaffold") && !file_tools_lay_scaffold(self, err))
        return false;
    json_put(self->state, "has_scaffold", json_true());
    return (self->record = record_open(mission, self->folder, err));
}

/* The manifest of a run stays that run's, and only gains the member `check_only`. */
void supervisor_record_checks(struct supervisor *self, const json_t *report)
{
    AUTO_ERROR(err);
    if (!take_workspace(self, &err) || !fs_make_folders(self->run_folder, 0700, &err))
        return;
    AUTO_FREE char *state = fs_join(self->run_folder, "state.json");
    json_t *stages = json_array(), *bugs = json_array();
    enum verdict verdict = VERDICT_PASS;
    int passed = 0, skipped = 0;
    JSON_EACH(stage, json_get(report, "stages")) {
        bool is_skipped = json_get_flag(stage, "skipped"),
             passes = json_get_flag(stage, "check_pass");
        json_t *entry = json_make("{sO ss}", "name", json_get(stage, "name"), "status",
                                  is_skipped ? "not_run"
                                  : passes   ? "ok"
                                             : "failed");
        json_array_append_new(stages, entry);
        passed += passes;
        skipped += is_skipped;
        if (is_skipped)
            continue;
        stage_summarize(entry, stage);
        json_array_extend(bugs, json_get(stage, "bugs"));
        verdict = verdict_worse(verdict, json_array_size(bugs) ? VERDICT_FAIL : verdict_of(stage));
    }
    AUTO_JSON json_t *summary =
        json_make("{ss ss ss sf sI si si so so so}", "status", "success", "stop_reason",
                  "check_only", "verdict", verdict_name(verdict), "time_end", clock_wall(),
                  "stages_total", (json_int_t)json_array_size(stages), "stages_passed", passed,
                  "stages_skipped", skipped, "bugs", bugs, "stages", stages, "inputs_hash",
                  snapshot_digest(json_get(self->state, "inputs")));
    struct record *record = record_open(self->mission, self->run_folder, &err);
    if (!record)
        return;
    AUTO_FREE char *own_copy = fs_join(self->run_folder, "manifest.json");
    json_t *of_run = fs_exists(state) ? json_load_file(own_copy, 0, NULL) : NULL;
    record_set(record, of_run ?: json_incref(summary));
    record_set(record, json_make("{sO}", "check_only", summary));
    record_flush(record);
    record_close(record);
}

void supervisor_close(struct supervisor *self)
{
    if (self->folder && str_starts(basename(self->folder), "check-"))
        fs_remove_tree(self->folder);
    record_close(self->record);
    client_free(self->client);
    json_decref(self->state);
    json_decref(self->own_tools);
    json_decref(self->variables);
    json_decref(self->waivers);
    free(self->folder);
    free(self->run_folder);
    mem_cleanup_close(&self->lock_file);
}
