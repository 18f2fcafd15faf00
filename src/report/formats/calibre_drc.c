/* Calibre's DRC and ERC summaries and transcript. A count is printed as "hierarchical (flat)", and
 * the first is the one that matches the results database. */
#include "report/formats/formats.h"

struct state {
    double cap;
    bool by_cell; /* the rules are being listed a second time */
};

static void on_summary(struct reading *reading, struct state *state,
                       UNUSED const struct match *match)
{
    reading_set_tool(reading, "calibre", TOOL_NAMED);
    reading_recognise(reading, "calibre", "drc_summary");
    reading_check(reading, CHECK_DRC)->open = true;
    state->by_cell = false;
}

static void on_cap(UNUSED struct reading *reading, struct state *state, const struct match *match)
{
    state->cap = match->number[0];
}

static void on_by_cell(UNUSED struct reading *reading, struct state *state,
                       UNUSED const struct match *match)
{
    state->by_cell = true;
}

static void on_rule(struct reading *reading, struct state *state, const struct match *match)
{
    struct text rule = match->text[0];
    while (rule.length && rule.start[rule.length - 1] == '.')
        rule.length--;
    double count = match->number[1];
    reading_recognise(reading, "calibre", "drc_summary");
    struct report_check *check = reading_check(reading, CHECK_DRC);
    if (state->by_cell || count <= 0)
        return;
    bool capped = count == (state->cap ? state->cap : 1000);
    check->capped |= capped;
    json_t *entry = report_check_add_rule(check, text_trim(rule), count);
    if (entry && capped)
        json_put(entry, "capped", json_true());
}

static void on_not_executed(struct reading *reading, UNUSED struct state *state,
                            UNUSED const struct match *match)
{
    reading_check(reading, CHECK_DRC)->doubt = "some rules were not executed";
    reading_set_count(reading, "rules_not_executed",
                      json_get_number(reading->metrics, "rules_not_executed", 0) + 1);
}

static void on_missing_nets(struct reading *reading, UNUSED struct state *state,
                            UNUSED const struct match *match)
{
    reading_check(reading, CHECK_DRC)->doubt =
        "the nets that the electrical rules need are missing";
}

static void on_capped(struct reading *reading, UNUSED struct state *state,
                      UNUSED const struct match *match)
{
    reading_check(reading, CHECK_DRC)->capped = true;
}

static void on_executed(struct reading *reading, UNUSED struct state *state,
                        const struct match *match)
{
    reading_set_count(reading, "rules_executed", match->number[0]);
    if (match->number[0] <= 0)
        reading_check(reading, CHECK_DRC)->doubt = "no rule was executed";
}

static void on_total(struct reading *reading, UNUSED struct state *state, const struct match *match)
{
    struct match flat;
    reading_recognise(reading, "calibre", "drc_summary");
    report_check_conclude(&reading->checks[CHECK_DRC], match->number[0]);
    if (text_match(match->text[1], "(%n)", &flat))
        reading_set_count(reading, "flat_drc_violations", flat.number[0]);
}

static const struct rule rules[] = {
    {"=== CALIBRE::DRC%sSUMMARY REPORT", on_summary},
    {"=== CALIBRE::ERC%sSUMMARY REPORT", on_summary},
    {"Maximum Results/RuleCheck: %n", on_cap},
    {"Maximum Results/ERC Check: %n", on_cap},
    {"--- %sRULECHECK RESULTS STATISTICS (BY CELL)", on_by_cell},
    {"RULECHECK %sTOTAL Result Count = %n", on_rule},
    {"RULECHECK %sNOT EXECUTED", on_not_executed},
    {"DRC RuleCheck %sCOMPLETED. Number of Results = %n", on_rule},
    {"Maximum result count of %n exceeded", on_capped},
    {"WARNING: Maximum result count of %n exceeded", on_capped},
    {"TOTAL DRC RuleChecks Executed: %n", on_executed},
    {"TOTAL ERC RuleChecks Executed: %n", on_executed},
    {"--- TOTAL RULECHECKS EXECUTED = %n", on_executed},
    {"TOTAL DRC Results Generated: %n%s", on_total},
    {"TOTAL ERC RuleCheck Results Generated: %n%s", on_total},
    {"--- WARNING: %sby ERC operations do not exist", on_missing_nets},
    {"--- TOTAL RESULTS GENERATED = %n%s", on_total},
    {0},
};

const struct format calibre_drc_format = {rules, sizeof(struct state)};
