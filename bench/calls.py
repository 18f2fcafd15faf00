"""Calls through MCP and RPC, idle memory, and how much a model must read."""

from __future__ import annotations

import json
import os
import re
import socket
import statistics
import struct
import subprocess
import tempfile
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness import BUILD, ROOT, Instance, Server

from bench.figure import Figure

HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
LIBERTY = "/usr/share/qflow/tech/osu018/osu018_stdcells.lib"
STA = ["sta", "-no_splash", "-no_init", "-exit", str(ROOT / "adapters/lib/serve.tcl")]
# The peers hold the same tool, running the same adapter script.
STA_SETUP = [
    "method hacoo.start arguments {}",
    f"method api_read_liberty arguments {{path {LIBERTY}}}",
    "method api_load_design arguments {path netlist.v top pulse_meter}",
    "method api_set_clock arguments {period_ns 1.85}",
]
QUICK = "method api_get_design_state arguments {}"
ROUNDS = 7


@contextmanager
def listening(command: list[str], folder: Path) -> Iterator[tuple[int, int]]:
    """The port and process id of a peer."""
    env = {
        "HACOO_SCRIPT": ROOT / "adapters/opensta/opensta.tcl",
        "HACOO_LIB": ROOT / "adapters/lib",
        "HACOO_DESIGN": BUILD / "hacoo-design",
        "HACOO_STATE": folder,
        "HACOO_WORKDIR": folder,
        "PATH": os.environ["PATH"],
    }
    strings = {name: str(value) for name, value in env.items()}
    with subprocess.Popen(command, cwd=folder, env=strings, stdout=subprocess.PIPE) as peer:
        assert peer.stdout
        try:
            yield int(peer.stdout.readline()), peer.pid
        finally:
            peer.kill()


def post_to_sdk(port: int, method: str, params: dict[str, Any]) -> str:
    body = json.dumps({"jsonrpc": "2.0", "id": 0, "method": method, "params": params}).encode()
    request = urllib.request.Request(
        f"http://127.0.0.1:{port}/mcp", body, {**HEADERS, "Mcp-Session-Id": "s"}
    )
    with urllib.request.urlopen(request) as response:
        return str(response.read().decode())


def calls_a_second(
    port: int, header: str, connections: int, tool: str, arguments: dict[str, Any], expect: str
) -> float:
    body = json.dumps({"method": "tools/call", "params": {"name": tool, "arguments": arguments}})
    headers = [f"-H{name}: {value}" for name, value in HEADERS.items()] + [f"-H{header}"]
    command = ["wrk", "-t1", f"-c{connections}", "-d2s", f"-s{ROOT}/bench/calls.lua", *headers]
    printed = subprocess.check_output(
        [*command, f"http://127.0.0.1:{port}/mcp", "--", body[1:-1], expect], text=True
    )
    _, rate, wrong = printed.splitlines()[-1].split()
    assert wrong == "0", printed
    return float(rate)


def in_turns(ours: Callable[[], float], peers: Callable[[], float]) -> tuple[float, float]:
    """Medians of rounds that alternate, after one to warm up."""
    rounds = [(ours(), peers()) for _ in range(ROUNDS + 1)][1:]
    return statistics.median(r[0] for r in rounds), statistics.median(r[1] for r in rounds)


def megabytes(pid: int) -> float:
    found = re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) / 1024


def warm_opensta(server: Server, folder: Path) -> Instance:
    yosys = server.owner.spawn("yosys", workdir=folder, inputs=[ROOT / "examples"])
    yosys("api_read_liberty", path=LIBERTY)
    yosys("api_load_design", path=str(ROOT / "examples/demo/pulse_meter.v"), top="pulse_meter")
    yosys("api_run_synthesis")
    yosys("api_write_netlist", path="netlist.v")
    yosys("api_release_instance")
    sta: Instance = server.owner.spawn("opensta", workdir=folder)
    sta("api_read_liberty", path=LIBERTY)
    sta("api_load_design", path="netlist.v", top="pulse_meter")
    sta("api_set_clock", period_ns=1.85)
    return sta


def beside_the_sdk(server: Server, idle: float, sta: Instance, folder: Path) -> list[Figure]:
    ours, session = f"Authorization: Bearer {server.token}", "Mcp-Session-Id: s"
    with listening(["node", str(ROOT / "tests/interop/mcp/peer.mjs"), *STA], folder) as (port, pid):
        peer_idle = megabytes(pid)
        client = {"name": "bench", "version": "1"}
        post_to_sdk(
            port,
            "initialize",
            {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client},
        )
        for request in STA_SETUP:
            answer = post_to_sdk(
                port, "tools/call", {"name": "ask", "arguments": {"request": request}}
            )
            assert '"ok ' in answer, answer
        pings = in_turns(
            lambda: calls_a_second(server.http_port, ours, 16, "hacoo_ping", {}, "pong"),
            lambda: calls_a_second(port, session, 16, "echo", {"text": "pong"}, "pong"),
        )
        state = {"instance_id": sta.id, "method": "api_get_design_state"}
        quick = in_turns(
            lambda: calls_a_second(server.http_port, ours, 4, "hacoo_call", state, "pulse_meter"),
            lambda: calls_a_second(port, session, 4, "ask", {"request": QUICK}, "pulse_meter"),
        )
    return [
        Figure(
            "MCP `tools/call` over HTTP, 16 connections",
            *pings,
            "calls/s",
            "TypeScript SDK echo",
            5,
            8,
        ),
        Figure(
            "Quick call to a warm OpenSTA over MCP, 4 connections",
            *quick,
            "calls/s",
            "that SDK with pipes",
            2,
            4,
        ),
        Figure("Idle server memory", idle, peer_idle, "MB", "that SDK server", 1 / 4, 1 / 8, False),
    ]


def beside_a_bare_relay(server: Server, sta: Instance, folder: Path) -> Figure:
    relay = str(BUILD / "bench-relay")
    call = {
        "method": "api_get_design_state",
        "instance_id": sta.id,
        "metadata": {"token": server.token},
    }
    frame = json.dumps(call).encode()
    (folder / "frame").write_bytes(struct.pack(">I", len(frame)) + frame)
    (folder / "line").write_text(f"MARK {QUICK.encode().hex()}\n")

    def median(port: int, request: str) -> float:
        return float(subprocess.check_output([relay, "time", str(port), "10000", folder / request]))

    with listening([relay, "serve", *STA], folder) as (port, _):
        with socket.create_connection(("127.0.0.1", port)) as link, link.makefile() as replies:
            for request in STA_SETUP:
                link.sendall(f"MARK {request.encode().hex()}\n".encode())
                assert any(line.startswith("MARK ok") for line in replies)
        times = in_turns(lambda: median(server.port, "frame"), lambda: median(port, "line"))
    return Figure(
        "The same call over RPC, median latency",
        *times,
        "us",
        "bare relay, same hops",
        2,
        1.3,
        False,
    )


def text_for_a_model(server: Server, sta: Instance, folder: Path) -> Figure:
    arguments = {
        "instance_id": sta.id,
        "method": "api_report_timing",
        "arguments": {"max_paths": 20},
    }
    ours = len(server.mcp(folder).result("hacoo_call", **arguments)["content"][0]["text"])
    raw = sta("api_eval", script="report_checks -group_count 20; report_wns; report_tns")
    size = raw.get("output_bytes", len(raw["output"]))
    return Figure(
        "Text of a timing answer with 20 paths",
        ours,
        size,
        "bytes",
        "OpenSTA's report",
        1 / 10,
        1 / 50,
        False,
    )


def run() -> list[Figure]:
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch) / "server") as server:
        idle, folder = megabytes(server.process.pid), Path(scratch) / "design"
        sta = warm_opensta(server, folder)
        figures = [beside_a_bare_relay(server, sta, folder), text_for_a_model(server, sta, folder)]
        return beside_the_sdk(server, idle, sta, folder) + figures
