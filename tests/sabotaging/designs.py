"""Small LogikBench designs with clean netlists, constraints and parasitics, made without hacoo."""

import gzip
import importlib.util
import random
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness import ROOT
from signoff_by_hand import LIBERTY

from sabotaging import by_hand

DESIGNS = {
    "arithmetic/absdiff": {"DW": 4},
    "arithmetic/addsub": {"DW": 4},
    "arithmetic/clamp": {"DW": 3},
    "arithmetic/counter": {"DW": 4},
    "arithmetic/mac": {"DW": 2, "OW": 5},
    "arithmetic/mulreg": {"DW": 3, "OW": 6},
    "arithmetic/popcount": {"DW": 6},
    "basic/muxpri": {"DW": 2, "N": 3},
    "basic/pipeline": {"DW": 2, "N": 3},
    "basic/shiftreg": {"DW": 5},
    "basic/tff": {"DW": 3},
}
# The cells that are kept of each kit, so that a run reads little, with its buffer and tie cells.
KITS = {
    "osu018": (
        r"(INV|NAND2|NOR2|AOI21|OAI21|XOR2|AND2|OR2|DFFPOS)X[12]|BUFX2|DFFSR",
        "BUFX2 A Y",
        "",
    ),
    "nangate45": (
        r"(INV|BUF|NAND2|NOR2|AOI21|OAI21|XOR2|DFFR?|LOGIC[01])_X1",
        "BUF_X1 A Z",
        "-hicell LOGIC1_X1 Z -locell LOGIC0_X1 Z",
    ),
    "ihp-sg13g2": (
        r"sg13g2_((inv|buf|nand2|nor2|a21oi|o21ai|xor2|dfrbpq)_1|tiehi|tielo)",
        "sg13g2_buf_1 A X",
        "-hicell sg13g2_tiehi L_HI -locell sg13g2_tielo L_LO",
    ),
}
SHARED_KITS = next(filter(Path.is_dir, (above / "shared/pdks" for above in ROOT.parents)), None)
INSTANCE = re.compile(r"^  (\w+) (\w+) \(\n(.*?)\n  \);\n", re.M | re.S)
CONNECTION = re.compile(r"\.(\w+)\(([^()]+)\)")
OUTPUT_PINS = {"Y", "Q", "QN", "Z", "ZN", "X", "L_HI", "L_LO"}
SDC = """create_clock -name clk -period {period:.2f}{clock_port}
set_clock_uncertainty 0.01 [get_clocks clk]
set_input_transition 0.05 [all_inputs]
set_load 0.005 [all_outputs]
"""
SPEF = """*SPEF "IEEE 1481-1998"
*DESIGN "{top}"
*DATE "none"
*VENDOR "none"
*PROGRAM "sabotage"
*VERSION "1"
*DESIGN_FLOW "NONE"
*DIVIDER /
*DELIMITER :
*BUS_DELIMITER [ ]
*T_UNIT 1 NS
*C_UNIT 1 FF
*R_UNIT 1 OHM
*L_UNIT 1 HENRY

"""


def groups(liberty, kind):
    """The name, start and end of each group of that kind."""
    for head in re.finditer(rf'^[ \t]*{kind} *\("?([^")]*)"?\) *{{', liberty, re.M):
        depth = 1
        for brace in re.compile("[{}]").finditer(liberty, head.end()):
            depth += 1 if brace[0] == "{" else -1
            if not depth:
                yield head[1], head.start(), brace.end()
                break


def with_cells(liberty, wanted):
    cells = list(groups(liberty, "cell"))
    kept = [liberty[start:end] for name, start, end in cells if re.fullmatch(wanted, name)]
    return liberty[: cells[0][1]] + "\n".join(kept) + "\n}\n"


def write_kits(folder):
    """Each kit's libraries, by corner."""
    sources = {"osu018": {"typ": Path(LIBERTY).read_text()}}
    for name in ("nangate45", "ihp-sg13g2") if SHARED_KITS else ():
        sources[name] = {
            corner: gzip.decompress(
                next(SHARED_KITS.glob(f"{name}/*{corner}*.gz")).read_bytes()
            ).decode()
            for corner in ("typ", "slow", "fast")
        }
    kits = {}
    for name, corners in sources.items():
        kits[name] = {corner: folder / f"{name}_{corner}.lib" for corner in corners}
        for corner, text in corners.items():
            kits[name][corner].write_text(with_cells(text, KITS[name][0]))
    return kits


@dataclass
class Design:
    """Each file is made when it is first needed."""

    name: str
    kit: str
    libraries: dict
    folder: Path

    @property
    def top(self):
        return self.name.split("/")[1]

    @cached_property
    def rtl(self):
        package = Path(importlib.util.find_spec("logikbench").origin).parent
        text = (package / "benchmarks" / self.name / "rtl" / f"{self.top}.v").read_text()
        for name, value in DESIGNS[self.name].items():
            text = re.sub(rf"(parameter\s+{name}\s*=\s*)\d+", rf"\g<1>{value}", text)
        return re.sub(r"(?s)/\*.*?\*/|//[^\n]*", "", text)

    @cached_property
    def netlist(self):
        return by_hand.synthesize(self, *KITS[self.kit][1:])

    @cached_property
    def ports(self):
        """The direction and width of each."""
        found = re.findall(
            r"(?m)^  (input|output) (?:signed )?(?:\[(\d+):0\] )?(\w+);", self.netlist
        )
        return {name: (direction, int(high or 0) + 1) for direction, high, name in found}

    @cached_property
    def bits(self):
        return {
            f"{name}[{bit}]" if width > 1 else name: direction
            for name, (direction, width) in self.ports.items()
            for bit in range(width)
        }

    def constraints(self, period):
        text = SDC.format(period=period, clock_port=" [get_ports clk]" * ("clk" in self.ports))
        return text + "".join(
            f"set_{direction}_delay 1 -clock clk [get_ports {{{bit}}}]\n"
            for bit, direction in self.bits.items()
            if bit != "clk"
        )

    @cached_property
    def sdc(self):
        """Met with little to spare."""
        slack = min(corner.setup for corner in by_hand.time(self, sdc=self.constraints(100)))
        return self.constraints((100 - slack) * 1.05)

    @cached_property
    def spef(self):
        """A star of short wires for each net."""
        nets = {bit: [("*P", bit, direction[0].upper())] for bit, direction in self.bits.items()}
        for _, instance, connections in INSTANCE.findall(self.netlist):
            for pin, net in CONNECTION.findall(connections):
                if "'" not in net:
                    way = "O" if pin in OUTPUT_PINS else "I"
                    nets.setdefault(net, []).append(("*I", f"{instance}:{pin}", way))
        chance, text = random.Random(self.name), SPEF.format(top=self.top)
        for net, ends in nets.items():
            each = round(chance.uniform(0.2, 0.6), 2)
            text += f"*D_NET {net} {each * len(ends):.2f}\n*CONN\n"
            text += "".join(f"{' '.join(end)}\n" for end in ends) + "*CAP\n"
            text += "".join(f"{i} {end[1]} {each}\n" for i, end in enumerate(ends, 1)) + "*RES\n"
            text += "".join(f"{i} {net}:1 {end[1]} 10\n" for i, end in enumerate(ends, 1))
            text += "*END\n\n"
        return text

    @cached_property
    def trace(self):
        return by_hand.simulate(self, self.rtl)

    @cached_property
    def netlist_trace(self):
        return by_hand.simulate(self, self.netlist)

    @cached_property
    def timing(self):
        return by_hand.time(self)
