/* Programs that checkers run. Each has a sandbox of its own, with no network, limits on time,
 * memory and disk, and nothing in sight that the caller did not mount. A spec is sandbox_start()'s.
 */
#pragma once

#include "workflow/checkers/check.h"

#define CHORE_TIMEOUT_PARAM "timeout: {type: number, minimum: 0}\n"

/* A spec that runs the site's `tool`, whose program is usually named `binary`. */
json_t *chore_spec(const struct check *check, const char *tool, const char *binary,
                   struct error *err);
/* A spec that runs the site's Python. With `cocotb` it is that of cocotb, and `argv` holds only the
 * arguments that make vvp load it. */
json_t *chore_python_spec(const struct check *check, bool cocotb, struct error *err);
/* Whether each of these tools, up to a NULL, is installed. */
bool chore_need(const struct check *check, struct error *err, ...) __attribute__((sentinel));

/* Adds arguments, up to a NULL. */
void chore_add(json_t *spec, ...) __attribute__((sentinel));
/* Runs another program of the same installation instead. */
void chore_switch_program(json_t *spec, const char *name);
/* Makes the installation and environment of `other` available too. */
void chore_include(json_t *spec, const json_t *other);
/* Puts a shell script, whose "$@" is the command so far, in front. */
void chore_wrap(json_t *spec, const char *script);
void chore_set_env(json_t *spec, const char *name, const char *value);
void chore_limit(json_t *spec, const char *name, double most);
void chore_let_write(json_t *spec, const char *folder);
/* Starts in the real workspace, which is read-only but for {OUT} if `writes_output`. */
void chore_show_workspace(json_t *spec, const struct check *check, bool writes_output);

struct chore {
    struct buf output; /* both streams, or only standard error if the caller took the other */
    int exit_code;     /* -1 unless it ended by itself */
    char *stopped;     /* else why: "timeout", "memory", "disk", "signal" or "output" */
    double seconds;

    struct sandbox *sandbox;
    int output_fd;
};

#define AUTO_CHORE(name) CLEANUP(chore_free) struct chore name = {0}

/* `in` and `out` may be -1. They stay the caller's. */
bool chore_start(struct chore *chore, const json_t *spec, int in, int out, struct error *err);
/* Waits for a chore, while keeping the output of a `partner` flowing if there is one. */
bool chore_wait(const struct check *check, struct chore *chore, struct chore *partner,
                struct error *err);
/* Start and wait. These fail only if the program could not run or the check was cancelled. */
bool chore_run(const struct check *check, const json_t *spec, struct chore *chore,
               struct error *err);
/* An exit other than 0 is an error too, with `complaint` and the end of its output. */
bool chore_must_succeed(const struct check *check, const json_t *spec, const char *complaint,
                        struct error *err);
/* The same for a tool that reads the agent's work, which it refuses unless the tool crashed. */
bool chore_must_accept(const struct check *check, const json_t *spec, const char *complaint,
                       struct error *err);
void chore_free(struct chore *chore);

/* How it ended and the last lines of its output, for the caller to free. */
char *chore_describe(const struct chore *chore);

/* Calls `work` for each index below `count`, on as many threads as there are cores, until one
 * fails. */
bool chore_parallel(size_t count, bool (*work)(void *context, size_t index, struct error *err),
                    void *context, struct error *err);
