"""A job outlives the server, runs once, and leaves nothing behind."""

import os
import signal
from pathlib import Path

import pytest
from bridging import await_output, decoded, script, start, with_shell
from harness import alive, descendants, until

WRAPPED = "sh -c 'setsid sh -c \"trap : TERM; sleep 600 & echo up; sleep 600\" & wait' & wait"


class Gate:
    """A file that a job waits for."""

    def __init__(self, folder):
        self.file = folder / "open"
        self.wait = f"until [ -e {self.file} ]; do sleep 0.02; done"
        self.inputs = [str(folder)]


@pytest.fixture
def gate(tmp_path):
    return Gate(tmp_path)


def nothing_is_left(server):
    return not server.keepers() and not list(server.home.glob("jobs/*"))


@pytest.mark.parametrize("ends_while_down", [False, True])
def test_a_job_survives_the_server_and_runs_once(server, gate, ends_while_down):
    admin = with_shell(server)
    order = {"text": f"echo ran; {gate.wait}; echo out >file", "inputs": gate.inputs}
    task_id = start(admin, request_id="once", **order)
    await_output(admin, task_id, "ran")
    server.kill()
    if ends_while_down:
        gate.file.touch()
        until(lambda: not list(server.home.glob("jobs/*")))
    server.start()
    assert start(admin, request_id="once", **order) == task_id
    gate.file.touch()
    assert decoded(admin.finish(task_id)["result"]["data"]) == {"file": b"out\n"}
    assert admin("api_task_log", task_id=task_id)["text"] == "ran\n"
    until(lambda: nothing_is_left(server))


def test_a_result_outlasts_a_keeper_that_gave_up_waiting(make_server, gate):
    server = make_server(HACOO_IDLE_TIMEOUT_S=0.1).start()
    admin = with_shell(server)
    task_id = start(admin, f"echo ran; {gate.wait}", inputs=gate.inputs)
    await_output(admin, task_id, "ran")
    server.kill()
    gate.file.touch()
    until(lambda: nothing_is_left(server))
    server.start()
    assert admin.finish(task_id)["result"]["data"]["exit_code"] == 0


@pytest.mark.parametrize("isolation", ["native", "none"])
def test_cancel_leaves_no_process_and_keeps_what_was_made(server, isolation):
    admin = with_shell(server, isolation=isolation)
    task_id = start(admin, f"echo half >part; {WRAPPED}")
    await_output(admin, task_id, "up")
    tree = descendants(server.keepers()[0])
    assert admin("api_task_cancel", task_id=task_id)["cancelled"]
    assert len(tree) >= 5 and not any(map(alive, tree))
    job = admin.finish(task_id)["result"]["data"]
    assert (job["termination"], job["result"]["status"]) == ("cancelled", "error")
    assert decoded(job) == {"part": b"half\n"}
    until(lambda: nothing_is_left(server))


def test_a_calls_own_timeout_ends_the_job(server):
    response = with_shell(server).request("api_bridge_execute", script("sleep 600"), timeout=0.5)
    ending = response["data"]["termination"] if response["data"] else response["error"]["code"]
    assert ending.lower() == "timeout"


def test_a_job_whose_keeper_dies_fails_and_is_not_run_again(server):
    admin = with_shell(server)
    task_id = start(admin, WRAPPED)
    await_output(admin, task_id, "up")
    (keeper,) = server.keepers()
    tree = descendants(keeper)
    os.kill(keeper, signal.SIGKILL)
    assert "keeper died" in admin.finish(task_id)["error"]
    until(lambda: not any(map(alive, tree)) and nothing_is_left(server))
    assert admin("api_task_log", task_id=task_id)["text"] == "up\n"


def spares(server):
    """Unlike a keeper that is just ending, a spare still has its input from the server."""
    pid = server.process.pid
    try:
        held = {os.readlink(fd) for fd in Path(f"/proc/{pid}/fd").iterdir()} - {os.devnull}
        return [child for child in descendants(pid) if os.readlink(f"/proc/{child}/fd/0") in held]
    except OSError:
        return []


def test_a_spare_keeper_is_used_is_not_missed_and_ends_with_the_server(server):
    admin = with_shell(server)

    def spare_after_a_job():
        assert admin("api_bridge_execute", **script("true"))["exit_code"] == 0
        until(lambda: nothing_is_left(server))
        [spare] = until(lambda: spares(server))
        return spare

    used = spare_after_a_job()
    killed = spare_after_a_job()
    until(lambda: not alive(used))
    os.kill(killed, signal.SIGKILL)
    until(lambda: not alive(killed))
    last = spare_after_a_job()
    server.kill()
    until(lambda: not alive(last))


def test_jobs_over_the_quota_wait_their_turn_even_across_a_restart(make_server, gate):
    server = make_server(HACOO_MAX_JOBS_PER_USER=1).start()
    admin = with_shell(server)
    first = start(admin, f"echo up; {gate.wait}", inputs=gate.inputs)
    dropped, last = start(admin, "echo no"), start(admin, "cat in", {"in": "kept"})
    await_output(admin, first, "up")
    assert server.user("eve")("api_bridge_execute", **script("true"))["exit_code"] == 0
    assert admin("api_task_cancel", task_id=dropped)["cancelled"]
    server.kill()
    server.start()
    until(lambda: "waiting" in (admin("api_task_status", task_id=last)["progress"] or ""))
    gate.file.touch()
    assert admin.finish(last)["result"]["data"]["output"] == "kept"
    assert admin("api_task_log", task_id=dropped)["text"] == ""


def test_stopping_the_server_ends_its_jobs(server):
    admin = with_shell(server)
    await_output(admin, start(admin, WRAPPED), "up")
    tree = descendants(server.keepers()[0])
    assert server.cli("stop").returncode == 0
    assert not any(map(alive, tree)) and nothing_is_left(server)


def test_an_instance_is_held_to_its_limits_and_its_neighbour_is_not(owner, tmp_path):
    small = owner.spawn("tclsh", workdir=tmp_path, sandbox={"memory_gb": 0.03})
    neighbour = owner.spawn("tclsh", workdir=tmp_path)
    small.eval("set kept 1")
    greedy = "set big [string repeat x 60000000]; after 5000 {set t 1}; string length $big"
    assert neighbour.eval(greedy) == "60000000"
    assert "memory" in small.refusal("api_eval", script=f"{greedy}; vwait t").message
    assert small.eval("set kept") == "1"
    assert neighbour.eval("string length $big") == "60000000"
