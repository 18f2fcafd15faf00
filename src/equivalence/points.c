#include "equivalence/points.h"

#include <string.h>

void classes_substitute(struct substitution *classes, struct comparison *comparison,
                        const struct match *matches, lit dont_care)
{
    substitution_set(classes, comparison->dont_care, dont_care);
    for (size_t i = 0; i < comparison->regs.count; i++) {
        const struct reg *reg = &comparison->regs.items[i].reg;
        int leader = matches[i].leader;
        lit shared = leader == CONSTANT ? LIT_FALSE : comparison->regs.items[leader].reg.state;
        if (matches[i].stays_open)
            substitution_define(
                classes, reg->state,
                aig_and(classes->aig, reg->functions[REG_CLOCK], reg->functions[REG_DATA]));
        else
            substitution_set(classes, reg->state, shared ^ matches[i].inverted);
    }
}

void reg_behaviour(struct aig *aig, const struct reg *reg, bool inverted,
                   lit behaviour[REG_FUNCTIONS])
{
    lit clock = reg->functions[REG_CLOCK], force = reg->functions[REG_FORCE];
    lit may_load = reg->is_latch ? clock : aig_and(aig, lit_not(clock), lit_not(force));
    behaviour[REG_CLOCK] = clock;
    behaviour[REG_DATA] = aig_and(aig, may_load, reg->functions[REG_DATA] ^ inverted);
    behaviour[REG_FORCE] = force;
    behaviour[REG_FORCED] = aig_and(aig, force, reg->functions[REG_FORCED] ^ inverted);
}

void terminal_behaviour(const struct terminal *terminal, lit behaviour[REG_FUNCTIONS])
{
    behaviour[REG_CLOCK] = terminal->driven;
    behaviour[REG_DATA] = terminal->value;
    behaviour[REG_FORCE] = behaviour[REG_FORCED] = LIT_FALSE;
}

/* What a point's own side does there, and what the other does. */
static void find_behaviours(struct comparison *comparison, const struct match *matches,
                            const struct point *point, lit *own, lit *other)
{
    if (point->output) {
        terminal_behaviour(point->output->terminals[REFERENCE], own);
        terminal_behaviour(point->output->terminals[NETLIST], other);
        return;
    }
    const struct match *match = &matches[point->reg];
    reg_behaviour(&comparison->aig, &comparison->regs.items[point->reg].reg, match->inverted, own);
    if (match->leader != CONSTANT) {
        const struct reg *leader = &comparison->regs.items[match->leader].reg;
        reg_behaviour(&comparison->aig, leader, false, other);
        /* The same functions mean something else in another kind of register. */
        if (!reg_is_like(leader, &comparison->regs.items[point->reg].reg))
            other[REG_CLOCK] = lit_not(own[REG_CLOCK]);
        return;
    }
    memcpy(other, own, REG_FUNCTIONS * sizeof *own);
    other[REG_DATA] = other[REG_FORCED] = LIT_FALSE;
}

static lit differ(struct substitution *classes, const lit *a, const lit *b)
{
    lit differs = LIT_FALSE;
    for (int i = 0; i < REG_FUNCTIONS; i++) {
        if (a[i] == b[i])
            continue;
        lit first = substitute(classes, a[i]);
        differs =
            aig_or(classes->aig, differs, aig_xor(classes->aig, first, substitute(classes, b[i])));
    }
    return differs;
}

lit reg_differs(struct comparison *comparison, const struct match *matches,
                struct substitution *classes, size_t reg)
{
    lit own[REG_FUNCTIONS], other[REG_FUNCTIONS];
    find_behaviours(comparison, matches, &(struct point){(int)reg}, own, other);
    return differ(classes, own, other);
}

static bool is_across(const struct comparison *comparison, const struct match *matches,
                      const struct point *point)
{
    if (point->output)
        return true;
    int leader = matches[point->reg].leader;
    return comparison->regs.items[point->reg].side == REFERENCE && leader != CONSTANT &&
           comparison->regs.items[leader].side == NETLIST;
}

static void hinted_behaviour(struct comparison *comparison, const struct match *matches,
                             const struct point *point, const lit *functions, lit *behaviour)
{
    memcpy(behaviour, functions, REG_FUNCTIONS * sizeof *behaviour);
    if (point->output)
        return;
    struct reg reg = comparison->regs.items[point->reg].reg;
    memcpy(reg.functions, functions, sizeof reg.functions);
    reg_behaviour(&comparison->aig, &reg, matches[point->reg].inverted, behaviour);
}

static struct point make_point(struct comparison *comparison, const struct match *matches,
                               struct substitution *classes, struct point point)
{
    lit own[REG_FUNCTIONS], other[REG_FUNCTIONS], between[REG_FUNCTIONS];
    find_behaviours(comparison, matches, &point, own, other);
    point.differs = differ(classes, own, other);
    point.steps[0] = point.steps[1] = LIT_NONE;
    const struct hinted *hinted =
        point.output ? &point.output->hinted : &comparison->regs.items[point.reg].hinted;
    if (hinted->is_present && is_across(comparison, matches, &point)) {
        hinted_behaviour(comparison, matches, &point, hinted->by_operators, between);
        point.steps[0] = differ(classes, own, between);
        hinted_behaviour(comparison, matches, &point, hinted->by_adders, between);
        point.steps[1] = differ(classes, between, other);
    }
    return point;
}

struct points points_make(struct comparison *comparison, const struct match *matches)
{
    AUTO_SUBSTITUTION(classes, &comparison->aig);
    classes_substitute(&classes, comparison, matches, LIT_FALSE);
    struct points points = {0};
    for (int i = 0; i < (int)comparison->regs.count; i++)
        if (matches[i].leader != i)
            VECTOR_ADD(points, make_point(comparison, matches, &classes, (struct point){i}));
    VECTOR_EACH(output, comparison->outputs)
        VECTOR_ADD(points, make_point(comparison, matches, &classes, (struct point){-1, output}));
    return points;
}

/* A value is taken to be x only where it changes when every x does, so that a simulator cannot give
 * it a level either. A clock or a reset is never free. */
bool points_allow_dont_cares(struct points *points, struct comparison *comparison,
                             const struct match *matches, const struct prover *prover)
{
    struct aig *aig = &comparison->aig;
    AUTO_SUBSTITUTION(low, aig);
    AUTO_SUBSTITUTION(high, aig);
    classes_substitute(&low, comparison, matches, LIT_FALSE);
    classes_substitute(&high, comparison, matches, LIT_TRUE);
    bool has_changed = false;
    VECTOR_EACH(point, *points) {
        if (point_status(point, prover) != GOAL_REFUTED || !is_across(comparison, matches, point))
            continue;
        lit own[REG_FUNCTIONS], other[REG_FUNCTIONS], differs = LIT_FALSE;
        find_behaviours(comparison, matches, point, own, other);
        for (int i = 0; i < REG_FUNCTIONS; i++) {
            lit wanted = substitute(&low, own[i]);
            lit wrong = aig_xor(aig, wanted, substitute(&low, other[i]));
            if (point->output || i == REG_DATA || i == REG_FORCED)
                wrong =
                    aig_and(aig, wrong, lit_not(aig_xor(aig, wanted, substitute(&high, own[i]))));
            differs = aig_or(aig, differs, wrong);
        }
        has_changed |= differs != point->differs;
        point->differs = differs;
    }
    return has_changed;
}

enum goal_status point_status(const struct point *point, const struct prover *prover)
{
    bool is_proven_in_steps = point->steps[0] != LIT_NONE &&
                              prover_status(prover, point->steps[0]) == GOAL_PROVEN &&
                              prover_status(prover, point->steps[1]) == GOAL_PROVEN;
    return is_proven_in_steps ? GOAL_PROVEN : prover_status(prover, point->differs);
}

size_t points_count(const struct points *points, const struct prover *prover,
                    enum goal_status status)
{
    size_t count = 0;
    VECTOR_EACH(point, *points)
        count += point_status(point, prover) == status;
    return count;
}

const char *point_name(const struct comparison *comparison, const struct point *point)
{
    return point->output ? terminal_text(comparison->circuits, point->output->terminals[REFERENCE])
                         : comparison_reg_name(comparison, (size_t)point->reg);
}
