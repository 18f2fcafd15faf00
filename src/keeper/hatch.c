#include "keeper/hatch.h"

#include "adapter/site.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/str.h"
#include "keeper/kept.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* The loader would split the library's own path at a space. */
#define LIBRARY_INSIDE "/.hacoo-reads.so"

struct hatch {
    char *folder;
    int held; /* the folder, locked so that it is not taken for a dead keeper's */
    int questions[2], replies, events;
};

void hatch_add_to_sandbox(json_t *spec)
{
    json_t *sandbox = json_get(spec, "sandbox"), *env = json_get(sandbox, "env");
    const char *kept = json_get_text(spec, "kept_folder");
    const char *others = json_get_text(env, "LD_PRELOAD");
    AUTO_FREE char *library = fs_installed("libhacooreads.so");
    if (!sandbox || !kept || !kept_make_folder(kept, NULL))
        return;
    site_mount(sandbox, kept);
    if (!library || str_eq(others, ""))
        return;
    bool isolated = !str_eq(json_get_text(json_get(sandbox, "limits"), "isolation"), "none");
    const char *path = isolated ? LIBRARY_INSIDE : library;
    json_put_text(site_mount(sandbox, path), "source", library);
    if (!strpbrk(path, " :"))
        json_put(env, "LD_PRELOAD", json_format("%s%s%s", others ?: "", others ? " " : "", path));
}

struct hatch *hatch_new(const char *kept)
{
    struct hatch *hatch = NEW(struct hatch);
    AUTO_FREE char *name = random_id(KEPT_PASSING, 16);
    *hatch = (struct hatch){fs_join(kept, name), -1, {-1, -1}, -1, -1};
    return hatch;
}

void hatch_free(struct hatch *hatch)
{
    if (!hatch)
        return;
    if (hatch->held >= 0)
        fs_remove_tree(hatch->folder);
    mem_cleanup_close(&hatch->held);
    mem_cleanup_close(&hatch->events);
    free(hatch->folder);
    free(hatch);
}

const char *hatch_folder(const struct hatch *hatch)
{
    return hatch->folder;
}

static bool make_fifo(int folder, const char *name, mode_t mode)
{
    return mkfifoat(folder, name, mode) == 0 && fchmodat(folder, name, mode, 0) == 0;
}

static bool set_up(struct hatch *hatch)
{
    mkdir(hatch->folder, 0755);
    AUTO_CLOSE int held = open(hatch->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int events = epoll_create1(EPOLL_CLOEXEC);
    flock(held, LOCK_SH);
    if (events < 0 || fchmod(held, 0755) != 0 || !make_fifo(held, HATCH_ALWAYS, 0622) ||
        !make_fifo(held, HATCH_IN_REPLAY, 0622) || !make_fifo(held, HATCH_REPLIES, 0644)) {
        fs_remove_tree(hatch->folder);
        return false;
    }
    hatch->held = TAKE_FD(held);
    hatch->events = TAKE_FD(events);
    return true;
}

int hatch_open(struct hatch *hatch, bool for_replay)
{
    const int flags = O_RDWR | O_NONBLOCK | O_CLOEXEC;
    if (hatch->held < 0 && !set_up(hatch))
        return -1;
    hatch->replies = openat(hatch->held, HATCH_REPLIES, flags);
    for (int i = 0; i <= for_replay; i++) {
        hatch->questions[i] = openat(hatch->held, i ? HATCH_IN_REPLAY : HATCH_ALWAYS, flags);
        epoll_ctl(hatch->events, EPOLL_CTL_ADD, hatch->questions[i],
                  &(struct epoll_event){EPOLLIN});
    }
    return hatch->events;
}

void hatch_close(struct hatch *hatch)
{
    for (size_t i = 0; i < COUNT(hatch->questions); i++) {
        epoll_ctl(hatch->events, EPOLL_CTL_DEL, hatch->questions[i], NULL);
        mem_cleanup_close(&hatch->questions[i]);
        hatch->questions[i] = -1;
    }
    mem_cleanup_close(&hatch->replies);
    hatch->replies = -1;
}

bool hatch_take(struct hatch *hatch, struct note *note)
{
    for (size_t i = 0; i < COUNT(hatch->questions); i++) {
        if (read(hatch->questions[i], note, sizeof *note) == sizeof *note) {
            note->path[sizeof note->path - 1] = '\0';
            return true;
        }
    }
    return false;
}

void hatch_reply(struct hatch *hatch, const struct note *note)
{
    fs_write_all(hatch->replies, note, sizeof *note);
}
