/* Engineers' workstations. No method approves anything: only the device's owner can, on it. */
#include "base/clock.h"
#include "base/str.h"
#include "gateway/method.h"
#include "place/device_link.h"
#include "place/device_order.h"
#include "server/endpoint.h"
#include "team/policy.h"
#include "wire/device.h"
#include "wire/device_invite.h"
#include "wire/device_key.h"

#define DEVICE "agentId: {type: string, required: true, description: The device}\n"
#define NAME "type: string, pattern: '^[A-Za-z0-9][\\w.@-]{0,63}\\z'"

static bool check_user(const struct caller *caller, const char *user, struct error *err)
{
    return caller_owns(caller, user) ||
           FAIL(err, E_UNAUTHORIZED, "the devices of %.80s are not yours; leave the user out",
                user);
}

static json_t *invite(struct task *task, struct error *err)
{
    const char *user = json_get_text_or(task->arguments, "user", task->owner);
    const char *persona = json_get_text(task->arguments, "persona");
    if (!policy_check_person(task->caller, "inviting a device", err) ||
        !check_user(task->caller, user, err))
        return NULL;
    double expires_at = clock_wall() + json_get_number(task->arguments, "ttl_sec", 0);
    AUTO_FREE char *secret = device_invite(user, persona, expires_at);
    AUTO_FREE char *address = endpoint_link_address(DEVICE_PATH);
    AUTO_FREE char *key =
        str_starts(address, "ws:") ? device_key_public(device_server_key()) : NULL;
    AUTO_JSON json_t *content =
        json_make("{ss ss ss*}", "address", address, "secret", secret, "server_key", key);
    AUTO_FREE char *text = device_invite_write(content);
    return json_make("{ss ss ss sO sf}", "invite", text, "user", user, "persona", persona,
                     "address", json_get(content, "address"), "expires_at", expires_at);
}

static json_t *list(struct task *task, struct error *err)
{
    const char *user = json_get_text(task->arguments, "user");
    json_int_t history = json_get_integer(task->arguments, "history", 0);
    if (user && !check_user(task->caller, user, err))
        return NULL;
    json_t *records = json_array();
    for (const struct device *device = device_all(); device; device = device->hh.next) {
        if (user ? !str_eq(user, device->user) : !caller_owns(task->caller, device->user))
            continue;
        json_t *record = device_describe(device);
        json_put(record, "history", history ? device_order_history(device, history) : json_array());
        json_array_append_new(records, record);
    }
    return json_make("{so}", "agents", records);
}

static struct device *named_device(const struct task *task, struct error *err)
{
    return device_find_own(task->caller, json_get_text(task->arguments, "agentId"), err);
}

static void command(struct task *task)
{
    AUTO_ERROR(err);
    struct device *device = named_device(task, &err);
    AUTO_JSON json_t *message =
        json_make("{ss ss ss}", "type", "command", "id", task->id, "requester", task->owner);
    json_copy_members(message, task->arguments, "command", "read_only", "folder", "timeout_sec",
                      NULL);
    if (task->agent || task->caller->for_agent)
        json_put_text(message, "agent", task->agent ?: "assistant");
    if (!device || !device_order_submit(device, TAKE(message), task, &err))
        task_finish(task, NULL, &err);
}

static void describe_pending(json_t *data)
{
    const char *id = json_get_text(data, "task_id");
    AUTO_FREE char *progress = device_order_status(id) ? device_order_explain(id) : NULL;
    if (!progress)
        return;
    json_put_text(data, "stage", device_order_status(id));
    json_put_text(data, "progress", progress);
}

static json_t *revoke_device(struct task *task, struct error *err)
{
    struct device *device = policy_check_person(task->caller, "revoking a device", err)
                                ? named_device(task, err)
                                : NULL;
    if (!device)
        return NULL;
    device_revoke(device, device_link_dismiss);
    return json_make("{sO}", "revoked", json_get(task->arguments, "agentId"));
}

static struct method methods[] = {
    {
        .name = "api_device_invite",
        .summary = "Make an invitation with which one workstation can join. It is shown once",
        .capability = CAN_WRITE,
        .is_for_people = true,
        .params = "user: {" NAME ", description: 'Whose device it will be. Default: your own'}\n"
                  "persona: {" NAME ", default: default, description: A label for its purpose}\n"
                  "ttl_sec: {type: number, minimum: 0.001, maximum: 604800, default: 3600}",
        .returns = "`invite, user, persona, address, expires_at`.",
        .run = invite,
        .secret_result = "invite",
    },
    {
        .name = "api_device_list",
        .summary = "Your workstations, and what each was asked to do; an admin sees all",
        .capability = CAN_READ,
        .params = "user: {type: string}\n"
                  "history: {type: integer, minimum: 0, maximum: 1000, default: 5,\n"
                  "          description: How many of the latest orders to give for each}",
        .returns = "`agents`: a list of `agentId, personaId, userId, status` (online or offline), "
                   "`since, name, shares, health, history`.",
        .run = list,
    },
    {
        .name = "api_device_command",
        .summary = "Run a command in a workstation's shared folders",
        .details =
            "Unless it is read_only it waits until the owner approves it on the device, and "
            "fails with DENIED if they refuse or do not answer. Prefer read_only for looking.",
        .capability = CAN_WRITE,
        .params = DEVICE DEVICE_COMMAND_PARAMS,
        .returns = "`task_id, status, ok, stdout, stderr, exit_code, termination, truncated`.",
        .start = command,
        .describe_pending = describe_pending,
    },
    {
        .name = "api_device_revoke",
        .summary = "Shut a workstation out for good, and end what it is running",
        .capability = CAN_WRITE,
        .is_for_people = true,
        .params = DEVICE,
        .returns = "`revoked`, the id.",
        .run = revoke_device,
    },
};
REGISTER_METHODS(methods)
