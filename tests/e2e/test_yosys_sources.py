"""RTL as users have it reaches Yosys unchanged, and what they type stays data."""

import re

import pytest
from open_tools import AWKWARD_FOLDER, LIBERTY, has_slang, kill_tool, spawn

REGISTER = (
    '`include "width.vh"\n'
    "module top(input clk, input [`WIDTH-1:0] d, output reg [`WIDTH-1:0] q);\n"
    "  always @(posedge clk) q <= d;\n"
    "endmodule\n"
)


@pytest.fixture
def yosys(shared_server, tmp_path):
    return spawn(shared_server.owner, "yosys", tmp_path)


def write(path, text, windows=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(("\ufeff" + text.replace("\n", "\r\n") if windows else text).encode())


def registers(yosys, **load):
    yosys("api_load_design", top="top", **load)
    return yosys("api_run_synthesis", effort="low")["registers"]


@pytest.mark.parametrize("windows", [False, True])
def test_awkward_paths_and_windows_files(shared_server, tmp_path, windows):
    folder = tmp_path / AWKWARD_FOLDER
    write(folder / "top[1].v", REGISTER, windows)
    write(folder / "top1.v", "what top[1].v would match as a pattern")
    write(folder / "头 文件/width.vh", "`define WIDTH 3 // 宽度\n", windows)
    write(folder / "cells [1].lib", LIBERTY.read_text(), windows)
    yosys = shared_server.owner.spawn("yosys", workdir=folder)
    yosys("api_read_liberty", path="cells [1].lib")
    assert registers(yosys, path="top[1].v", includes=["头 文件"]) == 3
    yosys("api_write_netlist", path="out [2]/网表 $a.v")
    assert yosys("api_check_equivalence", path="out [2]/网表 $a.v")["verdict"] == "pass"


@pytest.mark.parametrize("windows", [False, True])
def test_a_syntax_error_has_file_and_line_and_loses_nothing(yosys, tmp_path, windows):
    write(tmp_path / "width.vh", "`define WIDTH 2\n")
    write(tmp_path / "good.v", REGISTER)
    write(tmp_path / AWKWARD_FOLDER / "bad.v", "module top;\nwire a;\nwire = ;\nendmodule", windows)
    assert registers(yosys, path="good.v") == 2
    before = yosys("api_report_qor")
    error = yosys.refusal("api_load_design", path=f"{AWKWARD_FOLDER}/bad.v", top="top")
    assert re.search(re.escape(f"{AWKWARD_FOLDER}/bad.v:3") + ".*syntax error", error.message)
    assert yosys("api_report_qor") == before


@pytest.mark.parametrize("name, cause", [("rtl.f", "give it as filelist"), ("top.VHD", "is VHDL")])
def test_a_source_of_another_kind_is_named_as_such(yosys, tmp_path, name, cause):
    write(tmp_path / name, "top.v\n")
    assert cause in yosys.refusal("api_load_design", path=name, top="top").message


def test_file_lists(yosys, tmp_path):
    write(tmp_path / "ip/rtl dir/top.v", REGISTER)
    write(tmp_path / "ip/inc/width.vh", "`define WIDTH (`A + `B)\n")
    write(tmp_path / "ip/ip.f", '+incdir+inc # the headers\n"rtl dir/top.v"\n', windows=True)
    write(tmp_path / "lists/macros.f", "/* two\nlines */ +define+A=1+B=3\n")
    write(tmp_path / "lists/all.f", "// all\n-f lists/macros.f\n-F ip/ip.f\n-F ip/ip.f\n", True)
    assert registers(yosys, filelist="lists/all.f") == 4
    assert registers(yosys, filelist="lists/all.f", defines={"B": 5}) == 6
    # Macros of an earlier load are gone.
    error = yosys.refusal("api_load_design", top="top", filelist="ip/ip.f")
    assert "`A" in error.message


@pytest.mark.parametrize(
    "text, cause",
    [
        ("\n\nmissing.v", "a.f:3: missing.v does not exist"),
        ("-f a.f", "includes itself"),
        ("\n-p", "a.f:2: the option -p"),
        ("-f", "needs a path"),
        ("// nothing", "no source file"),
    ],
)
def test_bad_file_lists(yosys, tmp_path, text, cause):
    write(tmp_path / "a.f", text)
    assert cause in yosys.refusal("api_load_design", filelist="a.f", top="top").message


def test_systemverilog_and_parameters(yosys, tmp_path):
    write(
        tmp_path / "top.sv",
        'module top #(parameter N = 1, MODE = "narrow", MASK = 0) (input clk, input [15:0] d,\n'
        "    output logic [15:0] q);\n"
        '  localparam W = (N < 0 ? 2 : 1) + (MODE == "wide; a" ? 4 : 0) + (MASK == 255 ? 8 : 0);\n'
        "  always_ff @(posedge clk) q <= d[W-1:0];\n"
        "endmodule\n",
    )
    parameters = {"N": -3, "MODE": "wide; a", "MASK": "8'hff"}
    assert registers(yosys, path="top.sv", parameters=parameters) == 14
    assert yosys("api_report_qor")["top"] == "top"
    error = yosys.refusal("api_load_design", path="top.sv", top="top", parameters={"TYPO": 1})
    assert "TYPO" in error.message


def test_arguments_stay_data(yosys, tmp_path):
    write(tmp_path / "a.v; exec -- touch y", "module top(input a, output b); not (b, a); endmodule")
    good = {"path": "a.v; exec -- touch y", "top": "top"}
    for top in ("x; exec touch y", "top; exec -- touch y", "top\n!touch y", "-auto-top", "other"):
        assert top in yosys.refusal("api_load_design", **{**good, "top": top}).message
    for key in ("defines", "parameters"):
        assert (
            "identifier" in yosys.refusal("api_load_design", **good, **{key: {"a; b": 1}}).message
        )
    yosys("api_load_design", **good, defines={"A": "1; exec -- touch y"})
    yosys("api_run_synthesis")
    yosys("api_write_netlist", path="-x.v; exec -- touch y")
    assert "INVX1" in (tmp_path / "-x.v; exec -- touch y").read_text()
    assert not (tmp_path / "y").exists()


def test_sources_cannot_call_c_functions(yosys, tmp_path):
    write(
        tmp_path / "top.sv",
        'module top(output [31:0] y);\nimport "DPI-C" function integer abs(integer);\n'
        "assign y = abs(-1);\nendmodule\n",
    )
    assert "DPI function" in yosys.refusal("api_load_design", path="top.sv", top="top").message


def test_a_replay_reads_the_memory_image_that_was_loaded(yosys, tmp_path):
    write(tmp_path / "image.hex", "1\n2\n")
    write(tmp_path / "rom.vh", 'reg [1:0] rom[0:1];\ninitial $readmemh("image.hex", rom);\n')
    write(
        tmp_path / "top.v",
        'module top(input a, output [1:0] y);\n`include "rom.vh"\nassign y = rom[a];\nendmodule\n',
    )
    yosys("api_load_design", path="top.v", top="top")
    write(tmp_path / "image.hex", "3\n0\n")
    kill_tool(yosys)
    yosys("api_eval", script="yosys write_verilog -noattr out.v")
    assert "rom[0] = 2'h1" in (tmp_path / "out.v").read_text()


REAL_SYSTEMVERILOG = """
package shapes;
  typedef struct packed { logic [1:0][2:0] lanes; logic valid; } beat_t;
endpackage
interface link; shapes::beat_t beat; modport in(input beat); modport out(output beat); endinterface
module source(link.out port, input [6:0] d); assign port.beat = d; endmodule
module top import shapes::*; #(parameter int N = 1) (input clk, input [6:0] d, output beat_t q);
  `include "keep.svh"
  link bus();
  source u(bus, d);
  always_ff @(posedge clk) begin
    q <= '0;
    foreach (q.lanes[i]) if (i < N && `KEEP) q.lanes[i] <= bus.beat.lanes[i];
  end
  assert property (@(posedge clk) d[0] |=> ##2 !q.valid);
endmodule
"""


def test_real_systemverilog_is_read_or_the_message_says_what_reads_it(yosys, tmp_path):
    write(tmp_path / AWKWARD_FOLDER / "a,b.sv", REAL_SYSTEMVERILOG, windows=True)
    write(tmp_path / "in, c*/keep.svh", "`define KEEP `ON\n")
    load = {"path": f"{AWKWARD_FOLDER}/a,b.sv", "includes": ["in, c*"], "defines": {"ON": 1}}
    if not has_slang():
        message = yosys.refusal("api_load_design", top="top", **load).message
        assert re.search(r"a,b.sv:\d", message) and "conda-forge" in message
        assert "settings.converter" in message
        return
    assert registers(yosys, **load, parameters={"N": 2}) == 6
    assert yosys("api_check_equivalence")["verdict"] == "pass"
    write(tmp_path / "in, c*/keep.svh", "\nwire = ;\n")
    assert "keep.svh:2" in yosys.refusal("api_load_design", top="top", **load).message


def test_a_converter_reads_what_yosys_cannot(make_server, tmp_path):
    write(
        tmp_path / "convert.sh", 'for last; do :; done\nsed "s/^novel//; s/W/${1#-DW=}/g" "$last"'
    )
    write(tmp_path / "top.sv", "novel module top(input c, input [W:1] d, output reg [W:1] q);\n")
    with (tmp_path / "top.sv").open("a") as source:
        source.write("always @(posedge c) q <= d;\nendmodule\n")
    settings = {"converter": ["sh", str(tmp_path / "convert.sh")]}
    server = make_server({"tools": {"yosys": {"settings": settings}}}).start()
    assert registers(spawn(server.owner, "yosys", tmp_path), path="top.sv", defines={"W": 5}) == 5
