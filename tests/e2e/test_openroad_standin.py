"""The order of OpenROAD's stages and its place in block_signoff, on a stand-in with a real timer.

tests/interop/test_openroad.py has the tests that need OpenROAD itself."""

import shutil
from pathlib import Path

import pytest
from harness import ROOT, Server, program
from layout_kit import make_kit

NETLIST = """module top (clk, a, b, y); input clk, a, b; output y; wire n, q;
    NAND2X1 u1 (.A(a), .B(b), .Y(n)); DFFPOSX1 r (.CLK(clk), .D(n), .Q(q)); INVX1 u2 (.A(q), .Y(y));
endmodule
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, timer = tmp_path_factory.mktemp("site"), shutil.which(program("opensta"))
    tool = {"env": {"STANDIN_TIMER": timer}, "mounts": [timer, str(ROOT / "tests/standins")]}
    standin = ROOT / "tests/standins/bin/openroad"
    with Server(
        folder / "server", {"tools": {"openroad": tool}}, HACOO_OPENROAD_BIN=standin
    ) as site:
        site.kit = site.cli_json("pdk", "add", make_kit(folder / "made"))
        yield site


def test_a_kit_has_the_facts_that_librelane_has_of_it(site):
    physical = site.kit["physical"]
    files = [physical.pop("tracks_info"), physical.pop("rcx_rules")["typical"]]
    assert [Path(path).name for path in files] == ["tracks.info", "rcx.rules"]
    assert set(files) < set(site.kit["mounts"])
    assert physical == {
        "site": "core",
        "horizontal_pin_layer": "metal3",
        "vertical_pin_layer": "metal2",
        "min_layer": "metal1",
        "max_layer": "metal4",
        "layer_adjustments": [0.99, 0, 0],
        "clock_buffers": ["CLKBUF1", "CLKBUF2"],
        "fill_cells": ["FILL"],
        "grid": {
            "rail": {"layer": "metal1", "width_um": 0.6},
            "lower": {"layer": "metal2", "width_um": 1.6, "pitch_um": 153.6},
            "upper": {"layer": "metal3", "width_um": 1.6, "pitch_um": 153.18},
        },
    }


def test_stages_keep_their_order_and_an_edit_outdates_what_came_before(site, tmp_path):
    (tmp_path / "top.v").write_text(NETLIST)
    router = site.owner.spawn("openroad", workdir=tmp_path)
    router("api_load_design", pdk="made", netlist="top.v", top="top")

    def refusal(stage, **arguments):
        return router.refusal("api_run_apr", stage=stage, **arguments).message

    assert "needs the stage floorplan" in refusal("place")
    assert "does not take density" in refusal("floorplan", density=0.5)
    assert "no routing layer 'metal9'" in refusal("floorplan", max_layer="metal9")
    router("api_run_apr", stage="floorplan")
    assert "no constraints" in refusal("place")
    router("api_set_clock", period_ns=2)
    placed = router("api_run_apr", stage="place")
    assert (placed["parasitics"], placed["wns"]) == (
        "placement",
        router("api_report_timing")["wns"],
    )
    assert "not been extracted" in router("api_signoff_timing")["not_covered"][-1]
    router("api_run_apr", stage="cts")
    assert "roll back" in refusal("place")

    (tmp_path / "fault").write_text("detailed_route error")
    assert "detailed_route could not be done" in refusal("route")
    assert router("api_report_qor")["stages_done"] == 3
    assert router("api_check_drc")["verdict"] == "unknown"
    (tmp_path / "fault").write_text("detailed_route dirty")
    assert router("api_run_apr", stage="route")["drc_violations"] == 2
    assert [router("api_check_drc")[key] for key in ("verdict", "violations_total")] == ["fail", 2]
    (tmp_path / "fault").unlink()
    assert router("api_run_apr", stage="extract")["wns"] < placed["wns"]

    sized = router("api_size_cell", instance="u2", cell="INVX2")
    assert (sized["drc_violations"], sized["parasitics"]) == (0, "extracted")
    assert sized["wirelength_um"] == 120
    assert router("api_check_drc")["verdict"] == "pass"
    router("api_insert_buffer", pin="u2/A", cell="BUFX2", reroute=False)
    assert router("api_check_drc")["verdict"] == "unknown"
    assert "needs the stage extract" in router.refusal("api_write_spef", path="old.spef").message


def test_signoff_prefers_it_and_says_what_the_kit_cannot_check(site, tmp_path):
    (tmp_path / "top.v").write_text(NETLIST)
    params = {
        "design_path": str(tmp_path / "top.v"),
        "top": "top",
        "pdk": "made",
        "clock_period_ns": 2,
        "synthesis_tool": "none",
        "thermal_tool": "none",
    }

    def sign_off(**more):
        start = {"template": "block_signoff", "workdir": str(tmp_path / "run")}
        return site.owner("api_flow_start", params={**params, **more}, **start)

    (tmp_path / "run").mkdir()
    (tmp_path / "run/fault").write_text("detailed_route error")
    assert "detailed_route could not be done" in sign_off()["error"]
    (tmp_path / "run/fault").unlink()
    run = sign_off()
    assert (run["verdict"], run["params"]["apr_tool"]) == ("pass", "openroad"), run.get("error")
    stages = {stage["name"]: stage for stage in run["stages"]}
    assert ["reused_from" in stages[name] for name in ("placement", "cts", "routing")] == [1, 1, 0]
    assert stages["layout_equivalence"]["verdict"] == "pass"
    rows = {row["role"]: row for row in run["table"]}
    assert [role for role, row in rows.items() if row["verdict"]] == ["apr", "sta", "irem"]
    for role, cause in ("dft", "no Verilog"), ("pv", "no cell layouts"), ("sipi", "no Magic deck"):
        assert rows[role]["status"] == "not_run" and cause in rows[role]["reason"]
        assert rows[role]["reason"] in run["not_covered"]
    assert sign_off(max_ir_drop_v=0.01)["verdict"] == "fail"
    assert "decks.qflow" in sign_off(apr_tool="qflow")["error"]
