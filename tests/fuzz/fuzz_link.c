/* What keepers, devices and their server say to each other. The input is taken whole as an
 * invitation, as a handshake and as a WebSocket's bytes, and line by line as messages. */
#include "adapter/adapter.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/str.h"
#include "device/command.h"
#include "device/launch.h"
#include "device/notice.h"
#include "keeper/remote_home.h"
#include "keeper/uplink.h"
#include "runtime/keeper_internal.h"
#include "wire/device_invite.h"
#include "wire/device_key.h"
#include "wire/frame.h"
#include "wire/socket.h"
#include "wire/url.h"
#include "wire/websocket.h"

#include <event2/http.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/socket.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

/* The server's own settings are not linked in. */
SETTINGS("idle_timeout_s: {type: number, default: 1800}")

#define HANDSHAKE_KEY "aGFjb28ncyBmdXp6aW5nIQ=="
#define MESSAGE_LIMIT 1000

static char folder[] = "/tmp/hacoo-fuzz-XXXXXX";
static char *share, *address;
static json_t *identity;
static int listener;

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void remove_folder(void)
{
    fs_remove_tree(folder);
}

int LLVMFuzzerInitialize(UNUSED int *argc, UNUSED char ***argv)
{
    signal(SIGPIPE, SIG_IGN);
    require(mkdtemp(folder) && atexit(remove_folder) == 0);
    AUTO_FREE char *home = fs_join(folder, "home");
    setenv("HACOO_HOME", home, 1);
    setenv("TMPDIR", folder, 1);
    share = fs_join(folder, "share");
    address = xasprintf("unix:%s/server", folder);
    listener = socket_listen(address, NULL);
    require(listener >= 0 && fs_make_folders(share, 0700, NULL) && config_load(NULL));
    adapter_load_all();
    identity = json_make("{ss s[s]}", "address", "ws://127.0.0.1:1/agent", "shares", share);
    return 0;
}

static void read_invitation(const char *text)
{
    AUTO_JSON json_t *invite = device_invite_read(text, NULL);
    AUTO_URL(url, json_get_text_or(invite, "address", text));
    require(strstr(url.authority, url.host));
    if (!invite)
        return;
    AUTO_FREE char *written = device_invite_write(invite);
    AUTO_JSON json_t *again = device_invite_read(written, NULL);
    require(json_equal(json_get(invite, "secret"), json_get(again, "secret")));
    require(!device_key_verify(json_get_text(invite, "server_key"), "nonce",
                               json_get_text(invite, "secret")));
}

static void shake_hands(const struct buf *input)
{
    require(websocket_read_answer(input, HANDSHAKE_KEY, NULL) <= (ssize_t)input->length);
    struct evhttp_request *request = evhttp_request_new(NULL, NULL);
    AUTO_FREE char *copy = xstrdup(buf_text(input));
    for (char *rest = copy, *value; (value = strsep(&rest, "\r\n"));) {
        const char *name = strsep(&value, ":");
        if (value)
            evhttp_add_header(evhttp_request_get_input_headers(request), name, str_trim(value));
    }
    AUTO_BUF(answer);
    /* A refusal frees a request that has no connection. */
    if (websocket_answer(request, &answer))
        evhttp_request_free(request);
}

/* The frames must be whole and within the limit, however the bytes arrive. */
static void unwrap(const struct buf *input, bool is_client)
{
    struct websocket *websocket = websocket_new(is_client, MESSAGE_LIMIT);
    AUTO_BUF(frames);
    AUTO_BUF(reply);
    size_t half = input->length / 2;
    if (websocket_receive(websocket, buf_text(input), half, &frames, &reply))
        websocket_receive(websocket, buf_text(input) + half, input->length - half, &frames, &reply);
    websocket_free(websocket);
    for (size_t at = 0, length; at < frames.length; at += length) {
        length = frame_length(frames.data + at);
        at += FRAME_HEADER_BYTES;
        require(length <= MESSAGE_LIMIT && at + length <= frames.length);
        json_decref(frame_parse_message(frames.data + at, length, NULL));
    }
}

static void hear_as_server(const json_t *message)
{
    AUTO_ERROR(err);
    AUTO_JSON json_t *copy = json_deep_copy(message);
    bool names_file =
        keeper_vet(copy, &err) && json_get(copy, "offset") &&
        (str_eq(json_get_text(copy, "type"), "put") || str_eq(json_get_text(copy, "type"), "get"));
    require(!names_file || !strchr(json_get_text(copy, "name"), '/'));
}

/* Gives a keeper's launch info, if the message asks for one that the owner could approve. */
static json_t *hear_as_device(const json_t *message)
{
    const char *type = json_get_text(message, "type");
    AUTO_ERROR(err);
    AUTO_JSON json_t *copy = json_deep_copy(message), *order = NULL;
    json_t *launch_info = NULL;
    if (str_eq(type, "command"))
        order = command_order(copy, json_get(identity, "shares"), &err);
    else if (str_eq(type, "launch") && str_is_name(json_get_text(message, "id")))
        order = launch_order(copy, identity, &launch_info, &err);
    if (!order)
        return NULL;
    JSON_EACH(path, json_get(order, "writable"))
        require(fs_is_within(json_string_value(path), share));
    AUTO_JSON json_t *notice = notice_of(order);
    for (const char *at = json_get_text(notice, "shown"); *at; at++)
        require(*at == '\n' || (unsigned char)*at >= ' ');
    return launch_info;
}

static int await_keeper(struct uplink *uplink)
{
    for (; uplink_fd(uplink) < 0; sched_yield())
        uplink_tend(uplink, false);
    return accept4(listener, NULL, NULL, SOCK_NONBLOCK);
}

/* No tool runs: each op is answered with its own `data`. */
static void hear_as_keeper(json_t *launch_info, const struct buf *frames)
{
    json_put_text(launch_info, "address", address);
    json_put(launch_info, "patience", json_integer(60));
    require(remote_home_open(launch_info, NULL));
    struct uplink *uplink = uplink_new(launch_info, true);
    AUTO_CLOSE int server = await_keeper(uplink);
    for (size_t at = 0, length; at < frames->length && uplink_fd(uplink) >= 0; at += length) {
        length = FRAME_HEADER_BYTES + frame_length(frames->data + at);
        fs_write_all(server, frames->data + at, length);
        uplink_tend(uplink, poll(&(struct pollfd){uplink_fd(uplink), POLLIN}, 1, 0) > 0);
        const json_t *op = uplink_begin(uplink);
        AUTO_JSON json_t *result = json_object();
        json_copy_members(result, op, "data", NULL);
        if (op)
            uplink_finish(uplink, result);
        for (char said[4096]; read(server, said, sizeof said) > 0;) {
        }
    }
    uplink_free(uplink);
    remote_home_close(launch_info);
}

static void hear_lines(const struct buf *input)
{
    AUTO_FREE char *copy = xstrdup(buf_text(input));
    AUTO_JSON json_t *launch_info = NULL;
    AUTO_BUF(frames);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        AUTO_JSON json_t *message = frame_parse_message(line, strlen(line), NULL);
        if (!message)
            continue;
        hear_as_server(message);
        if (!launch_info)
            launch_info = hear_as_device(message);
        frame_write(&frames, message);
    }
    if (!launch_info)
        launch_info = json_make("{ss ss}", "id", "keep-1", "credential", "once");
    if (strstr(buf_text(input), "welcome") && frames.length)
        hear_as_keeper(launch_info, &frames);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUF(input);
    buf_add(&input, data, size);
    read_invitation(buf_text(&input));
    shake_hands(&input);
    unwrap(&input, true);
    unwrap(&input, false);
    hear_lines(&input);
    return 0;
}

/* Puts an odd value in the place of a member's. Changed bytes alone seldom leave JSON whole. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    static const char *const odd[] = {"null", "true",   "0",        "-1", "1e300",
                                      "\"\"", "\"..\"", "\"/\"",    "[]", "[null]",
                                      "[{}]", "{}",     "{\"a\":1}"};
    size_t from = size ? (size_t)rand_r(&seed) % size : 0;
    const char *text = (char *)data, *colon = memmem(text + from, size - from, "\":", 2);
    size_t start = colon ? (size_t)(colon - text) + 2 : size;
    json_error_t read;
    AUTO_JSON json_t *old =
        json_loadb(text + start, size - start, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &read);
    if (!old || rand_r(&seed) % 2)
        return LLVMFuzzerMutate(data, size, room);
    size_t end = start + (size_t)read.position;
    AUTO_BUF(changed);
    buf_add(&changed, text, start);
    buf_puts(&changed, odd[(size_t)rand_r(&seed) % COUNT(odd)]);
    buf_add(&changed, text + end, size - end);
    size = changed.length < room ? changed.length : room;
    memcpy(data, changed.data, size);
    return size;
}
