#include "runs/sweep_plan.h"

#include "base/config.h"
#include "base/str.h"
#include "runs/sweep_table.h"
#include "runs/template.h"

#include <math.h>

SETTINGS("max_sweep_points: {type: integer, minimum: 1, default: 256}")

#define MAX_RANGE_VALUES 10000
#define SEARCH_STEPS 100

/* Twelve digits, so that 0.1 + 2 * 0.1 is the 0.3 that a user would type. */
static json_t *value_in(const json_t *range, double exact)
{
    AUTO_FREE char *text = xasprintf("%.12g", exact);
    double value = strtod(text, NULL);
    return json_is_integer(json_get(range, "from")) && value == round(value) && fabs(value) < 1e15
               ? json_integer((json_int_t)value)
               : json_real(value);
}

static json_t *values_of(const char *name, const json_t *range, struct error *err)
{
    double from = json_get_number(range, "from", 0), span = json_get_number(range, "to", 0) - from;
    double parts = json_get_number(range, "count", SEARCH_STEPS + 1) - 1;
    double step =
        json_get(range, "step") ? fabs(json_get_number(range, "step", 0)) : fabs(span) / parts;
    if (json_get(range, "step") ? json_get(range, "count") != NULL
                                : !json_get(range, "count") && !json_get(range, "find"))
        return FAIL_NULL(err, E_ARGUMENT_ERROR, "over.%s needs either step or count", name);
    double last = span == 0 ? 0 : floor(fabs(span) / step + 1e-9);
    if (!(last < MAX_RANGE_VALUES))
        return FAIL_NULL(err, E_ARGUMENT_ERROR,
                         "over.%s has more than %d values; give a larger step", name,
                         MAX_RANGE_VALUES);
    bool turns = str_eq(json_get_text(range, "find"), span > 0 ? "highest" : "lowest");
    json_t *values = json_array();
    for (int i = 0; i <= (int)last; i++)
        json_array_append_new(
            values, value_in(range, from + copysign(step, span) * (turns ? last - i : i)));
    return values;
}

static json_t *combined(const json_t *points, const char *name, const json_t *values)
{
    json_t *all = json_array();
    JSON_EACH(point, points) {
        JSON_EACH(value, values) {
            json_t *longer = json_copy(point);
            json_object_set(longer, name, value);
            json_array_append_new(all, longer);
        }
    }
    return all;
}

static bool add_points(json_t *plan, const json_t *over, struct error *err)
{
    double most = json_get_number(config(), "max_sweep_points", 0), count = 1;
    json_put(plan, "points", json_make("[{}]"));
    JSON_EACH_PAIR(name, given, over) {
        AUTO_JSON json_t *values =
            json_is_array(given) ? json_incref(given) : values_of(name, given, err);
        bool searches = json_get(given, "find");
        if (!values)
            return false;
        if (searches && json_get(plan, "search"))
            return FAIL(err, E_ARGUMENT_ERROR, "a sweep can find the limit of only one parameter");
        double size = (double)json_array_size(values);
        if ((count *= searches ? ceil(log2(size + 1)) : size) > most)
            return FAIL(err, E_QUOTA_EXCEEDED,
                        "the sweep has more than %g points; give fewer values, or raise "
                        "HACOO_MAX_SWEEP_POINTS",
                        most);
        if (searches)
            json_put(plan, "search", json_make("{ss sO}", "name", name, "values", values));
        else
            json_put(plan, "points", combined(json_get(plan, "points"), name, values));
    }
    return json_object_size(over) ||
           FAIL(err, E_ARGUMENT_ERROR, "over names no parameter; give one with its values");
}

json_t *sweep_plan_arguments(const json_t *plan, const json_t *values)
{
    json_t *arguments = json_deep_copy(json_get(plan, "start"));
    json_object_update_new(json_get(arguments, "params"), json_deep_copy(values));
    return arguments;
}

/* Gives the point's spec, and adds the folders that it reads to the plan's. */
static json_t *check_point(const struct caller *caller, json_t *plan, const json_t *values,
                           const char *sweep_id, struct error *err)
{
    AUTO_JSON json_t *arguments = sweep_plan_arguments(plan, values);
    json_t *run_spec = runs_template_prepare(caller, arguments, sweep_id, err);
    JSON_EACH(input, json_get(run_spec, "inputs"))
        if (!json_has_text(json_get(plan, "inputs"), json_string_value(input)))
            json_array_append(json_get(plan, "inputs"), input);
    return run_spec;
}

/* Of a search, the two ends and one step stand for all its values. */
static json_t *points_to_check(const json_t *plan)
{
    const json_t *search = json_get(plan, "search"), *values = json_get(search, "values");
    AUTO_JSON json_t *some =
        json_make("[O*O*O*]", json_array_get(values, 0), json_array_get(values, 1),
                  json_array_get(values, json_array_size(values) - 1));
    return search ? combined(json_get(plan, "points"), json_get_text(search, "name"), some)
                  : json_incref(json_get(plan, "points"));
}

static bool add_best_by(json_t *plan, const json_t *arguments, const json_t *template,
                        struct error *err)
{
    const char *given = json_get_text(arguments, "best");
    const json_t *over = json_get(arguments, "over"), *metrics = json_get(template, "metrics");
    const char *searched = json_get_text(json_get(plan, "search"), "name");
    bool is_told = given && (str_starts(given, "max:") || str_starts(given, "min:"));
    const char *name = is_told ? given + strlen("max:") : given ?: searched ?: json_object_iter_key(json_object_iter((json_t *)metrics));
    if (!name)
        return true;
    if (!json_object_get(metrics, name) && !json_get(over, name)) {
        AUTO_FREE char *known = json_join(metrics, ", ");
        return FAIL(
            err, E_ARGUMENT_ERROR,
            "best must be a swept parameter or one of the template's metrics (%s), not '%.80s'",
            *known ? known : "it has none", name);
    }
    bool wants_more = is_told ? str_starts(given, "max:")
                      : str_eq(name, searched)
                          ? str_eq(json_get_text(json_get(over, name), "find"), "highest")
                          : sweep_table_direction(name) > 0;
    json_put(plan, "best_by",
             json_make("{ss si sb}", "name", name, "direction", wants_more ? 1 : -1, "stops",
                       given && !searched && json_get_flag(arguments, "stop_early")));
    return true;
}

json_t *sweep_plan(const struct caller *caller, const json_t *arguments, const char *sweep_id,
                   struct error *err)
{
    AUTO_JSON json_t *plan = json_make("{s{} s[]}", "start", "inputs"), *run_spec = NULL;
    json_copy_members(json_get(plan, "start"), arguments, "template", "definition", "params",
                      "folder", "workdir", "place", NULL);
    json_copy_members(plan, arguments, "parallel", NULL);
    if (!add_points(plan, json_get(arguments, "over"), err))
        return NULL;
    AUTO_JSON json_t *points = points_to_check(plan);
    JSON_EACH(values, points) {
        json_decref(run_spec);
        if (!(run_spec = check_point(caller, plan, values, sweep_id, err)))
            return NULL;
    }
    json_copy_members(plan, run_spec, "workdir", NULL);
    return add_best_by(plan, arguments, json_get(run_spec, "template"), err) ? TAKE(plan) : NULL;
}
