/* Runs tests against a design that they cannot see.
 *
 * The tests are compiled once, with a stand-in that has the design's ports and nothing inside. The
 * design runs outside their sandbox, and port values cross in pipes. So the tests' files, paths and
 * environment are the same whichever design answers, and it has no inner signal that they could
 * name. No test's code runs on the design's side, so its reports are true. */
#pragma once

#include "verify/checkers/host.h"
#include "verify/checkers/tests.h"

struct harness {
    struct tests *tests;
    double timeout_sec; /* of one run, once the design has been timed */
};

struct harness_run {
    enum test_ending ending;
    struct host_report report; /* of the last program; `differed` is of any */
    char *description;         /* unless it passed: which test ended how */
    struct buf test_output, host_output;
};

#define AUTO_HARNESS_RUN(name) CLEANUP(harness_run_free) struct harness_run name = {0}

/* For a checker's type. */
bool harness_prepare(struct check *check, struct error *err);

/* Rebuilds `tests`, which were built with the design, with the stand-in. */
bool harness_open(struct harness *harness, struct tests *tests, const struct dut *design,
                  struct error *err);

/* Runs one program against a host, up to its first failure. It is thread-safe. */
bool harness_run_one(const struct harness *harness, const struct test_program *program,
                     const struct host *host, struct harness_run *run, struct error *err);
/* The same for each program, up to the first that does not pass. */
bool harness_run(const struct harness *harness, const struct host *host, struct harness_run *run,
                 struct error *err);
void harness_run_free(struct harness_run *run);

/* Bounds later runs by how long one on the design has taken. */
void harness_allow_for(struct harness *harness, double seconds);
/* Refuses a run on the design that did not pass, of tests that pass on it as it is written. */
bool harness_must_pass(const struct harness *harness, const struct harness_run *run);

/* How many more times a result must repeat to be believed. It grows each time that
 * harness_refuse_chance() is called in a run, so trying again and again does not pay. */
size_t harness_repeats(const struct check *check);
bool harness_refuse_chance(const struct check *check, const char *evidence, struct error *err);
/* Puts the numbers in an order that nobody can foresee. */
void harness_shuffle(unsigned *numbers, size_t count);
