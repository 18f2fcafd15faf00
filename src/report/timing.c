#include "report/timing.h"

#include <stdint.h>

/* Tools print an unconstrained slack as a huge number, such as 1e42. */
#define MAX_SLACK_NS 1e15
#define MAX_FAILING_GROUPS 1000
#define MAX_CAPTURE_EDGES 40
#define MAX_GROUP_NAME 100
#define MAX_KNOWN_PATHS 16384
#define KNOWN_PATH_SLOTS (2 * (size_t)MAX_KNOWN_PATHS)

struct known_path {
    uint64_t hash; /* 0 in a free slot */
    unsigned list;
};

static struct timing_side *side_of(struct reading *reading, enum check_id side)
{
    return &reading->timing.sides[side - CHECK_SETUP];
}

/* The side, for a new figure to be added. A worst slack is a result. */
static struct timing_side *note_figure(struct reading *reading, enum check_id id, double slack)
{
    struct report_check *check = &reading->checks[id];
    check->outdated = false;
    if (!isnan(slack))
        check->seen = check->concluded = true;
    return side_of(reading, id);
}

static void reset(struct timing_side *side)
{
    json_decref(side->failing_groups);
    *side = (struct timing_side){0, 0, NAN, NO_FIGURES, NO_FIGURES, NO_FIGURES};
}

void timing_init(struct timing *timing, size_t paths_to_list)
{
    timing->worst_paths = (struct report_check){"path", paths_to_list};
    for (size_t i = 0; i < COUNT(timing->sides); i++)
        reset(&timing->sides[i]);
    timing->announced = CHECK_TIMING;
    timing->capture_edges = json_object();
}

void timing_free(struct timing *timing)
{
    report_check_clear(&timing->worst_paths);
    free(timing->known);
    json_decref(timing->capture_edges);
    for (size_t i = 0; i < COUNT(timing->sides); i++)
        json_decref(timing->sides[i].failing_groups);
}

bool timing_needs_capture_edge(const struct reading *reading, struct text group)
{
    const json_t *edges = reading->timing.capture_edges;
    return json_object_size(edges) < MAX_CAPTURE_EDGES && group.length < MAX_GROUP_NAME &&
           !json_object_getn(edges, group.start, group.length);
}

void timing_add_capture_edge(struct reading *reading, struct text group, double time)
{
    if (timing_needs_capture_edge(reading, group))
        json_object_setn_new(reading->timing.capture_edges, group.start, group.length,
                             text_json_number(time));
}

void timing_unconstrained(struct reading *reading)
{
    reading->timing.unconstrained = true;
    reading_check(reading, CHECK_TIMING)->doubt = "timing is not, or not wholly, constrained";
}

static double real_slack(struct reading *reading, double slack)
{
    if (isnan(slack) || slack < MAX_SLACK_NS)
        return slack;
    timing_unconstrained(reading);
    return NAN;
}

void timing_add_slack(struct reading *reading, enum check_id id, double slack)
{
    if (isnan(slack = real_slack(reading, slack)))
        return;
    struct timing_side *side = note_figure(reading, id, slack);
    side->worst_slack = fmin(side->worst_slack, slack);
}

static void list_path(struct report_check *list, const struct path *path)
{
    if (!list->keep || path->repeated || !(path->slack < MAX_SLACK_NS))
        return;
    json_t *entry = report_check_add(list, NO_TEXT, path->slack, 1);
    if (!entry)
        return;
    json_object_del(entry, "type");
    text_put(entry, "startpoint", path->startpoint);
    text_put(entry, "endpoint", path->endpoint);
    text_put_number(entry, "slack", path->slack);
}

void timing_next_list(struct reading *reading)
{
    reading->timing.list += reading->timing.known_count > 0;
    reading->timing.lists_worst = false;
}

/* FNV-1a. */
static uint64_t hash_word(uint64_t hash, uint64_t word)
{
    return (hash ^ word) * 0x100000001b3;
}

static uint64_t hash_path(const struct timing *timing, enum check_id id, const struct path *path)
{
    uint64_t slack, hash = hash_word(0xcbf29ce484222325, id);
    memcpy(&slack, &path->slack, sizeof slack);
    hash = hash_word(hash_word(hash, timing->restarts), path->violated);
    hash = hash_word(hash_word(hash, slack >> 32), slack);
    const struct text names[] = {path->startpoint, path->endpoint, path->scenario};
    for (const struct text *name = names; name < names + COUNT(names); name++) {
        hash = hash_word(hash, name->length);
        for (size_t i = 0; i < name->length; i++)
            hash = hash_word(hash, (unsigned char)name->start[i]);
    }
    return hash | 1;
}

static bool is_in_earlier_list(struct timing *timing, enum check_id id, const struct path *path)
{
    bool is_full = timing->known_count >= MAX_KNOWN_PATHS;
    if (!path->endpoint.length || (is_full && !timing->list))
        return false;
    uint64_t hash = hash_path(timing, id, path);
    timing->known = timing->known ?: xcalloc(KNOWN_PATH_SLOTS, sizeof *timing->known);
    size_t slot = (hash >> 32) % KNOWN_PATH_SLOTS;
    while (timing->known[slot].hash && timing->known[slot].hash != hash)
        slot = (slot + 1) % KNOWN_PATH_SLOTS;
    if (timing->known[slot].hash)
        return timing->known[slot].list != timing->list;
    if (!is_full) {
        timing->known[slot] = (struct known_path){hash, timing->list};
        timing->known_count++;
    }
    return false;
}

void timing_add_path(struct reading *reading, enum check_id id, const struct path *path)
{
    struct timing_side *side = side_of(reading, id);
    reading->timing.lists_paths = true;
    timing_add_slack(reading, id, path->slack);
    if (reading->timing.lists_worst)
        timing_add_design(reading, id, (struct figures){path->slack, NAN, NAN});
    if (is_in_earlier_list(&reading->timing, id, path))
        return;
    side->paths++;
    list_path(&reading->timing.worst_paths, path);
    if (!path->violated && !(path->slack < 0))
        return;
    side->violating_paths++;
    json_t *entry = path->repeated ? NULL
                                   : report_check_add(&reading->checks[id], path->group,
                                                      isnan(path->slack) ? 0 : path->slack, 1);
    if (!entry)
        return;
    json_put(entry, "slack", text_json_number(path->slack));
    text_put(entry, "startpoint", path->startpoint);
    text_put(entry, "endpoint", path->endpoint);
    text_put(entry, "group", path->group);
    text_put(entry, "scenario", path->scenario);
}

static bool is_failing(struct figures figures)
{
    return figures.wns < 0 || figures.tns < 0 || figures.count > 0;
}

static struct figures worst_of(struct figures a, struct figures b)
{
    return (struct figures){fmin(a.wns, b.wns), fmin(a.tns, b.tns), fmax(a.count, b.count)};
}

static double sum_of_known(double a, double b)
{
    return isnan(a) ? b : isnan(b) ? a : a + b;
}

static json_t *describe(struct figures figures)
{
    json_t *entry = json_make("{so}", "slack", text_json_number(figures.wns));
    text_put_number(entry, "tns", figures.tns);
    if (figures.count > 0)
        json_put(entry, "count", text_json_count(figures.count));
    return entry;
}

void timing_add_group(struct reading *reading, enum check_id id, struct text scenario,
                      struct text group, struct figures figures)
{
    figures.wns = real_slack(reading, figures.wns);
    struct timing_side *side = note_figure(reading, id, figures.wns);
    side->scenario = (struct figures){fmin(side->scenario.wns, figures.wns),
                                      sum_of_known(side->scenario.tns, figures.tns),
                                      sum_of_known(side->scenario.count, figures.count)};
    if (!is_failing(figures) || json_array_size(side->failing_groups) >= MAX_FAILING_GROUPS)
        return;
    json_t *entry = describe(figures);
    text_put(entry, "group", group);
    text_put(entry, "scenario", scenario);
    side->failing_groups = side->failing_groups ? side->failing_groups : json_array();
    json_array_append_new(side->failing_groups, entry);
}

void timing_next_scenario(struct reading *reading)
{
    for (enum check_id id = CHECK_SETUP; id <= CHECK_TIMING; id++) {
        struct timing_side *side = side_of(reading, id);
        side->groups = worst_of(side->groups, side->scenario);
        side->scenario = NO_FIGURES;
    }
}

void timing_add_design(struct reading *reading, enum check_id id, struct figures figures)
{
    figures.wns = real_slack(reading, figures.wns);
    struct timing_side *side = note_figure(reading, id, figures.wns);
    side->design = worst_of(side->design, figures);
}

struct figures timing_unclamp(struct reading *reading, enum check_id id, struct figures figures)
{
    if (figures.wns == 0) {
        side_of(reading, id)->zero_wns = true;
        figures.wns = NAN;
    }
    return figures;
}

void timing_restart(struct reading *reading, enum check_id id)
{
    timing_next_scenario(reading);
    if (!reading->checks[id].outdated)
        return;
    reading->timing.restarts++;
    reset(side_of(reading, id));
    report_check_clear(&reading->checks[id]);
}

static void list_summary(struct report_check *check, const json_t *summary)
{
    json_t *entry = report_check_add(check, text_of(json_get_text_or(summary, "group", "")),
                                     json_get_number(summary, "slack", 0),
                                     json_get_number(summary, "count", 1));
    if (entry)
        json_object_update(entry, (json_t *)summary);
}

/* Single paths say most, then groups, then the design's figures. The best of them is listed. */
static void list_failures(struct report_check *check, const struct timing_side *side,
                          struct figures whole)
{
    if (!check->added)
        JSON_EACH(group, side->failing_groups)
            list_summary(check, group);
    whole.wns = fmin(whole.wns, side->worst_slack);
    if (!check->added && is_failing(whole)) {
        AUTO_JSON json_t *summary = describe(whole);
        list_summary(check, summary);
    }
    if (whole.count > 0 && !side->violating_paths) /* scenarios share their endpoints */
        check->counted = whole.count;
    check->stated = fmax(check->stated, whole.count);
}

static struct figures finish_side(struct reading *reading, enum check_id id)
{
    struct timing_side *side = side_of(reading, id);
    struct report_check *check = &reading->checks[id];
    struct figures whole = {fmin(side->design.wns, side->groups.wns),
                            isnan(side->design.tns) ? side->groups.tns : side->design.tns,
                            side->design.count > 0 ? side->design.count
                                                   : fmax(side->design.count, side->groups.count)};
    list_failures(check, side, whole);
    if (isnan(whole.wns) && side->zero_wns && !reading->timing.unconstrained)
        whole.wns = isnan(side->worst_slack) ? 0 : side->worst_slack;
    return whole;
}

static void write_figures(struct reading *reading, struct figures figures, const char *wns,
                          const char *tns, const char *count)
{
    if (isnan(figures.wns) && isnan(figures.tns) && isnan(figures.count))
        return;
    bool is_empty = isnan(figures.wns) && reading->timing.unconstrained && !is_failing(figures);
    reading_set_number(reading, wns, figures.wns);
    reading_set_number(reading, tns, is_empty ? NAN : figures.tns);
    if (!isnan(figures.count))
        reading_set_count(reading, count, figures.count);
}

void timing_finish(struct reading *reading)
{
    timing_next_scenario(reading);
    struct figures setup = finish_side(reading, CHECK_SETUP),
                   hold = finish_side(reading, CHECK_HOLD);
    finish_side(reading, CHECK_TIMING);

    double paths = 0, violating = 0, worst = NAN;
    for (enum check_id id = CHECK_SETUP; id <= CHECK_TIMING; id++) {
        paths += side_of(reading, id)->paths;
        violating += side_of(reading, id)->violating_paths;
        worst = fmin(worst, side_of(reading, id)->worst_slack);
        reading->checks[CHECK_TIMING].concluded |= reading->checks[id].concluded;
        reading->checks[CHECK_TIMING].had_result |= reading->checks[id].had_result;
    }
    if (reading->timing.lists_paths || !isnan(worst))
        reading_set_number(reading, "worst_slack_ns", fmin(worst, fmin(setup.wns, hold.wns)));
    if (reading->timing.lists_paths) {
        reading_set_count(reading, "path_count", paths);
        reading_set_count(reading, "violating_paths", violating);
    }
    write_figures(reading, setup, "setup_wns_ns", "setup_tns_ns", "violating_paths");
    write_figures(reading, hold, "hold_wns_ns", "hold_tns_ns", "hold_violating_paths");
}
