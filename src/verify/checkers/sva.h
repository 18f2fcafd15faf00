/* Yosys proves only immediate assertions, so concurrent ones are rewritten as those, and
 * a `foreach` as a `for`. No line moves.
 */
#pragma once

#include "verify/checkers/bench.h"

/* Rewrites these files of the bench's copy, where they are Verilog. It adds a sentence to
 * `unsupported` for each property that it cannot rewrite, with its place and the construct. */
bool sva_rewrite(const struct bench *bench, const json_t *files, json_t *unsupported,
                 struct error *err);

/* Makes a spec see the design's files, and `files`, without their concurrent assertions. */
bool sva_hide(struct sandbox_spec *spec, const struct bench *bench, const json_t *files,
              struct error *err);
