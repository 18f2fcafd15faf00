#include "base/process_trees.h"

#include "base/fs.h"
#include "base/str.h"

#include <fcntl.h>
#include <unistd.h>

#define MAX_LIST_BYTES (64 << 20)

static int own_file = -1;

static char *path_of(const char *folder, struct process keeper)
{
    return xasprintf("%s/%d-%llu.trees", folder, keeper.pid, keeper.started);
}

void process_trees_open(const char *folder)
{
    AUTO_FREE char *path = path_of(folder, process_find(getpid()));
    own_file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

void process_trees_add(pid_t root)
{
    if (own_file >= 0)
        dprintf(own_file, "%d %llu\n", root, process_find(root).started);
}

bool process_trees_alive(const char *folder, struct process keeper)
{
    AUTO_FREE char *path = path_of(folder, keeper);
    AUTO_BUF(list);
    char *at = fs_read(path, MAX_LIST_BYTES, &list, NULL) && list.length ? list.data : "";
    for (pid_t root; (root = (pid_t)strtol(at, &at, 10)) > 0;)
        if (process_alive((struct process){root, strtoull(at, &at, 10)}))
            return true;
    return false;
}

void process_trees_forget(const char *folder, struct process keeper)
{
    AUTO_FREE char *path = path_of(folder, keeper);
    unlink(path);
}
