#include "equivalence/abc.h"

#include "base/clock.h"
#include "base/fs.h"
#include "base/str.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_OUTPUT_BYTES ((size_t)1 << 30)
#define CANNOT_START 127

bool abc_is_over(const struct abc *abc)
{
    return abc->failure.code || clock_steady() >= abc->deadline;
}

static char *output_path(size_t script)
{
    return xasprintf("abc-%zu.log", script);
}

/* Few of ABC's commands keep a time limit, so a timer ends it. It also dies with this process. */
static pid_t start(const struct abc *abc, const struct abc_batch *batch, size_t script)
{
    AUTO_FREE char *path = output_path(script);
    AUTO_CLOSE int output = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    double seconds = fmax(0.001, fmin(batch->seconds, abc->deadline - clock_steady()));
    struct itimerval timer = {.it_value = {(time_t)seconds, (suseconds_t)(fmod(seconds, 1) * 1e6)}};
    pid_t pid = output < 0 ? -1 : fork();
    if (pid)
        return pid;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGALRM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setitimer(ITIMER_REAL, &timer, NULL);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    execl(abc->program, abc->program, "-s", "-q", batch->scripts[script], (char *)NULL);
    _exit(CANNOT_START);
}

/* Waits for one of the scripts, and says whether the others are still wanted. */
static bool finish_one(struct abc *abc, const struct abc_batch *batch, pid_t *pids, bool is_wanted)
{
    int status = 0;
    pid_t ended = wait(&status);
    size_t script = 0;
    while (script < batch->count && pids[script] != ended)
        script++;
    if (script == batch->count)
        return FAIL(&abc->failure, E_GATEWAY_ERROR, "cannot wait for ABC: %s", strerror(errno));
    pids[script] = 0;
    if (WIFEXITED(status) && WEXITSTATUS(status) == CANNOT_START)
        return FAIL(&abc->failure, E_GATEWAY_ERROR, "cannot run %s, which comes with Yosys",
                    abc->program);
    AUTO_FREE char *path = output_path(script);
    AUTO_BUF(output);
    return is_wanted && fs_read(path, MAX_OUTPUT_BYTES, &output, &abc->failure) &&
           batch->finished(batch->context, script, buf_text(&output));
}

void abc_run(struct abc *abc, const struct abc_batch *batch)
{
    AUTO_FREE pid_t *pids = xcalloc(batch->count + 1, sizeof *pids);
    size_t started = 0, running = 0;
    bool is_wanted = true;
    signal(SIGCHLD, SIG_DFL);
    for (;;) {
        bool has_room = batch->is_race || running < (size_t)abc->cores;
        if (is_wanted && has_room && started < batch->count && !abc_is_over(abc)) {
            pids[started] = start(abc, batch, started);
            if (pids[started] > 0)
                started++, running++;
            else
                error_set(&abc->failure, E_GATEWAY_ERROR, "cannot start ABC: %s", strerror(errno));
            continue;
        }
        if (!running--)
            return;
        is_wanted = finish_one(abc, batch, pids, is_wanted);
        for (size_t i = 0; i < started && !is_wanted; i++)
            if (pids[i])
                kill(pids[i], SIGKILL);
    }
}

enum abc_status abc_next_status(const char **output)
{
    static const char mark[] = "Status = ";
    const char *at = strstr(*output, mark);
    if (!at)
        return ABC_UNDECIDED;
    *output = at + strlen(mark);
    return str_starts(*output, "1 ")   ? ABC_NEVER
           : str_starts(*output, "0 ") ? ABC_SOMETIMES
                                       : ABC_UNDECIDED;
}

bool abc_read_witness(const char *path, const struct lits *inputs, struct lits *values)
{
    AUTO_BUF(text);
    if (!fs_read(path, MAX_OUTPUT_BYTES, &text, NULL) || !strstr(buf_text(&text), "# DONE"))
        return false;
    /* The first line has the latches. */
    const char *at = text.data + strcspn(text.data, "\n");
    for (; *at && *at != '#' && inputs->count; at++)
        if (*at == '0' || *at == '1')
            VECTOR_ADD(*values, inputs->items[values->count % inputs->count] ^ (*at == '0'));
    return true;
}
