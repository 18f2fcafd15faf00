/* What a thread keeps an eye on while it waits for a tool: the link, a stop signal, a deadline
 * and the tool's questions about files. */
#pragma once

#include "keeper/transcript.h"
#include "keeper/uplink.h"

struct watch {
    struct uplink *uplink; /* NULL on a thread that has none */
    int stop_fd;           /* without an uplink: readable when the work is to stop */
    double deadline;       /* on clock_steady(); 0 for none */
    double last_progress;
    bool stopped;
    struct lookup *lookup; /* of the call that it runs, if that is recorded or replayed */
};

/* Poll this along with the tool for at most UPLINK_TICK_MS, then call watch_goes_on(). */
int watch_fd(const struct watch *watch);
bool watch_is_readable(const struct watch *watch);
/* Tends the link and passes progress on. False once the work is to stop. */
bool watch_goes_on(struct watch *watch, bool readable, struct transcript *transcript);
