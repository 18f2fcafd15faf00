"""Reading a workflow in VeriAgent's format."""

import pytest
from harness import ROOT
from harness.verifying import Workspace, stage

PUBLISHED = ROOT.parent / "shared/workflows"
NESTED = """\ufeffmission: {name: "{DUT} 验证"}\r
template_overwrite: {NOTES: "{OUT}/notes"}\r
stage:\r
  - name: group\r
    stage:\r
      - {name: leaf, desc: "{NOTES} of { DUT } {UNKNOWN} {MAX: 5}"}\r
      - name: model\r
        ignore: not $(WITH_MODEL: false)\r
      - name: inner\r
        skip: $(SKIP_INNER: true) # and so its child\r
        output_files: [x]\r
        stage: [{name: child}]\r
  - name: last\r
    checker: [{name: old, clss: UnityChipCheckerDutFixture}]\r
"""


def outline(workspace, *options, env=None):
    status, shown = workspace.run("--emulate-config", *options, env=env)
    assert status == 0, shown
    return [(s["section"], s["name"], s["skipped"]) for s in shown["stages"]], shown


def test_stages_are_flattened_children_first(workspace):
    workspace.config.write_bytes(NESTED.encode())
    stages, shown = outline(workspace)
    assert stages == [
        ("1.1", "leaf", False),
        ("1.3.1", "child", True),
        ("1.3", "inner", True),
        ("2", "last", False),
    ]
    assert shown["stages"][0]["desc"] == "unity_test/notes of chip {UNKNOWN} {MAX: 5}"
    assert shown["unsupported_checkers"] == ["UnityChipCheckerDutFixture"]
    stages, _ = outline(workspace, env={"WITH_MODEL": "yes", "SKIP_INNER": "0"})
    assert [name for _, name, skip in stages if not skip] == "leaf model child inner last".split()


def test_later_layers_win_and_lists_are_replaced_whole(workspace):
    (workspace.server.folder / ".veriagent").mkdir()
    (workspace.server.folder / ".veriagent/setting.yaml").write_text(
        "template_overwrite: {A: home, B: home, C: home, D: home}\nstage: [{name: a}, {name: b}]"
    )
    workspace.write(".veriagent/setting.yaml", "template_overwrite: {B: ws, C: ws, D: ws}")
    workspace.define(stage("only", desc="{A} {B} {C} {D}"), template_overwrite={"C": 3, "D": 3})
    stages, shown = outline(workspace, "--override", "template_overwrite.D=x,y,stage[-1].skip=True")
    assert (stages, shown["stages"][0]["desc"]) == ([("1", "only", True)], "home ws 3 x,y")


@pytest.mark.skipif(not PUBLISHED.is_dir(), reason="VeriAgent's own workflows are not here")
@pytest.mark.parametrize(
    ("name", "count", "skipped"),
    [("default", 28, 3), ("formal", 12, 0), ("inc", 10, 0), ("genspec", 10, 0), ("gencov", 12, 0)],
)
def test_the_published_workflows_load(workspace, name, count, skipped):
    workspace.config = PUBLISHED / f"{name}.yaml"
    stages, _ = outline(workspace)
    assert (len(stages), sum(skip for _, _, skip in stages)) == (count, skipped)


def test_a_workflow_includes_others_and_edits_their_lists(workspace):
    base = workspace.config.with_name("base.yaml")
    base.write_text("stage:\n- {name: a}\n- {name: b}\n- {name: c}\n- {name: d, skip: $(D: no)}\n")
    workspace.config.write_text(
        "include: [base]\n"
        "stage[1:2]: '@delete'\n"
        "stage[0:0]: {name: first, task: [One]}\n"
        "stage[0].task: +Two\n"
        "stage[-1].desc: me@@{DUT}\n"
    )
    stages, shown = outline(
        workspace, "--override", "stage[3:0]={name: e},stage[1].desc=@base64:YSxiPQ=="
    )
    assert [name for _, name, _ in stages] == ["first", "a", "d", "e"]
    assert [s["desc"] for s in shown["stages"]] == ["", "a,b=", "me@chip", ""]
    assert workspace.serve()("CurrentTips")["current_stage"]["task"]["description"] == [
        "One",
        "Two",
    ]

    def complaint(*options, **env):
        return workspace.run("--emulate-config", *options, env=env)[1]

    assert "base.yaml:5: " in complaint(D="perhaps")
    assert "--override stage[1].dsc: " in complaint("--override", "stage[1].dsc=x")
    base.write_text("include: mission.yaml")
    assert "include itself" in complaint()
    workspace.config.write_text("include: unit_test\nstage[-1]: '@delete'")
    assert len(outline(workspace)[0]) == 2


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("stage:\n  - name: a\n    chekcer: []", "Did you mean checker"),
        ("stage: [{name: a}]\n\nun_write_dir: []", "Did you mean un_write_dirs"),
        ("stage:\n  - name: a\n    skip: perhaps", "skip"),
        ("stage:\n  - name: a\n\tdesc: b", "tab"),
        ("stage: [{name: a}]\n\nstage[1].desc: b", "no place"),
        ("stage: [{name: a}]\n\ninclude: [none]", "no workflow none"),
        ("stage:\n- {name: a, agent: sta, call: api_ping,\n   require: b > 1}", "'b' is no"),
        ("stage:\n- name: a\n  checker: [{clss: HumanChecker, args: {x: 1}}]", "x is not known"),
    ],
)
def test_a_mistake_is_named_with_its_line(workspace, text, said):
    workspace.config.write_text(text)
    status, complaint = workspace.run("--emulate-config")
    assert (status, "mission.yaml:3: " in complaint, said in complaint) == (1, True, True), (
        complaint
    )


@pytest.mark.parametrize(
    ("keys", "options", "said"),
    [
        ({"checker": [{"clss": "UnityChipCheckerDutFixture"}]}, [], "UnityChipCheckerDutFixture"),
        ({"force_use_skill": True}, [], "--use-skill"),
        ({"skill_list": ["test-planing"]}, ["--use-skill"], "test-planning"),
        ({}, ["--override", "template=mine"], "no template 'mine'"),
        ({}, ["--max-tokens", "5"], "cannot be counted"),
        ({}, ["--override", "vmanager.llm_suggestion.check_pass_refinement.enable=true"], "review"),
        ({"skip": True}, ["--check-only"], "every stage is skipped"),
        ({}, ["--output", "chip/out"], "cannot work in"),
        ({}, ["--output", "."], "cannot work in"),
        ({}, ["--override", "stage[5].skip=true"], "no place"),
        ({}, ["--loop", "--backend", "claude"], "backend.claude.args.command"),
    ],
)
def test_a_run_that_cannot_work_stops_at_the_start(workspace, keys, options, said):
    workspace.define(stage("plan", **keys))
    status, complaint = workspace.run(*options)
    assert (status, said in complaint) == (1, True), complaint


def test_the_workflow_must_be_named(workspace):
    assert workspace.server.cli("verify", workspace.path, "chip").returncode == 2


def test_check_only_judges_every_stage_and_leaves_only_the_manifest(workspace):
    workspace.define(stage("plan", reference_files=["{DUT}/*.v"]), stage("report"))
    workspace.write("unity_test/report.md")
    status, report = workspace.run("--check-only")
    assert (status, [s["verdict"] for s in report["stages"]]) == (1, ["fail", "pass"])
    workspace.write("unity_test/plan.md")
    assert workspace.run("--check-only")[0] == 0
    assert workspace.manifest["verdict"] == workspace.manifest["check_only"]["verdict"] == "pass"
    assert not list((workspace.server.home / "verify").glob("check-*"))


def test_a_stage_may_be_a_call_whose_verdict_counts(workspace):
    workspace.write("chip/chip.v", "module chip(input a, output y); assign y = ~a; endmodule\n")
    design = {"path": "{WORKSPACE}/{DUT}/chip.v", "top": "{DUT}"}
    calls = [
        {"name": "cells", "call": "api_read_liberty", "args": {"pdk": "osu018"}},
        {"name": "load", "call": "api_load_design", "args": design},
        {"name": "map", "call": "api_run_synthesis", "require": "map.cell_count <= $(MOST: 1)"},
    ]
    size = {"name": "size", "agent": "synthesis", "instance": "yosys", "stage": calls}
    workspace.define(size, instances={"yosys": {"tool": "yosys"}})
    assert workspace.run("--check-only")[0] == 0
    status, report = workspace.run("--check-only", env={"MOST": "0"})
    assert (status, "map: fail" in report["stages"][0]["message"]) == (1, True)


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ("call: api_pong", "Did you mean api_ping"),
        ("call: api_flow_status", "run_id is required"),
        ("call: api_flow_list, args: {limit: many}", "limit"),
    ],
)
def test_a_wrong_call_in_a_later_stage_stops_the_run_at_the_start(
    shared_server, tmp_path, call, said
):
    workspace = Workspace(shared_server, tmp_path)
    workspace.config.write_text(
        "stage:\n- {name: plan}\n- name: group\n  stage:\n  - name: calls\n    agent: flow\n"
        f"    stage:\n    - {{name: wrong, {call}}}\n"
    )
    status, complaint = workspace.run("--max-seconds", "30")
    assert (status, "mission.yaml:8: " in complaint, said in complaint) == (1, True, True), (
        complaint
    )
