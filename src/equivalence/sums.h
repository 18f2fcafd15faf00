/* Checks a tree of adders against the operators that it replaces, by algebra. */
#pragma once

#include "base/json.h"

/* Both are modules of Yosys's JSON, with an input `a` and an output `y`. One has $add, $sub, $neg
 * and $mul. The other has simple gates and $fa, and an $alu for each result. True only if each bit
 * of `y` is shown to be the same in both; false also for any module of another shape. */
bool sum_is_equal(const json_t *operators, const json_t *adders);
