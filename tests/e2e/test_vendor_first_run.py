"""What real installations do that an adapter must survive, as the stand-ins replay it."""

import json
import shutil

import pytest
import yaml
from harness import ROOT, CallError
from pytest import approx
from vendors import ROUTERS, constrain, fault, load, ready, site, spawn

KNOWN = ROOT / "adapters/lib/known"
BIASED = 'related_bias_pin : "VNB"; related_bias_pin : "VPB";'
SHELLS = ["primetime", "dc", "icc2", "innovus", "genus", "voltus"]
# In the manner of the files that Genus, Design Compiler, Innovus and PrimeTime write.
WRITTEN_SDC = r"""
set sdc_version 2.0
set_units -capacitance 1000fF
set_units -time 1000ps
current_design chip
set_operating_conditions -analysis_type on_chip_variation slow -library cells
create_clock -name "clk" -period 2.0 -waveform {0.0 1.0} [get_ports clk]
create_generated_clock [get_pins half/Q] -name half -source [get_ports clk] -divide_by 2 -add
set_clock_groups -asynchronous -name apart -group [list [get_clocks clk] \
  [get_clocks half]]
set_clock_gating_check -setup 0.0
set_input_delay -clock [get_clocks clk] -add_delay 0.1 [get_ports {a[0]}]
set_output_delay -clock [get_clocks clk] -add_delay 0.1 [get_ports {q[0]}]
set_load -pin_load 0.01 [get_ports {q[0]}]
set_max_fanout 10 [get_designs chip]
set_max_area 0
set_max_leakage_power 0.0
set_voltage 0 -min 0 -object_list VSS
set_wire_load_mode "enclosed"
set_dont_use [get_lib_cells cells/HOLDX1]
set_dont_touch [get_cells spare]
set_fix_hold [get_clocks clk]
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    compiled = {"known_library": str(folder / "site/tiny.lib")}
    settings = {
        "primetime": compiled,
        "dc": compiled,
        "icc2": {**compiled, "known_tech_tf": compiled["known_library"]},
        "innovus": {"tolerated_errors": ["TECHLIB-702", "TECHLIB-70"]},
    }
    with site(folder, settings) as running:
        shutil.copy(KNOWN / "tiny.lib", folder / "site")
        yield running


def test_an_older_innovus_builds_its_clock_tree_with_ccopt_design(tmp_path):
    with site(tmp_path, env={"STANDIN_VERSION": "21.19-s058_1"}) as older:
        (tmp_path / "work").mkdir()
        router = ready(older.owner, "innovus", tmp_path / "work")
        for stage in ROUTERS["innovus"]:
            router("api_run_apr", stage=stage)
        assert router("api_check_drc")["verdict"] == "pass"


def test_innovus_places_the_ports_or_says_that_it_could_not(server, tmp_path):
    router = ready(server.owner, "innovus", tmp_path)
    router("api_run_apr", stage="floorplan")
    fault(router, "assign_io_pins", "idle")
    assert "no place for 2 ports" in router.refusal("api_run_apr", stage="place").message


def test_icc2_maps_layers_and_merges_the_cells(server, tmp_path):
    router = ready(server.owner, "icc2", tmp_path)
    for name in "layers.map", "cells.gds", "my ram.gds":
        (tmp_path / name).write_text(name)
    arguments = {"path": "o.gds", "layer_map": "layers.map", "merge": ["cells.gds", "my ram.gds"]}
    task = router.request("api_write_gds", arguments)["task_id"]
    log = server.owner("api_task_log", task_id=task)["text"]
    assert "Read layers.map, cells.gds, my ram.gds." in log


def test_only_the_errors_that_a_site_names_are_tolerated_and_they_are_counted(server, tmp_path):
    (tmp_path / "cells.lib").write_text(BIASED)
    with pytest.raises(CallError, match="TECHLIB-702 is harmless.*tolerated_errors"):
        load(spawn(server.owner, "voltus", tmp_path))
    router = ready(server.owner, "innovus", tmp_path)
    timing = router("api_report_timing")
    assert (timing["verdict"], timing["tolerated_errors"]) == ("pass", {"TECHLIB-702": 2})
    fault(router, "report_timing", "error")
    assert "IMPTCM-48" in router.refusal("api_report_timing").message
    printed = 'puts stderr "**ERROR: (TECHLIB-701): unseen by redirect"'
    assert "TECHLIB-701" in router.refusal("api_eval", script=printed).message


@pytest.mark.parametrize("tool", SHELLS)
def test_an_sdc_file_that_a_tool_wrote_is_read(server, tool, tmp_path):
    (tmp_path / "written.sdc").write_text(WRITTEN_SDC)
    shell = spawn(server.owner, tool, tmp_path)
    load(shell)
    assert "set_fix_hold is ignored" in str(shell("api_read_sdc", path="written.sdc")["warnings"])
    if tool != "voltus":
        timing = shell("api_report_timing")
        assert (timing["verdict"], timing["wns"]) == ("pass", 0.71)
    shell("api_release_instance")


def test_opensta_takes_the_commands_of_the_other_timers(server, tmp_path):
    (tmp_path / "other.sdc").write_text("""
        create_clock -name clk -period 1 [get_ports clk]
        set_voltage 0 -object_list VSS
        set_max_fanout 10 [get_designs tiny]
        set inputs [filter_collection [get_ports *] "direction == in && name != clk"]
        set_input_delay 0.9 -clock clk $inputs
        set_output_delay 0 -clock clk [filter_collection [get_ports *] {full_name =~ q*}]
    """)
    timer = server.owner.spawn("opensta", workdir=tmp_path, inputs=[str(KNOWN)])
    timer("api_read_liberty", path=f"{KNOWN}/tiny.lib")
    timer("api_load_design", path=f"{KNOWN}/gates.v", top="tiny")
    timer("api_read_sdc", path="other.sdc")
    timing = timer("api_report_timing")
    assert (timing["verdict"], timing["wns"]) == ("pass", approx(0.05, abs=1e-3))


def test_innovus_refuses_units_that_it_would_skip(server, tmp_path):
    router = spawn(server.owner, "innovus", tmp_path)
    load(router)
    with pytest.raises(CallError, match="counts in ps and the tool in 1ns"):
        constrain(router, 2000, more="set_units -time ps")


def test_constraints_that_a_file_keeps_for_synopsys_tools_apply(server, tmp_path):
    timer = ready(server.owner, "primetime", tmp_path)
    guarded = "if {[info exists synopsys_program_name]} {set_clock_uncertainty -hold 0.1 clk}"
    constrain(timer, 2, more=guarded)
    assert timer("api_report_timing", path_type="min")["verdict"] == "fail"


def test_primetime_optimizes_in_the_shape_of_opensta(server, tmp_path):
    timer = ready(server.owner, "primetime", tmp_path, period=1.27)
    assert timer("api_optimize", max_sec=0)["changes"] == 0
    timer("api_size_cell", instance="u1", cell="INVX2")
    done = timer("api_optimize", buffers=["BUFX2"], max_sec=1000)
    figures = {"hold_wns": 0.05, "area": 480.5, "design_rule_violations": 0}
    assert done["before"] == {"wns": -0.01, "tns": -0.01, **figures}
    assert done["after"] == {"wns": 0.05, "tns": 0, **figures}
    assert (done["changes"], done["timed_out"], done["rolled_back"]) == (6, False, False)
    assert timer("api_optimize")["resize_only"]
    opensta = yaml.safe_load((ROOT / "adapters/opensta/adapter.yaml").read_text())["methods"]
    assert opensta["api_optimize"]["returns"].keys() == done.keys()


def test_primetime_undoes_an_optimization_that_does_harm(server, tmp_path):
    (tmp_path / "chip.v").write_text("module chip; endmodule // fragile")
    timer = ready(server.owner, "primetime", tmp_path)
    done = timer("api_optimize")
    assert (done["rolled_back"], done["changes"], done["after"]) == (True, 0, done["before"])


def doctor(server, tool):
    done = server.cli("doctor", "--tool", tool, "--json")
    rows = {row["check"]: row for row in json.loads(done.stdout)["checks"]}
    return done.returncode, rows, (server.folder / f"hacoo-doctor-{tool}.txt").read_text()


@pytest.mark.parametrize("tool", SHELLS)
def test_the_doctor_tries_the_known_answers_and_leaves_a_transcript(server, tool):
    status, rows, transcript = doctor(server, tool)
    assert (status, {row["status"] for row in rows.values()}) == (0, {"ok"}), rows
    assert {f"{tool}: a missing cell", f"{tool}: a name that matches nothing"} <= rows.keys()
    assert (f"{tool}: a design that misses timing" in rows) == (tool != "voltus")
    assert "> create_clock" in transcript and "unknown option '-no_such_option'" in transcript


def test_the_doctor_says_which_answer_is_wrong_or_cannot_be_tried(tmp_path):
    with site(tmp_path, {"dc": {"known_library": str(tmp_path / "site/slow.db")}}) as server:
        (tmp_path / "site/slow.db").write_text("slower 0.1")
        status, rows, transcript = doctor(server, "dc")
        wrong = rows["dc: a design that meets timing"]
        assert (status, wrong["status"]) == (1, "failed")
        assert "expected wns 0.43, but got '0.33'" in wrong["detail"] in transcript
        skipped = doctor(server, "primetime")[1]["primetime: a netlist"]
        assert skipped["status"] == "skipped" and "settings.known_library" in skipped["detail"]
