/* Each side is worked by a child process that enters its namespaces. Tools run meanwhile and may
 * lay links in the way, so the children follow none. */
#include "sandbox/remount.h"

#include "base/fs.h"
#include "sandbox/message.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* As in linux/mount.h, which older systems lack or cannot include beside sys/mount.h. */
enum {
    CALL_OPEN_TREE = 428,
    CALL_MOVE_MOUNT = 429,
    CALL_MOUNT_SETATTR = 442,
    CLONE_ALL = 1 | 0x8000,
    FROM_DESCRIPTOR = 4,
    READ_ONLY = 1,
};

struct move {
    const char *folder, *name;
    bool is_nested, has_donor;
    int sockets[2];
};

static bool enter(int mounts)
{
    return (geteuid() == 0 || setns(ioctl(mounts, NS_GET_USERNS), CLONE_NEWUSER) == 0) &&
           setns(mounts, CLONE_NEWNS) == 0;
}

static bool is_sandboxes_own(int fd)
{
    struct stat it, root, scratch;
    return fstat(fd, &it) == 0 && stat("/", &root) == 0 && stat("/tmp", &scratch) == 0 &&
           (it.st_dev == root.st_dev || it.st_dev == scratch.st_dev);
}

/* The child's exit closes the descriptors. */
static int descend(int at, const char *path, bool makes)
{
    char names[PATH_MAX];
    if (!memccpy(names, path, '\0', sizeof names))
        return -1;
    for (char *rest = names, *name; at >= 0 && (name = strsep(&rest, "/"));) {
        if (makes && is_sandboxes_own(at))
            mkdirat(at, name, 0755);
        at = openat(at, *name ? name : ".", O_PATH | O_DIRECTORY | O_NOFOLLOW);
    }
    return at;
}

static bool give(const struct move *move)
{
    int folder = descend(open("/", O_PATH), move->folder, false);
    int tree = (int)syscall(CALL_OPEN_TREE, folder, move->name, CLONE_ALL | AT_SYMLINK_NOFOLLOW);
    return tree >= 0 && message_send(move->sockets[0], (struct message){0}, &tree, 1);
}

/* The sandbox's root is read-only, so mount points are changed through a copy that is not. `kind`
 * is 0 for none. */
static bool prepare_mount_point(const struct move *move, mode_t kind)
{
    const uint64_t writable[4] = {0, READ_ONLY};
    int root = (int)syscall(CALL_OPEN_TREE, AT_FDCWD, "/", CLONE_ALL);
    if (syscall(CALL_MOUNT_SETATTR, root, "", AT_EMPTY_PATH, writable, sizeof writable) != 0)
        return false;
    umask(0);
    int folder = descend(root, move->folder, true);
    struct stat old;
    if (!is_sandboxes_own(folder) || fchdir(descend(open("/", O_PATH), move->folder, false)) != 0)
        return false;
    umount2(move->name, MNT_DETACH | UMOUNT_NOFOLLOW);
    if (lstat(move->name, &old) == 0) {
        if ((old.st_mode & S_IFMT) == kind)
            return true;
        if (unlinkat(folder, move->name, S_ISDIR(old.st_mode) ? AT_REMOVEDIR : 0) != 0)
            return false;
    }
    return !kind || (kind == S_IFDIR ? mkdirat(folder, move->name, 0755)
                                     : mknodat(folder, move->name, S_IFREG | 0444, 0)) == 0;
}

static bool take(const struct move *move)
{
    int tree = -1;
    struct stat status = {0};
    if (move->has_donor &&
        (!message_receive(move->sockets[1], &(struct message){0}, &tree, 1, NULL) ||
         fstat(tree, &status) != 0))
        return false;
    if (!move->is_nested && !prepare_mount_point(move, status.st_mode & S_IFMT))
        return false;
    return tree < 0 ||
           syscall(CALL_MOVE_MOUNT, tree, "", descend(open("/", O_PATH), move->folder, false),
                   move->name, FROM_DESCRIPTOR) == 0;
}

static bool run_inside(pid_t process, bool (*work)(const struct move *move),
                       const struct move *move)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/ns/mnt", process);
    AUTO_CLOSE int mounts = open(path, O_RDONLY | O_CLOEXEC);
    pid_t child = mounts < 0 ? -1 : fork();
    if (child == 0)
        _exit(!(enter(mounts) && work(move)));
    int status = -1;
    return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}

bool remount(pid_t donor, pid_t target, const char *path, bool is_nested)
{
    AUTO_FREE char *folder = fs_parent(path);
    struct move move = {folder, basename(path), is_nested, donor != 0};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, move.sockets) != 0)
        return false;
    AUTO_CLOSE UNUSED int giving = move.sockets[0], taking = move.sockets[1];
    return (!donor || run_inside(donor, give, &move)) && run_inside(target, take, &move);
}
