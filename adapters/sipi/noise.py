"""The glitch on a quiet net when all its neighbours switch at once, for a supply of 1 V."""

from __future__ import annotations

from dataclasses import dataclass, field

from analysis import spice

SEPARATE_AGGRESSORS, NETS_IN_A_DECK = 6, 25


@dataclass
class Signal:
    name: str
    holding_ohms: float
    wire_ohms: float
    ground: float  # F, of the wire
    pins: float  # F
    time_constant: float  # s, of its own fastest edge
    coupling: dict[str, float] = field(default_factory=dict)

    @property
    def load(self) -> float:
        return self.ground + self.pins + sum(self.coupling.values())

    def aggressors(self) -> list[str]:
        """Magic rounds, so ties are common, and it lists them in another order each time."""
        return sorted(self.coupling, key=lambda name: (-round(self.coupling[name], 21), name))


def bound(victim: Signal, signals: dict[str, Signal]) -> float:
    """The lesser of the charge that is shared, and the driver's drop under the steepest edges."""
    amperes = sum(c / signals[name].time_constant for name, c in victim.coupling.items())
    shared = sum(victim.coupling.values()) / victim.load
    return min(shared, amperes * (victim.holding_ohms + victim.wire_ohms))


def _edges(victim: Signal, signals: dict[str, Signal]) -> list[tuple[float, float]]:
    """The coupling and time constant of each aggressor; the weakest act as one."""
    edges = [(victim.coupling[name], signals[name].time_constant) for name in victim.aggressors()]
    edges, rest = edges[:SEPARATE_AGGRESSORS], edges[SEPARATE_AGGRESSORS:]
    farads = sum(c for c, _ in rest)
    return edges + ([(farads, farads / sum(c / tau for c, tau in rest))] if rest else [])


def _add(circuit: spice.Circuit, victim: Signal, edges: list[tuple[float, float]]) -> None:
    near, far = (victim.name, "near"), (victim.name, "far")
    circuit.resistor(near, spice.GROUND, victim.holding_ohms)
    circuit.resistor(near, far, max(victim.wire_ohms, 0.01))
    circuit.capacitor(near, spice.GROUND, victim.ground / 2)
    circuit.capacitor(far, spice.GROUND, victim.ground / 2 + victim.pins)
    for index, (farads, time_constant) in enumerate(edges):
        # A load so large that the victim cannot slow the edge.
        aggressor, load = (victim.name, index), 1000 * farads
        circuit.resistor("supply", aggressor, time_constant / load)
        circuit.capacitor(aggressor, spice.GROUND, load)
        circuit.capacitor(aggressor, near, farads / 2)
        circuit.capacitor(aggressor, far, farads / 2)


def simulate(victims: list[Signal], signals: dict[str, Signal]) -> dict[str, float]:
    """The peak at each victim's loads."""
    peaks: dict[str, float] = {}
    for start in range(0, len(victims), NETS_IN_A_DECK):
        batch, circuit = victims[start : start + NETS_IN_A_DECK], spice.Circuit()
        circuit.source("supply", 1)
        times = []
        for victim in batch:
            edges = _edges(victim, signals)
            _add(circuit, victim, edges)
            times += [(victim.holding_ohms + victim.wire_ohms) * victim.load]
            times += [time_constant for _, time_constant in edges]
        # A glitch peaks before the slower of its two time constants has passed.
        found = circuit.peaks([(v.name, "far") for v in batch], min(times) / 20, 2 * max(times))
        peaks.update(zip((victim.name for victim in batch), found))
    return peaks
