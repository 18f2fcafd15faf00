#include "sandbox/engine.h"

#include "base/fs.h"
#include "base/process.h"
#include "base/str.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <sys/socket.h>
#include <unistd.h>

json_t *engine_identity_files(const struct engine_request *request, uid_t own_uid, gid_t own_gid)
{
    const json_t *account = request->spec->account;
    struct passwd record, *found = NULL;
    char room[4096];
    getpwuid_r(json_get_integer(account, "uid", getuid()), &record, room, sizeof room, &found);
    const char *name = found ? found->pw_name : "hacoo";
    uid_t uid = json_get_integer(account, "uid", own_uid);
    gid_t gid = json_get_integer(account, "gid", own_gid);
    json_t *files = json_make("{so so}", "/etc/passwd",
                              json_format("%s:x:%u:%u::/tmp:/bin/sh\n", name, uid, gid),
                              "/etc/group", json_format("%s:x:%u:\n", name, gid));
    if (request->hosts)
        json_put_text(files, "/etc/hosts", request->hosts);
    return files;
}

pid_t engine_spawn(const json_t *words, char *const *env, const int streams[3],
                   const json_t *passed, struct error *err)
{
    AUTO_FREE const char **argv = json_to_words(words);
    int count = 3 + (int)json_array_size(passed);
    AUTO_FREE int *fds = xcalloc(count, sizeof *fds);
    bool copied = true;
    for (int place = 0; place < count; place++) {
        int fd =
            place < 3 ? streams[place] : (int)json_integer_value(json_array_get(passed, place - 3));
        fds[place] = fcntl(fd, F_DUPFD_CLOEXEC, count);
        copied &= fds[place] >= 0 || (place < 3 && fd < 0);
    }
    pid_t pid = copied ? process_spawn_with(argv, env, fds, count, err) : -1;
    if (!copied)
        error_set(err, E_GATEWAY_ERROR, "out of file descriptors; raise `ulimit -n`");
    for (int place = 0; place < count; place++)
        mem_cleanup_close(&fds[place]);
    return pid;
}

bool engine_spawn_linked(struct engine *engine, const json_t *words, int errors,
                         const json_t *passed, struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL(err, E_GATEWAY_ERROR, "cannot make a socket: %s", strerror(errno));
    engine->channel = ends[0];
    AUTO_CLOSE int far_end = ends[1];
    setsockopt(engine->channel, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));
    int streams[] = {far_end, errors, errors};
    engine->pid = engine_spawn(words, (char *[]){NULL}, streams, passed, err);
    return engine->pid > 0;
}

bool engine_start_plain(struct engine *engine, const struct engine_request *request,
                        struct error *err)
{
    AUTO_JSON json_t *words = json_array();
    json_add_words(words, request->stub, NULL);
    return engine_spawn_linked(engine, words, request->errors, NULL, err);
}
