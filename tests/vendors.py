"""A site whose commercial tools are the stand-ins, and a small design for each of them."""

import getpass

from harness import ROOT, Server

STANDINS = ROOT / "tests/standins/bin"
PROGRAMS = {
    "primetime": "pt_shell",
    "dc": "dc_shell",
    "icc2": "icc2_shell",
    **{name: name for name in ("innovus", "genus", "voltus", "calibre", "redhawk_sc")},
}
TIMERS = ["primetime", "dc", "icc2", "innovus", "genus"]
ROUTERS = {
    "icc2": ["floorplan", "place_opt", "clock_opt", "route_opt"],
    "innovus": ["floorplan", "place", "cts", "route", "opt"],
}
FILES = {
    "chip.v": "module chip; endmodule",
    "cells.lib": 'time_unit : "1ns";',
    "chip.def": "DESIGN chip ;",
    **dict.fromkeys(["cells.lef", "tech.tf", "chip.spef", "chip.ploc", "chip.tw", "map"], "data"),
}
PHYSICAL = {"netlist": "chip.v", "lef": ["cells.lef"], "libs": ["cells.lib"]}
LOAD = {
    **dict.fromkeys(["primetime", "dc", "genus"], {"path": "chip.v"}),
    "icc2": {
        "netlist": "chip.v",
        "lib_name": "work",
        "tech_tf": "tech.tf",
        "ndm_libs": ["cells.lib"],
    },
    "innovus": PHYSICAL,
    "voltus": {**PHYSICAL, "def_file": "chip.def", "spef": "chip.spef"},
    "redhawk_sc": {
        "def_file": "chip.def",
        "lef": ["cells.lef"],
        "libs": ["cells.lib"],
        "pads": "chip.ploc",
        "timing_windows": "chip.tw",
        "spef": "chip.spef",
        "clock_period_ns": 2,
    },
}
SETTINGS = {
    "voltus": {
        "power_grid_libraries": ["/site/tech.cl"],
        "em_models": "/site/em",
        "max_drop_v": 0.05,
    },
    "redhawk_sc": {"tech_file": "/site/apache.tech", "max_drop_v": 0.05},
}


def site(folder, settings=SETTINGS, env=None):
    """A server, not yet started. The tools can read `folder`/site."""
    (folder / "site").mkdir(parents=True, exist_ok=True)
    common = {"mounts": [str(folder / "site")], "env": env or {}}
    tools = {tool: {**common, "settings": settings.get(tool, {})} for tool in PROGRAMS}
    programs = {f"HACOO_{tool.upper()}_BIN": STANDINS / name for tool, name in PROGRAMS.items()}
    return Server(
        folder / "server",
        {"tools": tools, "accounts": {"eng": getpass.getuser()}},
        HACOO_MAX_INSTANCES_PER_USER=1000,
        **programs,
    )


def spawn(rpc, tool, workdir):
    for name, text in FILES.items():
        if not (workdir / name).exists():
            (workdir / name).write_text(text)
    instance = rpc.spawn(tool, workdir=workdir)
    instance.tool, instance.workdir = tool, workdir
    return instance


def load(instance, **changes):
    if instance.tool in ("primetime", "dc", "genus"):
        instance("api_read_liberty", path="cells.lib")
    return instance("api_load_design", **{"top": "chip", **LOAD[instance.tool], **changes})


def constrain(instance, period, outputs=True, more="", inputs=True, **arguments):
    """The stand-ins' 30 endpoints have their data after 1.00, 1.01... 1.29 ns."""
    name = f"constraints-{len(list(instance.workdir.glob('*.sdc')))}.sdc"
    (instance.workdir / name).write_text(
        f"create_clock -name clk -period {period} [get_ports clk]\n"
        + ("set_input_delay -clock clk 0 [get_ports a]\n" if inputs else "")
        + ("set_output_delay -clock clk 0 [all_outputs]\n" if outputs else "")
        + more
    )
    instance("api_read_sdc", path=name, **arguments)


def ready(rpc, tool, workdir, period=2):
    instance = spawn(rpc, tool, workdir)
    load(instance)
    if tool != "redhawk_sc":
        constrain(instance, period)
    return instance


def fault(instance, command, way):
    """Makes one of the stand-in's commands go wrong from now on."""
    (instance.workdir / "fault").write_text(f"{command} {way}")


def mend(instance):
    (instance.workdir / "fault").unlink()
