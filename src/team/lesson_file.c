#include "team/lesson_file.h"

#include "base/clock.h"
#include "base/config.h"
#include "base/fs.h"
#include "base/log.h"
#include "base/str.h"
#include "store/index.h"
#include "team/lesson.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

SETTINGS("knowledge_dir: {type: string, default: knowledge}")

#define LINE_BITS 40
#define CONFIRMED_STANDING 4

static const char agent_tables[] =
    "DROP TABLE IF EXISTS %1$s_lessons; DROP TABLE IF EXISTS %1$s_terms;"
    "DROP TABLE IF EXISTS %1$s_problems;"
    "CREATE TABLE %1$s_lessons (rank INTEGER PRIMARY KEY, id UNIQUE, line UNIQUE, offset, length,"
    " status, reuse, terms);"
    "CREATE VIRTUAL TABLE %1$s_terms USING fts5(terms, content='', detail=none, columnsize=0,"
    " tokenize=\"ascii tokenchars '#'\");"
    "CREATE TABLE %1$s_problems (line INTEGER PRIMARY KEY, problem)";

static void index_reuse(struct sql *sql, const json_t *record, UNUSED const struct file_line *line)
{
    JSON_EACH(id, json_get(record, "ids"))
        sql_exec(sql,
                 "INSERT INTO lesson_reuse VALUES (ifnull(?, ''), ?, 1)"
                 " ON CONFLICT DO UPDATE SET count = count + 1",
                 "s?O", json_get_text(record, "agent"), id);
}

/* Forgetting the stamps has every lesson file rebuilt with the new counts. */
static struct index_source reuse_source = {
    .name = "lesson_reuse",
    .reset = "DROP TABLE IF EXISTS lesson_reuse; DROP TABLE IF EXISTS lesson_files;"
             "CREATE TABLE lesson_reuse (agent, id, count, PRIMARY KEY (agent, id)) WITHOUT ROWID;"
             "CREATE TABLE lesson_files (agent PRIMARY KEY, stamp, lines)",
    .add = index_reuse,
};

char *lesson_file_path(const char *agent)
{
    AUTO_FREE char *folder = config_path("knowledge_dir");
    return xasprintf("%s/%s.jsonl", folder, agent);
}

static char *with_tables(const struct lesson_file *lesson_file, const char *statement)
{
    AUTO_FREE char *prefix = xasprintf("kb_%s", lesson_file->agent);
    return xasprintf(statement, prefix);
}

json_t *lesson_file_rows(const struct lesson_file *lesson_file, const char *statement,
                         const char *format, ...)
{
    va_list values;
    va_start(values, format);
    AUTO_JSON json_t *parameters = sql_parameters(format, values);
    va_end(values);
    AUTO_ERROR(err);
    AUTO_FREE char *text = with_tables(lesson_file, statement);
    json_t *rows = sql_query(lesson_file->sql, text, parameters, &err);
    if (!rows)
        log_line("%s, in: %s", err.message, text);
    return rows ? rows : json_array();
}

#define LESSON_FILE_EXEC(...) json_decref(lesson_file_rows(__VA_ARGS__))

/* Removes a lesson from the index and gives its row, or NULL. */
static json_t *take_out(const struct lesson_file *lesson_file, const json_t *id)
{
    AUTO_JSON json_t *rows =
        lesson_file_rows(lesson_file, "SELECT * FROM %1$s_lessons WHERE id = ?", "O", id);
    json_t *row = json_array_get(rows, 0), *rank = json_get(row, "rank");
    if (json_integer_value(rank) > 0)
        LESSON_FILE_EXEC(lesson_file,
                         "INSERT INTO %1$s_terms (%1$s_terms, rowid, terms) VALUES ('delete',?,?)",
                         "OO", rank, json_get(row, "terms"));
    if (row)
        LESSON_FILE_EXEC(lesson_file, "DELETE FROM %1$s_lessons WHERE rank = ?", "O", rank);
    return json_incref(row);
}

static json_int_t standing_of(json_int_t reuse)
{
    return (json_int_t)log2(1 + (double)reuse);
}

static void put_in(const struct lesson_file *lesson_file, const json_t *row)
{
    const char *status = json_get_text(row, "status");
    json_int_t line = json_get_integer(row, "line", 0);
    json_int_t standing = standing_of(json_get_integer(row, "reuse", 0)) +
                          (str_eq(status, "confirmed") ? CONFIRMED_STANDING : 0);
    json_int_t rank = str_eq(status, "retired") ? -line : (standing << LINE_BITS) + line;
    LESSON_FILE_EXEC(lesson_file, "INSERT INTO %1$s_lessons VALUES (?,?,?,?,?,?,?,?)", "IOIOOsOO",
                     rank, json_get(row, "id"), line, json_get(row, "offset"),
                     json_get(row, "length"), status, json_get(row, "reuse"),
                     json_get(row, "terms"));
    if (rank > 0)
        LESSON_FILE_EXEC(lesson_file, "INSERT INTO %1$s_terms (rowid, terms) VALUES (?, ?)", "IO",
                         rank, json_get(row, "terms"));
}

static void enter_review(const struct lesson_file *lesson_file, const json_t *review)
{
    AUTO_JSON json_t *row = take_out(lesson_file, json_get(review, "review"));
    if (!row)
        return;
    json_copy_members(row, review, "status", NULL);
    put_in(lesson_file, row);
}

/* Of two lines with one id, as a merge may leave, the later stands. */
static void enter_lesson(const struct lesson_file *lesson_file, const json_t *lesson,
                         json_int_t number, const struct file_line *line)
{
    json_t *id = json_get(lesson, "id");
    AUTO_JSON json_t *counted =
        sql_rows(lesson_file->sql, "SELECT count FROM lesson_reuse WHERE agent = ? AND id = ?",
                 "sO", lesson_file->agent, id);
    AUTO_FREE char *terms = lesson_terms(lesson);
    AUTO_JSON json_t *row = json_make("{sO sI sI sI sO sI ss}", "id", id, "line", number, "offset",
                                      (json_int_t)line->offset, "length", (json_int_t)line->length,
                                      "status", json_get(lesson, "status"), "reuse",
                                      json_get_integer(lesson, "reuse_count", 0) +
                                          json_get_integer(json_array_get(counted, 0), "count", 0),
                                      "terms", terms);
    json_decref(take_out(lesson_file, id));
    put_in(lesson_file, row);
}

static bool is_blank(const struct file_line *line)
{
    for (size_t i = 0; i < line->length; i++)
        if (!strchr(" \t\r\n", line->text[i]))
            return false;
    return true;
}

/* Enters the lines from `offset` on, and gives the number of the last. Reviews come after all the
 * lessons, since a merge may put one before its lesson. */
static json_int_t enter_lines(const struct lesson_file *lesson_file, int fd, off_t offset,
                              json_int_t number)
{
    AUTO_FILE_LINES(lines, fd, offset);
    AUTO_JSON json_t *reviews = json_array();
    struct file_line line;
    while (fd >= 0 && file_lines_next(&lines, &line)) {
        number++;
        if (is_blank(&line))
            continue;
        AUTO_ERROR(fault);
        AUTO_JSON json_t *entry = lesson_parse(lesson_file->agent, line.text, line.length, &fault);
        if (!entry)
            LESSON_FILE_EXEC(lesson_file, "INSERT INTO %1$s_problems VALUES (?, ?)", "Io", number,
                             json_from_text(fault.message));
        else if (lesson_is_review(entry))
            json_array_append(reviews, entry);
        else
            enter_lesson(lesson_file, entry, number, &line);
    }
    JSON_EACH(review, reviews)
        enter_review(lesson_file, review);
    return number;
}

static bool commit(const struct lesson_file *lesson_file, struct error *err)
{
    if (sql_script(lesson_file->sql, "COMMIT", err))
        return true;
    sql_script(lesson_file->sql, "ROLLBACK", NULL);
    return false;
}

/* Notes that the index holds `lines` lines, of the file as it was at `stamp`. */
static bool commit_at(const struct lesson_file *lesson_file, const char *stamp, json_int_t lines,
                      struct error *err)
{
    sql_exec(lesson_file->sql, "REPLACE INTO lesson_files VALUES (?, ?, ?)", "ss?I",
             lesson_file->agent, stamp, lines);
    return commit(lesson_file, err);
}

/* How many lines the index holds, or -1 unless it is of the file as it is at `stamp`. */
static json_int_t lines_known(const struct lesson_file *lesson_file, const char *stamp)
{
    AUTO_JSON json_t *rows =
        sql_rows(lesson_file->sql, "SELECT lines FROM lesson_files WHERE agent = ? AND stamp = ?",
                 "ss?", lesson_file->agent, stamp);
    return json_get_integer(json_array_get(rows, 0), "lines", -1);
}

static bool follow(const struct lesson_file *lesson_file, struct error *err)
{
    AUTO_FREE char *stamp = fs_stamp(lesson_file->path);
    if (lines_known(lesson_file, stamp) >= 0)
        return true;
    AUTO_CLOSE int fd = open(lesson_file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 && errno != ENOENT)
        return FAIL(err, E_GATEWAY_ERROR, "cannot read %s: %m", lesson_file->path);
    AUTO_FREE char *tables = with_tables(lesson_file, agent_tables);
    if (!sql_script(lesson_file->sql, "BEGIN", err) || !sql_script(lesson_file->sql, tables, err)) {
        sql_script(lesson_file->sql, "ROLLBACK", NULL);
        return false;
    }
    json_int_t lines = enter_lines(lesson_file, fd, 0, 0);
    LESSON_FILE_EXEC(lesson_file, "INSERT INTO %1$s_terms (%1$s_terms) VALUES ('optimize')", "");
    return commit_at(lesson_file, stamp, lines, err);
}

bool lesson_file_open(struct lesson_file *lesson_file, const char *agent, struct error *err)
{
    if (!reuse_source.path)
        reuse_source.path = config_in_home("logs/knowledge-reuse.jsonl");
    *lesson_file =
        (struct lesson_file){agent, lesson_file_path(agent), index_catch_up(&reuse_source, err)};
    return lesson_file->sql && follow(lesson_file, err);
}

void lesson_file_close(struct lesson_file *lesson_file)
{
    free(lesson_file->path);
}

json_t *lesson_file_fetch(const struct lesson_file *lesson_file, const json_t *rows)
{
    AUTO_CLOSE int fd = open(lesson_file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    AUTO_BUF(text);
    json_t *lessons = json_array();
    JSON_EACH(row, rows) {
        size_t length = (size_t)json_get_integer(row, "length", 0);
        ssize_t got =
            pread(fd, buf_room(&text, length), length, json_get_integer(row, "offset", 0));
        AUTO_ERROR(moved);
        AUTO_JSON json_t *lesson =
            got > 0 ? lesson_parse(lesson_file->agent, text.data, (size_t)got, &moved) : NULL;
        if (!json_equal(json_get(lesson, "id"), json_get(row, "id")))
            continue; /* the file has changed this very moment */
        json_copy_members(lesson, row, "status", "score", NULL);
        json_object_set(lesson, "reuse_count", json_get(row, "reuse"));
        json_array_append(lessons, lesson);
    }
    return lessons;
}

/* Gives the open file, with `*offset` where the line starts. */
static int append_line(const char *path, const json_t *line, off_t *offset, struct error *err)
{
    AUTO_FREE char *folder = fs_parent(path);
    if (!fs_make_folders(folder, 0700, err))
        return -1;
    AUTO_CLOSE int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
    off_t size = lseek(fd, 0, SEEK_END);
    AUTO_BUF(text);
    char last;
    if (size > 0 && pread(fd, &last, 1, size - 1) == 1 && last != '\n')
        buf_putc(&text, '\n');
    *offset = size + (off_t)text.length;
    json_write(&text, line);
    buf_putc(&text, '\n');
    if (fd >= 0 && fs_write_all(fd, text.data, text.length))
        return TAKE_FD(fd);
    error_set(err, E_GATEWAY_ERROR, "cannot write %s: %m", path);
    if (size >= 0 && ftruncate(fd, size) != 0)
        log_line("%s may end in half a line", path);
    return -1;
}

bool lesson_file_append(struct lesson_file *lesson_file, const json_t *line, struct error *err)
{
    AUTO_FREE char *before = fs_stamp(lesson_file->path);
    off_t offset;
    AUTO_CLOSE int fd = append_line(lesson_file->path, line, &offset, err);
    if (fd < 0)
        return false;
    /* Dated a second back, the file has a stamp at once, and any later write changes it. */
    futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {(time_t)clock_wall() - 1}});
    AUTO_FREE char *after = fs_stamp(lesson_file->path), *folder = fs_parent(lesson_file->path);
    AUTO_CLOSE int folder_fd = offset ? -1 : open(folder, O_RDONLY | O_CLOEXEC);
    if (fdatasync(fd) != 0 || (folder_fd >= 0 && fsync(folder_fd) != 0))
        return FAIL(err, E_GATEWAY_ERROR, "the disk did not keep %s: %m", lesson_file->path);
    json_int_t lines = lines_known(lesson_file, before);
    if (lines < 0)
        return follow(lesson_file, err);
    return sql_script(lesson_file->sql, "BEGIN", err) &&
           commit_at(lesson_file, after, enter_lines(lesson_file, fd, offset, lines), err);
}

void lesson_file_count_reuse(struct lesson_file *lesson_file, json_t *lessons)
{
    AUTO_JSON json_t *line =
        json_make("{sf ss s[]}", "ts", clock_wall(), "agent", lesson_file->agent, "ids");
    JSON_EACH(lesson, lessons)
        json_array_append(json_get(line, "ids"), json_get(lesson, "id"));
    off_t offset;
    AUTO_CLOSE int fd =
        json_array_size(lessons) ? append_line(reuse_source.path, line, &offset, NULL) : -1;
    if (fd < 0 || !sql_script(lesson_file->sql, "BEGIN", NULL))
        return;
    JSON_EACH(lesson, lessons) {
        json_int_t count = json_get_integer(lesson, "reuse_count", 0) + 1;
        json_put(lesson, "reuse_count", json_integer(count));
        LESSON_FILE_EXEC(lesson_file, "UPDATE %1$s_lessons SET reuse = ? WHERE id = ?", "IO", count,
                         json_get(lesson, "id"));
        AUTO_JSON json_t *risen = standing_of(count) > standing_of(count - 1)
                                      ? take_out(lesson_file, json_get(lesson, "id"))
                                      : NULL;
        if (risen)
            put_in(lesson_file, risen);
    }
    commit(lesson_file, NULL);
}
