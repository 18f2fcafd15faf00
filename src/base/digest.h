/* SHA-256 in hex, and random identifiers. */
#pragma once

#include "base/mem.h"

#include <sys/types.h>

struct digest {
    char hex[65];
};

struct digest digest_of(const void *bytes, size_t length);
struct digest digest_of_text(const char *text);
/* False when the path is not a readable regular file. */
bool digest_of_file(const char *path, struct digest *digest);
bool digest_of_fd(int fd, struct digest *digest);
/* Of all that `next` gives, which works like read(). */
bool digest_of_stream(ssize_t (*next)(void *context, void *block, size_t size), void *context,
                      struct digest *digest);

/* `prefix` and an even number, at most 64, of unguessable hex digits. The caller frees it. */
char *random_id(const char *prefix, size_t digits);
