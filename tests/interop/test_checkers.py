"""The example workflows in full, and the checkers with Verilator, cocotb and pydantic."""

import json

import pytest
from checking import ADDER_TESTS, Example, adder_bench

WORKFLOWS = {
    "adder": "unit_test",
    "counter": "incremental",
    "arbiter": "formal",
    "debouncer": "spec_generation",
    "fifo": "coverage_planning",
}


@pytest.mark.parametrize("dut", WORKFLOWS)
def test_each_workflow_refuses_its_example_until_it_is_solved(tmp_path, dut):
    workspace = Example(tmp_path, dut)
    workspace.env["MUTANTS"] = "10"
    config = f"verify/{WORKFLOWS[dut]}"
    unsolved = workspace.verify(config)
    assert not json.loads(unsolved.stdout)["stages"][-1]["check_pass"]
    solved = workspace.solve().verify(config, "--use-skill")
    assert solved.returncode == 0, solved.stdout + solved.stderr


def test_the_unit_test_workflow_ends_with_a_planted_bug_reproduced(adder):
    design = adder.solve().path / "adder/adder.v"
    adder.write("unity_test/bugs/fix/adder.v", design.read_text())
    design.write_text(design.read_text().replace("+ cin", "+ (cin && {a, b} != 16'h5aa5)"))
    shows = "{a, b, cin} = {16'h5aa5, 1'b1}; #1 if (cout !== 1) $fatal;"
    adder.write("unity_test/bugs/tb.v", adder_bench(shows))
    adder.write("unity_test/adder_bugs.md", "<BG-CIN-95> cin is lost\n<TC-unity_test/bugs/tb.v>")
    adder.env.update(MUTANTS="4", MIN_SCORE="0.5")
    agent = adder.serve_workflow("verify/unit_test")
    agent.text("ReadTextFile", path="adder/README.md")
    for _ in range(3):
        assert agent.complete()["complete"]
    assert agent("Exit")["exit"]
    assert adder.run.wait() == 1
    manifest = json.loads((adder.path / ".veriagent/run_manifest.json").read_text())
    assert [bug["id"] for bug in manifest["bugs"]] == ["BG-CIN-95"]


def test_coverage_cannot_be_switched_off_or_added_to(tmp_path):
    workspace = Example(tmp_path, "fifo")
    workspace.write(
        "unity_test/tests/tb.v",
        """`ifdef VERILATOR
           `verilator_config
           coverage_off -file "*" -lines 22-40
           `verilog
           `endif
           module tb; reg clk = 0; fifo dut (.clk(clk), .rst(1'b1));
           initial repeat (4) #1 clk = !clk; endmodule""",
    )
    tests = {**ADDER_TESTS, "rtl": "fifo/*.v", "top": "fifo"}
    result = workspace.check("CoverageChecker", **tests).refused("fifo/fifo.v:23", "push_when_full")
    assert result.metrics["line_coverage"] < 0.5 and result.metrics["cover_coverage"] == 0


def test_verilator_runs_a_testbench(adder):
    design = adder.solve().path / "adder/adder.v"
    design.write_text(design.read_text().replace(" + cin", ""))
    adder.check("TestsPassChecker", **ADDER_TESTS, simulator="verilator").refused("CK-SUM")


def test_verilator_finds_each_top_module_that_holds_the_design(adder):
    adder.write(
        "unity_test/tests/tb.v",
        """module wrapper; adder dut (); endmodule
           module idle; if (0) adder dut (); initial $fatal(1, "idle ran"); endmodule
           module deep; if (1) begin : g wrapper w (); end
             initial begin $error("deep ran"); $finish; end endmodule""",
    )
    adder.check("TestsPassChecker", **ADDER_TESTS, simulator="verilator").refused("deep ran")


def test_a_design_that_prints_has_no_mutants_of_its_message(adder):
    design = adder.solve().path / "adder/adder.v"
    message = '`ifndef NEVER\nalways @* if (a == 3) $display("%d", a * b - 7);\n`endif\nendmodule'
    design.write_text(design.read_text().replace("endmodule", message))
    result = adder.check("MutationScoreChecker", **ADDER_TESTS, mutants=12, min_score=1).passed()
    assert result.metrics["survived"] == 0


COCOTB = """
import random
import cocotb
from cocotb.triggers import Timer

@cocotb.test()
async def sums(dut):
    for _ in range(40):
        a, b, cin = random.randrange(256), random.randrange(256), random.randrange(2)
        dut.a.value, dut.b.value, dut.cin.value = a, b, cin
        await Timer(1, "ns")
        total = a + b + cin
        overflow = (a ^ total) & (b ^ total) & 128
        right = (dut.sum.value, dut.cout.value, dut.overflow.value) == (
            total & 255, total >> 8, overflow >> 7)
        assert {}
"""


def test_cocotb(adder):
    def check(clss, claim, **args):
        adder.write("unity_test/tests/test_adder.py", COCOTB.format(claim))
        return adder.check(clss, rtl="adder/*.v", top="adder", cocotb_module="test_adder", **args)

    check("TestsPassChecker", "not right").refused("FAIL=1")
    check("MutationScoreChecker", "True", mutants=2).refused("0 of 2")
    check("MutationScoreChecker", "right", mutants=2).passed()
    adder.write("unity_test/tests/test_none.py", "import cocotb")
    none = adder.check("TestsPassChecker", rtl="adder/*.v", top="adder", cocotb_module="test_none")
    none.refused()


def test_a_tool_with_a_pydantic_schema(adder):
    adder.write(
        "own.py",
        """
from pydantic import BaseModel, Field
from ucagent.tools.uctool import UCTool

class Arguments(BaseModel):
    path: str = Field(description="The file")

class CountLines(UCTool):
    name: str = "CountLines"
    description: str = Field(default="Counts a file's lines.")
    args_schema: type[BaseModel] = Arguments

    def _run(self, path, run_manager=None):
        return len(open(path).readlines())
""",
    )
    agent = adder.serve(("HumanChecker", {}), ex_tools=["own.CountLines"])
    tool = agent.request("tools/list")["result"]["tools"][-1]
    assert tool["description"] == "Counts a file's lines."
    assert tool["inputSchema"]["properties"]["path"]["description"] == "The file"
    assert agent("CountLines", path="adder/adder.v") == 11
    assert "Field required" in agent.text("CountLines", True)
