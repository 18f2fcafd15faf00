"""Scan insertion, its flush test, and stuck-at patterns."""

from __future__ import annotations

import copy
import json
import os
import time
from pathlib import Path

import cells
import netlist
import scan
import serve
import tester
from analysis import files, library
from analysis.verdict import judge, some
from atpg import Generator
from model import Model
from serve import Json

# Cells times cycles: how much of the patterns Icarus replays, beyond the first.
REPLAY_BUDGET = 1_000_000
LISTED = 10


class State:
    def __init__(self) -> None:
        self.libraries: list[str] = []
        self.ports: list[str] = []  # the libraries as Yosys can read them
        self.models: list[str] = []
        self.types: dict[str, cells.CellType] = {}
        self.design: netlist.Netlist | None = None
        self.paths: list[str] = []
        self.scan: scan.Scan | None = None
        self.flush: tuple[list[Json], list[str]] = [], []  # violations and doubts

    def loaded(self) -> netlist.Netlist:
        return self.design or serve.refuse(
            "no design is loaded; call api_load_design first", "BACKEND_ERROR"
        )

    def play(
        self, chains: scan.Scan, cycles: list[tester.Cycle], kind: str
    ) -> tuple[list[Json], list[str]]:
        if not self.models:
            return [], ["nothing was simulated; give api_read_liberty a pdk, or the cells' models"]
        try:
            return tester.play(chains, cycles, self.models, kind), []
        except files.ToolFailed as failure:
            return [], [str(failure)]


_state = State()


def api_read_liberty(call: Json) -> Json:
    if ("path" in call) == ("pdk" in call):
        serve.refuse("give either path or pdk")
    pdk = serve.pdk(call["pdk"]) if "pdk" in call else {}
    paths = library.paths_in(call["pdk"], call.get("corner")) if pdk else [call["path"]]
    found = library.read("logic", paths, pdk.get("cells", {}).get("dont_use", []))
    models = call.get("models") or pdk.get("verilog", [])
    _state.types |= {name: cells.describe(name, cell) for name, cell in found["cells"].items()}
    _state.ports.append(found["ports"])
    for known, added in (_state.libraries, paths), (_state.models, models):
        known += [path for path in map(os.path.abspath, added) if path not in known]
    return {"libs": _state.libraries, "cells": len(_state.types)}


def api_load_design(call: Json) -> Json:
    if not _state.types:
        serve.refuse("no library is read; call api_read_liberty first", "BACKEND_ERROR")
    if ("path" in call) == ("paths" in call):
        serve.refuse("give either path or paths")
    paths = call.get("paths") or [call["path"]]
    _state.design = netlist.read(paths, call["top"], _state.ports, _state.types)
    _state.paths, _state.scan = paths, None
    instances = _state.design.instances()
    registers = sum(instance.type.has_state for instance in instances)
    return {"top": call["top"], "cells": len(instances), "registers": registers}


def _check(design: netlist.Netlist, call: Json, start: float) -> Json:
    chains = scan.Scan(design, call)
    found: list[Json] = []
    doubts: list[str] = []
    is_whole = all(chain.scan_in != netlist.UNKNOWN for chain in chains.chains)
    cycles = tester.flush_cycles(chains) if is_whole else []
    if cycles:
        found, doubts = _state.play(chains, cycles, "flush")
    shifts = is_whole and not found and not doubts
    _state.design, _state.scan = design, chains
    _state.flush = ([], []) if shifts else (found or chains.violations[: not is_whole], doubts)
    unscanned = sum(v["type"] == "unscanned_register" for v in chains.violations)
    finding = (
        f"{len(chains.flops)} registers on {len(chains.chains)} chains, {unscanned} unscanned; "
        f"the flush test {'passed' if shifts else 'did not pass'}"
    )
    if not chains.chains:
        finding = f"no chain, as no port clocks a flip-flop; {unscanned} registers unscanned"
    return {
        **judge(finding, found + chains.violations, doubts, LISTED),
        "scanned_registers": len(chains.flops),
        "unscanned_registers": unscanned,
        "chains": len(chains.chains),
        "longest_chain": chains.longest,
        "flush_cycles": len(cycles),
        "test_mode": call["test_mode"] if chains.test_mode else None,
        "cells": len(design.instances()),
        "elapsed_s": round(time.monotonic() - start, 3),
    }


def api_insert_scan(call: Json) -> Json:
    start, before = time.monotonic(), _state.loaded()
    design = netlist.Netlist(before.top, copy.deepcopy(before.module), before.types)
    scan.insert(design, call, call["chains"])
    return _check(design, call, start)


def api_check_scan(call: Json) -> Json:
    return _check(_state.loaded(), call, time.monotonic())


def api_run_atpg(call: Json) -> Json:
    start, design = time.monotonic(), _state.loaded()
    chains = _state.scan or serve.refuse(
        "call api_insert_scan or api_check_scan first", "BACKEND_ERROR"
    )
    if any(_state.flush):
        return judge("the chains have not passed their flush test", *_state.flush, LISTED)
    if not design.instances():
        return judge("", [], ["the design has no cell, and so no fault to test"], LISTED)
    model = Model(chains)
    generator = Generator(model, call["max_patterns"])
    generator.run(call["timeout_sec"])
    document = tester.describe(model, generator.patterns)
    Path(call["path"]).write_text(json.dumps(document, indent=1, ensure_ascii=False), "utf-8")
    serve.artifact("patterns", call["path"])

    cost = len(design.instances()) * (chains.longest + 1)
    replayed = document["patterns"][: max(1, REPLAY_BUDGET // cost)]
    found, doubts = _state.play(chains, tester.pattern_cycles(chains, replayed), "mismatch")
    total, detected, redundant = map(
        len, (generator.faults, generator.detected, generator.redundant)
    )
    # Rounded down, so that no fault is lost in a figure that meets the target.
    coverage, target = 10000 * detected // (total - redundant) / 100, call["target_coverage"]
    finding = f"{coverage:g}% of stuck-at faults are detected, target {target:g}%"
    if coverage < target:
        found.append({"type": "coverage", "coverage": coverage, "target_coverage": target})
        if unseen := model.unseen():
            finding += (
                f"; no pattern sees what reaches {some(unseen)}: it is taken on a clock's second "
                "edge, or comes from an unscanned register, a three-state driver, a loop or a clock"
            )
    return {
        **judge(finding, found, doubts, LISTED),
        "coverage": coverage,
        "fault_coverage": 10000 * detected // total / 100,
        "target_coverage": target,
        "faults": total,
        "detected": detected,
        "detected_by_flush": generator.by_flush,
        "redundant": redundant,
        "undetected": total - detected - redundant,
        "undetected_faults": [f._asdict() for f in generator.undetected()[: call["max_faults"]]],
        "patterns": len(generator.patterns),
        "patterns_replayed": len(replayed),
        "path": call["path"],
        "elapsed_s": round(time.monotonic() - start, 3),
    }


def api_write_netlist(call: Json) -> Json:
    design = _state.loaded()
    design.write(call["path"])
    serve.artifact("netlist", call["path"])
    return {"path": os.path.abspath(call["path"]), "top": design.top}


def api_get_design_state(_: Json) -> Json:
    return {
        "design": _state.design and {"top": _state.design.top, "paths": _state.paths},
        "libs": _state.libraries,
        "chains": len(_state.scan.chains) if _state.scan else 0,
    }
