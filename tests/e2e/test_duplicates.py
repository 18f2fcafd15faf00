"""An MCP write that equals one in flight joins it, if it is really the same call."""

import json
import os
import signal
import time

import pytest
from bridging import script, start, with_shell
from harness import until
from harness.ledger import entries


def with_agents_shell(server):
    owner = with_shell(server)
    assert server.cli("agents", "allow", "sta", "sh").returncode == 0
    return owner


def running(rpc):
    return rpc("api_list_tasks", running=True)


def test_the_same_words_from_another_folder_are_another_call(server, tmp_path):
    owner, tasks = with_agents_shell(server), []
    for name in ("a", "b", "a"):
        (tmp_path / name).mkdir(exist_ok=True)
        job = {"tool": "sh", "command": ["-c", "sleep 600"], "inputs": ["."], "wait_sec": 0}
        tasks.append(server.mcp(tmp_path / name)("bridge.execute", **job)["task_id"])
    assert tasks[0] == tasks[2] != tasks[1]
    assert len(running(owner)) == 2


def test_a_call_that_joined_another_is_not_run_after_a_restart(server, tmp_path):
    owner, agent = with_agents_shell(server), server.mcp(tmp_path)
    job = {"tool": "sh", "command": ["-c", "sleep 600"]}
    task_id = agent("bridge.execute", **job, wait_sec=0)["task_id"]
    meta = {"progressToken": 1}
    agent.send("tools/call", name="bridge.execute", arguments={**job, "wait_sec": 170}, _meta=meta)
    assert task_id in agent.receive()["params"]["message"]
    server.kill()
    server.start()
    agent.send("ping")
    until(lambda: agent.receive().get("id") == agent.count)
    assert [task["task_id"] for task in running(owner)] == [task_id]


def held_ledger(server, folder):
    """An agent, and a ledger whose calls wait until the third of these is called."""
    server.owner("api_agent_allow", agent="sta", tool="ledger_fork")
    ledger = server.owner.spawn("ledger_fork", workdir=folder)
    pid = ledger.spawned["pid"]
    os.kill(pid, signal.SIGSTOP)
    return server.mcp(folder), ledger, lambda: os.kill(pid, signal.SIGCONT)


def test_a_write_that_follows_another_on_its_instance_runs_again(ledger_server, tmp_path):
    agent, ledger, go_on = held_ledger(ledger_server, tmp_path)
    for entry in "aabaa":
        call = {"method": "api_add", "arguments": {"entry": entry}, "wait_sec": 0}
        agent("hacoo_call", instance_id=ledger.id, **call)
    go_on()
    assert entries(ledger) == ["a", "b", "a"]


@pytest.mark.parametrize("named", ["rtl/top.v", "rtl"])
def test_a_job_on_a_file_that_has_changed_is_another_job(server, tmp_path, named):
    with_agents_shell(server)
    agent, source = server.mcp(tmp_path), tmp_path / "rtl/top.v"
    source.parent.mkdir()
    source.write_text("old")
    job = {"tool": "sh", "command": ["-c", "sleep 600"], "inputs": [named], "wait_sec": 0}
    first = agent("bridge.execute", **job)["task_id"]
    began = time.time()
    until(lambda: source.write_text("new") and source.stat().st_ctime > began + 0.002)
    second, third = (agent("bridge.execute", **job)["task_id"] for _ in range(2))
    assert first != second == third


def test_a_repeat_cancels_only_what_its_token_could_have_called(server, tmp_path):
    with_agents_shell(server)
    ada, viewer = server.user("ada", for_agent=True), server.user("ada", "viewer")
    job = script("sleep 600")
    task_id = start(ada, "sleep 600", request_id="one")

    def repeat_and_cancel(rpc):
        call = {"method": "api_bridge_execute", "arguments": job, "request_id": "one"}
        params = {"name": "hacoo_call", "arguments": {**call, "wait_sec": 0.05}}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        frame = {"mcp": message, "request_id": "r", "metadata": {"token": rpc.token}}
        for sent in frame, {"cancel": "r"}:
            rpc.send_frame(json.dumps(sent).encode())
        rpc.receive()

    repeat_and_cancel(viewer)
    assert ada("api_task_status", task_id=task_id, wait_sec=0.1)["status"] == "running"
    repeat_and_cancel(ada)
    assert ada.finish(task_id)["status"] == "cancelled"
