#include "report/check.h"

#include "base/str.h"

#include <uthash.h>

#define MAX_GROUPS 2000
#define MAX_GROUP_NAME 200

struct ranked {
    double rank;
    size_t order;
    json_t *entry;
};

struct group {
    double count;
    size_t entries;
    UT_hash_handle hh;
    char name[];
};

static struct group *find_group(struct report_check *check, struct text name)
{
    name.length = name.length < MAX_GROUP_NAME ? name.length : MAX_GROUP_NAME;
    struct group *group;
    HASH_FIND(hh, check->groups, name.start, name.length, group);
    if (group)
        return group;
    if (HASH_COUNT(check->groups) >= MAX_GROUPS && !text_is(name, "(others)"))
        return find_group(check, text_of("(others)"));
    group = xcalloc(1, sizeof *group + name.length + 1);
    memcpy(group->name, name.start, name.length);
    HASH_ADD_KEYPTR(hh, check->groups, group->name, name.length, group);
    return group;
}

static int compare_ranks(const void *first, const void *second)
{
    const struct ranked *a = first, *b = second;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

static void trim(struct report_check *check)
{
    if (check->ranked_count)
        qsort(check->ranked, check->ranked_count, sizeof *check->ranked, compare_ranks);
    if (check->ranked_count <= check->keep)
        return;
    while (check->ranked_count > check->keep)
        json_decref(check->ranked[--check->ranked_count].entry);
    check->cutoff = check->ranked[check->keep - 1].rank;
    check->trimmed = true;
}

json_t *report_check_add(struct report_check *check, struct text group_name, double rank,
                         double count)
{
    struct group *group = find_group(check, group_name);
    rank = isnan(rank) ? (double)group->entries : rank;
    group->entries++;
    group->count += count;
    check->counted += count;
    check->added++;
    check->seen = true;
    check->outdated = false;
    if (check->ranked_count > check->keep + check->keep / 2)
        trim(check);
    if (check->trimmed && rank >= check->cutoff)
        return NULL;

    if (check->ranked_count == check->ranked_room) {
        check->ranked_room = check->ranked_room * 2 + 16;
        check->ranked = xrealloc(check->ranked, check->ranked_room * sizeof *check->ranked);
    }
    json_t *entry = json_make("{ss}", "type", check->name);
    check->ranked[check->ranked_count++] = (struct ranked){rank, check->added, entry};
    return entry;
}

json_t *report_check_add_rule(struct report_check *check, struct text rule, double count)
{
    json_t *entry = report_check_add(check, rule, count > 1 ? -count : RANK_IN_TURN, count);
    if (entry)
        text_put(entry, "rule", rule);
    if (entry && count > 1)
        json_put(entry, "count", text_json_count(count));
    return entry;
}

void report_check_put_place(json_t *entry, const double corners[4], double scale)
{
    json_t *place = json_array();
    for (size_t i = 0; i < 4; i++)
        json_array_append_new(place, text_json_number(corners[i] * scale));
    json_put(entry, "place", place);
}

void report_check_put_point(json_t *entry, double x, double y)
{
    report_check_put_place(entry, (double[]){x, y, x, y}, 1);
}

void report_check_grow_box(double corners[4], bool is_first, double x, double y)
{
    corners[0] = is_first ? x : fmin(corners[0], x);
    corners[1] = is_first ? y : fmin(corners[1], y);
    corners[2] = is_first ? x : fmax(corners[2], x);
    corners[3] = is_first ? y : fmax(corners[3], y);
}

void report_check_conclude(struct report_check *check, double stated)
{
    check->seen = check->concluded = true;
    check->open = check->outdated = false;
    check->stated = fmax(check->stated, stated);
}

void report_check_outdate(struct report_check *check)
{
    check->had_result |= check->concluded;
    check->concluded = false;
    check->outdated = true;
}

void report_check_clear(struct report_check *check)
{
    for (size_t i = 0; i < check->ranked_count; i++)
        json_decref(check->ranked[i].entry);
    free(check->ranked);
    struct group *group = check->groups;
    HASH_CLEAR(hh, check->groups);
    while (group) {
        struct group *next = group->hh.next;
        free(group);
        group = next;
    }
    *check = (struct report_check){.name = check->name, .keep = check->keep};
}

double report_check_total(const struct report_check *check)
{
    return fmax(check->stated, check->counted);
}

enum verdict report_check_verdict(const struct report_check *check, bool input_complete,
                                  const char **reason)
{
    if (report_check_total(check) > 0)
        return VERDICT_FAIL;
    if (check->doubt)
        *reason = check->doubt;
    else if (check->open)
        *reason = "the report is cut off";
    else if (!check->concluded)
        *reason = check->had_result ? "the design was changed after it was checked"
                                    : "the report gives no result";
    else if (check->endless && !input_complete)
        *reason = "no violation is listed, but this format has no end mark, so it may be cut off";
    else
        return VERDICT_PASS;
    return VERDICT_UNKNOWN;
}

json_t *report_check_entries(struct report_check *check)
{
    trim(check);
    json_t *entries = json_array();
    for (size_t i = 0; i < check->ranked_count; i++)
        json_array_append(entries, check->ranked[i].entry);
    return entries;
}

void report_check_list_groups(const struct report_check *check, json_t *groups)
{
    for (const struct group *group = check->groups; group; group = group->hh.next)
        json_array_append_new(groups,
                              json_make("{ss so so}", "type", check->name, "name",
                                        json_from_text(*group->name ? group->name : check->name),
                                        "count", text_json_count(group->count)));
}
