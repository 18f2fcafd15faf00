#include "keeper/job_files.h"

#include "base/fs.h"
#include "base/str.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_FILES 1000
#define STAMP_AGE_SEC 10

static char *host_path(const struct job_files *files, const char *path)
{
    return xasprintf("%s/%s%s", files->folder, *path == '/' ? "root" : "work/", path);
}

static FTS *walk_from(const char *folder)
{
    return mem_check(fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL));
}

static bool write_input(const struct job_files *files, const char *path, const json_t *base64,
                        struct error *err)
{
    AUTO_BUF(bytes);
    if (!str_add_unbase64(&bytes, json_string_value(base64), json_string_length(base64)))
        return FAIL(err, E_ARGUMENT_ERROR, "input_files: the content of %s is not base64", path);
    AUTO_FREE char *file = host_path(files, path), *parent = fs_parent(file);
    fs_make_folders(parent, 0700, NULL);
    AUTO_CLOSE int fd = open(file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 && (errno == EEXIST || errno == ENOTDIR))
        return FAIL(err, E_ARGUMENT_ERROR, "input_files: %s collides with another path", path);
    if (fd < 0 || !fs_write_all(fd, buf_text(&bytes), bytes.length))
        return FAIL(err, E_BACKEND_ERROR, "cannot write the input %s: %s", path, strerror(errno));
    futimens(fd, (struct timespec[]){{files->stamp}, {files->stamp}});
    return true;
}

static void make_output_folder(const struct job_files *files, const char *pattern)
{
    AUTO_FREE char *literal = xstrndup(pattern, strcspn(pattern, "*?["));
    /* "/out" by itself can only be meant as a folder. */
    if (strrchr(literal, '/') != literal)
        *strrchr(literal, '/') = '\0';
    AUTO_FREE char *folder = host_path(files, literal);
    fs_make_folders(folder, 0700, NULL);
}

static void give_to_account(const struct job_files *files)
{
    FTS *walk = walk_from(files->folder);
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_level > 0 &&
            lchown(entry->fts_path, json_get_integer(files->account, "uid", -1),
                   json_get_integer(files->account, "gid", -1)) != 0)
            break;
    }
    fts_close(walk);
}

bool job_files_stage(struct job_files *files, const json_t *outputs, struct sandbox_spec *spec,
                     struct error *err)
{
    AUTO_FREE char *work = fs_join(files->folder, "work"), *root = fs_join(files->folder, "root");
    files->stamp = time(NULL) - STAMP_AGE_SEC;
    if (!fs_make_folders(work, 0700, err))
        return false;
    JSON_EACH_PAIR(path, base64, files->inputs)
        if (!write_input(files, path, base64, err))
            return false;
    JSON_EACH(pattern, outputs)
        if (*json_string_value(pattern) == '/')
            make_output_folder(files, json_string_value(pattern));
    if (files->account)
        give_to_account(files);

    str_set(&spec->cwd, work);
    sandbox_spec_mount(spec, work, MOUNT_WRITABLE);
    AUTO_JSON json_t *tops = fs_list(root);
    JSON_EACH(top, tops) {
        AUTO_FREE char *inside = fs_join("/", json_string_value(top));
        AUTO_FREE char *source = xasprintf("%s%s", root, inside);
        sandbox_spec_mount_at(spec, source, inside, MOUNT_WRITABLE);
    }
    return true;
}

/* A folder that matches brings all that is in it, and ** also stands for slashes. */
static bool matches(const char *pattern, const char *path)
{
    while (str_starts(pattern, "./"))
        pattern += 2;
    if ((*pattern == '/') != (*path == '/'))
        return false;
    AUTO_FREE char *plain = xstrndup(pattern, strlen(pattern) - str_ends(pattern, "/"));
    char *any_depth = strstr(plain, "**");
    if (str_eq(plain, path) ||
        !fnmatch(plain, path, FNM_LEADING_DIR | (any_depth ? 0 : FNM_PATHNAME)))
        return true;
    if (!any_depth || any_depth[2] != '/')
        return false;
    memmove(any_depth, any_depth + 3, strlen(any_depth + 3) + 1);
    return matches(plain, path);
}

static void leave_out(json_t *left_out, const char *path, const char *reason)
{
    if (json_array_size(left_out) < MAX_FILES)
        json_array_append_new(left_out, json_make("{so so}", "path", json_from_text(path), "reason",
                                                  json_from_text(reason)));
}

static void consider(const struct job_files *files, const char *path, const char *name,
                     bool only_new, json_t *found, json_t *left_out)
{
    AUTO_FREE char *source = realpath(name, NULL), *folder = realpath(files->folder, NULL);
    AUTO_JSON json_t *text = json_string(path);
    struct stat file;
    if (!source || !fs_is_within(source, folder) || stat(source, &file) != 0)
        leave_out(left_out, path, "it is a link that leads outside the job's folder");
    else if (!S_ISREG(file.st_mode))
        leave_out(left_out, path, "it is not a regular file");
    else if (!text)
        leave_out(left_out, path, "its name is not UTF-8");
    else if (!only_new || file.st_mtime != files->stamp || !json_get(files->inputs, path))
        json_array_append_new(found, json_make("{sO so sI sb}", "path", text, "source",
                                               json_string_nocheck(source), "size",
                                               (json_int_t)file.st_size, "fresh",
                                               file.st_mtime != files->stamp));
}

static int compare_paths(const json_t *a, const json_t *b)
{
    return json_compare_text(json_get(a, "path"), json_get(b, "path"));
}

json_t *job_files_find(const struct job_files *files, const json_t *patterns, json_t *left_out)
{
    json_t *found = json_array();
    AUTO_JSON json_t *matched = json_object();
    FTS *walk = walk_from(files->folder);
    for (FTSENT *entry; (entry = fts_read(walk));) {
        /* The job may have shut us out, and its folder must still be read and removed. */
        if (entry->fts_info == FTS_D && (entry->fts_statp->st_mode & S_IRWXU) != S_IRWXU)
            chmod(entry->fts_path, S_IRWXU);
        const char *below = entry->fts_path + strlen(files->folder);
        if (entry->fts_level < 2 || entry->fts_info == FTS_D || entry->fts_info == FTS_DP)
            continue;
        const char *path = below + strlen(str_starts(below, "/work/") ? "/work/" : "/root");
        bool wanted = !patterns && *path != '/';
        JSON_EACH(pattern, patterns) {
            if (matches(json_string_value(pattern), path)) {
                json_put(matched, json_string_value(pattern), json_true());
                wanted = true;
            }
        }
        if (wanted && json_array_size(found) < MAX_FILES)
            consider(files, path, entry->fts_path, !patterns, found, left_out);
        else if (wanted)
            leave_out(left_out, path, "a job returns at most 1000 files; have it pack them");
    }
    fts_close(walk);
    JSON_EACH(pattern, patterns)
        if (!json_get(matched, json_string_value(pattern)))
            leave_out(left_out, json_string_value(pattern), "the job made no such file");
    json_sort(found, compare_paths);
    return found;
}

static void keep_aside(const json_t *file, const char *overflow, const char *prefix, size_t number,
                       json_t *left_out)
{
    const char *path = json_get_text(file, "path"), *source = json_get_text(file, "source");
    AUTO_FREE char *kept = xasprintf("%s/%s-%zu-%.200s", overflow, prefix, number, basename(path));
    /* A link, because another output may be the same file. */
    AUTO_FREE char *reason =
        link(source, kept) == 0
            ? xasprintf("it is too large for the answer; fetch %s with api_file_get", kept)
            : xasprintf("it is too large for the answer and could not be kept: %s",
                        strerror(errno));
    json_t *entry =
        json_make("{so so}", "path", json_from_text(path), "reason", json_from_text(reason));
    if (fs_exists(kept))
        json_put_text(entry, "kept_as", kept);
    json_array_append_new(left_out, entry);
}

json_t *job_files_pack(const json_t *found, double budget, const char *overflow, const char *prefix,
                       json_t *left_out)
{
    json_t *packed = json_object();
    JSON_EACH(file, found) {
        const char *path = json_get_text(file, "path"), *source = json_get_text(file, "source");
        double size = json_get_number(file, "size", 0);
        AUTO_ERROR(err);
        AUTO_BUF(bytes);
        AUTO_BUF(base64);
        if (size > budget) {
            keep_aside(file, overflow, prefix, file_index, left_out);
        } else if (!fs_read(source, (size_t)budget, &bytes, &err)) {
            leave_out(left_out, path, err.message);
        } else {
            str_add_base64(&base64, buf_text(&bytes), bytes.length);
            json_put(packed, path, json_stringn_nocheck(buf_text(&base64), base64.length));
            budget -= size;
        }
    }
    return packed;
}
