/* The folders that the owner shares, and what stays out of reach even inside them: everything by
 * which a command could approve the next one, or get itself run outside the sandbox. */
#pragma once

#include "sandbox/spec.h"

/* The real paths of folders that the owner names, if they are safe to share. */
json_t *shares_check(const json_t *folders, struct error *err);

/* The real path of what the server names, if it exists within a share. A relative path starts at
 * the first share. The caller frees it. */
char *shares_resolve(const json_t *shares, const char *path, struct error *err);

/* Takes them off PATH, where this process looks for the programs that it runs unconfined. Call it
 * before there are threads. */
void shares_drop_from_path(const json_t *shares);

/* Sets what every sandbox on a device has: `hidden` and `no_unix_sockets`. */
void shares_protect(struct sandbox_spec *spec, const json_t *shares);
