/* Recursive descent that computes as it reads. After a fault every rule gives null. */
#include "flow/expression.h"

#include "base/str.h"

#include <ctype.h>
#include <math.h>

#define MAX_NESTING 32
#define MAX_EXACT_INTEGER 9e15

struct reader {
    const char *at;
    const json_t *names;
    int depth;
    int doubts; /* comparisons so far that had no answer */
    int gaps;   /* members so far that were missing or null, and bore on the value */
    int misses; /* members so far that were missing */
    struct error err;
};

static json_t *read_or(struct reader *reader);

bool expression_is_true(const json_t *value)
{
    return json_is_true(value) || json_number_value(value) != 0 || json_string_length(value) ||
           json_array_size(value) || json_object_size(value);
}

static bool is_word_part(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

static void skip_blanks(struct reader *reader)
{
    reader->at += strspn(reader->at, " \t\n");
}

static bool take(struct reader *reader, const char *token)
{
    skip_blanks(reader);
    size_t length = strlen(token);
    bool found = !reader->err.code && str_starts(reader->at, token) &&
                 !(is_word_part(*token) && is_word_part(reader->at[length]));
    reader->at += found ? length : 0;
    return found;
}

static json_t *expected(struct reader *reader, const char *what)
{
    if (!reader->err.code)
        error_set(&reader->err, E_ARGUMENT_ERROR, "expected %s at '%.20s'", what, reader->at);
    return json_null();
}

static json_t *closed_by(struct reader *reader, const char *token, json_t *value)
{
    if (!take(reader, token))
        expected(reader, token);
    return value;
}

static char *read_word(struct reader *reader)
{
    const char *start = reader->at;
    while (is_word_part(*reader->at))
        reader->at++;
    return xstrndup(start, (size_t)(reader->at - start));
}

static json_t *number_of(double number)
{
    bool whole = fabs(number) < MAX_EXACT_INTEGER && number == floor(number);
    return whole ? json_integer((json_int_t)number) : json_from_number(number);
}

static json_t *read_name(struct reader *reader)
{
    AUTO_FREE char *name = read_word(reader);
    json_t *value = json_object_get(reader->names, name);
    if (!*name)
        return expected(reader, "a value");
    if (!value && !reader->err.code) {
        AUTO_FREE char *hint = json_suggest(reader->names, name);
        error_set(&reader->err, E_ARGUMENT_ERROR,
                  "'%s' is no parameter and no earlier stage; text needs quotes.%s", name, hint);
    }
    return value ? json_incref(value) : json_null();
}

static json_t *read_list(struct reader *reader)
{
    json_t *list = json_array();
    if (take(reader, "]"))
        return list;
    do
        json_array_append_new(list, read_or(reader));
    while (take(reader, ","));
    return closed_by(reader, "]", list);
}

static json_t *read_atom(struct reader *reader)
{
    if (take(reader, "("))
        return closed_by(reader, ")", read_or(reader));
    if (take(reader, "["))
        return read_list(reader);
    if (take(reader, "true"))
        return json_true();
    if (take(reader, "false"))
        return json_false();
    if (take(reader, "null"))
        return json_null();
    const char *start = reader->at;
    if (*start == '\'' || *start == '"') {
        const char *end = strchr(start + 1, *start);
        if (!end)
            return expected(reader, "a closing quote");
        reader->at = end + 1;
        return json_from_bytes(start + 1, (size_t)(end - start - 1));
    }
    if (isdigit((unsigned char)start[*start == '-']))
        return number_of(strtod(start, (char **)&reader->at));
    return read_name(reader);
}

static json_t *member_of(struct reader *reader, const json_t *value, const json_t *key)
{
    json_int_t index = json_integer_value(key), size = (json_int_t)json_array_size(value);
    json_t *member = json_is_string(key)    ? json_object_get(value, json_string_value(key))
                     : json_is_integer(key) ? json_array_get(value, index + (index < 0 ? size : 0))
                                            : NULL;
    reader->misses += !member;
    reader->gaps += !member || json_is_null(member);
    return member ? json_incref(member) : json_null();
}

static json_t *values_of(const json_t *map)
{
    json_t *values = json_is_object(map) ? json_array() : json_null();
    JSON_EACH_PAIR(key, member, map)
        json_array_append(values, member);
    return values;
}

static json_t *read_path(struct reader *reader)
{
    json_t *value = read_atom(reader);
    for (bool dotted; (dotted = take(reader, ".")) || take(reader, "[");) {
        AUTO_JSON json_t *whole = value;
        if (dotted && take(reader, "*")) {
            value = values_of(whole);
            continue;
        }
        AUTO_FREE char *word = dotted ? read_word(reader) : NULL;
        AUTO_JSON json_t *key = !dotted ? closed_by(reader, "]", read_or(reader))
                                : *word ? json_string(word)
                                        : expected(reader, "a member's name");
        value = member_of(reader, whole, key);
    }
    return value;
}

/* Takes over both operands. */
static json_t *calculate(char sign, json_t *left, json_t *right)
{
    AUTO_JSON json_t *a = left, *b = right;
    double x = json_number_value(a), y = json_number_value(b);
    if (!json_is_number(a) || !json_is_number(b))
        return json_null();
    return number_of(sign == '+' ? x + y : sign == '-' ? x - y : sign == '*' ? x * y : x / y);
}

static json_t *read_product(struct reader *reader)
{
    json_t *value = read_path(reader);
    while (take(reader, "*") || take(reader, "/")) {
        char sign = reader->at[-1];
        value = calculate(sign, value, read_path(reader));
    }
    return value;
}

static json_t *read_sum(struct reader *reader)
{
    json_t *value = read_product(reader);
    while (take(reader, "+") || take(reader, "-")) {
        char sign = reader->at[-1];
        value = calculate(sign, value, read_product(reader));
    }
    return value;
}

static bool are_equal(const json_t *a, const json_t *b)
{
    return json_is_number(a) && json_is_number(b) ? json_number_value(a) == json_number_value(b)
                                                  : json_equal(a, b);
}

static json_t *compare(const char *sign, const json_t *a, const json_t *b)
{
    if (*sign == '=' || *sign == '!')
        return json_boolean(are_equal(a, b) == (*sign == '='));
    if (str_eq(sign, "in")) {
        JSON_EACH(item, b)
            if (are_equal(a, item))
                return json_true();
        return json_is_array(b) ? json_false() : json_null();
    }
    if (!json_is_number(a) || !json_is_number(b))
        return json_null();
    double x = json_number_value(a), y = json_number_value(b);
    return json_boolean((*sign == '<' ? x < y : x > y) || (sign[1] && x == y));
}

static json_t *read_comparison(struct reader *reader)
{
    static const char *const signs[] = {"==", "!=", "<=", ">=", "<", ">", "in"};
    int gaps = reader->gaps, misses = reader->misses;
    AUTO_JSON json_t *left = read_sum(reader);
    for (size_t i = 0; i < COUNT(signs); i++) {
        if (take(reader, signs[i])) {
            skip_blanks(reader);
            /* To ask whether a member is null is to expect that it may be. */
            if (str_starts(reader->at, "null") && reader->misses == misses)
                reader->gaps = gaps;
            AUTO_JSON json_t *right = read_sum(reader);
            json_t *answer = compare(signs[i], left, right);
            reader->doubts += json_is_null(answer);
            return answer;
        }
    }
    return TAKE(left);
}

static json_t *read_not(struct reader *reader)
{
    if (!take(reader, "not"))
        return read_comparison(reader);
    int doubts = reader->doubts;
    AUTO_JSON json_t *value = read_comparison(reader);
    bool is_true = expression_is_true(value);
    return !is_true && reader->doubts > doubts ? json_null() : json_boolean(!is_true);
}

/* Gives the operand that decides, so `a or b` also supplies a default. */
static json_t *read_chain(struct reader *reader, const char *word, bool decided_by,
                          json_t *(*read_operand)(struct reader *reader))
{
    json_t *value = read_operand(reader);
    while (take(reader, word)) {
        int gaps = reader->gaps;
        AUTO_JSON json_t *left = value, *right = read_operand(reader);
        bool is_decided = expression_is_true(left) == decided_by;
        value = json_incref(is_decided ? left : right);
        reader->gaps = is_decided ? gaps : reader->gaps;
    }
    return value;
}

static json_t *read_and(struct reader *reader)
{
    return read_chain(reader, "and", false, read_not);
}

static json_t *read_or(struct reader *reader)
{
    json_t *value = ++reader->depth > MAX_NESTING ? expected(reader, "fewer brackets")
                                                  : read_chain(reader, "or", true, read_and);
    reader->depth--;
    return value;
}

/* Reads from `*text` up to `closing`, or to the end when that is NULL. */
static json_t *read_all(const char **text, const char *closing, const json_t *names,
                        struct error *err)
{
    struct reader reader = {*text, names};
    AUTO_JSON json_t *value = read_or(&reader);
    if (closing ? !take(&reader, closing) : *reader.at)
        expected(&reader, closing ? closing : "the end");
    if (!reader.err.code) {
        *text = reader.at;
        return TAKE(value);
    }
    error_set(err, E_ARGUMENT_ERROR, "in \"%.100s\": %s", *text, reader.err.message);
    error_clear(&reader.err);
    return NULL;
}

bool expression_has_gap(const char *text, const json_t *names)
{
    struct reader reader = {text, names};
    json_decref(read_or(&reader));
    error_clear(&reader.err);
    return reader.gaps;
}

json_t *expression_value(const char *text, const json_t *names, struct error *err)
{
    return read_all(&text, NULL, names, err);
}

static json_t *fill_text(const char *text, const json_t *names, struct error *err)
{
    AUTO_BUF(out);
    for (const char *at = text; *at;) {
        if (!str_starts(at, "${")) {
            buf_putc(&out, *at);
            at += str_starts(at, "$${") ? 2 : 1;
            continue;
        }
        bool is_first = at == text;
        at += 2;
        AUTO_JSON json_t *value = read_all(&at, "}", names, err);
        if (!value || (is_first && !*at))
            return TAKE(value);
        json_write_plain(&out, value);
    }
    return json_from_text(buf_text(&out));
}

json_t *expression_fill(json_t *value, const json_t *names, struct error *err)
{
    if (json_is_string(value))
        return fill_text(json_string_value(value), names, err);
    AUTO_JSON json_t *copy = value ? json_copy(value) : json_null();
    JSON_EACH(item, value)
        if (json_array_set_new(copy, item_index, expression_fill(item, names, err)) != 0)
            return NULL;
    JSON_EACH_PAIR(key, member, value)
        if (json_object_set_new(copy, key, expression_fill(member, names, err)) != 0)
            return NULL;
    return TAKE(copy);
}
