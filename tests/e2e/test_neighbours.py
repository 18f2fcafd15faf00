"""A careless user costs the others nothing."""

import base64
import json
import os
import re
import resource
import socket
import subprocess
from pathlib import Path

import pytest
from bridging import start, with_shell
from careless import WAYS, ask_without_reading, close_all, mcp_call, post
from harness import Rpc, until

MB = 1 << 20


def with_file(rpc, size, name="file"):
    path = Path(rpc("api_whoami")["workdir"], name)
    path.write_bytes(os.urandom(size))
    return path


def made(server, method):
    """How many answers have been made."""
    return len(server.owner("api_audit_query", method=method, limit=1000))


def unsent(server):
    metrics = server.http("/metrics")[2].decode()
    return float(re.search(r"^hacoo_unsent_bytes (\S+)", metrics, re.M)[1])


def descriptors(server):
    return len(os.listdir(f"/proc/{server.process.pid}/fd"))


@pytest.mark.parametrize("way", WAYS)
def test_reads_wait_for_a_client_that_takes_no_answers(server, way):
    ada, bob = server.user("ada"), server.user("bob")
    with_file(ada, 8 * MB)
    own = with_file(bob, 8 * MB).read_bytes()
    read = {"path": "file", "limit": 8 * MB}
    connections = ask_without_reading(server, ada.token, way, 100, "api_file_get", **read)
    until(lambda: unsent(server) > 4 * MB)
    for _ in range(3):
        assert base64.b64decode(bob("api_file_get", **read)["content"]) == own
    assert unsent(server) < 48 * MB and made(server, "api_file_get") <= 3 + 4
    server.owner("api_token_revoke", token=ada.token)
    close_all(connections)
    until(lambda: unsent(server) == 0)


@pytest.mark.parametrize("way", ["rpc", "http"])
def test_a_client_that_reads_late_loses_nothing(server, way):
    ada = server.user("ada")
    content = base64.b64encode(with_file(ada, 4 * MB).read_bytes()).decode()
    read = {"path": "file", "limit": 4 * MB}
    connections = ask_without_reading(server, ada.token, way, 12, "api_file_get", **read)
    until(lambda: unsent(server))
    if way == "rpc":
        answers = [connections[0].receive() for _ in range(12)]
    else:
        answers = [json.load(connection.getresponse()) for connection in connections]
    assert [answer["data"]["content"] == content for answer in answers] == [True] * 12
    close_all(connections)


@pytest.mark.parametrize("way", ["rpc", "http", "mcp"])
def test_answers_that_come_unbidden_close_the_connection_that_leaves_them(make_server, way):
    server = make_server(HACOO_MAX_UNSENT_MB=16).start()
    with_shell(server)
    ada, bob = server.user("ada"), server.user("bob")
    task_id = start(ada, "head -c 5000000 /dev/zero > out; sleep 0.3")
    wait = {"task_id": task_id, "wait_sec": 60}
    connections = ask_without_reading(server, ada.token, way, 6, "api_task_status", **wait)
    until(lambda: "closed a connection of ada" in server.log())
    # One answer may pass the bound, and one more be added to it. MCP gives each twice.
    assert unsent(server) < 2 * 14 * MB and bob("api_ping")
    close_all(connections)


def test_a_batch_holds_only_so_much(server):
    ada = server.user("ada")
    with_file(ada, MB)
    batch = [mcp_call("api_file_get", {"path": "file"}, number) for number in range(20)]
    connection = post(server, ada.token, "/mcp", [*batch, mcp_call("api_ping", {}, 20)])
    answers = {answer["id"]: answer for answer in json.load(connection.getresponse())}
    connection.close()
    left_out = [answer["error"]["message"] for answer in answers.values() if "error" in answer]
    assert len(answers) == 21 and "result" in answers[20] and 10 < len(left_out) < 20
    assert "no room for its answer" in left_out[0]


def test_a_user_has_so_many_connections_over_all_interfaces(make_server):
    server = make_server(HACOO_MAX_CONNECTIONS_PER_USER=3).start()
    ada, bob = server.user("ada"), server.user("bob")
    ada("api_ping")
    call = {"method": "api_ping"}
    held = [post(server, ada.token, "/api/call", call)]
    held.append(post(server, ada.token, "/mcp", mcp_call("api_ping", {})))
    assert [connection.getresponse().status for connection in held] == [200, 200]
    late, bearer = server.connect(ada.token), f"Bearer {ada.token}"
    assert "max_connections_per_user" in late.refusal("api_ping").message
    assert b"QUOTA_EXCEEDED" in server.http("/api/call", call, Authorization=bearer)[2]
    for path, body in ("/mcp", mcp_call("api_ping", {})), ("/web/events", None):
        assert server.http(path, body, Authorization=bearer)[0] == 429
    assert bob("api_ping") and ada("api_ping")
    close_all(held)
    until(lambda: late.request("api_ping")["status"] == "ok")


@pytest.mark.parametrize("kind", ["rpc", "http", "websocket", "tokens"])
def test_idle_connections_leave_descriptors_for_others(make_server, tmp_path, kind):
    server = make_server().start(["prlimit", "--nofile=256"])
    ada, bob = server.user("ada"), server.user("bob")
    idle = []
    for _ in range(300):
        if kind == "tokens":
            idle.append(Rpc(server, ada.token))
            idle[-1].request("api_ping")
            continue
        port = server.port if kind == "rpc" else server.http_port
        idle.append(socket.create_connection(("127.0.0.1", port)))
        if kind == "websocket":
            idle[-1].sendall(
                b"GET /keeper HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\n"
                b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: " + b"A" * 22 + b"==\r\n\r\n"
            )
            assert idle[-1].recv(12) == b"HTTP/1.1 101"
    assert bob("api_file_put", path="a", content="hello", text=True)["size"] == 5
    assert server.http("/api/call", {"method": "api_ping"})[0] == 200
    assert server.owner.spawn("tclsh", workdir=tmp_path).eval("expr 6 * 7") == "42"
    assert descriptors(server) < 192 and "cannot accept" not in server.log()
    close_all(idle)


def test_the_server_recovers_when_descriptors_ran_out_before_its_first_worker(server):
    server.owner("api_ping")
    pid = server.process.pid
    limits = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    late = server.connect()
    late.send("api_ping")
    until(lambda: "cannot accept" in server.log())
    assert server.owner.request("api_file_get", {"path": "a"})["status"] == "error"
    resource.prlimit(pid, resource.RLIMIT_NOFILE, limits)
    assert late.receive()["status"] == "ok"
    assert server.owner("api_file_put", path="a", content="hello", text=True)["size"] == 5


def test_searches_wait_only_for_their_own_users(server):
    with_shell(server)
    ada, bob = server.user("ada"), server.user("bob")
    logs = {rpc: rpc.finish(start(rpc, "echo hello"))["task_id"] for rpc in (ada, bob)}
    # Opening this takes until the test lets it go on, as a long search would.
    log = server.home / f"logs/tasks/{logs[ada]}.log"
    log.unlink()
    os.mkfifo(log)
    for _ in range(12):
        ada.send("api_task_log", {"task_id": logs[ada], "grep": "x"})
    with_file(server.connect(ada.token), 5)
    assert ada("api_file_get", path="file")["size"] == 5
    assert bob("api_task_log", task_id=logs[bob], grep="hel")["text"] == "hello\n"
    server.owner("api_token_revoke", token=ada.token)
    assert {ada.receive()["error"]["code"] for _ in range(11)} == {"CANCELLED"}
    with open(log, "w"):
        assert ada.receive()["status"] == "ok"


@pytest.fixture
def hung(make_server, tmp_path):
    """A server, and a function that makes a folder hang for it until what that gives is closed."""
    if os.geteuid() or subprocess.run(["unshare", "-m", "test", "-w", "/dev/fuse"]).returncode:
        pytest.skip("it needs root and FUSE")
    server = make_server().start(["unshare", "-m"])
    with open("/dev/fuse", "r+b", buffering=0) as device:

        def hang(folder):
            options = f"fd={device.fileno()},rootmode=40000,user_id=0,group_id=0,allow_other"
            mount = ["mount", "-i", "-c", "-t", "fuse", "-o", options, "hung", folder]
            enter = ["nsenter", "-m", "-t", str(server.process.pid)]
            subprocess.run([*enter, *mount], pass_fds=[device.fileno()], check=True)
            return device

        yield server, hang


def test_a_mount_that_hangs_stalls_nobody_else(hung, tmp_path):
    server, hang = hung
    with_shell(server)
    assert server.cli("agents", "allow", "sta", "sh").returncode == 0
    (folder := tmp_path / "mount").mkdir()
    path, agent, bob = str(folder / "a.yaml"), server.mcp(tmp_path), server.user("bob")
    Path(path).touch()
    job = {"tool": "sh", "command": ["-c", "sleep 600"], "inputs": [path], "wait_sec": 0}
    agent("bridge.execute", **job)
    until(lambda: server.keepers())
    device = hang(folder)
    agent.send("tools/call", name="bridge.execute", arguments=job)
    assert agent.request("ping")["result"] == {}
    calls = [
        ("api_flow_start", {"template": path}),
        ("api_flow_start", {"template": "sta_only", "params": {"netlist": path, "top": "a"}}),
        ("api_flow_start", {"template": "sta_only", "workdir": path}),
        ("api_spawn_instance", {"tool": "tclsh", "workdir": path}),
        ("api_spawn_instance", {"tool": "tclsh", "inputs": [path]}),
        ("api_bridge_execute", {"tool": "sh", "inputs": [path]}),
        ("api_pdk_add", {"path": path}),
        ("api_pdk_check", {"libs": [path]}),
        ("api_token_create", {"roots": [path]}),
        ("api_file_get", {"path": path}),
        ("api_file_put", {"path": path, "content": ""}),
    ]
    for method, arguments in calls:
        server.owner.send(method, arguments)
    assert server.owner.request("api_ping", request_id="first")["request_id"] == "first"
    assert bob("api_file_put", path="a", content="hello", text=True)["size"] == 5
    assert bob("api_file_get", path="a", text=True)["content"] == "hello"
    assert bob.finish(start(bob, "true"))["status"] == "done"
    refusal = server.connect().request(*calls[0], timeout=0.1)["error"]
    assert refusal["code"] == "TIMEOUT" and "nothing was run" in refusal["message"]
    device.close()
    assert len([server.owner.receive() for _ in calls]) == len(calls)


def test_a_kit_that_hangs_holds_only_the_calls_that_need_it(hung, tmp_path):
    server, hang = hung
    (kit := tmp_path / "kit").mkdir()
    osu = next(pdk for pdk in server.owner("api_pdk_list") if pdk["name"] == "osu018")
    library = Path(re.search(r'"(/[^"]+\.lib)"', json.dumps(osu))[1])
    (kit / "cells.lib").write_bytes(library.read_bytes())
    server.owner("api_pdk_add", path=str(kit))
    with_shell(server)
    running, ada = server.owner.spawn("tclsh"), server.user("ada")
    device = hang(kit)
    # All at once, since each waits a moment for the kit.
    tasks = [running.start("api_eval", script="expr 6 * 7"), start(ada, "true")]
    yosys = server.owner.spawn("yosys")
    assert yosys("api_read_liberty", pdk="osu018")["cells"]
    assert "does not answer" in yosys.refusal("api_read_liberty", pdk="kit").message
    assert [server.owner.finish(task)["status"] for task in tasks] == ["done", "done"]
    device.close()
    unmount = ["nsenter", "-m", "-t", str(server.process.pid), "umount", "-l", kit]
    subprocess.run(unmount, check=True)
    until(lambda: yosys.request("api_read_liberty", {"pdk": "kit"})["status"] == "ok")


def test_a_write_sent_twice_at_once_is_prepared_twice_and_runs_once(server):
    for _ in range(2):
        server.owner.send("api_spawn_instance", {"tool": "tclsh"}, request_id="one")
    first, second = (server.owner.receive()["data"]["instance_id"] for _ in range(2))
    assert first == second and len(server.owner("api_list_instances")) == 1


@pytest.mark.parametrize("restarts", [False, True])
def test_revoking_cancels_what_a_token_and_its_children_have_not_begun(make_server, restarts):
    server = make_server(HACOO_MAX_JOBS_PER_USER=1).start()
    with_shell(server)
    ada, other = server.user("ada", "admin"), server.user("ada", "admin")
    maker = server.user("ada")
    child = server.connect(maker("api_token_create")["token"])
    shell = ada.spawn("tclsh")
    gate = Path(shell.spawned["workdir"], "gate")

    def queue(rpc, script):
        return rpc.request("api_eval", {"script": script}, shell.id, async_=True)["task_id"]

    begun = queue(ada, f"set ran begun; while {{![file exists {gate}]}} {{after 5}}")
    waiting = [queue(ada, "lappend ran revoked") for _ in range(3)]
    kept = queue(other, "lappend ran kept")
    job = start(maker, "echo up; sleep 600")
    until(lambda: maker("api_task_log", task_id=job)["text"])
    waiting += [start(rpc, "true") for rpc in (maker, child)]
    if restarts:
        server.kill()
        server.start()
    for rpc in ada, maker:
        server.owner("api_token_revoke", token=rpc.token)
    status = {task: other("api_task_status", task_id=task)["status"] for task in [*waiting, job]}
    assert status == {**dict.fromkeys(waiting, "cancelled"), job: "running"}
    gate.touch()
    assert other.finish(begun)["status"] == "done"
    assert other.finish(kept)["result"]["data"]["result"] == "begun kept"
