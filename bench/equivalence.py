"""Proving real designs after synthesis, optimization and scan, beside the time of their synthesis.

ORFS_FLOW names the `flow` folder of OpenROAD-flow-scripts, which has aes, ibex and jpeg.
BENCH_DESIGNS picks some of the designs."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from harness import Server
from open_tools import KITS, has_slang
from real_designs import ANY_BLOCK_SDC, logikbench_params, orfs_params

from bench.figure import Figure, seconds

LIBRARY = KITS / "nangate45/nangate45_typ.lib.gz"
ORFS_DESIGNS = ["aes", "ibex", "jpeg"]
BLOCKS = """picorv32 codec8b10b colorconv crc32 firfix gearbox66 hamming ialu serv sha256
    wordalign""".split()
# Too short for most, so that the optimizer has work to do.
SDC = ANY_BLOCK_SDC.replace("-period 20", "-period 1").replace("_delay 1 ", "_delay 0.1 ")
NETLISTS = ["synthesized.v", "optimized.v", "scanned.v"]


def sources(design: str, folder: Path) -> dict[str, Any]:
    if design in ORFS_DESIGNS:
        found = orfs_params(Path(os.environ["ORFS_FLOW"]), "nangate45", design)
        return {"paths": found["design_path"], "includes": found["includes"], "top": found["top"]}
    found = logikbench_params(design, folder)
    return {key: found[key] for key in ("filelist", "top", "parameters")}


def call(server: Server, instance: Any, method: str, **arguments: Any) -> Any:
    """Waits however long it takes."""
    task = instance.start(method, **arguments)
    while (record := server.owner.finish(task))["status"] in ("queued", "running"):
        pass
    assert "data" in (record["result"] or {}), record
    return record["result"]["data"]


def measure(server: Server, design: str, folder: Path) -> Figure:
    load = sources(design, folder)
    (folder / "tight.sdc").write_text(SDC)
    inputs = [KITS, sys.prefix, *filter(None, [os.environ.get("ORFS_FLOW")])]
    yosys, timer, tester = tools = [
        server.owner.spawn(tool, workdir=folder, inputs=inputs)
        for tool in ("yosys", "opensta", "dft")
    ]
    for tool in tools:
        call(server, tool, "api_read_liberty", path=str(LIBRARY))
    call(server, yosys, "api_load_design", **load)
    synthesis = seconds(lambda: call(server, yosys, "api_run_synthesis"))
    cells = call(server, yosys, "api_report_qor")["cell_count"]
    call(server, yosys, "api_write_netlist", path=NETLISTS[0])
    call(server, timer, "api_load_design", path=NETLISTS[0], top=load["top"])
    call(server, timer, "api_read_sdc", path="tight.sdc")
    call(server, timer, "api_optimize", max_sec=20)
    call(server, timer, "api_write_netlist", path=NETLISTS[1])
    call(server, tester, "api_load_design", path=NETLISTS[1], top=load["top"])
    call(server, tester, "api_insert_scan")
    call(server, tester, "api_write_netlist", path=NETLISTS[2])

    def prove(netlist: str) -> None:
        proof = call(server, yosys, "api_check_equivalence", path=netlist, timeout_sec=900)
        assert proof["verdict"] == "pass", (design, netlist, proof["reason"])

    slowest = max(seconds(partial(prove, netlist)) for netlist in NETLISTS)
    work = f"Proving {design}, {cells:,} cells"
    return Figure(work, slowest, synthesis, "s", "its synthesis", 1, 0.3, False)


def is_at_hand(design: str) -> bool:
    if design in ORFS_DESIGNS and "ORFS_FLOW" not in os.environ:
        print(f"{design} is left out: set ORFS_FLOW", file=sys.stderr)
    elif design == "ibex" and not has_slang():
        print("ibex is left out: it needs a Yosys with read_slang", file=sys.stderr)
    else:
        return True
    return False


def run() -> Iterator[Figure]:
    if not LIBRARY.exists():
        print(f"The proofs are left out: there is no {LIBRARY}", file=sys.stderr)
        return
    designs = os.environ.get("BENCH_DESIGNS", "").split() or ORFS_DESIGNS + BLOCKS
    for design in filter(is_at_hand, designs):
        with tempfile.TemporaryDirectory() as name, Server(Path(name) / "server") as server:
            (folder := Path(name) / "work").mkdir()
            yield measure(server, design, folder)
