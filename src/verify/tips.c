/* What the agent is told of its role, its stage and the run. */
#include "verify/supervisor.h"

#include "base/clock.h"
#include "base/str.h"
#include "verify/checkers/files.h"
#include "verify/settings.h"

static const char house_rules[] =
    "A supervisor leads you through stages. CurrentTips gives the task; read its reference files "
    "with ReadTextFile. When the work is done, call SetCurrentStageJournal and then Complete. If "
    "it refuses, do what it says and try again. After the last stage call Exit. The design, the "
    "workflow and the checkers are read-only, and finished stages are checked again at the end.";

char *tips_role(const struct supervisor *self)
{
    const struct mission *mission = self->mission;
    const json_t *prompt = mission_setting(mission, "mission", "prompt");
    AUTO_FREE char *skills = json_join(mission->skills, ", ");
    AUTO_FREE char *folders = json_join(mission->writable, ", ");
    AUTO_JSON json_t *text = json_format(
        "%s\n\n%s Write only in %s.", json_get_text_or(prompt, "system", ""), house_rules, folders);
    AUTO_JSON json_t *first =
        json_make("{ss}", "skill_system",
                  mission_uses_skills(mission) ? json_get_text_or(prompt, "skill_system", "") : "");
    AUTO_JSON json_t *second = json_make("{ss}", "general_skill_list", skills);
    AUTO_JSON json_t *half = settings_fill(text, first), *whole = settings_fill(half, second);
    AUTO_FREE char *copy = xstrdup(json_string_value(whole));
    return xstrdup(str_trim(copy));
}

static json_t *reading_state(const struct supervisor *self, const json_t *paths)
{
    json_t *state = json_object();
    JSON_EACH(path, paths)
        json_put_text(state, json_string_value(path),
                      file_tools_was_read(self, json_string_value(path)) ? "Readed" : "Not Read");
    return state;
}

static json_t *task_of(struct supervisor *self, const struct mission_stage *stage)
{
    struct checker_context context = supervisor_context(self, stage);
    AUTO_JSON json_t *variables =
        stage == supervisor_stage(self) ? json_incref(self->variables) : json_object();
    /* Checkers are called one at a time, so during a check the last values must do. */
    if (stage == supervisor_stage(self) && !self->running) {
        json_object_clear(variables);
        for (size_t i = 0; i < stage->checker_count; i++)
            json_object_update_new(variables, checker_variables(stage->checkers[i], &context));
    }
    AUTO_JSON json_t *references = files_matching(&(struct check){.context = &context},
                                                  json_get(stage->spec, "reference_files"));
    JSON_EACH(name, json_get(stage->spec, "skill_list"))
        json_array_append(references, json_get(self->mission->skills, json_string_value(name)));
    AUTO_JSON json_t *task = json_make("{so sO? so}", "title",
                                       json_format("%s-%s-%s", stage->section, stage->name,
                                                   json_get_text_or(stage->spec, "desc", "")),
                                       "description", json_get(stage->spec, "task"),
                                       "reference_files", reading_state(self, references));
    json_copy_members(task, stage->spec, "output_files", NULL);
    if (mission_uses_skills(self->mission))
        json_copy_members(task, stage->spec, "skill_list", NULL);
    if (json_array_size(stage->upper_task))
        json_object_set(task, "upper_task", stage->upper_task);
    return settings_fill(task, variables);
}

static json_t *describe(struct supervisor *self, const struct mission_stage *stage, bool in_detail)
{
    const json_t *progress = supervisor_progress(self, stage);
    const json_t *approval = json_get(progress, "approval");
    json_t *entry = json_make(
        "{sI ss ss sb sb sb sI}", "index", (json_int_t)(stage - self->mission->stages), "name",
        stage->name, "section_index", stage->section, "reached", json_get_flag(progress, "reached"),
        "is_completed", json_get_flag(progress, "completed"), "is_skipped", stage->skipped,
        "fail_count", json_get_integer(progress, "fail_count", 0));
    json_object_set(entry, "last_human_check_result", json_get(approval, "status"));
    json_object_set(entry, "last_human_check_msg", json_get(approval, "message"));
    if (in_detail)
        json_put(entry, "task", task_of(self, stage));
    return entry;
}

static json_t *overview(const struct supervisor *self)
{
    const struct mission *mission = self->mission;
    const struct mission_stage *stage = supervisor_stage(self);
    size_t index = stage ? (size_t)(stage - mission->stages) : mission->stage_count;
    return json_make("{sO? sb so sI ss?}", "mission", mission_setting(mission, "mission", "name"),
                     "all_completed", !stage, "process",
                     json_format("%zu/%zu", index, mission->stage_count), "current_stage_index",
                     (json_int_t)index, "current_stage_name", stage ? stage->name : NULL);
}

json_t *tips_current(struct supervisor *self)
{
    const struct mission_stage *stage = supervisor_stage(self);
    const json_t *given = json_get(mission_setting(self->mission, "mission", "prompt"), "tips");
    const json_t *random = json_get(given, "random");
    json_t *tips = overview(self), *hints = json_array();
    json_put(tips, "current_stage", stage ? describe(self, stage, true) : NULL);
    json_array_extend(hints, json_get(given, "allways"));
    if (json_array_size(random))
        json_array_append(hints, json_array_get(random, (size_t)rand() % json_array_size(random)));
    if (!stage)
        json_array_append_new(hints, json_string("All stages are done. Call Exit."));
    json_put(tips, "tips", hints);
    return tips;
}

json_t *tips_status(struct supervisor *self, bool in_detail)
{
    json_t *status = overview(self), *stages = json_array();
    MISSION_EACH(stage, self->mission)
        json_array_append_new(stages, describe(self, stage, in_detail));
    json_put(status, "stage_list", stages);
    json_put(status, "last_check_result", json_incref(json_get(self->state, "last_check")));
    if (self->running)
        json_put(
            status, "running_check",
            json_make("{sO sO? sI}", "name", json_get(self->running, "name"), "progress",
                      json_get(self->running, "progress"), "seconds",
                      (json_int_t)(clock_steady() - json_get_number(self->running, "since", 0))));
    return status;
}
