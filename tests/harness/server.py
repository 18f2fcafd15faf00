import http.client
import json
import os
import re
import subprocess
from pathlib import Path

from harness.clients import McpStdio, Rpc
from harness.tools import TOOL_ENV
from harness.waiting import alive, until

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HACOO_BUILD", ROOT / "build"))
HACOO = BUILD / "hacoo"


class Server:
    """A home under `folder`, and `hacoo serve` on it once start() is called.

    `config` becomes HACOO_CONFIG, and other keywords are environment variables."""

    def __init__(self, folder, config=None, **env):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.program = HACOO
        self.home = self.folder / "home"
        self.process, self.port, self.http_port = None, 0, 0
        self.connections, self.relays = [], []
        reports = f"log_path={self.folder}/sanitizer"
        self.env = {
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "HOME": str(self.folder),
            "HACOO_HOME": str(self.home),
            "ASAN_OPTIONS": reports,
            "UBSAN_OPTIONS": f"{reports}:print_stacktrace=1",
            **TOOL_ENV,
            # Every server has a new home, and each tool need prove itself only once.
            "HACOO_KNOWN_ANSWERS_DIR": str(BUILD / "known-answers"),
        }
        if config is not None:
            (self.folder / "config.json").write_text(json.dumps(config))
            self.env["HACOO_CONFIG"] = str(self.folder / "config.json")
        self.env.update({name: str(value) for name, value in env.items()})

    def start(self, wrapper=()):
        """Also starts it again after kill(). Old clients then connect to the new ports."""
        for connection in self.connections:
            connection.close()
        with open(self.folder / "stderr", "ab") as log:
            self.process = subprocess.Popen(
                [*wrapper, self.program, "serve", "--port", "0", "--http-port", "0"],
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        line = self.process.stdout.readline().decode()
        ready = re.fullmatch(r"hacoo ready rpc=\S+:(\d+) http=\S+:(\d+)\n", line)
        assert ready, f"{line!r}\n{self.log()}"
        self.port, self.http_port = map(int, ready.groups())
        if not self.connections:
            self.owner = self.connect()
        return self

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def log(self):
        return (self.folder / "stderr").read_text(errors="replace")

    @property
    def token(self):
        return (self.home / "token").read_text().strip()

    def connect(self, token=None):
        self.connections.append(Rpc(self, self.token if token is None else token))
        return self.connections[-1]

    def user(self, name, role="engineer", **rights):
        """A connection with a new token."""
        if "roots" in rights:
            rights["roots"] = [str(root) for root in rights["roots"]]
        return self.connect(self.owner("api_token_create", user=name, role=role, **rights)["token"])

    def cli(self, *args, env=None, **options):
        return subprocess.run(
            [self.program, *map(str, args)],
            env={**self.env, **(env or {})},
            capture_output=True,
            text=True,
            **{"cwd": self.folder, **options},
        )

    def cli_json(self, *args, **options):
        done = self.cli(*args, "--json", **options)
        assert done.returncode == 0, done.stderr + done.stdout
        return json.loads(done.stdout)

    def mcp(self, cwd, *args, **env):
        self.relays.append(McpStdio([self.program, "mcp", *args], cwd=cwd, env={**self.env, **env}))
        return self.relays[-1]

    def http(self, path, body=None, verb=None, **headers):
        """(status, headers, bytes). A header is a keyword with _ for -; None leaves it out."""
        defaults = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        merged = {**defaults, **{name.replace("_", "-"): value for name, value in headers.items()}}
        payload = body if body is None or isinstance(body, bytes) else json.dumps(body)
        connection = http.client.HTTPConnection("127.0.0.1", self.http_port)
        connection.request(
            verb or ("GET" if body is None else "POST"),
            path,
            payload,
            {name: value for name, value in merged.items() if value is not None},
        )
        response = connection.getresponse()
        answer = response.status, response.headers, response.read()
        connection.close()
        return answer

    def audit(self):
        lines = (self.home / "logs/hacoo-audit.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]

    def keepers(self):
        """The process ids of this home's keepers, without a spare that awaits its ticket."""
        marker = f"HACOO_HOME={self.home}".encode()
        found = []
        for pid in filter(str.isdigit, os.listdir("/proc")):
            try:
                with open(f"/proc/{pid}/comm", "rb", buffering=0) as name:
                    if name.read(16) != b"hacoo-keeper\n":
                        continue
                process = Path("/proc", pid)
                is_keeper = (process / "fd/0").is_char_device()
                if is_keeper and marker in (process / "environ").read_bytes().split(b"\0"):
                    found.append(int(process.name))
            except OSError:
                continue
        return [pid for pid in found if alive(pid)]

    def close(self):
        """Ends everything, and fails if a keeper stayed or a sanitizer spoke."""
        for client in self.relays + self.connections:
            client.close()
        crashed = self.process and self.process.returncode is None and self.process.poll()
        if (self.home / "server.json").exists():
            self.cli("stop", env={"HACOO_TOKEN": "", "HACOO_SERVER": ""})
        if self.process and self.process.returncode is None:
            self.process.terminate()
            self.process.communicate()
        until(lambda: not self.keepers(), 20)
        reports = [path.read_text() for path in self.folder.glob("sanitizer.*")]
        assert not reports, reports[0]
        assert not crashed, f"the server ended by itself with {crashed}\n{self.log()}"

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.close()
