#include "gateway/gate.h"

#include "base/schema.h"
#include "base/str.h"
#include "runtime/place.h"
#include "server/folders.h"
#include "team/policy.h"
#include "team/roster.h"

static bool check_capability(const struct caller *caller, unsigned needed, const char *what,
                             struct error *err)
{
    if (caller_can(caller, needed))
        return true;
    AUTO_JSON json_t *lacking = capabilities_list(needed & ~caller->capabilities);
    AUTO_FREE char *names = json_join(lacking, " and ");
    return FAIL(err, E_UNAUTHORIZED,
                "%s needs the capability %s, which this token (role %s) lacks%s", what, names,
                caller->role,
                caller->for_agent ? " as an agent's; use the typed methods, or api_try_script"
                                  : "; ask an admin for one that has it");
}

/* The name of a parameter that was given, is not empty, and is code. */
static const char *find_script(const json_t *schema, const char *name, const json_t *value)
{
    bool is_empty = !value || json_is_false(value) || str_eq(json_string_value(value), "") ||
                    (json_is_array(value) && !json_array_size(value));
    if (is_empty || !schema)
        return NULL;
    if (json_get(schema, "needs"))
        return json_equal(value, json_get(schema, "default")) ? NULL : name;
    const char *found = NULL;
    JSON_EACH(item, value)
        found = found ? found : find_script(json_get(schema, "items"), name, item);
    JSON_EACH_PAIR(key, member, value) {
        const json_t *rule = json_get(json_get(schema, "properties"), key);
        found = found ? found
                      : find_script(rule ? rule : json_get(schema, "additionalProperties"), key,
                                    member);
    }
    return found;
}

bool gate_check_call(const struct caller *caller, const struct method *method, json_t *arguments,
                     struct error *err)
{
    if (!check_capability(caller, method->capability, method->name, err))
        return false;
    if (!schema_check(method->schema, arguments, NULL, err))
        return FAIL(err, E_ARGUMENT_ERROR, "%s: %s", method->name, err->message);
    const char *script = find_script(method->schema, "", arguments);
    return !script || check_capability(caller, CAN_SCRIPT, script, err);
}

bool gate_check_agent(const struct caller *caller, const char *agent, const struct method *method,
                      const char *tool, struct error *err)
{
    if (*agent && !roster_find(agent, err))
        return FAIL(err, E_AGENT_FORBIDDEN, "%s", err->message);
    bool works = (tool || method_writes(method)) && !method->winds_down;
    if (*agent && works && !policy_check_enabled(caller->user, agent, err))
        return false;
    return !tool || policy_check_tool(caller, agent, tool, method->winds_down, err);
}

bool gate_check_folders(const struct caller *caller, const json_t *setup, struct error *err)
{
    /* A token's roots are the server's folders. On a device its owner draws the line. */
    if (place_has_own_tools(setup))
        return true;
    JSON_EACH(input, json_get(setup, "inputs"))
        if (!folders_allow(caller, json_string_value(input), err))
            return false;
    return folders_allow(caller, json_get_text(setup, "workdir"), err);
}

struct instance *gate_find_instance(const struct caller *caller, const char *id, struct error *err)
{
    struct instance *instance = instance_find(id, err);
    if (!instance || caller_can(caller, CAN_ADMIN))
        return instance;
    if (!str_eq(caller->user, instance->owner))
        return FAIL_NULL(err, E_UNAUTHORIZED,
                         "the instance %s belongs to another user; spawn your own", id);
    return gate_check_folders(caller, instance->setup, err)
               ? instance
               : FAIL_NULL(err, E_DENIED, "the instance sees more than this token may: %s",
                           err ? err->message : "");
}
