"""api_optimize keeps the function, and its figures are those of a plain OpenSTA."""

import random
import re

import pytest
from open_tools import DESIGNS, by_hand, kill_tool, spawn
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
        return random_module(rng, "top", 250)
    return random_module(rng, "part", 60) + random_module(rng, "top", 120, "part")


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
    sta.eval(f"set ::env(KEEP) {folder}/problem")  # KEEP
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


@pytest.mark.parametrize("seed", range(int(__import__("os").environ.get("SEEDS", 2))))
def test_random_netlists(shared_server, tmp_path, seed):
    sdc = ports_sdc(2.5)
    sta = load(shared_server, tmp_path, random_design(seed), sdc)
    twin = sta.branch()
    answer = sta.request("api_optimize", {})
    assert answer["status"] == "ok", answer
    result = answer["data"]
    before, after = result["before"], result["after"]
    assert by_hand(tmp_path / "in.v", "top", sdc)[:2] == slacks(before)
    assert after["wns"] > before["wns"] + 0.5 and after["design_rule_violations"] == 0

    # The search's own timer agrees with the real one.

    netlist = netlist_of(sta, tmp_path)
    assert sta("api_write_eco", path="eco.tcl")["changes"] == result["changes"]
    for path, eco in ("out.v", ""), ("in.v", f"source {tmp_path}/eco.tcl\n"):
        assert by_hand(tmp_path / path, "top", eco + sdc)[:2] == slacks(after)
    assert is_equivalent(shared_server, tmp_path)

    assert twin("api_optimize") == result and netlist_of(twin, tmp_path) == netlist
    kill_tool(sta)
    assert netlist_of(sta, tmp_path) == netlist
