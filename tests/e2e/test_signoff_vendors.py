"""block_signoff with every role on a commercial tool's stand-in."""

import pytest
from signoff import ROLES, rerun_roles, sign_off, verdicts
from vendors import FILES, SETTINGS, site

STEPS = ["atpg", "pdn", "thermal", "ssn"]
SCRIPTS = {
    "step.tcl": "hacoo::write_text $folder/report fine",
    "step.py": "open(f'{folder}/report', 'w').write('fine')\n",
    "deck": "LAYER metal1 11\n",
}
SDC = """create_clock -name clk -period 2 [get_ports clk]
set_input_delay -clock clk 0 [get_ports a]
set_output_delay -clock clk 0 [all_outputs]
"""


@pytest.fixture(scope="module")
def owner(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    settings = {"calibre": {"runsets": {"deck": str(folder / "site/deck")}}}
    for tool in "dc", "genus", "icc2", "innovus", "voltus", "redhawk_sc":
        script = folder / "site" / ("step.py" if tool == "redhawk_sc" else "step.tcl")
        step = {"script": str(script), "patterns": {"pass": ["^fine"]}}
        settings[tool] = {
            **SETTINGS.get(tool, {}),
            "voltage": 1,
            "steps": dict.fromkeys(STEPS, step),
        }
    with site(folder, settings) as running:
        for name, text in SCRIPTS.items():
            (folder / "site" / name).write_text(text)
        yield running.owner


@pytest.mark.parametrize(
    ("front", "router", "rail"),
    [("dc", "innovus", "redhawk_sc"), ("genus", "innovus", "voltus"), ("dc", "icc2", "none")],
)
def test_the_same_template_runs_on_commercial_tools(owner, tmp_path, front, router, rail):
    for name, text in {**FILES, "chip.sdc": SDC}.items():
        (tmp_path / name).write_text(text)
    timer = "none" if router == "icc2" else "primetime"
    tools = [front, front, router, timer, "calibre", rail, rail, rail]
    roles = [role for role, tool in zip(ROLES, tools) if tool != "none"]
    kit = {"libs": "cells.lib", "ndm_libs": "cells.lib", "lef": "cells.lef", "sdc": "chip.sdc"}
    kit.update(tech_tf="tech.tf", layer_map="map", pads="chip.ploc", timing_windows="chip.tw")
    params = {
        **{f"{role}_tool": tool for role, tool in zip(ROLES, tools)},
        **{name: str(tmp_path / file) for name, file in kit.items()},
        **{
            "drc_runset": "deck",
            "lvs_runset": "deck",
        },
        "clock_period_ns": 2 if rail == "redhawk_sc" else None,
    }
    for _ in range(2):
        run = sign_off(owner, tmp_path / "chip.v", **params)
        assert run.get("error") is None
        assert verdicts(run) == dict.fromkeys(roles, "pass")
        assert rerun_roles(run) == roles
        assert ("every corner but" in str(run["not_covered"])) == (timer == "primetime")
        assert not any(row["estimate"] for row in run["table"])


def test_primetime_times_every_corner(owner, tmp_path):
    files = {**FILES, "chip.sdc": SDC, "slow.db": "slower 0.65", "fast.db": "slower -0.1"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    spef = str(tmp_path / "chip.spef")
    params = {
        **{f"{role}_tool": "none" for role in ROLES},
        "sta_tool": "primetime",
        "clock_period_ns": None,
        "sdc": str(tmp_path / "chip.sdc"),
        "libs": str(tmp_path / "cells.lib"),
        "corner_libs": {name: [str(tmp_path / f"{name}.db")] for name in ("slow", "fast")},
    }
    for wires in spef, {"slow": spef, "fast": spef}:
        run = sign_off(owner, tmp_path / "chip.v", **params, spef=wires)
        assert (run.get("error"), verdicts(run)) == (None, {"sta": "fail"})
        assert (run["metrics"]["wns"], run["metrics"]["hold_wns"]) == (-0.04, 0.05)
        assert "fast" in str(run["covered"])
        assert ("corner of the wires" in str(run["not_covered"])) == (wires == spef)
    run = sign_off(owner, tmp_path / "chip.v", **params, spef={"slow": spef})
    assert "each corner needs libraries and a SPEF file" in str(run["error"])
