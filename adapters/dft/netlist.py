"""A flat netlist, which Yosys reads and writes. Nets are the numbers of its JSON."""

from __future__ import annotations

import json
import os
import re
import shutil
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path
from typing import NamedTuple

import serve
from analysis import files
from analysis.verdict import some
from cells import CellType, Logic
from serve import Json

ZERO, ONE, UNKNOWN = 0, 1, -1


class Instance(NamedTuple):
    name: str
    type: CellType
    nets: dict[str, int]

    def net(self, pin: str) -> int:
        return self.nets.get(pin, UNKNOWN)


class Gate(NamedTuple):
    output: int
    inputs: tuple[int, ...]
    logic: Logic
    instance: Instance


def _net(bit: int | str) -> int:
    return bit if isinstance(bit, int) else {"0": ZERO, "1": ONE}.get(bit, UNKNOWN)


def _yosys(folder: Path, script: str) -> None:
    files.run(folder, os.environ["HACOO_BINARY"], "-q", "-p", script)


class Netlist:
    def __init__(self, top: str, module: Json, types: dict[str, CellType]) -> None:
        self.top, self.module, self.types = top, module, types
        self.last_net = max(
            (_net(bit) for wire in module["netnames"].values() for bit in wire["bits"]), default=ONE
        )
        cells = module["cells"].values()
        if unknown := sorted({c["type"] for c in cells if c["connections"]} - types.keys()):
            serve.refuse(f"no library has the cells {some(unknown)}; give a synthesized netlist")

    def instances(self) -> list[Instance]:
        return [
            Instance(name, self.types[cell["type"]], {p: _net(b[0]) for p, b in pins.items() if b})
            for name, cell in self.module["cells"].items()
            if (pins := cell["connections"])
        ]

    def ports(self, direction: str) -> dict[str, int]:
        """By the name of each bit."""
        found = {}
        for name, port in self.module["ports"].items():
            bits = port["bits"] if port["direction"] == direction else []
            for index, bit in enumerate(
                bits[::-1] if port.get("upto") else bits, port.get("offset", 0)
            ):
                found[f"{name}[{index}]" if len(bits) > 1 else name] = _net(bit)
        return found

    def port_nets(self, name: str, direction: str) -> list[int]:
        port = self.module["ports"].get(name, {})
        return [_net(bit) for bit in port["bits"]] if port.get("direction") == direction else []

    def gates(self) -> list[Gate]:
        """Each after those that it reads. A loop, or a net with two drivers, is left undriven."""
        drivers = defaultdict(list)
        for cell in self.instances():
            inputs = tuple(map(cell.net, cell.type.inputs))
            for pin in cell.type.outputs:
                logic = cell.type.logic.get(pin)
                drivers[cell.net(pin)].append(logic and Gate(cell.net(pin), inputs, logic, cell))
        gates = {net: g[0] for net, g in drivers.items() if net > ONE and len(g) == 1 and g[0]}
        order = TopologicalSorter({net: set(g.inputs) & gates.keys() for net, g in gates.items()})
        try:
            order.prepare()
        except ValueError:
            pass  # It still gives all that no loop holds up.
        result = []
        while ready := order.get_ready():
            result += [gates[net] for net in ready]
            order.done(*ready)
        return result

    def _unused(self, stem: str) -> str:
        while stem in self.module["netnames"] or stem in self.module["cells"]:
            stem += "_"
        return stem

    def new_net(self) -> int:
        self.last_net += 1
        self.module["netnames"][self._unused(f"scan_n{self.last_net}")] = {"bits": [self.last_net]}
        return self.last_net

    def add_cell(self, cell: CellType, nets: dict[str, int]) -> None:
        name = self._unused(f"scan_g{len(self.module['cells'])}")
        self.module["cells"][name] = {"type": cell.name, "connections": {}}
        for pin, net in nets.items():
            self.connect(name, pin, net)

    def connect(self, instance: str, pin: str, net: int) -> None:
        bit = {ZERO: "0", ONE: "1", UNKNOWN: "x"}.get(net, net)
        self.module["cells"][instance]["connections"][pin] = [bit]

    def add_port(self, name: str, direction: str, width: int) -> list[int]:
        if name in self.module["netnames"] or name in self.module["cells"]:
            serve.refuse(f"the design already has something named {name}; choose another name")
        nets = list(range(self.last_net + 1, self.last_net + 1 + width))
        self.last_net += width
        self.module["ports"][name] = {"direction": direction, "bits": nets}
        self.module["netnames"][name] = {"bits": nets}
        return nets

    def write(self, path: str) -> None:
        with files.scratch() as folder:
            design = {"modules": {self.top: self.module}}
            (folder / "design.json").write_text(json.dumps(design, ensure_ascii=False))
            _yosys(
                folder, "read_json design.json; write_verilog -noattr -noexpr -nohex -nodec out.v"
            )
            shutil.copyfile(folder / "out.v", path)


def read(paths: list[str], top: str, libraries: list[str], types: dict[str, CellType]) -> Netlist:
    """`libraries` are the texts of Liberty files."""
    if not re.fullmatch(r"[A-Za-z_][\w$]*", top, re.A):
        serve.refuse(f"top must be a plain Verilog name, which {top[:80]!r} is not")
    with files.scratch() as folder:
        script: list[str] = []
        for command, texts in (
            ("read_liberty -lib -overwrite", libraries),
            ("read_verilog -nodpi", [files.read_text(path) for path in paths]),
        ):
            for text in texts:
                (folder / f"file{len(script)}").write_text(text)
                script.append(f"{command} file{len(script)}")
        script += [f"hierarchy -top {top}", "proc", "flatten", "write_json design.json"]
        _yosys(folder, "; ".join(script))
        module = json.loads(files.read_text(folder / "design.json"))["modules"][top]
    return Netlist(top, module, types)
