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
# Both are quicker than any tool's parser, and counting lines hides none of the copy's cost.
READERS = {"-w": "words", "-l": "lines"}
ADAPTER = """\
name: counter
binary: tclsh
script: counter.tcl
methods:
  api_load:
    summary: Load
    effect: state
    params: &path {path: {type: string, file: read}, option: {type: string}}
  api_read: {summary: Read, effect: none, params: *path}
"""
SCRIPT = """\
proc api_load {call} {
    dict create count [exec env LC_ALL=C wc [dict get $call option] < [dict get $call path]]
}
interp alias {} api_read {} api_load
"""


def measure(counter: Instance, path: Path, option: str) -> tuple[float, float]:
    def read_and_hash() -> None:
        counter("api_read", path=str(path), option=option)
        with path.open("rb") as file:
            digest = hashlib.sha256()
            while block := file.read(1 << 16):
                digest.update(block)

    # New content each time, or the copy would be there already.
    with path.open("r+b") as file:
        file.write(os.urandom(16))
        os.fsync(file.fileno())
    # Nor may the last round's copy still be on its way to the disk.
    os.sync()
    before = seconds(read_and_hash)
    return seconds(lambda: counter("api_load", path=str(path), option=option)), before


def compare(server: Server, path: Path, option: str) -> Figure:
    counter = server.owner.spawn("counter", workdir=path.parent)
    ours, peers = zip(*(measure(counter, path, option) for _ in range(ROUNDS)), strict=True)
    counter("api_release_instance")
    times = statistics.median(ours), statistics.median(peers)
    name = f"Load and keep a 1 GB input, counting its {READERS[option]}"
    return Figure(name, *times, "s", "read and hash it", 1.5, 1.2, False)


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
            return [compare(server, path, option) for option in READERS]
