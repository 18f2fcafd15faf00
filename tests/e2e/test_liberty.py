"""Libraries that Yosys cannot read, or misreads, by itself."""

import gzip
import re
import subprocess

import pytest
from harness import ROOT, Instance
from open_tools import LIBERTY, kill_tool, synthesize

AWKWARD = ROOT / "tests/fixtures/libraries/awkward.lib"

EVERY_KIND = """module top (input clk, rn, en, input [1:0] a, output reg one, zero, plain, held,
            output [1:0] ties, output floats);
    always @(posedge clk or negedge rn) if (!rn) {one, zero} <= 2'b10; else {one, zero} <= a;
    always @(posedge clk) plain <= a[0] & a[1];
    always @* if (en) held = a[0];
    assign ties = 2'b10;
    assign floats = en ? a[1] : 1'bz;
endmodule
"""
BENCH = """module bench;
    reg clk = 0, rn = 1, en = 1; reg [1:0] a = 0; wire [6:0] out; integer seed = 1;
    top chip (.clk(clk), .rn(rn), .en(en), .a(a), .one(out[0]), .zero(out[1]), .plain(out[2]),
              .held(out[3]), .ties(out[5:4]), .floats(out[6]));
    initial repeat (100) begin
        #1 a = $random(seed); #1 clk = 1; #1 clk = 0; #1 {rn, en} = $random(seed);
        #1 $display("%b", out);
    end
endmodule
"""


@pytest.fixture
def yosys(shared_server, tmp_path):
    return shared_server.owner.spawn("yosys", workdir=tmp_path, inputs=[AWKWARD.parent])


def simulate(folder, *sources):
    (folder / "bench.v").write_text(BENCH)
    subprocess.run(["iverilog", "-s", "bench", "bench.v", *sources], cwd=folder, check=True)
    return subprocess.check_output(["vvp", "a.out"], cwd=folder, text=True).split()


def test_cells_with_inverted_or_several_outputs_are_wired_rightly(yosys, tmp_path):
    (tmp_path / "top.v").write_text(EVERY_KIND)
    yosys("api_read_liberty", path=str(AWKWARD))
    types = synthesize(yosys, "top.v", "top")["cell_types"]
    assert types.keys() - {"CLKBUF"} == {"INV", "NAND2", "TIES", "TINV", "DFFQN", "LATCHQN"}
    expected = simulate(tmp_path, "top.v")
    assert len(set(expected)) > 10
    assert simulate(tmp_path, "netlist.v", AWKWARD.with_suffix(".v")) == expected


def test_a_library_without_delays_can_be_mapped_to(yosys, tmp_path):
    untimed = re.sub(r"(?s)timing \(\) \{.*?\n      \}|; capacitance : 2", "", AWKWARD.read_text())
    assert "cell_rise" not in untimed
    (tmp_path / "untimed.lib").write_text(untimed)
    (tmp_path / "top.v").write_text(EVERY_KIND.replace("1'bz", "0"))
    yosys("api_read_liberty", path="untimed.lib")
    yosys("api_load_design", path="top.v", top="top")
    assert yosys("api_run_synthesis", effort="high")["cell_types"]["NAND2"] > 0
    assert yosys("api_check_equivalence")["verdict"] == "pass"


def test_a_flip_flop_that_inverts_its_data_keeps_the_reset_value(yosys, tmp_path):
    text = LIBERTY.read_text()
    at = text.index("cell (DFFSR)")
    inverting = text[:at] + text[at:].replace('next_state : "D"', 'next_state : "!D"', 1)
    (tmp_path / "cells.lib").write_text(inverting)
    (tmp_path / "top.v").write_text(
        next((ROOT / "tests/fixtures/cases/inverting-flop").glob("*.v")).read_text()
    )
    yosys("api_read_liberty", path="cells.lib")
    synthesize(yosys, "top.v", "t")
    assert yosys("api_check_equivalence")["verdict"] == "pass"
    (tmp_path / "bench.v").write_text(
        """module INVX1 (input A, output Y); assign Y = ~A; endmodule
        module DFFSR (input CLK, D, R, S, output reg Q);
            always @(posedge CLK or negedge R or negedge S) Q <= !R ? 0 : !S ? 1 : ~D;
        endmodule
        module bench; reg clk = 0, rn = 1; t chip (.clk(clk), .rn(rn), .d(1'b0), .q(q));
            initial begin #1 rn = 0; #1 $write(q); rn = 1; #1 clk = 1; #1 $write(q); end
        endmodule"""
    )
    subprocess.run(["iverilog", "bench.v", "netlist.v"], cwd=tmp_path, check=True)
    assert subprocess.check_output(["vvp", "a.out"], cwd=tmp_path) == b"10"


@pytest.mark.parametrize("test_enable, verdict", [("t", "pass"), ("1'b0", "fail")])
def test_the_proof_knows_clock_gates_and_banks(yosys, tmp_path, test_enable, verdict):
    ports = "module top (input clk, e, t, input [1:0] d, output [1:0] q);"
    (tmp_path / "top.v").write_text(
        f"{ports} reg open; reg [1:0] r; assign q = r; always @* if (!clk) open = e | t;"
        "wire gated = clk & open; always @(posedge gated) r <= d; endmodule"
    )
    (tmp_path / "gates.v").write_text(
        f"{ports} wire gated; GATE g (.CK(clk), .E(e), .TE({test_enable}), .GCK(gated));"
        "DFF2 r (.CK(gated), .D0(d[0]), .D1(d[1]), .Q0(q[0]), .Q1(q[1])); endmodule"
    )
    yosys("api_read_liberty", path=str(AWKWARD))
    yosys("api_load_design", path="top.v", top="top")
    assert yosys("api_check_equivalence", path="gates.v")["verdict"] == verdict


def test_registers_need_a_flip_flop(yosys, tmp_path):
    (tmp_path / "top.v").write_text(EVERY_KIND)
    yosys("api_read_liberty", path=str(AWKWARD))
    yosys("api_load_design", path="top.v", top="top")
    assert "no plain flip-flop" in yosys.refusal("api_run_synthesis", dont_use=["DFFQ?"]).message


def test_a_macro_keeps_its_buses(yosys, tmp_path):
    (tmp_path / "top.v").write_text(
        "module top (input [3:0] a, output [3:0] y); ROM rom (.ADDRESS(~a), .DATA(y)); endmodule"
    )
    yosys("api_read_liberty", path=str(AWKWARD))
    result = synthesize(yosys, "top.v", "top")
    assert (result["cell_types"], result["cell_area"]) == ({"INV": 4, "ROM": 1}, 108)


def test_included_and_gzipped_files_are_read_once(yosys, tmp_path):
    head, cells = AWKWARD.read_text().split("\n\n", 1)
    (tmp_path / "kit").mkdir()
    (tmp_path / "kit/cells.inc").write_text(cells.rstrip()[:-1], newline="\r\n")
    whole = f"\ufeff{head}\ninclude_file (cells.inc);\n}}"
    (tmp_path / "kit/a.lib.gz").write_bytes(gzip.compress(whole.encode()))
    (tmp_path / "top.v").write_text(EVERY_KIND)
    count = yosys("api_read_liberty", path="kit/a.lib.gz")["cells"]
    kill_tool(yosys)
    assert yosys("api_read_liberty", path=str(AWKWARD))["cells"] == count == 14
    (tmp_path / "kit/cells.inc").unlink()
    assert synthesize(yosys, "top.v", "top")["registers"] == 3


def test_a_bad_file_is_named_with_its_cause(yosys, tmp_path):
    (tmp_path / "cut.lib.gz").write_bytes(gzip.compress(AWKWARD.read_bytes())[:300])
    (tmp_path / "loop.lib").write_text("library (l) { include_file (loop.inc); }")
    (tmp_path / "loop.inc").write_text("\ninclude_file (loop.inc);")
    for name, cause in [
        ("cut.lib.gz", "cut.lib.gz: the gzip file is cut short"),
        ("loop.lib", "loop.inc:2: too many files are included"),
    ]:
        assert cause in yosys.refusal("api_read_liberty", path=name).message


def test_a_register_that_is_stored_inverted_is_proven(yosys, tmp_path):
    (tmp_path / "no_set.lib").write_text(
        AWKWARD.read_text().replace('; clear : "!SET_N"', "").replace(", SET_N", "")
    )
    (tmp_path / "top.v").write_text(rtl := EVERY_KIND.replace("1'bz", "0"))
    yosys("api_read_liberty", path="no_set.lib")
    synthesize(yosys, "top.v", "top")
    assert yosys("api_check_equivalence")["verdict"] == "pass"
    (tmp_path / "top.v").write_text(rtl.replace("<= 2'b10", "<= 2'b00"))
    yosys("api_load_design", path="top.v", top="top")
    assert yosys("api_check_equivalence", path="netlist.v")["verdict"] == "fail"


def test_a_device_reads_libraries_too(device):
    asked = device.ask("api_spawn_instance", tool="yosys", place=device.place)
    yosys = Instance(device.client, device.approved(asked))
    assert yosys("api_read_liberty", pdk="osu018")["cells"] == 32
