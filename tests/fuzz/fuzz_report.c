/* Every report format at once, since each sees every line. Besides the usual mutations, it inserts
 * lines made from the formats' own templates, so that no rule is left to chance. */
#include "report/formats/formats.h"
#include "report/report.h"

#include <stdint.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define FORMAT_ADDRESS(name) &name##_format,
static const struct format *const formats[] = {EACH_FORMAT(FORMAT_ADDRESS)};

#define PICK(array) array[(size_t)rand_r(seed) % COUNT(array)]

static void add_line_of_a_rule(struct buf *line, unsigned *seed)
{
    static const char *const numbers[] = {"0",    "1",     "-0.00",  "-2.5",
                                          "1000", "1e999", "-1e300", "0.5"};
    static const char *const units[] = {"", "ps", "mW", "V", "min"};
    const struct rule *rules = PICK(formats)->rules;
    size_t count = 1;
    while (rules[count].template)
        count++;
    buf_putc(line, '\n');
    for (const char *at = rules[(size_t)rand_r(seed) % count].template; *at; at++) {
        if (*at == '%' && *++at != '%')
            buf_puts(line, *at == 'n' ? PICK(numbers) : *at == 'w' ? "a/b" : PICK(units));
        else if (*at != '$')
            buf_putc(line, *at);
    }
    buf_putc(line, '\n');
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    AUTO_BUF(line);
    add_line_of_a_rule(&line, &seed);
    if (rand_r(&seed) % 3 || size + line.length > room)
        return LLVMFuzzerMutate(data, size, room);
    size_t at = (size_t)rand_r(&seed) % (size + 1);
    memmove(data + at + line.length, data + at, size - at);
    memcpy(data + at, line.data, line.length);
    return size + line.length;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct report_options options = {.limit = 2};
    AUTO_JSON json_t *whole = report_parse_bytes(data, size, &options, NULL);

    AUTO_REPORT_PARSER struct report_parser *parser = report_open(&options, NULL);
    for (size_t at = 0, step = 1 + size % 97; at < size; at += step)
        report_feed(parser, data + at, step < size - at ? step : size - at);
    AUTO_JSON json_t *in_pieces = report_finish(parser);
    bool is_false_pass =
        verdict_of(whole) == VERDICT_PASS && json_get_integer(whole, "violations_total", 0);
    if (is_false_pass || !json_equal(whole, in_pieces))
        abort();

    AUTO_JSON json_t *patterns = json_make("{ss ss ss s{ss} s{ss}}", "version", "v(.*)", "errors",
                                           "^E", "pass", "^1$", "metrics", "last", "(\\S+)$",
                                           "violations", "row", "^(?<rule>\\S+) +(?<slack>\\S+)");
    options.patterns = size % 8 ? NULL : patterns; /* compiling them is slow */
    AUTO_JSON json_t *half = report_parse_bytes(data, size / 2, &options, NULL);
    AUTO_JSON json_t *parts = json_make("[OO]", whole, half);
    AUTO_JSON json_t *merged = report_merge(parts, 0);
    json_decref(report_diff(half, merged, true));
    return 0;
}
