#include "keeper/transfer.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/str.h"
#include "keeper/archive.h"
#include "keeper/kept.h"
#include "keeper/remote_home.h"
#include "sandbox/limits.h"
#include "wire/frame.h"
#include "wire/link.h"

#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

#define LOG_SECONDS 0.2
/* A scheduler signals the tool a moment before its keeper, and has the better word on why. */
#define SIGNAL_SECONDS 0.25

struct parcel {
    const char *kind; /* "log", "saved", "input" or "kept"; NULL for what is fetched */
    char *name, *path;
    off_t offset;
    bool growing, is_last_piece;
    struct archive *archive; /* while it is packed or unpacked */
    json_t *entry;           /* the history's step, or the member of `left_out`, that names it */
    const char *destination; /* of an input that is fetched */
    struct error *failure;
    struct parcel *next;
};

struct transfer {
    const json_t *launch_info;
    struct parcel *parcels; /* the first is on its way */
    char *asked;            /* the name in the request that awaits its answer */
    json_t *result;
    double rest_until;
};

static struct parcel *new_parcel(const char *kind, const char *name, char *path)
{
    struct parcel *parcel = NEW(struct parcel);
    *parcel = (struct parcel){kind, xstrdup(name), path};
    return parcel;
}

static void drop_first(struct transfer *transfer)
{
    AUTO_FREE struct parcel *parcel = transfer->parcels;
    transfer->parcels = parcel->next;
    if (parcel->archive)
        archive_end(parcel->archive, NULL);
    fs_remove_tree(parcel->path);
    json_decref(parcel->entry);
    free(parcel->name);
    free(parcel->path);
}

static void forget_op(struct transfer *transfer)
{
    while (transfer->parcels)
        drop_first(transfer);
    json_decref(TAKE(transfer->result));
    transfer->rest_until = 0;
}

struct transfer *transfer_new(const json_t *launch_info)
{
    struct transfer *transfer = NEW(struct transfer);
    transfer->launch_info = launch_info;
    return transfer;
}

void transfer_free(struct transfer *transfer)
{
    if (!transfer)
        return;
    forget_op(transfer);
    free(transfer->asked);
    free(transfer);
}

static void put_error(json_t *result, const char *format, const char *detail)
{
    AUTO_ERROR(err);
    error_set(&err, E_BACKEND_ERROR, format, detail);
    json_object_del(result, "data");
    json_put(result, "error", json_from_error(&err));
}

static void fail_first(struct transfer *transfer, const char *reason)
{
    const struct parcel *parcel = transfer->parcels;
    if (!parcel->kind) {
        error_set(parcel->failure, E_INSTANCE_LOST, "its saved state cannot be fetched: %s",
                  reason);
    } else if (str_eq(parcel->kind, "saved")) {
        json_object_del(parcel->entry, "saved");
        json_object_del(json_get(transfer->result, "step"), "saved");
        put_error(transfer->result, "the saved state did not reach the server: %s", reason);
    } else if (parcel->entry) {
        json_object_del(parcel->entry, "kept_as");
        json_put(parcel->entry, "reason",
                 json_format("it is too large for the answer and could not be kept: %s", reason));
    }
    drop_first(transfer);
}

static const json_t *archive_limits(const struct transfer *transfer)
{
    return json_get(transfer->launch_info, "archive_limits");
}

static char *unpacking_folder(const struct parcel *parcel)
{
    return fs_join(parcel->path, "unpacked");
}

void transfer_begin_op(struct transfer *transfer, const json_t *op)
{
    forget_op(transfer);
    const char *id = json_get_text(op, "id");
    AUTO_FREE char *file =
        xasprintf("%s.log", str_eq(json_get_text(op, "executor"), "job") ? "job" : id);
    transfer->parcels =
        new_parcel("log", id, remote_home_path(transfer->launch_info, "logs", file));
    transfer->parcels->growing = true;
}

/* An empty file of this name marks a saved state that the server has. */
static char *receipt_path(const struct transfer *transfer, const char *name)
{
    return remote_home_path(transfer->launch_info, "transit", name);
}

static char *transit_path(const struct transfer *transfer)
{
    AUTO_FREE char *name = random_id("parcel-", 16);
    return remote_home_path(transfer->launch_info, "transit", name);
}

static void add_saved_state(struct transfer *transfer, json_t *step)
{
    const char *name = basename(json_get_text_or(step, "saved", ""));
    AUTO_FREE char *receipt = receipt_path(transfer, name);
    AUTO_FREE char *state = remote_home_path(transfer->launch_info, "state", NULL);
    if (!str_is_name(name) || fs_exists(receipt))
        return;
    struct parcel *parcel = new_parcel("saved", name, transit_path(transfer));
    parcel->entry = json_incref(step);
    parcel->archive = archive_pack(parcel->path, state, name, archive_limits(transfer));
    LL_APPEND(transfer->parcels, parcel);
}

/* The server ends the sending of one that it has at its first piece. */
static void add_inputs(struct transfer *transfer, const json_t *step)
{
    AUTO_FREE char *folder = remote_home_path(transfer->launch_info, "inputs", "own");
    JSON_EACH_PAIR(path, node, json_get(step, "files")) {
        const char *hash = json_get_text(node, "hash");
        if (!kept_is_hash(hash) || json_get_flag(node, "stays"))
            continue;
        AUTO_FREE char *copy = fs_join(folder, hash), *outgoing = transit_path(transfer);
        if (link(copy, outgoing) != 0)
            continue;
        struct parcel *parcel = new_parcel("input", hash, TAKE(outgoing));
        LL_APPEND(transfer->parcels, parcel);
    }
}

static void add_kept_files(struct transfer *transfer)
{
    JSON_EACH(entry, json_get(json_get(transfer->result, "data"), "left_out")) {
        const char *name = basename(json_get_text_or(entry, "kept_as", ""));
        if (!*name || *name == '.')
            continue;
        struct parcel *parcel =
            new_parcel("kept", name, remote_home_path(transfer->launch_info, "kept", name));
        parcel->entry = json_incref(entry);
        LL_APPEND(transfer->parcels, parcel);
    }
}

/* The server would end a keeper for a message that is past its limits. */
static json_t *within_limits(const struct transfer *transfer, const json_t *result,
                             size_t max_bytes)
{
    AUTO_ERROR(err);
    AUTO_FREE char *text = remote_home_adapt_result(transfer->launch_info, result);
    size_t length = strlen(text);
    json_t *adapted = length < max_bytes ? frame_parse_message(text, length, &err) : NULL;
    if (adapted)
        return adapted;
    adapted = json_object();
    json_copy_members(adapted, result, "type", "id", "head", "logged", NULL);
    json_put(adapted, "step", json_deep_copy(json_get(result, "step")));
    put_error(adapted, "the call has run, but its answer cannot be sent (%s); ask for less",
              err.message ?: "it is too large");
    return adapted;
}

json_t *transfer_end_op(struct transfer *transfer, json_t *result, size_t max_bytes)
{
    transfer->result = within_limits(transfer, result, max_bytes);
    bool maybe_signalled =
        json_get_integer(json_get(result, "data"), "signal", 0) ||
        str_eq(json_get_text(json_get(result, "error"), "code"), error_code_name(E_BACKEND_ERROR));
    transfer->rest_until = maybe_signalled ? clock_steady() + SIGNAL_SECONDS : 0;
    if (transfer->parcels)
        transfer->parcels->growing = false;
    if (json_get(result, "head"))
        add_inputs(transfer, json_get(result, "step"));
    add_saved_state(transfer, json_get(result, "step"));
    if (json_get(json_get(transfer->result, "data"), "output_files"))
        add_kept_files(transfer);
    return json_incref(transfer->result);
}

bool transfer_is_busy(const struct transfer *transfer)
{
    return transfer->parcels && !transfer->parcels->growing;
}

bool transfer_holds(const char *saved)
{
    /* The tool may have put a link there, and what that leads to is not for the server to learn. */
    return lstat(saved, &(struct stat){0}) == 0;
}

void transfer_fetch(struct transfer *transfer, const char *name, const char *destination,
                    struct error *err)
{
    struct parcel *parcel = new_parcel(NULL, name, transit_path(transfer));
    parcel->destination = destination;
    parcel->failure = err;
    AUTO_FREE char *into = unpacking_folder(parcel);
    fs_make_folders(into, 0700, NULL);
    LL_PREPEND(transfer->parcels, parcel);
}

bool transfer_is_fetching(const struct transfer *transfer)
{
    return transfer->parcels && !transfer->parcels->kind;
}

void transfer_stop_fetching(struct transfer *transfer)
{
    if (transfer_is_fetching(transfer))
        drop_first(transfer);
}

static void deliver_first(struct transfer *transfer)
{
    const struct parcel *parcel = transfer->parcels;
    AUTO_FREE char *receipt = receipt_path(transfer, parcel->name);
    if (!parcel->kind || str_eq(parcel->kind, "saved"))
        fs_replace(receipt, "", 0, 0600, NULL);
    drop_first(transfer);
}

/* It was unpacked where no tool can lay links in its way. */
static void install_fetched(struct transfer *transfer)
{
    const struct parcel *parcel = transfer->parcels;
    AUTO_FREE char *into = unpacking_folder(parcel), *unpacked = fs_join(into, parcel->name);
    AUTO_FREE char *wanted = remote_home_path(transfer->launch_info, "state", parcel->name);
    if (rename(unpacked, wanted) == 0 || transfer_holds(wanted))
        deliver_first(transfer);
    else
        fail_first(transfer, "the archive does not hold it");
}

static bool await_archive(struct transfer *transfer)
{
    struct parcel *parcel = transfer->parcels;
    AUTO_ERROR(err);
    if (!archive_is_done(parcel->archive))
        return false;
    if (!archive_end(TAKE(parcel->archive), &err))
        fail_first(transfer, err.message);
    else if (!parcel->kind)
        install_fetched(transfer);
    return true;
}

/* NULL when there is nothing to send, for now or for good. */
static json_t *next_piece(struct transfer *transfer)
{
    struct parcel *parcel = transfer->parcels;
    bool is_log = str_eq(parcel->kind, "log");
    AUTO_CLOSE int fd = open(parcel->path, O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *bytes = xmalloc(LINK_PIECE_BYTES);
    ssize_t got = fd < 0 ? -1 : pread(fd, bytes, LINK_PIECE_BYTES, parcel->offset);
    if (parcel->growing && got < LINK_PIECE_BYTES)
        transfer->rest_until = clock_steady() + LOG_SECONDS;
    if (got < 0 || (is_log && !got)) {
        if (!parcel->growing)
            fail_first(transfer, "it cannot be read");
        return NULL;
    }
    parcel->is_last_piece = !parcel->growing && got < LINK_PIECE_BYTES;
    AUTO_BUF(base64);
    str_add_base64(&base64, bytes, (size_t)got);
    return json_make("{ss ss so sb}", "type", "put", "kind", parcel->kind, "data",
                     json_stringn_nocheck(buf_text(&base64), base64.length), "last",
                     parcel->is_last_piece);
}

json_t *transfer_next(struct transfer *transfer)
{
    for (const struct parcel *parcel; !transfer->asked && (parcel = transfer->parcels);) {
        if (parcel->archive && !await_archive(transfer))
            return NULL;
        if (parcel != transfer->parcels)
            continue;
        if (parcel->kind && clock_steady() < transfer->rest_until)
            return NULL;
        json_t *request = parcel->kind ? next_piece(transfer) : json_make("{ss}", "type", "get");
        if (!request)
            continue;
        json_put_text(request, "name", parcel->name);
        json_put(request, "offset", json_integer(parcel->offset));
        transfer->asked = xstrdup(parcel->name);
        return request;
    }
    return NULL;
}

static void take_piece(struct transfer *transfer, const json_t *moved)
{
    struct parcel *parcel = transfer->parcels;
    const json_t *data = json_get(moved, "data");
    AUTO_FREE char *archive = fs_join(parcel->path, "archive"), *into = unpacking_folder(parcel);
    AUTO_CLOSE int fd = open(archive, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    AUTO_BUF(bytes);
    if (!str_add_unbase64(&bytes, json_string_value(data), json_string_length(data)) ||
        !fs_write_all(fd, buf_text(&bytes), bytes.length)) {
        fail_first(transfer, "it cannot be written; is there room in TMPDIR?");
        return;
    }
    parcel->offset += (off_t)bytes.length;
    const json_t *limits = archive_limits(transfer);
    if ((double)parcel->offset > json_get_number(limits, "disk_gb", INFINITY) * LIMITS_GB)
        fail_first(transfer, ARCHIVE_TOO_LARGE);
    else if (!json_get_flag(moved, "last"))
        return;
    else if (!parcel->destination)
        parcel->archive = archive_unpack(archive, into, parcel->name, limits);
    else if (rename(archive, parcel->destination) == 0)
        drop_first(transfer);
    else
        fail_first(transfer, "it cannot be put in place");
}

void transfer_take_answer(struct transfer *transfer, const json_t *moved)
{
    AUTO_FREE char *asked = TAKE(transfer->asked);
    struct parcel *parcel = transfer->parcels;
    /* A piece of a log that is overtaken by a fetch is simply sent again. */
    if (!parcel || !str_eq(asked, parcel->name) || json_get_flag(moved, "busy"))
        return;
    off_t size = json_get_integer(moved, "size", 0);
    if (json_get(moved, "error"))
        fail_first(transfer, json_get_text_or(moved, "error", ""));
    else if (!parcel->kind)
        take_piece(transfer, moved);
    else if (parcel->is_last_piece && size >= parcel->offset)
        deliver_first(transfer);
    else
        parcel->offset = size;
}

void transfer_reconnected(struct transfer *transfer)
{
    free(TAKE(transfer->asked));
}
