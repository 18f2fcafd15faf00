"""What the tests and benchmarks of Yosys and OpenSTA share."""

import functools
import json
import os
import signal
import subprocess
from pathlib import Path

from harness import ROOT, alive, until
from harness.tools import program

LIBERTY = Path("/usr/share/qflow/tech/osu018/osu018_stdcells.lib")
DESIGNS = ROOT / "tests/fixtures/designs"
CASES = ROOT / "tests/fixtures/cases"
KITS = ROOT.parent / "shared/pdks"
DEMO = ROOT / "examples/demo"
STA = program("opensta")
AWKWARD_FOLDER = "a [1] $x 芯片"
SPEF_HEADER = """*SPEF "IEEE 1481-1998"
*DESIGN "pair"
*DATE "today"
*VENDOR "test"
*PROGRAM "test"
*VERSION "1"
*DESIGN_FLOW "NETLIST_TYPE_VERILOG"
*DIVIDER /
*DELIMITER :
*BUS_DELIMITER [ ]
*T_UNIT 1 NS
*C_UNIT 1 PF
*R_UNIT 1 OHM
*L_UNIT 1 HENRY
"""


def spawn(rpc, tool, workdir, **options):
    """An instance that has read the osu018 library."""
    instance = rpc.spawn(tool, workdir=workdir, inputs=[DESIGNS, DEMO], **options)
    instance("api_read_liberty", pdk="osu018")
    return instance


def synthesize(yosys, path, top, netlist="netlist.v", **load):
    yosys("api_load_design", path=str(path), top=top, **load)
    result = yosys("api_run_synthesis")
    yosys("api_write_netlist", path=str(netlist))
    return result


def kill_tool(instance):
    pid = until(lambda: instance.record["pid"])  # None while it reconnects
    os.kill(pid, signal.SIGKILL)
    until(lambda: not alive(pid))


def clock_sdc(period):
    return (
        f"create_clock -name clk -period {period} [get_ports clk]\n"
        "set_input_delay 0 -clock clk [delete_from_list [all_inputs] [get_ports clk]]\n"
        "set_output_delay 0 -clock clk [all_outputs]\n"
    )


@functools.cache
def sta_is_2019():
    """Whether the timer under test is 2.0, which lacks much that later ones have."""
    return subprocess.check_output([STA, "-version"], text=True).startswith("2.0.")


def plain_sta(netlist, top, commands, libraries=(LIBERTY,)):
    """What a plain OpenSTA prints for `commands`, once it has loaded the design."""
    script = netlist.with_name("by_hand.tcl")
    script.write_text(
        "".join(f"read_liberty {library}\n" for library in libraries)
        + f"read_verilog {netlist}\nlink_design {top}\nputs loaded\n{commands}\n"
    )
    output = subprocess.check_output([STA, "-no_splash", "-no_init", "-exit", script], text=True)
    return output.partition("loaded\n")[2]


def by_hand(netlist, top, commands, path_type="max", libraries=(LIBERTY,)):
    """The wns, tns and violating endpoints of a plain OpenSTA that has run `commands`."""
    count = "-group_count" if sta_is_2019() else "-group_path_count"
    commands += (
        "\n"
        f"set wns [worst_slack -{path_type}]\nset tns [total_negative_slack -{path_type}]\n"
        f"set ends [find_timing_paths -path_delay {path_type} {count} 9999 -slack_max -1e-5]\n"
        'puts "\\[$wns, $tns, [llength $ends]\\]"\n'
    )
    lines = plain_sta(netlist, top, commands, libraries).splitlines()
    assert len(lines) == 1, lines
    return json.loads(lines[0])


def figures(report):
    return [report["wns"], report["tns"], report["violating_endpoints"]]


def has_slang():
    listing = subprocess.run([program("yosys"), "-H"], capture_output=True, text=True, check=True)
    return "read_slang" in listing.stdout
