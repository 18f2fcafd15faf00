#include "equivalence/hints.h"

#include "base/fs.h"
#include "design/yosys_json.h"
#include "equivalence/names.h"
#include "equivalence/points.h"
#include "equivalence/readers.h"
#include "equivalence/sums.h"

static json_t *read_file(const char *folder, const char *name)
{
    AUTO_FREE char *path = fs_join(folder, name);
    AUTO_ERROR(ignored);
    return yosys_json_read(path, &ignored);
}

/* Makes the hint read the reference's inputs and registers. */
static void share_variables(struct comparison *comparison, struct circuit *hint,
                            const int *terminals, const lit *regs)
{
    const struct circuit *reference = &comparison->circuits[REFERENCE];
    AUTO_SUBSTITUTION(held, &comparison->aig);
    AUTO_SUBSTITUTION(shared, &comparison->aig);
    VECTOR_EACH(input, comparison->inputs)
        if (input->held != NO_LEVEL)
            substitution_set(&held, input->variable, (lit)input->held);
    for (size_t i = 0; i < reference->terminals.count; i++)
        if (terminals[i] >= 0 && reference->terminals.items[i].is_given)
            substitution_set(&shared, hint->terminals.items[terminals[i]].given,
                             substitute(&held, reference->terminals.items[i].given));
    circuit_substitute(hint, &shared);
    circuit_remove_clock_gates(hint);
    AUTO_SUBSTITUTION(states, &comparison->aig);
    for (size_t i = 0; i < hint->regs.count; i++)
        if (regs[i])
            substitution_set(&states, hint->regs.items[i].state, regs[i]);
    circuit_substitute(hint, &states);
}

/* A function that reads no sum needs no hint. */
static void fill(struct hinted *hinted, const lit *functions, struct substitution *by_operators,
                 struct substitution *by_adders)
{
    for (int i = 0; i < REG_FUNCTIONS; i++) {
        hinted->by_operators[i] = substitute(by_operators, functions[i]);
        hinted->by_adders[i] = substitute(by_adders, functions[i]);
        hinted->is_present |= hinted->by_operators[i] != hinted->by_adders[i];
    }
    hinted->is_present &= !by_operators->loop && !by_adders->loop;
}

static void use_hint(struct comparison *comparison, struct circuit *hint)
{
    const struct circuit *reference = &comparison->circuits[REFERENCE];
    AUTO_FREE int *terminals = terminals_pair(reference, hint);
    AUTO_FREE lit *regs = names_pair_regs(hint, reference);
    share_variables(comparison, hint, terminals, regs);
    AUTO_SUBSTITUTION(by_operators, &comparison->aig);
    AUTO_SUBSTITUTION(by_adders, &comparison->aig);
    VECTOR_EACH(bit, hint->sums) {
        substitution_define(&by_operators, bit->variable, bit->by_operators);
        substitution_define(&by_adders, bit->variable, bit->by_adders);
    }
    for (size_t i = 0; i < hint->regs.count; i++)
        if (regs[i] && !(regs[i] & 1))
            fill(&comparison->regs.items[comparison_reg_of(comparison, regs[i])].hinted,
                 hint->regs.items[i].functions, &by_operators, &by_adders);
    VECTOR_EACH(output, comparison->outputs) {
        int like = terminals[output->terminals[REFERENCE] - reference->terminals.items];
        lit behaviour[REG_FUNCTIONS];
        if (like < 0)
            continue;
        terminal_behaviour(&hint->terminals.items[like], behaviour);
        fill(&output->hinted, behaviour, &by_operators, &by_adders);
    }
}

void hints_apply(struct comparison *comparison, const char *folder, const char *top,
                 const struct library *library)
{
    AUTO_JSON json_t *cut = read_file(folder, "cut.json");
    AUTO_JSON json_t *trees = read_file(folder, "trees.json");
    AUTO_JSON json_t *checked = json_object();
    const json_t *modules = json_get(cut, "modules");
    JSON_EACH_PAIR(name, adders, json_get(trees, "modules"))
        if (sum_is_equal(json_get(modules, name), adders))
            json_object_set(checked, name, adders);
    if (!json_object_size(checked))
        return;
    CLEANUP(circuit_free)
    struct circuit hint = {&comparison->aig, &comparison->arena,
                           .dont_care = comparison->dont_care};
    circuit_from_yosys(&hint, &(struct yosys_design){modules, top, checked}, library);
    if (!hint.obstacle)
        use_hint(comparison, &hint);
}
