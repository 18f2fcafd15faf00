"""The truth about a fault, from Icarus, OpenSTA, Magic and Netgen with no hacoo between."""

import re
import subprocess
from dataclasses import dataclass

from signoff_by_hand import LEF, TECH

CYCLES = 400
TESTBENCH = """`timescale 1ns/10ps
module tb;
  reg clk = 0; integer seed = 1, cycle;
  {declarations}
  {top} dut ({connections});
  initial begin
    for (cycle = 0; cycle < {cycles}; cycle = cycle + 1) begin
      #5 {stimulus}
      #5 $display("%b", {{{outputs}}}); clk = 1;
      #5 $display("%b", {{{outputs}}}); clk = 0;
    end
    $finish;
  end
endmodule
"""
STIMULI = {
    "nreset": "cycle > 1 && $random(seed) % 16 != 0",
    "clear": "cycle < 2 || $random(seed) % 32 == 0",
}
STA = """read_liberty {liberty}
read_verilog netlist.v
link_design {top}
read_sdc design.sdc
read_spef design.spef
puts "worst [worst_slack -max] [worst_slack -min]"
foreach side {{max min}} {{
    foreach start [concat [all_inputs] [all_registers -clock_pins]] {{
        foreach end [find_timing_paths -from $start -path_delay $side -group_count 999] {{
            set pin [[$end vertex] pin]
            puts "path $side,[get_full_name $start],[get_full_name $pin] [$end slack]"
        }}
    }}
}}
report_check_types -max_transition -min_pulse_width -all_violators
"""
MAGIC = """lef read {lef}
def read layout.def
load {top}; select top cell; expand; box grow c 100um
drc on; drc check; drc catchup
puts "rules broken: [llength [drc listall why]]"
extract unique; extract all
ext2spice hierarchy on; ext2spice format ngspice; ext2spice scale off; ext2spice renumber off
ext2spice cthresh infinite; ext2spice rthresh infinite; ext2spice blackbox on; ext2spice global off
ext2spice subcircuit top on; ext2spice -o layout.spice
quit -noprompt
"""


def run(design, files, *command):
    """What the tool printed, or None if it failed."""
    for name, text in files.items():
        (design.folder / name).write_text(text)
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(command, cwd=design.folder, text=True, **streams)
    return None if done.returncode else done.stdout


def synthesize(design, buffer, ties):
    liberty = design.libraries["typ"]
    script = f"""read_liberty -lib {liberty}; read_verilog rtl.v; synth -flatten -top {design.top}
        dfflibmap -liberty {liberty}; abc -liberty {liberty}; {f"hilomap {ties}" if ties else ""}
        splitnets; opt_clean -purge; rename -hide w:* x:* %d; insbuf -buf {buffer}
        write_verilog -noattr synthesized.v"""
    assert run(design, {"rtl.v": design.rtl, "script.ys": script}, "yosys", "script.ys")
    return (design.folder / "synthesized.v").read_text()


def simulate(design, verilog):
    """The outputs before and after each clock edge, or None if it cannot be simulated."""
    ports = {name: port for name, port in design.ports.items() if name != "clk"}
    inputs = [name for name, (direction, _) in ports.items() if direction == "input"]
    bench = TESTBENCH.format(
        top=design.top,
        cycles=CYCLES,
        declarations=" ".join(
            f"{'reg' if name in inputs else 'wire'} [{width - 1}:0] {name};"
            for name, (_, width) in ports.items()
        ),
        connections=", ".join(f".{name}({name})" for name in design.ports),
        stimulus=" ".join(f"{name} = {STIMULI.get(name, '$random(seed)')};" for name in inputs),
        outputs=", ".join(name for name in ports if name not in inputs),
    )
    files = {"tb.v": bench, "dut.v": verilog}
    cells = ["-l", f"{TECH}/osu018_stdcells.v"]
    compiled = run(design, files, "iverilog", "-s", "tb", "-o", "tb.vvp", *files, *cells)
    # A loop of gates may never settle.
    simulator = "prlimit", "--cpu=1", "--core=0", "vvp", "-n", "tb.vvp"
    return None if compiled is None else run(design, {}, *simulator)


def behaves_differently(clean, trace):
    """Whether an output is not what it is known to be without the fault."""
    return not trace or any(was in "01" and was != now for was, now in zip(clean, trace))


@dataclass
class Timing:
    setup: float
    violated: bool  # or the tool complained
    slacks: dict  # by side, startpoint and endpoint

    def is_harmed(self, clean):
        """It fails, or a path that was timed no longer is."""
        return self.violated or not clean.slacks.keys() <= self.slacks.keys()

    def flatters(self, clean):
        return any(
            path.startswith("max") and slack > clean.slacks.get(path, slack) + 1e-13
            for path, slack in self.slacks.items()
        )


def time(design, sdc=None, spef=None):
    """Each corner by itself."""
    files = {"netlist.v": design.netlist, "design.sdc": sdc or design.sdc}
    files["design.spef"] = spef or design.spef
    corners = []
    for liberty in design.libraries.values():
        files["sta.tcl"] = STA.format(liberty=liberty, top=design.top)
        log = run(design, files, "sta", "-no_splash", "-no_init", "-exit", "sta.tcl") or "Error"
        worst = re.search(r"(?m)^worst (\S+) (\S+)", log)
        setup, hold = map(float, worst.groups()) if worst else (0, 0)
        complains = re.search(r"VIOLATED|Error|Warning: (?!\S+\.lib)", log)
        slacks = {path: float(slack) for path, slack in re.findall(r"(?m)^path (\S+) (\S+)", log)}
        corners.append(Timing(setup, min(setup, hold) < 0 or bool(complains), slacks))
    return corners


def extract(design, layout):
    """Whether Magic objects to a layout, and its circuit."""
    files = {"layout.def": layout, "pv.tcl": MAGIC.format(lef=LEF, top=design.top)}
    options = "-dnull", "-noconsole", "-rcfile", f"{TECH}/osu018.magicrc"
    log = run(design, files, "magic", *options, "pv.tcl")
    objects = "rules broken: 0" not in log or "(Error)" in log
    return objects, (design.folder / "layout.spice").read_text()


def circuits_differ(design, clean, spice):
    files = {"clean.spice": clean, "other.spice": spice}
    circuits = [f"{name} {design.top}" for name in files]
    options = f"{TECH}/osu018_setup.tcl", "lvs.rpt", "-blackbox"
    log = run(design, files, "netgen-lvs", "-batch", "lvs", *circuits, *options)
    report = (design.folder / "lvs.rpt").read_text()
    return "Result: Circuits match uniquely." not in log or bool(
        re.search(r"Mismatch|no matching pin|Top level cell failed", report)
    )
