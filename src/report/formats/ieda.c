/* iEDA's tables: iSTA's worst endpoints and total slack, in ns, and iDRC's counts. A table is whole
 * at the ruler under its rows. */
#include "report/formats/formats.h"

#define MAX_CELLS 8

typedef void row_reader(struct reading *reading, const struct text *cells);

struct state {
    row_reader *read_row;
    enum check_id check;
    size_t columns, rows;
};

static enum check_id side_of(struct text delay_type)
{
    return text_is(delay_type, "min") ? CHECK_HOLD : CHECK_SETUP;
}

static void read_endpoint(struct reading *reading, const struct text *cells)
{
    double slack = text_number(cells[6]);
    if (isnan(slack))
        timing_unconstrained(reading);
    else
        timing_add_path(
            reading, side_of(cells[2]),
            &(struct path){NO_TEXT, cells[0], cells[1], NO_TEXT, slack, signbit(slack)});
}

static void read_total_slack(struct reading *reading, const struct text *cells)
{
    timing_add_group(reading, side_of(cells[1]), NO_TEXT, cells[0],
                     (struct figures){NAN, text_number(cells[2]), NAN});
}

static void read_drc(struct reading *reading, const struct text *cells)
{
    struct report_check *check = &reading->checks[CHECK_DRC];
    double count = text_number(cells[1]);
    check->concluded = true;
    if (isnan(count))
        check->doubt = "a count is not a number";
    else if (text_is(cells[0], "Total"))
        check->stated = count;
    else if (count > 0)
        report_check_add_rule(check, cells[0], count);
}

/* A net with one pin has nothing to connect. */
static void read_connectivity(struct reading *reading, const struct text *cells)
{
    struct report_check *check = &reading->checks[CHECK_CONNECTIVITY];
    struct match nets;
    check->concluded = true;
    if (text_has(cells[0], ">= 2") && text_match(cells[1], "%n", &nets) && nets.number[0] > 0)
        report_check_add_rule(check, text_of("open"), nets.number[0]);
}

/* The tables of single paths follow, and repeat what is known. */
static bool skip_tables(struct reading *reading, UNUSED struct state *state, struct text line)
{
    if (*line.start != '|' && *line.start != '+')
        reading_follow(reading, NULL, NULL);
    return reading->follow && !text_has(line, "| Clock Group");
}

static bool read_table(struct reading *reading, struct state *state, struct text line)
{
    struct text cells[MAX_CELLS];
    if (text_cells(line, "|", cells, MAX_CELLS) >= state->columns) {
        state->read_row(reading, cells);
        state->rows++;
    } else if (!text_has(line, "+--")) {
        reading_follow(reading, NULL, NULL);
        return false;
    } else if (state->rows) {
        reading->checks[state->check].open = false;
        reading_follow(reading, state->read_row == read_total_slack ? skip_tables : NULL, state);
    }
    return true;
}

static void begin_table(struct reading *reading, struct state *state, const char *kind,
                        struct state table)
{
    reading_recognise(reading, "ieda", kind);
    *state = table;
    reading_check(reading, table.check)->open = true;
    reading_follow(reading, read_table, state);
}

static void on_endpoints(struct reading *reading, struct state *state,
                         UNUSED const struct match *match)
{
    timing_next_list(reading);
    reading->timing.lists_worst = true;
    timing_next_scenario(reading);
    begin_table(reading, state, "timing", (struct state){read_endpoint, CHECK_TIMING, 7});
}

static void on_total_slack(struct reading *reading, struct state *state,
                           UNUSED const struct match *match)
{
    begin_table(reading, state, "timing", (struct state){read_total_slack, CHECK_TIMING, 3});
}

static void on_drc(struct reading *reading, struct state *state, UNUSED const struct match *match)
{
    reading_next_run(reading, CHECK_DRC);
    begin_table(reading, state, "drc", (struct state){read_drc, CHECK_DRC, 2});
}

static void on_connectivity(struct reading *reading, struct state *state,
                            UNUSED const struct match *match)
{
    begin_table(reading, state, "drc", (struct state){read_connectivity, CHECK_CONNECTIVITY, 2});
}

static const struct rule rules[] = {
    {"| Endpoint | Clock Group | Delay Type |", on_endpoints},
    {"| Clock | Delay Type | TNS |", on_total_slack},
    {"| DRC Type | Number |", on_drc},
    {"| violation_type | violation_num |", on_drc},
    {"[DRC %s| violation_type | violation_num |", on_drc},
    {"| Connectivity Check | Number |", on_connectivity},
    {0},
};

const struct format ieda_format = {rules, sizeof(struct state)};
