/* Turns a tool's output or report file into a ToolResult:
 *
 *   {tool, kind, status, verdict, reason, metrics, violations, violations_total, groups, ...}
 *
 * docs/reference/reports.md describes each member. Parsing is pure, reads each byte once and needs
 * bounded memory. It cannot fail: what is empty, cut off or not recognised has the verdict
 * "unknown". A parser serves one thread. Every returned json_t is the caller's. */
#pragma once

#include "report/options.h"

struct report_parser;

#define AUTO_REPORT_PARSER CLEANUP(report_cleanup)

/* Fails only on bad options. */
struct report_parser *report_open(const struct report_options *options, struct error *err);
/* Takes the next piece, of any length. Input that starts as gzip is inflated. */
void report_feed(struct report_parser *parser, const void *bytes, size_t length);
/* Sets `complete`, for a caller who learns only at the end that the tool exited normally. */
void report_set_complete(struct report_parser *parser);
/* Ends the input and gives the ToolResult. Call it once; the parser must still be freed. */
json_t *report_finish(struct report_parser *parser) NONNULL_RESULT;
void report_free(struct report_parser *parser);
void report_cleanup(struct report_parser **parser);

/* Open, feed and finish in one step. These also fail when the input cannot be read. */
json_t *report_parse_bytes(const void *bytes, size_t length, const struct report_options *options,
                           struct error *err);
json_t *report_parse_fd(int fd, const struct report_options *options, struct error *err);
/* `raw_log` defaults to the path, and `time_unit` to what the other files of its run say. */
json_t *report_parse_file(const char *path, const struct report_options *options,
                          struct error *err);

/* One ToolResult for an array of them, such as a job's output and its files, listing at most
 * `limit` violations (0 for the default). The worst status and verdict win: fail, then unknown,
 * then pass. A part that judges nothing (a plain log, a netlist, an area report) has no say in the
 * verdict, unless the tool reported an error there. `raw_log` is the first part's. */
json_t *report_merge(const json_t *results, size_t limit) NONNULL_RESULT;

/* What changed from one ToolResult to another:
 *   {change, verdict: {before, after}, changed_clocks: [ROW], metrics: [ROW], groups: [ROW],
 *    new_violations, fixed_violations, constraints}
 * where a ROW is {name, before, after, delta, change} and `change` is "better", "worse", "mixed",
 * "same" or "unknown". Where either has timing, `constraints` is "same", "changed" or "unknown",
 * and only under the first can timing be better. With `same_constraints` the caller vouches for
 * that. */
json_t *report_diff(const json_t *before, const json_t *after,
                    bool same_constraints) NONNULL_RESULT;
