/* Starting, listing and ending instances. */
#include "adapter/adapter.h"
#include "adapter/license_schema.h"
#include "adapter/site.h"
#include "base/fs.h"
#include "base/str.h"
#include "gateway/gate.h"
#include "license/license.h"
#include "runtime/place.h"
#include "sandbox/limits.h"
#include "server/folders.h"

#include <fcntl.h>

static char *make_workdir(const struct caller *caller, const char *base, const char *named,
                          struct error *err)
{
    AUTO_FREE char *workdir = folders_resolve(caller, base, named, err);
    AUTO_JSON json_t *account = workdir ? folders_account(caller->user, err) : NULL;
    if (str_eq(workdir, "/"))
        return FAIL_NULL(err, E_DENIED, "the workdir may not be /; name the project's folder");
    AUTO_CLOSE int made =
        account ? folders_open(caller, account, workdir, O_CREAT | O_DIRECTORY, err) : -1;
    return made < 0 ? NULL : TAKE(workdir);
}

static bool resolve_folders(const struct caller *caller, json_t *setup, struct error *err)
{
    AUTO_FREE char *base = folders_base(caller, err);
    AUTO_FREE char *workdir =
        base ? make_workdir(caller, base, json_get_text_or(setup, "workdir", "."), err) : NULL;
    json_t *inputs =
        workdir ? folders_resolve_inputs(caller, base, json_get(setup, "inputs"), err) : NULL;
    AUTO_JSON json_t *links = json_object();
    if (inputs)
        site_link(links, base, json_get_text_or(setup, "workdir", "."), workdir);
    JSON_EACH(input, inputs)
        site_link(links, base,
                  json_string_value(json_array_get(json_get(setup, "inputs"), input_index)),
                  json_string_value(input));
    if (json_object_size(links))
        json_object_set(setup, "links", links);
    json_put_text(setup, "workdir", workdir);
    json_put(setup, "inputs", inputs);
    return inputs != NULL;
}

static json_t *make_setup(const struct caller *caller, const json_t *arguments,
                          UNUSED const char *workdir, struct error *err)
{
    AUTO_JSON json_t *setup = json_object();
    json_copy_members(setup, arguments, "workdir", "inputs", "sandbox", "place", "version", NULL);
    return adapter_find(json_get_text(arguments, "tool"), err) &&
                   place_find(json_get_text(setup, "place"), err) &&
                   (place_has_own_tools(setup) || resolve_folders(caller, setup, err))
               ? TAKE(setup)
               : NULL;
}

static void spawn_instance(struct task *task)
{
    AUTO_ERROR(err);
    AUTO_JSON json_t *setup = json_copy((json_t *)task->prepared);
    if (place_check(json_get_text(setup, "place"), task->owner, &err))
        json_put(setup, "license",
                 license_terms(task->caller, json_get(task->arguments, "license"), &err));
    if (json_get(setup, "license"))
        instance_spawn(task, json_get_text(task->arguments, "tool"), setup);
    else
        task_finish(task, NULL, &err);
}

static void answer_released(void *context)
{
    struct task *task = context;
    task_finish(task, json_make("{ss}", "released", task->instance_id), NULL);
}

static void resume_release(struct task *task)
{
    answer_released(task);
}
TASK_EXECUTOR("release", resume_release)

static void release_instance(struct task *task)
{
    task->plan = json_make("{ss}", "executor", "release");
    task_store_plan(task);
    instance_release(instance_find(task->instance_id, NULL), "was released", answer_released, task);
}

static json_t *list_instances(struct task *task, UNUSED struct error *err)
{
    json_t *records = json_array();
    for (const struct instance *instance = instance_all(); instance; instance = instance->hh.next)
        if (gate_find_instance(task->caller, instance->id, NULL))
            json_array_append_new(records, instance_describe(instance));
    return records;
}

static struct method methods[] = {
    {
        .name = "api_spawn_instance",
        .summary = "Start a tool and keep it open, with its design, between calls",
        .details = "The tool sees its workdir, its inputs, its own installation and the PDKs, and "
                   "nothing else. Relative paths start at the workdir that api_whoami shows.",
        .capability = CAN_WRITE,
        .params = "tool: {type: string, required: true}\n"
                  "workdir: {type: string, description: The folder that it may write}\n"
                  "inputs: {type: array, items: {type: string}, maxItems: 256,\n"
                  "         description: Other folders and files that it may read}\n"
                  "sandbox: " SANDBOX_LIMITS_SCHEMA "\n"
                  "license: " LICENSE_ARGUMENT_SCHEMA "\n"
                  "place: {type: string, default: local, description: 'Or slurm, slurm:cores=4 or "
                  "device:ID'}\n"
                  "version: {type: string, description: One of the site's side-by-side versions}",
        .returns = "The instance: `instance_id, tool, state, alive, owner, pid, uptime_s, idle_s, "
                   "restarted, workdir, inputs, place`.",
        .prepare = make_setup,
        .start = spawn_instance,
        .resumable = true,
        .mcp = {"hacoo_spawn_instance", .never_joins = true,
                .note = "hacoo_call runs its methods; hacoo_release_instance ends it",
                .lists = "tool workdir inputs place"},
    },
    {
        .name = "api_release_instance",
        .summary = "End an instance and all its processes",
        .capability = CAN_WRITE,
        .params = "instance_id: {type: string, required: true}",
        .returns = "`released`, once no process is left.",
        .start = release_instance,
        .resumable = true,
        .winds_down = true,
        .mcp = {"hacoo_release_instance", .destroys = true},
    },
    {
        .name = "api_list_instances",
        .summary = "Your instances; an admin sees all",
        .capability = CAN_READ,
        .returns = "A list of instances.",
        .run = list_instances,
        .mcp = {"hacoo_list_instances"},
    },
};
REGISTER_METHODS(methods)
