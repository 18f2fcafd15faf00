"""block_signoff on a tiny design with the real tools: its table, reuse, faults and waivers."""

import base64
import json
import shutil
from pathlib import Path

import pytest
from open_tools import AWKWARD_FOLDER
from signoff import (
    ROLES,
    TINY,
    only,
    recheck,
    rerun_roles,
    rows,
    sign_off,
    stage,
    verdicts,
    with_net_cut,
    with_rails_unfed,
    with_thin_wire,
)


@pytest.fixture(scope="module")
def owner(shared_server):
    return shared_server.owner


@pytest.fixture(scope="module")
def design(tmp_path_factory):
    folder = tmp_path_factory.mktemp("block") / AWKWARD_FOLDER
    folder.mkdir()
    return Path(shutil.copy(TINY, folder))


@pytest.fixture(scope="module")
def first(owner, design):
    return sign_off(owner, design, design.parent / "it's `out` ;")


@pytest.fixture
def layout(first):
    return (Path(first["workdir"]) / "apr/layout.def").read_text()


def test_every_role_passes_with_figures_and_pictures(first):
    assert (first["status"], first["verdict"], first["not_run"]) == ("success", "pass", []), first
    assert verdicts(first) == dict.fromkeys(ROLES, "pass")
    assert rerun_roles(first) == ROLES
    assert all(None not in row["figures"].values() for row in first["table"])
    assert [row["role"] for row in first["table"] if row["estimate"]] == ROLES[-3:]
    assert "hold" in first["covered"]["timing"]["checks"]
    pictures = [path for row in first["table"] for path in row["pictures"]]
    assert [Path(path).read_bytes()[:4] for path in pictures] == [b"\x89PNG"] * 3


def test_a_changed_limit_reruns_its_role_alone(shared_server, first, design, tmp_path):
    params = {**first["params"], "max_ir_drop_v": 1e-5}
    done = shared_server.cli(
        "flow", "run", "block_signoff", "--params", json.dumps(params), "--workdir", tmp_path
    )
    lines = {line.split()[0]: line for line in done.stdout.splitlines()}
    assert done.returncode == 1
    assert [role for role in ROLES if "(reused)" not in lines[role]] == ["irem"]
    assert [role for role in ROLES if lines[role].split()[1] != "pass"] == ["irem"]
    assert "\nir_drop: fail: " in done.stdout
    assert [role for role in ROLES if "(estimate)" in lines[role]] == ROLES[-3:]
    for name in "apr/layout.def", "pv/layout.png":
        assert (tmp_path / name).read_bytes() == (Path(first["workdir"]) / name).read_bytes()
        assert f": {tmp_path / name}\n" in done.stdout


def test_a_role_left_out_is_not_run(owner, first, design):
    run = sign_off(owner, design, pv_tool="none", thermal_tool="none")
    assert sorted(run["not_run"]) == ["pv", "thermal"]
    assert (rows(run)["pv"]["status"], rows(run)["pv"]["verdict"]) == ("not_run", None)
    assert stage(run, "route")["reused_from"] == first["run_id"]
    assert sign_off(owner, design, **only())["verdict"] == "unknown"
    assert "flat netlist" in sign_off(owner, design, flatten=False)["error"]
    assert "need parasitics" in sign_off(owner, design, apr_tool="none")["error"]


@pytest.mark.parametrize(
    ("role", "fault"),
    [
        ("sta", {"clock_period_ns": 0.5}),
        ("thermal", {"theta_c_per_w": 1e6}),
        ("sipi", {"max_noise_v": 0.001}),
    ],
)
def test_a_broken_limit_fails_the_role_and_the_run(owner, first, role, fault):
    run = recheck(owner, first, [role], **fault)
    assert (run["status"], run["verdict"], verdicts(run)) == ("success", "fail", {role: "fail"})


def test_mcp_gives_the_table_and_only_the_stages_that_are_not_well(shared_server, first, design):
    apr, mcp = Path(first["workdir"]) / "apr", shared_server.mcp(design.parent)
    params = {"design_path": str(apr / "netlist.v"), "spef": str(apr / "layout.spef")}
    params |= {"top": "tiny_block", "clock_period_ns": 0.5, **only("sta")}
    run = mcp("hacoo_flow_start", template="block_signoff", params=params, wait_sec=100)
    assert verdicts(run) == {"sta": "fail"} and len(json.dumps(run)) < 6000
    assert {record["verdict"] for record in run["stages"]} == {"fail"}
    assert stage(run, "timing")["result_text"].startswith("fail: ")
    told = mcp("hacoo_task_status", task_id=stage(run, "timing")["task_id"])
    assert told["result"]["data"]["violations"]
    assert stage(mcp("hacoo_flow_status", run_id=run["run_id"], brief=False), "sta_load")
    trace = mcp("hacoo_flow_trace", run_id=run["run_id"], audit_limit=0)
    assert [decision["stage"] for decision in trace["decisions"]] == ["timing"]


def test_a_waiver_holds_while_its_violation_is_the_same(shared_server, owner, first, tmp_path):
    def timed(period):
        return recheck(owner, first, ["sta"], clock_period_ns=period)

    run = timed(0.9)
    listed = shared_server.cli_json("waive", run["run_id"])
    assert len(listed) == rows(run)["sta"]["violations"] > 0
    asked = shared_server.cli_json("waive", run["run_id"], "1", "--reason", "test mode only")
    assert asked["shown"]["violation"] == listed[0]["violation"]
    assert [w["status"] for w in rows(timed(0.9))["sta"]["waivers"]] == ["pending"]
    assert rows(timed(0.9))["sta"]["waived"] == 0

    answer = {"approval_id": asked["approval_id"], "hash": asked["hash"], "approve": True}
    agent = shared_server.user("owner", agent="sta")
    assert agent.refusal("api_approval_decide", **answer)
    owner("api_approval_decide", **answer)
    assert (timed(0.9)["verdict"], rows(timed(0.9))["sta"]["waived"]) == ("fail", 1)
    shown = shared_server.cli("flow", "status", run["run_id"]).stdout
    assert f"fail, 1 of {len(listed)} waived" in shown
    assert "approved, decided by owner: test mode only" in shown

    worse = rows(timed(0.89))["sta"]
    assert (worse["waived"], [w["status"] for w in worse["waivers"]]) == (0, ["lapsed"])
    wish = {"run_id": run["run_id"], "number": 1, "reason": "mine"}
    assert shared_server.user("eve").refusal("api_waiver_request", **wish).code == "UNAUTHORIZED"
    assert owner.refusal("api_waiver_request", **{**wish, "number": 999}).code == "NOT_FOUND"
    assert owner.refusal("api_waiver_request", **{**wish, "reason": " "}).code == "ARGUMENT_ERROR"


def test_a_thin_wire_is_found_twice_and_drawn_over_mcp(shared_server, owner, layout, tmp_path):
    (tmp_path / "thin.def").write_text(with_thin_wire(layout))
    magic = owner.spawn("magic", workdir=tmp_path)
    magic("api_load_design", path="thin.def")
    assert magic("api_run_drc")["verdict"] == "fail"
    magic("api_write_gds", path="thin.gds")

    mcp = shared_server.mcp(tmp_path)
    klayout = mcp("hacoo_spawn_instance", tool="klayout", wait_sec=100)["instance_id"]

    def call(method, **arguments):
        return mcp.result("hacoo_call", instance_id=klayout, method=method, arguments=arguments)

    checked = call("api_run_drc", layout="thin.gds")
    text, image = checked["content"]
    (found,) = checked["structuredContent"]["data"]["violations"]
    assert (found["rule"], found["place"]) == ("metal2_width", pytest.approx([-10, 12, -9.9, 17]))
    assert (image["type"], image["mimeType"]) == ("image", "image/png")
    assert base64.b64decode(image["data"]) == (tmp_path / "layout.png").read_bytes()
    assert len(text["text"]) < 2000
    unmarked = call("api_draw_layout", layout="thin.gds", picture="plain.png")["content"][1]
    assert unmarked["data"] != image["data"]
    assert call("api_run_drc", layout="thin.def")["isError"]
    fetched = mcp.result("hacoo_call", method="api_file_get", arguments={"path": "layout.png"})
    assert fetched["content"][1] == image


def test_lvs_fails_a_cut_net_swapped_ports_and_swapped_pins(owner, first, layout, tmp_path):
    netlist = (Path(first["workdir"]) / "apr/netlist.v").read_text()
    netgen = owner.spawn("netgen", workdir=tmp_path)

    def compare(layout, netlist):
        (tmp_path / "block.def").write_text(layout)
        (tmp_path / "block.v").write_text(netlist)
        magic = owner.spawn("magic", workdir=tmp_path)
        magic("api_load_design", path="block.def")
        magic("api_extract", path="block.spice")
        files = {"layout": "block.spice", "source": "block.v"}
        return netgen("api_run_lvs", top="tiny_block", **files)["verdict"]

    def swapped(text, one, other):
        assert one in text and other in text
        return text.replace(one, "\0").replace(other, one).replace("\0", other)

    assert compare(layout, netlist) == "pass"
    assert compare(with_net_cut(layout, "q[2]"), netlist) == "fail"
    assert compare(with_net_cut(layout, "through"), netlist) == "fail"
    assert compare(with_rails_unfed(layout), netlist) == "fail"
    assert compare(layout, swapped(netlist, "(q[0])", "(q[3])")) == "fail"
    assert compare(layout, swapped(netlist, "(one)", "(zero)")) == "fail"
    assert compare(layout, swapped(netlist, ".CLK(", ".D(")) == "fail"
    assert compare(layout, netlist.replace("NAND2X1", "NOR2X1", 1)) == "fail"
    assert compare(layout, netlist.replace("1'b1", "1'b0")) == "fail"
