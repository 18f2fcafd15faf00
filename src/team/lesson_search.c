#include "team/lesson_search.h"

#include "base/str.h"
#include "team/terms.h"

#include <math.h>

#define MAX_TERMS 48
#define CANDIDATES_PER_TERM 40
#define SHORTEST_PREFIX 3
/* What a term is worth outside the symptom, and the least share of the best match that is shown. */
#define ELSEWHERE 0.75
#define LEAST_SHARE 0.5
/* The most that reuse adds to a score, half of it after five uses; and what confirmation adds. */
#define REUSE_BONUS 0.4
#define REUSE_HALF_WAY 5
#define CONFIRMED_BONUS 0.25

struct search {
    const struct lesson_file *lesson_file;
    const char *tag_filter; /* " AND (...)", or "" */
    json_t *candidates;     /* rows, by id */
    json_t *weights;        /* by a term as it stands in a lesson's terms */
    size_t depth;
};

static void add_candidates(struct search *search, const json_t *rows)
{
    JSON_EACH(row, rows)
        json_object_set(search->candidates, json_get_text(row, "id"), row);
}

/* Gives how many lessons the full-text expression found. */
static size_t gather(struct search *search, const char *expression, const char *tag_filter)
{
    AUTO_JSON json_t *rows = lesson_file_rows(
        search->lesson_file,
        "SELECT * FROM %1$s_lessons WHERE rank IN"
        " (SELECT rowid FROM %1$s_terms WHERE %1$s_terms MATCH ? ORDER BY rowid DESC LIMIT ?)",
        "oI", json_format("(%s)%s", expression, tag_filter), (json_int_t)search->depth);
    add_candidates(search, rows);
    return json_array_size(rows);
}

/* A term that no lesson has may still begin one of their words. Rare terms weigh more. */
static void gather_terms(struct search *search, const json_t *terms, bool try_prefixes)
{
    AUTO_BUF(all);
    bool any_common = false;
    JSON_EACH(item, terms) {
        const char *term = json_string_value(item);
        AUTO_FREE char *whole = xasprintf("\"%s\"", term), *start = xasprintf("\"%s\"*", term);
        size_t found = gather(search, whole, search->tag_filter);
        bool is_prefix = !found && try_prefixes && strlen(term) >= SHORTEST_PREFIX;
        if (is_prefix)
            found = gather(search, start, search->tag_filter);
        if (!found)
            continue;
        AUTO_FREE char *spaced = xasprintf(" %s%s", term, is_prefix ? "" : " ");
        json_put(search->weights, spaced,
                 json_real(1 + log((double)search->depth / (double)found) / 2));
        buf_printf(&all, "%s%s", all.length ? " AND " : "", is_prefix ? start : whole);
        any_common = any_common || found == search->depth;
    }
    if (any_common && json_object_size(search->weights) > 1)
        gather(search, all.data, search->tag_filter);
}

/* From 0 to 1. */
static double relevance(const struct search *search, const json_t *row)
{
    const char *terms = json_get_text(row, "terms"), *symptom_end = strchr(terms, '|');
    double matched = 0, total = 0;
    JSON_EACH_PAIR(term, weight, search->weights) {
        const char *at = strstr(terms, term);
        total += json_real_value(weight);
        matched += json_real_value(weight) * (!at ? 0 : at < symptom_end ? 1 : ELSEWHERE);
    }
    return total > 0 ? matched / total : 1;
}

static double standing(const json_t *row)
{
    double reuse = json_get_number(row, "reuse", 0);
    return 1 + REUSE_BONUS * reuse / (reuse + REUSE_HALF_WAY) +
           (str_eq(json_get_text(row, "status"), "confirmed") ? CONFIRMED_BONUS : 0);
}

static int best_first(const json_t *a, const json_t *b)
{
    static const char *const keys[] = {"score", "reuse", "line"};
    for (size_t i = 0; i < COUNT(keys); i++) {
        double left = json_get_number(a, keys[i], 0), right = json_get_number(b, keys[i], 0);
        if (left != right)
            return left > right ? -1 : 1;
    }
    return 0;
}

static json_t *best_lessons(const struct search *search, double least_share, size_t limit)
{
    double best = 0;
    JSON_EACH_PAIR(id, row, search->candidates)
        best = fmax(best, relevance(search, row));
    AUTO_JSON json_t *rows = json_array();
    JSON_EACH_PAIR(id, row, search->candidates) {
        double match = relevance(search, row);
        json_put(row, "score", json_real(round(match * standing(row) * 1000) / 1000));
        if (match >= best * least_share)
            json_array_append(rows, row);
    }
    json_sort(rows, best_first);
    while (json_array_size(rows) > limit)
        json_array_remove(rows, json_array_size(rows) - 1);
    return lesson_file_fetch(search->lesson_file, rows);
}

/* The caller frees it. */
static char *any_of(const json_t *tags)
{
    AUTO_BUF(expression);
    JSON_EACH(tag, tags) {
        buf_puts(&expression, tag_index ? " OR \"" : "\"");
        terms_add_tag(&expression, json_string_value(tag));
        buf_putc(&expression, '"');
    }
    return buf_take(&expression);
}

json_t *lesson_search(const struct lesson_file *lesson_file, const char *words, const json_t *tags,
                      size_t limit)
{
    AUTO_FREE char *tagged = any_of(tags);
    AUTO_FREE char *filter = *tagged ? xasprintf(" AND (%s)", tagged) : xstrdup("");
    AUTO_JSON json_t *candidates = json_object(), *weights = json_object();
    AUTO_JSON json_t *terms = terms_telling(words, MAX_TERMS);
    struct search search = {lesson_file, filter, candidates, weights, limit + CANDIDATES_PER_TERM};
    if (words[strspn(words, " \t\r\n")]) {
        gather_terms(&search, terms, true);
    } else if (*tagged) {
        gather(&search, tagged, "");
    } else {
        AUTO_JSON json_t *rows = lesson_file_rows(
            lesson_file, "SELECT * FROM %1$s_lessons WHERE rank > 0 ORDER BY rank DESC LIMIT ?",
            "I", (json_int_t)search.depth);
        add_candidates(&search, rows);
    }
    return best_lessons(&search, LEAST_SHARE, limit);
}

/* At least two terms are shared, and half of those that the shorter text has. */
static bool resembles(const json_t *lesson, const json_t *error_terms)
{
    AUTO_JSON json_t *own = terms_telling(json_get_text(lesson, "symptom"), MAX_TERMS);
    size_t shared = 0, count = json_array_size(own);
    JSON_EACH(term, own)
        shared += json_has_text(error_terms, json_string_value(term));
    size_t shorter = count < json_array_size(error_terms) ? count : json_array_size(error_terms);
    return shared >= (count == 1 ? 1 : 2) && 2 * shared >= shorter;
}

json_t *lesson_search_error(const struct lesson_file *lesson_file, const char *error, size_t limit)
{
    AUTO_JSON json_t *candidates = json_object(), *weights = json_object();
    AUTO_JSON json_t *terms = terms_telling(error, MAX_TERMS);
    struct search search = {lesson_file, "", candidates, weights, CANDIDATES_PER_TERM};
    gather_terms(&search, terms, false);
    AUTO_JSON json_t *best = best_lessons(&search, 0, CANDIDATES_PER_TERM);
    json_t *lessons = json_array();
    JSON_EACH(lesson, best)
        if (json_array_size(lessons) < limit && resembles(lesson, terms))
            json_array_append(lessons, lesson);
    return lessons;
}
