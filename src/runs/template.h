/* Flow templates, and the parameters that a caller gives them. The runner checks the stages. */
#pragma once

#include "server/caller.h"

/* [{name, description, params, param_schemas, stages}] of the site's and the built-in templates. */
json_t *runs_template_list(void);

/* What a runner needs for api_flow_start's `arguments`: {name, file, template, lines, params,
 * given_params, workdir, inputs, unread_lists}. Every file is one that the caller may reach.
 * `inputs` still lacks what the file lists in `unread_lists` name. */
json_t *runs_template_prepare(const struct caller *caller, const json_t *arguments,
                              const char *run_id, struct error *err);
