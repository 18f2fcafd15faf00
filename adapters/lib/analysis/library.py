"""Cell libraries, as the program hacoo-design reads them. Times are in ns, capacitances in pF."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterable

import serve
from serve import Json

from analysis.files import ToolFailed


def read(view: str, paths: Iterable[str], dont_use: Iterable[str] = ()) -> Json:
    """`view` is "logic" for what the cells compute, or "drive" for their pins."""
    options = [f"--dont-use={pattern}" for pattern in dont_use]
    command = [os.environ["HACOO_DESIGN"], *options, view, *paths]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode == 1:
        serve.refuse(done.stderr.strip())
    if done.returncode:
        raise ToolFailed(f"hacoo-design ended with status {done.returncode}: {done.stderr}")
    answer: Json = json.loads(done.stdout)
    for path in answer["included"]:
        serve.reads(path)
    return answer


def paths_in(pdk_name: str, corner: str | None = None) -> list[str]:
    pdk = serve.pdk(pdk_name)
    libraries: dict[str, list[str]] = pdk.get("libraries", {})
    corner = corner or pdk.get("default_corner", "")
    if corner not in libraries:
        serve.refuse(f"the PDK {pdk_name} has no corner '{corner}'; it has: {', '.join(libraries)}")
    for path in libraries[corner]:
        serve.reads(path)
    return libraries[corner]
