/* The agents and skills that hacoo knows: Markdown files with YAML front matter.
 * docs/guides/team.md has the format. They are read once, as the server starts, so any thread may
 * look at them. */
#pragma once

#include "base/json.h"

/* By name, sorted by stage and name: {name, title, stage, description, tools, focus, prompt}. */
json_t *roster_agents(void);
/* Failing, the message lists the agents that there are. */
json_t *roster_find(const char *name, struct error *err);

/* By name: {name, description, text}, where `text` is the whole SKILL.md. */
json_t *roster_skills(void);

/* Once, as the server starts. */
bool roster_load(struct error *err);
