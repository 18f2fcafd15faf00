/* The demo: a client like any other, on a server and a home that are thrown away afterwards. */
#pragma once

#include "cli/remote.h"

struct demo {
    struct client *client;
    json_t *params;  /* the flow's */
    json_t *summary; /* what --json prints */
    FILE *story;     /* where the steps are told */
    const char *workdir;
    bool signs_off, fixes_timing;
    struct error err;
};

/* One call, with progress. Takes over `arguments`. NULL, and it does nothing, once one has failed.
 */
json_t *demo_call(struct demo *demo, const json_t *instance, const char *method, json_t *arguments);
/* The same for a call whose data is not wanted. */
void demo_do(struct demo *demo, const json_t *instance, const char *method, json_t *arguments);
/* Tells a step, unless one has failed. */
void demo_tell(struct demo *demo, const char *step, const char *format, ...) PRINTF(3, 4);

/* demo_flows.c */
/* Runs a flow that ends in the timing sign-off, and tells of that. Gives its metrics, with
 * `verdict`, `reason`, `covered` and `not_covered`. */
json_t *demo_time(struct demo *demo, const char *template, json_t *params);
/* The flow block_signoff. Its manifest is the summary. */
void demo_sign_off(struct demo *demo);

/* demo_eco.c: a clock that fails, trials, and the best changes applied and proven. */
void demo_fix_timing(struct demo *demo);
