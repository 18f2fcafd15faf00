"""Real qflow, on netlists that its own scripts could not take."""

import re

import pytest
from open_tools import AWKWARD_FOLDER, spawn

ODD = """\ufeff// Names that tcsh, Tcl, BLIF and SPICE would each misread.\r
module odd (input clk, input [0:1] a, output y, z, w);
  wire \\n`touch/x`;$1 , N, n, joined;
  (* keep *) NAND2X1 \\u[3].x;"y (.A(a[0]), .B(a[1]), .Y(\\n`touch/x`;$1 ));
  INVX1 U1 (.A(\\n`touch/x`;$1 ), .Y(N));
  INVX1 u1 (.A(N), .Y(n));
  DFFPOSX1 \\u/r_reg[0] (.CLK(clk), .D(joined), .Q(y));
  assign joined = n;
  assign z = 1'b1;
  assign w = y;
endmodule
"""


@pytest.fixture
def qflow(shared_server, tmp_path):
    (tmp_path / AWKWARD_FOLDER).mkdir()
    instance = shared_server.owner.spawn("qflow", workdir=tmp_path / AWKWARD_FOLDER)
    instance.workdir = tmp_path / AWKWARD_FOLDER
    return instance


def test_odd_names_are_routed_and_every_net_gets_parasitics(shared_server, qflow):
    folder, owner = qflow.workdir, shared_server.owner
    (folder / "odd.v").write_text(ODD)
    assert qflow("api_load_design", netlist="odd.v", top="odd")["cell_count"] == 6
    assert "place first" in qflow.refusal("api_run_apr", stage="route").message
    placing = qflow.start("api_run_apr", stage="place", utilization=0.5)
    assert shared_server.owner.finish(placing)["status"] == "done"
    assert "graywolf" in shared_server.owner("api_task_log", task_id=placing)["text"].lower()
    assert "route first" in qflow.refusal("api_check_drc").message
    assert qflow("api_run_apr", stage="route")["verdict"] == "pass"
    for kind in "def", "netlist", "spef":
        qflow(f"api_write_{kind}", path=f"routed.{kind}")

    sta = spawn(owner, "opensta", folder)
    sta("api_load_design", path="routed.netlist", top="odd")
    sta("api_set_clock", period_ns=5)
    ideal = sta("api_report_timing")["wns"]
    assert sta("api_read_spef", path="routed.spef")["annotated_nets"] == 9
    timed = sta("api_report_timing", to="u/r_reg[0]/D")
    assert sta("api_report_timing")["wns"] < ideal and timed["paths"]

    magic = owner.spawn("magic", workdir=folder)
    magic("api_load_design", path="routed.def")
    assert magic("api_run_drc")["verdict"] == "pass"
    magic("api_extract", path="routed.spice")
    assert magic("api_extract", path="caps.spice", capacitance=True)["capacitors"] > 0
    files = {"layout": "routed.spice", "source": "routed.netlist", "top": "odd"}
    assert owner.spawn("netgen", workdir=folder)("api_run_lvs", **files)["clean"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("INVX1 U1", "sub U1", "no cell of the PDK"),
        (".A(N)", ".Q(N)", "no pin of INVX1"),
        (".A(N)", ".A(nowhere)", "nothing drives the pin A of u1"),
        (".Y(n)", ".Y(N)", "more than one driver"),
        ("assign w = y;", "", "nothing drives the output w"),
        ("assign w = y;", "assign w = y & z;", r"odd.v:10: expected ';', but found '&'"),
        ("1'b1", "1'bx", "nothing drives the output z"),
        ("endmodule", "", "cut short"),
        ("input clk", "inout clk", "inout port clk"),
        ("input clk", "input \\c;k ", "needs a plain name"),
        ("module odd", "module other", "no module named odd"),
    ],
)
def test_a_netlist_that_cannot_be_routed_is_refused(qflow, old, new, message):
    (qflow.workdir / "odd.v").write_text(ODD.replace(old, new))
    assert re.search(message, qflow.refusal("api_load_design", netlist="odd.v", top="odd").message)


def test_top_is_a_plain_name(qflow):
    (qflow.workdir / "odd.v").write_text(ODD)
    for top in "x; touch y", "`id`", "odd\n", "-T":
        assert qflow.refusal("api_load_design", netlist="odd.v", top=top).code == "ARGUMENT_ERROR"
