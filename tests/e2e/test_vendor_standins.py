"""The stand-ins run scripts as people write them, and complain as the tools' logs show."""

import os
import subprocess

import pytest
from vendors import FILES, STANDINS

CADENCE = ["-stylus", "-batch", "-no_gui", "-files"]
PHYSICAL = """
    create_library_set -name slow -timing cells.lib
    read_physical -lef cells.lef
    read_netlist chip.v
    init_design
"""
FLOORPLAN = PHYSICAL + "create_floorplan -site core -core_density_size 1 0.7 5 5 5 5\n"
SCRIPTS = {
    "dc_shell": """
        set target_library cells.lib
        set link_library [concat * $target_library]
        analyze -format verilog chip.v
        elaborate chip
        uniquify
        create_clock -period 2 [find port clk]
        compile -map_effort high
    """,
    "pt_shell": """
        set link_library {* cells.lib}
        read_verilog chip.v
        link_design
        create_clock -p 2 clk
        report_timing
    """,
    "icc2_shell": """
        create_lib -technology tech.tf -ref_libs cells.lib chip.dlib
        read_verilog -top chip chip.v
        set_attribute [get_layers {M1 M3}] routing_direction horizontal
    """,
    "genus": """
        set_db library cells.lib
        read_hdl chip.v
        elaborate
        syn_generic
        report area > area.rpt
    """,
    "innovus": FLOORPLAN + "place_design\nopt_design -pre_cts\nccopt_design\nroute_design -via_opt",
    "voltus": PHYSICAL + "set_db power_method static\nreport_power -view slow -out_dir power",
}


def run(program, script, folder):
    for name, text in {**FILES, "script.tcl": script}.items():
        (folder / name).write_text(text)
    flags = {"pt_shell": ["-file"], "genus": ["-no_gui", "-batch", "-files"]}.get(
        program, ["-f"] if program.endswith("_shell") else CADENCE
    )
    return subprocess.run(
        [STANDINS / program, *flags, "script.tcl"],
        cwd=folder,
        env={"PATH": os.environ["PATH"]},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("program", SCRIPTS)
def test_a_script_that_no_adapter_would_send_is_accepted(program, tmp_path):
    done = run(program, SCRIPTS[program], tmp_path)
    errors = [line for line in done.stdout.splitlines() if "Error" in line and "PT-063" not in line]
    assert (done.returncode, done.stderr, errors) == (0, "", [])


def test_innovus_refuses_ccopt_design_on_stderr_which_redirect_leaves_alone(tmp_path):
    script = FLOORPLAN + 'place_opt_design\nredirect -variable seen ccopt_design\nputs "<$seen>"'
    done = run("innovus", script, tmp_path)
    assert "**ERROR: (IMPCCOPT-2440)" in done.stderr and "<>" in done.stdout
