#include "keeper/broker.h"

#include "base/digest.h"
#include "base/fs.h"
#include "base/process.h"
#include "base/str.h"
#include "keeper/kept.h"
#include "keeper/loader.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_PROC_BYTES (64 << 20)

struct broker {
    char *folder;
    int held; /* the folder, locked so that it is not taken for a dead keeper's */
    int questions, replies;
};

void broker_add_to_sandbox(json_t *spec)
{
    const char *kept = json_get_text(spec, "kept_folder");
    if (!json_get(spec, "sandbox") || !kept || !kept_make_folder(kept, NULL))
        return;
    EDIT_SPEC(sandbox, json_get(spec, "sandbox"));
    AUTO_FREE char *launcher = fs_installed(LAUNCHER_NAME);
    /* Under a plain name where that can be done, since the loader splits a path at a space. */
    const char *shown = sandbox->limits.isolation == ISOLATION_NONE ? launcher : "/." LAUNCHER_NAME;
    AUTO_FREE char *library = xasprintf("%s" LIBRARY_ENDING, launcher);
    AUTO_FREE char *preload = xasprintf("%s" LIBRARY_ENDING, shown);
    sandbox_spec_mount(sandbox, kept, MOUNT_READ_ONLY);
    sandbox_spec_mount_at(sandbox, launcher, shown, MOUNT_READ_ONLY);
    sandbox_spec_mount_at(sandbox, library, preload, MOUNT_READ_ONLY);
    json_put_text(sandbox->env, LAUNCHER_VARIABLE, shown);
    const char *others = json_get_text(sandbox->env, "LD_PRELOAD");
    if (!strpbrk(preload, " :"))
        json_put(sandbox->env, "LD_PRELOAD",
                 json_format("%s%s%s", others ?: "", others ? " " : "", preload));
}

struct sandbox_spec *broker_sandbox(const struct broker *broker, const struct sandbox_spec *sandbox)
{
    struct sandbox_spec *own = sandbox_spec_copy(sandbox);
    json_t *launcher = json_get(own->env, LAUNCHER_VARIABLE),
           *program = json_array_get(own->argv, 0);
    if (!broker || !launcher)
        return own;
    json_put_text(own->env, BROKER_VARIABLE, broker->folder);
    /* Only from inside can one tell what an image's program is. */
    if (limits_in_container(own->limits) || !json_get(own->env, "LD_PRELOAD") ||
        loader_is_bypassed(json_string_value(program))) {
        json_array_insert(own->argv, 0, program);
        json_array_insert(own->argv, 0, json_get(own->env, BROKER_VARIABLE));
        json_array_insert(own->argv, 0, launcher);
    }
    return own;
}

/* A process that has just died lacks nothing. */
static bool proc_lacks(pid_t pid, const char *name, const char *text)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/%s", pid, name);
    AUTO_BUF(content);
    return fs_read(path, MAX_PROC_BYTES, &content, NULL) && content.length &&
           !memmem(content.data, content.length, text, strlen(text)) &&
           process_alive(process_find(pid));
}

bool broker_reaches(pid_t pid, bool is_fork)
{
    return !proc_lacks(pid, "maps", LAUNCHER_NAME LIBRARY_ENDING) ||
           (!is_fork && !proc_lacks(pid, "environ", SUPERVISED_VARIABLE "="));
}

struct broker *broker_new(const char *kept)
{
    struct broker *broker = NEW(struct broker);
    AUTO_FREE char *name = random_id(KEPT_PASSING, 16);
    *broker = (struct broker){fs_join(kept, name), -1, -1, -1};
    return broker;
}

void broker_free(struct broker *broker)
{
    if (!broker)
        return;
    if (broker->held >= 0)
        fs_remove_tree(broker->folder);
    mem_cleanup_close(&broker->held);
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
    flock(held, LOCK_SH);
    if (fchmod(held, 0755) != 0 || !make_fifo(held, BROKER_QUESTIONS, 0622) ||
        !make_fifo(held, BROKER_REPLIES, 0644)) {
        fs_remove_tree(broker->folder);
        return false;
    }
    broker->held = TAKE_FD(held);
    return true;
}

int broker_open(struct broker *broker)
{
    const int flags = O_RDWR | O_NONBLOCK | O_CLOEXEC;
    if (broker->held < 0 && !set_up(broker))
        return -1;
    broker->replies = openat(broker->held, BROKER_REPLIES, flags);
    if (broker->replies >= 0)
        broker->questions = openat(broker->held, BROKER_QUESTIONS, flags);
    return broker->questions;
}

void broker_close(struct broker *broker)
{
    mem_cleanup_close(&broker->questions);
    mem_cleanup_close(&broker->replies);
    broker->questions = broker->replies = -1;
}

bool broker_take(struct broker *broker, struct note *note)
{
    bool taken = read(broker->questions, note, sizeof *note) == sizeof *note;
    note->path[sizeof note->path - 1] = '\0';
    return taken;
}

void broker_reply(struct broker *broker, const struct note *note)
{
    fs_write_all(broker->replies, note, sizeof *note);
}
