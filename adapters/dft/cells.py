"""What a library's cells compute, as truth tables and as Python functions of bit vectors."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import permutations

from serve import Json


def _columns(count: int) -> list[int]:
    """The value of each input in every row of a truth table."""
    return [sum(1 << row for row in range(1 << count) if row >> i & 1) for i in range(count)]


def _expression(table: int, count: int) -> str:
    """Shannon's expansion, in which `ones` is the vector of all ones."""
    if table in (0, (1 << (1 << count)) - 1):
        return "ones" if table else "0"
    half, x = 1 << (count - 1), f"x{count - 1}"
    low, high = (_expression(part, count - 1) for part in (table & (1 << half) - 1, table >> half))
    if low == high:
        return low
    simple = {
        ("0", "ones"): x,
        ("0", ""): f"({x}&{high})",
        ("", "0"): f"((ones^{x})&{low})",
        ("", "ones"): f"({x}|{low})",
        ("ones", ""): f"((ones^{x})|{high})",
    }
    known = (simple[key] for key in [(low, high), (low, ""), ("", high)] if key in simple)
    return next(known, f"({x}&{high}|(ones^{x})&{low})")


class Logic:
    def __init__(self, table: int, count: int) -> None:
        self.table, self.count = table, count
        arguments = "".join(f",x{i}" for i in range(count))
        # The text comes from the table alone, and holds nothing of the library's.
        self.evaluate: Callable[..., int] = eval(
            f"lambda ones{arguments}:{_expression(table, count)}"
        )

    def reduced(self, constants: list[int | None]) -> tuple[int | None, int] | None:
        """(None, value) or (input, inversion), if the constants leave no more than that."""
        ones, columns = (1 << (1 << self.count)) - 1, _columns(self.count)
        table = self.evaluate(
            ones, *(c if k is None else k * ones for c, k in zip(columns, constants))
        )
        for index, column in [(None, 0), *enumerate(columns)]:
            if table in (column, ones ^ column):
                return index, int(table != column)
        return None


@dataclass
class Literal:
    pin: str
    inverted: int


@dataclass
class Register:
    data: Literal
    clock: Literal
    clear: Literal | None
    preset: Literal | None
    outputs: list[Literal]


@dataclass
class CellType:
    name: str
    area: float
    is_usable: bool
    inputs: list[str]
    outputs: list[str]
    has_state: bool
    logic: dict[str, Logic]  # of outputs that are plain gates
    register: Register | None


def _register(pins: Json) -> Register:
    data, clock = (Literal(*pins[key]) for key in ("data", "clock"))
    clear, preset = (pins[key] and Literal(*pins[key]) for key in ("clear", "preset"))
    return Register(data, clock, clear, preset, [Literal(*output) for output in pins["outputs"]])


def describe(name: str, cell: Json) -> CellType:
    count = len(cell["inputs"])
    return CellType(
        name,
        cell["area"],
        cell["is_usable"],
        cell["inputs"],
        cell["outputs"],
        cell["has_state"],
        {pin: Logic(int(table, 2), count) for pin, table in cell["tables"].items()},
        cell["register"] and _register(cell["register"]),
    )


@dataclass(frozen=True)
class Function:
    name: str
    count: int
    of: Callable[..., int]  # of bit vectors

    def inverse(self) -> Function:
        return Function(f"inverted {self.name}", self.count, lambda *inputs: ~self.of(*inputs))


BUFFER = Function("buffer", 1, lambda a: a)
NOT = Function("inverter", 1, lambda a: ~a)
AND = Function("AND gate", 2, lambda a, b: a & b)
OR = Function("OR gate", 2, lambda a, b: a | b)
MUX = Function("multiplexer", 3, lambda select, high, low: select & high | ~select & low)

Choice = tuple[CellType, tuple[str, ...]]


def smallest(types: dict[str, CellType], function: Function) -> Choice | None:
    """A cell that computes the function, and its pins in the order of the function's inputs."""
    ones, columns = (1 << (1 << function.count)) - 1, _columns(function.count)
    for cell in sorted(types.values(), key=lambda cell: (cell.area, cell.name)):
        if cell.is_usable and len(cell.inputs) == function.count and len(cell.outputs) == 1:
            for order in permutations(range(function.count)) if cell.logic else []:
                table = function.of(*(columns[i] for i in order)) & ones
                if table == cell.logic[cell.outputs[0]].table:
                    return cell, tuple(cell.inputs[i] for i in order)
    return None
