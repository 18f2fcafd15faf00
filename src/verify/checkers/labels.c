#include "verify/checkers/labels.h"

#include "base/str.h"

#define MAX_DEPTH 8

static const char *const PLAN[] = {"FG", "FC", "CK", NULL};

struct reader {
    const struct check *check;
    const char *path;
    const char *const *kinds;
    json_t *labels;
    json_t *seen;
    json_t *open[MAX_DEPTH]; /* the latest label of each depth */
};

static int depth_of(const char *const *kinds, const char *name)
{
    for (int depth = 0; kinds[depth]; depth++) {
        if (str_starts(name, kinds[depth]) && name[strlen(kinds[depth])] == '-')
            return depth;
    }
    return -1;
}

static bool add_label(struct reader *reader, const char *name, size_t line, const char *text)
{
    int depth = depth_of(reader->kinds, name);
    if (depth < 0)
        return true;
    json_t *parent = depth ? reader->open[depth - 1] : NULL;
    if (depth && !parent)
        return REFUSE(reader->check, "%s:%zu: <%s> has no <%s-...> above it.", reader->path, line,
                      name, reader->kinds[depth - 1]);
    if (strpbrk(name, "*?") || !name[strlen(reader->kinds[depth]) + 1])
        return REFUSE(reader->check,
                      "%s:%zu: <%s> is not a name. Put an example of a tag in a code block.",
                      reader->path, line, name);
    AUTO_FREE char *path =
        xasprintf("%s%s%s", json_get_text_or(parent, "path", ""), parent ? "/" : "", name);
    if (json_get(reader->seen, path))
        return REFUSE(reader->check, "%s:%zu: %s is already on line %lld. Name each only once.",
                      reader->path, line, path, json_get_integer(reader->seen, path, 0));
    json_put(reader->seen, path, json_integer((json_int_t)line));
    json_t *label = json_make("{si ss ss sI ss si si}", "depth", depth, "name", name, "path", path,
                              "line", (json_int_t)line, "text", text, "words", 0, "children", 0);
    json_array_append_new(reader->labels, label);
    if (parent)
        json_put(parent, "children", json_integer(json_get_integer(parent, "children", 0) + 1));
    for (int deeper = depth; deeper < MAX_DEPTH; deeper++)
        reader->open[deeper] = deeper == depth ? label : NULL;
    return true;
}

static bool read_line(struct reader *reader, const char *text, size_t line)
{
    for (const char *at = text; (at = strchr(at, '<'));) {
        size_t length = strcspn(++at, "<>");
        if (at[length] != '>')
            continue;
        AUTO_FREE char *name = xstrndup(at, length);
        AUTO_FREE char *rest = xstrndup(at + length + 1, strcspn(at + length + 1, "<"));
        if (!add_label(reader, str_trim(name), line, str_trim(rest)))
            return false;
    }
    json_int_t words = (json_int_t)markdown_words(text);
    for (json_t **label = reader->open; *label; label++)
        json_put(*label, "words", json_integer(json_get_integer(*label, "words", 0) + words));
    return true;
}

json_t *labels_read(const struct check *check, const char *path, const char *const *kinds,
                    struct error *err)
{
    AUTO_JSON json_t *lines = markdown_read(check, path, err);
    AUTO_JSON json_t *labels = json_array(), *seen = json_object();
    struct reader reader = {check, path, kinds, labels, seen};
    JSON_EACH(line, lines) {
        if (!json_get_flag(line, "code") &&
            !read_line(&reader, json_get_text(line, "text"), line_index + 1))
            return NULL;
    }
    return lines ? TAKE(labels) : NULL;
}

/* The labels of all the files that an argument names, each with its `file`. */
static json_t *read_plan(const struct check *check, const char *argument, struct error *err)
{
    AUTO_JSON json_t *files = files_of(check, argument);
    AUTO_JSON json_t *plan = json_array();
    JSON_EACH(file, files) {
        AUTO_JSON json_t *labels = labels_read(check, json_string_value(file), PLAN, err);
        if (!labels)
            return NULL;
        JSON_EACH(label, labels)
            json_object_set(label, "file", file);
        json_array_extend(plan, labels);
    }
    return files ? TAKE(plan) : NULL;
}

json_t *labels_check_points(const struct check *check, const char *argument, struct error *err)
{
    AUTO_JSON json_t *plan = read_plan(check, argument, err);
    json_t *points = plan ? json_object() : NULL;
    JSON_EACH(label, plan) {
        if (depth_of(PLAN, json_get_text(label, "name")) == 2)
            json_put(points, json_get_text(label, "path"), json_true());
    }
    return points;
}

static void count_labels(struct check *check, const json_t *plan)
{
    json_int_t counts[3] = {0};
    JSON_EACH(label, plan)
        counts[json_get_integer(label, "depth", 0)]++;
    json_object_update_new(check->variables,
                           json_make("{sI sI sI}", "COUNT_FG", counts[0], "COUNT_FC", counts[1],
                                     "COUNT_CK", counts[2]));
}

static bool describe(struct check *check, struct error *err)
{
    AUTO_JSON json_t *plan = read_plan(check, "doc_file", err);
    count_labels(check, plan);
    return true;
}

/* The paths at the depth that the stage asks for. */
static json_t *leaves_of(const struct check *check, const json_t *plan, int leaf_depth)
{
    AUTO_JSON json_t *leaves = json_array(), *seen = json_object();
    json_int_t group_line = 0;
    JSON_EACH(label, plan) {
        const char *path = json_get_text(label, "path"), *fault = NULL;
        json_int_t depth = json_get_integer(label, "depth", 0);
        json_int_t line = json_get_integer(label, "line", 0);
        group_line = depth == 0 ? line : group_line;
        if (depth == 2 && line == group_line)
            fault = "shares a line with its group. Give the group, the function and the check "
                    "point each a line and a description";
        else if (depth < leaf_depth && !json_get_integer(label, "children", 0))
            fault = depth ? "has no <CK-...> below it" : "has no <FC-...> below it";
        else if (depth == leaf_depth && !json_get_integer(label, "words", 0))
            fault = "has no description. Say what it means, beside the tag or below it";
        else if (depth == leaf_depth && json_get(seen, path))
            fault = "is in another file too";
        if (fault)
            return REFUSE_NULL(check, "%s:%lld: %s %s.", json_get_text(label, "file"), line, path,
                               fault);
        if (depth == leaf_depth) {
            json_put(seen, path, json_true());
            json_array_append_new(leaves, json_string(path));
        }
    }
    return TAKE(leaves);
}

/* A plan that was accepted must not shrink to make later stages easier. */
static bool keep_size(const struct check *check, size_t count, struct error *err)
{
    AUTO_FREE char *args = json_text(check->args);
    AUTO_FREE char *key = xasprintf("plan %s %s", check->context->stage ?: "", args);
    AUTO_JSON json_t *accepted = check_recall(check, key);
    if (count < (size_t)json_integer_value(accepted))
        return REFUSE(check,
                      "The plan had %lld %s tags when it was accepted and has %zu now. Put "
                      "back what you took out.",
                      json_integer_value(accepted), json_get_text(check->args, "leaf_node"), count);
    const struct checker_context *context = check->context;
    bool undecided = json_get_flag(check->args, "need_human_check") && !context->human_message;
    return accepted || !context->completing || context->unattended || undecided ||
           check_remember(check, key, json_integer((json_int_t)count), err);
}

static bool check_structure(struct check *check, struct error *err)
{
    const char *kind = json_get_text(check->args, "leaf_node");
    AUTO_FREE char *tag = xasprintf("%s-", kind);
    AUTO_JSON json_t *plan = read_plan(check, "doc_file", err);
    AUTO_JSON json_t *leaves = plan ? leaves_of(check, plan, depth_of(PLAN, tag)) : NULL;
    if (!leaves)
        return false;
    size_t count = json_array_size(leaves), least = json_get_integer(check->args, "min_count", 1);
    json_put(check->metrics, "labels", json_integer((json_int_t)count));
    if (count < least)
        return REFUSE(check, "The plan has %zu <%s-...> tags, and needs %zu.", count, kind, least);
    const char *prefix = json_get_text(check->args, "must_have_prefix");
    bool has_prefix = !*prefix;
    JSON_EACH(leaf, leaves)
        has_prefix |= str_starts(json_string_value(leaf), prefix);
    if (!has_prefix)
        return REFUSE(check, "The plan needs a group whose tag starts with <%s.", prefix);
    const char *data_key = json_get_text(check->args, "data_key");
    return keep_size(check, count, err) &&
           (!data_key || check_remember_data(check, data_key, json_incref(leaves), err)) &&
           check_pass(check, "The plan has %zu %s tags.", count, kind);
}

const struct checker_type label_checker = {
    "UnityChipCheckerLabelStructure",
    "doc_file: {" FILES_SCHEMA ", required: true}\n"
    "leaf_node: {type: string, enum: [FG, FC, CK], required: true}\n"
    "min_count: {type: integer, minimum: 1, default: 1}\n"
    "must_have_prefix: {type: string, default: FG-API}\n"
    "data_key: {type: string}",
    check_structure,
    .describe = describe,
};
