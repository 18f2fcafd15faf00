/* A sequence of bounded length is a list of the ways in which it can match, each a list of
 * conditions at fixed cycles. Every condition keeps its history in a shift register, and so do the
 * attempts that are under way. An attempt has failed once every way has met a false condition. */
#include "verify/checkers/sva_property.h"

#include "base/str.h"

#include <ctype.h>
#include <sys/param.h>

#define MAX_CYCLES 256
#define MAX_WAYS 256
#define MAX_TERMS 200000
#define MAX_DEPTH 64

static const char LACKING[] =
    " and or intersect within throughout first_match until s_until until_with s_until_with implies "
    "iff eventually s_eventually always s_always nexttime s_nexttime strong weak accept_on "
    "reject_on "
    "sync_accept_on sync_reject_on if case not disable dist triggered matched ";

struct span {
    size_t start, end;
};

/* A way is {last, terms: [[cycle, condition]]}. */
struct writer {
    const json_t *words;
    struct buf body;
    size_t conditions, attempts, longest, terms, depth;
    char *disable, *lacking;
};

const char *sva_word(const json_t *words, size_t index)
{
    const char *word = json_string_value(json_array_get(words, index));
    return word ? word + (*word == ' ') : "";
}

static bool is_one_of(const char *word, const char *letters)
{
    return *word && !word[1] && strchr(letters, *word);
}

size_t sva_closing(const json_t *words, size_t open)
{
    for (int depth = 0; open < json_array_size(words); open++) {
        depth += is_one_of(sva_word(words, open), "([{") - is_one_of(sva_word(words, open), ")]}");
        if (depth <= 0)
            break;
    }
    return open;
}

json_t *sva_slice(const json_t *words, size_t start, size_t end)
{
    json_t *slice = json_array();
    for (; start < end && start < json_array_size(words); start++)
        json_array_append(slice, json_array_get(words, start));
    return slice;
}

/* Whether the words from there on are these letters, one each. */
static bool spells(const struct writer *self, size_t at, const char *letters)
{
    for (; *letters; letters++, at++)
        if (!str_eq(sva_word(self->words, at), (char[]){*letters, 0}))
            return false;
    return true;
}

static void *lack(struct writer *self, const char *construct)
{
    self->lacking = self->lacking ?: xstrdup(construct);
    return NULL;
}

/* The first place outside brackets that spells `letters`, or else the span's end. */
static size_t find(const struct writer *self, struct span span, const char *letters)
{
    while (span.start < span.end && !spells(self, span.start, letters))
        span.start = sva_closing(self->words, span.start) + 1;
    return MIN(span.start, span.end);
}

static bool is_bracketed(const struct writer *self, struct span span)
{
    return spells(self, span.start, "(") && sva_closing(self->words, span.start) + 1 == span.end;
}

/* Of the sampled functions, slang has only $past. */
static void add_expression(struct writer *self, struct buf *out, struct span span)
{
    for (size_t at = span.start; at < span.end && !self->lacking; at++) {
        const char *word = sva_word(self->words, at);
        AUTO_FREE char *alone = xasprintf(" %s ", word), *quoted = xasprintf("`%s`", word);
        if (strstr(LACKING, alone))
            lack(self, quoted);
        else if (spells(self, at, "@"))
            lack(self, "a second clock");
        else if (spells(self, at, "##") || spells(self, at, "|->") || spells(self, at, "|=>") ||
                 spells(self, at, "[*"))
            lack(self, "a sequence inside an expression");
        else if (spells(self, at, "[->") || spells(self, at, "[=") || spells(self, at, "[+]"))
            lack(self, "unbounded repetition ([->n], [=n] or [+])");
        else if (spells(self, at, "#-#") || spells(self, at, "#=#"))
            lack(self, "`#-#` or `#=#`");
        bool is_edge = str_eq(word, "$rose") || str_eq(word, "$fell");
        if ((!is_edge && !str_eq(word, "$stable") && !str_eq(word, "$changed")) ||
            ++self->depth > MAX_DEPTH) {
            buf_puts(out, json_string_value(json_array_get(self->words, at)));
            buf_puts(out, *word == '\\' ? " " : "");
            continue;
        }
        AUTO_BUF(value);
        size_t close = sva_closing(self->words, at + 1);
        add_expression(self, &value, (struct span){at + 1, MIN(close + 1, span.end)});
        if (value.length > MAX_TERMS)
            lack(self, "so long an expression");
        else if (is_edge)
            buf_printf(out, " ((%s & 1'b1) == %d && ($past%s & 1'b1) == %d)", buf_text(&value),
                       word[1] == 'r', buf_text(&value), word[1] != 'r');
        else
            buf_printf(out, " (%s %s $past%s)", buf_text(&value),
                       word[1] == 's' ? "==" : "!=", buf_text(&value));
        self->depth--;
        at = close;
    }
}

/* Reads "3" or "1:4". */
static bool read_range(struct writer *self, struct span span, long range[2])
{
    size_t count = span.end - span.start;
    for (size_t i = 0; i < 2; i++) {
        const char *word = sva_word(self->words, i ? span.end - 1 : span.start);
        range[i] = strtol(word, NULL, 10);
        if (!count || is_one_of(word, "$*+"))
            return lack(self, "an unbounded delay or repetition");
        if (!isdigit((unsigned char)*word) ||
            (count != 1 && (count != 3 || !spells(self, span.start + 1, ":"))))
            return lack(self, "a delay or repetition that is no plain number");
    }
    return (range[0] <= range[1] && range[1] <= MAX_CYCLES) ||
           lack(self, "a delay or repetition of over 256 cycles");
}

/* Each way of `first`, and so many cycles after its end each way of `second`. */
static json_t *concatenate(struct writer *self, const json_t *first, const long delay[2],
                           const json_t *second)
{
    AUTO_JSON json_t *ways = json_array();
    JSON_EACH(one, first) {
        for (long gap = delay[0]; gap <= delay[1]; gap++) {
            JSON_EACH(other, second) {
                json_int_t shift = json_get_integer(one, "last", 0) + gap,
                           last = shift + json_get_integer(other, "last", 0);
                json_t *terms = json_copy(json_get(one, "terms"));
                JSON_EACH(term, json_get(other, "terms"))
                    json_array_append_new(
                        terms,
                        json_make("[IO]", shift + json_integer_value(json_array_get(term, 0)),
                                  json_array_get(term, 1)));
                json_array_append_new(ways, json_make("{sI so}", "last", last, "terms", terms));
                if (last > MAX_CYCLES || json_array_size(ways) > MAX_WAYS)
                    return lack(self,
                                "a sequence of over 256 cycles, or with over 256 ways to match");
            }
        }
    }
    return first && second ? TAKE(ways) : NULL;
}

static json_t *at_once(void)
{
    return json_make("[{si s[]}]", "last", 0, "terms");
}

static json_t *read_sequence(struct writer *self, struct span span);

static json_t *read_item(struct writer *self, struct span span)
{
    size_t repeat = find(self, span, "[*");
    if (span.start >= span.end || ++self->depth > MAX_DEPTH)
        return lack(self, "an empty or too deeply nested sequence");
    AUTO_JSON json_t *ways = NULL;
    if (repeat < span.end && sva_closing(self->words, repeat) + 1 == span.end) {
        long times[2];
        if (!read_range(self, (struct span){repeat + 2, span.end - 1}, times) || !times[0])
            return lack(self, "a repetition of 0");
        AUTO_JSON json_t *once = read_item(self, (struct span){span.start, repeat}),
                         *so_far = json_incref(once);
        ways = json_array();
        for (long count = 1; so_far && count <= times[1]; count++) {
            AUTO_JSON json_t *before = so_far;
            json_array_extend(ways, count >= times[0] ? before : NULL);
            so_far = count < times[1] ? concatenate(self, before, (long[]){1, 1}, once) : NULL;
        }
    } else if (is_bracketed(self, span)) {
        ways = read_sequence(self, (struct span){span.start + 1, span.end - 1});
    } else {
        buf_printf(&self->body, "hacoo_c%zu = {hacoo_c%zu, |(", self->conditions, self->conditions);
        add_expression(self, &self->body, span);
        buf_puts(&self->body, ")}; ");
        ways = json_make("[{si s[[iI]]}]", "last", 0, "terms", 0, (json_int_t)self->conditions++);
    }
    self->depth--;
    return self->lacking ? NULL : TAKE(ways);
}

static json_t *read_sequence(struct writer *self, struct span span)
{
    size_t next = find(self, span, "##");
    json_t *ways = next == span.start && next < span.end
                       ? at_once()
                       : read_item(self, (struct span){span.start, next});
    while (ways && next < span.end) {
        AUTO_JSON json_t *before = ways;
        size_t close = sva_closing(self->words, next + 2), inset = close > next + 2;
        long delay[2];
        if (!read_range(self, (struct span){next + 2 + inset, close + 1 - inset}, delay))
            return NULL;
        next = find(self, (struct span){close + 1, span.end}, "##");
        AUTO_JSON json_t *item = read_item(self, (struct span){close + 1, next});
        ways = concatenate(self, before, delay, item);
    }
    return ways;
}

/* That a way has met no false condition in an attempt of that age. */
static void add_way(struct writer *self, struct buf *out, const json_t *way, json_int_t age)
{
    self->longest = MAX(self->longest, (size_t)age);
    buf_puts(out, " || 1'b1");
    JSON_EACH(term, json_get(way, "terms")) {
        json_int_t cycle = json_integer_value(json_array_get(term, 0));
        if (++self->terms > MAX_TERMS)
            lack(self, "a sequence with so many ways to match");
        else if (cycle <= age)
            buf_printf(out, " && hacoo_c%lld[%lld]", json_integer_value(json_array_get(term, 1)),
                       age - cycle);
    }
}

/* Starts an attempt in each cycle in which one of the latest kind matches `ways`. */
static void add_attempts(struct writer *self, const json_t *ways)
{
    size_t own = self->attempts++;
    buf_printf(&self->body, "hacoo_a%zu = (%s) ? 0 : {hacoo_a%zu, 1'b%d", own,
               self->disable ?: "1'b0", own, !own);
    JSON_EACH(way, ways) {
        json_int_t last = json_get_integer(way, "last", 0);
        buf_printf(&self->body, " || hacoo_a%zu[%lld] && (1'b0", own - 1, last);
        add_way(self, &self->body, way, last);
        buf_putc(&self->body, ')');
    }
    buf_puts(&self->body, "}; ");
}

/* The statement is reached only while an attempt is under way, so a vacuous one is noticed. */
static void add_check(struct writer *self, const char *verb, const json_t *ways)
{
    json_int_t last = 0;
    JSON_EACH(way, ways)
        last = MAX(last, json_get_integer(way, "last", 0));
    buf_printf(&self->body, "if (|hacoo_a%zu[%lld:0]) %s (1'b1", self->attempts - 1, last, verb);
    for (json_int_t age = 0; age <= last; age++) {
        buf_printf(&self->body, " && (!hacoo_a%zu[%lld]", self->attempts - 1, age);
        JSON_EACH(way, ways)
            add_way(self, &self->body, way, age);
        buf_putc(&self->body, ')');
    }
    buf_puts(&self->body, "); ");
}

static void add_property(struct writer *self, const char *verb, struct span span)
{
    for (;;) {
        while (is_bracketed(self, span))
            span = (struct span){span.start + 1, span.end - 1};
        size_t same = find(self, span, "|->"), later = find(self, span, "|=>"),
               arrow = MIN(same, later);
        bool is_negated = arrow == span.end && str_eq(sva_word(self->words, span.start), "not") &&
                          !str_eq(verb, "cover");
        AUTO_JSON json_t *ways = read_sequence(self, (struct span){span.start + is_negated, arrow}),
                         *now = at_once();
        if (!ways)
            return;
        if (arrow == span.end && !is_negated && !str_eq(verb, "cover"))
            return add_check(self, verb, ways);
        AUTO_JSON json_t *matches =
            concatenate(self, ways, (long[]){later < same, later < same}, now);
        add_attempts(self, matches);
        if (arrow == span.end)
            return buf_printf(&self->body, "if (hacoo_a%zu[0]) %s (%shacoo_a%zu[0]); ",
                              self->attempts - 2 + !is_negated, verb, is_negated ? "!" : "",
                              self->attempts - 1);
        span.start = arrow + 3;
    }
}

/* Takes the clock and the condition that disables, in either order, from the front of the span. */
static char *read_head(struct writer *self, struct span *span)
{
    for (char *clock = NULL;;) {
        bool is_clock = !clock && spells(self, span->start, "@");
        size_t open = span->start + (is_clock ? 1 : 2), close = sva_closing(self->words, open);
        AUTO_BUF(text);
        if (is_bracketed(self, *span)) {
            *span = (struct span){span->start + 1, span->end - 1};
            continue;
        }
        if (!is_clock && (self->disable || !str_eq(sva_word(self->words, span->start), "disable")))
            return clock;
        add_expression(self, &text, (struct span){open, MIN(close + 1, span->end)});
        *(is_clock ? &clock : &self->disable) = buf_take(&text);
        span->start = close + 1;
    }
}

char *sva_property_write(struct buf *out, const struct sva_property *property)
{
    struct writer self = {property->words};
    struct span span = {0, json_array_size(property->words)};
    AUTO_FREE char *clock = read_head(&self, &span);
    if (!clock && property->default_clock)
        clock = json_join(property->default_clock, "");
    if (!self.disable && property->default_disable)
        self.disable = json_join(property->default_disable, "");
    if (!clock)
        lack(&self, "no clock");
    add_attempts(&self, NULL);
    add_property(&self, property->verb, span);
    if (!self.lacking) {
        buf_printf(out, "if (1) begin : hacoo_property_%zu ", property->number);
        for (size_t i = 0; i < self.conditions; i++)
            buf_printf(out, "reg [%zu:0] hacoo_c%zu = 0; ", self.longest, i);
        for (size_t i = 0; i < self.attempts; i++)
            buf_printf(out, "reg [%zu:0] hacoo_a%zu = 0; ", self.longest, i);
        buf_printf(out, "always @%s begin %send end ", clock, buf_text(&self.body));
    }
    buf_free(&self.body);
    free(self.disable);
    return self.lacking;
}
