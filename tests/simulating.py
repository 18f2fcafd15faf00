"""Runs RTL and its netlist in Icarus, on the same random inputs.

The design is `t`, with the ports clk, rst, a, b and y."""

import subprocess

from open_tools import LIBERTY

BENCH = """
`timescale 1ns/1ps
module bench;
  reg clk = 0, rst = 0;
  reg [{top}:0] a = 0, b = 0;
  wire [{top}:0] y;
  integer cycle, seed = 1;
  t dut(.clk(clk), .rst(rst), .a(a), .b(b), .y(y));
  initial for (cycle = 0; cycle < 200; cycle = cycle + 1) begin
    #100 a = $random(seed) >> 8;
    #100 b = $random(seed) >> 8;
    #100 rst = cycle < 2 || cycle % 61 == 0;
    #100 if (cycle > 1) $display("y %b", y);
    clk = 1;
    #100 if (cycle > 1) $display("y %b", y);
    clk = 0;
  end
endmodule
"""


def outputs(design, width, *more):
    bench, program = design.with_name("bench.v"), design.with_suffix(".vvp")
    bench.write_text(BENCH.format(top=width - 1))
    command = ["iverilog", "-g2012", "-s", "bench", "-o", program, bench, design, *more]
    subprocess.run(command, check=True, capture_output=True)
    lines = subprocess.run(
        ["vvp", "-n", program], check=True, capture_output=True, text=True, timeout=20
    )
    return [line[2:] for line in lines.stdout.splitlines() if line.startswith("y ")]


def differences(rtl, netlist, width=4):
    """The samples in which the RTL gives 0, 1 or z and the netlist does not. An x asks nothing."""
    expected, found = outputs(rtl, width), outputs(netlist, width, LIBERTY.with_suffix(".v"))
    assert len(expected) == len(found) > 0
    return [
        (sample, wanted, given)
        for sample, (wanted, given) in enumerate(zip(expected, found))
        if any(bit != "x" and bit != other for bit, other in zip(wanted, given))
    ]
