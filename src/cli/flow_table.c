#include "cli/flow_table.h"

#include "base/str.h"
#include "cli/output.h"

static json_t *verdict_of(const json_t *row)
{
    if (str_eq(json_get_text(row, "status"), "not_run"))
        return json_string("not run");
    const char *verdict = json_get_text_or(row, "verdict", "unknown");
    const char *kind = json_get_flag(row, "estimate") ? " (estimate)" : "";
    json_int_t waived = json_get_integer(row, "waived", 0);
    return waived ? json_format("%s%s, %lld of %lld waived", verdict, kind, waived,
                                json_get_integer(row, "violations", 0))
                  : json_format("%s%s", verdict, kind);
}

static json_t *figures_of(const json_t *row)
{
    AUTO_BUF(text);
    JSON_EACH_PAIR(name, value, json_get(row, "figures"))
        if (json_is_number(value))
            buf_printf(&text, "%s%s %.4g", text.length ? ", " : "", name, json_number_value(value));
    return json_from_text(buf_text(&text));
}

void flow_table_print(const json_t *table)
{
    AUTO_JSON json_t *lines = json_array();
    AUTO_BUF(notes);
    JSON_EACH(row, table) {
        AUTO_FREE char *tools = json_join(json_get(row, "tools"), ", ");
        json_array_append_new(
            lines,
            json_make("{sO so so so}", "role", json_get(row, "role"), "verdict", verdict_of(row),
                      "tools",
                      json_format("%s%s", tools, json_get_flag(row, "reused") ? " (reused)" : ""),
                      "figures", figures_of(row)));
        if (json_get_text(row, "reason"))
            buf_printf(&notes, "%s does not cover %s\n", json_get_text(row, "role"),
                       json_get_text(row, "reason"));
        JSON_EACH(waiver, json_get(row, "waivers"))
            buf_printf(&notes, "waiver %s of %s, %s%s%s: %s\n",
                       json_get_text(waiver, "approval_id"), json_get_text(waiver, "stage"),
                       json_get_text(waiver, "status"),
                       json_get(waiver, "decided_by") ? ", decided by " : "",
                       json_get_text_or(waiver, "decided_by", ""), json_get_text(waiver, "reason"));
    }
    output_table(lines, COLUMNS("role", "verdict", "tools", "figures"));
    output_text(stdout, buf_text(&notes));
}
