/* Ties a plan's check points to the files that test them. */
#pragma once

#include "verify/checkers/bench.h"

#define PLAN_PARAMS                                               \
    "plan: {" FILES_SCHEMA "}\nother_tests: {" FILES_SCHEMA "}\n" \
    "min_check_points: {type: number, minimum: 0, maximum: 1, default: 0}\n"

/* Call it once the check has passed. If it has a `plan`, this adds to the result which of `files`
 * and of `other_tests` name each check point, and refuses if too few points are named. */
bool plan_tie(struct check *check, const json_t *files, struct error *err);
