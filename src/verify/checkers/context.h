/* Where a checker works, and the call that it serves. */
#pragma once

#include "base/json.h"

#include <stdatomic.h>

/* Paths are absolute and free of links unless said otherwise. Only the first four are required. */
struct checker_context {
    const char *workspace;
    const char *dut;          /* {DUT}: a name, and so a folder of the workspace */
    const char *out;          /* {OUT}, relative to the workspace */
    const char *state_folder; /* one for the whole run; it exists, and no agent can reach it */
    const char *stage;        /* the stage's name */
    const json_t *read_only;  /* paths that the agent cannot change: the design, guides, checkers */
    const json_t *hidden;     /* paths that no sandbox may show, besides the home */
    const json_t *settings;   /* the merged configuration, with its variables filled in */
    const json_t *python_path; /* folders with users' Python; each should be in `read_only` */

    const json_t *call_args;   /* of the Check or Complete call: {timeout?, ex_args?, ...} */
    bool completing;           /* Complete, the last pass over finished stages, or --check-only */
    bool unattended;           /* --check-only: no agent reads files, so none is asked to */
    const json_t *files_read;  /* files, relative to the workspace, read to their end in the run */
    const char *human_message; /* what the person said who approved this stage, if one has */
    const json_t *waivers;     /* those that a person has granted, by id: {reason, granted_by} */
    /* Is told how far a long check has come, from any thread. */
    void (*progress)(void *listener, const char *text);
    void *listener;
    const atomic_bool *cancelled; /* set it from another thread or a signal to end a check early */
};
