/* The tools that a supervised agent gets. None of them approves anything. */
#include "verify/supervisor.h"

#include "base/schema.h"
#include "base/str.h"
#include "verify/checkers/waveform.h"

#define PATH "path: {type: string, required: true, minLength: 1}\n"
#define CHECK_PARAMS "timeout: {type: number, description: Seconds}\nex_args: {type: string}"
#define TEST_PARAMS                                                                               \
    "target: {type: string, description: 'FILE or FILE::TEST'}\n"                                 \
    "timeout: {type: number}\nreturn_line_coverage: {type: boolean}\n"                            \
    "seed: {type: integer, minimum: 1, maximum: 2147483647}\n"                                    \
    "plusargs: {type: array, maxItems: 100, items: {type: string, pattern: '\\A[+]', maxLength: " \
    "4000}}\n"                                                                                    \
    "mutant: {type: string, description: The id of one to run them on}"

static json_t *role_info(struct supervisor *self, UNUSED const json_t *arguments,
                         UNUSED struct error *err)
{
    AUTO_FREE char *role = tips_role(self);
    return json_from_text(role);
}

static json_t *current_tips(struct supervisor *self, UNUSED const json_t *arguments,
                            UNUSED struct error *err)
{
    return tips_current(self);
}

static json_t *status(struct supervisor *self, UNUSED const json_t *arguments,
                      UNUSED struct error *err)
{
    return tips_status(self, false);
}

static json_t *detail(struct supervisor *self, UNUSED const json_t *arguments,
                      UNUSED struct error *err)
{
    return tips_status(self, true);
}

static json_t *check(struct supervisor *self, const json_t *arguments, UNUSED struct error *err)
{
    return stage_try(self, arguments, false);
}

static json_t *complete(struct supervisor *self, const json_t *arguments, UNUSED struct error *err)
{
    return stage_try(self, arguments, true);
}

static json_t *set_journal(struct supervisor *self, const json_t *arguments, struct error *err)
{
    const struct mission_stage *stage = supervisor_stage(self);
    if (!stage)
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "all stages are done; call Exit");
    json_copy_members(supervisor_progress(self, stage), arguments, "journal", NULL);
    supervisor_save(self);
    return json_string("The journal is kept.");
}

static json_t *stage_journal(struct supervisor *self, UNUSED const json_t *arguments,
                             UNUSED struct error *err)
{
    const struct mission_stage *stage = supervisor_stage(self);
    return json_make("{sO?}", "journal",
                     stage ? json_get(supervisor_progress(self, stage), "journal") : NULL);
}

static json_t *all_journals(struct supervisor *self, UNUSED const json_t *arguments,
                            UNUSED struct error *err)
{
    json_t *journals = json_object();
    MISSION_EACH(stage, self->mission) {
        AUTO_FREE char *title = xasprintf("%s-%s", stage->section, stage->name);
        json_object_set(journals, title, json_get(supervisor_progress(self, stage), "journal"));
    }
    return journals;
}

static json_t *go_to_stage(struct supervisor *self, const json_t *arguments,
                           UNUSED struct error *err)
{
    const struct mission *mission = self->mission;
    const struct mission_stage *present = supervisor_stage(self);
    size_t index = (size_t)json_get_integer(arguments, "index", 0);
    const struct mission_stage *stage =
        index < mission->stage_count ? &mission->stages[index] : NULL;
    if (!stage || stage->skipped || (present && stage > present))
        return json_make("{sb ss}", "success", false, "message",
                         "You can only go back, to a stage that is not skipped.");
    json_put(supervisor_progress(self, stage), "completed", json_false());
    supervisor_save(self);
    return json_make("{sb so}", "success", true, "message",
                     json_format("The stage is now %s.", stage->name));
}

static json_t *run_tests(struct supervisor *self, const json_t *arguments, UNUSED struct error *err)
{
    const struct mission_stage *present = supervisor_stage(self);
    AUTO_BUF(list);
    if (present)
        buf_add(&list, present->checkers, present->checker_count * sizeof *present->checkers);
    MISSION_EACH(stage, self->mission)
        if (!stage->skipped)
            buf_add(&list, stage->checkers, stage->checker_count * sizeof *stage->checkers);
    struct checker_context context = supervisor_context(self, present);
    context.call_args = arguments;
    supervisor_begin_work(self, "RunTestCases", &context);
    json_t *result = checker_run_tests((struct checker **)list.data,
                                       list.length / sizeof(struct checker *), &context);
    supervisor_end_work(self);
    return result;
}

static json_t *read_waveform(struct supervisor *self, const json_t *arguments, struct error *err)
{
    struct checker_context context = supervisor_context(self, NULL);
    return waveform_read(&context, arguments, err);
}

static json_t *leave(struct supervisor *self, UNUSED const json_t *arguments,
                     UNUSED struct error *err)
{
    if (!stage_confirm_all(self))
        return json_make(
            "{sb so}", "exit", false, "message",
            json_format("The stage %s is not complete.", supervisor_stage(self)->name));
    self->exited = true;
    record_set(self->record, json_make("{sb}", "is_agent_exit", true));
    return json_make("{sb ss}", "exit", true, "message", "The run has ended.");
}

/* The agent's own word that it used a skill counts for nothing, so both tools give the facts. */
static json_t *list_skills(struct supervisor *self, UNUSED const json_t *arguments,
                           UNUSED struct error *err)
{
    json_t *skills = json_array();
    JSON_EACH_PAIR(name, path, self->mission->skills)
        json_array_append_new(skills,
                              json_make("{ss sO sb}", "name", name, "path", path, "read",
                                        file_tools_was_read(self, json_string_value(path))));
    return skills;
}

static json_t *run_skill_scripts(struct supervisor *self, const json_t *arguments,
                                 struct error *err)
{
    struct checker_context context = supervisor_context(self, supervisor_stage(self));
    return checker_run_skill_scripts(self->mission->skills, json_get(arguments, "commands"),
                                     &context, err);
}

static json_t *commit_work(struct supervisor *self, const json_t *arguments, struct error *err)
{
    struct checker_context context = supervisor_context(self, supervisor_stage(self));
    return checker_commit_work(json_get_text(arguments, "message"), &context, err)
               ? json_string("Committed.")
               : NULL;
}

static const struct tool {
    const char *name, *summary, *params;
    tool_fn *run;
    enum {
        ALWAYS,
        WITH_FILE_TOOLS,
        WITH_SKILLS,
        WITH_GIT
    } offered;
} tools[] = {
    {"RoleInfo", "Your role and the rules", "{}", role_info},
    {"CurrentTips", "The task of the present stage", "{}", current_tips},
    {"Status", "Where the run stands", "{}", status},
    {"Detail", "Every stage with its task", "{}", detail},
    {"Check", "Run the stage's checks without moving on", CHECK_PARAMS, check},
    {"Complete", "Run the stage's checks, and move on if they pass", CHECK_PARAMS, complete},
    {"SetCurrentStageJournal", "Say what you did in this stage; Complete needs it",
     "journal: {type: string, required: true, pattern: '\\S', maxLength: 20000}", set_journal},
    {"StageJournal", "The present stage's journal", "{}", stage_journal},
    {"AllStageJournal", "The journals of all stages", "{}", all_journals},
    {"GoToStage", "Open an earlier stage again",
     "index: {type: integer, required: true, minimum: 0}", go_to_stage},
    {"RunTestCases", "Run your tests, and keep their output and a waveform", TEST_PARAMS,
     run_tests},
    {"RunUnityChipTest", "The same as RunTestCases", TEST_PARAMS, run_tests},
    {"ReadWaveform", "Signals' values and changes over a window of time", WAVEFORM_PARAMS,
     read_waveform},
    {"RequestWaiver",
     "Ask a person to leave out a mutant, output or coverage point that no test can reach",
     "id: {type: string, required: true}\nreason: {type: string, required: true, pattern: '\\S', "
     "maxLength: 2000}",
     waiving_request},
    {"ReadTextFile", "Read a file. A reference counts as read once you have seen all its lines",
     PATH "start: {type: integer, minimum: 1, default: 1}\ncount: {type: integer, minimum: -1}",
     file_tools_read},
    {"Exit", "End the run, once all stages are complete", "{}", leave},
    {"ListSkill", "The skills, each a file to read with ReadTextFile", "{}", list_skills,
     WITH_SKILLS},
    {"SetSkillUsage", "Which skills you have read; only reading counts",
     "skill_usage: {type: object}", list_skills, WITH_SKILLS},
    {"RunSkillScript", "Run scripts of skills, in order, up to the first that fails",
     "commands: {type: array, required: true, minItems: 1,\n"
     "           description: 'Each is [skill, the script''s file name, its arguments as one "
     "text]',\n"
     "           items: {type: array, minItems: 2, maxItems: 3, items: {type: string}}}",
     run_skill_scripts, WITH_SKILLS},
    {"WorkCommit", "Commit the workspace to its repository",
     "message: {type: string, required: true, minLength: 1}", commit_work, WITH_GIT},
    {"PathList", "The files below a folder", "path: {type: string, default: .}", file_tools_list,
     WITH_FILE_TOOLS},
    {"EditTextFile", "Write a file, or append to it",
     PATH "data: {type: string, required: true}\nmode: {type: string, enum: [write, append]}",
     file_tools_write, WITH_FILE_TOOLS},
    {"ReplaceStringInFile", "Replace text that occurs once in a file",
     PATH "old_string: {type: string, required: true, minLength: 1}\n"
          "new_string: {type: string, required: true}",
     file_tools_replace, WITH_FILE_TOOLS},
    {"DeleteFile", "Delete a file", PATH, file_tools_delete, WITH_FILE_TOOLS},
};

static bool is_wanted(const struct mission *mission, const char *name)
{
    const json_t *selected = mission_setting(mission, "tools", "selected_tools");
    return !json_has_text(mission_setting(mission, "tools", "ignore_tools"), name) &&
           (!json_array_size(selected) || json_has_text(selected, name));
}

static bool checks_git(const struct mission *mission)
{
    MISSION_EACH(stage, mission)
        JSON_EACH(entry, json_get(stage->spec, "checker"))
            if (str_ends(json_get_text(entry, "clss"), "GitNotDirtyChecker"))
                return true;
    return false;
}

static bool is_offered(const struct supervisor *self, const struct tool *tool)
{
    return is_wanted(self->mission, tool->name) &&
           (tool->offered != WITH_FILE_TOOLS || self->offers_file_tools) &&
           (tool->offered != WITH_GIT || checks_git(self->mission)) &&
           (tool->offered != WITH_SKILLS || mission_uses_skills(self->mission));
}

static json_t *schema_of(const struct tool *tool)
{
    AUTO_JSON json_t *params = yaml_literal(tool->params);
    return schema_of_params(params);
}

json_t *tools_list(const struct supervisor *self)
{
    json_t *list = json_array();
    for (const struct tool *tool = tools; tool < tools + COUNT(tools); tool++) {
        AUTO_JSON json_t *schema = schema_of(tool);
        if (is_offered(self, tool))
            json_array_append_new(list, json_make("{ss ss so}", "name", tool->name, "description",
                                                  tool->summary, "inputSchema",
                                                  schema_to_standard(schema)));
    }
    JSON_EACH(own, self->own_tools) {
        json_t *entry = json_object();
        json_copy_members(entry, own, "name", "description", "inputSchema", NULL);
        json_array_append_new(list, entry);
    }
    return list;
}

static char *dispatch(struct supervisor *self, const char *name, json_t *arguments,
                      struct error *err)
{
    if (self->exited)
        return FAIL_NULL(err, E_DENIED, "the run has ended");
    for (const struct tool *tool = tools; tool < tools + COUNT(tools); tool++) {
        if (!str_eq(name, tool->name) || !is_offered(self, tool))
            continue;
        AUTO_JSON json_t *schema = schema_of(tool);
        AUTO_JSON json_t *result =
            schema_check(schema, arguments, NULL, err) ? tool->run(self, arguments, err) : NULL;
        return !result || json_is_string(result) ? xstrdup(json_string_value(result))
                                                 : json_text(result);
    }
    struct checker_context context = supervisor_context(self, supervisor_stage(self));
    JSON_EACH(own, self->own_tools)
        if (str_eq(name, json_get_text(own, "name")))
            return checker_call_tool(own, arguments, &context, err);
    return FAIL_NULL(err, E_UNREGISTERED_METHOD, "there is no tool '%.80s'", name);
}

/* These neither run a checker nor change the stage, so they answer while a check runs. */
static bool needs_no_turn(const char *name)
{
    static const char *const names[] = {"RoleInfo",
                                        "CurrentTips",
                                        "Status",
                                        "Detail",
                                        "SetCurrentStageJournal",
                                        "StageJournal",
                                        "AllStageJournal",
                                        "ReadTextFile",
                                        "ReadWaveform",
                                        "ListSkill",
                                        "SetSkillUsage",
                                        "PathList"};
    return str_index(names, COUNT(names), name, COUNT(names)) < COUNT(names);
}

char *tools_call(struct supervisor *self, const char *name, json_t *arguments, struct error *err)
{
    record_count(self->record, "tool_calls", 1);
    if (self->logs_tool_calls)
        record_event(self->record, "mcp_tool_started", json_make("{ss}", "tool", name));
    if (!needs_no_turn(name))
        pthread_mutex_lock(&self->turn);
    pthread_mutex_lock(&self->lock);
    char *text = dispatch(self, name, arguments, err);
    pthread_mutex_unlock(&self->lock);
    if (!needs_no_turn(name))
        pthread_mutex_unlock(&self->turn);
    if (self->logs_tool_calls)
        record_event(self->record, "mcp_tool_completed",
                     json_make("{ss ss}", "tool", name, "status", text ? "completed" : "failed"));
    return text;
}
