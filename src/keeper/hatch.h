/* Where the processes of one tool ask which file to open for a path (see question.h).
 *
 * A library that is preloaded into them does the asking, so this needs nothing of an adapter, of
 * the kernel or of the sandbox. It is FIFOs, since a device's tools may open no Unix socket. While
 * nobody listens, a process uses the path as it is. */
#pragma once

#include "base/json.h"
#include "keeper/question.h"

struct hatch;

/* Shows the library and the kept files to the sandbox of an instance's spec. */
void hatch_add_to_sandbox(json_t *spec);

/* The hatch is a folder among the `kept` files, made when it is first opened. */
struct hatch *hatch_new(const char *kept);
void hatch_free(struct hatch *hatch);
const char *hatch_folder(const struct hatch *hatch);

/* Starts listening, and gives a descriptor that is readable when there is a question, or -1. */
int hatch_open(struct hatch *hatch, bool for_replay);
void hatch_close(struct hatch *hatch);
bool hatch_take(struct hatch *hatch, struct note *note);
void hatch_reply(struct hatch *hatch, const struct note *note);
