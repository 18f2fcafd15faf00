"""A flow's stage is reused only when it is provably the same, on an adapter that copies a file."""

import os
import shutil
import signal
import threading
from functools import partial
from pathlib import Path

import pytest
from harness import descendants, until

ADAPTER = """name: copier
binary: tclsh
script: copier.tcl
version: {args: [--version], pattern: 'copier (\\S+)'}
reusable: true
methods:
  api_copy:
    summary: Copy a file and the one that it names
    effect: state
    params:
      from: {type: string, required: true, file: read}
      to: {type: string, required: true, file: write}
      gate: {type: string}
  api_show:
    summary: Name a file as an artifact
    effect: none
    params: {path: {type: string, required: true}}
"""
SCRIPT = """proc api_copy {call} {
    dict with call {}
    set included [file dirname $from]/included
    hacoo::reads $included
    set text [hacoo::read_text $from][hacoo::read_text $included]
    if {[info exists gate]} {
        hacoo::write_text $gate.reached ""
        while {![file exists $gate]} {after 5}
    }
    hacoo::write_text $to $text
    dict create verdict pass
}
proc api_show {call} {
    hacoo::artifact picture [dict get $call path]
}
"""
COPY = {"name": "copy", "call": "api_copy", "args": {"from": "${source}", "to": "${target}"}}


def template(*calls):
    return {
        "params": {"source": {"type": "string", "file": "read"}, "target": "copy", "other": 0},
        "instances": {"tool": {"tool": "copier"}},
        "stage": [
            {"name": "all", "agent": "sta", "instance": "tool", "reuse": True, "stage": list(calls)}
        ],
    }


class Site:
    def __init__(self, folder, make_server):
        self.adapter, self.work = folder / "adapters/copier", folder / "work"
        self.source, self.program = folder / "in/source", folder / "tclsh"
        for made in self.adapter, self.work, self.source.parent:
            made.mkdir(parents=True)
        (self.adapter / "adapter.yaml").write_text(ADAPTER)
        (self.adapter / "copier.tcl").write_text(SCRIPT)
        self.install("1.0")
        self.source.write_text("one")
        self.source.with_name("included").write_text("two")
        self.server = make_server(
            HACOO_ADAPTERS_PATH=self.adapter.parent, HACOO_COPIER_BIN=self.program
        ).start()
        self.server.owner("api_agent_allow", agent="sta", tool="copier")

    def install(self, version):
        self.program.write_text(
            f'#!/bin/sh\n[ "$1" = --version ] && exec echo copier {version}\n'
            'exec /usr/bin/tclsh "$@"\n'
        )
        self.program.chmod(0o755)

    def run(self, *calls, rpc=None, workdir=None, **params):
        return (rpc or self.server.owner)(
            "api_flow_start",
            template="trial",
            definition=template(*(calls or [COPY])),
            params={"source": str(self.source), **params},
            **({"workdir": str(workdir)} if workdir else {}),
        )


def is_reused(manifest):
    assert manifest["verdict"] == "pass", manifest
    return "reused_from" in manifest["stages"][0]


def output(manifest):
    return Path(manifest["workdir"]) / "copy"


@pytest.fixture
def site(tmp_path, make_server):
    return Site(tmp_path, make_server)


def test_only_what_a_stage_depends_on_reruns_it(site):
    assert not is_reused(site.run())
    os.utime(site.source)
    again = site.run(other=1)
    assert is_reused(again) and output(again).read_text() == "onetwo"
    assert not is_reused(site.run(target="elsewhere"))

    def keeping_size_and_time(path, text):
        before = path.stat()
        path.write_text(text)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    changes = [
        lambda: keeping_size_and_time(site.source, "ONE"),
        lambda: keeping_size_and_time(site.source.with_name("included"), "TWO"),
        lambda: site.install("1.1"),
        lambda: (site.adapter / "copier.tcl").write_text(SCRIPT + "\n"),
        lambda: keeping_size_and_time(output(last), "forged"),
        lambda: shutil.rmtree(last["workdir"]),
    ]
    for change in changes:
        change()
        last = site.run()
        assert not is_reused(last) and last["stages"][0]["not_reused"]
        assert is_reused(site.run())
    assert output(last).read_text() == "ONETWO"


def test_an_output_edited_in_the_same_workdir_is_made_again(site):
    assert [is_reused(site.run(workdir=site.work)) for _ in range(2)] == [False, True]
    (site.work / "copy").write_text("forged")
    assert not is_reused(site.run(workdir=site.work))
    assert (site.work / "copy").read_text() == "onetwo"


def held(site, meanwhile):
    """A run during whose call, after the source has been read, something else happens."""
    gate = site.work / "gate"
    call = {**COPY, "args": {**COPY["args"], "gate": str(gate)}}

    def interfere():
        until(gate.with_suffix(".reached").exists)
        meanwhile(site.server.connect())
        gate.touch()

    thread = threading.Thread(target=interfere)
    thread.start()
    manifest = site.run(call, workdir=site.work)
    thread.join()
    return manifest, site.run(call, workdir=site.work)


def test_an_input_that_changes_during_the_stage_is_not_vouched_for(site):
    def edit(_):
        began = site.source.with_name("began")
        began.touch()
        until(
            lambda: site.source.write_text("new")
            and site.source.stat().st_ctime > began.stat().st_ctime + 0.005
        )

    _, second = held(site, edit)
    assert not is_reused(second) and output(second).read_text() == "newtwo"


def test_a_stage_whose_instance_another_caller_edits_does_not_count(site):
    def edit(rpc):
        (instance,) = rpc("api_list_instances")
        rpc.request("api_eval", {"script": "set x 1"}, instance["instance_id"], **{"async": True})

    first, second = held(site, edit)
    assert (first["status"], first["verdict"], first["error_code"]) == (
        "failed",
        "unknown",
        "DENIED",
    )
    assert not is_reused(second)


def test_a_stage_whose_runner_is_killed_goes_on_and_is_remembered(site):
    def kill_runner(_):
        for pid in descendants(site.server.process.pid):
            if b"\0runner\0" in Path(f"/proc/{pid}/cmdline").read_bytes():
                os.kill(pid, signal.SIGKILL)

    assert [is_reused(run) for run in held(site, kill_runner)] == [False, True]


def test_a_changed_cell_of_a_magic_layout_is_checked_again(site):
    head = "magic\ntech scmos\ntimestamp 1\n"
    top = site.source.with_name("top.mag")
    top.write_text(f"{head}use kid k\ntransform 1 0 0 0 1 0\nbox 0 0 3 20\n<< end >>\n")
    calls = [
        {"name": "load", "call": "api_load_design", "args": {"path": "${source}"}},
        {"name": "check", "call": "api_run_drc"},
    ]
    definition = {**template(*calls), "instances": {"tool": {"tool": "magic"}}}
    definition["stage"][0]["agent"] = "pv"

    def check(width):
        top.with_name("kid.mag").write_text(f"{head}<< metal1 >>\nrect 0 0 {width} 20\n<< end >>\n")
        wish = {"template": "trial", "definition": definition, "params": {"source": str(top)}}
        run = site.server.owner("api_flow_start", **wish)
        return run["verdict"], "reused_from" in run["stages"][0]

    assert [check(3), check(3), check(1)] == [("pass", False), ("pass", True), ("fail", False)]


def test_scripts_and_other_instances_are_not_reused(site):
    script = {"name": "script", "call": "api_eval", "args": {"script": "set x 1"}}
    assert [is_reused(site.run(COPY, script)) for _ in range(2)] == [False, False]
    assert "only calls to that one" in site.run({**COPY, "fresh": True})["error"]


def test_no_caller_can_write_what_is_remembered(site):
    owner, run = site.server.owner, site.run()
    (entry,) = (site.server.home / "cache/stages").iterdir()
    assert owner.refusal("api_file_put", path=str(entry), content="e30=")
    assert owner.spawn("tclsh", workdir=site.work).eval(f"file exists {entry}") == "0"
    stage = {"run_id": run["run_id"], "salt": "", "key": "", "tool": "copier"}
    assert owner.refusal("api_flow_recall", **stage).code == "UNAUTHORIZED"
    assert (
        owner.refusal("api_flow_remember", **stage, group="all", instance="i").code
        == "UNAUTHORIZED"
    )


def test_a_picture_is_only_what_the_tool_itself_can_read(site, tmp_path):
    picture = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
    (tmp_path / "private.png").write_bytes(picture)
    (site.work / "own.png").write_bytes(picture)
    (site.work / "link.png").symlink_to(tmp_path / "private.png")
    tool = site.server.owner.spawn("copier", workdir=site.work)

    def has_picture(path):
        return "png" in tool.request("api_show", {"path": str(path)})["artifacts"][0]

    assert has_picture("own.png")
    assert not has_picture("link.png") and not has_picture(tmp_path / "private.png")


def test_a_changed_file_of_the_site_or_deep_in_a_pdk_reruns_a_stage(tmp_path, make_server):
    rule, setup, helper = (tmp_path / name for name in ("kit/drc/rules/m1", "setup.sh", "helper"))
    rule.parent.mkdir(parents=True)
    (tmp_path / "pdks").mkdir()
    (tmp_path / "pdks/kit.yaml").write_text(f"name: kit\nmounts: [{tmp_path}/kit]\n")
    for path in rule, setup, helper:
        path.write_text("true\n")
    own = {"setup": f". {setup}", "mounts": [str(setup)], "settings": {"helper": str(helper)}}
    config = {"tools": {"copier": own}}
    site = Site(tmp_path, partial(make_server, config, HACOO_PDKS_PATH=tmp_path / "pdks"))
    assert [is_reused(site.run()) for _ in range(2)] == [False, True]
    reused = {}
    for path in rule, setup, helper:
        path.write_text("true; true\n")
        reused[path.name] = is_reused(site.run())
    assert reused == {"m1": False, "setup.sh": False, "helper": False}


def test_a_flow_whose_token_is_revoked_does_not_pass_and_keeps_no_instance(site):
    starter = site.server.user("owner", roots=[site.work.parent])
    gate = site.work / "gate"
    calls = [{**COPY, "args": {**COPY["args"], "gate": str(gate)}}, {**COPY, "name": "again"}]
    wish = {"template": "trial", "definition": template(*calls), "workdir": str(site.work)}
    starter.send("api_flow_start", {**wish, "params": {"source": str(site.source)}})
    until(gate.with_suffix(".reached").exists)
    site.server.owner("api_token_revoke", token=starter.token)
    gate.touch()
    run = starter.receive()["data"]
    assert (run["status"], run["verdict"]) == ("failed", "unknown")
    assert site.server.owner("api_list_instances") == []


def real_stage(tool, agent, *calls):
    stages = [{"name": call, "call": call, "args": args} for call, args in calls]
    group = {"name": "all", "agent": agent, "instance": "tool", "reuse": True, "stage": stages}
    return {"instances": {"tool": {"tool": tool}}, "stage": [group]}


LOAD_RTL = real_stage("yosys", "synthesis", ("api_load_design", {"filelist": "s/f.f", "top": "t"}))
READ_SDC = real_stage(
    "opensta",
    "sta",
    ("api_read_liberty", {"pdk": "osu018"}),
    ("api_load_design", {"path": "s/gates.v", "top": "t"}),
    ("api_read_sdc", {"path": "s/top.sdc"}),
)
CLOCK = "create_clock -name v -period 5\n"
SOURCES = {
    "s/f.f": "+incdir+first+second\n-y cells\nt.v\n",
    "s/t.v": '`include "w.vh"\nmodule t(input [`W:0] a, output y); assign y = ^a; endmodule\n',
    "s/first/other.vh": "",
    "s/second/w.vh": "`define W 1\n",
    "s/cells/a.v": "module a; endmodule\n",
    "s/gates.v": "module t(a, y); input a; output y; INVX1 i(.A(a), .Y(y)); endmodule\n",
    "s/top.sdc": "source clock.sdc\n",
    "s/clock.sdc": CLOCK,
}


@pytest.mark.parametrize(
    ("definition", "new", "text"),
    [
        (LOAD_RTL, "s/first/w.vh", "`define W 2\n"),
        (LOAD_RTL, "w.vh", "`define W 2\n"),
        (LOAD_RTL, "s/cells/b.v", "module b; endmodule\n"),
        (READ_SDC, "clock.sdc", CLOCK),
    ],
    ids=["earlier include folder", "workdir", "library folder", "sourced SDC"],
)
def test_a_new_file_that_the_tool_would_find_reruns_the_stage(
    shared_server, tmp_path, definition, new, text
):
    for name, content in SOURCES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)

    def reused():
        run = shared_server.owner(
            "api_flow_start", template="t", definition=definition, workdir=str(tmp_path)
        )
        assert run["status"] == "success", run
        return "reused_from" in run["stages"][0]

    reused()
    (tmp_path / "s/cells/notes.txt").write_text("")
    assert reused()
    (tmp_path / new).write_text(text)
    assert [reused(), reused()] == [False, True]


def test_reuse_tells_nothing_of_a_folder_that_the_token_may_not_see(site, tmp_path):
    search = f"hacoo::searched {tmp_path}/private/*.v\n    dict with call"
    (site.adapter / "copier.tcl").write_text(SCRIPT.replace("dict with call", search))
    narrow = site.server.user("owner", roots=[site.work, site.source.parent])
    assert [is_reused(site.run(rpc=narrow)) for _ in "ab"] == [False, False]
    wide = site.server.user("owner", roots=[tmp_path])
    assert [is_reused(site.run(rpc=wide)) for _ in "ab"] == [False, True]
    assert not is_reused(site.run(rpc=narrow))
