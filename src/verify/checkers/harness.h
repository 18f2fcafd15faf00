/* Runs tests against a design that they cannot see.
 *
 * The tests are compiled once, with a stand-in that has the design's ports and nothing inside. The
 * design runs in a second sandbox, and port values cross between the two in pipes. So the tests'
 * files, paths and environment are the same whichever design answers, and it has no inner signal
 * that they could name. No test's code runs on the design's side, so its reports are true. */
#pragma once

#include "verify/checkers/dut.h"
#include "verify/checkers/tests.h"

/* The input of a variant that picks one of its mutations, where 0 is none. */
#define HARNESS_SELECT "hacoo_select"
#define HARNESS_SELECT_BITS 16
/* The module that harness_write_host() makes. */
#define HARNESS_HOST "hacoo_host"

struct harness {
    struct tests *tests;
    const struct dut *design;
    char *original;            /* a folder with the design as Verilog */
    struct sandbox_spec *host; /* the spec that runs the design */
    int instances;             /* how many copies of the design a test may hold */
    double timeout_sec;        /* of one run, once the design has been timed */
};

#define AUTO_HARNESS(name) CLEANUP(harness_free) struct harness name = {0}

struct harness_run {
    enum test_ending ending;
    bool differed;         /* an output of the variant differed from the design's */
    bool differed_plainly; /* and both were 0 or 1 */
    char *description;     /* unless it passed: which test ended how */
    struct buf host_output;
};

#define AUTO_HARNESS_RUN(name) CLEANUP(harness_run_free) struct harness_run name = {0}

/* For a checker's type. */
bool harness_prepare(struct check *check, struct error *err);

/* Rebuilds `tests` with the stand-in, and runs them once on the design, as `first`. */
bool harness_open(struct harness *harness, struct tests *tests, const struct dut *design,
                  struct harness_run *first, struct error *err);
/* The same for tests that must pass, both on the design as written and at its ports. */
bool harness_open_passing(struct harness *harness, struct tests *tests, const struct dut *design,
                          struct error *err);
void harness_free(struct harness *harness);

/* The spec of a host in which `variant`, changed by the Yosys `script`, answers, with the design
 * beside it for comparison. */
struct sandbox_spec *harness_variant_host(const struct harness *harness, const struct dut *variant,
                                          const char *script, struct error *err);

/* Runs the tests, up to the first that does not pass, against a host. It is thread-safe. */
bool harness_run(const struct harness *harness, const struct sandbox_spec *host, unsigned select,
                 struct harness_run *run, struct error *err);
void harness_run_free(struct harness_run *run);

/* How many more times a result must repeat to be believed. It grows each time that
 * harness_refuse_chance() is called in a run, so trying again and again does not pay. */
size_t harness_repeats(const struct check *check);
bool harness_refuse_chance(const struct check *check, const char *evidence, struct error *err);
/* Puts the numbers in an order that nobody can foresee. */
void harness_shuffle(unsigned *numbers, size_t count);

/* The Verilog of the two sides. `variant` may be NULL. The caller frees them. */
char *harness_write_stand_in(const struct dut *design);
char *harness_write_host(const struct dut *design, const char *original, const char *variant,
                         int instances);

/* Lines that the host prints. */
#define HARNESS_DIFFERED "hacoo: differed\n"
#define HARNESS_DIFFERED_PLAINLY "hacoo: differed plainly\n"
#define HARNESS_TOO_MANY "hacoo: too many instances\n"
