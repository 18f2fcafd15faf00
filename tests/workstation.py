"""A workstation that runs the real device, and a mock one written from docs/guides/devices.md."""

import base64
import json
import subprocess

from harness import until
from harness.server import HACOO, Server
from networking import WebSocket, openssl


def restart(server, wrapper=()):
    """Kills the server and starts it on the port that its devices know."""
    server.kill()
    server.start([*wrapper, "sh", "-c", f'exec "$@" --http-port {server.http_port}', "sh"])


def decode(invite):
    return json.loads(base64.urlsafe_b64decode(invite.removeprefix("hacoo1_") + "=="))


def encode(content):
    return "hacoo1_" + base64.urlsafe_b64encode(json.dumps(content).encode()).decode().rstrip("=")


class Workstation(Server):
    """A home folder with a share in it. `client` is its user's connection to the server."""

    def __init__(self, folder, client, config=None, **env):
        super().__init__(folder, config, **env)
        self.client, self.share, self.wrapper = client, self.folder / "my 芯片", []
        self.program = HACOO
        self.share.mkdir()

    def join(self, *shares):
        invite = self.client("api_device_invite")["invite"]
        options = [f"--share={share}" for share in shares or [self.share]]
        joining = [*self.wrapper, self.program, "device", "join", invite, *options, "--json"]
        self.id = json.loads(subprocess.check_output(joining, env=self.env))["agentId"]
        self.place = f"device:{self.id}"
        return self

    def start(self, **streams):
        with open(self.folder / "stderr", "ab") as log:
            self.process = subprocess.Popen(
                [*self.wrapper, self.program, "device", "run"],
                env=self.env,
                **{"stdin": subprocess.DEVNULL, "stderr": log, **streams},
            )
        self.wait_until("online")
        return self

    def kill(self):
        super().kill()
        self.wait_until("offline")

    @property
    def record(self):
        listed = self.client("api_device_list", history=100)["agents"]
        return next(record for record in listed if record["agentId"] == self.id)

    def wait_until(self, status):
        until(lambda: self.record["status"] == status)

    def look(self, command, **more):
        return self.client(
            "api_device_command", agentId=self.id, command=command, read_only=True, **more
        )

    def ask(self, method, /, instance_id=None, **arguments):
        """Calls without waiting. Gives the task's id and what the owner is then shown."""
        before = {notice["id"] for notice in self.pending()}
        task = self.client.request(method, arguments, instance_id, async_=True)["data"]["task_id"]

        def arrived():
            record = self.client("api_task_status", task_id=task)
            assert record["status"] == "running", record
            if "approve" in (record.get("progress") or ""):
                return [notice for notice in self.pending() if notice["id"] not in before]

        return task, until(arrived)[0]

    def send(self, command, **more):
        return self.ask("api_device_command", agentId=self.id, command=command, **more)

    def pending(self):
        return self.cli_json("device", "pending")

    def history(self):
        return self.cli_json("device", "history")

    def decide(self, word, notice):
        self.cli_json("device", word, notice["id"])

    def approved(self, asked):
        task, notice = asked
        self.decide("approve", notice)
        record = self.client.finish(task)
        assert record["status"] == "done", record
        return record["result"]["data"]

    def begin(self, script):
        """Has `script` running, held until release() and counted in the file `runs`."""
        task, notice = self.send(f"echo >>runs; until [ -e go ]; do sleep .02; done; {script}")
        self.decide("approve", notice)
        until((self.share / "runs").exists)
        return task

    def release(self):
        (self.share / "go").touch()

    def runs(self):
        return len((self.share / "runs").read_text())

    def close(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            assert self.process.wait() == 0, self.log()
        super().close()


class MockDevice:
    def __init__(self, server, folder):
        self.server, self.key, self.text = server, folder / "key.pem", folder / "signed"
        folder.mkdir()
        openssl("genpkey", "-algorithm", "ed25519", "-out", self.key)
        self.public = openssl("pkey", "-in", self.key, "-pubout", "-outform", "der")[-32:].hex()
        self.socket = None

    def sign(self, nonce):
        self.text.write_text(f"hacoo-device:{nonce}")
        return openssl("pkeyutl", "-sign", "-rawin", "-inkey", self.key, "-in", self.text).hex()

    def register(self, signature=None, **claims):
        """The server's last word: a welcome or an error."""
        self.close()
        self.socket = WebSocket(self.server.http_port, "/agent")
        self.socket.send(type="register", publicKey=self.public, **claims)
        self.signature = signature or self.sign(self.socket.receive()["nonce"])
        if signature:
            self.socket.receive()
        self.socket.send(type="proof", signature=self.signature)
        return self.socket.receive()

    def join(self, client):
        secret = decode(client("api_device_invite")["invite"])["secret"]
        self.id = self.register(invite=secret)["agentId"]
        return self

    def close(self):
        if self.socket:
            self.socket.__exit__()
