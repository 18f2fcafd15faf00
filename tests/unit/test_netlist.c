/* The reader of gate-level Verilog, and the flat netlist that it gives. */
#include "base/fs.h"
#include "base/str.h"
#include "design/netlist.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

#define AWKWARD "tests/fixtures/awkward_netlist.v"
#define TOP(body) "module top (a, b, y); input a, b; output y;\n" body "\nendmodule\n"

static struct library library;

static const char awkward_flat[] = "module top (a, b, y, p);\n"
                                   "  input [0:3] a;\n"
                                   "  input [0:3] b;\n"
                                   "  output [5:0] y;\n"
                                   "  inout p;\n"
                                   "  wire \\late[7] ;\n"
                                   "  AND \\h.g/1  (.A(a[1]), .B(a[2]), .Y(\\late[7] ));\n"
                                   "  BUF u (.A(\\late[7] ), .Y(y[0]), .PWR(1'b1));\n"
                                   "  BUF v ();\n"
                                   "  RAM m (.D({a[0], a[0]}), .Q({y[1], y[2]}));\n"
                                   "  PAD \\cell  (.A(1'b1), .P(p));\n"
                                   "  FILL f ();\n"
                                   "  assign y[5] = 1'b1;\n"
                                   "  assign y[4] = 1'b0;\n"
                                   "  assign y[3] = 1'b1;\n"
                                   "endmodule\n";

static bool load(struct netlist *netlist, const char *text, size_t length, struct error *err)
{
    return verilog_parse(&netlist->source, "n.v", text, length, err) &&
           netlist_link(netlist, &library, "top", err) && netlist_check_drivers(netlist, err);
}

static void must_load(struct netlist *netlist, const char *text)
{
    AUTO_ERROR(err);
    if (!load(netlist, text, strlen(text), &err))
        fail_msg("%s\n%s", err.message, text);
}

static void assert_flat(const char *text, const char *expected)
{
    AUTO_NETLIST(netlist);
    AUTO_BUF(flat);
    must_load(&netlist, text);
    netlist_write(&flat, &netlist);
    assert_string_equal(flat.data, expected);
}

static char *read_awkward(void)
{
    struct buf text = {0};
    assert_true(fs_read(AWKWARD, 1 << 20, &text, NULL));
    return buf_take(&text);
}

static void spelling_changes_nothing(UNUSED void **state)
{
    AUTO_FREE char *text = read_awkward();
    AUTO_BUF(windows);
    buf_puts(&windows, BYTE_ORDER_MARK);
    for (const char *at = text; *at; at++)
        buf_printf(&windows, "%s%c", *at == '\n' ? "\r" : "", *at);
    assert_flat(text, awkward_flat);
    assert_flat(windows.data, awkward_flat);
    assert_flat(awkward_flat, awkward_flat);
}

static void the_copy_for_timers_keeps_meaning_and_lines(UNUSED void **state)
{
    AUTO_FREE char *text = read_awkward();
    AUTO_NETLIST(netlist);
    AUTO_BUF(plain);
    must_load(&netlist, text);
    verilog_write_plain(&plain, &netlist.source.files[0]);
    assert_flat(plain.data, awkward_flat);
    assert_int_equal(str_line_at(plain.data, plain.length), str_line_at(text, strlen(text)));
    static const char *const gone[] = {"signed", "#", "`ifdef", "b[0]", "1'bx", "assign {"};
    for (size_t i = 0; i < COUNT(gone); i++)
        assert_null(strstr(plain.data, gone[i]));
}

static void things_know_their_scope(UNUSED void **state)
{
    AUTO_FREE char *text = read_awkward();
    AUTO_NETLIST(netlist);
    AUTO_BUF(names);
    must_load(&netlist, text);
    const struct netlist_instance *gate = &netlist.instances[0];
    const struct netlist_pin *output = netlist_find_pin(&netlist, gate, "Y");
    netlist_path(&names, &netlist, gate->scope, gate->name, ':');
    buf_printf(&names, " %s %u ", netlist.scopes[gate->scope].module->name, gate->line);
    netlist_wire_path(&names, &netlist, output->wire, '/');
    buf_putc(&names, ' ');
    netlist_wire_path(&names, &netlist, netlist.nets[output->net].wire, '/');
    NET_EACH_PIN(pin, &netlist, output->net)
        buf_printf(&names, " %s", pin->pin->name);
    assert_string_equal(names.data, "h:g/1 half 8 h/y late[7] Y A");
    assert_ptr_equal(&netlist.pins[netlist.nets[output->net].driver], output);
}

static void constants_have_their_bits(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"6'd37", "100101"},      {"6'o1_7", "001111"},
        {"8'shE5", "100101"},     {"2'b10", "000010"},
        {"6'bx01", "xxxx01"},     {"6'h1z", "01xxxx"},
        {"5", "000101"},          {"'b11", "000011"},
        {"{3{2'b10}}", "101010"}, {"70'd590295810358705651713", "000001"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_NETLIST(netlist);
        AUTO_FREE char *text =
            xasprintf("module top (output [5:0] y); assign y = %s; endmodule", cases[i][0]);
        must_load(&netlist, text);
        for (int k = 0; k < 6; k++)
            assert_int_equal(netlist.wires[k].net > NET_ONE ? 'x' : '0' + netlist.wires[k].net,
                             cases[i][1][k]);
    }
}

static void every_cut_is_refused(UNUSED void **state)
{
    AUTO_FREE char *text = read_awkward();
    for (size_t length = 0; length < strlen(text) - 1; length++) {
        AUTO_NETLIST(netlist);
        AUTO_ERROR(err);
        assert_false(load(&netlist, text, length, &err));
        assert_true(str_starts(err.message, "n.v"));
    }
}

static void a_fault_is_named_with_its_line(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {TOP("BUF u (a, y);\nINV u (a, n);"),
         "n.v:3: top has two instances named u, here and on line 2"},
        {TOP("always @(a) y = a;"), "n.v:2: 'always' has no place"},
        {TOP("assign y = a & b;"), "n.v:2: expected ';', but found '&'; this is not a gate-level"},
        {TOP("NAND u (.A(a));"), "n.v:2: no library has the cell NAND of u"},
        {TOP("BUF u (.Z(a));"), "n.v:2: u connects Z, which is no pin of BUF"},
        {TOP("BUF u (a, y, b);"), "n.v:2: u has more connections"},
        {TOP("BUF u (.A(a), .A(b));"), "n.v:2: the pin A of u is connected twice"},
        {TOP("RAM u (.D(a));"), "n.v:2: the pin D of u has a width of 2, but its net has 1"},
        {TOP("wire [3:0] w;\nBUF u (w[4], y);"), "n.v:3: w has no bit 4"},
        {TOP("assign y = {a, b};"), "n.v:2: the two sides of the assignment differ"},
        {TOP("assign y = 1'b2;"), "n.v:2: expected a constant"},
        {TOP("assign y = 0;\nassign y = 1;"), "n.v:3: the net y is tied to both 0 and 1"},
        {TOP("top u (a, b, y);"), "n.v:2: top contains itself"},
        {TOP("wire [9999999:0] w;"), "n.v:2: a bus or a constant must have"},
        {TOP("/* open"), "n.v:2: this /* has no */"},
        {TOP("`ifdef A"), "n.v:2: this condition has no `endif"},
        {"module other; endmodule", "n.v has no module named top"},
        {TOP("BUF u (a, y);\nBUF v (b, y);"),
         "the net y has more than one driver: u/Y (n.v:2), v/Y (n.v:3)"},
        {TOP("BUF u (a, y); INV v (a, y);"), "the net y has more"},
        {TOP("AND u (a, b, y); OR v (a, b, y);"), "the net y has more"},
        {TOP("AND u (a, b, y); AND v (a, a, y);"), "the net y has more"},
        {TOP("BUF u (a, y); TRI v (a, b, y);"), "the net y has more"},
        {TOP("BUF u (a, y); BUF v (y, y); INV w (y, y);"), "the net y has more"},
        {TOP("BUF u (a, b);"), "the net b has more than one driver: the input b, u/Y (n.v:2)"},
        {TOP("assign y = a, y = b;"),
         "the net a has more than one driver: the input a, the input b"},
        {TOP("HI u (y); assign y = 0;"), "the net y has more than one driver: the constant 0, u/Y"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_NETLIST(netlist);
        AUTO_ERROR(err);
        if (load(&netlist, cases[i][0], strlen(cases[i][0]), &err) ||
            !str_starts(err.message, cases[i][1]))
            fail_msg("%s gives: %s", cases[i][0], err.message);
    }
}

static void drivers_that_cannot_fight_share_a_net(UNUSED void **state)
{
    static const char *const cases[] = {
        TOP("TRI u (a, b, y), v (b, a, y); PULL p (y);"),
        TOP("BUF u (a, n), v (a, n), w (n, y); INV i (a, m), k (m, y);"),
        TOP("BUF u (a, n); AND v (a, b, y), w (n, b, y);"),
        TOP("PAD u (a, y), v (b, y), w (b, a);"),
        TOP("HI u (y), v (y); assign y = 1;"),
        TOP("supply1 a; BUF u (.A(b), .Y(y), .PWR(a));"),
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_NETLIST(netlist);
        must_load(&netlist, cases[i]);
    }
}

static void a_hierarchy_that_is_too_large_is_refused_unmade(UNUSED void **state)
{
    AUTO_BUF(text);
    AUTO_NETLIST(netlist);
    AUTO_ERROR(err);
    buf_puts(&text, "module top; m0 u (); endmodule module m40; BUF u (); endmodule\n");
    for (int i = 0; i < 40; i++)
        buf_printf(&text, "module m%d; m%d u (), v (); endmodule\n", i, i + 1);
    assert_false(load(&netlist, text.data, text.length, &err));
    assert_non_null(strstr(err.message, "wires and pins"));
}

static void edits_are_written_with_names_of_their_own(UNUSED void **state)
{
    AUTO_NETLIST(netlist);
    AUTO_BUF(flat);
    must_load(&netlist, TOP("BUF u (a, y);"));
    int y = netlist.pins[1].net, net = netlist_add_net(&netlist, 0, "a");
    netlist_connect(&netlist, 1, net);
    assert_int_equal(netlist.nets[y].driver, NETLIST_NONE);
    netlist_add_instance(&netlist, 0, "u", library_cell(&library, "INV"));
    netlist_connect(&netlist, 2, net);
    netlist_connect(&netlist, 3, y);
    assert_int_equal(netlist.nets[y].driver, 3);
    netlist_write(&flat, &netlist);
    assert_string_equal(strstr(flat.data, "BUF"),
                        "BUF u (.A(a), .Y(a_1));\n  INV u_1 (.A(a_1), .Y(y));\nendmodule\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spelling_changes_nothing),
        cmocka_unit_test(the_copy_for_timers_keeps_meaning_and_lines),
        cmocka_unit_test(things_know_their_scope),
        cmocka_unit_test(constants_have_their_bits),
        cmocka_unit_test(every_cut_is_refused),
        cmocka_unit_test(a_fault_is_named_with_its_line),
        cmocka_unit_test(drivers_that_cannot_fight_share_a_net),
        cmocka_unit_test(a_hierarchy_that_is_too_large_is_refused_unmade),
        cmocka_unit_test(edits_are_written_with_names_of_their_own),
    };
    if (!library_read(&library, "tests/fixtures/libraries/small.lib", NULL))
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    library_free(&library);
    return failures;
}
