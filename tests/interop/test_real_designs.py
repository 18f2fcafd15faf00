"""A quick sample of other people's designs, on real libraries, against OpenSTA by hand."""

import pytest
from harness import ROOT
from open_tools import has_slang
from real_designs import add_kit, agrees, logikbench_params, run

PDKS = ROOT.parent / "shared/pdks"
SOC = ROOT / "tests/fixtures/cases/soc"
pytestmark = pytest.mark.skipif(not PDKS.exists(), reason="the real libraries are not here")


@pytest.fixture(scope="module")
def server(shared_server):
    for kit in "sky130hd", "nangate45", "gf180":
        add_kit(shared_server, PDKS / kit)
    return shared_server


@pytest.mark.parametrize(
    "kit, block", [("sky130hd", "codec8b10b"), ("sky130hd", "umiregs"), ("gf180", "serv")]
)
def test_a_block_reaches_the_verdict_of_the_timer(server, tmp_path, kit, block):
    manifest = run(server, kit, logikbench_params(block, tmp_path), tmp_path)
    assert manifest["status"] == "success", manifest["error"]
    assert manifest["verdict"] in ("pass", "fail") and agrees(manifest)
    netlist = (tmp_path / "synthesized.v").read_text()
    assert not [word for word in ("lpflow", "probe", "__dly", "__clk") if word in netlist]


def test_systemverilog_is_timed_or_the_message_names_a_yosys_that_reads_it(server, tmp_path):
    manifest = run(server, "sky130hd", logikbench_params("uart", tmp_path), tmp_path)
    if has_slang():
        assert manifest["verdict"] == "pass" and agrees(manifest)
    else:
        assert "uart.sv:" in manifest["error"] and "conda-forge" in manifest["error"]


def test_a_design_with_a_macro_a_clock_gate_and_a_divider(server, tmp_path):
    params = {"design_path": [str(SOC / "soc.v")], "top": "soc", "sdc": str(SOC / "soc.sdc")}
    params["macro_libs"] = [str(PDKS / "nangate45/fakeram45_64x32.lib")]
    manifest = run(server, "nangate45", params, tmp_path)
    assert manifest["status"] == "success", manifest["error"]
    assert agrees(manifest) and len(manifest["covered"]["sta_report"]["corners"]) == 3
