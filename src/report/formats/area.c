/* Cell counts and areas. A later figure replaces an earlier one: Yosys prints each module and then
 * the whole hierarchy. */
#include "report/formats/formats.h"

/* A newer Yosys counts the marks that flattening leaves of each instance, which are no cells. */
static bool read_yosys_types(struct reading *reading, UNUSED struct state *state, struct text line)
{
    double marks;
    if (reading->line->blank_lines)
        reading_follow(reading, NULL, NULL);
    else if (text_has(line, "$scopeinfo") && text_numbers(line, &marks, 1))
        reading_set_count(reading, "cell_count",
                          json_get_number(reading->metrics, "cell_count", NAN) - marks);
    return false;
}

static void on_cell_count(struct reading *reading, struct state *state, const struct match *match)
{
    reading_set_count(reading, "cell_count", match->number[0]);
    if (reading_is_from(reading, "yosys"))
        reading_follow(reading, read_yosys_types, state);
}

/* Genus's summary has a column for each stage so far, and commas between the thousands. */
static void on_last_area(struct reading *reading, UNUSED struct state *state,
                         const struct match *match)
{
    AUTO_BUF(digits);
    for (size_t i = 0; i < match->text[0].length; i++)
        if (match->text[0].start[i] != ',')
            buf_putc(&digits, match->text[0].start[i]);
    text_put_number(reading->metrics, "cell_area", text_last_number(text_of_buf(&digits)));
}

static void on_yosys_stat(struct reading *reading, UNUSED struct state *state,
                          UNUSED const struct match *match)
{
    reading_recognise(reading, "yosys", "stat");
}

/* Newer versions put the count first, with or without areas between it and the word. */
static void on_yosys_cells(struct reading *reading, struct state *state, const struct match *match)
{
    struct text between = match->text[1];
    bool is_table_row = !between.length || text_match(between, "%n", NULL) || *between.start == '-';
    if (reading_is_from(reading, "yosys") && is_table_row)
        on_cell_count(reading, state, match);
}

static void on_yosys_area(struct reading *reading, UNUSED struct state *state,
                          const struct match *match)
{
    reading_recognise(reading, "yosys", "stat");
    reading_set_number(reading, "cell_area", match->number[1]);
}

static void on_openroad_area(struct reading *reading, UNUSED struct state *state,
                             const struct match *match)
{
    reading_recognise(reading, "openroad", "area");
    reading_set_number(reading, "cell_area", match->number[0]);
    reading_set_number(reading, "utilization", match->number[2] / 100);
    reading_may_still_end(reading);
}

/* The first row of a Cadence table is the top module: names, a count, an area and maybe more. */
static bool read_top_row(struct reading *reading, UNUSED struct state *state, struct text line)
{
    double numbers[2];
    if (!isnan(text_number(text_next_word(&line)))) /* a depth */
        text_next_word(&line);
    if (text_numbers(line, numbers, 2) < 2)
        return false;
    reading_set_count(reading, "cell_count", numbers[0]);
    reading_set_number(reading, "cell_area", numbers[1]);
    reading_follow(reading, NULL, NULL);
    return false;
}

static void on_table(struct reading *reading, struct state *state, const struct match *match)
{
    reading_recognise(reading, match->argument, "area");
    reading_follow(reading, read_top_row, state);
}

static bool read_gates(struct reading *reading, struct state *state, struct text line)
{
    return text_match(line, "total %n", NULL) && read_top_row(reading, state, line);
}

static void on_gates(struct reading *reading, struct state *state, UNUSED const struct match *match)
{
    reading_recognise(reading, "genus", "area");
    reading_follow(reading, read_gates, state);
}

static const struct rule rules[] = {
    {"Gate Instances Area", on_gates},
    {"Number of cells: %n", on_cell_count},
    {"Leaf Cell Count: %n", on_cell_count},
    {"Leaf Instance Count %n", on_cell_count},
    {"Total cell area: %n", formats_number, "cell_area"},
    {"Cell Area : %s", on_last_area},
    {"Cell Area %n$", formats_number, "cell_area"},
    {"Cell Area (netlist): %n", formats_number, "cell_area"},
    {"Total Area of cells: %n", formats_number, "cell_area"},
    {"Utilization Ratio: %n", formats_number, "utilization"},
    {"Design area %n %u^2 %n%% utilization", on_openroad_area},
    {"%n. Printing statistics", on_yosys_stat},
    {"Number of wire bits:", on_yosys_stat},
    {"%n %swire bits$", on_yosys_stat},
    {"%n %scells$", on_yosys_cells},
    {"Chip area for %s': %n", on_yosys_area},
    {"Instance Module Cell%sArea", on_table, "genus"},
    {"Instance Cells Cell Area", on_table, "genus"},
    {"Hinst Name Module Name Inst Count Total Area", on_table, "innovus"},
    {"Depth Name #Inst Area", on_table, "innovus"},
    {0},
};

const struct format area_format = {rules};
