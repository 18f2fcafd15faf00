"""What a site and its callers may give a commercial tool, and the doctor's check of it."""

import json
import shutil
from pathlib import Path

import pytest
from harness import ROOT, CallError
from vendors import PROGRAMS, SETTINGS, constrain, fault, load, mend, ready, site, spawn

SCRIPTS = {
    "step.tcl": """
        hacoo::write_text $folder/arguments $call
        hacoo::write_text $folder/report "coverage [hacoo::value $call target_coverage 99]"
    """,
    "step.py": "open(f'{folder}/arguments', 'w').write(repr(call))\n"
    "open(f'{folder}/report', 'w').write('coverage 99')\n",
    "silent.tcl": "set ::site_was_here [dict get $call top]",
    "broken.tcl": "read_def /missing.def\nhacoo::write_text $folder/report {coverage 99}",
}
PATTERNS = {
    "pass": ["^coverage 99"],
    "fail": ["^coverage [0-8]"],
    "metrics": {"coverage": "(\\d+)"},
}
TEST = {"api_insert_mbist": {"memories": ["u_ram[0]"], "algorithm": "march_c-"}, "api_run_atpg": {}}
GRID = {
    "api_build_pdn": {"layers": ["metal5"], "pitch_um": 20},
    "api_strengthen_grid": {"net": "VDD", "region": [0, 0, 5, 5]},
    "api_partition_3d": {"bonding": "hybrid", "pitch_um": 9},
}
RAIL = {
    "api_run_thermal_analysis": {"power_map": "map"},
    "api_analyze_pdn": {"package_model": "map"},
    "api_analyze_ssn": {"ports": ["q[0]"]},
}
STEPS = {
    "dc": TEST,
    "icc2": {**TEST, **GRID},
    "primetime": {"api_check_die_to_die": {"data_rate_gbps": 16}},
    "voltus": RAIL,
    "redhawk_sc": RAIL,
}
NAMES = "mbist atpg pdn strengthen_grid partition_3d thermal pdn_impedance ssn die_to_die".split()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")

    def step(name):
        return {"script": str(folder / "site" / name), "patterns": PATTERNS}

    settings = {
        tool: {
            **SETTINGS.get(tool, {}),
            "steps": dict.fromkeys(NAMES, step("step.py" if tool == "redhawk_sc" else "step.tcl")),
        }
        for tool in STEPS
    }
    settings["redhawk_sc"]["tech_file"] = str(folder / "site/step.py")
    settings["primetime"]["tolerated_warnings"] = ["PARA-006"]
    settings["innovus"] = {
        "steps": {
            "setup": step("silent.tcl"),
            "pdn": step("silent.tcl"),
            "atpg": step("broken.tcl"),
        }
    }
    with site(folder, settings) as running:
        for name, text in SCRIPTS.items():
            (folder / "site" / name).write_text(text)
        yield running


@pytest.fixture
def engineer(server, tmp_path):
    return server.user("eng", roots=[tmp_path])


@pytest.mark.parametrize("tool", STEPS)
def test_a_site_step_gets_typed_arguments_and_is_judged_by_its_report(engineer, tool, tmp_path):
    instance = ready(engineer, tool, tmp_path)
    for method, arguments in STEPS[tool].items():
        done = instance(method, **arguments)
        assert (done["verdict"], done["metrics"]["coverage"]) == ("pass", 99)
        given = (Path(done["folder"]) / "arguments").read_text()
        assert "chip" in given and all(name in given for name in arguments)
    if "api_run_atpg" in STEPS[tool]:
        assert instance("api_run_atpg", target_coverage=80)["verdict"] == "fail"


def test_a_site_step_that_is_unset_silent_or_broken_does_not_pass(server, tmp_path):
    router = ready(server.owner, "innovus", tmp_path)
    assert router.eval("set site_was_here") == "chip"
    assert "settings.steps.mbist.script" in router.refusal("api_insert_mbist").message
    assert router("api_build_pdn")["verdict"] == "unknown"
    assert "missing.def" in router.refusal("api_run_atpg").message
    assert router.refusal("api_build_pdn", layers=["[exit]"]).code == "ARGUMENT_ERROR"


def test_a_site_can_tolerate_a_warning(engineer, tmp_path):
    timer = ready(engineer, "primetime", tmp_path)
    fault(timer, "read_parasitics", "warn")
    timer("api_read_spef", path="chip.spef")
    assert timer("api_report_timing")["verdict"] == "pass"


@pytest.mark.parametrize("tool", ["icc2", "innovus"])
def test_nothing_that_an_engineer_gives_runs_as_script(engineer, tool, tmp_path):
    for start_up in ".synopsys_icc2.setup", "innovus.tcl":
        (tmp_path / start_up).write_text(f"exec touch {tmp_path}/ran")
    netlist = "网表 [exec touch ran] $x.v"
    (tmp_path / netlist).write_text("module chip; endmodule")
    router = spawn(engineer, tool, tmp_path)
    with pytest.raises(CallError, match="ARGUMENT_ERROR"):
        load(router, top="x; exec touch ran")
    load(router, netlist=netlist)
    router("api_write_netlist", path=f"out {netlist}")
    assert (tmp_path / f"out {netlist}").exists()

    for name in "[exec touch ran]", "> ran", "-help", "a\nexit":
        assert router.refusal("api_report_timing", to=name).code == "ARGUMENT_ERROR"
    assert "script" in router.refusal("api_eval", script="exec touch ran").message
    refusal = router.refusal("api_run_apr", stage="floorplan", extra_tcl="exec touch ran")
    assert "script" in refusal.message
    for line in (
        "catch {exec touch ran}",
        "proc report_power {args} {}",
        "get_ports clk > ran",
        "set_false_path -to {[exec touch ran]}",
        "source innovus.tcl",
        "current_design other",
    ):
        with pytest.raises(CallError, match=r"\.sdc:4: |innovus.tcl:1: "):
            constrain(router, 2, more=line)
    assert not (tmp_path / "ran").exists()
    assert "only in part" in router("api_report_timing")["reason"]


def test_a_constraint_that_the_tool_rejects_fails_the_read(engineer, tmp_path):
    timer = ready(engineer, "dc", tmp_path)
    sdc = "\ufeffforeach bit {0 1} {\r\n  set_false_path -to [get_ports q[$bit]]\r\n}\r\n"
    (tmp_path / "more.sdc").write_bytes(sdc.encode())
    for command, way in (
        ("get_ports", "warn"),
        ("set_false_path", "error"),
        ("set_false_path", "zero"),
    ):
        fault(timer, command, way)
        assert f"more.sdc:2: {command}" in timer.refusal("api_read_sdc", path="more.sdc").message
    assert timer("api_report_timing")["verdict"] == "unknown"
    mend(timer)
    timer("api_read_sdc", path="more.sdc")
    timing = timer("api_report_timing")
    assert (timing["verdict"], timing["constraints"]["false_paths"]) == ("pass", 2)


def test_an_eco_file_may_only_edit_cells(server, tmp_path):
    router = ready(server.owner, "icc2", tmp_path)
    (tmp_path / "eco.tcl").write_text("current_instance {core}\nsize_cell {u1} {INVX2}\n")
    router("api_apply_eco", path="eco.tcl")
    assert (router("api_report_timing")["wns"], router.eval("set instance")) == (0.72, "")
    (tmp_path / "eco.tcl").write_text("set_false_path -to q\n")
    assert "eco.tcl:1: set_false_path" in router.refusal("api_apply_eco", path="eco.tcl").message
    constrain(router, 2, more="set_false_path -to q")


def test_a_script_in_the_rtl_needs_script(server, engineer, tmp_path):
    (tmp_path / "chip.v").write_text('`include "a.vh"\nmodule chip; endmodule')
    (tmp_path / "inc").mkdir()
    (tmp_path / "inc/a.vh").write_text('`include "a.vh"\n// synopsys dc_tcl_script_begin')
    shell = spawn(engineer, "dc", tmp_path)
    with pytest.raises(CallError, match="a.vh has an embedded script"):
        load(shell, includes=["inc"])
    with pytest.raises(CallError, match="embedded_scripts.*script"):
        load(shell, includes=["inc"], embedded_scripts=True)
    load(spawn(server.owner, "dc", tmp_path), includes=["inc"], embedded_scripts=True)


def test_no_output_goes_where_the_tool_starts(server, tmp_path):
    shell = ready(server.owner, "dc", tmp_path)
    state = shell.eval("hacoo::state_folder")
    (tmp_path / "folder").symlink_to(state)
    (tmp_path / "file").symlink_to(f"{state}/.synopsys_dc.setup")
    for path in f"{state}/.synopsys_dc.setup", "folder/.synopsys_dc.setup", "file":
        assert shell.refusal("api_write_sdc", path=path).code == "DENIED"


def test_power_intent_needs_script(server, engineer, tmp_path):
    (tmp_path / "chip.upf").write_text("set intent read")
    with pytest.raises(CallError, match="script"):
        load(spawn(engineer, "voltus", tmp_path), upf="chip.upf")
    rail = spawn(server.owner, "voltus", tmp_path)
    load(rail, upf="chip.upf")
    assert rail.eval("set intent") == "read"


def test_a_script_fails_on_a_printed_error_and_changes_the_constraints_hash(server, tmp_path):
    timer = ready(server.owner, "primetime", tmp_path)
    before = timer("api_report_timing")["constraints"]["hash"]
    assert (
        "unknown option '-fast'" in timer.refusal("api_eval", script="update_timing -fast").message
    )
    assert timer("api_report_timing")["constraints"]["hash"] != before


def rows(server, tool):
    done = server.cli("doctor", "--tool", tool, "--json")
    checks = json.loads(done.stdout)["checks"]
    return done.returncode, {row["check"]: (row["status"], row["detail"]) for row in checks}


@pytest.mark.parametrize("tool", PROGRAMS)
def test_the_doctor_finds_every_command(server, tool):
    status, found = rows(server, tool)
    assert (status, found[f"{tool} commands"][0]) == (0, "ok"), found
    assert found[f"{tool} version"][0] == ("warning" if tool == "redhawk_sc" else "ok")
    listed = server.owner("api_list_method", tool=tool)
    assert {method["tested"] for method in listed if method["tool"]} == {"stand-in"}


@pytest.mark.parametrize(
    "tool, absent", [("innovus", "clock_opt_design"), ("redhawk_sc", "db.create_tech_view")]
)
def test_the_doctor_names_a_missing_command_and_an_unreadable_script(tool, absent, tmp_path):
    settings = {tool: {"steps": {"pdn": {"script": "/nowhere/pdn"}}}}
    shutil.copytree(ROOT / "adapters" / tool, tmp_path / "own" / tool)
    server = site(tmp_path, settings, {"STANDIN_ABSENT": absent})
    server.env["HACOO_ADAPTERS_PATH"] = str(tmp_path / "own")
    with server:
        status, found = rows(server, tool)
    assert status == 1
    assert found[f"{tool} commands"][0] == "failed" and absent in found[f"{tool} commands"][1]
    assert "steps.pdn.script: /nowhere/pdn" in found[f"{tool} settings"][1]
