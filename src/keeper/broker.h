/* Where the processes of one tool ask which file to open for a path (see question.h).
 *
 * A library that is preloaded into them does the asking, and for a static program the launcher
 * does, so this needs nothing of an adapter or of the sandbox. It is FIFOs, since a device's tools
 * may open no Unix socket. While nobody listens, a process uses the path as it is. */
#pragma once

#include "base/json.h"
#include "keeper/question.h"
#include "sandbox/spec.h"

#include <sys/types.h>

struct broker;

/* Shows the library and the kept files to the sandbox of an instance's spec. */
void broker_add_to_sandbox(json_t *spec);

/* The broker is a folder among the `kept` files, made when it is first opened. */
struct broker *broker_new(const char *kept);
void broker_free(struct broker *broker);
const char *broker_folder(const struct broker *broker);
/* A copy of a sandbox's spec, whose program asks this broker from its start. */
struct sandbox_spec *broker_sandbox(const struct broker *broker,
                                    const struct sandbox_spec *sandbox);
/* Whether a tool's process asks its own broker. The launcher knows only the first one, so a fork
 * must have the library. */
bool broker_reaches(pid_t pid, bool is_fork);

/* Starts listening, and gives a descriptor that is readable when there is a question, or -1. */
int broker_open(struct broker *broker);
void broker_close(struct broker *broker);
bool broker_take(struct broker *broker, struct note *note);
void broker_reply(struct broker *broker, const struct note *note);
