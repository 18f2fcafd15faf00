/* A running `codex app-server`, and its messages: one JSON object on each line. */
#pragma once

#include "base/process.h"
#include "verify/mission.h"

struct codex_link {
    struct process process;
    int socket;
    struct buf input;
    bool closed;
};

/* Starts it without hacoo's variables. If `confined`, it also runs in a view of the machine in
 * which the mission's hidden paths are empty and its workspace is read-only but for the agent's
 * folders. Its standard error goes to `log`. */
bool codex_link_start(struct codex_link *link, const char *program, const struct mission *mission,
                      bool confined, const char *scratch, const char *log, struct error *err);
/* Takes over `message`. */
void codex_link_send(struct codex_link *link, json_t *message);
/* The next message, or NULL if none came within a moment or the link has `closed`. */
json_t *codex_link_receive(struct codex_link *link);
void codex_link_stop(struct codex_link *link);
