"""qflow: blifFanout buffers, graywolf places and qrouter routes. All exit 0 whatever happens."""

from __future__ import annotations

import re
import time
from dataclasses import dataclass, field
from pathlib import Path

import gates
import project
import serve
import spef
from analysis import lef
from analysis.layout import Layout
from design import Design, Placed, enlarge_pins
from project import NAME, Project
from serve import Json

MAX_BUFFER_ROUNDS = 50


@dataclass
class State:
    design: Design
    netlist_path: str
    stripes: Json | None = None
    history: list[Json] = field(default_factory=list)
    placement: project.Files = field(default_factory=dict)
    placed: Placed | None = None
    layout: str = ""
    trees: str = ""
    failed_nets: list[str] | None = None  # None until routed
    taken_over: dict[str, str] = field(default_factory=dict)  # files by their kind

    def parse(self, layout: str) -> Layout:
        return Layout("qflow's layout", layout, lef.read(self.design.pdk["lef"]))


_state: State | None = None


def _loaded() -> State:
    return _state or serve.refuse("no design is loaded; call api_load_design", "BACKEND_ERROR")


def _check_not_taken_over() -> None:
    if _loaded().taken_over:
        serve.refuse(
            "this layout is from before an upgrade, and can only be written out as it was; "
            "run the stage place to go on",
            "BACKEND_ERROR",
        )


def _placed() -> Placed:
    _check_not_taken_over()
    return _loaded().placed or serve.refuse("run the stage place first", "BACKEND_ERROR")


def _failed_nets() -> list[str]:
    failed = _loaded().failed_nets
    if failed is None:
        _check_not_taken_over()
    return serve.refuse("run the stage route first", "BACKEND_ERROR") if failed is None else failed


def api_load_design(call: Json) -> Json:
    global _state
    pdk = serve.pdk(call["pdk"])
    with project.opened(pdk, {}) as folder:
        cell, data, output = map(folder.tech_variable, ("bufcell", "bufpin_in", "bufpin_out"))
    design = Design(gates.read(call["netlist"], call["top"]), pdk, (cell, data, output))
    _state = State(design, call["netlist"])
    return {"top": call["top"], "cell_count": len(design.gates)}


def api_build_pdn(call: Json) -> Json:
    if _loaded().placed:
        serve.refuse("qflow lays the stripes while it places; load the design again first")
    if call["pitch_um"] < 2 * call["width_um"]:
        serve.refuse("pitch_um must be at least twice width_um")
    _loaded().stripes = call
    return {}


def _buffer(folder: Project, design: Design) -> None:
    def both(suffix: str) -> str:
        names = (folder.tech_variable(kind + suffix) for kind in ("buf", "clkbuf"))
        return ",".join(filter(None, names))

    folder.write("supplies", "\n".join(design.supplies.values()) + "\n")
    folder.write(f"{NAME}.blif", design.blif(NAME))
    command = [folder.program("blifFanout"), *folder.tech_variable("fanout_options").split()]
    command += ["-I", "supplies", "-s", folder.tech_variable("separator") or "nullstring"]
    command += ["-p", str(Path("tech", folder.tech_variable("libertyfile")))]
    command += ["-b", both("cell"), "-i", both("pin_in"), "-o", both("pin_out")]
    for _ in range(MAX_BUFFER_ROUNDS):
        folder.write("before.blif", folder.read(f"{NAME}.blif"))
        # Its exit status is the number of gates that it changed.
        output = folder.run(*command, "before.blif", f"{NAME}.blif", check=False)
        changed = re.search(r"gates changed: (\d+)", output)
        if not changed:
            raise RuntimeError(f"blifFanout failed: {output[-600:].strip()}")
        if changed[1] == "0":
            return


def _place(state: State, call: Json) -> None:
    pdk = state.design.pdk
    with project.opened(pdk, {}) as folder:
        _buffer(folder, state.design)
        utilization = call.get("utilization", pdk.get("utilization", 1))
        settings = [f"set initial_density={utilization:f}"] if utilization < 1 else []
        if stripes := state.stripes or pdk.get("supply", {}).get("stripes"):
            options = "-stripe {width_um:f} {pitch_um:f} PG".format(**stripes)
            settings.append(f'set addspacers_options="{options}"')
        folder.write("project_vars.sh", "\n".join([*settings, ""]))
        rules = folder.read("tech/cells.par")
        for argument, rule in ("seed", "*random.seed"), ("aspect_ratio", "TWMC*chip.aspect.ratio"):
            if argument in call:
                rules = re.sub(rf"(?m)^{re.escape(rule)}\s*:.*", "", rules)
                rules += f"\n{rule} : {call[argument]}\n"
        folder.write(f"{NAME}.par", rules)
        folder.program("graywolf")
        folder.run(folder.program("placement.sh"), "-d", str(folder.folder), NAME, shown=True)
        layout = enlarge_pins(folder.read(f"{NAME}.def"))
        folder.write(f"{NAME}.def", layout)
        state.placed = state.design.placed(state.parse(layout))
        state.placement, state.layout, state.failed_nets = folder.files(), layout, None
        state.taken_over = {}


def _route(state: State, call: Json) -> None:
    placed = _placed()
    with project.opened(state.design.pdk, state.placement) as folder:
        if "layers" in call:
            script = folder.read(f"{NAME}.cfg")
            folder.write(f"{NAME}.cfg", re.sub(r"layers \d+", f"layers {call['layers']}", script))
        log = folder.run(folder.program("qrouter"), "-nog", "-s", f"{NAME}.cfg", shown=True)
        ending = re.search(r"Final: (?:No failed routes|Failed net routes: (\d+))", log)
        if not ending:
            raise RuntimeError(f"qrouter did not finish: {log[-600:].strip()}")
        failed = folder.read("fail.out").splitlines()[1:] if ending[1] else []
        state.failed_nets = [str(placed.nets.get(net.strip(), net.strip())) for net in failed]
        if ending[1] and not failed:
            raise RuntimeError(f"qrouter failed on {ending[1]} nets, which it does not name")
        state.layout, state.trees = (folder.read(f"{NAME}_route.{end}") for end in ("def", "rc"))


def api_run_apr(call: Json) -> Json:
    state, began = _loaded(), time.monotonic()
    serve.progress(call["stage"])
    {"place": _place, "route": _route}[call["stage"]](state, call)
    state.history.append({"stage": call["stage"], "elapsed_s": round(time.monotonic() - began, 3)})
    die = state.parse(state.layout).die
    result = {**state.history[-1], "stages_done": len(state.history)}
    result["die_um"] = [round(die.width, 3), round(die.height, 3)]
    result["cell_count"] = len(_placed().netlist.gates)
    serve.text("{cell_count} cells in {die_um[0]} x {die_um[1]} um".format(**result))
    return result if state.failed_nets is None else {**result, **api_check_drc({})}


def api_check_drc(_: Json) -> Json:
    failed = _failed_nets()
    hint = "; place again with a lower utilization or another seed" if failed else ""
    serve.text(f"{len(failed)} nets failed to route{hint}")
    return {
        "verdict": "fail" if failed else "pass",
        **dict.fromkeys(("drc_violations", "failed_nets", "violations_total"), len(failed)),
        "violations": [{"type": "connectivity", "net": net} for net in failed[:20]],
    }


def hacoo_take_over(call: Json) -> None:
    """The files of a layout that was made before an upgrade."""
    state = _loaded()
    for kind, name in ("def", "layout.def"), ("netlist", "netlist.v"), ("spef", "wires.spef"):
        if (path := Path(call["folder"], name)).exists():
            state.taken_over[kind] = path.read_text()
    # Parasitics are written only when every net has a route.
    state.failed_nets = [] if "spef" in state.taken_over else None
    for made in call["calls"]:
        if made["method"] == "api_build_pdn":
            state.stripes = made["arguments"]
        else:
            state.history.append({"stage": made["arguments"]["stage"]})


def _write(kind: str, call: Json, text: str) -> Json:
    path = Path(call["path"]).absolute()
    path.write_text(text)
    serve.artifact(kind, str(path))
    return {"path": path}


def api_write_def(call: Json) -> Json:
    return _write(
        "def", call, _loaded().taken_over.get("def") or _placed().renamed(_loaded().layout)
    )


def api_write_netlist(call: Json) -> Json:
    old = _loaded().taken_over.get("netlist")
    return _write("netlist", call, old or gates.verilog(_placed().netlist))


def api_write_spef(call: Json) -> Json:
    if failed := _failed_nets():
        serve.refuse(f"{len(failed)} nets have no route, and so no parasitics", "BACKEND_ERROR")
    state = _loaded()
    if state.taken_over:
        return _write("spef", call, state.taken_over["spef"])
    text, lumped = spef.text(state.design, _placed(), state.parse(state.layout), state.trees)
    return {**_write("spef", call, text), "lumped_nets": lumped}


def api_get_design_state(_: Json) -> Json:
    if not _state:
        return {"stage_history": []}
    design = {"top": _state.design.source.top, "netlist": _state.netlist_path}
    return {"design": design, "stage_history": _state.history}
