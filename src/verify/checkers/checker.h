/* Checkers judge what an agent made. The built-in ones are C; a user's is Python in a host process.
 *
 * Call one function at a time. Each blocks, prints nothing and keeps no state but in the context's
 * `state_folder`. What an agent wrote is read as data or run in the sandbox. config_load() must
 * have run. */
#pragma once

#include "verify/checkers/context.h"

struct checker;

/* NULL if hacoo has `clss` or will look for it in users' Python. Otherwise a sentence, for the
 * caller to free, that says what to use instead. */
char *checker_unsupported(const char *clss);

/* Finds the class and checks `args` (or NULL), whose {DUT} and other variables are filled in. It
 * touches no file. On a fault in the arguments `*where`, if asked for, is its path within them, for
 * the caller to free. An unsupported class fails with E_NOT_FOUND. */
struct checker *checker_open(const char *clss, const json_t *args, char **where, struct error *err);
void checker_free(struct checker *checker);

/* Call it for each checker that is not skipped, before the first stage. It fails if the run could
 * never pass: a program is missing, a user's class does not import, a design can be written. */
bool checker_prepare(const struct checker *checker, const struct checker_context *context,
                     struct error *err);

/* {verdict: "pass" | "fail" | "unknown", message, metrics, needs_human_check}, and any of
 * {bugs, survivors, waived, waivable, check_points}.
 *
 * Only "pass" passes; "unknown" means that the check itself could not run. `message` tells the
 * agent what to do next. `bugs` are those that hacoo has just reproduced:
 * [{id, title, test, output}]. `survivors` are mutants: [{id, source, signal, change, reach,
 * hint, output, stimulus}]. `waivable` is what a person could waive, as [{id, what}], and `waived`
 * adds {reason, granted_by}. `check_points` gives for each of the plan's the places that name it.
 */
json_t *checker_run(const struct checker *checker,
                    const struct checker_context *context) NONNULL_RESULT;

/* Values for the stage's `desc` and `task`, such as {COUNT_CK: 12}. Ask anew for each display. */
json_t *checker_variables(const struct checker *checker,
                          const struct checker_context *context) NONNULL_RESULT;

/* RunTestCases. `checkers` are the workflow's, those of the present stage first: the first that
 * names tests says how to run them. `call_args` may hold {target, timeout, return_line_coverage,
 * seed, plusargs, mutant}. The result is as checker_run()'s, with {output, output_file, waveform}.
 */
json_t *checker_run_tests(struct checker *const *checkers, size_t count,
                          const struct checker_context *context) NONNULL_RESULT;

/* The tools of `ex_tools`, an array of dotted Python classes, as
 * [{name, description, inputSchema, clss}]. */
json_t *checker_list_tools(const json_t *ex_tools, const struct checker_context *context,
                           struct error *err);
/* Calls one of that list and gives its answer as text, for the caller to free. */
char *checker_call_tool(const json_t *tool, const json_t *arguments,
                        const struct checker_context *context, struct error *err);

/* RunSkillScript. `skills` gives each one's SKILL.md by name, and a command is [skill, script,
 * arguments?]. The answer is what the scripts printed. */
json_t *checker_run_skill_scripts(const json_t *skills, const json_t *commands,
                                  const struct checker_context *context, struct error *err);

/* WorkCommit, which GitNotDirtyChecker asks for: commits the workspace to its own repository. */
bool checker_commit_work(const char *message, const struct checker_context *context,
                         struct error *err);
