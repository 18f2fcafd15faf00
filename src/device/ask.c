#include "device/ask.h"

#include "base/capture.h"
#include "base/clock.h"
#include "base/fs.h"
#include "base/log.h"
#include "base/str.h"
#include "device/order_log.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <termios.h>
#include <unistd.h>

/* Desktops cut a long notice short, and nobody may approve what they could not read. */
#define LONGEST_WHOLE_NOTICE 400

/* What the terminal shows changes only after a line is typed, so a "y" can never land on an order
 * that has taken the place of the one that was read. */
static struct {
    char *id;
    bool withdrawn, closed;
    atomic_bool hushed;
} on_show;

static bool has_terminal(void)
{
    return !on_show.closed && tcgetpgrp(STDIN_FILENO) == getpgrp() && isatty(STDERR_FILENO);
}

int ask_terminal_fd(void)
{
    return on_show.id && has_terminal() ? STDIN_FILENO : -1;
}

static bool is_pending(const char *id)
{
    AUTO_JSON json_t *pending = order_log_pending();
    JSON_EACH(notice, pending)
        if (str_eq(json_get_text(notice, "id"), id))
            return true;
    return false;
}

static void take_answer(void)
{
    char line[64] = "";
    on_show.hushed = false;
    AUTO_FREE char *id = TAKE(on_show.id);
    AUTO_ERROR(err);
    on_show.closed = read(STDIN_FILENO, line, sizeof line - 1) < 0;
    const char *answer = str_trim(line);
    bool yes = !strcasecmp(answer, "y") || !strcasecmp(answer, "yes");
    if (on_show.withdrawn || on_show.closed)
        return;
    AUTO_JSON json_t *decided = order_log_decide(id, yes, "terminal", &err);
    fprintf(stderr, "%s\n", !decided ? err.message : yes ? "Approved." : "Refused.");
}

void ask_on_terminal(bool answered)
{
    if (!has_terminal())
        return;
    if (answered)
        take_answer();
    if (on_show.id && !on_show.withdrawn && !is_pending(on_show.id)) {
        on_show.withdrawn = true;
        fputs("\nThat no longer waits for you. Press Enter to go on. ", stderr);
    }
    AUTO_JSON json_t *pending = on_show.id ? NULL : order_log_pending();
    const json_t *next = json_array_get(pending, 0);
    if (!next)
        return;
    on_show.id = xstrdup(json_get_text(next, "id"));
    on_show.withdrawn = false;
    on_show.hushed = true;
    tcflush(STDIN_FILENO, TCIFLUSH);
    fprintf(stderr, "\n%sApprove %s? [y/N] ", json_get_text(next, "shown"), on_show.id);
}

void ask_mention(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    if (!on_show.hushed)
        log_line("%.300s", text);
}

/* notify-send undoes backslashes, and the desktop reads markup. */
static char *desktop_text(const char *text)
{
    struct buf out = {0};
    for (; *text; text++) {
        if (strchr("&<>\\", *text))
            buf_puts(&out, *text == '&'   ? "&amp;"
                           : *text == '<' ? "&lt;"
                           : *text == '>' ? "&gt;"
                                          : "\\\\");
        else
            buf_putc(&out, *text);
    }
    return buf_take(&out);
}

struct notification {
    struct capture capture;
    const char *id;
};

/* On SIGINT, notify-send takes its notice off the screen and ends. */
static bool withdraw_if_decided(void *context, UNUSED bool woken)
{
    struct notification *notification = context;
    if (!is_pending(notification->id))
        kill(notification->capture.pid, SIGINT);
    return true;
}

/* False when notify-send failed, as those before 0.7.10 do when given buttons. */
static bool notify(const char *const *argv, const char *id)
{
    struct notification shown = {
        {.keep_last = 16, .errors_apart = true, .goes_on = withdraw_if_decided, .context = &shown},
        id};
    bool ran = capture_run(&shown.capture, argv, NULL);
    const char *answer = capture_last_line(&shown.capture);
    if (str_eq(answer, "approve") || str_eq(answer, "deny"))
        json_decref(order_log_decide(id, str_eq(answer, "approve"), "desktop", NULL));
    capture_free(&shown.capture);
    return ran && (shown.capture.status == 0 || !is_pending(id));
}

static void *show_on_desktop(void *context)
{
    AUTO_JSON json_t *notice = context;
    const char *id = json_get_text(notice, "id"), *shown = json_get_text(notice, "shown");
    AUTO_FREE char *program = fs_find_program("notify-send"), *whole = desktop_text(shown);
    AUTO_FREE char *title = xasprintf("hacoo: approve %s?", id);
    AUTO_FREE char *life = xasprintf(
        "--expire-time=%.0f", (json_get_number(notice, "expires_at", 0) - clock_wall()) * 1000);
    const char *const with_buttons[] = {
        program, "--action=deny=Refuse", "--action=approve=Approve", life, "--", title, whole,
        NULL};
    const char *const plain[] = {program, "--", title, "Read it with 'hacoo device pending'.",
                                 NULL};
    if (program && (strlen(shown) > LONGEST_WHOLE_NOTICE || !notify(with_buttons, id)))
        notify(plain, id);
    return NULL;
}

void ask_on_desktop(const json_t *notice)
{
    if (str_empty(getenv("DBUS_SESSION_BUS_ADDRESS")))
        return;
    pthread_t thread;
    json_t *copy = json_deep_copy(notice);
    if (pthread_create(&thread, NULL, show_on_desktop, copy) == 0)
        pthread_detach(thread);
    else
        json_decref(copy);
}
