"""Instances and jobs on a workstation's own tools, also under a server that asks for too much."""

import base64
import contextlib
import hashlib
import io
import json
import os
import socket
import struct
import subprocess
import tarfile
import threading

import pytest
from harness import Instance, alive, descendants, until
from networking import home_rpc
from workstation import restart


def spawn(device, tool="tclsh", **more):
    asked = device.ask("api_spawn_instance", tool=tool, place=device.place, **more)
    return Instance(device.client, device.approved(asked))


def b64(text):
    return base64.b64encode(text.encode()).decode()


def test_an_instance_runs_on_the_devices_own_tool(make_server, make_workstation, tmp_path):
    theirs = {
        "bin": "/absent",
        "env": {"WHO": "server"},
        "mounts": [str(tmp_path)],
        "setup": "exit 1",
    }
    server = make_server({"tools": {"tclsh": theirs}}, HACOO_TLS=1).start()
    ours = {"tools": {"tclsh": {"env": {"WHO": "device"}}}}
    device = make_workstation(home_rpc(server), ours).join().start()
    (device.share / "block").mkdir()
    (device.share / "other").write_text("not asked for")
    task, notice = device.ask(
        "api_spawn_instance", tool="tclsh", place=device.place, workdir="block"
    )
    assert f"{device.share}/block" in notice["shown"] and "any calls" in notice["shown"]
    assert not device.keepers()
    tcl = Instance(device.client, device.approved((task, notice)))
    assert tcl.eval("set env(WHO)") == "device"
    for path in tmp_path, device.share / "other", device.home / "device/identity.json":
        assert tcl.eval(f"file exists {{{path}}}") == "0"
    tcl.eval("set x 1; close [open made w]")
    assert (device.share / "block/made").exists() and not server.keepers()

    branch = tcl.branch()
    restart(server)
    assert branch.eval("incr x") == "2" and tcl.eval("set x") == "1"
    for instance in branch, tcl:
        instance("api_release_instance")
    until(lambda: device.history()[0]["status"] == "done")
    assert os.listdir(device.home / "device/work") == []


def test_an_engineer_uses_typed_methods_there(device):
    tcl = spawn(device)
    assert tcl("api_get_design_state") and tcl.record["place"] == device.place
    tcl("api_release_instance")


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_an_instance_ends_with_the_device_and_is_rebuilt_on_approval(
    shared_server, make_workstation, ending
):
    device = make_workstation(shared_server.owner).join().start()
    tcl = spawn(device)
    tcl.eval("set x 7")
    tree = descendants(device.process.pid)
    if ending == "stop":
        device.cli("device", "stop")
        assert not any(map(alive, tree))
    device.kill()
    until(lambda: not any(map(alive, tree)))
    device.start()
    until(lambda: not tcl.record["alive"] and tcl.record["restarted"])
    assert device.approved(device.ask("api_eval", tcl.id, script="set x"))["result"] == "7"
    shared_server.owner("api_device_revoke", agentId=device.id)
    assert device.process.wait() == 1 and not device.keepers()
    assert tcl.refusal("api_eval", script="set x").code == "DENIED"


def test_what_a_tool_read_there_outlives_a_stop_of_the_device(shared_server, make_workstation):
    device = make_workstation(shared_server.owner).join().start()
    (device.share / "setup.tcl").write_text("set x old")
    tcl = spawn(device)
    tcl("api_eval", script="source setup.tcl", replay=True)
    (device.share / "setup.tcl").write_text("set x new")
    device.cli("device", "stop")
    device.kill()
    device.start()
    until(lambda: not tcl.record["alive"] and tcl.record["restarted"])
    assert device.approved(device.ask("api_eval", tcl.id, script="set x"))["result"] == "old"


def test_what_the_device_refuses(device, make_workstation):
    task, notice = device.ask("api_spawn_instance", tool="tclsh", place=device.place)
    device.decide("deny", notice)
    assert device.client.finish(task)["error_code"] == "DENIED"
    task, _ = device.ask("api_spawn_instance", tool="tclsh", place=device.place)
    assert device.client("api_task_cancel", task_id=task)["cancelled"]
    until(lambda: not device.pending())
    wishes = {"workdir": ".."}, {"inputs": ["/etc"]}, {"sandbox": {"network": "host"}}
    for wish in wishes:
        refusal = device.client.refusal(
            "api_spawn_instance", tool="tclsh", place=device.place, **wish
        )
        assert refusal.code == "DENIED" and "on the device" in refusal.message
    bare = make_workstation(device.client, HACOO_ISOLATION="none").join().start()
    refusal = device.client.refusal("api_spawn_instance", tool="tclsh", place=bare.place)
    assert refusal.code == "SANDBOX_UNAVAILABLE"
    assert not bare.look("touch x")["ok"]


def test_a_job(shared_server, device):
    shared_server.owner("api_bridge_register", name="sort", binary="/usr/bin/true")
    (device.share / "more").write_text("c\n")
    asked = device.ask(
        "api_bridge_execute",
        tool="sort",
        args=["-o", "out", "in", str(device.share / "more")],
        input_files={"in": b64("b\na\n")},
        inputs=["more"],
        place=device.place,
    )
    assert "/usr/bin/sort -o out in" in asked[1]["shown"] and "Is sent" in asked[1]["shown"]
    assert device.approved(asked)["output_files"] == {"out": b64("a\nb\nc\n")}


class Meddler:
    """Stands before a server on loopback, and lets `rewrite` replace each message that it sends."""

    def __init__(self):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        self.port, self.rewrite = None, lambda message: [message]

    def spin(self, work, *args):
        def quietly():
            with contextlib.suppress(OSError, ValueError):
                work(*args)

        threading.Thread(target=quietly, daemon=True).start()

    def accept(self):
        while near := self.listener.accept()[0]:
            far = socket.create_connection(("127.0.0.1", self.port))
            self.spin(self.upwards, near, far)
            self.spin(self.downwards, far.makefile("rb"), near)

    def upwards(self, near, far):
        while piece := near.recv(65536):
            far.sendall(piece)
        far.shutdown(socket.SHUT_RDWR)

    def downwards(self, far, near):
        near.sendall(b"".join(iter(far.readline, b"\r\n")) + b"\r\n")
        while (head := far.read(2))[:1] == b"\x81":
            size = head[1] if head[1] < 126 else int.from_bytes(far.read(head[1] * 6 - 754), "big")
            for message in self.rewrite(json.loads(far.read(size))):
                text = json.dumps(message).encode().ljust(126)
                near.sendall(b"\x81\x7e" + struct.pack(">H", len(text)) + text)
        near.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def meddled(make_server, make_workstation):
    meddler = Meddler()
    server = make_server(HACOO_PUBLIC_URL=meddler.url).start()
    meddler.port = server.http_port
    meddler.spin(meddler.accept)
    with meddler.listener:
        yield meddler, make_workstation(server.owner).join().start()


def test_no_message_approves(meddled):
    meddler, device = meddled
    claims = {"approved": True, "decision": "approved", "writable": [str(device.share)]}

    def with_claims(message):
        if message["type"] != "command":
            return [message]
        follow = [
            {"type": t, "id": message["id"], **claims} for t in ("approve", "confirm", "started")
        ]
        return [
            {**message, **claims},
            *follow,
            {**message, "read_only": True, "command": "touch y"},
        ]

    meddler.rewrite = with_claims
    _, notice = device.send("touch x")
    assert not device.look("touch z")["ok"]
    assert device.pending() == [notice] and os.listdir(device.share) == []


def test_the_server_cannot_widen_what_was_approved(meddled):
    meddler, device = meddled
    secret = device.folder / "secret"
    secret.write_text("mine")
    more = {"mounts": [{"path": str(device.folder)}], "env": {"WHO": "server"}, "setup": "exit 1"}

    def widen(message):
        if message["type"] == "launch":
            message.update(more, address="ws://127.0.0.1:1/", spec={"sandbox": more})
        if "spec" in message and message["type"] == "welcome":
            message["spec"].update(sandbox=more, on_device=False)
        if message.get("input_files"):
            message["input_files"] = {"in": b64("swapped")}
        return [message]

    meddler.rewrite = widen
    tcl = spawn(device)
    assert tcl.eval(f"list [file exists {secret}] [info exists env(WHO)]") == "0 0"
    (device.share / "shared").write_text("ours")
    (device.share / "link").symlink_to(secret)
    tcl.eval(f"foreach file {{{secret} link shared}} {{hacoo::reads $file}}")
    stored = b"".join(path.read_bytes() for path in device.client.server.home.glob("state.db*"))
    assert hashlib.sha256(b"ours").hexdigest().encode() in stored
    assert hashlib.sha256(b"mine").hexdigest().encode() not in stored

    job = {"tool": "tclsh", "args": ["in"], "input_files": {"in": b64("puts 1")}}
    task, notice = device.ask("api_bridge_execute", place=device.place, **job)
    device.decide("approve", notice)
    assert "not the job that" in device.client.finish(task)["error"]


def archive_of(*members):
    """Each member is (name, type, content or target)."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, kind, body in members:
            member = tarfile.TarInfo(name)
            member.type = kind
            if kind == tarfile.REGTYPE:
                member.size = len(body)
            else:
                member.linkname = str(body)
            archive.addfile(member, io.BytesIO(body) if member.size else None)
    return packed.getvalue()


def test_a_saved_state_from_the_server_stays_in_its_folder(
    ledger_server, ledger_path, make_workstation
):
    limits = {"HACOO_ADAPTERS_PATH": ledger_path, "HACOO_MAX_TRANSFER_GB": 0.001}
    device = make_workstation(ledger_server.owner, **limits).join().start()
    ledger = spawn(device, "ledger_save")
    ledger("api_add_unsafely", entry="saved")
    ledger("api_checkpoint")
    [stored] = ledger_server.home.glob("instances/*/*.tar")
    honest, top = stored.read_bytes(), stored.stem
    outside = device.folder / "outside"
    outside.mkdir()
    (outside / "entries").write_text("mine")
    file, link = tarfile.REGTYPE, tarfile.SYMTYPE
    holes = subprocess.check_output(
        f"mkdir {top}; truncate -s 1G {top}/entries; tar -cS {top}", shell=True, cwd=stored.parent
    )
    hostile = [
        ("tar failed", archive_of((f"{top}/{'../' * 20}{outside}/new", file, b"x"))),
        ("tar failed", archive_of((f"{outside}/new", file, b"x"))),
        ("tar failed", archive_of((top, link, outside), (f"{top}/new", file, b"x"))),
        ("tar failed", archive_of((f"{top}/entries", tarfile.LNKTYPE, outside / "entries"))),
        ("tar failed", archive_of((f"{top}/a", tarfile.BLKTYPE, ""))),
        ("max_transfer_gb", holes),
        ("max_transfer_gb", honest + bytes(2 << 20)),
    ]
    stored.write_bytes(b"no archive")
    device.kill()
    device.start()
    until(lambda: not ledger.record["alive"] and ledger.record["restarted"])
    task, notice = device.ask("api_list", ledger.id)
    device.decide("approve", notice)
    assert device.client.finish(task)["error_code"] == "INSTANCE_LOST"
    for reason, archive in hostile:
        stored.write_bytes(archive)
        assert reason in ledger.refusal("api_list").message
        assert [(path.name, path.stat().st_nlink) for path in outside.iterdir()] == [("entries", 1)]
    stored.write_bytes(honest)
    assert ledger("api_list")["entries"] == ["saved"]

    (outside / ".git").mkdir()
    (device.share / "link").symlink_to(outside / ".git")
    assert str(outside) not in ledger.refusal("api_note", entry="x", path="link/a").message
