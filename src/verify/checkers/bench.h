/* A private copy of the design and the agent's files, made once for a check. All runs of the check
 * see the same bytes, whatever happens in the workspace meanwhile. */
#pragma once

#include "base/digest.h"
#include "verify/checkers/files.h"
#include "verify/checkers/subprocess.h"

#define BENCH_NAME "type: string, pattern: '\\A[A-Za-z_][A-Za-z0-9_]*\\z'"
#define BENCH_PARAMS                                                      \
    "rtl: {" FILES_SCHEMA ", required: true}\n"                           \
    "top: {" BENCH_NAME ", required: true}\n"                             \
    "parameters: {type: object, additionalProperties: {type: integer}}\n" \
    "include_dirs: {" FILES_SCHEMA "}\n" SUBPROCESS_TIMEOUT_PARAM

struct bench {
    struct check *check;
    const char *top;
    char *folder; /* for all that the check makes; removed at the end */
    char *copy;   /* of the workspace */
    json_t *rtl;  /* paths, the same in the workspace and in the copy */
    size_t bytes;
    json_t *hashes;       /* of each copied file, by its path */
    json_t *design_files; /* all that the design may be read from */
    struct digest design; /* of those, and of the arguments that say how to read them */
};

#define AUTO_BENCH(name) CLEANUP(bench_close) struct bench name = {0}

/* Pins the files of `rtl` that lie outside {OUT}. Call it before the agent starts. */
bool bench_prepare(struct check *check, struct error *err);

/* Copies `rtl`, and the folders of the design, of the output and of `include_dirs`. */
bool bench_open(struct bench *bench, struct check *check, struct error *err);
/* Copies further files, and those beside them. */
bool bench_take(struct bench *bench, const json_t *files, struct error *err);
void bench_close(struct bench *bench);

/* Of the design and all else that has been copied so far. */
struct digest bench_digest(const struct bench *bench);
/* Adds to `files` each copied file that one of them names in quotes, as `include does. */
bool bench_add_named(const struct bench *bench, json_t *files, struct error *err);
/* What is written at a "file:line", or "", for the caller to free. */
char *bench_quote(const struct bench *bench, const char *place);

/* A new empty folder in the bench's, for the caller to free. */
char *bench_new_folder(const struct bench *bench, struct error *err);
bool bench_write(const char *folder, const char *name, const char *text, struct error *err);
bool bench_write_bytes(const char *folder, const char *name, const char *bytes, size_t length,
                       struct error *err);
/* Reads what a subprocess left in a folder, following no link. */
bool bench_read(const char *folder, const char *name, struct buf *out, struct error *err);

/* Where a subprocess finds the folder that it may write, and one that an earlier one wrote. */
#define BENCH_OUTPUT "/hacoo/out"
#define BENCH_INPUT "/hacoo/in"

/* A spec that starts in the copy. `output`, unless NULL, is its BENCH_OUTPUT. */
struct sandbox_spec *bench_spec(const struct bench *bench, const char *tool, const char *output,
                                struct error *err);
/* Shows a folder, read-only, at another place. */
void bench_show(struct sandbox_spec *spec, const char *folder, const char *place);
/* `include_dirs`, and the folders of the design and of `files`. */
json_t *bench_include_folders(const struct bench *bench, const json_t *files) NONNULL_RESULT;
void bench_add_files(struct sandbox_spec *spec, const json_t *files);
