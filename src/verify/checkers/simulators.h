/* The two simulators, behind one way to compile and to start what was compiled. */
#pragma once

#include "verify/checkers/bench.h"

struct compilation {
    bool verilator;
    const json_t *files;   /* in the bench's copy, or under BENCH_INPUT */
    const char *inputs;    /* the folder to show as BENCH_INPUT, or NULL */
    const char *root;      /* the top module, or NULL for all */
    const json_t *flags;   /* further words for the compiler, or NULL */
    const char *complaint; /* what to say before the compiler's output if it fails */
    const char *key;       /* stands for all that it reads, so that it is made once; or NULL */
    bool drops_delays;
    bool of_agent; /* the files are the agent's work, so that is a refusal and no error */
};

/* Gives the folder with the result, for the caller to free. */
char *simulator_compile(const struct bench *bench, const struct compilation *compilation,
                        struct error *err);

/* Compiles only so far as to list what was elaborated. */
bool simulator_list(const struct bench *bench, const struct compilation *compilation,
                    struct buf *listing, struct error *err);
/* The top modules in which `module` is instantiated. */
json_t *simulator_roots(const struct bench *bench, const struct compilation *compilation,
                        const char *module, struct error *err);

/* A spec that runs what was compiled into `folder`. `loader` is subprocess_python_spec()'s for
 * cocotb, or NULL. */
struct sandbox_spec *simulator_spec(const struct bench *bench, bool verilator, const char *folder,
                                    const struct sandbox_spec *loader, struct error *err);
