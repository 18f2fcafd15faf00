"""Scan and patterns, checked by a testbench of its own that plays the pattern file."""

import itertools
import json
import random
import re
import subprocess

import pytest
from open_tools import DESIGNS, LIBERTY, spawn, synthesize

ADDER = """module adder (input clk, input rst_n, input [2:0] a, output reg [2:0] sum, output zero);
    always @(posedge clk or negedge rst_n) if (!rst_n) sum <= 2; else sum <= sum + a;
    assign zero = sum == a;
endmodule
"""
SCAN_CELL = """library (scan) { cell (SDFFSR) { area : 200;
    ff (IQ, IQN) { next_state : "(SE SI) + (!SE DI)"; clocked_on : "CK"; clear : "!RN";
                   preset : "!SN"; clear_preset_var1 : L; }
    pin (CK) { direction : input; } pin (DI) { direction : input; } pin (SE) { direction : input; }
    pin (SI) { direction : input; } pin (RN) { direction : input; } pin (SN) { direction : input; }
    pin (Q) { direction : output; function : "IQ"; } } }"""
SCAN_MODEL = """module SDFFSR (input CK, DI, SE, SI, RN, SN, output Q);
    DFFSR flop (.CLK(CK), .D(SE ? SI : DI), .R(RN), .S(SN), .Q(Q));
endmodule
"""
DELAYED_MODEL = """module SDFFSR (input CK, DI, SE, SI, RN, SN, output reg Q);
    reg notifier; wire delayed_CK, delayed_SI;
    always @(posedge delayed_CK) Q <= delayed_SI;
    specify $setuphold (posedge CK, SI, 0, 0, notifier, , , delayed_CK, delayed_SI); endspecify
endmodule
"""


@pytest.fixture
def load(shared_server, tmp_path):
    """Synthesizes RTL, and gives an instance of dft that holds the netlist."""

    def load(rtl, top, pdk="osu018"):
        (tmp_path / "rtl.v").write_text(rtl)
        yosys, dft = (shared_server.owner.spawn(t, workdir=tmp_path) for t in ("yosys", "dft"))
        for tool in yosys, dft:
            tool("api_read_liberty", pdk=pdk)
        synthesize(yosys, "rtl.v", top)
        dft("api_load_design", path="netlist.v", top=top)
        return dft

    return load


def bench_for(test):
    """Prints `wrong` for each value that is not the pattern file's."""
    (chain,), lines = test["chains"], []

    def cycle(inputs, expected):
        lines.extend(f"{name} = {value};" for name, value in inputs.items())
        checks = [f"{name} !== {value}" for name, value in expected.items() if value != "x"]
        lines.append(
            f'#10 if ({" || ".join(checks) or 0}) $display("wrong"); clk = 1; #10 clk = 0; #10;'
        )

    for pattern in test["patterns"]:
        for bit in pattern["load"][0]:
            cycle({**test["during_shift"], chain["in"]: bit}, {})
        cycle(*(dict(zip(test[side], pattern[side])) for side in ("inputs", "outputs")))
        for bit in pattern["unload"][0]:
            cycle(test["during_shift"], {chain["out"]: bit})
    ports = "clk rst_n a sum zero scan_enable scan_in scan_out".split()
    return f"""`timescale 1ns/1ps
        module bench; reg clk, rst_n, scan_enable, scan_in; reg [2:0] a; wire [2:0] sum;
        adder chip({", ".join(f".{port}({port})" for port in ports)});
        initial begin {" ".join(lines)} end endmodule"""


def fails_on_tester(folder, netlist):
    (folder / "chip.v").write_text(netlist)
    sources = ["bench.v", "chip.v", LIBERTY.with_suffix(".v")]
    subprocess.run(["iverilog", "-Ttyp", "-sbench", *sources], cwd=folder, check=True)
    return b"wrong" in subprocess.check_output(["vvp", "a.out"], cwd=folder)


def with_fault(netlist, instance, pin, value):
    start = re.search(rf" \\?{re.escape(instance)} +\(", netlist).start()
    found = re.compile(rf"\.{pin}\((.*?)\)").search(netlist, start)
    before, after = netlist[: found.start(1)], netlist[found.end(1) :]
    if pin in ("Y", "Q"):
        return before + after.replace("endmodule", f"assign {found[1]} = {value}; endmodule")
    return f"{before}1'b{value}{after}"


def test_the_coverage_is_what_the_patterns_show(load, tmp_path):
    dft = load(ADDER, "adder")
    scan = dft("api_insert_scan")
    assert (scan["verdict"], scan["scanned_registers"], scan["test_mode"]) == ("pass", 3, None)
    whole = dft("api_run_atpg")
    assert (whole["verdict"], whole["coverage"]) == ("pass", 100)
    assert whole["patterns_replayed"] == whole["patterns"]

    few = dft("api_run_atpg", max_patterns=3, max_faults=1000)
    assert (few["verdict"], few["violations"][0]["type"]) == ("fail", "coverage")
    dft("api_write_netlist", path="scan.v")
    netlist = (tmp_path / "scan.v").read_text()
    (tmp_path / "bench.v").write_text(
        bench_for(json.loads((tmp_path / "patterns.json").read_text()))
    )
    assert not fails_on_tester(tmp_path, netlist)
    faults = [
        (instance, pin, value)
        for instance, pins in re.findall(r"(?s)\n  [A-Z]\w+ \\?(\S+) +\((.*?)\);", netlist)
        for pin, net in re.findall(r"\.(\w+)\((.*?)\)", pins)
        for value in (0, 1)
        if net != f"1'b{value}"
    ]
    missed = {tuple(fault.values()) for fault in few["undetected_faults"]}
    assert few["detected"] == len(set(faults) - missed)
    # The tester may see more, since shifting shows faults too.
    for fault in random.Random(1).sample(sorted(set(faults) - missed), 25):
        assert fails_on_tester(tmp_path, with_fault(netlist, *fault)), fault


def with_scan_cell(load, folder, model):
    dft = load(ADDER, "adder")
    (folder / "scan.lib").write_text(SCAN_CELL)
    (folder / "cell.v").write_text(model)
    dft("api_read_liberty", path="scan.lib", models=["cell.v"])
    dft("api_load_design", path="netlist.v", top="adder")
    return dft


def test_a_librarys_scan_cell_takes_the_place_of_a_multiplexer(load, tmp_path):
    dft = with_scan_cell(load, tmp_path, SCAN_MODEL)
    scan = dft("api_insert_scan")
    assert (scan["verdict"], scan["scanned_registers"]) == ("pass", 3)
    dft("api_write_netlist", path="scan.v")
    netlist = (tmp_path / "scan.v").read_text()
    assert re.findall(r"\w*DFF\w*", netlist) == ["SDFFSR"] * 3
    assert re.findall(r"(\w+) scan_g", netlist) == ["BUFX2"]
    assert dft("api_run_atpg")["coverage"] == 100
    patterns = json.loads((tmp_path / "patterns.json").read_text())
    (tmp_path / "bench.v").write_text(bench_for(patterns) + "\n" + SCAN_MODEL)
    assert not fails_on_tester(tmp_path, netlist)
    for pin, value in itertools.product(["DI", "SE", "SI"], [0, 1]):
        assert fails_on_tester(tmp_path, with_fault(netlist, "sum_reg[1]", pin, value))


def test_a_model_that_icarus_cannot_run_is_no_fault_of_the_chain(load, tmp_path):
    scan = with_scan_cell(load, tmp_path, DELAYED_MODEL)("api_insert_scan")
    assert scan["verdict"] == "unknown" and "cell.v" in scan["reason"]
    assert "$setuphold" in scan["reason"]


def test_with_scan_off_the_design_is_unchanged(load, shared_server, tmp_path):
    dft = load(ADDER, "adder")
    dft("api_insert_scan", chains=2)
    dft("api_write_netlist", path="scan.v")
    (tmp_path / "off.v").write_text(
        (tmp_path / "scan.v").read_text().replace("module adder", "module scanned")
        + ADDER.split("\n")[0].replace("reg", "")
        + "scanned s(.clk(clk), .rst_n(rst_n), .a(a), .sum(sum), .zero(zero),"
        + " .scan_enable(1'b0), .scan_in(a[1:0])); endmodule"
    )
    yosys = spawn(shared_server.owner, "yosys", tmp_path)
    yosys("api_load_design", path="rtl.v", top="adder")
    assert yosys("api_check_equivalence", path="off.v")["verdict"] == "pass"


@pytest.mark.parametrize(
    "old, new, kind",
    [(r"\(scan_in\)", "(1'b0)", "broken_chain"), (r"\.R\(rst_n\)", ".R(1'b0)", "flush")],
)
def test_a_broken_chain_fails(load, tmp_path, old, new, kind):
    dft = load(ADDER, "adder")
    dft("api_insert_scan")
    dft("api_write_netlist", path="scan.v")
    (tmp_path / "broken.v").write_text(re.sub(old, new, (tmp_path / "scan.v").read_text(), count=1))
    dft("api_load_design", path="scan.v", top="adder")
    assert dft("api_check_scan")["verdict"] == "pass"
    dft("api_load_design", path="broken.v", top="adder")
    for answer in dft("api_check_scan"), dft("api_run_atpg", target_coverage=0):
        assert (answer["verdict"], answer["violations"][0]["type"]) == ("fail", kind)


@pytest.mark.parametrize("pdk", ["osu018", "osu035"])
def test_clocks_edges_and_resets_from_logic(load, pdk):
    dft = load((DESIGNS / "hard_to_scan.v").read_text(), "hard_to_scan", pdk)
    scan = dft("api_insert_scan")
    assert (scan["verdict"], scan["chains"], scan["test_mode"]) == ("pass", 3, "test_mode")
    answer = dft("api_run_atpg", target_coverage=85, max_faults=100)
    assert answer["verdict"] == "pass" and answer["coverage"] < 100
    assert {"instance": "late_reg", "pin": "D", "value": 0} in answer["undetected_faults"]
    assert "reaches late_reg" in dft("api_run_atpg", target_coverage=100)["reason"]


def test_logic_without_registers_gets_patterns_and_no_chain(load, tmp_path):
    dft = load("module sum (input [1:0] a, b, output [2:0] y); assign y = a + b; endmodule", "sum")
    scan, atpg = dft("api_insert_scan"), dft("api_run_atpg")
    assert (scan["verdict"], scan["chains"], atpg["coverage"]) == ("pass", 0, 100)
    test = json.loads((tmp_path / "patterns.json").read_text())
    assert (atpg["verdict"], test["inputs"]) == ("pass", ["a[0]", "a[1]", "b[0]", "b[1]"])
    for pattern in test["patterns"]:
        given, seen = (int(pattern[side][::-1], 2) for side in ("inputs", "outputs"))
        assert seen == given % 4 + given // 4


def test_latches_alone_are_not_taken_for_plain_logic(load):
    dft = load("module hold (input g, d, output reg q); always @* if (g) q = d; endmodule", "hold")
    assert [v["type"] for v in dft("api_insert_scan")["violations"]] == ["unscanned_register"]


def test_a_register_on_a_divided_clock_is_reported(load):
    rtl = """module slow (input clk, input d, output reg q, output y); reg half;
        always @(posedge clk) half <= !half; always @(posedge half) q <= d; assign y = q ^ d;
        endmodule"""
    dft = load(rtl, "slow")
    scan = dft("api_insert_scan")
    assert scan["verdict"] == "fail"
    assert [(v["instance"], v["cause"]) for v in scan["violations"]] == [
        ("q_reg", "no port clocks it")
    ]
    assert [v["type"] for v in dft("api_run_atpg")["violations"]] == ["coverage"]


def test_the_solver_finds_what_chance_does_not(load):
    rtl = """module lock (input clk, input [31:0] key, output reg open);
        always @(posedge clk) open <= key == 32'h1234abcd; endmodule"""
    dft = load(rtl, "lock")
    dft("api_insert_scan")
    assert dft("api_run_atpg")["fault_coverage"] == 100


def test_a_long_chain_is_replayed_through_probes(shared_server, tmp_path):
    """The chain inverts at each step. A model that differs from the library must be noticed."""
    length = 750
    stages = "".join(
        f"MUX2X1 m{i} (.S(scan_enable), .A(q[{i}]), .B({'a' if i % 100 else 'y'}), .Y(d[{i}]));"
        f"DFFPOSX1 f{i} (.CLK(clk), .D(d[{i}]), .Q(q[{i + 1}]));\n"
        for i in range(length)
    )
    (tmp_path / "t.v").write_text(
        f"""module t (input clk, a, scan_enable, scan_in, output scan_out);
        wire [{length}:0] d, q; assign q[0] = scan_in; INVX1 last (.A(q[{length}]), .Y(scan_out));
        XOR2X1 x (.A(a), .B(q[2]), .Y(y)); {stages} endmodule"""
    )
    models = LIBERTY.with_suffix(".v").read_text()
    (tmp_path / "wrong.v").write_text(models.replace("xor (Y, A, B)", "xnor (Y, A, B)"))
    answers = []
    for path in LIBERTY.with_suffix(".v"), "wrong.v":
        dft = shared_server.owner.spawn("dft", workdir=tmp_path)
        dft("api_read_liberty", pdk="osu018", models=[str(path)])
        dft("api_load_design", path="t.v", top="t")
        assert dft("api_check_scan")["verdict"] == "pass"
        answers.append(dft("api_run_atpg"))
    right, wrong = answers
    assert (right["verdict"], right["coverage"]) == ("pass", 100) and right["patterns_replayed"] > 1
    assert {(v["type"], v["port"]) for v in wrong["violations"]} == {
        ("mismatch", f"scan_out at f{i}") for i in range(0, length, 100)
    }


def test_registers_keep_their_names_through_the_hierarchy(shared_server, tmp_path):
    (tmp_path / "t.v").write_text(
        r"""module bit1 (input c, d, output q); DFFPOSX1 \x_reg[3] (.CLK(c), .D(d), .Q(q));
        endmodule
        module t (input clk, d, output q); bit1 u (clk, d, n), v (clk, n, q); FILL f ();
        endmodule"""
    )
    dft = spawn(shared_server.owner, "dft", tmp_path)
    dft("api_load_design", path="t.v", top="t")
    assert dft("api_insert_scan")["verdict"] == "pass"
    dft("api_write_netlist", path="scan.v")
    registers = re.findall(r"DFFPOSX1 \\(\S+)", (tmp_path / "scan.v").read_text())
    assert registers == ["u.x_reg[3]", "v.x_reg[3]"]


def test_what_cannot_be_judged_or_done(load, shared_server, tmp_path):
    dft = load(ADDER, "adder")
    assert "api_insert_scan" in dft.refusal("api_run_atpg").message
    assert "already" in dft.refusal("api_insert_scan", scan_in="sum").message
    assert "name" in dft.refusal("api_load_design", path="netlist.v", top="x; !touch y").message
    assert "synthesize the RTL" in dft.refusal("api_load_design", path="rtl.v", top="adder").message
    assert dft("api_insert_scan")["verdict"] == "pass"

    without_models = shared_server.owner.spawn("dft", workdir=tmp_path)
    without_models("api_read_liberty", path=str(LIBERTY))
    without_models("api_load_design", path="netlist.v", top="adder")
    assert without_models("api_insert_scan")["verdict"] == "unknown"
    assert without_models("api_run_atpg")["verdict"] == "unknown"
