"""The request loop for tools whose language is Python; docs/guides/adapters.md has the protocol.

The tool runs this file, and an adapter's script gets its services with `import serve`. It keeps to
the standard library of Python 3.7, since a tool brings its own interpreter.
"""

from __future__ import annotations

import array
import base64
import io
import json
import math
import os
import socket
import sys
import traceback
from typing import Any, BinaryIO, Dict, NoReturn  # noqa: UP035

Json = Dict[str, Any]  # noqa: UP006 - evaluated, also by Python 3.7

PIECE_BYTES = 32768
MAX_PICTURE_BYTES = 1 << 20


class Refusal(Exception):
    """A failure before anything has changed."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


class _Loop:
    def __init__(self) -> None:
        self.start: Json = {}
        self.script: Json = {}
        self.extras: Json = {}
        self.marker = ""
        self.copies: list[int] = []
        self.is_copy = False

    def open_streams(self) -> None:
        # A tool may have replaced sys.stdin and sys.stdout with its console.
        self.input: BinaryIO = open(os.dup(0), "rb")  # noqa: SIM115
        self.output: BinaryIO = open(1, "wb", closefd=False)
        # A program that a method runs would else wait at its prompt, or take our requests.
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)

    def send(self, kind: str, payload: bytes) -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        self.output.write(f"\n{self.marker} {kind} {payload.hex()}\n".encode())
        self.output.flush()

    def receive(self) -> Json | None:
        marker, _, payload = self.input.readline().decode().partition(" ")
        if not marker:
            return None
        self.marker = marker
        message: Json = json.loads(bytes.fromhex(payload.strip()))
        return message


_loop = _Loop()


def refuse(message: str, code: str = "ARGUMENT_ERROR") -> NoReturn:
    raise Refusal(message, code)


def text(summary: str) -> None:
    _loop.extras["text"] = summary


def progress(message: str) -> None:
    _loop.send("progress", message.encode(errors="replace"))


def reads(path: str) -> None:
    _loop.extras.setdefault("reads", []).append(os.path.abspath(path))


def searched(path: str) -> None:
    _loop.extras.setdefault("searched", []).append(os.path.abspath(path))


def artifact(kind: str, path: str, tail: str = "") -> None:
    entry = {"kind": kind, "name": os.path.abspath(path), "content_tail": tail}
    # Read here, in the sandbox, so that nothing outside it opens a path of the tool's choosing.
    if os.path.isfile(path) and os.path.getsize(path) <= MAX_PICTURE_BYTES:
        with open(path, "rb") as file:
            if file.read(4) == b"\x89PNG":
                entry["png"] = base64.b64encode(b"\x89PNG" + file.read()).decode()
    _loop.extras.setdefault("artifacts", []).append(entry)


def setting(name: str, default: Any = None) -> Any:
    return (_loop.start.get("settings") or {}).get(name, default)


def pdk(name: str) -> Json:
    pdks: dict[str, Json] = _loop.start.get("pdks") or {}
    if name not in pdks:
        known = ", ".join(sorted(pdks)) or "none"
        refuse(f"there is no PDK named '{name}' (installed: {known})", "NOT_FOUND")
    return pdks[name]


def state_folder() -> str:
    return os.environ["HACOO_STATE"]


def tool_names() -> Json:
    """The global names that the tool gives to the scripts that it runs."""
    return _tool_names


def report(path: str, **options: Any) -> Json:
    """Has the keeper parse a report file, and gives the ToolResult."""
    with open(path, "rb") as file:
        return _parse(file, options)


def report_text(content: str, **options: Any) -> Json:
    return _parse(io.BytesIO(content.encode(errors="replace")), options)


def _parse(file: BinaryIO, options: Json) -> Json:
    _loop.send("report", _encode(options))
    for piece in iter(lambda: file.read(PIECE_BYTES), b""):
        _loop.send("piece", piece)
    _loop.send("parse", b"")
    result = _loop.receive()
    if result is None or "error" in result:
        raise RuntimeError(result["error"] if result else "the keeper has gone")
    return result


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(member) for key, member in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(member) for member in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _encode(value: Any) -> bytes:
    return json.dumps(_plain(value), ensure_ascii=False).encode(errors="replace")


def _enter_workdir() -> None:
    # It may be gone for a while, or be a new folder of the same name.
    try:
        os.chdir(os.environ.get("HACOO_WORKDIR", "."))
    except OSError:
        os.chdir("/")


def _start(call: Json) -> Json:
    # The server knows these words, and replaces that keeper.
    if "HACOO_STATE" in os.environ and "HACOO_DESIGN" not in os.environ:
        raise RuntimeError("hacoo was upgraded after this keeper began; run 'hacoo restart'")
    _loop.start = call
    _enter_workdir()
    path = os.environ["HACOO_SCRIPT"]
    sys.path.insert(0, os.path.dirname(path))
    # A module of its own, because dataclasses and pickle look a class's module up by name.
    module = sys.modules["adapter"] = type(sys)("adapter")
    module.__file__ = path
    _loop.script = vars(module)
    with open(path, "rb") as file:
        exec(compile(file.read(), path, "exec"), _loop.script)
    return {"pid": os.getpid()}


def _hook(name: str) -> None:
    if name in _loop.script:
        _loop.script[name]()


def _take_new_streams() -> None:
    # In the copy, because the keeper learns the copy's pid from whoever made the socket.
    near, far = socket.socketpair()
    reading, writing = os.pipe()
    os.fchmod(writing, 0o666)
    with near, far, _loop.input, socket.socket(fileno=os.dup(_loop.input.fileno())) as keeper:
        ends = array.array("i", [far.fileno(), reading])
        keeper.sendmsg([b"\0"], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, ends)])
        for source, target in (near.fileno(), 0), (writing, 1), (writing, 2):
            os.dup2(source, target)
    os.close(reading)
    os.close(writing)
    _loop.open_streams()


def _fork(_: Json) -> None:
    _loop.copies = [pid for pid in _loop.copies if os.waitpid(pid, os.WNOHANG)[0] == 0]
    _hook("hacoo_before_fork")
    sys.stdout.flush()
    reading, writing = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            _take_new_streams()
        except OSError:
            os._exit(1)
        os.write(writing, b"1")
        _loop.copies, _loop.is_copy, _loop.marker = [], True, ""
    else:
        _loop.copies.append(pid)
    os.close(writing)
    handed_over = pid == 0 or os.read(reading, 1)
    os.close(reading)
    _hook("hacoo_after_fork")
    if not handed_over:
        raise RuntimeError("the tool's copy could not reach the keeper")


def _prepare_files(request: Json) -> None:
    for path in request.get("reads") or []:
        if not os.path.exists(path):
            refuse(
                f"{path} does not exist for the tool, which sees only its workdir and its inputs; "
                "check the path, or name its folder in `inputs` when you spawn the instance",
                "NOT_FOUND",
            )
    for path in request.get("writes") or []:
        # Checkpoints and start-up files there may be run as scripts.
        if f"{os.path.realpath(path)}/".startswith(f"{os.path.realpath(state_folder())}/"):
            refuse(f"cannot write {path}; a tool writes only in its workdir", "DENIED")
        try:
            os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
        except OSError as error:
            refuse(f"cannot write {path} ({error.strerror}); a tool writes only in its workdir")


def _run(request: Json) -> Any:
    if "broker" in request:
        os.environ["HACOO_BROKER"] = request["broker"]
    if "enter" in request:
        _enter_workdir()
    _prepare_files(request)
    method, call = request["method"], request.get("arguments") or {}
    if method == "hacoo.start":
        return _start(call)
    if method == "hacoo.fork":
        return _fork(call)
    if method in ("hacoo.save", "hacoo.restore"):
        method, call = method.replace(".", "_"), call["folder"]
    if method not in _loop.script:
        refuse(f"the adapter's script has no function {method}", "UNREGISTERED_METHOD")
    return _loop.script[method](call)


def _answer(request: Json) -> None:
    _loop.extras = {}
    try:
        data = _run(request)
        kind, payload = "ok", _encode({**_loop.extras, "data": {} if data is None else data})
    except Refusal as refusal:
        kind, payload = "refused", _encode({"code": refusal.code, "message": str(refusal)})
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        message = f"{type(error).__name__}: {error}"
        files = {key: _loop.extras.get(key, []) for key in ("reads", "searched")}
        kind, payload = "error", _encode({"message": message, **files})
    if _loop.marker:
        _loop.send(kind, payload)


_tool_names: Json = {}


def main(names: Json) -> None:
    _tool_names.update(names)
    _loop.open_streams()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", line_buffering=True)
    for request in iter(_loop.receive, None):
        _answer(request)
    # The tool's exit handlers may remove files that the original still uses.
    if _loop.is_copy:
        os._exit(0)
    sys.exit(0)


# The tool may run this text among its own names; the loop lives in the module that scripts import.
if __name__ != "serve":
    sys.dont_write_bytecode = True
    sys.path.insert(0, os.environ["HACOO_LIB"])
    __import__("serve").main(globals())
