#include "base/loop.h"

struct timer {
    struct event *event;
    void (*due)(void *context);
    void *context;
};

struct event_base *loop_base(void)
{
    static struct event_base *base;
    if (!base)
        base = mem_check(event_base_new());
    return base;
}

static void timer_fired(UNUSED int fd, UNUSED short events, void *context)
{
    struct timer *timer = context;
    timer->due(timer->context);
}

struct timer *timer_new(void (*due)(void *context), void *context)
{
    struct timer *timer = NEW(struct timer);
    *timer = (struct timer){mem_check(evtimer_new(loop_base(), timer_fired, timer)), due, context};
    return timer;
}

void timer_start(struct timer *timer, double seconds)
{
    if (seconds <= 0) {
        event_active(timer->event, EV_TIMEOUT, 0);
        return;
    }
    time_t whole = (time_t)seconds;
    evtimer_add(timer->event, (&(struct timeval){whole, (long)((seconds - (double)whole) * 1e6)}));
}

void timer_stop(struct timer *timer)
{
    if (timer)
        event_del(timer->event);
}

void timer_free(struct timer *timer)
{
    if (timer)
        event_free(timer->event);
    free(timer);
}
