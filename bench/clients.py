"""One warm call through each client, and a 1 GB file there and back in bounded memory."""

from __future__ import annotations

import filecmp
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import BUILD, HACOO, Server

from bench.figure import Figure, seconds

CALLS = 5000
STARTS = 200
MEGABYTES = 1024
METHOD = "api_get_design_state"
PYTHON = f"""
import sys, hacoo
client = hacoo.HacooClient()
for _ in range(int(sys.argv[2])): client.call("{METHOD}", sys.argv[1])
"""
TCL = f"""
package require hacoo
time {{hacoo::call {METHOD} -instance [lindex $argv 0]}} [lindex $argv 1]
"""
TRANSFER = """
import hacoo
client = hacoo.HacooClient()
client.put_file("sent", "stored")
client.get_file("stored", "back")
print(open("/proc/self/status").read())
"""


def peak_mb(status: str) -> float:
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def execute(server: Server, *words: object) -> str:
    paths = {"PYTHONPATH": f"{BUILD}/sdk/python", "TCLLIBPATH": f"{BUILD}/sdk/tcl"}
    command, env = [str(word) for word in words], {**server.env, **paths}
    return subprocess.check_output(command, env=env, cwd=server.folder, text=True)


def calls(server: Server) -> list[Figure]:
    sta = server.owner.spawn("opensta")
    (server.folder / "calls.tcl").write_text(TCL)
    clients = {
        "C": [BUILD / "sdk_caller", METHOD, sta.id, "{}", "status"],
        "Python": [sys.executable, "-c", PYTHON, sta.id],
        "Tcl": ["tclsh", "calls.tcl", sta.id],
    }

    def warm_us(words: list[object]) -> float:
        many = seconds(lambda: execute(server, *words, CALLS + 1))
        return (many - seconds(lambda: execute(server, *words, 1))) / CALLS * 1e6

    def start_us(*words: object) -> float:
        return seconds(lambda: [execute(server, *words) for _ in range(STARTS)]) / STARTS * 1e6

    bare = seconds(lambda: [sta(METHOD) for _ in range(CALLS)]) / CALLS * 1e6
    figures = [
        Figure(
            f"A warm call from {name}",
            warm_us(words),
            bare,
            "us",
            "plain Python frames",
            3,
            1.5,
            False,
        )
        for name, words in clients.items()
    ]
    cli, empty = start_us(HACOO, "call", METHOD, "-i", sta.id), start_us(sys.executable, "-Sc", "")
    return [
        *figures,
        Figure("A call from the CLI", cli, empty, "us", "starting Python", 1, 0.5, False),
    ]


def cat_through_socket(source: Path, target: Path) -> None:
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as near,
        listener.accept()[0] as far,
        open(target, "wb") as file,
        subprocess.Popen(["cat"], stdin=far.fileno(), stdout=file),
    ):
        subprocess.run(["cat", source], stdout=near.fileno(), check=True)
        near.shutdown(socket.SHUT_WR)


def transfer(server: Server) -> list[Figure]:
    sent, piece = server.folder / "sent", os.urandom(1 << 20)
    with open(sent, "wb") as file:
        for number in range(MEGABYTES):
            file.write(number.to_bytes(4, "big") + piece[4:])
    status: list[str] = []
    ours = seconds(lambda: status.append(execute(server, sys.executable, "-c", TRANSFER)))
    assert filecmp.cmp(sent, server.folder / "back", shallow=False)
    peer = sum(seconds(lambda: cat_through_socket(sent, server.folder / "back")) for _ in range(2))
    assert server.process
    memory = peak_mb(status[0]) + peak_mb(Path(f"/proc/{server.process.pid}/status").read_text())
    return [
        Figure(
            "1 GB up and down, from Python", ours, peer, "s", "`cat` through a socket", 4, 2, False
        ),
        Figure(
            "Its peak memory, client and server",
            memory,
            MEGABYTES,
            "MB",
            "the file",
            0.25,
            0.125,
            False,
        ),
    ]


def run() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        return calls(server) + transfer(server)
