"""api_optimize beside OpenROAD's repair_timing, and on a design ten times the size.

Both tools get the same netlist and constraints, a library without wire loads, and every core. Only
the repair itself is timed, and one OpenSTA measures both results.
"""

from __future__ import annotations

import gzip
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import Server
from harness.clients import Instance
from open_tools import KITS
from real_designs import logikbench_params

from bench.figure import Figure, seconds

KIT = KITS / "nangate45"
OPENROAD = os.environ.get("HACOO_OPENROAD_BIN", "openroad")
DESIGNS = ["picorv32", "sha256"]
# The period to meet, as a share of the one that synthesis reaches.
AMBITION = 0.85
SCALE_CELLS = 150_000
REPAIR = f"""
set_thread_count max
read_lef {KIT}/NangateOpenCellLibrary.tech.lef
read_lef {KIT}/NangateOpenCellLibrary.macro.mod.lef
read_liberty cells.lib
read_verilog netlist.v
link_design $top
initialize_floorplan -utilization 30 -core_space 2 -site FreePDK45_38x28_10R_NP_162NW_34O
read_sdc design.sdc
worst_slack
puts "took [lindex [time {{repair_timing -setup}}] 0]"
write_verilog repaired.v
"""


def write_sdc(folder: Path, period: float) -> None:
    (folder / "design.sdc").write_text(
        f"create_clock -name clk -period {period} [get_ports clk]\n"
        "set_input_delay 0 -clock clk [all_inputs -no_clocks]\n"
        "set_output_delay 0 -clock clk [all_outputs]\n"
    )


def load(server: Server, folder: Path, top: str, *paths: str) -> Instance:
    sta: Instance = server.owner.spawn("opensta", workdir=folder)
    sta("api_read_liberty", path="cells.lib")
    sta("api_load_design", paths=paths, top=top)
    sta("api_read_sdc", path="design.sdc")
    return sta


def prepare(server: Server, name: str, folder: Path) -> tuple[str, int]:
    """Writes cells.lib, netlist.v and design.sdc, and gives the top and its number of cells."""
    folder.mkdir()
    library = gzip.decompress((KIT / "nangate45_typ.lib.gz").read_bytes()).decode()
    (folder / "cells.lib").write_text(re.sub(r"default_wire_load .*", "", library))
    design = logikbench_params(name, folder)
    sources = {Path(line).parent for line in Path(design["filelist"]).read_text().split()}
    inputs = [path for path in sources if path.is_absolute()]
    yosys = server.owner.spawn("yosys", workdir=folder, inputs=inputs)
    yosys("api_read_liberty", path="cells.lib")
    yosys("api_load_design", **{key: design[key] for key in ("filelist", "top", "parameters")})
    cells = yosys("api_run_synthesis")["cell_count"]
    yosys("api_write_netlist", path="netlist.v")
    yosys("api_release_instance")
    write_sdc(folder, 10)
    sta = load(server, folder, design["top"], "netlist.v")
    write_sdc(folder, round(AMBITION * (10 - sta("api_report_timing")["wns"]), 3))
    sta("api_release_instance")
    return design["top"], cells


def optimize(sta: Instance) -> tuple[float, dict[str, float]]:
    after: dict[str, float] = {}
    took = seconds(lambda: after.update(sta("api_optimize")["after"]))
    sta("api_release_instance")
    return took, after


def compare(server: Server, folder: Path, top: str, cells: int) -> Figure:
    (folder / "repair.tcl").write_text(f"set top {top}\n{REPAIR}")
    command = [OPENROAD, "-no_splash", "-no_init", "-exit", "repair.tcl"]
    output = subprocess.check_output(command, cwd=folder, text=True)
    peer = float(re.findall(r"(?m)^took (\d+)", output)[0]) / 1e6
    sta = load(server, folder, top, "repaired.v")
    theirs = sta("api_optimize", max_sec=0)["before"]
    sta("api_release_instance")
    took, ours = optimize(load(server, folder, top, "netlist.v"))
    results = [
        f"WNS {each['wns']:.3f}, TNS {each['tns']:.2f}, area {each['area']:,.0f}"
        for each in (ours, theirs)
    ]
    is_worse = min(0, ours["wns"]) < min(0, theirs["wns"]) or ours["tns"] < theirs["tns"]
    assert not is_worse and ours["area"] <= theirs["area"], results
    work = f"Optimizing {top}, {cells:,} cells, to {results[0]}"
    beside = f"OpenROAD's `repair_timing`, to {results[1]}"
    return Figure(work, cells / took, cells / peer, "cells a second", beside, needed=5, goal=20)


def scale(server: Server, folder: Path, top: str, cells: int) -> Figure:
    """Copies of the design side by side, each with ports of its own."""
    copies = -(-SCALE_CELLS // cells)
    netlist = (folder / "netlist.v").read_text()
    ports = re.findall(r"(?m)^ *(input|output) (\[\S+\] )?(\w+);", netlist)
    ports = [port for port in ports if port[2] != "clk"]
    declared = [f"{way} {bits}{name}_{at}" for at in range(copies) for way, bits, name in ports]
    lines = [f"module many(input clk, {', '.join(declared)});"]
    for at in range(copies):
        pins = "".join(f", .{name}({name}_{at})" for _, _, name in ports)
        lines.append(f"{top} copy{at} (.clk(clk){pins});")
    (folder / "many.v").write_text("\n".join([*lines, "endmodule\n"]))
    small, _ = optimize(load(server, folder, top, "netlist.v"))
    large, _ = optimize(load(server, folder, "many", "netlist.v", "many.v"))
    work, beside = f"Optimizing {copies * cells:,} cells", f"The same on {cells:,} cells"
    rates = copies * cells / large, cells / small
    return Figure(work, *rates, "cells a second", beside, needed=0.5, goal=0.8)


def run() -> list[Figure]:
    if not KIT.exists():
        print(f"optimize: skipped, as it needs {KIT}", file=sys.stderr)
        return []
    has_peer = shutil.which(OPENROAD)
    if not has_peer:
        print("optimize: OpenROAD is not installed, so its rows are skipped", file=sys.stderr)
    figures = []
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch, "server")) as server:
        for name in DESIGNS if has_peer else DESIGNS[-1:]:
            folder = Path(scratch, name)
            top, cells = prepare(server, name, folder)
            if has_peer:
                figures.append(compare(server, folder, top, cells))
        figures.append(scale(server, folder, top, cells))
    return figures
