/* What a built-in checker is made of. To add one, define its type and list it in classes.c.
 *
 * A step of a check returns false or NULL for one of two reasons. Either it has refused the work,
 * which gives the check a verdict and leaves `err` empty, or it could not be done and set `err`. */
#pragma once

#include "base/verdict.h"
#include "verify/checkers/context.h"

/* One call of one checker. */
struct check {
    const struct checker_context *context;
    const char *clss;
    const json_t *args; /* checked, with defaults */
    json_t *result;
    json_t *metrics;
    json_t *variables;
};

struct checker_type {
    const char *name;
    const char *params; /* YAML: a schema for each argument; NULL takes any */
    /* Ends in check_pass(), in REFUSE() or in an error, which makes the verdict unknown. */
    bool (*run)(struct check *check, struct error *err);

    /* The rest are optional. */
    bool (*validate)(const json_t *args, struct error *err); /* what a schema cannot say */
    bool (*prepare)(struct check *check, struct error *err);
    bool (*describe)(struct check *check, struct error *err); /* fills `variables`, cheaply */
    bool names_tests;                                         /* RunTestCases can use its args */
};

/* A check that has no verdict yet. */
#define AUTO_CHECK(name, context, args) \
    CLEANUP(check_free) struct check name = check_new(context, args)
struct check check_new(const struct checker_context *context, const json_t *args);
void check_free(struct check *check);

/* Gives the verdict and its message, in place of any earlier ones. Threads may share a check. */
void check_decide(const struct check *check, enum verdict verdict, const char *format, ...)
    PRINTF(3, 4);
#define check_pass(check, ...) (check_decide(check, VERDICT_PASS, __VA_ARGS__), true)
/* The work is not good enough. The message tells the agent what to do. */
#define REFUSE(check, ...) (check_decide(check, VERDICT_FAIL, __VA_ARGS__), false)
#define REFUSE_NULL(check, ...) (check_decide(check, VERDICT_FAIL, __VA_ARGS__), NULL)
/* Puts a place in front of the message of the error or else of the refusal. Returns false. */
bool check_locate(const struct check *check, struct error *err, const char *format, ...)
    PRINTF(3, 4);
/* Ends a check and gives its result. One that did not get through never passes. */
json_t *check_finish(const struct check *check, bool got_through,
                     const struct error *err) NONNULL_RESULT;

void check_needs_human(struct check *check);
/* Says what the check is doing now. Threads may call it. */
void check_progress(const struct check *check, const char *format, ...) PRINTF(2, 3);

/* The id, such as "M-1a2b3c4d", of `what` in the design with that hash. The caller frees it. */
char *check_id(char kind, const char *design, const char *what);
/* Whether a person has waived what has that `id`. If so the result shows it, and if not the agent
 * may now ask for that. `what` is what the person is shown. */
bool check_is_waived(const struct check *check, const char *id, const char *what);
/* A sentence that says so, or "", for the caller to free. */
char *check_describe_waived(const struct check *check);

/* The type of a class, or NULL with what to use instead. */
const struct checker_type *checker_type_of(const char *clss, struct error *err);

/* What checkers keep between calls and across a restart, out of the agent's reach. check_recall()
 * gives the caller's own reference, or NULL; check_remember() takes over `value`. */
json_t *check_recall(const struct check *check, const char *key);
bool check_remember(const struct check *check, const char *key, json_t *value, struct error *err);
/* The same for the values that workflows pass between stages under a `data_key`. */
json_t *check_recall_data(const struct check *check);
bool check_remember_data(const struct check *check, const char *key, json_t *value,
                         struct error *err);

/* Refuses a file that differs from what it was when this was first called for it. */
bool check_pin(const struct check *check, const char *path, struct error *err);

/* An argument that may be one value or a list, as a new list. */
json_t *check_list(const struct check *check, const char *name) NONNULL_RESULT;
/* The first few of an array's strings and how many follow, for the caller to free. */
char *check_some(const json_t *strings, size_t most);
