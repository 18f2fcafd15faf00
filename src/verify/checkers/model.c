#include "verify/checkers/model.h"

bool model_of_design(struct model *model, const struct dut *design, bool two_state,
                     struct error *err)
{
    AUTO_JSON json_t *module = dut_netlist(design, err);
    return module &&
           model_build(model, &(struct build){module, design->ports, .two_state = two_state}, err);
}

static void mark_both(bool *marks, literal value)
{
    marks[value] = marks[value ^ 1] = true;
}

static bool *find_acting(const struct logic *circuit)
{
    bool *marks = xcalloc(2 * circuit->gate_count, sizeof *marks);
    for (size_t i = 0; i < circuit->output_count; i++)
        mark_both(marks, circuit->outputs[i]);
    for (const struct flop *flop = circuit->flops; flop < circuit->flops + circuit->flop_count;
         flop++) {
        marks[flop->clock] = true;
        mark_both(marks, flop->load);
        mark_both(marks, flop->loaded);
    }
    /* A loop holds a value as a latch does. */
    for (size_t i = 0; i < circuit->gate_count; i++)
        if (circuit->gates[i].kind == GATE_WIRE)
            mark_both(marks, circuit->gates[i].in[0]);
    for (size_t i = circuit->gate_count; i--;)
        for (size_t k = 0; (marks[2 * i] || marks[2 * i + 1]) && k < COUNT(circuit->gates->in); k++)
            mark_both(marks, circuit->gates[i].in[k]);
    return marks;
}

bool model_build(struct model *model, const struct build *build, struct error *err)
{
    model_free(model);
    if (!build_circuit(&model->circuit, build, err))
        return false;
    model->wiring = wiring_new(&model->circuit);
    model->acts_at_once = find_acting(&model->circuit);
    return true;
}

void model_free(struct model *model)
{
    wiring_free(TAKE(model->wiring));
    free(TAKE(model->acts_at_once));
    logic_free(&model->circuit);
}
