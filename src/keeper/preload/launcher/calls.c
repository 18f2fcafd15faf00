#include "keeper/preload/launcher/calls.h"

#include "keeper/preload/ask.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <unistd.h>

#ifdef SECCOMP_IOCTL_NOTIF_ADDFD

#ifdef __x86_64__
#define NATIVE AUDIT_ARCH_X86_64
#else
#define NATIVE AUDIT_ARCH_AARCH64
#endif
/* The first Linux that can hand a stopped process a descriptor. */
#define OLDEST_KERNEL "5.9"
#define PAGE_BYTES 4096
#define OWN_FOLDER "/proc/self/cwd/"

/* Positions count a call's arguments from 1, so that 0 means none. Where the path is not the first,
 * the argument before it is the folder that it starts from. A call with ASK_READ is an open. */
static const struct call {
    unsigned arch, number;
    enum question question;
    int path, flags, result;
    size_t result_bytes; /* or 0 if the next argument says */
    int second_path;
} CALLS[] = {
    {NATIVE, SYS_openat, ASK_READ, 2, 3},
    {NATIVE, SYS_newfstatat, ASK_STATUS, 2, 4, 3, sizeof(struct stat)},
    {NATIVE, SYS_statx, ASK_STATUS, 2, 3, 5, sizeof(struct statx)},
    {NATIVE, SYS_faccessat, ASK_STATUS, 2},
    {NATIVE, SYS_faccessat2, ASK_STATUS, 2, 4},
    {NATIVE, SYS_readlinkat, ASK_LINK, 2, 0, 3},
    {NATIVE, SYS_unlinkat, TELL_REMOVED, 2},
    {NATIVE, SYS_renameat, TELL_REMOVED, 2, .second_path = 4},
    {NATIVE, SYS_renameat2, TELL_REMOVED, 2, .second_path = 4},
    {NATIVE, SYS_mkdirat, TELL_MADE, 2},
#ifdef __x86_64__
    {NATIVE, SYS_open, ASK_READ, 1, 2},
    {NATIVE, SYS_creat, TELL_WROTE, 1},
    {NATIVE, SYS_stat, ASK_STATUS, 1, 0, 2, sizeof(struct stat)},
    {NATIVE, SYS_lstat, ASK_OWN_STATUS, 1, 0, 2, sizeof(struct stat)},
    {NATIVE, SYS_access, ASK_STATUS, 1},
    {NATIVE, SYS_readlink, ASK_LINK, 1, 0, 2},
    {NATIVE, SYS_unlink, TELL_REMOVED, 1},
    {NATIVE, SYS_rmdir, TELL_REMOVED, 1},
    {NATIVE, SYS_rename, TELL_REMOVED, 1, .second_path = 2},
    {NATIVE, SYS_mkdir, TELL_MADE, 1},
    /* The open and openat of the 32-bit helpers that vendors still ship. */
    {AUDIT_ARCH_I386, 5, ASK_READ, 1, 2},
    {AUDIT_ARCH_I386, 295, ASK_READ, 2, 3},
#endif
};
#define CALL_COUNT (sizeof CALLS / sizeof *CALLS)

/* One call at which a process has stopped. */
struct stop {
    int listener;
    const struct call *call;
    struct seccomp_notif request;
    struct seccomp_notif_resp response;
};

int calls_divert(void)
{
    struct utsname system;
    if (uname(&system) != 0 || strverscmp(system.release, OLDEST_KERNEL) < 0)
        return -1;
    struct sock_filter code[5 * CALL_COUNT + 1], *next = code;
    for (const struct call *call = CALLS; call < CALLS + CALL_COUNT; call++) {
        const struct sock_filter test[] = {
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call->number, 0, 3),
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call->arch, 0, 1),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF)};
        next = mempcpy(next, test, sizeof test);
    }
    *next = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                        &(struct sock_fprog){sizeof code / sizeof *code, code});
}

static long argument(const struct stop *stop, int position)
{
    return position ? (long)stop->request.data.args[position - 1] : 0;
}

static struct iovec memory_at(long address, size_t bytes)
{
    return (struct iovec){(void *)address, bytes}; // NOLINT(performance-no-int-to-ptr)
}

/* In two pieces, since the page after the path's need not exist. */
static bool read_path(const struct stop *stop, long address, char path[PATH_MAX])
{
    long first = PAGE_BYTES - address % PAGE_BYTES;
    const struct iovec pieces[] = {memory_at(address, (size_t)first),
                                   memory_at(address + first, PAGE_BYTES)};
    return process_vm_readv((pid_t)stop->request.pid, &(struct iovec){path, PATH_MAX - 1}, 1,
                            pieces, 2, 0) > 0;
}

/* As ask(), for the path at `position`, but "" if the keeper has nothing to say. */
static const char *ask_about(const struct stop *stop, enum question question, int position,
                             struct note *note)
{
    char given[PATH_MAX] = "", start[64];
    if (!read_path(stop, argument(stop, position), given)) {
        if (errno != EFAULT && errno != ESRCH)
            ask(TELL_UNFOLLOWED, AT_FDCWD, "/", note);
        return "";
    }
    bool is_own = strncmp(given, OWN_FOLDER, strlen(OWN_FOLDER)) == 0;
    int from = stop->call->path > 1 && !is_own ? (int)argument(stop, position - 1) : AT_FDCWD;
    if (from == AT_FDCWD)
        (void)snprintf(start, sizeof start, "/proc/%u/cwd", stop->request.pid);
    else
        (void)snprintf(start, sizeof start, "/proc/%u/fd/%d", stop->request.pid, from);
    const char *path = given + (is_own ? strlen(OWN_FOLDER) : 0);
    int folder = open(start, O_PATH);
    const char *used = ask(question, folder, path, note);
    close(folder);
    return used == path ? "" : used;
}

static long open_instead(const struct stop *stop, const char *path, int flags)
{
    int fd = open(path, flags & ~(O_PATH | O_NOFOLLOW));
    if (fd < 0)
        return -1;
    int given =
        ioctl(stop->listener, SECCOMP_IOCTL_NOTIF_ADDFD,
              &(struct seccomp_notif_addfd){
                  .id = stop->request.id, .srcfd = (unsigned)fd, .newfd_flags = flags & O_CLOEXEC});
    close(fd);
    return given;
}

static long call_instead(const struct stop *stop, const char *path)
{
    const struct call *call = stop->call;
    char result[PATH_MAX];
    long words[7];
    for (int position = 1; position < 7; position++)
        words[position] = argument(stop, position);
    words[call->path] = (long)path;
    words[call->result] = (long)result;
    if (call->result && !call->result_bytes && (size_t)words[call->result + 1] > sizeof result)
        words[call->result + 1] = sizeof result;
    long value = syscall(call->number, words[1], words[2], words[3], words[4], words[5]);
    size_t bytes = call->result_bytes ?: (size_t)value;
    struct iovec wanted = memory_at(argument(stop, call->result), bytes);
    if (value >= 0 && call->result &&
        process_vm_writev((pid_t)stop->request.pid, &(struct iovec){result, bytes}, 1, &wanted, 1,
                          0) < 0)
        return -1;
    return value;
}

static void decide(struct stop *stop)
{
    struct note note;
    const struct call *call = stop->call;
    int flags = (int)argument(stop, call->flags);
    enum question question = call->question == ASK_READ    ? ask_question_for_open(flags)
                             : flags & AT_SYMLINK_NOFOLLOW ? ASK_OWN_STATUS
                                                           : call->question;
    if (call->second_path)
        ask_about(stop, question, call->second_path, &note);
    const char *path = ask_about(stop, question, call->path, &note);
    if (path && !*path)
        return;
    long value = !path                        ? -1
                 : call->question == ASK_READ ? open_instead(stop, path, flags)
                                              : call_instead(stop, path);
    stop->response = (struct seccomp_notif_resp){stop->request.id, value < 0 ? 0 : value,
                                                 value < 0 ? -errno : 0};
}

void calls_answer(int listener)
{
    struct stop stop = {listener, .call = CALLS};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &stop.request) != 0)
        return;
    while (stop.call->arch != stop.request.data.arch ||
           stop.call->number != (unsigned)stop.request.data.nr)
        stop.call++;
    stop.response = (struct seccomp_notif_resp){.id = stop.request.id,
                                                .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    decide(&stop);
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &stop.response);
}

#else /* The kernel's headers are older than that, as RHEL 8's are. */

int calls_divert(void)
{
    return -1;
}

void calls_answer(int listener)
{
    (void)listener;
}

#endif
