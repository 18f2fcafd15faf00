/* The roles, and the tokens that are given in files. */
#pragma once

#include "base/json.h"

#define TOKEN_PREFIX "hacoo_"

/* {roles: {name: [capability]}, tokens: {token: rights}}, from the built-in roles, the owner's
 * token file and HACOO_AUTH_FILE. */
json_t *auth_file_read(struct error *err);

/* The roots with their links resolved, as callers' paths are compared with them. */
json_t *auth_file_real_roots(const json_t *roots);
