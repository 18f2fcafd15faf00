"""The tools of block_signoff run one after another, with no hacoo."""

import json
import re
import shutil
import subprocess
import sys

from harness import BUILD, ROOT, program

TECH = "/usr/share/qflow/tech/osu018"
LIBERTY, LEF = f"{TECH}/osu018_stdcells.lib", f"{TECH}/osu018_stdcells.lef"
PDK = {
    "name": "osu018",
    "default_corner": "typical",
    "libraries": {"typical": [LIBERTY]},
    "lef": [LEF],
    "verilog": [f"{TECH}/osu018_stdcells.v"],
    "decks": {"magic": f"{TECH}/osu018.magicrc"},
    "supply": {
        **{"voltage": 1.8, "power": "vdd", "ground": "gnd", "via_ohm": 6},
        "max_ma_per_um": {"default": 1.0, "metal6": 1.6},
        "max_ma_per_cut": {"default": 0.28, "via5": 0.7},
    },
    "cells": {"fill": ["FILL"]},
}
MAGIC = """lef read {lef}
def read {layout}
load {top}; select top cell; expand
drc on; drc check; drc catchup
puts "violations [drc list count total]"
extract all
ext2spice hierarchy on; ext2spice format ngspice; ext2spice scale off; ext2spice renumber off
ext2spice cthresh infinite; ext2spice rthresh infinite; ext2spice blackbox on; ext2spice global off
ext2spice -o layout.spice
gds write layout.gds
quit -noprompt
"""
KLAYOUT = """import pya
view = pya.LayoutView()
view.load_layout("layout.gds", 0)
layout, found = view.cellview(0).layout(), 0
for layer, rule in (49, 300), (51, 300), (62, 300), (31, 300), (33, 300), (37, 500):
    metal = pya.Region(layout.top_cell().begin_shapes_rec(layout.layer(layer, 0))).merged()
    found += metal.width_check(rule).count() + metal.space_check(rule).count()
print("violations", found)
view.max_hier(); view.zoom_fit(); view.save_image("layout.png", 900, 700)
"""
STA = """read_liberty {liberty}
read_verilog {netlist}
link_design {top}
create_clock -name clk -period {period} [get_ports clk]
set inputs [delete_from_list [all_inputs] [get_ports clk]]
set_input_delay 0 -clock clk $inputs
set_output_delay 0 -clock clk [all_outputs]
read_spef {spef}
set csv [open power.csv w]
foreach cell [get_cells *] {{
    set watts [lindex [sta::instance_power $cell [sta::cmd_corner]] 3]
    puts $csv "[string map {{\\\\ {{}}}} [get_full_name $cell]],$watts"
}}
close $csv
report_power -digits 6
set_propagated_clock clk
set_input_delay {latest} -clock clk $inputs
set_output_delay -{earliest} -clock clk [all_outputs]
set_false_path -hold -from $inputs
puts "setup [worst_slack -max] hold [worst_slack -min]"
"""
# For the four analyses, whose decks only their adapters' scripts can write.
SCRIPT_HOST = """import importlib, json, os, sys
folder, pdk, calls = sys.argv[1], json.loads(sys.argv[2]), json.loads(sys.argv[3])
sys.path[:0] = [folder, folder + "/../lib"]
import serve
serve.pdk, serve.progress = lambda name: pdk, print
script = vars(importlib.import_module(os.path.basename(folder)))
print("\\n" + json.dumps([script[method](call) for method, call in calls], default=str))
"""


def run(folder, *command, **options):
    done = subprocess.run(
        command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stderr or done.stdout[-2000:]
    return done.stdout


def number_after(words, text):
    return float(re.findall(rf"{words}\s+(-?[\d.]+(?:e[-+]?\d+)?)", text)[-1])


def synthesize(folder, design, top):
    steps = f"synth -flatten -top {top}; dfflibmap -liberty {LIBERTY}; abc -liberty {LIBERTY}"
    run(folder, program("yosys"), "-p", f"{steps}; write_verilog -noattr synthesis.v", design)


def count_cells(folder, netlist):
    steps = f"read_verilog {netlist}; hierarchy -auto-top; tee -o stat.json stat -json"
    steps += f"; stat -liberty {LIBERTY}"
    log = run(folder, program("yosys"), "-p", steps)
    (module,) = json.loads((folder / "stat.json").read_text())["modules"].values()
    return {
        "cells": module["num_cells"],
        "area": number_after("Chip area.*:", log),
    }


def place_and_route(folder, netlist, top):
    shutil.copy(netlist, folder / f"{top}.v")
    run(folder, "qflow", "synthesize", "place", "route", "backanno", "-T", "osu018", top)


def time_and_power(folder, netlist, spef, top, period, earliest=0, latest=0):
    (folder / "sta.tcl").write_text(STA.format(liberty=LIBERTY, **locals()))
    log = run(folder, program("opensta"), "-no_splash", "-no_init", "-exit", "sta.tcl")
    assert "Warning" not in log and "Error" not in log, log
    return {
        "setup_wns_ns": number_after("setup", log),
        "hold_wns_ns": number_after("hold", log),
        "power_w": number_after(r"Total(?: +\S+){3}", log),
    }


def verify(folder, layout, netlist, top):
    (folder / "pv.tcl").write_text(MAGIC.format(lef=LEF, **locals()))
    (folder / "pv.py").write_text(KLAYOUT)
    drc = run(
        folder, "magic", "-dnull", "-noconsole", "-rcfile", f"{TECH}/osu018.magicrc", "pv.tcl"
    )
    steps = f"read_liberty -lib {LIBERTY}; read_verilog {netlist}; write_blif -gates -top {top}"
    run(folder, program("yosys"), "-p", f"{steps} -impltf source.blif")
    blif = (folder / "source.blif").read_text().replace("$true", "vdd").replace("$false", "gnd")
    (folder / "source.blif").write_text(blif)
    cells = ["-i", "-p", "vdd", "-g", "gnd", "-l", f"{TECH}/osu018_stdcells.sp"]
    source = run(folder, "/usr/lib/qflow/bin/blif2BSpice", *cells, "source.blif")
    (folder / "source.spc").write_text(source)
    circuits = [f"layout.spice {top}", f"source.spc {top}", f"{TECH}/osu018_setup.tcl"]
    lvs = run(folder, "netgen-lvs", "-batch", "lvs", *circuits, "lvs.rpt", "-blackbox")
    return {
        "drc_violations": number_after("violations", drc),
        "gds_violations": number_after("violations", run(folder, "klayout", "-b", "-r", "pv.py")),
        "lvs_errors": int("Result: Circuits match uniquely." not in lvs),
    }


class Analyses:
    """The server only tells the methods' defaults, before anything is timed."""

    def __init__(self, rpc):
        self.defaults = {
            (tool, method["name"]): {
                name: schema["default"]
                for name, schema in method["params"].items()
                if schema.get("default") is not None
            }
            for tool in ("dft", "irem", "thermal", "sipi")
            for method in rpc("api_list_method", tool=tool)
        }

    def __call__(self, folder, tool, **calls):
        filled = [
            [f"api_{name}", {**self.defaults[tool, f"api_{name}"], **arguments}]
            for name, arguments in calls.items()
        ]
        env = {
            "PATH": "/usr/bin:/bin",
            "HACOO_BINARY": shutil.which(
                {"dft": "iverilog", "thermal": "ccx"}.get(tool, "ngspice")
            ),
            "HOME": str(folder),
            "HACOO_STATE": str(folder),
            "HACOO_DESIGN": str(BUILD / "hacoo-design"),
        }
        host = [sys.executable, "-B", "-c", SCRIPT_HOST, ROOT / "adapters" / tool]
        log = run(folder, *host, json.dumps(PDK), json.dumps(filled), env=env)
        return dict(zip(calls, json.loads(log.splitlines()[-1])))

    def scan(self, folder, netlist, top):
        done = self(
            folder,
            "dft",
            read_liberty={"pdk": "osu018"},
            load_design={"path": str(netlist), "top": top},
            insert_scan={},
            write_netlist={"path": "scan.v"},
            run_atpg={},
        )
        return {
            "scanned_registers": done["insert_scan"]["scanned_registers"],
            "coverage": done["run_atpg"]["coverage"],
        }

    def estimate(self, folder, layout):
        """After time_and_power(), which writes each cell's power."""
        die = {"def_file": str(layout), "power_map": "power.csv"}
        rail = self(folder, "irem", load_design=die, run_ir_analysis={}, run_em_analysis={})
        heat = self(folder, "thermal", load_design=die, run_thermal_analysis={})
        noise = self(
            folder, "sipi", load_design={"def_file": str(layout)}, run_crosstalk_analysis={}
        )
        return {
            "ir_drop_v": rail["run_ir_analysis"]["worst_ir_drop_v"],
            "em_ratio": rail["run_em_analysis"]["worst_em_ratio"],
            "peak_c": heat["run_thermal_analysis"]["peak_temperature_c"],
            "noise_v": noise["run_crosstalk_analysis"]["worst_noise_v"],
        }
