"""The open tools that this run tests: those that HACOO_<TOOL>_BIN names, else the usual ones."""

import os

USUAL = {"yosys": "yosys", "opensta": "sta", "verilator": "verilator"}
VARIABLES = {tool: f"HACOO_{tool.upper()}_BIN" for tool in USUAL}
# For the environment of every server and command.
TOOL_ENV = {name: os.environ[name] for name in VARIABLES.values() if os.environ.get(name)}


def program(tool):
    """For a test that runs the tool by hand."""
    return TOOL_ENV.get(VARIABLES[tool], USUAL[tool])
