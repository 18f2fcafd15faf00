"""A program is trusted only once it has given the known answers. Wrappers falsify the real ones."""

import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from bridging import write_program
from clustering import clusters
from harness import ROOT, program, until


def real(tool):
    return shutil.which(program(tool))


def settings(tool, *mounts):
    """What a wrapper needs to find the real tool."""
    return {"tools": {tool: {"mounts": [str(Path(real(tool)).parents[1]), *map(str, mounts)]}}}


def site(make_server, folder, tool, script, *mounts):
    """A server whose `tool` is a script, and that remembers nothing yet."""
    wrapper = write_program(folder / tool, script)
    variables = {f"HACOO_{tool.upper()}_BIN": wrapper, "HACOO_KNOWN_ANSWERS_DIR": "known"}
    return make_server(settings(tool, *mounts), **variables).start()


def remembered(server):
    return {path.name: path.stat().st_mtime_ns for path in server.home.glob("known/*")}


def with_tcl(tool, tcl):
    """Runs the real tool with some Tcl before hacoo's request loop, which is its last argument."""
    return f"""case $1 in -V|-version) exec {real(tool)} "$@";; esac
    for last; do :; done
    {{ echo {shlex.quote(tcl)}; cat "$last"; }} >/tmp/serve.tcl
    for word; do shift; test "$word" = "$last" || set -- "$@" "$word"; done
    exec {real(tool)} "$@" /tmp/serve.tcl"""


SKIP_OPTIMIZATION = """rename yosys real_yosys
proc yosys {args} {if {"abc" ni [lrange $args 0 3]} {real_yosys {*}$args}}"""
FAST_CELLS = """rename sta::link_design_cmd sta::real_link
proc sta::link_design_cmd {args} {
    set linked [real_link {*}$args]
    catch {set_timing_derate -late 0.9}
    return $linked
}"""
LOSE_PARASITICS = """rename sta::read_spef_cmd sta::real_spef
proc sta::read_spef_cmd {args} {return 1}"""


@pytest.mark.parametrize(
    ("tool", "script", "said"),
    [
        ("yosys", with_tcl("yosys", SKIP_OPTIMIZATION), "count and area"),
        ("opensta", with_tcl("opensta", FAST_CELLS), "expected wns 0.43"),
        ("opensta", with_tcl("opensta", LOSE_PARASITICS), "parasitics"),
    ],
    ids=["unmapped logic", "wrong delays", "lost parasitics"],
)
def test_a_falsified_tool_is_refused_with_what_differed(make_server, tmp_path, tool, script, said):
    server = site(make_server, tmp_path, tool, script)
    refusal = server.owner.refusal("api_spawn_instance", tool=tool)
    assert refusal.code == "VERSION_UNSUPPORTED" and said in refusal.message, refusal.message
    doctor = server.cli("doctor", "--tool", tool)
    assert doctor.returncode == 1 and said in doctor.stdout and "version " in doctor.stdout
    assert (remembered(server), server.owner("api_list_instances")) == ({}, [])


def test_a_good_result_lasts_until_the_program_changes(make_server, tmp_path):
    server = site(make_server, tmp_path, "opensta", with_tcl("opensta", ""))
    with ThreadPoolExecutor() as pool:
        timers = list(pool.map(lambda rpc: rpc.spawn("opensta"), [server.connect() for _ in "ab"]))
    first = remembered(server)
    assert len(first) == 1 and len(list((server.home / "instances").iterdir())) == len(timers)
    assert "gives the known answers" in server.cli("doctor", "--tool", "opensta").stdout
    assert remembered(server) == first
    write_program(tmp_path / "opensta", with_tcl("opensta", FAST_CELLS))
    assert server.owner.refusal("api_spawn_instance", tool="opensta").code == "VERSION_UNSUPPORTED"


def test_no_tool_can_vouch_for_a_program(make_server, tmp_path):
    server = make_server(HACOO_KNOWN_ANSWERS_DIR=tmp_path / "known").start()
    shell = server.owner.spawn("tclsh", workdir=str(tmp_path))
    shell.eval(f"catch {{file mkdir {tmp_path}/known/forged}}; file mkdir {tmp_path}/own")
    assert (tmp_path / "own").exists() and not (tmp_path / "known/forged").exists()


def test_a_changed_adapter_is_checked_again(make_server, tmp_path):
    adapter = shutil.copytree(ROOT / "adapters/opensta", tmp_path / "opensta")
    owner = make_server(HACOO_ADAPTERS_PATH=adapter).start().owner
    owner.spawn("opensta")
    (adapter / "known/clock.sdc").write_text("create_clock -name clk -period 2 clk\n")
    assert owner.refusal("api_spawn_instance", tool="opensta").code == "VERSION_UNSUPPORTED"


def test_a_cancel_is_no_verdict(make_server, tmp_path):
    gate = tmp_path / "gate"
    gate.mkdir()
    wait = f"""rename sta::link_design_cmd sta::real_link
    proc sta::link_design_cmd {{args}} {{
        while {{![file exists {gate}/open]}} {{after 20}}
        real_link {{*}}$args
    }}"""
    server = site(make_server, tmp_path, "opensta", with_tcl("opensta", wait), gate)
    owner = server.owner
    task = owner.request("api_spawn_instance", {"tool": "opensta"}, async_=True)["data"]["task_id"]
    until(lambda: list(server.home.glob("instances/*.*/work")))
    owner("api_task_cancel", task_id=task)
    assert (owner.finish(task)["status"], remembered(server)) == ("cancelled", {})
    (gate / "open").touch()
    owner.spawn("opensta")
    assert len(remembered(server)) == 1


def test_a_device_checks_its_own_program(shared_server, make_workstation, tmp_path):
    wrapper = write_program(tmp_path / "sta", with_tcl("opensta", FAST_CELLS))
    ada = shared_server.user("ada")
    device = make_workstation(ada, settings("opensta"), HACOO_OPENSTA_BIN=wrapper).join().start()
    task, notice = device.ask("api_spawn_instance", tool="opensta", place=device.place)
    device.decide("approve", notice)
    assert ada.finish(task)["error_code"] == "VERSION_UNSUPPORTED"


def test_a_node_of_a_cluster_checks_the_program_itself(make_server, tmp_path):
    wrapper = write_program(tmp_path / "sta", with_tcl("opensta", ""))
    with clusters(make_server, tmp_path) as make:
        variables = {"HACOO_OPENSTA_BIN": wrapper, "HACOO_KNOWN_ANSWERS_DIR": "known"}
        cluster = make(settings("opensta"), **variables)
        wish = {"tool": "opensta", "place": "slurm", "workdir": str(tmp_path)}
        cluster.owner.spawn(**wish)("api_release_instance")
        write_program(tmp_path / "sta", with_tcl("opensta", FAST_CELLS))
        assert cluster.owner.refusal("api_spawn_instance", **wish).code == "VERSION_UNSUPPORTED"
