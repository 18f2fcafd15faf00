#pragma once

#include "verify/checkers/check.h"

/* Runs the tests, or the one `target`, and passes with their coverage whatever it is. */
bool coverage_report(struct check *check, const char *target, struct error *err);
