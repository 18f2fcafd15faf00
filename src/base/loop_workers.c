/* A worker keeps a lane of jobs for each user and serves the lanes in turn. All workers share one
 * lock and one descriptor, so that none needs a descriptor when it starts. */
#include "base/loop.h"

#include "base/str.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <utlist.h>

#define SHARED_THREADS 4
#define IDLE_SECONDS 60
#define RETRY_SECONDS 0.25

struct worker_job {
    void (*work)(void *context);
    void (*done)(void *context);
    void *context;
    struct lane *lane; /* NULL once it has begun */
    struct worker_job *prev, *next;
};

struct lane {
    char *user;
    struct worker_job *waiting;
    int queued, running;
    struct lane *prev, *next;
};

struct worker {
    pthread_cond_t wake;
    struct lane *lanes; /* the one whose turn it is comes first */
    int threads, max_threads, max_of_user;
    struct timer *retry;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct worker_job *finished;
static int finished_fd = -1;

static struct lane *next_lane(const struct worker *worker)
{
    struct lane *lane = worker->lanes;
    while (lane && (!lane->waiting || lane->running >= worker->max_of_user))
        lane = lane->next;
    return lane;
}

static void leave_lane(struct worker_job *job)
{
    struct lane *lane = TAKE(job->lane);
    DL_DELETE(lane->waiting, job);
    lane->queued--;
}

static void run_first(struct worker *worker, struct lane *lane)
{
    struct worker_job *job = lane->waiting;
    leave_lane(job);
    lane->running++;
    pthread_mutex_unlock(&lock);
    job->work(job->context);
    pthread_mutex_lock(&lock);
    lane->running--;
    DL_DELETE(worker->lanes, lane);
    DL_APPEND(worker->lanes, lane);
    DL_APPEND(finished, job);
    /* The loop wakes at this, and must not then wait for the lock. */
    pthread_mutex_unlock(&lock);
    eventfd_write(finished_fd, 1);
    pthread_mutex_lock(&lock);
}

static void *worker_thread(void *context)
{
    struct worker *worker = context;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_mutex_lock(&lock);
    for (bool is_spare = false;;) {
        struct lane *lane = next_lane(worker);
        if (lane)
            run_first(worker, lane);
        else if (is_spare && worker->threads > worker->max_of_user)
            break;
        struct timespec end = {time(NULL) + IDLE_SECONDS, 0};
        is_spare = !lane && pthread_cond_timedwait(&worker->wake, &lock, &end) != 0;
    }
    worker->threads--;
    pthread_mutex_unlock(&lock);
    return NULL;
}

static void start_threads(void *context)
{
    struct worker *worker = context;
    int wanted = 0;
    pthread_mutex_lock(&lock);
    for (const struct lane *lane = worker->lanes; lane; lane = lane->next) {
        int jobs = lane->running + lane->queued;
        wanted += jobs < worker->max_of_user ? jobs : worker->max_of_user;
    }
    for (pthread_t thread; worker->threads < wanted && worker->threads < worker->max_threads;
         worker->threads++) {
        if (pthread_create(&thread, NULL, worker_thread, worker) != 0) {
            timer_start(worker->retry, RETRY_SECONDS);
            break;
        }
        pthread_detach(thread);
    }
    pthread_mutex_unlock(&lock);
    pthread_cond_signal(&worker->wake);
}

static void deliver_finished(int fd, UNUSED short events, UNUSED void *context)
{
    eventfd_t count;
    eventfd_read(fd, &count);
    pthread_mutex_lock(&lock);
    struct worker_job *jobs = TAKE(finished), *job, *next;
    pthread_mutex_unlock(&lock);
    DL_FOREACH_SAFE(jobs, job, next) {
        job->done(job->context);
        free(job);
    }
}

bool workers_open(void)
{
    finished_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return finished_fd >= 0 &&
           event_add(mem_check(event_new(loop_base(), finished_fd, EV_READ | EV_PERSIST,
                                         deliver_finished, NULL)),
                     NULL) == 0;
}

struct worker *worker_new(int threads)
{
    struct worker *worker = NEW(struct worker);
    pthread_cond_init(&worker->wake, NULL);
    worker->max_threads = worker->max_of_user = threads;
    worker->retry = timer_new(start_threads, worker);
    return worker;
}

struct worker *worker_new_for_each_user(int threads)
{
    struct worker *worker = worker_new(threads);
    worker->max_threads = INT_MAX;
    return worker;
}

struct worker *worker_shared(void)
{
    static struct worker *shared;
    return shared = shared ?: worker_new_for_each_user(SHARED_THREADS);
}

static struct lane *lane_of(struct worker *worker, const char *user)
{
    struct lane *lane = worker->lanes;
    while (lane && !str_eq(lane->user, user))
        lane = lane->next;
    if (!lane) {
        lane = NEW(struct lane);
        lane->user = xstrdup(user);
        DL_PREPEND(worker->lanes, lane);
    }
    return lane;
}

struct worker_job *worker_run_for(struct worker *worker, const char *user,
                                  void (*work)(void *context), void (*done)(void *context),
                                  void *context)
{
    struct worker_job *job = NEW(struct worker_job);
    pthread_mutex_lock(&lock);
    *job = (struct worker_job){work, done, context, lane_of(worker, user)};
    DL_APPEND(job->lane->waiting, job);
    job->lane->queued++;
    pthread_mutex_unlock(&lock);
    start_threads(worker);
    return job;
}

void worker_run(struct worker *worker, void (*work)(void *context), void (*done)(void *context),
                void *context)
{
    worker_run_for(worker, "", work, done, context);
}

bool worker_withdraw(struct worker_job *job)
{
    pthread_mutex_lock(&lock);
    bool waits = job->lane;
    if (waits)
        leave_lane(job);
    pthread_mutex_unlock(&lock);
    if (waits)
        free(job);
    return waits;
}
