#include "verify/checkers/plan.h"

#include "base/str.h"
#include "verify/checkers/labels.h"

#include <ctype.h>

#define MOST_NAMED 30

static bool continues_name(const char *at)
{
    return isalnum((unsigned char)at[strchr("-_", *at) && *at]);
}

/* Underscores count as hyphens, which no label or function can have in its name. */
static size_t line_naming(const char *text, const char *name)
{
    for (const char *at = text; (at = strchr(at, *name)); at++) {
        size_t i = 0;
        while (name[i] && (at[i] == name[i] || (at[i] == '_' && name[i] == '-')))
            i++;
        if (!name[i] && !continues_name(at + i) && (at == text || !isalnum((unsigned char)at[-1])))
            return str_line_at(text, at - text);
    }
    return 0;
}

/* A point is named by as much of the end of its path as no other point shares. */
static const char *name_of(const json_t *points, const char *path)
{
    const char *name = strrchr(path, '/');
    JSON_EACH_PAIR(other, places, points) {
        while (name && other != path && str_ends(other, name))
            name = memrchr(path, '/', name - path);
    }
    return name ? name + 1 : path;
}

bool plan_tie(struct check *check, const json_t *files, struct error *err)
{
    AUTO_JSON json_t *plans = files_matching(check, json_get(check->args, "plan"));
    double least = json_get_number(check->args, "min_check_points", 0);
    if (!json_array_size(plans) && !least)
        return true;
    json_t *points = labels_check_points(check, "plan", err);
    if (!points)
        return false;
    json_put(check->result, "check_points", points);
    JSON_EACH_PAIR(path, places, points)
        json_put(points, path, json_array());
    AUTO_JSON json_t *all = json_copy((json_t *)files),
                     *others = files_matching(check, json_get(check->args, "other_tests"));
    json_array_extend(all, others);
    JSON_EACH(file, all) {
        AUTO_BUF(text);
        if (!files_read_bytes(check, json_string_value(file), &text, err))
            return false;
        JSON_EACH_PAIR(path, places, points) {
            size_t line = line_naming(buf_text(&text), name_of(points, path));
            if (line)
                json_array_append_new(places, json_format("%s:%zu", json_string_value(file), line));
        }
    }
    AUTO_JSON json_t *untested = json_array();
    JSON_EACH_PAIR(path, places, points)
        if (!json_array_size(places))
            json_array_append_new(untested, json_string(name_of(points, path)));
    size_t total = json_object_size(points), named = total - json_array_size(untested);
    json_object_update_new(check->metrics, json_make("{sI sI}", "check_points", (json_int_t)total,
                                                     "check_points_tested", (json_int_t)named));
    AUTO_FREE char *some = check_some(untested, MOST_NAMED);
    bool enough = !total || (double)named / (double)total >= least;
    check_decide(check, enough ? VERDICT_PASS : VERDICT_FAIL,
                 "%s\n%zu of the plan's %zu check points are named in a test.%s%s",
                 json_get_text(check->result, "message"), named, total,
                 *some ? " Test these too, and name each where it is checked: " : "", some);
    return enough;
}
