#include "keeper/tool.h"

#include "base/clock.h"
#include "base/fs.h"
#include "base/str.h"
#include "keeper/framing.h"
#include "keeper/layout.h"
#include "keeper/lookup.h"
#include "keeper/tool_sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define READ_BYTES (64 << 10)
#define LAST_WORDS_BYTES 600
/* To stop a fork halfway would cost the original, so a cancel waits this long for one. */
#define FORK_PATIENCE_SECONDS 1.0

struct tool {
    const json_t *spec;
    struct sandbox_spec *sandbox;
    struct tool_sandbox *tool_sandbox;
    struct process process; /* not known until it has answered hacoo.start */
    int input, output;
    struct buf unread;
    bool broken, missed_request, told_of_kill;
    bool has_worked; /* it has done more than fork, so it may have started processes */
    struct broker *broker;
    bool is_fork, is_known_to_ask;
    json_t *layout;  /* as it last saw its mounts */
    bool must_enter; /* the folder that it is in may no longer be its workdir */
};

static struct broker *new_broker(const json_t *spec)
{
    return json_get(spec, "kept_folder") ? broker_new(json_get_text(spec, "kept_folder")) : NULL;
}

static struct tool *tool_new(const json_t *spec, struct tool_sandbox *tool_sandbox,
                             struct broker *broker, int input, int output)
{
    struct tool *tool = NEW(struct tool);
    *tool = (struct tool){.spec = spec,
                          .tool_sandbox = tool_sandbox,
                          .input = input,
                          .output = output,
                          .broker = broker};
    tool->sandbox = sandbox_spec_read(json_get(spec, "sandbox"));
    fcntl(output, F_SETFL, O_NONBLOCK);
    return tool;
}

void tool_end(struct tool *tool)
{
    if (!tool)
        return;
    tool_sandbox_leave(tool->tool_sandbox, tool->process, tool->has_worked);
    close(tool->input);
    close(tool->output);
    buf_free(&tool->unread);
    broker_free(tool->broker);
    json_decref(tool->layout);
    sandbox_spec_cleanup(&tool->sandbox);
    free(tool);
}

bool tool_alive(struct tool *tool)
{
    return !tool->broken && (tool->process.pid ? process_alive(tool->process)
                                               : !tool_sandbox_program_ended(tool->tool_sandbox));
}

bool tool_missed_request(const struct tool *tool)
{
    return tool->missed_request;
}

pid_t tool_pid(const struct tool *tool)
{
    return tool->process.pid;
}

const char *tool_breach(struct tool *tool)
{
    return tool_sandbox_breach(tool->tool_sandbox);
}

bool tool_sees_present(struct tool *tool)
{
    const struct sandbox_spec *sandbox = tool->sandbox;
    const char *workdir = sandbox->cwd ?: "";
    AUTO_JSON json_t *layout = layout_of(sandbox);
    if (!tool_sandbox_show(tool->tool_sandbox, sandbox, layout))
        return false;
    JSON_EACH_PAIR(path, identity, layout)
        if (fs_is_within(workdir, path) &&
            (layout_lacks(layout, path) || !json_equal(identity, json_get(tool->layout, path))))
            tool->must_enter = true;
    json_decref(tool->layout);
    tool->layout = TAKE(layout);
    return true;
}

int tool_output_fd(const struct tool *tool)
{
    return tool->output;
}

static bool read_output(struct tool *tool)
{
    ssize_t got = read(tool->output, buf_room(&tool->unread, READ_BYTES), READ_BYTES);
    buf_grew(&tool->unread, got > 0 ? (size_t)got : 0);
    if (got == 0)
        tool->broken = true;
    return got > 0;
}

void tool_drop_output(struct tool *tool)
{
    read_output(tool);
    buf_truncate(&tool->unread, 0);
}

static void send_some(struct tool *tool, struct buf *unsent)
{
    ssize_t sent = send(tool->input, unsent->data, unsent->length, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN)
        tool->broken = true;
    buf_drop_front(unsent, sent > 0 ? (size_t)sent : 0);
}

/* Bytes that nobody read are still queued, or made the close of the far end a reset. */
static bool left_unread(const struct tool *tool)
{
    int queued = 0, fault = 0;
    for (int pause = 0; pause < 1000 && process_alive(tool->process); pause++)
        usleep(100);
    ioctl(tool->input, TIOCOUTQ, &queued);
    getsockopt(tool->input, SOL_SOCKET, SO_ERROR, &fault, &(socklen_t){sizeof fault});
    return queued > 0 || fault == ECONNRESET;
}

static enum outcome report_death(struct tool *tool, struct transcript *transcript,
                                 struct error *err)
{
    read_output(tool);
    transcript_add(transcript, tool->unread.data, tool->unread.length);
    transcript_end_line(transcript);
    tool->broken = true;
    AUTO_JSON json_t *tail = transcript_tail(transcript, LAST_WORDS_BYTES);
    AUTO_FREE char *last =
        xstrdup(transcript->errors.length ? transcript->errors.data : json_string_value(tail));
    const char *breach = tool_breach(tool), *words = str_trim(last);
    if (breach)
        error_set(err, E_BACKEND_ERROR, "the tool was killed at the sandbox's %s limit", breach);
    else if (tool_sandbox_memory_ran_out(tool->tool_sandbox))
        error_set(err, E_BACKEND_ERROR,
                  "the tool's process ended as the machine ran out of memory%s%s",
                  *words ? ": " : "", words);
    else
        error_set(err, E_BACKEND_ERROR, "the tool's process ended%s%s", *words ? ": " : "", words);
    return OUTCOME_DIED;
}

/* What was killed may be a helper, of which the tool can say only that it failed. */
static enum outcome explain_failure(struct tool *tool, enum outcome outcome, struct error *err)
{
    if (outcome != OUTCOME_FAILED || tool->told_of_kill)
        return outcome;
    const char *breach = tool_breach(tool);
    tool->told_of_kill = breach || tool_sandbox_memory_ran_out(tool->tool_sandbox);
    if (breach)
        error_set(err, err->code, "%s\nA process was killed at the sandbox's %s limit",
                  err->message, breach);
    else if (tool->told_of_kill)
        error_set(err, err->code, "%s\nThe machine has just run out of memory", err->message);
    return outcome;
}

static enum outcome exchange(struct tool *tool, const json_t *request, const json_t *returns,
                             struct watch *watch, struct transcript *transcript, json_t **reply,
                             struct error *err)
{
    int questions = watch->lookup ? lookup_begin(watch->lookup, tool->broker, request) : -1;
    AUTO_FRAMING(framing, json_get_text(tool->spec, "language"), request);
    bool is_fork = str_eq(json_get_text(request, "method"), "hacoo.fork");
    tool->has_worked = tool->has_worked || !is_fork;
    double patient_until = is_fork ? clock_steady() + FORK_PATIENCE_SECONDS : 0;
    send_some(tool, &framing.unsent);
    for (double checked = clock_steady();;) {
        struct pollfd fds[] = {{tool->output, POLLIN},
                               {watch_fd(watch), POLLIN},
                               {framing.unsent.length ? tool->input : -1, POLLOUT},
                               {questions, POLLIN}};
        poll(fds, COUNT(fds), UPLINK_TICK_MS);
        if (fds[3].revents)
            lookup_serve(watch->lookup);
        if (fds[2].revents)
            send_some(tool, &framing.unsent);
        if (fds[0].revents && read_output(tool) &&
            framing_scan(&framing, &tool->unread, transcript))
            return explain_failure(tool, framing_decode(&framing, returns, reply, err), err);

        /* A child may hold the pipe open, and keep writing to it, after the tool has died. */
        double now = clock_steady();
        bool check_due = now - checked >= UPLINK_TICK_MS / 1e3;
        checked = check_due ? now : checked;
        if (tool->broken || (check_due && !tool_alive(tool))) {
            tool->missed_request = is_fork || framing.unsent.length || left_unread(tool);
            return report_death(tool, transcript, err);
        }
        if (!watch_goes_on(watch, fds[1].revents, transcript) && now > patient_until) {
            transcript_add(transcript, tool->unread.data, tool->unread.length);
            tool->broken = true;
            error_set(err, E_CANCELLED, "the command was stopped");
            return OUTCOME_STOPPED;
        }
    }
}

enum outcome tool_request(struct tool *tool, json_t *request, const json_t *returns,
                          struct watch *watch, struct transcript *transcript, json_t **reply,
                          struct error *err)
{
    /* Once is enough, but for a copy, which has a broker of its own. */
    if (tool->broker && !tool->has_worked)
        json_put_text(request, "broker", broker_folder(tool->broker));
    if (tool->must_enter)
        json_put(request, "enter", json_true());
    tool->must_enter = false;
    if (watch->lookup && !tool->is_known_to_ask) {
        tool->is_known_to_ask = broker_reaches(tool_pid(tool), tool->is_fork);
        watch->lookup->is_unfollowed = !tool->is_known_to_ask;
    }
    enum outcome outcome = exchange(tool, request, returns, watch, transcript, reply, err);
    if (watch->lookup)
        lookup_end(watch->lookup);
    return outcome;
}

static json_t *command(struct tool *tool, const char *method, json_t *arguments,
                       struct watch *watch, struct error *err)
{
    AUTO_JSON json_t *request =
        json_make("{ss sO s[] s[]}", "method", method, "arguments", arguments, "reads", "writes");
    AUTO_JSON json_t *returns = json_make("{s{ss}}", "pid", "type", "integer"), *reply = NULL;
    /* A tool's start-up may well print errors that are none of ours. */
    bool checked = !str_eq(method, "hacoo.start");
    AUTO_TRANSCRIPT(transcript, .error_patterns = checked ? json_get(tool->spec, "errors") : NULL);
    if (tool_request(tool, request, returns, watch, &transcript, &reply, err) != OUTCOME_OK)
        return NULL;
    return transcript.errors.length ? FAIL_NULL(err, E_BACKEND_ERROR, "%s", transcript.errors.data)
                                    : TAKE(reply);
}

bool tool_command(struct tool *tool, const char *method, json_t *arguments, struct watch *watch,
                  struct error *err)
{
    AUTO_JSON json_t *reply = command(tool, method, arguments, watch, err);
    return reply != NULL;
}

/* Our copies of the tool's ends are closed on return, so that we see the end of its output. */
static struct tool *launch(const json_t *spec, const struct sandbox_spec *sandbox,
                           struct error *err)
{
    int sockets[2] = {-1, -1}, pipes[2] = {-1, -1};
    bool made = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0 &&
                pipe2(pipes, O_CLOEXEC) == 0;
    AUTO_CLOSE int input = sockets[0], its_input = sockets[1];
    AUTO_CLOSE int output = pipes[0], its_output = pipes[1];
    /* The mode lets a tool that runs as another account open /dev/stdout. */
    if (!made || fchmod(its_output, 0666) != 0)
        return FAIL_NULL(err, E_GATEWAY_ERROR, "cannot make pipes for the tool: %m");
    struct broker *broker = new_broker(spec);
    AUTO_SPEC(asking) = broker_sandbox(broker, sandbox);
    struct tool_sandbox *tool_sandbox =
        tool_sandbox_start(asking, (const int[]){its_input, its_output, its_output}, err);
    if (tool_sandbox)
        return tool_new(spec, tool_sandbox, broker, TAKE_FD(input), TAKE_FD(output));
    broker_free(broker);
    return NULL;
}

struct tool *tool_start(const json_t *spec, struct watch *watch, struct error *err)
{
    AUTO_SPEC(sandbox) = sandbox_spec_read(json_get(spec, "sandbox"));
    AUTO_JSON json_t *layout = layout_of(sandbox);
    struct tool *tool = launch(spec, sandbox, err);
    if (!tool)
        return NULL;
    tool->layout = TAKE(layout);
    AUTO_JSON json_t *reply = command(tool, "hacoo.start", json_get(spec, "start"), watch, err);
    if (reply)
        tool->process = tool_sandbox_find(
            tool->tool_sandbox, (pid_t)json_get_integer(json_get(reply, "data"), "pid", 0));
    if (tool->process.pid) {
        tool_sandbox_register(tool->tool_sandbox, tool->process);
        return tool;
    }
    tool_end(tool);
    return FAIL_NULL(err, reply ? E_BACKEND_ERROR : err->code, "%s did not start: %s",
                     json_get_text(spec, "tool"),
                     reply ? "its process is not in the sandbox" : err->message);
}

static bool receive_streams(int socket, int streams[2])
{
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(2 * sizeof(int))];
    } control = {0};
    char byte;
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) != 1 ||
        control.header.cmsg_type != SCM_RIGHTS ||
        control.header.cmsg_len != CMSG_LEN(2 * sizeof(int)))
        return false;
    memcpy(streams, CMSG_DATA(&control.header), 2 * sizeof(int));
    return true;
}

struct tool *tool_fork(struct tool *tool, struct watch *watch, struct error *err)
{
    AUTO_JSON json_t *nothing = json_object();
    int streams[2];
    if (!tool_command(tool, "hacoo.fork", nothing, watch, err))
        return NULL;
    if (!receive_streams(tool->input, streams))
        return FAIL_NULL(err, E_BACKEND_ERROR, "the tool's copy sent no channel");

    struct ucred maker = {0};
    getsockopt(streams[0], SOL_SOCKET, SO_PEERCRED, &maker, &(socklen_t){sizeof maker});
    tool_sandbox_enter(tool->tool_sandbox);
    struct tool *copy =
        tool_new(tool->spec, tool->tool_sandbox, new_broker(tool->spec), streams[0], streams[1]);
    copy->is_fork = true;
    copy->layout = json_deep_copy(tool->layout);
    copy->process = process_find(maker.pid);
    tool_sandbox_register(copy->tool_sandbox, copy->process);
    return copy;
}
