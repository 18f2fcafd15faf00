/* No version of a tool is trusted unseen: before its first use, a program must give the known
 * answers of its adapter on a tiny design. */
#pragma once

#include "keeper/watch.h"

/* True if the instance's `spec` has no `known_answers`, or its program has given them, now or
 * before. A wrong answer is E_VERSION_UNSUPPORTED. Only success is remembered. */
bool known_answers_check(const json_t *spec, struct watch *watch, struct error *err);
