/* Takes more than its share, for the tests of limits. Static, so that it runs in any root.
 *
 * Usage: glutton memory MB | share MB | spin SECONDS | fork COUNT [KEEP] | write MB | hoard MB |
 *        calls | socketcall */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MB (1L << 20)

static char megabyte[MB];

/* Keeps it until standard input ends. */
static int take_memory(long megabytes)
{
    char *pages = mmap(NULL, megabytes * MB, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(pages, 1, megabytes * MB);
    puts("holding");
    return getchar() != EOF;
}

/* Holds it in four processes, beside a far larger reservation, for as long as it takes to be seen.
 */
static int share_memory(long megabytes)
{
    char *pages = mmap(NULL, 1024 * megabytes * MB, PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    memset(pages, 1, megabytes * MB);
    fork();
    fork();
    usleep(300000);
    for (int status; wait(&status) > 0;)
        if (status)
            return 1;
    return 0;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* On two processes, and on every core that it can get. */
static int spin(long seconds)
{
    cpu_set_t all;
    memset(&all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, &all);
    double end = now() + (double)seconds;
    fork();
    while (now() < end) {
    }
    wait(NULL);
    return 0;
}

/* Prints how many children it could keep. */
static int fork_many(long wanted, long allowed)
{
    long alive = 0;
    for (long i = 0; i < wanted; i++) {
        pid_t child = fork();
        if (child == 0)
            pause();
        alive += child > 0;
    }
    while (alive > allowed && wait(NULL) > 0)
        alive--;
    printf("%ld\n", alive);
    return 0;
}

/* Buffered, in files of a megabyte. Hoarded files are deleted and kept open. */
static int write_files(long megabytes, int hoard)
{
    for (long i = 0; i < megabytes; i++) {
        char name[] = "glutton-XXXXXX";
        int fd = mkstemp(name);
        if (write(fd, megabyte, MB) != MB || (hoard ? unlink(name) : close(fd)) != 0)
            return 1;
    }
    return hoard && getchar() != EOF;
}

/* Each call names nothing real, so the error shows whether the filter or the kernel answered. */
static int try_calls(void)
{
    const struct {
        const char *name;
        long number, first, second;
    } calls[] = {
        {"unshare", SYS_unshare, CLONE_NEWUSER | 1},
        {"clone", SYS_clone, CLONE_NEWUSER | CLONE_FS},
        {"clone3", SYS_clone3},
        {"setns", SYS_setns, -1},
        {"ptrace", SYS_ptrace, 2, -1},
        {"keyctl", SYS_keyctl, -1},
        {"bpf", SYS_bpf, -1},
        {"mount", SYS_mount},
        {"io_uring_setup", SYS_io_uring_setup},
        {"tiocsti", SYS_ioctl, -1, TIOCSTI},
        {"tiocsti_wide", SYS_ioctl, -1, TIOCSTI | 1L << 32},
    };
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        long result = syscall(calls[i].number, calls[i].first, calls[i].second, 0, 0, 0);
        printf("%s %d\n", calls[i].name, result < 0 ? errno : 0);
    }
    return 0;
}

/* Asks for a pair of sockets as a 32-bit program does, with no arguments, and prints the error. */
static int try_socketcall(void)
{
#ifdef __x86_64__
    int result = 102;
    __asm__ volatile("int $0x80" : "+a"(result) : "b"(8), "c"(0) : "r8", "r9", "r10", "r11");
    printf("%d\n", -result);
#endif
    return 0;
}

int main(int argc, char **argv)
{
    setbuf(stdout, NULL);
    const char *what = argc > 1 ? argv[1] : "";
    long amount = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    if (strcmp(what, "memory") == 0)
        return take_memory(amount);
    if (strcmp(what, "share") == 0)
        return share_memory(amount);
    if (strcmp(what, "spin") == 0)
        return spin(amount);
    if (strcmp(what, "fork") == 0)
        return fork_many(amount, argc > 3 ? strtol(argv[3], NULL, 10) : amount);
    if (strcmp(what, "write") == 0 || strcmp(what, "hoard") == 0)
        return write_files(amount, what[0] == 'h');
    if (strcmp(what, "socketcall") == 0)
        return try_socketcall();
    return strcmp(what, "calls") == 0 ? try_calls() : 2;
}
