"""Timing through the commercial tools' adapters, against the stand-ins."""

import pytest
from harness import CallError
from pytest import approx
from vendors import TIMERS, constrain, fault, load, mend, ready, site, spawn


@pytest.fixture(scope="module")
def owner(tmp_path_factory):
    with site(tmp_path_factory.mktemp("site")) as server:
        yield server.owner


@pytest.mark.parametrize("tool", TIMERS)
def test_only_met_and_wholly_constrained_timing_passes(owner, tool, tmp_path):
    timer = spawn(owner, tool, tmp_path)
    assert "api_load_design" in timer.refusal("api_report_timing").message
    assert load(timer)["top"] == "chip"
    bare = timer("api_report_timing")
    assert (bare["verdict"], bare["wns"], bare["tns"], bare["paths"]) == ("unknown", None, None, [])
    assert timer("api_report_qor")["verdict"] == "unknown"

    constrain(timer, 2, outputs=False)
    partly = timer("api_report_timing")
    assert (partly["verdict"], partly["wns"]) == ("unknown", 0.71)
    assert partly["unconstrained_endpoints"] == (None if tool == "dc" else 2)
    assert "constrained" in partly["reason"]
    assert timer("api_report_qor")["verdict"] == "unknown"

    other = spawn(owner, tool, tmp_path)
    load(other)
    constrain(other, 2, inputs=False)
    open_input = other("api_report_timing")
    assert (open_input["verdict"], open_input["unconstrained_endpoints"]) == ("unknown", 0)
    assert "input port lacks a delay" in open_input["reason"]
    other("api_release_instance")

    constrain(timer, 2)
    met = timer("api_report_timing", max_paths=2)
    assert (met["verdict"], met["tns"], met["violating_endpoints"]) == ("pass", 0, 0)
    assert met["unconstrained_endpoints"] == 0
    assert [path["endpoint"] for path in met["paths"]] == ["q_reg[29]/D", "q_reg[28]/D"]
    assert met["paths"][0]["startpoint"].startswith("a_reg")
    assert (met["slacks"], met["paths_analyzed"]) == ([0.71, 0.72], 2)
    qor = timer("api_report_qor")
    assert (qor["verdict"], qor["wns"], qor["tns"]) == ("pass", 0.71, 0)
    assert qor["cell_count"] == 120
    assert timer("api_report_power")["total_power_w"] == approx(0.0015)

    constrain(timer, 1.1, more="set_false_path -from a\n")
    late = timer("api_report_timing", max_paths=3)
    assert (late["verdict"], late["wns"], len(late["paths"])) == ("fail", -0.19, 3)
    assert (late["tns"], late["violating_endpoints"]) == (approx(-1.9), 19)
    assert late["constraints"]["false_paths"] == 1
    assert late["constraints"]["hash"] != met["constraints"]["hash"]
    assert timer("api_report_qor")["verdict"] == "fail"
    one = timer("api_report_timing", to="q_reg[12]/D")
    assert (one["wns"], one["tns"], one["violating_endpoints"]) == (-0.02, -0.02, 1)
    assert timer("api_report_timing", to="nothing")["verdict"] == "unknown"


@pytest.mark.parametrize("tool", [tool for tool in TIMERS if tool != "genus"])
def test_hold_is_timed_and_a_library_in_ps_gives_ns(owner, tool, tmp_path):
    (tmp_path / "cells.lib").write_text('time_unit : "1ps";')
    timer = ready(owner, tool, tmp_path, period=1100)
    late = timer("api_report_timing")
    assert (late["wns"], late["tns"]) == (approx(-0.19), approx(-1.9))

    constrain(timer, 2000, more="set_clock_uncertainty -hold 0.15 [all_clocks]\n")
    assert timer("api_report_timing")["verdict"] == "pass"
    hold = timer("api_report_timing", path_type="min", max_paths=0)
    assert (hold["verdict"], hold["wns"], hold["tns"]) == ("fail", approx(-0.1), approx(-3))
    assert (hold["violating_endpoints"], hold["paths"]) == (30, [])
    qor = timer("api_report_qor")
    assert (qor["verdict"], qor["hold_wns"]) == ("fail", approx(-0.1))


@pytest.mark.parametrize("tool", TIMERS)
def test_a_report_that_goes_wrong_does_not_pass(owner, tool, tmp_path):
    timer = ready(owner, tool, tmp_path)
    paths = "report_timing"
    check = "check_timing_intent" if tool == "genus" else "check_timing"
    for command in paths, check:
        fault(timer, command, "error")
        assert f"{command} could not be done" in timer.refusal("api_report_timing").message
    for way in "idle", "zero", "cut":
        fault(timer, paths, way)
        assert timer("api_report_timing")["verdict"] == "unknown"
    mend(timer)
    assert timer("api_report_timing")["verdict"] == "pass"


@pytest.mark.parametrize("tool", TIMERS)
def test_a_design_that_does_not_link_is_not_loaded(owner, tool, tmp_path):
    (tmp_path / "chip.v").write_text("module chip; NO_SUCH_CELL u9(); endmodule")
    timer = spawn(owner, tool, tmp_path)
    with pytest.raises(CallError, match="BACKEND_ERROR"):
        load(timer)
    assert timer("api_get_design_state")["design"] in (None, {})
    assert "no design" in timer.refusal("api_report_timing").message


def test_primetime_parasitics_crosstalk_and_eco(owner, tmp_path):
    timer = spawn(owner, "primetime", tmp_path)
    assert "api_read_liberty" in timer.refusal("api_load_design", path="chip.v", top="chip").message
    assert load(timer, crosstalk=True) == {"linked": True, "top": "chip"}
    constrain(timer, 2)
    clean = timer("api_report_constraint")
    assert (clean["verdict"], clean["violator_lines"]) == ("pass", 0)

    fault(timer, "read_parasitics", "warn")
    assert "PARA-006" in timer.refusal("api_read_spef", path="chip.spef").message
    doubted = timer("api_report_timing")
    assert doubted["verdict"] == "unknown" and "parasitics" in doubted["reason"]
    mend(timer)
    timer("api_read_spef", path="chip.spef")
    assert timer("api_report_timing")["wns"] == 0.51

    assert "buffers" in timer.refusal("api_fix_eco", goal="hold").message
    for goal in "setup", "hold", "max_transition", "power":
        timer("api_fix_eco", goal=goal, buffers=["BUFX2"])
    timer("api_size_cell", instance="u1", cell="INVX2")
    timer("api_insert_buffer", pin="u1/Y", cell="BUFX2")
    assert "no cell matches" in timer.refusal("api_size_cell", instance="x", cell="INVX2").message
    fault(timer, "size_cell", "zero")
    assert "size_cell failed" in timer.refusal("api_size_cell", instance="u1", cell="X").message
    fixed = timer("api_report_timing")
    assert (fixed["verdict"], fixed["wns"]) == ("pass", 0.56)
    timer("api_write_eco", path="out/eco.tcl")
    assert "size_cell" in (tmp_path / "out/eco.tcl").read_text()

    constrain(timer, 1.4)
    violated = timer("api_report_constraint")
    assert (violated["verdict"], violated["violator_lines"]) == ("fail", 4)
    assert violated["violations"][0]["endpoint"] == "q_reg[29]/D"
    state = timer("api_get_design_state")
    assert (state["linked"], state["libs"]) == (True, [str(tmp_path / "cells.lib")])


def test_each_corner_of_icc2_needs_its_constraints(owner, tmp_path):
    router = spawn(owner, "icc2", tmp_path)
    load(router, crosstalk=True)
    for name in "slow", "fast":
        router("api_add_corner", name=name, tluplus="map", layer_map="map")
    with pytest.raises(CallError, match="slow, fast"):
        constrain(router, 2)
    constrain(router, 2, corner="slow")
    assert "fast has no constraints" in router("api_report_timing")["reason"]
    constrain(router, 2, corner="fast")
    assert router("api_report_timing", corner="fast")["verdict"] == "pass"
    assert router.refusal("api_report_timing", corner="hot").code == "NOT_FOUND"


def test_innovus_takes_its_corners_as_data(owner, tmp_path):
    router = spawn(owner, "innovus", tmp_path)
    hot = {"name": "hot", "libs": ["cells.lib"], "temperature": 125, "qrc_tech": "map"}
    load(router, corners=[hot], crosstalk=True)
    constrain(router, 2)
    assert router("api_get_design_state")["corners"] == ["default", "hot"]
    assert router("api_report_timing", corner="hot")["verdict"] == "pass"
