"""Plays the part of a tester, in Icarus Verilog with the library's own models of its cells.

`scan` is what hacoo-design's trace-scan reports of the design.
"""

from __future__ import annotations

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from analysis import files
from design import Design
from serve import Json

FLUSH = "00110011"
# The input that makes the probes load. No port's name holds a blank.
LOAD = "load all"


class Cycle(NamedTuple):
    """Inputs are set, outputs are compared, and then every clock gives one pulse.

    An input that is not given is as during a shift, or else 0.
    """

    inputs: dict[str, str]
    expected: dict[str, str]


def longest_chain(scan: Json) -> int:
    return max((len(chain["registers"]) for chain in scan["chains"]), default=0)


def _shift(scan: Json, load: list[str], unload: list[str]) -> list[Cycle]:
    length = max(map(len, load + unload), default=0)
    load = [bits.zfill(length) for bits in load]
    return [
        Cycle(
            {chain["in"]: bits[i] for chain, bits in zip(scan["chains"], load)},
            {chain["out"]: bits[i] for chain, bits in zip(scan["chains"], unload) if i < len(bits)},
        )
        for i in range(length)
    ]


def _probes(scan: Json) -> list[str]:
    return [
        f"{chain['out']} at {register}"
        for chain in scan["chains"]
        for register in chain["registers"]
    ]


def _shift_at_once(scan: Json, load: list[str], unload: list[str]) -> list[Cycle]:
    loaded, shown = (dict(zip(_probes(scan), "".join(bits))) for bits in (load, unload))
    return [Cycle({LOAD: "1", **loaded}, shown)]


def flush_cycles(scan: Json) -> list[Cycle]:
    length = longest_chain(scan) + len(FLUSH)
    bits = (FLUSH * length)[:length]
    opposite = bits.translate(str.maketrans("01", "10"))
    unload = [
        ("x" * len(chain["registers"]) + (opposite if chain["inverted"] else bits))[:length]
        for chain in scan["chains"]
    ]
    return _shift(scan, [bits] * len(unload), unload)


def pattern_cycles(scan: Json, patterns: list[Json], has_probes: bool) -> list[Cycle]:
    shift = _shift_at_once if has_probes else _shift
    cycles: list[Cycle] = []
    unload: list[str] = []
    for pattern in patterns:
        cycles += shift(scan, pattern["load"], unload)
        cycles.append(Cycle(*(dict(zip(scan[s], pattern[s])) for s in ("inputs", "outputs"))))
        unload = pattern["unload"]
    return cycles + (shift(scan, [], unload) if patterns else [])


def _simulate(verilog: str, vectors: list[str], outputs: int, models: list[str]) -> list[str]:
    sizes = {"INPUTS": len(vectors[0]), "OUTPUTS": outputs, "CYCLES": len(vectors) - 1}
    options = ["-gspecify", "-Ttyp", "-stester", *(f"-Ptester.{k}={v}" for k, v in sizes.items())]
    iverilog = os.environ["HACOO_BINARY"]
    with files.scratch() as folder:
        (folder / "design.v").write_text(verilog, "utf-8")
        shutil.copyfile(Path(__file__).with_name("tester.v"), folder / "tester.v")
        (folder / "vectors").write_text("\n".join(vectors))
        files.run(folder, iverilog, *options, "-oprogram", "tester.v", "design.v", *models)
        printed = files.run(folder, str(Path(iverilog).with_name("vvp")), "-n", "program")
    return re.findall(r"(?m)^response ([01xz]+)$", printed)


def model_beyond_icarus(models: list[str]) -> str | None:
    """Icarus leaves the last two arguments of a full $setuphold undriven."""
    delays_signals = re.compile(rb"\$setuphold\s*\((?:[^,;]*,){7}\s*\w")
    return next((path for path in models if delays_signals.search(Path(path).read_bytes())), None)


def play(design: Design, scan: Json, cycles: list[Cycle], models: list[str]) -> list[Json]:
    """The first wrong value of each output."""
    inputs, outputs = scan["inputs"], scan["outputs"]
    has_probes = any(LOAD in cycle.inputs for cycle in cycles)
    if has_probes:
        inputs, outputs = [*inputs, LOAD, *_probes(scan)], outputs + _probes(scan)
    resting = [(name, str(scan["during_shift"].get(name, 0))) for name in inputs]
    vectors = ["".join(c.inputs.get(name, level) for name, level in resting) for c in cycles]
    vectors.append("".join(str(int(name in scan["clocks"])) for name in inputs))
    verilog = design.run("test-bench", probes=int(has_probes))["verilog"]
    responses = _simulate(verilog, vectors, len(outputs), models)
    if len(responses) != len(cycles):
        raise files.ToolFailed(
            f"the simulation ended after {len(responses)} of {len(cycles)} cycles"
        )
    wrong: dict[str, Json] = {}
    for number, (cycle, response) in enumerate(zip(cycles, responses)):
        for port, value in zip(outputs, response):
            if (expected := cycle.expected.get(port, "x")) not in ("x", value):
                found = {"port": port, "cycle": number, "expected": expected, "got": value}
                wrong.setdefault(port, found)
    return list(wrong.values())
