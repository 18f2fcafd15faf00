"""The netlist means what a simulator takes the RTL to mean, or hacoo says that it does not."""

import pytest
from harness import ROOT
from harness.clients import CallError
from open_tools import spawn, synthesize
from simulating import differences

CASES = ROOT / "tests/fixtures/cases"
READS_B = "function [3:0] f(input [3:0] x); f = x ^ b; endfunction"
PORTS = "input clk, rst, input [3:0] a, b, output [3:0] y"


@pytest.fixture
def yosys(shared_server, tmp_path):
    return spawn(shared_server.owner, "yosys", tmp_path)


@pytest.fixture(params=["t.v", "t.sv"])
def load(request, yosys, tmp_path):
    def load(text):
        (tmp_path / request.param).write_text(text)
        yosys("api_load_design", path=request.param, top="t")
        return tmp_path / request.param

    return load


def module(body, more=""):
    return f"module t({PORTS});\n{body}\nendmodule\n{more}\n"


def test_an_open_drain_keeps_its_driver(yosys, load):
    load((CASES / "open-drain/t.v").read_text())
    assert yosys("api_run_synthesis")["cell_types"]["TBUFX1"] == 1
    assert yosys("api_check_equivalence")["verdict"] == "pass"


@pytest.mark.parametrize(
    "body, drivers",
    [
        ("assign y = a[0] ? (a[1] ? b : 4'bz) : a[2] ? 4'bz : ~b;", 4),
        ("assign y = a[0] ? b : 1'bz;", 1),
        ("assign y = {b[3:1], 1'bz};", 1),
        ("reg [3:0] r; always @* case (a[1:0]) 0: r = b; 1: r = 4'b10zz; default: r = 4'bz; endcase"
         " assign y = r;", 4),
        ("reg [3:0] r; always @(posedge clk or posedge rst) if (rst) r <= 4'bz;"
         " else r <= a[0] ? b : 4'bz; assign y = r;", 4),
        ("wire w = a[0] ? b[0] : 1'bz; assign y = {4{w}};", 4),
        ("wire [3:0] w; assign w = a[0] ? b : 4'bz; assign w = a[0] ? 4'bz : a; assign y = ~w;", 0),
        ("assign y = 4'bz; assign y = a;", 0),
        ("pad p[3:0] (a[0], b, y);", 4),
    ],
)  # fmt: skip
@pytest.mark.parametrize("flatten", [True, False])
def test_z_stays_z(yosys, tmp_path, body, drivers, flatten):
    rtl = tmp_path / "t.v"
    rtl.write_text(module(body, "module pad(input e, d, output o); bufif1 (o, d, e); endmodule"))
    yosys("api_load_design", path="t.v", top="t")
    assert yosys("api_run_synthesis", flatten=flatten)["cell_types"].get("TBUFX1", 0) == drivers
    yosys("api_write_netlist", path="netlist.v")
    assert not differences(rtl, tmp_path / "netlist.v")


def test_a_misspelt_clock_is_an_error_with_its_line(yosys, load):
    path = load((CASES / "misspelt-clock/t.v").read_text())
    message = yosys.refusal("api_run_synthesis").message
    assert f"{path.name}:5: the net clck" in message and "nothing drives it" in message
    assert yosys("api_get_design_state")["synthesized"] is False


@pytest.mark.parametrize(
    "body, fault",
    [
        ("reg [3:0] never;\nassign y = a ^ never;", ":2: the net never["),
        ("assign y[2:0] = a;", ":1: the net y[3] is used"),
        ("and2 u(.p(a), .o(y));", "u.q"),
        ("assign y = a & b;\nassign y = a ^ b;", "conflicting drivers"),
        ("assign y = a[0] ? b : 4'bz;\nassign y = a;", "conflicting drivers"),
        ("assign y = a === 4'bzzzz;", ":2: an expression tests for x or z"),
    ],
)
def test_a_fault_that_reaches_the_hardware_is_an_error(yosys, load, body, fault):
    load(module(body, "module and2(input [3:0] p, q, output [3:0] o); assign o = p & q; endmodule"))
    assert fault in yosys.refusal("api_run_synthesis").message


@pytest.mark.parametrize(
    "body",
    [
        "wire [7:0] w; assign w[3:0] = a; reg [7:0] r; always @(posedge clk) r <= w + b;"
        " assign y = r[3:0];",
        "integer i; reg [3:0] r, s; always @* for (i = 0; i < 4; i = i + 1) r[i] = a[3 - i];"
        " always @(posedge clk) if (b[0] | rst) for (i = 0; i < 4; i = i + 1) s[i] <= r[i];"
        " assign y = s;",
        "reg [3:0] r; always @* case (a[1:0]) 2'bx0: r = 1; 2'b10: r = 2; default: r = b; endcase"
        " assign y = r;",
        "assign y = $signed(a[2:0]) ** 3;",
        f"{READS_B} assign y = f(a + b);",
        f"{READS_B} reg [3:0] r; always @(posedge clk) r <= f(a); assign y = r;",
        "reg [3:0] k = 5; assign y = a ^ k;",
        "reg [3:0] r; always @* case (a) 4'b1x00: r = 1; default: r = b; endcase assign y = r;",
        "reg [3:0] r; always @* begin r = b;\n(* full_case, parallel_case *) case (1'b1)"
        " a[0]: r = 1; a[1]: r = 2; endcase end assign y = r;",
        "reg [3:0] r; always @* begin r = b; (* parallel_case *) casez (a)"
        " 4'b1???: r = 1; 4'b?1??: r = 2; endcase end assign y = r;",
        "reg [3:0] r = 0; always @(posedge clk) r <= rst ? 0 : r + a; assign y = r;",
        "reg [3:0] r, s; always @(a or b) begin {r, s} = {a, b}; r = r + s; end assign y = r;",
        "parameter N = 3; reg [N:0] r; integer i; assign y = r; always @*"
        " for (i = 0; i <= N; i = i + 1) if (i == 0) r[i] = b[0]; else r[i] = r[i - 1] ^ a[i];",
        "reg [3:0] r; always @* begin if (rst) r = a; else r = b; r = r + 1; end assign y = r;",
        'assign y = a; always @(posedge clk) if (a === 4\'bx) $display("unknown");',
    ],
)
def test_what_only_looks_doubtful_is_mapped_and_proven(yosys, load, tmp_path, body):
    rtl = load(module(body))
    yosys("api_run_synthesis")
    yosys("api_write_netlist", path="netlist.v")
    assert yosys("api_check_equivalence")["verdict"] == "pass"
    assert not differences(rtl, tmp_path / "netlist.v")


@pytest.mark.parametrize(
    "body, reason",
    [
        ("reg [3:0] r = 9; always @(posedge clk) r <= r + a; assign y = r;", "no reset"),
        (f"{READS_B}\nassign y = f(a);", ":3: a function reads b"),
        (f"{READS_B} reg [3:0] r;\nalways @* r = f(a); assign y = r;", ":3: a function reads b"),
        ("reg [3:0] r = 9; always @(posedge clk) r <= r; assign y = r;", "no reset"),
        ("reg [3:0] r, p; always @(a, b) begin r = p ^ b; p = a; end assign y = r;", "reads p"),
        ("reg [3:0] r, p; always @(a, b) begin p <= a; r <= p ^ b; end assign y = r;", "reads p"),
        ("reg [3:0] r, p;\nalways @* begin r = p ^ b; p = a; end assign y = r;",
         ":3: the block reads p"),
        ("reg [3:0] r, p; always @* begin if (rst) p = b; r = p; p = a; end assign y = r;",
         "reads p"),
        ("reg [3:0] r, p; always @* begin p[0] = a; r = p; p[3:1] = b; end assign y = r;",
         "reads p"),
        ("parameter N = 3; reg [N:0] r; integer i; assign y = r; always @* begin r[N] = b[0];"
         " for (i = 0; i < N; i = i + 1) r[i] = r[i + 1] ^ a[i]; end", "reads r"),
        ("reg [3:0] r; always @(a[0], b) r = b & {4{a[1]}}; assign y = r;", "lacks a"),
        (f"{READS_B} assign y = f(a) + b;", "a function reads b"),
        ("reg [3:0] r;\nalways @(a) r = a & b; assign y = r;", ":3: the list of events lacks b"),
    ],
)  # fmt: skip
def test_rtl_that_only_a_simulator_runs_so_is_not_proven(yosys, load, body, reason):
    load(module(body))
    yosys("api_run_synthesis")
    proof = yosys("api_check_equivalence")
    assert proof["verdict"] == "unknown" and reason in proof["reason"]


@pytest.mark.parametrize("state, verdict", [("{a[0], !a[0]}", "pass"), ("a[1:0]", "fail")])
def test_full_case_saves_the_latch_and_the_proof_checks_the_claim(yosys, tmp_path, state, verdict):
    (tmp_path / "t.v").write_text(
        module(
            f"wire [1:0] s = {state}; reg [3:0] r; assign y = r;\n"
            "always @* case (s) // synopsys full_case\n1: r = b; 2: r = {2'b01, ~b[1:0]}; endcase"
        )
    )
    assert synthesize(yosys, "t.v", "t")["latches"] == 0
    assert yosys("api_check_equivalence")["verdict"] == verdict


@pytest.mark.parametrize("last, verdict", [("0", "pass"), ("3", "fail")])
def test_a_unique_case_with_a_missing_item_is_such_a_claim_too(yosys, tmp_path, last, verdict):
    (tmp_path / "t.sv").write_text(
        module(
            "logic [1:0] now, next; logic [3:0] r; assign y = r;\n"
            "always_ff @(posedge clk) now <= rst ? 0 : next;\n"
            "always @* unique case (now) 0: begin r = a; next = 1; end\n"
            f"1: begin r = b; next = 2; end 2: begin r = 7; next = {last}; end endcase"
        )
    )
    assert synthesize(yosys, "t.sv", "t")["latches"] == 0
    assert yosys("api_check_equivalence")["verdict"] == verdict


def test_an_open_drain_by_strength_is_not_driven_both_ways(yosys, tmp_path):
    (tmp_path / "t.v").write_text(module("assign (highz1, strong0) y = a;"))
    assert "t.v:2" in str(yosys.refusal("api_load_design", path="t.v", top="t"))


def test_a_library_cell_wins_over_its_model_and_inouts_are_proven(yosys, load):
    load(
        "module INVX8(input A, output Y); assign Y = ~A; endmodule\n"
        "module t(input a, inout read, written, output y); INVX8 u(.A(read), .Y(y));\n"
        "assign written = a & read; endmodule\n"
    )
    assert yosys("api_run_synthesis")["cell_types"]["INVX8"] == 1
    assert yosys("api_check_equivalence")["verdict"] == "pass"


def test_a_driver_that_is_switched_off_lets_a_flow_time_but_not_pass(shared_server, tmp_path):
    body = "wire [3:0] debug;\n`ifdef DEBUG\nassign debug = b;\n`endif\nassign y = rst ? debug : a;"
    (tmp_path / "t.v").write_text(module(body))
    params = {"design_path": [str(tmp_path / "t.v")], "top": "t", "clock_period_ns": 5}

    def run(template, **more):
        return shared_server.owner("api_flow_start", template=template, params={**params, **more})

    assert run("rtl_timing", defines={"DEBUG": 1})["verdict"] == "pass"
    for template in "rtl_timing", "timing_closure":
        manifest = run(template)
        assert (manifest["verdict"], manifest["metrics"]["wns"] > 0) == ("unknown", True)
        assert "t.v:2: the net debug" in str(manifest) and "unless DEBUG" in str(manifest)


def test_a_black_box_with_parameters_goes_by_its_name(yosys, load):
    box = '(* blackbox *) module pad #(parameter N = "") (input signed [3:0] a, output [3:0] y);'
    load(module('pad #(.N("north")) u (a, y);', box + " endmodule"))
    answer = str(yosys.request("api_run_synthesis"))
    assert "black box" in answer and "paramod" not in answer


def test_a_register_that_reads_a_floating_bus_gets_no_driver_and_no_pass(yosys, load):
    bus = "wire [3:0] w = rst ? b : 4'bz;"
    load(module(f"{bus} reg [3:0] r; always @(posedge clk) r <= w; assign y = r;"))
    result = yosys("api_run_synthesis")
    assert "TBUFX1" not in result["cell_types"] and "z at y" in result["warnings"][0]
    assert yosys("api_check_equivalence")["verdict"] == "unknown"


@pytest.mark.parametrize("address", ["$signed(a[2:0])", "k", "k + 3'sd0"])
def test_a_write_to_a_signed_address_is_not_proven(yosys, load, address):
    words = "reg [3:0] m[4:5]; wire signed [2:0] k = a; assign y = m[4 + b[0]];"
    synthesize(yosys, load(module(f"{words}\nalways @(posedge clk) m[{address}] <= b;")), "t")
    proof = yosys("api_check_equivalence")
    assert proof["verdict"] == "unknown" and ":3: the address is signed" in proof["reason"]


def prove(yosys, folder, text, **arguments):
    (folder / "t.sv").write_text(text)
    yosys("api_load_design", path="t.sv", top="t", **arguments)
    yosys("api_run_synthesis")
    return yosys("api_check_equivalence")


@pytest.mark.parametrize(
    "declaration, register",
    [
        ("bit [3:0] other, r;", "r"),
        ("int r;", "r"),
        ("`define SMALL byte\n`SMALL r;", "r"),
        ("typedef bit [3:0] nibble; nibble r;", "r"),
        ("typedef struct packed {bit [1:0] p, q;} pair; pair r;", "r"),
        ("bit [3:0] m[0:1];", "m[b[0]]"),
    ],
)
def test_a_two_state_register_needs_a_reset(yosys, tmp_path, declaration, register):
    step = f"{register} <= {register} ^ a; assign y = {register};"
    proof = prove(yosys, tmp_path, module(f"{declaration}\nalways @(posedge clk) {step}"))
    assert proof["verdict"] == "unknown" and "no reset" in proof["reason"]


def test_two_state_logic_and_a_reset_register_are_proven(yosys, tmp_path):
    body = """bit [3:0] r, w; /* bit s; */ logic [3:0] s; assign w = a ^ b; assign y = r ^ s;
        always @(posedge clk) begin r <= rst ? 0 : w; s <= b; end"""
    assert prove(yosys, tmp_path, module(body))["verdict"] == "pass"


@pytest.mark.parametrize("step, verdict", [(-1, "pass"), (1, "unknown")])
def test_the_order_of_a_loop_is_judged_with_the_parameters_given(yosys, tmp_path, step, verdict):
    text = """module t #(parameter STEP = 0) (input [3:0] a, output reg [5:0] y); integer i;
        always @* begin y[0] = 0; y[5] = 1; for (i = 1; i < 5; i++) y[i] = y[i + STEP] ^ a[i - 1];
        end endmodule"""
    assert prove(yosys, tmp_path, text, parameters={"STEP": step})["verdict"] == verdict


@pytest.mark.parametrize(
    "body, reason",
    [
        (f"{READS_B}\nassign y = f(a);", "t.sv:4: a function reads b"),
        ("logic [3:0] m[4:5]; assign y = m[4 + b[0]]; typedef logic signed [2:0] at; at k;\n"
         "assign k = a; always_ff @(posedge clk) m[k] <= b;", "t.sv:4: the address is signed"),
        ("struct packed {logic [3:0] p, q;} s; assign y = s.q;\n"
         "always_comb begin s.q = s.p; s.p = a; end", "t.sv:4: the block reads s"),
    ],
)  # fmt: skip
def test_what_only_slang_reads_is_checked_too(yosys, tmp_path, body, reason):
    text = module(f"link bus(); assign bus.w = a inside {{1, 2}};\n{body}")
    try:
        proof = prove(yosys, tmp_path, f"{text}interface link; logic w; endinterface")
    except CallError as error:
        assert "reads only part of SystemVerilog" in error.message
    else:
        assert proof["verdict"] == "unknown" and reason in proof["reason"]


MAYBE_X = "wire [1:0] w = a[0] ? b : 2'bx; reg [3:0] r; assign y = r;\n"


@pytest.mark.parametrize(
    "body, differs",
    [
        (f"{MAYBE_X}always @* if (!w) r = 1; else r = 2;", True),
        (f"{MAYBE_X}always @* case (w) 0: r = 1; 1: r = 2; 2: r = 3; 3: r = 4; default: r = 5;"
         " endcase", True),
        (f"{MAYBE_X}reg [1:0] s; always @(posedge clk) begin s <= w; if (s < 1) r <= 1;"
         " else r <= a; end", True),
        ("reg [3:0] r; assign y = r;\nalways @* if (~b[a[2:0]]) r = 1; else r = 2;", True),
        ("wire [1:0] w = a[0] ? b : 2'bx; reg [1:0] r; assign y = ^r;\n"
         "always @* casez (w) 1: r = a; 0: r = ~a; default: r = b; endcase", True),
        (f"{MAYBE_X}always @* if (w) r = 1; else r = 2;", False),
        (f"{MAYBE_X}always @* if (a[0] && !w) r = 1; else r = 2;", False),
        ("reg [1:0] s; assign y = s; always @(posedge clk) if (rst) s <= 1;"
         " else case (s) 1: s <= 2; 2: s <= a[0] ? 1 : 2; default: s <= 2'bx; endcase", False),
    ],
)  # fmt: skip
def test_an_x_that_sends_a_simulator_another_way_is_not_proven(yosys, tmp_path, body, differs):
    proof = prove(yosys, tmp_path, module(body))
    yosys("api_write_netlist", path="netlist.v")
    assert bool(differences(tmp_path / "t.sv", tmp_path / "netlist.v")) == differs
    assert proof["verdict"] == ("unknown" if differs else "pass")
    assert ("an x decides" in proof["reason"]) == differs
