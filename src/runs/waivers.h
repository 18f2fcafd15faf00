/* A person's acceptance of one violation of one design. It is shown beside the verdict, which it
 * never changes, and it holds only while the tool reports exactly that violation. For the loop. */
#pragma once

#include "base/json.h"

/* {violations, violations_total} of a stage's result, whatever its tool. */
json_t *waivers_violations(const json_t *result);

/* Asks for the approval of `violation`, which the run's stage with that `record` reported. */
json_t *waivers_request(const json_t *manifest, const json_t *record, json_t *violation,
                        const char *reason, struct error *err);

/* The waivers of that stage of that design: {stage, approval_id, status, violation, reason,
 * decided_by}. The status is the approval's, or `lapsed` if the violation is not in `violations`.
 */
json_t *waivers_of_stage(const json_t *manifest, const json_t *record, const json_t *violations);
