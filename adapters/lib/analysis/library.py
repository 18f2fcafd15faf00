"""Cell libraries, as the program hacoo-design reads them. Times are in ns, capacitances in pF."""

from __future__ import annotations

from collections.abc import Iterable

import design_data
import serve
from serve import Json


def read(view: str, paths: Iterable[str]) -> Json:
    """`view` is "copy" for the cells' names and text, or "drive" for their pins."""
    answer = design_data.run(view, *paths)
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
