"""Scan chains. They are always traced in the netlist, also those that were just put there."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import cells
import serve
from netlist import ONE, UNKNOWN, ZERO, Instance, Netlist
from serve import Json

ENABLE_FANOUT = 12
PORTS = {"scan_enable": "input", "scan_in": "input", "scan_out": "output", "test_mode": "input"}


class Source(NamedTuple):
    net: int
    inverted: int


class Tracer:
    """Sees through the gates that, with some inputs held high, only pass a signal on."""

    def __init__(self, netlist: Netlist, high: list[int]) -> None:
        self.inputs = set(netlist.ports("input").values())
        self.sources = dict.fromkeys([ONE, *high], Source(ZERO, 1))
        for gate in netlist.gates():
            sources = [self.source(net) for net in gate.inputs]
            passed = gate.logic.reduced([s.inverted if s.net == ZERO else None for s in sources])
            if passed:
                index, inverted = passed
                net, before = (ZERO, 0) if index is None else sources[index]
                self.sources[gate.output] = Source(net, before ^ inverted)

    def source(self, net: int) -> Source:
        return self.sources.get(net, Source(net, 0))

    def at(self, instance: Instance, literal: cells.Literal) -> Source:
        net, inverted = self.source(instance.net(literal.pin))
        return Source(net, inverted ^ literal.inverted)


class Flop(NamedTuple):
    instance: Instance
    pins: cells.Register
    clock: Source  # inverted: it takes the port's falling edge

    def resets(self) -> list[cells.Literal]:
        return [literal for literal in (self.pins.clear, self.pins.preset) if literal]


def _flops(netlist: Netlist, tracer: Tracer) -> list[Flop]:
    """The registers that a port clocks."""
    flops = (
        Flop(instance, pins, tracer.at(instance, pins.clock))
        for instance in netlist.instances()
        if (pins := instance.type.register)
    )
    return [flop for flop in flops if flop.clock.net in tracer.inputs]


def _idle_levels(flops: list[Flop], tracer: Tracer) -> dict[int, int]:
    """The resting level of each clock or reset port, so that most registers act as it leaves."""
    votes: dict[int, int] = defaultdict(int)
    for flop in flops:
        for net, inverted in [flop.clock, *(tracer.at(flop.instance, r) for r in flop.resets())]:
            if net in tracer.inputs:
                votes[net] += 1 if inverted else -1
    return {net: int(vote > 0) for net, vote in votes.items()}


@dataclass
class Chain:
    scan_out: int
    scan_in: int = UNKNOWN
    # From scan_in on; with each, whether it holds the inverse of what scan_out will show.
    flops: list[tuple[Flop, int]] = field(default_factory=list)
    inverted: int = 0


class Scan:
    def __init__(self, netlist: Netlist, names: Json) -> None:
        self.netlist = netlist
        ports = {key: netlist.port_nets(names[key], way) for key, way in PORTS.items()}
        self.tracer = Tracer(netlist, ports["scan_enable"][:1] + ports["test_mode"])
        flops = _flops(netlist, self.tracer)
        if not flops:
            ports = {key: [] for key in PORTS}
        for key, way in PORTS.items():
            if flops and not ports[key] and key != "test_mode":
                serve.refuse(f"the design has no {way} port {names[key]}; check {key}")
        self.shifting = dict.fromkeys(ports["scan_enable"][:1], 1)
        self.scan_ins, self.test_mode = ports["scan_in"], ports["test_mode"]
        self.idle = _idle_levels(flops, self.tracer) | dict.fromkeys(self.test_mode, 1)
        self.clocks = {flop.clock.net for flop in flops}
        self.unclaimed = {flop.instance.name for flop in flops}
        self.holders = {
            f.instance.net(q.pin): (f, q.inverted) for f in flops for q in f.pins.outputs
        }
        self.violations: list[Json] = []
        self.chains = [self._trace(index, net) for index, net in enumerate(ports["scan_out"])]
        self.longest = max((len(chain.flops) for chain in self.chains), default=0)
        self.flops = [flop for chain in self.chains for flop, _ in chain.flops]
        scanned = {flop.instance.name for flop in self.flops}
        self.violations += [
            {"type": "unscanned_register", "instance": cell.name, "cause": self._cause(cell)}
            for cell in netlist.instances()
            if cell.type.has_state and cell.name not in scanned
        ]

    def _cause(self, cell: Instance) -> str:
        if cell.name in self.unclaimed:
            return "it is on no chain"
        return "no port clocks it" if cell.type.register else "it is not a plain flip-flop"

    def _trace(self, index: int, scan_out: int) -> Chain:
        chain = Chain(scan_out)
        net, inverted = self.tracer.source(scan_out)
        while net in self.holders and self.holders[net][0].instance.name in self.unclaimed:
            flop, output_inverts = self.holders[net]
            self.unclaimed.remove(flop.instance.name)
            chain.flops.append((flop, inverted ^ output_inverts))
            net, input_inverts = self.tracer.at(flop.instance, flop.pins.data)
            inverted ^= output_inverts ^ input_inverts
        chain.flops.reverse()
        if net in self.scan_ins and chain.flops:
            chain.scan_in, chain.inverted = net, inverted
        else:
            before = chain.flops[0][0].instance.name if chain.flops else None
            self.violations.append({"type": "broken_chain", "chain": index, "before": before})
        return chain


class _Builder:
    def __init__(self, netlist: Netlist) -> None:
        self.netlist = netlist
        self.found: dict[str, cells.Choice | None] = {}

    def _cell(self, function: cells.Function) -> cells.Choice | None:
        if function.name not in self.found:
            self.found[function.name] = cells.smallest(self.netlist.types, function)
        return self.found[function.name]

    def gate(self, function: cells.Function, *inputs: int, output: int = 0) -> int:
        """Adds a cell with this function, or its inverse and an inverter."""
        if not self._cell(function) and self._cell(cells.NOT):
            if self._cell(function.inverse()):
                return self.gate(cells.NOT, self.gate(function.inverse(), *inputs), output=output)
            if function is cells.MUX:
                select, high, low = inputs
                when_low = self.gate(cells.AND, self.gate(cells.NOT, select), low)
                when_high = self.gate(cells.AND, select, high)
                return self.gate(cells.OR, when_high, when_low, output=output)
        cell, pins = self._cell(function) or serve.refuse(f"the library has no {function.name}")
        output = output or self.netlist.new_net()
        self.netlist.add_cell(cell, {**dict(zip(pins, inputs)), cell.outputs[0]: output})
        return output

    def copies(self, net: int, count: int) -> list[int]:
        """The net for each of `count` loads, through a tree of buffers."""
        if count <= ENABLE_FANOUT:
            return [net] * count
        buffers = [
            self.gate(cells.BUFFER, parent)
            for parent in self.copies(net, -(-count // ENABLE_FANOUT))
        ]
        return [buffers[index // ENABLE_FANOUT] for index in range(count)]


def _plan(flops: list[Flop], wanted: int) -> list[list[Flop]]:
    """A chain keeps to one edge of one clock, so that no skew can make it lose a bit."""
    domains = defaultdict(list)
    for flop in flops:
        domains[flop.clock].append(flop)
    counts = dict.fromkeys(domains, 1)
    for _ in range(min(wanted, len(flops)) - len(domains)):
        counts[max(counts, key=lambda clock: len(domains[clock]) / counts[clock])] += 1
    return [
        members[len(members) * i // counts[clock] : len(members) * (i + 1) // counts[clock]]
        for clock, members in domains.items()
        for i in range(counts[clock])
    ]


def _control_resets(builder: _Builder, flops: list[Flop], tracer: Tracer, port: str) -> None:
    """A reset that no port can hold off is held off by test_mode."""
    netlist, idle = builder.netlist, _idle_levels(flops, tracer) | {ZERO: 0}
    clocks = {flop.clock.net for flop in flops}
    loose = defaultdict(list)
    for flop in flops:
        for reset in flop.resets():
            net, inverted = tracer.at(flop.instance, reset)
            if idle.get(net) != inverted or net in clocks:
                loose[flop.instance.net(reset.pin), reset.inverted].append((flop, reset))
    if not loose:
        return
    test_mode = (netlist.port_nets(port, "input") or netlist.add_port(port, "input", 1))[0]
    for ((net, is_low), pins), mode in zip(loose.items(), builder.copies(test_mode, len(loose))):
        held = (
            builder.gate(cells.OR, net, mode)
            if is_low
            else builder.gate(cells.AND, net, builder.gate(cells.NOT, mode))
        )
        for flop, reset in pins:
            netlist.connect(flop.instance.name, reset.pin, held)


def insert(netlist: Netlist, names: Json, chains: int) -> None:
    tracer, builder = Tracer(netlist, []), _Builder(netlist)
    flops = _flops(netlist, tracer)
    if not flops:
        return
    plan = _plan(flops, chains)
    enable = netlist.port_nets(names["scan_enable"], "input")
    enables = builder.copies(
        (enable or netlist.add_port(names["scan_enable"], "input", 1))[0], len(flops)
    )
    scan_ins = netlist.add_port(names["scan_in"], "input", len(plan))
    scan_outs = netlist.add_port(names["scan_out"], "output", len(plan))
    _control_resets(builder, flops, tracer, names["test_mode"])
    for chain, previous, scan_out in zip(plan, scan_ins, scan_outs):
        for instance, pins, _ in chain:
            data = builder.gate(cells.MUX, enables.pop(), previous, instance.net(pins.data.pin))
            netlist.connect(instance.name, pins.data.pin, data)
            previous = instance.net(pins.outputs[0].pin)
            if previous == UNKNOWN:
                previous = netlist.new_net()
                netlist.connect(instance.name, pins.outputs[0].pin, previous)
        builder.gate(cells.BUFFER, previous, output=scan_out)
