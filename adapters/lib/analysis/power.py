"""The power of each instance: lines of a name and watts, as OpenSTA's api_write_power gives."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

import serve

from analysis import files
from analysis.layout import Layout, plain
from analysis.verdict import some


class Power(NamedTuple):
    watts: dict[str, float]  # of placed instances
    doubts: list[str]


def _rows(path: str) -> dict[str, float]:
    rows: dict[str, float] = {}
    for number, line in enumerate(files.read_text(path).split("\n"), 1):
        row = re.fullmatch(r'\s*"?(\S+?)"?[,\s]+"?([^,\s"]+)"?\s*', line)
        if not line.strip() or line.startswith("#") or (row and row[2] == "power_w"):
            continue
        try:
            name, watts = (plain(row[1]), float(row[2])) if row else ("", math.nan)
        except ValueError:
            name, watts = "", math.nan
        if not 0 <= watts < 1e6:
            serve.refuse(f"{path}:{number}: expected an instance's name and its power in W")
        if name in rows:
            serve.refuse(f"{path}:{number}: {name} is listed twice")
        rows[name] = watts
    return rows


def read(path: str, layout: Layout) -> Power:
    rows, working, doubts = _rows(path), layout.working_cells(), []
    if not working:
        doubts.append("the design has no cells")
    # A tie cell or a diode has one signal pin, and may well take no power.
    idle = {name for name in working if name in rows and layout.count_signal_pins(name) == 1}
    if missing := [name for name in working if not rows.get(name) and name not in idle]:
        doubts.append(f"{len(missing)} instances have no power in {path} ({some(missing)})")
    if unplaced := [name for name in rows if name not in layout.cells]:
        doubts.append(f"{len(unplaced)} instances of {path} are not in the DEF ({some(unplaced)})")
    return Power({name: watts for name, watts in rows.items() if name in layout.cells}, doubts)
