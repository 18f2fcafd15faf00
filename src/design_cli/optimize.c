/* For the timer's adapter: the changes that improve a design, which optimize/problem.h describes.
 * Lines of progress come before the result. */
#include "base/clock.h"
#include "base/str.h"
#include "design/array.h"
#include "design_cli/program.h"
#include "optimize/changes.h"
#include "optimize/problem.h"
#include "optimize/search.h"
#include "optimize/suggest.h"

#define PROGRESS_SECONDS 1

struct corners {
    struct library *libraries;
    int count;
};

static void corners_free(struct corners *corners)
{
    for (int i = 0; i < corners->count; i++)
        library_free(&corners->libraries[i]);
    free(corners->libraries);
}

/* The word "corner" begins each corner's files. */
static bool read_corners(const struct request *request, struct corners *corners, struct error *err)
{
    JSON_EACH(word, request->words) {
        const char *text = json_string_value(word);
        if (word_index && str_eq(text, "corner"))
            APPEND(corners->libraries, corners->count) = (struct library){.any_corner = true};
        else if (corners->count &&
                 !library_read(&corners->libraries[corners->count - 1], text, err))
            return false;
    }
    return corners->count || FAIL(err, E_ARGUMENT_ERROR, "give the libraries of each corner");
}

static double setting(const struct request *request, const char *name, double usual)
{
    JSON_EACH(variable, request->variables) {
        const char *text = json_string_value(variable);
        if (str_starts(text, name) && text[strlen(name)] == '=')
            str_to_number(text + strlen(name) + 1, &usual);
    }
    return usual;
}

static void show_progress(const char *phase, const struct score *score)
{
    static double shown;
    if (clock_steady() < shown + PROGRESS_SECONDS)
        return;
    shown = clock_steady();
    printf("progress %s: about %.4f ns of slack, %.4f ns in total, area %.6g\n", phase,
           smaller(score->wns, 1e6F), score->tns, score->area);
    fflush(stdout);
}

static json_t *describe_score(const struct timing *timing)
{
    struct score score = score_find(timing);
    return json_make("{sf sf sf si sf}", "wns", score.wns, "tns", score.tns, "hold_wns",
                     score.hold_wns, "design_rule_violations", score.rule_violations, "area",
                     score.area);
}

static json_t *suggest(const struct request *request, struct problem *problem)
{
    struct suggest_options options = {setting(request, "hold", 0), setting(request, "buffers", 1),
                                      (int)fmax(1, setting(request, "max_paths", 1)),
                                      (int)setting(request, "max_steps", 0),
                                      (int)setting(request, "max_changes", 0)};
    double area = graph_area(&problem->graph);
    json_t *found = suggest_find(&problem->timing, &problem->models, &options);
    json_put(found, "area_before", json_from_number(area));
    return found;
}

json_t *command_optimize(const struct request *request, struct error *err)
{
    struct search_options options = {clock_steady() + setting(request, "max_sec", INFINITY),
                                     (int)setting(request, "touch_up", 0),
                                     .progress = show_progress};
    CLEANUP(corners_free) struct corners corners = {0};
    CLEANUP(problem_free) struct problem problem = {0};
    if (!read_corners(request, &corners, err) ||
        !problem_read(&problem, json_string_value(json_array_get(request->words, 0)),
                      corners.libraries, corners.count, err))
        return NULL;
    if (setting(request, "max_changes", 0))
        return suggest(request, &problem);
    CLEANUP(graph_free) struct graph before = {0};
    graph_copy(&before, &problem.graph);
    options.mismatch = problem.mismatch;
    bool is_complete = search_run(&problem.timing, &problem.models, &options);
    return json_make("{so so sf sf sb}", "changes", changes_between(&before, &problem.graph),
                     "expected", describe_score(&problem.timing), "area_before",
                     graph_area(&before), "mismatch", problem.mismatch, "complete", is_complete);
}
