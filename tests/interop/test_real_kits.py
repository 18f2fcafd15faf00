"""Published libraries, where ../shared/pdks has them."""

import re

import pytest
from harness import ROOT
from open_tools import synthesize

KITS = ROOT.parent / "shared/pdks"
UNFIT = re.compile("lpflow|probe|dly|clk|spare", re.I)
RTL = """module top (input clk, rst_n, input [7:0] a, output reg [7:0] sum, output [1:0] ties);
    always @(posedge clk or negedge rst_n) if (!rst_n) sum <= 8'h35; else sum <= sum + a;
    assign ties = 2'b01;
endmodule
"""

pytestmark = pytest.mark.skipif(not KITS.is_dir(), reason="../shared/pdks is absent")


@pytest.mark.parametrize(
    "name, corners, lef_files",
    [
        ("nangate45", {"typical", "slow", "fast"}, 2),
        ("sky130hd", {"typical"}, 2),
        ("gf180", {"typical", "slow"}, 0),
        ("ihp-sg13g2", {"typical", "slow", "fast"}, 2),
    ],
)
def test_a_kit_is_added_mapped_to_and_scanned(shared_server, tmp_path, name, corners, lef_files):
    pdk = shared_server.cli_json("pdk", "add", KITS / name)
    assert (pdk["libraries"].keys(), len(pdk["lef"])) == (corners, lef_files)
    assert all(pdk["cells"][kind] for kind in ("tie_high", "tie_low", "clock_gate", "fill"))

    (tmp_path / "top.v").write_text(RTL)
    yosys, dft = (shared_server.owner.spawn(tool, workdir=tmp_path) for tool in ("yosys", "dft"))
    for tool in yosys, dft:
        tool("api_read_liberty", pdk=name)
    assert synthesize(yosys, "top.v", "top")["registers"] == 8
    assert yosys("api_check_equivalence")["verdict"] == "pass"

    dft("api_load_design", path="netlist.v", top="top")
    assert dft("api_insert_scan")["scanned_registers"] == 8
    dft("api_write_netlist", path="scanned.v")
    types = re.findall(r"(?m)^  (\w+) \S+ +\(", (tmp_path / "scanned.v").read_text())
    assert {*pdk["cells"]["tie_high"], *pdk["cells"]["tie_low"]} < set(types)
    assert not [cell for cell in types if UNFIT.search(cell)]
    assert sum(bool(re.search(r"(?i)(^|_)sdf", cell)) for cell in types) == 8
