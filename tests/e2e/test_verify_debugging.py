"""What an agent has for finding out why a check refuses it, and what a person sees of that."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

from checking import ADDER_TESTS, HONEST, adder_bench

MUTATION = ("MutationScoreChecker", {**ADDER_TESTS, "mutants": 3, "min_score": 1})


def said(answer):
    return answer["check_info"][-1]["last_msg"]


def manifest(workspace):
    return json.loads((workspace.path / ".veriagent/run_manifest.json").read_text())


def test_a_run_takes_a_seed_and_plusargs_and_keeps_its_output_and_waveform(adder):
    body = """if (!$value$plusargs("n=%d", n)) n = 0; {a, b, cin} = 0;
              #1 $display("drew %0d", $urandom); a = n; #1 b = 200; #1 a = 100; #1;"""
    adder.write("unity_test/tests/tb.v", adder_bench(body))
    agent = adder.serve(("TestsPassChecker", ADDER_TESTS))
    one, again, other = (agent("RunTestCases", seed=n, plusargs=["+n=7"]) for n in (1, 1, 2))
    assert one["output"] == again["output"] != other["output"]
    assert "drew" in agent.text("ReadTextFile", path=other["output_file"])
    assert "tb.dut.overflow" in agent.text("ReadWaveform")
    window = agent.text("ReadWaveform", signals=["tb.sum", "dut.cout"], start=1500, end=2500)
    assert [sorted(line.split()) for line in window.splitlines()[1:3]] == [
        ["1500:", "tb.dut.cout=0", "tb.sum='h7"],
        ["2000:", "tb.sum='hcf"],
    ]
    assert window.endswith("[go on with start=3000]")
    assert "no waveform" in agent.text("ReadWaveform", True, path="adder/adder.v")
    assert "inside the workspace" in agent.text("ReadWaveform", True, path=str(adder.config.parent))


def test_a_test_of_inner_signals_is_warned_at_once(adder):
    design = adder.path / "adder/adder.v"
    design.write_text(design.read_text().replace("endmodule", "wire inner = cout; endmodule"))
    adder.write("unity_test/tests/tb.v", adder_bench("sweep; if (dut.inner !== cout) $fatal;"))
    result = adder.serve(MUTATION)("RunTestCases")
    assert result["verdict"] == "pass"
    assert "Mutation will refuse" in result["message"] and "inner" in result["message"]


def test_a_survivor_can_be_run_alone_and_only_a_person_waives_it(adder):
    adder.write("unity_test/tests/tb.v", adder_bench("sweep;"))
    agent = adder.serve(MUTATION)
    first = said(agent("Check"))
    mutant = re.search(r"M-\w{8}", first)[0]
    assert "no check noticed" in agent("RunTestCases", mutant=mutant)["message"]
    assert "named no mutant" in agent.text("RequestWaiver", True, id="M-0", reason="Any.")

    asked = agent("RequestWaiver", id=mutant, reason="It is too hard.")
    assert asked["status"] == "pending" and said(agent("Check")) == first
    adder.hacoo("approve", asked["approval_id"])
    assert re.search(f"0 of 2 .*Waived by .*{mutant}.*too hard", said(agent("Check")), re.DOTALL)
    (stage,) = manifest(adder)["stages"]
    assert [each["id"] for each in stage["waived"]] == [mutant]
    assert "0 of 2" in stage["reason"] and len(stage["survivors"]) == 2

    adder.write("unity_test/tests/tb.v", adder_bench(HONEST))
    assert agent("RunTestCases", mutant=mutant)["metrics"]["killed"]
    assert "3 of 3" in said(agent("Check"))
    adder.write("unity_test/tests/tb.v", adder_bench("sweep;"))
    assert "0 of 2" in said(agent("Check"))


def test_other_tools_answer_during_a_check(adder):
    waits = "import os, time\nwhile not os.path.exists('unity_test/go'): time.sleep(0.01)"
    agent = adder.serve(("BashScriptChecker", {"cmd": "python", "arguments": ["-c", waits]}))
    with ThreadPoolExecutor() as pool:
        check = pool.submit(agent, "Check")
        while not (running := agent("Status").get("running_check")):
            assert not check.done()
        assert "module adder" in agent.text("ReadTextFile", path="adder/adder.v")
        adder.write("unity_test/go", "")
        assert running["name"] == "BashScriptChecker" and check.result()["check_pass"]
    assert "running_check" not in agent("Status")


def test_check_points_are_tied_to_tests_and_check_only_reaches_the_manifest(adder):
    adder.solve()
    with (adder.out / "adder_plan.md").open("a") as plan:
        plan.write("- <CK-SUM-TWICE> the same sum again\n")
    args = {**ADDER_TESTS, "plan": "unity_test/adder_plan.md", "min_check_points": 1}
    adder.check("TestsPassChecker", **args).refused("3 of the plan's 4", "checked: CK-SUM-TWICE")
    written = manifest(adder)
    assert (written["verdict"], written["stop_reason"]) == ("fail", "check_only")
    (stage,) = written["stages"]
    assert stage["status"] == "failed" and "CK-SUM-TWICE" in stage["reason"]
    assert stage["check_points"]["FG-API/FC-ADD/CK-SUM"] == ["unity_test/tests/tb_adder.v:15"]
