"""One fault in a netlist never passes, and the proof shows it wherever simulation does.

PLANTED_FAULTS='COUNT SEED' plants that many of each kind in each design."""

import os
import random
import re
import subprocess
from pathlib import Path

import pytest
from harness import ROOT
from open_tools import spawn, synthesize
from proving import CELL_MODELS, assert_replays
from real_designs import logikbench_params
from sabotaging.faults import edit, swap_inputs

COUNT, SEED = map(int, os.environ.get("PLANTED_FAULTS", "2 1").split())
FAULTS = {
    "wrong gate": edit(r"^  (NAND|NOR|XOR|XNOR|AND|OR)2X\d", "  NAND2X1", "  NOR2X1", "  XOR2X1"),
    "swapped pin": edit(r"(?s)^  (AOI|OAI|MUX)\w+ \S+ +\(\n.*?\n  \);\n", swap_inputs),
    "dropped inverter": edit(r"^  INVX\d", "  BUFX2"),
    "changed reset": edit(
        r"\.R\((.*)\),\n( *)\.S\((.*)\)|\.([A-D])\((rst|nreset|rst_n)\)",
        lambda m, _: f".{m[4]}(1'b1)" if m[4] else f".R({m[3]}),\n{m[2]}.S({m[1]})",
        lambda m, _: f".{m[4]}(1'b0)" if m[4] else f".R(1'b1),\n{m[2]}.S(1'b1)",
    ),
}
BENCH = """`timescale 1ns/1ps
module bench; reg clk = 0; integer cycle, seed = 1; {declarations}
  {top} dut({connections});
  initial for (cycle = 0; cycle < 150; cycle = cycle + 1) begin
    #50 {stimulus}
    #50 if (cycle > 3) $display("%b", {{{outputs}}});
    clk = 1; #50 clk = 0;
  end
endmodule"""
RESETTING = "(cycle < 4 || cycle == 90)"
STIMULI = {"rst": RESETTING, "nreset": f"!{RESETTING}", "rst_n": f"!{RESETTING}", "scan_enable": 0}


def simulate(netlist, top):
    """The outputs in each cycle, on the same random inputs every time."""
    found = re.findall(r"(?m)^ *(input|output) (?:\[(\d+):0\] )?(\w+);", netlist.read_text())
    ports = [port for port in found if port[2] != "clk"]
    inputs = {name: int(high or 0) // 32 + 1 for kind, high, name in ports if kind == "input"}
    bench = BENCH.format(
        top=top,
        declarations=" ".join(
            f"{'reg' if name in inputs else 'wire'} [{high or 0}:0] {name};"
            for _, high, name in ports
        ),
        connections=", ".join(f".{name}({name})" for *_, name in found),
        stimulus=" ".join(
            f"{name} = {STIMULI.get(name, '{' + ', '.join(['$random(seed)'] * words) + '}')};"
            for name, words in inputs.items()
        ),
        outputs=", ".join(n for *_, n in ports if n not in inputs and not n.startswith("scan_")),
    )
    netlist.with_name("bench.v").write_text(bench)
    command = ["iverilog", "-s", "bench", "bench.v", netlist, CELL_MODELS]
    subprocess.run(command, cwd=netlist.parent, check=True, capture_output=True)
    return subprocess.check_output(["vvp", "-n", "a.out"], cwd=netlist.parent, text=True)


def sources_of(design, folder):
    if design.endswith(".v"):
        return [ROOT / "examples" / design], design.rpartition("/")[2][:-2]
    params = logikbench_params(design, folder)
    return re.findall(r"(?m)^/.*", (folder / "files.f").read_text()), params["top"]


@pytest.mark.parametrize(
    "design, has_scan",
    [("uart/uart.v", True), ("fifo/fifo.v", False), ("codec8b10b", False)],
)
def test_a_planted_fault_never_passes(shared_server, tmp_path, design, has_scan):
    sources, top = sources_of(design, tmp_path)
    (tmp_path / "all.v").write_text("".join(Path(source).read_text() for source in sources))
    yosys = spawn(shared_server.owner, "yosys", tmp_path)
    synthesize(yosys, "all.v", top)
    if has_scan:
        dft = spawn(shared_server.owner, "dft", tmp_path)
        dft("api_load_design", path="netlist.v", top=top)
        dft("api_insert_scan")
        dft("api_write_netlist", path="netlist.v")
    assert yosys("api_check_equivalence", path="netlist.v")["verdict"] == "pass"
    netlist, faulty = (tmp_path / "netlist.v").read_text(), tmp_path / "faulty.v"
    clean, seen = simulate(tmp_path / "netlist.v", top), set()
    for kind, plant in FAULTS.items():
        for number in range(COUNT):
            faulty.write_text(plant(netlist, random.Random(f"{SEED} {kind} {number}")))
            proof = yosys("api_check_equivalence", path="faulty.v")
            shows = any(a in "01" and a != b for a, b in zip(clean, simulate(faulty, top)))
            print(kind, number, shows, proof["reason"])
            if shows or proof["verdict"] == "fail":
                assert_replays(proof, tmp_path, [tmp_path / "all.v"], faulty)
                assert proof["unproven"]
                seen.add(kind)
    assert len(seen) >= 3
