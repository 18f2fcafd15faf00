"""Real OpenROAD on ORFS's nangate45. HACOO_ORFS_PLATFORMS names the folder flow/platforms."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import Server, alive, until

OPENROAD = shutil.which(os.environ.get("HACOO_OPENROAD_BIN", "openroad"))
PLATFORM = Path(os.environ.get("HACOO_ORFS_PLATFORMS", "absent"), "nangate45")
RTL = """module top (input clk, rst, input [3:0] a, output reg [3:0] sum, output one, same);
    always @(posedge clk) sum <= rst ? 4'd0 : sum + a;
    assign one = 1'b1;
    assign same = a[0];
endmodule
"""

pytestmark = [
    pytest.mark.timeout(900),
    pytest.mark.skipif(not OPENROAD, reason="OpenROAD is not installed"),
    pytest.mark.skipif(not PLATFORM.is_dir(), reason="HACOO_ORFS_PLATFORMS has no nangate45"),
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    libraries = re.findall(r"=> (/\S+)", subprocess.check_output(["ldd", OPENROAD], text=True))
    folders = {os.path.dirname(path) for path in libraries if not re.match("/(usr|lib)", path)}
    config = {"tools": {"openroad": {"bin": OPENROAD, "mounts": sorted(folders)}}}
    with Server(tmp_path_factory.mktemp("server"), config) as server:
        server.cli_json("pdk", "add", PLATFORM)
        yield server


@pytest.fixture(scope="module")
def run(site, tmp_path_factory):
    rtl = tmp_path_factory.mktemp("rtl") / "top.v"
    rtl.write_text(RTL)
    params = {"design_path": str(rtl), "top": "top", "pdk": "nangate45", "clock_period_ns": 1}
    params |= {"pins": {"left": ["a"]}, "threads": 2}
    return site.owner("api_flow_start", template="block_signoff", params=params)


def resume(site, run, folder, name):
    shutil.copy(Path(run["workdir"], "apr", name), folder)
    router = site.owner.spawn("openroad", workdir=folder)
    router("api_load_design", pdk="nangate45", db=name, threads=2)
    router("api_set_clock", period_ns=1)
    return router


def test_a_block_is_laid_out_and_signed_off(run):
    assert run["status"] == "success", run["error"]
    rows = {row["role"]: row for row in run["table"]}
    assert {role: row["verdict"] or row["reason"] for role, row in rows.items()} == {
        **dict.fromkeys(["synthesis", "apr", "sta", "pv", "irem", "thermal"], "pass"),
        "dft": "scan, as the kit has no Verilog models of its cells",
        "sipi": "crosstalk, as the kit has no Magic deck",
    }
    stages = {stage["name"]: stage for stage in run["stages"]}
    assert stages["extraction"]["metrics"]["wns"] == pytest.approx(run["metrics"]["wns"], abs=2e-3)
    assert 0 < rows["irem"]["figures"]["ir_drop_v"] < 0.01
    layout = Path(run["workdir"], "apr/layout.def").read_text()
    assert all(cell in layout for cell in ("TAPCELL", "FILLCELL", "LOGIC1"))
    places = re.findall(r"- a\[\d\] [^;]*PLACED \( (\d+) (\d+)", layout)
    assert len(places) == 4 and all(int(x) < 1000 for x, _ in places)


def test_an_edit_is_legal_rerouted_and_timed_with_its_new_wires(site, run, tmp_path):
    router = resume(site, run, tmp_path, "layout.odb")
    before = router("api_run_apr", stage="extract")
    stage = router("api_report_timing", detail=True)["paths"][0]["stages"][1]
    cell, other = stage["cell"], re.sub(r"_X\d+", "_X2", stage["cell"])
    assert cell != other
    router("api_size_cell", instance=stage["pin"].rsplit("/", 1)[0], cell=other, reroute=False)
    assert router("api_check_drc")["verdict"] == "unknown"
    router("api_run_apr", stage="route")
    router("api_run_apr", stage="extract")
    after = router("api_insert_buffer", pin=stage["pin"], cell="BUF_X4")
    assert (after["cell_count"], after["parasitics"]) == (before["cell_count"] + 1, "extracted")
    assert router("api_check_drc")["verdict"] == "pass"
    assert router("api_signoff_timing")["untimed"] == {}
    assert after["wns"] != before["wns"]
    router.eval("check_placement")
    drawn = router("api_draw_layout", around=after["instance"])
    assert Path(drawn["picture"]).read_bytes().startswith(b"\x89PNG")


def test_no_finished_stage_is_lost(site, run, tmp_path):
    router = resume(site, run, tmp_path, "placed.odb")
    assert 0 < max(layer["usage"] for layer in router("api_report_congestion")["layers"]) <= 1
    router("api_run_apr", stage="cts")
    figures = router("api_report_qor")
    # A replay would give other times.
    history = router("api_get_design_state")["stage_history"]

    def start_routing():
        task = router.start("api_run_apr", stage="route")
        until(lambda: site.owner("api_task_log", task_id=task, grep="DRT-")["text"])
        return task

    site.owner("api_task_cancel", task_id=start_routing())
    assert router("api_report_qor") == figures
    start_routing()
    pid = router.record["pid"]
    os.kill(pid, signal.SIGKILL)
    until(lambda: not alive(pid))
    assert router("api_get_design_state")["stage_history"] == history
    task = start_routing()
    site.kill()
    site.start()
    site.owner.finish(task)
    assert router("api_check_drc")["verdict"] == "pass"
    assert router("api_get_design_state")["stage_history"][: len(history)] == history
