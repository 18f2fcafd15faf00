#include "keeper/kept.h"

#include "base/clock.h"
#include "base/fs.h"
#include "base/str.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define PIECE_BYTES (4 << 20)
/* From here on a second thread copies while the first hashes. */
#define LARGE_BYTES (32 << 20)
/* A copy leaves its own size free, up to this much, for the state that cannot do without. */
#define RESERVE_BYTES 256e6
#define PASSING_SECONDS 3600

struct copying {
    int from, to;
    off_t size, hashed;
    _Atomic off_t copied;
    atomic_bool ended, failed;
    bool (*goes_on)(void *context);
    void *context;
};

bool kept_is_hash(const char *name)
{
    return name && strlen(name) == 64 && strspn(name, "0123456789abcdef") == 64;
}

static char *in_pool(const char *folder, const char *name)
{
    AUTO_FREE char *parent = fs_parent(folder);
    return xasprintf("%s/" KEPT_POOL "/%s", parent, name);
}

bool kept_make_folder(const char *folder, struct error *err)
{
    AUTO_FREE char *pool = in_pool(folder, "");
    /* Its tools may run as another account. The folder above keeps everyone else out. */
    return fs_make_folders(pool, 0700, err) && fs_make_folders(folder, 0755, err) &&
           (chmod(folder, 0755) == 0 || FAIL(err, E_GATEWAY_ERROR, "cannot open %s: %m", folder));
}

static int lock(const char *folder, int how)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    flock(fd, how);
    return fd;
}

static bool has_room(int fd, off_t size)
{
    struct statvfs disk;
    if (fstatvfs(fd, &disk) != 0)
        return false;
    double reserve = fmin(RESERVE_BYTES, (double)size);
    return (double)disk.f_bavail * (double)disk.f_frsize - (double)size > reserve;
}

static void *copy(void *context)
{
    struct copying *copying = context;
    for (off_t at = 0; at < copying->size && !copying->failed; copying->copied = at) {
        ssize_t sent = sendfile(copying->to, copying->from, &at, PIECE_BYTES);
        if (sent < 0)
            copying->failed = true;
        if (sent <= 0)
            break;
    }
    copying->ended = true;
    return NULL;
}

/* It is the copy that is hashed, since the original may change meanwhile. */
static ssize_t read_copy(void *context, void *block, size_t size)
{
    struct copying *copying = context;
    for (bool waits = copying->hashed % PIECE_BYTES == 0 && copying->hashed;; waits = true) {
        if (waits && copying->goes_on && !copying->goes_on(copying->context))
            copying->failed = true;
        if (copying->failed || copying->ended || copying->hashed < copying->copied)
            break;
        usleep(200);
    }
    ssize_t got = copying->failed ? -1 : pread(copying->to, block, size, copying->hashed);
    copying->hashed += got > 0 ? got : 0;
    return got;
}

static bool copy_and_hash(struct copying *copying, struct digest *hash)
{
    pthread_t thread;
    bool threaded = false;
    if (ioctl(copying->to, FICLONE, copying->from) == 0)
        copying->ended = true;
    else if (!has_room(copying->to, copying->size))
        return false;
    else if (copying->size < LARGE_BYTES ||
             !(threaded = pthread_create(&thread, NULL, copy, copying) == 0))
        copy(copying);
    bool hashed = digest_of_stream(read_copy, copying, hash);
    if (threaded)
        pthread_join(thread, NULL);
    return hashed && !copying->failed;
}

bool kept_claim(const char *folder, const char *hash)
{
    AUTO_CLOSE int locked = lock(folder, LOCK_SH);
    return kept_is_hash(hash) && utimensat(locked, hash, NULL, 0) == 0;
}

/* Only the pool's copy is known to have reached the disk whole. */
static bool install(const char *folder, const char *draft, const char *hash)
{
    AUTO_FREE char *pooled = in_pool(folder, hash), *shared = xasprintf("%s-shared", draft);
    AUTO_CLOSE int locked = lock(folder, LOCK_SH);
    bool is_pooled = link(pooled, shared) == 0;
    bool installed = renameat(AT_FDCWD, is_pooled ? shared : draft, locked, hash) == 0;
    unlink(shared);
    return installed;
}

bool kept_add(const char *folder, int fd, struct digest *hash, bool (*goes_on)(void *context),
              void *context)
{
    struct stat status;
    AUTO_FREE char *draft = fs_join(folder, KEPT_PASSING "XXXXXX");
    AUTO_CLOSE int to = mkostemp(draft, O_CLOEXEC);
    if (to < 0)
        return false;
    bool kept = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
                copy_and_hash(&(struct copying){fd, to, status.st_size, .goes_on = goes_on,
                                                .context = context},
                              hash) &&
                fchmod(to, 0444) == 0 && install(folder, draft, hash->hex);
    unlink(draft);
    return kept;
}

/* Another folder may have put the same content in the pool first. */
static bool settle(const char *folder, int opened, const char *hash)
{
    struct stat status;
    AUTO_FREE char *pooled = in_pool(folder, hash), *name = random_id(KEPT_PASSING, 16);
    AUTO_FREE char *draft = fs_join(folder, name);
    AUTO_CLOSE int fd = openat(opened, hash, O_RDONLY | O_CLOEXEC);
    if (fstat(fd, &status) != 0 || (status.st_nlink == 1 && fsync(fd) != 0))
        return false;
    if (status.st_nlink == 1 && linkat(opened, hash, AT_FDCWD, pooled, 0) != 0 && errno == EEXIST)
        install(folder, draft, hash);
    return true;
}

bool kept_settle(const char *folder, const json_t *hashes)
{
    if (!json_object_size(hashes))
        return true;
    AUTO_CLOSE int opened = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* All are started first, so that many small files do not wait for the disk one by one. */
    JSON_EACH_PAIR(hash, unused, hashes) {
        AUTO_CLOSE int fd = openat(opened, hash, O_RDONLY | O_CLOEXEC);
        sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    }
    bool settled = true;
    JSON_EACH_PAIR(hash, unused, hashes)
        settled &= settle(folder, opened, hash);
    return fsync(opened) == 0 && settled;
}

static void *settle_and_free(void *context)
{
    AUTO_JSON json_t *work = context;
    kept_settle(json_get_text(work, "folder"), json_get(work, "hashes"));
    return NULL;
}

void kept_settle_soon(const char *folder, const json_t *hashes)
{
    AUTO_JSON json_t *small = json_object(), *large = json_object();
    JSON_EACH_PAIR(hash, unused, hashes) {
        struct stat status;
        AUTO_FREE char *path = fs_join(folder, hash);
        bool is_large = stat(path, &status) == 0 && status.st_size >= LARGE_BYTES;
        json_put(is_large ? large : small, hash, json_true());
    }
    kept_settle(folder, small);
    if (!json_object_size(large))
        return;
    pthread_t thread;
    json_t *work = json_make("{so so}", "folder", json_from_text(folder), "hashes", TAKE(large));
    if (pthread_create(&thread, NULL, settle_and_free, work) == 0)
        pthread_detach(thread);
    else
        settle_and_free(work);
}

/* A copy gets its second link, the pool's, only once it is on the disk. */
bool kept_has(const char *folder, const char *hash)
{
    struct stat status;
    struct digest found;
    AUTO_FREE char *path = fs_join(folder, hash);
    if (stat(path, &status) != 0)
        return false;
    if (status.st_nlink > 1)
        return true;
    if (!digest_of_file(path, &found))
        return false;
    if (!str_eq(found.hex, hash)) {
        unlink(path);
        return false;
    }
    AUTO_JSON json_t *hashes = json_make("{sb}", hash, true);
    kept_settle(folder, hashes);
    return true;
}

static double changed_at(int fd)
{
    struct stat status = {0};
    fstat(fd, &status);
    return (double)status.st_ctim.tv_sec + (double)status.st_ctim.tv_nsec / 1e9;
}

bool kept_prune(const char *folder, const json_t *needed, double before)
{
    bool all_gone = true;
    AUTO_JSON json_t *names = fs_list(folder);
    JSON_EACH(entry, names) {
        const char *name = json_string_value(entry);
        if (json_get(needed, name))
            continue;
        AUTO_FREE char *path = fs_join(folder, name);
        AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
        AUTO_CLOSE int locked = lock(folder, LOCK_EX);
        if (kept_is_hash(name) && changed_at(fd) >= before)
            all_gone = false;
        else if (kept_is_hash(name) || (changed_at(fd) < clock_wall() - PASSING_SECONDS &&
                                        flock(fd, LOCK_EX | LOCK_NB) == 0))
            fs_remove_tree(path);
    }
    return all_gone;
}

void kept_prune_pool(const char *pool)
{
    AUTO_JSON json_t *names = fs_list(pool);
    JSON_EACH(name, names) {
        struct stat status;
        AUTO_FREE char *path = fs_join(pool, json_string_value(name));
        if (lstat(path, &status) == 0 && status.st_nlink == 1)
            unlink(path);
    }
}
