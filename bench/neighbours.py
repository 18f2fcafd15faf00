"""One user's slowest call beside another who is careless, and the server's memory meanwhile."""

from __future__ import annotations

import multiprocessing
import os
import resource
import socket
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.synchronize import Event
from pathlib import Path
from typing import Any

from bridging import start, with_shell
from careless import ask_without_reading, close_all, peak_megabytes
from harness import Rpc, Server

from bench.figure import Figure, milliseconds

MB = 1 << 20
SECONDS = 2
PAUSE_SECONDS = 0.002
ROUNDS = 3
MEMORY_BUDGET_MB = 200
CONNECTIONS = 3000
LOG_MB = 200

# Begins the load, and gives what must be closed to end it.
Load = Callable[[Server, str], list[Any]]


def unread(way: str, server: Server, token: str) -> list[Any]:
    return list(
        ask_without_reading(server, token, way, 100, "api_file_get", path="large", limit=8 * MB)
    )


def idle_connections(server: Server, token: str) -> list[Any]:
    held: list[Any] = []
    for _ in range(CONNECTIONS // 3):
        held.append(Rpc(server, token))
        held[-1].request("api_ping")
        held += [
            socket.create_connection(("127.0.0.1", port))
            for port in (server.port, server.http_port)
        ]
    return held


def searches(server: Server, token: str) -> list[Any]:
    (log,) = (server.home / "logs/tasks").glob("*.log")
    search = {"task_id": log.stem, "grep": r"(\w+\s*)+\d$"}
    return list(ask_without_reading(server, token, "rpc", 12, "api_task_log", **search))


def full_tmp(server: Server, token: str) -> list[Any]:
    rpc = Rpc(server, token)
    # A limit of its own keeps the load the same on machines of any size.
    job = start(rpc, "head -c 2G /dev/zero > /tmp/full", sandbox={"memory_gb": 1})
    assert rpc.finish(job)["result"]["data"]["exit_code"] != 0
    return [rpc]


LOADS: dict[str, Load] = {
    "100 unread answers over RPC": partial(unread, "rpc"),
    "100 unread answers over HTTP": partial(unread, "http"),
    "100 unread answers over MCP": partial(unread, "mcp"),
    f"{CONNECTIONS:,} idle connections": idle_connections,
    "12 searches of a log": searches,
    "a tool that fills its `/tmp`": full_tmp,
}


def be_careless(load: Load, server: Server, token: str, begin: Event, end: Event) -> None:
    begin.wait()
    held = load(server, token)
    end.wait(60)
    close_all(held)


def slowest_read(rpc: Rpc) -> float:
    slowest, end = 0.0, time.monotonic() + SECONDS
    while time.monotonic() < end:
        slowest = max(slowest, milliseconds(lambda: rpc("api_file_get", path="small")))
        time.sleep(PAUSE_SECONDS)
    return slowest


def measure(load: Load) -> tuple[float, float, float]:
    """The slowest read on an idle server, that from the load's first moment on, and the memory."""
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch)) as server:
        with_shell(server)
        ada, bob = server.user("ada"), server.user("bob")
        Path(ada("api_whoami")["workdir"], "large").write_bytes(os.urandom(8 * MB))
        bob("api_file_put", path="small", content="hello", text=True)
        if load is searches:
            ada.finish(start(ada, f"yes 'a line of a long log' | head -c {LOG_MB}M"))
        begin, end = multiprocessing.Event(), multiprocessing.Event()
        careless = multiprocessing.Process(
            target=be_careless, args=(load, server, ada.token, begin, end), daemon=True
        )
        careless.start()
        idle = slowest_read(bob)
        begin.set()
        beside = slowest_read(bob)
        end.set()
        careless.join()
        assert careless.exitcode == 0
        return idle, beside, peak_megabytes(server)


def run() -> list[Figure]:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    figures = []
    for name, load in LOADS.items():
        idle, beside, memory = zip(*(measure(load) for _ in range(ROUNDS)), strict=True)
        slowest, usual = statistics.median(beside), statistics.median(idle)
        figures += [
            Figure(f"Slowest read beside {name}", slowest, usual, "ms", "idle", 10, 3, False),
            Figure("The server's peak memory", max(memory), MEMORY_BUDGET_MB, "MB", "a budget", 1,
                   0.5, False),
        ]  # fmt: skip
    return figures
