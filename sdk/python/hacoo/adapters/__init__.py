"""What a plug-in is made of. docs/guides/adapters.md describes plug-ins."""

from hacoo.adapters.base import ToolAdapter, api_method

__all__ = ["ToolAdapter", "api_method"]
