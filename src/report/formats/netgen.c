/* Netgen's LVS report and log. It says "match" of every subcell, and even of a top cell whose pins
 * or properties then differ, so only the last result line counts, with what follows it. */
#include "report/formats/formats.h"

/* From this release on, the result line says so when the top cell's ports are swapped. */
#define FIRST_TO_JUDGE_PINS 192

struct state {
    bool has_result, has_last_words, matches, has_property_errors, has_swapped_pins;
    bool shows_pins;     /* the text has the tables of pins, or a version that judges them */
    bool declares_boxes; /* the second circuit is known to have cells with no contents */

    /* A log counts the devices of a cell in each circuit. */
    int circuit;
    double first_devices;
    size_t empty_cells;
    struct buf empty_cell;

    /* A report only lists an empty cell's pins as disconnected, once for each such circuit. */
    int sides_unconnected;
    bool was_skipped;
};

static struct report_check *lvs(struct reading *reading)
{
    reading_recognise(reading, "netgen", "lvs");
    return reading_check(reading, CHECK_LVS);
}

/* A subcell that differs is flattened and compared again, so only the last cell's findings stay. */
static void on_cell(struct reading *reading, struct state *state, UNUSED const struct match *match)
{
    if (state->has_result && (!state->matches || state->has_swapped_pins))
        return; /* an earlier run in the same file failed, and that stands */
    report_check_clear(lvs(reading));
    lvs(reading)->open = true;
    state->has_result = state->has_last_words = state->has_swapped_pins = false;
}

static void add(struct reading *reading, const char *rule, struct text first, struct text second)
{
    json_t *entry = report_check_add_rule(lvs(reading), text_of(rule), 1);
    if (!entry)
        return;
    text_put(entry, "circuit1", first);
    text_put(entry, "circuit2", second);
}

static void on_columns(struct reading *reading, UNUSED struct state *state,
                       const struct match *match)
{
    if (reading_is_from(reading, "netgen"))
        add(reading, match->argument, match->text[0], match->text[1]);
}

static void on_pin_mismatch(struct reading *reading, struct state *state, const struct match *match)
{
    state->has_swapped_pins = true;
    on_columns(reading, state, match);
}

/* OpenLane's digest of the report. */
static void on_digest(struct reading *reading, UNUSED struct state *state,
                      UNUSED const struct match *match)
{
    lvs(reading);
}

static void on_digest_total(struct reading *reading, UNUSED struct state *state,
                            const struct match *match)
{
    if (reading->checks[CHECK_LVS].seen)
        report_check_conclude(lvs(reading), match->number[0]);
}

static void judge(struct reading *reading, struct state *state, struct text result)
{
    if (state->has_result && !state->matches)
        return;
    if (text_match(result, "Circuits match", NULL) || text_match(result, "Netlists match", NULL)) {
        state->matches = !text_has(result, "error");
        if (state->matches && result.start[result.length - 1] != '.')
            return; /* cut off before "with port errors" */
    } else if (text_has(result, "not match") || text_has(result, "fail") ||
               text_has(result, "error")) {
        state->matches = false;
    } else {
        lvs(reading)->doubt = "Netgen did not compare the circuits";
        return;
    }
    state->has_result = true;
    text_put(reading->metrics, "lvs_result", result);
    if (state->matches)
        report_check_clear(lvs(reading));
    report_check_conclude(lvs(reading), !state->matches);
}

static bool read_result(struct reading *reading, struct state *state, struct text line)
{
    reading_follow(reading, NULL, NULL);
    judge(reading, state, line);
    return false;
}

static void on_result(struct reading *reading, struct state *state, const struct match *match)
{
    if (!reading_is_from(reading, "netgen") &&
        !(match->argument && text_has(match->text[0], "match")))
        return;
    state->shows_pins |= match->argument != NULL;
    lvs(reading)->open |= !state->has_result;
    if (match->text[0].length)
        judge(reading, state, match->text[0]);
    else
        reading_follow(reading, read_result, state);
}

static void on_property_errors(struct reading *reading, struct state *state,
                               UNUSED const struct match *match)
{
    state->has_property_errors |= reading_is_from(reading, "netgen");
}

/* Older versions write no result line into the report, only a sentence after the top
 * cell's pins. A subcell's comes before its pins. */
static void on_last_words(struct reading *reading, struct state *state, const struct match *match)
{
    lvs(reading);
    if (!state->has_result)
        state->matches = !match->argument;
    state->has_last_words =
        match->argument || text_match(reading_previous(reading, 0), "Device classes", NULL);
}

static void on_version(UNUSED struct reading *reading, struct state *state,
                       const struct match *match)
{
    state->shows_pins |= text_number(match->text[0]) > 5 || match->number[1] >= FIRST_TO_JUDGE_PINS;
}

static void on_contents(UNUSED struct reading *reading, struct state *state,
                        const struct match *match)
{
    state->circuit = match->number[0] == 1 ? 1 : 2;
}

static void on_devices(struct reading *reading, struct state *state, const struct match *match)
{
    double devices = match->number[1];
    if (state->circuit == 1) {
        state->first_devices = devices;
    } else if (state->circuit == 2 && (devices == 0) != (state->first_devices == 0) &&
               (devices > 0 || !state->declares_boxes) && !state->empty_cells++) {
        reading_keep(reading, &state->empty_cell, match->text[0]);
    }
    state->circuit = 0;
}

static void on_boxes(UNUSED struct reading *reading, struct state *state,
                     UNUSED const struct match *match)
{
    state->declares_boxes = true;
}

static void on_disconnected(struct reading *reading, struct state *state,
                            UNUSED const struct match *match)
{
    struct text previous = reading_previous(reading, 0);
    if (!text_has(previous, "disconnected node:"))
        state->sides_unconnected = 0;
    state->sides_unconnected += !state->sides_unconnected || reading->line->blank_lines;
}

/* A cell that was compared has a summary between its disconnected pins and this. */
static void on_pins(struct reading *reading, struct state *state, const struct match *match)
{
    state->was_skipped |= state->sides_unconnected == 1 &&
                          text_has(reading_previous(reading, 0), "disconnected node:");
    state->shows_pins |= match->argument != NULL;
    reading_set_tool(reading, "netgen", TOOL_LIKELY);
}

static void on_skipped(UNUSED struct reading *reading, struct state *state,
                       UNUSED const struct match *match)
{
    state->was_skipped = true;
}

/* With no other check beside it, the log then has no say when it is merged with the report. */
static void withhold_match(struct reading *reading)
{
    struct report_check *check = &reading->checks[CHECK_LVS];
    bool is_alone = !check->doubt;
    for (size_t id = 0; id < CHECK_COUNT; id++)
        is_alone &= id == CHECK_LVS || !reading->checks[id].seen;
    check->doubt =
        check->doubt ?: "this Netgen's log says \"match\" of swapped ports too: read its report";
    json_object_del(reading->metrics, "lvs_result");
    if (is_alone) {
        reading->not_judged = check->doubt;
        check->seen = false;
    }
}

static void finish(struct reading *reading, struct state *state)
{
    struct report_check *check = &reading->checks[CHECK_LVS];
    if (state->has_last_words && !state->has_result && !reading->is_log && !check->doubt) {
        if (state->matches)
            report_check_clear(check);
        report_check_conclude(check, !state->matches);
    }
    if (state->has_swapped_pins && state->matches) /* older versions say "match" all the same */
        add(reading, "pins differ", NO_TEXT, NO_TEXT);
    json_t *entry = state->empty_cells ? report_check_add_rule(lvs(reading), text_of("empty cell"),
                                                               (double)state->empty_cells)
                                       : NULL;
    if (entry)
        text_put(entry, "cell", text_of_buf(&state->empty_cell));
    if (state->was_skipped && !check->doubt)
        check->doubt = "a cell is empty in only one circuit, so its contents were not compared";
    if (state->has_property_errors)
        add(reading, "property errors", NO_TEXT, NO_TEXT);
    if (state->has_result && !state->shows_pins && !report_check_total(check))
        withhold_match(reading);
}

static const struct rule rules[] = {
    {"Subcircuit summary:", on_cell},
    {"Subcircuit pins:", on_pins, "table"},
    {"Equate pins: cell %w and/or ", on_pins},
    {"Netgen 1.%w.%n compiled on", on_version},
    {"Contents of circuit %n:", on_contents},
    {"Circuit %w contains %n device instances", on_devices},
    {"Treating empty subcircuits as black-box", on_boxes},
    {"Creating placeholder cell definition", on_boxes},
    {"Cell %sdisconnected node:", on_disconnected},
    {"Circuit 1 cell %w is a black box; will not flatten", on_skipped},
    {"Number of %s**Mismatch** |Number of %s**", on_columns, "count"},
    {"Net:%s|%s", on_columns, "net"},
    {"Instance:%s|%s", on_columns, "instance"},
    {"(no matching net)%s|%s", on_columns, "net"},
    {"(no matching instance)%s|%s", on_columns, "instance"},
    {"(no matching pin)%s|%s", on_columns, "pin"},
    {"%s|(no matching pin)%s", on_columns, "pin"},
    {"%w |%w **Mismatch**", on_pin_mismatch, "pin"},
    {"LVS reports", on_digest},
    {"Total errors = %n", on_digest_total},
    {"Final result:%s", on_result, "final"},
    {"Result:%s", on_result},
    {"Property errors were found", on_property_errors},
    {"The following cells had property errors", on_property_errors},
    {"There were property errors", on_property_errors},
    {"Netlists match uniquely with property errors", on_property_errors},
    {"Circuits match uniquely.", on_last_words},
    {"Netlists do not match.", on_last_words, "failed"},
    {0},
};

const struct format netgen_format = {rules, sizeof(struct state), finish};
