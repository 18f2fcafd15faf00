#include "sandbox/git_exclude.h"

#include "base/fs.h"
#include "base/str.h"
#include "sandbox/pseudo.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define GIT_LINK "gitdir: "
#define LAST_LINE "# end\n"
#define FLAGS (O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)

/* In a submodule or a worktree, .git is a file that names the real folder. */
static int open_list(const char *top)
{
    AUTO_FREE char *git = fs_join(top, ".git");
    AUTO_CLOSE int link = open(git, O_RDONLY | FLAGS);
    char text[4096] = "";
    bool is_link = read(link, text, sizeof text - 1) > 0 && str_starts(text, GIT_LINK);
    AUTO_FREE char *real = fs_join(top, is_link ? str_trim(text + strlen(GIT_LINK)) : git);
    AUTO_FREE char *mark = fs_join(real, "commondir");
    AUTO_FREE char *list = fs_join(real, fs_exists(mark) ? "../../info/exclude" : "info/exclude");
    return open(list, O_RDWR | FLAGS);
}

static void add_lines(struct buf *lines, const char *first, const char *within, const json_t *names)
{
    buf_puts(lines, first);
    JSON_EACH(name, names) {
        for (const char *at = within; *at; at++)
            buf_printf(lines, "%s%c", strchr("\\*?[", *at) ? "\\" : "", *at);
        buf_printf(lines, "/%s\n", json_string_value(name));
    }
    buf_puts(lines, LAST_LINE);
}

void git_exclude_set(int folder, const json_t *names)
{
    AUTO_FREE char *path = fs_path_of(folder), *top = xstrdup(path ?: "");
    AUTO_CLOSE int list = -1;
    while (*top && (list = open_list(top)) < 0)
        *strrchr(top, '/') = '\0';
    /* The keeper may be root, so it writes only to a file of the folder's owner. */
    struct stat file, owner;
    if (!path || strchr(path, '\n') || fstat(list, &file) != 0 || fstat(folder, &owner) != 0 ||
        !S_ISREG(file.st_mode) || file.st_uid != owner.st_uid || !fs_lock_soon(list, LOCK_EX))
        return;

    AUTO_FREE char *first = xasprintf("\n# hacoo's placeholders, while a tool works in %s\n", path);
    AUTO_FREE char *text = pseudo_reread(list);
    const char *start = strstr(text, first), *end = start ? strstr(start, "\n" LAST_LINE) : NULL;
    start = end ? start : text + strlen(text);
    AUTO_BUF(rest);
    if (json_array_size(names))
        add_lines(&rest, first, path + strlen(top), names);
    buf_puts(&rest, end ? end + strlen("\n" LAST_LINE) : "");
    if (!str_eq(start, rest.data) && lseek(list, start - text, SEEK_SET) >= 0 &&
        fs_write_all(list, rest.data, rest.length)) {
        UNUSED int failed = ftruncate(list, start - text + (off_t)rest.length);
    }
    /* A child that another thread is starting may have the descriptor too. */
    flock(list, LOCK_UN);
}
