"""Pins as linear parts, from Liberty's tables of transition times."""

from __future__ import annotations

import math
from bisect import bisect_left

from serve import Json

PF, NS = 1e-12, 1e-9

Curve = list[tuple[float, float]]  # load in F, and the time constant of the edge in s


def _curve(edge: Json) -> Curve:
    constants = math.log((100 - edge["lower"]) / (100 - edge["upper"]))
    return [(load * PF, time * NS / constants) for load, time in edge["points"]]


def _at(curve: Curve, load: float) -> float:
    index = min(max(bisect_left(curve, (load, 0.0)), 1), len(curve) - 1)
    (x1, y1), (x2, y2) = curve[index - 1 : index + 1]
    return y1 + (y2 - y1) * (max(load, curve[0][0]) - x1) / (x2 - x1)


class Pin:
    def __init__(self, pin: Json) -> None:
        self.capacitance: float = pin["capacitance"] * PF
        self.drives: bool = pin["drives"]
        self.curves = [_curve(edge) for edge in pin["edges"]]  # for each arc, at the fastest input

    def holding_ohms(self) -> float:
        """Of the weakest arc: how much its edge slows with load."""
        return max((c[-1][1] - c[-2][1]) / (c[-1][0] - c[-2][0]) for c in self.curves)

    def time_constant(self, load: float) -> float:
        """Of the fastest edge."""
        return min(_at(curve, load) for curve in self.curves)
