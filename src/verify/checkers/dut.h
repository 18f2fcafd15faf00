/* The design under test, elaborated: its ports and, if Yosys has read it, its flat netlist. */
#pragma once

#include "verify/checkers/bench.h"
#include "verify/checkers/rtlil.h"

/* Where dut_spec() shows the design. */
#define DUT_FILE BENCH_INPUT "/design.il"
#define DUT_LET_FLATTEN "setattr -mod -unset keep_hierarchy; setattr -unset keep_hierarchy"
/* An instance's place in the source would be mixed into those of the cells inside it. */
#define DUT_FLATTEN "setattr -unset src t:* t:$* %d t:$paramod* %u; flatten"

struct dut {
    struct bench *bench;
    char *folder;       /* in the cache; holds design.il and design.json */
    json_t *ports;      /* of the top module, in order: [{name, direction, width, type}] */
    json_t *parameters; /* name to value, as Verilog text, in order */
    bool by_slang;      /* it was slang that read it */
};

#define AUTO_DUT(name) CLEANUP(dut_free) struct dut name = {0}

/* Reads the bench's design with Yosys: by slang where it has that, and else by its own reader. */
bool dut_read(struct dut *dut, struct bench *bench, struct error *err);
/* The same for a corrected design of the agent's, which it refuses if Yosys cannot read it. */
bool dut_read_corrected(struct dut *dut, struct bench *bench, const json_t *files,
                        struct error *err);
void dut_free(struct dut *dut);

/* Whether Yosys's own reader takes the design, whichever has read it. */
bool dut_suits_own_reader(const struct dut *dut, bool *suits, struct error *err);

/* Its module in Yosys's JSON. */
json_t *dut_netlist(const struct dut *dut, struct error *err);

/* The bits of the ports of one direction are counted in the ports' order. These give how many there
 * are, and the port that has one of them; `*low`, if asked for, is that port's first. */
size_t dut_width(const struct dut *dut, const char *direction);
const json_t *dut_port_at(const struct dut *dut, const char *direction, size_t bit, size_t *low);

/* The start of a Verilog module with the same name, ports and parameters. */
void dut_add_header(struct buf *out, const struct dut *dut);

/* Makes a spec of Yosys read Verilog files first, with the bench's include folders. */
void dut_add_sources(struct sandbox_spec *spec, const struct bench *bench, const json_t *files,
                     const char *options);
/* Gives the command with which a spec of Yosys reads them by slang, for the caller to free. */
char *dut_slang_command(struct sandbox_spec *spec, const struct bench *bench, const json_t *files,
                        const char *top, struct error *err);
/* The workspace's name for a file as either reader names it, for the caller to free. */
char *dut_source_path(const struct bench *bench, const char *named);

/* A spec of Yosys that runs `script` on the design, with `output` as its BENCH_OUTPUT. */
struct sandbox_spec *dut_spec(const struct dut *dut, const char *script, const char *output,
                              struct error *err);
/* Runs that, and gives the new folder of its output for the caller to free. */
char *dut_run(const struct dut *dut, const char *script, struct error *err);
