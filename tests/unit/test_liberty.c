/* The reader of Liberty, and what it makes of cells. */
#include "base/fs.h"
#include "base/str.h"
#include "design/yosys_library.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

#define AWKWARD "tests/fixtures/libraries/awkward.lib"
#define INPUTS(names) "pin (" names ") { direction : input; }"
#define OUTPUT(function) "pin (Y) { direction : output; function : \"" function "\"; }"

static unsigned seed = 1;

static unsigned below(unsigned bound)
{
    return (unsigned)rand_r(&seed) % bound;
}

static void parse_cells(struct library *library, const char *cells)
{
    AUTO_ERROR(err);
    AUTO_FREE char *text = xasprintf("library (l) { %s }", cells);
    if (!library_parse(library, "l.lib", text, strlen(text), &err))
        fail_msg("%s", err.message);
}

static unsigned table_of(const struct logic *logic, struct logic_inputs inputs)
{
    unsigned table = 0;
    for (unsigned row = 0; row < 1U << inputs.count; row++)
        table |= (unsigned)logic_value(logic, &inputs, row) << row;
    return table;
}

/* Writes a random function of A to D with as few parentheses as its operators allow, and gives its
 * truth table. The levels are OR, AND, XOR and a term. */
static unsigned write_function(struct buf *out, int level, int depth)
{
    static const char *const operators[][3] = {
        {"+", "|", " + "}, {"*", "&", " "}, {"^", " ^", "^ "}};
    static const unsigned columns[] = {0xAAAA, 0xCCCC, 0xF0F0, 0xFF00, 0, 0xFFFF};
    if (level < 3) {
        unsigned left = write_function(out, level + 1, depth);
        if (below(2))
            return left;
        buf_puts(out, operators[level][below(3)]);
        unsigned right = write_function(out, level + 1, depth);
        return level == 0 ? left | right : level == 1 ? left & right : left ^ right;
    }
    bool before = !below(4), after = !below(4), nested = depth && !below(3);
    unsigned term = below(COUNT(columns)), table = columns[term];
    buf_printf(out, "%s%c", before ? "!" : "", nested ? '(' : "ABCD01"[term]);
    if (nested)
        table = write_function(out, 0, depth - 1);
    buf_printf(out, "%s%s", nested ? ")" : "", after ? "'" : "");
    return before != after ? table ^ 0xFFFF : table;
}

static void random_functions_keep_their_meaning(UNUSED void **state)
{
    const struct logic_inputs inputs = {{"A", "B", "C", "D"}, 4};
    for (int round = 0; round < 2000; round++) {
        CLEANUP(arena_free) struct arena arena = {0};
        AUTO_BUF(text);
        AUTO_BUF(written);
        unsigned table = write_function(&text, 0, 2);
        const struct logic *logic = logic_parse(&arena, text.data, NULL);
        assert_non_null(logic);
        assert_int_equal(table_of(logic, inputs), table);
        logic_write(&written, logic);
        assert_int_equal(table_of(logic_parse(&arena, written.data, NULL), inputs), table);
    }
}

static void add_gap(struct buf *out)
{
    static const char *const gaps[] = {"", " ", "\r\n", "\t\\\n", "/* } \" */", " // { \"\n"};
    buf_puts(out, gaps[below(COUNT(gaps))]);
}

static void respell(struct buf *out, const struct liberty *node)
{
    add_gap(out);
    buf_puts(out, node->name);
    add_gap(out);
    buf_puts(out, node->form == LIBERTY_SIMPLE ? ": " : "(");
    for (unsigned i = 0; i < node->count; i++) {
        const char *value = node->values[i];
        int cut = (int)below((unsigned)strlen(value) + 1);
        buf_puts(out, i ? ", " : "");
        add_gap(out);
        if (strpbrk(value, " ,:") || below(2))
            buf_printf(out, "\"%.*s%s%s\"", cut, value, below(2) ? "\\\r\n" : "", value + cut);
        else
            buf_puts(out, value);
        add_gap(out);
    }
    buf_puts(out, node->form == LIBERTY_SIMPLE ? "" : node->form == LIBERTY_GROUP ? "){" : ")");
    for (const struct liberty *child = node->children; child; child = child->next)
        respell(out, child);
    buf_printf(out, "%s%s", node->form == LIBERTY_GROUP ? "}" : "", below(2) ? ";" : " ");
}

static char *all_for_yosys(const struct library *library)
{
    struct buf out = {0};
    struct cell_rules rules = cell_rules_make(library, NULL, NULL);
    yosys_write_ports(&out, library);
    yosys_write_models(&out, library);
    yosys_write_mapping(&out, &rules);
    return buf_take(&out);
}

static void spelling_changes_nothing(UNUSED void **state)
{
    AUTO_LIBRARY(original);
    assert_true(library_read(&original, AWKWARD, NULL));
    AUTO_FREE char *expected = all_for_yosys(&original);
    for (int round = 0; round < 200; round++) {
        AUTO_LIBRARY(library);
        AUTO_ERROR(err);
        AUTO_BUF(text);
        buf_puts(&text, below(2) ? BYTE_ORDER_MARK : "");
        respell(&text, original.headers->group);
        if (!library_parse(&library, "respelt", text.data, text.length, &err))
            fail_msg("%s", err.message);
        AUTO_FREE char *found = all_for_yosys(&library);
        assert_string_equal(found, expected);
    }
}

static void every_cut_is_refused(UNUSED void **state)
{
    AUTO_BUF(text);
    assert_true(fs_read(AWKWARD, SIZE_MAX, &text, NULL));
    for (size_t length = 0; length < text.length - 1; length++) {
        AUTO_LIBRARY(library);
        AUTO_ERROR(err);
        assert_false(library_parse(&library, "cut", text.data, length, &err));
        assert_true(str_starts(err.message, "cut:"));
    }
}

static void a_fault_is_named_with_its_line(UNUSED void **state)
{
#define CELL(body) "library (l) {\ncell (c) {\n" body "\n}\n}\n"
#define TABLE(body) CELL("pin (Y) { timing () {\ncell_rise " body " } }")
    static const char *const cases[][2] = {
        {"", "1: the file holds no library"},
        {"\nmodule top; endmodule", "2: expected 'library', but found 'module'"},
        {"\xFF\xFEl", "1: the file is UTF-16"},
        {"version https://git-lfs.github.com/spec/v1\n", "1: this is a Git LFS pointer"},
        {"library (l) { }", "1: the library defines no cell"},
        {"library (l) {\ncell (a) {\ncell (b) { } }", "3: a '}' is missing: cell (a) of line 2"},
        {"library (l) {\ncell (a) {\n", "2: the file is cut short"},
        {"library (l) {\r// a\rcell (a) {\r", "3: the file is cut short"},
        {CELL("}}}"), "3: this '}' closes no group"},
        {CELL("/* open"), "3: this comment is never closed"},
        {CELL("a : \"b;\nc : \"d\";"), "3: a string lacks its closing quote"},
        {CELL("area 4;"), "3: expected ':' or '(' after 'area', but found '4;'"},
        {CELL("area : 4,5;"), "3: expected an attribute or a group in 'cell', but found ',5;'"},
        {CELL("area : big;"), "3: area is 'big', which is not a number"},
        {CELL(OUTPUT("(A &")), "3: \"(A &\" is not a function: a pin's name is missing"},
        {CELL("pin (A) { direction : in; }"), "3: the direction 'in' is not"},
        {CELL("pin (\"a b\") { }"), "3: no netlist can name a pin 'a b'"},
        {CELL("bus (D) { bus_type : wide; }"), "3: the bus D has the bus_type 'wide'"},
        {TABLE("(t) { values (\"1\"); }"), "4: the template 't' is not defined"},
        {TABLE("(scalar) { values (\"1, 2\"); }"), "4: cell_rise has 2 values"},
        {TABLE("(scalar) { values (\"nan\"); }"), "4: values has 'nan' where a number"},
        {"library (l) {\ntime_unit : \"1V\"; }", "2: time_unit is not a unit"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_LIBRARY(library);
        AUTO_ERROR(err);
        assert_false(library_parse(&library, "f", cases[i][0], strlen(cases[i][0]), &err));
        if (!str_starts(err.message + strlen("f:"), cases[i][1]))
            fail_msg("case %zu: %s", i, err.message);
    }
}

static void tables_are_in_ns_and_pf_by_slew_then_load(UNUSED void **state)
{
    AUTO_LIBRARY(library);
    parse_cells(&library,
                "time_unit : 10ps; capacitive_load_unit (1, ff); small = 3;"
                "lu_table_template (t) { variable_1 : total_output_net_capacitance;"
                "  variable_2 : input_net_transition; index_1 (\"1, 2, 4\"); index_2 (\"0, 0\"); }"
                "cell (c) { pin (Y) { capacitance : small; timing () { cell_fall (t) {"
                "  index_2 (\"5, 1e1\"); values (\"1, 2\", \"3, 4\", \"-5.25, 6\"); } } } }");
    const struct pin *pin = library.cells->pins;
    const struct table *table = &pin->arcs->delay[EDGE_FALL];
    static const double expected[] = {0.01, 0.03, -0.0525, 0.02, 0.04, 0.06};
    assert_true(table->slew_count == 2 && table->load_count == 3);
    assert_float_equal(pin->capacitance, 0.003, 1e-9);
    assert_float_equal(table->slews[1], 0.1, 1e-9);
    assert_float_equal(table->loads[2], 0.004, 1e-9);
    for (size_t i = 0; i < COUNT(expected); i++)
        assert_float_equal(table->values[i], expected[i], 1e-9);
}

static void a_clock_gate_gets_a_latch(UNUSED void **state)
{
    AUTO_LIBRARY(library);
    assert_true(library_read(&library, AWKWARD, NULL));
    parse_cells(&library, "cell (STYLED) { clock_gating_integrated_cell : latch_negedge_precontrol;"
                          " pin (CK) { direction : input; clock_gate_clock_pin : true; }"
                          " pin (E) { direction : input; clock_gate_enable_pin : true; }"
                          " pin (TE) { direction : input; clock_gate_test_pin : true; }"
                          " pin (GCK) { direction : output; clock_gate_out_pin : true; } }");
    const struct logic_inputs pins = {{"CK", "E", "TE"}, 3};
    for (int falls = 0; falls < 2; falls++) {
        const struct cell *cell = library_cell(&library, falls ? "STYLED" : "GATE");
        assert_true(cell->has_model && cell->storage->is_latch);
        assert_int_equal(table_of(cell->storage->clock, pins), falls ? 0xAA : 0x55);
        assert_int_equal(table_of(cell->storage->data, pins), 0xFC);
        assert_int_equal(table_of(cell_pin(cell, "GCK")->function,
                                  (struct logic_inputs){{"CK", cell->storage->state}, 2}),
                         falls ? 0xB : 0x8);
    }
}

static void what_is_not_wholly_known_has_no_model(UNUSED void **state)
{
    static const char *const bodies[] = {
        INPUTS("A") OUTPUT("A & B"),
        INPUTS("A") "pin (Y) { direction : output; }",
        "pin (Y) { direction : inout; function : Y; three_state : 1; }",
        INPUTS("C, D") OUTPUT("S") "ff (S, N) { next_state : D; }",
        INPUTS("C, D")
            OUTPUT("S") "ff (S, N) { next_state : D; clocked_on : C; clocked_on_also : C'; }",
        INPUTS("C, D")
            OUTPUT("S") "statetable (\"C D\", S) { table : \"R L/H : - : L/H, ~R - : - : N\"; }",
        INPUTS("C, D") OUTPUT("S") "statetable (\"C D\", S) { table : \"H L/H : - : L/H\"; }",
    };
    for (size_t i = 0; i < COUNT(bodies); i++) {
        AUTO_LIBRARY(library);
        AUTO_FREE char *cell = xasprintf("cell (c) { %s }", bodies[i]);
        parse_cells(&library, cell);
        assert_false(library.cells->has_model);
    }
}

static void ordinary_logic_keeps_to_ordinary_cells(UNUSED void **state)
{
    static const char *const cases[][3] = {
        {"lib__buf_1", "", ""},
        {"clk_lib__buf_1", "", ""},
        {"lib__clkbuf_1", "", "clock"},
        {"CKBD4", "", "clock"},
        {"B", "is_clock_cell : true;", "clock"},
        {"lib_dlygate4sd1_1", "", "delay"},
        {"DEL100", "", "delay"},
        {"HB2xp67_R", "", "delay"},
        {"lib__probe_p_8", "", "probe"},
        {"lib__lpflow_clkbufkapwr_1", "", "low_power"},
        {"B", "is_level_shifter : true;", "low_power"},
        {"B", "pg_pin (K) { pg_type : backup_power; }", "low_power"},
        {"B", "pad_cell : true;", "pad"},
        {"B", "is_macro_cell : true;", "macro"},
        {"B", "dont_use : true;", "dont_use"},
        {"Bxp5", "", "dont_use"},
    };
    AUTO_JSON json_t *patterns = json_make("[s]", "B?p*");
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_LIBRARY(library);
        AUTO_FREE char *cells = xasprintf(
            "cell (%s) { %s " INPUTS("A") OUTPUT("A") "} cell (BUF) {" INPUTS("A") OUTPUT("A") "}",
            cases[i][0], cases[i][1]);
        parse_cells(&library, cells);
        struct cell_rules rules = cell_rules_make(&library, patterns, NULL);
        assert_string_equal(cell_unfit_name(cell_unfit(&rules, library.cells)), cases[i][2]);
    }
}

static void the_last_buffer_is_kept_unless_it_is_forbidden(UNUSED void **state)
{
    AUTO_LIBRARY(library);
    AUTO_ERROR(err);
    AUTO_JSON json_t *patterns = json_make("[s]", "CLK*");
    assert_true(library_read(&library, AWKWARD, NULL));
    struct cell_rules rules = cell_rules_make(&library, NULL, NULL);
    assert_string_equal(cell_smallest(&rules, ROLE_BUFFER)->name, "CLKBUF");
    assert_string_equal(cell_smallest(&rules, ROLE_INVERTER)->name, "INV");
    rules = cell_rules_make(&library, patterns, NULL);
    assert_string_equal(cell_smallest(&rules, ROLE_BUFFER)->name, "DLY1");
    json_array_append_new(patterns, json_string("DLY*"));
    rules = cell_rules_make(&library, patterns, NULL);
    assert_false(cell_rules_check(&rules, &err));
    assert_non_null(strstr(err.message, "no buffer"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_functions_keep_their_meaning),
        cmocka_unit_test(spelling_changes_nothing),
        cmocka_unit_test(every_cut_is_refused),
        cmocka_unit_test(a_fault_is_named_with_its_line),
        cmocka_unit_test(tables_are_in_ns_and_pf_by_slew_then_load),
        cmocka_unit_test(a_clock_gate_gets_a_latch),
        cmocka_unit_test(what_is_not_wholly_known_has_no_model),
        cmocka_unit_test(ordinary_logic_keeps_to_ordinary_cells),
        cmocka_unit_test(the_last_buffer_is_kept_unless_it_is_forbidden),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
