#include "verify/checkers/sva.h"

#include "base/fs.h"
#include "base/str.h"
#include "design/array.h"
#include "verify/checkers/sva_property.h"
#include "verify/checkers/tokens.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdint.h>

#define MAX_EXPANSIONS 200
#define MAX_WORDS 100000

struct place {
    size_t start, end, line;
};

struct source {
    const char *path;
    json_t *unsupported; /* NULL if properties are only to be taken out */
    struct buf text, out;
    size_t copied; /* how much of the text is dealt with */
    json_t *words;
    struct place *places;
    json_t *declared; /* of the present module, by name: {formals, body} */
    json_t *default_clock, *default_disable;
};

static void source_free(struct source *self)
{
    buf_free(&self->text);
    buf_free(&self->out);
    free(self->places);
    json_decref(self->words);
    json_decref(self->declared);
    json_decref(self->default_clock);
    json_decref(self->default_disable);
}

/* What a macro stands for is left as it is. */
static void split(struct source *self)
{
    CLEANUP(tokens_free) struct tokens tokens = tokens_of(&self->text);
    for (size_t count = 0; tokens_next(&tokens);) {
        if (str_eq(tokens_word(&tokens), "`define")) {
            while (tokens_next_on_line(&tokens))
                continue;
            continue;
        }
        json_array_append_new(self->words,
                              json_format("%s%s", tokens.spaced ? " " : "", tokens_word(&tokens)));
        APPEND(self->places, count) = (struct place){tokens.start, tokens.end, tokens.line};
    }
}

static bool is(const struct source *self, size_t at, const char *word)
{
    return str_eq(sva_word(self->words, at), word);
}

/* The next such word outside brackets, or else the last word. */
static size_t next(const struct source *self, size_t at, const char *word)
{
    size_t last = json_array_size(self->words) - 1;
    while (at < last && !is(self, at, word))
        at = sva_closing(self->words, at) + 1;
    return at < last ? at : last;
}

/* The last word of what ends with `keyword` and perhaps a name. */
static size_t end_of_block(const struct source *self, size_t at, const char *keyword)
{
    at = next(self, at, keyword);
    return is(self, at + 1, ":") && at + 2 < json_array_size(self->words) ? at + 2 : at;
}

static size_t end_of_statement(const struct source *self, size_t at)
{
    if (!is(self, at, "begin"))
        return next(self, at, ";");
    for (int depth = 0; (depth += is(self, at, "begin") - is(self, at, "end")) &&
                        at + 1 < json_array_size(self->words);)
        at++;
    return end_of_block(self, at, "end");
}

static void replace(struct source *self, size_t first, size_t last, const char *text)
{
    buf_add(&self->out, self->text.data + self->copied, self->places[first].start - self->copied);
    buf_puts(&self->out, text);
    for (self->copied = self->places[first].start; self->copied < self->places[last].end;
         self->copied++)
        buf_putc(&self->out, self->text.data[self->copied] == '\n' ? '\n' : ' ');
}

/* The words of each argument in the brackets that open there. */
static json_t *arguments_at(const json_t *words, size_t open)
{
    json_t *arguments = json_array();
    size_t close = sva_closing(words, open);
    for (size_t start = open + 1, at = start; close > open + 1 && at <= close;
         at = sva_closing(words, at) + 1) {
        if (at == close || str_eq(sva_word(words, at), ",")) {
            json_array_append_new(arguments, sva_slice(words, start, at));
            start = at + 1;
        }
    }
    return arguments;
}

static bool is_declaration(const struct source *self, size_t at)
{
    return (is(self, at, "property") || is(self, at, "sequence")) &&
           isalpha((unsigned char)*sva_word(self->words, at + 1)) &&
           (is(self, at + 2, ";") ||
            (is(self, at + 2, "(") && is(self, sva_closing(self->words, at + 2) + 1, ";")));
}

/* Notes the declaration that starts there, if one does, and gives its last word; else 0. */
static size_t read_declaration(struct source *self, size_t at)
{
    if (is_declaration(self, at)) {
        const char *keyword = is(self, at, "property") ? "endproperty" : "endsequence";
        size_t end = next(self, at, keyword);
        json_put(self->declared, sva_word(self->words, at + 1),
                 json_make("{so so}", "formals", arguments_at(self->words, at + 2), "body",
                           sva_slice(self->words, next(self, at, ";") + 1,
                                     end - is(self, end - 1, ";"))));
        return is(self, end, keyword) ? end_of_block(self, end, keyword) : 0;
    }
    if (is(self, at, "default") && is(self, at + 1, "disable")) {
        json_decref(self->default_disable);
        self->default_disable = sva_slice(self->words, at + 3, next(self, at, ";"));
        return next(self, at, ";");
    }
    size_t clock = at + 2 + !is(self, at + 2, "@");
    if (!is(self, at, "default") || !is(self, at + 1, "clocking") || !is(self, clock, "@"))
        return 0;
    json_decref(self->default_clock);
    self->default_clock = sva_slice(self->words, clock + 1, next(self, clock, ";"));
    return end_of_block(self, at, "endclocking");
}

/* A module's declarations hold for all of it, wherever they stand. */
static void start_module(struct source *self, size_t at)
{
    json_decref(TAKE(self->default_clock));
    json_decref(TAKE(self->default_disable));
    for (; at < json_array_size(self->words) && !is(self, at, "endmodule"); at++)
        read_declaration(self, at);
}

/* A delay must stay a bare number. */
static void add_bracketed(json_t *words, json_t *more)
{
    if (json_array_size(more) > 1)
        json_add_words(words, " (", NULL);
    JSON_EACH(word, more)
        json_array_append_new(words, word_index ? json_incref(word)
                                                : json_format(" %s", sva_word(more, 0)));
    if (json_array_size(more) > 1)
        json_add_words(words, ")", NULL);
}

static json_t *instantiate(const json_t *declaration, const json_t *actuals)
{
    json_t *words = json_array();
    const json_t *body = json_get(declaration, "body");
    JSON_EACH(word, body) {
        json_t *actual = NULL;
        JSON_EACH(formal, json_get(declaration, "formals"))
            if (str_eq(sva_word(formal, json_array_size(formal) - 1), sva_word(body, word_index)))
                actual = json_array_get(actuals, formal_index);
        if (actual)
            add_bracketed(words, actual);
        else
            json_array_append(words, word);
    }
    return words;
}

/* Puts each named property and sequence in place of its name. Gives what it cannot, if anything. */
static const char *expand(const struct source *self, json_t **words)
{
    for (size_t at = 0, count = 0; at < json_array_size(*words); at++) {
        const json_t *declaration = json_get(self->declared, sva_word(*words, at));
        if (str_eq(sva_word(*words, at), ";"))
            return "a local variable";
        if (!declaration)
            continue;
        bool has_arguments = str_eq(sva_word(*words, at + 1), "(");
        AUTO_JSON json_t *actuals = has_arguments ? arguments_at(*words, at + 1) : json_array();
        if (json_array_size(actuals) != json_array_size(json_get(declaration, "formals")))
            return "a default argument";
        if (++count > MAX_EXPANSIONS || json_array_size(*words) > MAX_WORDS)
            return "recursion";
        AUTO_JSON json_t *old = *words, *body = instantiate(declaration, actuals);
        AUTO_JSON json_t *rest =
            sva_slice(old, (has_arguments ? sva_closing(old, at + 1) : at) + 1, SIZE_MAX);
        *words = sva_slice(old, 0, at--);
        add_bracketed(*words, body);
        json_array_extend(*words, rest);
    }
    return NULL;
}

/* Yosys itself takes a bare expression, with no clock, for an immediate statement. */
static bool is_concurrent(const struct source *self, const json_t *words)
{
    JSON_EACH(word, words) {
        const char *own = sva_word(words, word_index), *following = sva_word(words, word_index + 1);
        if (strchr("@#", *own) || str_eq(own, "disable") || json_get(self->declared, own) ||
            (str_eq(own, "|") && strchr("-=", *following) &&
             str_eq(sva_word(words, word_index + 2), ">")))
            return true;
    }
    return self->default_clock;
}

/* Deals with the statement whose verb is there, and gives its last word. */
static size_t rewrite_statement(struct source *self, size_t at)
{
    size_t close = sva_closing(self->words, at + 2);
    AUTO_JSON json_t *words = sva_slice(self->words, at + 3, close);
    if (!is_concurrent(self, words))
        return at;
    size_t last = end_of_statement(self, close + 1 + is(self, close + 1, "else"));
    if (last > close + 1 && !is(self, close + 1, "else") && is(self, last + 1, "else"))
        last = end_of_statement(self, last + 2);
    AUTO_BUF(block);
    buf_puts(&block, self->unsupported ? "" : "if (0) begin end");
    if (self->unsupported) {
        AUTO_FREE char *lacking = xstrdup(expand(self, &words));
        const char *verb = is(self, at, "restrict") ? "assume" : sva_word(self->words, at);
        if (!lacking)
            lacking =
                sva_property_write(&block, &(struct sva_property){verb, words, self->default_clock,
                                                                  self->default_disable, at});
        if (lacking)
            json_array_append_new(self->unsupported,
                                  json_format("%s:%zu: hacoo cannot prove a property with %s",
                                              self->path, self->places[at].line, lacking));
    }
    if (at >= 2 && is(self, at - 1, ":") && self->places[at - 2].start >= self->copied)
        replace(self, at - 2, at - 1, "");
    replace(self, at, last, buf_text(&block));
    return last;
}

/* Yosys's own reader also lacks `foreach (ARRAY[INDEX])`. Gives the last word that it has replaced.
 */
static size_t rewrite_foreach(struct source *self, size_t at)
{
    if (!is(self, at + 1, "(") || !is(self, at + 3, "[") || !is(self, at + 5, "]") ||
        !is(self, at + 6, ")"))
        return at;
    const char *array = sva_word(self->words, at + 2), *index = sva_word(self->words, at + 4);
    AUTO_FREE char *loop =
        xasprintf("for (int %2$s = $left(%1$s); %2$s >= $low(%1$s) && %2$s <= $high(%1$s); "
                  "%2$s = %2$s + ($left(%1$s) > $right(%1$s) ? -1 : 1))",
                  array, index);
    replace(self, at, at + 6, loop);
    return at + 6;
}

/* Leaves `out` empty if the file needs no change. */
static bool rewrite(struct source *self, const struct bench *bench, struct error *err)
{
    if (fnmatch("*.?(s)v?(h|a)", self->path, FNM_EXTMATCH) != 0)
        return true;
    if (!bench_read(bench->copy, self->path, &self->text, err))
        return false;
    if (!strstr(buf_text(&self->text), "property") && !strstr(buf_text(&self->text), "sequence") &&
        !strstr(buf_text(&self->text), "foreach"))
        return true;
    self->words = json_array();
    self->declared = json_object();
    split(self);
    for (size_t at = 0, last; at < json_array_size(self->words); at++) {
        bool is_verb = is(self, at, "assert") || is(self, at, "assume") || is(self, at, "cover") ||
                       is(self, at, "restrict");
        if (is(self, at, "module")) {
            start_module(self, at);
        } else if (is_verb && (is(self, at + 1, "property") || is(self, at + 1, "sequence")) &&
                   is(self, at + 2, "(")) {
            at = rewrite_statement(self, at);
        } else if (is(self, at, "foreach")) {
            at = rewrite_foreach(self, at);
        } else if ((last = read_declaration(self, at))) {
            replace(self, at, last, "");
            at = last;
        }
    }
    if (self->copied)
        buf_add(&self->out, self->text.data + self->copied, self->text.length - self->copied);
    return true;
}

bool sva_rewrite(const struct bench *bench, const json_t *files, json_t *unsupported,
                 struct error *err)
{
    JSON_EACH(file, files) {
        CLEANUP(source_free) struct source source = {json_string_value(file), unsupported};
        AUTO_FREE char *path = fs_join(bench->copy, source.path);
        if (!rewrite(&source, bench, err) ||
            (source.out.length && !fs_replace(path, source.out.data, source.out.length, 0644, err)))
            return false;
    }
    return true;
}

bool sva_hide(struct sandbox_spec *spec, const struct bench *bench, const json_t *files,
              struct error *err)
{
    AUTO_JSON json_t *all = json_copy(bench->design_files);
    JSON_EACH(file, files)
        if (!json_has_text(all, json_string_value(file)))
            json_array_append(all, file);
    JSON_EACH(file, all) {
        CLEANUP(source_free) struct source source = {json_string_value(file)};
        if (!rewrite(&source, bench, err))
            return false;
        if (!source.out.length)
            continue;
        AUTO_FREE char *folder = bench_new_folder(bench, err);
        if (!folder || !bench_write_bytes(folder, "plain", source.out.data, source.out.length, err))
            return false;
        AUTO_FREE char *plain = fs_join(folder, "plain"),
                       *place = fs_join(bench->copy, source.path);
        bench_show(spec, plain, place);
    }
    return true;
}
