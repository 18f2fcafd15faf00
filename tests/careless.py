"""Clients that ask and do not read, over each interface, and what the server then holds."""

import http.client
import json
import re
from pathlib import Path

from harness import Rpc

WAYS = ["rpc", "relay", "http", "mcp", "web"]


def peak_megabytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1024


def mcp_call(method, arguments, number=1):
    params = {"name": "hacoo_call", "arguments": {"method": method, "arguments": arguments}}
    return {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}


def post(server, token, path, body):
    connection = http.client.HTTPConnection("127.0.0.1", server.http_port)
    connection.request("POST", path, json.dumps(body), {"Authorization": f"Bearer {token}"})
    return connection


def ask_without_reading(server, token, way, count, method, **arguments):
    """The connections, which the caller closes: one over RPC, and one for each call over HTTP."""
    call = {"method": method, "arguments": arguments}
    if way in ("http", "web"):
        path = "/api/call" if way == "http" else "/web/call"
        return [post(server, token, path, call) for _ in range(count)]
    if way == "mcp":
        return [post(server, token, "/mcp", mcp_call(method, arguments)) for _ in range(count)]
    rpc = Rpc(server, token)
    for number in range(count):
        frame = call if way == "rpc" else {"mcp": mcp_call(method, arguments, number)}
        frame = {**frame, "request_id": str(number), "metadata": {"token": token}}
        rpc.send_frame(json.dumps(frame).encode())
    return [rpc]


def close_all(connections):
    for connection in connections:
        connection.close()
