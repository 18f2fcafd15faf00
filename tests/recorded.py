"""A testbench for any design: random inputs, and each cycle's outputs as Icarus gave them.

It knows nothing of what the design is for. It serves to time mutation, and to compare hacoo's
simulation of a design with Icarus's.
"""

import json
import re
import subprocess

from harness.tools import program

CLOCK = re.compile(r"(?i)\w*(clk|clock)(_i|_in)?")
RESET = re.compile(r"(?i)\w*?(n?)(rst|reset)(_?n?)(_?i|_in)?")

TESTBENCH = """`timescale 1ns/1ps
module tb;
  reg clock = 0, reset = 1;
  reg [{last_input}:0] inputs = 0;
  wire [{last_output}:0] outputs;
  reg [{last_output}:0] expected [0:{cycles}-1];
  reg [31:0] state = 1;
  integer cycle, i, file = 0;
  {top} dut ({connections});
  task roll;
    begin state = state ^ state << 13; state = state ^ state >> 17; state = state ^ state << 5; end
  endtask
  initial begin
    if ($test$plusargs("record")) file = $fopen("{expected}", "w");
    else $readmemb("{expected}", expected);
    for (cycle = 0; cycle < {cycles}; cycle = cycle + 1) begin
      roll;
      reset = cycle % 1000 < 4;
      if (state[0])
        for (i = 0; i < {last_input}; i = i + 32) begin roll; inputs = {{inputs, state}}; end
      #4 if (file != 0) $fdisplay(file, "%b", outputs);
      else if ((outputs ^ expected[cycle]) !== (expected[cycle] ^ expected[cycle]))
        $fatal(1, "cycle %0d: %b, and not %b", cycle, outputs, expected[cycle]);
      #1 clock = 1;
      #5 clock = 0;
    end
    $finish;
  end
endmodule
"""


def ports_of(workspace, rtl, top, reader="read_verilog -sv -lib"):
    script = f"{reader} {' '.join(rtl)}; hierarchy -top {top}; blackbox *; write_json"
    done = subprocess.run(
        [program("yosys"), "-q", "-p", script], cwd=workspace, capture_output=True, check=True
    )
    return json.loads(done.stdout)["modules"][top]["ports"]


def write_testbench(workspace, top, ports, cycles):
    """Gives its path in the workspace. Run there with +record, it writes what it will expect."""
    used, connections = {"input": 0, "output": 0}, []
    for name, port in ports.items():
        direction, width = port["direction"], len(port["bits"])
        reset = RESET.fullmatch(name)
        if direction == "input" and width == 1 and CLOCK.fullmatch(name):
            signal = "clock"
        elif direction == "input" and width == 1 and reset:
            signal = "!reset" if "n" in (reset[1] + reset[3]).lower() else "reset"
        else:
            signal = f"{direction}s[{used[direction]} +: {width}]"
            used[direction] += width
        connections.append(f".{name}({signal})")
    path = workspace / "unity_test/tests/tb.v"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        TESTBENCH.format(
            top=top,
            cycles=cycles,
            connections=", ".join(connections),
            last_input=used["input"] | 31,
            last_output=used["output"] - 1,
            expected="unity_test/tests/expected.txt",
        )
    )
    return str(path.relative_to(workspace))


def run_plainly(workspace, sources, *plusargs):
    """Compiles and runs with Icarus, as one would with no hacoo."""
    built = workspace / "plain.vvp"
    for command in (
        ["iverilog", "-g2012", "-s", "tb", "-o", built, *sources],
        ["vvp", "-N", built, *plusargs],
    ):
        subprocess.run(command, cwd=workspace, capture_output=True, check=True)
    built.unlink()
