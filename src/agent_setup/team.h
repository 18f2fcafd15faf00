/* `hacoo agents sync`: the team as one agent client or another wants it written down. */
#pragma once

#include "agent_setup/project.h"

#define ORCHESTRATOR "orchestrator"
#define SERVER_PREFIX "hacoo"
/* For clients that end a slow call, since hacoo_task_status may be asked to wait. */
#define CALL_TIMEOUT_SECONDS 600

/* A member is {name, description, prompt, server}, with either `command`, the argv of its own MCP
 * server, and `environment`; or `url` and `token_variable`. */
struct team {
    struct project project;
    json_t *members;          /* by name: the orchestrator, and the enabled agents */
    json_t *skills;           /* by name: the text */
    const json_t *lead_tools; /* the only MCP tools that the orchestrator gets */
};

/* Asks the server for the members and skills. With a `url` they reach it there, and else by
 * starting `hacoo mcp`. */
bool team_assemble(struct team *team, const char *url, struct error *err);

bool agents_write_opencode(struct team *team, struct error *err);
bool agents_write_claude(struct team *team, struct error *err);
bool agents_write_codex(struct team *team, struct error *err);

/* What those three share. */
bool team_member_leads(const json_t *member);
bool team_write_skills(struct team *team, const char *folder, struct error *err);
/* Writes `folder`/NAME`ending` for each member, with the text that `render` adds. */
bool team_write_members(struct team *team, const char *folder, const char *ending,
                        void (*render)(struct buf *out, const struct team *team,
                                       const json_t *member),
                        struct error *err);
/* Brings a client's MCP servers, by name, up to date with the entries that `describe` makes. */
void team_merge_servers(const struct team *team, json_t *servers,
                        json_t *(*describe)(const json_t *member));
