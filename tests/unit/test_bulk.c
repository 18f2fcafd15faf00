#include "base/str.h"
#include "wire/bulk.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

#define ROUNDS 300
#define LONG_BYTES 33000

static size_t shortest;

static json_t *noting_parser(const char *text, size_t length, struct error *err)
{
    shortest = length < shortest ? length : shortest;
    return json_parse(text, length, err);
}

/* Each @ stands for a long run of letters. Some texts are damaged in one place. */
static void gives_what_the_parser_gives(UNUSED void **state)
{
    static const char *const shapes[] = {
        "\"@\"",
        "{\"a\": [1, \"@\", {\"b\": \"@=\"}], \"c\": \"\\\\\", \"d\": \"@\"}",
        "{\"@\" : \"x\", \"q\\\"\": \"@\"}",
        "{\"a\": {\"b\\n\": \"@\", \"c\": {}, \"d\": \"@\\t\"}}",
        "[{\"t\": \"\\b\\f\\r/\\u0001@\\u000b\\u001f\\u007f\"}, []]",
        "{\"@\": 1, \"@\": 2}",
        "[\"\\\"@\", \"@\\n\", \"\\\\\\\"\", \"@\xe6\x97\xb6\"]",
    };
    static const char damage[] = "\"\\:,] \n\xff";
    unsigned seed = 1;
    int shortened = 0;
    for (int round = 0; round < ROUNDS; round++) {
        AUTO_FREE char *shape = xstrdup(shapes[round % COUNT(shapes)]);
        if (round >= (int)COUNT(shapes))
            shape[rand_r(&seed) % strlen(shape)] = damage[rand_r(&seed) % sizeof damage] ?: '@';
        AUTO_BUF(text);
        for (const char *at = shape; *at; at++) {
            size_t count = *at == '@' ? LONG_BYTES : 1;
            memset(buf_room(&text, count), *at == '@' ? 'Q' : *at, count);
            buf_grew(&text, count);
        }
        AUTO_ERROR(wanted_err);
        AUTO_ERROR(err);
        shortest = SIZE_MAX;
        AUTO_JSON json_t *wanted = json_parse(text.data, text.length, &wanted_err);
        AUTO_JSON json_t *got = bulk_parse(text.data, text.length, noting_parser, &err);
        assert_true(wanted ? json_equal(wanted, got)
                           : !got && str_eq(wanted_err.message, err.message));
        AUTO_BUF(written);
        AUTO_FREE char *plainly = json_text(wanted);
        bulk_write(&written, wanted);
        assert_string_equal(written.data, plainly);
        shortened += got && shortest < text.length;
    }
    assert_true(shortened >= 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(gives_what_the_parser_gives)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
