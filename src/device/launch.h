/* An instance or a job on this device. The server names a tool, folders and arguments; the program,
 * adapter, environment, mounts and set-up command are this machine's own. */
#pragma once

#include "base/json.h"

/* What a `launch` message asks, as it will be shown. `*launch_info` is what then runs. */
json_t *launch_order(json_t *message, const json_t *identity, json_t **launch_info,
                     struct error *err);

/* Runs the keeper until it ends or `stop_fd` becomes readable. */
json_t *launch_run(const json_t *order, const json_t *launch_info, int stop_fd, struct error *err);
