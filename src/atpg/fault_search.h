/* Finds inputs that show one fault, or the proof that there are none. */
#pragma once

#include "atpg/fault_model.h"
#include "atpg/sat.h"

/* The inputs that matter. Each entry is twice the index of a free signal, plus its value. */
struct cube {
    const int *entries;
    int count;
};

struct fault_search;

struct fault_search *fault_search_new(const struct fault_model *model);
void fault_search_free(struct fault_search *search);
/* If the answer is SAT_SATISFIABLE, any pattern with the cube's values detects the fault. The cube
 * is valid until the next search. */
enum sat_answer fault_search_run(struct fault_search *search, int fault, int max_conflicts,
                                 struct cube *cube);
