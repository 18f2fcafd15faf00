#include "cli/adapter_test.h"

#include "adapter/adapter.h"
#include "adapter/tests.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/str.h"
#include "cli/doctor_adapter.h"
#include "cli/scratch_server.h"

static void try_call(struct client *client, const char *id, const json_t *call, json_t *checks)
{
    AUTO_ERROR(err);
    const char *method = json_get_text(call, "method");
    AUTO_JSON json_t *data =
        client_call(client, method, id, json_incref(json_get(call, "arguments")), &err);
    AUTO_FREE char *difference = tests_difference(call, data, &err);
    AUTO_FREE char *got =
        data ? json_text(data) : xasprintf("%s: %s", error_code_name(err.code), err.message);
    if (difference)
        doctor_note(checks, method, "failed", "%s", difference);
    else
        doctor_note(checks, method, "ok", "%.100s", got);
}

static void try_adapter(struct client *client, const json_t *adapter, const json_t *calls,
                        json_t *checks)
{
    AUTO_ERROR(err);
    const char *name = json_get_text(adapter, "name");
    AUTO_JSON json_t *instance =
        client_call(client, "api_spawn_instance", NULL, json_make("{ss}", "tool", name), &err);
    doctor_note(checks, name, instance ? "ok" : "failed", "%s",
                instance ? "starts in its sandbox" : err.message);
    if (!instance)
        return;
    const char *id = json_get_text(instance, "instance_id");
    AUTO_JSON json_t *untried = json_copy(json_get(adapter, "methods"));
    json_object_del(untried, "api_eval");
    JSON_EACH(call, calls) {
        if (!str_eq(json_get_text_or(call, "tool", name), name))
            continue;
        try_call(client, id, call, checks);
        json_object_del(untried, json_get_text(call, "method"));
    }
    AUTO_JSON json_t *branch = client_call(client, "api_branch", id, NULL, &err);
    doctor_note(checks, name, branch ? "ok" : "warning", "%s",
                branch ? "its state can be copied" : err.message);
    AUTO_FREE char *names = json_join(untried, ", ");
    if (*names)
        doctor_note(checks, name, "warning", "tests.yaml does not call %s", names);
    json_decref(client_call(client, "api_release_instance", id, NULL, NULL));
    if (branch)
        json_decref(client_call(client, "api_release_instance",
                                json_get_text(branch, "instance_id"), NULL, NULL));
}

static void try_folder(struct client *client, const char *folder, json_t *checks)
{
    adapter_load_all();
    JSON_EACH(fault, adapter_faults())
        doctor_note(checks, "format", "failed", "%s", json_string_value(fault));
    JSON_EACH_PAIR(name, adapter, adapter_all()) {
        AUTO_ERROR(err);
        if (!fs_is_within(json_get_text(adapter, "folder"), folder))
            continue;
        AUTO_JSON json_t *tests = tests_read(adapter, "tests.yaml", &err);
        if (!tests) {
            doctor_note(checks, "format", "failed", "%s", err.message);
            continue;
        }
        JSON_EACH(call, json_get(tests, "calls"))
            if (!adapter_find(json_get_text_or(call, "tool", name), &err))
                doctor_note(checks, "format", "failed", "%s/tests.yaml: %s",
                            json_get_text(adapter, "folder"), err.message);
        try_adapter(client, adapter, json_get(tests, "calls"), checks);
    }
}

json_t *adapter_test(const char *folder, struct error *err)
{
    AUTO_FREE char *scratch = scratch_server_prepare("adapter", err);
    if (!scratch)
        return NULL;
    setenv("HACOO_ADAPTERS_PATH", folder, true);
    AUTO_JSON json_t *checks = json_array();
    if (config_load(err)) {
        AUTO_CLIENT struct client *client = client_new("adapter test");
        try_folder(client, folder, checks);
        scratch_server_stop(client);
    }
    scratch_server_remove(scratch);
    if (!err->code && !json_array_size(checks))
        error_set(err, E_NOT_FOUND, "%s holds no adapter.yaml and no *_adapter.py", folder);
    return err->code ? NULL : TAKE(checks);
}
