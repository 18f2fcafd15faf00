/* One run often tells the same finding several times: Calibre's transcript, summary and results
 * database all hold its DRC. So for each check only the kind of report that tells it best is
 * counted, and parts of that same kind, such as one report for each corner, add up. */
#include "base/str.h"
#include "report/check.h"
#include "report/metric.h"
#include "report/report.h"
#include "report/result.h"

static json_t *check_in(const json_t *part, const char *name)
{
    return json_get(json_get(part, "checks"), name);
}

static bool has_say(const json_t *part)
{
    return json_object_size(json_get(part, "checks")) || verdict_of(part) != VERDICT_UNKNOWN;
}

/* The entries of a part's `violations` or `groups` that belong to a check. */
static json_t *entries_of(const json_t *part, const char *member, const char *check)
{
    json_t *entries = json_array();
    JSON_EACH(entry, json_get(part, member)) {
        const char *type = json_get_text_or(entry, "type", "");
        if (str_eq(check_in(part, type) ? type : "declared", check))
            json_array_append(entries, entry);
    }
    return entries;
}

static const json_t *best_teller(const json_t *parts, const char *check)
{
    const json_t *best = NULL;
    double best_score = -1;
    JSON_EACH(part, parts) {
        AUTO_JSON json_t *entries = entries_of(part, "violations", check);
        const json_t *first = json_array_get(entries, 0);
        double detail = (double)json_array_size(entries) + (json_get(first, "place") != NULL);
        double score =
            json_get_number(check_in(part, check), "violations", 0) + detail / (detail + 1);
        if (check_in(part, check) && score > best_score) {
            best = part;
            best_score = score;
        }
    }
    return best;
}

static json_t *merge_check(const json_t *parts, const char *name, json_t *lists, json_t *groups)
{
    const char *kind = json_get_text_or(best_teller(parts, name), "kind", "");
    enum verdict worst = VERDICT_PASS;
    double total = 0;
    bool capped = false;
    JSON_EACH(part, parts) {
        const json_t *check = check_in(part, name);
        if (check)
            worst = verdict_worse(worst, verdict_of(check));
        if (!check || !str_eq(json_get_text_or(part, "kind", ""), kind))
            continue;
        total += json_get_number(check, "violations", 0);
        capped |= json_get_flag(check, "capped");
        json_array_append_new(lists, entries_of(part, "violations", name));
        AUTO_JSON json_t *own_groups = entries_of(part, "groups", name);
        json_array_extend(groups, own_groups);
    }
    json_t *merged =
        json_make("{ss so}", "verdict", verdict_name(worst), "violations", text_json_count(total));
    if (capped)
        json_put(merged, "capped", json_true());
    return merged;
}

static json_t *sum_groups(const json_t *groups)
{
    json_t *summed = json_array();
    AUTO_JSON json_t *by_name = json_object();
    JSON_EACH(group, groups) {
        AUTO_FREE char *key = xasprintf("%s %s", json_get_text_or(group, "type", ""),
                                        json_get_text_or(group, "name", ""));
        json_t *known = json_get(by_name, key);
        if (known) {
            json_put(known, "count",
                     text_json_count(json_get_number(known, "count", 0) +
                                     json_get_number(group, "count", 0)));
            continue;
        }
        json_put(by_name, key, json_copy(group));
        json_array_append(summed, json_get(by_name, key));
    }
    return summed;
}

static bool is_worse(const char *name, const json_t *value, const json_t *known)
{
    if (json_is_number(value) && json_is_number(known))
        return (json_number_value(value) - json_number_value(known)) * metric_direction(name) < 0;
    return !known || json_is_false(value);
}

static json_t *merge_metrics(const json_t *parts, const json_t *checks)
{
    json_t *metrics = json_object();
    JSON_EACH(part, parts)
        JSON_EACH_PAIR(name, value, json_get(part, "metrics"))
            if (is_worse(name, value, json_get(metrics, name)))
                json_object_set(metrics, name, value);
    JSON_EACH_PAIR(name, check, checks) {
        AUTO_FREE char *metric = xasprintf("%s_violations", name);
        if (json_get(metrics, metric))
            json_object_set(metrics, metric, json_get(check, "violations"));
    }
    return metrics;
}

static json_t *merge_messages(const json_t *parts)
{
    json_t *messages = json_array();
    for (int errors = 1; errors >= 0; errors--)
        JSON_EACH(part, parts)
            JSON_EACH(message, json_get(part, "messages"))
                if (str_eq(json_get_text(message, "severity"), "error") == errors &&
                    json_array_size(messages) < RESULT_MAX_MESSAGES)
                    json_array_append(messages, message);
    return messages;
}

static const json_t *first_with(const json_t *parts, const char *key, const char *value)
{
    JSON_EACH(part, parts)
        if (str_eq(json_get_text(part, key), value))
            return part;
    return NULL;
}

static const char *first_known(const json_t *parts, const json_t *preferred, const char *key)
{
    const char *value = json_get_text_or(preferred, key, "unknown");
    JSON_EACH(part, parts)
        if (str_eq(value, "unknown"))
            value = json_get_text_or(part, key, "unknown");
    return value;
}

/* The part whose verdict is that of the whole, or NULL when no part has a say. */
static const json_t *decisive_part(const json_t *parts)
{
    const json_t *worst = NULL;
    JSON_EACH(part, parts)
        if ((has_say(part) || str_eq(json_get_text(part, "status"), "error")) &&
            (!worst || verdict_worse(verdict_of(worst), verdict_of(part)) != verdict_of(worst)))
            worst = part;
    return worst;
}

static bool lists_all(const json_t *parts, const json_t *lists, size_t limit)
{
    size_t entries = 0;
    JSON_EACH(list, lists)
        entries += json_array_size(list);
    JSON_EACH(part, parts)
        if (json_get(part, "next_offset"))
            return false;
    return entries <= limit;
}

json_t *report_merge(const json_t *parts, size_t limit)
{
    limit = limit ? limit : REPORT_DEFAULT_LIMIT;
    json_t *checks = json_object();
    AUTO_JSON json_t *lists = json_array();
    AUTO_JSON json_t *groups = json_array();
    JSON_EACH(part, parts)
        JSON_EACH_PAIR(name, check, json_get(part, "checks"))
            if (!json_get(checks, name))
                json_put(checks, name, merge_check(parts, name, lists, groups));

    const json_t *decisive = decisive_part(parts);
    enum verdict verdict = verdict_of(decisive);
    const char *status = first_with(parts, "status", "error")     ? "error"
                         : first_with(parts, "status", "warning") ? "warning"
                                                                  : "success";
    json_t *reason = result_reason(
        verdict, checks,
        json_get_text_or(decisive, "reason", "the output holds no check to pass or fail"));
    json_t *result = json_make(
        "{ss ss ss ss so so so}", "tool", first_known(parts, decisive, "tool"), "kind",
        first_known(parts, decisive, "kind"), "status", status, "verdict", verdict_name(verdict),
        "reason", reason, "checks", checks, "metrics", merge_metrics(parts, checks));
    json_copy_members(result, first_with(parts, "time_unit_assumed", "ns"), "time_unit_assumed",
                      NULL);
    AUTO_JSON json_t *not_covered = json_array();
    JSON_EACH(part, parts)
        JSON_EACH(item, json_get(part, "not_covered"))
            if (!json_has_text(not_covered, json_string_value(item)))
                json_array_append(not_covered, item);
    result_put_not_covered(result, not_covered);
    json_put(result, "violations", result_interleave(lists, 0, limit));
    result_put_total(result, checks);
    json_put(result, "next_offset",
             lists_all(parts, lists, limit) ? NULL : json_integer((json_int_t)limit));
    AUTO_JSON json_t *summed = sum_groups(groups);
    result_put_groups(result, summed, limit);
    json_put(result, "messages", merge_messages(parts));
    json_put_text(result, "raw_log", json_get_text(json_array_get(parts, 0), "raw_log"));
    return result;
}
