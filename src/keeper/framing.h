/* One request to a tool and its reply, told apart from the tool's own output by a random marker. */
#pragma once

#include "keeper/outcome.h"
#include "keeper/reports.h"
#include "keeper/transcript.h"

struct framing {
    bool is_tcl;
    char *marker;      /* with the line end before it and the space after */
    struct buf unsent; /* the request */
    struct buf reply;  /* "KIND HEX" */
    size_t searched;   /* how much of a reply line has been seen without its end */
    struct reports reports;
};

#define AUTO_FRAMING(name, language, request) \
    CLEANUP(framing_free) struct framing name = framing_new(language, request)

struct framing framing_new(const char *language, const json_t *request);
void framing_free(struct framing *framing);

/* Moves what it can from `unread` to the transcript. True once the whole reply has been taken. */
bool framing_scan(struct framing *framing, struct buf *unread, struct transcript *transcript);
/* The reply as JSON, its `data` typed by `returns`. */
enum outcome framing_decode(const struct framing *framing, const json_t *returns, json_t **reply,
                            struct error *err);
