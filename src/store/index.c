#include "store/index.h"

#include "base/config.h"
#include "base/digest.h"
#include "base/log.h"
#include "base/str.h"
#include "store/segments.h"

#include <unistd.h>

#define LINES_PER_COMMIT 50000
#define SEAL_BYTES 512

struct worker *index_worker(void)
{
    static struct worker *worker;
    if (!worker)
        worker = worker_new(1);
    return worker;
}

static struct sql *connection(struct error *err)
{
    static struct sql *sql;
    if (sql && !sql_is_damaged(sql))
        return sql;
    AUTO_FREE char *path = config_in_home("index.db");
    if (sql)
        unlink(path);
    sql_close(sql);
    sql = sql_open_or_empty(path, err);
    if (sql && !sql_script(sql,
                           "CREATE TABLE IF NOT EXISTS sources"
                           " (name TEXT PRIMARY KEY, read_to INTEGER, seal TEXT)",
                           err))
        sql_close(TAKE(sql));
    return sql;
}

/* Stands for the tables' shape and the bytes before `offset`: equal seals mean we may go on. */
static struct digest seal(const struct index_source *source, const struct segments *parts,
                          off_t offset)
{
    AUTO_BUF(sealed);
    buf_puts(&sealed, source->reset);
    off_t length = offset < SEAL_BYTES ? offset : SEAL_BYTES;
    ssize_t got =
        segments_read(parts, buf_room(&sealed, SEAL_BYTES), (size_t)length, offset - length);
    return digest_of(sealed.data, sealed.length + (got > 0 ? (size_t)got : 0));
}

static bool commit(struct sql *sql, const struct index_source *source, const struct segments *parts,
                   off_t offset, struct error *err)
{
    sql_exec(sql, "REPLACE INTO sources VALUES (?, ?, ?)", "sIs", source->name, (json_int_t)offset,
             seal(source, parts, offset).hex);
    return sql_script(sql, "COMMIT", err);
}

/* Enters the next lines from one part, and moves `*offset` past them. */
static void enter_lines(struct sql *sql, const struct index_source *source,
                        const struct segments *parts, off_t *offset)
{
    off_t start;
    AUTO_CLOSE int fd = segments_find(parts, *offset, &start);
    AUTO_FILE_LINES(lines, fd, *offset > start ? *offset - start : 0);
    struct file_line line;
    for (int count = 0; count < LINES_PER_COMMIT && file_lines_next(&lines, &line) && line.complete;
         count++) {
        AUTO_JSON json_t *record = json_loadb(line.text, line.length, 0, NULL);
        line.offset += start;
        source->add(sql, record, &line);
        *offset = start + lines.offset;
    }
}

static bool follow(struct sql *sql, const struct index_source *source, struct error *err)
{
    AUTO_SEGMENTS(parts, source->path);
    AUTO_JSON json_t *rows =
        sql_rows(sql, "SELECT * FROM sources WHERE name = ?", "s", source->name);
    const json_t *known = json_array_get(rows, 0);
    off_t offset = json_get_integer(known, "read_to", 0);
    if (!str_eq(json_get_text(known, "seal"), seal(source, &parts, offset).hex)) {
        offset = 0;
        if (!sql_script(sql, "BEGIN", err) || !sql_script(sql, source->reset, err) ||
            !commit(sql, source, &parts, 0, err))
            return false;
    }
    while (sql_script(sql, "BEGIN", err)) {
        off_t before = offset;
        enter_lines(sql, source, &parts, &offset);
        if (offset == before)
            return sql_script(sql, "COMMIT", err);
        if (!commit(sql, source, &parts, offset, err))
            break;
    }
    return false;
}

struct sql *index_catch_up(const struct index_source *source, struct error *err)
{
    for (int attempt = 1;; attempt++) {
        struct sql *sql = connection(err);
        if (!sql || (follow(sql, source, err) && !sql_is_damaged(sql)))
            return sql;
        sql_script(sql, "ROLLBACK", NULL);
        if (!sql_is_damaged(sql))
            return NULL;
        if (attempt > 1)
            return FAIL_NULL(err, E_GATEWAY_ERROR, "index.db is damaged again; check its disk");
        error_clear(err);
    }
}

void index_add_conditions(struct buf *query, json_t *parameters, const json_t *filter,
                          const char *const *columns, size_t count)
{
    /* "+" keeps SQLite from choosing that column's index. */
    for (size_t i = 0; i < count; i++)
        if (json_array_append(parameters, json_get(filter, columns[i])) == 0)
            buf_printf(query, " AND %s%s = ?", json_array_size(parameters) > 1 ? "+" : "",
                       columns[i]);
}

json_t *index_fetch(const struct index_source *source, const json_t *rows)
{
    AUTO_SEGMENTS(parts, source->path);
    AUTO_BUF(text);
    json_t *records = json_array();
    JSON_EACH(row, rows) {
        size_t length = (size_t)json_get_integer(row, "length", 0);
        ssize_t got = segments_read(&parts, buf_room(&text, length), length,
                                    json_get_integer(row, "offset", 0));
        if (got > 0)
            json_array_append_new(records, json_loadb(text.data, (size_t)got, 0, NULL));
    }
    return records;
}

static void catch_up_or_log(void *source)
{
    AUTO_ERROR(err);
    if (!index_catch_up(source, &err))
        log_line("cannot update the index: %s", err.message);
}

static void nothing_more(UNUSED void *source)
{
}

void index_refresh(const struct index_source *source)
{
    worker_run(index_worker(), catch_up_or_log, nothing_more, (void *)source);
}
