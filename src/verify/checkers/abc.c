#include "verify/checkers/abc.h"

#include "base/fs.h"
#include "base/pattern.h"
#include "base/str.h"

#define INPUTS "Inputs:"

/* A short search finds most counterexamples before any costly simplifying. A newer pdr leaves an
 * output undecided if it is the constant 0, which dprove settles at once. The first line of a
 * counterexample has the registers. */
static const char SCRIPT[] =
    "\"$@\" || exit; cd /tmp; ulimit -c 0; [ -z \"$CPU_SEC\" ] || ulimit -t \"$CPU_SEC\"\n"
    "decides() {\n"
    "  yosys-abc -c \"read " ABC_MODEL "; $1; print_status; write_cex -a cex\" >log ||\n"
    "    { [ $? -gt 128 ] && echo 'Status = -1 '; exit; }\n"
    "  grep -q '^Status = [01] ' log\n"
    "}\n"
    "{ [ -n \"$FRAMES\" ] && decides \"bmc3 -C 500 -F $FRAMES\"; } ||\n"
    "  decides 'fold; strash; orpos; ifraig; scorr; write " ABC_MODEL "; pdr' || decides dprove\n"
    "grep '^Status = ' log || { cat log; exit 1; }\n"
    "[ ! -e cex ] || sed '1s/.*/" INPUTS "/' cex";

void abc_answer_free(struct abc_answer *answer)
{
    free(answer->inputs);
}

bool abc_prove(const struct check *check, struct sandbox_spec *spec, struct abc_answer *answer,
               struct error *err)
{
    *answer = (struct abc_answer){VERDICT_UNKNOWN};
    subprocess_wrap(spec, SCRIPT);
    AUTO_SUBPROCESS(subprocess);
    if (!subprocess_run(check, spec, &subprocess, err))
        return false;
    if (subprocess.stopped && !str_eq(subprocess.stopped, "signal"))
        return true;
    AUTO_PATTERN struct pattern *line =
        pattern_compile("(?m)^Status = (-1|0|1) (?:.* Frame = +(\\d+))?", NULL);
    if (subprocess.exit_code != 0 ||
        !pattern_match(line, buf_text(&subprocess.output), subprocess.output.length)) {
        AUTO_FREE char *ending = subprocess_describe(&subprocess);
        return FAIL(err, E_BACKEND_ERROR, "Yosys and ABC gave no answer. %s", ending);
    }
    AUTO_FREE char *status = pattern_group(line, 1), *frame = pattern_group(line, 2);
    answer->verdict = str_eq(status, "1")   ? VERDICT_PASS
                      : str_eq(status, "0") ? VERDICT_FAIL
                                            : VERDICT_UNKNOWN;
    answer->step = frame ? strtol(frame, NULL, 10) : 0;
    const char *inputs = strstr(buf_text(&subprocess.output), INPUTS "\n");
    answer->inputs = inputs ? xstrdup(inputs + strlen(INPUTS "\n")) : NULL;
    return true;
}

bool abc_prove_aiger(const struct bench *bench, const struct buf *aiger, int frames, int seconds,
                     struct abc_answer *answer, struct error *err)
{
    AUTO_FREE char *folder = bench_new_folder(bench, err);
    AUTO_SPEC(spec) = folder ? bench_spec(bench, "yosys", NULL, err) : NULL;
    if (!spec || !bench_write_bytes(folder, "model.aig", aiger->data, aiger->length, err))
        return false;
    bench_show(spec, folder, BENCH_INPUT);
    subprocess_switch_program(spec, "cp");
    json_add_words(spec->argv, BENCH_INPUT "/model.aig", ABC_MODEL, NULL);
    json_put(spec->env, "FRAMES", json_format("%d", frames));
    json_put(spec->env, "CPU_SEC", json_format("%d", seconds));
    bool answered = abc_prove(bench->check, spec, answer, err);
    fs_remove_tree(folder);
    return answered;
}
