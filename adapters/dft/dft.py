"""Scan insertion, its flush test, and stuck-at patterns."""

from __future__ import annotations

import json
import os
import time
from pathlib import Path

import design
import serve
import tester
from analysis import files, library
from analysis.verdict import judge, some
from design import Design
from serve import Json

# Cells times cycles: how much of the patterns Icarus replays bit by bit.
REPLAY_BUDGET = 1_000_000
# How many it replays of a design whose chains are too long for that, each loaded in one cycle.
PROBED_PATTERNS = 8
LISTED = 10


class State:
    def __init__(self) -> None:
        self.libraries: list[str] = []
        self.models: list[str] = []
        self.cells = design.Cells()
        self.design: Design | None = None
        self.paths: list[str] = []
        self.scan: Json | None = None
        self.flush: tuple[list[Json], list[str]] = [], []  # violations and doubts

    def loaded(self) -> Design:
        return self.design or serve.refuse(
            "no design is loaded; call api_load_design first", "BACKEND_ERROR"
        )

    def play(
        self, chip: Design, scan: Json, cycles: list[tester.Cycle], kind: str
    ) -> tuple[list[Json], list[str]]:
        if not self.models:
            return [], ["nothing was simulated; give api_read_liberty a pdk, or the cells' models"]
        try:
            wrong = tester.play(chip, scan, cycles, self.models)
        except files.ToolFailed as failure:
            return [], [str(failure)]
        if wrong and all(found["got"] in "xz" for found in wrong):
            if path := tester.model_beyond_icarus(self.models):
                return [], [
                    f"Icarus cannot run the models of {path}, whose flip-flops take their inputs "
                    "from the delayed signals of $setuphold; give functional models"
                ]
        return [{"type": kind, **found} for found in wrong], []


_state = State()


def api_read_liberty(call: Json) -> Json:
    if ("path" in call) == ("pdk" in call):
        serve.refuse("give either path or pdk")
    pdk = serve.pdk(call["pdk"]) if "pdk" in call else {}
    paths = library.paths_in(call["pdk"], call.get("corner")) if pdk else [call["path"]]
    found = library.read("copy", paths)
    models = call.get("models") or pdk.get("verilog", [])
    _state.cells.texts.insert(0, found["text"])
    _state.cells.names.update(found["cells"])
    _state.cells.dont_use += pdk.get("cells", {}).get("dont_use", [])
    for known, added in (_state.libraries, paths), (_state.models, models):
        known += [path for path in map(os.path.abspath, added) if path not in known]
    return {"libs": _state.libraries, "cells": len(_state.cells.names)}


def api_load_design(call: Json) -> Json:
    if not _state.cells.names:
        serve.refuse("no library is read; call api_read_liberty first", "BACKEND_ERROR")
    if ("path" in call) == ("paths" in call):
        serve.refuse("give either path or paths")
    paths = call.get("paths") or [call["path"]]
    chip = design.read(_state.cells, paths, call["top"])
    _state.design, _state.paths, _state.scan = chip, paths, None
    return {"top": chip.top, "cells": chip.cells, "registers": chip.registers}


def _check(chip: Design, start: float) -> Json:
    scan = chip.run("trace-scan")
    chains, violations = scan["chains"], scan["violations"]
    is_whole = all(chain["in"] for chain in chains)
    cycles = tester.flush_cycles(scan) if is_whole else []
    found, doubts = _state.play(chip, scan, cycles, "flush") if cycles else ([], [])
    shifts = is_whole and not found and not doubts
    _state.design, _state.scan = chip, scan
    _state.flush = ([], []) if shifts else (found or violations[: not is_whole], doubts)
    scanned = sum(len(chain["registers"]) for chain in chains)
    unscanned = sum(v["type"] == "unscanned_register" for v in violations)
    finding = (
        f"{scanned} registers on {len(chains)} chains, {unscanned} unscanned; "
        f"the flush test {'passed' if shifts else 'did not pass'}"
    )
    if not chains:
        finding = f"no chain, as no port clocks a flip-flop; {unscanned} registers unscanned"
    return {
        **judge(finding, found + violations, doubts, LISTED),
        "scanned_registers": scanned,
        "unscanned_registers": unscanned,
        "chains": len(chains),
        "longest_chain": tester.longest_chain(scan),
        "flush_cycles": len(cycles),
        "test_mode": chip.ports["test_mode"] if scan["has_test_mode"] else None,
        "cells": chip.cells,
        "elapsed_s": round(time.monotonic() - start, 3),
    }


def api_insert_scan(call: Json) -> Json:
    start = time.monotonic()
    return _check(_state.loaded().with_ports(call).with_scan(call["chains"]), start)


def api_check_scan(call: Json) -> Json:
    return _check(_state.loaded().with_ports(call), time.monotonic())


def _write_patterns(path: str, top: str, scan: Json, patterns: list[Json]) -> None:
    """docs/guides/analysis.md has the file's form."""
    document = {
        "top": top,
        **{key: scan[key] for key in ("inputs", "outputs", "clocks", "during_shift")},
        "chains": [{end: chain[end] for end in ("in", "out")} for chain in scan["chains"]],
        "patterns": patterns,
    }
    Path(path).write_text(json.dumps(document, indent=1, ensure_ascii=False), "utf-8")
    serve.artifact("patterns", path)


def hacoo_take_over(call: Json) -> None:
    """The netlist with the chains that were inserted before an upgrade."""
    paths = _state.paths
    api_load_design({"path": f"{call['folder']}/netlist.v", "top": _state.loaded().top})
    _state.paths = paths
    api_check_scan(call["calls"][-1]["arguments"])


def api_run_atpg(call: Json) -> Json:
    start, chip = time.monotonic(), _state.loaded()
    scan = _state.scan or serve.refuse(
        "call api_insert_scan or api_check_scan first", "BACKEND_ERROR"
    )
    if any(_state.flush):
        return judge("the chains have not passed their flush test", *_state.flush, LISTED)
    if not chip.cells:
        return judge("", [], ["the design has no cell, and so no fault to test"], LISTED)
    serve.progress("generating patterns")
    limits = {key: call[key] for key in ("max_patterns", "timeout_sec", "max_faults")}
    counts = chip.run("patterns", **limits)
    patterns, unseen = counts.pop("patterns"), counts.pop("unseen")
    _write_patterns(call["path"], chip.top, scan, patterns)

    serve.progress(f"replaying some of {len(patterns)} patterns")
    affordable = REPLAY_BUDGET // (chip.cells * (tester.longest_chain(scan) + 1))
    replayed = patterns[: affordable or PROBED_PATTERNS]
    cycles = tester.pattern_cycles(scan, replayed, has_probes=not affordable)
    found, doubts = _state.play(chip, scan, cycles, "mismatch")
    total, detected, target = counts["faults"], counts["detected"], call["target_coverage"]
    # Rounded down, so that no fault is lost in a figure that meets the target.
    coverage = 10000 * detected // (total - counts["redundant"] or 1) / 100
    finding = f"{coverage:g}% of stuck-at faults are detected, target {target:g}%"
    if coverage < target:
        found.append({"type": "coverage", "coverage": coverage, "target_coverage": target})
        if unseen:
            finding += (
                f"; no pattern sees what reaches {some(unseen)}: it is taken on a clock's second "
                "edge, or comes from an unscanned register, a three-state driver, a loop or a clock"
            )
    return {
        **judge(finding, found, doubts, LISTED),
        "coverage": coverage,
        "fault_coverage": 10000 * detected // (total or 1) / 100,
        "target_coverage": target,
        **counts,
        "patterns": len(patterns),
        "patterns_replayed": len(replayed),
        "path": call["path"],
        "elapsed_s": round(time.monotonic() - start, 3),
    }


def api_write_netlist(call: Json) -> Json:
    chip = _state.loaded()
    Path(call["path"]).write_text(chip.verilog, "utf-8")
    serve.artifact("netlist", call["path"])
    return {"path": os.path.abspath(call["path"]), "top": chip.top}


def api_get_design_state(_: Json) -> Json:
    return {
        "design": _state.design and {"top": _state.design.top, "paths": _state.paths},
        "libs": _state.libraries,
        "chains": len(_state.scan["chains"]) if _state.scan else 0,
    }
