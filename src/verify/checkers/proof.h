/* Properties joined to a design, and the solvers that prove them. */
#pragma once

#include "verify/checkers/dut.h"

#define PROOF_PARAMS                                                   \
    "depth: {type: integer, minimum: 2, maximum: 1000, default: 20}\n" \
    "bounded: {type: boolean}\n"

struct proof {
    struct bench *bench;
    const struct dut *design;
    const char *harness;
    char *folder;        /* holds what was elaborated */
    struct buf rtlil;    /* its text */
    bool is_whole;       /* that includes the design's own text */
    json_t *assertions;  /* [{cell, source}] */
    json_t *assumptions; /* their sources */
    json_t *clocks;      /* the distinct edges that clock a register or a property */
    size_t covers;
};

#define AUTO_PROOF(name) CLEANUP(proof_free) struct proof name = {0}

/* Copies `properties` into the bench, and rewrites the concurrent assertions of the agent's files.
 * Call it once the designs have been read. */
bool proof_take(struct bench *bench, const json_t *properties, struct error *err);

/* Elaborates `properties` around the design's ports. The design's netlist, or a mutant of it, is
 * joined to them for each question. */
bool proof_open(struct proof *proof, const struct dut *design, const json_t *properties,
                struct error *err);
/* Elaborates them together with the design's text, and so with the assertions inside it. If Yosys
 * cannot, that is a refusal when `blames_work` and else an error. */
bool proof_open_whole(struct proof *proof, const struct dut *design, const json_t *properties,
                      bool blames_work, struct error *err);
/* The same for a design that is beyond Yosys's own reader. slang carries out each `bind` itself. */
bool proof_open_by_slang(struct proof *proof, const struct dut *design, const json_t *properties,
                         struct error *err);
void proof_free(struct proof *proof);

/* Fills in the assertions, assumptions, clocks and covers. The calls below need them. */
bool proof_survey(struct proof *proof, struct error *err);
/* Refuses unless each assertion holds and each cover is reached. */
bool proof_prove(const struct proof *proof, struct error *err);

/* Each assertion that can fail within `steps`, with its line and the shortest run that breaks it;
 * or
 * "". The caller frees it. */
char *proof_counterexamples(const struct proof *proof, long long steps, struct error *err);
/* The commands that leave only that assertion, as hacoo_one, in a flat model. The caller frees
 * them.
 */
char *proof_isolate(const struct proof *proof, size_t assertion);

long long proof_depth(const struct proof *proof);

/* Yosys commands that change a proof's model. Any may be NULL. */
struct proof_changes {
    const char *design; /* before it meets the properties */
    const char *joined; /* on the hierarchy of both */
    const char *flat;
};

/* Whether a search finds inputs that obey the assumptions and break an assertion, in the `depth`
 * steps that follow the `skipped` ones. */
bool proof_refute(const struct proof *proof, struct proof_changes changes, long long skipped,
                  bool *refuted, struct error *err);
