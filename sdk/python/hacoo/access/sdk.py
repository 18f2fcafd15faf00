"""The client. It holds no rule of its own: the server checks every argument."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, Any

from hacoo.access.connection import Connection, HacooClientError

__all__ = ["HacooClient", "HacooClientError", "InstanceSession", "Task"]

PIECE_BYTES = 4 << 20
LONGEST_WAIT_SECONDS = 3600


def _shortcut(method: str, *names: str) -> Any:
    """A function for the data of a platform method, whose first arguments are `names`."""

    def shortcut(self: HacooClient, *values: Any, **arguments: Any) -> Any:
        if len(values) > len(names):
            raise TypeError(f"{method} takes {len(names)} arguments by position")
        return self.data(method, **dict(zip(names, values)), **arguments)

    shortcut.__doc__ = f"The data of {method}({', '.join(names)})."
    return shortcut


class HacooClient:
    """For `server` (host:port) and `token`, else HACOO_SERVER and HACOO_TOKEN, else the server of
    HACOO_HOME, which the first call starts if need be. Threads may share it."""

    def __init__(
        self, server: str | None = None, token: str | None = None, connect_timeout: float = 10.0
    ) -> None:
        self._connection = Connection(server, token, connect_timeout)
        self._parameters: dict[str, Mapping[str, Any]] = {}

    def _takes(self, method: str, parameter: str) -> bool:
        if method not in self._parameters:
            self._parameters[method] = self.method_detail(method)["params"]
        return parameter in self._parameters[method]

    def call(
        self,
        name: str,
        /,
        instance_id: str | None = None,
        timeout: float | None = None,
        async_: bool = False,
        arguments: Mapping[str, Any] | None = None,
        agent: str | None = None,
        run_id: str | None = None,
        request_id: str | None = None,
        **keywords: Any,
    ) -> dict[str, Any]:
        """The response, with `data`, `text` and `artifacts`. Other keywords are the method's
        arguments, as are `agent` and `run_id` where a platform method has them. Any other that is
        named like a parameter here goes in `arguments`."""
        given = {**(arguments or {}), **keywords}
        metadata = {"client": "python", "timeout": timeout, "agent": agent, "run_id": run_id}
        for key in "agent", "run_id":
            if metadata[key] and not instance_id and key not in given and self._takes(name, key):
                given[key] = metadata.pop(key)
        return self._exchange(
            {
                "method": name,
                "arguments": _present(given),
                "instance_id": instance_id,
                "request_id": request_id,
                "metadata": _present({**metadata, "async": async_ or None}),
            }
        )

    def _exchange(self, request: dict[str, Any], content: bytes | None = None) -> dict[str, Any]:
        request["request_id"] = request.get("request_id") or f"req-{os.urandom(16).hex()}"
        response = self._connection.exchange(request, content)
        if response["status"] != "ok":
            error = response["error"]
            raise HacooClientError(error["code"], error["message"], response)
        return response

    def _move(self, method: str, content: bytes, **arguments: Any) -> dict[str, Any]:
        request = {"method": method, "arguments": arguments, "metadata": {"client": "python"}}
        return self._exchange(request, content)

    def data(self, method: str, /, **arguments: Any) -> Any:
        """The data of a platform method. Every keyword is an argument of the method."""
        return self.call(method, arguments=arguments)["data"]

    def start(self, method: str, /, **keywords: Any) -> Task:
        """call() without waiting."""
        return Task(self, self.call(method, async_=True, **keywords))

    def server_path(self, path: str | os.PathLike[str]) -> str:
        """A relative path means ours where the server sees our files, and else the workspace's."""
        return os.path.abspath(path) if self._connection.is_local() else os.fspath(path)

    def spawn(self, tool: str, **arguments: Any) -> str:
        """The id of a new instance, which lasts until release()."""
        if arguments.get("workdir"):
            arguments["workdir"] = self.server_path(arguments["workdir"])
        if isinstance(arguments.get("inputs"), (list, tuple)):
            arguments["inputs"] = [self.server_path(path) for path in arguments["inputs"]]
        return str(self.data("api_spawn_instance", tool=tool, **arguments)["instance_id"])

    def session(self, tool: str, **arguments: Any) -> InstanceSession:
        """A new instance for a `with` block. Keywords are those of api_spawn_instance."""
        return InstanceSession(self, self.spawn(tool, **arguments))

    def task_status(
        self, task_id: str, wait: bool = False, *, timeout_s: float | None = None
    ) -> dict[str, Any]:
        """A task's record; with `wait`, once it has ended. After TIMEOUT the task goes on."""
        deadline = time.monotonic() + (float("inf") if timeout_s is None else timeout_s)
        while True:
            left = max(0, min(deadline - time.monotonic(), LONGEST_WAIT_SECONDS)) if wait else 0
            record: dict[str, Any] = self.data("api_task_status", task_id=task_id, wait_sec=left)
            if not wait or record["status"] != "running":
                return record
            if time.monotonic() >= deadline:
                raise HacooClientError("TIMEOUT", f"{task_id} is still running; wait again")

    def task_cancel(self, task_id: str) -> dict[str, Any]:
        return self.call("api_task_cancel", task_id=task_id)

    def put_file(self, local: str | os.PathLike[str], remote: str | os.PathLike[str]) -> str:
        """Copies a file to the server, a piece at a time, and gives its path there."""
        with open(local, "rb") as file:
            if not self._may_be_same(file, remote):
                return self._put_pieces(file, remote)
            if self._connection.is_local():
                return os.path.realpath(local)
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(file, copy)
                copy.seek(0)
                return self._put_pieces(copy, remote)

    def _may_be_same(self, file: IO[bytes], remote: str | os.PathLike[str]) -> bool:
        """Where folders are shared, the first piece could cut short the file that is being read."""
        ours = os.fstat(file.fileno())
        with contextlib.suppress(HacooClientError, OSError):
            if ours.st_size > PIECE_BYTES:
                there = self.data("api_file_get", path=remote, limit=1)["path"]
                return os.path.samestat(ours, os.stat(there))
        return False

    def _put_pieces(self, file: IO[bytes], remote: str | os.PathLike[str]) -> str:
        offset = 0
        while True:
            piece = file.read(PIECE_BYTES)
            stored = self._move("api_file_put", piece, path=remote, offset=offset)["data"]
            offset += len(piece)
            if len(piece) < PIECE_BYTES:
                return str(stored["path"])

    def get_file(self, remote: str | os.PathLike[str], local: str | os.PathLike[str]) -> None:
        """Copies a file from the server. `local` is replaced only once all of it has come."""
        partial = Path(f"{os.fspath(local)}.{os.urandom(4).hex()}.part")
        try:
            with open(partial, "xb") as file:
                while True:
                    where = {"path": remote, "offset": file.tell(), "limit": PIECE_BYTES}
                    piece = self._move("api_file_get", b"", **where)
                    file.write(piece["bytes"])
                    if piece["data"]["eof"]:
                        break
            partial.replace(local)
        finally:
            partial.unlink(missing_ok=True)

    def ping(self) -> dict[str, Any]:
        return self.call("api_ping")

    def decision_record(self, *values: Any, **arguments: Any) -> str:
        """The id from api_decision_record(agent, stage, action, rationale, run_id, params)."""
        return str(self._decide(*values, **arguments)["decision_id"])

    _decide = _shortcut(
        "api_decision_record", "agent", "stage", "action", "rationale", "run_id", "params"
    )
    whoami = _shortcut("api_whoami")
    list_tools = _shortcut("api_list_tools")
    list_methods = _shortcut("api_list_method", "tool")
    method_detail = _shortcut("api_method_detail", "method", "tool")
    list_instances = _shortcut("api_list_instances")
    release = _shortcut("api_release_instance", "instance_id")
    list_agents = _shortcut("api_list_agents")
    knowledge_add = _shortcut(
        "api_knowledge_add", "agent", "symptom", "resolution", "root_cause", "tags", "run_id"
    )
    knowledge_query = _shortcut("api_knowledge_query", "agent", "keyword", "tags", "limit")
    decision_outcome = _shortcut("api_decision_outcome", "decision_id", "status", "metrics", "note")
    decision_query = _shortcut("api_decision_query", "agent", "run_id", "status", "limit")
    list_flow_templates = _shortcut("api_list_flow_templates")
    flow_start = _shortcut("api_flow_start", "template", "params")
    flow_status = _shortcut("api_flow_status", "run_id")
    flow_trace = _shortcut("api_flow_trace", "run_id")

    def close(self) -> None:
        """Hangs up. Instances and tasks go on."""
        self._connection.close()

    def __enter__(self) -> HacooClient:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _present(members: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in members.items() if value is not None}


class Task:
    """A call that goes on in the server. `task_id` is None for one that ended at once."""

    def __init__(self, client: HacooClient, response: dict[str, Any]) -> None:
        self._client, self._response = client, response
        self.task_id: str | None = response.get("task_id")

    def result(self, timeout: float | None = None) -> dict[str, Any]:
        """Waits, and returns or raises as call() does."""
        if not (self.task_id and self._response.get("pending")):
            return self._response
        record = self._client.task_status(self.task_id, wait=True, timeout_s=timeout)
        if record.get("error"):
            raise HacooClientError(record["error_code"], record["error"], record)
        return {"status": "ok", "task_id": self.task_id, **record["result"]}

    def cancel(self) -> bool:
        """Whether it was stopped before its end."""
        return bool(self.task_id and self._client.task_cancel(self.task_id)["data"]["cancelled"])


class InstanceSession:
    """An instance. The end of a `with` block releases it."""

    def __init__(self, client: HacooClient, instance_id: str) -> None:
        self.client, self.instance_id = client, instance_id

    def call(self, method: str, /, **keywords: Any) -> dict[str, Any]:
        return self.client.call(method, self.instance_id, **keywords)

    def start(self, method: str, /, **keywords: Any) -> Task:
        return self.client.start(method, instance_id=self.instance_id, **keywords)

    def checkpoint(self, label: str | None = None) -> str:
        return str(self.call("api_checkpoint", label=label)["data"]["checkpoint_id"])

    def rollback(self, checkpoint_id: str) -> None:
        self.call("api_rollback", checkpoint_id=checkpoint_id)

    def branch(self) -> InstanceSession:
        return InstanceSession(self.client, self.call("api_branch")["data"]["instance_id"])

    def trials(
        self,
        candidates: Mapping[str, Iterable[tuple[str, Mapping[str, Any]]]],
        measure: str,
        /,
        **arguments: Any,
    ) -> list[dict[str, Any]]:
        """Makes each label's (method, arguments) calls on a throw-away copy, and then `measure`.
        Gives `label`, `status` and `data` or `error` for each, in order."""
        listed = [
            {"label": label, "calls": [{"method": m, "arguments": dict(a)} for m, a in calls]}
            for label, calls in candidates.items()
        ]
        asked = {"method": measure, "arguments": arguments}
        return list(self.call("api_try", candidates=listed, measure=asked)["data"]["results"])

    def __enter__(self) -> InstanceSession:
        return self

    def __exit__(self, *_: object) -> None:
        # An idle instance ends by itself, and a failure here must not hide the block's own.
        with contextlib.suppress(HacooClientError):
            self.client.release(self.instance_id)
