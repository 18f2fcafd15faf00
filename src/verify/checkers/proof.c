#include "verify/checkers/proof.h"

#include "base/str.h"
#include "verify/checkers/abc.h"
#include "verify/checkers/sva.h"
#include "verify/checkers/trace.h"

/* The agent's text is elaborated in a subprocess of its own, so no later subprocess runs anything
 * of it. */
#define PROPERTIES "/hacoo/properties"
#define CANNOT_READ_INSIDE                                                                       \
    "Yosys cannot read the assertions inside the design. `design_assertions: none` leaves them " \
    "out."
#define MOST_TRACES 10

static const char FLATTEN[] = DUT_FLATTEN "; memory -nomap; memory_map; opt_clean";

static struct sandbox_spec *reader_spec(struct proof *proof, const struct dut *design,
                                        const json_t *files, const char *before, const char *after,
                                        struct error *err)
{
    struct bench *bench = design->bench;
    proof->bench = bench;
    proof->design = design;
    proof->harness = json_get_text(bench->check->args, "properties_top");
    proof->folder = bench_new_folder(bench, err);
    struct sandbox_spec *spec =
        proof->folder ? bench_spec(bench, "yosys", proof->folder, err) : NULL;
    if (!spec)
        return NULL;
    AUTO_FREE char *script =
        xasprintf("%shierarchy -top %s; proc -noopt; delete t:$print; " DUT_LET_FLATTEN
                  "; %swrite_rtlil " BENCH_OUTPUT "/properties.il",
                  before, proof->harness, after);
    json_add_words(spec->argv, "-p", script, NULL);
    dut_add_sources(spec, bench, files, proof->is_whole ? "-formal -defer" : "-formal");
    return spec;
}

bool proof_take(struct bench *bench, const json_t *properties, struct error *err)
{
    if (!bench_take(bench, properties, err))
        return false;
    /* Those beside them count only if one of them includes them. */
    AUTO_JSON json_t *files = json_copy((json_t *)properties), *unsupported = json_array();
    if (!bench_add_named(bench, files, err) || !sva_rewrite(bench, files, unsupported, err))
        return false;
    AUTO_FREE char *listed = json_join(unsupported, ".\n");
    return !*listed ||
           REFUSE(
               bench->check,
               "%s.\nWrite it with |->, |=>, ##n, ##[m:n] and [*n], or with registers of your own.",
               listed);
}

bool proof_open(struct proof *proof, const struct dut *design, const json_t *properties,
                struct error *err)
{
    AUTO_FREE char *drop_ports = xasprintf("delete =%s; ", design->bench->top);
    AUTO_SPEC(spec) = reader_spec(proof, design, properties,
                                  "read_verilog -lib " BENCH_OUTPUT "/ports.v; ", drop_ports, err);
    AUTO_BUF(ports);
    dut_add_header(&ports, design);
    buf_puts(&ports, "endmodule\n");
    return spec && bench_write(proof->folder, "ports.v", ports.data, err) &&
           subprocess_must_accept(proof->bench->check, spec, "Yosys cannot read the properties.",
                                  err) &&
           bench_read(proof->folder, "properties.il", &proof->rtlil, err);
}

bool proof_open_by_slang(struct proof *proof, const struct dut *design, const json_t *properties,
                         struct error *err)
{
    struct bench *bench = design->bench;
    *proof = (struct proof){bench, design, json_get_text(bench->check->args, "properties_top"),
                            bench_new_folder(bench, err), .is_whole = true};
    AUTO_JSON json_t *files = json_copy(bench->rtl);
    json_array_extend(files, (json_t *)properties);
    AUTO_SPEC(spec) = proof->folder ? bench_spec(bench, "yosys", proof->folder, err) : NULL;
    AUTO_FREE char *reader =
        spec ? dut_slang_command(spec, bench, files, proof->harness, err) : NULL;
    if (!reader)
        return false;
    AUTO_FREE char *script = xasprintf(
        "%s --no-synthesis-define -DFORMAL; proc -noopt; delete t:$print; write_rtlil " BENCH_OUTPUT
        "/properties.il",
        reader);
    json_add_words(spec->argv, "-p", script, NULL);
    subprocess_wrap(
        spec, "\"$@\" >/tmp/log 2>&1 || { grep -a -m 4 -A 2 -i 'error: ' /tmp/log; exit 1; }");
    return subprocess_must_succeed(bench->check, spec, CANNOT_READ_INSIDE, err) &&
           bench_read(proof->folder, "properties.il", &proof->rtlil, err);
}

bool proof_open_whole(struct proof *proof, const struct dut *design, const json_t *properties,
                      bool blames_work, struct error *err)
{
    const struct bench *bench = design->bench;
    AUTO_JSON json_t *files = json_copy(bench->rtl);
    json_array_extend(files, (json_t *)properties);
    AUTO_BUF(parameters);
    JSON_EACH_PAIR(name, value, json_get(bench->check->args, "parameters"))
        buf_printf(&parameters, "chparam -set %s 32'sd%u %s; ", name,
                   (unsigned)json_integer_value(value), bench->top);
    proof->is_whole = true;
    AUTO_SPEC(spec) = reader_spec(proof, design, files, buf_text(&parameters), "", err);
    return spec &&
           (blames_work ? subprocess_must_accept
                        : subprocess_must_succeed)(bench->check, spec, CANNOT_READ_INSIDE, err) &&
           bench_read(proof->folder, "properties.il", &proof->rtlil, err);
}

void proof_free(struct proof *proof)
{
    free(proof->folder);
    buf_free(&proof->rtlil);
    json_decref(proof->assertions);
    json_decref(proof->assumptions);
    json_decref(proof->clocks);
}

long long proof_depth(const struct proof *proof)
{
    return json_get_integer(proof->bench->check->args, "depth", 0);
}

/* Yosys joins the design to the properties, and runs `rest` on the hierarchy. */
static struct sandbox_spec *joined_spec(const struct proof *proof, const char *before,
                                        const char *rest, const char *output, struct error *err)
{
    AUTO_BUF(script);
    buf_printf(&script, "logger -werror Resizing\n%s\nread_rtlil " PROPERTIES "/properties.il\n",
               proof->is_whole ? "design -reset" : before);
    JSON_EACH_PAIR(name, value, proof->is_whole ? NULL : proof->design->parameters)
        buf_printf(&script, "setparam -unset %s t:%s\n", name, proof->bench->top);
    buf_printf(&script, "hierarchy -check -top %s\n%s", proof->harness, rest);
    struct sandbox_spec *spec = dut_spec(proof->design, script.data, output, err);
    if (spec)
        bench_show(spec, proof->folder, PROPERTIES);
    return spec;
}

/* The same down to a flat model, on which it runs `last`. A newer Yosys holds each property as a
 * $check cell, which both ways of modelling clocks turn into $assert, $assume or $cover. */
static struct sandbox_spec *model_spec(const struct proof *proof, struct proof_changes changes,
                                       const char *last, const char *output, struct error *err)
{
    AUTO_FREE char *rest =
        xasprintf("%s\n%s\n%s; delete t:$print; dffunmap; setundef -undriven -anyseq\n%s\n%s",
                  changes.joined ?: "", FLATTEN,
                  json_object_size(proof->clocks) > 1 ? "clk2fflogic" : "async2sync",
                  changes.flat ?: "", last);
    return joined_spec(proof, changes.design ?: "", rest, output, err);
}

struct survey {
    struct proof *proof;
    json_t *others; /* the sources of properties of any other kind */
    bool falling;
};

static void note(void *context, const struct rtlil_statement *statement)
{
    struct survey *survey = context;
    struct proof *proof = survey->proof;
    const json_t *words = statement->words;
    const char *second = rtlil_word(words, 1);
    if (str_eq(statement->property, "assert")) {
        json_array_append_new(proof->assertions,
                              json_make("{ss so}", "cell", statement->cell, "source",
                                        json_from_text(statement->source)));
    } else if (str_eq(statement->property, "assume")) {
        json_array_append_new(proof->assumptions, json_from_text(statement->source));
    } else if (str_eq(statement->property, "cover")) {
        proof->covers += !proof->is_whole;
    } else if (statement->property) {
        json_array_append_new(survey->others, json_from_text(statement->source));
    } else if (str_eq(second, "\\CLK_POLARITY") || str_eq(second, "\\TRG_POLARITY")) {
        survey->falling = str_ends(rtlil_word(words, -1), "0");
    } else if ((str_eq(second, "\\CLK") || str_eq(second, "\\TRG")) &&
               !str_eq(rtlil_word(words, 3), "}")) {
        AUTO_FREE char *connection = json_join(words, " ");
        AUTO_FREE char *edge =
            xasprintf("%d%s", survey->falling, strstr(connection, second) + strlen(second));
        json_put(proof->clocks, edge, json_true());
    }
}

bool proof_survey(struct proof *proof, struct error *err)
{
    const struct check *check = proof->bench->check;
    proof->assertions = json_array();
    proof->assumptions = json_array();
    proof->clocks = json_object();
    AUTO_FREE char *output = bench_new_folder(proof->bench, err);
    AUTO_FREE char *rules = proof->is_whole
                                ? xstrdup("logger -werror \"multiple conflicting drivers\"\ncheck")
                                : xasprintf("select -assert-any t:%s\ncheck -assert %s",
                                            proof->bench->top, proof->harness);
    AUTO_FREE char *script =
        xasprintf("%s\n%s; write_rtlil " BENCH_OUTPUT "/joined.il", rules, FLATTEN);
    AUTO_SPEC(spec) = output ? joined_spec(proof, "", script, output, err) : NULL;
    AUTO_BUF(text);
    if (!spec ||
        !subprocess_must_accept(
            check, spec,
            "The properties must instantiate the design, use only its ports, and "
            "drive each signal exactly once. Yosys finds that they do not.",
            err) ||
        !bench_read(output, "joined.il", &text, err))
        return false;
    AUTO_JSON json_t *others = json_array();
    rtlil_walk(buf_text(&text), note, &(struct survey){proof, others});
    AUTO_FREE char *places = check_some(others, 10);
    return !json_array_size(others) ||
           REFUSE(check,
                  "%s: That something happens eventually cannot be proven or assumed. Give it a "
                  "number of cycles.",
                  places);
}

/* Sets `objection` to what z3 says, for the caller to free, unless it finds that all is well. */
static bool solve(const struct proof *proof, const char *model, const char *mode, char **objection,
                  struct error *err)
{
    const struct check *check = proof->bench->check;
    AUTO_SPEC(solver) = subprocess_spec(check, "z3", "z3", err);
    AUTO_SPEC(spec) = solver ? bench_spec(proof->bench, "yosys", NULL, err) : NULL;
    if (!spec)
        return false;
    AUTO_FREE char *depth = xasprintf("%lld", proof_depth(proof));
    subprocess_switch_program(spec, "yosys-smtbmc");
    subprocess_include(spec, solver);
    bench_show(spec, model, BENCH_INPUT);
    /* z3 is far quicker without uninterpreted functions. */
    json_add_words(spec->argv, "-s", "z3", "--unroll", "--noprogress", mode, "-t", depth,
                   BENCH_INPUT "/model.smt2", NULL);
    subprocess_wrap(spec,
                    "\"$@\" >/tmp/log 2>&1; status=$?; "
                    "grep -Ev ' (Checking|Trying|Solver:)' /tmp/log | sed 's/^## *[0-9:]* *//'; "
                    "exit $status");
    AUTO_SUBPROCESS(subprocess);
    if (!subprocess_run(check, spec, &subprocess, err))
        return false;
    const char *said = buf_text(&subprocess.output);
    if (subprocess.exit_code == 0 && str_ends(said, "Status: PASSED\n"))
        return true;
    AUTO_FREE char *ending = subprocess_describe(&subprocess);
    if (!str_ends(said, "Status: FAILED\n") && !str_ends(said, "Status: PREUNSAT\n"))
        return FAIL(err, subprocess.stopped ? E_TIMEOUT : E_BACKEND_ERROR, "z3 gave no answer. %s",
                    ending);
    *objection = TAKE(ending);
    return true;
}

char *proof_isolate(const struct proof *proof, size_t assertion)
{
    return xasprintf("cd %s\nrename %s hacoo_one; delete t:$assert c:hacoo_one %%d", proof->harness,
                     json_get_text(json_array_get(proof->assertions, assertion), "cell"));
}

struct search {
    const struct proof *proof;
    long long steps;
    char **traces; /* of each assertion; NULL if it holds */
};

static bool search_one(void *context, size_t index, struct error *err)
{
    const struct search *search = context;
    const struct check *check = search->proof->bench->check;
    AUTO_FREE char *alone = proof_isolate(search->proof, index);
    AUTO_FREE char *solver =
        xasprintf("delete t:$cover\ntee -o /tmp/trace sat -tempinduct-baseonly -maxsteps %lld "
                  "-prove-asserts -set-assumes -show-public",
                  search->steps);
    AUTO_SPEC(spec) =
        model_spec(search->proof, (struct proof_changes){.flat = alone}, solver, NULL, err);
    AUTO_SUBPROCESS(subprocess);
    if (!spec)
        return false;
    subprocess_wrap(spec, "\"$@\" >/dev/null 2>&1 && " TRACE_FILTER " /tmp/trace");
    if (!subprocess_run(check, spec, &subprocess, err))
        return false;
    if (subprocess.exit_code == 0 && subprocess.output.length)
        search->traces[index] = trace_describe(subprocess.output.data);
    return true;
}

char *proof_counterexamples(const struct proof *proof, long long steps, struct error *err)
{
    size_t count = json_array_size(proof->assertions), shown = 0;
    AUTO_FREE char **traces = xcalloc(count + 1, sizeof *traces);
    check_progress(proof->bench->check, "Looking for a run that breaks each assertion");
    bool searched =
        subprocess_parallel(count, search_one, &(struct search){proof, steps, traces}, err);
    AUTO_BUF(text);
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *trace = traces[i];
        const char *source = json_get_text(json_array_get(proof->assertions, i), "source");
        AUTO_FREE char *code = trace ? bench_quote(proof->bench, source) : NULL;
        if (trace)
            buf_printf(&text, "\n%s is false: %s%s", source, code,
                       shown++ < MOST_TRACES ? trace : "");
    }
    return searched ? buf_take(&text) : NULL;
}

static bool prove_first_steps(const struct proof *proof, const char *model, struct error *err)
{
    const struct check *check = proof->bench->check;
    AUTO_FREE char *objection = NULL;
    check_progress(check, "Proving the first %lld steps", proof_depth(proof));
    if (!solve(proof, model, "--presat", &objection, err))
        return false;
    if (!objection)
        return true;
    AUTO_FREE char *runs = proof_counterexamples(proof, proof_depth(proof), err);
    if (runs && *runs)
        return REFUSE(check, "An assertion is false on the design. " TRACE_LEGEND "%s", runs);
    return runs &&
           REFUSE(check,
                  "An assertion is false on the design, or the assumptions cannot all hold. %s",
                  objection);
}

/* Induction fails on state that the ports do not show, of which the agent can assert nothing. ABC
 * finds the missing invariant itself. */
static bool prove_for_all_time(const struct proof *proof, const char *model, struct error *err)
{
    const struct check *check = proof->bench->check;
    AUTO_FREE char *objection = NULL;
    if (!solve(proof, model, "-i", &objection, err) && err->code != E_TIMEOUT)
        return false;
    if (!objection && !err->code)
        return true;
    error_clear(err);
    AUTO_SPEC(spec) =
        model_spec(proof, (struct proof_changes){0},
                   "delete t:$cover; delete -output; techmap; setundef -anyseq; aigmap; opt_clean\n"
                   "write_aiger -I -B -zinit " ABC_MODEL,
                   NULL, err);
    AUTO_ABC_ANSWER(answer);
    if (!spec || !abc_prove(check, spec, &answer, err))
        return false;
    if (answer.verdict == VERDICT_FAIL) {
        AUTO_FREE char *runs = proof_counterexamples(proof, answer.step + 1, err);
        return runs && REFUSE(check,
                              "An assertion holds for %lld steps, but is false on the design at "
                              "step %ld. " TRACE_LEGEND "%s",
                              proof_depth(proof), answer.step, runs);
    }
    return answer.verdict == VERDICT_PASS ||
           REFUSE(check,
                  "The assertions hold for the first cycles, but neither induction nor ABC can "
                  "show that they always do. Add assertions that rule out the states that cannot "
                  "be reached.");
}

static bool reach_covers(const struct proof *proof, const char *model, struct error *err)
{
    AUTO_FREE char *objection = NULL;
    return solve(proof, model, "-c", &objection, err) &&
           (!objection ||
            REFUSE(proof->bench->check, "A cover statement cannot be reached. %s", objection));
}

bool proof_prove(const struct proof *proof, struct error *err)
{
    const struct check *check = proof->bench->check;
    AUTO_FREE char *model = bench_new_folder(proof->bench, err);
    AUTO_FREE char *write =
        xasprintf("select -assert-count %zu t:$assert\nwrite_smt2 " BENCH_OUTPUT "/model.smt2",
                  json_array_size(proof->assertions));
    AUTO_SPEC(spec) =
        model ? model_spec(proof, (struct proof_changes){0}, write, model, err) : NULL;
    return spec && subprocess_must_accept(check, spec, "Yosys cannot model the properties.", err) &&
           prove_first_steps(proof, model, err) &&
           (json_get_flag(check->args, "bounded") || prove_for_all_time(proof, model, err)) &&
           (!proof->covers || reach_covers(proof, model, err));
}

bool proof_refute(const struct proof *proof, struct proof_changes changes, long long skipped,
                  bool *refuted, struct error *err)
{
    AUTO_FREE char *search = xasprintf("delete t:$cover; opt_clean\nsat -seq %lld -prove-skip "
                                       "%lld -prove-asserts -set-assumes -falsify",
                                       skipped + proof_depth(proof), skipped);
    AUTO_SPEC(spec) = model_spec(proof, changes, search, NULL, err);
    AUTO_SUBPROCESS(subprocess);
    if (!spec || !subprocess_run(proof->bench->check, spec, &subprocess, err))
        return false;
    *refuted = subprocess.exit_code == 0;
    if (*refuted ||
        strstr(buf_text(&subprocess.output), "Called with -falsify and proof did succeed"))
        return true;
    AUTO_FREE char *ending = subprocess_describe(&subprocess);
    return FAIL(err, E_BACKEND_ERROR, "Yosys could not tell whether the proof is vacuous. %s",
                ending);
}
