"""The design as qflow sees it, and the way back to the caller's names.

qflow takes BLIF, in which gates have no names, and mangles odd names of nets. So each net goes in
as `n7x`, and a placed gate is known by the net that it drives.
"""

from __future__ import annotations

import re
from dataclasses import replace

import cell_pins
import serve
from analysis.layout import Layout
from gates import HIGH, LOW, Bit, Gate, Netlist

# A net that blifFanout has split off another has that one's name and a suffix.
BRANCH = re.compile(r"n\d+x")


class Namer:
    """Gives names that no two things share, even where case is ignored, as in SPICE."""

    def __init__(self, taken: list[str]) -> None:
        self.taken = {name.lower() for name in taken}

    def __call__(self, wanted: str) -> str:
        while wanted.lower() in self.taken:
            wanted += "_"
        self.taken.add(wanted.lower())
        return wanted


def _without_assigns(netlist: Netlist, buffer: tuple[str, str, str]) -> list[Gate]:
    """A port that repeats another, or a constant, gets a buffer."""
    cell, data, output = buffer
    return netlist.gates + [
        Gate(f"{port}_buffer", cell, {data: source, output: port})
        for port, source in netlist.assigns
    ]


def enlarge_pins(layout: str) -> str:
    """A pin that nothing reaches, or only a via, is a speck of metal below the least area.

    It becomes as wide as a via and a little longer. qrouter keeps no room for a larger one.
    """
    vertical = re.findall(r"TRACKS X .* LAYER (\S+)", layout)

    def enlarge(pin: re.Match[str]) -> str:
        across, along = 4 * int(pin["half"]) // 3, 2 * int(pin["half"])
        x, y = (across, along) if pin["layer"] in vertical else (along, across)
        return f"{pin['head']} ( {-x} {-y} ) ( {x} {y} )"

    head = r"(?P<head>\+ NET n\d+x\s+\+ LAYER (?P<layer>\S+))"
    return re.sub(head + r" \( \S+ \S+ \) \( (?P<half>\d+) \S+ \)", enlarge, layout)


def escaped(name: str) -> str:
    return re.sub(r"([/\[\]])", r"\\\1", name)


class Design:
    def __init__(self, netlist: Netlist, pdk: serve.Json, buffer: tuple[str, str, str]) -> None:
        self.source, self.pdk, self.cells = netlist, pdk, cell_pins.read(pdk)
        self.supplies = {HIGH: pdk["supply"]["power"], LOW: pdk["supply"]["ground"]}
        cell_pins.require_known(netlist, self.cells)
        self.gates = _without_assigns(netlist, buffer)
        self._check()
        self.aliases = dict(self.supplies)
        for gate in self.gates:
            for pin in self._outputs(gate):
                gate.pins.setdefault(pin, Bit(f"{gate.name} {pin}"))
        for bit in [*netlist.port_bits(), *(b for gate in self.gates for b in gate.pins.values())]:
            self.aliases.setdefault(bit, f"n{len(self.aliases)}x")

    def _outputs(self, gate: Gate) -> list[str]:
        return [pin for pin, kind in self.cells[gate.cell].items() if kind == "OUTPUT"]

    def _check(self) -> None:
        for name, direction in self.source.ports.items():
            if not re.fullmatch(r"[A-Za-z_]\w*", name, re.A) or name in self.supplies.values():
                serve.refuse(f"the port {name} needs a plain name that is not a supply's")
            if direction == "inout":
                serve.refuse(f"qflow cannot route the inout port {name}; split it in two")
        if len(self.gates) < 2:
            serve.refuse("graywolf needs at least two cells to place")
        driven = {bit for bit, way in self.source.port_bits().items() if way == "input"}
        driven |= {LOW, HIGH}
        for gate in self.gates:
            for bit in (gate.pins[pin] for pin in self._outputs(gate) if pin in gate.pins):
                if bit in driven:
                    serve.refuse(f"{bit} has more than one driver, which qflow cannot handle")
                driven.add(bit)
        for gate in self.gates:
            for pin, kind in self.cells[gate.cell].items():
                if kind == "INPUT" and gate.pins.get(pin) not in driven:
                    serve.refuse(f"nothing drives the pin {pin} of {gate.name}")
        for bit in self.source.port_bits().keys() - driven:
            serve.refuse(f"nothing drives the output {bit}")

    def blif(self, model: str) -> str:
        lines = [f".model {model}"]
        for direction in "input", "output":
            bits = [bit for bit, way in self.source.port_bits().items() if way == direction]
            lines.append(" ".join([f".{direction}s", *(self.aliases[bit] for bit in bits)]))
        for gate in self.gates:
            if self._outputs(gate):
                pins = (f"{pin}={self.aliases[bit]}" for pin, bit in gate.pins.items())
                lines.append(f".gate {gate.cell} {' '.join(pins)}")
        return "\n".join([*lines, ".end", ""])

    def placed(self, layout: Layout) -> Placed:
        gates = {name: Gate(name, cell.type, {}) for name, cell in layout.cells.items()}
        for name, net in layout.nets.items():
            for instance, pin in net.pins:
                if instance not in ("PIN", "*"):
                    gates[instance].pins[pin] = Bit(name)
        return Placed(self, [gate for gate in gates.values() if gate.pins])

    def original_of(self, found: list[Gate]) -> dict[str, Gate]:
        """Which gate each placed one is. It fails unless qflow has only sized and buffered."""
        wanted = {
            self.aliases[gate.pins[pin]]: gate for gate in self.gates for pin in self._outputs(gate)
        }
        originals = {}
        for gate in found:
            pins = {pin: _trunk(bit.name) for pin, bit in gate.pins.items()}
            driven = [gate.pins[pin].name for pin in self._outputs(gate) if pin in gate.pins]
            if original := next((wanted[net] for net in driven if net in wanted), None):
                originals[gate.name] = original
                is_same = _family(gate.cell) == _family(original.cell) and pins == {
                    pin: self.aliases[bit] for pin, bit in original.pins.items()
                }
            else:
                is_same = len(pins) == 2 and len(set(pins.values())) == 1
            if not is_same:
                raise RuntimeError(f"qflow changed the logic at {(original or gate).name}")
        if len(originals) != sum(bool(self._outputs(gate)) for gate in self.gates):
            raise RuntimeError("qflow's layout lacks some of the netlist's cells")
        return originals


def _trunk(net: str) -> str:
    match = BRANCH.match(net)
    return match[0] if match else net


def _family(cell: str) -> str:
    return cell.rstrip("0123456789")


class Placed:
    """The netlist of a layout. Ports and cells keep their names; other nets get plain ones."""

    def __init__(self, design: Design, found: list[Gate]) -> None:
        source, originals = design.source, design.original_of(found)
        unique = Namer([*source.ports, *design.supplies.values()])
        self.instances: dict[str, str] = {}
        for gate in sorted(found, key=lambda gate: gate.name not in originals):
            name = originals[gate.name].name if gate.name in originals else f"buffer_{gate.name}"
            self.instances[gate.name] = unique(re.sub(r"(?a)[^\w./\[\]]", "_", name))
        kept = {**design.supplies, **source.port_bits()}
        bits = {alias: bit for bit, alias in design.aliases.items()}
        self.nets = {alias: bit for alias, bit in bits.items() if bit in kept}
        for net in (bit.name for gate in found for bit in gate.pins.values()):
            if net not in self.nets:
                name = f"n_{bits[_trunk(net)]}{net.removeprefix(_trunk(net))}"
                self.nets[net] = Bit(unique(re.sub(r"(?a)\W+", "_", name).rstrip("_")))
        gates = [
            Gate(self.instances[g.name], g.cell, {p: self.nets[b.name] for p, b in g.pins.items()})
            for g in found
        ]
        self.netlist = replace(source, gates=gates, assigns=[])

    def renamed(self, layout: str) -> str:
        names = {alias: str(bit) for alias, bit in self.nets.items() if bit not in (LOW, HIGH)}
        names.update({alias: escaped(name) for alias, name in self.instances.items()})
        layout = re.sub(r"\S+", lambda word: names.get(word[0], word[0]), layout)
        layout = re.sub(r"(?m)^DESIGN \S+", f"DESIGN {self.netlist.top}", layout)
        return re.sub(r"(?m)^BUSBITCHARS \S+", 'BUSBITCHARS "[]"', layout)
