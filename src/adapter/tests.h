/* Calls with the answers that they should give: an adapter's tests.yaml and known_answers.yaml. */
#pragma once

#include "base/json.h"

/* The file's {calls, pdks}, with {folder} and {lib} replaced. An empty object if there is none. */
json_t *tests_read(const json_t *adapter, const char *name, struct error *err);

/* NULL if the call's `data`, or else its `failure`, is as expected. Otherwise what differs, for the
 * caller to free. */
char *tests_difference(const json_t *call, const json_t *data, const struct error *failure);
