"""Starts sandboxes through tests/drivers/sandbox_driver.c, as root or as an ordinary user."""

import contextlib
import json
import os
import select
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import until

BUILD = Path(os.environ.get("HACOO_BUILD", Path(__file__).parents[1] / "build"))
NOBODY = 65534
IS_ROOT = os.getuid() == 0
needs_root = pytest.mark.skipif(not IS_ROOT, reason="needs root")
ACCOUNTS = [pytest.param("root", marks=needs_root), "user"]


class Refused(Exception):
    def __init__(self, error):
        super().__init__(f"{error['code']}: {error['message']}")


class Sandbox:
    def __init__(self, driver):
        self.driver = driver
        first = json.loads(driver.stderr.readline())
        if "error" in first:
            raise Refused(first["error"])
        self.stub = first["stub"]

    def read_line(self):
        return self.driver.stdout.readline().strip()

    def wait(self):
        """Its end, with `output` added. Standard input stays open until then."""
        output = self.driver.stdout.read()
        end = json.loads(self.driver.stderr.readline())
        assert self.driver.wait() == 0, self.driver.stderr.read()
        return {**end, "output": output}

    def finish(self):
        self.driver.stdin.close()
        return self.wait()

    def tree(self):
        """Descriptors that turn readable when the stub and each of its descendants have ended."""
        pids = [self.stub]
        for pid in pids:
            pids += map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())
        return [os.pidfd_open(pid) for pid in pids]


def have_ended(pidfds, timeout=0):
    ended = all([select.select([fd], [], [], timeout)[0] for fd in pidfds])
    for fd in pidfds:
        os.close(fd)
    return ended


class Owner:
    """An account that starts sandboxes, with a copy of the programs and a folder `work`."""

    def __init__(self, root, uid):
        self.root, self.uid = root, uid
        self.drivers = []
        self.prefix = []
        self.env = {"PATH": "/usr/sbin:/usr/bin:/bin", "SERVER_SECRET": "of the server"}
        root.chmod(0o755)
        (root / "bin").mkdir()
        for name in ("sandbox_driver", "hacoo-stub", "glutton"):
            shutil.copy(BUILD / name, root / "bin")
        self.glutton = str(root / "bin/glutton")
        self.work = self.folder("work")

    def folder(self, name, files=None):
        path = self.root / name
        path.mkdir(parents=True, exist_ok=True)
        for file, text in (files or {}).items():
            (path / file).parent.mkdir(parents=True, exist_ok=True)
            (path / file).write_text(text)
        for entry in [self.root, *self.root.rglob("*")]:
            os.chown(entry, self.uid, self.uid if IS_ROOT else -1, follow_symlinks=False)
        return path

    def start(self, command, *, mounts=(), stay=False, spec=None, **limits):
        """`command` is an argv, or a shell script in which $G is the glutton."""
        whole = {
            "argv": ["/bin/sh", "-c", command] if isinstance(command, str) else command,
            "cwd": str(self.work),
            "env": {"G": self.glutton},
            "mounts": [{"path": self.glutton}, guarded(self.work), *mounts],
            "limits": limits,
            **(spec or {}),
        }
        file = self.root / f"spec-{len(self.drivers)}.json"
        file.write_text(json.dumps(whole, default=str))
        other = self.uid != os.getuid()
        self.drivers.append(
            subprocess.Popen(
                [*self.prefix, self.root / "bin/sandbox_driver", file, *["--stay"] * stay],
                **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
                **({"user": self.uid, "group": self.uid, "extra_groups": []} if other else {}),
                cwd=self.root,
                env=self.env,
                text=True,
            )
        )
        return Sandbox(self.drivers[-1])

    def run(self, command, **options):
        return self.start(command, **options).wait()

    def output(self, command, **options):
        return self.run(command, **options)["output"].splitlines()


def guarded(path, writable=True):
    return {"path": str(path), "guarded": True, "writable": writable}


@contextlib.contextmanager
def sandbox_owner(account):
    # Not under /tmp: the folder must be on a disk, and open to another account.
    with tempfile.TemporaryDirectory(prefix="hacoo-test-", dir="/var/tmp") as root:
        owner = Owner(Path(root), NOBODY if IS_ROOT and account == "user" else os.getuid())
        try:
            yield owner
        finally:
            for driver in owner.drivers:
                with driver:
                    driver.kill()


@pytest.fixture(params=ACCOUNTS, name="owner")
def owner_fixture(request):
    with sandbox_owner(request.param) as owner:
        yield owner


@contextlib.contextmanager
def small_machine(controller, file, limit):
    """A v1 cgroup beneath our own, and the words that run a command in it."""
    lines = Path("/proc/self/cgroup").read_text().split()
    own = [line.split(":")[2] for line in lines if f":{controller}:" in line]
    if not own or not IS_ROOT:
        pytest.skip("needs root and cgroup v1")
    folder = Path(f"/sys/fs/cgroup/{controller}{own[0]}", f"hacoo-test-{os.getpid()}")
    folder.mkdir()
    try:
        (folder / file).write_text(str(limit))
        yield ["sh", "-c", f'echo $$ >{folder}/cgroup.procs && exec "$@"', "sh"]
    finally:
        until(lambda: not (folder / "cgroup.procs").read_text())
        folder.rmdir()


def cgroups_of(pid):
    """The folders of the sandbox cgroups that a process is in."""
    folders = []
    for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if "hacoo-sandbox-" in path:
            folders.append(Path("/sys/fs/cgroup", controllers, path.lstrip("/")))
    return folders
