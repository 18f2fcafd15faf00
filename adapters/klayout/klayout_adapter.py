"""KLayout. A check of layers that hold nothing finds nothing, so an empty layout is refused."""

from __future__ import annotations

import os
import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

import pya  # type: ignore[import-not-found]
import serve
from klayout_picture import draw
from serve import Json

MAX_MARKS = 1000


def _open(call: Json) -> tuple[Any, Any]:
    """The layout, which must outlive its cells, and the top cell."""
    with open(call["layout"], "rb") as file:
        if not file.read(11).startswith((b"\0\6\0\2", b"%SEMI-OASIS", b"\x1f\x8b")):
            serve.refuse(f"{call['layout']} is neither GDSII nor OASIS")
    layout = pya.Layout()
    layout.read(os.path.abspath(call["layout"]))
    tops = [layout.cell(call["top"])] if "top" in call else layout.top_cells()
    if len(tops) != 1 or tops[0] is None:
        names = ", ".join(cell.name for cell in layout.top_cells()[:10])
        serve.refuse(f"name one of the cells of {call['layout']} as top: {names}")
    for cell in [tops[0], *map(layout.cell, tops[0].called_cells())]:
        if cell.bbox().empty():
            serve.refuse(f"the cell {cell.name} is empty or missing, so it cannot be checked")
    return layout, tops[0]


def _check_layers(layout: Any, top: Any, pdk: Json, report: str) -> None:
    database = pya.ReportDatabase("width and space")
    database.top_cell_name = top.name
    cell = database.create_cell(top.name)
    shapes = 0
    for name, layer in (pdk.get("layers") or {}).items():
        region = pya.Region(top.begin_shapes_rec(layout.layer(*layer["gds"])))
        region.merge()  # The checks take a hundred times longer without it.
        shapes += not region.is_empty()
        for rule, check in ("width", region.width_check), ("space", region.space_check):
            category = database.create_category(f"{name}_{rule}")
            category.description = f"{name} {rule} < {layer[rule]} um"
            found = check(round(layer[rule] / layout.dbu))
            database.create_items(
                cell.rdb_id(), category.rdb_id(), pya.CplxTrans(layout.dbu), found
            )
    if not shapes:
        serve.refuse(f"{top.name} has no shape on any of the `layers` of the PDK {pdk['name']}")
    database.save(report)


def _run_deck(
    deck: str, call: Json, top: Any, report: str, epilogue: str = "", **more: str
) -> None:
    """The kits of ORFS and of LibreLane have different names for the same variables."""
    names = {
        **dict.fromkeys(["input", "in_gds"], os.path.abspath(call["layout"])),
        **dict.fromkeys(["top_cell", "cell"], top.name),
        **dict.fromkeys(["report", "report_file"], report),
        **dict.fromkeys(["feol", "beol", "offgrid"], "true"),
    }
    for name, value in {**names, **more}.items():
        pya.Interpreter.ruby_interpreter().define_variable(name, value)
    macro = pya.Macro(deck)
    macro.text += epilogue
    macro.run()


def _draw(layout: Any, top: Any, call: Json, boxes: list[list[float]]) -> str:
    layers = [layer["gds"] for layer in (serve.pdk(call["pdk"]).get("layers") or {}).values()]
    layers = layers or sorted([info.layer, info.datatype] for info in layout.layer_infos())
    whole = top.dbbox().enlarged(top.dbbox().width() / 40, top.dbbox().width() / 40)
    window = call.get("window", [whole.left, whole.bottom, whole.right, whole.top])
    if not pya.DBox(*window).area():
        serve.refuse("the window has no area")
    boxes = boxes + [mark["place"] for mark in call.get("marks", []) if "place" in mark]
    sources = [f"{number}/{datatype}" for number, datatype in layers]
    draw(layout, top.name, sources, window, boxes, call["picture"])
    serve.artifact("picture", call["picture"])
    return str(Path(call["picture"]).absolute())


def api_draw_layout(call: Json) -> Json:
    layout, top = _open(call)
    return {"top": top.name, "picture": _draw(layout, top, call, [])}


def api_run_drc(call: Json) -> Json:
    began, pdk = time.monotonic(), serve.pdk(call["pdk"])
    layout, top = _open(call)
    with tempfile.TemporaryDirectory() as folder:
        report = os.path.join(folder, "drc.lyrdb")
        if deck := (pdk.get("decks") or {}).get("klayout"):
            _run_deck(deck, call, top, report)
            if not os.path.exists(report):
                raise RuntimeError(f"{deck} wrote no report; it must call report(TITLE, $report)")
        else:
            _check_layers(layout, top, pdk, report)
        database = pya.ReportDatabase("")
        database.load(report)
        rules = len(list(database.each_category()))
        result = serve.report(report, limit=call["max_violations"])
        listed = (
            serve.report(report, limit=MAX_MARKS, aside=True) if database.num_items() else result
        )
        shutil.copyfile(report, call["report"])
    serve.artifact("report", call["report"])
    verdict = result["verdict"] if rules else "unknown"
    serve.text(f"{top.name}: {result['violations_total']} violations of {rules} rules")
    boxes = [found["place"] for found in listed["violations"] if "place" in found]
    return {
        **{key: os.path.abspath(call[key]) for key in ("layout", "report")},
        "kind": "drc",
        "top": top.name,
        "verdict": verdict,
        "clean": verdict == "pass",
        "total_errors": result["violations_total"],
        "rules": rules,
        "picture": _draw(layout, top, call, boxes),
        "elapsed_s": round(time.monotonic() - began, 3),
    }


def api_run_lvs(call: Json) -> Json:
    if not (deck := (serve.pdk(call["pdk"]).get("decks") or {}).get("klayout_lvs")):
        serve.refuse(f"the PDK {call['pdk']} has no `decks.klayout_lvs`", "NOT_FOUND")
    _layout, top = _open(call)
    with tempfile.TemporaryDirectory() as folder:
        compared = os.path.join(folder, "compared.lvsdb")
        # Decks only print whether the two match, so the comparison itself is saved and read.
        _run_deck(
            deck,
            call,
            top,
            os.path.join(folder, "report"),
            "\nlvs_data.write($compared)\n",
            compared=compared,
            target_netlist=os.path.join(folder, "extracted.cir"),
            **dict.fromkeys(["cdl_file", "schematic"], os.path.abspath(call["source"])),
        )
        database = pya.LayoutVsSchematic()
        database.read(compared)
        shutil.copyfile(compared, call["report"])
    serve.artifact("report", call["report"])
    matched, others = _circuits(database)
    is_whole = top.name.upper() in matched
    reason = (
        f"{len(others)} circuits do not match"
        if others
        else f"{top.name} matches its netlist"
        if is_whole
        else f"the deck did not compare {top.name}"
    )
    serve.text(reason)
    return {
        "kind": "lvs",
        "verdict": "fail" if others else "pass" if is_whole else "unknown",
        "reason": reason,
        "violations": [{"type": "mismatch", "cell": n} for n in others[: call["max_violations"]]],
        "violations_total": len(others),
        "top": top.name,
        "report": os.path.abspath(call["report"]),
    }


def _circuits(database: Any) -> tuple[list[str], list[str]]:
    """The names of the circuits that match, and of those that do not."""
    matched: list[str] = []
    others: list[str] = []
    reference = database.xref()
    for pair in reference.each_circuit_pair() if reference else []:
        # Fill is on one side only. A cell that matters spoils the circuit that holds it.
        if pair.first() and pair.second():
            matches = pair.status() in (reference.Match, reference.MatchWithWarning)
            (matched if matches else others).append(pair.first().name.upper())
    return matched, others
