/* RunTestCases: one run of the agent's tests, whose output and waveform are kept. */
#pragma once

#include "verify/checkers/check.h"

/* Where they are kept, in the workspace. */
#define DEBUG_FOLDER ".veriagent"
#define DEBUG_OUTPUT "test_output.log"
#define DEBUG_WAVEFORM "test_waves.vcd"

/* The call's arguments may hold {target, seed, plusargs, mutant}. `is_mutation` says that the check
 * is MutationScoreChecker's. */
bool debug_run(struct check *check, bool is_mutation, struct error *err);
