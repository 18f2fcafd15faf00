/* Programs that checkers run. Each has a sandbox of its own, with no network, limits on time,
 * memory and disk, and nothing in sight that the caller did not mount. */
#pragma once

#include "sandbox/sandbox.h"
#include "verify/checkers/check.h"

#define SUBPROCESS_TIMEOUT_PARAM "timeout: {type: number, minimum: 0}\n"

/* A spec that runs the site's `tool`, whose program is usually named `binary`. */
struct sandbox_spec *subprocess_spec(const struct check *check, const char *tool,
                                     const char *binary, struct error *err);
/* A spec that runs the site's Python. With `cocotb` it is that of cocotb, and `argv` holds only the
 * arguments that make vvp load it. */
struct sandbox_spec *subprocess_python_spec(const struct check *check, bool cocotb,
                                            struct error *err);
/* Whether each of these tools, up to a NULL, is installed. */
bool subprocess_need(const struct check *check, struct error *err, ...) __attribute__((sentinel));

/* Raises the default limit on time. One that the site, the workflow or the call has set stays. */
void subprocess_allow_longer(struct sandbox_spec *spec, const struct check *check, double seconds);
/* Runs another program of the same installation instead. */
void subprocess_switch_program(struct sandbox_spec *spec, const char *name);
/* Makes the installation and environment of `other` available too. */
void subprocess_include(struct sandbox_spec *spec, const struct sandbox_spec *other);
/* Puts a shell script, whose "$@" is the command so far, in front. */
void subprocess_wrap(struct sandbox_spec *spec, const char *script);
/* Starts in the real workspace, which is read-only but for {OUT} if `writes_output`. */
void subprocess_show_workspace(struct sandbox_spec *spec, const struct check *check,
                               bool writes_output);

struct subprocess {
    struct buf output;   /* both streams, or only standard error if the caller took the other */
    int exit_code;       /* -1 unless it ended by itself */
    const char *stopped; /* else why: "timeout", "memory", "disk", "signal" or "output" */
    double seconds;

    /* Set after the start, this pattern ends the program at a line that it matches, as if it had
     * then exited with 1. */
    const char *last_line;

    struct sandbox *sandbox;
    struct capture capture;
};

#define AUTO_SUBPROCESS(name) CLEANUP(subprocess_free) struct subprocess name = {0}

/* `in` and `out` may be -1. They stay the caller's. */
bool subprocess_start(struct subprocess *subprocess, const struct sandbox_spec *spec, int in,
                      int out, struct error *err);
/* Waits for a subprocess, while keeping the output of a `partner` flowing if there is one. */
bool subprocess_wait(const struct check *check, struct subprocess *subprocess,
                     struct subprocess *partner, struct error *err);
/* Start and wait. These fail only if the program could not run or the check was cancelled. */
bool subprocess_run(const struct check *check, const struct sandbox_spec *spec,
                    struct subprocess *subprocess, struct error *err);
/* An exit other than 0 is an error too, with `complaint` and the end of its output. */
bool subprocess_must_succeed(const struct check *check, const struct sandbox_spec *spec,
                             const char *complaint, struct error *err);
/* The same for a tool that reads the agent's work, which it refuses unless the tool crashed. */
bool subprocess_must_accept(const struct check *check, const struct sandbox_spec *spec,
                            const char *complaint, struct error *err);
void subprocess_free(struct subprocess *subprocess);

/* How it ended and the last lines of its output, for the caller to free. */
char *subprocess_describe(const struct subprocess *subprocess);

/* Calls `work` for each index below `count`, on as many threads as there are cores, until one
 * fails. */
bool subprocess_parallel(size_t count, bool (*work)(void *context, size_t index, struct error *err),
                         void *context, struct error *err);
