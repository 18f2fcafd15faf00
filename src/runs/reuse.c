#include "runs/reuse.h"

#include "adapter/adapter.h"
#include "adapter/site.h"
#include "base/config.h"
#include "base/digest.h"
#include "base/fs.h"
#include "base/str.h"
#include "server/folders.h"

#include <fcntl.h>
#include <math.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_ENTRY_BYTES (64 << 20)
#define PDK_DEPTH 8
/* Of clock_wall(), by which the calls are timed. */
#define CLOCK_STEP_SEC 0.001

/* The tools that the adapter's script may run count as its own files and settings do. */
static void add_used_tools(json_t *description, const json_t *adapter)
{
    JSON_EACH(entry, json_get(adapter, "uses")) {
        const char *name = json_string_value(entry);
        const json_t *used = adapter_find(name, NULL);
        json_t *site = site_tool(name, NULL, NULL);
        AUTO_FREE char *program =
            used ? site_find_program(name, json_get_text(used, "binary"), site, NULL) : NULL;
        json_put(json_get(description, "site"), name, site);
        if (program)
            json_add_words(json_get(description, "files"), program, json_get_text(used, "folder"),
                           NULL);
    }
}

json_t *reuse_describe_tool(const char *tool, const char *version)
{
    json_t *adapter = adapter_find(tool, NULL);
    AUTO_JSON json_t *site =
        json_get_flag(adapter, "reusable") ? site_tool(tool, version, NULL) : NULL;
    AUTO_FREE char *program =
        site ? site_find_program(tool, json_get_text(adapter, "binary"), site, NULL) : NULL;
    if (!program)
        return NULL;
    AUTO_FREE char *library = fs_installed("adapters/lib"), *keeper = fs_installed("hacoo-keeper");
    AUTO_FREE char *design_reader = fs_installed("hacoo-design");
    json_t *description =
        json_make("{so so so s[ooooo]}", "adapter", json_deep_copy(adapter), "site",
                  json_deep_copy(site), "pdks", json_deep_copy(adapter_pdks()), "files",
                  json_from_text(program), json_format("%s-abc", program), json_from_text(library),
                  json_from_text(keeper), json_from_text(design_reader));
    add_used_tools(description, adapter);
    return description;
}

static double changed_at(const struct stat *status)
{
    return (double)status->st_ctim.tv_sec + (double)status->st_ctim.tv_nsec / 1e9;
}

static json_t *stamp_of(const struct stat *status)
{
    return json_format("%lu:%ld:%ld.%ld", status->st_ino, status->st_size, status->st_ctim.tv_sec,
                       status->st_ctim.tv_nsec);
}

static void add_stamps(json_t *stamps, const char *path, int depth)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return;
    if (!S_ISDIR(status.st_mode))
        json_object_set_new_nocheck(stamps, path, stamp_of(&status));
    AUTO_JSON json_t *names = S_ISDIR(status.st_mode) && depth ? fs_list(path) : NULL;
    JSON_EACH(name, names) {
        AUTO_FREE char *inner = fs_join(path, json_string_value(name));
        add_stamps(stamps, inner, depth - 1);
    }
}

/* A deck often loads others that lie beside it. */
static void gather_folders(json_t *folders, const json_t *value)
{
    const char *path = json_string_value(value);
    if (path && *path == '/') {
        AUTO_FREE char *folder = fs_is_folder(path) ? xstrdup(path) : fs_parent(path);
        json_put(folders, folder, NULL);
    }
    JSON_EACH(item, value)
        gather_folders(folders, item);
    JSON_EACH_PAIR(key, member, value)
        gather_folders(folders, member);
}

/* The site names files by themselves, and within a command such as its `setup`. */
static void add_named_files(json_t *stamps, const json_t *value)
{
    AUTO_FREE char *text = xstrdup(json_string_value(value));
    if (text && *text == '/')
        add_stamps(stamps, text, 0);
    for (char *rest = text, *word; (word = strsep(&rest, " \t\n\"';:=&|()"));)
        if (*word == '/')
            add_stamps(stamps, word, 0);
    JSON_EACH(item, value)
        add_named_files(stamps, item);
    JSON_EACH_PAIR(key, member, value)
        add_named_files(stamps, member);
}

char *reuse_entry_name(const json_t *job)
{
    const json_t *tool = json_get(job, "tool");
    AUTO_JSON json_t *all = json_object(), *folders = json_object();
    gather_folders(folders, json_get(tool, "pdks"));
    JSON_EACH_PAIR(folder, unused, folders)
        add_stamps(all, folder, 1);
    JSON_EACH_PAIR(name, pdk, json_get(tool, "pdks"))
        JSON_EACH(mount, json_get(pdk, "mounts"))
            add_stamps(all, json_string_value(mount), PDK_DEPTH);
    add_named_files(all, json_get(tool, "site"));
    JSON_EACH(path, json_get(tool, "files"))
        add_stamps(all, json_string_value(path), 3);
    add_stamps(all, json_get_text(json_get(tool, "adapter"), "folder"), 3);
    if (json_get(json_get(tool, "adapter"), "base_folder"))
        add_stamps(all, json_get_text(json_get(tool, "adapter"), "base_folder"), 3);
    json_copy_members(all, job, "owner", "key", "tool", NULL);
    AUTO_FREE char *text = json_dumps(all, JSON_COMPACT | JSON_SORT_KEYS);
    return xstrdup(digest_of_text(text).hex);
}

static int open_as_caller(const struct caller *caller, const json_t *job, const char *folder,
                          const char *path, int flags)
{
    AUTO_FREE char *real = folders_resolve(caller, folder, path, NULL);
    return real ? folders_open(caller, json_get(job, "account"), real, flags, NULL) : -1;
}

/* What a plain file is known by, or NULL. `status` is from after it was read. */
static json_t *identity_of(const struct caller *caller, const json_t *job, const char *path,
                           struct stat *status)
{
    const char *workdir = json_get_text(job, "workdir");
    AUTO_CLOSE int fd = open_as_caller(caller, job, workdir, path, O_RDONLY);
    struct digest hash;
    if (fd >= 0)
        return digest_of_fd(fd, &hash) && fstat(fd, status) == 0 ? json_string(hash.hex) : NULL;
    return *path == '/' && stat(path, status) == 0 && S_ISREG(status->st_mode) ? stamp_of(status)
                                                                               : NULL;
}

static bool is_as_known(const struct caller *caller, const json_t *job, const char *path,
                        const json_t *known)
{
    AUTO_JSON json_t *now = identity_of(caller, job, path, &(struct stat){0});
    return json_equal(now, known);
}

/* The names of the files that a search finds now, or NULL if one is newer than `deadline`. Also
 * NULL where the caller may not look, since a reuse would tell what happens there. */
static json_t *found_by(const struct caller *caller, const json_t *job, const char *search,
                        double deadline)
{
    AUTO_FREE char *path = folders_resolve(caller, json_get_text(job, "workdir"), search, NULL);
    if (!path)
        return NULL;
    AUTO_JSON json_t *files = fs_search(path), *names = json_array();
    JSON_EACH(file, files) {
        struct stat status;
        if (stat(json_string_value(file), &status) != 0 || changed_at(&status) > deadline)
            return NULL;
        json_array_append_new(names, json_string(basename(json_string_value(file))));
    }
    return TAKE(names);
}

static bool copy_output(const struct caller *caller, const json_t *job, const char *from,
                        const char *path)
{
    AUTO_CLOSE int source = open_as_caller(caller, job, from, path, O_RDONLY);
    AUTO_CLOSE int target = source < 0 ? -1
                                       : open_as_caller(caller, job, json_get_text(job, "workdir"),
                                                        path, O_WRONLY | O_CREAT);
    ssize_t sent = target >= 0 && ftruncate(target, 0) == 0 ? 1 : -1;
    while (sent > 0)
        sent = sendfile(target, source, NULL, 1 << 30);
    return sent == 0;
}

static char *entry_path(const char *name)
{
    return xasprintf("%s/cache/stages/%s.json", config_home(), name);
}

json_t *reuse_recall(const struct caller *caller, const json_t *job, const char *name,
                     struct error *why_not)
{
    AUTO_FREE char *file = entry_path(name);
    AUTO_BUF(text);
    AUTO_JSON json_t *entry = fs_read(file, MAX_ENTRY_BYTES, &text, NULL)
                                  ? json_loadb(text.data, text.length, JSON_ALLOW_NUL, NULL)
                                  : NULL;
    if (!entry)
        return FAIL_NULL(why_not, E_NOT_FOUND, "no earlier run had these arguments and this tool");
    JSON_EACH_PAIR(path, known, json_get(entry, "reads"))
        if (!is_as_known(caller, job, path, known))
            return FAIL_NULL(why_not, E_NOT_FOUND, "%s has changed", path);
    JSON_EACH_PAIR(search, known, json_get(entry, "searched")) {
        AUTO_JSON json_t *found = found_by(caller, job, search, INFINITY);
        if (!json_equal(found, known))
            return FAIL_NULL(why_not, E_NOT_FOUND, "a file has come or gone at %s", search);
    }
    const char *from = json_get_text(entry, "workdir");
    JSON_EACH_PAIR(path, known, json_get(entry, "writes")) {
        bool is_here =
            is_as_known(caller, job, path, known) ||
            (!str_eq(from, json_get_text(job, "workdir")) && copy_output(caller, job, from, path) &&
             is_as_known(caller, job, path, known));
        if (!is_here)
            return FAIL_NULL(why_not, E_NOT_FOUND, "%s/%s has changed or gone", from, path);
    }
    return TAKE(entry);
}

/* Paths in the workdir are relative, as the next run may have another. */
static const char *portable(const json_t *job, const json_t *path)
{
    const char *text = json_string_value(path), *workdir = json_get_text(job, "workdir");
    size_t length = strlen(workdir);
    return str_starts(text, workdir) && text[length] == '/' ? text + length + 1 : text;
}

/* Replaces the time after which each file must not have changed by its identity. */
static bool identify(const struct caller *caller, const json_t *job, json_t *files,
                     struct error *why_not)
{
    JSON_EACH_PAIR(path, deadline, files) {
        struct stat status;
        AUTO_JSON json_t *identity = identity_of(caller, job, path, &status);
        if (!identity || changed_at(&status) > json_number_value(deadline) + CLOCK_STEP_SEC)
            return FAIL(why_not, E_NOT_FOUND, "%s is no plain file, or changed meanwhile", path);
        json_put(files, path, TAKE(identity));
    }
    return true;
}

static bool add_searches(json_t *searched, const struct caller *caller, const json_t *job,
                         const json_t *call, struct error *why_not)
{
    double deadline = json_get_number(call, "submitted_at", 0) + CLOCK_STEP_SEC;
    JSON_EACH(path, json_get(call, "searched")) {
        const char *search = portable(job, path);
        if (json_object_set_new(searched, search, found_by(caller, job, search, deadline)) != 0)
            return FAIL(why_not, E_NOT_FOUND,
                        "%s has changed meanwhile, or is outside this token's folders", search);
    }
    return true;
}

bool reuse_remember(const struct caller *caller, const json_t *job, const char *name,
                    struct error *why_not)
{
    AUTO_JSON json_t *entry = json_make("{s{} s{} s{}}", "reads", "writes", "searched");
    json_t *reads = json_get(entry, "reads"), *writes = json_get(entry, "writes");
    JSON_EACH(call, json_get(job, "calls")) {
        if (!add_searches(json_get(entry, "searched"), caller, job, call, why_not))
            return false;
        JSON_EACH(path, json_get(call, "reads"))
            if (!json_get(reads, portable(job, path)) && !json_get(writes, portable(job, path)))
                json_object_set(reads, portable(job, path), json_get(call, "submitted_at"));
        JSON_EACH(path, json_get(call, "writes")) {
            if (*portable(job, path) == '/')
                return FAIL(why_not, E_NOT_FOUND, "it wrote outside the run's workdir");
            json_object_set(writes, portable(job, path), json_get(call, "finished_at"));
        }
    }
    if (!identify(caller, job, reads, why_not) || !identify(caller, job, writes, why_not))
        return false;
    json_copy_members(entry, job, "run_id", "workdir", "stages", NULL);
    AUTO_FREE char *file = entry_path(name), *folder = fs_parent(file), *text = json_text(entry);
    return fs_make_folders(folder, 0700, why_not) &&
           fs_replace(file, text, strlen(text), 0600, why_not);
}
