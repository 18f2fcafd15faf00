/* The agent's tests: Verilog testbenches, which fail by a non-zero exit, or cocotb modules. */
#pragma once

#include "verify/checkers/bench.h"

#define TESTS_PARAMS                                   \
    BENCH_PARAMS "testbench: {" FILES_SCHEMA "}\n"     \
                 "cocotb_module: {" FILES_SCHEMA "}\n" \
                 "simulator: {type: string, enum: [icarus, verilator]}\n"

/* What runs one top module, or all the cocotb modules. */
struct test_program {
    char *name;
    struct sandbox_spec *spec;
    struct test_program *next;
};

struct tests {
    struct bench *bench;
    json_t *files; /* Verilog, or Python if `cocotb` */
    bool cocotb;
    bool verilator;  /* as the workflow says, or since Icarus cannot read the design */
    json_t *roots;   /* the top modules that hold the design, once they are known */
    char *only;      /* one top module or cocotb test, or NULL for all */
    bool is_control; /* hacoo's own, of tests_control() */
    struct test_program *programs; /* once built */

    /* For debugging; set them before the build. */
    char *results; /* a folder, in which each run leaves TESTS_WAVEFORM */
    json_int_t seed;
    json_t *plusargs;   /* borrowed */
    struct buf *output; /* gets what tests_must_pass() has seen printed */
};

#define TESTS_WAVEFORM "waves.vcd"
#define AUTO_TESTS(name) CLEANUP(tests_free) struct tests name = {0}

/* For a checker's type. */
bool tests_validate(const json_t *args, struct error *err);
bool tests_prepare(struct check *check, struct error *err);

/* Those that the checker's arguments name, or with a `target`, "FILE" or "FILE::TEST", that one. */
bool tests_find(struct tests *tests, struct bench *bench, const char *target, struct error *err);
void tests_free(struct tests *tests);
void tests_free_programs(struct tests *tests);

/* Compiles the tests with the design. Each top module that holds the design becomes a program, so
 * that no $finish ends another. */
bool tests_build(struct tests *tests, struct error *err);
/* After that, compiles them with the Verilog of a `stand_in` for the design's top module. */
bool tests_rebuild(struct tests *tests, const char *stand_in, struct error *err);

enum test_ending {
    TEST_PASSED,
    TEST_FAILED,
    TEST_BROKE /* a limit or a signal ended it */
};

/* A pattern for the line with which a test says that it has failed, though it may run on. */
const char *tests_failure_line(const struct tests *tests);

/* How a program of `tests` ended. `*passed`, if asked for, grows by the tests that passed. */
enum test_ending tests_judge(const struct tests *tests, const struct subprocess *subprocess,
                             size_t *passed);

/* Builds and runs them on the design as it is written. Refuses unless all pass. */
bool tests_must_pass(struct tests *tests, size_t *passed, struct error *err);
/* The same, and passes if at least `least` tests did. */
bool tests_run(struct tests *tests, size_t least, struct error *err);

/* Call it before the tests are blamed. It runs a trivial test in the same way, and gives an error
 * unless that passes. */
bool tests_control(const struct tests *tests, struct error *err);
