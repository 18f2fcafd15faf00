#include "verify/checkers/mutants.h"

#include "base/fs.h"
#include "base/str.h"
#include "verify/checkers/abc.h"
#include "verify/checkers/cache.h"
#include "verify/checkers/stimulus.h"
#include "verify/logic/miter.h"

#define QUICK_SEC 1
#define THOROUGH_SEC 10
#define SEARCHED_FRAMES 16
/* A check that passes anyway searches over time for only so many survivors. */
#define SEARCHED_IN_PASS 4
#define SHOWN_SURVIVORS 15

static const struct {
    const char *name, *hint;
} REACHES[] = {
    [REACH_NOT_EXCITED] = {"never_excited", "no stimulus excited it"},
    [REACH_NO_OUTPUT] = {"not_propagated", "it was excited, but no stimulus made an output differ"},
    [REACH_UNCHECKED] = {"unchecked", "an output was wrong, and no check noticed"},
    [REACH_ENDLESS] = {"endless", "the test never ended; give it a watchdog that fails"},
};

bool mutants_choose(struct mutants *mutants, const struct dut *design, bool two_state,
                    struct error *err)
{
    static const char *const MODES[] = {"const0", "const1", "inv"};
    const struct check *check = design->bench->check;
    size_t wanted = json_get_integer(check->args, "mutants", 0);
    AUTO_FREE char *key = xasprintf("%s %zu %lld %d", design->folder, wanted,
                                    json_get_integer(check->args, "seed", 0), two_state);
    *mutants = (struct mutants){design, .place = cache_place("mutants", key)};
    check_progress(check, "Making the mutants");
    AUTO_JSON json_t *module = dut_netlist(design, err);
    struct build plain = {module, design->ports, .two_state = two_state};
    if (!module)
        return false;
    mutants->kept = cache_load(mutants->place) ?: mutant_draw(design, &plain, wanted, err);
    if (!mutants->kept || !mutant_build(&mutants->model, plain, mutants->kept, err))
        return false;
    mutants->all = xcalloc(json_array_size(mutants->kept) + 1, sizeof *mutants->all);
    JSON_EACH(facts, mutants->kept)
        mutants->all[mutants->count++] = (struct mutant){
            facts, xasprintf("mutate -mode %s -module %s -cell %s -port %s -portbit %lld",
                             MODES[json_get_integer(facts, "kind", 0)], design->bench->top,
                             json_get_text(facts, "cell"), json_get_text(facts, "port"),
                             json_get_integer(facts, "bit", 0))};
    if (!mutants->count)
        return FAIL(err, E_BACKEND_ERROR, "%s has no logic to mutate.", design->bench->top);
    return fs_exists(mutants->place) || cache_save(mutants->place, json_incref(mutants->kept), err);
}

void mutants_free(struct mutants *mutants)
{
    for (size_t i = 0; i < mutants->count; i++)
        free(mutants->all[i].command);
    free(mutants->all);
    free(mutants->place);
    json_decref(mutants->kept);
    model_free(&mutants->model);
}

static void tally(const struct mutants *mutants, json_int_t count[MUTANT_FATES])
{
    const json_t *waivers = mutants->design->bench->check->context->waivers;
    for (const struct mutant *mutant = mutants->all; mutant < mutants->all + mutants->count;
         mutant++) {
        bool is_waived = json_get(waivers, json_get_text(mutant->facts, "id"));
        count[mutant->fate == MUTANT_SURVIVED && is_waived ? MUTANT_WAIVED : mutant->fate]++;
    }
}

bool mutants_suffice(const struct mutants *mutants)
{
    json_int_t count[MUTANT_FATES] = {0};
    tally(mutants, count);
    double killed = (double)count[MUTANT_KILLED];
    return !count[MUTANT_SURVIVED] ||
           killed / (killed + (double)count[MUTANT_SURVIVED]) >=
               json_get_number(mutants->design->bench->check->args, "min_score", 1);
}

struct proving {
    struct mutants *mutants;
    int seconds;
    size_t searched; /* the mutants from this index on get only the local proof */
    atomic_bool changed;
};

static bool ask_abc(const struct proving *proving, size_t index, bool locally,
                    struct abc_answer *answer, struct error *err)
{
    const struct mutants *mutants = proving->mutants;
    int frames = locally || !mutants->model.circuit.flop_count ? 1 : SEARCHED_FRAMES;
    AUTO_BUF(miter);
    (locally ? miter_write_local : miter_write_sequential)(&miter, &mutants->model.circuit, index);
    return abc_prove_aiger(mutants->design->bench, &miter, frames, proving->seconds, answer, err);
}

static bool prove_locally(struct proving *proving, size_t index, struct error *err)
{
    json_t *facts = proving->mutants->all[index].facts;
    AUTO_ABC_ANSWER(answer);
    if (json_get_integer(facts, "local_effort", 0) >= proving->seconds)
        return true;
    if (!ask_abc(proving, index, true, &answer, err))
        return false;
    json_put(facts, "local_effort",
             json_integer(answer.verdict == VERDICT_FAIL ? THOROUGH_SEC : proving->seconds));
    if (answer.verdict == VERDICT_PASS)
        json_put(facts, "equivalent", json_true());
    proving->changed = true;
    return true;
}

static bool prove_over_time(struct proving *proving, size_t index, struct error *err)
{
    const struct mutants *mutants = proving->mutants;
    json_t *facts = mutants->all[index].facts;
    AUTO_ABC_ANSWER(answer);
    if (json_get(facts, "equivalent") || json_get_integer(facts, "effort", 0) >= proving->seconds)
        return true;
    if (!ask_abc(proving, index, false, &answer, err))
        return false;
    json_put(facts, "effort", json_integer(proving->seconds));
    if (answer.verdict != VERDICT_UNKNOWN)
        json_put(facts, "equivalent", json_boolean(answer.verdict == VERDICT_PASS));
    AUTO_FREE char *stimulus =
        answer.inputs ? stimulus_describe(mutants->design, &mutants->model, index, answer.inputs)
                      : NULL;
    json_put_text(facts, "stimulus", stimulus);
    proving->changed = true;
    return true;
}

static bool needs_proof(const struct mutant *mutant)
{
    return mutant->fate == MUTANT_SURVIVED && !mutant->known_to_differ;
}

static bool prove_one(void *context, size_t index, struct error *err)
{
    struct proving *proving = context;
    const struct mutants *mutants = proving->mutants;
    struct mutant *mutant = &mutants->all[index];
    if (!needs_proof(mutant))
        return true;
    check_progress(mutants->design->bench->check, "Trying to prove that %s changes nothing",
                   json_get_text(mutant->facts, "id"));
    /* Without registers the two proofs are one. */
    bool has_state = mutants->model.circuit.flop_count;
    if ((has_state && !json_get(mutant->facts, "equivalent") &&
         !prove_locally(proving, index, err)) ||
        ((!has_state || index < proving->searched) && !prove_over_time(proving, index, err)))
        return false;
    if (json_get_flag(mutant->facts, "equivalent"))
        mutant->fate = MUTANT_EQUIVALENT;
    return true;
}

/* Whether the score would do if every survivor that may be equivalent were. */
static bool proofs_could_suffice(const struct mutants *mutants)
{
    AUTO_FREE struct mutant *all = xcalloc(mutants->count, sizeof *all);
    for (size_t i = 0; i < mutants->count; i++) {
        all[i] = mutants->all[i];
        if (needs_proof(&all[i]) && !json_get(all[i].facts, "equivalent"))
            all[i].fate = MUTANT_EQUIVALENT;
    }
    return mutants_suffice(&(struct mutants){mutants->design, .all = all, .count = mutants->count});
}

bool mutants_prove_equivalent(struct mutants *mutants, struct error *err)
{
    struct proving proving = {mutants, QUICK_SEC};
    size_t left = mutants_suffice(mutants) ? SEARCHED_IN_PASS : mutants->count;
    while (left && proving.searched < mutants->count)
        left -= needs_proof(&mutants->all[proving.searched++]);
    bool proved = subprocess_parallel(mutants->count, prove_one, &proving, err);
    proving.seconds = THOROUGH_SEC;
    proved = proved && (mutants_suffice(mutants) || !proofs_could_suffice(mutants) ||
                        subprocess_parallel(mutants->count, prove_one, &proving, err));
    return proved &&
           (!proving.changed || cache_save(mutants->place, json_incref(mutants->kept), err));
}

static int compare_sources(const json_t *a, const json_t *b)
{
    return strverscmp(json_get_text(a, "source"), json_get_text(b, "source"));
}

static void add_survivor(struct buf *text, const json_t *survivor)
{
    const char *change = json_get_text(survivor, "change"),
               *signal = json_get_text(survivor, "signal");
    buf_printf(text, "\n  - %s: %s", json_get_text(survivor, "id"), change);
    if (!strstr(change, signal))
        buf_printf(text, ", on the way to %s", signal);
    if (json_get(survivor, "hint"))
        buf_printf(text, ": %s", json_get_text(survivor, "hint"));
    if (json_get(survivor, "output"))
        buf_printf(text, " (%s)", json_get_text(survivor, "output"));
    if (json_get(survivor, "stimulus"))
        buf_printf(text, "\n    %s.", json_get_text(survivor, "stimulus"));
}

static char *list_survivors(const struct bench *bench, const json_t *survivors)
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
            AUTO_FREE char *code = bench_quote(bench, source);
            buf_printf(&text, "\n%s: %s", source, code);
        }
        add_survivor(&text, survivor);
        previous = source;
    }
    return buf_take(&text);
}

static json_t *survivors_of(const struct mutants *mutants)
{
    json_t *survivors = json_array();
    for (const struct mutant *mutant = mutants->all; mutant < mutants->all + mutants->count;
         mutant++) {
        const json_t *facts = mutant->facts;
        AUTO_FREE char *what =
            xasprintf("the mutant at %s in which %s", json_get_text(facts, "source"),
                      json_get_text(facts, "change"));
        if (mutant->fate != MUTANT_SURVIVED ||
            check_is_waived(mutants->design->bench->check, json_get_text(facts, "id"), what))
            continue;
        json_t *survivor = json_make("{ss? ss? ss?}", "reach", REACHES[mutant->reach].name, "hint",
                                     REACHES[mutant->reach].hint, "output", mutant->output);
        json_copy_members(survivor, facts, "id", "source", "signal", "change", NULL);
        if (!mutant->known_to_differ)
            json_copy_members(survivor, facts, "stimulus", NULL);
        json_array_append_new(survivors, survivor);
    }
    json_sort(survivors, compare_sources);
    return survivors;
}

bool mutants_score(const struct mutants *mutants, const char *judges, struct error *err)
{
    struct check *check = mutants->design->bench->check;
    json_int_t count[MUTANT_FATES] = {0};
    tally(mutants, count);
    json_t *survivors = survivors_of(mutants);
    json_put(check->result, "survivors", survivors);
    json_int_t killed = count[MUTANT_KILLED], counted = killed + count[MUTANT_SURVIVED];
    if (!counted)
        return FAIL(err, E_BACKEND_ERROR,
                    "Every mutant is equivalent to the design, or waived. Raise `mutants` in the "
                    "workflow.");
    double score = (double)killed / (double)counted;
    json_object_update_new(check->metrics,
                           json_make("{sf sI sI sI sI sI}",
                                     mutants->unrun ? "mutation_score_at_most" : "mutation_score",
                                     score, "mutants", counted, "killed",
                                     killed - (json_int_t)mutants->unrun, "survived",
                                     count[MUTANT_SURVIVED], "equivalent", count[MUTANT_EQUIVALENT],
                                     "waived", count[MUTANT_WAIVED]));
    AUTO_FREE char *listed = list_survivors(mutants->design->bench, survivors);
    AUTO_FREE char *waived = check_describe_waived(check);
    const char *bound = mutants->unrun ? "at most " : "";
    AUTO_FREE char *summary =
        xasprintf("The %s catch %s%lld of %lld wrong designs: a mutation score of %s%.3g, where %g "
                  "is needed. "
                  "Left out as proven equivalent: %lld.",
                  judges, bound, killed, counted, bound, score,
                  json_get_number(check->args, "min_score", 1), count[MUTANT_EQUIVALENT]);
    if (!mutants->unrun && mutants_suffice(mutants))
        return check_pass(check,
                          "%s Not covered: a mistake that the %s share with the design, as neither "
                          "is compared with the specification.%s%s%s",
                          summary, judges, *listed ? " These survived:" : "", listed, waived);
    return REFUSE(check, "%s Strengthen the %s until they fail on these, which survived:%s%s",
                  summary, judges, listed, waived);
}
