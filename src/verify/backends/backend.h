/* A back end starts an agent, confines it, and gives it one turn at a time. */
#pragma once

#include "verify/supervisor.h"

struct backend_setup {
    struct supervisor *supervisor;
    const json_t *args; /* `backend.NAME.args` of the settings, or NULL */
    const char *url;    /* of the supervisor's tools */
    /* To be asked often during a turn, from the thread that began it. */
    bool (*must_stop)(void *context);
    void *context;
};

struct backend {
    const char *name;
    /* Borrows `setup` until close(). Notes in the record how the agent is confined. */
    void *(*open)(const struct backend_setup *setup, struct error *err);
    /* False if the turn failed; another may be tried. */
    bool (*turn)(void *agent, const char *prompt, struct error *err);
    /* Nothing of the agent runs after this. */
    void (*close)(void *agent);
};

extern const struct backend codex_backend, openai_backend, command_backend;

/* Sets `*backend` and the setup's `args` from --backend or the settings. The back end is NULL for a
 * run that only serves its tools. */
bool backend_choose(struct backend_setup *setup, const struct backend **backend, struct error *err);
