#include "verify/backends/backend.h"

#include "base/str.h"

bool backend_choose(struct backend_setup *setup, const struct backend **backend, struct error *err)
{
    const struct mission *mission = setup->supervisor->mission;
    const char *name =
        json_get_text_or(mission->options, "backend",
                         json_string_value(mission_setting(mission, "backend", "key_name")));
    bool is_passive = !json_get_flag(mission->options, "loop") || !name || str_eq(name, "mcp");
    setup->args = is_passive ? NULL : json_get(mission_setting(mission, "backend", name), "args");
    *backend = is_passive                                                       ? NULL
               : json_get(setup->args, "command")                               ? &command_backend
               : str_eq(name, "codex") || str_eq(name, codex_backend.name)      ? &codex_backend
               : str_eq(name, "langchain") || str_eq(name, openai_backend.name) ? &openai_backend
                                                                                : NULL;
    if (!is_passive && !*backend)
        return FAIL(err, E_ARGUMENT_ERROR,
                    "the back end '%.80s' needs backend.%.80s.args.command in the settings; the "
                    "built-in ones are codex_app_server, openai and mcp",
                    name, name);
    record_set(setup->supervisor->record,
               json_make("{ss ss}", "backend", is_passive ? "mcp" : name, "backend_class",
                         is_passive ? "mcp" : (*backend)->name));
    if (is_passive)
        record_set(setup->supervisor->record,
                   json_make("{s[s]}", "policy_warnings",
                             "hacoo did not start the agent, so it could not confine it"));
    return true;
}
