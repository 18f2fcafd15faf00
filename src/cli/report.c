#include "cli/command.h"
#include "cli/output.h"
#include "cli/report_print.h"

#include "base/str.h"
#include "base/verdict.h"
#include "report/report.h"

#include <math.h>
#include <unistd.h>

/* How many violations of each report a diff compares. */
#define DIFF_DEPTH 10000

static bool read_count(const struct invocation *invocation, const char *option, size_t least,
                       size_t *count)
{
    const char *text = json_get_text(invocation->options, option);
    double number;
    if (!text)
        return true;
    if (!str_to_number(text, &number) || number != floor(number) || number < (double)least ||
        number > REPORT_MAX_PAGE_END) {
        command_misuse(invocation, "--%s takes a whole number from %zu to %d, not '%s'", option,
                       least, REPORT_MAX_PAGE_END, text);
        return false;
    }
    *count = (size_t)number;
    return true;
}

static json_t *parse(const char *path, const struct report_options *options)
{
    AUTO_ERROR(err);
    json_t *result = str_eq(path, "-") ? report_parse_fd(STDIN_FILENO, options, &err)
                                       : report_parse_file(path, options, &err);
    if (!result)
        command_fail(&err);
    return result;
}

static void shorten(json_t *diff, const char *key, size_t limit)
{
    json_t *list = json_get(diff, key);
    AUTO_FREE char *total = xasprintf("%s_total", key);
    json_put(diff, total, json_integer((json_int_t)json_array_size(list)));
    while (json_array_size(list) > limit)
        json_array_remove(list, json_array_size(list) - 1);
}

static enum exit_status run_diff(const struct invocation *invocation, struct report_options options)
{
    if (invocation->operand_count != 2)
        return command_misuse(invocation, "--diff compares two files: the earlier, then the later");
    size_t limit = options.limit;
    options.offset = 0;
    options.limit = DIFF_DEPTH;
    AUTO_JSON json_t *before = parse(invocation->operands[0], &options);
    AUTO_JSON json_t *after = before ? parse(invocation->operands[1], &options) : NULL;
    if (!after)
        return EXIT_FAILED;
    AUTO_JSON json_t *diff =
        report_diff(before, after, json_get_flag(invocation->options, "same-constraints"));
    shorten(diff, "groups", limit);
    shorten(diff, "new_violations", limit);
    shorten(diff, "fixed_violations", limit);
    if (json_get_flag(invocation->options, "json"))
        output_json(diff);
    else
        report_print_diff(diff);
    const char *change = json_get_text(diff, "change");
    bool is_no_worse = str_eq(change, "better") || str_eq(change, "same");
    return is_no_worse || !json_get_flag(invocation->options, "check") ? EXIT_DONE : EXIT_FAILED;
}

static enum exit_status run_files(const struct invocation *invocation,
                                  const struct report_options *options)
{
    bool as_json = json_get_flag(invocation->options, "json"), all_read = true, all_pass = true;
    AUTO_JSON json_t *results = json_array();
    for (char **path = invocation->operands; *path; path++) {
        json_t *result = parse(*path, options);
        all_read &= result != NULL;
        all_pass &= verdict_of(result) == VERDICT_PASS;
        if (result && !as_json) {
            fputs(json_array_size(results) ? "\n" : "", stdout);
            report_print(result);
        }
        json_array_append_new(results, result);
    }
    if (as_json && json_array_size(results))
        output_json(invocation->operand_count == 1 ? json_array_get(results, 0) : results);
    return all_read && (all_pass || !json_get_flag(invocation->options, "check")) ? EXIT_DONE
                                                                                  : EXIT_FAILED;
}

static enum exit_status run(const struct invocation *invocation)
{
    struct report_options options = {
        .tool = json_get_text(invocation->options, "tool"),
        .time_unit = json_get_text(invocation->options, "time-unit"),
        .complete = json_get_flag(invocation->options, "complete"),
        .limit = REPORT_DEFAULT_LIMIT,
    };
    if (!read_count(invocation, "offset", 0, &options.offset) ||
        !read_count(invocation, "limit", 1, &options.limit))
        return EXIT_USAGE;
    AUTO_ERROR(err);
    AUTO_REPORT_PARSER struct report_parser *trial = report_open(&options, &err);
    if (!trial)
        return command_misuse(invocation, "%s", err.message);
    return json_get_flag(invocation->options, "diff") ? run_diff(invocation, options)
                                                      : run_files(invocation, &options);
}

static struct command report = {
    .name = "report",
    .operands = "FILE...",
    .summary = "Read tools' reports and logs, and give their verdicts",
    .details =
        "The tool and the kind of report are recognised from the content. Files may be gzipped,\n"
        "and - is standard input. No server is needed.",
    .options = OPTIONS(
        OPTION_JSON, {"check", NULL, "exit with 1 unless every verdict is pass"},
        {"diff", NULL, "show what got better or worse from the first file to the second"},
        {"same-constraints", NULL, "with --diff: both were timed under the same constraints"},
        {"tool", "NAME", "the tool that wrote it, where the content does not say"},
        {"time-unit", "UNIT", "the unit of times that are printed without one (default ns)"},
        {"complete", NULL, "the file is known to be whole, though its format has no end mark"},
        {"limit", "N", "list this many violations (default 20)"},
        {"offset", "N", "skip this many of them"}),
    .min_operands = 1,
    .max_operands = -1,
    .run = run,
};
REGISTER_COMMAND(report)
