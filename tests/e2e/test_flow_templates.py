"""The built-in flows on Yosys and OpenSTA."""

import json
import shutil

import pytest
from harness import ROOT


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("芯片 project")
    shutil.copy(ROOT / "examples/demo/pulse_meter.v", folder)
    return folder


@pytest.fixture(scope="module")
def design(shared_server, project):
    """With a clock that this version's mapping just misses."""
    params = {"top": "pulse_meter", "design_path": str(project / "pulse_meter.v")}
    run = shared_server.owner(
        "api_flow_start", template="rtl_timing", params={**params, "clock_period_ns": 10}
    )
    assert run["verdict"] == "pass" and run["artifacts"][0]["path"].endswith("synthesized.v")
    return {"top": "pulse_meter", "clock_period_ns": round(9.97 - run["metrics"]["wns"], 3)}


@pytest.fixture(scope="module")
def closed(shared_server, project, design):
    params = json.dumps({**design, "design_path": "pulse_meter.v"})
    return shared_server.cli_json(
        "flow", "run", "timing_closure", "--params", params, "--workdir", "out", cwd=project
    )


def test_timing_closure_meets_a_clock_that_synthesis_misses(closed, project):
    assert closed["metrics"]["wns"] >= 0 and closed["metrics"]["area"] > 0
    verdicts = {s["name"]: s["verdict"] for s in closed["stages"] if s.get("verdict")}
    assert verdicts["sta_report"] == verdicts["equivalence"] == closed["verdict"] == "pass"
    assert {a["name"]: a["path"] for a in closed["artifacts"]} == {
        "eco": str(project / "out/eco.tcl"),
        "netlist": str(project / "out/closed.v"),
    }


def test_a_clock_that_cannot_be_met_is_explained(shared_server, tmp_path):
    (tmp_path / "t.v").write_text(
        "module t (input clk, input [7:0] a, output reg [7:0] q, output reg late);\n"
        "always @(posedge clk) q <= q + a;\nalways @(negedge clk) late <= ^q;\nendmodule\n"
    )

    def run(template, design, period):
        params = {"design_path": str(tmp_path / design), "top": "t", "clock_period_ns": period}
        return shared_server.owner(
            "api_flow_start", template=template, params=params, workdir=str(tmp_path / template)
        )

    manifest = run("timing_closure", "t.v", 0.3)
    stages = {stage["name"]: stage for stage in manifest["stages"]}
    assert (manifest["verdict"], stages["equivalence"]["verdict"]) == ("fail", "pass")
    metrics, findings = manifest["metrics"], manifest["findings"]
    assert findings["groups"] == [{"name": "clk", "wns": pytest.approx(metrics["wns"], abs=1e-5)}]
    assert findings["worst_path"]["depth"] == metrics["worst_path_depth"]
    most, *others = findings["causes"]
    assert most["to"] == "q_reg[*]" and most["endpoints"] > 1 and most["slowest"]["delay"] > 0
    assert ("q_reg[*]", "late_reg") in [(cause["from"], cause["to"]) for cause in others]
    period = metrics["possible_period_ns"]
    assert "pipeline" in manifest["next"][0] and f"{period} ns" in manifest["next"][1]
    assert run("sta_only", "timing_closure/closed.v", period)["verdict"] == "pass"
    assert run("sta_only", "timing_closure/closed.v", period - 0.002)["verdict"] == "fail"


def test_a_model_gets_the_stages_that_decide(shared_server, project, closed):
    mcp = shared_server.mcp(project)
    brief = mcp("hacoo_flow_status", run_id=closed["run_id"])
    assert len(json.dumps(brief)) < 4000
    assert {"sta_report", "equivalence"} <= {s["key"] for s in brief["stages"]}
    assert len(brief["stages"]) + brief["stages_left_out"] == len(closed["stages"])
    assert mcp("hacoo_flow_status", run_id=closed["run_id"], brief=False) == closed


@pytest.mark.parametrize(
    ("netlist", "metric", "verdict"),
    [("closed.v", "wns", "pass"), ("synthesized.v", "wns_before", "pass")],
)
def test_sta_only_over_mcp_gives_the_same_slack(
    shared_server, project, design, closed, netlist, metric, verdict
):
    params = {**design, "design_path": f"out/{netlist}"}
    mcp = shared_server.mcp(project)
    manifest = mcp("hacoo_flow_start", template="sta_only", params=params, wait_sec=170)
    assert (manifest["status"], manifest["verdict"]) == ("success", verdict)
    assert manifest["metrics"]["wns"] == pytest.approx(closed["metrics"][metric], abs=1e-4)
    assert mcp("hacoo_flow_status", run_id=manifest["run_id"]) == manifest


def test_sta_only_reads_an_sdc_file_and_cannot_pass_unconstrained(shared_server, project, closed):
    (project / "clock.sdc").write_text("create_clock -name clk -period 9 [get_ports clk]\n")
    params = {"design_path": "out/closed.v", "top": closed["params"]["top"], "sdc": "clock.sdc"}
    done = shared_server.cli("flow", "run", "sta_only", "-p", json.dumps(params), cwd=project)
    assert done.returncode == 1
    assert "success, verdict unknown" in done.stdout


def test_templates_are_listed_and_bad_parameters_are_refused(shared_server):
    owner = shared_server.owner
    listed = {template["name"]: template for template in owner("api_list_flow_templates")}
    assert listed["sta_only"]["params"]["clock_port"] == "clk"
    assert "sta_report" in listed["sta_only"]["stages"]
    assert "sta_only" in owner.refusal("api_flow_start", template="sta_onyl").message
    refusal = owner.refusal("api_flow_start", template="sta_only", params={"top": "t"})
    assert (refusal.code, "design_path" in refusal.message) == ("ARGUMENT_ERROR", True)
