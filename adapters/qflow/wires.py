"""A routed net's whole resistance and capacitance, from DEF and LEF, as qrouter reckons them."""

from __future__ import annotations

import re
from pathlib import Path

from analysis.layout import Net
from serve import Json

KEYS = ("PITCH", "WIDTH", r"RESISTANCE\s+RPERSQ", r"CAPACITANCE\s+CPERSQDIST", "EDGECAPACITANCE")


def _layer(pdk: Json, layer: str) -> tuple[float, float, float]:
    """Its pitch, and the ohms and pF of a um of wire."""
    text = "".join(Path(path).read_text(errors="replace") for path in pdk["lef"])
    body = re.findall(rf"(?ms)^\s*LAYER\s+{re.escape(layer)}\s*$(.*?)^\s*END\b", text)[0]
    pitch, width, sheet, area, edge = (
        float([*re.findall(rf"(?m)^\s*{key}\s+([\d.eE+-]+)", body), 0][0]) for key in KEYS
    )
    return pitch, sheet / width, area * width + edge


def totals(pdk: Json, net: Net) -> tuple[float, float]:
    """In ohms and pF."""
    ohms = picofarads = 0.0
    for route in net.routes:
        pitch, resistance, capacitance = _layer(pdk, route.layer)
        # qrouter counts a via as one more pitch of wire.
        length = route.length + route.ends_in_via * pitch
        ohms += length * resistance
        picofarads += length * capacitance
    return ohms, picofarads
