/* Runs ABC, in the current folder, on as many cores as there are. */
#pragma once

#include "base/error.h"
#include "equivalence/aig.h"

struct abc {
    const char *program;
    int cores;
    double deadline;      /* on clock_steady(); nothing runs past it */
    struct error failure; /* set once ABC cannot be run, which ends all further work */
};

struct abc_batch {
    char *const *scripts;
    size_t count;
    double seconds; /* for each */
    bool is_race;   /* all run at once, however few the cores */
    /* Gets what a script printed, even if it was cut short. False ends the others. */
    bool (*finished)(void *context, size_t script, const char *output);
    void *context;
};

void abc_run(struct abc *abc, const struct abc_batch *batch);
bool abc_is_over(const struct abc *abc);

/* What `print_status` says of whether an output can be true. */
enum abc_status {
    ABC_UNDECIDED,
    ABC_NEVER,
    ABC_SOMETIMES
};

/* Of the first status in `*output`, which it moves past that. */
enum abc_status abc_next_status(const char **output);

/* Reads what `write_cex -a` wrote: step by step, each input or its inverse, whichever was true. */
bool abc_read_witness(const char *path, const struct lits *inputs, struct lits *values);
