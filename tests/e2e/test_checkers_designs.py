"""The checkers that simulate or prove: tests pass, bug reproduction and formal proof."""

import shutil

import pytest
from checking import ADDER_TESTS, HONEST, Example, adder_bench
from harness import ROOT


def run_tests(workspace, **benches):
    for name, text in benches.items():
        workspace.write(f"unity_test/tests/{name}.v", text)
    return workspace.check("TestsPassChecker", **ADDER_TESTS)


def test_each_testbench_runs_to_its_own_end(adder):
    quick = adder_bench("", name="quick")
    both = run_tests(adder, quick=quick, slow=adder_bench(HONEST)).passed()
    assert both.metrics == {"tests_passed": 2}
    run_tests(adder, slow=adder_bench('sweep; $error("late");')).refused("tb does not pass", "late")


def test_the_design_cannot_be_mocked_or_left_out(adder):
    run_tests(adder, tb="module tb; initial $finish; endmodule").refused("nothing tests the design")
    mock = "module adder; endmodule module tb; adder dut (); endmodule"
    run_tests(adder, tb=mock).refused("Compiling")


@pytest.mark.parametrize("broken", ["iverilog", "vvp"])
def test_a_broken_simulator_is_not_blamed_on_the_tests(adder, tmp_path, broken):
    folder = tmp_path / "icarus/bin"
    folder.mkdir(parents=True)
    for name in "iverilog", "vvp":
        action = "echo no licence; exit 1" if name == broken else f'exec /usr/bin/{name} "$@"'
        (folder / name).write_text(f"#!/bin/sh\n{action}\n")
        (folder / name).chmod(0o755)
    adder.env["HACOO_IVERILOG_BIN"] = str(folder / "iverilog")
    result = run_tests(adder, tb=adder_bench(HONEST))
    assert result.verdict == "unknown" and "no licence" in result.message


def test_a_test_reaches_neither_the_home_nor_the_workspace(adder):
    adder.home.mkdir(mode=0o700)
    (adder.home / "secret").write_text("token")
    (adder.out / "link").symlink_to(adder.home / "secret")
    before = (adder.path / "adder/adder.v").read_text()
    body = f"""
      if ($fopen("{adder.home}/secret", "r") || $fopen("unity_test/link", "r")) $fatal;
      if ($fopen("adder/adder.v", "w") || $fopen("{adder.path}/adder/adder.v", "w")) $fatal;
      if (!$fopen("adder/README.md", "r") || !$fopen("unity_test/log", "w")) $fatal;"""
    run_tests(adder, tb=adder_bench(body)).passed()
    assert (adder.path / "adder/adder.v").read_text() == before
    assert not (adder.out / "log").exists()


class TestBugs:
    REPORT = "## <BG-CARRY-0> cin is lost at 255\n<TC-unity_test/bugs/tb.v>\n"
    SHOWS = "{a, b, cin} = {8'd255, 8'd0, 1'b1}; #1 if (cout !== 1) $fatal(1, \"no carry\");"

    @pytest.fixture
    def planted(self, adder):
        design = adder.path / "adder/adder.v"
        adder.write("unity_test/bugs/fix/adder.v", design.read_text())
        design.write_text(design.read_text().replace("+ cin", "+ (cin && a != 255)"))
        adder.write("unity_test/bugs.md", self.REPORT)
        adder.write("unity_test/tests/tb.v", adder_bench(HONEST))
        return adder

    def check(self, workspace, body=SHOWS):
        workspace.write("unity_test/bugs/tb.v", adder_bench(body))
        return workspace.check(
            "BugReproductionChecker",
            **ADDER_TESTS,
            bug_doc="unity_test/bugs.md",
            fix="unity_test/bugs/fix/*",
        )

    def test_a_real_bug_is_reproduced(self, planted):
        (bug,) = self.check(planted).passed().stage["bugs"]
        assert (bug["id"], bug["title"]) == ("BG-CARRY-0", "cin is lost at 255")
        assert "no carry" in bug["output"]

    @pytest.mark.parametrize(
        "body, complaint",
        [
            ("$fatal;", "does not pass on the corrected design"),
            (HONEST, "passes on the design"),
            ("not verilog", "Compiling"),
        ],
    )
    def test_any_other_test_is_no_bug_whatever_the_confidence(self, planted, body, complaint):
        assert not self.check(planted, body).refused(complaint).stage["bugs"]

    def test_a_correction_must_not_contradict_the_other_tests(self, planted):
        fix = planted.out / "bugs/fix/adder.v"
        fix.write_text(fix.read_text().replace("a + b + cin", "9'h100"))
        self.check(planted).refused("fails a test that the design passes")
        fix.unlink()
        self.check(planted).refused("needs a corrected design")

    def test_the_report_must_say_something(self, planted):
        planted.write("unity_test/bugs.md", "# Bugs\n")
        self.check(planted).refused("is empty")
        planted.write("unity_test/bugs.md", "<BG-CARRY-90> the carry is wrong\n")
        self.check(planted).refused("<TC-path>")


class TestFormal:
    def prove(self, tmp_path, statements=None, env=(), **args):
        workspace = Example(tmp_path, "arbiter").solve()
        workspace.env.update(env)
        if statements is not None:
            workspace.write(
                "unity_test/formal/properties.sv",
                f"""module properties (input clk, rst, input [1:0] request);
                    wire [1:0] grant; arbiter dut (.*);
                    reg started = 0; always @(posedge clk) started <= 1;
                    {statements}
                    endmodule""",
            )
        design = {"rtl": "arbiter/*.v", "top": "arbiter", "depth": 5, "mutants": 6}
        return workspace.check(
            "FormalProofChecker",
            properties="unity_test/formal/*.sv",
            properties_top="properties",
            **{**design, **args},
        )

    def test_a_false_assertion_comes_with_its_line_and_its_inputs(self, tmp_path):
        false = self.prove(tmp_path, "always @* if (started) assert (grant != 2);")
        false.refused("properties.sv:4", "step 0:", "request=1", "rst=0")

    def test_complete_properties_are_proven(self, tmp_path):
        result = self.prove(tmp_path).passed()
        assert "for all time: 4" in result.message

    def test_a_bound_assertion_is_part_of_the_proof(self, adder):
        shutil.copytree(ROOT / "tests/fixtures/cases/bound-assertion", adder.path / "case")
        files = {"rtl": "case/d.v", "properties": "case/properties.sv"}
        result = adder.check("FormalProofChecker", **files, top="d", properties_top="properties")
        result.refused("An assertion is false", "properties.sv:2")

    def test_a_broken_solver_is_not_blamed_on_the_properties(self, tmp_path):
        z3 = tmp_path / "solver/bin/z3"
        z3.parent.mkdir(parents=True)
        z3.write_text("#!/bin/sh\nexit 1\n")
        z3.chmod(0o755)
        result = self.prove(tmp_path, env={"HACOO_Z3_BIN": str(z3)})
        assert result.verdict == "unknown" and "z3 gave no answer" in result.message

    def test_state_that_no_port_shows_needs_no_assertion(self, tmp_path):
        workspace = Example(tmp_path)
        counter = "reg [1:0] n = 0; always @(posedge clk) n <= n + go;"
        workspace.write(
            "adder/third.v",
            f"module third (input clk, go, output full); {counter} assign full = n == 3; endmodule",
        )
        workspace.write(
            "unity_test/p.sv",
            f"module p (input clk, go); wire full; third dut (.*); {counter}\n"
            "always @* begin assume (!(go && full) || n == 3);"
            "assert (full == (n == 3)); end endmodule",
        )
        design = {"rtl": "adder/third.v", "top": "third", "depth": 6, "mutants": 1}
        result = workspace.check(
            "FormalProofChecker", properties="unity_test/p.sv", properties_top="p", **design
        )
        assert "for all time: 1. Assumed: unity_test/p.sv:2." in result.passed().message
        assert "assumed away. " in result.passed().message

    def test_a_pass_tells_of_a_failing_case_that_is_assumed_away(self, tmp_path):
        workspace = Example(tmp_path)
        workspace.write(
            "adder/next.v",
            "module next (input [3:0] a, output [3:0] y); assign y = a == 9 ? 0 : a + 1; endmodule",
        )
        workspace.write(
            "unity_test/p.sv",
            "module p (input [3:0] a); wire [3:0] y; next dut (.*);"
            "always @* begin assume (a != 9); assert (y == a + 4'd1); end endmodule",
        )
        design = {"rtl": "adder/next.v", "top": "next", "depth": 2, "mutants": 1, "min_score": 0}
        result = workspace.check(
            "FormalProofChecker", properties="unity_test/p.sv", properties_top="p", **design
        )
        message = result.passed().message
        assert "an assertion is false" in message and "share with the design" in message

    @pytest.mark.parametrize(
        "statements, complaint",
        [
            ("", "0 assertions"),
            ("always @* assert (grant == grant);", "whatever the design does"),
            (
                "always @* begin assume (grant != 3); assert (grant != 3); end",
                "whatever the design",
            ),
            ("always @* begin assume (0); assert (grant == 3); end", "cannot all hold"),
            ("always @* if (started && grant == 3) assert (rst);", "never reached"),
            ("assign grant = 0; always @* assert (grant == 0);", "exactly once"),
            ("always @* begin assume (rst); if (started) assert (!grant); end", "survived"),
            (
                "reg [5:0] n = 0; always @(posedge clk) n <= n + 1;"
                "always @* if (n == 40) assert (grant == 0);",
                "false on the design at step 40",
            ),
            (
                "reg [2:0] n = 0; always @(posedge clk) n <= n + (n != 7);"
                "always @* if (started && n < 7) assert (grant != 3);"
                "else if (!started) assume (rst);",
                "vacuous after 20 steps",
            ),
        ],
    )
    def test_a_false_or_vacuous_proof_is_refused(self, tmp_path, statements, complaint):
        self.prove(tmp_path, statements).refused(complaint)
