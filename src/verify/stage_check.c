/* Whether a stage's work is good: the inputs, skills, references, outputs, calls and checkers, in
 * that order, up to the first that is not. */
#include "verify/supervisor.h"

#include "base/fs.h"
#include "base/str.h"
#include "base/verdict.h"
#include "flow/stages.h"
#include "verify/checkers/files.h"
#include "verify/snapshot.h"

#include <sys/stat.h>

#define MOST_NAMED 10

static bool refuse_if_any(const struct check *check, const json_t *paths, const char *complaint)
{
    AUTO_FREE char *some = check_some(paths, MOST_NAMED);
    return !json_array_size(paths) || REFUSE(check, "%s: %s", complaint, some);
}

static bool check_inputs(const struct supervisor *self, const struct check *check)
{
    AUTO_JSON json_t *now = snapshot_inputs(self->mission);
    AUTO_JSON json_t *changed = snapshot_changes(json_get(self->state, "inputs"), now);
    return refuse_if_any(check, changed,
                         "The design, the workflow and the checkers are not yours to change. "
                         "Nothing passes until these are as they were");
}

static bool check_reading(const struct supervisor *self, const struct mission_stage *stage,
                          const struct check *check)
{
    AUTO_JSON json_t *wanted = files_matching(check, json_get(stage->spec, "reference_files"));
    AUTO_JSON json_t *unread = json_array();
    JSON_EACH(name, json_get(stage->spec, "skill_list"))
        json_array_append(wanted, json_get(self->mission->skills, json_string_value(name)));
    JSON_EACH(path, wanted)
        if (!file_tools_was_read(self, json_string_value(path)))
            json_array_append(unread, path);
    return refuse_if_any(check, unread, "Read these to their end with ReadTextFile first");
}

static bool has_content(const struct check *check, const json_t *scaffold, const json_t *path)
{
    AUTO_BUF(bytes);
    AUTO_FREE char *whole = fs_join(check->context->workspace, json_string_value(path));
    struct stat status;
    if (lstat(whole, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    const json_t *given = json_get(scaffold, json_string_value(path));
    /* Git and Python need these to be there, and nothing more. */
    if ((status.st_size > BUFSIZ && !given) || str_ends(whole, "/__init__.py") ||
        str_ends(whole, "/.gitkeep"))
        return true;
    return files_read(check->context, json_string_value(path), &bytes, NULL) &&
           strspn(buf_text(&bytes), " \t\r\n\xef\xbb\xbf") < bytes.length &&
           !str_eq(buf_text(&bytes), json_string_value(given));
}

static bool check_outputs(const struct mission *mission, const struct mission_stage *stage,
                          const struct check *check)
{
    AUTO_JSON json_t *missing = json_array();
    JSON_EACH(pattern, json_get(stage->spec, "output_files")) {
        AUTO_FREE char *whole = fs_join(check->context->workspace, json_string_value(pattern));
        AUTO_JSON json_t *files = fs_is_folder(whole)
                                      ? files_below(check, json_string_value(pattern))
                                      : files_matching(check, pattern);
        bool found = false;
        JSON_EACH(path, files)
            found = found || has_content(check, mission->scaffold, path);
        if (!found)
            json_array_append(missing, pattern);
    }
    return refuse_if_any(
        check, missing,
        json_object_size(mission->scaffold)
            ? "These outputs are missing, empty or as the template left them; write them"
            : "These outputs are missing or empty; write them");
}

static bool keeps_going(void *cancelled, UNUSED const char *task_id, UNUSED const char *text)
{
    return !*(atomic_bool *)cancelled;
}

/* The stage is a flow of its own, whose tools work in {OUT} and see the workspace. */
static bool check_calls(struct supervisor *self, const struct mission_stage *stage,
                        const struct check *check, struct error *err)
{
    const struct mission *mission = self->mission;
    AUTO_JSON json_t *request =
        json_make("{ss s{so sO so}}", "method", "api_flow_start", "arguments", "template",
                  json_from_text(mission->config), "workdir", json_array_get(mission->writable, 0),
                  "definition", mission_flow_of(mission, stage));
    supervisor_begin_work(self, "the stage's calls", &(struct checker_context){0});
    AUTO_JSON json_t *run = client_data_of(
        client_follow(self->client, request, keeps_going, &self->cancelled, err), err);
    supervisor_end_work(self);
    if (!run || json_get(run, "error"))
        return FAIL(err, E_BACKEND_ERROR, "The stage's calls did not get through: %s",
                    run ? json_get_text(run, "error") : err->message);
    AUTO_BUF(verdicts);
    JSON_EACH(step, json_get(run, "stages")) {
        AUTO_FREE char *metrics = json_text(json_get(step, "metrics") ?: json_null());
        if (json_get(step, "verdict"))
            buf_printf(&verdicts, "\n%s: %s %s", json_get_text(step, "key"),
                       json_get_text(step, "verdict"), metrics);
    }
    if (!json_get_flag(run, "judged") || verdict_of(run) == VERDICT_PASS)
        return true;
    check_decide(check, verdict_of(run), "The verdict of %s is %s.%s", json_get_text(run, "run_id"),
                 json_get_text(run, "verdict"), buf_text(&verdicts));
    return false;
}

static bool run_checkers(struct supervisor *self, const struct mission_stage *stage,
                         const struct check *check, json_t *outcome)
{
    JSON_EACH(entry, json_get(stage->spec, "checker")) {
        struct checker_context context = *check->context;
        supervisor_begin_work(self, json_get_text(entry, "clss"), &context);
        AUTO_JSON json_t *result = checker_run(stage->checkers[entry_index], &context);
        supervisor_end_work(self);
        enum verdict verdict = verdict_of(result);
        json_array_append_new(
            json_get(outcome, "check_info"),
            json_make("{ss ss sO sO*}", "name",
                      json_get_text_or(entry, "name", json_get_text(entry, "clss")), "verdict",
                      verdict_name(verdict), "last_msg", json_get(result, "message"), "metrics",
                      json_get(result, "metrics")));
        json_copy_members(outcome, result, "survivors", "check_points", NULL);
        json_array_extend(json_get(outcome, "waived"), json_get(result, "waived"));
        json_array_extend(json_get(outcome, "waivable"), json_get(result, "waivable"));
        json_array_extend(json_get(outcome, "bugs"), json_get(result, "bugs"));
        if (json_get_flag(result, "needs_human_check"))
            json_put(outcome, "needs_human_check", json_true());
        if (verdict != VERDICT_PASS) {
            check_decide(check, verdict, "%s did not pass; its last_msg says why.",
                         json_get_text(entry, "clss"));
            return false;
        }
    }
    return true;
}

json_t *stage_check(struct supervisor *self, const struct mission_stage *stage,
                    struct checker_context context)
{
    AUTO_ERROR(err);
    AUTO_CHECK(check, &context, NULL);
    json_t *outcome =
        json_make("{sb s[] sb s[] s[] s[]}", "check_pass", false, "check_info", "needs_human_check",
                  json_get_flag(stage->spec, "need_human_check"), "bugs", "waived", "waivable");
    waiving_refresh(self);
    bool was_read =
        context.unattended || json_get_flag(supervisor_progress(self, stage), "completed");
    bool passed = check_inputs(self, &check) && (was_read || check_reading(self, stage, &check)) &&
                  (!stages_is_scripted(stage->spec) || check_calls(self, stage, &check, &err)) &&
                  check_outputs(self->mission, stage, &check) &&
                  run_checkers(self, stage, &check, outcome) && check_inputs(self, &check) &&
                  check_pass(&check, "The checks pass.");
    json_put(outcome, "check_pass", json_boolean(passed));
    AUTO_JSON json_t *result = check_finish(&check, passed, &err);
    json_copy_members(outcome, result, "verdict", "message", NULL);
    return outcome;
}

void stage_summarize(json_t *summary, const json_t *outcome)
{
    json_t *metrics = json_object(), *reason = json_get(outcome, "message");
    JSON_EACH(info, json_get(outcome, "check_info")) {
        json_object_update(metrics, json_get(info, "metrics"));
        reason = verdict_of(info) == VERDICT_PASS ? reason : json_get(info, "last_msg");
    }
    json_put(summary, "metrics", metrics);
    json_put(summary, "reason", json_get_flag(outcome, "check_pass") ? NULL : json_incref(reason));
    json_object_del(summary, "survivors");
    json_object_del(summary, "check_points");
    json_copy_members(summary, outcome, "verdict", "survivors", "waived", "check_points", NULL);
}

json_t *stage_check_all(struct supervisor *self)
{
    json_t *stages = json_array();
    bool all_pass = true;
    MISSION_EACH(stage, self->mission) {
        json_t *entry = json_make("{ss sb}", "name", stage->name, "skipped", stage->skipped);
        json_array_append_new(stages, entry);
        if (stage->skipped)
            continue;
        struct checker_context context = supervisor_context(self, stage);
        context.completing = true;
        supervisor_take_turn(self);
        json_object_update_new(entry, stage_check(self, stage, context));
        supervisor_end_turn(self);
        json_object_del(entry, "waivable");
        all_pass = all_pass && json_get_flag(entry, "check_pass") &&
                   json_array_size(json_get(entry, "bugs")) == 0;
    }
    json_t *report = json_make("{sb so}", "pass", all_pass, "stages", stages);
    supervisor_record_checks(self, report);
    return report;
}
