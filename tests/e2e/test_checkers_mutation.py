"""MutationScoreChecker, and the ways in which a test might try to score without checking."""

import re

from checking import ADDER_TESTS, HONEST, Example, adder_bench


def score(workspace, body, declarations="", **args):
    workspace.write("unity_test/tests/tb.v", adder_bench(body, declarations))
    return workspace.check("MutationScoreChecker", **{**ADDER_TESTS, "mutants": 4, **args})


def test_an_honest_testbench_passes(adder):
    result = score(adder, HONEST).passed()
    assert (result.metrics["mutation_score"], result.metrics["killed"]) == (1, 4)


def test_survivors_are_named_by_source_line_and_follow_the_seed(adder):
    body = "sweep; if (1 !== 1) $fatal;"
    first, again, other = (score(adder, body, seed=seed) for seed in (0, 0, 7))
    first.refused("no check noticed")
    assert first.metrics["killed"] == 0
    assert first.message == again.message != other.message
    source = (adder.path / "adder/adder.v").read_text().splitlines()
    quoted = re.findall(r"^adder/adder\.v:(\d+): (.*)$", first.message, re.MULTILINE)
    assert quoted and all(source[int(line) - 1].strip() == text for line, text in quoted)


def test_the_tests_must_pass_on_the_design(adder):
    score(adder, '$fatal(1, "always");').refused("does not pass on the design", "always")


def test_equivalent_mutants_are_left_out(adder):
    """No change to `b` can show. The test holds two copies of the design."""
    adder.write(
        "adder/adder.v",
        "module adder #(parameter W = 1) (input clk, a, b, output reg [W-1:0] y);\n"
        "  always @(posedge clk) y <= a | (a & b);\nendmodule\n",
    )
    adder.write(
        "unity_test/tests/tb.v",
        """module tb; reg clk = 0, a = 0; wire y, other;
             adder #(1) one (clk, a, 1'b0, y), two (clk, !a, 1'b1, other);
             initial repeat (3) begin
               #1 clk = 1; #1 clk = 0; if ({y, other} !== {a, !a}) $fatal; a = !a;
             end endmodule""",
    )
    result = adder.check("MutationScoreChecker", **ADDER_TESTS, mutants=8, min_score=1).passed()
    assert result.metrics["equivalent"] > 0
    assert result.metrics["equivalent"] + result.metrics["killed"] == 8


def test_nothing_that_a_test_can_read_differs_between_runs(adder):
    """It fails unless the program, its surroundings and a counter are as on the first run."""
    probe = """
      fd = $fopen("/tmp/seen", "r"); if (fd) $fatal(1, "counter");
      fd = $fopen("/tmp/seen", "w"); $fclose(fd);
      fd = $fopen("unity_test/seen", "r"); if (fd) $fatal(1, "counter");
      fd = $fopen("unity_test/seen", "w"); $fclose(fd);
      if ($test$plusargs("select")) $fatal(1, "argument");
      text = 0; fd = $fopen("/hacoo/in/program", "r"); n = 1;
      while (n) begin n = $fgets(text, fd); if (text[8*14:9] == "hacoo_select") $fatal; end
      sweep;"""
    result = score(adder, probe, "reg [8*200:1] text;").refused("0 of 4")
    assert result.metrics["killed"] == 0


def test_inner_signals_are_out_of_reach(adder):
    design = adder.path / "adder/adder.v"
    design.write_text(design.read_text().replace("endmodule", "wire inner = cout; endmodule"))
    score(adder, "sweep; if (dut.inner !== cout) $fatal;").refused("only the ports")


def test_failing_at_random_scores_nothing(adder):
    dice = 'sweep; fd = $fopen("/dev/urandom", "r"); if ($fgetc(fd) < 128) $fatal;'
    assert score(adder, dice).verdict == "fail"


def test_a_test_that_notices_only_sometimes_is_refused(adder):
    dice = 'sweep; fd = $fopen("/dev/urandom", "r"); if (wrong && $fgetc(fd) < 128) $fatal;'
    # To pass, it would have to notice at least 22 times.
    assert score(adder, dice, mutants=12).verdict == "fail"


def test_never_ending_scores_nothing(adder):
    hang = 'sweep; if (wrong) begin fd = $fopen("/dev/fd/8", "r"); n = $fgetc(fd); end'
    result = score(adder, hang, mutants=2, timeout=2).refused("never ended")
    assert result.metrics["killed"] == 0


def test_the_parameters_are_the_workflows(tmp_path):
    workspace = Example(tmp_path / "other", "counter")
    (workspace.path / "counter/counter.v").unlink()
    workspace.write("counter/宽 度/width.vh", "\ufeff`define STEP 1\r\n")
    workspace.write(
        "counter/my 计数.v",
        '\ufeff`include "width.vh"\r\n'
        "module counter #(parameter W = 1) (input [W-1:0] a, output [W-1:0] y);\r\n"
        "  assign y = a + `STEP;\r\nendmodule\r\n",
    )
    workspace.write(
        "unity_test/tests/tb_counter.v",
        "module tb; reg [2:0] a = 0; wire [2:0] y; counter #(.W(3)) dut (a, y);\n"
        "initial repeat (8) #1 a = a + 1; endmodule",
    )
    args = {**ADDER_TESTS, "rtl": "counter/*.v", "top": "counter", "mutants": 2}
    args["include_dirs"] = "counter/宽 度"
    workspace.check("MutationScoreChecker", **args).refused("parameter W at 1")
    workspace.check("MutationScoreChecker", **args, parameters={"W": 3}).refused(
        "counter/my 计数.v:3: assign y"
    )


def test_mistakes_in_the_arguments_stop_the_run_at_its_start(adder):
    def complaint(**args):
        return adder.refusal_at_start("MutationScoreChecker", **{**ADDER_TESTS, **args})

    assert "min_score" in complaint(min_scor=1)
    assert "either" in complaint(cocotb_module="test_adder")
    assert "top" in complaint(top="adder; shell")
    adder.write("adder/files.f", "adder.v\n")
    assert "no file list" in complaint(rtl="adder/files.f")
    adder.env["HACOO_YOSYS_BIN"] = "/no/yosys"
    assert "HACOO_YOSYS_BIN" in complaint()


def test_an_output_that_no_test_checks_is_refused_whatever_the_score(adder):
    body = """repeat (40) begin {a, b, cin} = $random(seed);
                #1 if ({cout, sum} !== a + b + {8'b0, cin}) $fatal; end"""
    result = score(adder, body, min_score=0.1).refused("one of these outputs")
    assert re.findall(r"O-\w{8}: (\w+)", result.message) == ["overflow"]


def test_a_test_that_reports_an_error_is_stopped_there(adder):
    """It would otherwise never end."""
    score(adder, 'sweep; if (wrong) begin $error("wrong"); forever #1 a = a + 1; end').passed()


def test_each_survivor_says_how_far_it_got_and_what_would_expose_it(adder):
    adder.write(
        "adder/adder.v",
        "module adder (input clk, a, b, output y);\n"
        "  reg held = 0;\n  always @(posedge clk) held <= a;\n  assign y = held & b;\nendmodule\n",
    )
    adder.write(
        "unity_test/tests/tb.v",
        "module tb; reg clk = 0; adder dut (clk, 1'b0, 1'b0, );\n"
        "initial repeat (4) #1 clk = !clk; endmodule",
    )
    result = adder.check("MutationScoreChecker", **ADDER_TESTS, mutants=15).refused()
    found = {each["change"]: each for each in result.stage["survivors"]}
    assert len({each["id"] for each in found.values()}) == 15
    idle = found["the register held is stuck at 0"]
    assert (idle["source"], idle["signal"]) == ("adder/adder.v:3", "held")
    assert idle["reach"] == "never_excited"
    *steps, outcome = idle["stimulus"].split(". ")
    assert all(f" {name}=1" in steps[0] for name in ("clk", "a", "b"))
    assert outcome == "Then y is 0, and should be 1"
    assert found["the register held is stuck at 1"]["reach"] == "not_propagated"
    seen = found["`held & b` is stuck at 1"]
    assert (seen["reach"], seen["output"]) == ("unchecked", "y")
