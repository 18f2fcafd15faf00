/* VCD is read as a stream, so a file of any size takes little memory. GTKWave's fst2vcd turns FST
 * into that. */
#include "verify/checkers/waveform.h"

#include "base/str.h"
#include "verify/checkers/debug.h"
#include "verify/checkers/files.h"
#include "verify/checkers/subprocess.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdint.h>
#include <unistd.h>

#define PAGE_BYTES 4000
#define MOST_SIGNALS 64
#define MOST_LETTERS 4096

struct reader {
    FILE *file;
    struct buf word, page;
    const json_t *wanted;
    json_t *names;  /* by a signal's code in the file */
    json_t *values; /* by name: those that have changed and are not yet shown */
    json_t *all;    /* the first few of every path, for a listing */
    size_t signal_count;
};

static const char *next_word(struct reader *self)
{
    int letter;
    buf_truncate(&self->word, 0);
    while (isspace(letter = getc_unlocked(self->file)))
        continue;
    for (; letter != EOF && !isspace(letter); letter = getc_unlocked(self->file))
        if (self->word.length < MOST_LETTERS)
            buf_putc(&self->word, (char)letter);
    return self->word.length ? self->word.data : NULL;
}

static json_t *words_to_end(struct reader *self)
{
    json_t *words = json_array();
    for (const char *word; (word = next_word(self)) && !str_eq(word, "$end");)
        if (json_array_size(words) < MOST_SIGNALS)
            json_array_append_new(words, json_from_text(word));
    return words;
}

static bool is_wanted(const struct reader *self, const char *path)
{
    JSON_EACH(entry, self->wanted) {
        const char *name = json_string_value(entry);
        AUTO_FREE char *ending = xasprintf("*.%s", name), *plain = xasprintf(".%s", name);
        if (fnmatch(name, path, 0) == 0 || fnmatch(ending, path, 0) == 0 || str_ends(path, plain))
            return true;
    }
    return false;
}

/* Its words are the type, the width, the code and the name. */
static void add_signal(struct reader *self, const char *scope, const json_t *words)
{
    const char *code = json_string_value(json_array_get(words, 2)),
               *name = json_string_value(json_array_get(words, 3));
    AUTO_FREE char *path = name ? xasprintf("%s%s", scope, name + (*name == '\\')) : NULL;
    if (!path || strstr(path, "hacoo_"))
        return;
    if (self->signal_count++ < PAGE_BYTES / 25)
        json_array_append_new(self->all, json_string(path));
    if (!json_get(self->names, code) && json_object_size(self->names) <= MOST_SIGNALS &&
        is_wanted(self, path))
        json_put_text(self->names, code, path);
}

static bool read_header(struct reader *self)
{
    AUTO_BUF(scope);
    for (const char *word; (word = next_word(self)) && *word == '$';) {
        AUTO_FREE char *keyword = xstrdup(word);
        AUTO_JSON json_t *words = words_to_end(self);
        AUTO_FREE char *joined = json_join(words, "");
        const char *dot = scope.length ? memrchr(scope.data, '.', scope.length - 1) : NULL;
        if (str_eq(keyword, "$enddefinitions"))
            return true;
        if (str_eq(keyword, "$timescale"))
            buf_printf(&self->page, "Times are in units of %.20s.\n", joined);
        else if (str_eq(keyword, "$scope") && scope.length < MOST_LETTERS)
            buf_printf(&scope, "%s.", json_string_value(json_array_get(words, 1)) ?: "");
        else if (str_eq(keyword, "$upscope"))
            buf_truncate(&scope, dot ? dot + 1 - scope.data : 0);
        else if (str_eq(keyword, "$var"))
            add_signal(self, buf_text(&scope), words);
    }
    return false;
}

static json_t *shown_value(const char *value)
{
    size_t length = strlen(value + 1);
    if (tolower(*value) != 'b' || length == 1)
        return json_from_text(length ? value + 1 : value);
    if (strspn(value + 1, "01") < length)
        return json_format("'%.200s", value);
    AUTO_BUF(text);
    buf_puts(&text, "'h");
    for (unsigned digit = 0; length--;) {
        digit = (digit << 1 | (*++value == '1')) & 15;
        if (length % 4 == 0 && (digit || !length || text.length > 2))
            buf_printf(&text, "%x", digit);
    }
    return json_string(text.data);
}

static void show_changes(struct reader *self, long long time)
{
    if (json_object_size(self->values))
        buf_printf(&self->page, "%lld:", time);
    JSON_EACH_PAIR(name, value, self->values)
        buf_printf(&self->page, " %s=%s", name, json_string_value(value));
    buf_puts(&self->page, json_object_size(self->values) ? "\n" : "");
    json_object_clear(self->values);
}

static void read_change(struct reader *self, const char *word)
{
    bool is_apart = strchr("bBrRsS", *word);
    AUTO_FREE char *value = xstrndup(word, is_apart ? strlen(word) : 1);
    const char *name = json_get_text(self->names, is_apart ? next_word(self) ?: "" : word + 1);
    if (name)
        json_put(self->values, name, shown_value(value));
}

/* The first line has each signal's value at `start`. */
static void read_changes(struct reader *self, long long start, long long end)
{
    long long time = 0;
    for (const char *word; (word = next_word(self));) {
        if (*word != '#') {
            if (str_eq(word, "$comment"))
                json_decref(words_to_end(self));
            else if (*word != '$')
                read_change(self, word);
            continue;
        }
        long long next = strtoll(word + 1, NULL, 10);
        if (next > start)
            show_changes(self, time > start ? time : start);
        time = next;
        if (time > start && (time > end || self->page.length > PAGE_BYTES)) {
            buf_printf(&self->page, "[go on with start=%lld]", time);
            return;
        }
    }
    show_changes(self, time);
    buf_printf(&self->page, "[the waveform ends at %lld]", time);
}

static bool read_page(struct reader *self, const json_t *arguments, struct error *err)
{
    if (!read_header(self))
        return FAIL(err, E_ARGUMENT_ERROR, "that is no waveform; RunTestCases makes one");
    AUTO_FREE char *listing = json_join(self->all, " ");
    if (json_object_size(self->names) > MOST_SIGNALS)
        return FAIL(err, E_ARGUMENT_ERROR, "over %d signals match; name fewer", MOST_SIGNALS);
    if (json_object_size(self->names))
        read_changes(self, json_get_integer(arguments, "start", 0),
                     json_get_integer(arguments, "end", INT64_MAX));
    else
        buf_printf(&self->page, "%sThere are %zu signals%s: %.*s",
                   json_array_size(self->wanted) ? "None of those is there. " : "",
                   self->signal_count,
                   self->signal_count > json_array_size(self->all) ? ", and these come first" : "",
                   PAGE_BYTES, listing);
    return true;
}

static json_t *read_vcd(int fd, const json_t *arguments, struct error *err)
{
    AUTO_FCLOSE FILE *file = mem_check(fdopen(fd, "r"));
    AUTO_JSON json_t *names = json_object(), *values = json_object(), *all = json_array();
    struct reader reader = {file, .wanted = json_get(arguments, "signals"), names, values, all};
    json_t *text =
        read_page(&reader, arguments, err) ? json_from_text(buf_text(&reader.page)) : NULL;
    buf_free(&reader.word);
    buf_free(&reader.page);
    return text;
}

json_t *waveform_read(const struct checker_context *context, const json_t *arguments,
                      struct error *err)
{
    const char *path = json_get_text_or(arguments, "path", DEBUG_FOLDER "/" DEBUG_WAVEFORM);
    AUTO_CLOSE int fd = files_open(context, path, err);
    if (fd < 0)
        return NULL;
    if (!str_ends(path, ".fst"))
        return read_vcd(TAKE_FD(fd), arguments, err);
    AUTO_SPEC(spec) = subprocess_spec(&(struct check){context}, "fst2vcd", "fst2vcd", err);
    AUTO_SUBPROCESS(converter);
    int ends[2];
    if (!spec ||
        (pipe2(ends, O_CLOEXEC) != 0 && !FAIL(err, E_GATEWAY_ERROR, "cannot make a pipe: %m")))
        return NULL;
    AUTO_CLOSE int converted = ends[0];
    subprocess_wrap(spec, "cat >/tmp/waves.fst && exec \"$@\" /tmp/waves.fst 2>/dev/null");
    bool started = subprocess_start(&converter, spec, fd, ends[1], err);
    close(ends[1]);
    return started ? read_vcd(TAKE_FD(converted), arguments, err) : NULL;
}
