"""What a user gets from Yosys and ABC alone: nine scripts in the manner of LibreLane's strategies.

All nine buffer and size, which LibreLane leaves off. They are judged by setup alone, so they pay
nothing for a reset's tree, for hold or for design rules.
"""

from __future__ import annotations

import gzip
import json
import re
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import BUILD
from harness.tools import program

from bench.figure import seconds

RESYN = "balance; rewrite; refactor; balance; rewrite; rewrite -z; balance; refactor -z; rewrite -z"
START = f"fx; mfs; strash; {RESYN}; balance"
FOR_AREA = "strash; dch; amap -m -Q 0.1 -F 20 -A 20 -C 5000"
FOR_DELAY = "strash; dch; map -p -B 0.2 -A 0.9 -M 0"
REMAP = "&get -n; &st; &dch; &nf; &put"
FLATTEN = "&st; &syn2; &if -g -K 6; &synch2; &nf; "
SCRIPTS = {
    "area 0": f"{START}; {FOR_AREA}; {REMAP}",
    "area 1": f"{START}; {FOR_AREA}",
    "area 2": f"{START}; {FOR_AREA}; {FOR_AREA}",
    "area 3": "strash; dch; map -B 0.9",
    "delay 0": f"{START}; {FOR_DELAY}; {REMAP}",
    "delay 1": f"{START}; {FOR_DELAY}",
    "delay 2": f"{START}; dch; map -G 250",
    "delay 3": f"{START}; {FOR_AREA}; {FOR_DELAY}",
    "delay 4": f"&get -n; &st; &dch; &nf; {FLATTEN * 5}&put",
}
FINISH = "topo; buffer -p -N 10; upsize; dnsize"


@dataclass
class Result:
    period_ns: float
    area: float


class Library:
    """One corner, as plain text, and the cells of it that hacoo too may use."""

    def __init__(self, packed: Path, folder: Path) -> None:
        self.path = folder / packed.stem
        self.path.write_bytes(gzip.decompress(packed.read_bytes()))
        view = json.loads(output(BUILD / "hacoo-design", "yosys", folder, self.path))
        self.mapping: str = view["mapping"]
        self.areas: dict[str, float] = {name: cell["area"] for name, cell in view["cells"].items()}
        self.smallest: dict[str, list[str]] = view["smallest"]
        in_ff = re.search(r"capacitive_load_unit\s*\([^)]*ff", self.path.read_text())
        self.port_load = 4 if in_ff else 0.004


def output(*words: object) -> str:
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True).stdout


def constraints(library: Library, period_ns: float) -> str:
    """Ports have no delay of their own, a small buffer before them and 4 fF after."""
    return f"""
set period {period_ns}
create_clock -name ports -period $period
foreach port [all_inputs] {{
    set name [get_full_name $port]
    if {{[regexp -nocase {{(clk|clock)(_i)?$}} $name]}} {{
        create_clock -name $name -period $period $port
    }} else {{
        set_input_delay 0 -clock ports $port
        set_driving_cell -lib_cell {library.smallest["buffer"][0]} $port
    }}
}}
set_output_delay 0 -clock ports [all_outputs]
set_load {library.port_load} [all_outputs]
set_false_path -hold -from [get_clocks ports]
"""


def measure(library: Library, netlist: Path, top: str, period_ns: float) -> Result:
    """The shortest period that a netlist's setup checks allow, by a plain OpenSTA."""
    script = netlist.with_suffix(".tcl")
    script.write_text(
        f"read_liberty {library.path}\nread_verilog {netlist}\nlink_design {top}\n"
        f"{constraints(library, period_ns)}\n"
        "report_checks -format end -digits 5\n"
    )
    report = output(program("opensta"), "-no_splash", "-no_init", "-exit", script)
    slacks = re.findall(r"group (\S+)\n[^(]*\(.*?(\S+) \((?:MET|VIOLATED)\)", report)
    slack = min(float(slack) for group, slack in slacks if "async" not in group)
    cells = re.findall(r"^\s*(\w+) \S+\s+\(", netlist.read_text(), re.MULTILINE)
    return Result(period_ns - slack, sum(library.areas.get(cell, 0) for cell in cells))


def synthesize(
    library: Library, design: dict[str, Any], folder: Path
) -> tuple[dict[str, Result], float]:
    """Each script's result, and the seconds that the median one takes from RTL to netlist."""
    top, words = design["top"], Path(design["filelist"]).read_text().split()
    options = [
        word.replace("+incdir+", "-I").replace("+define+", "-D")
        for word in sorted(words, key=lambda word: not word.startswith("+"))
    ]
    parameters = "".join(f" -chparam {key} {value}" for key, value in design["parameters"].items())
    (folder / "abc.constr").write_text(
        f"set_driving_cell {library.smallest['buffer'][0]}\nset_load 4\n"
    )

    def yosys(*commands: str) -> float:
        return seconds(lambda: output(program("yosys"), "-q", "-p", "; ".join(commands)))

    shared = yosys(
        f"read_verilog -defer {' '.join(options)}",
        f"hierarchy -top {top}{parameters}",
        f"synth -flatten -top {top}",
        f"rename -top {top}",
        "setattr -unset init",
        f"dfflibmap -liberty {library.mapping}",
        f"write_rtlil {folder}/gates.il",
    )
    results, times = {}, []
    for number, (name, script) in enumerate(SCRIPTS.items()):
        (folder / "map.abc").write_text(f"{script}; {FINISH}".replace(";", "\n") + "\n")
        netlist = folder / f"plain{number}.v"
        times.append(
            yosys(
                f"read_liberty -lib {library.mapping}",
                f"read_rtlil {folder}/gates.il",
                f"abc -liberty {library.mapping} -constr {folder}/abc.constr"
                f" -script {folder}/map.abc",
                "setundef -zero; splitnets -ports -format __; opt_clean -purge",
                f"hilomap -hicell {' '.join(library.smallest['tie1'])}"
                f" -locell {' '.join(library.smallest['tie0'])}",
                f"write_verilog -noattr -noexpr -nohex -nodec {netlist}",
            )
        )
        netlist.write_text(netlist.read_text().replace(" signed ", " "))
        results[name] = measure(library, netlist, top, 1)
    return results, shared + statistics.median(times)
