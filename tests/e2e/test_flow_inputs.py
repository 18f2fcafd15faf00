"""What the templates and the demo take, and what their one timing sign-off covers."""

import json
import re
import shutil
from pathlib import Path

import pytest
from harness import ROOT, Server

TINY = ROOT / "adapters/lib/known/tiny.lib"
KNOWN = ROOT / "adapters/opensta/known"
PORTS = (KNOWN / "ports.sdc").read_text()


def clock(period):
    return f"create_clock -name clk -period {period} [get_ports clk]\n"


def scaled(library, factor):
    """The library with every gate and register that much slower."""

    def scale(table):
        return re.sub(r"\d[\d.]*", lambda number: f"{float(number[0]) * factor:g}", table[0])

    return re.sub(r"cell_(rise|fall) .*", scale, library)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A server with a kit `three` of the tiny library, and a kit `racy` whose hold time is long."""
    kit, text = tmp_path_factory.mktemp("kit"), TINY.read_text()
    libraries = {"typical": text, "slow": scaled(text, 2), "fast": scaled(text, 0.5)}
    libraries["racy"] = text.replace('("0.02")', '("0.55")')
    for name, library in libraries.items():
        (kit / f"{name}.lib").write_text(library.replace("(tiny)", f"({name})"))
    for name, corners in {"three": ["typical", "slow", "fast"], "racy": ["racy"]}.items():
        files = {corner: [f"{kit}/{corner}.lib"] for corner in corners}
        pdk = {"name": name, "mounts": [str(kit)], "default_corner": corners[0], "libraries": files}
        (kit / f"{name}.yaml").write_text(json.dumps(pdk))
    with Server(tmp_path_factory.mktemp("server"), HACOO_PDKS_PATH=kit) as server:
        yield server


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture
def run(site, tmp_path):
    shutil.copytree(KNOWN, tmp_path, dirs_exist_ok=True)

    def start(template="sta_only", **params):
        params = {"design_path": "gates.v", "top": "tiny", "pdk": "three", **params}
        manifest = site.owner(
            "api_flow_start", template=template, params=params, folder=str(tmp_path)
        )
        assert manifest["status"] == "success", manifest["error"]
        return manifest

    return start


def test_the_worst_corner_decides_and_a_narrowed_pass_says_so(site, run, tmp_path):
    whole = run(clock_period_ns=1)
    assert (whole["verdict"], whole["metrics"]["wns"]) == ("fail", pytest.approx(-0.09, abs=1e-3))
    assert sorted(whole["covered"]["sta_report"]["corners"]) == ["fast", "slow", "typical"]

    narrow = run(clock_period_ns=1, corners=["typical", "fast"])
    assert (narrow["verdict"], narrow["metrics"]["wns"]) == ("pass", pytest.approx(0.43, abs=1e-3))
    (phrase,) = [phrase for phrase in narrow["not_covered"] if "slow" in phrase]
    last_line = site.cli("flow", "status", narrow["run_id"]).stdout.splitlines()[-1]
    assert "verdict pass; not covered: " in last_line and phrase in last_line
    brief = site.mcp(tmp_path)("hacoo_flow_status", run_id=narrow["run_id"])
    assert (brief["covered"], brief["not_covered"]) == (narrow["covered"], narrow["not_covered"])
    assert phrase in site.owner("api_flow_list")[0]["not_covered"]


def test_a_full_pass_leaves_nothing_out(run, tmp_path):
    write(tmp_path, {"t.sdc": clock("$::env(PERIOD)") + PORTS})
    manifest = run(sdc="t.sdc", sdc_env={"PERIOD": 2})
    assert (manifest["verdict"], manifest["not_covered"], manifest["not_run"]) == ("pass", [], [])
    checks = set(manifest["covered"]["sta_report"]["checks"])
    assert {"setup", "hold", "recovery", "removal", "max_transition", "max_capacitance"} <= checks


@pytest.mark.parametrize("template", ["sta_only", "rtl_timing", "timing_closure"])
def test_a_design_rule_fails_every_template(run, tmp_path, template):
    write(tmp_path, {"t.sdc": clock(5) + PORTS + "set_max_transition 0.001 [current_design]\n"})
    manifest = run(template, sdc="t.sdc")
    assert manifest["verdict"] == "fail" and manifest["metrics"]["wns"] > 0


def test_hold_between_registers_counts_without_an_sdc_file_and_closure_mends_it(run):
    racy = {"pdk": "racy", "clock_period_ns": 5}
    manifest = run(**racy)
    assert manifest["verdict"] == "fail"
    assert manifest["metrics"]["hold_wns"] == pytest.approx(-0.04, abs=1e-3)
    assert run("timing_closure", **racy)["verdict"] == "pass"


def test_every_mode_counts(run, tmp_path):
    write(tmp_path, {"easy.sdc": clock(5) + PORTS, "tight.sdc": clock(1) + PORTS})
    manifest = run(modes={"easy": "easy.sdc", "tight": "tight.sdc"})
    assert (manifest["verdict"], manifest["covered"]["sta_report"]["modes"]) == (
        "fail",
        ["easy", "tight"],
    )
    assert run("rtl_timing", modes={"a": "easy.sdc", "b": "easy.sdc"})["verdict"] == "pass"


def test_each_corner_has_its_own_parasitics(run, tmp_path):
    write(tmp_path, {"light.spef": (KNOWN / "wires.spef").read_text().replace("0.4", "0.001")})
    light = dict.fromkeys(["typical", "slow", "fast"], "light.spef")
    timed = {"clock_period_ns": 1.2, "spef": {**light, "typical": "wires.spef"}}
    assert run(**timed)["metrics"]["wns"] == pytest.approx(-0.17, abs=0.01)
    assert run(**timed, corners=["slow", "fast"])["verdict"] == "pass"
    assert run(clock_period_ns=1.2, spef={"typical": "light.spef"})["verdict"] == "unknown"


SDF = """(DELAYFILE (SDFVERSION "3.0") (DESIGN "tiny") (DIVIDER /) (TIMESCALE 1ns)
(CELL (CELLTYPE "flop") (INSTANCE first) (DELAY (ABSOLUTE (IOPATH CK Q (0.1) (0.1)))))
(CELL (CELLTYPE "flop") (INSTANCE second) (DELAY (ABSOLUTE (IOPATH CK Q (0.1) (0.1)))))
(CELL (CELLTYPE "inv") (INSTANCE g) (DELAY (ABSOLUTE (IOPATH A Y (3) (3))))))
"""


def test_delays_come_from_an_sdf_file(run, tmp_path):
    write(tmp_path, {"t.sdf": SDF})
    manifest = run(clock_period_ns=2, sdf="t.sdf")
    assert (manifest["verdict"], manifest["metrics"]["wns"]) == ("fail", pytest.approx(-1.15))


def vcd(cycles_between_changes):
    """40 cycles of gates.v, with every signal but the clock changing that often."""
    names = ["clk", "d", "a", "b", "q"]
    pins = {"first": {"CK": "clk", "D": "d", "Q": "a"}, "g": {"A": "a", "Y": "b"}}
    pins["second"] = {"CK": "clk", "D": "b", "Q": "q"}
    lines = ["$timescale 1ns $end", "$scope module tb $end", "$scope module dut $end"]
    lines += [f"$var wire 1 {name} {name} $end" for name in names]
    for cell, nets in pins.items():
        lines += [f"$scope module {cell} $end"]
        lines += [f"$var wire 1 {net} {pin} $end" for pin, net in nets.items()]
        lines += ["$upscope $end"]
    lines += ["$upscope $end", "$upscope $end", "$enddefinitions $end"]
    for time in range(80):
        data = time // (2 * cycles_between_changes) % 2
        lines += [f"#{time}", f"{time % 2}clk", *(f"{data}{name}" for name in names[1:])]
    return "\n".join(lines) + "\n"


def test_power_follows_an_activity_file(site, run, tmp_path):
    if site.owner("api_bridge_version", tool="opensta")["raw"].startswith("2.0"):
        pytest.skip("this OpenSTA reads no activity")
    write(tmp_path, {"busy.vcd": vcd(1), "calm.vcd": vcd(10)})
    busy, calm = (
        run(clock_period_ns=2, activity_file=name, activity_scope="tb/dut")["metrics"]["power_w"]
        for name in ("busy.vcd", "calm.vcd")
    )
    assert busy > calm > 0


PROJECT = {
    "chip/sim/files.f": "// From the project's top\nrtl/top.v\n-F ../ip/ip.f\n+incdir+linked\n",
    "chip/rtl/top.v": """`include "width.vh"
`include "extra.vh"
module top #(parameter DEPTH = 1) (input clk, input [`WIDTH*DEPTH*`COPIES-1:0] d,
                                   output [`WIDTH*DEPTH*`COPIES-1:0] q, output y);
  stage #(`WIDTH*DEPTH*`COPIES) s (clk, d, q);
  macro m (.A(q[0]), .Y(y));
endmodule
""",
    "ip/ip.f": "src/stage.v\n",
    "ip/src/stage.v": """module stage #(parameter N = 1) (input clk, input [N-1:0] d,
  output reg [N-1:0] q); always @(posedge clk) q <= d; endmodule
""",
    "common/width.vh": "`define WIDTH 2\n",
    "more/extra.vh": "",
}
SOURCES = {
    "filelist": "sim/files.f",
    "top": "top",
    "includes": ["../more"],
    "defines": {"COPIES": 3},
    "parameters": {"DEPTH": 2},
    "macro_libs": ["../libs/macro.lib"],
    "pdk": "three",
    "clock_period_ns": 5,
}


@pytest.fixture
def chip(tmp_path):
    head, inverter = TINY.read_text().split("  cell (")[:2]
    macro = head.replace("(tiny)", "(macros)") + "  cell (" + inverter.replace("inv)", "macro)", 1)
    write(tmp_path, {**PROJECT, "libs/macro.lib": macro + "}\n"})
    (tmp_path / "chip/linked").symlink_to("../common")
    return tmp_path / "chip"


@pytest.mark.parametrize("template", ["sta_only", "timing_closure"])
def test_a_project_runs_from_its_file_list(site, chip, template):
    manifest = site.cli_json("flow", "run", template, "-p", json.dumps(SOURCES), cwd=chip)
    netlist = Path(next(a["path"] for a in manifest["artifacts"] if a["name"] == "netlist"))
    assert len(re.findall(r"(?m)^\s*flop ", netlist.read_text())) == 12


def test_a_file_list_shows_the_tools_only_what_the_caller_may_read(site, chip):
    params = {**SOURCES, "includes": [], "macro_libs": []}
    ann = site.user("owner", roots=[chip])
    manifest = ann("api_flow_start", template="rtl_timing", params=params, folder=str(chip))
    assert "ip.f does not exist for the tool" in manifest["error"]


def test_file_lists_that_nest_without_end_fail_the_run_and_not_the_server(site, tmp_path):
    write(tmp_path, {f"{i}.f": f"-f {i + 1}.f\n" for i in range(100)})
    params = {"filelist": "0.f", "top": "top", "pdk": "three", "clock_period_ns": 5}
    manifest = site.owner(
        "api_flow_start", template="rtl_timing", params=params, folder=str(tmp_path)
    )
    assert (manifest["status"], manifest["verdict"]) == ("failed", "unknown")
    assert manifest["error"] == f"filelist: {tmp_path}/64.f: file lists are nested over 64 deep"


def test_the_demo_takes_the_same_and_keeps_its_netlist(site, chip):
    words = """demo --filelist sim/files.f --top top -I ../more -D COPIES --parameters DEPTH=2
    --macro-libs ../libs/macro.lib --pdk three --corners slow --no-flatten --dont-use nor*
    --results out --json"""
    done = site.cli(*words.split(), cwd=chip)
    assert done.returncode == 0, done.stderr
    summary = json.loads(done.stdout)
    assert (summary["verdict"], summary["tns"]) == ("pass", 0) and summary["wns"] > 0
    assert summary["covered"]["corners"] == ["slow"] and "typical" in str(summary["not_covered"])
    assert Path(summary["netlist"]).parent == chip / "out"
    assert len(re.findall(r"(?m)^module ", Path(summary["netlist"]).read_text())) == 2
