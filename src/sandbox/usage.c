#include "sandbox/usage.h"

#include "base/fs.h"
#include "base/str.h"
#include "sandbox/limits.h"
#include "sandbox/pseudo.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <linux/magic.h>
#include <math.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define FIRST_CPU_FIELD 14 /* in /proc/PID/stat: utime, stime, cutime, cstime */
#define CPU_FIELDS 4
#define BLOCK_BYTES 512.0
#define KB 1024.0

static const char *const SCRATCH[] = {"root/tmp", "root/dev", "root/dev/shm"};

static int open_proc(pid_t pid, const char *name, int flags)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/%s", pid, name);
    return open(path, flags | O_CLOEXEC);
}

static char *read_proc(pid_t pid, const char *name)
{
    AUTO_CLOSE int fd = open_proc(pid, name, O_RDONLY);
    return pseudo_reread(fd);
}

static json_t *writable_folders(const struct sandbox_spec *spec)
{
    AUTO_JSON json_t *all = json_array();
    SPEC_EACH_MOUNT(mount, spec)
    {
        AUTO_FREE char *real = mount->flags & MOUNT_WRITABLE ? realpath(mount->source, NULL) : NULL;
        if (real)
            json_array_append_new(all, json_string_nocheck(real));
    }
    json_sort(all, json_compare_text);
    json_t *outermost = json_array();
    JSON_EACH(folder, all) {
        bool covered = false;
        JSON_EACH(outer, outermost)
            covered |= fs_is_within(json_string_value(folder), json_string_value(outer));
        if (!covered)
            json_array_append(outermost, folder);
    }
    return outermost;
}

/* A scratch folder counts if it is a file system in memory, of the sandbox's own. */
static int open_scratch(pid_t stub, const char *name, json_t *seen_devices)
{
    AUTO_CLOSE int folder = open_proc(stub, name, O_PATH);
    struct stat inside, host;
    struct statfs system;
    if (fstat(folder, &inside) != 0 || fstatfs(folder, &system) != 0 ||
        system.f_type != TMPFS_MAGIC)
        return -1;
    AUTO_FREE char *device = xasprintf("%lu", inside.st_dev);
    if (json_get(seen_devices, device) ||
        (stat(strchr(name, '/'), &host) == 0 && host.st_dev == inside.st_dev))
        return -1;
    json_put(seen_devices, device, json_true());
    return TAKE_FD(folder);
}

void usage_open(struct usage *usage, pid_t stub, const struct sandbox_spec *spec)
{
    *usage = (struct usage){stub, open_proc(stub, "io", O_RDONLY)};
    AUTO_JSON json_t *seen_devices = json_object();
    for (size_t i = 0; i < COUNT(SCRATCH); i++)
        usage->scratch[i] = spec->limits.isolation != ISOLATION_NONE
                                ? open_scratch(stub, SCRATCH[i], seen_devices)
                                : -1;
    usage->disk_limit = spec->limits.most[LIMIT_DISK_GB] * LIMITS_GB;
    usage->folders = usage->disk_limit > 0 ? writable_folders(spec) : json_array();
}

void usage_close(struct usage *usage)
{
    if (!usage->stub)
        return;
    mem_cleanup_close(&usage->stub_io);
    for (size_t i = 0; i < COUNT(SCRATCH); i++)
        mem_cleanup_close(&usage->scratch[i]);
    json_decref(usage->folders);
}

static double cpu_ticks(pid_t pid)
{
    AUTO_FREE char *stat = read_proc(pid, "stat");
    char *at = strrchr(stat, ')');
    for (int field = 2; at && field < FIRST_CPU_FIELD; field++)
        at = strchr(at + 1, ' ');
    double ticks = 0;
    for (int i = 0; at && i < CPU_FIELDS; i++)
        ticks += strtod(at, &at);
    return ticks;
}

double usage_cpu_seconds(const struct usage *usage, const json_t *pids)
{
    double ticks = cpu_ticks(usage->stub);
    JSON_EACH(pid, pids)
        ticks += cpu_ticks((pid_t)json_integer_value(pid));
    return ticks / (double)sysconf(_SC_CLK_TCK);
}

static double io_bytes(int fd)
{
    AUTO_FREE char *io = pseudo_reread(fd);
    return pseudo_number(io, "read_bytes:") + pseudo_number(io, "write_bytes:");
}

double usage_io_bytes(const struct usage *usage, const json_t *pids)
{
    double bytes = io_bytes(usage->stub_io);
    JSON_EACH(pid, pids) {
        AUTO_CLOSE int fd = open_proc((pid_t)json_integer_value(pid), "io", O_RDONLY);
        bytes += io_bytes(fd);
    }
    return bytes;
}

double usage_scratch_bytes(const struct usage *usage)
{
    double bytes = 0;
    for (size_t i = 0; i < COUNT(SCRATCH); i++) {
        struct statfs system;
        if (fstatfs(usage->scratch[i], &system) == 0)
            bytes += (double)(system.f_blocks - system.f_bfree) * (double)system.f_bsize;
    }
    return bytes;
}

/* Pages of programs and libraries are left out, as the kernel can drop them. */
static double resident_bytes(pid_t pid)
{
    AUTO_FREE char *status = read_proc(pid, "status");
    return KB * (pseudo_number(status, "RssAnon:") + pseudo_number(status, "RssShmem:") +
                 pseudo_number(status, "VmSwap:"));
}

/* This walks the page tables, so it is asked only when the quick figure is too high. */
static double proportional_bytes(pid_t pid)
{
    AUTO_FREE char *rollup = read_proc(pid, "smaps_rollup");
    double kilobytes = pseudo_number(rollup, "Pss:") - pseudo_number(rollup, "Pss_File:") +
                       pseudo_number(rollup, "SwapPss:");
    return *rollup ? KB * kilobytes : resident_bytes(pid);
}

static double sum_memory(const json_t *pids, double (*measure)(pid_t), pid_t *largest)
{
    double total = 0, most = 0;
    *largest = 0;
    JSON_EACH(item, pids) {
        pid_t pid = (pid_t)json_integer_value(item);
        double bytes = measure(pid);
        total += bytes;
        if (bytes > most) {
            most = bytes;
            *largest = pid;
        }
    }
    return total;
}

double usage_memory_bytes(const struct usage *usage, const json_t *pids, double enough,
                          pid_t *largest)
{
    double files = usage_scratch_bytes(usage);
    double bytes = files + sum_memory(pids, resident_bytes, largest);
    if (bytes <= enough || json_array_size(pids) < 2)
        return bytes;
    return files + sum_memory(pids, proportional_bytes, largest);
}

/* A file with several names, or none, counts once. */
static double file_bytes(const struct stat *file, json_t *seen)
{
    if (S_ISREG(file->st_mode) && file->st_nlink != 1) {
        AUTO_FREE char *identity = xasprintf("%lu:%lu", file->st_dev, file->st_ino);
        if (json_get(seen, identity))
            return 0;
        json_put(seen, identity, json_true());
    }
    return fmax((double)file->st_blocks * BLOCK_BYTES, (double)file->st_size);
}

/* A folder that we may not look into could hold anything, so it counts as the whole limit. */
static double folder_bytes(const struct usage *usage, const char *folder, json_t *seen)
{
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return 0;
    double bytes = 0;
    for (FTSENT *entry; (entry = fts_read(walk));) {
        bool unseen =
            entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS || entry->fts_info == FTS_ERR;
        if (unseen && entry->fts_errno != ENOENT && entry->fts_errno != ENOTDIR)
            bytes += usage->disk_limit;
        else if (!unseen && entry->fts_info != FTS_DP)
            bytes += file_bytes(entry->fts_statp, seen);
    }
    fts_close(walk);
    return bytes;
}

static double deleted_bytes(pid_t pid, json_t *seen)
{
    AUTO_FREE char *folder = xasprintf("/proc/%d/fd", pid);
    AUTO_JSON json_t *names = fs_list(folder);
    double bytes = 0;
    JSON_EACH(name, names) {
        AUTO_FREE char *path = fs_join(folder, json_string_value(name));
        struct stat file;
        struct statfs system;
        if (stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_nlink == 0 &&
            statfs(path, &system) == 0 && system.f_type != TMPFS_MAGIC)
            bytes += file_bytes(&file, seen);
    }
    return bytes;
}

double usage_disk_bytes(const struct usage *usage, const json_t *pids)
{
    AUTO_JSON json_t *seen = json_object();
    double bytes = usage_scratch_bytes(usage);
    JSON_EACH(folder, usage->folders)
        bytes += folder_bytes(usage, json_string_value(folder), seen);
    JSON_EACH(pid, pids)
        bytes += deleted_bytes((pid_t)json_integer_value(pid), seen);
    return bytes;
}

int usage_threads(pid_t pid)
{
    AUTO_FREE char *status = read_proc(pid, "status");
    return (int)pseudo_number(status, "Threads:");
}
