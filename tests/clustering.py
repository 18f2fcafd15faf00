"""A stand-in for a batch scheduler, made of the three commands that a site may set, and a link that
can be cut. The real Slurm is in tests/interop."""

import contextlib
import json
import os
import signal
import socket
import threading
from pathlib import Path

from harness import until

# A job is NAME.script, NAME.state and NAME.pid. Its keeper cannot see the server's home.
SUBMIT = """
cat >$HACOO_JOB.script; env >$HACOO_JOB.env
test ! -e refuse || { cat refuse >&2; exit 1; }
echo PENDING Licenses >$HACOO_JOB.new; mv $HACOO_JOB.new $HACOO_JOB.state
setsid unshare $UNSHARE sh -c '
    trap : TERM; echo $$ >$HACOO_JOB.pid
    become() { echo $1 >$HACOO_JOB.new; mv $HACOO_JOB.new $HACOO_JOB.state; }
    while test -e hold && test ! -e $HACOO_JOB.end; do sleep 0.02; done
    mount -t tmpfs none "$SERVER_HOME"; become RUNNING
    if test -e $HACOO_JOB.end || sh $HACOO_JOB.script; then end=COMPLETED; else end=FAILED; fi
    trap "" TERM; test ! -e $HACOO_JOB.end || end=$(cat $HACOO_JOB.end)
    become $end' </dev/null >$HACOO_JOB.log 2>&1 &
echo "Job <41> is submitted"
"""
QUERY = 'for job in *.state; do read -r state <"$job"; echo "${job%.state} $state"; done'
CANCEL = """
echo CANCELLED >$HACOO_JOB.ending; mv $HACOO_JOB.ending $HACOO_JOB.end
kill -TERM -$(cat $HACOO_JOB.pid)
"""


class Cluster:
    def __init__(self, make_server, folder, config=None, **env):
        self.folder, self.link = folder, Link()
        folder.mkdir()
        self.server = make_server(
            {"public_url": f"http://127.0.0.1:{self.link.port}", **(config or {})}, **env
        )
        shared = {name: self.server.env[name] for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS")}
        shared.update(SERVER_HOME=str(self.server.home), HACOO_HOME=str(self.server.home))
        shared.update(UNSHARE="-m" if os.geteuid() == 0 else "-rm", TMPDIR=str(folder))
        path = Path(self.server.env["HACOO_CONFIG"])
        settings = json.loads(path.read_text())
        commands = {"submit": SUBMIT, "query": QUERY, "cancel": CANCEL, "poll_s": 0.05}
        settings["slurm"] = {
            **commands,
            "folder": str(folder),
            "env": shared,
            **settings.get("slurm", {}),
        }
        path.write_text(json.dumps(settings))
        self.start()

    def start(self):
        self.link.target = self.server.start().http_port
        self.owner = self.server.owner

    def jobs(self, state=""):
        files = self.folder.glob("*.state")
        return [path.stem for path in files if path.read_text().startswith(state)]

    def end(self, state):
        """Ends the one running job as a scheduler would."""
        (job,) = self.jobs("RUNNING")
        (self.folder / f"{job}.end").write_text(state)
        os.killpg(int((self.folder / f"{job}.pid").read_text()), signal.SIGTERM)

    def hold(self):
        (self.folder / "hold").touch()

    def admit(self):
        (self.folder / "hold").unlink()

    def ticket(self):
        """That of the one queued job, with both halves of its credential."""
        (job,) = until(lambda: self.jobs("PENDING"))
        ticket = json.loads((self.folder / f"{job}.script").read_text().splitlines()[-2])
        ticket["credential"] += (self.folder / f"{job}.key").read_text()
        return ticket


class Link:
    """Relays TCP to `target`, a port."""

    def __init__(self):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port, self.target = self.listener.getsockname()[1], None
        self.sockets, self.silenced, self.dials = [], set(), 0
        self.down = False
        self.break_after = lambda: None  # bytes that each new connection carries in one direction
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, far = self.listener.accept()[0], socket.socket()
                self.dials += 1
                self.sockets += [near, far]
                if self.down or far.connect_ex(("127.0.0.1", self.target)):
                    near.close()
                    continue
                for ends in ((near, far), (far, near)):
                    ends[1].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self.carry, args=ends, daemon=True).start()

    def carry(self, source, sink):
        left = self.break_after() or 1 << 60
        with contextlib.suppress(OSError):
            while left and (data := source.recv(min(left, 1 << 16))):
                left -= len(data)
                if source not in self.silenced:
                    sink.sendall(data)
        for end in {source, sink} - self.silenced:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def cut_silently(self):
        """Neither end of the present connections is told, and new ones fail until `down` is off."""
        self.down = True
        self.silenced.update(self.sockets)

    def close(self):
        for end in [self.listener, *self.sockets]:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()


@contextlib.contextmanager
def clusters(make_server, folder):
    made = []

    def make(config=None, **env):
        made.append(Cluster(make_server, folder / f"shared {len(made)}", config, **env))
        return made[-1]

    yield make
    for cluster in made:
        cluster.server.cli("stop")
        cluster.link.close()
        for job in cluster.jobs():
            (cluster.folder / f"{job}.end").write_text("CANCELLED")
