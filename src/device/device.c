#include "device/device.h"

#include "adapter/adapter.h"
#include "base/clock.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/str.h"
#include "device/ask.h"
#include "device/identity.h"
#include "device/order_log.h"
#include "device/order_queue.h"
#include "device/server_link.h"
#include "device/shares.h"
#include "wire/device_invite.h"
#include "wire/device_key.h"
#include "wire/url.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* A decision is a file that another process writes, so it is looked for while one is awaited. */
#define DECISION_CHECK_MS 50
#define STOP_PATIENCE_SECONDS 5

json_t *device_join(const char *invitation, const json_t *folders, struct error *err)
{
    AUTO_JSON json_t *invite = device_invite_read(invitation, err);
    AUTO_JSON json_t *shares = invite ? shares_check(folders, err) : NULL;
    if (!shares || !identity_claim(err))
        return NULL;
    AUTO_FREE char *key = device_key_new();
    AUTO_JSON json_t *identity = json_make("{ss sO}", "key", key, "shares", shares);
    json_copy_members(identity, invite, "address", "server_key", NULL);
    AUTO_JSON json_t *welcome = server_link_enrol(identity, json_get_text(invite, "secret"), err);
    if (!welcome)
        return NULL;
    AUTO_URL(url, json_get_text(invite, "address"));
    AUTO_JSON json_t *joined = json_make("{so}", "server", json_from_text(url.authority));
    json_copy_members(identity, welcome, "agentId", "userId", "personaId", NULL);
    json_copy_members(joined, identity, "agentId", "userId", "personaId", "shares", NULL);
    /* What an earlier membership left waiting is not for this one to run. */
    AUTO_JSON json_t *left = order_log_open_ids();
    JSON_EACH(id, left) {
        order_log_add(json_string_value(id), "result", json_make("{ss}", "status", "interrupted"),
                      NULL);
        order_log_close(json_string_value(id));
    }
    return identity_save(identity, err) ? TAKE(joined) : NULL;
}

/* False when the server has shut the device out. */
static bool take_messages(struct mailbox *inbox, struct error *err)
{
    AUTO_JSON json_t *messages = mailbox_empty(inbox);
    JSON_EACH(message, messages) {
        const char *type = json_get_text(message, "type");
        if (str_eq(type, "command") || str_eq(type, "launch"))
            order_queue_receive(message);
        else if (str_eq(type, "cancel"))
            order_queue_cancel(json_get_text(message, "id"), "it was cancelled");
        else if (str_eq(type, "stored"))
            order_log_trim(json_get_text_or(message, "id", ""));
        else if (str_eq(type, "welcome"))
            order_queue_cancel_others(json_get(message, "open"), "it was cancelled");
        else if (str_eq(type, "error"))
            return FAIL(err, E_DENIED, "%s", json_get_text(message, "message"));
    }
    return true;
}

static void take_results(struct mailbox *ended)
{
    AUTO_JSON json_t *results = mailbox_empty(ended);
    JSON_EACH(result, results)
        order_queue_take_result(result);
}

static int catch_stop_signals(void)
{
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) /* unless under nohup */
        sigaddset(&stops, SIGHUP);
    sigprocmask(SIG_BLOCK, &stops, NULL);
    signal(SIGPIPE, SIG_IGN);
    return signalfd(-1, &stops, SFD_CLOEXEC);
}

static bool serve(int stops, struct mailbox *inbox, struct mailbox *ended, struct error *err)
{
    for (bool answered = false;;) {
        take_results(ended);
        if (!take_messages(inbox, err))
            return false;
        ask_on_terminal(answered);
        bool waiting = order_queue_tend();
        struct pollfd fds[] = {{stops, POLLIN},
                               {ask_terminal_fd(), POLLIN},
                               {mailbox_fd(inbox), POLLIN},
                               {mailbox_fd(ended), POLLIN}};
        poll(fds, COUNT(fds), waiting ? DECISION_CHECK_MS : -1);
        if (fds[0].revents)
            return true;
        answered = fds[1].revents;
    }
}

bool device_run(struct error *err)
{
    static struct mailbox *inbox, *ended;
    AUTO_CLOSE int stops = catch_stop_signals();
    AUTO_JSON json_t *identity = identity_load(err);
    AUTO_JSON json_t *shares = identity ? shares_check(json_get(identity, "shares"), err) : NULL;
    if (!shares || !config_load(err) || !identity_claim(err))
        return false;
    if (!json_equal(shares, json_get(identity, "shares")))
        return FAIL(err, E_DENIED, "a shared folder has become a link; put it back, or join again");
    shares_drop_from_path(shares);
    adapter_load_all();
    AUTO_FREE char *work = identity_path("work");
    fs_remove_tree(work);
    inbox = mailbox_new();
    ended = mailbox_new();
    if (!server_link_open(identity, inbox, err))
        return false;
    order_queue_open(identity, ended);
    bool stopped = serve(stops, inbox, ended, err);
    order_queue_cancel_others(NULL,
                              stopped ? "the device's owner stopped it" : "the device was revoked");
    while (!order_queue_is_empty()) {
        poll(&(struct pollfd){mailbox_fd(ended), POLLIN}, 1, -1);
        take_results(ended);
    }
    server_link_close();
    return stopped;
}

bool device_stop(void)
{
    struct process holder = identity_holder();
    if (!holder.pid)
        return false;
    process_kill(holder, SIGTERM);
    process_kill(holder, SIGCONT);
    /* Every sandbox and keeper dies with it, so even the hard way leaves nothing. */
    for (double began = clock_steady(); process_alive(holder); usleep(2000))
        if (clock_steady() - began > STOP_PATIENCE_SECONDS)
            process_kill(holder, SIGKILL);
    return true;
}
