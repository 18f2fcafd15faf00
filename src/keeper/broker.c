#include "keeper/broker.h"

#include "base/digest.h"
#include "base/fs.h"
#include "base/str.h"
#include "keeper/kept.h"
#include "sandbox/spec.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* The loader would split the library's own path at a space. */
#define LIBRARY_INSIDE "/.hacoo-reads.so"

struct broker {
    char *folder;
    int held; /* the folder, locked so that it is not taken for a dead keeper's */
    int questions[2], replies, events;
};

void broker_add_to_sandbox(json_t *spec)
{
    EDIT_SPEC(sandbox, json_get(spec, "sandbox"));
    json_t *env = sandbox->env;
    const char *kept = json_get_text(spec, "kept_folder");
    const char *others = json_get_text(env, "LD_PRELOAD");
    AUTO_FREE char *library = fs_installed("libhacooreads.so");
    if (!json_get(spec, "sandbox") || !kept || !kept_make_folder(kept, NULL))
        return;
    sandbox_spec_mount(sandbox, kept, MOUNT_READ_ONLY);
    if (!library || str_eq(others, ""))
        return;
    bool isolated = sandbox->limits.isolation != ISOLATION_NONE;
    const char *path = isolated ? LIBRARY_INSIDE : library;
    sandbox_spec_mount_at(sandbox, library, path, MOUNT_READ_ONLY);
    if (!strpbrk(path, " :"))
        json_put(env, "LD_PRELOAD", json_format("%s%s%s", others ?: "", others ? " " : "", path));
}

struct broker *broker_new(const char *kept)
{
    struct broker *broker = NEW(struct broker);
    AUTO_FREE char *name = random_id(KEPT_PASSING, 16);
    *broker = (struct broker){fs_join(kept, name), -1, {-1, -1}, -1, -1};
    return broker;
}

void broker_free(struct broker *broker)
{
    if (!broker)
        return;
    if (broker->held >= 0)
        fs_remove_tree(broker->folder);
    mem_cleanup_close(&broker->held);
    mem_cleanup_close(&broker->events);
    free(broker->folder);
    free(broker);
}

const char *broker_folder(const struct broker *broker)
{
    return broker->folder;
}

static bool make_fifo(int folder, const char *name, mode_t mode)
{
    return mkfifoat(folder, name, mode) == 0 && fchmodat(folder, name, mode, 0) == 0;
}

static bool set_up(struct broker *broker)
{
    mkdir(broker->folder, 0755);
    AUTO_CLOSE int held = open(broker->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int events = epoll_create1(EPOLL_CLOEXEC);
    flock(held, LOCK_SH);
    if (events < 0 || fchmod(held, 0755) != 0 || !make_fifo(held, BROKER_ALWAYS, 0622) ||
        !make_fifo(held, BROKER_IN_REPLAY, 0622) || !make_fifo(held, BROKER_REPLIES, 0644)) {
        fs_remove_tree(broker->folder);
        return false;
    }
    broker->held = TAKE_FD(held);
    broker->events = TAKE_FD(events);
    return true;
}

int broker_open(struct broker *broker, bool for_replay)
{
    const int flags = O_RDWR | O_NONBLOCK | O_CLOEXEC;
    if (broker->held < 0 && !set_up(broker))
        return -1;
    broker->replies = openat(broker->held, BROKER_REPLIES, flags);
    for (int i = 0; i <= for_replay; i++) {
        broker->questions[i] = openat(broker->held, i ? BROKER_IN_REPLAY : BROKER_ALWAYS, flags);
        epoll_ctl(broker->events, EPOLL_CTL_ADD, broker->questions[i],
                  &(struct epoll_event){EPOLLIN});
    }
    return broker->events;
}

void broker_close(struct broker *broker)
{
    for (size_t i = 0; i < COUNT(broker->questions); i++) {
        epoll_ctl(broker->events, EPOLL_CTL_DEL, broker->questions[i], NULL);
        mem_cleanup_close(&broker->questions[i]);
        broker->questions[i] = -1;
    }
    mem_cleanup_close(&broker->replies);
    broker->replies = -1;
}

bool broker_take(struct broker *broker, struct note *note)
{
    for (size_t i = 0; i < COUNT(broker->questions); i++) {
        if (read(broker->questions[i], note, sizeof *note) == sizeof *note) {
            note->path[sizeof note->path - 1] = '\0';
            return true;
        }
    }
    return false;
}

void broker_reply(struct broker *broker, const struct note *note)
{
    fs_write_all(broker->replies, note, sizeof *note);
}
