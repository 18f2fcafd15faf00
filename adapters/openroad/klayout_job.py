"""Runs in KLayout, and makes GDSII or a picture of a DEF. Each setting is a file in a folder."""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path
from typing import Any

import pya  # type: ignore[import-not-found]

sys.path.insert(0, os.environ["HACOO_LIB"])
from klayout_picture import draw

FOLDER = Path(globals()["folder"])
ALWAYS_FROM_LEF = 1


def setting(name: str) -> list[str]:
    path = FOLDER / name
    return [line for line in path.read_text().split("\n") if line] if path.exists() else []


def read_def(options: Any) -> Any:
    config = options.lefdef_config
    config.lef_files, config.read_lef_with_def = setting("lef"), False
    config.macro_resolution_mode = ALWAYS_FROM_LEF
    layout = pya.Layout()
    layout.read(str(FOLDER / "layout.def"), options)
    return layout


def stream_out() -> list[str]:
    """Gives the cells that are left as abstracts."""
    technology, path = pya.Technology(), Path(setting("technology")[0])
    technology.load(str(path))
    options = technology.load_layout_options
    if layer_map := (setting("layer_map") or [options.lefdef_config.map_file])[0]:
        options.lefdef_config.map_file = str(path.parent / layer_map)
    layout = read_def(options)
    top = layout.cell(setting("top")[0])
    used = set(re.findall(r"^\s*- \S+ (\S+)", components(), re.MULTILINE))
    for file in setting("cells"):
        library = pya.Layout()
        library.read(file)
        for name in [name for name in sorted(used) if library.has_cell(name)]:
            layout.cell(name).clear()
            layout.cell(name).copy_tree(library.cell(name))
            used.remove(name)
    may_lack = setting("may_lack")
    if missing := [n for n in sorted(used) if not any(re.match(p, n) for p in may_lack)]:
        (FOLDER / "refusal").write_text(
            f"no GDSII file has the cell {missing[0]}; give it in merge"
        )
        return []
    saving = pya.SaveLayoutOptions()
    saving.format, saving.gds2_write_timestamps, saving.write_context_info = "GDS2", False, False
    saving.select_cell(top.cell_index())
    layout.write(setting("gds")[0], saving)
    return sorted(used)


def components() -> str:
    text = (FOLDER / "layout.def").read_text()
    return text[text.index("\nCOMPONENTS ") : text.index("\nEND COMPONENTS")]


def picture() -> list[str]:
    options = pya.LoadLayoutOptions()
    options.lefdef_config.produce_lef_pins = options.lefdef_config.produce_obstructions = False
    layout = read_def(options)
    by_name = {info.name: f"{info.layer}/{info.datatype}" for info in layout.layer_infos()}
    metals = [by_name[name] for name in setting("layers") if name in by_name]
    window, *marks = (list(map(float, box.split())) for box in setting("window") + setting("marks"))
    draw(
        layout, setting("top")[0], metals, window, marks, setting("picture")[0], by_name["OUTLINE"]
    )
    return []


(FOLDER / "answer").write_text("\n".join(stream_out() if setting("gds") else picture()))
