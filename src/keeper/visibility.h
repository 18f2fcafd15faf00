/* The keeper is outside the sandbox, where a path that a tool or a caller chose may lead anywhere.
 * So it looks only at what the sandbox shows, and takes all else for missing. */
#pragma once

#include "sandbox/spec.h"

/* What a sandbox's spec shows of the host, and to which account. NULL stands for all. */
json_t *visibility_of(const struct sandbox_spec *sandbox);

/* `real` must be free of links. */
bool visibility_shows(const json_t *visibility, const char *real);
/* Opens a path with O_PATH, or gives -1. A link that is swapped meanwhile gains nothing. */
int visibility_open(const json_t *visibility, const char *path);

/* The rest take a path as the tool has it, with no link before its last name. */

/* Opens it with the tool's own rights and follows no link: with O_PATH, or for reading if it is a
 * plain file or a folder. Where the host's files are not what the tool sees, errno is EXDEV. */
int visibility_reach(const json_t *visibility, const char *path, bool for_reading);
/* Where it leads, if it is a link that only the sandbox has. */
const char *visibility_link(const json_t *visibility, const char *path);
/* Whether it is a folder on the way to something that is shown. */
bool visibility_leads_on(const json_t *visibility, const char *path);
