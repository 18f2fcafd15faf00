/* Magic's DRC. Magic has no report format: scripts print the result of `drc listall why` as it is,
 * a Tcl list of rules and boxes in Magic's own units, or box by box in um under each rule. Counts
 * are of boxes, and one fault often has several. */
#include "report/formats/formats.h"

#include <ctype.h>

#define MAX_RULES 200
#define MAX_SCALE_LINE 200 /* its templates are slow on a long one */

struct state {
    struct buf rule, word;
    bool in_braces, under_rule, at_first_box, repeating;
    json_t *listed;
    double um_per_unit, usual_um_per_unit, units_per_lambda;
    json_t *unplaced; /* rules that `drc why` named */
};

/* False when the list, which is made on demand, has it already. */
static bool add_new(json_t **list, json_t *text)
{
    *list = *list ? *list : json_array();
    if (json_has_text(*list, json_string_value(text)))
        return false;
    if (json_array_size(*list) < MAX_RULES)
        json_array_append(*list, text);
    return true;
}

/* A rule starts with its layer: "Metal2 width < 3 (Mosis #9.1)". */
static struct text layer_of(struct text rule)
{
    static const char *const measures[] = {
        "width",    "spacing",   "overlap",   "overhang", "minimum", "area",  "to",
        "surround", "extension", "enclosure", "distance", "must",    "length"};
    struct text rest = rule;
    for (struct text word; (word = text_next_word(&rest)).length;)
        for (size_t i = 0; i < COUNT(measures); i++)
            if (text_is(word, measures[i]))
                return text_trim((struct text){rule.start, (size_t)(word.start - rule.start)});
    return NO_TEXT;
}

static json_t *add_violation(struct reading *reading, struct text rule)
{
    reading_recognise(reading, "magic", "drc");
    json_t *entry = report_check_add_rule(&reading->checks[CHECK_DRC], rule, 1);
    if (entry)
        text_put(entry, "layer", layer_of(rule));
    return entry;
}

static bool looks_like_rule(struct text line)
{
    return text_has(line, " < ") || text_has(line, " > ") || text_has(line, "abut") ||
           text_has(line, "overlap");
}

/* A script may print the same list twice. A rule's first box gives that away. */
static bool was_listed(struct state *state, const double *box)
{
    AUTO_JSON json_t *key =
        json_format("%s %g %g %g %g", buf_text(&state->rule), box[0], box[1], box[2], box[3]);
    return !add_new(&state->listed, key);
}

static void add_unscaled_box(struct reading *reading, struct state *state, const double *box)
{
    if (state->at_first_box)
        state->repeating = was_listed(state, box);
    state->at_first_box = false;
    if (state->repeating)
        return;
    json_t *entry = add_violation(reading, text_of_buf(&state->rule));
    if (entry) {
        report_check_put_place(entry, box, 1);
        json_put(entry, "unscaled", json_true());
    }
}

static void begin_rule(struct reading *reading, struct state *state, struct text rule)
{
    reading_keep(reading, &state->rule, rule);
    state->at_first_box = true;
}

/* Each innermost pair of braces holds a box, or else the rule of the boxes that follow. */
static void end_word(struct reading *reading, struct state *state)
{
    struct text word = text_trim(text_of_buf(&state->word));
    struct match box;
    if (text_match(word, "%n %n %n %n$", &box))
        add_unscaled_box(reading, state, box.number);
    else if (word.length)
        begin_rule(reading, state, word);
}

/* One box on a line, under its rule. Without a unit, decimals are um and integers are Magic's. */
static void on_box(struct reading *reading, struct state *state, const struct match *match)
{
    struct text previous = reading_previous(reading, 0);
    bool has_unit = match->argument != NULL, is_um = has_unit || text_has(match->text[0], ".");
    if (!text_match(previous, "%n%u %n%u %n%u %n%u$", NULL)) {
        state->under_rule =
            has_unit || (looks_like_rule(previous) && (is_um || reading_is_from(reading, "magic")));
        begin_rule(reading, state, previous);
    }
    if (state->under_rule && !is_um)
        add_unscaled_box(reading, state, match->number);
    json_t *entry =
        state->under_rule && is_um ? add_violation(reading, text_of_buf(&state->rule)) : NULL;
    if (entry)
        report_check_put_place(entry, match->number, 1);
}

static bool read_list(struct reading *reading, struct state *state, struct text line)
{
    if (!reading->line->continues && reading->follow == read_list) {
        reading_follow(reading, NULL, NULL);
        return false;
    }
    for (size_t i = 0; i < line.length; i++) {
        if (line.start[i] == '}' && state->in_braces)
            end_word(reading, state);
        if (line.start[i] == '{' || line.start[i] == '}') {
            state->in_braces = line.start[i] == '{';
            reading_keep(reading, &state->word, NO_TEXT);
        } else if (state->in_braces && state->word.length < 1000) {
            buf_putc(&state->word, line.start[i]);
        }
    }
    if (state->in_braces)
        buf_putc(&state->word, ' ');
    return true;
}

static void begin_list(struct reading *reading, struct state *state, const struct match *match)
{
    struct text before = match->text[0];
    if (!reading_is_from(reading, "magic") && !looks_like_rule(before))
        return;
    bool is_in_units = !text_has(match->text[1], ".");
    if (!is_in_units || !(looks_like_rule(before) ||
                          looks_like_rule(reading_previous(reading, 0)) || text_has(before, "}")))
        return;
    struct text rule = before;
    while (rule.length && strchr(":{ ", rule.start[rule.length - 1]))
        rule.length--;
    begin_rule(reading, state, rule.length ? rule : reading_previous(reading, 0));
    state->in_braces = false;
    reading_follow(reading, NULL, NULL);
    read_list(reading, state, reading->line->text);
    reading_follow(reading, read_list, state);
}

/* `drc why` prints rules without places. */
static void keep_unplaced_rule(struct state *state, struct text line)
{
    if (!looks_like_rule(line) || !(text_match(line, "%s)$", NULL) || text_has(line, "n't ")) ||
        text_has(line, "{"))
        return;
    AUTO_JSON json_t *rule = json_from_bytes(line.start, line.length);
    add_new(&state->unplaced, rule);
}

/* The largest count stands: a plain `drc count` ends with a total of 0 whatever it found. */
static void on_count(struct reading *reading, UNUSED struct state *state, const struct match *match)
{
    if (!match->argument && !reading_is_from(reading, "magic"))
        return;
    reading_recognise(reading, "magic", "drc");
    report_check_conclude(&reading->checks[CHECK_DRC],
                          match->count ? match->number[match->count - 1] : 0);
    reading->checks[CHECK_DRC].verified = true;
}

static void on_one_error(struct reading *reading, UNUSED struct state *state,
                         UNUSED const struct match *match)
{
    report_check_conclude(&reading->checks[CHECK_DRC], 1);
}

/* A script's own wording, such as "DRC_TOTAL 2" or "DRC errors: 0". */
static void read_own_count(struct reading *reading, const char *lower_case)
{
    static const char *const words[] = {"total", "count", "errors", "violations"};
    struct text label = {lower_case, strspn(lower_case, "abcdefghijklmnopqrstuvwxyz _:=[]")};
    struct match count;
    if (!(text_has(label, "drc") || text_has(label, "errors")) ||
        !text_match(text_of(lower_case + label.length), "%n", &count))
        return;
    for (size_t i = 0; i < COUNT(words); i++)
        if (text_has(label, words[i]))
            report_check_conclude(&reading->checks[CHECK_DRC], count.number[0]);
}

/* The value of `cif scale out`, alone or under a label. */
static void read_scale(struct state *state, struct text line)
{
    struct match match;
    if (line.length > MAX_SCALE_LINE)
        return;
    if (!text_match(line, "%n$", &match) && !text_match(line, "%sper_unit%s%n", &match) &&
        !(text_match(line, "%sscale%s%n$", &match) && match.text[1].length <= strlen("_out =")))
        return;
    double scale = match.number[match.count - 1];
    if (scale > 0 && scale < 2 && text_has(match.text[match.count - 1], "."))
        state->um_per_unit = round(scale * 1e6) / 1e6; /* Magic prints a float's noise */
}

static void on_any_line(struct reading *reading, struct state *state,
                        UNUSED const struct match *match)
{
    if (reading->tool && !reading_is_from(reading, "magic"))
        return;
    struct text line = reading->line->text;
    struct match box;
    if (text_match(line, "%s{%n %n %n %n}", &box))
        begin_list(reading, state, &box);
    if (!reading_is_from(reading, "magic"))
        return;
    AUTO_FREE char *lower_case = xstrndup(line.start, line.length);
    for (char *at = lower_case; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    if (text_has(line, " isn't a valid ") || text_has(line, " fatal error"))
        reading_error(reading, line);
    read_own_count(reading, lower_case);
    read_scale(state, text_of(lower_case));
    keep_unplaced_rule(state, line);
}

static void on_banner(struct reading *reading, UNUSED struct state *state,
                      const struct match *match)
{
    AUTO_FREE char *version =
        xasprintf("%.*s.%.0f", (int)match->text[0].length, match->text[0].start, match->number[1]);
    reading_set_tool(reading, "magic", TOOL_NAMED);
    reading_set_version(reading, text_of(version));
    reading->is_log = true;
}

static void on_style(UNUSED struct reading *reading, struct state *state, const struct match *match)
{
    if (!state->usual_um_per_unit && match->number[2] > 0)
        state->usual_um_per_unit = match->number[1] / match->number[2] / 100;
}

static void on_grid(UNUSED struct reading *reading, struct state *state, const struct match *match)
{
    state->units_per_lambda = match->number[0] / match->number[1];
}

/* Magic's commands return nothing when they fail, and only print. */
static void on_failed_command(struct reading *reading, UNUSED struct state *state,
                              UNUSED const struct match *match)
{
    if (reading_is_from(reading, "magic"))
        reading_error(reading, reading->line->text);
}

static void on_empty_cell(struct reading *reading, UNUSED struct state *state,
                          UNUSED const struct match *match)
{
    reading->checks[CHECK_DRC].doubt =
        "Magic could not read a cell and checked a new one in its place";
}

static void scale_places(struct reading *reading, const struct state *state)
{
    double usual =
        state->usual_um_per_unit / (state->units_per_lambda > 0 ? state->units_per_lambda : 1);
    double scale = state->um_per_unit ? state->um_per_unit : usual;
    AUTO_JSON json_t *entries = report_check_entries(&reading->checks[CHECK_DRC]);
    JSON_EACH(entry, entries) {
        if (json_object_del(entry, "unscaled"))
            continue;
        double box[4];
        for (size_t i = 0; i < 4; i++)
            box[i] = json_number_value(json_array_get(json_get(entry, "place"), i));
        if (scale > 0) {
            report_check_put_place(entry, box, scale);
            reading_set_number(reading, state->um_per_unit ? "um_per_unit" : "um_per_unit_assumed",
                               scale);
        } else {
            json_object_set(entry, "place_in_magic_units", json_get(entry, "place"));
            json_object_del(entry, "place");
        }
    }
}

static void finish(struct reading *reading, struct state *state)
{
    AUTO_JSON json_t *unplaced = TAKE(state->unplaced);
    json_decref(TAKE(state->listed));
    if (!reading_is_from(reading, "magic"))
        return;
    if (!reading->checks[CHECK_DRC].added)
        JSON_EACH(rule, unplaced)
            add_violation(reading, text_of(json_string_value(rule)));
    scale_places(reading, state);
}

static const struct rule rules[] = {
    {"Magic %w revision %n", on_banner},
    {"%num %num %num %num$", on_box, "um"},
    {"%n %n %n %n$", on_box},
    {"%s", on_any_line},
    {"Total DRC errors found: %n", on_count, "magic"},
    {"Cell %w has %n error tile", on_count, "magic"},
    {"Cell %w has just one error tile", on_one_error},
    {"[INFO]: COUNT: %n", on_count, "magic"},
    {"[INFO] COUNT: %n", on_count, "magic"},
    {"No errors found.", on_count},
    {"Input style %sscaleFactor=%n, multiplier=%n", on_style},
    {"%n Magic internal units = %n Lambda", on_grid},
    {"Cannot open ", on_failed_command},
    {"Cannot read ", on_failed_command},
    {"Warning: Cannot open ", on_failed_command},
    {"Can't open ", on_failed_command},
    {"Can't write ", on_failed_command},
    {"Could not ", on_failed_command},
    {"Couldn't ", on_failed_command},
    {"Don't know how to ", on_failed_command},
    {"Error in ", on_failed_command},
    {"Error while ", on_failed_command},
    {"Error at line ", on_failed_command},
    {"Error loading ", on_failed_command},
    {"Failed to load ", on_failed_command},
    {"I/O error ", on_failed_command},
    {"No such cell ", on_failed_command},
    {"No such layer ", on_failed_command},
    {"Unknown command", on_failed_command},
    {"Unknown cell ", on_failed_command},
    {"Unknown layer", on_failed_command},
    {"Unrecognized layer", on_failed_command},
    {"Usage: ", on_failed_command},
    {"usage: ", on_failed_command},
    {"\"%s\" is not one of the ", on_failed_command},
    {"Box %smust be present", on_failed_command},
    {"Cell %w has technology ", on_failed_command},
    {"Cell %w is unavailable", on_failed_command},
    {"File %scontained format error", on_failed_command},
    {"DEF read%s(Error)", on_failed_command},
    {"LEF read%s(Error)", on_failed_command},
    {"Total of %n error", on_failed_command},
    {"%n problems occurred", on_failed_command},
    {"Creating new cell", on_empty_cell},
    {"Cell %w couldn't be read", on_empty_cell},
    {0},
};

const struct format magic_format = {rules, sizeof(struct state), finish};
