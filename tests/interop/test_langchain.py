import json
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import HACOO, ROOT


@pytest.mark.parametrize("transport", ["stdio", "streamable_http"])
def test_langchain_lists_the_tools_and_times_a_design(server, tmp_path, transport):
    shutil.copy(ROOT / "tests/fixtures/designs/pair.v", tmp_path)
    (tmp_path / "pair.sdc").write_text("create_clock -name clk -period 0.3 [get_ports clk]\n")
    connection = {
        "stdio": {"command": str(HACOO), "args": ["mcp"], "env": server.env, "cwd": str(tmp_path)},
        "streamable_http": {
            "url": f"http://127.0.0.1:{server.http_port}/mcp",
            "headers": {"Authorization": f"Bearer {server.token}"},
        },
    }[transport]
    python = ROOT / ".venv/langchain/bin/python"
    script = Path(__file__).with_name("langchain_session.py")
    words = [python, script, json.dumps({"transport": transport, **connection}), tmp_path]
    done = subprocess.run(words, env=server.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert {"hacoo_call", "hacoo_try", "bridge_execute"} <= set(seen["tools"])
    direct = server.owner.request("api_report_timing", {}, seen["instance"])["data"]
    assert seen["timing"]["verdict"] == "fail"
    assert seen["timing"]["wns"] == direct["wns"] < 0
