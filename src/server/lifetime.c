#include "server/lifetime.h"

#include "base/clock.h"
#include "base/loop.h"
#include "base/mem.h"
#include "store/durable.h"

#include <signal.h>

#define CHECK_SECONDS 0.005
#define STOP_PATIENCE_SECONDS 10

static struct {
    double began, stop_began;
    enum ending ending;
    struct timer *timer;
    bool (*stop_work)(void);
} life;

double lifetime_uptime(void)
{
    return clock_steady() - life.began;
}

static void leave_loop(UNUSED void *context)
{
    /* One more turn of the loop sends the last answers. */
    event_base_loopexit(loop_base(), &(struct timeval){0, 1000});
}

static void wind_down(UNUSED void *context)
{
    if (life.ending == ENDING_STOP && !life.stop_work() &&
        clock_steady() - life.stop_began < STOP_PATIENCE_SECONDS)
        timer_start(life.timer, CHECK_SECONDS);
    else
        durable_then(leave_loop, NULL);
}

void lifetime_end_soon(enum ending ending)
{
    life.ending = ending;
    life.stop_began = clock_steady();
    timer_start(life.timer, 0);
}

static void signalled(UNUSED int signal, UNUSED short events, UNUSED void *context)
{
    event_base_loopbreak(loop_base());
}

void lifetime_begin(bool (*stop_work)(void))
{
    life.stop_work = stop_work;
    life.began = clock_steady();
    life.timer = timer_new(wind_down, NULL);
    evsignal_add(mem_check(evsignal_new(loop_base(), SIGTERM, signalled, NULL)), NULL);
    evsignal_add(mem_check(evsignal_new(loop_base(), SIGINT, signalled, NULL)), NULL);
}

enum ending lifetime_run(void)
{
    event_base_dispatch(loop_base());
    return life.ending;
}
