"""Constraints that were written for the RTL find their pins in the netlist."""

import re

import pytest
from open_tools import spawn

RTL = """
module counter #(parameter W = 2) (input clk, input [W-1:0] d, output [W-1:0] o);
  reg [W+3:4] value;
  always @(posedge clk) value <= value + d;
  assign o = value;
endmodule
module sync(input clk, input d, output o);
  reg [0:1] stage;
  always @(posedge clk) stage <= {stage[1], d};
  assign o = stage[0];
endmodule
module middle(input clk, input [2:0] d, output [2:0] o, output [1:0] p);
  counter #(3) u_count(clk, d, o);
  genvar i;
  generate for (i = 0; i < 2; i = i + 1) begin : lane
    sync u_sync(clk, d[0], p[i]);
  end endgenerate
endmodule
module top(input clk, output [2:0] o, input [2:0] d, output [1:0] p, q, output m);
  middle u_mid(clk, d, o, p);
  counter u_other(clk, d[1:0], q);
  reg store[0:1];
  always @(posedge clk) store[d[2]] <= d[0];
  assign m = store[o[0]];
endmodule
"""
# Two registers that always hold the same value.
TWINS = "u_mid/lane[0].u_sync/stage_reg[1]/D u_mid/lane[1].u_sync/stage_reg[1]/D"
CLOCK = """
create_clock -name clk -period 5 [get_ports clk]
set_input_delay 0.5 -clock clk [get_ports d*]
set_output_delay 0 -clock clk [all_outputs]
"""


@pytest.fixture(params=["top.v", "top.sv"])
def yosys(request, shared_server, tmp_path):
    (tmp_path / request.param).write_text(RTL)
    yosys = spawn(shared_server.owner, "yosys", tmp_path)
    yosys("api_load_design", path=request.param, top="top")
    return yosys


def netlist_of(yosys, folder, **options):
    result = yosys("api_run_synthesis", **options)
    yosys("api_write_netlist", path="netlist.v")
    assert yosys("api_check_equivalence", path="netlist.v")["verdict"] == "pass"
    text = (folder / "netlist.v").read_text()
    return result, text, set(re.findall(r"^module (\w+)", text, re.M))


def test_registers_have_their_paths_and_the_indexes_of_the_rtl(yosys, tmp_path):
    _, text, modules = netlist_of(yosys, tmp_path)
    assert modules == {"top"} and "module top(clk, o, d, p, q, m);" in text
    registers = set(re.findall(r"DFFPOSX1 \\(\S+)", text))
    assert registers >= {f"u_mid/u_count/value_reg[{bit}]" for bit in (4, 5, 6)}
    assert registers >= {"u_other/value_reg[4]", "store_reg[0]", "store_reg[1]"}
    first_stage = re.search(r"DFFPOSX1 \\(\S+)\s+\([^;]*\.D\(d\[0\]\)", text)[1]
    assert re.fullmatch(r"u_mid/lane\[[01]\]\.u_sync/stage_reg\[1\]", first_stage)


def test_without_flattening_every_module_is_kept(yosys, tmp_path):
    result, text, modules = netlist_of(yosys, tmp_path, flatten=False)
    assert modules >= {"top", "middle", "counter", "counter_1", "sync"}
    assert "$" not in text
    assert (result["registers"], result["unmapped_cells"]) == (11, 0)
    assert result["cell_area"] == yosys("api_report_qor")["cell_area"] > 0


@pytest.mark.parametrize(
    "exception, kept",
    [
        ("-through [get_pins u_mid/u_count/o[1]]", {"middle", "counter"}),
        ("-through [get_pins [set block u_mid; list $block/p*]]", {"middle"}),
        ("-to [get_pins u_mid/u_count/value_reg[6]/D]", set()),
        (f"-to [get_pins {{{TWINS}}}]", set()),
    ],
)
def test_what_an_sdc_names_is_in_the_netlist(shared_server, yosys, tmp_path, exception, kept):
    (tmp_path / "paths.sdc").write_text(f"set_false_path {exception}\n")
    (tmp_path / "all of it.sdc").write_text(f"{CLOCK}source paths.sdc\n")
    modules = netlist_of(yosys, tmp_path, sdc="all of it.sdc")[2]
    assert modules >= {"top", *kept} and (kept or modules == {"top"})
    sta = spawn(shared_server.owner, "opensta", tmp_path)
    sta("api_load_design", path="netlist.v", top="top")
    assert sta("api_read_sdc", path="all of it.sdc")["constraints"]["false_paths"] == 1
    assert sta("api_report_timing")["verdict"] == "pass"
