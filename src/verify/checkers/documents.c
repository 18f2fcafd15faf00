/* Checkers of a document's shape. None passes a document that says nothing. */
#include "base/str.h"
#include "verify/checkers/markdown.h"

#define SHOWN 10
#define MIN_WORDS_PARAM "min_words: {type: integer, minimum: 1, default: 1}\n"
#define HEADING_PARAMS                                                                 \
    MIN_WORDS_PARAM "template_file: {type: string}\n"                                  \
                    "header_levels: {type: [integer, array], minimum: 1, maximum: 6, " \
                    "items: {type: integer, minimum: 1, maximum: 6}}\n"

static bool has_escaped_line_end(const char *text)
{
    for (bool in_code = false; *text; text++) {
        in_code ^= *text == '`';
        if (!in_code && str_starts(text, "\\n"))
            return true;
    }
    return false;
}

static bool check_prose(const struct check *check, const char *path, const json_t *lines)
{
    size_t words = 0, least = json_get_integer(check->args, "min_words", 1);
    JSON_EACH(line, lines) {
        const char *text = json_get_text(line, "text");
        if (!json_get_flag(line, "code") && has_escaped_line_end(text))
            return REFUSE(check, "%s:%zu holds a backslash and an n. Write a real line break.",
                          path, line_index + 1);
        words += markdown_level(line) ? 0 : markdown_words(text);
    }
    return words >= least ||
           REFUSE(check, "%s has %zu words besides its headings, and needs %zu. Write its content.",
                  path, words, least);
}

static bool check_format(struct check *check, struct error *err)
{
    AUTO_JSON json_t *files = files_of(check, "markdown_file_list");
    JSON_EACH(file, files) {
        AUTO_JSON json_t *lines = markdown_read(check, json_string_value(file), err);
        if (!lines || !check_prose(check, json_string_value(file), lines))
            return false;
    }
    return files && check_pass(check, "The documents are well formed.");
}

const struct checker_type markdown_format_checker = {
    "UnityChipCheckerMarkdownFileFormat",
    MIN_WORDS_PARAM "markdown_file_list: {" FILES_SCHEMA ", required: true}\n"
                    "no_line_break: {type: boolean}",
    check_format,
};

static bool is_checked_level(const json_t *levels, int level)
{
    JSON_EACH(wanted, levels) {
        if (json_integer_value(wanted) == level)
            return true;
    }
    return level && !json_array_size(levels);
}

/* [{level, title, body}] for each heading of a checked level. A body includes its subsections. */
static json_t *sections_of(const struct check *check, const json_t *lines)
{
    AUTO_JSON json_t *levels = check_list(check, "header_levels");
    json_t *sections = json_array();
    JSON_EACH(heading, lines) {
        int level = markdown_level(heading);
        if (!is_checked_level(levels, level))
            continue;
        AUTO_BUF(body);
        const json_t *line;
        for (size_t i = heading_index + 1; (line = json_array_get(lines, i)); i++) {
            if (markdown_level(line) && markdown_level(line) <= level)
                break;
            if (!markdown_level(line) && *json_get_text(line, "text"))
                buf_printf(&body, "%s\n", json_get_text(line, "text"));
        }
        const char *text = json_get_text(heading, "text");
        AUTO_FREE char *title = xstrdup(text + strspn(text, " #"));
        json_array_append_new(sections, json_make("{si ss ss}", "level", level, "title",
                                                  str_trim(title), "body", buf_text(&body)));
    }
    return sections;
}

/* Takes the match for a template's section out of `sections`, so that none matches two. */
static json_t *take_match(json_t *sections, const json_t *wanted)
{
    for (int exactly = 1; exactly >= 0; exactly--) {
        JSON_EACH(section, sections) {
            const char *title = json_get_text(section, "title");
            const char *part = json_get_text(wanted, "title");
            if (!json_equal(json_get(section, "level"), json_get(wanted, "level")) ||
                !(exactly ? str_eq(title, part) : strstr(title, part) != NULL))
                continue;
            json_incref(section);
            json_array_remove(sections, section_index);
            return section;
        }
    }
    return NULL;
}

/* So that "Ports" does not take the section that "Ports and reset" needs. */
static int longer_title_first(const json_t *a, const json_t *b)
{
    return (int)strlen(json_get_text(b, "title")) - (int)strlen(json_get_text(a, "title"));
}

static json_t *template_sections(const struct check *check, struct error *err)
{
    const char *path = json_get_text(check->args, "template_file");
    AUTO_JSON json_t *lines = markdown_read(check, path, err);
    return lines && check_pin(check, path, err) ? sections_of(check, lines) : NULL;
}

static bool check_sections(const struct check *check, const char *path, const json_t *lines,
                           struct error *err)
{
    bool has_template = json_get(check->args, "template_file");
    AUTO_JSON json_t *sections = sections_of(check, lines);
    AUTO_JSON json_t *wanted = has_template ? template_sections(check, err) : json_copy(sections);
    if (!wanted)
        return false;
    if (!has_template && !json_array_size(sections))
        return REFUSE(check, "%s has no heading of the required level. Give it sections.", path);
    json_sort(wanted, longer_title_first);
    AUTO_JSON json_t *missing = json_array(), *empty = json_array();
    JSON_EACH(model, wanted) {
        AUTO_JSON json_t *section = take_match(sections, model);
        const char *body = json_get_text_or(section, "body", "");
        bool copied = has_template && str_eq(body, json_get_text(model, "body"));
        if (copied || !markdown_words(body))
            json_array_append_new(section ? empty : missing,
                                  json_format("\"%.*s %s\"",
                                              (int)json_get_integer(model, "level", 1), "######",
                                              json_get_text(model, "title")));
    }
    AUTO_FREE char *some = check_some(json_array_size(missing) ? missing : empty, SHOWN);
    if (json_array_size(missing))
        return REFUSE(check, "%s lacks these headings of the template: %s.", path, some);
    return !*some ||
           REFUSE(check, "In %s these sections have no text of their own: %s.", path, some);
}

static bool check_headings_of(const struct check *check, const char *path, struct error *err)
{
    AUTO_JSON json_t *lines = markdown_read(check, path, err);
    if (!lines || !check_sections(check, path, lines, err))
        return false;
    AUTO_JSON json_t *citations = markdown_elements(lines, "ref_file");
    JSON_EACH(citation, citations) {
        if (!files_check_citation(check, json_string_value(citation), err))
            return check_locate(check, err, "A <ref_file> in %s is wrong:", path);
    }
    return check_prose(check, path, lines);
}

static bool pin_template(struct check *check, struct error *err)
{
    const char *path = json_get_text(check->args, "template_file");
    return !path || !files_exist(check, path) || check_pin(check, path, err);
}

static bool check_headings(struct check *check, struct error *err)
{
    const char *path = json_get_text(check->args, "file_path");
    return check_headings_of(check, path, err) && check_pass(check, "%s has its sections.", path);
}

const struct checker_type heading_checker = {
    "MarkDownHeadChecker",
    HEADING_PARAMS "file_path: {type: string, required: true}",
    check_headings,
    .prepare = pin_template,
};

/* Stops at the first file that is not done, and tells the task's text how far that is. */
static bool walk_batch(struct check *check, struct error *err)
{
    AUTO_JSON json_t *files = files_matching(check, json_get(check->args, "file_pattern"));
    size_t count = json_array_size(files), done = 0;
    const char *path;
    while ((path = json_string_value(json_array_get(files, done))) &&
           check_headings_of(check, path, err))
        done++;
    json_put(check->variables, "COMPLETE_PROGRESS", json_format("%zu/%zu", done, count));
    json_put_text(check->variables, "CURRENT_FILE_NAME", path ? path : "");
    size_t least = json_get_integer(check->args, "mini_inputs", 1);
    AUTO_FREE char *patterns = json_text(json_get(check->args, "file_pattern"));
    if (count < least)
        return REFUSE(check, "%zu files match %s, and this stage needs %zu.", count, patterns,
                      least);
    return !path && check_pass(check, "All %zu documents have their sections.", count);
}

const struct checker_type batch_heading_checker = {
    "BatchMarkDownHeadChecker",
    HEADING_PARAMS "name: {type: string}\nfile_pattern: {" FILES_SCHEMA ", required: true}\n"
                   "mini_inputs: {type: integer, minimum: 0, default: 1}",
    walk_batch,
    .prepare = pin_template,
    .describe = walk_batch,
};
