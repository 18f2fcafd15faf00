#include "base/digest.h"

#include "base/str.h"

#include <fcntl.h>
#include <openssl/sha.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

/* The SHA256_ calls are used because EVP first loads its providers: 2 MB in every keeper. */
static struct digest finish(SHA256_CTX *context)
{
    unsigned char bytes[SHA256_DIGEST_LENGTH];
    SHA256_Final(bytes, context);
    AUTO_BUF(hex);
    str_add_hex(&hex, bytes, sizeof bytes);
    struct digest digest;
    memcpy(digest.hex, hex.data, sizeof digest.hex);
    return digest;
}

struct digest digest_of(const void *bytes, size_t length)
{
    SHA256_CTX context;
    SHA256_Init(&context);
    SHA256_Update(&context, bytes, length);
    return finish(&context);
}

struct digest digest_of_text(const char *text)
{
    return digest_of(text, strlen(text));
}

bool digest_of_file(const char *path, struct digest *digest)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return digest_of_fd(fd, digest);
}

bool digest_of_stream(ssize_t (*next)(void *context, void *block, size_t size), void *context,
                      struct digest *digest)
{
    SHA256_CTX state;
    SHA256_Init(&state);
    char block[65536];
    ssize_t got;
    while ((got = next(context, block, sizeof block)) > 0)
        SHA256_Update(&state, block, (size_t)got);
    *digest = finish(&state);
    return got == 0;
}

static ssize_t read_fd(void *fd, void *block, size_t size)
{
    return read(*(int *)fd, block, size);
}

bool digest_of_fd(int fd, struct digest *digest)
{
    struct stat status;
    return fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
           digest_of_stream(read_fd, &fd, digest);
}

char *random_id(const char *prefix, size_t digits)
{
    unsigned char bytes[32];
    if (digits > sizeof bytes * 2 || getentropy(bytes, digits / 2) != 0)
        abort();
    struct buf id = {0};
    buf_puts(&id, prefix);
    str_add_hex(&id, bytes, digits / 2);
    return buf_take(&id);
}
