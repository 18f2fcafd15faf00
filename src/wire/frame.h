/* A frame is a 4-byte big-endian length and that much JSON. RPC and the keeper's link use it. */
#pragma once

#include "base/json.h"

#define FRAME_HEADER_BYTES 4
/* The most that a client may send in one message, by any transport. */
#define MESSAGE_MAX_BYTES (16 << 20)
#define MESSAGE_MAX_VALUES 200000
/* The most in a message from a server or a keeper. */
#define FRAME_MAX_BYTES (256 << 20)

void frame_write(struct buf *out, const json_t *message);
/* The same, but the message's `bytes`, if it has them, follow the JSON and a NUL as they are. */
void frame_write_with_bytes(struct buf *out, const json_t *message);
size_t frame_length(const void *header);

/* Parses a client's message, refusing one whose values would take undue time or memory. */
json_t *frame_parse_message(const char *text, size_t length, struct error *err);
