"""SPEF from qrouter's own RC trees.

qflow's converter writes nodes, units and names that OpenSTA drops, so that timing looks better than
it is. A tree is `NET 1 DRIVER COUNT`, then nested `( OHMS PF [PIN] ... )`.
"""

from __future__ import annotations

import re

import wires
from analysis.layout import Layout
from cell_pins import Cells
from design import Design, Placed
from gates import HIGH, LOW, Bit

# From node, to node, ohms, and the pF at the second node.
Segment = tuple[str, str, float, float]

HEADER = """*SPEF "IEEE 1481-1999"
*DESIGN "{top}"
*DATE ""
*VENDOR "hacoo"
*PROGRAM "qrouter"
*VERSION ""
*DESIGN_FLOW "PIN_CAP NONE"
*DIVIDER /
*DELIMITER :
*BUS_DELIMITER [ ]
*T_UNIT 1 NS
*C_UNIT 1 PF
*R_UNIT 1 OHM
*L_UNIT 1 HENRY
"""


def _pin(instance: str, pin: str) -> str:
    return re.sub(r"(\W)", r"\\\1", instance) + ":" + pin


def _connections(placed: Placed, cells: Cells) -> dict[Bit, dict[str, str]]:
    """For each net, the *CONN line of each of its ends."""
    ends = {
        bit: {str(bit): f"*P {bit} {way[0].upper()}"}
        for bit, way in placed.netlist.port_bits().items()
    }
    for gate in placed.netlist.gates:
        for pin, bit in gate.pins.items():
            node = _pin(gate.name, pin)
            ends.setdefault(bit, {})[node] = f"*I {node} {cells[gate.cell][pin][0]}"
    return {bit: found for bit, found in ends.items() if len(found) > 1 and bit not in (LOW, HIGH)}


def _tree(placed: Placed, net: Bit, words: list[str]) -> list[Segment]:
    def node(word: str) -> str:
        instance, _, pin = word.partition("/")
        if not pin:
            return f"{net}:{len(segments) + 1}"
        return str(net) if instance == "PIN" else _pin(placed.instances[instance], pin)

    segments: list[Segment] = []
    path = [node(word) for word in words[2:3]]
    for at, word in enumerate(words):
        if word == "(":
            path.append(node(words[at + 3]))
            segments.append((path[-2], path[-1], float(words[at + 1]), float(words[at + 2])))
        elif word == ")":
            path.pop()
    return segments


def _lump(net: Bit, ends: dict[str, str], ohms: float, picofarads: float) -> list[Segment]:
    """No load of the real tree is later than this makes it."""
    driver = next(end for end, line in ends.items() if line[1] + line[-1] in ("IO", "PI"))
    loads = [(f"{net}:1", end, 0.001, 0.0) for end in ends if end != driver]
    return [(driver, f"{net}:1", ohms, picofarads), *loads]


def text(design: Design, placed: Placed, layout: Layout, trees: str) -> tuple[str, int]:
    """The SPEF, and how many of its nets are lumped because qrouter's tree misses a pin."""
    by_alias = {words[0]: words for words in map(str.split, trees.splitlines()) if words}
    aliases = {net: alias for alias, net in placed.nets.items()}
    lines, lumped = [HEADER.format(top=placed.netlist.top)], 0
    for net, ends in _connections(placed, design.cells).items():
        segments = _tree(placed, net, by_alias.get(aliases[net], []))
        if ends.keys() - {node for segment in segments for node in segment[:2]}:
            segments = _lump(net, ends, *wires.totals(design.pdk, layout.nets[aliases[net]]))
            lumped += 1
        total = sum(segment[3] for segment in segments)
        lines += [f"*D_NET {net} {total:.6g}", "*CONN", *ends.values(), "*CAP"]
        lines += [f"{n} {end} {pf:g}" for n, (_, end, _, pf) in enumerate(segments, 1)]
        lines.append("*RES")
        lines += [f"{n} {a} {b} {ohms:g}" for n, (a, b, ohms, _) in enumerate(segments, 1)]
        lines += ["*END", ""]
    return "\n".join(lines), lumped
