#include "verify/checkers/mutants.h"

#include "base/digest.h"
#include "base/pattern.h"
#include "base/str.h"
#include "verify/checkers/abc.h"

#define PROOF_SEC 10
#define SHOWN_SURVIVORS 15

/* The design's own operators and registers: no instance, whose inside is mutated anyway, and no
 * memory, most of whose ports must stay constant. */
#define MUTABLE_CELLS "t:$* t:$paramod* %d t:$mem* %d"

/* Clocks are inputs like any other, so the proof holds for several clocks and for latches. */
#define WRITE_MITER                                                                           \
    "flatten; design -stash mutant; read_rtlil " DUT_FILE "; flatten\n"                       \
    "rename %1$s hacoo_design; design -copy-from mutant -as hacoo_mutant %1$s\n"              \
    "memory_map; setundef -undriven -zero\n"                                                  \
    "miter -equiv -flatten hacoo_design hacoo_mutant miter; hierarchy -top miter\n"           \
    "clk2fflogic; setundef -zero -init; techmap; setundef -zero; opt -fast -nosdff -nodffe\n" \
    "aigmap; write_aiger -zinit " ABC_MODEL

static const char *option_of(const json_t *words, const char *option)
{
    JSON_EACH(word, words) {
        if (str_eq(json_string_value(word), option))
            return rtlil_word(words, (int)word_index + 1);
    }
    return NULL;
}

static char *describe(const json_t *words, const char *cell_type)
{
    const char *mode = option_of(words, "-mode"), *port = option_of(words, "-port");
    const char *wire = option_of(words, "-wire"), *wire_bit = option_of(words, "-wirebit");
    const char *how = str_eq(mode, "inv")      ? "is inverted"
                      : str_eq(mode, "const0") ? "is stuck at 0"
                      : str_eq(mode, "const1") ? "is stuck at 1"
                                               : "is inverted depending on another bit";
    const char *side = str_eq(port, "Y") || str_eq(port, "Q") ? "result"
                       : str_eq(port, "S")                    ? "condition"
                                                              : "operand";
    if (wire && wire_bit)
        return xasprintf("bit %s of %s, as the %s of `%s`, %s", wire_bit, wire, side, cell_type + 1,
                         how);
    return xasprintf("bit %s of the %s of `%s` %s", option_of(words, "-portbit"), side,
                     cell_type + 1, how);
}

/* A cell that Yosys added has no line of its own, but the signals at its ports have. */
static char *source_of(const json_t *cell, const char *line)
{
    const char *source = json_get_text_or(cell, "source", "");
    AUTO_PATTERN struct pattern *place =
        pattern_compile(" -src ((?:(?! -src ).)+:[1-9]\\d*)\\.", NULL);
    if (*source || !pattern_match(place, line, strlen(line)))
        return xstrdup(*source ? source : "the design");
    return pattern_group(place, 1);
}

static bool add_mutant(struct mutants *mutants, const char *line, struct error *err)
{
    const char *sources = strstr(line, " -src ");
    AUTO_FREE char *command = sources ? xstrndup(line, sources - line) : xstrdup(line);
    AUTO_JSON json_t *words = rtlil_words(command);
    AUTO_FREE char *key =
        xasprintf("%s %s", option_of(words, "-module"), option_of(words, "-cell"));
    const json_t *cell = json_get(mutants->design->cells, key);
    if (!cell || !option_of(words, "-port"))
        return FAIL(err, E_VERSION_UNSUPPORTED, "Yosys lists a mutant that hacoo cannot read: %s",
                    line);
    /* What a changed clock does depends on the simulator's order of events. */
    if (str_eq(option_of(words, "-port"), "CLK"))
        return true;
    mutants->all[mutants->count++] = (struct mutant){TAKE(command), source_of(cell, line),
                                                     describe(words, json_get_text(cell, "type"))};
    return true;
}

static int compare_hashes(const json_t *a, const json_t *b)
{
    return strcmp(digest_of_text(json_string_value(a)).hex,
                  digest_of_text(json_string_value(b)).hex);
}

bool mutants_choose(struct mutants *mutants, const struct dut *design, struct error *err)
{
    const json_t *args = design->bench->check->args;
    size_t wanted = json_get_integer(args, "mutants", 0);
    *mutants = (struct mutants){design, xcalloc(wanted + 1, sizeof(struct mutant))};
    /* Some to spare, for those that are dropped. Yosys takes a seed of 0 for none. */
    AUTO_FREE char *script =
        xasprintf("mutate -list %zu -seed %lld -o " BENCH_OUTPUT "/list %s",
                  wanted + wanted / 4 + 4, json_get_integer(args, "seed", 0) + 1, MUTABLE_CELLS);
    AUTO_FREE char *folder = dut_run(design, script, err);
    AUTO_BUF(list);
    if (!folder || !bench_read(folder, "list", &list, err))
        return false;
    AUTO_JSON json_t *lines = files_split_lines(buf_text(&list));
    json_sort(lines, compare_hashes);
    JSON_EACH(line, lines) {
        if (mutants->count < wanted && !add_mutant(mutants, json_string_value(line), err))
            return false;
    }
    return mutants->count ||
           FAIL(err, E_BACKEND_ERROR, "%s has no logic to mutate.", design->bench->top);
}

void mutants_free(struct mutants *mutants)
{
    for (size_t i = 0; i < mutants->count; i++) {
        free(mutants->all[i].command);
        free(mutants->all[i].source);
        free(mutants->all[i].change);
    }
    free(mutants->all);
}

static bool prove_one(void *context, size_t index, struct error *err)
{
    const struct mutants *mutants = context;
    const struct bench *bench = mutants->design->bench;
    struct mutant *mutant = &mutants->all[index];
    if (mutant->known_to_differ)
        return true;
    AUTO_FREE char *miter = xasprintf(WRITE_MITER, bench->top);
    AUTO_FREE char *script = xasprintf("%s\n%s", mutant->command, miter);
    AUTO_SPEC(spec) = dut_spec(mutants->design, script, NULL, err);
    if (!spec)
        return false;
    limits_lower(&spec->limits, LIMIT_TIMEOUT_SEC, PROOF_SEC);
    struct abc_answer answer;
    if (!abc_prove(bench->check, spec, &answer, err))
        return false;
    if (answer.verdict == VERDICT_PASS)
        mutant->fate = MUTANT_EQUIVALENT;
    else if (answer.verdict == VERDICT_UNKNOWN)
        mutant->hint = "it could be proven neither equivalent nor different";
    return true;
}

bool mutants_prove_equivalent(struct mutants *mutants, struct error *err)
{
    return subprocess_parallel(mutants->count, prove_one, mutants, err);
}

static int compare_sources(const json_t *a, const json_t *b)
{
    return strverscmp(json_get_text(a, "source"), json_get_text(b, "source"));
}

static char *quote_source(const struct check *check, const char *source)
{
    const char *colon = strrchr(source, ':');
    AUTO_FREE char *path = xstrndup(source, colon ? colon - source : 0);
    AUTO_BUF(text);
    AUTO_JSON json_t *lines = colon && files_read(check->context, path, &text, NULL)
                                  ? files_split_lines(buf_text(&text))
                                  : NULL;
    const char *line =
        lines ? json_string_value(json_array_get(lines, strtoul(colon + 1, NULL, 10) - 1)) : NULL;
    return xasprintf("%.120s", line ? line + strspn(line, " \t") : "");
}

static char *list_survivors(const struct check *check, const json_t *survivors)
{
    AUTO_BUF(text);
    const char *previous = NULL;
    JSON_EACH(survivor, survivors) {
        if (survivor_index == SHOWN_SURVIVORS) {
            buf_printf(&text, "\nand %zu more", json_array_size(survivors) - SHOWN_SURVIVORS);
            break;
        }
        const char *source = json_get_text(survivor, "source");
        if (!str_eq(source, previous)) {
            AUTO_FREE char *code = quote_source(check, source);
            buf_printf(&text, "\n%s: %s", source, code);
        }
        const char *hint = json_get_text(survivor, "hint");
        buf_printf(&text, "\n  - %s%s%s", json_get_text(survivor, "change"), hint ? ": " : "",
                   hint ? hint : "");
        previous = source;
    }
    return buf_take(&text);
}

bool mutants_score(const struct mutants *mutants, const char *judges, struct error *err)
{
    struct check *check = mutants->design->bench->check;
    json_int_t count[3] = {0};
    json_t *survivors = json_array();
    for (const struct mutant *mutant = mutants->all; mutant < mutants->all + mutants->count;
         mutant++) {
        count[mutant->fate]++;
        if (mutant->fate == MUTANT_SURVIVED)
            json_array_append_new(survivors,
                                  json_make("{so so ss?}", "source", json_from_text(mutant->source),
                                            "change", json_from_text(mutant->change), "hint",
                                            mutant->hint));
    }
    json_sort(survivors, compare_sources);
    json_put(check->result, "survivors", survivors);
    json_int_t killed = count[MUTANT_KILLED], counted = killed + count[MUTANT_SURVIVED];
    if (!counted)
        return FAIL(err, E_BACKEND_ERROR,
                    "Every mutant is equivalent to the design. Raise `mutants` in the workflow.");
    double score = (double)killed / (double)counted;
    double least = json_get_number(check->args, "min_score", 1);
    json_object_update_new(check->metrics,
                           json_make("{sf sI sI sI sI}", "mutation_score", score, "mutants",
                                     counted, "killed", killed, "survived", count[MUTANT_SURVIVED],
                                     "equivalent", count[MUTANT_EQUIVALENT]));
    AUTO_FREE char *listed = list_survivors(check, survivors);
    AUTO_FREE char *summary = xasprintf(
        "The %s catch %lld of %lld wrong designs: a mutation score of %.3g, where %g is needed. "
        "Left out as proven equivalent: %lld.",
        judges, killed, counted, score, least, count[MUTANT_EQUIVALENT]);
    if (score >= least)
        return check_pass(check,
                          "%s Not covered: a mistake that the %s share with the design, as neither "
                          "is compared with the specification.%s%s",
                          summary, judges, *listed ? " These survived:" : "", listed);
    return REFUSE(check, "%s Strengthen the %s until they fail on these, which survived:%s",
                  summary, judges, listed);
}
