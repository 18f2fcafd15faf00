"""Parasitics, delays and activity count as they do by hand, and what they leave out is named."""

import re

import pytest
from open_tools import LIBERTY, SPEF_HEADER, by_hand, figures, plain_sta, sta_is_2019
from pytest import approx

NETLIST = r"""
module t (clk, d, q); input clk, d; output q; wire a, \u/b[0] , c;
  DFFPOSX1 f (.CLK(clk), .D(d), .Q(a));
  NAND2X1 \u/n[0]  (.A(a), .B(1'b1), .Y(\u/b[0] ));
  INVX1 i (.A(\u/b[0] ), .Y(c));
  INVX1 idle (.A(d));
  DFFPOSX1 g (.CLK(clk), .D(c), .Q(q));
endmodule
"""
SDC = """
create_clock -name clk -period 2 clk
set_input_delay 0.5 -clock clk d
set_output_delay 0 -clock clk q
"""
# Each net's connections, the driver first. *1 and *2 are in the name map.
NETS = {
    "clk": ["*P clk I", "*I f:CLK I", "*I g:CLK I"],
    "d": ["*P d I", "*I f:D I", "*I idle:A I"],
    "a": ["*I f:Q O", "*I *1:A I"],
    "*2": ["*I *1:Y O", "*I i:A I"],
    "c": ["*I i:Y O", "*I g:D I"],
    "q": ["*I g:Q O", "*P q O"],
}


def spef(capacitance, nets=NETS):
    text = SPEF_HEADER + "*NAME_MAP\n*1 u\\/n\\[0\\]\n*2 u\\/b\\[0\\]\n"
    for net, connections in nets.items():
        pins = [connection.split()[1] for connection in connections]
        resistors = [f"{n} {net}:1 {pin} 10" for n, pin in enumerate(pins, 1)]
        lines = [f"*D_NET {net} {capacitance}", "*CONN", *connections, "*CAP"]
        text += "\n".join([*lines, f"1 {net}:1 {capacitance}", "*RES", *resistors, "*END\n"])
    return text


@pytest.fixture
def sta(shared_server, tmp_path):
    """Two corners with the same library, so that only the files tell them apart."""
    (tmp_path / "t.v").write_text(NETLIST)
    (tmp_path / "t.sdc").write_text(SDC)
    sta = shared_server.owner.spawn("opensta", workdir=tmp_path)
    for corner in "worst", "best":
        sta("api_read_liberty", path=str(LIBERTY), corner=corner)
    sta("api_load_design", path="t.v", top="t")
    sta("api_read_sdc", path="t.sdc")
    return sta


def read(sta, tmp_path, kind, text, **arguments):
    (tmp_path / f"t.{kind}").write_text(text)
    return sta(f"api_read_{kind}", path=f"t.{kind}", **arguments)


def untimed(sta, **arguments):
    """What all three verdicts agree is not timed."""
    reports = [sta("api_report_timing", **arguments), sta("api_report_constraint", **arguments)]
    reports.append(sta("api_signoff_timing", **{f"{k}s": [v] for k, v in arguments.items()}))
    for report in reports:
        assert report["untimed"] == reports[0]["untimed"]
        assert report["verdict"] == ("unknown" if report["untimed"] else "pass")
    return reports[0]["untimed"]


def test_a_spef_file_for_each_corner(sta, tmp_path):
    expected = {}
    for corner, capacitance in ("best", 0.01), ("worst", 0.2):
        found = read(sta, tmp_path, "spef", spef(capacitance), corner=corner)
        assert (found["nets"], found["annotated_nets"]) == (6, 6)
        expected[corner] = by_hand(tmp_path / "t.v", "t", f"{SDC}read_spef {tmp_path}/t.spef")
        if corner == "best":
            assert untimed(sta) == {"corners_without_parasitics": ["worst"]}
            assert untimed(sta, corner="best") == {}
    (tmp_path / "t.spef").unlink()
    assert expected["worst"][0] < expected["best"][0] - 0.5 and untimed(sta) == {}
    for corner, wanted in expected.items():
        assert figures(sta("api_report_timing", corner=corner)) == approx(wanted, abs=1e-5)
    assert figures(sta("api_report_timing")) == approx(expected["worst"], abs=1e-5)
    assert sta("api_signoff_timing")["wns"] == approx(expected["worst"][0], abs=1e-5)
    assert sta("api_describe", net="c")["capacitance_pf"] > 0.2
    power = {corner: sta("api_report_power", corner=corner)["total"] for corner in expected}
    assert power["worst"] > power["best"]
    assert sta("api_suggest_eco")["wns"] == approx(expected["worst"][0], abs=1e-5)


@pytest.mark.parametrize("where", [{}, {"corner": "worst"}])
def test_a_spef_file_that_leaves_nets_out(sta, tmp_path, where):
    part = {**NETS, "clk": NETS["clk"][:2]}
    del part["*2"]
    found = read(sta, tmp_path, "spef", spef(0.1, part), **where)
    assert (found["annotated_nets"], found["nets_without_parasitics"]) == (4, ["clk", "u/b[0]"])
    assert untimed(sta, **where) == {"nets_without_parasitics": ["clk", "u/b[0]"]}
    read(sta, tmp_path, "spef", spef(0.1, {net: NETS[net] for net in ("clk", "*2")}), **where)
    assert untimed(sta, **where) == {}
    (tmp_path / "t.spef").write_text(spef(0.1))
    expected = by_hand(tmp_path / "t.v", "t", f"{SDC}read_spef {tmp_path}/t.spef")
    assert figures(sta("api_report_timing", **where)) == approx(expected, abs=1e-5)


@pytest.mark.parametrize("section", ["*CAP", "*RES"])
def test_a_spef_net_without_its_details_is_left_out(sta, tmp_path, section):
    whole = spef(0.1)
    start = whole.index(section, whole.index("*D_NET clk"))
    read(sta, tmp_path, "spef", whole[:start] + whole[whole.index("*END", start) :])
    assert untimed(sta) == {"nets_without_parasitics": ["clk"]}


@pytest.mark.parametrize(
    "line, changed", [("3 clk:1 g:CLK 10\n", ""), ("1 clk:1 0.1\n", "1 clk:1 -0.01\n")]
)
def test_a_spef_net_in_pieces_or_below_zero_is_left_out(sta, tmp_path, line, changed):
    assert line in spef(0.1)
    read(sta, tmp_path, "spef", spef(0.1).replace(line, changed))
    assert untimed(sta) == {"nets_without_parasitics": ["clk"]}


@pytest.fixture
def sdf(tmp_path, sta):
    """The delays of the design with long wires."""
    (tmp_path / "t.spef").write_text(spef(0.2))
    commands = f"{SDC}read_spef {tmp_path}/t.spef\nwrite_sdf -digits 5 -divider . {tmp_path}/w.sdf"
    plain_sta(tmp_path / "t.v", "t", commands)
    return (tmp_path / "w.sdf").read_text()


def test_delays_from_an_sdf_file(sta, tmp_path, sdf):
    ideal = sta("api_report_timing")["wns"]
    found = read(sta, tmp_path, "sdf", sdf, corner="worst")
    assert found["arcs"] == found["annotated_arcs"] > 0
    expected = by_hand(tmp_path / "t.v", "t", f"{SDC}read_sdf -unescaped_dividers {tmp_path}/t.sdf")
    assert figures(sta("api_report_timing")) == approx(expected, abs=1e-5)
    assert expected[0] < ideal - 0.5
    assert untimed(sta) == {"corners_without_parasitics": ["best"]}
    read(sta, tmp_path, "sdf", re.sub(r"(?m)^.*INTERCONNECT.*$", "", sdf), corner="best")
    assert untimed(sta) == {} and "wires" in sta("api_signoff_timing")["not_covered"][0]
    assert "SDF" in sta.refusal("api_size_cell", instance="i", cell="INVX2").message


def test_an_sdf_file_that_does_not_fit(sta, tmp_path, sdf):
    before = sta("api_report_timing")
    for text, cause in [
        (sdf.replace("(INSTANCE i)", "(INSTANCE j)"), "j not found"),
        (sdf[: sdf.index("(CELL\n")] + '(CELL (CELLTYPE "t") (INSTANCE)))', "no arc"),
        (sdf[: len(sdf) // 2], "t.sdf"),
    ]:
        (tmp_path / "t.sdf").write_text(text)
        assert cause in sta.refusal("api_read_sdf", path="t.sdf").message
        assert sta("api_report_timing") == before
    part = sdf
    for instance in "i", "idle":
        part = re.sub(rf"(?s)(\(INSTANCE {instance}\).*?)\(IOPATH[^\n]*", r"\1", part, count=1)
    assert read(sta, tmp_path, "sdf", part)["arcs_without_delay"] == ["i/A to i/Y"]
    assert untimed(sta) == {"arcs_without_delay": ["i/A to i/Y"]}


def vcd(registers):
    """Twenty cycles, in each of which the data changes."""
    scopes = "".join(
        f"$scope module {r} $end $var wire 1 d Q $end $upscope $end\n" for r in registers
    )
    changes = "".join(f"#{t}\n{t % 2}c\n{t // 2 % 2}d\n" for t in range(41))
    return (
        "$timescale 1ns $end\n$scope module tb $end\n$scope module dut $end\n"
        f"$var wire 1 c clk $end\n$var wire 1 d d $end\n{scopes}"
        f"$upscope $end\n$upscope $end\n$enddefinitions $end\n{changes}"
    )


def saif(registers):
    busy = "(T0 20) (T1 20) (TX 0) (TC 20)"
    instances = "".join(f"(INSTANCE {r} (NET (Q {busy})))\n" for r in registers)
    return (
        '(SAIFILE (SAIFVERSION "2.0") (DIRECTION "backward") (DIVIDER /) (TIMESCALE 1 ns)\n'
        f"(DURATION 40) (INSTANCE tb (INSTANCE dut (NET (d {busy}))\n{instances})))\n"
    )


@pytest.mark.parametrize("make, reader", [(vcd, "read_vcd"), (saif, "read_saif")])
def test_activity_from_a_simulation(sta, tmp_path, make, reader):
    (tmp_path / "t.activity").write_text(make("f"))
    refusal = sta.refusal("api_read_activity", path="t.activity", scope="tb/other")
    if sta_is_2019():
        assert refusal.code == "VERSION_UNSUPPORTED" and "2.7" in refusal.message
        return
    assert "scope" in refusal.message
    quiet = sta("api_report_power")
    found = read(sta, tmp_path, "activity", make("f"), scope="tb/dut")
    assert found["pins_without_activity"] == ["g/Q"]
    for report in sta("api_report_power"), sta("api_write_power", path="power.csv"):
        assert report["verdict"] == "unknown" and "g/Q" in report["reason"]
    read(sta, tmp_path, "activity", make("fg"), scope="tb/dut")
    assert "scope" in sta.refusal("api_read_activity", path="t.activity").message
    busy = sta("api_report_power")
    assert busy["verdict"] is None and busy["total"] > quiet["total"]
    assert busy["total"] == approx(
        power_by_hand(tmp_path, f"{reader} -scope tb/dut {tmp_path}/t.activity")["total"], 1e-3
    )


def power_by_hand(folder, commands):
    report = plain_sta(folder / "t.v", "t", f"{SDC}{commands}\nreport_power -digits 6")
    rows = re.findall(r"(?m)^([A-Z]\w+)(?: +\d\S+){3} +(\d\S+)", report)
    return {group.lower(): float(watts) for group, watts in rows}


def test_power_by_group_equals_that_by_hand(sta, tmp_path):
    for activity in None, 0.7:
        command = f"set_power_activity -input -activity {activity}" if activity else ""
        report = sta("api_report_power", **({"activity": activity} if activity else {}))
        expected = power_by_hand(tmp_path, command)
        assert {**report["groups"], "total": report["total"]} == approx(expected, 1e-3)


def test_each_corner_loads_the_wires_with_its_own_pins(shared_server, tmp_path):
    heavy = re.sub(r"\b((?:rise_|fall_)?capacitance) : [\d.]+", r"\1 : 0.2", LIBERTY.read_text())
    for name, text in {"heavy.lib": heavy, "t.v": NETLIST, "t.sdc": SDC}.items():
        (tmp_path / name).write_text(text)

    def slack(*corners):
        sta = shared_server.owner.spawn("opensta", workdir=tmp_path)
        for corner in corners:
            path = "heavy.lib" if corner == "heavy" else str(LIBERTY)
            sta("api_read_liberty", path=path, corner=corner)
        sta("api_load_design", path="t.v", top="t")
        sta("api_read_sdc", path="t.sdc")
        read(sta, tmp_path, "spef", spef(0.01))
        return sta("api_signoff_timing")["wns"]

    assert slack("a_light", "heavy") == approx(slack("heavy"), abs=1e-5)


@pytest.mark.parametrize(
    "added, cause",
    [
        (
            "INVX1 j (.A(d), .Y(c));",
            r"net c has more than one driver: i/Y \(.*t.v:5\), j/Y \(.*:8\)",
        ),
        ("assign a = d;", r"net d has more than one driver: the input d, f/Q \(.*t.v:3\)"),
        ("INVX1 i (.A(d));", "t.v:8: t has two instances named i, here and on line 5"),
    ],
)
def test_a_netlist_with_no_one_meaning_is_refused(sta, tmp_path, added, cause):
    (tmp_path / "t.v").write_text(NETLIST.replace("endmodule", added + "\nendmodule"))
    assert re.search(cause, sta.refusal("api_load_design", path="t.v", top="t").message)


def test_a_bus_and_a_clock_mesh_have_several_drivers(sta, tmp_path):
    shared = """CLKBUF1 m1 (.A(clk), .Y(mesh)); CLKBUF2 m2 (.A(clk), .Y(mesh));
        TBUFX1 b1 (.A(a), .EN(c), .Y(bus)); TBUFX1 b2 (.A(c), .EN(a), .Y(bus));
        DFFPOSX1 g (.CLK(mesh), .D(bus)"""
    (tmp_path / "t.v").write_text(NETLIST.replace("DFFPOSX1 g (.CLK(clk), .D(c)", shared))
    sta("api_load_design", path="t.v", top="t")
    sta("api_read_sdc", path="t.sdc")
    assert sta("api_signoff_timing")["verdict"] == "pass"
