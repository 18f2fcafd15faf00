#include "verify/checkers/trace.h"

#include "base/str.h"
#include "verify/checkers/files.h"
#include "verify/checkers/rtlil.h"

#define MOST_BYTES 2500
#define MOST_STEP_BYTES 500

/* The properties' own signals, which are the design's ports, come first. A port has the same name
 * again inside the design. */
static void add_step(struct buf *text, const json_t *now, const json_t *before)
{
    size_t start = text->length;
    for (int inner = 0; inner < 2; inner++) {
        JSON_EACH_PAIR(name, value, now) {
            const char *dot = strchr(name, '.');
            if ((dot != NULL) != inner || strstr(name, "hacoo_") || strchr(name, '$') ||
                json_equal(value, json_get(before, name)) ||
                (dot && json_equal(value, json_get(now, dot + 1))))
                continue;
            if (text->length - start > MOST_STEP_BYTES)
                return buf_puts(text, " ...");
            buf_printf(text, " %s=%.128s", name, json_string_value(value));
        }
    }
}

char *trace_describe(const char *values)
{
    AUTO_JSON json_t *lines = files_split_lines(values), *steps = json_array();
    JSON_EACH(line, lines) {
        AUTO_JSON json_t *words = rtlil_words(json_string_value(line));
        if (strtoul(rtlil_word(words, 0), NULL, 10) > json_array_size(steps))
            json_array_append_new(steps, json_object());
        json_object_set(json_array_get(steps, json_array_size(steps) - 1), rtlil_word(words, 1),
                        json_array_get(words, 2));
    }
    /* If not all fit, the last steps are the ones that matter. */
    for (size_t first = 0;; first += (json_array_size(steps) - first + 1) / 2) {
        AUTO_BUF(text);
        for (size_t i = first; i < json_array_size(steps); i++) {
            buf_printf(&text, "\n  step %zu:", i);
            add_step(&text, json_array_get(steps, i),
                     i > first ? json_array_get(steps, i - 1) : NULL);
        }
        if (text.length <= MOST_BYTES || first + 2 >= json_array_size(steps))
            return buf_take(&text);
    }
}
