/* This runs inside other people's programs, in any thread and in signal handlers, so it keeps no
 * descriptor open and allocates nothing. */
#include "keeper/preload/ask.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define OWN_FOLDER "/proc/self/cwd"
#define DELETED " (deleted)"

/* A process may empty its own environment. */
static char first_broker[PATH_MAX];

__attribute__((constructor)) static void remember_broker(void)
{
    (void)snprintf(first_broker, sizeof first_broker, "%s", getenv(BROKER_VARIABLE) ?: "");
}

const char *ask_broker(void)
{
    return getenv(BROKER_VARIABLE) ?: first_broker;
}

enum question ask_question_for_open(int flags)
{
    if (flags & O_PATH || (flags & O_TMPFILE) == O_TMPFILE)
        return ASK_STATUS;
    if ((flags & O_ACCMODE) != O_RDONLY || flags & (O_CREAT | O_TRUNC))
        return TELL_WROTE;
    return flags & O_DIRECTORY ? ASK_FOLDER : ASK_READ;
}

static bool append(char *text, size_t size, const char *more)
{
    size_t length = strlen(text), added = strlen(more);
    if (length + added >= size)
        return false;
    memcpy(text + length, more, added + 1);
    return true;
}

void ask_unmask(char *path)
{
    const char *mark = strstr(path, BROKER_STAND_IN "/");
    if (mark)
        memmove(path, mark + strlen(BROKER_STAND_IN), strlen(mark) - strlen(BROKER_STAND_IN) + 1);
}

static bool read_folder_link(const char *link, char *path, size_t size)
{
    long length = syscall(SYS_readlinkat, AT_FDCWD, link, path, size);
    if (length <= 0 || (size_t)length >= size || *path != '/')
        return false;
    path[length] = '\0';
    size_t ending = strlen(DELETED);
    if ((size_t)length > ending && strcmp(path + length - ending, DELETED) == 0)
        path[(size_t)length - ending] = '\0';
    ask_unmask(path);
    return true;
}

bool ask_working_folder(char *path, size_t size)
{
    if (syscall(SYS_getcwd, path, size) > 0 && *path == '/') {
        ask_unmask(path);
        return true;
    }
    return read_folder_link(OWN_FOLDER, path, size);
}

static bool make_absolute(int folder, const char *path, char *whole, size_t size)
{
    *whole = '\0';
    if (strncmp(path, OWN_FOLDER "/", sizeof OWN_FOLDER) == 0) {
        path += sizeof OWN_FOLDER;
        folder = AT_FDCWD;
    } else if (*path == '/') {
        return append(whole, size, path);
    }
    char link[32];
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", folder);
    return (folder == AT_FDCWD ? ask_working_folder(whole, size)
                               : read_folder_link(link, whole, size)) &&
           append(whole, size, "/") && append(whole, size, path);
}

static int open_fifo(const char *broker, const char *name, int flags, struct note *room)
{
    *room->path = '\0';
    if (!append(room->path, sizeof room->path, broker) ||
        !append(room->path, sizeof room->path, name))
        return -1;
    return (int)syscall(SYS_openat, AT_FDCWD, room->path, flags | O_NONBLOCK | O_CLOEXEC);
}

/* A reply to an asker that was killed may still be there. False if the keeper stops listening. */
static bool exchange(int questions, int replies, struct note *note)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t serial = note->serial = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    if (syscall(SYS_write, questions, note, sizeof *note) != sizeof *note) {
        sigset_t broken_pipe;
        sigemptyset(&broken_pipe);
        sigaddset(&broken_pipe, SIGPIPE);
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
        return false;
    }
    for (struct pollfd fds[] = {{replies, POLLIN}, {questions, 0}};;) {
        syscall(SYS_ppoll, fds, 2, NULL, NULL, 0);
        long got = syscall(SYS_read, replies, note, sizeof *note);
        if (got == sizeof *note && note->serial == serial)
            return true;
        if (got == 0 || (got < 0 && fds[1].revents))
            return false;
    }
}

static bool consult(const char *broker, enum question question, int folder, const char *path,
                    struct note *note)
{
    int questions = open_fifo(broker, "/" BROKER_QUESTIONS, O_WRONLY, note);
    if (questions < 0)
        return false;
    int replies = open_fifo(broker, "/" BROKER_REPLIES, O_RDONLY, note);
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    *note = (struct note){.question = (int32_t)question};
    bool answered = make_absolute(folder, path, note->path, sizeof note->path) &&
                    flock(replies, LOCK_EX) == 0 && exchange(questions, replies, note);
    /* Another thread's fork may have copied the descriptor, so closing would not unlock. */
    flock(replies, LOCK_UN);
    sigprocmask(SIG_SETMASK, &before, NULL);
    syscall(SYS_close, replies);
    syscall(SYS_close, questions);
    return answered;
}

const char *ask(enum question question, int folder, const char *path, struct note *note)
{
    int before = errno;
    const char *broker = ask_broker();
    if (!*broker || !path || !*path || !consult(broker, question, folder, path, note))
        *note->path = (char)(note->error = (int32_t)(note->mode = 0));
    errno = note->error ?: path ? before : EFAULT;
    return note->error ? NULL : *note->path ? note->path : path;
}
