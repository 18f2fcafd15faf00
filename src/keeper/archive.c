#include "keeper/archive.h"

#include "base/fs.h"
#include "base/str.h"
#include "sandbox/pseudo.h"
#include "sandbox/sandbox.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

struct archive {
    struct sandbox *sandbox; /* NULL if it did not start, and `failure` says why */
    struct error failure;
    int errors;
};

static struct archive *start(bool packs, const char *file, const char *folder, const char *name,
                             const json_t *limits)
{
    struct archive *archive = NEW(struct archive);
    archive->errors = fs_memory_file("", 0);
    AUTO_CLOSE int fd = open(file, (packs ? O_WRONLY | O_CREAT : O_RDONLY) | O_CLOEXEC, 0600);
    AUTO_SPEC(spec) = sandbox_spec_new();
    json_add_words(spec->argv, "/usr/bin/env", "tar", packs ? "-cf" : "-xf", "-", "--no-same-owner",
                   "--no-same-permissions", "--", name, NULL);
    spec->cwd = xstrdup(folder);
    spec->limits = limits_read(limits);
    sandbox_spec_mount(spec, folder, packs ? MOUNT_READ_ONLY : MOUNT_WRITABLE);
    const int streams[] = {packs ? -1 : fd, packs ? fd : -1, archive->errors};
    if (fd < 0)
        error_set(&archive->failure, E_BACKEND_ERROR, "cannot open %s: %m", file);
    else
        archive->sandbox = sandbox_start(spec, streams, &archive->failure);
    return archive;
}

struct archive *archive_pack(const char *file, const char *folder, const char *name,
                             const json_t *limits)
{
    return start(true, file, folder, name, limits);
}

struct archive *archive_unpack(const char *file, const char *folder, const char *name,
                               const json_t *limits)
{
    return start(false, file, folder, name, limits);
}

bool archive_is_done(const struct archive *archive)
{
    return !archive->sandbox ||
           poll(&(struct pollfd){sandbox_exit_fd(archive->sandbox), POLLIN}, 1, 0) > 0;
}

static void end_tar(struct archive *archive)
{
    AUTO_JSON json_t *end = sandbox_end(archive->sandbox);
    AUTO_FREE char *said = pseudo_reread(archive->errors);
    if (str_eq(json_get_text(end, "termination"), "disk"))
        error_set(&archive->failure, E_QUOTA_EXCEEDED, ARCHIVE_TOO_LARGE);
    else if (json_get_integer(end, "exit_code", -1) != 0)
        error_set(&archive->failure, E_BACKEND_ERROR, "tar failed (%.300s)", str_trim(said));
}

bool archive_end(struct archive *archive, struct error *err)
{
    if (archive->sandbox)
        end_tar(archive);
    bool ok =
        !archive->failure.code || FAIL(err, archive->failure.code, "%s", archive->failure.message);
    error_clear(&archive->failure);
    mem_cleanup_close(&archive->errors);
    free(archive);
    return ok;
}
