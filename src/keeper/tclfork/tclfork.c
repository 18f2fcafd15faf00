/*
 * The Tcl extension that lets a tool copy itself, for checkpoints, branches and trials. It is
 * loaded into other people's programs, so it uses nothing but Tcl's stubs and the C library.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <tcl.h>
#include <unistd.h>

#define UNUSED __attribute__((unused))
#define COMMAND(name)                                                                    \
    static int name(UNUSED ClientData data, UNUSED Tcl_Interp *interp, UNUSED int count, \
                    UNUSED Tcl_Obj *const words[])

DLLEXPORT int Hacoofork_Init(Tcl_Interp *interp);

/* Only our own children are reaped: the tool may want the status of the others. */
static struct child {
    pid_t pid;
    struct child *next;
} * children;

static void reap_children(void)
{
    for (struct child **link = &children; *link;) {
        struct child *child = *link;
        if (waitpid(child->pid, NULL, WNOHANG) == 0) {
            link = &child->next;
        } else {
            *link = child->next;
            Tcl_Free((char *)child);
        }
    }
}

/* A copy would wait for ever on the threads that OpenMP keeps between parallel regions. Once they
 * are ended, each process starts its own when it next needs them. */
static void end_openmp_threads(void)
{
    enum {
        OMP_PAUSE_SOFT = 1
    };
    int (*pause_all)(int) = (int (*)(int))dlsym(RTLD_DEFAULT, "omp_pause_resource_all");
    if (pause_all)
        pause_all(OMP_PAUSE_SOFT);
}

static pid_t fork_child(void)
{
    reap_children();
    end_openmp_threads();
    (void)fflush(NULL);
    pid_t pid = fork();
    if (pid > 0) {
        struct child *child = (struct child *)Tcl_Alloc(sizeof *child);
        *child = (struct child){pid, children};
        children = child;
    }
    return pid;
}

static int answer(Tcl_Interp *interp, int number)
{
    Tcl_SetObjResult(interp, Tcl_NewIntObj(number));
    return TCL_OK;
}

static int fail(Tcl_Interp *interp, int cause)
{
    Tcl_SetObjResult(interp, Tcl_ObjPrintf("the tool could not fork: %s", strerror(cause)));
    return TCL_ERROR;
}

static bool send_descriptors(const int descriptors[2])
{
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(2 * sizeof(int))];
    } control = {.space = {0}};
    char byte = 0;
    struct iovec payload = {&byte, 1};
    struct msghdr message = {.msg_iov = &payload,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    control.header.cmsg_len = CMSG_LEN(2 * sizeof(int));
    memcpy(CMSG_DATA(&control.header), descriptors, 2 * sizeof(int));
    return TEMP_FAILURE_RETRY(sendmsg(STDIN_FILENO, &message, MSG_NOSIGNAL)) == 1;
}

/*
 * Runs in the copy, because the keeper learns the copy's pid from whoever made the socket. The pipe
 * is opened to all so that a tool under another account can reopen /dev/stdout.
 */
static bool take_new_streams(void)
{
    int input[2];
    int output[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, input) < 0 || pipe(output) < 0 ||
        fchmod(output[1], 0666) < 0 || !send_descriptors((int[]){input[1], output[0]}) ||
        dup2(input[0], STDIN_FILENO) < 0 || dup2(output[1], STDOUT_FILENO) < 0 ||
        dup2(output[1], STDERR_FILENO) < 0)
        return false;
    for (int end = 0; end < 2; end++) {
        close(input[end]);
        close(output[end]);
    }
    return true;
}

/* Forks a copy that serves the keeper on streams of its own. Gives its pid, and 0 in the copy. */
COMMAND(hand_over)
{
    int status[2];
    if (pipe2(status, O_CLOEXEC) < 0)
        return fail(interp, errno);
    pid_t pid = fork_child();
    int cause = errno;
    if (pid == 0) {
        cause = take_new_streams() ? 0 : errno;
        if (write(status[1], &cause, sizeof cause) != sizeof cause || cause)
            _exit(1);
    }
    close(status[1]);
    if (pid > 0 && TEMP_FAILURE_RETRY(read(status[0], &cause, sizeof cause)) != sizeof cause)
        cause = ECHILD;
    close(status[0]);
    return cause ? fail(interp, cause) : answer(interp, pid);
}

/* Forks a worker that lives no longer than this process, so that a cancel ends it too. */
COMMAND(worker)
{
    pid_t parent = getpid();
    pid_t pid = fork_child();
    if (pid == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent))
        _exit(1);
    return pid < 0 ? fail(interp, errno) : answer(interp, pid);
}

COMMAND(cores)
{
    cpu_set_t allowed;
    bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    return answer(interp, known ? CPU_COUNT(&allowed) : 1);
}

COMMAND(flush_tool)
{
    (void)fflush(NULL);
    return TCL_OK;
}

/* Ends the process without running exit handlers. */
COMMAND(leave)
{
    _exit(0);
}

int Hacoofork_Init(Tcl_Interp *interp)
{
    if (!Tcl_InitStubs(interp, "8.5", 0))
        return TCL_ERROR;
    /* On a pipe the tool's messages would wait in a buffer, and be lost if it crashed. */
    static char line[BUFSIZ];
    (void)fflush(stdout);
    (void)setvbuf(stdout, line, _IOLBF, sizeof line);
    Tcl_CreateObjCommand(interp, "::hacoo::os::hand_over", hand_over, NULL, NULL);
    Tcl_CreateObjCommand(interp, "::hacoo::os::worker", worker, NULL, NULL);
    Tcl_CreateObjCommand(interp, "::hacoo::os::cores", cores, NULL, NULL);
    Tcl_CreateObjCommand(interp, "::hacoo::os::leave", leave, NULL, NULL);
    Tcl_CreateObjCommand(interp, "::hacoo::flush_tool", flush_tool, NULL, NULL);
    return TCL_OK;
}
