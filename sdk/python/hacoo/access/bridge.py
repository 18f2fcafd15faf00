"""Runs programs once, as jobs. docs/guides/bridge.md describes the server's side."""

from __future__ import annotations

import base64
import dataclasses
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Dict  # noqa: UP035

from hacoo.access.sdk import HacooClient


@dataclasses.dataclass
class SandboxConfig:
    """Limits on a whole process tree. One that is None stays as the admin set it."""

    cpu_cores: float | None = None
    memory_gb: float | None = None
    io_mbps: float | None = None
    disk_gb: float | None = None
    max_processes: int | None = None
    timeout_sec: float | None = None
    network: str | None = None
    isolation: str | None = None
    image: str | None = None


class Record(Dict[str, Any]):  # noqa: UP006 - evaluated, also by Python 3.8
    """A dict whose members are also attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def _record(value: Any) -> Any:
    if isinstance(value, dict):
        return Record({key: _record(member) for key, member in value.items()})
    return [_record(item) for item in value] if isinstance(value, list) else value


def _limits(sandbox: SandboxConfig | Mapping[str, Any] | None) -> dict[str, Any] | None:
    members = dataclasses.asdict(sandbox) if isinstance(sandbox, SandboxConfig) else sandbox or {}
    return {key: value for key, value in members.items() if value is not None} or None


def _encode(content: bytes | str | os.PathLike[str]) -> str:
    if isinstance(content, os.PathLike):
        content = Path(content).read_bytes()
    return base64.b64encode(content.encode() if isinstance(content, str) else content).decode()


class ExternalToolBridge:
    """Further keywords of each function are arguments of its api_bridge_ or api_license_ method."""

    def __init__(self, client: HacooClient | None = None) -> None:
        self.client = client or HacooClient()

    def _ask(self, method: str, /, **arguments: Any) -> Record:
        return Record(_record(self.client.data(method, **arguments)))

    def register(
        self,
        name: str,
        binary: str | os.PathLike[str],
        sandbox: SandboxConfig | Mapping[str, Any] | None = None,
        **more: Any,
    ) -> Record:
        limits = _limits(sandbox)
        return self._ask("api_bridge_register", name=name, binary=binary, sandbox=limits, **more)

    def detect_version(self, tool: str, **more: Any) -> Record:
        return self._ask("api_bridge_version", tool=tool, **more)

    def acquire_license(
        self, tool: str, feature: str | list[str], timeout_sec: float | None = None, **more: Any
    ) -> Record:
        return self._ask(
            "api_license_acquire", tool=tool, feature=feature, timeout_sec=timeout_sec, **more
        )

    def release_license(self, lease: Mapping[str, Any] | str) -> None:
        self._ask("api_license_release", id=lease if isinstance(lease, str) else lease["id"])

    def call(
        self,
        tool: str,
        args: list[str] | None = None,
        input_files: Mapping[str, bytes | str | os.PathLike[str]] | None = None,
        sandbox: SandboxConfig | Mapping[str, Any] | None = None,
        inputs: Iterable[str | os.PathLike[str]] = (),
        **more: Any,
    ) -> Record:
        """The job's answer, with its ToolResult's members too and `output_files` as bytes. An
        input file is its bytes, its text, or a Path to read."""
        job = self._ask(
            "api_bridge_execute",
            tool=tool,
            args=args,
            input_files={path: _encode(given) for path, given in (input_files or {}).items()},
            inputs=[self.client.server_path(path) for path in inputs] or None,
            sandbox=_limits(sandbox),
            **more,
        )
        files = {path: base64.b64decode(text) for path, text in job["output_files"].items()}
        return Record({**job["result"], **job, "output_files": files})

    def __enter__(self) -> ExternalToolBridge:
        return self

    def __exit__(self, *_: object) -> None:
        self.client.close()
