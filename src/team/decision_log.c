#include "team/decision_log.h"

#include "base/clock.h"
#include "base/config.h"
#include "base/str.h"
#include "store/index.h"
#include "store/journal.h"
#include "team/decision_fold.h"
#include "team/slack.h"

SETTINGS("decisions_log: {type: string, default: logs/decisions.jsonl}")

/* The most selective first. */
static const char *const indexed[] = {"decision_id", "run_id", "effect", "agent", "status", "user"};

static struct journal *journal;

static void index_slack(struct sql *sql, const char *id, const json_t *line)
{
    AUTO_JSON json_t *rows =
        sql_rows(sql, "SELECT slack FROM decisions WHERE decision_id = ?", "s", id);
    json_t *known = json_get(json_array_get(rows, 0), "slack");
    AUTO_JSON json_t *views = known ? json_incref(known) : json_object();
    if (slack_merge(views, json_get(line, "slack")))
        sql_exec(sql, "UPDATE decisions SET slack = ?, effect = ? WHERE decision_id = ?", "Os?s",
                 views, slack_net_effect(views), id);
}

static void index_line(struct sql *sql, const json_t *record, const struct file_line *line)
{
    const char *id = json_get_text(record, "decision_id");
    const char *event = json_get_text_or(record, "event", "decision");
    json_int_t offset = line->offset, length = (json_int_t)line->length;
    if (!id)
        return;
    if (str_eq(event, "decision")) {
        sql_exec(sql, "INSERT OR IGNORE INTO decisions VALUES (?,?,?, ?,?,?,?, NULL, NULL)",
                 "IIs s?s?s?s?", offset, length, id, json_get_text(record, "run_id"),
                 json_get_text(record, "agent"), json_get_text(record, "status"),
                 json_get_text(record, "user"));
        return;
    }
    sql_exec(sql,
             "INSERT INTO decision_lines SELECT offset, ?, ? FROM decisions WHERE decision_id = ?",
             "IIs", offset, length, id);
    if (str_eq(event, "outcome"))
        sql_exec(sql,
                 "UPDATE decisions SET status = ? WHERE decision_id = ? AND +status = 'pending'",
                 "s?s", json_get_text(record, "status"), id);
    if (json_get(record, "slack"))
        index_slack(sql, id, record);
}

static struct index_source source = {
    .name = "decisions",
    .reset = "DROP TABLE IF EXISTS decisions; DROP TABLE IF EXISTS decision_lines;"
             "CREATE TABLE decisions (offset INTEGER PRIMARY KEY, length, decision_id UNIQUE,"
             " run_id, agent, status, user, effect, slack JSON_TEXT);"
             "CREATE INDEX decisions_run ON decisions (run_id);"
             "CREATE INDEX decisions_effect ON decisions (effect) WHERE effect IS NOT NULL;"
             "CREATE INDEX decisions_agent ON decisions (agent);"
             "CREATE INDEX decisions_status ON decisions (status);"
             "CREATE INDEX decisions_user ON decisions (user);"
             "CREATE TABLE decision_lines (decision INTEGER, offset INTEGER, length,"
             " PRIMARY KEY (decision, offset)) WITHOUT ROWID",
    .add = index_line,
};

bool decision_log_open(struct error *err)
{
    source.path = config_path("decisions_log");
    return (journal = journal_open(source.path, err)) != NULL;
}

bool decision_log_has_room(struct error *err)
{
    return journal_has_room(journal, err);
}

void decision_log_append(const char *event, json_t *line)
{
    AUTO_BUF(text);
    AUTO_JSON json_t *whole = json_make("{ss sf}", "event", event, "ts", clock_wall());
    json_object_update(whole, line);
    json_write(&text, whole);
    buf_putc(&text, '\n');
    journal_append(journal, text.data, text.length);
}

static json_t *read_decision(struct sql *sql, json_t *row)
{
    AUTO_JSON json_t *places = sql_rows(
        sql, "SELECT offset, length FROM decision_lines WHERE decision = ? ORDER BY offset", "O",
        json_get(row, "offset"));
    json_array_insert(places, 0, row);
    AUTO_JSON json_t *lines = index_fetch(&source, places);
    return decision_fold(lines);
}

json_t *decision_log_query(const json_t *filter, struct error *err)
{
    struct sql *sql = index_catch_up(&source, err);
    if (!sql)
        return NULL;
    AUTO_BUF(query);
    AUTO_JSON json_t *parameters = json_array();
    buf_puts(&query, "SELECT * FROM (SELECT offset, length FROM decisions WHERE 1");
    index_add_conditions(&query, parameters, filter, indexed, COUNT(indexed));
    buf_puts(&query, " ORDER BY offset DESC LIMIT ?) ORDER BY offset");
    json_array_append_new(parameters, json_integer(json_get_integer(filter, "limit", 1)));
    AUTO_JSON json_t *rows = sql_query(sql, query.data, parameters, err);
    json_t *decisions = rows ? json_array() : NULL;
    JSON_EACH(row, rows)
        json_array_append_new(decisions, read_decision(sql, row));
    return decisions;
}
