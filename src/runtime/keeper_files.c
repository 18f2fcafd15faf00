/* The files of a remote keeper. A piece names its offset, so one that is sent again changes
 * nothing. The server chooses every path, and a saved state stays an archive that it never opens.
 */
#include "base/config.h"
#include "base/fs.h"
#include "base/loop.h"
#include "base/str.h"
#include "keeper/kept.h"
#include "runtime/keeper.h"
#include "runtime/keeper_internal.h"
#include "runtime/task.h"
#include "sandbox/limits.h"
#include "server/folders.h"
#include "wire/link.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

SETTINGS("max_transfer_gb: {type: number, minimum: 0, default: 64}")

#define LOG_NOTICE_BYTES 4096

struct move {
    char *keeper_id;
    struct peer *peer;
    json_t *request, *answer, *account;
    char *path;
    char *partial; /* where it grows until it is whole; NULL for a log, which is read meanwhile */
    char *kept;    /* for an input, the folder of copies */
    struct error err;
};

/* Users share equal copies, so one is named by what the server finds in it. */
static bool complete_input(const struct move *move)
{
    struct digest hash;
    AUTO_CLOSE int fd = open(move->partial, O_RDONLY | O_CLOEXEC);
    unlink(move->partial);
    AUTO_JSON json_t *hashes =
        kept_add(move->kept, fd, &hash, NULL, NULL) ? json_make("{sb}", hash.hex, true) : NULL;
    return hashes && kept_settle(move->kept, hashes);
}

static bool has_input(struct move *move)
{
    struct stat status;
    if (!move->kept || !kept_make_folder(move->kept, NULL) ||
        !kept_claim(move->kept, basename(move->path)) || stat(move->path, &status) != 0)
        return false;
    json_put(move->answer, "size", json_integer(status.st_size));
    return true;
}

static bool complete(const struct move *move, int fd)
{
    if (move->kept)
        return complete_input(move);
    return fchown(fd, (uid_t)json_get_integer(move->account, "uid", -1),
                  (gid_t)json_get_integer(move->account, "gid", -1)) == 0 &&
           fsync(fd) == 0 && rename(move->partial, move->path) == 0;
}

static void put(void *context)
{
    struct move *move = context;
    const json_t *data = json_get(move->request, "data");
    off_t offset = json_get_integer(move->request, "offset", 0);
    AUTO_BUF(bytes);
    if (has_input(move))
        return;
    if (!str_add_unbase64(&bytes, json_string_value(data), json_string_length(data))) {
        error_set(&move->err, E_PROTOCOL_ERROR, "the piece is not base64");
        return;
    }
    AUTO_CLOSE int fd =
        open(move->partial ?: move->path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    if (fd >= 0 && offset > size)
        json_put(move->answer, "size", json_integer(size));
    else if (fd >= 0 && ftruncate(fd, offset) == 0 && lseek(fd, offset, SEEK_SET) == offset &&
             fs_write_all(fd, buf_text(&bytes), bytes.length) &&
             (!move->partial || !json_get_flag(move->request, "last") || complete(move, fd)))
        json_put(move->answer, "size", json_integer(offset + (off_t)bytes.length));
    else
        error_set(&move->err, E_GATEWAY_ERROR, "the server cannot store it: %m");
}

static void get(void *context)
{
    struct move *move = context;
    off_t offset = json_get_integer(move->request, "offset", 0);
    AUTO_FREE char *bytes = xmalloc(LINK_PIECE_BYTES);
    AUTO_CLOSE int fd = open(move->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    ssize_t got = fd < 0 ? -1 : pread(fd, bytes, LINK_PIECE_BYTES, offset);
    if (got < 0) {
        error_set(&move->err, E_NOT_FOUND, "the server cannot read it: %m");
        return;
    }
    AUTO_BUF(base64);
    str_add_base64(&base64, bytes, (size_t)got);
    json_put(move->answer, "data", json_stringn_nocheck(buf_text(&base64), base64.length));
    json_put(move->answer, "size", json_integer(offset + got));
    json_put(move->answer, "last", json_boolean(got < LINK_PIECE_BYTES));
}

static void answer(void *context)
{
    AUTO_FREE struct move *move = context;
    if (move->err.code)
        json_put_text(move->answer, "error", move->err.message);
    peer_send(move->peer, move->answer);
    peer_release(move->peer);
    struct keeper *keeper = move->keeper_id ? keeper_find(move->keeper_id) : NULL;
    if (keeper)
        keeper->moves_file = false;
    json_decref(move->request);
    json_decref(move->answer);
    json_decref(move->account);
    error_clear(&move->err);
    free(move->keeper_id);
    free(move->path);
    free(move->partial);
    free(move->kept);
}

static bool choose_path(const struct keeper *keeper, struct move *move)
{
    AUTO_JSON json_t *work = keeper->handlers->describe(keeper->context, false);
    const char *kind = json_get_text_or(move->request, "kind", "saved");
    const char *name = json_get_text(move->request, "name"), *owner = json_get_text(work, "owner");
    const char *state = json_get_text(work, "state_folder"), *job = json_get_text(work, "folder");
    AUTO_FREE char *prefix = xasprintf("%s-", keeper->op_id ?: "");
    if (str_eq(kind, "log") && str_eq(name, keeper->op_id)) {
        move->path = task_log_path(name);
    } else if (state && kept_is_hash(name)) {
        move->kept = xstrdup(json_get_text(work, "kept_folder"));
        move->path = fs_join(move->kept, name);
        move->partial = xasprintf("%s/" KEPT_PASSING "%s-%s", move->kept, keeper->id, name);
    } else if (str_eq(kind, "saved") && state && str_is_name(name)) {
        move->path = xasprintf("%s/%s.tar", state, name);
        move->partial = xasprintf("%s.part", move->path);
    } else if (str_eq(kind, "kept") && job && str_starts(name, prefix) &&
               fs_make_folders(job, 0700, NULL)) {
        AUTO_FREE char *workspace = folders_workspace(owner);
        move->path = fs_join(workspace, name);
        move->partial = fs_join(job, name);
        move->account = folders_account(owner, NULL);
    }
    return move->path || FAIL(&move->err, E_DENIED, "it is no file of this keeper's present task");
}

static bool has_room(struct keeper *keeper, struct move *move)
{
    double bytes = (double)json_string_length(json_get(move->request, "data")) * 3 / 4;
    double end = json_get_number(move->request, "offset", 0) + bytes;
    if (!move->partial)
        return end <= json_get_number(config(), "max_log_gb", 0) * LIMITS_GB + LOG_NOTICE_BYTES ||
               FAIL(&move->err, E_QUOTA_EXCEEDED, "it is over the setting max_log_gb");
    /* Even an empty file takes room. */
    keeper->shipped += bytes + LOG_NOTICE_BYTES;
    return keeper->shipped <= json_get_number(config(), "max_transfer_gb", 0) * LIMITS_GB ||
           FAIL(&move->err, E_QUOTA_EXCEEDED, "it is over the setting max_transfer_gb");
}

void keeper_move_file(struct keeper *keeper, json_t *message)
{
    /* One thread, so that a piece from a broken connection lands before the next one's. */
    static struct worker *mover;
    if (!mover)
        mover = worker_new(1);
    bool puts = str_eq(json_get_text(message, "type"), "put");
    if (!puts)
        json_object_del(message, "kind");
    struct move *move = NEW(struct move);
    *move =
        (struct move){NULL, peer_hold(keeper->peer), json_copy(message),
                      json_make("{ss sO sO}", "type", "moved", "name", json_get(message, "name"),
                                "size", json_get(message, "offset"))};
    if (keeper->moves_file)
        json_put(move->answer, "busy", json_true());
    if (keeper->moves_file || !choose_path(keeper, move) || (puts && !has_room(keeper, move))) {
        answer(move);
        return;
    }
    keeper->moves_file = true;
    move->keeper_id = xstrdup(keeper->id);
    worker_run(mover, puts ? put : get, answer, move);
}
