"""A flat netlist as Python data, for adapters that translate it for their tool."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import design_data
import serve


class Bit(NamedTuple):
    name: str
    position: int | None = None

    def __str__(self) -> str:
        return self.name if self.position is None else f"{self.name}[{self.position}]"


# No identifier holds a space.
LOW, HIGH = Bit("constant 0"), Bit("constant 1")


@dataclass
class Gate:
    name: str
    cell: str
    pins: dict[str, Bit]


@dataclass
class Netlist:
    top: str
    ports: dict[str, str] = field(default_factory=dict)  # each one's direction
    ranges: dict[str, tuple[int, int]] = field(default_factory=dict)
    gates: list[Gate] = field(default_factory=list)
    assigns: list[tuple[Bit, Bit]] = field(default_factory=list)  # a port, and what it repeats

    def bits(self, name: str) -> list[Bit]:
        return _span(name, *self.ranges[name]) if name in self.ranges else [Bit(name)]

    def port_bits(self) -> dict[Bit, str]:
        return {bit: way for name, way in self.ports.items() for bit in self.bits(name)}


def _span(name: str, first: int, last: int) -> list[Bit]:
    step = 1 if last >= first else -1
    return [Bit(name, position) for position in range(first, last + step, step)]


def _bit(wire: Any) -> Bit:
    return Bit(*wire) if isinstance(wire, list) else (LOW, HIGH)[wire]


def read(path: str, top: str) -> Netlist:
    found = design_data.run(f"--netlist={path}", "gates", top)
    netlist = Netlist(top)
    for name, direction, span in found["ports"]:
        netlist.ports[name] = direction
        if span:
            netlist.ranges[name] = span[0], span[1]
    for name, cell, pins in found["gates"]:
        netlist.gates.append(gate := Gate(name, cell, {}))
        for pin, wire in pins:
            if pin in gate.pins:
                serve.refuse(f"{path}: the pin {pin} of {name} has more than one wire")
            gate.pins[pin] = _bit(wire)
    netlist.assigns = [(_bit(port), _bit(source)) for port, source in found["assigns"]]
    return netlist


def _identifier(name: str) -> str:
    # Escaping what could be a keyword changes no name.
    return (
        name if re.fullmatch(r"[A-Za-z_]\w*", name, re.A) and not name.islower() else f"\\{name} "
    )


def _wire(bit: Bit) -> str:
    if bit in (LOW, HIGH):
        return f"1'b{int(bit == HIGH)}"
    return bit.name + ("" if bit.position is None else f"[{bit.position}]")


def verilog(netlist: Netlist) -> str:
    """The text of a netlist whose nets have plain names, and whose only buses are ports."""
    lines = [f"module {netlist.top} ({', '.join(netlist.ports)});"]
    for name, direction in netlist.ports.items():
        span = "[{}:{}] ".format(*netlist.ranges[name]) if name in netlist.ranges else ""
        lines.append(f"  {direction} {span}{name};")
    used = {bit for gate in netlist.gates for bit in gate.pins.values()} - {LOW, HIGH}
    lines += [f"  wire {name};" for name in sorted({bit.name for bit in used} - set(netlist.ports))]
    for gate in netlist.gates:
        pins = ", ".join(f".{pin}({_wire(bit)})" for pin, bit in gate.pins.items())
        lines.append(f"  {gate.cell} {_identifier(gate.name)} ({pins});")
    return "\n".join([*lines, "endmodule", ""])
