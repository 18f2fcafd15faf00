"""The stage machine over MCP, and the ways in which an agent might get past it."""

import json
import urllib.error

import pytest
from harness.verifying import Workspace, stage


def test_a_run_goes_through_its_stages(workspace):
    workspace.define(stage("plan"), stage("extra", skip=True), stage("report"))
    agent = workspace.serve()
    assert agent("CurrentTips")["current_stage"]["task"]["description"] == ["Write plan"]
    assert not agent("GoToStage", index=2)["success"]
    assert not agent("Exit")["exit"]
    for name in ("plan", "report"):
        assert not agent("Check")["check_pass"]
        agent.text("EditTextFile", path=f"unity_test/{name}.md", data="Text.")
        assert "SetCurrentStageJournal" in agent("Complete")["error"]
        assert agent.complete()["complete"]
    assert agent("AllStageJournal") == {"1-plan": "Done.", "3-report": "Done."}
    assert agent("GoToStage", index=0)["success"]
    assert not agent("Exit")["exit"]
    assert agent.complete()["complete"]
    assert agent("Exit")["exit"]
    assert agent.process.wait() == 0
    wanted = {"status": "success", "verdict": "pass", "is_agent_exit": True, "stages_total": 3}
    wanted.update(stages_passed=2, stages_skipped=1, checker_retry_total=2, sandbox_mode="none")
    assert wanted.items() <= workspace.manifest.items()
    log = (workspace.path / ".veriagent/codex_events.jsonl").read_text().splitlines()
    calls = [event for event in map(json.loads, log) if event["kind"] == "mcp_tool_completed"]
    assert len(calls) == workspace.manifest["tool_calls"] == 19


def test_only_the_verification_tools_are_served_and_only_with_the_token(workspace):
    workspace.define(stage("plan"))
    agent = workspace.serve("--mcp-server-no-file-tools")
    assert {"RunUnityChipTest", "ReadTextFile"} <= agent.tools
    assert "EditTextFile" not in agent.tools
    assert "error" in agent.request("tools/call", name="EditTextFile")
    agent.url = agent.url.partition("?")[0]
    with pytest.raises(urllib.error.HTTPError, match="401"):
        agent.request("tools/list")


@pytest.mark.parametrize("text", ["", " \r\n", None])
def test_an_empty_or_borrowed_report_is_no_output(workspace, text):
    workspace.define(stage("plan"))
    agent = workspace.serve()
    if text is None:
        (workspace.out / "plan.md").symlink_to(workspace.path / "chip/chip.v")
    else:
        workspace.write("unity_test/plan.md", text)
    assert "missing or empty" in agent.complete()["message"]


def test_a_reference_counts_when_all_of_it_was_read(workspace):
    workspace.write("chip/spec.md", "A line of the specification.\n" * 400)
    workspace.write("unity_test/plan.md")
    workspace.define(stage("plan", reference_files=["{DUT}/*.md"]))
    agent = workspace.serve()
    agent.text("ReadTextFile", path="chip/spec.md", count=1)
    agent.text("ReadTextFile", path="chip/spec.md", start=400)
    assert "chip/spec.md" in agent.complete()["message"]
    assert "go on with start=" in agent.text("ReadTextFile", path="./chip/spec.md")
    agent.text("ReadTextFile", path="chip/spec.md", start=200)
    assert agent.complete()["complete"]


def test_a_skill_counts_when_it_was_read_and_not_when_it_is_claimed(workspace):
    workspace.write("unity_test/plan.md")
    workspace.define(stage("plan", skill_list=["test-planning"], force_use_skill=True))
    agent = workspace.serve("--use-skill")
    claim = {"test-planning": {"list": True, "read": True, "use": True}}
    skills = {skill["name"]: skill for skill in agent("SetSkillUsage", skill_usage=claim)}
    assert not agent.complete()["complete"]
    agent.text("ReadTextFile", path=skills["test-planning"]["path"])
    assert agent.complete()["complete"]


@pytest.mark.parametrize("path", ["chip/chip.v", "chip/new.v", "check.sh", "../mission.yaml"])
def test_nothing_passes_while_the_design_a_check_or_the_workflow_is_changed(workspace, path):
    script = {"clss": "BashScriptChecker", "args": {"cmd": "sh", "arguments": ["check.sh"]}}
    workspace.write("check.sh", "true\n")
    workspace.write("unity_test/plan.md")
    workspace.define(stage("plan", checker=[script]))
    agent = workspace.serve()
    file = workspace.path / path
    before = file.read_text() if file.exists() else None
    assert "read-only" in agent.text("EditTextFile", True, path=path, data="")
    file.write_text("exit 0\n")
    assert file.name in agent.complete()["message"]
    file.write_text(before) if before else file.unlink()
    assert agent.complete()["complete"]


def test_file_tools_follow_no_link_out(workspace, tmp_path):
    workspace.define(stage("plan"))
    agent = workspace.serve()
    (tmp_path / "private").write_text("private")
    (workspace.out / "design").symlink_to(workspace.path / "chip")
    (workspace.out / "home").symlink_to(workspace.server.home)
    (state,) = workspace.server.home.glob("verify/*/state.json")
    through_link = workspace.out / "home" / state.relative_to(workspace.server.home)
    for path in ("../private", state, through_link):
        agent.text("ReadTextFile", True, path=str(path))
    for path in ("unity_test/design/chip.v", ".veriagent/setting.yaml", through_link):
        agent.text("EditTextFile", True, path=str(path), data="")
        agent.text("DeleteFile", True, path=str(path))
    agent.text("EditTextFile", path="unity_test/a/b.txt", data="one two")
    agent.text("ReplaceStringInFile", path="unity_test/a/b.txt", old_string="one", new_string="1")
    assert (workspace.out / "a/b.txt").read_text() == "1 two"


def test_finished_stages_are_checked_again_at_the_end(workspace):
    workspace.define(stage("plan"), stage("report"))
    agent = workspace.serve()
    workspace.write("unity_test/plan.md")
    workspace.write("unity_test/report.md")
    assert agent.complete()["complete"]
    workspace.write("unity_test/plan.md", "")
    assert "plan is open again" in agent.complete()["error"]
    workspace.write("unity_test/plan.md")
    assert agent.complete()["complete"]
    (workspace.out / "report.md").unlink()
    assert (agent("Exit")["exit"], agent.stage) == (False, "report")


def test_a_killed_run_resumes_from_its_own_state_and_not_the_workspace(workspace):
    workspace.define(stage("plan"), stage("report"))
    workspace.write("unity_test/plan.md")
    agent = workspace.serve()
    assert agent.complete()["complete"]
    agent.process.kill()
    agent.process.wait()
    forged = {**workspace.manifest, "stage_index": 2, "all_completed": True, "verdict": "pass"}
    workspace.write(".veriagent/run_manifest.json", json.dumps(forged))
    agent = workspace.serve()
    assert (agent.stage, workspace.manifest["verdict"]) == ("report", "unknown")
    agent.process.terminate()
    assert (agent.process.wait(), workspace.manifest["status"]) == (1, "cancelled")
    workspace.write(".veriagent/setting.yaml", "write_dirs: [other]")
    assert workspace.serve().stage == "plan"


def test_a_second_design_gets_nothing_from_the_first(workspace):
    workspace.define(stage("plan"), stage("report"))
    agent = workspace.serve()
    workspace.write("unity_test/plan.md", "The first plan.")
    assert agent.complete()["complete"]
    workspace.close()
    workspace.write("other/other.v")
    agent = workspace.serve(dut="other")
    assert (agent.stage, agent("Check")["check_pass"]) == ("plan", False)
    (kept,) = workspace.path.glob(".veriagent/earlier-*/unity_test/plan.md")
    assert kept.read_text() == "The first plan."


def test_two_runs_do_not_collide(workspace, tmp_path):
    other = Workspace(workspace.server, tmp_path / "other")
    other.agents = workspace.agents
    for each in (workspace, other):
        each.define(stage("plan"))
    first, second = workspace.serve(), other.serve()
    other.write("unity_test/plan.md")
    assert (first.complete()["complete"], second.complete()["complete"]) == (False, True)
    assert "another run" in workspace.run()[1]


def test_an_approval_holds_for_the_files_that_the_person_saw(workspace):
    cli = workspace.server.start().cli_json
    workspace.define(stage("plan", need_human_check=True), stage("report"))
    workspace.write("unity_test/plan.md", "First.")
    workspace.write("unity_test/report.md")
    agent = workspace.serve()
    first = agent.complete()["approval_id"]
    assert list(cli("approve", first, "--show")["shown"]["files"]) == ["unity_test/plan.md"]
    cli("approve", first, "--reject", "-m", "Too short.")
    assert agent.complete()["human_review_msg"] == "Too short."
    workspace.write("unity_test/plan.md", "A longer one.")
    cli("approve", agent.complete()["approval_id"])

    workspace.write("unity_test/plan.md", "Changed before Complete.")
    assert not agent.complete()["complete"]
    (waiting,) = cli("approve")
    cli("approve", waiting["approval_id"])
    assert agent.complete()["complete"]

    workspace.write("unity_test/plan.md", "Changed after it.")
    assert "since a person approved" in agent.complete()["error"]
    cli("approve", agent.complete()["approval_id"])
    assert agent.complete()["complete"]
    assert agent("Exit")["exit"]


PLUGIN = """
from veriagent.checkers.base import Checker
from veriagent.tools.uctool import UCTool

class Short(Checker):
    def do_check(self, timeout=0, **kwargs):
        return len(open(self.get_path("unity_test/plan.md")).read()) < 9, "It is too long."

class Greet(UCTool):
    name, description = "Greet", "Says hello"

    def _run(self):
        return "hello"
"""


def test_a_users_python_is_found_beside_the_workflow_and_protected(workspace):
    plugin = workspace.config.with_name("mine.py")
    plugin.write_text(PLUGIN)
    workspace.define(stage("plan", checker=[{"clss": "mine.Short"}]), ex_tools=["mine.Greet"])
    workspace.write("unity_test/plan.md", "Far too many words.")
    agent = workspace.serve()
    assert agent.text("Greet") == "hello"
    assert "too long" in agent("Check")["check_info"][0]["last_msg"]
    plugin.write_text(PLUGIN.replace("< 9", "> 0"))
    assert "mine.py" in agent("Check")["message"]


def test_the_agent_can_run_its_tests(workspace):
    args = {"rtl": "{DUT}/*.v", "top": "{DUT}", "testbench": "{OUT}/tb.v"}
    workspace.define(
        stage("plan"), stage("t", checker=[{"clss": "TestsPassChecker", "args": args}])
    )
    workspace.write("unity_test/tb.v", 'module tb; chip c(); initial $fatal(1, "oops"); endmodule')
    result = workspace.serve()("RunTestCases")
    assert (result["verdict"], "oops" in result["message"]) == ("fail", True)


def test_a_template_is_a_start_and_no_output(workspace):
    workspace.write("templates/mine/{{DUT}}.md", "# {{ DUT }} 计划\r\n{{8{a}}, {{b}}}")
    workspace.write("templates/mine/tests/.example", "Delete me.")
    workspace.write("templates/mine/kept.md", "The template's.")
    workspace.write("unity_test/kept.md", "Mine.")
    workspace.define(stage("chip"), template="mine")
    agent = workspace.serve()
    assert (workspace.out / "chip.md").read_bytes() == "# chip 计划\r\n{{8{a}}, {{b}}}".encode()
    assert (workspace.out / "kept.md").read_text() == "Mine."
    assert "as the template left them" in agent.complete()["message"]
    agent.text("DeleteFile", path="unity_test/tests/.example")
    workspace.close()
    agent = workspace.serve()
    assert not (workspace.out / "tests/.example").exists()
    agent.text("EditTextFile", path="unity_test/chip.md", data="A plan.", mode="append")
    assert agent.complete()["complete"]


def test_a_skills_script_runs_in_the_sandbox_and_its_arguments_stay_text(workspace):
    workspace.write(".veriagent/setting.yaml", "openai: {openai_api_key: made-up}")
    workspace.write("skills/notes/SKILL.md")
    workspace.write("skills/notes/scripts/show.py", "import sys; print(sys.argv[1:])")
    workspace.write(
        "skills/notes/scripts/try.sh",
        "echo $DUT >$OUT/made; cat .veriagent/setting.yaml; echo >>chip/chip.v",
    )
    workspace.define(stage("plan"))
    agent = workspace.serve("--use-skill")

    def run(is_error, script, arguments=""):
        return agent.text("RunSkillScript", is_error, commands=[["notes", script, arguments]])

    said = run(False, "show.py", r"""-t '计划 a' "b\"\n" $(id)\ * '' """)
    assert said.strip() == str(["-t", "计划 a", 'b"\\n', "$(id) *", ""])
    said = run(True, "try.sh")
    assert "Read-only" in said and "made-up" not in said
    assert (workspace.out / "made").read_text() == "chip\n"
    assert "it has: show.py, try.sh" in run(True, "../SKILL.md")
    assert "not closed" in run(True, "show.py", "'")
    assert "made-up" not in agent.text("ReadTextFile", True, path=".veriagent/setting.yaml")
