#include "verify/checkers/bench.h"

#include "base/fs.h"
#include "base/str.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#define FOLDER_PREFIX "bench-"
#define MAX_COPIED_MB 512
#define MAX_COPIED_FILES 20000
#define MAX_RESULT_BYTES (512 << 20)

static bool pin_design(const struct check *check, const json_t *rtl, struct error *err)
{
    AUTO_JSON json_t *inputs = json_array();
    JSON_EACH(file, rtl) {
        const char *path = json_string_value(file);
        if (files_in_output(check, path) || files_protected(check, path))
            continue;
        if (!check_pin(check, path, err))
            return false;
        json_array_append(inputs, file);
    }
    /* A file that a pattern newly matches changes the design as an edit does. */
    AUTO_FREE char *patterns = json_text(json_get(check->args, "rtl"));
    AUTO_FREE char *key = xasprintf("design %s", patterns);
    AUTO_JSON json_t *first = check_recall(check, key);
    if (!first)
        return check_remember(check, key, json_incref(inputs), err);
    return json_equal(first, inputs) ||
           REFUSE(check,
                  "Files of the design, %s, were added or removed during the run. Undo that.",
                  patterns);
}

static void remove_those_of_killed_runs(const struct check *check)
{
    AUTO_JSON json_t *names = fs_list(check->context->state_folder);
    JSON_EACH(name, names) {
        AUTO_FREE char *path = fs_join(check->context->state_folder, json_string_value(name));
        if (str_starts(json_string_value(name), FOLDER_PREFIX))
            fs_remove_tree(path);
    }
}

bool bench_prepare(struct check *check, struct error *err)
{
    remove_those_of_killed_runs(check);
    AUTO_JSON json_t *rtl = files_matching(check, json_get(check->args, "rtl"));
    JSON_EACH(file, rtl)
        if (fnmatch("*.@(f|F|flist|list|lst|txt)", json_string_value(file), FNM_EXTMATCH) == 0)
            return FAIL(err, E_ARGUMENT_ERROR,
                        "%s is no Verilog, and `rtl` takes no file list; name the sources in "
                        "their order, and their folders in `include_dirs`",
                        json_string_value(file));
    return !json_array_size(rtl) || pin_design(check, rtl, err);
}

static bool is_inside(const char *path)
{
    return *path != '/' && !str_starts(path, "../") && !strstr(path, "/../");
}

static bool is_copied(const struct bench *bench, const char *path)
{
    AUTO_FREE char *target = fs_join(bench->copy, path);
    return fs_exists(target);
}

static bool store(struct bench *bench, const char *path, const struct buf *bytes, struct error *err)
{
    AUTO_FREE char *target = fs_join(bench->copy, path), *folder = fs_parent(target);
    bench->bytes += bytes->length;
    json_put_text(bench->hashes, path, digest_of(buf_text(bytes), bytes->length).hex);
    /* Simulators take a byte-order mark for a stray character. */
    size_t skip = str_starts(buf_text(bytes), "\xEF\xBB\xBF") ? 3 : 0;
    if (!fs_make_folders(folder, 0755, err))
        return false;
    AUTO_CLOSE int fd = open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    return (fd >= 0 && fs_write_all(fd, buf_text(bytes) + skip, bytes->length - skip)) ||
           FAIL(err, E_GATEWAY_ERROR, "cannot copy %s: %m", path);
}

static bool copy_file(struct bench *bench, const char *path, struct error *err)
{
    if (!is_inside(path))
        return REFUSE(bench->check, "%s must be named by a path inside the workspace.", path);
    AUTO_BUF(bytes);
    return is_copied(bench, path) ||
           (files_read_bytes(bench->check, path, &bytes, err) && store(bench, path, &bytes, err));
}

/* What cannot be copied, such as a large waveform, is left out: no argument named it. */
static bool copy_optional(struct bench *bench, const json_t *files, struct error *err)
{
    JSON_EACH(file, files) {
        if (json_array_size(files) > MAX_COPIED_FILES || bench->bytes >> 20 > MAX_COPIED_MB)
            return REFUSE(bench->check,
                          "The folders of the design and the tests hold over %d files or %d MB. "
                          "Delete what earlier builds left there.",
                          MAX_COPIED_FILES, MAX_COPIED_MB);
        const char *path = json_string_value(file);
        AUTO_BUF(bytes);
        if (is_inside(path) && !is_copied(bench, path) && !strstr(path, "__pycache__/") &&
            files_read(bench->check->context, path, &bytes, NULL) &&
            !store(bench, path, &bytes, err))
            return false;
    }
    return true;
}

bool bench_take(struct bench *bench, const json_t *files, struct error *err)
{
    AUTO_JSON json_t *patterns = json_array();
    JSON_EACH(file, files) {
        const char *path = json_string_value(file);
        if (!copy_file(bench, path, err))
            return false;
        AUTO_FREE char *beside = xasprintf("%.*s*", (int)(basename(path) - path), path);
        if (!json_has_text(patterns, beside))
            json_array_append_new(patterns, json_from_text(beside));
    }
    AUTO_JSON json_t *neighbours = files_matching(bench->check, patterns);
    return copy_optional(bench, neighbours, err);
}

bool bench_add_named(const struct bench *bench, json_t *files, struct error *err)
{
    AUTO_JSON json_t *others = json_copy(bench->hashes);
    JSON_EACH(file, files)
        json_object_del(others, json_string_value(file));
    JSON_EACH(file, files) {
        AUTO_BUF(text);
        if (!json_object_size(others) || str_ends(json_string_value(file), ".md"))
            continue;
        if (!bench_read(bench->copy, json_string_value(file), &text, err))
            return false;
        JSON_EACH_PAIR(path, hash, bench->hashes) {
            AUTO_FREE char *quoted =
                json_get(others, path) ? xasprintf("%s\"", basename(path)) : NULL;
            if (quoted && strstr(buf_text(&text), quoted) && json_object_del(others, path) == 0)
                json_array_append_new(files, json_string(path));
        }
    }
    return true;
}

/* A file of the agent's is the design's only if another of the design's names it. */
static bool find_design_files(struct bench *bench, struct error *err)
{
    bench->design_files = json_array();
    JSON_EACH_PAIR(path, hash, bench->hashes) {
        if (!files_in_output(bench->check, path) || json_has_text(bench->rtl, path))
            json_array_append_new(bench->design_files, json_string(path));
    }
    return bench_add_named(bench, bench->design_files, err);
}

static bool identify_design(struct bench *bench, struct error *err)
{
    JSON_EACH_PAIR(name, value, json_get(bench->check->args, "parameters")) {
        if (!str_is_name(name) || strpbrk(name, ".-@"))
            return FAIL(err, E_ARGUMENT_ERROR, "'%.80s' is not the name of a parameter.", name);
    }
    if (!find_design_files(bench, err))
        return false;
    AUTO_JSON json_t *all = json_make("{sO s{}}", "rtl", bench->rtl, "files");
    json_copy_members(all, bench->check->args, "top", "parameters", "include_dirs", NULL);
    JSON_EACH(file, bench->design_files)
        json_copy_members(json_get(all, "files"), bench->hashes, json_string_value(file), NULL);
    AUTO_FREE char *text = json_text(all);
    bench->design = digest_of_text(text);
    return true;
}

struct digest bench_digest(const struct bench *bench)
{
    AUTO_FREE char *files = json_text(bench->hashes),
                   *all = xasprintf("%s %s", bench->design.hex, files);
    return digest_of_text(all);
}

bool bench_open(struct bench *bench, struct check *check, struct error *err)
{
    AUTO_FREE char *name = random_id(FOLDER_PREFIX, 12);
    *bench = (struct bench){
        .check = check, .top = json_get_text(check->args, "top"), .hashes = json_object()};
    bench->folder = fs_join(check->context->state_folder, name);
    bench->copy = fs_join(bench->folder, "workspace");
    bench->rtl = files_of(check, "rtl");
    if (!bench->rtl || !pin_design(check, bench->rtl, err) || !bench_take(bench, bench->rtl, err))
        return false;
    AUTO_JSON json_t *folders = check_list(check, "include_dirs");
    json_array_append_new(folders, json_from_text(check->context->dut));
    json_array_append_new(folders, json_from_text(check->context->out));
    JSON_EACH(folder, folders) {
        AUTO_JSON json_t *files = files_below(check, json_string_value(folder));
        if (!copy_optional(bench, files, err))
            return false;
    }
    return identify_design(bench, err);
}

char *bench_quote(const struct bench *bench, const char *place)
{
    const char *colon = strrchr(place, ':');
    AUTO_FREE char *path = xstrndup(place, colon ? colon - place : 0);
    AUTO_BUF(text);
    /* The copy may have been rewritten for a tool. */
    AUTO_JSON json_t *lines = colon && files_read(bench->check->context, path, &text, NULL)
                                  ? files_split_lines(str_without_mark(buf_text(&text)))
                                  : NULL;
    AUTO_FREE char *line = xstrdup(
        lines ? json_string_value(json_array_get(lines, strtoul(colon + 1, NULL, 10) - 1)) : NULL);
    return xasprintf("%.120s", line ? str_trim(line) : "");
}

void bench_close(struct bench *bench)
{
    if (bench->folder)
        fs_remove_tree(bench->folder);
    free(bench->folder);
    free(bench->copy);
    json_decref(bench->rtl);
    json_decref(bench->hashes);
    json_decref(bench->design_files);
}

char *bench_new_folder(const struct bench *bench, struct error *err)
{
    AUTO_FREE char *name = random_id("", 12), *folder = fs_join(bench->folder, name);
    return fs_make_folders(folder, 0755, err) ? TAKE(folder) : NULL;
}

bool bench_write(const char *folder, const char *name, const char *text, struct error *err)
{
    return bench_write_bytes(folder, name, text, strlen(text), err);
}

bool bench_write_bytes(const char *folder, const char *name, const char *bytes, size_t length,
                       struct error *err)
{
    AUTO_FREE char *path = fs_join(folder, name);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    return (fd >= 0 && fs_write_all(fd, bytes, length)) ||
           FAIL(err, E_GATEWAY_ERROR, "cannot write %s: %m", path);
}

bool bench_read(const char *folder, const char *name, struct buf *out, struct error *err)
{
    AUTO_FREE char *path = fs_join(folder, name);
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return FAIL(err, E_BACKEND_ERROR, "The tool ended without writing %s.", name);
    return fs_read(path, MAX_RESULT_BYTES, out, err);
}

struct sandbox_spec *bench_spec(const struct bench *bench, const char *tool, const char *output,
                                struct error *err)
{
    struct sandbox_spec *spec = subprocess_spec(bench->check, tool, tool, err);
    if (!spec)
        return NULL;
    sandbox_spec_mount(spec, bench->copy, MOUNT_READ_ONLY);
    str_set(&spec->cwd, bench->copy);
    /* A short fixed name needs no quoting in any tool's script. */
    if (output)
        sandbox_spec_mount_at(spec, output, BENCH_OUTPUT, MOUNT_WRITABLE);
    return spec;
}

void bench_show(struct sandbox_spec *spec, const char *folder, const char *place)
{
    sandbox_spec_mount_at(spec, folder, place, MOUNT_READ_ONLY);
}

json_t *bench_include_folders(const struct bench *bench, const json_t *files)
{
    json_t *folders = check_list(bench->check, "include_dirs");
    AUTO_JSON json_t *all = json_copy(bench->rtl);
    json_array_extend(all, (json_t *)files);
    JSON_EACH(file, all) {
        AUTO_FREE char *path = xasprintf("./%s", json_string_value(file));
        AUTO_FREE char *folder = fs_parent(path);
        if (!json_has_text(folders, folder))
            json_array_append_new(folders, json_from_text(folder));
    }
    return folders;
}

void bench_add_files(struct sandbox_spec *spec, const json_t *files)
{
    JSON_EACH(file, files) {
        /* So that no name reads as an option. */
        const char *path = json_string_value(file);
        AUTO_FREE char *word = xasprintf("%s%s", strchr("-+<", *path) ? "./" : "", path);
        json_add_words(spec->argv, word, NULL);
    }
}
