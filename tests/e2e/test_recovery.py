"""The tool, its keeper or the server dies."""

import json
import os
import signal
import sqlite3

import pytest
from harness import alive, descendants, until
from harness.ledger import entries


def kill(pid):
    os.kill(pid, signal.SIGKILL)
    until(lambda: not alive(pid))


def test_a_crashed_tool_comes_back_without_rewriting_files(ledger, tmp_path):
    (tmp_path / "in").write_text("b")
    ledger("api_add", entry="a")
    ledger("api_note", entry="once")
    ledger("api_add_file", path="in")
    (tmp_path / "in").write_text("b")
    before = ledger.record["pid"]
    os.kill(before, signal.SIGKILL)
    ledger("api_add", entry="c")
    assert entries(ledger) == ["a", "b", "c"] and (tmp_path / "notes.txt").read_text() == "once\n"
    assert ledger.record["restarted"] and ledger.record["pid"] != before


def test_a_call_that_kills_the_tool_is_not_replayed(ledger):
    ledger("api_add", entry="a")
    assert "process ended" in ledger.refusal("api_add", entry="b", then="crash").message
    assert entries(ledger) == ["a"]


def test_a_call_that_failed_halfway_is_part_of_the_state(ledger):
    ledger.refusal("api_add", entry="half", then="fail")
    before = entries(ledger)
    kill(ledger.record["pid"])
    assert entries(ledger) == before == ["half"]


def test_a_changed_input_is_replayed_as_it_was_read(ledger, tmp_path):
    (tmp_path / "in").write_text("old")
    ledger("api_add_file", path="in")
    (tmp_path / "in").write_text("new")
    kill(ledger.record["pid"])
    ledger("api_add_file", path="in")
    assert entries(ledger) == ["old", "new"]


def test_an_unsafe_call_loses_the_instance_but_not_its_checkpoint(ledger):
    ledger("api_add", entry="a")
    checkpoint = ledger("api_checkpoint")["checkpoint_id"]
    ledger("api_add_unsafely", entry="b")
    kill(ledger.record["pid"])
    refusal = ledger.refusal("api_list")
    assert refusal.code == "INSTANCE_LOST" and "api_add_unsafely" in refusal.message
    ledger("api_rollback", checkpoint_id=checkpoint)
    assert entries(ledger) == ["a"]


@pytest.mark.parametrize("way", ["fork", "save"])
def test_recovery_starts_from_the_last_checkpoint(ledger_server, way):
    ledger = ledger_server.owner.spawn(f"ledger_{way}")
    ledger("api_add_unsafely", entry="a")
    ledger("api_checkpoint")
    ledger("api_add", entry="b")
    kill(ledger.record["pid"])
    assert entries(ledger) == ["a", "b"]


def test_without_auto_restart_a_crash_is_a_loss(make_server):
    shell = make_server(HACOO_AUTO_RESTART=0).start().owner.spawn("tclsh")
    kill(shell.record["pid"])
    assert shell.refusal("api_get_design_state").code == "INSTANCE_LOST"


def test_a_killed_keeper_takes_its_tool_along_and_is_replaced(ledger_server, ledger, tmp_path):
    ledger("api_add", entry="a")
    branch = ledger.branch()
    running, queued = (
        ledger.start("api_add", entry="b", until="never"),
        ledger.start("api_add", entry="c"),
    )
    until((tmp_path / "began").exists)
    (keeper,) = ledger_server.keepers()
    processes = descendants(keeper)
    kill(keeper)
    assert "keeper died" in ledger.rpc.finish(running)["error"]
    assert ledger.rpc.finish(queued)["status"] == "done"
    assert entries(ledger) == ["a", "c"] and entries(branch) == ["a"]
    until(lambda: not any(map(alive, processes)))


def test_work_goes_on_while_the_server_is_dead(ledger_server, ledger, tmp_path):
    ledger("api_add_unsafely", entry="a")
    pid = ledger.record["pid"]
    running, queued = (
        ledger.start("api_add", entry="b", until="go"),
        ledger.start("api_add", entry="c"),
    )
    until((tmp_path / "began").exists)
    ledger_server.kill()
    (tmp_path / "go").touch()
    ledger_server.start()
    assert ledger.rpc.finish(running)["result"]["data"] == {"count": 2}
    assert ledger.rpc.finish(queued)["result"]["data"] == {"count": 3}
    assert entries(ledger) == ["a", "b", "c"] and ledger.record["pid"] == pid


def test_a_keeper_gives_up_on_an_absent_server_but_leaves_its_result(
    make_server, ledger_path, tmp_path
):
    server = make_server(HACOO_IDLE_TIMEOUT_S=1, HACOO_ADAPTERS_PATH=ledger_path).start()
    ledger = server.owner.spawn("ledger_fork", workdir=tmp_path)
    task = ledger.start("api_add", entry="a", until="go")
    until((tmp_path / "began").exists)
    pid = ledger.record["pid"]
    server.kill()
    (tmp_path / "go").touch()
    until(lambda: not server.keepers() and not alive(pid))
    server.env["HACOO_IDLE_TIMEOUT_S"] = "1000"
    assert server.start().owner.finish(task)["status"] == "done"
    assert entries(ledger) == ["a"]


def test_a_keeper_that_misses_heartbeats_shows_as_unreachable(make_server):
    server = make_server(HACOO_HEARTBEAT_INTERVAL_S=0.05).start()
    shell = server.owner.spawn("tclsh")
    (keeper,) = server.keepers()
    os.kill(keeper, signal.SIGSTOP)
    until(lambda: shell.record["state"] == "unreachable")
    os.kill(keeper, signal.SIGCONT)
    until(lambda: shell.record["state"] == "ready")


@pytest.mark.parametrize("private", [False, True])
def test_restart_keeps_instances_and_stop_ends_them(make_server, private):
    server = make_server() if private else make_server().start()
    record = server.cli_json("call", "api_spawn_instance", "--args", '{"tool": "tclsh"}')["data"]
    assert server.cli("shell", record["instance_id"], input="set x 7").returncode == 0
    assert server.cli("restart").returncode == 0
    assert server.cli("shell", record["instance_id"], input="set x").stdout == "7\n"
    pid = server.cli_json("instances")[0]["pid"]
    assert server.cli("stop").returncode == 0
    assert not alive(pid) and not server.keepers()
    assert not (server.home / "hacoo.sock").exists()
    assert server.cli("stop").stdout == "No server is running.\n"


def test_stop_ends_the_tools_that_a_killed_server_left(server, tcl):
    pid = tcl.record["pid"]
    server.kill()
    assert server.cli("stop").returncode == 0 and not alive(pid)


def counter(folder, params, body):
    """An adapter whose one method sets the state to `body`."""
    folder.mkdir(exist_ok=True)
    methods = {
        "api_set": {"summary": "Set", "effect": "state", "params": params},
        "api_get": {"summary": "Get", "effect": "none"},
    }
    described = {"name": "counter", "binary": "tclsh", "script": "c.tcl", "methods": methods}
    (folder / "adapter.yaml").write_text(json.dumps(described))
    (folder / "c.tcl").write_text(
        f"proc api_set {{call}} {{set ::value [{body}]; return}}\n"
        "proc api_get {call} {dict create value $::value}\n"
    )


def test_an_instance_is_rebuilt_after_an_upgrade_of_its_adapter(make_server, tmp_path):
    counter(tmp_path / "counter", {}, "string cat old")
    server = make_server(HACOO_ADAPTERS_PATH=tmp_path / "counter").start()
    tool = server.owner.spawn("counter")
    tool("api_set")
    instance = tool.record
    server.kill()
    body = "dict get $call step"
    counter(tmp_path / "counter", {"step": {"type": "string", "default": "new"}}, body)
    server.start()
    kill(server.keepers()[0])
    got = server.cli_json("call", "api_get", "--instance", instance["instance_id"])
    assert got["data"] == {"value": "new"}


@pytest.mark.parametrize("keeper_now", ["none", "another"])
def test_a_write_whose_keeper_was_forgotten_first_does_not_run_twice(
    ledger_server, tmp_path, keeper_now
):
    """The home is left as by a server that died between storing the loss and failing the write."""
    server = ledger_server
    ledger = server.owner.spawn("ledger_replay", workdir=tmp_path)
    ledger("api_add", entry="a")
    write = ledger.start("api_add", entry="b", until="go")
    queued = ledger.start("api_add", entry="c")
    until((tmp_path / "began").exists)
    server.kill()
    (keeper,) = server.keepers()
    with sqlite3.connect(server.home / "state.db") as database:
        if keeper_now == "none":
            processes = descendants(keeper)
            kill(keeper)
            until(lambda: not any(map(alive, processes)))
            database.executescript("DELETE FROM keepers; UPDATE instances SET keeper = NULL")
        else:
            database.execute(
                "UPDATE tasks SET plan = json_set(plan, '$.sent_to', 'keep-gone') WHERE id = ?",
                [write],
            )
    database.close()
    (tmp_path / "go").touch()
    server.start()
    assert "keeper died" in server.owner.finish(write)["error"]
    server.owner.finish(queued)
    assert entries(ledger) == ["a", "c"]
