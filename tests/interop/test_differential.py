"""Generated RTL is simulated against hacoo's netlist. Where they differ, hacoo has not said pass.

HACOO_SEEDS=FIRST:LAST runs other seeds."""

import os

import pytest
from generated_rtl import WIDTH, Generator
from harness.clients import CallError
from open_tools import spawn, synthesize
from simulating import differences

SEEDS = range(*map(int, os.environ.get("HACOO_SEEDS", "0:30").split(":")))


def outcome(yosys, folder, name):
    try:
        synthesize(yosys, name, "t")
    except CallError as error:
        return f"refused ({error.message})"
    if not differences(folder / name, folder / "netlist.v", WIDTH):
        return "same"
    return yosys("api_check_equivalence", path="netlist.v", timeout_sec=20)["verdict"]


@pytest.mark.timeout(60 + 5 * len(SEEDS))
@pytest.mark.parametrize("ending", [".v", ".sv"])
def test_a_netlist_that_differs_from_its_rtl_does_not_pass(shared_server, tmp_path, ending):
    yosys = spawn(shared_server.owner, "yosys", tmp_path)
    outcomes, traps = {}, set()
    for seed in SEEDS[ending == ".sv" :: 2]:
        generator = Generator(seed, ending == ".sv")
        (tmp_path / f"{seed}{ending}").write_text(generator.module())
        if generator.has_trap:
            traps.add(seed)
        outcomes[seed] = outcome(yosys, tmp_path, f"{seed}{ending}")
    others = {seed: word for seed, word in outcomes.items() if word != "same"}
    print(f"{len(outcomes) - len(others)} the same; {others}")
    assert "pass" not in outcomes.values(), others
    # A trap is written to differ from its netlist, and the rest seldom should.
    assert len(others.keys() - traps) <= len(outcomes) / 4, others
