"""Synthesis to constraints: the least area that meets them, proved, and the same after a crash."""

import re

import pytest
from open_tools import DESIGNS, KITS, by_hand, clock_sdc, kill_tool, spawn, synthesize

SUMS = DESIGNS / "sums.v"
FAST_NS = 2.2


def loaded(server, folder):
    yosys = spawn(server.owner, "yosys", folder)
    yosys("api_load_design", path=str(SUMS), top="sums")
    return yosys


@pytest.fixture(scope="module")
def fast(shared_server, tmp_path_factory):
    """An instance that has met a short period, its result, and the netlist."""
    folder = tmp_path_factory.mktemp("fast")
    yosys = loaded(shared_server, folder)
    (folder / "fast.sdc").write_text(
        clock_sdc(FAST_NS).replace("delete_from", "remove_from").replace("_list", "_collection")
    )
    result = yosys("api_run_synthesis", sdc="fast.sdc")
    yosys("api_write_netlist", path="fast.v")
    return yosys, result, folder / "fast.v"


def test_it_meets_a_period_that_plain_synthesis_misses(shared_server, tmp_path, fast):
    _, result, netlist = fast
    wns = by_hand(netlist, "sums", clock_sdc(FAST_NS))[0]
    assert wns >= 0 and wns == pytest.approx(result["wns"], abs=1e-4)
    assert "\\first_reg[3] " in netlist.read_text()
    met = [each for each in result["candidates"] if each["wns"] >= 0]
    assert [each["area"] for each in met if each["chosen"]] == [result["area"]]
    assert result["area"] == min(each["area"] for each in met)
    synthesize(spawn(shared_server.owner, "yosys", tmp_path), SUMS, "sums")
    assert by_hand(tmp_path / "netlist.v", "sums", clock_sdc(FAST_NS))[0] < 0
    assert not re.search(r"BUF.*\n.*\n *\.Y\(results", (tmp_path / "netlist.v").read_text())


def test_a_longer_period_takes_less_area(shared_server, tmp_path, fast):
    yosys = loaded(shared_server, tmp_path)
    slow = yosys("api_run_synthesis", period_ns=20)
    assert slow["wns"] >= 0 and slow["area"] < 0.9 * fast[1]["area"]
    assert yosys("api_check_equivalence")["verdict"] == "pass"


def test_another_instance_proves_it_by_the_hints_beside_it(shared_server, fast):
    netlist = fast[2]
    other = loaded(shared_server, netlist.parent)
    assert other("api_check_equivalence", path=netlist.name)["verdict"] == "pass"


def test_a_replay_gives_the_same_netlist(fast):
    yosys, _, netlist = fast
    netlist.with_name("fast.sdc").unlink()
    kill_tool(yosys)
    yosys("api_write_netlist", path="again.v")
    assert netlist.with_name("again.v").read_text() == netlist.read_text()


def test_constraints_run_as_restricted_as_in_the_timer(shared_server, tmp_path):
    (tmp_path / "bad.sdc").write_text("\nexec touch made\n")
    yosys = loaded(shared_server, tmp_path)
    assert (
        "bad.sdc:2: exec is not allowed"
        in yosys.refusal("api_run_synthesis", sdc="bad.sdc").message
    )
    assert "only one" in yosys.refusal("api_run_synthesis", sdc="bad.sdc", period_ns=1).message
    assert "no clock gate" in yosys.refusal("api_run_synthesis", clock_gating=True).message
    assert not (tmp_path / "made").exists()


def test_only_constraints_need_a_timer(make_server, tmp_path):
    yosys = loaded(make_server(HACOO_OPENSTA_BIN=tmp_path / "absent").start(), tmp_path)
    assert "needs OpenSTA" in yosys.refusal("api_run_synthesis", period_ns=5).message
    assert yosys("api_run_synthesis")["registers"] == 44


@pytest.mark.skipif(not KITS.exists(), reason="the real libraries are not here")
def test_registers_with_one_enable_share_a_clock_gate(shared_server, tmp_path):
    yosys = shared_server.owner.spawn("yosys", workdir=tmp_path, inputs=[DESIGNS, KITS])
    yosys("api_read_liberty", path=str(KITS / "nangate45/nangate45_typ.lib.gz"))
    yosys("api_load_design", path=str(SUMS), top="sums")
    gated = yosys("api_run_synthesis", period_ns=5, clock_gating=True)
    assert gated["cell_types"]["CLKGATE_X1"] == 1 and gated["wns"] >= 0
    assert yosys("api_check_equivalence")["verdict"] == "pass"
