"""A home of the released version, with tools at work, meets this version in the same prefix."""

import contextlib
import json
import os
import re
import signal
import sqlite3
import tarfile
from types import SimpleNamespace

import pytest
import released
from harness import BUILD, Server, alive, descendants, until
from open_tools import DEMO, figures, kill_tool, spawn, synthesize

TOP = "pulse_meter"
RTL = DEMO / "pulse_meter.v"
PAIR = """module pair(clk, a, y); input clk, a; output y; wire n, m;
    DFFPOSX1 r(.CLK(clk), .D(a), .Q(n)); INVX1 u(.A(n), .Y(m));
    DFFPOSX1 s(.CLK(clk), .D(m), .Q(y)); endmodule"""
FLOW = """
instances: {timer: {tool: opensta}}
stage:
  - {name: cells, agent: sta, instance: timer, call: api_read_liberty, args: {pdk: osu018}}
  - name: load
    agent: sta
    instance: timer
    call: api_load_design
    args: {path: netlist.v, top: pulse_meter}
  - {name: clock, agent: sta, instance: timer, call: api_set_clock, args: {period_ns: 0.9}}
  - {name: rules, agent: sta, instance: timer, call: api_report_constraint, judge: true}
"""


def keep_records(server, ada, work):
    """Gives a function that reads them all back."""
    wish = {"stage": "eco", "action": "resize", "rationale": "因为", "run_id": "by-hand"}
    decision = ada("api_decision_record", agent="sta", **wish)
    ada("api_decision_outcome", decision_id=decision["decision_id"], status="ok")
    ada("api_knowledge_add", agent="sta", symptom="slack fell", resolution="resize the driver")
    (work / "rules.yaml").write_text(FLOW)
    run = ada("api_flow_start", template=str(work / "rules.yaml"), workdir=str(work))["run_id"]
    asked = ada("api_waiver_request", run_id=run, number=1, reason="test mode only")
    server.owner(
        "api_approval_decide", approval_id=asked["approval_id"], hash=asked["hash"], approve=True
    )

    def read():
        return {
            "decisions": ada("api_decision_query", run_id="by-hand"),
            "lessons": ada("api_knowledge_list", agent="sta"),
            "run": ada("api_flow_status", run_id=run, brief=False),
            "violations": ada("api_flow_violations", run_id=run),
            "waiver": ada("api_approval_status", approval_id=asked["approval_id"]),
            "audit": server.cli_json("audit", "--method", "api_waiver_request"),
        }

    return read


def make_eco(sta):
    sta("api_load_design", path="netlist.v", top=TOP)
    sta("api_set_clock", period_ns=1.0)
    before = sta("api_report_timing")
    for call in sta("api_suggest_eco")["plan"]["calls"]:
        sta(call["method"], **call["arguments"])
    sta("api_insert_buffer", pin="clk", cell="BUFX4")
    assert figures(sta("api_report_timing")) != figures(before)


def netlist_of(instance, work):
    instance("api_write_netlist", path="now.v")
    return (work / "now.v").read_text()


def layout_of(instance, work):
    kinds = "def", "netlist", "spef"
    for kind in kinds:
        instance(f"api_write_{kind}", path=f"now.{kind}")
    return [(work / f"now.{kind}").read_text() for kind in kinds]


def statements(netlist):
    """Without comments, and in one order."""
    return sorted(" ".join(part.split()) for part in re.sub(r"/\*.*?\*/", "", netlist).split(";"))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    prefix, work = tmp_path_factory.mktemp("prefix"), tmp_path_factory.mktemp("work")
    work.chmod(0o777)  # under root, ada's work runs as another account
    server = Server(tmp_path_factory.mktemp("server"), HACOO_MAX_INSTANCES_PER_USER=20)
    server.program = released.install(released.build(), prefix)
    with server:
        owner, ada = server.owner, server.user("ada", roots=[work])
        revoked = owner("api_token_create", user="eve")
        owner("api_token_revoke", token_id=revoked["token_id"])
        shell, raw = owner.spawn("tclsh"), owner.spawn("tclsh")
        shell.eval("set kept 41; incr kept")
        raw.eval("set kept 7", replay=False)
        checkpoint = raw("api_checkpoint")["checkpoint_id"]
        loaded, mapped = spawn(owner, "yosys", work), spawn(owner, "yosys", work)
        loaded("api_load_design", path=str(RTL), top=TOP)
        synthesize(mapped, RTL, TOP)
        sta, orphan = spawn(owner, "opensta", work), spawn(owner, "opensta", work)
        make_eco(sta)
        make_eco(orphan)
        remapped, scripted = spawn(owner, "yosys", work), spawn(owner, "yosys", work)
        for yosys in remapped, scripted:
            synthesize(yosys, RTL, TOP, netlist="other.v")
        scripted.eval("yosys opt_clean")
        scanned = spawn(owner, "dft", work)
        scanned("api_load_design", path="netlist.v", top=TOP)
        scanned("api_insert_scan", chains=2)
        (work / "pair.v").write_text(PAIR)
        routed = owner.spawn("qflow", workdir=work)
        routed("api_load_design", netlist="pair.v", top="pair")
        routed("api_run_apr", stage="place", utilization=0.5)
        routed("api_run_apr", stage="route")
        read_records = keep_records(server, ada, work)
        old = SimpleNamespace(**locals())
        old.records, old.timing = read_records(), figures(sta("api_report_timing"))
        old.netlists = {
            instance.id: netlist_of(instance, work) for instance in (mapped, sta, scanned)
        }
        old.layout = layout_of(routed, work)
        old.pids = {r["instance_id"]: r["pid"] for r in owner("api_list_instances")}
        assert server.cli("backup", "old.tgz").returncode == 0

        released.install(BUILD, prefix)
        done = server.cli("restart")
        assert done.returncode == 0, done.stderr
        for connection in server.connections:
            connection.close()
        yield old


def kill_with_forks(site, instance):
    """A slow call leaves a fork, which would spare the replay."""
    tool = instance.record["pid"]
    (sandbox,) = [tree for tree in map(descendants, site.server.keepers()) if tool in tree]
    for pid in sorted(sandbox, key=lambda pid: pid == tool):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    until(lambda: not any(map(alive, sandbox)))


def holds(new, old):
    """Whether all that was there still is. A newer version may add members."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_the_records_are_whole(site):
    assert "api_signoff_timing" in site.server.cli("methods", "--tool", "opensta").stdout
    assert all(site.records.values()) and site.records["waiver"]["status"] == "approved"
    assert holds(site.read_records(), site.records)
    assert (
        site.server.connect(site.revoked["token"]).refusal("api_list_instances").code
        == "UNAUTHORIZED"
    )
    assert site.ada.refusal("api_token_create", user="eve").code == "UNAUTHORIZED"
    assert site.server.cli("audit", "verify").returncode == 0


def test_the_old_backup_is_restored(site, make_server):
    server = make_server()
    assert server.cli("restore", site.server.folder / "old.tgz").returncode == 0
    ada = server.start().connect(site.ada.token)
    assert holds(ada("api_knowledge_list", agent="sta"), site.records["lessons"])
    assert holds(ada("api_decision_query", run_id="by-hand"), site.records["decisions"])
    waiver = site.records["waiver"]
    assert holds(ada("api_approval_status", approval_id=waiver["approval_id"]), waiver)
    assert server.cli("audit", "verify").returncode == 0


def test_a_shell_answers_and_is_replayed(site):
    shell = site.shell
    assert (shell.eval("incr kept"), shell.record["pid"]) == ("43", site.pids[shell.id])
    kill_with_forks(site, shell)
    assert shell.eval("set kept") == "43"


def test_raw_script_comes_back_from_its_fork(site):
    kill_tool(site.raw)
    assert site.raw.eval("set kept") == "7"


def test_an_eco_answers_and_is_replayed_exactly(site):
    sta = site.sta
    assert figures(sta("api_report_timing")) == site.timing
    assert sta.record["pid"] == site.pids[sta.id]
    kill_with_forks(site, sta)
    assert figures(sta("api_report_timing")) == site.timing
    assert netlist_of(sta, site.work) == site.netlists[sta.id]
    assert sta("api_signoff_timing")["verdict"] == "fail"


def test_an_instance_whose_tool_dies_while_idle_is_ready_again(site):
    kill_with_forks(site, site.orphan)
    until(lambda: site.orphan.record["pid"] not in (None, 0, site.pids[site.orphan.id]))
    assert figures(site.orphan("api_report_timing")) == site.timing


def test_an_old_tool_refuses_an_argument_that_it_would_ignore(site):
    refusal = site.loaded.refusal("api_run_synthesis", dont_use=["NAND*"])
    assert refusal.code == "VERSION_UNSUPPORTED" and "dont_use" in refusal.message
    refusal = site.mapped.refusal("api_check_equivalence", top="other")
    assert refusal.code == "VERSION_UNSUPPORTED" and "`top`" in refusal.message


def test_a_loaded_design_answers_and_is_replayed(site):
    yosys = site.loaded
    assert yosys("api_get_design_state")["design"]["top"] == TOP
    assert yosys.record["pid"] == site.pids[yosys.id]
    kill_with_forks(site, yosys)
    assert yosys("api_run_synthesis")["cell_count"] > 0
    made = netlist_of(yosys, site.work)
    kill_with_forks(site, yosys)
    assert netlist_of(yosys, site.work) == made


def kill_keeper(site, instance):
    tool = instance.record["pid"]
    (keeper,) = [pid for pid in site.server.keepers() if tool in descendants(pid)]
    os.kill(keeper, signal.SIGKILL)
    until(lambda: not alive(tool) and instance.record["pid"] != tool)


def await_steps(site, instance, condition):
    """The server keeps its database to itself, so this looks at a backup."""

    def steps():
        assert site.server.cli("backup", "now.tgz").returncode == 0
        with tarfile.open(site.server.folder / "now.tgz") as archive:
            (site.work / "now.db").write_bytes(archive.extractfile("home/state.db").read())
        (site.server.folder / "now.tgz").unlink()
        with contextlib.closing(sqlite3.connect(site.work / "now.db")) as db:
            rows = db.execute("SELECT step FROM steps WHERE family = ?", [instance.id])
            return [json.loads(step) for (step,) in rows]

    until(lambda: condition(steps()))


def taken_over(steps):
    return [step for step in steps if step["method"] == "hacoo_take_over"]


def lose_old_tool(site, instance):
    await_steps(site, instance, taken_over)
    kill_keeper(site, instance)


def test_an_old_synthesis_outlives_its_tool(site):
    yosys = site.mapped
    assert netlist_of(yosys, site.work) == site.netlists[yosys.id]
    before = yosys("api_report_qor")
    lose_old_tool(site, yosys)
    assert statements(netlist_of(yosys, site.work)) == statements(site.netlists[yosys.id])
    assert holds(yosys("api_report_qor"), before)
    assert yosys("api_check_equivalence")["verdict"] == "pass"
    assert yosys("api_run_synthesis")["runs_total"] == 2
    made = netlist_of(yosys, site.work)
    kill_keeper(site, yosys)
    assert netlist_of(yosys, site.work) == made


def test_what_an_old_tool_makes_after_the_upgrade_outlives_it_too(site):
    yosys = site.remapped
    yosys("api_run_synthesis", effort="low")
    yosys("api_read_liberty", pdk="osu018")
    made = netlist_of(yosys, site.work)
    await_steps(site, yosys, lambda steps: any('"low"' in json.dumps(s) for s in taken_over(steps)))
    kill_keeper(site, yosys)
    assert statements(netlist_of(yosys, site.work)) == statements(made)


def test_old_scan_chains_outlive_their_tool(site):
    dft = site.scanned
    lose_old_tool(site, dft)
    assert dft("api_get_design_state")["chains"] == 2
    cells = re.compile(r"^\s*([A-Z]\w+X\d+) \\?(\S+?)\s*\(", re.M)
    before = sorted(cells.findall(site.netlists[dft.id]))
    assert before and sorted(cells.findall(netlist_of(dft, site.work))) == before
    assert dft("api_check_scan")["verdict"] == "pass"


def test_an_old_layout_outlives_its_tool(site):
    qflow = site.routed
    lose_old_tool(site, qflow)
    assert layout_of(qflow, site.work) == site.layout
    assert qflow("api_check_drc")["verdict"] == "pass"
    assert "before an upgrade" in qflow.refusal("api_run_apr", stage="route").message


def test_raw_script_on_an_old_synthesis_is_not_replayed_into_another_netlist(site):
    kill_keeper(site, site.scripted)
    refusal = site.scripted.refusal("api_write_netlist", path="never.v")
    assert refusal.code == "INSTANCE_LOST"
    assert "api_run_synthesis" in refusal.message and "another version" in refusal.message


def test_the_files_of_old_steps_are_kept_from_the_upgrade_on(site):
    sta = site.sta
    await_steps(site, sta, lambda steps: not any(step.get("inputs") for step in steps))
    (site.work / "netlist.v").write_text("spoiled")
    kill_keeper(site, sta)
    assert figures(sta("api_report_timing")) == site.timing
    until(lambda: not list(site.work.glob("hacoo-upgrade-*")))
