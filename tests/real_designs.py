"""Takes other people's designs from RTL to a timing verdict, and times each netlist again by hand.

real_designs.py logikbench KIT [BLOCK...]
real_designs.py orfs FLOW_FOLDER PLATFORMS_FOLDER [KIT/DESIGN...]
"""

import gzip
import importlib
import inspect
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml
from harness import Server
from harness.tools import program

ORFS_KITS = ["nangate45", "sky130hd", "gf180", "ihp-sg13g2", "asap7"]
ORFS_DESIGNS = ["gcd", "aes", "ibex", "jpeg", "riscv32i", "ethmac"]
# LogikBench brings no constraints.
ANY_BLOCK_SDC = """
create_clock -name ports -period 20
foreach port [all_inputs] {
    set name [get_full_name $port]
    if {[regexp -nocase {^\\w*(clk|clock|sck)(_[a-z]+_i|_i)?$} $name]} {
        create_clock -name $name -period 20 $port
    } else {
        set_input_delay 1 -clock ports $port
    }
}
set_output_delay 1 -clock ports [all_outputs]
"""


def logikbench_blocks():
    blocks = importlib.import_module("logikbench.benchmarks.blocks")
    return sorted(entry.name for entry in Path(blocks.__path__[0]).glob("[a-z]*"))


def logikbench_params(name, folder):
    module = importlib.import_module(f"logikbench.benchmarks.blocks.{name}.{name}")
    classes = inspect.getmembers(module, inspect.isclass)
    design = next(kind for _, kind in classes if kind.__module__ == module.__name__)()
    design.write_fileset(str(folder / "files.f"), fileset="rtl")
    (folder / "block.sdc").write_text(ANY_BLOCK_SDC)
    names = design.getkeys("fileset", "rtl", "param")
    return {
        "filelist": str(folder / "files.f"),
        "top": design.get_topmodule("rtl"),
        "parameters": {name: design.get_param(name, "rtl") for name in names},
        "sdc": str(folder / "block.sdc"),
    }


def orfs_params(flow, kit, design):
    """From the design's own config.mk."""
    names = "DESIGN_NAME SDC_FILE VERILOG_FILES VERILOG_INCLUDE_DIRS ADDITIONAL_LIBS".split()
    makefile = (
        f"DESIGN_HOME = {flow}/designs\nDESIGN_NICKNAME ?= {design}\n"
        f"PLATFORM = {kit}\nPLATFORM_DIR = {flow}/platforms/{kit}\n"
        f"LIB_DIR = {flow}/platforms/{kit}/lib/NLDM\n"
        f"include {flow}/designs/{kit}/{design}/config.mk\nall:;@:\n"
    ) + "".join(f"$(info $(strip $({name})))\n" for name in names)
    done = subprocess.run(["make", "-sf-"], input=makefile, capture_output=True, text=True)
    top, sdc, *lists = done.stdout.splitlines()
    keys = "design_path", "includes", "macro_libs"
    return {"top": top, "sdc": sdc, **{key: text.split() for key, text in zip(keys, lists)}}


def by_hand(kit, params, folder):
    """The worst slack and the worst corner's total, in ns, from a plain OpenSTA for each corner."""
    slacks = []
    for libraries in kit["libraries"].values():
        lines = []
        for number, library in enumerate(map(Path, libraries + params.get("macro_libs", []))):
            plain = folder / f"{number}.lib"
            data = library.read_bytes()
            plain.write_bytes(gzip.decompress(data) if library.suffix == ".gz" else data)
            lines.append(f"read_liberty {plain}")
        lines += [
            f"read_verilog {folder}/synthesized.v",
            f"link_design {params['top']}",
            f"source {params['sdc']}",
            'puts "slacks [sta::worst_slack_cmd max] [sta::total_negative_slack_cmd max]"',
        ]
        (folder / "by_hand.tcl").write_text("\n".join(lines) + "\n")
        timer = program("opensta")
        printed = subprocess.run(
            [timer, "-no_splash", "-no_init", "-exit", folder / "by_hand.tcl"],
            env={**os.environ, **kit.get("sdc_env", {})},
            capture_output=True,
            text=True,
        ).stdout
        (folder / "by_hand.log").write_text(printed)
        slacks.append([float(n) * 1e9 for n in re.search(r"slacks (\S+) (\S+)", printed).groups()])
        for plain in folder.glob("*.lib"):
            plain.unlink()
    return min(wns for wns, _ in slacks), min(tns for _, tns in slacks)


def run(server, kit, params, folder):
    """The manifest of the flow rtl_timing, with `seconds` and the slacks `by_hand`."""
    began = time.monotonic()
    arguments = json.dumps({**params, "pdk": kit})
    done = server.cli(
        "flow", "run", "rtl_timing", "--json", "--workdir", folder, "--params", arguments
    )
    manifest = json.loads(done.stdout or "{}") or {"status": "refused", "error": done.stderr}
    manifest["seconds"] = time.monotonic() - began
    if manifest.get("status") == "success" and manifest["metrics"]["wns"] is not None:
        description = yaml.safe_load(next((server.home / "pdks").glob(f"{kit}.*")).read_text())
        manifest["by_hand"] = by_hand(description, params, folder)
    return manifest


def agrees(manifest):
    ours = manifest["metrics"]["wns"], manifest["metrics"]["tns"]
    return all(abs(a - b) <= 1e-5 + 1e-4 * abs(b) for a, b in zip(ours, manifest["by_hand"]))


def row(name, manifest):
    if manifest.get("status") != "success":
        return f"{name:22} refused: {manifest.get('error')}"
    metrics = manifest["metrics"]
    same = "by_hand" not in manifest or agrees(manifest)
    return (
        f"{name:22} {manifest['verdict']:8} {metrics['cell_count']:7} cells  wns {metrics['wns']}  "
        f"tns {metrics['tns']}  {manifest['seconds']:.0f} s  "
        + ("as by hand" if same else f"BUT BY HAND {manifest['by_hand']}")
    )


def add_kit(server, path):
    """Leaves out a corner whose files this copy of the kit lacks."""
    for corners in [], ["--corner", "typical", "--corner", "slow"]:
        if not (done := server.cli("pdk", "add", path, *corners)).returncode:
            return
    raise AssertionError(done.stderr)


def main(suite, *words):
    root = Path(tempfile.mkdtemp(prefix="real-designs-"))
    print(f"The results are in {root}")
    with Server(root) as server:
        if suite == "logikbench":
            kits = [Path(words[0])]
            jobs = [f"{kits[0].name}/{block}" for block in words[1:] or logikbench_blocks()]
        else:
            flow, platforms = map(Path, words[:2])
            every = (f"{kit}/{design}" for design in ORFS_DESIGNS for kit in ORFS_KITS)
            jobs = words[2:] or [job for job in every if (flow / "designs" / job).exists()]
            kits = {platforms / job.split("/")[0] for job in jobs}
        for kit in kits:
            add_kit(server, kit)
        for job in jobs:
            kit, design = job.split("/")
            (folder := root / job).mkdir(parents=True)
            is_orfs = suite == "orfs"
            params = (
                orfs_params(flow, kit, design) if is_orfs else logikbench_params(design, folder)
            )
            manifest = run(server, kit, params, folder)
            (folder / "manifest.json").write_text(json.dumps(manifest, indent=1))
            print(row(job, manifest), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
