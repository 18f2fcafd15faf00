#include "equivalence/cycles.h"

#include "equivalence/aiger.h"

/* A reset, and an open latch, act at once. */
static lit shown_by(struct aig *aig, const struct reg *reg, lit stored)
{
    const lit *functions = reg->functions;
    return reg->is_latch ? aig_mux(aig, functions[REG_CLOCK], functions[REG_DATA], stored)
                         : aig_mux(aig, functions[REG_FORCE], functions[REG_FORCED], stored);
}

bool cycles_write(const struct circuit *circuit, const char *path, struct error *err)
{
    struct aig *aig = circuit->aig;
    size_t count = circuit->regs.count;
    AUTO_FREE bool *starts_high = xcalloc(2 * aig->nodes.count, sizeof *starts_high);
    VECTOR_EACH(literal, circuit->starts_high)
        starts_high[*literal] = true;
    /* ABC's latches start at 0, so some hold the inverse. Theirs are the next `count` variables. */
    lit first = (lit)(2 * aig->nodes.count);
    for (size_t i = 0; i < count; i++)
        aig_variable(aig);
    AUTO_SUBSTITUTION(shown, aig);
    substitution_set(&shown, circuit->dont_care, LIT_FALSE);
    for (size_t i = 0; i < count; i++) {
        const struct reg *reg = &circuit->regs.items[i];
        substitution_define(&shown, reg->state,
                            shown_by(aig, reg, (first + 2 * (lit)i) ^ starts_high[reg->state]));
    }
    AUTO_CONE(cone);
    AUTO_LITS(outputs);
    AUTO_LITS(inputs);
    VECTOR_EACH(terminal, circuit->terminals)
        if (terminal->is_observed && !terminal->box) {
            VECTOR_ADD(outputs, substitute(&shown, terminal->value));
            cone_add(&cone, aig, outputs.items[outputs.count - 1]);
        }
    /* ABC takes no circuit without an input. */
    cone_add(&cone, aig, aig_variable(aig));
    AUTO_FREE struct aiger_latch *latches = xcalloc(count + 1, sizeof *latches);
    size_t used = 0;
    for (size_t at = 0; at < cone.variables.count; at++) {
        lit latch = cone.variables.items[at];
        if (latch < first || (latch - first) / 2 >= count)
            continue;
        const struct reg *reg = &circuit->regs.items[(latch - first) / 2];
        lit next = reg->is_latch ? reg->state : shown_by(aig, reg, reg->functions[REG_DATA]);
        next = substitute(&shown, next) ^ starts_high[reg->state];
        latches[used++] = (struct aiger_latch){latch, next};
        cone_add(&cone, aig, next);
    }
    if (shown.loop)
        return FAIL(err, E_ARGUMENT_ERROR, "latches or resets form a loop");
    return aiger_write(path, aig, &cone, &outputs, latches, used, &inputs, err);
}
