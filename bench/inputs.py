"""Loading a 1 GB input, which is kept, beside reading and hashing it with nothing kept."""

from __future__ import annotations

import hashlib
import os
import statistics
import tempfile
from pathlib import Path

from harness import Instance, Server

from bench.figure import Figure, seconds

INPUT_BYTES = 10**9
ROUNDS = 3
# Counting words is quicker than any tool's parser, so it hides the least of the copy's cost.
ADAPTER = """\
name: counter
binary: tclsh
script: counter.tcl
methods:
  api_load: {summary: Load, effect: state, params: &path {path: {type: string, file: read}}}
  api_read: {summary: Read, effect: none, params: *path}
"""
SCRIPT = """\
proc api_load {call} {dict create words [exec env LC_ALL=C wc -w < [dict get $call path]]}
interp alias {} api_read {} api_load
"""


def measure(counter: Instance, path: Path) -> tuple[float, float]:
    def read_and_hash() -> None:
        counter("api_read", path=str(path))
        with path.open("rb") as file:
            digest = hashlib.sha256()
            while block := file.read(1 << 16):
                digest.update(block)

    # New content each time, or the copy would be there already.
    with path.open("r+b") as file:
        file.write(os.urandom(16))
        os.fsync(file.fileno())
    return seconds(lambda: counter("api_load", path=str(path))), seconds(read_and_hash)


def run() -> list[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        adapter, path = Path(scratch, "counter"), Path(scratch, "work/design.spef")
        adapter.mkdir()
        path.parent.mkdir()
        (adapter / "adapter.yaml").write_text(ADAPTER)
        (adapter / "counter.tcl").write_text(SCRIPT)
        with path.open("wb") as file:
            file.writelines([b"*1234:5 *678 0.0125\n" * 50_000] * (INPUT_BYTES // 10**6))
        with Server(Path(scratch, "server"), HACOO_ADAPTERS_PATH=adapter) as server:
            counter = server.owner.spawn("counter", workdir=path.parent)
            ours, peers = zip(*(measure(counter, path) for _ in range(ROUNDS)), strict=True)
    times = statistics.median(ours), statistics.median(peers)
    return [Figure("Load and keep a 1 GB input", *times, "s", "read and hash it", 1.5, 1.2, False)]
