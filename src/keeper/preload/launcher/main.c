/* hacoo-reads BROKER PROGRAM ARGV... runs a program so that the keeper hears what it reads. Where
 * the library can be preloaded, it only puts that back into the environment. Any other program runs
 * as its child, under a filter that brings each system call with a path here (see calls.h). It is
 * static, so that it runs in any container image. */
#include "keeper/loader.h"
#include "keeper/preload/ask.h"
#include "keeper/preload/launcher/calls.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* By its number, which older headers lack. Every kernel that can divert calls has it. */
#define CLOSE_RANGE 436

static _Noreturn void run(const char *program, char **argv)
{
    execvp(program, argv);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", program, strerror(errno));
    _exit(127);
}

/* Leaves the library in LD_PRELOAD once, or not at all, and keeps any others there. */
static void set_preload(const char *library, bool wanted)
{
    const char *now = getenv("LD_PRELOAD") ?: "", *ours = strstr(now, library);
    char *value;
    if (asprintf(&value, "%.*s%s %s", (int)(ours ? (size_t)(ours - now) : strlen(now)), now,
                 ours ? ours + strlen(library) : "", wanted ? library : "") >= 0)
        setenv("LD_PRELOAD", value, true);
}

/* The child shares our descriptors until its exec, which is how we get the filter's. */
static pid_t start_child(const char *program, char **argv, const sigset_t *mask, int *listener)
{
    pid_t child = (pid_t)syscall(SYS_clone, CLONE_FILES | CLONE_VFORK | SIGCHLD, 0, 0, 0, 0);
    if (child != 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    if ((*listener = calls_divert()) < 0)
        _exit(1);
    run(program, argv);
}

/* Answers until the child has ended, and gives its status. Signals are passed on to it. */
static int follow(pid_t child, int listener, int signals)
{
    int status;
    for (struct pollfd fds[] = {{listener, POLLIN}, {signals, POLLIN}};
         waitpid(child, &status, WNOHANG) != child;) {
        struct signalfd_siginfo signal;
        poll(fds, 2, -1);
        if (fds[0].revents & POLLIN)
            calls_answer(listener);
        else if (fds[0].revents)
            fds[0].fd = -1;
        if (fds[1].revents && read(signals, &signal, sizeof signal) > 0 &&
            signal.ssi_signo != SIGCHLD)
            kill(child, (int)signal.ssi_signo);
    }
    return status;
}

/* What the child has left running could open no file once nobody answers. */
static void leave_successor(int listener)
{
    struct pollfd waiting = {listener, POLLIN};
    if ((poll(&waiting, 1, 0) > 0 && waiting.revents & POLLHUP) || fork() != 0)
        return;
    while (poll(&waiting, 1, -1) < 0 || waiting.revents & POLLIN)
        calls_answer(listener);
    _exit(0);
}

static int end_as(int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(status));
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    (void)signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    (void)raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

static int supervise(const char *program, char **argv)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    (void)signal(SIGCHLD, SIG_DFL);
    setenv(SUPERVISED_VARIABLE, "1", true);
    int *shared =
        mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = shared == MAP_FAILED ? -1 : start_child(program, argv, &before, shared);
    if (child < 0 || *shared < 0) {
        struct note note;
        ask(TELL_UNFOLLOWED, AT_FDCWD, "/", &note);
        if (child > 0)
            waitpid(child, NULL, 0);
        unsetenv(SUPERVISED_VARIABLE);
        sigprocmask(SIG_SETMASK, &before, NULL);
        run(program, argv);
    }
    /* A pipe that we held open would keep its reader waiting. */
    int listener = dup2(*shared, 0);
    syscall(CLOSE_RANGE, listener + 1, ~0U, 0);
    int status = follow(child, listener, signalfd(-1, &all, 0));
    leave_successor(listener);
    return end_as(status);
}

int main(int count, char **words)
{
    char *library;
    if (count < 4 || asprintf(&library, "%s" LIBRARY_ENDING, words[0]) < 0)
        return 2;
    /* The loader would split a path at these. */
    bool preloads = !strpbrk(library, " :") && !loader_is_bypassed(words[2]);
    setenv(LAUNCHER_VARIABLE, words[0], true);
    setenv(BROKER_VARIABLE, words[1], true);
    set_preload(library, preloads);
    free(library);
    if (preloads)
        run(words[2], words + 3);
    return supervise(words[2], words + 3);
}
