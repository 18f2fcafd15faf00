#include "report/text.h"

#include <stdint.h>

#define MAX_SHOWN 400 /* characters of one name or message in a result */
#define MAX_EXACT_DIGITS 15
#define MAX_COUNT 1e15

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_letter(char byte)
{
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

static const char *skip(const char *at, const char *end, bool (*is_skipped)(char))
{
    while (at < end && is_skipped(*at))
        at++;
    return at;
}

static const char *skip_blanks(const char *at, const char *end)
{
    while (end - at >= 8 && !memcmp(at, "        ", 8))
        at += 8;
    return skip(at, end, is_blank);
}

static const char *skip_sign(const char *at, const char *end)
{
    return at < end && (*at == '-' || *at == '+') ? at + 1 : at;
}

/* Gives the end of the number at `start`, or NULL. Plain decimals avoid the slow strtod(). */
static const char *scan_number(const char *start, const char *end, double *number)
{
    uint64_t digits = 0;
    size_t count = 0;
    double divisor = 1;
    const char *at = skip_sign(start, end);
    for (; at < end && is_digit(*at); at++, count++)
        digits = digits * 10 + (uint64_t)(*at - '0');
    if (end - at > 1 && *at == '.' && is_digit(at[1]))
        for (at++; at < end && is_digit(*at); at++, count++, divisor *= 10)
            digits = digits * 10 + (uint64_t)(*at - '0');
    if (!count)
        return NULL;

    const char *power = at < end && (*at | 0x20) == 'e' ? skip_sign(at + 1, end) : end;
    bool has_power = power < end && is_digit(*power);
    if (!has_power && count <= MAX_EXACT_DIGITS) {
        *number = (*start == '-' ? -(double)digits : (double)digits) / divisor;
        return at;
    }
    at = has_power ? skip(power, end, is_digit) : at;
    AUTO_FREE char *copy = xstrndup(start, (size_t)(at - start));
    *number = strtod(copy, NULL);
    return at;
}

/* Gives the end of a %n, %w or %u field, or NULL. */
static const char *scan_field(const char *at, const char *end, const char *field, double *number)
{
    if (*field == 'n')
        return scan_number(at, end, number);
    if (*field == 'u')
        return skip(at, end, is_letter);
    const char *start = at;
    char stop = field[1] == '$' ? ' ' : field[1];
    while (at < end && !is_blank(*at) && *at != stop)
        at++;
    return at > start ? at : NULL;
}

/* Matches up to the next %s or the template's end. Moves `template` on only if it matches. */
static const char *match_part(const char *at, const char *end, const char **template,
                              struct match *match)
{
    const char *want = *template;
    size_t count = match->count;
    for (; *want && !(want[0] == '%' && want[1] == 's'); want++) {
        if (*want > '%') { /* most of a template, and none of the special characters */
            if (at == end || *at++ != *want)
                return NULL;
        } else if (*want == ' ') {
            at = skip_blanks(at, end);
        } else if (*want == '$') {
            if (at < end)
                return NULL;
        } else if (*want == '%' && *++want != '%') {
            const char *start = at;
            if (!(at = scan_field(at, end, want, &match->number[count])))
                return NULL;
            match->text[count++] = (struct text){start, (size_t)(at - start)};
        } else if (at == end || *at++ != *want) {
            return NULL;
        }
    }
    *template = want;
    match->count = count;
    return at;
}

/* Finds the first place where the part after a %s matches, and sets `field` to what lies before. */
static const char *find_part(const char *start, const char *end, const char **template,
                             struct match *match, struct text *field)
{
    char first = **template;
    bool is_literal = first != ' ' && first != '%' && first != '$';
    for (const char *at = first ? start : end; at <= end; at++) {
        if (first && is_literal && !(at = memchr(at, first, (size_t)(end - at))))
            return NULL;
        const char *after = match_part(at, end, template, match);
        if (after) {
            *field = text_trim((struct text){start, (size_t)(at - start)});
            return after;
        }
    }
    return NULL;
}

bool text_match_slowly(struct text text, const char *template, struct match *match)
{
    struct match ignored;
    match = match ? match : &ignored;
    match->count = 0;
    const char *end = text.start + text.length;
    const char *at = match_part(text.start, end, &template, match);
    while (at && *template) {
        template += strlen("%s");
        at = find_part(at, end, &template, match, &match->text[match->count++]);
    }
    return at != NULL;
}

bool text_is(struct text text, const char *string)
{
    return text.length == strlen(string) && !memcmp(text.start, string, text.length);
}

bool text_has(struct text text, const char *part)
{
    return memmem(text.start, text.length, part, strlen(part)) != NULL;
}

struct text text_trim(struct text text)
{
    const char *end = text.start + text.length, *start = skip_blanks(text.start, end);
    while (end - start >= 8 && !memcmp(end - 8, "        ", 8))
        end -= 8;
    while (end > start && is_blank(end[-1]))
        end--;
    return (struct text){start, (size_t)(end - start)};
}

bool text_is_ruler(struct text text)
{
    for (size_t i = 0; i < text.length; i++) {
        while (text.length - i > 8 && !memcmp(text.start + i, "--------", 8))
            i += 8;
        char byte = text.start[i];
        if (byte != '-' && byte != '=' && byte != '*' && byte != '#' && byte != '+' &&
            byte != '|' && byte != ' ')
            return false;
    }
    return text.length >= 3;
}

struct text text_next_word(struct text *rest)
{
    const char *end = rest->start + rest->length;
    const char *start = skip_blanks(rest->start, end), *at = start;
    while (at < end && !is_blank(*at))
        at++;
    *rest = (struct text){at, (size_t)(end - at)};
    return (struct text){start, (size_t)(at - start)};
}

size_t text_cells(struct text row, const char *bar, struct text *cells, size_t room)
{
    size_t count = 0, width = strlen(bar);
    const char *end = row.start + row.length, *left = memmem(row.start, row.length, bar, width);
    for (const char *right; left && count < room; left = right) {
        left += width;
        if ((right = memmem(left, (size_t)(end - left), bar, width)))
            cells[count++] = text_trim((struct text){left, (size_t)(right - left)});
    }
    return count;
}

double text_number(struct text text)
{
    double number = NAN;
    const char *end = text.start + text.length;
    return scan_number(text.start, end, &number) == end ? number : NAN;
}

size_t text_numbers(struct text text, double *numbers, size_t room)
{
    size_t count = 0;
    for (struct text word; count < room && (word = text_next_word(&text)).length;)
        count += !isnan(numbers[count] = text_number(word));
    return count;
}

double text_last_number(struct text text)
{
    double last = NAN;
    for (struct text word; (word = text_next_word(&text)).length;) {
        double number = text_number(word);
        last = isnan(number) ? last : number;
    }
    return last;
}

double text_unit(struct text unit, const char *base)
{
    static const char prefixes[] = {'f', 'p', 'n', 'u', 'm'};
    static const double factors[] = {1e-15, 1e-12, 1e-9, 1e-6, 1e-3};
    if (text_is(unit, base))
        return 1;
    const char *prefix = unit.length ? memchr(prefixes, *unit.start, sizeof prefixes) : NULL;
    if (!prefix || !text_is((struct text){unit.start + 1, unit.length - 1}, base))
        return NAN;
    return factors[prefix - prefixes];
}

void text_put(json_t *object, const char *key, struct text text)
{
    if (text.length)
        json_put(object, key,
                 json_from_bytes(text.start, text.length < MAX_SHOWN ? text.length : MAX_SHOWN));
}

void text_put_number(json_t *object, const char *key, double number)
{
    if (isfinite(number))
        json_put(object, key, text_json_number(number));
}

json_t *text_json_number(double number)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.12g", number);
    return json_from_number(strtod(digits, NULL) + 0.0); /* the sum turns -0 into 0 */
}

json_t *text_json_count(double count)
{
    return isnan(count) ? json_null() : json_integer((json_int_t)fmin(fmax(count, 0), MAX_COUNT));
}
