/* A keeper as a batch job. The job is known by its name, which is stored before the scheduler can
 * answer, so a restart at any moment loses no job. The scheduler is asked only while some keeper
 * is not connected, and then once for all of a user's jobs. */
#include "base/clock.h"
#include "base/config.h"
#include "base/log.h"
#include "base/str.h"
#include "place/scheduler.h"
#include "place/slurm_order.h"
#include "runtime/keeper.h"

#include <math.h>
#include <uthash.h>

#define POLL_SECONDS 10.0
#define FIRST_POLL_SECONDS 1.0
/* A submit command that an earlier server started may still be at work for so long. */
#define SUBMIT_SECONDS 120
#define RECANCEL_SECONDS 10

static const char SUBMIT[] =
    "sbatch --parsable --no-requeue --nodes=1 --ntasks=1 --job-name=$HACOO_JOB"
    " --output=$HACOO_JOB.log ${HACOO_CORES:+--cpus-per-task=$HACOO_CORES}"
    " ${HACOO_MEMORY_MB:+--mem=${HACOO_MEMORY_MB}M} ${HACOO_MINUTES:+--time=$HACOO_MINUTES}"
    " ${HACOO_PARTITION:+--partition=$HACOO_PARTITION} "
    "${HACOO_LICENSES:+--licenses=$HACOO_LICENSES}";
static const char QUERY[] =
    "squeue --noheader --all --states=all --user=$(id -u) --format='%j %T %r'";
static const char CANCEL[] = "scancel --user=$(id -u) --name=$HACOO_JOB";
static const char WRITE_FILES[] =
    "(umask 077; set -C; cat <&3 >$HACOO_JOB.key && : >$HACOO_JOB.log) || exit; exec 3<&-\n";
static const char COLLECT[] = "tail -c 600 $HACOO_JOB.log; rm -f $HACOO_JOB.key $HACOO_JOB.log";

static const struct meaning {
    const char *words; /* the scheduler's, each between spaces */
    const char *state, *phrase;
    bool ended;
    enum error_code code;
} MEANINGS[] = {
    {" PENDING CONFIGURING REQUEUED REQUEUE_FED REQUEUE_HOLD RESV_DEL_HOLD SPECIAL_EXIT ", "queued",
     "is queued"},
    {" SUSPENDED STOPPED ", "suspended", "is suspended"},
    {" PREEMPTED ", "preempted", "was preempted by work of higher priority", true},
    {" TIMEOUT DEADLINE ", "out_of_time", "ran out of time; ask for more with minutes=", true,
     E_TIMEOUT},
    {" NODE_FAIL BOOT_FAIL ", "node_failure", "was lost with its node", true},
    {" OUT_OF_MEMORY ", "out_of_memory", "ran out of memory; ask for more with memory_gb=", true},
    {" CANCELLED ", "cancelled", "was cancelled in the scheduler", true, E_CANCELLED},
    {" FAILED ", "failed", "failed", true},
    {" COMPLETED ", "stopped", "has ended", true},
    {" UNLISTED ", "stopped", "is no longer known to the scheduler", true},
    {NULL, "running", "is running"},
};

struct job {
    char *name;
    json_t *handle;                /* keeper, owner, submitted_at, and once it is known `number` */
    const struct meaning *meaning; /* NULL until there is news */
    char *label, *reason;
    double listed_from; /* a listing that began later must have it */
    double first_asked, last_asked, cancelled_at;
    int commands; /* that will call back */
    bool submitting, wants_cancel, ended, collected, forgotten;
    UT_hash_handle hh;
};

struct listing {
    char *owner;
    double began, ended; /* it is in progress while `began` is the later */
    char *failure;
    UT_hash_handle hh;
};

static struct job *jobs;
static struct listing *listings;

static const char *command_text(const char *name, const char *usual)
{
    return json_get_text_or(json_get(config(), "slurm"), name, usual);
}

static const struct meaning *meaning_of(const char *word)
{
    AUTO_FREE char *spaced = xasprintf(" %s ", word);
    const struct meaning *meaning = MEANINGS;
    while (meaning->words && !strstr(meaning->words, spaced))
        meaning++;
    return meaning;
}

static void set_label(struct job *job)
{
    const char *number = json_get_text(job->handle, "number");
    free(job->label);
    job->label = xasprintf("batch job %s", number ?: job->name);
}

static void set_reason(struct job *job, char *reason)
{
    free(job->reason);
    job->reason = reason;
}

static void set_meaning(struct job *job, const char *word, const char *detail)
{
    job->meaning = meaning_of(word);
    bool tells = str_eq(job->meaning->state, "queued") && *detail && !str_eq(detail, "None");
    set_reason(job, xasprintf("%s %s%s%.200s", job->label, job->meaning->phrase,
                              tells ? ", for the reason " : "", tells ? detail : ""));
}

static struct job *job_of(json_t *handle)
{
    AUTO_FREE char *name = xasprintf("hacoo-%s", json_get_text(handle, "keeper"));
    struct job *job;
    HASH_FIND_STR(jobs, name, job);
    if (job)
        return job;
    job = NEW(struct job);
    *job = (struct job){TAKE(name), json_incref(handle)};
    if (!json_get(handle, "number"))
        job->listed_from = clock_steady() + json_get_number(handle, "submitted_at", 0) +
                           SUBMIT_SECONDS - clock_wall();
    set_label(job);
    HASH_ADD_KEYPTR(hh, jobs, job->name, strlen(job->name), job);
    return job;
}

static void run_for(struct job *job, struct scheduler_command command, scheduler_done_fn *done)
{
    AUTO_JSON json_t *env = json_make("{ss}", "HACOO_JOB", job->name);
    json_object_update(env, (json_t *)command.env);
    command.owner = json_get_text(job->handle, "owner");
    command.env = env;
    job->commands += done != NULL;
    scheduler_run(&command, done, job);
}

static void free_if_forgotten(struct job *job)
{
    if (!job->forgotten || job->commands)
        return;
    if (!job->collected)
        run_for(job, (struct scheduler_command){.text = COLLECT}, NULL);
    HASH_DEL(jobs, job);
    json_decref(job->handle);
    free(job->name);
    free(job->label);
    free(job->reason);
    free(job);
}

static void cancel_done(void *context, UNUSED char *output, const char *failure)
{
    struct job *job = context;
    if (failure)
        log_line("cannot cancel %s: %s", job->label, failure);
    job->commands--;
    free_if_forgotten(job);
}

static void cancel(struct job *job)
{
    job->wants_cancel = true;
    if (job->submitting || job->ended || clock_steady() < job->cancelled_at + RECANCEL_SECONDS)
        return;
    job->cancelled_at = clock_steady();
    run_for(job, (struct scheduler_command){.text = command_text("cancel", CANCEL)}, cancel_done);
}

static void submit_done(void *context, char *output, const char *failure)
{
    static const char digits[] = "0123456789";
    struct job *job = context;
    const char *number = output + strcspn(output, digits);
    job->submitting = false;
    job->listed_from = clock_steady();
    if (failure) {
        job->meaning = meaning_of("FAILED");
        job->ended = true;
        set_reason(job, xasprintf("the batch job was not accepted: %s", failure));
    } else {
        if (*number)
            json_put(job->handle, "number", json_stringn(number, strspn(number, digits)));
        keeper_store_handle(json_get_text(job->handle, "keeper"), job->handle);
        set_label(job);
        set_meaning(job, "PENDING", "");
    }
    if (job->wants_cancel)
        cancel(job);
    job->commands--;
    free_if_forgotten(job);
}

static json_t *slurm_start(const struct place_order *order, json_t *launch_info, struct error *err)
{
    AUTO_JSON json_t *variables = slurm_order_variables(order, err);
    if (!variables)
        return NULL;
    json_t *handle = json_make("{sO ss sf}", "keeper", json_get(launch_info, "id"), "owner",
                               order->owner, "submitted_at", clock_wall());
    struct job *job = job_of(handle);
    AUTO_FREE char *file = xasprintf("%s.key", job->name), *half = NULL;
    AUTO_FREE char *script = slurm_order_script(launch_info, file, &half);
    AUTO_FREE char *text = xasprintf("%s%s", WRITE_FILES, command_text("submit", SUBMIT));
    job->submitting = true;
    set_meaning(job, "PENDING", "");
    run_for(job, (struct scheduler_command){NULL, text, variables, script, half}, submit_done);
    return handle;
}

/* The job's own output is all that says why a keeper did not start. */
static void collect_done(void *context, char *output, UNUSED const char *failure)
{
    struct job *job = context;
    if (str_eq(job->meaning->state, "failed"))
        set_reason(job,
                   xasprintf("%s: %s", job->reason,
                             *str_trim(output) ? str_trim(output)
                                               : "it printed nothing, so its keeper was killed "
                                                 "or the nodes do not share slurm.folder"));
    job->ended = true;
    job->commands--;
    free_if_forgotten(job);
}

/* Each line is a job's name, its state and any detail. */
static json_t *parse_listing(char *output)
{
    json_t *lines = json_object();
    for (char *line; (line = strsep(&output, "\n"));) {
        char *rest;
        const char *name = strtok_r(line, " \t\r", &rest), *word = strtok_r(NULL, " \t\r", &rest);
        if (word && str_starts(name, "hacoo-"))
            json_put(lines, name,
                     json_make("{so so}", "word", json_from_text(word), "detail",
                               json_from_text(str_trim(rest))));
    }
    return lines;
}

static void query_done(void *context, char *output, const char *failure)
{
    struct listing *listing = context;
    listing->ended = clock_steady();
    if (failure && !str_eq(failure, listing->failure))
        log_line("cannot ask the scheduler about the jobs of %s: %s", listing->owner, failure);
    str_set(&listing->failure, failure);
    AUTO_JSON json_t *lines = parse_listing(output);
    for (struct job *job = jobs; job && !failure; job = job->hh.next) {
        const json_t *line = json_get(lines, job->name);
        if (!str_eq(json_get_text(job->handle, "owner"), listing->owner) || job->submitting ||
            job->ended || job->collected || (!line && listing->began < job->listed_from))
            continue;
        set_meaning(job, json_get_text_or(line, "word", "UNLISTED"),
                    json_get_text_or(line, "detail", ""));
        if ((job->collected = job->meaning->ended))
            run_for(job, (struct scheduler_command){.text = COLLECT}, collect_done);
    }
}

/* Soon after a job has come into question, and then less and less often. */
static void query_if_due(struct job *job)
{
    const char *owner = json_get_text(job->handle, "owner");
    struct listing *listing;
    HASH_FIND_STR(listings, owner, listing);
    if (!listing) {
        listing = NEW(struct listing);
        listing->owner = xstrdup(owner);
        HASH_ADD_KEYPTR(hh, listings, listing->owner, strlen(owner), listing);
    }
    double now = clock_steady();
    if (now - job->last_asked > FIRST_POLL_SECONDS)
        job->first_asked = now;
    job->last_asked = now;
    double pause = fmin(fmax(now - fmax(job->first_asked, job->cancelled_at), FIRST_POLL_SECONDS),
                        json_get_number(json_get(config(), "slurm"), "poll_s", POLL_SECONDS));
    if (job->submitting || listing->began > listing->ended || now - listing->ended < pause)
        return;
    listing->began = now;
    scheduler_run(&(struct scheduler_command){owner, command_text("query", QUERY)}, query_done,
                  listing);
}

static struct place_status slurm_status(json_t *handle)
{
    struct job *job = job_of(handle);
    if (!job->ended)
        query_if_due(job);
    if (!job->meaning || job->meaning->ended != job->ended)
        return (struct place_status){.label = job->label};
    return (struct place_status){job->ended, job->meaning->state, job->reason, job->meaning->code,
                                 job->label};
}

static void slurm_stop(json_t *handle)
{
    cancel(job_of(handle));
}

static void slurm_forget(json_t *handle)
{
    struct job *job = job_of(handle);
    job->forgotten = true;
    free_if_forgotten(job);
}

static bool slurm_check(const char *argument, UNUSED const char *owner, struct error *err)
{
    AUTO_JSON json_t *options = slurm_order_options(argument, err);
    return options != NULL;
}

static struct place slurm = {"slurm",
                             .remote = true,
                             .check = slurm_check,
                             .start = slurm_start,
                             .status = slurm_status,
                             .stop = slurm_stop,
                             .forget = slurm_forget};
REGISTER_PLACE(slurm)
