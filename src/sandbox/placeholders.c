/* Sandboxes that share a folder hold a shared lock on it. A placeholder is known by its date, so
 * one that its user fills becomes theirs, and one that a killed keeper left is still known. */
#include "sandbox/placeholders.h"

#include "base/fs.h"
#include "base/str.h"
#include "sandbox/view.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define DATE 1000000000
#define LOCK_ATTEMPTS 1000
#define OPENCODE "{\"$schema\": \"https://opencode.ai/config.json\"}\n"

/* Each means to its program what its absence does. One without a text is a folder. */
static const struct placeholder {
    const char *name, *text;
} PLACEHOLDERS[] = {
    {".git"},
    {".hg", ""}, /* a folder would be a repository */
    {".agents"},
    {".claude"},
    {".codex"},
    {".cursor"},
    {".gemini"},
    {".mcp.json", "{\"mcpServers\": {}}\n"},
    {".opencode"},
    {".qwen"},
    {".vscode"},
    {"opencode.json", OPENCODE},
    {"opencode.jsonc", OPENCODE},
};

/* It gets the folder's owner and mode, so that whoever could have made it can fill it. */
static void make(int folder, const struct stat *like, const struct placeholder *placeholder)
{
    const char *name = placeholder->name, *text = placeholder->text;
    if (!text && mkdirat(folder, name, 0700) != 0)
        return;
    int flags = text ? O_WRONLY | O_CREAT | O_EXCL : O_RDONLY | O_DIRECTORY | O_NOFOLLOW;
    AUTO_CLOSE int fd = openat(folder, name, flags | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    if (text)
        fs_write_all(fd, text, strlen(text));
    UNUSED int only_root_can = fchown(fd, like->st_uid, like->st_gid);
    fchmod(fd, like->st_mode & (text ? 0664 : 02775));
    futimens(fd, (struct timespec[]){{DATE}, {DATE}});
}

/* No client works in hacoo's own folders. */
static bool needs_them(const struct sandbox_spec *spec, const struct mount *mount, const char *path)
{
    JSON_EACH(secret, spec->hidden)
        if (fs_is_within(path, json_string_value(secret)))
            return false;
    return mount->flags & MOUNT_GUARDED && mount->flags & MOUNT_WRITABLE &&
           !view_lies_in_settings(path);
}

/* The wait is for another sandbox's clearing up. A user's own lock is not waited out. */
static void share_lock(int folder)
{
    for (int attempt = 0;
         attempt < LOCK_ATTEMPTS && flock(folder, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
         attempt++)
        usleep(1000);
}

json_t *placeholders_hold(const struct sandbox_spec *spec)
{
    json_t *held = json_array();
    SPEC_EACH_MOUNT(mount, spec)
    {
        const char *path = mount->source;
        if (!needs_them(spec, mount, path))
            continue;
        AUTO_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        AUTO_FREE char *actual = fs_path_of(folder);
        struct stat status;
        if (!str_eq(actual, path) || fstat(folder, &status) != 0)
            continue;
        share_lock(folder);
        for (size_t i = 0; i < COUNT(PLACEHOLDERS); i++)
            make(folder, &status, &PLACEHOLDERS[i]);
        json_array_append_new(held, json_integer(TAKE_FD(folder)));
    }
    return held;
}

static void remove_if_untouched(int folder, const struct placeholder *placeholder)
{
    struct stat status;
    if (fstatat(folder, placeholder->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        status.st_mtime == DATE &&
        (!placeholder->text || (size_t)status.st_size <= strlen(placeholder->text)))
        unlinkat(folder, placeholder->name, placeholder->text ? 0 : AT_REMOVEDIR);
}

void placeholders_release(json_t *held)
{
    JSON_EACH(item, held) {
        AUTO_CLOSE int folder = (int)json_integer_value(item);
        bool is_last = flock(folder, LOCK_EX | LOCK_NB) == 0;
        for (size_t i = 0; is_last && i < COUNT(PLACEHOLDERS); i++)
            remove_if_untouched(folder, &PLACEHOLDERS[i]);
        /* A child that another thread is starting may have the descriptor too. */
        flock(folder, LOCK_UN);
    }
    json_decref(held);
}
