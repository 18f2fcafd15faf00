"""Plays the part of a tester, in Icarus Verilog with the library's own models of its cells."""

from __future__ import annotations

import re
import shutil
from pathlib import Path
from typing import NamedTuple

from analysis import files
from faults import Simulation
from model import Model
from netlist import Netlist
from scan import Scan
from serve import Json

FLUSH = "00110011"


class Cycle(NamedTuple):
    """Inputs are set, outputs are compared, and then every clock gives one pulse."""

    inputs: dict[int, int]
    expected: dict[int, str]


def _shift(scan: Scan, load: list[str], unload: list[str]) -> list[Cycle]:
    length = max(map(len, load + unload), default=0)
    return [
        Cycle(
            scan.shifting
            | {c.scan_in: int(bits.zfill(length)[i]) for c, bits in zip(scan.chains, load)},
            {c.scan_out: bits[i] for c, bits in zip(scan.chains, unload) if i < len(bits)},
        )
        for i in range(length)
    ]


def flush_cycles(scan: Scan) -> list[Cycle]:
    length = scan.longest + len(FLUSH)
    bits = (FLUSH * length)[:length]
    unload = [
        ("x" * len(chain.flops) + "".join(str(int(bit) ^ chain.inverted) for bit in bits))[:length]
        for chain in scan.chains
    ]
    return _shift(scan, [bits] * len(scan.chains), unload)


def describe(model: Model, patterns: list[dict[int, int]]) -> Json:
    """The pattern file; docs/guides/analysis.md has its form."""
    scan, netlist = model.scan, model.scan.netlist
    inputs, outputs = netlist.ports("input"), netlist.ports("output")
    names = {net: name for name, net in (*inputs.items(), *outputs.items())}
    columns = {net: sum(p[net] << i for i, p in enumerate(patterns)) for net in model.free}
    values = Simulation(model, columns, len(patterns)).values

    def bits(nets: list[tuple[int | None, int]], index: int) -> str:
        return "".join(
            str(values[net] >> index & 1 ^ flip) if net in values else "x" for net, flip in nets
        )

    values |= {net: -scan.idle[net] for net in scan.clocks}
    applied: list[tuple[int | None, int]] = [(net, 0) for net in inputs.values()]
    seen = [(net if net in model.observed else None, 0) for net in outputs.values()]
    loads: list[list[tuple[int | None, int]]] = [
        [(model.states[f.instance.name], flip ^ c.inverted) for f, flip in c.flops[::-1]]
        for c in scan.chains
    ]
    unloads = [
        [(model.captured.get(f.instance.name), flip) for f, flip in c.flops[::-1]]
        for c in scan.chains
    ]
    return {
        "top": netlist.top,
        "inputs": list(inputs),
        "outputs": list(outputs),
        "clocks": [name for name, net in inputs.items() if net in scan.clocks],
        "during_shift": {names[net]: level for net, level in (scan.idle | scan.shifting).items()},
        "chains": [{"in": names[c.scan_in], "out": names[c.scan_out]} for c in scan.chains],
        "patterns": [
            {
                "load": [bits(chain, index) for chain in loads],
                "inputs": bits(applied, index),
                "outputs": bits(seen, index),
                "unload": [bits(chain, index) for chain in unloads],
            }
            for index in range(len(patterns))
        ],
    }


def pattern_cycles(scan: Scan, patterns: list[Json]) -> list[Cycle]:
    inputs, outputs = (scan.netlist.ports(side).values() for side in ("input", "output"))
    cycles: list[Cycle] = []
    unload: list[str] = []
    for pattern in patterns:
        cycles += _shift(scan, pattern["load"], unload)
        applied = dict(zip(inputs, map(int, pattern["inputs"])))
        cycles.append(Cycle(applied, dict(zip(outputs, pattern["outputs"]))))
        unload = pattern["unload"]
    return cycles + (_shift(scan, [], unload) if patterns else [])


def _write_design(netlist: Netlist, inputs: list[int], outputs: list[int], path: Path) -> None:
    """With two buses for ports, so that the testbench holds none of the design's names."""
    ports = {
        "stimulus": {"direction": "input", "bits": inputs[::-1]},
        "response": {
            "direction": "output",
            "bits": [n if n > 1 else "01x"[n] for n in outputs[::-1]],
        },
    }
    cells = {f"c{i}": c for i, c in enumerate(netlist.module["cells"].values()) if c["connections"]}
    module = {"ports": ports, "cells": cells, "netnames": {}}
    Netlist("under_test", module, netlist.types).write(str(path))


def play(scan: Scan, cycles: list[Cycle], models: list[str], kind: str) -> list[Json]:
    """The first wrong value of each output, as violations of this kind."""
    ports = scan.netlist.ports("output")
    inputs, outputs = list(scan.netlist.ports("input").values()), list(ports.values())
    vectors = ["".join(str(c.inputs.get(n, scan.idle.get(n, 0))) for n in inputs) for c in cycles]
    vectors.append("".join(str(int(net in scan.clocks)) for net in inputs))
    sizes = {"INPUTS": len(inputs), "OUTPUTS": len(outputs), "CYCLES": len(cycles)}
    with files.scratch() as folder:
        _write_design(scan.netlist, inputs, outputs, folder / "design.v")
        shutil.copyfile(Path(__file__).with_name("tester.v"), folder / "tester.v")
        (folder / "vectors").write_text("\n".join(vectors))
        options = [
            "-gspecify",
            "-Ttyp",
            "-stester",
            *(f"-Ptester.{k}={v}" for k, v in sizes.items()),
        ]
        files.run(folder, "iverilog", *options, "-oprogram", "tester.v", "design.v", *models)
        responses = re.findall(
            r"(?m)^response ([01xz]+)$", files.run(folder, "vvp", "-n", "program")
        )
    if len(responses) != len(cycles):
        raise files.ToolFailed(
            f"the simulation ended after {len(responses)} of {len(cycles)} cycles"
        )
    wrong: dict[str, Json] = {}
    for number, (cycle, response) in enumerate(zip(cycles, responses)):
        for (port, net), value in zip(ports.items(), response):
            if cycle.expected.get(net, "x") not in ("x", value):
                found = {
                    "port": port,
                    "cycle": number,
                    "expected": cycle.expected[net],
                    "got": value,
                }
                wrong.setdefault(port, {"type": kind, **found})
    return list(wrong.values())
