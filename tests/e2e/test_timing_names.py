"""Names mean the same in a hierarchical netlist and in a flattened one, whatever they contain."""

import pytest
from open_tools import CASES, by_hand, figures, spawn
from pytest import approx

NESTED = r"""
module divider (clk, div); input clk; output div; wire n;
  INVX1 turn (.A(div), .Y(n));
  DFFPOSX1 div_reg (.CLK(clk), .D(n), .Q(div));
endmodule
module counter (clk, d, q); input clk, d; output q; wire \cnt[3] ;
  DFFPOSX1 \cnt_reg[3]  (.CLK(clk), .D(d), .Q(\cnt[3] ));
  DFFPOSX1 \cnt_reg[4]  (.CLK(clk), .D(\cnt[3] ), .Q(q));
endmodule
module t (clk, d, q); input clk, d; output q; wire slow, m;
  divider u_div (.clk(clk), .div(slow));
  counter u_a (.clk(slow), .d(d), .q(m));
  DFFPOSX1 \cnt_reg[0]  (.CLK(clk), .D(m), .Q(q));
endmodule
"""
FLAT = r"""
module t (clk, d, q); input clk, d; output q; wire slow, m, \u_div/n , \u_a/cnt[3] ;
  INVX1 \u_div/turn (.A(slow), .Y(\u_div/n ));
  DFFPOSX1 \u_div/div_reg (.CLK(clk), .D(\u_div/n ), .Q(slow));
  DFFPOSX1 \u_a/cnt_reg[3]  (.CLK(slow), .D(d), .Q(\u_a/cnt[3] ));
  DFFPOSX1 \u_a/cnt_reg[4]  (.CLK(slow), .D(\u_a/cnt[3] ), .Q(m));
  DFFPOSX1 \cnt_reg[0]  (.CLK(clk), .D(m), .Q(q));
endmodule
"""
BITS = "u_a/cnt_reg[3] u_a/cnt_reg[4]"
BIT_PINS = "u_a/cnt_reg[3]/D u_a/cnt_reg[4]/D"
QUERIES = {
    "get_pins u_div/div_reg/Q": "u_div/div_reg/Q",
    "get_pins {u_a/cnt_reg[3]/D}": "u_a/cnt_reg[3]/D",
    r"get_pins {u_a/cnt_reg\[3\]/D}": "u_a/cnt_reg[3]/D",
    "get_pins {u_a/cnt_reg[*]/D}": BIT_PINS,
    "get_pins u_a/cnt_reg*/D": BIT_PINS,
    "get_pins u_?/cnt_reg?3?/D": "u_a/cnt_reg[3]/D",
    "get_pins */cnt_reg*/D": BIT_PINS,
    "get_pins -hierarchical div_reg/Q": "u_div/div_reg/Q",
    "get_pins -hierarchical cnt_reg*/D": f"cnt_reg[0]/D {BIT_PINS}",
    "get_pins -hierarchical u_a/cnt_reg*/D": BIT_PINS,
    "get_pins -of_objects [get_cells u_div/turn]": "u_div/turn/A u_div/turn/Y",
    "get_cells u_a/*": BITS,
    "get_cells cnt_reg*": "cnt_reg[0]",
    "get_cells -hierarchical cnt_reg*": f"cnt_reg[0] {BITS}",
    "get_cells -hierarchical {cnt_reg[4]}": "u_a/cnt_reg[4]",
    "get_nets {u_a/cnt[3]}": "u_a/cnt[3]",
    "get_nets -hierarchical n": "u_div/n",
    "current_instance u_a; get_cells cnt_reg*": BITS,
    "current_instance u_a; get_pins -hierarchical *reg*/D": BIT_PINS,
}
RTL_SDC = """
create_clock -name clk -period 0.3 [get_ports clk]
create_generated_clock -name slow -source clk -divide_by 2 [get_pins u_div/div_reg/Q]
set_input_delay 0.1 -clock slow d
set_output_delay 0.2 -clock clk q
set_multicycle_path 2 -from {u_a/cnt_reg[4]} -to [get_pins {cnt_reg[0]/D}]
"""
SLASHES = r"""
module t (\c/k , \a/b , \p/q , \m[0] , \o/x );
  input \c/k , \a/b , \m[0] ; input [1:0] \p/q ; output \o/x ; wire \u/n[0] , \u/w ;
  AND2X1 \u/and (.A(\a/b ), .B(\m[0] ), .Y(\u/n[0] ));
  NAND3X1 \u/g[1].x (.A(\u/n[0] ), .B(\p/q [0]), .C(\p/q [1]), .Y(\u/w ));
  DFFPOSX1 \u/r (.CLK(\c/k ), .D(\u/w ), .Q(\o/x ));
endmodule
"""


@pytest.fixture
def sta(shared_server, tmp_path):
    return spawn(shared_server.owner, "opensta", tmp_path)


@pytest.mark.parametrize("netlist", [NESTED, FLAT], ids=["nested", "flat"])
def test_constraints_that_were_written_for_the_rtl(sta, tmp_path, netlist):
    (tmp_path / "t.v").write_text(netlist)
    (tmp_path / "nested.v").write_text(NESTED)
    sta("api_load_design", path="t.v", top="t")
    for query, names in QUERIES.items():
        (tmp_path / "t.sdc").write_text(f"error [join [lsort [get_object_name [{query}]]]]")
        assert sta.refusal("api_read_sdc", path="t.sdc").message.endswith(f":1: {names}"), query
    (tmp_path / "t.sdc").write_text(RTL_SDC)
    assert sta("api_read_sdc", path="t.sdc")["unconstrained_endpoints"] == 0
    expected = by_hand(tmp_path / "nested.v", "t", RTL_SDC.replace("{u_a/cnt_reg[4]}", "u_a/*4*"))
    assert figures(sta("api_report_timing")) == approx(expected, abs=1e-5)
    (path,) = sta("api_report_timing", to="u_a/cnt_reg[4]/D")["paths"]
    assert path["startpoint"].startswith("u_a/cnt_reg[3]/")
    assert sta("api_describe", net="u_a/cnt[3]")["fanout"] == 1


def test_ports_with_a_slash(sta, tmp_path):
    (tmp_path / "t.v").write_text(SLASHES)
    sta("api_load_design", path="t.v", top="t")
    assert sta("api_set_clock", period_ns=0.2)["port"] == "c/k"
    bare = sta("api_report_timing")
    assert (bare["violating_endpoints"], bare["unconstrained_endpoints"]) == (1, 0)
    assert sta("api_report_timing", **{"from": "a/b"})["paths"][0]["startpoint"] == "a/b"
    assert [pin["name"] for pin in sta("api_describe", net="a/b")["pins"]] == ["a/b", "u/and/A"]

    sdc = """
        create_clock -name clk -period 0.2 [get_ports c/k]
        set_input_delay 0 -clock clk [get_ports {a/b p/q[*] m[*]}]
        set_output_delay 0 -clock clk o/x
    """
    sta("api_load_design", path="t.v", top="t")
    (tmp_path / "t.sdc").write_text(sdc)
    sta("api_read_sdc", path="t.sdc")
    assert figures(sta("api_report_timing")) == figures(bare)
    (tmp_path / "t.sdc").write_text("set_false_path -from [get_ports a/b]")
    sta("api_read_sdc", path="t.sdc")
    assert sta("api_report_timing", **{"from": "a/b"})["paths"] == []

    sta("api_size_cell", instance="u/and", cell="AND2X2")
    sta("api_insert_buffer", pin="a/b", cell="BUFX2")
    sta("api_insert_buffer", pin="u/and/Y", cell="BUFX2")
    sta("api_set_clock", period_ns=0.2)
    changed = figures(sta("api_report_timing", **{"from": "m[0]"}))
    sta("api_write_eco", path="eco.tcl")
    sta("api_write_netlist", path="changed.v")
    for netlist, script in ("changed.v", ""), ("t.v", f"source {tmp_path}/eco.tcl"):
        plain = "create_clock -name c -period 0.2 [get_pins u/r/CLK]; set_input_delay 0 -clock c m*"
        assert by_hand(tmp_path / netlist, "t", f"{script}\n{plain}") == approx(changed, abs=1e-5)
    sta("api_load_design", path="changed.v", top="t")
    assert sta("api_set_clock", period_ns=9)["unconstrained_endpoints"] == 0
    assert sta("api_describe", net="p/q[1]")["fanout"] == 1


@pytest.mark.parametrize(
    "assignment, sources",
    [
        ("assign {q[0], q[1]} = {a, b};", {"q[0]": "f", "q[1]": "g"}),
        ("assign { q } = // not {x} = y;\n {a, /* } = ; */ b};", {"q[1]": "f", "q[0]": "g"}),
        ("wire [0:2] \\w; ; assign {\\w; } = {b, 1'h0, a}, q = \\w; [0:1];", {"q[1]": "g"}),
        ("wire [3:0] x, y; assign {x[1:0], {y, q}} = {6'd33, b, a};", {"q[1]": "g", "q[0]": "f"}),
    ],
)
def test_an_assignment_to_a_concatenation(sta, tmp_path, assignment, sources):
    netlist = (CASES / "concatenated-assign/t.v").read_text()
    netlist = netlist.replace("assign {q[0], q[1]} = {a, b};", assignment)
    (tmp_path / "t.v").write_text(netlist)
    sta("api_load_design", path="t.v", top="t")
    sta("api_set_clock", period_ns=1)
    paths = sta("api_report_timing", to="q")["paths"]
    assert {path["endpoint"]: path["startpoint"][0] for path in paths} == sources
    (tmp_path / "t.v").write_text(netlist.replace("endmodule", "wire = ;\nendmodule"))
    line = netlist.count("\n")
    assert f"t.v:{line}:" in sta.refusal("api_load_design", path="t.v", top="t").message
