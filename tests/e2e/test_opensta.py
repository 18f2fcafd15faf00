"""OpenSTA says through hacoo what it says by hand, and passes nothing that it has not checked."""

import gzip
import json
import shutil

import pytest
from harness import ROOT
from open_tools import (
    AWKWARD_FOLDER,
    DESIGNS,
    LIBERTY,
    SPEF_HEADER,
    by_hand,
    clock_sdc,
    figures,
    spawn,
)
from pytest import approx

PAIR = (DESIGNS / "pair.v").read_text()
SPEF_NET = r"""*D_NET both 0.2
*CONN
*I gate:Y O
*I out_reg\[0\]:D I
*CAP
1 both:1 0.2
*RES
1 gate:Y both:1 10
2 both:1 out_reg\[0\]:D 10
*END
"""


@pytest.fixture
def sta(shared_server, tmp_path):
    (tmp_path / "pair.v").write_text(PAIR)
    instance = spawn(shared_server.owner, "opensta", tmp_path)
    instance("api_load_design", path="pair.v", top="pair")
    return instance


@pytest.mark.parametrize("period, verdict", [(2, "pass"), (0.4, "fail")])
def test_setup_and_hold_equal_those_by_hand(sta, tmp_path, period, verdict):
    assert sta("api_set_clock", period_ns=period)["port"] == "clk"
    assert sta("api_report_timing")["verdict"] == verdict
    for path_type in ("max", "min"):
        expected = by_hand(tmp_path / "pair.v", "pair", clock_sdc(period), path_type)
        report = sta("api_report_timing", path_type=path_type, max_paths=1)
        assert figures(report) == approx(expected, abs=1e-5)
        assert [path["slack"] for path in report["paths"]] == [report["wns"]]


def test_totals_cover_what_is_not_listed_and_the_rest_can_be_paged(sta, tmp_path):
    cells = "".join(f"BUFX2 b{i} (.A(a), .Y(y[{i}]));\n" for i in range(100))
    (tmp_path / "wide.v").write_text(f"module w(a, y); input a; output [99:0] y;\n{cells}endmodule")
    sta("api_load_design", path="wide.v", top="w")
    assert sta("api_set_clock", period_ns=1)["port"] is None
    sta("api_set_clock", period_ns=1 - sta("api_report_timing")["wns"] - 0.05)
    report = sta("api_report_timing", max_paths=20)
    assert figures(report) == approx([-0.05, -5, 100], abs=1e-3)
    assert len(report["paths"]) == 20 and len(json.dumps(sta("api_report_timing"))) < 1000
    pages = [sta("api_report_timing", max_paths=60, offset=n)["paths"] for n in (0, 60)]
    assert len({path["endpoint"] for path in pages[0] + pages[1]}) == 100


def test_what_is_not_constrained_is_unknown(sta, tmp_path):
    report = sta("api_report_timing")
    assert (report["verdict"], report["wns"], report["paths"]) == ("unknown", None, [])
    (tmp_path / "a.sdc").write_text("create_clock -period 2 clk\nset_input_delay 0 -clock clk d*")
    sta("api_read_sdc", path="a.sdc")
    report = sta("api_report_timing")
    assert report["wns"] > 0
    assert (report["verdict"], report["unconstrained_endpoints"]) == ("unknown", 3)
    assert sorted(sta("api_report_constraint")["unconstrained"]) == ["copy", "q[0]", "q[1]"]


def test_a_script_that_changes_constraints_shows_in_the_next_report(sta):
    sta("api_set_clock", period_ns=0.4)
    before = sta("api_report_timing")
    sta("api_size_cell", instance="left/first", cell="INVX4")
    assert sta("api_report_timing")["constraints"] == before["constraints"]
    sta.eval("set_false_path -from clk")
    after = sta("api_report_timing")
    assert (after["verdict"], after["wns"]) == ("unknown", None)
    assert after["constraints"]["false_paths"] == 1
    assert after["constraints"]["hash"] != before["constraints"]["hash"]


def test_filters_and_stages(sta):
    sta("api_set_clock", period_ns=0.4)
    whole = sta("api_report_timing", max_paths=100)
    filters = {"from": "in_reg[0]", "through": "left/*/Y", "to": "out_reg[0]/D"}
    (path,) = sta("api_report_timing", detail=True, **filters)["paths"]
    stages = path["stages"]
    assert [stage["cell"] for stage in stages] == "DFFPOSX1 INVX1 INVX1 NAND3X1 DFFPOSX1".split()
    assert stages[0]["edge"] == stages[2]["edge"] != stages[1]["edge"]
    assert sum(stage["delay"] for stage in stages) == approx(stages[-1]["arrival"], abs=1e-5)
    to_ports = sta("api_report_timing", to="q[0] q[1]")
    assert {path["endpoint"] for path in to_ports["paths"]} == {"q[0]", "q[1]"}
    assert figures(sta("api_report_timing", **{"from": "clk"})) == approx(figures(whole), abs=1e-5)
    assert sta.refusal("api_report_timing", to="[exec touch y]").code == "NOT_FOUND"
    assert sta("api_report_timing", max_paths=101) == whole


def test_cells_nets_and_power(sta):
    assert "clock" in sta.refusal("api_report_power").message
    sta("api_set_clock", period_ns=1)
    cell = sta("api_describe", cell="right/second")
    assert (cell["cell"], cell["alternatives"]) == ("INVX1", ["INVX2", "INVX4", "INVX8"])
    assert min(pin["slack"] for pin in cell["pins"]) == approx(
        sta("api_report_timing")["wns"], 1e-4
    )
    net = sta("api_describe", net="right_out")
    assert [pin["name"] for pin in net["pins"]] == ["right/second/Y", "gate/B", "out_reg[1]/D"]
    assert sta.refusal("api_describe", net="nope").code == "NOT_FOUND"
    power = sta("api_report_power", max_instances=100)
    assert power["total"] == approx(sum(cell["total"] for cell in power["instances"]), 1e-3)
    assert sta("api_report_power", activity=1)["total"] > power["total"]
    assert sta("api_report_power")["total"] == power["total"]


def test_checks_beyond_setup(sta, tmp_path):
    sta("api_set_clock", period_ns=2)
    (tmp_path / "a.sdc").write_text("set_input_delay 0.2 -clock clk d*")
    sta("api_read_sdc", path="a.sdc")
    assert sta("api_report_constraint")["verdict"] == "pass"
    (tmp_path / "a.sdc").write_text(
        "set_max_transition 0.01 [current_design]\nset_min_pulse_width 1.5 [get_clocks clk]"
    )
    sta("api_read_sdc", path="a.sdc")
    report = sta("api_report_constraint")
    assert report["verdict"] == "fail" and report["counts"]["setup"] == 0
    assert report["counts"]["max_transition"] > 0 and report["counts"]["min_pulse_width"] == 8


@pytest.mark.parametrize(
    "line, violators",
    [
        # The ideal clock has four loads, and does not count.
        ("set_max_fanout 2 [current_design]", []),
        ("set_max_fanout 1 [current_design]", ["out_reg[0]/Q", "right/second/Y"]),
        ("set_max_fanout 3 [current_design]; set_propagated_clock [all_clocks]", ["clk"]),
        ("set_max_fanout 0.5 [get_ports d]", ["d[0]", "d[1]"]),
        ("set_max_capacitance 0.1 [current_design]; set_load 0.2 {q[1]}", ["out_reg[1]/Q"]),
        ("set_max_capacitance 0.001 [get_pins left/first/Y]", ["left/first/Y"]),
        ("set_max_capacitance 0.001 [get_ports {d[1]}]", ["d[1]"]),
    ],
)
def test_limits_on_fanout_and_capacitance(sta, tmp_path, line, violators):
    sta("api_set_clock", period_ns=9)
    (tmp_path / "a.sdc").write_text(f"set_input_delay 1 -clock clk d*\n{line}")
    sta("api_read_sdc", path="a.sdc")
    report = sta("api_report_constraint")
    assert [each["pin"] for each in report["violations"]] == violators
    assert report["verdict"] == ("fail" if violators else "pass")
    sta("api_load_design", path=sta("api_get_design_state")["design"]["files"][0], top="pair")
    assert sta("api_report_constraint")["violations_total"] == 0


def test_parasitics_count_only_when_they_fit(sta, tmp_path):
    sta("api_set_clock", period_ns=1)
    ideal = sta("api_report_timing")
    for body, cause in [
        (SPEF_NET.replace("both:1", "7_3"), "does not fit"),
        (SPEF_NET.replace("both", "other"), "does not fit"),
        (SPEF_NET.replace("0.2", "0"), "no net"),
        (SPEF_NET.replace("0.2", "1e38"), "check its units"),
        (SPEF_NET[:60], "a.spef"),
    ]:
        (tmp_path / "a.spef").write_text(SPEF_HEADER + body)
        assert cause in sta.refusal("api_read_spef", path="a.spef").message
        assert sta("api_report_timing") == ideal
    (tmp_path / "a.spef").write_text(SPEF_HEADER + SPEF_NET)
    assert sta("api_read_spef", path="a.spef")["annotated_nets"] == 1
    expected = by_hand(tmp_path / "pair.v", "pair", clock_sdc(1) + f"read_spef {tmp_path}/a.spef")
    assert figures(sta("api_report_timing")) == approx(expected, abs=1e-5)
    assert expected[0] < ideal["wns"] - 0.1
    assert "parasitics" in sta.refusal("api_insert_buffer", pin="gate/Y", cell="BUFX2").message


def test_a_bad_netlist_leaves_the_loaded_one(sta, tmp_path):
    sta("api_set_clock", period_ns=2)
    before = sta("api_report_timing")
    for text, top, cause in [
        (PAIR.replace("wire n;", "wire = ;"), "pair", "bad.v:5:"),
        (PAIR.replace("NAND3X1", "MYSTERY"), "pair", "MYSTERY"),
        (PAIR.replace(".B(right_out)", ".Z(right_out)"), "pair", "Z, which is no pin of NAND3X1"),
        (PAIR, "x; exec touch y", "x; exec touch y"),
    ]:
        (tmp_path / "bad.v").write_text(text)
        assert cause in sta.refusal("api_load_design", path="bad.v", top=top).message
        assert sta("api_report_timing") == before
    assert not (tmp_path / "y").exists()


@pytest.mark.parametrize(
    "cell, verdict",
    [
        ("FILL f ();", "pass"),
        ("TAP t1 (); TAP t2 (.VPWR(vdd), .VGND(gnd));", "pass"),
        ("RAM r (.A(both));", "unknown"),
        ("NAND2X1 n (.A(both), .B(ring), .Y(ring));", "unknown"),
    ],
)
def test_what_cannot_be_timed_does_not_pass(sta, tmp_path, cell, verdict):
    (tmp_path / "more.v").write_text(PAIR.replace("assign", f"{cell} assign"))
    sta("api_load_design", path="more.v", top="pair", black_boxes=["RAM"])
    assert sta("api_get_design_state")["clocks"] == []
    sta("api_set_clock", period_ns=2)
    assert sta("api_report_timing")["verdict"] == verdict


def test_several_clock_ports_need_a_choice(sta, tmp_path):
    (tmp_path / "two.v").write_text(PAIR.replace(".CLK(clk), .D(both)", ".CLK(d[0]), .D(both)"))
    sta("api_load_design", path="two.v", top="pair")
    assert "clk, d[0]" in sta.refusal("api_set_clock", period_ns=2).message
    assert sta.refusal("api_set_clock", period_ns=2, port="clock").code == "NOT_FOUND"
    sta("api_set_clock", period_ns=2, port="clk")
    assert sta("api_report_timing")["verdict"] == "unknown"


def test_corners_and_units(shared_server, tmp_path):
    # With a unit of 100 ps, the same tables describe cells that are ten times as fast.
    fast = LIBERTY.read_text().replace('"1ns"', '"100ps"')
    (tmp_path / "fast.lib").write_text(fast)
    (tmp_path / "part.lib").write_text(fast.replace("(NAND3X1)", "(OTHER)"))
    (tmp_path / "pair.v").write_text(PAIR)
    sta = shared_server.owner.spawn("opensta", workdir=tmp_path)
    sta("api_read_liberty", path="fast.lib", corner="fast")
    assert sta("api_read_liberty", pdk="osu018")["corners"] == ["fast", "typical"]
    lacking = sta.branch()
    lacking("api_read_liberty", path="part.lib", corner="part")
    assert "NAND3X1" in lacking.refusal("api_load_design", path="pair.v", top="pair").message
    sta("api_load_design", path="pair.v", top="pair")
    sta("api_set_clock", period_ns=0.4)
    typical = by_hand(tmp_path / "pair.v", "pair", clock_sdc(0.4))
    assert figures(sta("api_report_timing")) == approx(typical, abs=1e-5)
    assert figures(sta("api_report_timing", corner="typical")) == approx(typical, abs=1e-5)
    delay = 0.4 - sta("api_report_timing", corner="fast")["wns"]
    assert delay == approx((0.4 - typical[0]) / 10, 1e-3)
    assert sta.refusal("api_report_timing", corner="slow").code == "NOT_FOUND"
    assert "too late" in sta.refusal("api_read_liberty", path="fast.lib", corner="late").message


def test_awkward_paths_and_windows_files(shared_server, sta, tmp_path):
    folder = tmp_path / AWKWARD_FOLDER
    folder.mkdir()
    sdc = "create_clock -period 1 \\\n clk\nset_input_delay 0 -clock clk d*\n# 约束\n"
    sdc += "set_output_delay 0 -clock clk [all_outputs]\n"
    for name, text in {"网 表.v": PAIR, "a[1].sdc": sdc, "$a.lib": LIBERTY.read_text()}.items():
        (folder / name).write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
    (folder / "a b.spef.gz").write_bytes(gzip.compress((SPEF_HEADER + SPEF_NET).encode()))
    other = shared_server.owner.spawn("opensta", workdir=folder)
    other("api_read_liberty", path="$a.lib")
    other("api_load_design", path="网 表.v", top="pair")
    other("api_read_sdc", path="a[1].sdc")
    sta("api_set_clock", period_ns=1)
    assert other("api_report_timing") == sta("api_report_timing")
    assert other("api_read_spef", path="a b.spef.gz")["annotated_nets"] == 1
    other("api_write_netlist", path="出 [1].v")
    assert "NAND3X1" in (folder / "出 [1].v").read_text()


def test_copies_of_the_open_adapters_start_elsewhere(make_server, tmp_path):
    tools = ["opensta", "yosys", "magic"]
    for tool in tools:
        description = shutil.copytree(ROOT / "adapters" / tool, tmp_path / "own" / f"my_{tool}")
        description /= "adapter.yaml"
        description.write_text(description.read_text().replace("name: ", "name: my_", 1))
    owner = make_server(HACOO_ADAPTERS_PATH=tmp_path / "own").start().owner
    for tool in tools:
        assert not owner.spawn(f"my_{tool}")("api_get_design_state").get("design")
