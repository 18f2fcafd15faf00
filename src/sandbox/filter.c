#include "sandbox/filter.h"

#include "base/fs.h"

#include <errno.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define LOW_32_BITS 0xffffffffU

/* What needs a capability is left out: the program has none, and no way to gain one. */
static const int REFUSED[] = {
    SCMP_SYS(add_key),     SCMP_SYS(bpf),         SCMP_SYS(keyctl),
    SCMP_SYS(mount),       SCMP_SYS(ptrace),      SCMP_SYS(perf_event_open),
    SCMP_SYS(request_key), SCMP_SYS(setns),       SCMP_SYS(syslog),
    SCMP_SYS(unshare),     SCMP_SYS(userfaultfd),
};
/* A filter cannot see their arguments. Told that they do not exist, libraries use older calls. */
static const int ABSENT[] = {SCMP_SYS(clone3), SCMP_SYS(io_uring_setup)};

static int refuse_when(scmp_filter_ctx filter, int call, unsigned argument, uint64_t mask,
                       uint64_t value)
{
    return seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), call, 1,
                            SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, mask, value));
}

static bool add_rules(scmp_filter_ctx filter)
{
    int failed = 0;
    /* Vendors still ship 32-bit helpers. */
    if (seccomp_arch_native() == SCMP_ARCH_X86_64)
        failed |= seccomp_arch_add(filter, SCMP_ARCH_X86);
    for (size_t i = 0; i < COUNT(REFUSED); i++)
        failed |= seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), REFUSED[i], 0);
    for (size_t i = 0; i < COUNT(ABSENT); i++)
        failed |= seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), ABSENT[i], 0);
    failed |= refuse_when(filter, SCMP_SYS(clone), 0, CLONE_NEWUSER, CLONE_NEWUSER);
    failed |= refuse_when(filter, SCMP_SYS(ioctl), 1, LOW_32_BITS, TIOCSTI);
    failed |= refuse_when(filter, SCMP_SYS(ioctl), 1, LOW_32_BITS, TIOCLINUX);
    failed |= refuse_when(filter, SCMP_SYS(socket), 0, LOW_32_BITS, AF_VSOCK);
    return !failed;
}

/* A pair of stream sockets is left, as it can reach nothing. A datagram one can send to any name,
 * and 32-bit x86's socketcall hides from a filter which kind it asks for. */
static bool refuse_unix_sockets(scmp_filter_ctx filter)
{
    const uint64_t type_bits = 0xf;
    return !(seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(socketcall), 0) |
             refuse_when(filter, SCMP_SYS(socket), 0, LOW_32_BITS, AF_UNIX) |
             refuse_when(filter, SCMP_SYS(socketpair), 1, type_bits, SOCK_DGRAM) |
             refuse_when(filter, SCMP_SYS(socketpair), 1, type_bits, SOCK_RAW));
}

bool filter_compile(struct buf *out, bool no_unix_sockets, struct error *err)
{
    AUTO_CLOSE int file = fs_memory_file("", 0);
    scmp_filter_ctx filter = mem_check(seccomp_init(SCMP_ACT_ALLOW));
    bool made = add_rules(filter) && (!no_unix_sockets || refuse_unix_sockets(filter)) &&
                seccomp_export_bpf(filter, file) == 0;
    seccomp_release(filter);
    off_t length = made ? lseek(file, 0, SEEK_END) : 0;
    if (length <= 0 || pread(file, buf_room(out, length), length, 0) != length)
        return FAIL(err, E_SANDBOX_UNAVAILABLE,
                    "cannot build the seccomp filter; install libseccomp 2.5 or later");
    buf_grew(out, length);
    return true;
}
