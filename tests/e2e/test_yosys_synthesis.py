"""Mapping gives a netlist that a timer reads, and only a proof gives a pass."""

import re
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from harness import ROOT, alive, descendants, until
from open_tools import DESIGNS, LIBERTY, spawn, synthesize


@pytest.fixture
def yosys(shared_server, tmp_path):
    return spawn(shared_server.owner, "yosys", tmp_path)


@pytest.fixture(scope="module")
def awkward(shared_server, tmp_path_factory):
    """An instance that has synthesized the awkward design, its result, and the netlist."""
    folder = tmp_path_factory.mktemp("awkward")
    yosys = spawn(shared_server.owner, "yosys", folder)
    return yosys, synthesize(yosys, DESIGNS / "awkward.v", "awkward"), folder / "netlist.v"


def test_the_netlist_has_only_library_cells(awkward):
    yosys, result, netlist = awkward
    assert not re.search(r"assign |always |\$", netlist.read_text())
    assert "\\count_reg[3] " in netlist.read_text()
    assert (result["registers"], result["latches"], result["unmapped_cells"]) == (23, 1, 0)
    assert "1 latches" in result["warnings"][0]
    script = f"read_liberty -lib {LIBERTY}; read_verilog {netlist}; stat -liberty {LIBERTY}"
    stat = subprocess.run(["yosys", "-p", script], capture_output=True, text=True).stdout
    qor = yosys("api_report_qor")
    assert qor["cell_count"] == int(re.search(r"Number of cells: +(\d+)", stat)[1])
    assert qor["cell_area"] == float(re.search(r"Chip area .*: ([\d.]+)", stat)[1])


def test_the_synthesized_design_is_proven(awkward):
    assert awkward[0]("api_check_equivalence")["verdict"] == "pass"


@pytest.mark.parametrize(
    "pattern, fault, verdict",
    [
        ("NAND2X1", "NOR2X1", "fail"),
        ("DFFNEGX1", "DFFPOSX1", "fail"),
        (r"\.R\(rst_n\)", ".R(1'b1)", "fail"),
        (r"\.A\(1'b0\)", ".A(floating)", "fail"),
        ("NAND2X1", "MYSTERY", "unknown"),
        ("endmodule", "FILL filler (); endmodule", "pass"),
        ("endmodule", "INVX1 rival (.A(gate), .Y(through)); endmodule", "unknown"),
    ],
)
def test_only_a_right_netlist_passes(awkward, pattern, fault, verdict):
    yosys, _, netlist = awkward
    text, count = re.subn(pattern, fault, netlist.read_text(), count=1)
    assert count
    netlist.with_name("faulty.v").write_text(text)
    assert yosys("api_check_equivalence", path="faulty.v")["verdict"] == verdict


def test_an_unreadable_netlist_leaves_the_design(awkward):
    yosys, result, netlist = awkward
    netlist.with_name("cut.v").write_text(netlist.read_text()[:-200])
    assert "cut.v:" in yosys.refusal("api_check_equivalence", path="cut.v").message
    assert yosys("api_report_qor")["cell_count"] == result["cell_count"]


def test_a_multiplier_is_proven(yosys, tmp_path):
    (tmp_path / "mac.v").write_text((ROOT / "bench/whatif_design.v").read_text())
    synthesize(yosys, "mac.v", "mac_lane")
    assert yosys("api_check_equivalence", timeout_sec=60)["verdict"] == "pass"


def test_more_effort_gives_a_faster_netlist(shared_server, yosys, tmp_path):
    sta = spawn(shared_server.owner, "opensta", tmp_path)
    (tmp_path / "cpu.v").write_text((ROOT / "examples/cpu/cpu.v").read_text())
    yosys("api_load_design", path="cpu.v", top="cpu")
    assert yosys("api_report_qor")["cell_area"] is None
    assert "api_run_synthesis" in yosys.refusal("api_write_netlist", path="n.v").message
    slacks = []
    for effort in ("low", "high"):
        yosys("api_run_synthesis", effort=effort)
        yosys("api_write_netlist", path="n.v")
        sta("api_load_design", path="n.v", top="cpu")
        sta("api_set_clock", period_ns=3)
        slacks.append(sta("api_report_timing")["wns"])
    assert 0 < slacks[0] < slacks[1]


def test_a_wide_fanout_is_buffered_and_a_constant_needs_no_constraint(
    shared_server, yosys, tmp_path
):
    (tmp_path / "top.v").write_text(
        "module top(input clk, s, input [199:0] a, output [199:0] y, output zero); reg r;\n"
        "always @(posedge clk) r <= s; assign y = a ^ {200{r}}; assign zero = 0; endmodule"
    )
    synthesize(yosys, "top.v", "top")
    sta = spawn(shared_server.owner, "opensta", tmp_path)
    sta("api_load_design", path="netlist.v", top="top")
    sta("api_set_clock", period_ns=2)
    report = sta("api_report_timing", detail=True)
    assert report["verdict"] == "pass"
    assert max(stage["fanout"] for stage in report["paths"][0]["stages"]) <= 10


def test_ties_and_three_state_drivers_from_two_libraries(yosys, tmp_path):
    ties = "".join(
        f'cell ("TIE{n}") {{ area : 8; pin ("Y") {{ direction : "output"; function : "{n}"; }} }}\n'
        for n in (0, 1)
    )
    (tmp_path / "ties.lib").write_text(f'library ("ties") {{\n{ties}}}\n')
    (tmp_path / "top.v").write_text(
        "module top(input a, e, output y, output [1:0] k);\n"
        "assign y = e ? a : 1'bz;\nassign k = 2;\nendmodule\n"
    )
    assert yosys("api_read_liberty", path="ties.lib")["cells"] == 34
    types = synthesize(yosys, "top.v", "top")["cell_types"]
    assert [types[name] for name in ("TIE0", "TIE1", "TBUFX1", "INVX1")] == [1, 1, 1, 1]
    assert "1'" not in (tmp_path / "netlist.v").read_text()
    assert yosys("api_check_equivalence")["verdict"] == "pass"


def test_a_register_takes_a_name_that_is_free(yosys, tmp_path):
    (tmp_path / "top.v").write_text(
        "module top(input c, a, output y); reg y_reg; assign y = y_reg;\n"
        "always @(posedge c) y_reg <= a; endmodule"
    )
    synthesize(yosys, "top.v", "top")
    assert "DFFPOSX1 y_reg_reg " in (tmp_path / "netlist.v").read_text()


def test_doubtful_rtl_is_not_mapped_silently(yosys, tmp_path):
    def load(body):
        (tmp_path / "top.v").write_text(f"module top(input c, a, b, output y); {body} endmodule")
        yosys("api_load_design", path="top.v", top="top")

    load("reg r = 1; always @(posedge c) r <= a; assign y = r;")
    assert "Initial values" in yosys("api_run_synthesis")["warnings"][0]
    load("assign y = 1'bx;")
    assert "y is x" in yosys("api_run_synthesis")["warnings"][0]


def test_bad_libraries(yosys, tmp_path):
    (tmp_path / "cut.lib").write_text(LIBERTY.read_text()[:3000] + "} ) {")
    (tmp_path / "slow.lib").write_text(LIBERTY.read_text().replace("1.8", "1.6"))
    assert "cut.lib" in yosys.refusal("api_read_liberty", path="cut.lib").message
    assert "one corner" in yosys.refusal("api_read_liberty", path="slow.lib").message
    assert "osu018" in yosys.refusal("api_read_liberty", pdk="other").message
    assert "typical" in yosys.refusal("api_read_liberty", pdk="osu018", corner="slow").message
    assert yosys("api_read_liberty", pdk="osu018")["cells"] == 32


def test_a_cancelled_proof_leaves_no_prover(yosys, tmp_path):
    # No prover matches two different multipliers of this width in good time.
    module = "module top(input [15:0] a, b, output [31:0] y); assign y = {}; endmodule"
    (tmp_path / "rtl.v").write_text(module.format("a * b"))
    (tmp_path / "other.v").write_text(module.format("a[7:0] * b + (a[15:8] * b << 8)"))
    yosys("api_load_design", path="rtl.v", top="top")
    assert yosys("api_check_equivalence", path="other.v", timeout_sec=1)["verdict"] == "unknown"

    def provers(parent):
        found = []
        for pid in descendants(parent):
            with suppress(OSError):
                if b"yosys-abc\0" in Path(f"/proc/{pid}/cmdline").read_bytes():
                    found.append(pid)
        return found

    pid = yosys.record["pid"]
    task = yosys.start("api_check_equivalence", path="other.v")
    running = until(lambda: provers(pid))
    yosys.rpc("api_task_cancel", task_id=task)
    until(lambda: not any(map(alive, running)), 10)
    assert yosys("api_get_design_state")["design"]["top"] == "top"
