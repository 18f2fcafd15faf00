"""Pictures of a layout, for scripts that run in KLayout."""

from __future__ import annotations

import itertools
from pathlib import Path
from typing import Any

import pya  # type: ignore[import-not-found]

PICTURE_PIXELS = 900
COLOURS = [0x4C78A8, 0x54A24B, 0xEECA3B, 0x72B7B2, 0xB279A2, 0x9D755D, 0xBAB0AC]
MARK_COLOUR, OUTLINE_COLOUR = 0xFF0000, 0x808080
SOLID, HOLLOW, HATCHES = 0, 1, [4, 8]


def draw(
    layout: Any,
    top: str,
    layers: list[str],
    window: list[float],
    marks: list[list[float]],
    path: str,
    outlines: str | None = None,
) -> None:
    """Layers are given as NUMBER/DATATYPE, the lowest first, and boxes as x1, y1, x2, y2 in um."""
    view = pya.LayoutView()
    view.cellview(view.show_layout(layout.dup(), False)).cell_name = top
    view.clear_layers()
    styles = [(outlines, OUTLINE_COLOUR, HOLLOW)] if outlines else []
    # Cells are seen only through hatched wires.
    patterns = HATCHES if outlines else [SOLID]
    styles += zip(layers, itertools.cycle(COLOURS), itertools.cycle(patterns))
    for layer, colour, pattern in styles:
        style = pya.LayerProperties()
        style.source, style.dither_pattern = f"{layer}@1", pattern
        style.fill_color = style.frame_color = colour
        view.insert_layer(view.end_layers(), style)
    for setting in "text-visible", "grid-visible":
        view.set_config(setting, "false")
    view.set_config("background-color", "#ffffff")
    view.max_hier()

    box = pya.DBox(*window)
    longer = max(box.width(), box.height())
    # A violation is often thinner than a pixel. Markers last only while they are referred to.
    markers = [pya.Marker(view) for _ in marks]
    for marker, mark in zip(markers, marks):
        marker.set_box(pya.DBox(*mark).enlarged(longer / 90, longer / 90))
        marker.color, marker.line_width, marker.vertex_size = MARK_COLOUR, 3, 0
    view.zoom_box(box)
    size = [max(16, round(PICTURE_PIXELS * side / longer)) for side in (box.width(), box.height())]
    Path(path).write_bytes(view.get_pixels(*size).to_png_data())
