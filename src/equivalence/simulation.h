/* Evaluates a cone for 64 patterns at once, one in each bit of a word, called its lane. */
#pragma once

#include "equivalence/aig.h"

#define LANES 64
#define ALL_LANES UINT64_MAX

/* The same seed gives the same numbers everywhere, so that a proof always ends the same way. */
uint64_t random_next(uint64_t *seed);
/* Half the lanes are fair. The others are mostly 0 or mostly 1, which wide comparisons need. */
uint64_t random_pattern(uint64_t *seed);

/* `values` is by node. The caller sets those of the cone's variables, and node 0 is zero. */
void simulate(const struct aig *aig, const struct cone *cone, uint64_t *values);

static inline uint64_t simulated(const uint64_t *values, lit literal)
{
    return values[lit_node(literal)] ^ -(uint64_t)(literal & 1);
}

/* With three values, the array is by literal and holds the lanes where that is surely true. A lane
 * in which neither a literal nor its inverse is sure is x. */
void simulate_with_x(const struct aig *aig, const struct cone *cone, uint64_t *sure);

static inline void set_sure(uint64_t *sure, lit literal, uint64_t value, uint64_t known)
{
    sure[literal] = value & known;
    sure[lit_not(literal)] = ~value & known;
}

/* The lanes in which two literals are both known, and differ. */
static inline uint64_t surely_differ(const uint64_t *sure, lit a, lit b)
{
    return (sure[a] & sure[lit_not(b)]) | (sure[lit_not(a)] & sure[b]);
}
