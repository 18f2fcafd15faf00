#include "sandbox/view.h"

#include "base/fs.h"
#include "base/str.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const SYSTEM_FOLDERS[] = {"/usr",   "/bin",   "/sbin",  "/lib",
                                             "/lib32", "/lib64", "/libx32"};
static const char SYSTEM_FILES[] =
    "{/etc/{ld.so.cache,alternatives,localtime,os-release,redhat-release,fonts,java*},"
    "/sys/devices/system/cpu}";
static const char NETWORK_FILES[] =
    "/etc/{hosts,resolv.conf,nsswitch.conf,services,ssl/certs,pki/tls/certs,pki/ca-trust}";

/* What makes git, an editor or an agent run commands, or tells an agent what to do. */
static const char *const SETTINGS[] = {
    ".git",
    ".hg",
    ".agents",
    ".claude",
    ".codex",
    ".cursor",
    ".cursorrules",
    ".envrc",
    ".gemini",
    ".mcp.json",
    ".opencode",
    ".qwen",
    ".vscode",
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.local.md",
    "CLAUDE.md",
    "GEMINI.md",
    "hacoo.agents.json",
    "opencode.json",
    "opencode.jsonc",
};

/* The entry stays where it is only until the next one is added. */
static struct view_entry *add(struct view *view, enum view_kind kind, const char *path,
                              const char *source)
{
    view->entries = xrealloc(view->entries, (view->count + 1) * sizeof *view->entries);
    view->entries[view->count] = (struct view_entry){kind, xstrdup(path), xstrdup(source),
                                                     .pinned = -1, .order = view->count};
    return &view->entries[view->count++];
}

static void add_matches(struct view *view, const char *pattern)
{
    glob_t found = {0};
    glob(pattern, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        AUTO_FREE char *source = realpath(found.gl_pathv[i], NULL);
        /* A link costs far less than a mount. */
        if (source)
            add(view, str_starts(source, "/usr/") ? VIEW_LINK : VIEW_BIND, found.gl_pathv[i],
                source);
    }
    globfree(&found);
}

void view_add_system(struct view *view, bool with_network)
{
    for (size_t i = 0; i < COUNT(SYSTEM_FOLDERS); i++) {
        char target[PATH_MAX] = "";
        if (readlink(SYSTEM_FOLDERS[i], target, sizeof target - 1) > 0)
            add(view, VIEW_LINK, SYSTEM_FOLDERS[i], target);
        else if (errno == EINVAL)
            add(view, VIEW_BIND, SYSTEM_FOLDERS[i], SYSTEM_FOLDERS[i]);
    }
    add_matches(view, SYSTEM_FILES);
    if (with_network)
        add_matches(view, NETWORK_FILES);
    add(view, VIEW_PROC, "/proc", NULL);
    add(view, VIEW_DEV, "/dev", NULL);
}

/* Opens a path with O_PATH, unless a link leads to it. */
static int pin(const char *path, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd < 0) {
        error_set(err, E_ARGUMENT_ERROR, "cannot open %s: %s", path, strerror(errno));
        return -1;
    }
    AUTO_FREE char *actual = fs_path_of(fd);
    if (str_eq(actual, path))
        return TAKE_FD(fd);
    error_set(err, E_DENIED, "%s is reached through a link; name the folder itself", path);
    return -1;
}

static bool add_pinned(struct view *view, const char *path, const char *source, bool writable,
                       struct error *err)
{
    int pinned = pin(source, err);
    if (pinned < 0)
        return false;
    struct view_entry *entry = add(view, VIEW_BIND, path, source);
    entry->pinned = pinned;
    entry->writable = writable;
    return true;
}

bool view_names_settings(const char *name)
{
    for (size_t i = 0; i < COUNT(SETTINGS); i++)
        if (str_eq(name, SETTINGS[i]))
            return true;
    return false;
}

bool view_lies_in_settings(const char *path)
{
    AUTO_FREE char *names = xstrdup(path);
    for (char *rest = names, *name; (name = strsep(&rest, "/"));) {
        /* Agents keep whole checkouts in `worktrees`, and those are ordinary work. */
        bool holds_checkouts = rest && fs_is_within(rest, "worktrees") && !str_eq(name, ".git");
        if (view_names_settings(name) && !holds_checkouts)
            return true;
    }
    return false;
}

static bool add_guarded(struct view *view, const char *path, const char *source, bool writable,
                        struct error *err)
{
    writable = writable && !view_lies_in_settings(source);
    if (!add_pinned(view, path, source, writable, err))
        return false;
    for (size_t i = 0; writable && i < COUNT(SETTINGS); i++) {
        AUTO_FREE char *name = fs_join(source, SETTINGS[i]);
        AUTO_FREE char *actual = fs_exists(name) ? realpath(name, NULL) : NULL;
        /* A link to outside the folder must not bring its target into view. */
        if (!actual || !fs_is_within(actual, source) || str_eq(actual, source))
            continue;
        AUTO_FREE char *inside = xasprintf("%s%s", path, actual + strlen(source));
        if (!add_pinned(view, inside, actual, false, err))
            return false;
    }
    return true;
}

/* The innermost of the host's folders or links that already shows `path`. */
static const struct view_entry *covering(const struct view *view, const char *path)
{
    const struct view_entry *best = NULL;
    VIEW_EACH(entry, view) {
        if (entry->source && fs_is_within(path, entry->path) &&
            (!best || strlen(entry->path) >= strlen(best->path)))
            best = entry;
    }
    return best;
}

static bool add_mount(struct view *view, const struct mount *mount, struct error *err)
{
    const char *path = mount->path, *named = mount->source;
    bool writable = mount->flags & MOUNT_WRITABLE;
    bool is_optional = mount->flags & MOUNT_OPTIONAL;
    AUTO_FREE char *real = is_optional ? realpath(named, NULL) : NULL;
    /* A guarded one that has become a link counts as gone. */
    if (is_optional && (!real || (mount->flags & MOUNT_GUARDED && !str_eq(real, named))))
        return true;
    if (path[0] != '/' || str_eq(path, "/"))
        return FAIL(err, E_ARGUMENT_ERROR,
                    "a sandbox cannot mount \"%s\"; name an absolute path below /", path);
    if (mount->flags & MOUNT_GUARDED)
        return add_guarded(view, path, named, writable, err);

    AUTO_FREE char *source = realpath(named, NULL);
    if (!source)
        return FAIL(err, E_ARGUMENT_ERROR, "cannot mount %s: %s", named, strerror(errno));
    /* Where the path's links are already in view, they lead to the real place. */
    if (str_eq(named, path) && covering(view, path))
        path = source;
    add(view, VIEW_BIND, path, source)->writable = writable;
    return true;
}

/* A mount point cannot be renamed, so a tool cannot move a secret out from under its mask. */
static bool fix_parents(struct view *view, struct view_entry outer, const char *secret,
                        struct error *err)
{
    const char *below = secret + strlen(outer.source);
    for (const char *end = below; *end && (end = strchr(end + 1, '/'));) {
        AUTO_FREE char *source = xstrndup(secret, end - secret);
        AUTO_FREE char *path = xasprintf("%s%s", outer.path, source + strlen(outer.source));
        const struct view_entry *shown = covering(view, path);
        if (shown && shown->writable && !str_eq(shown->path, path) &&
            !add_pinned(view, path, source, true, err))
            return false;
    }
    return true;
}

static bool hide(struct view *view, size_t mounts, const char *secret, struct error *err)
{
    for (size_t i = 0; i < mounts; i++) {
        struct view_entry outer = view->entries[i];
        if (outer.kind != VIEW_BIND || !fs_is_within(secret, outer.source))
            continue;
        AUTO_FREE char *path = xasprintf("%s%s", outer.path, secret + strlen(outer.source));
        if (fs_is_folder(secret))
            add(view, VIEW_MASK, path, NULL);
        else
            add(view, VIEW_BIND, path, "/dev/null");
        if (!fix_parents(view, outer, secret, err))
            return false;
    }
    return true;
}

static int compare_entries(const void *left, const void *right)
{
    const struct view_entry *a = left, *b = right;
    int by_path = strcmp(a->path, b->path);
    return by_path ? by_path : a->order < b->order ? -1 : 1;
}

static void free_entry(struct view_entry *entry)
{
    free(entry->path);
    free(entry->source);
    mem_cleanup_close(&entry->pinned);
}

/* `kept` holds the entries before this one. */
static bool adds_nothing(const struct view *kept, const struct view_entry *entry)
{
    const struct view_entry *outer = NULL;
    VIEW_EACH(earlier, kept) {
        if (fs_is_within(entry->path, earlier->path))
            outer = earlier;
    }
    if (outer && outer->kind == VIEW_LINK && entry->kind == VIEW_LINK)
        return true;
    if (!outer || outer->kind != VIEW_BIND)
        return false;
    if (entry->kind == VIEW_LINK)
        return true;
    if (entry->kind != VIEW_BIND || entry->writable)
        return false;
    /* One folder named twice is writable if either says so. */
    if (str_eq(outer->path, entry->path))
        return str_eq(outer->source, entry->source);
    return !outer->writable && str_eq(outer->path, outer->source) &&
           str_eq(entry->path, entry->source) && entry->pinned < 0;
}

/* Of two entries for one path, the later wins. */
static void put_in_order(struct view *view)
{
    qsort(view->entries, view->count, sizeof *view->entries, compare_entries);
    struct view kept = {view->entries, 0};
    VIEW_EACH(entry, view) {
        if (adds_nothing(&kept, entry)) {
            free_entry(entry);
            continue;
        }
        if (kept.count && str_eq(kept.entries[kept.count - 1].path, entry->path))
            free_entry(&kept.entries[--kept.count]);
        kept.entries[kept.count++] = *entry;
    }
    *view = kept;
}

bool view_complete(struct view *view, const struct sandbox_spec *spec, struct error *err)
{
    add(view, VIEW_SCRATCH, "/tmp", NULL);
    bool has_links = !limits_in_container(spec->limits);
    JSON_EACH_PAIR(path, target, has_links ? spec->links : NULL)
        add(view, VIEW_LINK, path, json_string_value(target));
    SPEC_EACH_MOUNT(mount, spec)
    {
        if (!add_mount(view, mount, err))
            return false;
    }
    /* A container's engine makes no links, so there the name is a second mount, for reading. */
    JSON_EACH_PAIR(path, target, has_links ? NULL : spec->links) {
        if (!covering(view, path) && fs_exists(json_string_value(target)) &&
            !add_guarded(view, path, json_string_value(target), false, err))
            return false;
    }
    size_t mounts = view->count;
    JSON_EACH(name, spec->hidden) {
        AUTO_FREE char *secret = realpath(json_string_value(name), NULL);
        if (secret && !hide(view, mounts, secret, err))
            return false;
    }
    put_in_order(view);
    return true;
}

void view_free(struct view *view)
{
    VIEW_EACH(entry, view)
        free_entry(entry);
    free(view->entries);
    *view = (struct view){0};
}
