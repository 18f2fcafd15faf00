/* Bugs suspected from reading the source, and their later settling:
 *
 *   <CK-x>  <BG-STATIC-001-NAME>  <LINK-BUG-[BG-TBD]>  <FILE-path:3-5> */
#include "base/str.h"
#include "verify/checkers/labels.h"

#define REVIEW_PARAMS                              \
    "static_doc: {type: string, required: true}\n" \
    "functions_and_checks_doc: {" FILES_SCHEMA ", required: true}\n"
#define NO_BUG "FG-NULL/FC-NULL/CK-NULL"

enum {
    CHECK_POINT = 2,
    SUSPICION,
    LINK,
    PLACE
};
static const char *const REVIEW[] = {"FG", "FC", "CK", "BG-STATIC", "LINK-BUG", "FILE", NULL};

static bool check_label(const struct check *check, const json_t *label, const json_t *points,
                        struct error *err)
{
    const char *name = json_get_text(label, "name"), *path = json_get_text(label, "path");
    json_int_t children = json_get_integer(label, "children", 0);
    switch (json_get_integer(label, "depth", 0)) {
    case CHECK_POINT:
        return str_eq(path, NO_BUG) || json_get(points, path) ||
               REFUSE(check, "%s is not a check point of the plan.", path);
    case SUSPICION:
        if (str_eq(name, "BG-STATIC-NULL") || str_starts(path, NO_BUG))
            return (str_eq(path, NO_BUG "/BG-STATIC-NULL") && !children) ||
                   REFUSE(check,
                          "<BG-STATIC-NULL> stands alone, after <FG-NULL><FC-NULL><CK-NULL>.");
        return children == 1 || REFUSE(check, "<%s> needs exactly one <LINK-BUG-[...]>.", name);
    case LINK:
        return children || REFUSE(check, "<%s> needs a <FILE-path:3-5> below it.", name);
    case PLACE:
        return strchr(name, ':')
                   ? files_check_citation(check, name + strlen("FILE-"), err)
                   : REFUSE(check, "<%s> needs its lines, as in <FILE-path:3-5>.", name);
    default:
        return true;
    }
}

static json_t *read_review(const struct check *check, struct error *err)
{
    const char *path = json_get_text(check->args, "static_doc");
    AUTO_JSON json_t *points = labels_check_points(check, "functions_and_checks_doc", err);
    AUTO_JSON json_t *labels = points ? labels_read(check, path, REVIEW, err) : NULL;
    if (!labels)
        return NULL;
    size_t findings = 0;
    bool none = false;
    JSON_EACH(label, labels) {
        if (!check_label(check, label, points, err)) {
            check_locate(check, err, "%s:%lld:", path, json_get_integer(label, "line", 0));
            return NULL;
        }
        findings += json_get_integer(label, "depth", 0) == SUSPICION;
        none |= str_eq(json_get_text(label, "name"), "BG-STATIC-NULL");
    }
    if (!findings || (none && findings > 1))
        return REFUSE_NULL(check,
                           "%s must either list <BG-STATIC-...> tags, or say that there is no "
                           "bug with <FG-NULL><FC-NULL><CK-NULL><BG-STATIC-NULL>.",
                           path);
    return TAKE(labels);
}

/* A source is done when the agent has read it and the document has its mark. */
static bool check_marks(struct check *check, struct error *err)
{
    const char *path = json_get_text(check->args, "static_doc");
    AUTO_JSON json_t *sources = files_matching(check, json_get(check->args, "file_list"));
    AUTO_JSON json_t *lines = markdown_read(check, path, err);
    AUTO_JSON json_t *marked = markdown_elements(lines, "file");
    AUTO_JSON json_t *unread = files_unread(check, sources), *left = json_array();
    JSON_EACH(source, sources) {
        const char *name = json_string_value(source);
        if (!json_has_text(marked, name) || json_has_text(unread, name))
            json_array_append(left, source);
    }
    size_t count = json_array_size(sources), done = count - json_array_size(left);
    while (json_array_size(left) > (size_t)json_get_integer(check->args, "batch_size", 1))
        json_array_remove(left, json_array_size(left) - 1);
    AUTO_FREE char *batch = json_join(left, ", ");
    json_put(check->variables, "ANALYSIS_PROGRESS", json_format("%zu/%zu", done, count));
    json_put_text(check->variables, "CURRENT_FILE_NAMES", batch);
    if (!count)
        return REFUSE(check,
                      "No source matches the workflow's file_list, so nothing was reviewed.");
    return done == count ||
           REFUSE(check,
                  "%zu of %zu sources are reviewed. Read %s with ReadTextFile, note what you "
                  "find in %s, and mark each there as <file>path</file>.",
                  done, count, batch, path);
}

static bool check_review(struct check *check, struct error *err)
{
    AUTO_JSON json_t *labels = check_marks(check, err) ? read_review(check, err) : NULL;
    return labels && check_pass(check, "Each source is reviewed.");
}

const struct checker_type static_review_checker = {
    "UnityChipBatchCheckerStaticBug",
    REVIEW_PARAMS "file_list: {" FILES_SCHEMA ", required: true}\n"
                  "batch_size: {type: integer, minimum: 1, default: 1}",
    check_review,
    .describe = check_marks,
};

static bool is_reported(const struct check *check, const char *bug, struct error *err)
{
    const char *path = json_get_text(check->args, "bug_analysis_doc");
    if (str_ends(bug, "-0") || str_ends(bug, "-00"))
        return REFUSE(check, "%s has a confidence of 0, so it is no bug. Link to [BG-NA].", bug);
    AUTO_JSON json_t *reproduced = check_recall(check, "reproduced");
    if (reproduced && !json_has_text(reproduced, bug))
        return REFUSE(check, "hacoo has not reproduced %s.", bug);
    AUTO_JSON json_t *lines = markdown_read(check, path, err);
    AUTO_FREE char *tag = xasprintf("<%s>", bug);
    JSON_EACH(line, lines) {
        if (!json_get_flag(line, "code") && strstr(json_get_text(line, "text"), tag))
            return true;
    }
    return lines && REFUSE(check, "%s has no bug %s.", path, tag);
}

static bool check_link(const struct check *check, const char *link, struct error *err)
{
    if (str_eq(link, "[BG-NA]"))
        return true;
    do {
        const char *end = strchr(link, ']');
        if (!end || !str_starts(link, "[BG-") || str_starts(link, "[BG-TBD]"))
            return REFUSE(check,
                          "this suspicion is not settled. Test it, and link it to the bug as "
                          "[BG-name-NN], or to [BG-NA] if it is none.");
        AUTO_FREE char *bug = xstrndup(link + 1, end - link - 1);
        if (!is_reported(check, bug, err))
            return false;
        link = end + 1;
    } while (*link);
    return true;
}

static bool check_links(struct check *check, struct error *err)
{
    AUTO_JSON json_t *labels = read_review(check, err);
    JSON_EACH(label, labels) {
        if (json_get_integer(label, "depth", 0) == LINK &&
            !check_link(check, json_get_text(label, "name") + strlen("LINK-BUG-"), err))
            return check_locate(check, err, "%s:%lld:", json_get_text(check->args, "static_doc"),
                                json_get_integer(label, "line", 0));
    }
    return labels && check_pass(check, "Each suspicion is settled.");
}

const struct checker_type static_links_checker = {
    "UnityChipCheckerStaticBugValidation",
    REVIEW_PARAMS "bug_analysis_doc: {type: string, required: true}",
    check_links,
};
