"""Trace and knowledge queries with 1,000,000 records in each journal, beside the same with 10,000.

Both servers run at once and are asked in turn, so that other load falls on both. The first query of
each kind builds its index and is not counted."""

from __future__ import annotations

import itertools
import json
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from harness import Server

from bench.figure import Figure

SIZES = (1_000_000, 10_000)
ROUNDS = 300
LINES_PER_RUN = 30
AGENTS = ("synthesis", "apr", "sta")
ENGLISH = (
    "hold setup slack clock skew buffer slew corner violation path net driver fanout latch reset "
    "scan congestion antenna via crosstalk glitch margin library constraint derate macro"
).split()
CHINESE = ("保持时间", "建立时间", "时钟偏斜", "缓冲器", "违例", "拥塞", "串扰", "约束")

Record = dict[str, Any]


def decision_lines() -> Iterator[Record]:
    for number in itertools.count():
        run = f"run-{number * 3 // LINES_PER_RUN}"
        own = {"decision_id": f"dec-{number:010x}", "ts": number}
        why = {"stage": "eco", "action": "size a cell", "rationale": "it is on the worst path"}
        who = {"user": "owner", "agent": AGENTS[number % 3], "run_id": run}
        yield {"event": "decision", **own, **who, **why, "status": "pending"}
        yield {"event": "call", **own, "method": "api_report_timing", "measured": {"wns": -0.1}}
        yield {"event": "outcome", **own, "status": "ok", "metrics": {}, "note": ""}


def audit_lines() -> Iterator[Record]:
    for number in itertools.count():
        who = {
            "user": "owner",
            "agent": AGENTS[number % 3],
            "run_id": f"run-{number // LINES_PER_RUN}",
        }
        call = {"request_id": f"req-{number:016x}", "method": "api_report_timing", "status": "ok"}
        yield {"ts": number, **who, **call, "seq": number + 1}


def lessons() -> Iterator[Record]:
    """Common words, which a fixed share of all lessons has, and names, which few have."""
    chance = random.Random(1)
    for number in itertools.count():
        words = [*chance.sample(ENGLISH, 3), chance.choice(CHINESE), f"u{number // 4}"]
        cure = " ".join(chance.sample(ENGLISH, 4))
        tags = [chance.choice(ENGLISH)]
        yield {
            "id": f"kb-{number:010x}",
            "symptom": " ".join(words),
            "resolution": cure,
            "tags": tags,
        }


def write_journal(path: Path, records: Iterator[Record], count: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        for record in itertools.islice(records, count):
            file.write(json.dumps(record, ensure_ascii=False) + "\n")


def start(folder: Path, size: int) -> Server:
    # A server refuses a home that has journals and no state.
    Server(folder).start().close()
    server = Server(folder)
    write_journal(server.home / "logs/decisions.jsonl", decision_lines(), size)
    write_journal(server.home / "logs/hacoo-audit.jsonl", audit_lines(), size)
    write_journal(server.home / "knowledge/sta.jsonl", lessons(), size)
    return server


def trace(server: Server, size: int, chance: random.Random) -> None:
    found = server.owner("api_flow_trace", run_id=f"run-{chance.randrange(size // LINES_PER_RUN)}")
    assert (len(found["decisions"]), len(found["audit"])) == (LINES_PER_RUN // 3, LINES_PER_RUN)


def search(server: Server, size: int, chance: random.Random) -> None:
    common = " ".join(chance.sample(ENGLISH, 2))
    for wish in (
        {"keyword": common},
        {"keyword": f"{common} u{chance.randrange(size // 4)}"},
        {"keyword": chance.choice(CHINESE), "tags": [chance.choice(ENGLISH)]},
    ):
        assert server.owner("api_knowledge_query", agent="sta", **wish)


def measure(
    work: str, ask: Callable[[Server, int, random.Random], None], servers: list[Server]
) -> Figure:
    spent: dict[int, list[float]] = {size: [] for size in SIZES}
    for seed in range(ROUNDS + 1):
        for size, server in zip(SIZES, servers, strict=True):
            began = time.perf_counter()
            ask(server, size, random.Random(seed))
            spent[size].append(1000 * (time.perf_counter() - began))
    large, small = (statistics.median(spent[size][1:]) for size in SIZES)
    work = f"{work} at {SIZES[0]:,} records (indexed in {spent[SIZES[0]][0] / 1000:.0f} s)"
    return Figure(work, large, small, "ms", f"At {SIZES[1]:,}", 2, 1.2, higher_is_better=False)


def run() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        servers = [stack.enter_context(start(Path(folder, str(size)), size)) for size in SIZES]
        return [
            measure("A run's trace", trace, servers),
            measure("Three knowledge searches", search, servers),
        ]
