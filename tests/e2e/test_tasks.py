"""Calls that go on, are repeated, cancelled or timed out."""

import signal
import subprocess

import pytest
from harness import HACOO, alive, descendants, until
from harness.ledger import entries


def test_a_task_has_status_progress_log_and_result(ledger, tmp_path):
    rpc, task = ledger.rpc, ledger.start("api_add", entry="a", until="go")
    until(lambda: rpc("api_task_status", task_id=task)["progress"] == "waiting for go")
    assert rpc("api_task_log", task_id=task)["text"].startswith("waiting for go")
    assert [t["task_id"] for t in rpc("api_list_tasks", running=True)] == [task]
    (tmp_path / "go").touch()
    record = rpc.finish(task)
    assert (record["status"], record["owner"], record["instance_id"]) == (
        "done",
        "owner",
        ledger.id,
    )
    assert record["result"] == {"data": {"count": 1}, "text": "", "artifacts": []}
    assert rpc("api_task_cancel", task_id=task) == {
        "task_id": task,
        "cancelled": False,
        "status": "done",
    }


def test_any_call_can_be_async(owner):
    task = owner.request("api_whoami", async_=True)["data"]["task_id"]
    assert owner.finish(task)["result"]["data"]["user"] == "owner"
    task = owner.request("api_spawn_instance", {"tool": "nothing"}, async_=True)["data"]["task_id"]
    assert owner.finish(task)["error_code"] == "ARGUMENT_ERROR"


def test_a_client_that_leaves_and_resends_gets_one_run(ledger_server, ledger, tmp_path):
    call = "api_add", {"entry": "a", "until": "go"}, ledger.id, "once"
    impatient = ledger_server.connect()
    impatient.send(*call)
    until((tmp_path / "began").exists)
    impatient.close()
    impatient.send(*call)
    (tmp_path / "go").touch()
    assert impatient.receive()["data"] == {"count": 1}
    ledger_server.kill()
    ledger_server.start()
    assert impatient.request(*call)["data"] == {"count": 1}
    assert entries(ledger) == ["a"]
    other_call = ledger.request("api_add", {"entry": "b"}, request_id="once")
    assert other_call["error"]["code"] == "ARGUMENT_ERROR"


def test_a_request_id_is_the_users_own_and_outlasts_the_instance(server):
    ada, bob = server.user("ada"), server.user("bob")
    spawned = [
        c.request("api_spawn_instance", {"tool": "tclsh"}, None, "1")["data"]
        for c in (ada, ada, bob)
    ]
    assert spawned[0] == spawned[1] and spawned[2]["owner"] == "bob"
    for _ in range(2):
        assert (
            ada.request("api_release_instance", None, spawned[0]["instance_id"], "2")["status"]
            == "ok"
        )


@pytest.mark.parametrize("method", ["api_add", "api_add_slowly", "api_list"])
def test_cancel_returns_the_instance_to_its_state_before(ledger, tmp_path, method):
    ledger("api_add", entry="kept")
    running = ledger.start(
        method, until="never", **({} if method == "api_list" else {"entry": "undone"})
    )
    dropped, later = (
        ledger.start("api_add", entry="dropped"),
        ledger.start("api_add", entry="later"),
    )
    until((tmp_path / "began").exists)
    for task in dropped, running:
        assert ledger.rpc("api_task_cancel", task_id=task)["cancelled"]
        assert ledger.rpc.finish(task)["status"] == "cancelled"
    assert ledger.rpc.finish(later)["status"] == "done"
    assert entries(ledger) == ["kept", "later"] and not ledger.record["restarted"]


def test_the_instance_shows_restoring_during_a_replay(ledger_server, tmp_path):
    ledger = ledger_server.owner.spawn("ledger_replay", workdir=tmp_path)
    (tmp_path / "go").touch()
    ledger("api_add", entry="a", until="go")
    (tmp_path / "go").unlink()
    assert ledger.request("api_list", {"until": "never"}, timeout=0.1)["error"]["code"] == "TIMEOUT"
    until(lambda: ledger.record["state"] == "restoring")
    (tmp_path / "go").touch()
    assert entries(ledger) == ["a"] and ledger.record["state"] == "ready"


def test_a_fork_keeps_what_no_replay_could(ledger_server, tmp_path):
    ledger = ledger_server.owner.spawn("ledger_fork", workdir=tmp_path)
    ledger("api_add_unsafely", entry="a")
    for method, arguments in ("api_list", {}), ("api_add", {"entry": "b"}):
        assert (
            ledger.request(method, {**arguments, "until": "never"}, timeout=0.1)["error"]["code"]
            == "TIMEOUT"
        )
    assert ledger.refusal("api_add_slowly", entry="c", then="fail").code == "BACKEND_ERROR"
    assert entries(ledger) == ["a"]


def test_quick_calls_do_not_fork(ledger_server):
    ledger = ledger_server.owner.spawn("ledger_fork")
    for entry in "abc":
        ledger("api_add", entry=entry)
        entries(ledger)
    assert descendants(ledger.record["pid"]) == []


def test_cancel_kills_what_the_command_started_and_spares_a_branch(server, tcl, tmp_path):
    tcl.eval("set x 1", replay=False)
    branch = tcl.branch()
    (keeper,) = server.keepers()
    task = tcl.start(
        "api_eval", script="set x 2; exec sh -c {setsid sleep 1000 & (sleep 1000 &); sleep 1000}"
    )

    def sleepers():
        return [
            p
            for p in descendants(keeper)
            if alive(p) and b"sleep" == open(f"/proc/{p}/comm", "rb").read().strip()
        ]

    started = until(lambda: len(found := sleepers()) == 3 and found)
    assert server.owner("api_task_cancel", task_id=task)["cancelled"]
    assert not any(map(alive, started))
    assert tcl.eval("set x") == branch.eval("set x") == "1"


def test_an_idle_instance_is_released_but_never_during_a_call(make_server, ledger_path, tmp_path):
    server = make_server(HACOO_IDLE_TIMEOUT_S=1, HACOO_ADAPTERS_PATH=ledger_path).start()
    busy = server.owner.spawn("ledger_fork", workdir=tmp_path)
    task = busy.start("api_add", entry="a", until="go")
    idle = server.owner.spawn("tclsh")
    until(lambda: len(server.owner("api_list_instances")) == 1)
    assert "idle" in idle.refusal("api_get_design_state").message
    (tmp_path / "go").touch()
    assert server.owner.finish(task)["status"] == "done"
    until(lambda: not server.keepers())


def test_the_cli_shows_progress_and_cancels_at_ctrl_c(ledger_server, tmp_path):
    ledger = ledger_server.owner.spawn("ledger_fork", workdir=tmp_path)
    command = [
        HACOO,
        "call",
        "api_add",
        "--instance",
        ledger.id,
        "--args",
        '{"entry": "a", "until": "never"}',
    ]
    cli = subprocess.Popen(command, env=ledger_server.env, stderr=subprocess.PIPE, text=True)
    assert any("waiting for never" in line for line in cli.stderr)
    cli.send_signal(signal.SIGINT)
    assert "CANCELLED" in cli.communicate()[1] and cli.returncode == 1
    assert entries(ledger) == []


def test_a_large_result_is_shown_like_a_small_one(server):
    shell, owner = server.owner.spawn("tclsh"), server.owner
    scripts = "string repeat x 200000", "error [string repeat y 100000]", "string repeat z 5"
    tasks = [shell.start("api_eval", script=script) for script in scripts]
    large, failed, small = map(owner.finish, tasks)
    assert large.keys() == small.keys() and large["result"]["data"]["result"] == "x" * 200000
    assert failed["status"] == "failed" and "yyy" in failed["error"]
    listed = owner("api_list_tasks", instance_id=shell.id, limit=3)
    assert [task["task_id"] for task in listed] == tasks[::-1]
    assert [task["status"] for task in listed] == ["done", "failed", "done"]
    assert not any("result" in task for task in listed)
    assert owner("api_task_cancel", task_id=tasks[0])["status"] == "done"
