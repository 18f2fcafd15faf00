"""The official MCP clients and the conformance suite, against the real server and real tools."""

import json
import os
import random
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

import anyio.from_thread
import httpx2
import pytest
from harness import HACOO, program
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

HERE = Path(__file__).parent / "mcp"
LIBERTY = "/usr/share/qflow/tech/osu018/osu018_stdcells.lib"
SDC = """create_clock -name clk -period 0.6 [get_ports clk]
set_input_delay 0.1 -clock clk [get_ports in*]
set_output_delay 0.1 -clock clk [all_outputs]
"""


def invented_design(seed):
    """A pipeline that exists nowhere but in this run."""
    rng = random.Random(seed)
    width = rng.randint(8, 14)
    names = ["in", "a", "b", "c"]
    terms = [f"{rng.choice('+-')} ({rng.choice(names)} ^ {rng.getrandbits(8)})" for _ in "abc"]
    stages = [f"{names[n + 1]} <= {names[n]} {term};" for n, term in enumerate(terms)]
    return f"""module made(input clk, input [{width}:0] in, output reg [{width}:0] c);
  reg [{width}:0] a, b;
  always @(posedge clk) begin {" ".join(stages)} end
endmodule
"""


@contextmanager
def typescript_client(kind, server, folder, url):
    with subprocess.Popen(
        ["node", HERE / "drive.mjs", kind, url or HACOO],
        cwd=folder,
        env={**server.env, "PATH": os.environ["PATH"], "TOKEN": server.token if url else ""},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as node:
        hello = json.loads(node.stdout.readline())
        assert "hacoo_call" in hello["tools"]
        assert (hello.get("version") == "2026-07-28") == (kind == "v2-stateless")

        def call(name, arguments):
            print(json.dumps({"name": name, "arguments": arguments}), file=node.stdin, flush=True)
            return json.loads(node.stdout.readline())["content"][0]["text"]

        yield call


@contextmanager
def python_client(mode, server, folder, url):
    if url:
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {server.token}"}, timeout=60)
        target = streamable_http_client(url, http_client=http)
    else:
        target = StdioServerParameters(command=str(HACOO), args=["mcp"], env=server.env, cwd=folder)
    with anyio.from_thread.start_blocking_portal() as portal:
        with portal.wrap_async_context_manager(Client(target, mode=mode)) as client:
            assert (client.protocol_version == "2026-07-28") == (mode == "auto")
            assert "hacoo_call" in [tool.name for tool in portal.call(client.list_tools).tools]
            yield (
                lambda name, arguments: portal.call(client.call_tool, name, arguments)
                .content[0]
                .text
            )


def run_steps(call, tool, folder, steps):
    spawned = call("hacoo_spawn_instance", {"tool": tool, "workdir": str(folder)})
    for method, arguments in steps:
        request = {"method": method, "arguments": arguments, "wait_sec": 120}
        text = call("hacoo_call", {"instance_id": json.loads(spawned)["instance_id"], **request})
        assert not text.startswith("ERROR"), text
    return json.loads(text)["data"]


def timed_by_hand(folder):
    script = f"read_liberty {LIBERTY}; read_verilog gates.v; link_design made; read_sdc made.sdc\n"
    (folder / "hand.tcl").write_text(script + "report_wns -digits 4; report_tns -digits 4\n")
    command = [program("opensta"), "-no_splash", "-no_init", "-exit", "hand.tcl"]
    printed = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    return {name: float(value) for name, value in re.findall(r"(wns|tns)(?: max)? (\S+)", printed)}


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize(
    "connect, kind",
    [(typescript_client, kind) for kind in ("v1", "v2", "v2-stateless")]
    + [(python_client, mode) for mode in ("legacy", "auto")],
)
def test_a_client_takes_a_design_from_rtl_to_timing(
    make_server, tmp_path, connect, kind, transport
):
    server = make_server()
    url = f"http://127.0.0.1:{server.start().http_port}/mcp" if transport == "http" else None
    (tmp_path / "made.v").write_text(invented_design(kind + transport))
    (tmp_path / "made.sdc").write_text(SDC)
    library = "api_read_liberty", {"path": LIBERTY}
    synthesis = [
        library,
        ("api_load_design", {"path": "made.v", "top": "made"}),
        ("api_run_synthesis", {}),
        ("api_write_netlist", {"path": "gates.v"}),
    ]
    timing = [
        library,
        ("api_load_design", {"path": "gates.v", "top": "made"}),
        ("api_read_sdc", {"path": "made.sdc"}),
        ("api_report_timing", {"max_paths": 2}),
    ]
    with connect(kind, server, tmp_path, url) as call:
        run_steps(call, "yosys", tmp_path, synthesis)
        report = run_steps(call, "opensta", tmp_path, timing)
    assert report["verdict"] == "fail" and report["violating_endpoints"] > 2
    assert {"wns": report["wns"], "tns": report["tns"]} == pytest.approx(
        timed_by_hand(tmp_path), abs=1e-4
    )


IN_BOTH = "tools-list resources-list prompts-list completion-complete dns-rebinding-protection"
WITHOUT_FIXTURES = {
    "2025-11-25": f"{IN_BOTH} server-initialize ping logging-set-level",
    "2026-07-28": f"{IN_BOTH} server-sse-multiple-streams caching sep-2164-resource-not-found "
    "http-header-validation server-stateless",
}


@pytest.mark.parametrize("revision", WITHOUT_FIXTURES)
def test_the_conformance_scenarios_that_need_no_fixtures_pass(server, tmp_path, revision):
    subprocess.run(
        ["node", HERE / "conformance.mjs", "server", "--requirements", revision, "-o", tmp_path],
        env={"PATH": os.environ["PATH"], "TOKEN": server.token, "PORT": str(server.http_port)},
        capture_output=True,
    )
    for scenario in WITHOUT_FIXTURES[revision].split():
        (results,) = tmp_path.glob(f"server-{scenario}-2*/checks.json")
        checks = json.loads(results.read_text())
        failures = [check for check in checks if check["status"] == "FAILURE"]
        assert any(check["status"] == "SUCCESS" for check in checks), scenario
        assert [
            f for f in failures if "does not list the diagnostic tool" not in f["errorMessage"]
        ] == []
