#include "cli/doctor_adapter.h"

#include "base/str.h"
#include "cli/doctor_transcript.h"

static void check_installation(struct client *client, const char *tool, const char *instance_id,
                               json_t *checks, struct buf *transcript)
{
    AUTO_ERROR(err);
    AUTO_JSON json_t *found = doctor_transcript_call(client, transcript, "api_check_installation",
                                                     instance_id, NULL, &err);
    if (err.code == E_UNREGISTERED_METHOD)
        return;
    AUTO_FREE char *version = xasprintf("%s version", tool);
    AUTO_FREE char *commands = xasprintf("%s commands", tool);
    AUTO_FREE char *settings = xasprintf("%s settings", tool);
    if (!found) {
        doctor_note(checks, commands, "failed", "%s", err.message);
        return;
    }

    const char *number = json_get_text(found, "version");
    doctor_note(checks, version, str_empty(number) ? "warning" : "ok", "%s",
                str_empty(number) ? "the tool did not give it" : number);
    AUTO_FREE char *missing = json_join(json_get(found, "missing"), ", ");
    if (*missing)
        doctor_note(checks, commands, "failed",
                    "the adapter relies on %s, which this installation lacks; copy the adapter to "
                    "HACOO_ADAPTERS_PATH and mend it",
                    missing);
    else
        doctor_note(checks, commands, "ok", "all %lld that the adapter relies on exist",
                    json_get_integer(found, "checked", 0));
    JSON_EACH(file, json_get(found, "unreadable"))
        doctor_note(checks, settings, "failed",
                    "the tool cannot read %s; give an absolute path within its `mounts`",
                    json_string_value(file));
}

/* Releases the instance. False if the adapter has no known answers, or cannot try them here. */
static bool check_answers(struct client *client, const char *tool, const char *instance_id,
                          const char *design, json_t *checks, struct buf *transcript)
{
    AUTO_ERROR(err);
    AUTO_JSON json_t *found =
        doctor_transcript_call(client, transcript, "api_check_answers", instance_id,
                               json_make("{ss}", "design", design), &err);
    json_decref(client_call(client, "api_release_instance", instance_id, NULL, NULL));
    if (!found && err.code != E_UNREGISTERED_METHOD)
        doctor_note(checks, tool, "failed", "%s", err.message);
    bool was_tried = found != NULL;
    JSON_EACH(row, json_get(found, "checks")) {
        AUTO_FREE char *name = xasprintf("%s: %s", tool, json_get_text_or(row, "about", ""));
        const char *status = json_get_text_or(row, "status", "failed");
        doctor_note(checks, name, status, "%s", json_get_text_or(row, "detail", ""));
        was_tried = was_tried && !str_eq(status, "skipped");
    }
    return was_tried;
}

void doctor_check_adapter(struct client *client, const char *tool, const char *instance_id,
                          json_t *checks, struct buf *transcript)
{
    check_installation(client, tool, instance_id, checks, transcript);
    if (!check_answers(client, tool, instance_id, "whole", checks, transcript))
        return;
    /* A shell loads only one design. */
    AUTO_ERROR(err);
    AUTO_JSON json_t *second = doctor_transcript_call(client, transcript, "api_spawn_instance",
                                                      NULL, json_make("{ss}", "tool", tool), &err);
    if (second)
        check_answers(client, tool, json_get_text(second, "instance_id"), "missing_cell", checks,
                      transcript);
    else
        doctor_note(checks, tool, "failed", "%s", err.message);
}
