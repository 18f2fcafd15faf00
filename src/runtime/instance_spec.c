/* What a keeper is told. It is made afresh for each keeper, so no setting is stored. */
#include "adapter/adapter.h"
#include "adapter/site.h"
#include "adapter/spec.h"
#include "adapter/uses.h"
#include "adapter/version.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/str.h"
#include "runtime/instance.h"
#include "runtime/instance_internal.h"
#include "runtime/job_spec.h"
#include "runtime/kept_files.h"
#include "runtime/place.h"
#include "server/folders.h"
#include "store/db.h"

SETTINGS("auto_restart: {type: boolean, default: true}\n"
         "max_live_checkpoints: {type: integer, minimum: 1, default: 8}\n"
         "max_log_gb: {type: number, minimum: 0, default: 8}")

char *instance_state_folder(const struct instance *instance)
{
    return xasprintf("%s/instances/%s", config_home(), instance->family);
}

json_t *instance_steps(const struct instance *instance)
{
    AUTO_JSON json_t *rows =
        db_rows("SELECT id, step FROM steps WHERE family = ?", "s", instance->family);
    json_t *steps = json_object();
    JSON_EACH(row, rows)
        json_object_set(steps, json_get_text(row, "id"), json_get(row, "step"));
    return steps;
}

static json_t *sandbox_of(const struct instance *instance, const json_t *adapter,
                          const json_t *site, struct error *err)
{
    AUTO_FREE char *folder = instance_state_folder(instance);
    AUTO_SPEC(of_site) = site_sandbox(instance->tool, json_get_text(adapter, "binary"), site,
                                      json_get(instance->setup, "sandbox"), err);
    AUTO_JSON json_t *sandbox = of_site ? sandbox_spec_write(of_site) : NULL;
    if (!sandbox || !folders_add_to_sandbox(sandbox, instance->owner, instance->setup, err))
        return NULL;
    EDIT_SPEC(spec, sandbox);
    site_add_adapter(spec, adapter, folder);
    uses_add(spec, adapter);
    return TAKE(sandbox);
}

static json_t *known_answers_of(const struct instance *instance, const json_t *adapter,
                                const json_t *site, struct error *err)
{
    AUTO_JSON json_t *known = spec_of_known_answers(adapter, site, err);
    json_t *sandbox = json_get(known, "sandbox");
    return !sandbox || folders_add_to_sandbox(sandbox, instance->owner, NULL, err) ? TAKE(known)
                                                                                   : NULL;
}

json_t *instance_spec(const struct instance *instance, struct error *err)
{
    const json_t *adapter = adapter_find(instance->tool, err), *setup = instance->setup;
    bool ours = !place_has_own_tools(setup);
    const char *version = ours ? json_get_text(setup, "version") : NULL;
    AUTO_JSON json_t *site = adapter ? site_tool(instance->tool, version, err) : NULL;
    AUTO_JSON json_t *sandbox = site && ours ? sandbox_of(instance, adapter, site, err) : NULL;
    AUTO_FREE char *folder = instance_state_folder(instance), *logs = config_in_home("logs/tasks");
    AUTO_JSON json_t *known = sandbox ? known_answers_of(instance, adapter, site, err) : NULL;
    if (!site || (ours && !known) || !spec_give_folder(folder, json_get(sandbox, "account"), err))
        return NULL;

    json_t *spec = json_make("{sO* ss so sb so so sf}", "sandbox", sandbox, "head", instance->head,
                             "steps", instance_steps(instance), "recovering", instance->restarted,
                             "state_folder", json_from_text(folder), "logs", json_from_text(logs),
                             "max_log_bytes", json_get_number(config(), "max_log_gb", 0) * 1e9);
    json_object_update_new(spec, spec_of_instance(adapter, site));
    AUTO_FREE char *kept = kept_files_folder(instance->family);
    json_put_text(spec, "kept_folder", kept);
    json_object_set(spec, "known_answers", known);
    json_put(spec, "resuming", json_boolean(!instance->queue));
    json_put(spec, "licensed", json_boolean(instance->seat.lease));
    if (ours && (version_matters(adapter, NULL) || json_get(adapter, "take_over")))
        json_put(spec, "probe", probe_spec(instance->tool, adapter, site, instance->owner, NULL));
    return spec;
}

json_t *instance_work(void *context, bool for_start)
{
    const struct instance *instance = context;
    AUTO_FREE char *folder = instance_state_folder(instance);
    json_t *work =
        json_make("{ss so}", "owner", instance->owner, "state_folder", json_from_text(folder));
    AUTO_FREE char *kept = kept_files_folder(instance->family);
    json_put_text(work, "kept_folder", kept);
    if (for_start) {
        json_put(work, "request", json_deep_copy(instance->setup));
        json_put_text(json_get(work, "request"), "tool", instance->tool);
        json_put(work, "spec", instance_spec(instance, NULL));
    }
    return work;
}
