/* Pieces of a line, and the templates that pick them out.
 *
 * Templates stand in for regular expressions because every format is tried on every line: they need
 * no compiling, allocate nothing and never go back on a choice. One matches the start of a text.
 *
 *   a blank  any number of blanks, or none
 *   %n       a number
 *   %w       a word, up to a blank or the template's next character
 *   %u       letters, or none: a unit
 *   %s       the least text, or none, after which the template goes on; at its end, all the rest
 *   %%       a percent sign
 *   $        the end of the text
 */
#pragma once

#include "base/json.h"

#include <math.h>
#include <string.h>

struct text {
    const char *start;
    size_t length;
};

#define MATCH_MAX_FIELDS 10

/* The fields of a template, in order. `number` is set for %n. */
struct match {
    struct text text[MATCH_MAX_FIELDS];
    double number[MATCH_MAX_FIELDS];
    size_t count;
    const char *argument; /* that of the rule that matched */
};

#define NO_TEXT ((struct text){"", 0})

static inline struct text text_of(const char *string)
{
    return (struct text){string, strlen(string)};
}

static inline struct text text_of_buf(const struct buf *buf)
{
    return (struct text){buf->data ? buf->data : "", buf->length};
}

bool text_match_slowly(struct text text, const char *template, struct match *match);

/* `match` may be NULL. Most lines differ from most templates at once, so that test is inline. */
static inline bool text_match(struct text text, const char *template, struct match *match)
{
    if (*template > '%' && (!text.length || *text.start != *template))
        return false;
    return text_match_slowly(text, template, match);
}
bool text_is(struct text text, const char *string);
bool text_has(struct text text, const char *part);
struct text text_trim(struct text text);
/* A line that only draws: dashes, equals signs, stars and the corners of tables. */
bool text_is_ruler(struct text text);

/* Takes the first word off `rest`. It is empty when there is none. */
struct text text_next_word(struct text *rest);
/* Stores the first `room` cells of a table's row, each of which lies between two bars, and gives
 * how many it stored. */
size_t text_cells(struct text row, const char *bar, struct text *cells, size_t room);
/* The whole text as a number, or NAN. */
double text_number(struct text text);
/* Stores the first `room` words that are numbers, and gives how many it stored. */
size_t text_numbers(struct text text, double *numbers, size_t room);
/* The last word that is a number, or NAN. */
double text_last_number(struct text text);
/* What a unit such as "mW" is in `base` ("W"), or NAN when it is no such unit. */
double text_unit(struct text unit, const char *base);

/* JSON members. Empty text and a number that is not finite are left out. */
void text_put(json_t *object, const char *key, struct text text);
void text_put_number(json_t *object, const char *key, double number);
/* Rounded, so that a change of unit leaves no stray digits. Null when not finite. */
json_t *text_json_number(double number);
json_t *text_json_count(double count);
