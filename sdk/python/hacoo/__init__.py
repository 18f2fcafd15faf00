"""The Python client of hacoo. docs/reference/sdk.md describes it."""

from hacoo.access.bridge import ExternalToolBridge, SandboxConfig
from hacoo.access.connection import HacooClientError
from hacoo.access.sdk import HacooClient, InstanceSession, Task
from hacoo.adapters.base import ToolAdapter, api_method

__all__ = [
    "ExternalToolBridge",
    "HacooClient",
    "HacooClientError",
    "InstanceSession",
    "SandboxConfig",
    "Task",
    "ToolAdapter",
    "api_method",
]
