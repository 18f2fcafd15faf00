/* Finds the calls that lie between two measurements of slack, and tells their decisions.
 *
 * An instance's steps form a tree, so the baseline is the nearest measured ancestor, which is right
 * after a rollback or a branch too. A design that was loaded anew may have been changed by another
 * tool, so there the run's other changes count as well. */
#pragma once

#include "runtime/instance.h"

/* `task` has measured `sample` (see slack_merge()) on `instance`, which is NULL for a job. */
void attribution_sample(const struct task *task, const struct instance *instance,
                        const json_t *sample);
