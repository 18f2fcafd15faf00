/* Adding, listing and checking kits. An added kit is a PDK file in the home. */
#include "adapter/adapter.h"
#include "adapter/pdk.h"
#include "adapter/pdk_finder.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/home.h"
#include "base/str.h"
#include "gateway/method.h"
#include "server/folders.h"

#define READER_THREADS 2

/* Reading a large kit takes seconds, which the shared worker's jobs must not wait for. */
static struct worker *reader(void)
{
    static struct worker *worker;
    return worker = worker ?: worker_new_for_each_user(READER_THREADS);
}

static json_t *spec_for(const struct task *task, json_t *inputs, struct error *err)
{
    AUTO_JSON json_t *spec = pdk_reader_spec(err), *setup = json_make("{sO*}", "inputs", inputs);
    return spec && folders_add_to_sandbox(spec, task->owner, setup, err) ? TAKE(spec) : NULL;
}

struct addition {
    struct task *task;
    char *name, *path;
    json_t *spec, *pdk;
    struct error err;
};

/* Every user's tools will see it, so not even the caller's own workspace will do. */
static bool may_show(const char *real, void *caller, struct error *err)
{
    if (fs_is_within(real, config_home()) || fs_is_within(config_home(), real))
        return FAIL(err, E_DENIED,
                    "%s and the server's state lie one within the other; keep a kit in a folder of "
                    "its own",
                    real);
    return folders_allow(caller, real, err);
}

static void find_and_store(void *context)
{
    struct addition *addition = context;
    struct error *err = &addition->err;
    AUTO_JSON json_t *pdk = json_make("{ss}", "name", addition->name);
    if (!pdk_find(pdk, &(struct pdk_reader){addition->spec, &addition->task->stopping},
                  addition->path, addition->task->arguments, may_show, addition->task->caller, err))
        return;
    AUTO_FREE char *folder = config_in_home(HOME_PDKS), *text = json_pretty(pdk);
    AUTO_FREE char *file = xasprintf("%s/%s.yaml", folder, addition->name);
    if (fs_make_folders(folder, 0700, err) && fs_replace(file, text, strlen(text), 0600, err))
        addition->pdk = TAKE(pdk);
}

static void finish_adding(void *context)
{
    AUTO_FREE struct addition *addition = context;
    if (addition->pdk)
        adapter_load_added_pdks();
    task_finish(addition->task, addition->pdk, &addition->err);
    error_clear(&addition->err);
    json_decref(addition->spec);
    free(addition->name);
    free(addition->path);
}

/* The last part of the path as it was given, since ciel's kits are links; of a file, its stem. */
static char *name_for(const json_t *arguments, const json_t *found, struct error *err)
{
    const char *real = json_get_text(found, "path");
    AUTO_FREE char *given = xstrdup(json_get_text(arguments, "path"));
    for (size_t length = strlen(given); length && given[length - 1] == '/';)
        given[--length] = '\0';
    const char *last = *basename(given) == '.' ? basename(real) : basename(given);
    AUTO_FREE char *stem =
        xstrndup(last, strcspn(last, json_get_flag(found, "is_folder") ? "" : "."));
    const char *name = json_get_text_or(arguments, "name", stem);
    const json_t *taken = json_get(adapter_pdks(), name);
    if (!str_is_name(name))
        return FAIL_NULL(err, E_ARGUMENT_ERROR,
                         "'%.80s' cannot name a PDK; give a name of letters, digits and _.-", name);
    if (taken && !json_get_flag(taken, "added"))
        return FAIL_NULL(err, E_ARGUMENT_ERROR,
                         "hacoo or the site already has a PDK named %s; give another name", name);
    return xstrdup(name);
}

static json_t *find_kit(const struct caller *caller, const json_t *arguments,
                        UNUSED const char *workdir, struct error *err)
{
    AUTO_FREE char *base = folders_base(caller, err);
    AUTO_FREE char *path =
        base ? folders_resolve(caller, base, json_get_text(arguments, "path"), err) : NULL;
    if (!path || !may_show(path, (void *)caller, err))
        return NULL;
    if (!fs_exists(path))
        return FAIL_NULL(err, E_NOT_FOUND, "%s does not exist on the server", path);
    return json_make("{so sb}", "path", json_from_text(path), "is_folder", fs_is_folder(path));
}

static void add(struct task *task)
{
    AUTO_ERROR(err);
    const char *path = json_get_text(task->prepared, "path");
    AUTO_FREE char *name = name_for(task->arguments, task->prepared, &err);
    AUTO_JSON json_t *inputs = name ? json_make("[o]", json_from_text(path)) : NULL;
    json_t *spec = name ? spec_for(task, inputs, &err) : NULL;
    if (!spec) {
        task_finish(task, NULL, &err);
        return;
    }
    struct addition *addition = NEW(struct addition);
    *addition = (struct addition){task, TAKE(name), xstrdup(path), spec};
    task_run_job(task, reader(), find_and_store, finish_adding, addition, &addition->err);
}

static json_t *list(UNUSED struct task *task, UNUSED struct error *err)
{
    json_t *pdks = json_array();
    JSON_EACH_PAIR(name, pdk, adapter_pdks())
        json_array_append(pdks, pdk);
    return pdks;
}

static json_t *run_checks(const struct task *task, const json_t *context, struct error *err)
{
    const struct pdk_reader kit_reader = {json_get(context, "spec"), &task->stopping};
    const json_t *pdk = json_get(context, "pdk"), *libs = json_get(context, "libs");
    if (pdk && !pdk_check(&kit_reader, pdk, json_get(task->arguments, "needs"),
                          json_get(task->arguments, "corners"), err))
        return err->code == E_CANCELLED ? NULL
                                        : FAIL_NULL(err, err->code, "the PDK %s cannot be used: %s",
                                                    json_get_text(pdk, "name"), err->message);
    AUTO_JSON json_t *answer =
        json_array_size(libs) ? pdk_check_files(&kit_reader, libs, err) : NULL;
    return err->code ? NULL : json_object();
}

/* A library may include files that lie beside it. */
static json_t *folders_of(const struct caller *caller, const json_t *paths)
{
    json_t *folders = json_array();
    JSON_EACH(path, paths) {
        AUTO_FREE char *folder = fs_parent(json_string_value(path));
        bool alone = str_eq(folder, "/") || !folders_allow(caller, folder, NULL);
        json_array_append_new(folders, alone ? json_incref(path) : json_from_text(folder));
    }
    return folders;
}

static json_t *find_libs(const struct caller *caller, const json_t *arguments,
                         UNUSED const char *workdir, struct error *err)
{
    AUTO_FREE char *base = folders_base(caller, err);
    return base ? folders_resolve_inputs(caller, base, json_get(arguments, "libs"), err) : NULL;
}

static json_t *check_context(const struct task *task, struct error *err)
{
    const char *name = json_get_text(task->arguments, "pdk");
    const json_t *pdk = name ? adapter_find_pdk(name, err) : NULL, *libs = task->prepared;
    AUTO_JSON json_t *inputs = folders_of(task->caller, libs);
    json_t *spec = pdk || !name ? spec_for(task, inputs, err) : NULL;
    return spec ? json_make("{so so* sO}", "spec", spec, "pdk", json_deep_copy(pdk), "libs", libs)
                : NULL;
}

static void check(struct task *task)
{
    AUTO_ERROR(err);
    json_t *context = check_context(task, &err);
    if (context)
        task_offload(task, reader(), run_checks, context);
    else
        task_finish(task, NULL, &err);
}

#define WORDS "type: array, maxItems: 256, items: {type: string, maxLength: 4096}"

static struct method methods[] = {
    {
        .name = "api_pdk_add",
        .summary = "Add a kit: an ORFS platform, a kit in ciel's layout, or Liberty and LEF files",
        .details = "Every user's tools can then read its files. It replaces a kit that was added "
                   "under the same name, and serves the instances that are spawned from then on.",
        .capability = CAN_ADMIN,
        .params = "path: {type: string, required: true, minLength: 1,\n"
                  "       description: A folder or a Liberty file on the server}\n"
                  "name: {type: string, description: The last part of the path by default}\n"
                  "corners: {" WORDS ", description: Keep only these corners}\n"
                  "library: {type: string, maxLength: 256,\n"
                  "          description: 'Which standard cells, where a kit has several'}\n"
                  "voltage: {type: number, minimum: 0.01,\n"
                  "          description: 'Which supply, where a kit has several'}\n"
                  "variables: {type: array, maxItems: 64, description: NAME=VALUE for config.mk,\n"
                  "            items: {type: string, maxLength: 4096, pattern: '^\\w+='}}",
        .returns = "The PDK's description.",
        .prepare = find_kit,
        .start = add,
    },
    {
        .name = "api_pdk_list",
        .summary = "The PDKs, with their corners, files and special cells",
        .capability = CAN_READ,
        .returns = "A list of PDK descriptions.",
        .run = list,
    },
    {
        .name = "api_pdk_check",
        .summary = "Fail, with file, line and cause, unless a PDK and libraries can be used",
        .capability = CAN_WRITE,
        .only_reads = true,
        .params = "pdk: {type: string}\n"
                  "needs: {" WORDS ", default: [libraries],\n"
                  "        description: 'libraries, synthesis, or keys such as decks.magic'}\n"
                  "corners: {" WORDS ", minItems: 1, description: Read only these}\n"
                  "libs: {" WORDS ", description: Other Liberty files}",
        .returns = "Nothing.",
        .prepare = find_libs,
        .start = check,
    },
};
REGISTER_METHODS(methods)
