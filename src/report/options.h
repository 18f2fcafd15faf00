/* What a caller can tell the parser of reports. */
#pragma once

#include "base/json.h"

#define REPORT_DEFAULT_LIMIT 20
/* The most that `offset + limit` may be. */
#define REPORT_MAX_PAGE_END 100000

/* A zeroed one, like NULL, asks for the defaults. Nothing in it need outlive report_open(). */
struct report_options {
    const char *tool;      /* who wrote it, for content that does not say */
    const char *kind;      /* what it is, for content that does not say */
    const char *time_unit; /* "fs", "ps", "ns", "us", "ms" or "s", for a report that prints none */
    const char *raw_log;   /* where the whole text is kept; copied to the result */
    size_t offset;         /* how many of the ranked violations to skip */
    size_t limit;          /* how many to list; 0 is REPORT_DEFAULT_LIMIT */
    size_t paths;          /* how many of the worst timing paths, met ones too, `paths` lists */
    double max_ir_drop_v;  /* the limit for a report of voltages that states none */
    /* The writer is known to have ended normally. Some formats have no end mark, and without this
     * they cannot be told from a cut-off file, so they do not pass. */
    bool complete;
    /* An adapter's own patterns, each tried on every line. All members are optional:
     *   {kind: NAME, version: P, errors: [P], warnings: [P], pass: [P], fail: [P],
     *    metrics: {NAME: P}, violations: {TYPE: P}}
     * The first group of a version or metric is its value. A violation's named groups become its
     * members. A `pass` line is the positive evidence that the run was complete and clean. */
    const json_t *patterns;
};
