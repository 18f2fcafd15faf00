#include "verify/checkers/checker.h"
#include "base/schema.h"
#include "base/str.h"
#include "base/yaml.h"
#include "verify/checkers/check.h"
#include "verify/checkers/coverage.h"
#include "verify/checkers/debug.h"

struct checker {
    const struct checker_type *type;
    char *clss;
    json_t *args;
};

static struct check check_of(const struct checker *checker, const struct checker_context *context)
{
    struct check check = check_new(context, checker->args);
    check.clss = checker->clss;
    return check;
}

char *checker_unsupported(const char *clss)
{
    AUTO_ERROR(err);
    return checker_type_of(clss, &err) ? NULL : TAKE(err.message);
}

static bool check_arguments(const struct checker_type *type, json_t *args, char **where,
                            struct error *err)
{
    if (!json_is_object(args))
        return FAIL(err, E_ARGUMENT_ERROR, "a checker's `args` must be a map of names to values");
    if (!type->params)
        return true;
    AUTO_JSON json_t *params = yaml_literal(type->params);
    json_put(params, "need_human_check", json_make("{ss}", "type", "boolean"));
    AUTO_JSON json_t *schema = schema_of_params(params);
    return schema_check(schema, args, where, err) && (!type->validate || type->validate(args, err));
}

struct checker *checker_open(const char *clss, const json_t *args, char **where, struct error *err)
{
    const struct checker_type *type = checker_type_of(clss, err);
    AUTO_JSON json_t *own = args && !json_is_null(args) ? json_deep_copy(args) : json_object();
    if (!type || !check_arguments(type, own, where, err))
        return NULL;
    struct checker *checker = NEW(struct checker);
    *checker = (struct checker){type, xstrdup(clss), TAKE(own)};
    return checker;
}

void checker_free(struct checker *checker)
{
    if (!checker)
        return;
    free(checker->clss);
    json_decref(checker->args);
    free(checker);
}

bool checker_prepare(const struct checker *checker, const struct checker_context *context,
                     struct error *err)
{
    CLEANUP(check_free) struct check check = check_of(checker, context);
    if (!checker->type->prepare || checker->type->prepare(&check, err))
        return true;
    /* Before the agent has started, what would be refused is a fault of the workflow. */
    return !err->code && FAIL(err, E_ARGUMENT_ERROR, "%s", json_get_text(check.result, "message"));
}

json_t *checker_run(const struct checker *checker, const struct checker_context *context)
{
    CLEANUP(check_free) struct check check = check_of(checker, context);
    AUTO_ERROR(err);
    return check_finish(&check, checker->type->run(&check, &err), &err);
}

json_t *checker_variables(const struct checker *checker, const struct checker_context *context)
{
    CLEANUP(check_free) struct check check = check_of(checker, context);
    AUTO_ERROR(err);
    if (checker->type->describe)
        checker->type->describe(&check, &err);
    return json_incref(check.variables);
}

static bool names_same_tests(const struct checker *one, const struct checker *other)
{
    AUTO_JSON json_t *a = json_object(), *b = json_object();
    json_copy_members(a, one->args, "rtl", "top", "parameters", "testbench", "cocotb_module",
                      "simulator", NULL);
    json_copy_members(b, other->args, "rtl", "top", "parameters", "testbench", "cocotb_module",
                      "simulator", NULL);
    return json_equal(a, b);
}

json_t *checker_run_tests(struct checker *const *checkers, size_t count,
                          const struct checker_context *context)
{
    const struct checker *chosen = NULL;
    bool is_mutation = false;
    for (size_t i = 0; i < count && !is_mutation; i++) {
        is_mutation = str_eq(checkers[i]->type->name, "MutationScoreChecker") &&
                      (!chosen || json_get(context->call_args, "mutant") ||
                       names_same_tests(chosen, checkers[i]));
        if (is_mutation || (!chosen && checkers[i]->type->names_tests))
            chosen = checkers[i];
    }
    if (chosen) {
        CLEANUP(check_free) struct check check = check_of(chosen, context);
        AUTO_ERROR(err);
        json_put(check.result, "needs_human_check", json_false());
        bool ran = json_get_flag(context->call_args, "return_line_coverage")
                       ? coverage_report(&check, json_get_text(context->call_args, "target"), &err)
                       : debug_run(&check, is_mutation, &err);
        return check_finish(&check, ran, &err);
    }
    AUTO_CHECK(check, context, NULL);
    check_decide(&check, VERDICT_UNKNOWN,
                 "No checker of this workflow names tests, so there are none to run.");
    return json_incref(check.result);
}
