/* An and-inverter graph. A literal is twice a node's number, plus one if it is inverted. Nodes
 * never change, a node follows its inputs, and asking for the same gate twice gives the same node.
 */
#pragma once

#include "equivalence/vector.h"

#include <stdint.h>

typedef uint32_t lit;

#define LIT_FALSE 0U
#define LIT_TRUE 1U
#define LIT_NONE UINT32_MAX

struct lits {
    lit *items;
    size_t count;
};

#define AUTO_LITS(name) CLEANUP(lits_free) struct lits name = {0}
void lits_free(struct lits *lits);

struct aig_node {
    lit left, right; /* both 0 in a variable, and in node 0, which is false */
};

struct aig {
    VECTOR(struct aig_node) nodes;
    uint32_t *table; /* the gates, by their inputs */
    size_t table_size;
};

void aig_init(struct aig *aig);
void aig_free(struct aig *aig);

static inline uint32_t lit_node(lit literal)
{
    return literal >> 1;
}

static inline lit lit_not(lit literal)
{
    return literal ^ 1;
}

static inline bool aig_is_gate(const struct aig *aig, lit literal)
{
    return aig->nodes.items[lit_node(literal)].left;
}

lit aig_variable(struct aig *aig);
lit aig_and(struct aig *aig, lit a, lit b);
lit aig_or(struct aig *aig, lit a, lit b);
lit aig_xor(struct aig *aig, lit a, lit b);
lit aig_mux(struct aig *aig, lit select, lit if_true, lit if_false);

/* The part of a graph that some literals depend on, as literals that are not inverted. A gate comes
 * after its inputs. A zeroed cone is empty. */
struct cone {
    struct lits variables, gates;
    uint8_t *has; /* by node */
    size_t size;
};

#define AUTO_CONE(name) CLEANUP(cone_free) struct cone name = {0}
void cone_add(struct cone *cone, const struct aig *aig, lit root);
bool cone_has(const struct cone *cone, lit literal);
/* Empties it, in a time that depends only on what it held. */
void cone_clear(struct cone *cone);
void cone_free(struct cone *cone);

/* Rebuilds literals with some variables replaced. */
struct substitution {
    struct aig *aig;
    struct substituted *nodes;
    size_t size;
    /* A variable whose definition needed the variable itself, which then stood for itself; or 0. */
    lit loop;
};

#define AUTO_SUBSTITUTION(name, aig) CLEANUP(substitution_free) struct substitution name = {aig}
void substitution_set(struct substitution *substitution, lit variable, lit value);
/* As substitution_set(), but the variables in `definition` are replaced in their turn. */
void substitution_define(struct substitution *substitution, lit variable, lit definition);
lit substitute(struct substitution *substitution, lit literal);
void substitution_free(struct substitution *substitution);
