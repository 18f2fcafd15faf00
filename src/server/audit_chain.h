/* The chain of an audit log. A line ends in ,"prev":"P","hash":"H"} where H is the SHA-256 of all
 * the bytes before ,"hash". The first line's P is all zeros. */
#pragma once

#include "base/digest.h"
#include "base/json.h"

/* The event on the first line after a rotation. A log may start there, once the parts before it
 * have been archived. */
#define CHAIN_ROTATED "audit_rotated"

struct chain {
    json_int_t seq; /* of the latest line */
    struct digest hash;
};

struct chain chain_start(void);
/* Completes a line that lacks its closing brace, and makes it the latest. */
void chain_seal(struct chain *chain, struct buf *line);
/* The chain as the log's last line leaves it. A last line that a crash cut short is removed. */
struct chain chain_resume(const char *path);

/* Checks every line of every part, and that `anchor`, {seq, hash}, is among them. */
json_t *chain_verify(const char *path, const json_t *anchor, struct error *err);
