/* A step is expanded before anything else looks at the template, so the checks, the walk and the
 * keys of reuse see only ordinary stages. It becomes the body of the stage that uses it, which
 * leaves the template's own stages, and so their line numbers, where they are. */
#include "runs/steps.h"

#include "base/schema.h"
#include "base/str.h"

#define MAX_USES 100
#define MAX_WORD_BYTES 1000

static const char step_schema[] =
    "type: object\n"
    "properties:\n"
    "  findings: {type: object}\n"
    "  advice: {type: array}\n"
    "  takes: {type: object, default: {}, additionalProperties: {type: string}}\n"
    "  params: {type: object}\n"
    "  needs: {type: object}\n"
    "  stage: {type: array, required: true, items: {type: object}}\n";

struct expansion {
    const struct yaml *template;
    const json_t *files;
    json_t *taken; /* the words that the steps so far take */
    int uses;
    struct error *err;
};

/* The text in which each $(NAME) has become that word. */
static json_t *fill_text(const char *text, const json_t *words)
{
    AUTO_BUF(out);
    while (*text) {
        const char *end = str_starts(text, "$(") ? strchr(text, ')') : NULL;
        const json_t *word = end ? json_object_getn(words, text + 2, end - text - 2) : NULL;
        if (word)
            buf_puts(&out, json_string_value(word));
        else
            buf_putc(&out, *text);
        text = word ? end + 1 : text + 1;
    }
    return json_from_text(buf_text(&out));
}

static bool read_step(struct expansion *expansion, struct yaml *step, const json_t *stage)
{
    const char *name = json_get_text_or(stage, "use", "");
    const char *path = json_get_text(expansion->files, name);
    AUTO_FREE char *hint = path ? NULL : json_suggest(expansion->files, name);
    if (!path)
        return FAIL(expansion->err, E_NOT_FOUND, "there is no step '%.80s'.%s", name, hint);
    if (++expansion->uses > MAX_USES)
        return FAIL(expansion->err, E_ARGUMENT_ERROR,
                    "a flow uses at most %d steps, and no step uses itself", MAX_USES);
    if (json_get(stage, "stage"))
        return FAIL(expansion->err, E_ARGUMENT_ERROR, "a stage has only one of use and stage");
    return yaml_read_file(step, path, expansion->err) &&
           schema_check_file(step, step_schema, expansion->err);
}

/* What the stage gives `with`, then what the steps around it have, then the step's defaults. */
static json_t *words_of(struct expansion *expansion, const json_t *stage, const json_t *step,
                        const json_t *outer)
{
    AUTO_JSON json_t *words = json_object();
    json_object_update(words, (json_t *)outer);
    JSON_EACH_PAIR(name, word, json_get(stage, "with")) {
        if (!json_is_string(word) || json_string_length(word) > MAX_WORD_BYTES)
            return FAIL_NULL(expansion->err, E_ARGUMENT_ERROR,
                             "with.%s must be a string of at most %d bytes", name, MAX_WORD_BYTES);
        json_object_set(words, name, word);
    }
    JSON_EACH_PAIR(name, usual, json_get(step, "takes")) {
        json_put(expansion->taken, name, NULL);
        if (!json_get(words, name))
            json_put(words, name, json_map_texts(usual, fill_text, words));
    }
    return TAKE(words);
}

static void adopt(json_t *template, const json_t *step, const char *key)
{
    if (json_get(step, key) && !json_get(template, key))
        json_put(template, key, json_object());
    json_object_update_missing(json_get(template, key), json_get(step, key));
}

static bool expand_within(struct expansion *expansion, json_t *stage, const json_t *words,
                          const char *path);

static bool expand_use(struct expansion *expansion, json_t *stage, const json_t *outer)
{
    AUTO_YAML(step);
    AUTO_JSON json_t *words =
        read_step(expansion, &step, stage) ? words_of(expansion, stage, step.root, outer) : NULL;
    if (!words)
        return false;
    adopt(expansion->template->root, step.root, "params");
    adopt(expansion->template->root, step.root, "needs");
    AUTO_JSON json_t *filled = json_map_texts(step.root, fill_text, words);
    json_t *root = expansion->template->root;
    adopt(root, filled, "findings");
    if (json_get(filled, "advice") && !json_get(root, "advice"))
        json_put(root, "advice", json_array());
    json_array_extend(json_get(root, "advice"), json_get(filled, "advice"));
    json_object_set(stage, "stage", json_get(filled, "stage"));
    if (!expand_within(expansion, stage, words, NULL))
        return false;
    JSON_EACH_PAIR(name, word, json_get(stage, "with")) {
        AUTO_FREE char *hint = json_suggest(expansion->taken, name);
        if (!json_object_get(expansion->taken, name))
            return FAIL(expansion->err, E_ARGUMENT_ERROR, "the step %s takes no '%.80s'.%s",
                        json_get_text(stage, "use"), name, hint);
    }
    json_object_del(stage, "with");
    return true;
}

/* `path` is where the stage is in the template, or NULL within a step. */
static bool expand_within(struct expansion *expansion, json_t *stage, const json_t *words,
                          const char *path)
{
    const char *key = json_get(stage, "parallel") ? "parallel" : "stage";
    JSON_EACH(child, json_get(stage, key)) {
        AUTO_FREE char *place =
            path ? xasprintf("%s%s%s[%zu]", path, *path ? "." : "", key, child_index) : NULL;
        /* An alias may stand for this stage elsewhere too. */
        json_array_set_new(json_get(stage, key), child_index, child = json_deep_copy(child));
        if (!json_get(child, "use")) {
            if (!expand_within(expansion, child, words, place))
                return false;
            continue;
        }
        if (place)
            json_object_clear(expansion->taken);
        if (!expand_use(expansion, child, words))
            return place && yaml_locate(expansion->template, place, expansion->err);
    }
    return true;
}

bool runs_steps_expand(const struct yaml *template, const json_t *files, struct error *err)
{
    AUTO_JSON json_t *taken = json_object();
    return expand_within(&(struct expansion){template, files, taken, .err = err}, template->root,
                         NULL, "");
}
