"""Stuck-at patterns for the PicoRV32 core, beside the released version on the same netlist."""

from __future__ import annotations

import importlib.resources
import shutil
import tempfile
from pathlib import Path
from typing import Any

import released
from harness import HACOO, Server
from open_tools import spawn, synthesize

from bench.figure import Figure

TOP = "picorv32"
SOURCE = "benchmarks/blocks/picorv32/rtl/picorv32.v"
# LogikBench's copy has other defaults than the core's own, which give about 14,000 cells.
OFF = """ENABLE_PCPI ENABLE_MUL ENABLE_FAST_MUL ENABLE_DIV ENABLE_IRQ COMPRESSED_ISA BARREL_SHIFTER
    LATCHED_MEM_RDATA"""
ON = "ENABLE_COUNTERS64 ENABLE_REGS_DUALPORT TWO_STAGE_SHIFT CATCH_MISALIGN CATCH_ILLINSN"
PARAMETERS = dict.fromkeys(OFF.split(), 0) | dict.fromkeys(ON.split(), 1)


def make_netlist(folder: Path) -> None:
    shutil.copy(str(importlib.resources.files("logikbench") / SOURCE), folder / "core.v")
    with Server(folder / "synthesis") as server:
        synthesize(spawn(server.owner, "yosys", folder), "core.v", TOP, parameters=PARAMETERS)


def make_patterns(program: Path, home: Path, folder: Path) -> dict[str, Any]:
    server = Server(home)
    server.program = program
    with server:
        dft = spawn(server.owner, "dft", folder)
        dft("api_load_design", path="netlist.v", top=TOP)
        scan = dft("api_insert_scan")
        task = dft.start("api_run_atpg")
        while (record := server.owner.finish(task))["status"] in ("queued", "running"):
            pass
        answer: dict[str, Any] = scan | record["result"]["data"]
    assert scan["verdict"] == answer["verdict"] == "pass", answer
    return answer


def run() -> list[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name) / "work"
        folder.mkdir()
        make_netlist(folder)
        ours = make_patterns(HACOO, Path(name) / "ours", folder)
        peer = make_patterns(released.build() / "hacoo", Path(name) / "peer", folder)
    beside = "the released version"
    work = f"Stuck-at patterns for {ours['cells']:,} cells"
    return [
        Figure(work, ours["elapsed_s"], peer["elapsed_s"], "s", beside, 0.1, 0.05, False),
        Figure("Their coverage", ours["coverage"], peer["coverage"], "%", beside, 1, 1),
        Figure(
            "Their number", ours["patterns"], peer["patterns"], "patterns", beside, 1, 0.8, False
        ),
    ]
