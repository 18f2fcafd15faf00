/* Each line of a specification must be accounted for by a row such as "FG-A/FC-B/CK-C: 3-5,9". */
#include "base/str.h"
#include "verify/checkers/labels.h"

/* In a source of more lines than this, no one check point may claim most of them. */
#define SHORT_SOURCE 10
#define MOST_FOR_ONE_POINT 0.8

enum claim {
    UNCLAIMED,
    SET_ASIDE,
    CHECKED
};

struct line_map {
    const struct check *check;
    const json_t *source, *points;
    json_t *claimed; /* how many lines, by check point */
    char *claims;    /* one for each line of the source */
};

static bool is_blank(const json_t *line)
{
    const char *text = json_string_value(line);
    return !text[strspn(text, " \t")];
}

static char *map_path(const json_t *args)
{
    if (json_get(args, "map_file"))
        return xstrdup(json_get_text(args, "map_file"));
    AUTO_FREE char *name = xstrdup(json_get_text(args, "source_file"));
    for (char *at = name; (at = strpbrk(at, "/."));)
        *at = '_';
    return xasprintf("%s/%s%s", json_get_text(args, "map_location"), name,
                     json_get_text(args, "map_suffix"));
}

static bool read_row(struct line_map *map, char *row)
{
    const struct check *check = map->check;
    row[strcspn(row, "#")] = '\0';
    char *colon = strrchr(row, ':');
    if (!colon)
        return !*str_trim(row) || REFUSE(check, "a row is FG-A/FC-B/CK-C: 3-5,9.");
    *colon = '\0';
    const char *key = str_trim(row);
    bool unmatched = str_starts(key, "MISSMT");
    bool aside = unmatched || str_starts(key, "IGNORE");
    if (unmatched && json_get_flag(check->args, "must_has_no_miss_match"))
        return REFUSE(check, "this stage allows no MISSMT row. Add a check point for those lines.");
    if (!aside && !json_get(map->points, key))
        return REFUSE(check, "%.200s is not a check point of the plan.", key);
    AUTO_JSON json_t *ranges = files_ranges(check, colon + 1, json_array_size(map->source));
    json_int_t count = json_get_integer(map->claimed, key, 0);
    JSON_EACH(range, ranges) {
        for (json_int_t line = json_integer_value(json_array_get(range, 0)) - 1;
             line < json_integer_value(json_array_get(range, 1)); line++) {
            count += !is_blank(json_array_get(map->source, line));
            map->claims[line] = aside && map->claims[line] != CHECKED ? SET_ASIDE : CHECKED;
        }
    }
    if (!aside)
        json_put(map->claimed, key, json_integer(count));
    return ranges;
}

static bool judge(struct check *check, const struct line_map *map)
{
    const char *source = json_get_text(check->args, "source_file");
    size_t counts[3] = {0}, shown = json_get_integer(check->args, "max_example_lines", 0);
    AUTO_BUF(examples);
    JSON_EACH(line, map->source) {
        /* Setting a heading or a comment aside avoids no work. */
        if (map->claims[line_index] == SET_ASIDE && *json_string_value(line) == '#')
            continue;
        if (!is_blank(line) && ++counts[(int)map->claims[line_index]] <= shown &&
            map->claims[line_index] == UNCLAIMED)
            buf_printf(&examples, "\n%zu: %.160s", line_index + 1, json_string_value(line));
    }
    size_t total = counts[UNCLAIMED] + counts[SET_ASIDE] + counts[CHECKED];
    if (counts[UNCLAIMED])
        return REFUSE(check, "%zu lines of %s are in no row of the map. Map them:%s",
                      counts[UNCLAIMED], source, buf_text(&examples));
    double most = json_get_number(check->args, "max_ignored", 0);
    if (!counts[CHECKED] || (double)counts[SET_ASIDE] > most * (double)total)
        return REFUSE(check,
                      "IGNORE and MISSMT rows set aside %zu of the %zu lines of %s, and at "
                      "most %g%% may be. Map the rest to check points.",
                      counts[SET_ASIDE], total, source, 100 * most);
    JSON_EACH_PAIR(point, claimed, map->claimed) {
        if (total > SHORT_SOURCE && json_number_value(claimed) > MOST_FOR_ONE_POINT * (double)total)
            return REFUSE(check,
                          "%s claims nearly all of %s. Map each part to the check point that "
                          "tests it.",
                          point, source);
    }
    json_put(check->metrics, "lines_mapped", json_integer((json_int_t)counts[CHECKED]));
    json_put(check->metrics, "lines_ignored", json_integer((json_int_t)counts[SET_ASIDE]));
    return check_pass(check, "Each line of %s is accounted for.", source);
}

static bool pin_source(struct check *check, struct error *err)
{
    const char *path = json_get_text(check->args, "source_file");
    return files_in_output(check, path) || !files_exist(check, path) || check_pin(check, path, err);
}

static bool run(struct check *check, struct error *err)
{
    AUTO_FREE char *path = map_path(check->args);
    AUTO_JSON json_t *source =
        files_read_lines(check, json_get_text(check->args, "source_file"), err);
    AUTO_JSON json_t *points = source ? labels_check_points(check, "func_check_file", err) : NULL;
    AUTO_JSON json_t *rows = points ? files_read_lines(check, path, err) : NULL;
    if (!rows || !pin_source(check, err))
        return false;
    AUTO_JSON json_t *claimed = json_object();
    AUTO_FREE char *claims = xcalloc(json_array_size(source) + 1, 1);
    struct line_map map = {check, source, points, claimed, claims};
    JSON_EACH(row, rows) {
        AUTO_FREE char *text = xstrdup(json_string_value(row));
        if (!read_row(&map, text))
            return check_locate(check, err, "%s:%zu:", path, row_index + 1);
    }
    return judge(check, &map);
}

const struct checker_type line_map_checker = {
    "FileLineMapChecker",
    "source_file: {type: string, required: true}\n"
    "func_check_file: {" FILES_SCHEMA ", required: true}\n"
    "map_file: {type: string}\n"
    "map_location: {type: string, default: line_map}\n"
    "map_suffix: {type: string, default: _line_func_map.txt}\n"
    "max_example_lines: {type: integer, minimum: 0, default: 20}\n"
    "must_has_no_miss_match: {type: boolean}\n"
    "max_ignored: {type: number, minimum: 0, maximum: 1, default: 0.5}",
    run,
    .prepare = pin_source,
};
