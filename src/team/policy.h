/* Which agents are enabled for whom, and which tools each may use. The site's default is a file
 * that an admin may also edit by hand; a user's own choices override it. For the loop's thread. */
#pragma once

#include "server/caller.h"

/* `agent` is in the roster in all of these. A NULL `user` stands for the site's default. */
bool policy_is_enabled(const char *user, const char *agent);
bool policy_set_enabled(const char *user, const char *agent, bool enabled, struct error *err);
/* Returns the user to the site's default. */
void policy_reset(const char *user);

/* Those of its file and those that an admin has allowed. The caller owns the list. */
json_t *policy_tools(const char *agent);
bool policy_set_allowed(const char *agent, const char *tool, bool allowed, struct error *err);

/* False while the site's file cannot be understood. No agent is enabled then. */
bool policy_is_sound(struct error *err);
bool policy_check_enabled(const char *user, const char *agent, struct error *err);
/* `agent` is the one in force, or "": a model that names none has the enabled agents' tools, and
 * `to_end_it` those of the disabled ones too. */
bool policy_check_tool(const struct caller *caller, const char *agent, const char *tool,
                       bool to_end_it, struct error *err);
/* Whether a caller with that agent in force may write a record in the name of `author`. */
bool policy_check_author(const struct caller *caller, const char *agent, const char *author,
                         struct error *err);
/* `what` is refused unless a person asks. */
bool policy_check_person(const struct caller *caller, const char *what, struct error *err);
