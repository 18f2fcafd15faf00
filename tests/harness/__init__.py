"""Drives the real binary as its users do. Shared by the tests and the benchmarks."""

from harness.clients import CallError, Instance, McpStdio, Rpc
from harness.server import BUILD, HACOO, ROOT, Server
from harness.tools import TOOL_ENV, program
from harness.waiting import alive, descendants, until

__all__ = [
    "BUILD",
    "HACOO",
    "ROOT",
    "TOOL_ENV",
    "CallError",
    "Instance",
    "McpStdio",
    "Rpc",
    "Server",
    "alive",
    "descendants",
    "program",
    "until",
]
