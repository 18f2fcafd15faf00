#include "server/children.h"

#include "base/loop.h"

#include <signal.h>
#include <sys/wait.h>
#include <utlist.h>

struct child {
    pid_t pid;
    void (*ended)(void *context, int status);
    void *context;
    struct child *next;
};

static struct child *watched;

void children_watch(pid_t pid, void (*ended)(void *context, int status), void *context)
{
    struct child *child = NEW(struct child);
    *child = (struct child){pid, ended, context};
    LL_PREPEND(watched, child);
}

void children_reap(void)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        struct child *child;
        LL_SEARCH_SCALAR(watched, child, pid, pid);
        if (!child)
            continue;
        LL_DELETE(watched, child);
        child->ended(child->context, status);
        free(child);
    }
}

static void child_signalled(UNUSED int signal, UNUSED short events, UNUSED void *context)
{
    children_reap();
}

void children_start_reaping(void)
{
    evsignal_add(mem_check(evsignal_new(loop_base(), SIGCHLD, child_signalled, NULL)), NULL);
    children_reap();
}
