/* Seeded properties of the code that every message passes through. */
#include "base/fs.h"
#include "base/str.h"
#include "base/tcl_data.h"
#include "base/verdict.h"
#include "base/yaml.h"
#include "keeper/framing.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

static unsigned seed = 1;

static size_t below(size_t bound)
{
    return (size_t)rand_r(&seed) % bound;
}

static void add_pieces(struct buf *out, const char *const *pieces, size_t kinds, size_t most)
{
    for (size_t left = below(most + 1); left; left--)
        buf_puts(out, pieces[below(kinds)]);
}

static void repair_agrees_with_jansson_on_what_is_valid(UNUSED void **state)
{
    static const char *const pieces[] = {"a",    "é",    "时",   "\xf0\x9f\x98\x80",
                                         "\x80", "\xc0", "\xe0", "\xed",
                                         "\xa0", "\xf4", "\x90", "\xff"};
    for (int round = 0; round < 20000; round++) {
        AUTO_BUF(bytes);
        AUTO_BUF(repaired);
        add_pieces(&bytes, pieces, COUNT(pieces), 5);
        str_add_utf8(&repaired, buf_text(&bytes), bytes.length);
        AUTO_JSON json_t *before = json_string(buf_text(&bytes)),
                         *after = json_string(buf_text(&repaired));
        assert_non_null(after);
        assert_int_equal(before != NULL, json_equal(before, after));
    }
}

static void base64_comes_back(UNUSED void **state)
{
    for (size_t length = 0; length < 300; length++) {
        AUTO_BUF(bytes);
        AUTO_BUF(text);
        AUTO_BUF(back);
        while (bytes.length < length)
            buf_putc(&bytes, (char)below(256));
        str_add_base64(&text, buf_text(&bytes), length);
        assert_true(str_add_unbase64(&back, text.data, text.length));
        assert_int_equal(back.length, length);
        assert_memory_equal(buf_text(&back), buf_text(&bytes), length);
    }
}

static void nested_values_survive_tcl_text(UNUSED void **state)
{
    static const char *const pieces[] = {" ", "\n", "\\", "{", "}", "\"", "[", "$", "#", "n", "时"};
    AUTO_JSON json_t *schema =
        yaml_literal("{type: array, items: {type: object, additionalProperties: {type: array}}}");
    for (int round = 0; round < 5000; round++) {
        AUTO_BUF(key);
        AUTO_BUF(word);
        AUTO_BUF(text);
        AUTO_ERROR(err);
        add_pieces(&key, pieces, COUNT(pieces), 4);
        add_pieces(&word, pieces, COUNT(pieces), 6);
        AUTO_JSON json_t *value =
            json_make("[{s[ss]}{}]", buf_text(&key), buf_text(&word), buf_text(&key));
        tcl_data_write(&text, value);
        AUTO_JSON json_t *back = tcl_data_read(text.data, text.length, schema, &err);
        assert_true(json_equal(value, back));
    }
}

static void a_reply_is_found_however_the_output_is_cut(UNUSED void **state)
{
    for (int round = 0; round < 2000; round++) {
        AUTO_JSON json_t *request = json_object(), *reply = NULL;
        AUTO_FRAMING(framing, "tcl", request);
        AUTO_FREE char *near_marker = xasprintf("%.20s!", framing.marker);
        const char *const pieces[] = {"\n", "text", near_marker, " ok "};
        AUTO_BUF(output);
        AUTO_BUF(stream);
        AUTO_BUF(unread);
        AUTO_TRANSCRIPT(transcript, 0);
        add_pieces(&output, pieces, COUNT(pieces), 8);
        buf_printf(&stream, "%sprogress 78\n%s%sok 7465787420686921\n", framing.marker,
                   buf_text(&output), framing.marker);
        for (size_t at = 0, step; at < stream.length; at += step) {
            step = 1 + below(stream.length - at < 30 ? stream.length - at : 30);
            buf_add(&unread, stream.data + at, step);
            assert_int_equal(framing_scan(&framing, &unread, &transcript),
                             at + step == stream.length);
        }
        assert_string_equal(buf_text(&transcript.tail), buf_text(&output));
        assert_int_equal(framing_decode(&framing, NULL, &reply, NULL), OUTCOME_OK);
        assert_string_equal(json_get_text(reply, "text"), "hi!");
    }
}

static void yaml_merges_and_refuses_a_bomb(UNUSED void **state)
{
    AUTO_JSON json_t *merged =
        yaml_literal("a: &a {x: 1, y: 2}\nb: {<<: *a, y: '3', z: [1.5, no, ~]}");
    AUTO_FREE char *text = json_text(json_get(merged, "b"));
    assert_string_equal(text, "{\"y\":\"3\",\"z\":[1.5,\"no\",null],\"x\":1}");

    AUTO_BUF(bomb);
    AUTO_YAML(file);
    AUTO_ERROR(err);
    buf_puts(&bomb, "a0: &a0 [x, x]\n");
    for (int level = 1; level < 40; level++)
        buf_printf(&bomb, "a%d: &a%d [*a%d, *a%d]\n", level, level, level - 1, level - 1);
    assert_false(yaml_read_text(&file, "bomb", bomb.data, bomb.length, &err));
    assert_non_null(strstr(err.message, "too large"));
}

static void a_folder_does_not_hold_its_namesakes(UNUSED void **state)
{
    assert_true(fs_is_within("/a/b", "/a") && fs_is_within("/a", "/a") && fs_is_within("/a", "/"));
    assert_false(fs_is_within("/ab", "/a"));
    AUTO_FREE char *resolved = fs_resolve("/no-such-folder/x/../../etc/./y");
    assert_string_equal(resolved, "/etc/y");
}

static void only_two_passes_make_a_pass(UNUSED void **state)
{
    static const char *const rising[] = {"pass", "unknown", "fail"};
    for (size_t a = 0; a < COUNT(rising); a++)
        for (size_t b = 0; b < COUNT(rising); b++)
            assert_string_equal(
                verdict_name(verdict_worse(verdict_parse(rising[a]), verdict_parse(rising[b]))),
                rising[a > b ? a : b]);
    assert_string_equal(verdict_name(0), "unknown");
    assert_true(verdict_parse("PASS") == VERDICT_UNKNOWN && verdict_of(NULL) == VERDICT_UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(repair_agrees_with_jansson_on_what_is_valid),
        cmocka_unit_test(only_two_passes_make_a_pass),
        cmocka_unit_test(base64_comes_back),
        cmocka_unit_test(nested_values_survive_tcl_text),
        cmocka_unit_test(a_reply_is_found_however_the_output_is_cut),
        cmocka_unit_test(yaml_merges_and_refuses_a_bomb),
        cmocka_unit_test(a_folder_does_not_hold_its_namesakes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
