"""timing_closure on other people's designs, beside the best of nine plain Yosys and ABC scripts.

Each design is closed twice: at the best script's own period, for the area, and at 0.6 of that, for
the shortest period. CLOSURE_DESIGNS narrows it to some of the designs.
"""

from __future__ import annotations

import json
import os
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import ROOT, Server
from real_designs import add_kit, logikbench_params

from bench import plain_synthesis as plain
from bench.figure import Figure

PDKS = ROOT.parent / "shared/pdks"
LIBRARIES = {
    "sky130hd": "sky130hd_tt.lib.gz",
    "nangate45": "nangate45_typ.lib.gz",
    "ihp-sg13g2": "sg13g2_stdcell_typ_1p20V_25C.lib.gz",
}
# LogikBench's blocks. Synthesis was tuned on the first four, and the others were chosen afterwards.
DESIGNS = {
    "serv": "ihp-sg13g2",
    "ialu": "sky130hd",
    "colorconv": "nangate45",
    "crc32": "nangate45",
    "dds": "sky130hd",
    "huffman": "nangate45",
    "wordalign": "ihp-sg13g2",
    "chiplink": "ihp-sg13g2",
    "umidev": "nangate45",
    "gearbox66": "sky130hd",
}
AMBITION = 0.6


@dataclass
class Ratios:
    period: float
    area: float
    time: float


def close(
    server: Server, library: plain.Library, design: dict[str, Any], period_ns: float, folder: Path
) -> tuple[plain.Result, float]:
    """The result as a plain OpenSTA sees it, and the seconds that the flow took."""
    folder.mkdir()
    (folder / "block.sdc").write_text(plain.constraints(library, period_ns))
    params = json.dumps({**design, "sdc": str(folder / "block.sdc"), "corners": ["typical"]})
    began = time.perf_counter()
    done = server.cli("flow", "run", "timing_closure", "--json", "--workdir", folder, "-p", params)
    took = time.perf_counter() - began
    manifest = json.loads(done.stdout)
    assert manifest["status"] == "success", manifest["error"]
    stages = {stage["name"]: stage for stage in manifest["stages"]}
    assert stages["equivalence"]["verdict"] == "pass", stages["equivalence"]
    metrics = manifest["metrics"]
    assert manifest["verdict"] == "pass" or metrics["wns"] < 0, stages["sta_report"]
    result = plain.measure(library, folder / "closed.v", design["top"], period_ns)
    assert period_ns - result.period_ns >= metrics["wns"] - 1e-4, (result, metrics)
    assert abs(result.area - metrics["area"]) < 1e-4 * result.area, (result, metrics)
    return plain.Result(metrics["possible_period_ns"] or period_ns, result.area), took


def compare(server: Server, name: str, folder: Path) -> Ratios:
    kit = DESIGNS[name]
    library = plain.Library(PDKS / kit / LIBRARIES[kit], folder)
    design = {**logikbench_params(name, folder), "pdk": kit}
    results, one_synthesis = plain.synthesize(library, design, folder)
    best = min(results.values(), key=lambda result: result.period_ns)
    level, took = close(server, library, design, best.period_ns, folder / "level")
    assert level.period_ns <= best.period_ns, f"{name} misses the plain scripts' period"
    fastest, longer = close(server, library, design, AMBITION * best.period_ns, folder / "fastest")
    print(
        f"{name} on {kit}: {fastest.period_ns:.3f} ns beside {best.period_ns:.3f}, "
        f"area {level.area:.0f} beside {best.area:.0f}, "
        f"{took:.1f} and {longer:.1f} s beside {one_synthesis:.1f}",
        file=sys.stderr,
        flush=True,
    )
    return Ratios(
        fastest.period_ns / best.period_ns,
        level.area / best.area,
        (took + longer) / 2 / one_synthesis,
    )


def run() -> list[Figure]:
    if not PDKS.exists():
        return []
    rows = []
    with tempfile.TemporaryDirectory() as root, Server(Path(root) / "server") as server:
        for kit in LIBRARIES:
            add_kit(server, PDKS / kit)
        for name in os.environ.get("CLOSURE_DESIGNS", "").split() or DESIGNS:
            (folder := Path(root) / name).mkdir()
            rows.append(compare(server, name, folder))

    def figure(work: str, member: str, beside: str, needed: float, goal: float) -> Figure:
        mean = statistics.geometric_mean(getattr(row, member) for row in rows)
        return Figure(work, mean * 100, 100, "%", beside, needed, goal, False)

    best = "the best of nine plain scripts"
    return [
        figure("Shortest period that timing_closure meets", "period", best, 0.85, 0.7),
        figure("Its area at that script's period", "area", best, 0.9, 0.75),
        figure("Its time, with the proof", "time", "one plain synthesis", 10, 4),
    ]
