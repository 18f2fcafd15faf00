/* The two forms in which a design arrives. Each reader leaves a finished circuit, or one with an
 * obstacle. What it reads from must outlive the circuit. */
#pragma once

#include "design/netlist.h"
#include "equivalence/circuit.h"

struct yosys_design {
    const json_t *modules; /* of Yosys's JSON */
    const char *top;
    /* By module, a second body that is known to give the same outputs; or NULL. Those outputs
     * become the circuit's `sums`. */
    const json_t *adders;
};

void circuit_from_yosys(struct circuit *circuit, const struct yosys_design *design,
                        const struct library *library);

/* Cells whose types are among `ignored` are left out. A black box that the netlist does not declare
 * takes the directions of its pins from `model`, which may be NULL. */
void circuit_from_netlist(struct circuit *circuit, const struct netlist *netlist,
                          const json_t *ignored, const struct circuit *model);
