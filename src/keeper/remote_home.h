/* The folder of a remote keeper, which stands in for the server's home. It is kept in the launch
 * info as `remote_home`, and has logs/, state/, job/, kept/ and transit/. */
#pragma once

#include "base/json.h"

/* Makes the folder, completes the credential and makes the lasting secret. */
bool remote_home_open(json_t *launch_info, struct error *err);
void remote_home_close(const json_t *launch_info);

/* The caller frees it. */
char *remote_home_path(const json_t *launch_info, const char *folder, const char *name);

/* The spec for this machine. Notes in the launch info what the server calls each folder, and the
 * `archive_limits` for packing and unpacking saved states. */
json_t *remote_home_adapt_spec(json_t *launch_info, const json_t *from_server);
/* A result as text, with the server's names for the folders. The caller frees it. */
char *remote_home_adapt_result(const json_t *launch_info, const json_t *result);
