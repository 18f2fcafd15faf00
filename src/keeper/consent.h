/* Holds a keeper on a device to what the owner approved, whatever the server says afterwards. Such
 * a keeper's launch info brings its own spec. For any other these let everything pass. */
#pragma once

#include "base/json.h"

/* Makes the keeper die with the device that started it. */
void consent_bind(const json_t *launch_info);

/* The launch info's spec with the server's history, or else a copy of the server's. */
json_t *consent_spec(const json_t *launch_info, const json_t *from_server);

/* True once, for the job that was approved. */
bool consent_admits_job(const json_t *spec, const json_t *op, struct error *err);
