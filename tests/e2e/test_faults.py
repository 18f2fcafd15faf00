"""Kills the server, keepers, a tool or a client at random moments under load, and changes the files
that the tools have read.

HACOO_FAULT_ROUNDS=200 gives the long form, and HACOO_FAULT_SEED another run."""

import os
import random
import resource
import shutil
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from bridging import start, with_shell
from harness import descendants, until
from harness.ledger import WAYS

ROUNDS = int(os.environ.get("HACOO_FAULT_ROUNDS", 40))
SEED = int(os.environ.get("HACOO_FAULT_SEED", 1))
# Mostly few, so that many strikes fall on a rebuild.
CALLS_IN_A_ROUND = [1, 2, 3, 4, 5, 8, 30]
VICTIMS = ["server", "keeper", "tool", "client", "server keeper", "server tool", "server everyone"]
KILLED = ["keeper died", "process ended", "did not start", "could not fork", "sent no channel"]


class Inputs:
    """A file that is an input by itself, a folder that is one, and a file in the workdir."""

    def __init__(self, top):
        self.workdir, self.folder = top / "work", top / "library"
        self.paths = [top / "alone.txt", self.folder / "deep/inner.txt", self.workdir / "near.txt"]
        self.lock, self.version, self.content = threading.Lock(), 0, {}
        for path in self.paths:
            self.write(path)

    def write(self, path, through=None):
        self.version += 1
        self.content[path] = f"v{self.version}"
        (through or path).parent.mkdir(parents=True, exist_ok=True)
        (through or path).write_text(self.content[path])

    def change(self, rng):
        path, how = rng.choice(self.paths), rng.choice(["edit", "save", "rename", "delete", "swap"])
        aside = path.with_suffix(".other")
        if how == "edit" or path not in self.content:
            self.write(path)
        elif how == "save":
            self.write(path, through=aside)
            aside.rename(path)
        elif how == "rename":
            path.rename(aside)
            del self.content[path]
        elif how == "delete":
            path.unlink()
            del self.content[path]
        else:
            self.replace(self.folder, rng)

    def replace(self, folder, rng):
        aside = folder.with_suffix(".old")
        shutil.rmtree(aside, ignore_errors=True)
        if rng.random() < 0.5 and folder.exists():
            folder.rename(aside)
        shutil.rmtree(folder, ignore_errors=True)
        for path in self.paths:
            if folder in path.parents:
                self.content.pop(path, None)
                if folder == self.workdir or rng.random() < 0.7:
                    self.write(path)


class Writer:
    """Keeps its own copy of one instance's state, from nothing but the answers that it got."""

    def __init__(self, server, way, folder, server_is_up):
        self.server_is_up = server_is_up
        self.rng = random.Random(f"{SEED} {way}")
        self.rpc = server.connect()
        self.inputs = inputs = Inputs(folder)
        shown = [inputs.paths[0], inputs.folder]
        self.id = self.rpc.spawn(f"ledger_{way}", workdir=inputs.workdir, inputs=shown).id
        self.calls, self.state, self.marks, self.noted, self.notes = 0, [], {}, [], []

    def call(self, method, refused=None, **arguments):
        """Resends under the same id until there is an answer. None if the call failed."""
        request_id = f"{self.id}-{self.calls}"
        while True:
            try:
                response = self.rpc.request(method, arguments, self.id, request_id)
                break
            except OSError:
                self.rpc.close()
                self.server_is_up.wait()
        self.calls += 1
        error = response["error"] if response["status"] != "ok" else {"code": None}
        # Only a kill may fail a call, or for the moment a rebuild.
        killed = any(words in error.get("message", "") for words in KILLED)
        assert killed or error["code"] == refused, response
        return response["data"]

    def read(self):
        path = self.rng.choice(self.inputs.paths)
        method = self.rng.choice(["api_add_file"] * 4 + ["api_add_found"] * 4 + ["api_load"])
        with self.inputs.lock:
            entry = self.inputs.content.get(path)
            if method == "api_add_found" and entry:
                folders = [str(other.parent) for other in self.inputs.paths]
                read = self.call(method, name=path.name, folders=folders)
            else:
                read = self.call(
                    method.replace("found", "file"), None if entry else "NOT_FOUND", path=str(path)
                )
        if read:
            self.state = [entry] if method == "api_load" else [*self.state, entry]
            assert read["count"] == len(self.state)

    def collect_notes(self):
        with suppress(FileNotFoundError):
            self.notes += (self.inputs.workdir / "notes.txt").read_text().split()

    def step(self):
        choice, entry, ms = self.rng.random(), str(self.calls), self.rng.choice([0, 0, 3])
        if len(self.state) > 30 or (choice < 0.05 and self.marks):
            mark = self.rng.choice(list(self.marks))
            if self.call("api_rollback", checkpoint_id=mark):
                self.state = self.marks[mark]
        elif choice < 0.1 or not self.marks:
            if len(self.marks) < 200 and (made := self.call("api_checkpoint")):
                self.marks[made["checkpoint_id"]] = self.state
        elif choice < 0.3:
            if self.call("api_note", entry=entry, ms=ms) is not None:
                self.noted.append(entry)
        elif choice < 0.5:
            listed = self.call("api_list")
            assert listed is None or listed["entries"] == self.state
        elif choice < 0.65:
            self.read()
        elif choice < 0.7:
            with self.inputs.lock:
                self.inputs.change(self.rng)
        elif choice < 0.71:
            with self.inputs.lock:
                self.collect_notes()
                self.inputs.replace(self.inputs.workdir, self.rng)
        elif added := self.call(self.rng.choice(["api_add", "api_add_slowly"]), entry=entry, ms=ms):
            self.state = [*self.state, entry]
            assert added["count"] == len(self.state)

    def run(self, stop):
        while not stop.is_set():
            self.step()
        assert self.call("api_list")["entries"] == self.state
        self.collect_notes()
        assert len(self.notes) == len(set(self.notes)) and set(self.noted) <= set(self.notes)


def identity(pid):
    """With its time of birth, since a long run sees every id used again. None once it has ended."""
    with suppress(OSError):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return None if fields[0] in "ZX" else (pid, fields[19])


def strike(server, is_up, writers, rng, seen):
    keepers = server.keepers()
    for keeper in keepers:
        seen.update(filter(None, map(identity, [keeper, *descendants(keeper)])))
    victims = rng.choice(VICTIMS)
    tools = [record["pid"] for record in server.owner("api_list_instances") if record["pid"]]
    if "server" in victims:
        is_up.clear()
        server.kill()
    for keeper in keepers if "everyone" in victims else []:
        with suppress(OSError):
            os.kill(keeper, signal.SIGKILL)
    with suppress(OSError, AttributeError, IndexError):
        if "keeper" in victims:
            os.kill(rng.choice(keepers), signal.SIGKILL)
        if "tool" in victims:
            os.kill(rng.choice(tools), signal.SIGKILL)
        if "client" in victims:
            rng.choice(writers).rpc.socket.shutdown(socket.SHUT_RDWR)
    if "server" in victims:
        server.start()
        is_up.set()
    # While the tools are being rebuilt.
    for inputs in (writer.inputs for writer in writers):
        if inputs.lock.acquire(blocking=False):
            inputs.change(rng)
            inputs.lock.release()


@pytest.mark.timeout(60 + ROUNDS * 3)
def test_no_answered_write_is_lost_or_repeated(ledger_server, tmp_path):
    server, rng, seen, stop = ledger_server, random.Random(SEED), set(), threading.Event()
    is_up = threading.Event()
    is_up.set()
    writers = [Writer(server, way, tmp_path / way, is_up) for way in WAYS]
    server.connections = [server.owner]
    with ThreadPoolExecutor(len(writers)) as pool:
        running = [pool.submit(writer.run, stop) for writer in writers]

        def await_calls(count):
            goal = sum(writer.calls for writer in writers) + count
            until(lambda: sum(w.calls for w in writers) >= goal or any(r.done() for r in running))

        try:
            for _ in range(ROUNDS):
                await_calls(rng.choice(CALLS_IN_A_ROUND))
                if any(writer.done() for writer in running):
                    break
                strike(server, is_up, writers, rng, seen)
            await_calls(100)
        finally:
            stop.set()
            is_up.set()
        for writer in running:
            writer.result()
    assert server.owner("api_audit_verify")["ok"]
    server.connections += [writer.rpc for writer in writers]
    server.close()
    until(lambda: not any(identity(pid) == (pid, birth) for pid, birth in seen))


def test_a_repeat_is_not_answered_from_a_record_that_the_disk_refused(server, tcl):
    pid, call = server.process.pid, {"script": "string repeat x 4000000"}
    room = (server.home / "state.db-wal").stat().st_size + 500_000
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    server.connect().send("api_eval", call, tcl.id, "large")
    until(lambda: "cannot commit" in server.log())
    again = server.connect()
    again.send("api_eval", call, tcl.id, "large")
    again.send("api_ping")
    first = again.receive()
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    (repeat,) = [answer for answer in (first, again.receive()) if answer["request_id"] == "large"]
    assert repeat["status"] == "error" and "same request_id" in repeat["error"]["message"]
    until(lambda: again.request("api_eval", call, tcl.id, "large")["status"] == "ok")
    assert len(again.request("api_eval", call, tcl.id, "large")["data"]["result"]) == 4000000


def test_a_job_that_fills_the_disk_can_be_cancelled(make_server):
    if subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("no mount namespace for a small disk")
    server = make_server()
    server.start().kill()
    small = 'exec 3<"$0/token"; mount -t tmpfs -o size=64m t "$0"; cat <&3 >"$0/token"; exec "$@"'
    owner = with_shell(server.start(["unshare", "-rm", "sh", "-ec", small, server.home]))
    task_id = start(owner, "cat /dev/zero >filler; sleep 600", outputs=["*.rpt"])
    until(lambda: os.statvfs(f"/proc/{server.process.pid}/root{server.home}").f_bfree == 0)
    assert owner.refusal("api_token_create", user="ada").code == "GATEWAY_ERROR"
    owner("api_task_cancel", task_id=task_id)
    assert owner.finish(task_id)["status"] == "cancelled"
    assert owner("api_audit_verify")["ok"]
