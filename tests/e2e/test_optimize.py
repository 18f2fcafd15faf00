"""api_optimize keeps the function, and its figures are those of a plain OpenSTA."""

import random
import re

import pytest
from harness.clients import data_of
from open_tools import CASES, KITS, SPEF_HEADER, by_hand, kill_tool, spawn
from pytest import approx

GATES = {
    "INVX1": "A", "INVX4": "A", "BUFX2": "A", "NAND2X1": "AB", "NOR2X1": "AB", "AND2X1": "AB",
    "OR2X2": "AB", "XOR2X1": "AB", "NAND3X1": "ABC", "AOI21X1": "ABC", "OAI21X1": "ABC",
    "MUX2X1": "ABS", "AOI22X1": "ABCD",
}  # fmt: skip
WIDTH = 6


def random_module(rng, name, size, child=None):
    """Gates of which a few drive very many, with awkward names, and perhaps two of `child`."""
    nets = [f"a[{bit}]" for bit in range(WIDTH)] + [f"\\r/q[{bit}] " for bit in range(WIDTH)]
    unread, lines = [], [f"wire {net};" for net in nets[WIDTH:]]

    def source():
        if unread and rng.random() < 0.6:
            return unread.pop(rng.randrange(len(unread)))
        return rng.choice(nets[WIDTH - 1 : WIDTH + 2] if rng.random() < 0.4 else nets[-30:])

    def wire():
        nets.append(rng.choice(["n{}", "\\u.n[{}] ", "\\x/n{} "]).format(len(nets)))
        lines.append(f"wire {nets[-1]};")
        unread.append(nets[-1])
        return nets[-1]

    for number in range(size):
        cell, inputs = rng.choice([*GATES.items(), ("FAX1", "ABC")])
        pins = [f".{pin}({source()})" for pin in inputs]
        pins += [f".{pin}({wire()})" for pin in (["YC", "YS"] if cell == "FAX1" else "Y")]
        instance = rng.choice(["g{}", "\\g[{}] ", "\\x/g{} "]).format(number)
        lines.append(f"{cell} {instance} ({', '.join(pins)});")
        if child and number in (size // 3, size // 2):
            given = ", ".join(source() for _ in range(WIDTH))
            taken = ", ".join(wire() for _ in range(WIDTH))
            lines.append(f"{child} u{number} (.clk(clk), .a({{{given}}}), .y({{{taken}}}));")
    for bit in range(WIDTH):
        lines.append(f"DFFPOSX1 r{bit} (.CLK(clk), .D({source()}), .Q(\\r/q[{bit}] ));")
        lines.append(f"BUFX2 o{bit} (.A({source()}), .Y(y[{bit}]));")
    ports = f"input clk; input [{WIDTH - 1}:0] a; output [{WIDTH - 1}:0] y;"
    return "\n".join([f"module {name}(clk, a, y);", ports, *lines, "endmodule\n"])


def random_design(seed):
    rng = random.Random(seed)
    if seed % 2:
        return random_module(rng, "top", 120)
    return random_module(rng, "part", 30) + random_module(rng, "top", 60, "part")


def ports_sdc(period):
    return (
        f"create_clock -name clk -period {period} [get_ports clk]\n"
        "set_input_delay 0.2 -clock clk [get_ports a*]\n"
        "set_output_delay 0.1 -clock clk [all_outputs]\n"
        "set_driving_cell -lib_cell INVX1 [get_ports a*]\n"
        "set_load 0.03 [all_outputs]\n"
    )


def load(server, folder, netlist, sdc, top="top"):
    (folder / "in.v").write_text(netlist)
    (folder / "in.sdc").write_text(sdc)
    sta = spawn(server.owner, "opensta", folder)
    sta("api_load_design", path="in.v", top=top)
    sta("api_read_sdc", path="in.sdc")
    return sta


def netlist_of(sta, folder):
    sta("api_write_netlist", path="out.v")
    return (folder / "out.v").read_text()


def is_equivalent(server, folder, top="top"):
    yosys = spawn(server.owner, "yosys", folder)
    yosys("api_load_design", path="in.v", top=top)
    return yosys("api_check_equivalence", path="out.v")["verdict"] == "pass"


def slacks(figures):
    return approx([figures["wns"], figures["tns"]], abs=2e-5)


def mismatches(sta, task_id):
    """By how many ns the search's timer and the real one differed, in each round."""
    log = str(sta.rpc("api_task_log", task_id=task_id))
    return [float(ns) for ns in re.findall(r"differed by (\S+) ns", log)]


@pytest.mark.parametrize("seed", range(2))
def test_random_netlists(shared_server, tmp_path, seed):
    sdc = ports_sdc(2.5)
    sta = load(shared_server, tmp_path, random_design(seed), sdc)
    twin = sta.branch()
    answer = sta.request("api_optimize", {})
    result = data_of(answer)
    before, after = result["before"], result["after"]
    assert by_hand(tmp_path / "in.v", "top", sdc)[:2] == slacks(before)
    assert after["wns"] > before["wns"] + 0.5 and after["design_rule_violations"] == 0
    assert max(mismatches(sta, answer["task_id"])) < 0.002

    netlist = netlist_of(sta, tmp_path)
    assert sta("api_write_eco", path="eco.tcl")["changes"] == result["changes"]
    for path, eco in ("out.v", ""), ("in.v", f"source {tmp_path}/eco.tcl\n"):
        assert by_hand(tmp_path / path, "top", eco + sdc)[:2] == slacks(after)
    assert is_equivalent(shared_server, tmp_path)
    assert twin("api_optimize") == result and netlist_of(twin, tmp_path) == netlist


def test_a_replay_makes_the_recorded_changes(shared_server, tmp_path):
    sta = load(shared_server, tmp_path, random_design(3), ports_sdc(2.5))
    original = netlist_of(sta, tmp_path)
    hurried = sta("api_optimize", max_sec=0)
    assert hurried["timed_out"] and hurried["after"] == hurried["before"]
    checkpoint = sta("api_checkpoint")["checkpoint_id"]
    sta("api_optimize")
    sta("api_rollback", checkpoint_id=checkpoint)
    assert netlist_of(sta, tmp_path) == original

    # A search fails in any other process, so only the record can bring the changes back.
    check = f"if {{[pid] != {sta.eval('pid')}}} {{error again}}"
    sta.eval(f"trace add execution optimize::run enter {{apply {{args {{{check}}}}}}}")
    assert sta("api_optimize")["changes"] > 0
    changed = netlist_of(sta, tmp_path)
    kill_tool(sta)
    assert netlist_of(sta, tmp_path) == changed


def test_what_measures_worse_is_undone(shared_server, tmp_path):
    sta = load(shared_server, tmp_path, random_design(0), ports_sdc(2.5))
    original, report = netlist_of(sta, tmp_path), sta("api_report_timing", max_paths=20)
    sta.eval("rename optimize::compare {}; proc optimize::compare {args} {return -1}")
    result = sta("api_optimize")
    assert result["rolled_back"] and result["after"] == result["before"]
    assert netlist_of(sta, tmp_path) == original
    assert sta("api_report_timing")["wns"] == approx(report["wns"], abs=1e-5)
    assert sta("api_write_eco", path="eco.tcl")["changes"] == 0


def test_dont_touch_dont_use_and_the_clock_are_heeded(shared_server, tmp_path):
    design = random_design(1).replace(".CLK(clk)", ".CLK(late)")
    design = design.replace("endmodule", "wire late; BUFX4 tree (.A(clk), .Y(late));\nendmodule")
    limits = (
        "set_dont_touch [get_cells g*]\nset_dont_touch [get_nets n*]\n"
        "set_dont_use [get_lib_cells */INVX2]\nset_dont_use [get_lib_cells */NAND*]\n"
    )
    sta = load(shared_server, tmp_path, design, ports_sdc(2.5) + limits)
    old = netlist_of(sta, tmp_path)
    assert sta("api_optimize")["changes"] > 0
    new = netlist_of(sta, tmp_path)

    def held(netlist):
        instances = re.findall(r"(?m)^ +(\w+) (\S+) +(\(.*\));", netlist)
        pins = {
            (name, pin, net)
            for _, name, connections in instances
            for pin, net in re.findall(r"\.(\w+)\((n\d+|late|clk)\)", connections)
        }
        return pins, [each for each in instances if re.match(r"\\?g|tree", each[1])]

    assert held(new) == held(old) and all(held(old))
    assert "INVX2" not in new and not re.search(r"NAND\w+ eco_", new)


def test_each_clock_and_exception_keeps_its_meaning(shared_server, tmp_path):
    """Two slow chains end in one register. One is a false path, and the other can be mended."""
    lines = ["module top(clk, other, a, y); input clk, other, a; output y;"]
    for name, clock, length in ("far", "other", 30), ("near", "clk", 6):
        lines.append(f"DFFPOSX1 {name} (.CLK({clock}), .D(a), .Q({name}0));")
        for at in range(length):
            pins = f".A({name}{at}), .B(a), .Y({name}{at + 1})"
            lines.append(f"{'NAND2X1' if at % 2 else 'XOR2X1'} {name}_{at} ({pins});")
    lines += [f"DFFPOSX1 load{at} (.CLK(other), .D(near1));" for at in range(60)]
    lines.append("NAND2X1 both (.A(far30), .B(near6), .Y(d));")
    lines.append("DFFPOSX1 last (.CLK(clk), .D(d), .Q(y));\nendmodule\n")
    sdc = (
        "create_clock -name clk -period 1.2 clk\ncreate_clock -name other -period 1.3 other\n"
        "set_clock_groups -asynchronous -group clk -group other\n"
    )
    sta = load(shared_server, tmp_path, "\n".join(lines), sdc)
    answer = sta.request("api_optimize", {})
    result = data_of(answer)
    assert result["before"]["wns"] < -0.5 and result["after"]["wns"] >= 0
    [mismatch] = mismatches(sta, answer["task_id"])
    assert mismatch < 0.002


def test_three_state_nets_latches_and_loops_stay_whole(shared_server, tmp_path):
    extras = """
        wire bus, held, set, reset;
        TBUFX1 t0 (.A(a[0]), .EN(a[1]), .Y(bus)); TBUFX1 t1 (.A(a[2]), .EN(a[3]), .Y(bus));
        LATCH l (.CLK(clk), .D(bus), .Q(held));
        NAND2X1 s (.A(held), .B(reset), .Y(set)); NAND2X1 r (.A(a[4]), .B(set), .Y(reset));
    """
    design = random_design(1).replace("endmodule", extras + "endmodule")
    sta = load(
        shared_server, tmp_path, design, ports_sdc(2.5) + "set_max_fanout 6 [current_design]"
    )
    result = sta("api_optimize")
    assert (
        result["before"]["design_rule_violations"] > 0 == result["after"]["design_rule_violations"]
    )
    assert result["after"]["wns"] > result["before"]["wns"]
    netlist = netlist_of(sta, tmp_path)
    assert [netlist.count(f"({net})") for net in ("bus", "set", "reset")] == [3, 2, 2]


@pytest.mark.skipif(not KITS.exists(), reason="needs the shared cell libraries")
@pytest.mark.parametrize("case", ["hold", "design-rules"])
def test_three_corners_of_a_real_library(shared_server, tmp_path, case):
    lines = ["module top(clk, a, y); input clk, a; output y; BUF_X1 first (.A(a), .Z(q0));"]
    for at in range(12):
        lines.append(f"NAND2_X1 g{at} (.A1(q{at}), .A2(q0), .ZN(d{at}));")
        lines.append(f"DFF_X1 r{at} (.CK(clk), .D(d{at}), .Q(q{at + 1}));")
    (tmp_path / "in.v").write_text(
        "\n".join([*lines, "INV_X1 last (.A(q12), .ZN(y)); endmodule\n"])
    )
    sta = shared_server.owner.spawn("opensta", workdir=tmp_path, inputs=[KITS, CASES])
    for corner in ("slow", "typ", "fast") if case == "hold" else ("typ",):
        path = KITS / f"nangate45/nangate45_{corner}.lib.gz"
        sta("api_read_liberty", path=str(path), corner=corner)
    sta("api_load_design", path="in.v", top="top")
    sta("api_read_sdc", path=str(CASES / case / "t.sdc"))
    assert sta("api_signoff_timing")["verdict"] == "fail"
    result = sta("api_optimize")
    assert sta("api_signoff_timing")["verdict"] == "pass", result
    if case == "hold":
        assert set(re.findall(r"BUF_X\d+", netlist_of(sta, tmp_path))) == {"BUF_X1"}
        assert result["after"]["hold_wns"] < 0.03


def test_with_parasitics_it_only_resizes(shared_server, tmp_path):
    design = (
        "module top(clk, a, y); input clk; input [0:0] a; output y; wire q, long;\n"
        "DFFPOSX1 r (.CLK(clk), .D(a[0]), .Q(q)); INVX1 weak (.A(q), .Y(long));\n"
        "BUFX4 idle (.A(long), .Y(y)); endmodule\n"
    )
    sta = load(shared_server, tmp_path, design, ports_sdc(1))
    wire = "*D_NET long 0.4\n*CONN\n*I weak:Y O\n*I idle:A I\n*CAP\n1 idle:A 0.4\n"
    (tmp_path / "t.spef").write_text(f"{SPEF_HEADER}\n{wire}*RES\n1 weak:Y idle:A 100\n*END\n")
    sta("api_read_spef", path="t.spef")
    result = sta("api_optimize")
    assert result["resize_only"] and result["counts"]["resized"] == result["changes"] > 0
    assert result["before"]["wns"] < 0 <= result["after"]["wns"]
    assert sta("api_describe", net="long")["capacitance_pf"] > 0.4


@pytest.mark.skipif(not KITS.exists(), reason="needs the shared cell libraries")
def test_a_memory_in_two_modes(shared_server, tmp_path):
    """Its output is on a slow path in one mode, and its address in the other."""
    loads = [f"DFF_X1 r{at} (.CK(clk), .D({'sw'[at % 2]}));" for at in range(120)]
    (tmp_path / "in.v").write_text(
        "module top(clk, a); input clk, a; wire [31:0] data; wire s, w;\n"
        "fakeram45_64x32 ram (.clk(clk), .rd_out(data), .addr_in({w, w, w, w, w, w}));\n"
        "NOR3_X1 read (.A1(data[3]), .A2(data[4]), .A3(data[5]), .ZN(s));\n"
        "INV_X1 write (.A(a), .ZN(w));\n" + "\n".join(loads) + "\nendmodule\n"
    )
    sta = shared_server.owner.spawn("opensta", workdir=tmp_path, inputs=[KITS])
    for name in "nangate45_typ.lib.gz", "fakeram45_64x32.lib":
        sta("api_read_liberty", path=str(KITS / "nangate45" / name))
    sta("api_load_design", path="in.v", top="top")
    for mode, period, delay in ("read", 0.45, 0.1), ("write", 2, 1.85):
        sdc = f"create_clock -period {period} clk\nset_input_delay {delay} -clock clk a\n"
        (tmp_path / f"{mode}.sdc").write_text(sdc)
        sta("api_read_sdc", path=f"{mode}.sdc", mode=mode)
        assert sta("api_report_timing", mode=mode)["wns"] < 0
    result = sta("api_optimize")
    assert result["after"]["wns"] == approx(sta("api_report_timing")["wns"], abs=1e-5)
    assert result["after"]["wns"] >= 0
