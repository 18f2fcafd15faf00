"""A placed and routed design. This is the one reader of DEF."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import serve
from serve import Json

from analysis import files, lef
from analysis.geometry import TURNS, Box, Shape, around, box

PLACED = ("PLACED", "FIXED", "COVER")
ROUTED = ("ROUTED", "FIXED", "COVER", "NOSHIELD", "SHIELD")

Words = list[str]


@dataclass
class Cell:
    type: str
    macro: lef.Macro
    orientation: str
    x: float  # where the macro's origin lands
    y: float

    def place(self, part: Box) -> Box:
        return part.turned(self.orientation).moved(self.x, self.y)

    @property
    def box(self) -> Box:
        return self.place(self.macro.outline)


@dataclass
class Route:
    """One path of a net's ordinary wiring."""

    layer: str  # on which it starts
    length: float = 0.0
    ends_in_via: bool = False


@dataclass
class Net:
    pins: list[tuple[str, str]] = field(default_factory=list)  # instance, or PIN for a port
    wires: list[Shape] = field(default_factory=list)
    vias: set[tuple[str, float, float]] = field(default_factory=set)
    ports: list[Shape] = field(default_factory=list)
    routes: list[Route] = field(default_factory=list)


def plain(name: str) -> str:
    """A name without the escapes, in which tools differ."""
    return name.replace("\\", "")


def _options(words: Words) -> list[Words]:
    """A statement, split at each +."""
    return [part.split() for part in " ".join(words).split(" + ")]


class Layout:
    def __init__(self, path: str, text: str, technology: lef.Technology) -> None:
        self.technology = technology
        self.text = re.sub(r"(?<!\S)#.*", "", text)
        if not re.search(r"\bEND\s+DESIGN\b", self.text):
            serve.refuse(f"{path} does not end in END DESIGN: it is cut off, or is not DEF")
        self.vias = dict(technology.vias)
        self.cells: dict[str, Cell] = {}
        self.nets: dict[str, Net] = {}
        self.port_nets: dict[str, str] = {}
        self.statement: Words = []
        try:
            self._read()
        except (ValueError, LookupError, ArithmeticError, TypeError):
            serve.refuse(f"{path} has DEF that cannot be read: {' '.join(self.statement)[:200]}")

    def _read(self) -> None:
        self.top = self._header("DESIGN")[0]
        self.units = float(self._header("UNITS")[2])
        self.die = self._box(self._header("DIEAREA"))
        for name, *words in self._section("VIAS"):
            self.vias[name] = self._via(_options([name, *words])[1:])
        for words in self._section("COMPONENTS"):
            self._read_component(words)
        for words in self._section("PINS"):
            self._read_port(words)
        for section in "NETS", "SPECIALNETS":
            for words in self._section(section):
                self._read_net(words, is_special=section == "SPECIALNETS")

    def _header(self, keyword: str) -> Words:
        self.statement = [f"it has no {keyword}"]
        return str(re.findall(rf"(?m)^[ \t]*{keyword}\s+([^;]*);", self.text)[0]).split()

    def _section(self, name: str) -> Iterator[Words]:
        start = re.search(rf"(?m)^[ \t]*{name}\s+\d+\s*;", self.text)
        if not start:
            return
        self.statement = [f"it has no END {name}"]
        body, _ = re.split(rf"\bEND\s+{name}\b", self.text[start.end() :])
        for statement in re.split(r";(?!\S)", body):
            self.statement = statement.split()
            if self.statement:
                yield self.statement[1:]

    def _um(self, word: str) -> float:
        return float(word) / self.units

    def _box(self, words: Words) -> Box:
        """Around the points that the words hold."""
        points = [words[i + 1 : i + 3] for i, word in enumerate(words) if word == "("]
        return around(Box(*map(self._um, point * 2)) for point in points)

    def _via(self, options: list[Words]) -> list[Shape]:
        rule = {option[0]: option[1:] for option in options}
        if "VIARULE" not in rule:
            return [Shape(o[1], self._box(o)) for o in options if o[0] in ("RECT", "POLYGON")]
        rows, columns = map(int, rule.get("ROWCOL", ["1", "1"]))
        width, height, gap_x, gap_y = map(self._um, rule["CUTSIZE"] + rule["CUTSPACING"])
        x, y = (columns * (width + gap_x) - gap_x) / 2, (rows * (height + gap_y) - gap_y) / 2
        lower, cut, upper = (Shape(layer, Box(-x, -y, x, y)) for layer in rule["LAYERS"])
        return [lower, upper] + [cut] * (rows * columns)

    def _read_component(self, words: Words) -> None:
        name, cell_type = plain(words[0]), words[1]
        if cell_type not in self.technology.macros:
            serve.refuse(f"no LEF file has the cell {cell_type} of {name}; check pdk or lef")
        place = next((option for option in _options(words) if option[0] in PLACED), None)
        if not place:
            serve.refuse(f"the instance {name} is not placed; give the DEF of a placed design")
        macro = self.technology.macros[cell_type]
        turned, corner = macro.outline.turned(place[5]), self._box(place)
        self.cells[name] = Cell(
            cell_type, macro, place[5], corner.x1 - turned.x1, corner.y1 - turned.y1
        )

    def _read_port(self, words: Words) -> None:
        name = plain(words[words.index("NET") + 1])
        self.port_nets[plain(words[0])] = name
        net = self.nets.setdefault(name, Net())
        for port in " ".join(words).split(" + PORT"):
            options = _options(port.split())
            for place in (option for option in options if option and option[0] in PLACED):
                x, y = self._box(place).centre
                net.ports += [
                    Shape(option[1], self._box(option).turned(place[5]).moved(x, y))
                    for option in options
                    if option[0] == "LAYER"
                ]

    def _read_net(self, words: Words, is_special: bool) -> None:
        net = self.nets.setdefault(plain(words[0]), Net())
        # These two stand inside a path.
        text = re.sub(r" \+ (SHAPE|STYLE) \S+| (MASK|STYLE|TAPERRULE) \S+", "", " ".join(words))
        head, *options = _options(text.split())
        net.pins += [(plain(head[i + 1]), head[i + 2]) for i, w in enumerate(head) if w == "("]
        for keyword, *rest in options:
            if keyword == "RECT":
                net.wires.append(Shape(rest[0], self._box(rest)))
            elif keyword in ROUTED and rest:
                for path in " ".join(rest[keyword == "SHIELD" :]).split(" NEW "):
                    layer, *steps = path.split()
                    if is_special:
                        self._read_path(net, layer, self._um(steps.pop(0)), steps)
                    else:
                        usual = self.technology.layers[layer].width
                        net.routes.append(self._read_path(net, layer, usual, steps))

    def _read_path(self, net: Net, layer: str, width: float, steps: Words) -> Route:
        words, last, route = iter(steps), None, Route(layer)
        for word in words:
            if word == "(":
                x, y, *_ = list(iter(words.__next__, ")"))
                old = last or (0.0, 0.0)
                point = (old[0] if x == "*" else self._um(x), old[1] if y == "*" else self._um(y))
                if last and point != last:
                    x1, y1, x2, y2 = box(*last, *point)
                    dx, dy = (0, width / 2) if y1 == y2 else (width / 2, 0)
                    net.wires.append(Shape(layer, Box(x1 - dx, y1 - dy, x2 + dx, y2 + dy)))
                    route.length += x2 - x1 + y2 - y1
                last, route.ends_in_via = point, False
            elif word == "RECT":
                list(iter(words.__next__, ")"))
            elif last and word not in TURNS and word != "TAPER":
                net.vias.add((word, *last))
                metals = {s.layer for s in self.vias[word] if not self.is_cut(s.layer)}
                layer = min(metals - {layer}, default=layer)
                route.ends_in_via = True
        return route

    def is_cut(self, layer: str) -> bool:
        return self.technology.layers[layer].is_cut

    def working_cells(self) -> list[str]:
        """All but fill and taps, which have only supply pins."""
        return [name for name in self.cells if self.count_signal_pins(name) > 0]

    def count_signal_pins(self, cell: str) -> int:
        return len(self.cells[cell].macro.pins) - len(self.cells[cell].macro.uses)


def load(call: Json) -> Layout:
    """The design that the arguments def_file, top, and lef or pdk name."""
    technology = lef.read(call.get("lef") or serve.pdk(call["pdk"])["lef"])
    layout = Layout(call["def_file"], files.read_text(call["def_file"]), technology)
    if call.get("top", layout.top) != layout.top:
        serve.refuse(f"{call['def_file']} holds the design {layout.top}, not {call['top'][:80]}")
    if layout.die.width <= 0 or layout.die.height <= 0:
        serve.refuse(f"the DIEAREA of {call['def_file']} is empty")
    return layout
