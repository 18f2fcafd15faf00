/* Completes a stage by its checks, journal and approval. After the last, all are checked again. */
#include "verify/supervisor.h"

#include "base/str.h"
#include "verify/checkers/files.h"
#include "verify/snapshot.h"

static json_t *check_and_note(struct supervisor *self, const struct mission_stage *stage,
                              const json_t *arguments, bool completing)
{
    struct checker_context context = supervisor_context(self, stage);
    context.call_args = arguments;
    context.completing = completing;
    json_t *outcome = stage_check(self, stage, context),
           *progress = supervisor_progress(self, stage);
    stage_summarize(progress, outcome);
    json_copy_members(progress, outcome, "bugs", "waivable", NULL);
    /* The agent has these in the checkers' messages. */
    for (const char *const *key =
             (const char *[]){"survivors", "waived", "waivable", "check_points", NULL};
         *key; key++)
        json_object_del(outcome, *key);
    if (!json_get_flag(outcome, "check_pass"))
        json_put(progress, "fail_count",
                 json_integer(json_get_integer(progress, "fail_count", 0) + 1));
    return outcome;
}

/* What a person is asked about: the stage's `output_files`, or without them all the agent's. */
static json_t *files_for_approval(const struct supervisor *self, const struct mission_stage *stage)
{
    struct checker_context context = supervisor_context(self, stage);
    AUTO_JSON json_t *all = snapshot_outputs(self->mission), *named = json_object();
    AUTO_JSON json_t *paths =
        files_matching(&(struct check){.context = &context}, json_get(stage->spec, "output_files"));
    JSON_EACH(path, paths)
        json_copy_members(named, all, json_string_value(path), NULL);
    return snapshot_for_approval(self->mission, json_object_size(named) ? named : all);
}

/* Asks about the files as they are now. True once a person has approved exactly those. */
static bool seek_approval(struct supervisor *self, const struct mission_stage *stage,
                          json_t *outcome)
{
    AUTO_ERROR(err);
    const struct mission *mission = self->mission;
    json_t *question =
        json_make("{ss so so s{so sO so}}", "kind", "checkpoint", "subject",
                  json_format("%s %s", mission->workspace, stage->section), "title",
                  json_format("%s: stage %s, %s", mission->dut, stage->section, stage->name),
                  "shown", "workspace", json_from_text(mission->workspace), "design_and_workflow",
                  json_get(self->state, "identity"), "files", files_for_approval(self, stage));
    json_t *approval = client_call(self->client, "api_approval_request", NULL, question, &err);
    json_put(supervisor_progress(self, stage), "approval", approval);
    const char *status = json_get_text(approval, "status");
    const char *id = json_get_text(approval, "approval_id");
    json_object_set(outcome, "human_review_msg", json_get(approval, "message"));
    json_object_set(outcome, "approval", json_get(approval, "status"));
    json_object_set(outcome, "approval_id", json_get(approval, "approval_id"));
    if (str_eq(status, "approved"))
        return true;
    if (str_eq(status, "pending"))
        fprintf(stderr, "The stage %s waits for a person: hacoo approve %s [--show | --reject]\n",
                stage->name, id);
    json_put(outcome, "error",
             !approval ? json_format("A person could not be asked: %s", err.message)
             : str_eq(status, "pending")
                 ? json_format("A person must approve these files (%s). Change nothing and end "
                               "your turn; call Complete again when they have.",
                               id)
                 : json_string("A person rejected these files. Do what human_review_msg says."));
    return false;
}

bool stage_awaits_person(struct supervisor *self)
{
    AUTO_ERROR(err);
    const struct mission_stage *stage = supervisor_stage(self);
    const json_t *approval = stage ? json_get(supervisor_progress(self, stage), "approval") : NULL;
    if (!str_eq(json_get_text(approval, "status"), "pending"))
        return stage && waiving_refresh(self);
    json_t *now =
        client_call(self->client, "api_approval_status", NULL,
                    json_make("{sO}", "approval_id", json_get(approval, "approval_id")), &err);
    json_put(supervisor_progress(self, stage), "approval", now);
    return str_eq(json_get_text(now, "status"), "pending");
}

/* Later stages may add files, but what a person approved must be as they saw it. */
static bool approval_holds(const struct supervisor *self, const struct mission_stage *stage)
{
    const json_t *approval = json_get(supervisor_progress(self, stage), "approval");
    const json_t *seen = json_get(json_get(approval, "shown"), "files");
    AUTO_JSON json_t *now = files_for_approval(self, stage);
    bool holds = str_eq(json_get_text(approval, "status"), "approved");
    JSON_EACH_PAIR(path, hash, seen)
        holds = holds && json_equal(hash, json_get(now, path));
    return holds && (!json_get(stage->spec, "output_files") || json_equal(seen, now));
}

/* NULL if all holds. Otherwise the outcome of the stage that is open again. `just_passed` needs no
 * second run, and may be NULL. */
static json_t *check_again(struct supervisor *self, const struct mission_stage *just_passed)
{
    MISSION_EACH(stage, self->mission) {
        if (stage->skipped || stage == just_passed)
            continue;
        AUTO_JSON json_t *outcome = check_and_note(self, stage, NULL, true);
        bool passed = json_get_flag(outcome, "check_pass");
        if (passed && (!json_get_flag(outcome, "needs_human_check") || approval_holds(self, stage)))
            continue;
        json_put(supervisor_progress(self, stage), "completed", json_false());
        json_put(outcome, "error",
                 json_format("The finished stage %s is open again, because %s.", stage->name,
                             passed ? "files have changed since a person approved them"
                                    : "it no longer passes"));
        return TAKE(outcome);
    }
    AUTO_JSON json_t *outputs = snapshot_outputs(self->mission);
    json_put(self->state, "confirmed", snapshot_digest(outputs));
    return NULL;
}

bool stage_confirm_all(struct supervisor *self)
{
    AUTO_JSON json_t *outputs = snapshot_outputs(self->mission), *digest = snapshot_digest(outputs);
    AUTO_JSON json_t *inputs = snapshot_inputs(self->mission);
    json_object_set(self->state, "outputs", outputs);
    bool is_as_checked = json_equal(digest, json_get(self->state, "confirmed")) &&
                         json_equal(inputs, json_get(self->state, "inputs"));
    json_t *fault = supervisor_stage(self) || is_as_checked ? NULL : check_again(self, NULL);
    if (fault)
        json_put(self->state, "last_check", fault);
    supervisor_save(self);
    return !supervisor_stage(self);
}

static json_t *complete(struct supervisor *self, const struct mission_stage *stage,
                        const json_t *arguments)
{
    json_t *progress = supervisor_progress(self, stage);
    AUTO_JSON json_t *before = snapshot_outputs(self->mission);
    AUTO_JSON json_t *outcome = check_and_note(self, stage, arguments, true);
    if (!json_get_flag(outcome, "check_pass"))
        return TAKE(outcome);
    if (!json_get(progress, "journal")) {
        json_put_text(outcome, "error", "Call SetCurrentStageJournal first.");
        return TAKE(outcome);
    }
    if (json_get_flag(outcome, "needs_human_check")) {
        if (!seek_approval(self, stage, outcome))
            return TAKE(outcome);
        /* Once more, for checkers that keep what the person said. */
        AUTO_JSON json_t *told = check_and_note(self, stage, arguments, true);
        if (!json_get_flag(told, "check_pass"))
            return TAKE(told);
    }
    json_put(progress, "completed", json_true());
    AUTO_JSON json_t *after = snapshot_outputs(self->mission);
    json_t *fault =
        supervisor_stage(self) ? NULL : check_again(self, json_equal(before, after) ? stage : NULL);
    if (fault)
        return fault;
    const struct mission_stage *next = supervisor_stage(self);
    json_put(outcome, "complete", json_true());
    json_put(
        outcome, "message",
        next ? json_format("Done. The stage is now %s; CurrentTips says what to do.", next->name)
             : json_string("All stages are done. Call Exit."));
    fprintf(stderr, "Stage %s, %s: complete\n", stage->section, stage->name);
    return TAKE(outcome);
}

static void count_repeats(struct supervisor *self, const json_t *outcome)
{
    AUTO_JSON json_t *situation =
        json_make("[OO?O]", json_get(self->state, "outputs"), json_get(outcome, "error"),
                  json_get(outcome, "message"));
    json_array_append(situation, json_get(self->state, "files_read"));
    JSON_EACH(info, json_get(outcome, "check_info"))
        json_array_append(situation, json_get(info, "last_msg"));
    json_t *digest = snapshot_digest(situation);
    bool is_repeat = json_equal(digest, json_get(self->state, "last_refusal"));
    self->repeats = is_repeat ? self->repeats + 1 : 0;
    self->is_waiting = str_eq(json_get_text(outcome, "approval"), "pending");
    json_put(self->state, "last_refusal", digest);
}

json_t *stage_try(struct supervisor *self, const json_t *arguments, bool completing)
{
    const struct mission_stage *stage = supervisor_stage(self);
    if (!stage)
        return json_make("{sb sb ss}", "check_pass", true, "complete", true, "message",
                         "All stages are done. Call Exit.");
    json_t *outcome = completing ? complete(self, stage, arguments)
                                 : check_and_note(self, stage, arguments, false);
    if (completing && !json_get(outcome, "complete"))
        json_put(outcome, "complete", json_false());
    json_object_set(self->state, "last_check", outcome);
    if (json_get(outcome, "error") && stage == supervisor_stage(self))
        json_object_set(supervisor_progress(self, stage), "reason", json_get(outcome, "error"));
    json_put(self->state, "outputs", snapshot_outputs(self->mission));
    count_repeats(self, outcome);
    supervisor_save(self);
    return outcome;
}
