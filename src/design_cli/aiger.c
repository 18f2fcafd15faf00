/* `aiger JSON AIGER` writes the module of --top, from Yosys's JSON, as equivalence/cycles.h says.
 * Yosys itself takes many times as long. */
#include "design/yosys_json.h"
#include "design_cli/program.h"
#include "equivalence/cycles.h"
#include "equivalence/readers.h"

json_t *command_aiger(const struct request *request, struct error *err)
{
    const char *target = json_string_value(json_array_get(request->words, 1));
    if (!target || !request->top)
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "give --top and two files");
    AUTO_JSON json_t *design =
        yosys_json_read(json_string_value(json_array_get(request->words, 0)), err);
    if (!design)
        return NULL;
    AUTO_LIBRARY(no_cells);
    CLEANUP(aig_free) struct aig aig;
    aig_init(&aig);
    CLEANUP(circuit_free)
    struct circuit circuit = {&aig, &no_cells.arena, .dont_care = aig_variable(&aig)};
    circuit_from_yosys(&circuit, &(struct yosys_design){json_get(design, "modules"), request->top},
                       &no_cells);
    if (circuit.obstacle)
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "the design %s", circuit.obstacle);
    return cycles_write(&circuit, target, err) ? json_true() : NULL;
}
