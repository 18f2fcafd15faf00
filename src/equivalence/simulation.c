#include "equivalence/simulation.h"

/* SplitMix64. */
uint64_t random_next(uint64_t *seed)
{
    uint64_t bits = *seed += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

uint64_t random_pattern(uint64_t *seed)
{
    uint64_t fair = random_next(seed), rare = fair & random_next(seed);
    rare &= random_next(seed);
    rare &= random_next(seed) | 0x00FF00FF00000000U;
    return (fair & 0x00000000FFFFFFFFU) | (rare & 0x0000FFFF00000000U) |
           (~rare & 0xFFFF000000000000U);
}

void simulate(const struct aig *aig, const struct cone *cone, uint64_t *values)
{
    const struct aig_node *nodes = aig->nodes.items;
    const lit *gates = cone->gates.items;
    for (size_t i = 0, count = cone->gates.count; i < count; i++) {
        struct aig_node node = nodes[lit_node(gates[i])];
        values[lit_node(gates[i])] = simulated(values, node.left) & simulated(values, node.right);
    }
}

void simulate_with_x(const struct aig *aig, const struct cone *cone, uint64_t *sure)
{
    const struct aig_node *nodes = aig->nodes.items;
    const lit *gates = cone->gates.items;
    set_sure(sure, LIT_FALSE, 0, ALL_LANES);
    for (size_t i = 0, count = cone->gates.count; i < count; i++) {
        struct aig_node node = nodes[lit_node(gates[i])];
        sure[gates[i]] = sure[node.left] & sure[node.right];
        sure[lit_not(gates[i])] = sure[lit_not(node.left)] | sure[lit_not(node.right)];
    }
}
