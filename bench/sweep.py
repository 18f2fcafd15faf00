"""Sweeps of eight points, beside the same runs one by one with nothing reused."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path
from typing import Any

from harness import ROOT, Server
from real_designs import logikbench_params

from bench.figure import Figure, seconds


def compare(server: Server, template: str, params: dict[str, Any], over: dict[str, Any]) -> Figure:
    ((name, values),) = over.items()
    rows: list[dict[str, Any]] = []
    singles: list[dict[str, Any]] = []

    def call(method: str, **arguments: Any) -> Any:
        shutil.rmtree(server.home / "cache/stages", ignore_errors=True)
        return server.owner(method, template=template, **arguments)

    ours = seconds(lambda: rows.extend(call("api_flow_sweep", params=params, over=over)["rows"]))
    points = [{**params, name: value} for value in values]
    peer = seconds(lambda: singles.extend(call("api_flow_start", params=each) for each in points))
    for row, single in zip(rows, singles, strict=True):
        assert all(row[key] == single[key] for key in ("status", "verdict", "metrics")), row
    assert {row["verdict"] for row in rows} == {"pass", "fail"}, rows
    work = f"`{template}` over `{name}`"
    return Figure(
        work, 60 * len(rows) / ours, 60 * len(rows) / peer, "points a minute", "one by one", 2, 4
    )


def picorv32(server: Server, folder: Path) -> dict[str, Any]:
    params = logikbench_params("picorv32", folder)
    made = server.owner("api_flow_start", template="rtl_timing", params=params, workdir=str(folder))
    assert made["status"] == "success", made
    return {"design_path": str(folder / "synthesized.v"), "top": params["top"]}


def run() -> list[Figure]:
    cpu = {"design_path": str(ROOT / "examples/cpu/cpu.v"), "top": "cpu", "clock_period_ns": 8}
    periods = {"clock_period_ns": [2, 4, 8, 12, 16, 32, 64, 128]}
    limits = {"max_ir_drop_v": [0.001, 0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.12]}
    with tempfile.TemporaryDirectory() as name, Server(Path(name) / "server") as server:
        (folder := Path(name) / "netlist").mkdir()
        return [
            compare(server, "sta_only", picorv32(server, folder), periods),
            compare(server, "block_signoff", cpu, limits),
        ]
