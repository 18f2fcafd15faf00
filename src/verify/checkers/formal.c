/* A proof counts only if it is about the design: each assertion must be reached, must be able to
 * fail when the design is wrong, and together they must catch its mutants. Assertions inside the
 * design, its own or bound there, have a proof of their own, since a mutant has no such text. */
#include "base/str.h"
#include "verify/checkers/assertions.h"
#include "verify/checkers/mutants.h"
#include "verify/checkers/plan.h"
#include "verify/checkers/proof.h"
#include "verify/checkers/sva.h"

/* How many times `depth` the assertions must stay in force, unless the proof is bounded. */
#define LASTING_FACTOR 4
#define MOST_NAMED 10

static bool takes_of_design(const struct check *check, const char *which)
{
    return str_eq(json_get_text(check->args, "design_assertions"), which);
}

static char *places_of(const json_t *entries, bool of_design)
{
    AUTO_JSON json_t *places = assertions_places(entries, of_design);
    return check_some(places, MOST_NAMED);
}

/* What is wrong in the properties is the agent's to repair, and what is wrong in the design is not.
 */
static bool allow_none(const struct check *check, const json_t *entries, const char *complaint,
                       struct error *err)
{
    AUTO_FREE char *in_properties = places_of(entries, false);
    AUTO_FREE char *in_design = places_of(entries, true);
    if (*in_properties)
        return REFUSE(check, "%s: %s", in_properties, complaint);
    return !*in_design || !takes_of_design(check, "all") ||
           FAIL(err, E_BACKEND_ERROR,
                "%s: %s With `design_assertions: active` or `none` the workflow leaves it out.",
                in_design, complaint);
}

/* Adds to `left_out` those of the design's assertions that the workflow lets the proof lack. */
static bool check_none_dropped(const struct assertions *written, const struct proof *proof,
                               json_t *left_out, struct error *err)
{
    AUTO_JSON json_t *missing = assertions_missing(written, buf_text(&proof->rtlil));
    json_array_extend(left_out, missing);
    return allow_none(proof->bench->check, left_out,
                      "An assertion there would be left out of the proof. It must be in a module "
                      "that is instantiated and a branch that is taken, and neither `ifdef nor "
                      "translate_off may hide it.",
                      err);
}

static bool rewrite_design(const struct bench *bench, struct error *err)
{
    AUTO_JSON json_t *files = json_copy(bench->rtl), *unsupported = json_array();
    if (takes_of_design(bench->check, "none"))
        return true;
    if (!bench_add_named(bench, files, err) || !sva_rewrite(bench, files, unsupported, err))
        return false;
    AUTO_FREE char *listed = json_join(unsupported, ".\n");
    return !*listed ||
           FAIL(err, E_BACKEND_ERROR,
                "%s.\nWith `design_assertions: none` the workflow leaves out the design's own.",
                listed);
}

/* Proves what lies inside the design, if anything does, as `inner`. */
static bool prove_inside(struct proof *inner, const struct proof *outer, const json_t *properties,
                         json_t *left_out, struct error *err)
{
    struct check *check = outer->bench->check;
    AUTO_ASSERTIONS(written);
    bool is_plain = true;
    if ((!takes_of_design(check, "none") && !dut_suits_own_reader(outer->design, &is_plain, err)) ||
        !rewrite_design(outer->bench, err) ||
        !assertions_find(&written, outer->bench, properties, err))
        return false;
    AUTO_FREE char *own = places_of(written.found, true);
    if (takes_of_design(check, "none") || (!*own && !json_array_size(written.binds)))
        return allow_none(check, written.binds,
                          "This workflow proves nothing inside the design, so it takes no `bind`. "
                          "Instantiate the module beside the design.",
                          err) &&
               check_none_dropped(&written, outer, left_out, err);
    bool opened =
        !is_plain
            ? proof_open_by_slang(inner, outer->design, properties, err)
            : assertions_bind(&written, left_out, err) &&
                  allow_none(
                      check, left_out,
                      "A `bind` must be written out, with the name of a module as its target and "
                      "no instance.",
                      err) &&
                  proof_open_whole(inner, outer->design, properties, !*own, err);
    return opened && proof_survey(inner, err) && proof_prove(inner, err) &&
           check_none_dropped(&written, inner, left_out, err);
}

static bool check_count(const struct proof *proof)
{
    const struct check *check = proof->bench->check;
    size_t count = json_array_size(proof->assertions);
    size_t least = json_get_integer(check->args, "min_assertions", 1);
    json_put(check->metrics, "assertions", json_integer((json_int_t)count));
    json_put(check->metrics, "assumptions",
             json_integer((json_int_t)json_array_size(proof->assumptions)));
    return count >= least ||
           REFUSE(check,
                  "The properties hold %zu assertions on the design's ports, and this stage needs "
                  "%zu.",
                  count, least);
}

/* Whether an assertion can fail, after `skipped` steps, if the design's outputs may be anything. */
static bool can_ever_fail(const struct proof *proof, const char *flat, long long skipped,
                          bool *can_fail, struct error *err)
{
    AUTO_FREE char *cut = xasprintf("cutpoint t:%s", proof->bench->top);
    return proof_refute(proof, (struct proof_changes){.joined = cut, .flat = flat}, skipped,
                        can_fail, err);
}

static bool check_assertion(void *context, size_t index, struct error *err)
{
    const struct proof *proof = context;
    const struct check *check = proof->bench->check;
    const json_t *assertion = json_array_get(proof->assertions, index);
    const char *source = json_get_text(assertion, "source");
    AUTO_FREE char *alone = proof_isolate(proof, index);
    AUTO_FREE char *denied = xasprintf("%s\nconnect -port hacoo_one A 1'0", alone);
    bool reached = false, can_fail = false;
    if (!proof_refute(proof, (struct proof_changes){.flat = denied}, 0, &reached, err))
        return false;
    if (!reached)
        return REFUSE(check,
                      "The proof is vacuous: the assertion at %s is never reached within %lld "
                      "steps. Loosen its condition or the assumptions.",
                      source, proof_depth(proof));
    return can_ever_fail(proof, alone, 0, &can_fail, err) &&
           (can_fail ||
            REFUSE(check,
                   "The proof is vacuous: the assertion at %s holds whatever the design does. "
                   "Assert something about its outputs, and do not assume it.",
                   source));
}

/* What a counter switches off, or an assumption ends, is true for all time and says nothing. */
static bool check_lasting(const struct proof *proof, struct error *err)
{
    const struct check *check = proof->bench->check;
    long long late = LASTING_FACTOR * proof_depth(proof);
    bool can_fail = json_get_flag(check->args, "bounded");
    return (can_fail || can_ever_fail(proof, NULL, late, &can_fail, err)) &&
           (can_fail ||
            REFUSE(check,
                   "The proof is vacuous after %lld steps: by then no assertion can fail, "
                   "whatever the design does. Let the assertions and the assumptions last.",
                   late));
}

struct trial {
    const struct proof *proof;
    struct mutants *mutants;
};

static bool try_mutant(void *context, size_t index, struct error *err)
{
    const struct trial *trial = context;
    struct mutant *mutant = &trial->mutants->all[index];
    check_progress(trial->proof->bench->check, "Trying mutant %zu of %zu", index + 1,
                   trial->mutants->count);
    if (!proof_refute(trial->proof, (struct proof_changes){.design = mutant->command}, 0,
                      &mutant->known_to_differ, err))
        return false;
    mutant->fate = mutant->known_to_differ ? MUTANT_KILLED : MUTANT_SURVIVED;
    return true;
}

static bool check_strength(struct proof *proof, struct error *err)
{
    AUTO_MUTANTS(mutants);
    return subprocess_parallel(json_array_size(proof->assertions), check_assertion, proof, err) &&
           check_lasting(proof, err) && mutants_choose(&mutants, proof->design, true, err) &&
           subprocess_parallel(mutants.count, try_mutant, &(struct trial){proof, &mutants}, err) &&
           mutants_prove_equivalent(&mutants, err) && mutants_score(&mutants, "properties", err);
}

/* Whether a case that the assumptions leave out would break an assertion. */
static bool rests_on_assumptions(const struct proof *proof, bool *rests, struct error *err)
{
    struct proof_changes unassumed = {.flat = "delete t:$assume"};
    return !json_array_size(proof->assumptions) || proof_refute(proof, unassumed, 0, rests, err);
}

static bool run(struct check *check, struct error *err)
{
    AUTO_BENCH(bench);
    AUTO_DUT(design);
    AUTO_PROOF(proof);
    AUTO_PROOF(inner);
    if (!bench_open(&bench, check, err) || !dut_read(&design, &bench, err))
        return false;
    AUTO_JSON json_t *properties = files_of(check, "properties");
    AUTO_JSON json_t *left_out = json_array();
    if (!properties || !proof_take(&bench, properties, err) ||
        !proof_open(&proof, &design, properties, err) || !proof_survey(&proof, err) ||
        !prove_inside(&inner, &proof, properties, left_out, err) || !check_count(&proof) ||
        !proof_prove(&proof, err) || !check_strength(&proof, err))
        return false;
    const struct proof *widest = inner.is_whole ? &inner : &proof;
    bool rests = false;
    if (!rests_on_assumptions(widest, &rests, err))
        return false;
    json_put(check->metrics, "fails_without_assumptions", json_boolean(rests));
    AUTO_FREE char *extent = json_get_flag(check->args, "bounded")
                                 ? xasprintf("for the first %lld steps only", proof_depth(&proof))
                                 : xstrdup("for all time");
    AUTO_FREE char *assumed = check_some(widest->assumptions, MOST_NAMED);
    AUTO_FREE char *unproven = places_of(left_out, true);
    check_decide(check, VERDICT_PASS, "Assertions proven %s: %zu. Assumed: %s%s%s%s. %s", extent,
                 json_array_size(widest->assertions), *assumed ? assumed : "nothing",
                 rests      ? ". Not covered: the inputs that are assumed away, for some of which "
                              "an assertion is false"
                 : *assumed ? ". Not covered: the inputs that are assumed away"
                            : "",
                 *unproven ? ". Left out of the design's own: " : "", unproven,
                 json_get_text(check->result, "message"));
    return plan_tie(check, properties, err);
}

static bool prepare(struct check *check, struct error *err)
{
    return subprocess_need(check, err, "yosys", "z3", NULL) && bench_prepare(check, err);
}

const struct checker_type formal_checker = {
    "FormalProofChecker",
    BENCH_PARAMS MUTANTS_PARAMS PLAN_PARAMS PROOF_PARAMS
    "properties: {" FILES_SCHEMA ", required: true}\n"
    "properties_top: {" BENCH_NAME ", required: true}\n"
    "design_assertions: {type: string, enum: [all, active, none], "
    "default: all}\n"
    "min_assertions: {type: integer, minimum: 1, default: 1}",
    run,
    .prepare = prepare,
};
