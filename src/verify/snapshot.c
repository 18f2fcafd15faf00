#include "verify/snapshot.h"

#include "base/digest.h"
#include "base/fs.h"
#include "base/str.h"
#include "verify/checkers/files.h"

#include <dirent.h>
#include <sys/stat.h>

#define MAX_DEPTH 64

struct walk {
    const struct mission *mission;
    bool of_inputs;
    json_t *hashes, *visited;
};

static void add_path(struct walk *walk, const char *path, int depth);

/* A huge output, such as a waveform, is known by its time of change, which nobody can set. */
static struct digest hash_of(const struct walk *walk, const char *path, const char *real,
                             const struct stat *status)
{
    struct digest digest;
    bool is_plain = S_ISREG(status->st_mode) && status->st_size <= FILES_MAX_BYTES;
    if ((walk->of_inputs || is_plain) && digest_of_file(path, &digest))
        return digest;
    AUTO_FREE char *stamp =
        xasprintf("%s %lld.%ld", real, (long long)status->st_ctim.tv_sec, status->st_ctim.tv_nsec);
    return digest_of_text(stamp);
}

static void add_folder(struct walk *walk, const char *path, int depth)
{
    DIR *folder = opendir(path);
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        AUTO_FREE char *below = fs_join(path, name);
        if (!str_eq(name, ".") && !str_eq(name, "..") && !str_eq(name, ".git") &&
            (walk->of_inputs || !str_eq(name, "__pycache__")))
            add_path(walk, below, depth + 1);
    }
    if (folder)
        closedir(folder);
}

static void add_path(struct walk *walk, const char *path, int depth)
{
    const char *workspace = walk->mission->workspace;
    AUTO_FREE char *real = fs_resolve(path);
    struct stat status;
    if (lstat(path, &status) != 0 || (depth && json_has_text(walk->mission->hidden, real)))
        return;
    bool is_followed = walk->of_inputs || !S_ISLNK(status.st_mode);
    if (is_followed && fs_is_folder(path) && depth < MAX_DEPTH) {
        bool is_new = !json_get(walk->visited, real);
        json_object_set_new_nocheck(walk->visited, real, json_true());
        if (is_new)
            add_folder(walk, path, depth);
        return;
    }
    /* Names that are not UTF-8 are kept apart by their bytes in hex. */
    const char *name = fs_is_within(path, workspace) ? path + strlen(workspace) + 1 : path;
    AUTO_BUF(key);
    str_add_utf8(&key, name, strlen(name));
    if (!str_eq(buf_text(&key), name))
        str_add_hex(&key, name, strlen(name));
    json_put_text(walk->hashes, buf_text(&key), hash_of(walk, path, real, &status).hex);
}

static json_t *take(const struct mission *mission, bool of_inputs)
{
    AUTO_JSON json_t *visited = json_object();
    struct walk walk = {mission, of_inputs, json_object(), visited};
    JSON_EACH(path, of_inputs ? mission->read_only : mission->writable)
        add_path(&walk, json_string_value(path), 0);
    JSON_EACH(path, of_inputs ? mission->settings.personal : NULL)
        add_path(&walk, json_string_value(path), 0);
    return walk.hashes;
}

json_t *snapshot_inputs(const struct mission *mission)
{
    return take(mission, true);
}

json_t *snapshot_outputs(const struct mission *mission)
{
    return take(mission, false);
}

json_t *snapshot_for_approval(const struct mission *mission, const json_t *outputs)
{
    json_t *files = json_object();
    JSON_EACH_PAIR(name, hash, outputs) {
        AUTO_FREE char *path = *name == '/' ? xstrdup(name) : fs_join(mission->workspace, name);
        struct stat status;
        struct digest digest;
        bool is_plain = lstat(path, &status) == 0 && S_ISREG(status.st_mode);
        json_put(files, name,
                 is_plain && digest_of_file(path, &digest) ? json_string(digest.hex)
                                                           : json_make("{sO}", "stamp", hash));
    }
    return files;
}

json_t *snapshot_changes(const json_t *before, const json_t *after)
{
    json_t *paths = json_array();
    JSON_EACH_PAIR(path, hash, before)
        if (!json_equal(hash, json_get(after, path)))
            json_array_append_new(paths, json_string(path));
    JSON_EACH_PAIR(path, hash, after)
        if (!json_get(before, path))
            json_array_append_new(paths, json_string(path));
    json_sort(paths, json_compare_text);
    return paths;
}

json_t *snapshot_digest(const json_t *value)
{
    AUTO_FREE char *text = json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);
    return json_string(digest_of_text(text).hex);
}
