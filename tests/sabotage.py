"""make sabotage: plants one fault at a time in other people's designs, and asks hacoo about each.

    sabotage.py [RUNS [SEED [KIND...]]]

Tools that are run by hand say whether a fault does harm. No harmful one may pass, and each run
without a fault must."""

import json
import random
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from harness import CallError, Server
from sabotaging import by_hand, faults
from sabotaging.designs import DESIGNS, INSTANCE, Design, groups, write_kits

FAULTS = {
    "rtl": faults.RTL,
    "netlist": faults.NETLIST,
    "sdc": faults.SDC,
    "spef": faults.SPEF,
    "library": faults.LIBRARY,
    "layout": faults.LAYOUT,
}
LAID_OUT = ["arithmetic/counter", "basic/muxpri", "basic/shiftreg"]
CLEAN_EVERY = 7


@dataclass
class Run:
    name: str
    kind: str
    fault: str | None
    harmful: bool
    verdict: str  # or "refused"
    folder: Path

    @property
    def is_wrong(self):
        return self.harmful and self.verdict == "pass" or not self.fault and self.verdict != "pass"


class Saboteur:
    """Each kind's method takes a function that plants the fault in a text, and gives the truth and
    hacoo's verdict."""

    def __init__(self, folder, laid_out=LAID_OUT):
        self.folder, self.laid_out = folder, laid_out
        (folder / "kits").mkdir()
        self.kits = write_kits(folder / "kits")
        for name, libraries in self.kits.items():
            corners = {corner: [str(path)] for corner, path in libraries.items()}
            kit = {"name": f"small-{name}", "default_corner": "typ", "libraries": corners}
            kit["mounts"] = [str(folder / "kits")]
            (folder / "kits" / f"{name}.yaml").write_text(json.dumps(kit))
        self.server = Server(folder / "server", HACOO_PDKS_PATH=folder / "kits")
        self.design, self.layout = cache(self.make_design), cache(self.make_layout)

    def make_design(self, name, kit):
        folder = self.folder / "by hand" / kit / name
        folder.mkdir(parents=True)
        return Design(name, kit, self.kits[kit], folder)

    @contextmanager
    def instance(self, tool, workdir):
        instance = self.server.owner.spawn(tool, workdir=workdir)
        try:
            yield instance
        finally:
            instance("api_release_instance")

    def make_layout(self, name):
        """The routed DEF, its netlist, and the circuit that Magic finds in it."""
        design = self.design(name, "osu018")
        (design.folder / "placed.v").write_text(design.netlist)
        with self.instance("qflow", design.folder) as qflow:
            qflow("api_load_design", netlist="placed.v", top=design.top)
            qflow("api_run_apr", stage="place", utilization=0.6)
            qflow("api_run_apr", stage="route")
            qflow("api_write_def", path="routed.def")
            qflow("api_write_netlist", path="routed.v")
        layout, netlist = (
            (design.folder / name).read_text() for name in ("routed.def", "routed.v")
        )
        return layout, netlist, by_hand.extract(design, layout)[1]

    def write(self, **files):
        for name, text in files.items():
            (self.workdir / name.replace("_", ".")).write_text(text)

    def ask(self, question, *arguments):
        try:
            answer = question(*arguments)
        except CallError as error:
            answer = {"verdict": "refused", "error": error.message}
        self.write(answer_json=json.dumps(answer, indent=1))
        return answer["verdict"]

    def prove(self, design, rtl, netlist):
        self.write(rtl_v=rtl, netlist_v=netlist)
        with self.instance("yosys", self.workdir) as yosys:
            yosys("api_read_liberty", pdk="osu018")
            yosys("api_load_design", path="rtl.v", top=design.top)
            return yosys("api_check_equivalence", path="netlist.v")

    def sign_off(self, design, sdc, spef):
        self.write(netlist_v=design.netlist, design_sdc=sdc, design_spef=spef)
        files = {"design_path": "netlist.v", "sdc": "design.sdc", "spef": "design.spef"}
        params = {name: str(self.workdir / file) for name, file in files.items()}
        params.update(top=design.top, pdk=f"small-{design.kit}")
        return self.server.owner("api_flow_start", template="sta_only", params=params)

    def verify(self, design, layout, netlist):
        self.write(layout_def=layout, netlist_v=netlist)
        with self.instance("magic", self.workdir) as magic:
            magic("api_load_design", path="layout.def")
            if (drc := magic("api_run_drc"))["verdict"] != "pass":
                return drc
            magic("api_extract", path="layout.spice")
        with self.instance("netgen", self.workdir) as netgen:
            return netgen("api_run_lvs", layout="layout.spice", source="netlist.v", top=design.top)

    def try_rtl(self, design, plant, chance):
        rtl = plant(design.rtl)
        harmful = by_hand.behaves_differently(design.trace, by_hand.simulate(design, rtl))
        return harmful, self.ask(self.prove, design, rtl, design.netlist)

    def try_netlist(self, design, plant, chance):
        netlist = plant(design.netlist)
        trace = by_hand.simulate(design, netlist)
        harmful = by_hand.behaves_differently(design.netlist_trace, trace)
        return harmful, self.ask(self.prove, design, design.rtl, netlist)

    def try_sdc(self, design, plant, chance):
        sdc = plant(design.sdc)
        corners = zip(by_hand.time(design, sdc=sdc), design.timing)
        harmful = any(now.is_harmed(clean) for now, clean in corners)
        return harmful, self.ask(self.sign_off, design, sdc, design.spef)

    def try_spef(self, design, plant, chance):
        """Wires that are left out do harm too, since they make the slack look better."""
        spef = plant(design.spef)
        corners = zip(by_hand.time(design, spef=spef), design.timing)
        is_shorter = len(spef.split()) < len(design.spef.split())
        harmful = any(
            now.is_harmed(clean) or is_shorter and now.flatters(clean) for now, clean in corners
        )
        return harmful, self.ask(self.sign_off, design, design.sdc, spef)

    def try_library(self, design, plant, chance):
        clean, path = design.timing, chance.choice(list(design.libraries.values()))
        text, used = path.read_text(), {cell for cell, *_ in INSTANCE.findall(design.netlist)}
        _, start, end = chance.choice([cell for cell in groups(text, "cell") if cell[0] in used])
        with ExitStack() as afterwards:
            afterwards.callback(path.write_text, text)
            path.write_text(text[:start] + plant(text[start:end]) + text[end:])
            shutil.copy(path, self.workdir)
            harmful = any(now.is_harmed(was) for now, was in zip(by_hand.time(design), clean))
            return harmful, self.ask(self.sign_off, design, design.sdc, design.spef)

    def try_layout(self, design, plant, chance):
        clean, netlist, circuit = self.layout(design.name)
        layout = plant(clean)
        objects, spice = by_hand.extract(design, layout)
        harmful = objects or by_hand.circuits_differ(design, circuit, spice)
        return harmful, self.ask(self.verify, design, layout, netlist)

    def run(self, kind, name, is_clean):
        chance = random.Random(name)
        kit = chance.choice(list(self.kits)) if kind in ("sdc", "spef", "library") else "osu018"
        design = self.design(chance.choice(self.laid_out if kind == "layout" else [*DESIGNS]), kit)
        self.workdir = self.folder / "runs" / name
        self.workdir.mkdir(parents=True)
        planted = []

        def plant(text):
            for fault in [] if is_clean else chance.sample(list(FAULTS[kind]), len(FAULTS[kind])):
                if (changed := FAULTS[kind][fault](text, chance)) != text:
                    planted.append(fault)
                    return changed
            return text

        harmful, verdict = getattr(self, f"try_{kind}")(design, plant, chance)
        assert planted or not harmful, f"{design.name} is not clean on {kit}: see {design.folder}"
        return Run(name, kind, planted[0] if planted else None, harmful, verdict, self.workdir)

    def runs(self, count, seed, kinds=tuple(FAULTS)):
        with self.server:
            for number in range(count):
                turn, kind = number // len(kinds), kinds[number % len(kinds)]
                yield self.run(kind, f"{seed}-{kind}-{turn}", turn % CLEAN_EVERY == 0)


def table(runs):
    outcomes = ["pass", "fail", "unknown", "refused"]
    counts = Counter(
        (run.kind, "harmful" if run.harmful else "harmless" if run.fault else "clean", run.verdict)
        for run in runs
    )
    lines = [f"{'':18}" + "".join(f"{outcome:>9}" for outcome in outcomes)]
    for kind, truth in sorted({key[:2] for key in counts}):
        row = "".join(f"{counts[kind, truth, outcome]:9}" for outcome in outcomes)
        lines.append(f"{kind:9}{truth:9}{row}")
    return "\n".join(lines)


def main(count=1000, seed=1, *kinds):
    folder, runs = Path(tempfile.mkdtemp(prefix="sabotage-")), []
    for run in Saboteur(folder).runs(int(count), seed, kinds or tuple(FAULTS)):
        runs.append(run)
        if run.is_wrong:
            print(f"{run.fault or 'no fault'}: {run.verdict}, in {run.folder}", flush=True)
    print(table(runs))
    if any(run.is_wrong for run in runs):
        return 1
    shutil.rmtree(folder)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
