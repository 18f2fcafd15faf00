/* Every walk here keeps its own stack, since a chain of gates may be millions long. */
#include "equivalence/aig.h"

#include <string.h>

#define FIRST_TABLE_SIZE 4096

struct substituted {
    lit value; /* the definition, and then the result */
    enum {
        UNTOUCHED,
        DEFINED,
        ENTERED,
        DONE
    } stage;
};

void lits_free(struct lits *lits)
{
    free(lits->items);
    *lits = (struct lits){0};
}

void aig_init(struct aig *aig)
{
    *aig = (struct aig){.table = xcalloc(FIRST_TABLE_SIZE, sizeof *aig->table), FIRST_TABLE_SIZE};
    aig_variable(aig);
}

void aig_free(struct aig *aig)
{
    free(aig->nodes.items);
    free(aig->table);
}

lit aig_variable(struct aig *aig)
{
    VECTOR_ADD(aig->nodes, {0, 0});
    return (lit)(2 * (aig->nodes.count - 1));
}

static uint32_t *find_slot(const struct aig *aig, lit left, lit right)
{
    size_t at = (((uint64_t)left << 32 | right) * 0x9E3779B97F4A7C15U) >> 32;
    for (;; at++) {
        uint32_t *slot = &aig->table[at & (aig->table_size - 1)];
        const struct aig_node *node = &aig->nodes.items[*slot];
        if (!*slot || (node->left == left && node->right == right))
            return slot;
    }
}

static void grow_table(struct aig *aig)
{
    free(aig->table);
    aig->table_size = 4 * aig->table_size;
    aig->table = xcalloc(aig->table_size, sizeof *aig->table);
    VECTOR_EACH(node, aig->nodes)
        if (node->left)
            *find_slot(aig, node->left, node->right) = (uint32_t)(node - aig->nodes.items);
}

lit aig_and(struct aig *aig, lit a, lit b)
{
    lit left = a < b ? a : b, right = a < b ? b : a;
    if (left == LIT_FALSE || left == lit_not(right))
        return LIT_FALSE;
    if (left == LIT_TRUE || left == right)
        return right;
    while (2 * aig->nodes.count > aig->table_size)
        grow_table(aig);
    uint32_t *slot = find_slot(aig, left, right);
    if (!*slot) {
        *slot = (uint32_t)aig->nodes.count;
        VECTOR_ADD(aig->nodes, {left, right});
    }
    return 2 * *slot;
}

lit aig_or(struct aig *aig, lit a, lit b)
{
    return lit_not(aig_and(aig, lit_not(a), lit_not(b)));
}

lit aig_xor(struct aig *aig, lit a, lit b)
{
    lit inverted = (a ^ b) & 1;
    a &= ~1U;
    b &= ~1U;
    lit both = aig_and(aig, a, b);
    return aig_and(aig, lit_not(both), aig_or(aig, a, b)) ^ inverted;
}

lit aig_mux(struct aig *aig, lit select, lit if_true, lit if_false)
{
    if (if_true == if_false)
        return if_true;
    lit chosen = aig_and(aig, select, if_true);
    return aig_or(aig, chosen, aig_and(aig, lit_not(select), if_false));
}

bool cone_has(const struct cone *cone, lit literal)
{
    return lit_node(literal) < cone->size && cone->has[lit_node(literal)];
}

void cone_add(struct cone *cone, const struct aig *aig, lit root)
{
    if (cone->size < aig->nodes.count) {
        size_t size = 2 * aig->nodes.count;
        cone->has = xrealloc(cone->has, size);
        memset(cone->has + cone->size, 0, size - cone->size);
        cone->size = size;
        cone->has[0] = true;
    }
    if (cone->has[lit_node(root)])
        return;
    AUTO_LITS(stack);
    VECTOR_ADD(stack, root & ~1U);
    while (stack.count) {
        lit top = stack.items[stack.count - 1];
        struct aig_node node = aig->nodes.items[lit_node(top)];
        if (!cone->has[lit_node(node.left)]) {
            VECTOR_ADD(stack, node.left & ~1U);
        } else if (!cone->has[lit_node(node.right)]) {
            VECTOR_ADD(stack, node.right & ~1U);
        } else {
            struct lits *list = node.left ? &cone->gates : &cone->variables;
            VECTOR_ADD(*list, top);
            cone->has[lit_node(top)] = true;
            stack.count--;
        }
    }
}

void cone_clear(struct cone *cone)
{
    VECTOR_EACH(variable, cone->variables)
        cone->has[lit_node(*variable)] = false;
    VECTOR_EACH(gate, cone->gates)
        cone->has[lit_node(*gate)] = false;
    lits_free(&cone->variables);
    lits_free(&cone->gates);
}

void cone_free(struct cone *cone)
{
    lits_free(&cone->variables);
    lits_free(&cone->gates);
    free(cone->has);
}

/* Makes room for every node of the graph, unless it has some for this one. */
static struct substituted *entry_of(struct substitution *substitution, lit literal)
{
    if (lit_node(literal) >= substitution->size) {
        size_t size = 2 * substitution->aig->nodes.count;
        struct substituted *nodes = xcalloc(size, sizeof *nodes);
        if (substitution->size)
            memcpy(nodes, substitution->nodes, substitution->size * sizeof *nodes);
        free(substitution->nodes);
        substitution->nodes = nodes;
        substitution->size = size;
    }
    return &substitution->nodes[lit_node(literal)];
}

void substitution_set(struct substitution *substitution, lit variable, lit value)
{
    *entry_of(substitution, variable) = (struct substituted){value ^ (variable & 1), DONE};
}

void substitution_define(struct substitution *substitution, lit variable, lit definition)
{
    *entry_of(substitution, variable) = (struct substituted){definition, DEFINED};
}

/* The result for a literal, or LIT_NONE once it is on the stack to be worked out. Every loop passes
 * through a defined variable, and ends there on its second round. */
static lit result_or_push(struct substitution *substitution, struct lits *stack, lit literal)
{
    struct substituted *entry = entry_of(substitution, literal);
    if (entry->stage == DONE)
        return entry->value ^ (literal & 1);
    if (entry->stage == ENTERED) {
        substitution->loop = literal & ~1U;
        return literal;
    }
    if (entry->stage == DEFINED)
        entry->stage = ENTERED;
    else if (!aig_is_gate(substitution->aig, literal))
        return literal;
    VECTOR_ADD(*stack, literal & ~1U);
    return LIT_NONE;
}

static lit rebuild(struct substitution *substitution, struct lits *stack, lit top)
{
    const struct substituted *entry = entry_of(substitution, top);
    struct aig_node node = substitution->aig->nodes.items[lit_node(top)];
    if (entry->stage == DONE)
        return entry->value;
    if (!node.left)
        return result_or_push(substitution, stack, entry->value);
    lit left = result_or_push(substitution, stack, node.left);
    if (left == LIT_NONE || left == LIT_FALSE)
        return left;
    lit right = result_or_push(substitution, stack, node.right);
    if (right == LIT_NONE)
        return LIT_NONE;
    return left == node.left && right == node.right ? top : aig_and(substitution->aig, left, right);
}

lit substitute(struct substitution *substitution, lit literal)
{
    AUTO_LITS(stack);
    lit result = result_or_push(substitution, &stack, literal);
    if (result != LIT_NONE)
        return result;
    while (stack.count) {
        lit top = stack.items[stack.count - 1];
        result = rebuild(substitution, &stack, top);
        if (result != LIT_NONE) {
            substitution_set(substitution, top, result);
            stack.count--;
        }
    }
    return result ^ (literal & 1);
}

void substitution_free(struct substitution *substitution)
{
    free(substitution->nodes);
}
