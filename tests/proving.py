"""What the tests of the equivalence proof share."""

import subprocess

from open_tools import LIBERTY

CELL_MODELS = LIBERTY.with_suffix(".v")


def replay(testbench, *sources, options=()):
    """What Icarus prints for a counterexample's testbench."""
    program = testbench.with_suffix(".vvp")
    command = ["iverilog", "-g2012", "-s", "hacoo_counterexample", "-o", program, *options]
    compiled = subprocess.run([*command, testbench, *sources], capture_output=True, text=True)
    assert not compiled.returncode, compiled.stderr
    return subprocess.run(["vvp", "-n", program], capture_output=True, text=True).stdout


def assert_replays(proof, folder, reference, netlist, models=(CELL_MODELS,)):
    """The testbench gives the expected value on the reference, and another on the netlist."""
    assert proof["verdict"] == "fail", proof
    found = proof["counterexample"]
    testbench = folder / found["testbench"]
    agrees = f"AGREES: {found['point']} is {found['expected']}"
    assert agrees in replay(testbench, *reference, *models, options=["-DREFERENCE"]), proof
    assert f"DIFFERS: {found['point']} is" in replay(testbench, netlist, *models), proof
