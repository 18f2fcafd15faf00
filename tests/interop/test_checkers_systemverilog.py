"""The checkers on SystemVerilog, and hacoo's own simulation beside Icarus's."""

import shutil
import subprocess

import pytest
import recorded
from checking import Example
from harness import ROOT
from harness.tools import program

CASE = {"rtl": "case/d.sv", "top": "d", "testbench": "case/tb.sv"}


def with_case(workspace, name):
    shutil.copytree(ROOT / "tests/fixtures/cases" / name, workspace.path / "case")
    return workspace


def test_a_packed_array_is_scored_or_named_and_coverage_needs_no_yosys(adder):
    result = with_case(adder, "packed-array").check("MutationScoreChecker", **CASE, mutants=4)
    if subprocess.run(
        [program("yosys"), "-p", "read_slang case/d.sv"], cwd=adder.path, capture_output=True
    ).returncode:
        assert result.verdict == "unknown" and "wire [3:0][1:0] t" in result.message
    else:
        assert result.passed().metrics["killed"] == 4
    adder.env["HACOO_YOSYS_BIN"] = "/no/yosys"
    assert adder.check("CoverageChecker", **CASE).passed().metrics["line_coverage"] == 1


def test_a_design_with_an_assertion_that_icarus_cannot_read_is_scored(adder):
    result = with_case(adder, "embedded-assertion").check("MutationScoreChecker", **CASE, mutants=4)
    assert result.passed().metrics["killed"] == 4


def test_foreach_is_read_where_slang_is_missing_or_refuses_the_design(adder):
    adder.write(
        "adder/adder.v",
        """module adder (input clk, rst, a, output y); reg held [1:0]; assign y = held[1];
           always @(posedge clk) if (rst) foreach (held[i]) held[i] = 0;
             else begin held[0] <= a; held[1] <= held[0]; end endmodule""",
    )
    adder.write(
        "unity_test/p.sv",
        """module p (input clk, rst, a); wire y; adder dut (.*);
           assert property (@(posedge clk) rst |=> !y ##1 !y); endmodule""",
    )
    files = {"rtl": "adder/adder.v", "properties": "unity_test/p.sv"}
    sizes = {"depth": 4, "mutants": 1, "min_score": 0}
    adder.check("FormalProofChecker", **files, **sizes, top="adder", properties_top="p").passed()


OPERATORS = """module adder (input clk, rst_n, input [7:0] a, b, input [3:0] n, output [255:0] y,
  output [7:0] bus, output reg [7:0] latched, output reg [7:0] falling);
  wire signed [7:0] s = a, t = b;
  wire [11:0] product = s * t, wide = a * b, difference = s - t, negated = -s;
  wire [7:0] quotient = s / t, rest = s % t, cube = a ** 3, right = s >>> n;
  reg [7:0] words [3:40], count, chosen;
  reg half = 0;
  reg [3:0] slow = 0;
  always @(posedge clk) if (n[0]) words[a[5:0]] <= b; else words[b[5:0]][3:0] <= n;
  always @(posedge clk or negedge rst_n) if (!rst_n) count <= 5; else count <= count + n;
  always @(posedge clk) half <= !half;
  always @(posedge half) slow <= slow + 1;
  always @(negedge clk) falling <= count;
  always @* if (count[0]) latched = count;
  always @* casez (n) 4'b1??0: chosen = a; 4'b01??: chosen = b;
    1, 2: chosen = ~a; default: chosen = 0; endcase
  assign bus = n[1] ? a : 8'bz;
  assign y = {product, wide, difference, negated, quotient, rest, cube, right,
    a / b, a % b, a << n, a >> n, s < t, s >= t, a > b, a <= b, a[1:0] == n[1:0], a[1:0] != b[1:0],
    &n, |n, ^a, ~^b, !n, n && a[0], n[0] || b[0],
    a ~^ b, a[n[1:0] +: 4], words[a[5:0]], count, slow, chosen};
endmodule
"""


def test_the_design_answers_as_icarus_does(adder):
    """The testbench expects what Icarus gave, and mutation first runs it on hacoo's simulation."""
    rtl = ["adder/adder.v"]
    adder.write(rtl[0], OPERATORS)
    ports = recorded.ports_of(adder.path, rtl, "adder")
    testbench = recorded.write_testbench(adder.path, "adder", ports, 600)
    recorded.run_plainly(adder.path, [*rtl, testbench], "+record")
    args = {"rtl": rtl, "top": "adder", "testbench": testbench, "mutants": 6, "min_score": 0}
    assert adder.check("MutationScoreChecker", **args).passed().metrics["killed"] > 0


class TestConcurrentAssertions:
    """`q` follows `a` after one cycle."""

    @pytest.fixture
    def prove(self, adder):
        def run(statements=None, design="", **args):
            source = adder.path / "case/d.v"
            source.write_text(source.read_text().replace("endmodule", design + "\nendmodule"))
            if statements:
                head = "module properties (input clk, rst, a); wire q; d dut (.*);"
                adder.write("case/properties.sv", f"{head}\n{statements}\nendmodule\n")
            files = {"rtl": "case/d.v", "properties": "case/properties.sv"}
            names = {"top": "d", "properties_top": "properties"}
            return adder.check("FormalProofChecker", **files, **names, depth=6, mutants=2, **args)

        with_case(adder, "clocked-assertion")
        return run

    def test_true_ones_are_proven_with_the_designs_own(self, prove):
        own = "property follows; @(posedge clk) a |=> q; endproperty\nA: assert property (follows);"
        assert "for all time: 3" in prove(design=own).passed().message

    def test_exactly_the_false_ones_are_reported_each_with_a_run(self, prove):
        claims = {
            "a |-> q": False,
            "a ##1 !a |-> q ##1 !q": True,
            "a |-> ##2 q": False,
            "a |-> ##[0:2] q": True,
            "a |-> ##[2:3] q": False,
            "a [*2:3] |=> q && $stable(q)": True,
            "a |=> q [*2]": False,
            "a |=> a |=> q && $past(q)": True,
            "disable iff (rst) a || rst |=> q": True,
            "not (a ##1 !q)": True,
            "not (a ##1 q)": False,
            "after(!a, !q)": True,
            "!a ##1 a |=> $fell(q)": False,
        }
        lines = [f'assert property ({claim}) else $error("no");' for claim in claims]
        lines.append("default clocking @(posedge clk); endclocking")
        lines.append("property after(x, y); x |=> y; endproperty")
        message = prove("\n".join(lines)).refused("step 0:", " q=", " a=1").message
        for line, (claim, holds) in enumerate(claims.items(), 2):
            assert (f"properties.sv:{line} is false" in message) != holds, (claim, message)

    def test_what_is_not_supported_is_named(self, prove):
        lacking = {
            "a |-> ##[1:$] q": "an unbounded delay",
            "a throughout q [*2]": "`throughout`",
            "a |-> q [->1]": "unbounded repetition",
            "a |-> s_eventually q": "`s_eventually`",
        }
        result = prove("\n".join(f"assert property (@(posedge clk) {claim});" for claim in lacking))
        for line, name in enumerate(lacking.values(), 2):
            result.refused(f"properties.sv:{line}: hacoo cannot prove a property with {name}")


def test_a_counterexample_becomes_a_reported_bug(tmp_path):
    workspace = Example(tmp_path)
    design = "module d (input clk, a, b, output reg q); always @(posedge clk) q <= {}; endmodule\n"
    claim = """module p (input clk, a, b); wire q; d dut (.*);
      assert property (@(posedge clk) {}); endmodule"""
    workspace.write("adder/d.v", design.format("a & !b"))
    workspace.write("unity_test/fix/d.v", design.format("a"))
    workspace.write("unity_test/bugs.md", "<BG-LOST-90> b hides a\n<TC-unity_test/lost.sv>\n")

    def report(assertion):
        workspace.write("unity_test/lost.sv", claim.format(assertion))
        files = {"rtl": "adder/d.v", "bug_doc": "unity_test/bugs.md", "fix": "unity_test/fix/*"}
        return workspace.check(
            "BugReproductionChecker", **files, top="d", properties_top="p", depth=4
        )

    (bug,) = report("a |=> q").passed().stage["bugs"]
    assert "lost.sv:2 is false" in bug["output"] and "b=1" in bug["output"]
    report("a |=> !q").refused("not proven on the corrected design")
    report("!a |=> !q").refused("None of its assertions is false")
