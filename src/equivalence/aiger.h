/* The binary AIGER files that ABC reads and writes. */
#pragma once

#include "base/error.h"
#include "equivalence/aig.h"

/* A variable that is 0 at first, and then what `next` was one step earlier. */
struct aiger_latch {
    lit variable, next;
};

/* `cone` must hold the outputs and the latches, with their next values. Its other variables are the
 * file's inputs, and are added to `inputs` in the file's order. */
bool aiger_write(const char *path, const struct aig *aig, const struct cone *cone,
                 const struct lits *outputs, const struct aiger_latch *latches, size_t latch_count,
                 struct lits *inputs, struct error *err);

/* Builds a file without latches on the given inputs, and adds its outputs to `outputs`. False if it
 * is missing, cut short, or for other inputs. */
bool aiger_read(const char *path, struct aig *aig, const struct lits *inputs, struct lits *outputs);
