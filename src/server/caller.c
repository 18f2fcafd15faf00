#include "server/caller.h"

#include "base/fs.h"
#include "base/str.h"

static const char *const capability_names[] = {"read", "write", "script", "admin"};

unsigned capabilities_parse(const json_t *names)
{
    unsigned capabilities = 0;
    for (size_t bit = 0; bit < COUNT(capability_names); bit++)
        if (json_has_text(names, capability_names[bit]))
            capabilities |= 1U << bit;
    /* An admin could give itself the rest in any case. */
    return capabilities & CAN_ADMIN ? CAN_ALL : capabilities;
}

json_t *capabilities_list(unsigned capabilities)
{
    json_t *names = json_array();
    for (size_t bit = 0; bit < COUNT(capability_names); bit++)
        if (capabilities & 1U << bit)
            json_array_append_new(names, json_string(capability_names[bit]));
    return names;
}

struct caller *caller_new(json_t *rights)
{
    struct caller *caller = NEW(struct caller);
    *caller = (struct caller){
        .rights = rights,
        .token_id = json_get_text(rights, "token_id"),
        .user = json_get_text(rights, "user"),
        .role = json_get_text(rights, "role"),
        .agent = json_get_text(rights, "agent"),
        .workdir = json_get_text(rights, "workdir"),
        .roots = json_get(rights, "roots"),
        .capabilities = capabilities_parse(json_get(rights, "capabilities")),
        .expires_at = json_get_number(rights, "expires_at", 0),
        .any_folder = json_get_flag(rights, "any_folder"),
        .for_agent = json_get_flag(rights, "for_agent") || json_get(rights, "agent"),
        .holds = 1,
    };
    /* With it an agent could make itself a token that is bound to nothing. */
    if (caller->for_agent)
        caller->capabilities &= ~(unsigned)CAN_ADMIN;
    return caller;
}

struct caller *caller_hold(struct caller *caller)
{
    if (caller)
        caller->holds++;
    return caller;
}

void caller_release(struct caller *caller)
{
    if (!caller || --caller->holds)
        return;
    json_decref(caller->rights);
    free(caller);
}

bool caller_can(const struct caller *caller, unsigned capabilities)
{
    return (caller->capabilities & capabilities) == capabilities;
}

bool caller_owns(const struct caller *caller, const char *owner)
{
    return str_eq(caller->user, owner) || caller_can(caller, CAN_ADMIN);
}

bool caller_has_root_for(const struct caller *caller, const char *path)
{
    return caller->any_folder || fs_is_within_any(path, caller->roots);
}

static json_t *common_roots(const struct caller *caller, const json_t *wanted)
{
    json_t *roots = json_array();
    JSON_EACH(root, wanted)
        if (caller_has_root_for(caller, json_string_value(root)))
            json_array_append(roots, root);
    JSON_EACH(root, caller->roots)
        if (fs_is_within_any(json_string_value(root), wanted) &&
            !fs_is_within_any(json_string_value(root), roots))
            json_array_append(roots, root);
    return roots;
}

struct caller *caller_narrow(const struct caller *caller, const json_t *wish, struct error *err)
{
    const char *agent = json_get_text(wish, "agent"), *workdir = json_get_text(wish, "workdir");
    if (agent && caller->agent && !str_eq(agent, caller->agent))
        return FAIL_NULL(err, E_AGENT_FORBIDDEN, "this token acts only as the agent %s",
                         caller->agent);
    json_t *rights = json_copy(caller->rights);
    unsigned capabilities = caller->capabilities;
    if (json_get(wish, "capabilities"))
        capabilities &= capabilities_parse(json_get(wish, "capabilities"));
    if (json_get(wish, "roots")) {
        json_put(rights, "roots", common_roots(caller, json_get(wish, "roots")));
        json_object_del(rights, "any_folder");
        json_object_del(rights, "workdir");
    }
    if (workdir && fs_is_within_any(workdir, json_get(rights, "roots")))
        json_put_text(rights, "workdir", workdir);
    if (agent)
        json_put_text(rights, "agent", agent);
    if (json_get_flag(wish, "for_agent"))
        json_put(rights, "for_agent", json_true());
    /* An admin's capability is all capabilities, and would undo the narrowing. */
    json_put(rights, "capabilities", capabilities_list(capabilities & ~(unsigned)CAN_ADMIN));
    return caller_new(rights);
}
