"""The proof passes what behaves the same, and shows in a simulator where the rest does not."""

import re

import pytest
from open_tools import CASES, KITS, spawn, synthesize
from proving import assert_replays

COUNTER = """module t(input clk, rst, en, output reg [3:0] n);
always @(posedge clk) if (rst) n <= 0; else if (en) n <= n + 1; endmodule"""
# Three states in a ring, in two bits and in three.
BINARY = """module t(input clk, rst_n, go, input [3:0] d, output done, output reg [3:0] q);
reg [1:0] state; assign done = state == 2;
always @(posedge clk) if (!rst_n) state <= 0; else if (go) state <= done ? 0 : state + 1;
always @(posedge clk) q <= state == 0 ? d : q + d; endmodule"""
ONE_HOT = """module t(input clk, rst_n, go, input [3:0] d, output done, output reg [3:0] q);
reg [2:0] state; assign done = state[2];
always @(posedge clk) if (!rst_n) state <= 1; else if (go) state <= {state[1:0], state[2]};
always @(posedge clk) q <= state[0] ? d : q + d; endmodule"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("equivalence")


@pytest.fixture(scope="module")
def yosys(shared_server, folder):
    return spawn(shared_server.owner, "yosys", folder)


@pytest.fixture
def compare(yosys, folder):
    """Proves a text against RTL. A failure must replay in Icarus."""

    def compare(rtl, netlist, **arguments):
        (folder / "rtl.v").write_text(rtl)
        (folder / "other.v").write_text(netlist)
        yosys("api_load_design", path="rtl.v", top="t")
        proof = yosys("api_check_equivalence", path="other.v", **arguments)
        if proof["verdict"] == "fail":
            assert_replays(proof, folder, [folder / "rtl.v"], folder / "other.v")
        return proof

    return compare


@pytest.fixture
def mapped(yosys, folder):
    def mapped(rtl):
        (folder / "source.v").write_text(rtl)
        synthesize(yosys, "source.v", "t")
        return (folder / "netlist.v").read_text()

    return mapped


def test_a_state_machine_in_another_code_is_proven_from_reset(compare, mapped):
    netlist = mapped(ONE_HOT)
    proof = compare(BINARY, netlist)
    assert (proof["verdict"], proof["unproven"]) == ("pass", [])
    assert "rst_n at 0" in proof["assumptions"][0]
    assert compare(BINARY.replace("state == 2", "state == 1"), netlist)["verdict"] == "fail"


def test_a_difference_that_reset_cannot_reach_is_no_failure(compare):
    counts_to_9 = COUNTER.replace("n + 1", "n == 9 ? 0 : n + 1")
    assert compare(counts_to_9, counts_to_9.replace("n == 9", "n >= 9"))["verdict"] == "pass"


def test_a_failure_names_the_point_the_cycle_and_the_state(compare, mapped):
    proof = compare(COUNTER, mapped(COUNTER.replace("n + 1", "n == 11 ? 4 : n + 1")))
    found = proof["counterexample"]
    assert (proof["compared"], proof["unproven"]) == (8, ["n[3]"])
    assert [found[key] for key in ("point", "expected", "found")] == ["n[3]", "1", "0"]
    assert found["cycle"] >= 12 and found["register"] == "n[3]" and found["inputs"]["en"] == "1"
    assert found["state"]["reference"] == {"n[3]": "1"}


def test_a_fault_that_random_inputs_never_meet_is_found(compare):
    lock = """module t(input clk, rst, input [31:0] key, output reg open); reg armed;
    always @(posedge clk) {open, armed} <= rst ? 0 : {armed && key == 32'h%s, key == 32'h5eedf00d};
    endmodule"""
    assert compare(lock % "c0ffee11", lock % "c0ffee13")["counterexample"]["point"] == "open"


def test_registers_without_a_reset_start_equal_in_the_testbench(compare, mapped):
    rtl = """module t(input clk, input [1:0] a, output y); reg [1:0] m[0:1]; assign y = m[1][a[0]];
    always @(posedge clk) begin m[0] <= m[0] + a; m[1] <= m[1] ^ m[0]; end endmodule"""
    assert compare(rtl, mapped(rtl.replace("+ a", "- a")))["verdict"] == "fail"


def test_merged_constant_inverted_and_renamed_registers_are_matched(compare, mapped):
    rtl = """module t(input clk, rst, input [15:0] a, output [4:0] y); reg p, q, zero, one, flag;
    assign y = {p, q, zero, one, flag};
    always @(posedge clk) begin
      if (a == 16'h1234) {p, q} <= {2{!p}};
      zero <= zero & a[0]; if (rst) one <= 1; flag <= rst ? 0 : flag ^ p;
    end endmodule"""
    other = """module t(input clk, rst, input [15:0] a, output [4:0] y); reg r, flag;
    assign y = {r, r, 2'b01, !flag};
    always @(posedge clk) begin if (a == 16'h1234) r <= !r; flag <= rst ? 1 : flag ^ r; end
    endmodule"""
    netlist = mapped(other)
    proof = compare(rtl, re.sub(r"DFFPOSX1 (\w+)", r"DFFPOSX1 renamed_\1", netlist))
    assert (proof["verdict"], proof["assumptions"]) == ("pass", [])


def test_copies_that_names_do_not_pair_are_assumed_to_start_equal(compare):
    rtl = """module t(input clk, en, d, output [1:0] y); reg p, q; assign y = d ? {p, q} : 0;
    always @(posedge clk) if (en) {p, q} <= {d, d}; endmodule"""
    proof = compare(rtl, re.sub(r"\b([pq])\b", r"other_\1", rtl))
    assert proof["verdict"] == "pass" and "start equal" in proof["assumptions"][0]
    single = rtl.replace("reg p, q;", "reg p; wire q = p;").replace("{p, q} <= {d, d}", "p <= d")
    assert compare(single, rtl)["verdict"] != "pass"


@pytest.mark.parametrize("stuck, passes", [("s <= s", False), ("s <= s & !rst", True)])
def test_the_netlist_may_not_count_on_its_state_at_power_up(compare, stuck, passes):
    ports = "module t(input clk, rst, a, output y);"
    netlist = f"{ports} reg s; always @(posedge clk) {stuck}; assign y = a ^ s; endmodule"
    assert (compare(f"{ports} assign y = a; endmodule", netlist)["verdict"] == "pass") == passes


@pytest.mark.parametrize("latch, passes", [("!clk", True), ("clk", False)])
def test_an_inserted_clock_gate_is_an_enable(compare, latch, passes):
    gated = f"""module t(input clk, rst, en, output reg [3:0] n); reg open;
    always @* if ({latch}) open = en | rst; wire gated = clk & open;
    always @(posedge gated) n <= rst ? 0 : n + 1; endmodule"""
    assert compare(COUNTER, gated)["verdict"] == ("pass" if passes else "fail")


@pytest.mark.parametrize(
    "right, wrong", [("posedge other", "posedge clk"), ("if (!set", "if (!rn")]
)
def test_clocks_and_resets_are_compared(compare, mapped, right, wrong):
    rtl = """module t(input clk, other, rn, set, d, output reg p, q);
    always @(posedge clk or negedge rn) if (!rn) p <= 0; else p <= d;
    always @(posedge other or negedge set) if (!set) q <= 1; else q <= p; endmodule"""
    faulty = rtl.replace(right, wrong)
    faulty = faulty.replace("negedge set", "negedge rn") if "rn" in wrong else faulty
    assert compare(rtl, mapped(faulty))["unproven"] == ["q"]


@pytest.mark.parametrize(
    "driver, verdict",
    [("TBUFX1 u(.A(1'b1), .EN(pull), .Y(sda));", "pass"),
     ("TBUFX1 u(.A(1'b0), .EN(pull), .Y(sda));", "fail"),
     ("assign sda = 1'b0;", "fail")],
)  # fmt: skip
def test_an_open_drain_must_let_go(compare, driver, verdict):
    netlist = f"module t(input pull, inout sda, output seen); {driver} BUFX2 b(.A(sda), .Y(seen));"
    rtl = (CASES / "open-drain/t.v").read_text()
    assert compare(rtl, netlist + " endmodule")["verdict"] == verdict


def test_an_x_in_the_rtl_may_be_either_value(compare):
    rtl = """module t(input clk, input [1:0] s, input [2:0] a, output reg y, z);
    always @* case (s) 0: y = a[0]; 1: y = a[1]; default: y = %s; endcase
    always @(posedge clk) z <= %s; endmodule"""
    undefined = rtl % ("1'bx", "a[s]")
    assert compare(undefined, rtl % ("a[2]", "s[1] ? a[2] : a[s[0]]"))["verdict"] == "pass"
    assert compare(undefined, rtl % ("a[2]", "s[1] ? a[1] : a[s[0]]"))["verdict"] == "fail"


def test_a_black_box_may_have_open_pins(yosys, folder):
    rtl = """(* blackbox *) module box(input a, spare, output y, idle); endmodule
    module t(input a, output y); box u(.a(!a), .spare(), .y(y)); endmodule"""
    (folder / "rtl.v").write_text(rtl)
    synthesize(yosys, "rtl.v", "t")
    assert yosys("api_check_equivalence")["verdict"] == "pass"
    (folder / "other.v").write_text((folder / "netlist.v").read_text().replace("INVX1", "BUFX2"))
    assert yosys("api_check_equivalence", path="other.v")["counterexample"]["point"] == "u/a"


def test_a_test_mode_is_held_off(compare, yosys):
    scanned = COUNTER.replace("en,", "en, MODE, si, output so,").replace("if (rst)", "SHIFT")
    scanned = scanned.replace("SHIFT", "if (MODE) n <= {n, si}; else if (rst)")
    scanned = scanned.replace("endmodule", "assign so = n[3]; endmodule")
    proof = compare(COUNTER, scanned.replace("MODE", "scan_en"))
    assert proof["verdict"] == "pass" and proof["assumptions"][0] == "scan_en is held at 0"
    assert "not compared: so" in proof["assumptions"][1]
    assert compare(COUNTER, scanned, hold={"MODE": 1})["verdict"] == "fail"
    method, check = "api_check_equivalence", {"path": "other.v"}
    assert yosys(method, **check, hold={"MODE": 0})["verdict"] == "pass"
    assert "only the netlist has the port" in yosys.refusal(method, **check).message
    assert "no input named mode" in yosys.refusal(method, **check, hold={"mode": 0}).message


def test_a_netlist_is_compared_with_another(shared_server, folder, mapped):
    before = mapped(COUNTER)
    (folder / "before.v").write_text(before)
    (folder / "sized.v").write_text(before.replace("INVX1", "INVX4"))
    (folder / "wrong.v").write_text(before.replace("INVX1", "BUFX2", 1))
    fresh = spawn(shared_server.owner, "yosys", folder)
    arguments = {"reference": "before.v", "top": "t"}
    assert fresh("api_check_equivalence", path="sized.v", **arguments)["verdict"] == "pass"
    proof = fresh("api_check_equivalence", path="wrong.v", testbench="tb.v", **arguments)
    assert proof["counterexample"]["testbench"] == str(folder / "tb.v")
    assert_replays(proof, folder, [folder / "before.v"], folder / "wrong.v")


def test_every_operator_is_read_as_yosys_builds_it(compare, mapped):
    operators = "+ - * / % << >> >>> < <= > >= == != & | ^ ~^ && ||".split()
    terms = [f"{a} {op} {b}" for op in operators for a, b in (("u", "v"), ("s", "r"))]
    terms += [f"{op}{a}" for op in "- ~ ! & | ^ ~^".split() for a in "us"]
    terms += ["u[r +: 2]", "u[v]", "s / r + u % 2'd3"]
    body = "".join(f"assign y[{5 * i} +: 5] = {term};\n" for i, term in enumerate(terms))
    rtl = f"""module t(input [3:0] u, input [2:0] v, input signed [3:0] s, input signed [2:0] r,
    output [{5 * len(terms) - 1}:0] y); {body} endmodule"""
    assert compare(rtl, mapped(rtl))["verdict"] == "pass"


@pytest.mark.skipif(not KITS.exists(), reason="the real libraries are not here")
def test_a_macro_is_a_black_box_beside_a_clock_gate_and_a_divider(shared_server, tmp_path):
    yosys = shared_server.owner.spawn("yosys", workdir=tmp_path, inputs=[KITS, CASES])
    for library in "nangate45_typ.lib.gz", "fakeram45_64x32.lib":
        yosys("api_read_liberty", path=str(KITS / "nangate45" / library))
    synthesize(yosys, CASES / "soc/soc.v", "soc")
    proof = yosys("api_check_equivalence")
    assert proof["verdict"] == "pass" and "fakeram45_64x32" in proof["assumptions"][0]
    netlist = (tmp_path / "netlist.v").read_text()
    for right, wrong, point in (
        (".we_in(we)", ".we_in(en)", "u_ram/we_in"),
        (".E(en)", ".E(we)", "rd["),
    ):
        (tmp_path / "wrong.v").write_text(netlist.replace(right, wrong))
        proof = yosys("api_check_equivalence", path="wrong.v")
        assert proof["verdict"] == "fail" and proof["unproven"][0].startswith(point)
