#include "keeper/watch.h"

#include "base/clock.h"

#include <poll.h>

#define PROGRESS_SECONDS 0.2

int watch_fd(const struct watch *watch)
{
    return watch->uplink ? uplink_fd(watch->uplink) : watch->stopped ? -1 : watch->stop_fd;
}

bool watch_is_readable(const struct watch *watch)
{
    return poll(&(struct pollfd){watch_fd(watch), POLLIN}, 1, 0) > 0;
}

static void pass_progress_on(struct watch *watch, struct transcript *transcript, double now)
{
    if (!watch->last_progress)
        watch->last_progress = now;
    if (now - watch->last_progress < PROGRESS_SECONDS)
        return;
    watch->last_progress = now;
    transcript_keep(transcript);
    AUTO_FREE char *text = TAKE(transcript->progress);
    if (text)
        uplink_progress(watch->uplink, text);
}

bool watch_goes_on(struct watch *watch, bool readable, struct transcript *transcript)
{
    double now = clock_steady();
    if (watch->uplink) {
        uplink_tend(watch->uplink, readable);
        pass_progress_on(watch, transcript, now);
    }
    if ((watch->uplink ? uplink_cancelled(watch->uplink) : readable) ||
        (watch->deadline && now > watch->deadline))
        watch->stopped = true;
    return !watch->stopped;
}
