/* Checkers of which files exist and which were read. */
#include "base/fs.h"
#include "verify/checkers/files.h"

#define SHOWN 10

static bool validate_forbidden(const json_t *args, struct error *err)
{
    JSON_EACH(entry, json_get(args, "target_files")) {
        if (json_is_array(entry) && json_array_size(entry) > 2)
            return FAIL(err, E_ARGUMENT_ERROR,
                        "each of `target_files` is a pattern, or [pattern, message]");
    }
    return true;
}

/* What a pattern matches, where a plain path may also be a folder. */
static json_t *existing(const struct check *check, const json_t *pattern)
{
    AUTO_FREE char *path = fs_join(check->context->workspace, json_string_value(pattern) ?: "");
    bool is_folder = json_is_string(pattern) && fs_is_folder(path);
    return is_folder ? json_make("[O]", pattern) : files_matching(check, pattern);
}

static bool check_absent(struct check *check, UNUSED struct error *err)
{
    JSON_EACH(entry, json_get(check->args, "target_files")) {
        AUTO_JSON json_t *found =
            existing(check, json_is_array(entry) ? json_array_get(entry, 0) : entry);
        const char *advice = json_string_value(json_array_get(entry, 1));
        AUTO_FREE char *some = check_some(found, SHOWN);
        if (json_array_size(found))
            return REFUSE(check, "Delete %s. %s", some, advice ? advice : "The stage forbids it.");
    }
    return check_pass(check, "No forbidden file exists.");
}

const struct checker_type absent_checker = {
    "FilesMustNotExist",
    "target_files: {type: array, required: true, minItems: 1, items: {" FILES_SCHEMA "}}",
    check_absent,
    .validate = validate_forbidden,
};

static bool require_files(const struct check *check, bool outputs_too)
{
    AUTO_JSON json_t *patterns = check_list(check, "files");
    JSON_EACH(pattern, patterns) {
        AUTO_JSON json_t *found = existing(check, pattern);
        const char *name = json_string_value(pattern);
        if (!json_array_size(found) && (outputs_too || !files_in_output(check, name)))
            return REFUSE(check, "The workflow needs %s, which the workspace lacks.", name);
    }
    return true;
}

static bool require_inputs(struct check *check, UNUSED struct error *err)
{
    return require_files(check, false);
}

static bool check_present(struct check *check, UNUSED struct error *err)
{
    return require_files(check, true) && check_pass(check, "The required files exist.");
}

const struct checker_type present_checker = {
    "OrginFileMustExistChecker",
    "files: {" FILES_SCHEMA ", required: true}",
    check_present,
    .prepare = require_inputs,
};

static bool walk_files(struct check *check, UNUSED struct error *err)
{
    AUTO_JSON json_t *files = files_matching(check, json_get(check->args, "file_pattern"));
    AUTO_JSON json_t *unread = files_unread(check, files);
    size_t count = json_array_size(files), done = count - json_array_size(unread);
    const char *next = json_string_value(json_array_get(unread, 0));
    json_put(check->variables, "COMPLETE_PROGRESS", json_format("%zu/%zu", done, count));
    json_put_text(check->variables, "CURRENT_FILE_NAME", next ? next : "");
    AUTO_FREE char *patterns = json_text(json_get(check->args, "file_pattern"));
    if (!count)
        return REFUSE(check, "No file matches %s, so there is nothing to go through.", patterns);
    if (next)
        return REFUSE(check,
                      "%zu of %zu files are done. Read %s to its end with ReadTextFile, do "
                      "the task for it, and check again.",
                      done, count, next);
    return check_pass(check, "No file of the %zu is left to read.", count);
}

const struct checker_type walk_checker = {
    "WalkFilesOneByOne",
    "name: {type: string}\nfile_pattern: {" FILES_SCHEMA ", required: true}",
    walk_files,
    .describe = walk_files,
};
