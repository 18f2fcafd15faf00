#include "base/str.h"
#include "cli/demo.h"
#include "cli/flow_table.h"

json_t *demo_call(struct demo *demo, const json_t *instance, const char *method, json_t *arguments)
{
    AUTO_JSON json_t *request =
        json_make("{ss sO* so*}", "method", method, "instance_id",
                  json_get(instance, "instance_id"), "arguments", arguments);
    return demo->err.code
               ? NULL
               : client_data_of(remote_follow(demo->client, request, &demo->err), &demo->err);
}

void demo_do(struct demo *demo, const json_t *instance, const char *method, json_t *arguments)
{
    json_decref(demo_call(demo, instance, method, arguments));
}

void demo_tell(struct demo *demo, const char *step, const char *format, ...)
{
    if (demo->err.code)
        return;
    va_list arguments;
    va_start(arguments, format);
    fprintf(demo->story, "  %-12s ", step);
    vfprintf(demo->story, format, arguments);
    fputc('\n', demo->story);
    fflush(demo->story);
    va_end(arguments);
}

static json_t *run_flow(struct demo *demo, const char *template, json_t *params)
{
    AUTO_JSON json_t *agents = demo_call(demo, NULL, "api_list_agents", NULL);
    JSON_EACH(agent, agents)
        if (!json_get_flag(agent, "enabled"))
            demo_do(demo, NULL, "api_agent_enable",
                    json_make("{sO}", "agent", json_get(agent, "name")));
    return demo_call(demo, NULL, "api_flow_start",
                     json_make("{ss sO so so}", "template", template, "params", params, "workdir",
                               json_from_text(demo->workdir), "folder", remote_absolute(".")));
}

static void adopt_failure(struct demo *demo, const json_t *manifest)
{
    AUTO_JSON json_t *error = json_make("{sO* sO*}", "code", json_get(manifest, "error_code"),
                                        "message", json_get(manifest, "error"));
    json_to_error(error, &demo->err);
}

json_t *demo_time(struct demo *demo, const char *template, json_t *params)
{
    AUTO_JSON json_t *manifest = run_flow(demo, template, params);
    if (manifest && !str_eq(json_get_text(manifest, "status"), "success"))
        adopt_failure(demo, manifest);
    if (demo->err.code)
        return NULL;
    json_t *timing = json_copy(json_get(manifest, "metrics"));
    JSON_EACH(stage, json_get(manifest, "stages")) {
        const char *name = json_get_text(stage, "name");
        if (str_eq(name, "synthesize"))
            demo_tell(
                demo, "synthesize", "%s on %s: %lld cells, area %.0f um^2",
                json_get_text(params, "top"), json_get_text(json_get(manifest, "params"), "pdk"),
                json_get_integer(timing, "cell_count", 0), json_get_number(timing, "cell_area", 0));
        if (!str_eq(name, "sta_report"))
            continue;
        json_object_set(timing, "reason", json_get(stage, "result_text"));
        json_copy_members(timing, stage, "covered", NULL);
    }
    json_copy_members(timing, manifest, "verdict", "not_covered", NULL);
    AUTO_FREE char *covered = flow_describe_coverage(json_get(timing, "covered"));
    demo_tell(demo, "sign-off", "%s", json_get_text_or(timing, "reason", ""));
    demo_tell(demo, "covered", "%s", covered);
    JSON_EACH(phrase, json_get(timing, "not_covered"))
        demo_tell(demo, "not covered", "%s", json_string_value(phrase));
    return timing;
}

void demo_sign_off(struct demo *demo)
{
    AUTO_JSON json_t *manifest = run_flow(demo, "block_signoff", demo->params);
    /* The demo answers this error by going on without a sandbox. */
    if (str_eq(json_get_text(manifest, "error_code"), error_code_name(E_SANDBOX_UNAVAILABLE)))
        adopt_failure(demo, manifest);
    else
        json_object_update(demo->summary, manifest);
}
