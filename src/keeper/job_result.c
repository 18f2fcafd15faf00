#include "keeper/job_result.h"

#include "base/fs.h"
#include "base/str.h"
#include "base/verdict.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#define PIECE (1 << 20)
#define BULK_BYTES (64 << 20)
#define SAMPLE_BYTES 4096

/* False once the job is to stop. Reading a large report must not deafen the link. */
static bool goes_on(struct watch *watch)
{
    struct transcript none = {0};
    bool readable = poll(&(struct pollfd){watch_fd(watch), POLLIN}, 1, 0) > 0;
    return watch_goes_on(watch, readable, &none);
}

/* Reading gigabytes of layout or waveforms would only delay the answer. */
static bool is_bulk_data(const json_t *file)
{
    char start[SAMPLE_BYTES] = "";
    AUTO_CLOSE int fd = open(json_get_text(file, "source"), O_RDONLY | O_CLOEXEC);
    if (json_get_number(file, "size", 0) < BULK_BYTES || read(fd, start, sizeof start) < 0)
        return false;
    size_t nuls = 0;
    for (size_t i = 0; i < sizeof start; i++)
        nuls += !start[i];
    return nuls > sizeof start / 8;
}

/* NULL when the file could not be read to its end. */
static json_t *read_file(const json_t *file, struct report_options options, struct watch *watch)
{
    options.raw_log = json_get_text(file, "path");
    AUTO_REPORT_PARSER struct report_parser *parser = report_open(&options, NULL);
    AUTO_CLOSE int fd = open(json_get_text(file, "source"), O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *bytes = xmalloc(PIECE);
    for (ssize_t length; goes_on(watch) && (length = read(fd, bytes, PIECE)) >= 0;) {
        if (length == 0)
            return report_finish(parser);
        report_feed(parser, bytes, length);
    }
    return NULL;
}

static void withhold_pass(json_t *result, const char *reason)
{
    if (verdict_of(result) == VERDICT_FAIL)
        return;
    verdict_put(result, VERDICT_UNKNOWN);
    json_put_text(result, "reason", reason);
}

static bool is_blank(const json_t *file)
{
    AUTO_BUF(text);
    return json_get_number(file, "size", 0) < SAMPLE_BYTES &&
           fs_read(json_get_text(file, "source"), SAMPLE_BYTES, &text, NULL) &&
           strspn(buf_text(&text), " \t\r\n") == text.length;
}

void job_result_expect(json_t *result, const json_t *files, const json_t *outputs)
{
    if (!outputs || verdict_of(result) != VERDICT_PASS)
        return;
    JSON_EACH(file, files) {
        const char *path = json_get_text(file, "path");
        bool fresh = json_get_flag(file, "fresh");
        if (fresh ? !is_blank(file) : !json_has_text(outputs, path))
            continue;
        AUTO_FREE char *reason =
            xasprintf("the output %s is %s, so its check may not have run", path,
                      fresh ? "empty" : "an input that the job did not change");
        withhold_pass(result, reason);
    }
}

json_t *job_result_read(struct report_parser *output, const struct report_options *options,
                        const json_t *files, struct watch *watch)
{
    AUTO_JSON json_t *parts = json_make("[o]", report_finish(output));
    bool complete = true;
    /* An input that comes back unchanged says nothing about this run. */
    JSON_EACH(file, files) {
        if (!json_get_flag(file, "fresh") || is_bulk_data(file))
            continue;
        json_t *part = read_file(file, *options, watch);
        complete &= part != NULL;
        json_array_append_new(parts, part);
    }
    json_t *result =
        json_array_size(parts) > 1 ? report_merge(parts, 0) : json_incref(json_array_get(parts, 0));
    if (!complete)
        withhold_pass(result, "not all of the job's files could be read");
    return result;
}

static char *why_it_failed(const json_t *end, const struct transcript *transcript)
{
    const char *termination = json_get_text(end, "termination");
    if (str_eq(termination, "cancelled"))
        return xstrdup("the job was stopped before its end");
    if (str_eq(termination, "signaled"))
        return xasprintf("the program died of signal %lld", json_get_integer(end, "signal", 0));
    if (!str_eq(termination, "exited"))
        return xasprintf("the job went over its sandbox's %s limit",
                         str_eq(termination, "timeout") ? "time" : termination);
    if (transcript->errors.length)
        return xasprintf("the tool reported: %s", transcript->errors.data);
    json_int_t code = json_get_integer(end, "exit_code", 0);
    return code ? xasprintf("the program exited with status %lld", code) : NULL;
}

void job_result_temper(json_t *result, const json_t *end, const struct transcript *transcript,
                       const json_t *left_out)
{
    AUTO_FREE char *failure = why_it_failed(end, transcript);
    if (failure) {
        json_put_text(result, "status", "error");
        withhold_pass(result, failure);
    } else if (json_array_size(left_out) && verdict_of(result) == VERDICT_PASS) {
        withhold_pass(result, "an output that might hold violations is missing or was left out; "
                              "see `left_out`, and name just the reports in `outputs`");
    }
}
