/* Collects a program's output while it runs. A caller fills in the first part of the struct, and
 * then calls capture_run(), or sandbox_run() for a program in a sandbox. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#include <sys/types.h>

#define CAPTURE_TICK_MS 50

enum capture_ending {
    CAPTURE_ENDED,
    CAPTURE_STOPPED,
    CAPTURE_TIMED_OUT,
    CAPTURE_OVERFLOWED
};

struct capture_output {
    struct buf first, last; /* as `keep_first` and `keep_last` ask; no byte is in both */
    size_t total;
    int pipe[2];
};

struct capture {
    size_t keep_first, keep_last; /* how many bytes of each output to keep */
    bool must_fit;                /* more output than that ends the program */
    bool errors_apart;            /* standard error goes to `errors`, and not to `out` */
    double deadline;              /* on clock_steady(); 0 for none */
    const int *stop_fd; /* without `goes_on`, the program is ended once this is readable */
    /* Asked after each event and each tick whether to let the program go on. `woken` says that
     * `*stop_fd` is readable. */
    bool (*goes_on)(void *context, bool woken);
    /* Sees all the output, piece by piece. */
    void (*take)(void *context, const char *bytes, size_t length);
    void *context;
    struct capture
        *partner; /* one that runs meanwhile, whose output, and its partners', is read too */

    struct capture_output out, errors;
    enum capture_ending ending;
    int streams[3]; /* for the program, from capture_open() */
    bool is_open;
    pid_t pid;  /* of capture_run(), like `status` */
    int status; /* as wait() gives it, or -1 if it is not known */
};

#define AUTO_CAPTURE(name, ...) CLEANUP(capture_free) struct capture name = {__VA_ARGS__}
void capture_free(struct capture *capture);

/* Runs argv[0], a path, with no sandbox and no input. If it does not end by itself, its process
 * group is killed. Fails only if it cannot start. */
bool capture_run(struct capture *capture, const char *const *argv, struct error *err);

/* The steps, for a program that is started in another way. capture_wait() returns when `end_fd` is
 * readable or the program is to be ended, and sets `ending`. Once the program is gone,
 * capture_close() reads what is left. */
bool capture_open(struct capture *capture, struct error *err);
void capture_wait(struct capture *capture, int end_fd);
void capture_close(struct capture *capture);

/* The last line of `out.last` that is not blank. It lasts as long as the capture. */
const char *capture_last_line(struct capture *capture);
