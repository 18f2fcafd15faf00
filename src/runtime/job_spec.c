#include "runtime/job_spec.h"

#include "adapter/spec.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/str.h"
#include "keeper/job_paths.h"
#include "runtime/place.h"
#include "runtime/program.h"
#include "sandbox/limits.h"
#include "server/folders.h"

#include <math.h>

SETTINGS("max_job_output_mb: {type: number, minimum: 0, maximum: 128, default: 8}")

char *job_folder(const char *task_id)
{
    return xasprintf("%s/jobs/%s", config_home(), task_id);
}

json_t *probe_spec(const char *name, const json_t *adapter, const json_t *site, const char *user,
                   struct error *err)
{
    AUTO_JSON json_t *probe = spec_of_probe(name, adapter, site, err);
    return probe && folders_add_to_sandbox(json_get(probe, "sandbox"), user, NULL, err)
               ? TAKE(probe)
               : NULL;
}

static void add_storage(json_t *spec, const struct task *task)
{
    AUTO_FREE char *folder = job_folder(task->id), *log = task_log_path(task->id);
    AUTO_FREE char *workspace = folders_workspace(task->owner);
    json_put_text(spec, "folder", folder);
    json_put_text(spec, "log", log);
    json_put_text(spec, "workspace", workspace);
    /* Printing is no way round the limit on the disk. */
    double disk =
        json_get_number(json_get(json_get(spec, "sandbox"), "limits"), "disk_gb", INFINITY);
    json_put(spec, "max_log_bytes",
             json_real(fmin(json_get_number(config(), "max_log_gb", 0), disk) * LIMITS_GB));
    json_put(spec, "max_output_bytes",
             json_real(json_get_number(config(), "max_job_output_mb", 0) * LIMITS_MB));
}

json_t *job_spec(const struct task *task, struct error *err)
{
    const json_t *order = task->plan, *program = json_get(order, "program");
    const char *name = json_get_text(program, "name");
    if (!place_check(json_get_text(order, "place"), task->owner, err))
        return NULL;
    if (place_has_own_tools(order)) {
        json_t *bare =
            json_make("{ss ss}", "kind", "job", "tool", json_get_text_or(program, "adapter", name));
        add_storage(bare, task);
        return bare;
    }
    AUTO_JSON json_t *site = program_site(program, json_get_text(order, "version"), err);
    AUTO_JSON json_t *spec = site ? spec_of_job(program, site, order, err) : NULL;
    json_t *sandbox = json_get(spec, "sandbox"), *probe = json_get(spec, "probe");
    if (!spec || !folders_add_to_sandbox(json_get(probe, "sandbox"), task->owner, NULL, err))
        return NULL;
    if (!sandbox)
        return TAKE(spec);
    if (!folders_add_to_sandbox(sandbox, task->owner, order, err))
        return NULL;
    add_storage(spec, task);
    AUTO_SPEC(complete) = sandbox_spec_read(sandbox);
    return job_paths_check(order, complete, err) ? TAKE(spec) : NULL;
}
