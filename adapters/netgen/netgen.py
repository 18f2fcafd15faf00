"""Netgen. It exits 0 whatever it finds, and prints "match" for swapped ports, so the verdict comes
from its report file. Its own Verilog reader knows no supply pins, so it is given SPICE."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import cell_pins
import gates
import serve
from gates import HIGH, LOW, Bit, Netlist
from serve import Json


def _subcircuits(spice: str) -> dict[str, list[str]]:
    headers = re.findall(r"(?im)^\.subckt\s+(.*)", re.sub(r"\n\+", " ", spice))
    return {name: pins for name, *pins in map(str.split, headers)}


def _require_plain(layout: str, path: str, top: str) -> None:
    if top not in _subcircuits(layout):
        serve.refuse(f"{path} has no subcircuit named {top}")
    if other := re.search(r"(?im)^[ \t]*\.(?!subckt\b|ends?\b)\w+", layout):
        serve.refuse(f"{path} uses {other[0].strip()}; give the SPICE that api_extract writes")


def _nodes(netlist: Netlist, supply: Json) -> dict[Bit, str]:
    """SPICE ignores case, and would join two nets whose names differ only in that."""
    nodes = {HIGH: supply["power"], LOW: supply["ground"]}
    nodes.update({bit: str(bit) for bit in netlist.port_bits()})
    taken = {name.lower() for name in nodes.values()}
    if len(taken) < len(set(nodes.values())):
        serve.refuse("two ports have names that differ only in case, which SPICE cannot tell apart")
    for bit in (bit for gate in netlist.gates for bit in gate.pins.values()):
        if bit not in nodes:
            name = re.sub(r"(?a)\W", "_", str(bit))
            while name.lower() in taken:
                name += "_"
            taken.add(name.lower())
            nodes[bit] = name
    return nodes


def _as_spice(netlist: Netlist, pdk: Json, layout_cells: dict[str, list[str]]) -> str:
    cells, supply = cell_pins.read(pdk), pdk["supply"]
    cell_pins.require_known(netlist, cells)
    if netlist.assigns:
        serve.refuse(f"the netlist assigns {netlist.assigns[0][0]}; give the one that was routed")
    nodes = _nodes(netlist, supply)
    rails = {"POWER": supply["power"], "GROUND": supply["ground"]}
    # Netgen pairs the pins of black boxes by their order.
    orders = {cell: sorted(cells[cell]) for cell in sorted({gate.cell for gate in netlist.gates})}
    for cell, order in orders.items():
        if sorted(layout_cells.get(cell, [])) == order:
            orders[cell] = layout_cells[cell]
    lines = ["* source"] + [
        f".subckt {cell} {' '.join(pins)}\n.ends" for cell, pins in orders.items()
    ]
    ports = dict.fromkeys([*rails.values(), *map(str, netlist.port_bits())])
    lines.append(f".subckt {netlist.top} " + "\n+ ".join(ports))
    for number, gate in enumerate(netlist.gates):
        wires = (
            nodes[gate.pins[pin]]
            if pin in gate.pins
            else rails.get(cells[gate.cell][pin], f"open/{number}/{pin}")
            for pin in orders[gate.cell]
        )
        name = re.sub(r"(?a)\W", "_", gate.name)
        lines.append(f"X{name}.{number} {' '.join(wires)} {gate.cell}")
    return "\n".join([*lines, ".ends", ""])


def _as_black_boxes(layout: str, cells: set[str]) -> str:
    """Empties the PDK's cells, since the netlist gives nothing to compare their contents with."""
    return re.sub(
        r"(?ims)^(\.subckt\s+(\S+)[^\n]*\n(?:\+[^\n]*\n)*).*?^(?=\.ends)",
        lambda cell: cell[1] if cell[2] in cells else cell[0],
        layout,
    )


def _with_port_devices(top: str, *circuits: str) -> list[str]:
    """Netgen passes a port that is wired on one side only, unless a device hangs on it."""
    ports = [_subcircuits(spice)[top] for spice in circuits]
    names = sorted({port for own in ports for port in own})
    kinds = {name: f"port{n}_" + re.sub(r"\W", "_", name) for n, name in enumerate(names)}
    marked = []
    for spice, own in zip(circuits, ports):
        models = "".join(f".subckt {kinds[port]} pad\n.ends\n" for port in own)
        devices = "".join(f"X{kinds[port]} {port} {kinds[port]}\n" for port in own)
        header = rf"(?m)^(?i:\.subckt)\s+{top}(?!\S).*\n(?:\+.*\n)*"
        start, end = next(re.finditer(header, spice)).span()
        marked.append(spice[:start] + models + spice[start:end] + devices + spice[end:])
    return marked


def api_run_lvs(call: Json) -> Json:
    began, top, pdk = time.monotonic(), call["top"], serve.pdk(call["pdk"])
    if "netgen" not in (pdk.get("decks") or {}):
        serve.refuse(f"the PDK {pdk['name']} has no `netgen` among its `decks`")
    layout = Path(call["layout"]).read_text("utf-8-sig", errors="replace")
    _require_plain(layout, call["layout"], top)
    source = _as_spice(gates.read(call["source"], top), pdk, _subcircuits(layout))
    layout = _as_black_boxes(layout, _subcircuits(source).keys() - {top})
    layout, source = _with_port_devices(top, layout, source)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "layout.spice").write_text(layout)
        (folder / "source.spice").write_text(source)
        (folder / "setup.tcl").symlink_to(pdk["decks"]["netgen"])
        command = [os.environ["HACOO_BINARY"], "-batch", "lvs", f"layout.spice {top}"]
        command += [f"source.spice {top}", "setup.tcl", "lvs.rpt", "-blackbox"]
        subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, check=True)
        if not (folder / "lvs.rpt").exists():
            raise RuntimeError("Netgen wrote no report")
        shutil.copyfile(folder / "lvs.rpt", call["report"])
        result = serve.report(str(folder / "lvs.rpt"), tool="netgen")
    serve.artifact("report", call["report"])
    not_covered = "the contents of the PDK's cells, which are compared by their pins"
    serve.text(f"{top}: {result['reason']}; not covered: {not_covered}")
    return {
        **{key: os.path.abspath(call[key]) for key in ("layout", "source", "report")},
        "kind": "lvs",
        "top": top,
        "verdict": result["verdict"],
        "not_covered": [not_covered],
        "clean": result["verdict"] == "pass",
        "total_errors": result["violations_total"],
        "elapsed_s": round(time.monotonic() - began, 3),
    }
