#include "verify/mission.h"

#include "base/fs.h"
#include "base/str.h"
#include "flow/flow.h"
#include "flow/stages.h"

/* Where the stages of one list stand. */
struct level {
    const char *path, *section;
    json_t *upper_task;
    bool skipped;
};

json_t *mission_setting(const struct mission *mission, const char *section, const char *key)
{
    return json_get(json_get(mission->settings.root, section), key);
}

bool mission_uses_skills(const struct mission *mission)
{
    return json_get_flag(mission->options, "use-skill") ||
           json_is_true(mission_setting(mission, "skill", "use_skill"));
}

static bool open_checkers(struct mission *mission, struct mission_stage *stage, struct error *err)
{
    const json_t *entries = json_get(stage->spec, "checker");
    stage->checker_count = json_array_size(entries);
    stage->checkers = xcalloc(stage->checker_count + 1, sizeof *stage->checkers);
    JSON_EACH(entry, entries) {
        const char *clss = json_get_text(entry, "clss");
        AUTO_FREE char *advice = checker_unsupported(clss), *where = NULL;
        if (advice)
            error_set(err, E_NOT_FOUND, "%s", advice);
        else if ((stage->checkers[entry_index] =
                      checker_open(clss, json_get(entry, "args"), &where, err)))
            continue;
        AUTO_FREE char *place = xasprintf("%s.checker[%zu].%s%s", stage->path, entry_index,
                                          advice ? "clss" : "args.", where ? where : "");
        settings_locate(&mission->settings, place, err);
        if (!advice)
            return false;
        if (!json_get(mission->unsupported, clss))
            json_put_text(mission->unsupported, clss, err->message);
        error_clear(err);
    }
    return true;
}

static bool has_own_checks(const json_t *spec)
{
    return json_array_size(json_get(spec, "checker")) ||
           json_array_size(json_get(spec, "output_files")) ||
           json_array_size(json_get(spec, "reference_files")) ||
           json_get_flag(spec, "need_human_check");
}

static bool flatten(struct mission *mission, const json_t *specs, struct level level,
                    struct error *err)
{
    JSON_EACH(spec, specs) {
        if (json_get_flag(spec, "ignore"))
            continue;
        AUTO_FREE char *path = xasprintf("%s[%zu]", level.path, spec_index);
        AUTO_FREE char *below = xasprintf("%s.stage", path);
        AUTO_FREE char *section =
            xasprintf("%s%s%zu", level.section, *level.section ? "." : "", spec_index + 1);
        AUTO_JSON json_t *tasks = json_copy(level.upper_task);
        json_array_append(tasks, json_get(spec, "task"));
        bool skipped = level.skipped || json_get_flag(spec, "skip");
        const json_t *children = stages_is_scripted(spec) ? NULL : json_get(spec, "stage");
        if (!flatten(mission, children, (struct level){below, section, tasks, skipped}, err))
            return false;
        if (json_array_size(children) && !has_own_checks(spec))
            continue;
        mission->stages =
            xrealloc(mission->stages, (mission->stage_count + 1) * sizeof *mission->stages);
        struct mission_stage *stage = &mission->stages[mission->stage_count++];
        *stage = (struct mission_stage){spec,          json_get_text(spec, "name"),   TAKE(path),
                                        TAKE(section), json_incref(level.upper_task), skipped};
        if (!open_checkers(mission, stage, err))
            return false;
    }
    return true;
}

static bool set_skipped(struct mission *mission, const char *option, bool skipped,
                        struct error *err)
{
    JSON_EACH(given, json_get(mission->options, option)) {
        double index;
        if (!str_to_number(json_string_value(given), &index) || index < 0 ||
            index >= (double)mission->stage_count)
            return FAIL(err, E_ARGUMENT_ERROR, "--%s takes an index that --emulate-config shows",
                        option);
        mission->stages[(size_t)index].skipped = skipped;
    }
    return true;
}

/* Its tools see the workspace. */
json_t *mission_flow_of(const struct mission *mission, const struct mission_stage *stage)
{
    json_t *instances = json_deep_copy(json_get(mission->settings.root, "instances"));
    JSON_EACH_PAIR(name, instance, instances)
        if (json_is_object(instance) && !json_get(instance, "inputs"))
            json_put(instance, "inputs", json_make("[o]", json_from_text(mission->workspace)));
    return json_make("{so* s[o]}", "instances", instances, "stage", stages_script_of(stage->spec));
}

bool mission_check_flows(const struct mission *mission, struct client *client, struct error *err)
{
    AUTO_JSON json_t *params = json_make("{s{}}", "run");
    MISSION_EACH(stage, mission) {
        if (!stages_is_scripted(stage->spec) || (client && stage->skipped))
            continue;
        AUTO_JSON json_t *flow = mission_flow_of(mission, stage), *names = json_copy(params);
        AUTO_FREE char *where = NULL;
        if (flow_check(flow, params, client, NULL, names, &where, err))
            continue;
        AUTO_FREE char *path = str_starts(where, "stage[0]")
                                   ? xasprintf("%s%s", stage->path, where + strlen("stage[0]"))
                                   : xstrdup(where ?: stage->path);
        return settings_locate(&mission->settings, path, err);
    }
    return true;
}

bool mission_load(struct mission *mission, const char *workspace, const char *dut,
                  const json_t *options, struct error *err)
{
    *mission = (struct mission){.options = options,
                                .workspace = fs_resolve(workspace),
                                .config = settings_find(".", json_get_text(options, "config"), err),
                                .dut = dut,
                                .out = json_get_text_or(options, "output", "unity_test"),
                                .unsupported = json_object()};
    AUTO_FREE char *where = NULL;
    AUTO_JSON json_t *none = json_array();
    mission->variables =
        json_make("{so ss so ss}", "DUT", json_from_text(dut), "OUT", mission->out, "WORKSPACE",
                  json_from_text(mission->workspace), "Version", HACOO_VERSION);
    return mission->config &&
           settings_load(&mission->settings, mission->workspace, mission->config,
                         json_get(options, "override"), mission->variables, err) &&
           (stages_check(mission->settings.root, false, &where, err) ||
            settings_locate(&mission->settings, where, err)) &&
           flatten(mission, json_get(mission->settings.root, "stage"),
                   (struct level){"stage", "", none}, err) &&
           set_skipped(mission, "skip", true, err) && set_skipped(mission, "unskip", false, err) &&
           mission_check_flows(mission, NULL, err);
}

void mission_free(struct mission *mission)
{
    MISSION_EACH(stage, mission) {
        for (size_t i = 0; i < stage->checker_count; i++)
            checker_free(stage->checkers[i]);
        free(stage->checkers);
        free(stage->path);
        free(stage->section);
        json_decref(stage->upper_task);
    }
    json_t *const lists[] = {mission->unsupported, mission->writable,    mission->read_only,
                             mission->hidden,      mission->python_path, mission->skills,
                             mission->scaffold,    mission->variables};
    for (size_t i = 0; i < COUNT(lists); i++)
        json_decref(lists[i]);
    settings_clear(&mission->settings);
    free(mission->stages);
    free(mission->workspace);
    free(mission->config);
}

json_t *mission_describe(const struct mission *mission)
{
    json_t *stages = json_array(), *unsupported = json_array();
    MISSION_EACH(stage, mission) {
        json_t *classes = json_array();
        JSON_EACH(entry, json_get(stage->spec, "checker"))
            json_array_append(classes, json_get(entry, "clss"));
        json_array_append_new(stages, json_make("{sI ss ss ss sb so}", "index",
                                                (json_int_t)(stage - mission->stages), "section",
                                                stage->section, "name", stage->name, "desc",
                                                json_get_text_or(stage->spec, "desc", ""),
                                                "skipped", stage->skipped, "checkers", classes));
    }
    JSON_EACH_PAIR(clss, advice, mission->unsupported)
        json_array_append_new(unsupported, json_string(clss));
    return json_make("{so so sO}", "stages", stages, "unsupported_checkers", unsupported, "advice",
                     mission->unsupported);
}
