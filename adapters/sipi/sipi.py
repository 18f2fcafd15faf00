"""Crosstalk glitches on the signal nets of a routed design."""

from __future__ import annotations

import time

import extraction
import noise
import serve
from analysis import files, layout, library
from analysis.verdict import estimate, judge, rounded, some
from drivers import Pin
from serve import Json

DEFAULT_NOISE_SHARE = 0.4
LISTED_NETS, LISTED_AGGRESSORS = 3, 3


class Design:
    def __init__(self, call: Json) -> None:
        self.call, self.pdk = call, serve.pdk(call["pdk"])
        self.layout = layout.load(call)
        deck = self.pdk.get("decks", {}).get("magic")
        if not deck:
            serve.refuse(f"the PDK {call['pdk']} has no `magic` among its `decks`")
        found = library.read("drive", call.get("libs") or library.paths_in(call["pdk"]))
        self.pins = {
            (cell, name): Pin(pin)
            for cell, pins in found["cells"].items()
            for name, pin in pins.items()
        }
        names = [name for name, net in self.layout.nets.items() if self._is_signal(name, net)]
        lefs = call.get("lef") or self.pdk["lef"]
        parasitics = extraction.extract(self.layout, names, call["def_file"], lefs, deck)
        self.signals = {
            name: signal for name in parasitics if (signal := self._signal(name, parasitics[name]))
        }
        for signal in self.signals.values():
            signal.coupling = {
                n: c for n, c in signal.coupling.items() if n in self.signals and c > 0
            }
        self.doubts = [] if names else ["the design has no signal nets"]
        if lost := [name for name in names if name not in parasitics]:
            self.doubts.append(f"{len(lost)} nets are unrouted, cut or shorted ({some(lost)})")
        if blind := [name for name in parasitics if name not in self.signals]:
            self.doubts.append(f"{len(blind)} nets have no driver in the libraries ({some(blind)})")

    def _is_signal(self, name: str, net: layout.Net) -> bool:
        supply = self.pdk.get("supply", {})
        cells = self.layout.cells
        return (
            len(net.pins) > 1
            and name not in (supply.get("power"), supply.get("ground"))
            and not any(pin in cells[owner].macro.uses for owner, pin in net.pins if owner in cells)
        )

    def _signal(self, name: str, parasitics: extraction.Parasitics) -> noise.Signal | None:
        net, cells = self.layout.nets[name], self.layout.cells
        keys = [(cells[owner].type, pin) for owner, pin in net.pins if owner in cells]
        pins = [self.pins[key] for key in keys if key in self.pins]
        drivers = [pin for pin in pins if pin.drives]
        has_port = len(keys) < len(net.pins)
        if len(pins) < len(keys) or not (drivers or has_port) or not all(d.curves for d in drivers):
            return None
        layers = self.layout.technology.layers
        wire_ohms = len(net.vias) * self.pdk.get("supply", {}).get("via_ohm", 0) + sum(
            (layers[layer].ohms or 0) * max(box.width, box.height) / min(box.width, box.height)
            for layer, box in net.wires
        )
        loads, port_ohms = sum(pin.capacitance for pin in pins), self.call["port_drive_ohm"]
        load = parasitics.ground + loads + sum(parasitics.coupling.values())
        return noise.Signal(
            name,
            max((driver.holding_ohms() for driver in drivers), default=port_ohms),
            wire_ohms,
            max(parasitics.ground, 0),
            loads,
            min((driver.time_constant(load) for driver in drivers), default=port_ohms * load),
            parasitics.coupling,
        )


_design: Design | None = None


def api_load_design(call: Json) -> Json:
    global _design
    _design = Design(call)
    return {"loaded": True, "top": _design.layout.top, "nets": len(_design.signals)}


def _describe(signal: noise.Signal, volts: float, signals: dict[str, noise.Signal]) -> Json:
    return {
        "net": signal.name,
        "noise_v": rounded(volts),
        "coupling_pf": rounded(sum(signal.coupling.values()) * 1e12),
        "total_pf": rounded(signal.load * 1e12),
        "holding_ohm": round(signal.holding_ohms),
        "aggressors": [
            {
                "net": name,
                "coupling_pf": rounded(signal.coupling[name] * 1e12),
                "time_constant_ns": rounded(signals[name].time_constant * 1e9),
            }
            for name in signal.aggressors()[:LISTED_AGGRESSORS]
        ],
    }


def api_run_crosstalk_analysis(call: Json) -> Json:
    design = _design or serve.refuse(
        "no design is loaded; call api_load_design first", "BACKEND_ERROR"
    )
    start, signals, doubts = time.monotonic(), design.signals, list(design.doubts)
    voltage = call.get("voltage") or design.pdk.get("supply", {}).get("voltage")
    voltage = voltage or serve.refuse("the PDK names no supply voltage; give voltage")
    limit = call.get("max_noise_v", rounded(voltage * DEFAULT_NOISE_SHARE))
    bounds = {name: voltage * noise.bound(s, signals) for name, s in signals.items() if s.coupling}
    ranked = sorted(bounds, key=lambda name: (-round(bounds[name], 9), name))
    peaks: dict[str, float] = {}
    try:
        # Until no other net can be the worst or over the limit.
        while ranked and bounds[ranked[0]] > min(limit, max(peaks.values(), default=0)):
            count = min(noise.NETS_IN_A_DECK, call["max_nets"] - len(peaks))
            if not count:
                break
            found = noise.simulate([signals[name] for name in ranked[:count]], signals)
            peaks |= {name: voltage * peak for name, peak in found.items()}
            del ranked[:count]
    except files.ToolFailed as failure:
        doubts.append(str(failure))
    if open_nets := [name for name in ranked if bounds[name] > limit]:
        doubts.append(
            f"{len(open_nets)} nets that were not simulated may exceed it; raise max_nets"
        )
    if not peaks:
        doubts.append("no coupled net was simulated")
    worst = [
        _describe(signals[n], peaks[n], signals) for n in sorted(peaks, key=lambda n: -peaks[n])
    ]
    violations = [{"type": "crosstalk", **net} for net in worst if net["noise_v"] > limit]
    peak = worst[0]["noise_v"] if worst else None
    finding = f"estimated worst glitch {peak:.3g} V, limit {limit:g} V" if worst else ""
    return {
        "kind": "crosstalk",
        **judge(finding, violations, doubts, call["max_violations"]),
        "worst_noise_v": peak,
        "max_noise_v": limit,
        "nets": len(signals),
        "nets_simulated": len(peaks),
        "worst_nets": [] if violations else worst[:LISTED_NETS],
        "elapsed_s": round(time.monotonic() - start, 3),
        **estimate(
            [
                f"a net's neighbours all switch together through {voltage:g} V, at their fastest",
                "a net is held by its driver's weakest arc, as a resistor taken from Liberty",
                f"input ports are driven through {design.call['port_drive_ohm']:g} ohm",
                "capacitances are Magic's, which couples only wires within its deck's side halo",
                "a wire is one pi section, without inductance",
                "only the height of a glitch is judged, not its width or its effect on delay",
            ]
        ),
    }


def api_get_design_state(_: Json) -> Json:
    if not _design:
        return {}
    return {"design": {"top": _design.layout.top, "def_file": _design.call["def_file"]}}
