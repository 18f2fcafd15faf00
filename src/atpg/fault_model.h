/* The logic between one scan load and the next unload, and the pins on which a fault may sit.
 *
 * Only signals whose value is certain are in it. What an unscanned register, a latch, a three-state
 * driver, a loop or a clock can reach is left out, and so are the faults that only it would show.
 * The first signals are the netlist's nets, and the model's own follow. */
#pragma once

#include "atpg/scan.h"

#define AT_OUTPUT (-1)

/* A pin that is stuck at a value is the fault 2 * pin + value. */
#define FAULT(pin, value) (2 * (pin) + (value))
#define FAULT_PIN(fault) ((fault) / 2)
#define FAULT_VALUE(fault) ((fault) % 2)

/* One input of a gate, or its output. */
struct site {
    int gate; /* NETLIST_NONE for a pin that is not in the model */
    int position;
};

struct signal {
    int gate;                       /* that drives it, or NETLIST_NONE */
    int first_reader, reader_count; /* among the model's readers */
    int level;                      /* more than that of any signal that its gate reads */
    int held;                       /* the value that it has throughout a test, or SCAN_FREE */
    int free_index;                 /* among the signals that a pattern sets, or NETLIST_NONE */
    bool is_known, is_observed;
    bool is_free_reset; /* a reset port that a pattern may assert */
    /* It, or something after it, has a reader outside the model or is restricted by a held port. So
     * a fault that cannot be seen in the model might still matter in the design. */
    bool is_partly_hidden;
};

struct fault_model {
    const struct scan *scan;
    struct gate *gates; /* each after those that it reads */
    struct signal *signals;
    struct site *readers;
    int *free; /* the signals that a pattern sets: inputs, and then the flops' states */
    int gate_count, signal_count, free_count, level_count;
    struct site *sites; /* by pin */
    /* By flop of the scan: the signal that is loaded and the one that is captured, or NETLIST_NONE.
     */
    int *states, *captured;
};

#define AUTO_FAULT_MODEL(name) CLEANUP(fault_model_free) struct fault_model name = {0}
#define SIGNAL_EACH_READER(reader, model, signal)                                       \
    for (const struct site *reader = (model)->readers + (signal)->first_reader;         \
         (reader) < (model)->readers + (signal)->first_reader + (signal)->reader_count; \
         (reader)++)

void fault_model_make(struct fault_model *model, const struct scan *scan);
void fault_model_free(struct fault_model *model);
