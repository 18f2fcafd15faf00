#include "keeper/batch.h"

#include "sandbox/sandbox.h"

struct batch {
    struct watch *watch;
    struct transcript *transcript;
    struct report_parser *parser;
    int watched; /* it changes when the link is dialled again */
};

static void pass_output(void *context, const char *bytes, size_t length)
{
    const struct batch *batch = context;
    transcript_add(batch->transcript, bytes, length);
    if (batch->parser)
        report_feed(batch->parser, bytes, length);
}

static bool goes_on(void *context, bool woken)
{
    struct batch *batch = context;
    bool may = watch_goes_on(batch->watch, woken, batch->transcript);
    batch->watched = watch_fd(batch->watch);
    return may;
}

json_t *batch_run(const struct sandbox_spec *spec, struct watch *watch,
                  struct transcript *transcript, struct report_parser *parser, struct error *err)
{
    _Static_assert(CAPTURE_TICK_MS <= UPLINK_TICK_MS, "the link must be tended in time");
    struct batch batch = {watch, transcript, parser, watch_fd(watch)};
    AUTO_CAPTURE(capture, .stop_fd = &batch.watched, .goes_on = goes_on, .take = pass_output,
                 .context = &batch);
    json_t *end = sandbox_run(spec, &capture, err);
    transcript_end_line(transcript);
    return end;
}
