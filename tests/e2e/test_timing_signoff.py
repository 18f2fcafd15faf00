"""One call judges every corner, mode and check, and says what it left out."""

import re

import pytest
from open_tools import CASES, DESIGNS, KITS, LIBERTY, by_hand, clock_sdc, figures, spawn
from pytest import approx

OSU018 = LIBERTY.read_text()
# With a unit of 100 ps, the same tables describe cells that are ten times as fast.
FAST = OSU018.replace('"1ns"', '"100ps"')
GAPS_SDC = """
create_clock -period 10 clk
create_clock -period 10 clk2
set_input_delay 1 -clock clk {a b rst_n}
set_input_delay 6 -clock clk en
set_output_delay 1 -clock clk [all_outputs]
"""


@pytest.fixture
def load(shared_server, tmp_path):
    """An instance with a design, constraints, and the text of a library for each corner."""

    def load(netlist, top, sdc=None, **libraries):
        sta = shared_server.owner.spawn("opensta", workdir=tmp_path)
        for corner, text in (libraries or {"typical": OSU018}).items():
            (tmp_path / f"{corner}.lib").write_text(text)
            sta("api_read_liberty", path=f"{corner}.lib", corner=corner)
        (tmp_path / "t.v").write_text(netlist.read_text())
        sta("api_load_design", path="t.v", top=top)
        if sdc:
            (tmp_path / "t.sdc").write_text(sdc)
            sta("api_read_sdc", path="t.sdc")
        return sta

    return load


def failed(report):
    return {check: count for check, count in report["counts"].items() if count}


def test_a_bare_period_judges_hold_between_registers(load, tmp_path):
    sta = load(DESIGNS / "gaps.v", "gaps")
    sta("api_set_clock", period_ns=9, port="clk")
    sta.eval("create_clock -period 9 clk2; set_false_path -from en")
    report = sta("api_signoff_timing")
    assert report["verdict"] == "pass" and "hold from the input" in report["not_covered"][-1]
    assert "removal" in failed(sta("api_report_constraint"))
    sta.eval("set_clock_uncertainty -hold 1 [all_clocks]")
    assert "other/D" in [each["pin"] for each in sta("api_signoff_timing")["violations"]]
    sta.eval("set_clock_uncertainty -hold 0 [all_clocks]; set_input_delay 0 -clock clk rst_n")
    assert failed(sta("api_signoff_timing")) == {"removal": 1}


def test_every_corner_of_a_kit_and_a_macro_for_all(make_server, tmp_path):
    (tmp_path / "kit").mkdir()
    (tmp_path / "kit/fast.lib").write_text(FAST)
    (tmp_path / "kit/slow.lib").write_text(OSU018)
    (tmp_path / "kit/two.yaml").write_text(
        f"name: two\nmounts: [{tmp_path}/kit]\ndefault_corner: fast\n"
        f"libraries: {{slow: [{tmp_path}/kit/slow.lib], fast: [{tmp_path}/kit/fast.lib]}}\n"
        "cells: {dont_use: ['*X8']}\n"
        "sdc_env: {PERIOD: '9', PORT: clk}\n"
    )
    work = tmp_path / "work"
    work.mkdir()
    (work / "macro.lib").write_text(OSU018.replace("cell (", "cell (M"))
    (work / "t.v").write_text((DESIGNS / "pair.v").read_text().replace("NAND3X1", "MNAND3X1"))
    (work / "t.sdc").write_text(
        "create_clock -name clk -period $::env(PERIOD) $env(PORT)\n"
        "set_input_delay 0.5 -clock clk d*\nset_output_delay 0 -clock clk [all_outputs]"
    )
    owner = make_server(HACOO_PDKS_PATH=tmp_path / "kit").start().owner
    reports = []
    for all_corners in False, True:
        sta = owner.spawn("opensta", workdir=work)
        sta("api_read_liberty", path="macro.lib", every_corner=True)
        sta("api_read_liberty", pdk="two", all_corners=all_corners)
        sta("api_load_design", path="t.v", top="pair")
        sta("api_read_sdc", path="t.sdc", env={"PERIOD": "4"})
        reports.append(sta("api_signoff_timing"))
    one, both = reports
    assert sta("api_get_design_state")["clocks"] == [{"name": "clk", "period": 0.4}]
    assert one["verdict"] == "pass" and "corner slow, which was not read" in one["not_covered"][0]
    assert (both["verdict"], both["not_covered"]) == ("fail", [])
    assert both["covered"]["corners"] == ["fast", "slow"]
    assert {each["corner"] for each in both["violations"]} == {"slow"}
    assert [both["wns"], both["tns"], both["counts"]["setup"]] == figures(sta("api_report_timing"))
    narrow = sta("api_signoff_timing", corners=["fast"], checks=["setup"])
    assert (narrow["verdict"], narrow["wns"]) == ("pass", approx(one["wns"], abs=1e-5))
    assert {"the corner slow", "the check hold"} <= set(narrow["not_covered"])
    assert sta("api_describe", cell="left/first")["alternatives"] == [
        "INVX2",
        "INVX4",
        "MINVX1",
        "MINVX2",
        "MINVX4",
    ]
    assert sta.refusal("api_signoff_timing", corners=["hot"]).code == "NOT_FOUND"


@pytest.mark.parametrize(
    "line, check, pin",
    [
        ("set_input_delay -max 10.5 -clock clk rst_n", "recovery", "main/R"),
        ("set_input_delay -min -1 -clock clk rst_n", "removal", "main/R"),
        ("set_input_delay -max 11 -clock clk en", "clock_gating", "gate/B"),
        ("set_input_delay -min 1 -clock clk en", "clock_gating", "gate/B"),
        ("set_input_delay -min -1 -clock clk b", "hold", "main/D"),
        (
            "set_operating_conditions -analysis_type single; set_input_delay -1 -clock clk b",
            "hold",
            "main/D",
        ),
        (
            "set_operating_conditions -analysis_type bc_wc; set_input_delay -1 -clock clk b",
            "hold",
            "main/D",
        ),
        ("create_clock -period 10 -waveform {0 0.05} clk2", "min_pulse_width", "other/CLK"),
    ],
)
def test_each_check_fails_alone(load, line, check, pin):
    sta = load(DESIGNS / "gaps.v", "gaps", GAPS_SDC + line)
    report = sta("api_signoff_timing")
    assert (report["verdict"], failed(report)) == ("fail", {check: 1})
    assert report["violations"][0]["pin"] == pin and check in report["reason"]
    others = [other for other in report["counts"] if other != check]
    assert sta("api_signoff_timing", checks=others)["not_covered"] == [f"the check {check}"]


def test_the_librarys_limit_on_capacitance(load):
    case = CASES / "library-capacitance"
    sta = load(case / "t.v", "t", (case / "t.sdc").read_text())
    for method in "api_report_constraint", "api_signoff_timing":
        (found,) = sta(method)["violations"]
        assert (found["type"], found["pin"]) == ("max_capacitance", "i/Y")
        assert [found["value"], found["limit"], found["slack"]] == approx([5, 0.504, -4.496], 1e-3)


def with_limit(pin, attribute, library=OSU018):
    """The library, with an attribute on a pin of DFFPOSX1."""
    head, tail = library.split("cell (DFFPOSX1)")
    return (
        head
        + "cell (DFFPOSX1)"
        + re.sub(rf"pin\({pin}\) *{{", rf"\g<0> {attribute}", tail, count=1)
    )


PULSE = """timing() { related_pin : "CLK"; timing_type : min_pulse_width;
    rise_constraint(width) { values ("2, 8"); } }"""
WIDTH = 'lu_table_template(width) { variable_1 : related_pin_transition; index_1 ("0, 1"); }'


@pytest.mark.parametrize(
    "strict, check, pins, limit",
    [
        (
            with_limit("Q", "max_transition : 0.001;"),
            "max_transition",
            ["other/Q", "slow/Q"],
            0.001,
        ),
        (with_limit("CLK", "min_period : 12;"), "min_period", ["other/CLK", "slow/CLK"], 12),
        (
            with_limit("CLK", PULSE, OSU018.replace("cell (", f"{WIDTH} cell (", 1))
            .replace("min_pulse_width_high", "retired")
            .replace("min_pulse_width_low", "retired"),
            "min_pulse_width",
            ["other/CLK"],
            5.6,
        ),
    ],
    ids=["transition", "period", "pulse"],
)
def test_a_limit_that_the_library_sets(load, strict, check, pins, limit):
    sta = load(DESIGNS / "gaps.v", "gaps", GAPS_SDC + "set_clock_transition 0.6 clk2", a=strict)
    report = sta("api_signoff_timing")
    assert failed(report) == {check: len(pins)}
    assert sorted(each["pin"] for each in report["violations"]) == pins
    for each in report["violations"]:
        assert each["limit"] == approx(limit)
        assert each["slack"] == approx(-abs(each["value"] - limit), abs=1e-4)


@pytest.mark.parametrize("order", [("strict", "loose"), ("loose", "strict")])
@pytest.mark.parametrize(
    "attribute, check",
    [("max_transition : {};", "max_transition"), ("max_fanout : {};", "max_fanout")],
)
def test_each_corner_has_its_own_limits(load, order, attribute, check):
    weighed = OSU018.replace("cell (", "default_fanout_load : 1; cell (", 1)
    limits = {"strict": 0.01, "loose": 9}
    libraries = {name: with_limit("Q", attribute.format(limits[name]), weighed) for name in order}
    sta = load(DESIGNS / "gaps.v", "gaps", GAPS_SDC, **libraries)
    assert check in failed(sta("api_signoff_timing"))
    assert check in failed(sta("api_signoff_timing", corners=["strict"]))
    assert sta("api_signoff_timing", corners=["loose"])["verdict"] == "pass"


@pytest.mark.skipif(not KITS.is_dir(), reason="needs ../shared/pdks")
def test_design_rules_of_the_constraints_on_a_real_kit(shared_server, tmp_path):
    cells = "".join(f"DFF_X1 f{i} (.CK(clk), .D(d), .Q(q[{i}]));\n" for i in range(5))
    (tmp_path / "t.v").write_text(
        f"module t(clk, d, q); input clk, d; output [4:0] q;\n{cells}endmodule\n"
    )
    sta = shared_server.owner.spawn("opensta", workdir=tmp_path, inputs=[KITS, CASES])
    sta("api_read_liberty", path=str(KITS / "nangate45/nangate45_typ.lib.gz"))
    sta("api_load_design", path="t.v", top="t")
    sta("api_read_sdc", path=str(CASES / "design-rules/t.sdc"))
    report = sta("api_signoff_timing")
    assert failed(report) == {"max_transition": 10, "max_fanout": 1, "max_capacitance": 5}
    limits = {each["type"]: each["limit"] for each in report["violations"]}
    assert limits == approx({"max_transition": 0.03, "max_fanout": 4, "max_capacitance": 0.06073})
    assert sta("api_describe", cell="f0")["alternatives"] == ["DFF_X2"]
    refusal = sta.refusal("api_insert_buffer", pin="d", cell="INV_X1").message
    assert " BUF_X1" in refusal and "CLKBUF" not in refusal


def test_modes(load, tmp_path):
    sta = load(DESIGNS / "pair.v", "pair")
    ports = "set_input_delay 0 -clock clk d*\nset_output_delay 0 -clock clk [all_outputs]\n"
    (tmp_path / "ports.sdc").write_text(ports)
    periods = {"run": 0.4, "test": 2}
    for mode, period in periods.items():
        (tmp_path / "a.sdc").write_text(f"create_clock -period {period} clk\nsource ports.sdc")
        sta("api_read_sdc", path="a.sdc", mode=mode)
    # What was read stands, whatever becomes of the files.
    (tmp_path / "ports.sdc").unlink()
    expected = {m: by_hand(tmp_path / "t.v", "pair", clock_sdc(p)) for m, p in periods.items()}
    for mode in periods:
        assert figures(sta("api_report_timing", mode=mode)) == approx(expected[mode], abs=1e-5)
    whole = sta("api_report_timing")
    assert (
        figures(whole) == approx(expected["run"], abs=1e-5) and whole["paths"][0]["mode"] == "run"
    )
    report = sta("api_signoff_timing")
    assert (report["verdict"], report["covered"]["modes"]) == ("fail", ["run", "test"])
    assert {each["mode"] for each in report["violations"]} == {"run"}
    assert sta("api_signoff_timing", modes=["test"])["not_covered"] == ["the mode run"]
    assert sta("api_report_power")["total"] > sta("api_report_power", mode="test")["total"]
    assert sta("api_describe", net="both")["pins"][0]["slack"] == approx(whole["wns"], abs=1e-5)

    assert sta("api_suggest_eco")["wns"] == approx(whole["wns"], abs=1e-5)
    sta("api_size_cell", instance="right/second", cell="INVX8")
    resized = by_hand(
        tmp_path / "t.v", "pair", "replace_cell right/second INVX8\n" + clock_sdc(0.4)
    )
    assert figures(sta("api_report_timing")) == approx(resized, abs=1e-5) != figures(whole)
    (tmp_path / "a.sdc").write_text("set_false_path -from clk\nset_load 1 typo")
    assert "typo" in sta.refusal("api_read_sdc", path="a.sdc", mode="run").message
    (tmp_path / "a.sdc").write_text("create_clock -period 2 clk")
    sta("api_read_sdc", path="a.sdc", mode="bare")
    assert sta("api_signoff_timing", modes=["test", "bare"])["verdict"] == "unknown"
    assert sta("api_propagate_clocks")["constraints"]["clocks"] == 3
    assert sta("api_get_design_state")["modes"] == ["run", "test", "bare"]
    assert sta.refusal("api_report_timing", mode="sleep").code == "NOT_FOUND"
    assert "with the mode" in sta.refusal("api_read_sdc", path="a.sdc").message


def test_a_mode_cannot_inherit_other_constraints(shared_server, tmp_path):
    sta = spawn(shared_server.owner, "opensta", tmp_path)
    sta("api_load_design", path=str(DESIGNS / "pair.v"), top="pair")
    sta("api_set_clock", period_ns=1)
    (tmp_path / "a.sdc").write_text("create_clock -period 2 clk")
    assert "without a mode" in sta.refusal("api_read_sdc", path="a.sdc", mode="test").message
    sta("api_load_design", path=str(DESIGNS / "pair.v"), top="pair")
    assert sta("api_read_sdc", path="a.sdc", mode="test")["unconstrained_endpoints"] == 5
