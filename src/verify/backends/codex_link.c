/* Codex confines its commands with namespaces of its own, which hacoo's sandbox would forbid. So
 * Codex itself runs under a plain bubblewrap that only hides and protects files. */
#include "verify/backends/codex_link.h"

#include "base/clock.h"
#include "base/fs.h"
#include "base/str.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_MILLISECONDS 50
#define EXIT_SECONDS 5
#define READ_BYTES 65536

static void add_binds(json_t *argv, const char *option, const json_t *paths)
{
    JSON_EACH(path, paths)
        json_add_words(argv, option, json_string_value(path), json_string_value(path), NULL);
}

static void add_masks(json_t *argv, const struct mission *mission, bool within_workspace)
{
    JSON_EACH(secret, mission->hidden) {
        const char *path = json_string_value(secret);
        if (fs_is_within(path, mission->workspace) != within_workspace || !fs_exists(path))
            continue;
        if (fs_is_folder(path))
            json_add_words(argv, "--tmpfs", path, NULL);
        else
            json_add_words(argv, "--ro-bind", "/dev/null", path, NULL);
    }
}

static bool add_confinement(json_t *argv, const struct mission *mission, const char *scratch,
                            struct error *err)
{
    AUTO_FREE char *bwrap = fs_find_program("bwrap");
    if (!bwrap)
        return FAIL(err, E_SANDBOX_UNAVAILABLE, "bwrap is not on PATH; install bubblewrap");
    json_add_words(argv, bwrap, "--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc",
                   "--die-with-parent", "--cap-drop", "ALL", NULL);
    /* Root needs this one to map itself into the namespaces that Codex makes. */
    if (geteuid() == 0)
        json_add_words(argv, "--cap-add", "CAP_SETFCAP", NULL);
    add_masks(argv, mission, false);
    json_add_words(argv, "--ro-bind", mission->workspace, mission->workspace, NULL);
    add_binds(argv, "--bind", mission->writable);
    add_binds(argv, "--ro-bind-try", mission->read_only);
    add_masks(argv, mission, true);
    json_add_words(argv, "--bind", scratch, scratch, "--", NULL);
    return true;
}

bool codex_link_start(struct codex_link *link, const char *program, const struct mission *mission,
                      bool confined, const char *scratch, const char *log, struct error *err)
{
    AUTO_JSON json_t *argv = json_array(), *env = json_array();
    if (confined && !add_confinement(argv, mission, scratch, err))
        return false;
    json_add_words(argv, program, "app-server", NULL);
    for (char **entry = environ; *entry; entry++)
        if (!str_starts(*entry, "HACOO_"))
            json_array_append_new(env, json_string_nocheck(*entry));
    int ends[2] = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL(err, E_GATEWAY_ERROR, "cannot start Codex: %m");
    AUTO_CLOSE int ours = ends[0], theirs = ends[1];
    AUTO_CLOSE int log_fd = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    AUTO_FREE const char **words = json_to_words(argv), **variables = json_to_words(env);
    pid_t pid =
        process_spawn(words, (char *const *)variables, (const int[]){theirs, theirs, log_fd}, err);
    if (pid > 0)
        *link = (struct codex_link){process_find(pid), TAKE_FD(ours)};
    return pid > 0;
}

void codex_link_send(struct codex_link *link, json_t *message)
{
    AUTO_BUF(line);
    json_write(&line, message);
    json_decref(message);
    buf_putc(&line, '\n');
    if (!fs_write_all(link->socket, line.data, line.length))
        link->closed = true;
}

json_t *codex_link_receive(struct codex_link *link)
{
    struct buf *input = &link->input;
    const char *end = memchr(buf_text(input), '\n', input->length);
    if (end) {
        size_t length = (size_t)(end - input->data);
        json_t *message = json_loadb(input->data, length, JSON_ALLOW_NUL, NULL);
        buf_drop_front(input, length + 1);
        return message;
    }
    if (poll(&(struct pollfd){link->socket, POLLIN}, 1, POLL_MILLISECONDS) <= 0)
        return NULL;
    ssize_t got = read(link->socket, buf_room(input, READ_BYTES), READ_BYTES);
    buf_grew(input, got > 0 ? (size_t)got : 0);
    link->closed = got <= 0;
    return NULL;
}

void codex_link_stop(struct codex_link *link)
{
    if (link->process.pid <= 0)
        return;
    shutdown(link->socket, SHUT_WR);
    for (double began = clock_steady(); !link->closed && clock_steady() - began < EXIT_SECONDS;)
        json_decref(codex_link_receive(link));
    kill(-link->process.pid, SIGKILL);
    waitpid(link->process.pid, NULL, 0);
    close(link->socket);
    buf_free(&link->input);
}
