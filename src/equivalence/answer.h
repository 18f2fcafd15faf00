/* What a caller is told of a proof. */
#pragma once

#include "base/verdict.h"
#include "equivalence/search.h"

struct findings {
    const struct comparison *comparison;
    enum verdict verdict;
    const struct points *points;
    const struct match *matches; /* that the points were made from */
    const struct prover *prover;
    const struct machine *machine; /* these two only on `fail` */
    const struct trace *failure;
    bool rests_on_reset;
    const char *dead_end; /* why more time would not help, or NULL */
};

/* The answer that equivalence/proof.h describes. A failure is replayed first, and fills
 * `testbench`. */
json_t *answer_make(const struct findings *findings, const char *top, struct buf *testbench);
