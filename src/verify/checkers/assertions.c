#include "verify/checkers/assertions.h"

#include "base/fs.h"
#include "base/str.h"
#include "verify/checkers/dut.h"
#include "verify/checkers/tokens.h"

struct source {
    struct assertions *all;
    const char *file;
    const json_t *include_folders;
    bool of_design;
    struct tokens tokens;
};

static bool read_file(struct assertions *all, const char *file, const json_t *include_folders,
                      bool of_design, struct error *err);

static json_t *add_entry(json_t *list, const struct source *source)
{
    json_t *entry = json_make("{so sI sb}", "file", json_from_text(source->file), "line",
                              (json_int_t)source->tokens.line, "of_design", source->of_design);
    json_array_append_new(list, entry);
    return entry;
}

static json_t *list_in(json_t *lists, const char *name)
{
    if (!json_get(lists, name))
        json_put(lists, name, json_array());
    return json_get(lists, name);
}

/* Whether `word` is the keyword, or a macro that may stand for it. */
static bool leads_to(const json_t *macros, const char *word, const char *keyword, json_t *visited)
{
    if (*word != '`' || json_get(visited, word))
        return str_eq(word, keyword);
    json_put(visited, word, json_true());
    JSON_EACH(inner, json_get(macros, word + 1))
        if (leads_to(macros, json_string_value(inner), keyword, visited))
            return true;
    return false;
}

static bool stands_for(const struct source *source, const char *keyword)
{
    const char *word = tokens_word(&source->tokens);
    AUTO_JSON json_t *visited = *word == '`' ? json_object() : NULL;
    return leads_to(source->all->macros, word, keyword, visited);
}

static void read_macro(struct source *source)
{
    struct tokens *tokens = &source->tokens;
    json_t *words = tokens_next(tokens) ? list_in(source->all->macros, tokens_word(tokens)) : NULL;
    while (tokens_next_on_line(tokens))
        json_array_append_new(words, json_from_text(tokens_word(tokens)));
}

/* A file that is not there is left to Yosys, which alone knows whether it is needed. */
static bool read_include(struct source *source, struct error *err)
{
    const char *quoted = tokens_next(&source->tokens) ? tokens_word(&source->tokens) : "";
    if (*quoted != '"') { /* a macro names it, so it could hold anything */
        add_entry(source->all->found, source);
        return true;
    }
    AUTO_FREE char *name = xstrndup(quoted + 1, strcspn(quoted + 1, "\""));
    const char *beside = source->file;
    AUTO_JSON json_t *paths =
        json_make("[oo]", json_from_text(name),
                  json_format("%.*s%s", (int)(basename(beside) - beside), beside, name));
    JSON_EACH(folder, source->include_folders)
        json_array_append_new(paths, json_format("%s/%s", json_string_value(folder), name));
    AUTO_FREE char *copy = fs_resolve(source->all->bench->copy);
    JSON_EACH(path, paths) {
        AUTO_FREE char *named = fs_join(copy, json_string_value(path)), *real = fs_resolve(named);
        if (fs_is_within(real, copy) && fs_exists(real) && !fs_is_folder(real))
            return read_file(source->all, real + strlen(copy) + 1, source->include_folders,
                             source->of_design, err);
    }
    return true;
}

static void read_assertion(struct source *source)
{
    struct tokens *tokens = &source->tokens;
    json_t *entry = add_entry(source->all->found, source);
    if (tokens_follows(tokens, "property"))
        tokens_next(tokens);
    if (tokens_follows(tokens, "("))
        tokens_skip_brackets(tokens);
    json_put(entry, "last_line", json_integer((json_int_t)tokens->line));
}

/* Only `bind MODULE CHECKER ...;` has a target: a path or a list of instances follows with `.`, `[`
 * or `:`. The instance is kept on one line, so that no line of the target moves. */
static void read_bind(struct source *source)
{
    struct tokens *tokens = &source->tokens;
    json_t *entry = add_entry(source->all->binds, source);
    if (!str_eq(tokens_word(tokens), "bind") || !tokens_next(tokens))
        return;
    AUTO_FREE char *target = xstrdup(tokens_word(tokens));
    AUTO_BUF(instance);
    while (tokens_next(tokens) && !str_eq(tokens_word(tokens), ";"))
        buf_printf(&instance, "%s%s", tokens->spaced ? " " : "", tokens_word(tokens));
    const char *text = buf_text(&instance);
    if (strchr(".[:", text[*text == ' ']))
        return;
    json_put_text(entry, "target", target);
    json_put_text(entry, "instance", text);
}

static bool read_source(struct source *source, struct error *err)
{
    struct tokens *tokens = &source->tokens;
    AUTO_FREE char *module = NULL;
    while (tokens_next(tokens)) {
        const char *word = tokens_word(tokens);
        if (str_eq(word, "`define")) {
            read_macro(source);
        } else if (str_eq(word, "`include")) {
            if (!read_include(source, err))
                return false;
        } else if (str_eq(word, "module") && tokens_next(tokens)) {
            str_set(&module, tokens_word(tokens));
        } else if (str_eq(word, "endmodule") && module) {
            json_array_append_new(list_in(source->all->modules, module),
                                  json_make("{so sI}", "file", json_from_text(source->file),
                                            "offset", (json_int_t)tokens->start));
        } else if (stands_for(source, "bind")) {
            read_bind(source);
        } else if (stands_for(source, "assert")) {
            read_assertion(source);
        }
    }
    return true;
}

static bool read_file(struct assertions *all, const char *file, const json_t *include_folders,
                      bool of_design, struct error *err)
{
    if (json_get(all->read, file))
        return true;
    json_put(all->read, file, json_true());
    AUTO_BUF(text);
    if (!bench_read(all->bench->copy, file, &text, err))
        return false;
    struct source source = {all, file, include_folders, of_design, tokens_of(&text)};
    bool is_read = read_source(&source, err);
    tokens_free(&source.tokens);
    return is_read;
}

bool assertions_find(struct assertions *all, struct bench *bench, const json_t *properties,
                     struct error *err)
{
    *all = (struct assertions){bench,         json_array(),  json_array(),
                               json_object(), json_object(), json_object()};
    AUTO_JSON json_t *folders = bench_include_folders(bench, properties);
    AUTO_JSON json_t *files = json_copy(bench->rtl);
    json_array_extend(files, (json_t *)properties);
    JSON_EACH(file, files)
        if (!read_file(all, json_string_value(file), folders,
                       file_index < json_array_size(bench->rtl), err))
            return false;
    return true;
}

void assertions_free(struct assertions *all)
{
    json_decref(all->found);
    json_decref(all->binds);
    json_decref(all->modules);
    json_decref(all->macros);
    json_decref(all->read);
}

json_t *assertions_places(const json_t *entries, bool of_design)
{
    json_t *places = json_array();
    JSON_EACH(entry, entries)
        if (json_get_flag(entry, "of_design") == of_design)
            json_array_append_new(places, json_format("%s:%lld", json_get_text(entry, "file"),
                                                      json_get_integer(entry, "line", 0)));
    return places;
}

static int compare_offsets(const json_t *a, const json_t *b)
{
    return (int)(json_get_integer(a, "offset", 0) - json_get_integer(b, "offset", 0));
}

static bool insert_all(const struct bench *bench, const char *file, json_t *insertions,
                       struct error *err)
{
    AUTO_BUF(old);
    AUTO_BUF(new);
    if (!bench_read(bench->copy, file, &old, err))
        return false;
    json_sort(insertions, compare_offsets);
    size_t done = 0;
    JSON_EACH(insertion, insertions) {
        size_t offset = (size_t)json_get_integer(insertion, "offset", 0);
        buf_add(&new, old.data + done, offset - done);
        buf_printf(&new, "%s ; ", json_get_text(insertion, "instance"));
        done = offset;
    }
    buf_add(&new, old.data + done, old.length - done);
    AUTO_FREE char *path = fs_join(bench->copy, file);
    return fs_replace(path, new.data, new.length, 0644, err);
}

bool assertions_bind(const struct assertions *all, json_t *unbound, struct error *err)
{
    AUTO_JSON json_t *by_file = json_object();
    JSON_EACH(bind, all->binds) {
        const json_t *ends = json_get(all->modules, json_get_text_or(bind, "target", ""));
        if (!ends)
            json_array_append(unbound, bind);
        JSON_EACH(end, ends) {
            json_t *insertion = json_copy(end);
            json_copy_members(insertion, bind, "instance", NULL);
            json_array_append_new(list_in(by_file, json_get_text(end, "file")), insertion);
        }
    }
    JSON_EACH_PAIR(file, insertions, by_file)
        if (!insert_all(all->bench, file, insertions, err))
            return false;
    return true;
}

/* Collects, by "name:line", the columns at which assertions end. Each instance repeats them. */
static void note_end(void *ends, const struct rtlil_statement *statement)
{
    if (!str_eq(statement->property, "assert") || !*statement->source)
        return;
    AUTO_JSON json_t *column = json_format("%ld", statement->last_column);
    json_t *columns = list_in(ends, basename(statement->source));
    if (!json_has_text(columns, json_string_value(column)))
        json_array_append(columns, column);
}

static bool take_end(json_t *ends, const json_t *assertion)
{
    for (json_int_t line = json_get_integer(assertion, "line", 0);
         line <= json_get_integer(assertion, "last_line", 0); line++) {
        AUTO_FREE char *key =
            xasprintf("%s:%lld", basename(json_get_text(assertion, "file")), line);
        if (json_array_remove(json_get(ends, key), 0) == 0)
            return true;
    }
    return false;
}

json_t *assertions_missing(const struct assertions *all, const char *rtlil)
{
    AUTO_JSON json_t *ends = json_object();
    rtlil_walk(rtlil, note_end, ends);
    json_t *missing = json_array();
    JSON_EACH(assertion, all->found)
        if (!take_end(ends, assertion))
            json_array_append(missing, assertion);
    return missing;
}
