"""Trials, suggestions and the changed netlist agree with a plain OpenSTA and with the RTL."""

import random
import re

import pytest
from open_tools import DEMO, DESIGNS, by_hand, clock_sdc, figures, kill_tool, spawn, synthesize
from pytest import approx

TOP = "pulse_meter"
SETTINGS = dict(re.findall(r"(?m)^(\w+): (.*)$", (DEMO / "demo.yaml").read_text()))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("eco")


@pytest.fixture(scope="module")
def yosys(shared_server, folder):
    instance = spawn(shared_server.owner, "yosys", folder)
    synthesize(instance, DEMO / SETTINGS["design"], TOP)
    return instance


@pytest.fixture
def sta(shared_server, yosys, folder):
    instance = spawn(shared_server.owner, "opensta", folder)
    instance("api_load_design", path="netlist.v", top=TOP)
    easy = float(SETTINGS["clock_period_ns"])
    instance("api_set_clock", period_ns=easy)
    met = instance("api_report_timing")
    assert met["verdict"] == "pass"
    instance.period = round(easy - met["wns"] - 0.05, 3)
    instance("api_set_clock", period_ns=instance.period)
    return instance


def make(sta, calls):
    for call in calls:
        sta(call["method"], **call["arguments"])


def test_the_plan_closes_timing_and_is_handed_on(sta, yosys, folder):
    before = sta("api_report_timing")
    assert figures(before) == approx(
        by_hand(folder / "netlist.v", TOP, clock_sdc(sta.period)), abs=1e-4
    )
    found = sta("api_suggest_eco")
    assert sta("api_report_timing") == before and before["verdict"] == "fail"

    offers = [*found["suggestions"], found["plan"]]
    candidates = [{key: offer[key] for key in ("label", "calls")} for offer in offers]
    tried = sta("api_try", candidates=candidates, measure={"method": "api_report_timing"})
    slacks = [result["data"]["wns"] for result in tried["results"]]
    assert slacks == approx([offer["wns"] for offer in offers], abs=1e-5)
    assert min(slacks) > before["wns"] and found["plan"]["area"] > found["area"] > 0

    make(sta, found["plan"]["calls"])
    after = sta("api_report_timing")
    assert (after["verdict"], after["constraints"]) == ("pass", before["constraints"])
    assert sta("api_write_eco", path="eco.tcl")["changes"] == len(found["plan"]["calls"])
    sta("api_write_netlist", path="changed.v")
    for netlist, eco in ("netlist.v", f"source {folder}/eco.tcl\n"), ("changed.v", ""):
        expected = by_hand(folder / netlist, TOP, eco + clock_sdc(sta.period))
        assert figures(after) == approx(expected, abs=1e-4)
    assert yosys("api_check_equivalence", path="changed.v")["verdict"] == "pass"


def test_hold_is_mended_without_breaking_setup(shared_server, tmp_path):
    sta = spawn(shared_server.owner, "opensta", tmp_path)
    sta("api_load_design", path=str(DESIGNS / "pair.v"), top="pair")
    assert "constrained" in sta.refusal("api_suggest_eco").message
    sta("api_set_clock", period_ns=2)
    (tmp_path / "early.sdc").write_text("set_input_delay -min -0.1 -clock clk d*")
    sta("api_read_sdc", path="early.sdc")
    assert sta("api_report_timing", path_type="hold")["verdict"] == "fail"
    make(sta, sta("api_suggest_eco", path_type="hold")["plan"]["calls"])
    assert sta("api_report_constraint")["verdict"] == "pass"


def test_changes_inside_a_module_that_is_used_twice(shared_server, tmp_path):
    (tmp_path / "pair.v").write_text((DESIGNS / "pair.v").read_text())
    sta = spawn(shared_server.owner, "opensta", tmp_path)
    sta("api_load_design", path="pair.v", top="pair")
    sta("api_set_clock", period_ns=0.4)
    sta("api_size_cell", instance="right/second", cell="INVX8")
    assert sta("api_insert_buffer", pin="right/first/Y", cell="BUFX2")["loads"] == 1
    sta("api_insert_buffer", pin="in_reg[0]/D", cell="BUFX4")
    assert sta("api_write_eco", path="eco.tcl")["complete"] is True
    sta("api_write_netlist", path="changed.v")
    for netlist, eco in ("pair.v", f"source {tmp_path}/eco.tcl\n"), ("changed.v", ""):
        expected = by_hand(tmp_path / netlist, "pair", eco + clock_sdc(0.4))
        assert figures(sta("api_report_timing")) == approx(expected, abs=1e-5)
    yosys = spawn(shared_server.owner, "yosys", tmp_path)
    yosys("api_load_design", path="pair.v", top="pair")
    assert yosys("api_check_equivalence", path="changed.v")["verdict"] == "pass"
    sta.eval("replace_cell left/first INVX2")
    assert sta("api_write_eco", path="eco.tcl")["complete"] is False


def test_a_change_of_function_is_refused(sta, folder):
    before = sta("api_report_timing", detail=True)
    name = re.search(r"NAND2X1 (\w+)", (folder / "netlist.v").read_text())[1]
    assert "function" in sta.refusal("api_size_cell", instance=name, cell="NOR2X1").message
    assert "not a buffer" in sta.refusal("api_insert_buffer", pin=f"{name}/Y", cell="INVX1").message
    assert sta.refusal("api_size_cell", instance=name, cell="NAND2X9").code == "NOT_FOUND"
    assert sta.refusal("api_size_cell", instance="[exit]", cell="INVX1").code == "NOT_FOUND"
    assert sta("api_report_timing", detail=True) == before


def test_after_a_rollback_every_report_equals_the_one_at_the_checkpoint(sta, folder):
    def reports():
        sta("api_write_netlist", path="now.v")
        return [
            sta("api_report_timing", max_paths=50, detail=True),
            sta("api_report_timing", path_type="min"),
            sta("api_report_timing", to="area_reg*"),
            sta("api_report_constraint"),
            sta("api_report_power", max_instances=10),
            sta("api_describe", net="peak[1]"),
            sta("api_get_design_state"),
            (folder / "now.v").read_text(),
        ]

    checkpoint = sta("api_checkpoint")["checkpoint_id"]
    original = reports()
    inverters = re.findall(r"INVX1 (\w+)", original[-1])
    for seed in range(2):
        for name in random.Random(seed).sample(inverters, 20):
            sta("api_size_cell", instance=name, cell="INVX8")
        sta("api_insert_buffer", pin="peak_reg[1]/Q", cell="BUFX2")
        sta("api_set_clock", period_ns=1.5)
        assert all(now != then for now, then in zip(reports(), original))
        sta("api_rollback", checkpoint_id=checkpoint)
        assert reports() == original


def test_yosys_rolls_back_too(yosys, folder):
    qor = yosys("api_report_qor")
    checkpoint = yosys("api_checkpoint")["checkpoint_id"]
    assert yosys("api_run_synthesis", effort="low")["cell_area"] != qor["cell_area"]
    yosys("api_rollback", checkpoint_id=checkpoint)
    yosys("api_write_netlist", path="again.v")
    assert yosys("api_report_qor") == qor
    assert (folder / "again.v").read_text() == (folder / "netlist.v").read_text()


def test_a_crashed_tool_comes_back_with_the_same_netlist(shared_server, tmp_path):
    yosys = spawn(shared_server.owner, "yosys", tmp_path)
    synthesize(yosys, DESIGNS / "awkward.v", "awkward")
    yosys("api_check_equivalence")
    yosys("api_run_synthesis", effort="high")
    yosys("api_write_netlist", path="netlist.v")
    sta = spawn(shared_server.owner, "opensta", tmp_path)
    sta("api_load_design", path="netlist.v", top="awkward")
    sta("api_set_clock", period_ns=1, port="clk")
    make(sta, sta("api_suggest_eco", rounds=1)["plan"]["calls"])
    for tool in yosys, sta:
        tool("api_write_netlist", path="before.v")
        kill_tool(tool)
        tool("api_write_netlist", path="after.v")
        assert (tmp_path / "after.v").read_text() == (tmp_path / "before.v").read_text()


def test_suggestions_heed_dont_touch_and_dont_use(sta, folder):
    def suggested(sdc):
        (folder / "limits.sdc").write_text(sdc)
        branch = sta.branch()
        branch("api_read_sdc", path="limits.sdc")
        found = branch("api_suggest_eco", rounds=1, max_paths=1, max_suggestions=100)
        branch("api_release_instance")
        return [each["calls"][0]["arguments"] for each in found["suggestions"]]

    free = suggested("")
    sizings = [change for change in free if "instance" in change]
    instance, cell = sizings[0]["instance"], free[-1]["cell"]
    held = suggested(
        f"set_dont_touch [get_cells {instance}]\nset_dont_use [get_lib_cells */{cell}]"
    )
    kept = [c for c in sizings if c["instance"] != instance and c["cell"] != cell]
    assert [change for change in sizings if change in held] == kept != []
    assert not any(instance in str(change) or change["cell"] == cell for change in held)
    assert suggested("set_dont_touch [get_nets *]") == sizings != free
    assert suggested("set_dont_touch [current_design]") == []
