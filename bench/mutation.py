"""40 mutants of LogikBench's blocks, beside one plain compile and run of the same testbench."""

from __future__ import annotations

import json
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import recorded
from harness import HACOO
from real_designs import logikbench_params

from bench.figure import Figure, seconds

BLOCKS = os.environ.get("BLOCKS", "median3x3 sad8x8 firfix").split()
CYCLES = 20_000


def cpu_seconds(work: Callable[[], object]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    work()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(block: str, folder: Path) -> tuple[float, float, float]:
    """The plain run, the first check, and a check after the testbench has changed."""
    params, workspace = logikbench_params(block, folder), folder / "work"
    top, rtl = params["top"], []
    (workspace / top).mkdir(parents=True)
    for word in Path(params["filelist"]).read_text().split():
        if word.endswith(".v"):
            rtl.append(f"{top}/{Path(word).name}")
            shutil.copy(word, workspace / rtl[-1])
    ports = recorded.ports_of(workspace, rtl, top)
    testbench = recorded.write_testbench(workspace, top, ports, CYCLES)
    recorded.run_plainly(workspace, [*rtl, testbench], "+record")
    # A check that passes does the most work, since it repeats each kill.
    args = {"rtl": rtl, "top": top, "testbench": testbench, "min_score": 0.1}
    stage = {"name": "tests", "checker": [{"clss": "MutationScoreChecker", "args": args}]}
    (folder / "flow.yaml").write_text(json.dumps({"stage": [stage]}))

    def check() -> None:
        command = [
            HACOO,
            "verify",
            workspace,
            top,
            "--config",
            folder / "flow.yaml",
            "--check-only",
        ]
        env = {**os.environ, "HACOO_HOME": str(folder / "home")}
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout

    timed = cpu_seconds if os.environ.get("CPU_TIME") else seconds
    plain = timed(lambda: recorded.run_plainly(workspace, [*rtl, testbench]))
    first = timed(check)
    with (workspace / testbench).open("a") as file:
        file.write("// changed\n")
    return plain, first, timed(check)


def run() -> list[Figure]:
    times = []
    for block in BLOCKS:
        with tempfile.TemporaryDirectory() as name:
            times.append(measure(block, Path(name)))
    plain, first, again = map(statistics.geometric_mean, zip(*times, strict=True))
    beside = "one plain compile and run"
    return [
        Figure("40 mutants, first check", first, plain, "s", beside, 40, 15, False),
        Figure("The same after the tests change", again, plain, "s", beside, 15, 5, False),
    ]
