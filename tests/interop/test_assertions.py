"""A formal proof drops no assertion, wherever it is written."""

import pytest
from checking import Example

DESIGN = """module d #(parameter N = 2) (input clk, rst, a, output reg q);
  reg last = 0;
  always @(posedge clk) begin q <= a; last <= q; end
  {}
endmodule
"""
PROPERTIES = """module properties (input clk, rst, a);
  wire q; reg started = 0; d dut (.*);
  always @(posedge clk) begin started <= 1; if (started) assert (q == $past(a)); end
  {}
endmodule
{}
"""
FALSE = "always @* assert (!q);"
WATCH = f"module watch (input q); {FALSE} endmodule\n"
INNER = """module inner (input clk, q, last); reg on = 0;
  always @(posedge clk) begin on <= 1; if (on) assert (last == $past(q)); end endmodule
"""


@pytest.fixture
def prove(tmp_path):
    workspace = Example(tmp_path)
    workspace.write("adder/d.vh", FALSE)
    workspace.write("unity_test/hidden.svh", f"`ifdef NEVER\n{FALSE}\n`endif\n")

    def run(design="", inside="", outside="", **args):
        workspace.write("adder/d.v", DESIGN.format(design))
        workspace.write("unity_test/p.sv", PROPERTIES.format(inside, outside))
        files = {"rtl": "adder/d.v", "properties": "unity_test/p.sv"}
        names = {"top": "d", "properties_top": "properties"}
        sizes = {"depth": 4, "mutants": 1, "min_score": 0}
        return workspace.check("FormalProofChecker", **files, **names, **sizes, **args)

    return run


@pytest.mark.parametrize(
    "where",
    [
        {"design": FALSE},
        {"design": f"`ifdef FORMAL\n{FALSE}\n`endif"},
        {"design": f"`ifndef SYNTHESIS\n{FALSE}\n`endif"},
        {"design": '`include "d.vh"'},
        {"design": "initial assert (N == 2);", "parameters": {"N": 3}},
        {"inside": f"if (1) begin : taken {FALSE} end"},
        {"inside": "watch w (q);", "outside": "(* keep_hierarchy *) " + WATCH},
        {"inside": "always @(posedge clk or posedge rst) if (rst) ; else assert (!q);"},
        {"outside": WATCH + "bind d watch w (.q(last));"},
        {"outside": WATCH + "bind properties watch w (.*);"},
        {"inside": "bind d watch w (.*);", "outside": WATCH},
    ],
    ids=str,
)
def test_a_false_assertion_is_found(prove, where):
    prove(**where).refused("An assertion is false")


@pytest.mark.parametrize(
    "inside, outside, place",
    [
        ("", WATCH, "p.sv:6"),
        ("watch w (q);", "(* blackbox *) " + WATCH, "p.sv:6"),
        (f"if (0) begin : unused {FALSE} end", "", "p.sv:4"),
        ("always @* begin assert (q || !q); if (0) assert (!q); end", "", "p.sv:4"),
        (f"// synopsys translate_off\n{FALSE}\n// synopsys translate_on", "", "p.sv:5"),
        (f"`ifdef NEVER\n{FALSE}\n`endif\nalways @* assert (q || !q);", "", "p.sv:5"),
        ("`define A(x) \\\n assert (x)\n`ifdef NEVER\nalways @* `A(!q);\n`endif", "", "p.sv:7"),
        ('`include "hidden.svh"', "", "hidden.svh:2"),
        ("watch used (1'b0);", WATCH + "bind properties.dut watch w (.*);", "p.sv:7"),
        ("watch used (1'b0);", WATCH + "bind d : dut watch w (.*);", "p.sv:7"),
        ("watch used (1'b0);", WATCH + "bind misspelt watch w (.*);", "p.sv:7"),
        ("watch used (1'b0);", WATCH + "`define B bind d watch w (.*);\n`B", "p.sv:8"),
        ("assert property (s_eventually q);", "", "p.sv:4"),
    ],
)
def test_what_cannot_be_proven_is_refused_by_name(prove, inside, outside, place):
    prove(inside=inside, outside=outside).refused(f"unity_test/{place}:")


@pytest.mark.parametrize(
    "design, said",
    [
        (f"`ifdef CHECKS\n{FALSE}\n`endif", "adder/d.v:5"),
        (f"// synthesis translate_off\n{FALSE}\n// synthesis translate_on", "adder/d.v:5"),
        (f"if (N == 3) begin : unused {FALSE} end", "adder/d.v:4"),
        ("`ifndef SYNTHESIS\nassert property (@(posedge clk) a until q);\n`endif", "d.v:5"),
    ],
)
def test_the_agent_is_not_blamed_for_the_designs_own(prove, design, said):
    result = prove(design)
    assert result.verdict == "unknown" and said in result.message, result.message


def test_a_workflow_may_leave_out_the_designs_own_and_the_pass_names_them(prove):
    hidden = f"`ifdef CHECKS\n{FALSE}\n`endif\n"
    assert "own: adder/d.v:5." in prove(hidden, design_assertions="active").passed().message
    prove(hidden + FALSE, design_assertions="active").refused("An assertion is false")
    assert "own: adder/d.v:4." in prove(FALSE, design_assertions="none").passed().message
    bound = prove(outside=WATCH + "bind d watch w (.*);", design_assertions="none")
    bound.refused("p.sv:7", "takes no `bind`")


def test_true_assertions_inside_the_design_are_proven_and_counted(prove):
    result = prove(
        'initial assert (N == 2); // assert (0)\n localparam S = "assert (0)";',
        "`define UNUSED assert (0)\n`define A(x) assert (x)\n"
        "always @(posedge clk) if (started)\n`A(q ==\n $past(a));",
        INNER + "bind d inner\n  watch (.*);",
    )
    assert "for all time: 4." in result.passed().message
