/* The assertions and `bind` statements that Verilog sources hold, as they are written.
 *
 * Yosys drops a `bind` without a word, and whatever it does not elaborate. So the sources are read
 * here with no regard for `ifdef or translate_off, and each assertion must turn up in the proof. */
#pragma once

#include "verify/checkers/bench.h"

struct assertions {
    struct bench *bench;
    json_t *found; /* [{file, line, last_line, of_design}] */
    json_t
        *binds; /* [{file, line, of_design, target, instance}], with no target if it is unclear */
    json_t *modules; /* by name, each definition's end: [{file, offset}] */
    json_t *macros;  /* by name, the words of all its definitions */
    json_t *read;    /* the files so far */
};

#define AUTO_ASSERTIONS(name) CLEANUP(assertions_free) struct assertions name = {0}

/* Reads the design and the `properties` in the bench's copy, with what they include. */
bool assertions_find(struct assertions *assertions, struct bench *bench, const json_t *properties,
                     struct error *err);
void assertions_free(struct assertions *assertions);

/* The places, as "file:line", of those `entries` that are the design's, or of those that are not.
 */
json_t *assertions_places(const json_t *entries, bool of_design) NONNULL_RESULT;

/* Writes each `bind` as an instance into its target module, in the bench's copy. If the target of
 * one is no module, it only adds that one to `unbound`. */
bool assertions_bind(const struct assertions *assertions, json_t *unbound, struct error *err);

/* Those that an elaborated design, given as RTLIL, lacks. */
json_t *assertions_missing(const struct assertions *assertions, const char *rtlil) NONNULL_RESULT;
