#include "base/capture.h"

#include "base/clock.h"
#include "base/process.h"
#include "base/str.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define PIECE 65536

static bool open_pipe(int ends[2])
{
    /* The mode lets a program that runs as another account open /dev/stdout. */
    return pipe2(ends, O_CLOEXEC) == 0 && fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0 &&
           fchmod(ends[0], 0666) == 0;
}

bool capture_open(struct capture *capture, struct error *err)
{
    capture->out = capture->errors = (struct capture_output){.pipe = {-1, -1}};
    capture->is_open = true;
    if (!open_pipe(capture->out.pipe) ||
        (capture->errors_apart && !open_pipe(capture->errors.pipe)))
        return FAIL(err, E_GATEWAY_ERROR, "cannot make a pipe: %m");
    capture->streams[STDIN_FILENO] = -1;
    capture->streams[STDOUT_FILENO] = capture->out.pipe[1];
    capture->streams[STDERR_FILENO] =
        (capture->errors_apart ? capture->errors : capture->out).pipe[1];
    return true;
}

static void close_end(int *end)
{
    mem_cleanup_close(end);
    *end = -1;
}

static bool overflows(const struct capture *capture)
{
    return capture->must_fit && MAX(capture->out.total, capture->errors.total) >
                                    capture->keep_first + capture->keep_last;
}

/* False when there is nothing to read just now. */
static bool read_piece(struct capture *capture, struct capture_output *output)
{
    char bytes[PIECE];
    ssize_t got =
        output->pipe[0] < 0 || overflows(capture) ? 0 : read(output->pipe[0], bytes, sizeof bytes);
    if (got == 0)
        close_end(&output->pipe[0]);
    if (got <= 0)
        return false;
    if (capture->take)
        capture->take(capture->context, bytes, got);
    size_t early = MIN((size_t)got, capture->keep_first - output->first.length);
    buf_add(&output->first, bytes, early);
    buf_add(&output->last, bytes + early, got - early);
    if (output->last.length > capture->keep_last)
        buf_drop_front(&output->last, output->last.length - capture->keep_last);
    output->total += got;
    return true;
}

/* Waits for an event or a tick, and reads one piece of each output, so that no flood can keep the
 * caller from its deadline. */
static void await_event(struct capture *capture, struct pollfd *end, struct pollfd *stop,
                        int wait_ms)
{
    size_t count = 2;
    for (const struct capture *each = capture; each; each = each->partner)
        count += 2;
    AUTO_FREE struct pollfd *events = xcalloc(count, sizeof *events);
    events[0] = *end;
    events[1] = *stop;
    count = 2;
    for (const struct capture *each = capture; each; each = each->partner) {
        events[count++] = (struct pollfd){each->is_open ? each->out.pipe[0] : -1, POLLIN};
        events[count++] = (struct pollfd){each->is_open ? each->errors.pipe[0] : -1, POLLIN};
    }
    poll(events, count, wait_ms);
    *end = events[0];
    *stop = events[1];
    count = 2;
    for (struct capture *each = capture; each; each = each->partner) {
        if (events[count++].revents)
            read_piece(each, &each->out);
        if (events[count++].revents)
            read_piece(each, &each->errors);
    }
}

/* A program of capture_run() has ended once its output has and it has been reaped, be that here or
 * by the server's loop. */
void capture_wait(struct capture *capture, int end_fd)
{
    close_end(&capture->out.pipe[1]);
    close_end(&capture->errors.pipe[1]);
    for (capture->ending = CAPTURE_ENDED; !capture->ending;) {
        bool is_ending = capture->pid && capture->out.pipe[0] < 0 && capture->errors.pipe[0] < 0;
        if (is_ending && waitpid(capture->pid, &capture->status, WNOHANG) != 0)
            return;
        struct pollfd end = {end_fd, POLLIN},
                      stop = {capture->stop_fd ? *capture->stop_fd : -1, POLLIN};
        await_event(capture, &end, &stop, is_ending ? 1 : CAPTURE_TICK_MS);
        if (capture->goes_on ? !capture->goes_on(capture->context, stop.revents) : stop.revents)
            capture->ending = CAPTURE_STOPPED;
        else if (overflows(capture))
            capture->ending = CAPTURE_OVERFLOWED;
        else if (end.revents)
            return;
        else if (capture->deadline && clock_steady() > capture->deadline)
            capture->ending = CAPTURE_TIMED_OUT;
    }
}

static void close_pipes(struct capture *capture)
{
    for (int end = 0; capture->is_open && end < 2; end++) {
        close_end(&capture->out.pipe[end]);
        close_end(&capture->errors.pipe[end]);
    }
}

void capture_close(struct capture *capture)
{
    while (read_piece(capture, &capture->out) || read_piece(capture, &capture->errors)) {
    }
    if (!capture->ending && overflows(capture))
        capture->ending = CAPTURE_OVERFLOWED;
    close_pipes(capture);
}

bool capture_run(struct capture *capture, const char *const *argv, struct error *err)
{
    capture->status = -1;
    if (!capture_open(capture, err) ||
        (capture->pid = process_spawn(argv, NULL, capture->streams, err)) < 0)
        return false;
    capture_wait(capture, -1);
    if (capture->ending) {
        kill(-capture->pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(capture->pid, NULL, 0));
    }
    return true;
}

const char *capture_last_line(struct capture *capture)
{
    const char *text = capture->out.last.length ? str_trim(capture->out.last.data) : "";
    return strrchr(text, '\n') ? strrchr(text, '\n') + 1 : text;
}

void capture_free(struct capture *capture)
{
    close_pipes(capture);
    buf_free(&capture->out.first);
    buf_free(&capture->out.last);
    buf_free(&capture->errors.first);
    buf_free(&capture->errors.last);
}
