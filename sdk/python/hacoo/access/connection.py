"""Finds or starts the server, and exchanges frames with it, by the rules of the CLI."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import ipaddress
import json
import os
import socket
import subprocess
import time
from pathlib import Path
from typing import Any

from hacoo import program

MESSAGE_MAX_BYTES = 16 << 20
FRAME_MAX_BYTES = 256 << 20
RECONNECT_SECONDS = 30
# Somebody else may be restarting a server that went away, so none is started for this long.
RESTART_GRACE_SECONDS = 3
REDIAL_SECONDS = 0.02
MAX_RESENDS = 20
PIN_PREFIX = "sha256//"
TRUST_REMEDY = (
    "set HACOO_SERVER_PIN to what 'hacoo pin' prints on the server, or HACOO_SERVER_CA to the "
    "file of its authority"
)


class HacooClientError(Exception):
    """A call failed. docs/reference/api.md lists each `code`; `response` is any answer."""

    def __init__(self, code: str, message: str, response: dict[str, Any] | None = None) -> None:
        super().__init__(code, message)
        self.code, self.message, self.response = code, message, response or {}

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class _Untrusted(Exception):
    pass


def _der_members(der: bytes) -> list[bytes]:
    def span(at: int) -> tuple[int, int]:
        extra = der[at + 1] - 128 if der[at + 1] > 127 else 0
        body = at + 2 + extra
        return body, body + (int.from_bytes(der[at + 2 : body], "big") if extra else der[at + 1])

    members, (at, end) = [], span(0)
    while at < end:
        members.append(der[at : span(at)[1]])
        at += len(members[-1])
    return members


def _pin_of(certificate: bytes) -> str:
    fields = _der_members(_der_members(certificate)[0])
    has_version = fields[0][0] == 0xA0
    key = fields[6 if has_version else 5]
    return PIN_PREFIX + base64.b64encode(hashlib.sha256(key).digest()).decode()


def _secure(plain: socket.socket, host: str, trust: list[str], by_pin: bool) -> socket.socket:
    import ssl  # slow to import, and most clients are local

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    if by_pin:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    elif "system" in trust:
        context.load_default_certs()
    try:
        for authority in () if by_pin else set(trust) - {"system"}:
            context.load_verify_locations(authority)
    except OSError as error:
        raise HacooClientError(
            "ARGUMENT_ERROR", f"'{authority}' is neither a pin nor a PEM file of authorities"
        ) from error
    try:
        secure = context.wrap_socket(plain, server_hostname=host)
    except ssl.SSLCertVerificationError as error:
        raise _Untrusted(error.verify_message) from error
    if by_pin and _pin_of(secure.getpeercert(binary_form=True) or b"") not in trust:
        secure.close()
        raise _Untrusted("its key is not the pinned one")
    return secure


def _dial_unix(path: Path) -> socket.socket:
    # By way of the folder's descriptor, since a socket's path may have only 107 bytes.
    folder = os.open(path.parent, os.O_PATH | os.O_DIRECTORY)
    try:
        with socket.socket(socket.AF_UNIX) as link:
            link.connect(f"/proc/self/fd/{folder}/{path.name}")
            return link.dup()
    finally:
        os.close(folder)


def _dial_tcp(address: str, trust: list[str], timeout: float) -> socket.socket:
    host, _, port = address.replace("tls://", "", 1).rpartition(":")
    if not port.isdigit() or int(port) > 65535 or "/" in host:
        raise HacooClientError("ARGUMENT_ERROR", f"'{address}' is not an address; write host:port")
    host = host.strip("[]")
    pins = [item for item in trust if item.startswith(PIN_PREFIX)]
    authorities = [item for item in trust if item not in pins]
    with socket.create_connection((host, int(port)), timeout) as link:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        is_near = ipaddress.ip_address(link.getpeername()[0].partition("%")[0]).is_loopback
        if is_near and not trust and not address.startswith("tls://"):
            return link.dup()
        try:
            return _secure(link, host, pins or authorities or ["system"], bool(pins))
        except _Untrusted as cause:
            if not (pins and authorities):
                message = f"the server is not trusted: {cause}; {TRUST_REMEDY}"
                raise HacooClientError("GATEWAY_ERROR", message) from None
    return _dial_tcp(address, authorities, timeout)


def _receive(link: socket.socket, length: int) -> bytearray:
    received = bytearray(length)
    rest = memoryview(received)
    while rest:
        count = link.recv_into(rest)
        if not count:
            raise ConnectionError("the connection was closed")
        rest = rest[count:]
    return received


def _parse(frame: bytearray) -> dict[str, Any]:
    end = frame.find(0)
    response: dict[str, Any] = json.loads(frame if end < 0 else frame[:end])
    if end >= 0:
        response["bytes"] = memoryview(frame)[end + 1 :]
    return response


class Connection:
    """Each call under way has a socket of its own, so threads can share one."""

    def __init__(self, server: str | None, token: str | None, connect_timeout: float) -> None:
        self._env = dict(os.environ)
        home = self._env.get("HACOO_HOME") or Path.home() / ".local/state/hacoo"
        self._home = Path(home).resolve()
        self._address, _, trust = (server or self._env.get("HACOO_SERVER", "")).partition("#")
        trust = trust or ";".join(self._env.get(f"HACOO_SERVER_{x}", "") for x in ("PIN", "CA"))
        self._trust = [item.strip() for item in trust.split(";") if item.strip()]
        self._token = (token or self._env.get("HACOO_TOKEN", "")).strip()
        self._timeout, self._may_start = connect_timeout, not self._address
        self._idle: list[socket.socket] = []
        self._pid, self._has_connected = os.getpid(), False

    def is_local(self) -> bool:
        """Whether it is the server of HACOO_HOME. From then on that is reached by its socket in
        the home, where no other server can take its place and be sent the owner's token."""
        if self._address and not self._has_connected:
            with contextlib.suppress(OSError, ValueError, KeyError):
                record = json.loads((self._home / "server.json").read_bytes())
                status = Path(f"/proc/{record['pid']}/stat").read_bytes().rpartition(b")")[2]
                own = [form.format(**record) for form in ("{host}:{port}", "[{host}]:{port}")]
                if self._address in own and int(status.split()[19]) == record["started"]:
                    self._address = ""
        return not self._address

    def _dial(self) -> socket.socket:
        if self.is_local():
            link = _dial_unix(self._home / "hacoo.sock")
            self._token = self._token or (self._home / "token").read_text().strip()
        elif self._address.startswith("unix:"):
            link = _dial_unix(Path(self._address[len("unix:") :]))
        else:
            link = _dial_tcp(self._address, self._trust, self._timeout)
        link.settimeout(None)
        self._has_connected = True
        return link

    def _start_server(self) -> socket.socket:
        env = {**self._env, "HACOO_HOME": str(self._home)}
        complaint = ""
        try:
            done = subprocess.run([program.find(), "whoami"], env=env, capture_output=True)
            complaint = done.stderr.decode(errors="replace").strip()
            return self._dial()
        except OSError as error:
            cause = complaint.partition("GATEWAY_ERROR: ")[2] or f"no server started: {error}"
            raise HacooClientError("GATEWAY_ERROR", cause) from error

    def _take_link(self) -> socket.socket:
        if self._pid != os.getpid():  # a fork must not read its parent's answers
            self._pid, self._idle = os.getpid(), []
        with contextlib.suppress(IndexError):
            return self._idle.pop()
        began = time.monotonic()
        while True:
            try:
                return self._dial()
            except OSError as error:
                waited, is_first = time.monotonic() - began, not self._has_connected
                if self._may_start and (is_first or waited > RESTART_GRACE_SECONDS):
                    return self._start_server()
                if is_first or waited > RECONNECT_SECONDS:
                    raise HacooClientError(
                        "GATEWAY_ERROR",
                        f"cannot connect to {self._address or self._home}: {error}; check "
                        "HACOO_SERVER, and that 'hacoo serve' runs there",
                    ) from error
            time.sleep(REDIAL_SECONDS)

    def _frame(self, request: dict[str, Any], content: bytes | None) -> bytes:
        request["metadata"]["token"] = self._token
        try:
            payload = json.dumps(request, default=os.fspath, allow_nan=False).encode()
        except (TypeError, ValueError) as error:
            raise HacooClientError("ARGUMENT_ERROR", f"an argument is not JSON: {error}") from error
        if len(payload) > MESSAGE_MAX_BYTES:
            raise HacooClientError(
                "PROTOCOL_ERROR", "the request is over the limit of 16 MB; send files by put_file()"
            )
        parts = [payload] if content is None else [payload, b"\0", content]
        return b"".join([sum(map(len, parts)).to_bytes(4, "big"), *parts])

    def exchange(self, request: dict[str, Any], content: bytes | None = None) -> dict[str, Any]:
        """The response. After a break the request goes again with its id, so it runs once.
        `content` follows the JSON, and what follows the response's is its `bytes`."""
        for _ in range(MAX_RESENDS):
            link, is_reusable = self._take_link(), False
            try:
                link.sendall(self._frame(request, content))
                length = int.from_bytes(_receive(link, 4), "big")
                if length <= FRAME_MAX_BYTES:
                    response = _parse(_receive(link, length))
                    is_reusable = response.get("request_id") == request["request_id"]
                    return response
            except (OSError, ValueError):
                self.close()
            finally:
                if is_reusable:
                    self._idle.append(link)
                else:
                    link.close()
            time.sleep(REDIAL_SECONDS)
        raise HacooClientError(
            "GATEWAY_ERROR",
            f"the server keeps ending before it answers; see {self._home}/logs/server.log"
            if self.is_local()
            else "the server keeps closing the connection; is HACOO_SERVER its RPC port? If it "
            f"speaks TLS, {TRUST_REMEDY}",
        )

    def close(self) -> None:
        with contextlib.suppress(IndexError):
            while True:
                self._idle.pop().close()
