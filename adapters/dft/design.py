"""The libraries and the flat netlist, held as text. hacoo-design does all the work on them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import design_data
from analysis import files
from serve import Json


@dataclass
class Cells:
    texts: list[str] = field(default_factory=list)  # of Liberty, the last to be read first
    dont_use: list[str] = field(default_factory=list)
    names: set[str] = field(default_factory=set)

    def run(self, command: str, *options: str) -> Json:
        with files.scratch() as folder:
            paths = [folder / f"{number}.lib" for number in range(len(self.texts))]
            for path, text in zip(paths, self.texts):
                path.write_text(text, "utf-8")
            dont_use = [f"--dont-use={pattern}" for pattern in self.dont_use]
            return design_data.run(*dont_use, *options, command, *map(str, paths))


@dataclass(frozen=True)
class Design:
    library: Cells
    top: str
    verilog: str
    cells: int
    registers: int
    ports: Json = field(default_factory=dict)  # the names of the scan ports

    def run(self, command: str, **settings: object) -> Json:
        options = [f"--set={name}={value}" for name, value in (self.ports | settings).items()]
        with files.scratch() as folder:
            (folder / "design.v").write_text(self.verilog, "utf-8")
            return self.library.run(
                command, f"--netlist={folder}/design.v", f"--top={self.top}", *options
            )

    def with_ports(self, call: Json) -> Design:
        keys = "scan_enable", "scan_in", "scan_out", "test_mode"
        return replace(self, ports={key: call[key] for key in keys})

    def with_scan(self, chains: int) -> Design:
        return replace(self, **self.run("insert-scan", chains=chains))


def read(library: Cells, paths: list[str], top: str) -> Design:
    netlists = [f"--netlist={path}" for path in paths]
    return Design(library, top, **library.run("flatten", *netlists, f"--top={top}"))
