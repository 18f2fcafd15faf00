"""Synthesis, place and route, and checkpoints of the commercial tools, against the stand-ins."""

import os
import signal

import pytest
from harness import alive, until
from vendors import ROUTERS, TIMERS, constrain, fault, load, mend, ready, site, spawn


@pytest.fixture(scope="module")
def owner(tmp_path_factory):
    with site(tmp_path_factory.mktemp("site")) as server:
        yield server.owner


@pytest.mark.parametrize("tool", ["dc", "genus"])
def test_synthesis_and_scan(owner, tool, tmp_path):
    shell = spawn(owner, tool, tmp_path)
    load(shell, defines=["WIDTH=8"], includes=["."])
    constrain(shell, 2)
    assert "api_run_synthesis" in shell.refusal("api_insert_scan", scan_enable="se").message
    assert shell("api_run_synthesis", effort="high")["effort"] == "high"
    shell("api_insert_scan", scan_enable="se", chains=4)
    shell("api_write_netlist", path="out/gates.v")
    shell("api_write_sdc", path="out/gates.sdc")
    assert "scan" in (tmp_path / "out/gates.v").read_text()
    assert "create_clock" in (tmp_path / "out/gates.sdc").read_text()
    history = shell("api_get_design_state")["stage_history"]
    assert [entry["stage"] for entry in history] == ["synthesis", "scan"]
    assert "loaded already" in shell.refusal("api_load_design", path="chip.v", top="chip").message


@pytest.mark.parametrize("tool", ROUTERS)
def test_place_and_route(owner, tool, tmp_path):
    router, stages = ready(owner, tool, tmp_path), ROUTERS[tool]
    assert router.refusal("api_run_apr", stage=stages[2]).code == "BACKEND_ERROR"
    assert router("api_check_drc")["verdict"] != "pass"
    router("api_read_def", path="chip.def")
    for count, stage in enumerate(stages, 1):
        done = router("api_run_apr", stage=stage, extra_tcl=f"set last {stage}")
        assert (done["stage"], done["stages_done"]) == (stage, count)
    assert router.eval("set last") == stages[-1]
    checked = router("api_check_drc")
    assert (checked["verdict"], checked["drc_violations"]) == ("pass", 0)
    assert router("api_report_qor")["stages_done"] >= len(stages)

    before = router("api_report_timing")["wns"]
    router("api_size_cell", instance="u1", cell="INVX2")
    router("api_insert_buffer", pin="u1/Y", cell="BUFX2")
    assert router("api_report_timing")["wns"] == pytest.approx(before + 0.02)
    router("api_run_apr", stage="eco")
    outputs = {"api_write_netlist": {}, "api_write_def": {}, "api_write_gds": {}}
    if tool == "innovus":
        outputs.update(api_write_spef={}, api_write_gds={"layer_map": "map", "merge": ["map"]})
    for method, arguments in outputs.items():
        router(method, path=f"out/{method}", **arguments)
        assert (tmp_path / "out" / method).read_text()
    saved = router(
        "api_save_db", **({"label": "done"} if tool == "icc2" else {"path": "work.done"})
    )
    assert saved["path"] == str(tmp_path / "work.done") and os.path.exists(saved["path"])


@pytest.mark.parametrize("tool, last", [("icc2", "route_auto"), ("innovus", "route")])
def test_what_the_router_leaves_fails_the_check(owner, tool, last, tmp_path):
    router = ready(owner, tool, tmp_path)
    for stage in *ROUTERS[tool][:3], last:
        router("api_run_apr", stage=stage)
    checked = router("api_check_drc")
    assert (checked["verdict"], checked["drc_violations"]) == ("fail", 2)
    assert checked["violations_total"] == 2


def test_an_earlier_check_or_file_does_not_stand_in_for_a_missing_one(owner, tmp_path):
    router = ready(owner, "innovus", tmp_path)
    for stage in ROUTERS["innovus"]:
        router("api_run_apr", stage=stage)
    assert router("api_check_drc")["verdict"] == "pass"
    for command in "check_drc", "check_connectivity":
        fault(router, command, "idle")
        assert router.refusal("api_check_drc").code == "BACKEND_ERROR"
        fault(router, command, "cut")
        assert router("api_check_drc")["verdict"] == "unknown"
    (tmp_path / "gates.v").write_text("earlier")
    fault(router, "write_netlist", "idle")
    assert "wrote no netlist" in router.refusal("api_write_netlist", path="gates.v").message
    assert (tmp_path / "gates.v").read_text() == "earlier"


def improve(instance):
    """Gains slack, by the tool's own means."""
    if instance.tool in ("dc", "genus"):
        instance("api_run_synthesis")
    else:
        instance("api_size_cell", instance="u1", cell="INVX2")


def timing(instance):
    report = instance("api_report_timing")
    return report["verdict"], report["wns"], report["constraints"]


@pytest.mark.parametrize("tool", TIMERS)
def test_rollback_and_crash_recovery_start_from_the_saved_design(owner, tool, tmp_path):
    instance = ready(owner, tool, tmp_path)
    improve(instance)
    saved = timing(instance)
    assert saved[:2] == ("pass", 0.72)
    checkpoint = instance("api_checkpoint")["checkpoint_id"]
    (tmp_path / "chip.v").write_text("no replay could read this")

    constrain(instance, 1)
    assert timing(instance)[0] == "fail"
    instance("api_rollback", checkpoint_id=checkpoint)
    assert timing(instance) == saved

    improve(instance)
    pid = instance.record["pid"]
    os.kill(pid, signal.SIGKILL)
    until(lambda: not alive(pid))
    assert timing(instance)[:2] == ("pass", 0.73)
    instance("api_rollback", checkpoint_id=checkpoint)
    assert timing(instance) == saved


def test_a_stage_that_crashes_loses_only_itself(owner, tmp_path):
    router = ready(owner, "icc2", tmp_path)
    router("api_run_apr", stage="floorplan")
    fault(router, "place_opt", "crash")
    assert "ended" in router.refusal("api_run_apr", stage="place_opt").message
    mend(router)
    branch = router.branch()
    assert router("api_run_apr", stage="place_opt")["stages_done"] == 2
    assert len(branch("api_get_design_state")["stage_history"]) == 1


def test_a_save_that_only_prints_an_error_makes_no_checkpoint(owner, tmp_path):
    router = ready(owner, "innovus", tmp_path)
    fault(router, "write_db", "error")
    assert "write_db could not be done" in router.refusal("api_checkpoint").message
    fault(router, "write_db", "idle")
    assert "saved nothing" in router.refusal("api_checkpoint").message
