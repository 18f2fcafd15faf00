"""What the installed open tools really print."""

import shutil
import subprocess

import pytest
from harness import program
from reporting import FAILING_IN_MAGIC, FIXTURES, report, report_text

PDK = "/usr/share/qflow/tech/osu018"
LIBERTY = f"{PDK}/osu018_stdcells.lib"
NETLIST = """
module top(clk, d, q);
  input clk, d; output q; wire a, b;
  DFFPOSX1 first(.CLK(clk), .D(d), .Q(a));
  INVX1 flip(.A(a), .Y(b));
  DFFPOSX1 second(.CLK(clk), .D(b), .Q(q));
endmodule
"""
SPICE = """* two inverters
.subckt inv a y vdd vss
M1 y a vdd vdd pfet w=2u l=1u
M2 y a vss vss nfet w=1u l=1u
.ends
.subckt top in out vdd vss
X1 in mid vdd vss inv
X2 mid out vdd vss inv
.ends
"""


def output(folder, *command):
    streams = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return subprocess.run(command, cwd=folder, **streams).stdout


def sta(folder, script):
    (folder / "top.v").write_text(NETLIST)
    load = f"read_liberty {LIBERTY}; read_verilog top.v; link_design top\n"
    (folder / "run.tcl").write_text(load + script)
    return report_text(output(folder, "sta", "-no_init", "-exit", "run.tcl"))


@pytest.mark.parametrize("layout", ["full", "end", "summary"])
def test_opensta_slack_in_each_layout(tmp_path, layout):
    clock = "create_clock -period 0.1 clk\n"
    exact = sta(tmp_path, clock + "report_wns -digits 4")["metrics"]["setup_wns_ns"]
    result = sta(tmp_path, clock + f"report_checks -digits 4 -format {layout}")
    [violation] = result["violations"]
    assert (result["tool"], violation["slack"]) == ("opensta", exact)
    assert violation["endpoint"].startswith("second")


@pytest.mark.parametrize(
    "script, verdict",
    [
        ("create_clock -period 5 clk; report_checks; report_wns; report_power", "pass"),
        ("report_checks; report_wns; report_tns", "unknown"),
        ("report_worst_slack", "unknown"),
        ("create_clock -period 5 clk\nread_sdc absent.sdc\nreport_checks", "unknown"),
    ],
)
def test_opensta_passes_only_a_constrained_run_without_errors(tmp_path, script, verdict):
    assert sta(tmp_path, script)["verdict"] == verdict


def test_yosys_statistics_as_text_and_as_json(tmp_path):
    outer = "module outer (input clk, d, output q); top inner (clk, d, q); endmodule"
    (tmp_path / "top.v").write_text(NETLIST + outer)
    script = f"read_liberty -lib {LIBERTY}; read_verilog top.v; hierarchy -top outer; flatten; "
    script += f"tee -q -o stat.json stat -json; stat -liberty {LIBERTY}"
    result = report_text(output(tmp_path, program("yosys"), "-p", script))
    assert (result["tool"], result["status"]) == ("yosys", "success")
    assert (result["metrics"]["cell_count"], result["metrics"]["cell_area"]) == (3, 96 + 16 + 96)
    assert report(tmp_path / "stat.json")["metrics"]["cell_count"] == 3


def test_yosys_syntax_error(tmp_path):
    (tmp_path / "bad.v").write_text("module m; wire; endmodule\n")
    result = report_text(output(tmp_path, program("yosys"), "-p", "read_verilog bad.v"))
    assert result["status"] == "error"
    assert "bad.v:1" in result["messages"][0]["text"]


def magic(folder, paint, printing):
    check = "select top cell; drc on; drc check; drc catchup"
    (folder / "run.tcl").write_text(f"{paint}\n{check}\n{printing}\nquit -noprompt\n")
    rcfile = f"{PDK}/osu018.magicrc"
    return report_text(
        output(folder, "magic", "-dnull", "-noconsole", "-rcfile", rcfile, "run.tcl")
    )


THIN_WIRE = "box 10um 120um 10.1um 125um; paint metal2"
WIDE_WIRE = "box 20um 120um 21um 125um; paint metal2"
PRINTINGS = [
    "drc count total; puts [drc listall why]",
    "drc count; drc why; puts [drc listall why]; puts [drc listall why]; puts [cif scale out]",
    """puts "DRC_TOTAL [drc list count total] um_per_unit [cif scale out]"
       foreach {why boxes} [drc listall why] {puts "DRC_RULE {$why} [llength $boxes] $boxes"}""",
    """drc count total
       foreach {why boxes} [drc listall why] {puts $why; foreach box $boxes {puts "  $box"}}""",
    """drc count total
       foreach {why boxes} [drc listall why] {puts "$why: $boxes"}""",
    """foreach {why boxes} [drc listall why] {
         puts $why; puts ----------
         foreach box $boxes {puts [lmap x $box {format %.3fum [expr {$x * [cif scale out]}]}]}
       }
       puts "\\[INFO\\]: COUNT: [drc list count total]" """,
]


@pytest.mark.parametrize("printing", PRINTINGS, ids=range(len(PRINTINGS)))
def test_magic_violations_have_rule_layer_and_place(tmp_path, printing):
    assert magic(tmp_path, f"{THIN_WIRE}; {WIDE_WIRE}", printing)["violations"] == [
        {
            "type": "drc",
            "rule": "Metal2 width < 3 (Mosis #9.1)",
            "layer": "Metal2",
            "place": [10.1, 120, 10.3, 125],
        }
    ]
    assert magic(tmp_path, WIDE_WIRE, printing)["verdict"] == "pass"


def test_magic_says_no_errors_of_a_fault_just_outside_the_cell(tmp_path):
    assert magic(tmp_path, THIN_WIRE, "drc count; drc why")["verdict"] == "fail"


def test_magic_does_not_pass_a_cell_that_it_could_not_read(tmp_path):
    assert magic(tmp_path, "load absent", "drc count total")["verdict"] == "unknown"


@pytest.mark.parametrize("command", FAILING_IN_MAGIC)
def test_a_failed_magic_command_voids_a_clean_check(tmp_path, command):
    result = magic(tmp_path, f"{WIDE_WIRE}; {command}", "drc count total")
    assert (result["status"], result["verdict"]) == ("error", "unknown")


@pytest.mark.parametrize(
    "old, new, verdict",
    [
        ("", "", "pass"),
        ("X2 mid", "X2 in", "fail"),
        ("w=2u", "w=3u", "fail"),
        ("in mid vdd vss inv\nX2 mid out", "out mid vdd vss inv\nX2 mid in", "fail"),
    ],
    ids=["same", "net", "property", "pins"],
)
def test_netgen(tmp_path, old, new, verdict):
    (tmp_path / "a.spice").write_text(SPICE)
    (tmp_path / "b.spice").write_text(SPICE.replace(old, new))
    (tmp_path / "setup.tcl").write_text("")
    log = output(
        tmp_path, "netgen-lvs", "-batch", "lvs", "a.spice top", "b.spice top", "setup.tcl", "out"
    )
    assert report(tmp_path / "out")["verdict"] == verdict
    from_log = report_text(log)
    assert verdict == "pass" or not from_log["metrics"].get("lvs_match")
    assert from_log["verdict"] in (verdict, "unknown")


@pytest.mark.parametrize("options", [[], ["-blackbox"]], ids=str)
def test_netgen_does_not_match_an_empty_cell(tmp_path, options):
    shutil.copytree(FIXTURES.parent / "cases/empty-cell", tmp_path, dirs_exist_ok=True)
    shutil.copy(tmp_path / "layout.spice", tmp_path / "abstracts.spice")

    def compare(first, second):
        words = f"{first}.spice t", f"{second}.spice t", "setup.tcl", "out", *options
        log = output(tmp_path, "netgen-lvs", "-batch", "lvs", *words)
        return report_text(log)["verdict"], report(tmp_path / "out")["verdict"]

    assert compare("layout", "source") == ("fail", "unknown")
    assert "pass" not in compare("source", "layout")
    assert compare("layout", "abstracts")[1] == "pass"
    assert "empty in both circuits" in report(tmp_path / "out")["not_covered"][0]
    (tmp_path / "void.spice").write_text("* x\n.subckt t a y vdd gnd\n.ends\n")
    shutil.copy(tmp_path / "void.spice", tmp_path / "void2.spice")
    (tmp_path / "out").write_text("")
    assert "pass" not in compare("void", "void2")
