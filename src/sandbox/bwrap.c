/* The native engine. Its command line holds paths only: the program, its environment and its
 * streams go straight to the stub. */
#include "base/fs.h"
#include "base/str.h"
#include "sandbox/engine.h"
#include "sandbox/view.h"

#include <fcntl.h>
#include <unistd.h>

struct command {
    json_t *words;
    json_t *passed; /* descriptors that we own */
};

static void command_free(struct command *command)
{
    JSON_EACH(fd, command->passed)
        close((int)json_integer_value(fd));
    json_decref(command->words);
    json_decref(command->passed);
}

static void add_descriptor(struct command *command, const char *option, int fd, const char *path)
{
    AUTO_FREE char *place = xasprintf("%zu", 3 + json_array_size(command->passed));
    json_array_append_new(command->passed, json_integer(fd));
    json_add_words(command->words, option, place, path, NULL);
}

/* Modes matter only where the program can have another account than the files, which is under root.
 * So everyone else can do with a bubblewrap before 0.5, as RHEL has. */
static bool sets_modes(void)
{
    return getuid() == 0;
}

static void add_text(struct command *command, const char *path, const char *text)
{
    if (sets_modes())
        json_add_words(command->words, "--perms", "0644", NULL);
    add_descriptor(command, "--file", fs_memory_file(text, strlen(text)), path);
}

static void add_identity(struct command *command, const struct engine_request *request)
{
    AUTO_JSON json_t *files = engine_identity_files(request, getuid(), getgid());
    json_add_words(command->words, "--dir", "/etc", NULL);
    JSON_EACH_PAIR(path, text, files)
        add_text(command, path, json_string_value(text));
}

static void add_entry(struct command *command, struct view_entry *entry)
{
    json_t *words = command->words;
    /* bwrap would make the missing ones private, which shuts out another account. */
    AUTO_FREE char *parent = fs_parent(entry->path);
    if (!str_eq(parent, "/") && !str_eq(parent, "/etc"))
        json_add_words(words, "--dir", parent, NULL);
    switch (entry->kind) {
    case VIEW_BIND:
        if (entry->pinned >= 0)
            add_descriptor(command, entry->writable ? "--bind-fd" : "--ro-bind-fd",
                           TAKE_FD(entry->pinned), entry->path);
        else
            json_add_words(words, entry->writable ? "--bind" : "--ro-bind", entry->source,
                           entry->path, NULL);
        break;
    case VIEW_LINK:
        json_add_words(words, "--symlink", entry->source, entry->path, NULL);
        break;
    case VIEW_SCRATCH:
        if (sets_modes())
            json_add_words(words, "--perms", "1777", NULL);
        json_add_words(words, "--tmpfs", entry->path, NULL);
        break;
    case VIEW_MASK:
        json_add_words(words, "--tmpfs", entry->path, NULL);
        break;
    case VIEW_PROC:
        json_add_words(words, "--proc", entry->path, NULL);
        break;
    case VIEW_DEV:
        json_add_words(words, "--dev", entry->path, NULL);
        if (sets_modes())
            json_add_words(words, "--chmod", "1777", "/dev/shm", NULL);
        break;
    }
}

static void add_namespaces(json_t *words, bool own_network)
{
    json_add_words(words, "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try",
                   "--as-pid-1", "--new-session", NULL);
    if (own_network)
        json_add_words(words, "--unshare-net", NULL);
    /* The stub uses these to seal /dev, change account and end the tree. The program gets none. */
    if (getuid() == 0)
        json_add_words(words, "--cap-drop", "ALL", "--cap-add", "CAP_SYS_ADMIN", "--cap-add",
                       "CAP_SETUID", "--cap-add", "CAP_SETGID", "--cap-add", "CAP_KILL",
                       "--cap-add", "CAP_SETPCAP", NULL);
    else
        json_add_words(words, "--unshare-user", NULL);
}

bool engine_start_bwrap(struct engine *engine, const struct engine_request *request,
                        struct error *err)
{
    AUTO_FREE char *bwrap = fs_find_program("bwrap");
    if (!bwrap)
        return FAIL(err, E_SANDBOX_UNAVAILABLE,
                    "bwrap is not on PATH. Install the package bubblewrap, or let an admin set "
                    "`isolation: none` to run tools without a sandbox");
    AUTO_VIEW(view);
    view_add_system(&view, !request->hosts);
    if (!view_complete(&view, request->spec, err))
        return false;

    CLEANUP(command_free) struct command command = {json_array(), json_array()};
    json_add_words(command.words, bwrap, NULL);
    add_namespaces(command.words, request->hosts);
    add_identity(&command, request);
    VIEW_EACH(entry, &view)
        add_entry(&command, entry);
    json_add_words(command.words, "--ro-bind", request->stub, ENGINE_STUB_PATH, NULL);
    /* Only now, since mount points had to be made in them. Parts of /proc ask only for uid 0. */
    VIEW_EACH(entry, &view) {
        if (entry->kind == VIEW_MASK || entry->kind == VIEW_PROC)
            json_add_words(command.words, "--remount-ro", entry->path, NULL);
    }
    json_add_words(command.words, "--remount-ro", "/", "--chdir", "/", ENGINE_STUB_PATH, NULL);
    return engine_spawn_linked(engine, command.words, request->errors, command.passed, err);
}
