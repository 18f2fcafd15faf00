#include "verify/checkers/abc.h"

#include "base/pattern.h"
#include "base/str.h"

#define ABC(commands) "yosys-abc -c 'read " ABC_MODEL "; " commands "; print_status'"

/* A newer pdr leaves an output undecided if it is the constant 0, which dprove settles at once. */
static const char SCRIPT[] =
    "\"$@\" || exit; cd /tmp\n" ABC("fold; strash; orpos; ifraig; scorr; write " ABC_MODEL
                                    "; pdr") " >log || exit\n"
                                             "grep '^Status = [01] ' log || " ABC("dprove");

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
    return true;
}
