/* Sandboxes that share a folder hold a shared lock on it. A placeholder is known by its date, so
 * one that its user fills becomes theirs, and one that a killed keeper left is still known. */
#include "sandbox/placeholders.h"

#include "base/fs.h"
#include "base/str.h"
#include "sandbox/git_exclude.h"
#include "sandbox/view.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define DATE 1000000000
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

bool placeholders_match(int folder, const char *name, const struct stat *status)
{
    for (const struct placeholder *each = PLACEHOLDERS; each < PLACEHOLDERS + COUNT(PLACEHOLDERS);
         each++) {
        if (!each->text || !str_eq(name, each->name) || !S_ISREG(status->st_mode))
            continue;
        char text[sizeof OPENCODE + 1] = "";
        AUTO_CLOSE int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        ssize_t got = read(fd, text, sizeof text - 1);
        /* Another sandbox may be about to fill it. */
        return got == 0 || (got == (ssize_t)strlen(each->text) && str_eq(text, each->text));
    }
    return false;
}

bool placeholders_needed(const struct sandbox_spec *spec, const struct mount *mount)
{
    const char *path = mount->source;
    /* No client works in hacoo's own folders. */
    return !fs_is_within_any(path, spec->hidden) && mount->flags & MOUNT_GUARDED &&
           mount->flags & MOUNT_WRITABLE && spec->limits.isolation != ISOLATION_NONE &&
           !view_lies_in_settings(path);
}

static bool is_untouched(int folder, const struct placeholder *placeholder)
{
    struct stat status;
    return fstatat(folder, placeholder->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           status.st_mtime == DATE &&
           (!placeholder->text || (size_t)status.st_size <= strlen(placeholder->text));
}

json_t *placeholders_hold(const struct sandbox_spec *spec)
{
    json_t *held = json_array();
    SPEC_EACH_MOUNT(mount, spec)
    {
        const char *path = mount->source;
        if (!placeholders_needed(spec, mount))
            continue;
        AUTO_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        AUTO_FREE char *actual = fs_path_of(folder);
        struct stat status;
        if (!str_eq(actual, path) || fstat(folder, &status) != 0)
            continue;
        /* The wait is for another sandbox's clearing up. A user's own lock is not waited out. */
        fs_lock_soon(folder, LOCK_SH);
        for (size_t i = 0; i < COUNT(PLACEHOLDERS); i++)
            make(folder, &status, &PLACEHOLDERS[i]);
        AUTO_JSON json_t *files = json_array();
        for (size_t i = 0; i < COUNT(PLACEHOLDERS); i++)
            if (PLACEHOLDERS[i].text && is_untouched(folder, &PLACEHOLDERS[i]))
                json_add_words(files, PLACEHOLDERS[i].name, NULL);
        git_exclude_set(folder, files);
        json_array_append_new(held, json_integer(TAKE_FD(folder)));
    }
    return held;
}

void placeholders_release(json_t *held)
{
    JSON_EACH(item, held) {
        AUTO_CLOSE int folder = (int)json_integer_value(item);
        bool is_last = flock(folder, LOCK_EX | LOCK_NB) == 0;
        for (size_t i = 0; is_last && i < COUNT(PLACEHOLDERS); i++)
            if (is_untouched(folder, &PLACEHOLDERS[i]))
                unlinkat(folder, PLACEHOLDERS[i].name, PLACEHOLDERS[i].text ? 0 : AT_REMOVEDIR);
        if (is_last)
            git_exclude_set(folder, NULL);
        /* A child that another thread is starting may have the descriptor too. */
        flock(folder, LOCK_UN);
    }
    json_decref(held);
}
