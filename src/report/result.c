/* Judges a finished reading and writes its ToolResult. This is the only place that says "pass". */
#include "report/result.h"

#include "base/str.h"
#include "report/reading.h"

json_t *result_interleave(const json_t *arrays, size_t offset, size_t limit)
{
    json_t *page = json_array();
    size_t position = 0;
    for (size_t round = 0, before = 1; before != position; round++) {
        before = position;
        JSON_EACH(array, arrays) {
            json_t *entry = json_array_get(array, round);
            if (entry && position++ >= offset && json_array_size(page) < limit)
                json_array_append(page, entry);
        }
    }
    return page;
}

static int compare_counts(const json_t *a, const json_t *b)
{
    double difference = json_get_number(b, "count", 0) - json_get_number(a, "count", 0);
    if (difference != 0)
        return difference < 0 ? -1 : 1;
    return strcmp(json_get_text_or(a, "name", ""), json_get_text_or(b, "name", ""));
}

static void keep_first(json_t *array, size_t count)
{
    while (json_array_size(array) > count)
        json_array_remove(array, json_array_size(array) - 1);
}

void result_put_groups(json_t *result, json_t *groups, size_t limit)
{
    size_t total = json_array_size(groups);
    json_sort(groups, compare_counts);
    keep_first(groups, limit > REPORT_DEFAULT_LIMIT ? limit : REPORT_DEFAULT_LIMIT);
    json_object_set(result, "groups", groups);
    json_put(result, "groups_total", json_integer((json_int_t)total));
}

static json_t *describe_failures(const json_t *checks)
{
    AUTO_BUF(text);
    JSON_EACH_PAIR(name, check, checks) {
        json_int_t total = json_get_integer(check, "violations", 0);
        if (total)
            buf_printf(&text, "%s%s: %s%lld violation%s", text.length ? "; " : "", name,
                       json_get_flag(check, "capped") ? "at least " : "", total,
                       total == 1 ? "" : "s");
    }
    return json_from_text(text.data);
}

void result_put_total(json_t *result, const json_t *checks)
{
    double total = 0;
    bool capped = false;
    JSON_EACH_PAIR(name, check, checks) {
        total += json_get_number(check, "violations", 0);
        capped |= json_get_flag(check, "capped");
    }
    json_put(result, "violations_total", text_json_count(total));
    json_put(result, "capped", json_boolean(capped));
}

static bool has_violations(const struct reading *reading)
{
    for (size_t i = 0; i < CHECK_COUNT; i++)
        if (report_check_total(&reading->checks[i]) > 0)
            return true;
    return false;
}

/* Why clean checks are not enough, or NULL. */
static const char *doubt_about_input(const struct reading *reading)
{
    if (reading->errors > reading->harmless_errors)
        return "the tool reported errors";
    if (reading->says_violated && !reading->is_log && !has_violations(reading))
        return "a line says VIOLATED, in a layout that is not recognised";
    if (reading->options.complete)
        return NULL;
    if (reading->awaits_log_end)
        return "the log stops before the tool's last line, so it may be cut off";
    if (reading->last_result_line && reading->last_result_line != reading->line_number)
        return "the text does not end on a result, so it may be cut off";
    return NULL;
}

static const char *why_nothing_is_judged(const struct reading *reading)
{
    if (reading->errors > reading->harmless_errors)
        return "the tool reported errors";
    if (!reading->line_number)
        return "the report is empty";
    if (reading->not_judged)
        return reading->not_judged;
    return reading->kind || reading->is_log ? "it holds no check to pass or fail"
                                            : "the format is not recognised";
}

/* Fills `checks`, and gives the worst of their verdicts. */
static enum verdict judge(const struct reading *reading, json_t *checks, const char **reason)
{
    enum verdict worst = VERDICT_PASS;
    const char *doubt = doubt_about_input(reading);
    bool has_sides = reading->checks[CHECK_SETUP].seen || reading->checks[CHECK_HOLD].seen;
    for (size_t i = 0; i < CHECK_COUNT; i++) {
        const struct report_check *check = &reading->checks[i];
        if (!check->seen)
            continue;
        enum verdict verdict = report_check_verdict(check, reading->options.complete, reason);
        if (i == CHECK_TIMING && verdict == VERDICT_PASS && has_sides)
            continue;
        verdict = verdict == VERDICT_PASS && doubt ? VERDICT_UNKNOWN : verdict;
        worst = verdict_worse(worst, verdict);
        json_t *entry = json_make("{ss so}", "verdict", verdict_name(verdict), "violations",
                                  text_json_count(ceil(report_check_total(check))));
        if (check->capped)
            json_put(entry, "capped", json_true());
        json_put(checks, check->name, entry);
    }
    if (!json_object_size(checks)) {
        *reason = why_nothing_is_judged(reading);
        return VERDICT_UNKNOWN;
    }
    if (!*reason)
        *reason = doubt;
    return worst;
}

/* A pass covers only the checks that the text holds, so it names them. */
static json_t *describe_pass(const json_t *checks)
{
    AUTO_BUF(text);
    JSON_EACH_PAIR(name, check, checks)
        buf_printf(&text, "%s%s", text.length ? ", " : "clean: ", name);
    return json_from_text(text.data);
}

json_t *result_reason(enum verdict verdict, const json_t *checks, const char *doubt)
{
    if (verdict == VERDICT_UNKNOWN || !json_object_size(checks))
        return json_string(doubt);
    return verdict == VERDICT_FAIL ? describe_failures(checks) : describe_pass(checks);
}

/* What no reader could learn from this text. A pass says nothing of these. */
static json_t *list_not_covered(const struct reading *reading)
{
    json_t *list = json_array();
    if (reading->last_result_line && !reading->options.complete)
        json_array_append_new(
            list,
            json_string("any result that followed the last line, as this format has no end mark"));
    if (reading->is_log)
        json_array_append_new(list,
                              json_string("any change to the design that the log does not show"));
    if (reading->checks[CHECK_LVS].seen)
        json_array_append_new(
            list,
            json_string(
                "the contents of black boxes, such as cells that are empty in both circuits"));
    return list;
}

void result_put_not_covered(json_t *result, json_t *list)
{
    if (json_array_size(list) &&
        str_eq(json_get_text(result, "verdict"), verdict_name(VERDICT_PASS)))
        json_object_set(result, "not_covered", list);
}

static void count_violations(struct reading *reading)
{
    static const char *const metrics[CHECK_COUNT] = {
        [CHECK_DRC] = "drc_violations",
        [CHECK_CONNECTIVITY] = "connectivity_violations",
        [CHECK_ANTENNA] = "antenna_violations",
        [CHECK_IR_DROP] = "ir_violations",
        [CHECK_EM] = "em_violations",
        [CHECK_DESIGN_RULE] = "design_rule_violations",
        [CHECK_EQUIVALENCE] = "equivalence_violations"};
    for (size_t i = 0; i < CHECK_COUNT; i++) {
        const struct report_check *check = &reading->checks[i];
        bool is_known = report_check_total(check) > 0 ||
                        ((check->concluded || check->had_result) && !check->open);
        if (metrics[i] && check->seen)
            reading_set_count(reading, metrics[i], is_known ? report_check_total(check) : NAN);
    }
    const struct report_check *lvs = &reading->checks[CHECK_LVS];
    if (lvs->seen)
        json_put(reading->metrics, "lvs_match",
                 report_check_total(lvs) > 0     ? json_false()
                 : lvs->concluded && !lvs->doubt ? json_true()
                                                 : NULL);
    if (reading->is_log || reading->errors || reading->warnings) {
        reading_set_count(reading, "error_count", reading->errors);
        reading_set_count(reading, "warning_count", reading->warnings);
    }
}

static void put_violations(struct reading *reading, json_t *result)
{
    AUTO_JSON json_t *lists = json_array();
    AUTO_JSON json_t *groups = json_array();
    size_t entries = 0, offset = reading->options.offset, limit = reading->options.limit;
    for (struct report_check *check = reading->checks; check < reading->checks + CHECK_COUNT;
         check++) {
        if (!check->added && check->stated > 0) /* the report gives only the count */
            json_put(report_check_add(check, NO_TEXT, 0, check->stated), "count",
                     text_json_count(check->stated));
        json_array_append_new(lists, report_check_entries(check));
        report_check_list_groups(check, groups);
        entries += check->added;
    }
    json_put(result, "violations", result_interleave(lists, offset, limit));
    result_put_total(result, json_get(result, "checks"));
    json_put(result, "next_offset",
             offset + limit < entries ? text_json_count((double)offset + (double)limit) : NULL);
    result_put_groups(result, groups, limit);
}

/* Errors in the order in which they came, since the first is the cause; then frequent warnings. */
static json_t *list_messages(const struct reading *reading)
{
    json_t *messages = json_array();
    AUTO_JSON json_t *warnings = json_array();
    JSON_EACH_PAIR(id, message, json_get(reading->messages, "error"))
        json_array_append(messages, message);
    JSON_EACH_PAIR(id, message, json_get(reading->messages, "warning"))
        json_array_append(warnings, message);
    json_sort(warnings, compare_counts);
    json_array_extend(messages, warnings);
    keep_first(messages, RESULT_MAX_MESSAGES);
    return messages;
}

static void scale_member(json_t *object, const char *name, double scale)
{
    if (json_is_number(json_get(object, name)))
        json_put(object, name, text_json_number(json_get_number(object, name, 0) * scale));
}

/* For a text that gives away its unit only after its times have been read. */
static void scale_times(json_t *result, double scale)
{
    json_t *metrics = json_get(result, "metrics"), *edges = json_get(result, "capture_edges_ns");
    JSON_EACH_PAIR(name, value, metrics)
        if (str_ends(name, "_ns"))
            scale_member(metrics, name, scale);
    JSON_EACH_PAIR(name, value, edges)
        scale_member(edges, name, scale);
    JSON_EACH(violation, json_get(result, "violations")) {
        scale_member(violation, "slack", scale);
        scale_member(violation, "tns", scale);
    }
    JSON_EACH(path, json_get(result, "paths"))
        scale_member(path, "slack", scale);
}

json_t *reading_result(struct reading *reading)
{
    const char *reason = NULL;
    json_t *checks = json_object();
    enum verdict verdict = judge(reading, checks, &reason);
    count_violations(reading);
    const char *kind = reading->is_log ? "log"
                       : reading->kind ? reading->kind
                                       : reading->options.kind;
    if (!kind && (reading->errors || reading->warnings))
        kind = "log";
    bool takes_hint = reading->options.tool && reading->certainty != TOOL_NAMED;
    const char *tool = takes_hint ? reading->options.tool : reading->tool;
    const char *status = reading->errors > reading->harmless_errors ? "error"
                         : reading->errors || reading->warnings     ? "warning"
                                                                    : "success";
    json_t *result =
        json_make("{so so ss ss so so sO}", "tool", json_from_text(tool ? tool : "unknown"), "kind",
                  json_from_text(kind ? kind : "unknown"), "status", status, "verdict",
                  verdict_name(verdict), "reason", result_reason(verdict, checks, reason), "checks",
                  checks, "metrics", reading->metrics);
    AUTO_JSON json_t *not_covered = list_not_covered(reading);
    result_put_not_covered(result, not_covered);
    if (json_object_size(reading->timing.capture_edges))
        json_object_set(result, "capture_edges_ns", reading->timing.capture_edges);
    put_violations(reading, result);
    if (reading->timing.worst_paths.keep)
        json_put(result, "paths", report_check_entries(&reading->timing.worst_paths));
    if (reading->late_time_scale && !reading->has_time_with_unit)
        scale_times(result, reading->late_time_scale);
    else if (reading->time_unit_assumed)
        json_put_text(result, "time_unit_assumed", "ns");
    json_put(result, "messages", list_messages(reading));
    json_put_text(result, "raw_log", reading->options.raw_log);
    return result;
}
