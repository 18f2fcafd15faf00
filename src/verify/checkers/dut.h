/* A design as Yosys elaborates it. */
#pragma once

#include "verify/checkers/bench.h"

/* Where dut_spec() shows the design. */
#define DUT_FILE BENCH_INPUT "/design.il"
#define DUT_LET_FLATTEN "setattr -mod -unset keep_hierarchy; setattr -unset keep_hierarchy"

struct dut {
    struct bench *bench;
    char *folder;       /* holds design.il */
    json_t *ports;      /* of the top module, in order: [{name, direction, width, type, clock}] */
    json_t *parameters; /* name to value, as Verilog text, in order */
    json_t *cells;      /* "module cell" to {type, source} */
};

#define AUTO_DUT(name) CLEANUP(dut_free) struct dut name = {0}

/* Reads `files` of the bench's copy. If Yosys cannot, it refuses with `complaint`. */
bool dut_load(struct dut *dut, struct bench *bench, const json_t *files, const char *complaint,
              struct error *err);
/* The same for the bench's own design, which is not the agent's to repair. */
bool dut_read(struct dut *dut, struct bench *bench, struct error *err);
void dut_free(struct dut *dut);

/* The start of a Verilog module with the same name, ports and parameters. */
void dut_add_header(struct buf *out, const struct dut *dut);

/* Makes a spec of Yosys read Verilog files first, with the bench's include folders. */
void dut_add_sources(struct sandbox_spec *spec, const struct bench *bench, const json_t *files,
                     const char *options);

/* A spec of Yosys that runs `script` on the design, with `output` as its BENCH_OUTPUT. */
struct sandbox_spec *dut_spec(const struct dut *dut, const char *script, const char *output,
                              struct error *err);
/* Runs that, and gives the new folder of its output for the caller to free. */
char *dut_run(const struct dut *dut, const char *script, struct error *err);

/* Calls `visit` for each wire, cell and parameter of a module in RTLIL text, and for each parameter
 * and connection of a cell. `words` is the statement, `source` its "file:line" or "". */
struct rtlil_statement {
    const char *module, *cell, *source;
    const json_t *words;
    long last_column; /* which tells apart the properties of one line */
    const char
        *property; /* "assert", "assume", "cover" or so, once for each such cell; else NULL */
};
void rtlil_walk(const char *text, void (*visit)(void *context, const struct rtlil_statement *),
                void *context);
/* A word of a statement, or "". A negative index counts from the end. */
const char *rtlil_word(const json_t *words, int index);
/* Splits a line at blanks. */
json_t *rtlil_words(const char *line) NONNULL_RESULT;
/* A name without the backslash that marks it as the user's. */
const char *rtlil_name(const char *word);
