/* The server's one event loop, and the threads that take blocking work off it. */
#pragma once

#include "base/mem.h"

#include <event2/event.h>

struct event_base *loop_base(void);

/* A timer that calls `due` on the loop. Starting it again moves it; 0 means as soon as the present
 * callbacks have run. Stopping and freeing take NULL. */
struct timer;
struct timer *timer_new(void (*due)(void *context), void *context);
void timer_start(struct timer *timer, double seconds);
void timer_stop(struct timer *timer);
void timer_free(struct timer *timer);

/* Threads that start when first needed. Users take turns, and with one thread each user's jobs run
 * in the order given. */
struct worker;
struct worker_job;
/* Once, before any job. False, with errno, on failure. */
bool workers_open(void);
struct worker *worker_new(int threads);
/* Each user has that many threads, so that none waits for another's jobs, even if those hang. */
struct worker *worker_new_for_each_user(int threads);
/* Such a worker, for short jobs that need no order. */
struct worker *worker_shared(void);
/* Runs `work` on a thread, and then `done` on the loop. The job lasts until `done` returns. */
struct worker_job *worker_run_for(struct worker *worker, const char *user,
                                  void (*work)(void *context), void (*done)(void *context),
                                  void *context);
/* The same for the server's own work, which counts as one more user's. */
void worker_run(struct worker *worker, void (*work)(void *context), void (*done)(void *context),
                void *context);
/* False once it has begun. Otherwise the job is gone, and neither of its functions is called. */
bool worker_withdraw(struct worker_job *job);
