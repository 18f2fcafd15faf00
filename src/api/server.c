/* The server itself, and who the caller is to it. */
#include "base/config.h"
#include "gateway/method.h"
#include "runtime/instance.h"
#include "server/folders.h"
#include "server/lifetime.h"

#include <math.h>

static json_t *ping(struct task *task, UNUSED struct error *err)
{
    task_set_text(task, "pong");
    return json_make("{sb ss sf sI}", "pong", true, "version", HACOO_VERSION, "uptime_s",
                     round(lifetime_uptime() * 10) / 10, "instances",
                     (json_int_t)instance_count(NULL));
}

static json_t *whoami(struct task *task, struct error *err)
{
    const struct caller *caller = task->caller;
    AUTO_FREE char *workdir = folders_base(caller, err);
    if (!workdir)
        return NULL;
    return json_make("{ss ss so ss? so so sI sO}", "user", caller->user, "role", caller->role,
                     "capabilities", capabilities_list(caller->capabilities), "agent",
                     caller->agent, "workdir", json_from_text(workdir), "roots",
                     caller->any_folder ? json_make("[s]", "/")
                     : caller->roots    ? json_deep_copy(caller->roots)
                                        : json_array(),
                     "instances_used", (json_int_t)instance_count(caller->user), "instances_quota",
                     json_get(config(), "max_instances_per_user"));
}

static json_t *stop_server(struct task *task, UNUSED struct error *err)
{
    bool restart = json_get_flag(task->arguments, "restart");
    lifetime_end_soon(restart ? ENDING_RESTART : ENDING_STOP);
    return json_make("{sb sI}", "restart", restart, "instances", (json_int_t)instance_count(NULL));
}

static struct method methods[] = {
    {
        .name = "api_ping",
        .summary = "Check that the server answers",
        .capability = CAN_READ,
        .returns = "`pong, version, uptime_s, instances`.",
        .run = ping,
        .mcp = {"hacoo_ping", .envelope = true},
    },
    {
        .name = "api_whoami",
        .summary = "Your user, role, capabilities, folders and quota",
        .capability = CAN_READ,
        .returns =
            "`user, role, capabilities, agent, workdir, roots, instances_used, instances_quota`.",
        .run = whoami,
        .mcp = {"hacoo_whoami"},
    },
    {
        .name = "api_server_stop",
        .summary = "End the server and its instances, or restart it and keep them",
        .capability = CAN_ADMIN,
        .params = "restart: {type: boolean, default: false}",
        .returns = "`restart, instances`.",
        .run = stop_server,
    },
};
REGISTER_METHODS(methods)
