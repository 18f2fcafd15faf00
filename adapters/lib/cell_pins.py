"""The pins of a PDK's cells, from its LEF files."""

from __future__ import annotations

import re

import serve
from analysis import files
from gates import Netlist

# Each cell's pins, as INPUT, OUTPUT, INOUT, POWER or GROUND.
Cells = dict[str, dict[str, str]]


def read(pdk: serve.Json) -> Cells:
    cells: Cells = {}
    for path in pdk.get("lef") or []:
        text = re.sub(r"#.*", "", files.read_text(path))
        for macro in re.split(r"(?m)^\s*MACRO\s+", text)[1:]:
            pins = cells[macro.split(None, 1)[0]] = {}
            for name, body in re.findall(r"(?s)\bPIN\s+(\S+)(.*?)\bEND\s+\1\s", macro):
                kind = re.search(r"USE\s+(POWER|GROUND)", body) or re.search(
                    r"DIRECTION\s+(\w+)", body
                )
                pins[name] = kind[1] if kind else "INPUT"
    return cells


def require_known(netlist: Netlist, cells: Cells) -> None:
    for gate in netlist.gates:
        if gate.cell not in cells:
            serve.refuse(
                f"{gate.name} is a {gate.cell}, which is no cell of the PDK; give a flat netlist"
            )
        for pin in gate.pins.keys() - cells[gate.cell].keys():
            serve.refuse(f"{gate.name} connects {pin}, which is no pin of {gate.cell}")
