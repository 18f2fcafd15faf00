/* The runner's process. It opens no file: the server hands it a spec as one line of JSON, and
 * answers each line that it sends back with a line end, once that is stored. */
#include "flow/flow.h"

#include "base/fs.h"
#include "flow/expression.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static atomic_bool cancelled;
static FILE *from_server;

static void note_cancel(UNUSED int signal)
{
    cancelled = true;
}

bool flow_is_cancelled(void)
{
    return cancelled;
}

struct client *flow_client(const struct flow *flow)
{
    return client_new_for("flow", json_get_text(flow->run_spec, "address"),
                          json_get_text(flow->run_spec, "token"));
}

/* Without its server a runner leaves, for the next one starts another. */
void flow_tell(struct flow *flow, json_t *message)
{
    AUTO_BUF(line);
    json_write(&line, message);
    json_decref(message);
    buf_putc(&line, '\n');
    pthread_mutex_lock(&flow->lock);
    if (!fs_write_all(fileno(from_server), line.data, line.length) || fgetc(from_server) != '\n')
        _exit(EXIT_FAILURE);
    pthread_mutex_unlock(&flow->lock);
}

void flow_report(struct flow *flow, json_t *record, json_t *result)
{
    flow_tell(flow, json_make("{sO sO*}", "record", record, "result", result));
}

static void add_findings(json_t *ending, const struct flow *flow)
{
    AUTO_JSON json_t *findings =
        expression_fill(json_get(flow->template.root, "findings"), flow->names, NULL);
    json_drop_nulls(findings);
    if (json_object_size(findings))
        json_object_set(ending, "findings", findings);
    json_t *next = json_array();
    JSON_EACH(advice, json_get(flow->template.root, "advice")) {
        AUTO_JSON json_t *holds =
            expression_value(json_get_text(advice, "when"), flow->names, NULL);
        if (expression_is_true(holds))
            json_array_append_new(next,
                                  expression_fill(json_get(advice, "text"), flow->names, NULL));
    }
    json_put(ending, "next", next);
}

static json_t *ending_of(struct flow *flow, struct outcome outcome)
{
    bool is_cancelled = outcome.stopped && cancelled;
    enum verdict verdict = outcome.judged ? outcome.verdict : VERDICT_UNKNOWN;
    if (outcome.stopped)
        verdict = verdict_worse(verdict, VERDICT_UNKNOWN);
    json_t *ending = json_make("{ss ss sO}", "status",
                               is_cancelled      ? "cancelled"
                               : outcome.stopped ? "failed"
                                                 : "success",
                               "verdict", verdict_name(verdict), "not_run", flow->not_run);
    json_put(ending, "judged",
             json_boolean(outcome.judged || outcome.stopped || json_array_size(flow->not_run)));
    AUTO_JSON json_t *metrics =
        expression_fill(json_get(flow->template.root, "metrics"), flow->names, NULL);
    if (json_is_object(metrics))
        json_object_set(ending, "metrics", metrics);
    json_object_set_new(ending, "figures",
                        expression_fill(json_get(flow->template.root, "table"), flow->names, NULL));
    if (flow->slots)
        add_findings(ending, flow);
    if (flow->err.code) {
        json_put_text(ending, "error", flow->err.message);
        json_put_text(ending, "error_code", error_code_name(flow->err.code));
    }
    return ending;
}

/* A run that is taken up again holds some of its instances already. */
static bool check_quota(struct flow *flow, size_t demand)
{
    json_int_t room = json_get_integer(flow->run_spec, "instance_room", 0);
    return (json_int_t)demand <= room || json_object_size(json_get(flow->run_spec, "stages")) ||
           FAIL(&flow->err, E_QUOTA_EXCEEDED,
                "the flow needs %zu instances at once, and your quota leaves %lld; release some "
                "with api_release_instance, or raise HACOO_MAX_INSTANCES_PER_USER",
                demand, room);
}

/* Raw script writes where the tool stands, and a branch stands in the folder of the whole sweep. */
static bool may_share(const json_t *run_spec)
{
    AUTO_FREE char *text = json_get(run_spec, "sweep") ? json_text(run_spec) : NULL;
    return text && !strstr(text, "api_eval");
}

static void run(struct flow *flow)
{
    AUTO_CLIENT struct client *client = flow_client(flow);
    AUTO_JSON json_t *enabled = json_array();
    AUTO_FREE char *where = NULL;
    json_t *params = json_get(flow->run_spec, "params");
    AUTO_JSON json_t *shown =
        flow_choose_defaults(flow->template.root, params, client, &where, &flow->err);
    json_object_update(flow->names, params);
    json_object_update_missing(shown, json_get(flow->run_spec, "given_params"));
    bool is_sound = shown && flow_check(flow->template.root, params, client, enabled, flow->names,
                                        &where, &flow->err);
    if (where)
        yaml_locate(&flow->template, where, &flow->err);
    size_t demand = is_sound ? flow_demand(flow->template.root, params) : 0;
    flow_tell(flow, json_make("{s{sO sO* sI}}", "run", "enabled_agents", enabled, "params", shown,
                              "instances_needed", (json_int_t)demand));
    is_sound = is_sound && check_quota(flow, demand);
    if (is_sound)
        flow_open_slots(flow);
    struct outcome outcome = is_sound ? flow_walk((struct position){flow, client, ""},
                                                  json_get(flow->template.root, "stage"))
                                      : (struct outcome){.stopped = true};
    flow_tell(flow, json_make("{so}", "ending", ending_of(flow, outcome)));
}

int flow_runner_main(int link)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGTERM, note_cancel);
    signal(SIGPIPE, SIG_IGN);
    from_server = mem_check(fdopen(link, "r"));
    AUTO_FREE char *line = NULL;
    AUTO_JSON json_t *run_spec = getline(&line, &(size_t){0}, from_server) > 0
                                     ? json_loads(line, JSON_ALLOW_NUL, NULL)
                                     : NULL;
    if (!json_get(run_spec, "params"))
        return EXIT_FAILURE;
    json_put(json_get(run_spec, "params"), "run",
             json_make("{sO sO}", "id", json_get(run_spec, "run_id"), "workdir",
                       json_get(run_spec, "workdir")));
    AUTO_JSON json_t *names = json_copy(json_get(run_spec, "params")), *varied = json_object(),
                     *not_run = json_array();
    struct flow flow = {
        .run_spec = run_spec,
        .template = {(char *)json_get_text(run_spec, "file"), json_get(run_spec, "template"),
                     json_get(run_spec, "lines")},
        .run_id = json_get_text(run_spec, "run_id"),
        .shares = may_share(run_spec),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .names = names,
        .varied = varied,
        .not_run = not_run,
    };
    run(&flow);
    flow_close_slots(&flow);
    error_clear(&flow.err);
    return EXIT_SUCCESS;
}
