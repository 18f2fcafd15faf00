#include "report/reading.h"

#include "base/str.h"

#include <ctype.h>

#define MAX_MESSAGE_IDS 100 /* of each severity */
#define MAX_MESSAGE 200

void reading_set_tool(struct reading *reading, const char *tool, enum certainty certainty)
{
    if (tool && certainty > reading->certainty) {
        reading->tool = tool;
        reading->certainty = certainty;
    }
}

bool reading_is_from(const struct reading *reading, const char *tool)
{
    return str_eq(reading->tool, tool) || str_eq(reading->options.tool, tool);
}

void reading_recognise(struct reading *reading, const char *tool, const char *kind)
{
    reading_set_tool(reading, tool, TOOL_GUESSED);
    if (!reading->kind)
        reading->kind = kind;
}

void reading_set_version(struct reading *reading, struct text version)
{
    if (!json_get(reading->metrics, "version"))
        text_put(reading->metrics, "version", version);
}

void reading_follow(struct reading *reading, follower *follow, struct state *state)
{
    reading->follow = follow;
    reading->follow_state = state;
    reading->lines.skimming = NULL;
}

void reading_keep(struct reading *reading, struct buf *slot, struct text text)
{
    if (!slot->data) {
        reading->kept = xrealloc(reading->kept, (reading->kept_count + 1) * sizeof *reading->kept);
        reading->kept[reading->kept_count++] = slot;
        buf_putc(slot, ' ');
    }
    slot->length = 0;
    buf_add(slot, text.start, text.length);
}

struct text reading_previous(const struct reading *reading, size_t back)
{
    return text_of_buf(&reading->previous[reading->latest ^ back]);
}

struct report_check *reading_check(struct reading *reading, enum check_id id)
{
    reading->checks[id].seen = true;
    return &reading->checks[id];
}

void reading_change(struct reading *reading, unsigned checks)
{
    for (size_t id = 0; id < CHECK_COUNT; id++) {
        if (checks >> id & 1) {
            report_check_outdate(&reading->checks[id]);
            report_check_outdate(&reading->earlier[id]);
        }
    }
}

static void swap_if_worse(struct report_check *check, struct report_check *other)
{
    if (report_check_total(check) <= report_check_total(other))
        return;
    struct report_check worse = *check;
    *check = *other;
    *other = worse;
}

void reading_next_run(struct reading *reading, enum check_id id)
{
    if (reading->earlier[id].outdated)
        report_check_clear(&reading->earlier[id]);
    if (!reading->checks[id].outdated)
        swap_if_worse(&reading->checks[id], &reading->earlier[id]);
    report_check_clear(&reading->checks[id]);
}

void reading_keep_worst_runs(struct reading *reading)
{
    for (size_t id = 0; id < CHECK_COUNT; id++)
        swap_if_worse(&reading->earlier[id], &reading->checks[id]);
}

struct report_check *reading_restart(struct reading *reading, enum check_id id)
{
    reading_next_run(reading, id);
    reading->checks[id].open = true;
    return reading_check(reading, id);
}

void reading_may_end_here(struct reading *reading)
{
    reading->last_result_line = reading->line_number;
}

void reading_may_still_end(struct reading *reading)
{
    if (reading->last_result_line && reading->last_result_line + 1 == reading->line_number)
        reading_may_end_here(reading);
}

void reading_set_number(struct reading *reading, const char *metric, double number)
{
    json_put(reading->metrics, metric, text_json_number(number));
}

void reading_set_count(struct reading *reading, const char *metric, double count)
{
    json_put(reading->metrics, metric, text_json_count(count));
}

bool reading_raise(struct reading *reading, const char *metric, double number)
{
    double known = json_get_number(reading->metrics, metric, -INFINITY);
    if (!isfinite(number) || number <= known + fabs(number) * 1e-9) /* `known` was rounded */
        return false;
    reading_set_number(reading, metric, number);
    return true;
}

double reading_time(struct reading *reading, double time, struct text unit)
{
    double seconds = unit.length ? text_unit(unit, "s") : NAN;
    reading->has_time_with_unit |= !isnan(seconds) || reading->time_scale;
    if (!isnan(seconds))
        return time * seconds * 1e9;
    reading->time_unit_assumed |= !reading->time_scale && !isnan(time);
    return reading->time_scale ? time * reading->time_scale : time;
}

void reading_learn_time_scale(struct reading *reading, double scale)
{
    if (scale > 0 && !reading->time_scale)
        *(reading->time_unit_assumed ? &reading->late_time_scale : &reading->time_scale) = scale;
}

/* The first word shaped like "CMD-005", as every vendor numbers its messages. */
static struct text message_id(struct text message)
{
    const char *end = message.start + message.length;
    for (const char *dash = message.start; (dash = memchr(dash, '-', (size_t)(end - dash)));
         dash++) {
        const char *start = dash, *stop = dash + 1;
        while (start > message.start && (isupper((unsigned char)start[-1]) || start[-1] == '_'))
            start--;
        while (stop < end && isdigit((unsigned char)*stop))
            stop++;
        if (dash - start >= 2 && stop - dash >= 2 && stop < end && (*stop == ')' || *stop == ']'))
            return (struct text){start, (size_t)(stop - start)};
    }
    return NO_TEXT;
}

static void keep_message(struct reading *reading, const char *severity, struct text message)
{
    json_t *known = json_get(reading->messages, severity);
    struct text id = message_id(message);
    message.length = message.length < MAX_MESSAGE ? message.length : MAX_MESSAGE;
    AUTO_JSON json_t *key = id.length ? json_from_bytes(id.start, id.length)
                                      : json_from_bytes(message.start, message.length);
    json_t *entry = json_get(known, json_string_value(key));
    if (!entry && json_object_size(known) < MAX_MESSAGE_IDS) {
        entry = json_make("{ss}", "severity", severity);
        text_put(entry, "id", id);
        text_put(entry, "text", message);
        json_put(known, json_string_value(key), entry);
    }
    if (entry)
        json_put(entry, "count", json_integer(json_get_integer(entry, "count", 0) + 1));
}

void reading_error(struct reading *reading, struct text message)
{
    reading->errors++;
    keep_message(reading, "error", message);
}

void reading_warning(struct reading *reading, struct text message)
{
    reading->warnings++;
    keep_message(reading, "warning", message);
}
