/* An agent asks to leave a mutant, an output or a coverage point out of a check, and a person
 * decides. An id has the design's hash in it, so a waiver lapses when the design changes. */
#include "verify/supervisor.h"

#include "base/fs.h"
#include "base/str.h"

/* It lies beside the run's state, and so outlasts a new start and serves --check-only too. It has
 * only the approval of each id. The decisions are the server's. */
static json_t *load_requests(const struct supervisor *self, char **path)
{
    *path = xasprintf("%s.waivers", self->run_folder);
    return json_load_file(*path, 0, NULL) ?: json_object();
}

bool waiving_refresh(struct supervisor *self)
{
    AUTO_FREE char *path = NULL;
    AUTO_JSON json_t *requests = load_requests(self, &path);
    bool is_undecided = false;
    json_object_clear(self->waivers);
    JSON_EACH_PAIR(id, approval_id, requests) {
        AUTO_ERROR(err);
        AUTO_JSON json_t *approval =
            client_call(self->client, "api_approval_status", NULL,
                        json_make("{sO}", "approval_id", approval_id), &err);
        const char *status = json_get_text(approval, "status");
        is_undecided |= str_eq(status, "pending");
        if (str_eq(status, "approved"))
            json_put(self->waivers, id,
                     json_make("{sO? sO?}", "reason",
                               json_get(json_get(approval, "shown"), "reason"), "granted_by",
                               json_get(approval, "decided_by")));
    }
    return is_undecided;
}

static json_t *find_waivable(const struct supervisor *self, const char *id)
{
    MISSION_EACH(stage, self->mission)
        JSON_EACH(entry, json_get(supervisor_progress(self, stage), "waivable"))
            if (str_eq(json_get_text(entry, "id"), id))
                return entry;
    return NULL;
}

json_t *waiving_request(struct supervisor *self, const json_t *arguments, struct error *err)
{
    const struct mission *mission = self->mission;
    const char *id = json_get_text(arguments, "id");
    const json_t *entry = find_waivable(self, id);
    if (!entry)
        return FAIL_NULL(err, E_NOT_FOUND,
                         "the last Check named no mutant, output or coverage point '%.40s'", id);
    json_t *shown = json_make("{so}", "workspace", json_from_text(mission->workspace));
    json_copy_members(shown, entry, "id", "what", NULL);
    json_copy_members(shown, arguments, "reason", NULL);
    AUTO_JSON json_t *approval = client_call(
        self->client, "api_approval_request", NULL,
        json_make("{ss so so so}", "kind", "verify_waiver", "subject",
                  json_format("%s %s", mission->workspace, id), "title",
                  json_format("%.100s: waive %.800s", mission->dut, json_get_text(entry, "what")),
                  "shown", shown),
        err);
    if (!approval)
        return NULL;
    AUTO_FREE char *path = NULL;
    AUTO_JSON json_t *requests = load_requests(self, &path);
    json_object_set(requests, id, json_get(approval, "approval_id"));
    AUTO_FREE char *text = json_text(requests);
    if (!fs_replace(path, text, strlen(text), 0600, err))
        return NULL;
    if (str_eq(json_get_text(approval, "status"), "pending"))
        fprintf(stderr,
                "The waiver of %s waits for a person: hacoo approve %s [--show | --reject]\n", id,
                json_get_text(approval, "approval_id"));
    json_t *answer = json_make("{ss}", "note",
                               "It counts once a person has approved it. Ask again in the same "
                               "words to see their answer.");
    json_copy_members(answer, approval, "approval_id", "status", "message", NULL);
    return answer;
}
