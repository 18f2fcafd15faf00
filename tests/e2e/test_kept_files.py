"""Files change while a design is loaded."""

import hashlib
import json
import os
import resource
import shutil
import signal
import sqlite3
import tarfile
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import pytest
from harness import BUILD, ROOT, Server, alive, descendants, until
from harness.ledger import entries, ledger_adapters

LIBERTY = ROOT / "adapters/lib/known/tiny.lib"
PLUGIN = '''
import glob, os, subprocess
import serve
from hacoo.adapters.base import ToolAdapter, api_method

class Reader(ToolAdapter):
    """Reads files."""
    tool_name = "reader"
    seen = []

    @api_method("write", reads=["path"])
    def api_read(self, path: str):
        """Read a list of files, and all in its folder that end in .v."""
        folder = os.path.dirname(os.path.realpath(path))
        self.seen += [folder, subprocess.check_output(["cat", path], text=True)]
        serve.searched(f"{folder}/*.v")
        for found in sorted(glob.glob(f"{folder}/*.v")):
            self.seen.append(open(found).read())
            serve.reads(found)

    @api_method("read")
    def api_list(self):
        """All that was read."""
        return {"entries": self.seen}
'''


def crash(instance):
    pid = instance.record["pid"]
    os.kill(pid, signal.SIGKILL)
    until(lambda: not alive(pid))


def reboot(server):
    keepers = server.keepers()
    server.kill()
    for keeper in keepers:
        os.kill(keeper, signal.SIGKILL)
    until(lambda: not any(map(alive, keepers)))
    server.start()


def save(path, text):
    """As editors do: a new file takes the name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".new").write_text(text)
    path.with_suffix(".new").rename(path)
    return path


def copies(server):
    while True:
        with suppress(FileNotFoundError):
            return {path.read_text() for path in server.home.glob("kept/*/" + "?" * 64)}


def run(shell, script, **more):
    return shell("api_eval", script=script, **more)["result"]


def text_of(instance, method):
    return instance.rpc.request(method, {}, instance.id)["text"] or ""


@pytest.mark.parametrize("isolation", ["native", "none"])
def test_a_replay_needs_none_of_the_files(make_server, ledger_path, tmp_path, isolation):
    settings = save(tmp_path / "settings.yaml", f"sandbox: {{isolation: {isolation}}}")
    server = make_server(HACOO_ADAPTERS_PATH=ledger_path, HACOO_CONFIG=settings).start()
    top = tmp_path / "project"
    alone, found = save(top / "alone", "a"), save(top / "lib/second/x", "b")
    save(top / "work/near", "c")
    ledger = server.owner.spawn("ledger_replay", workdir=top / "work", inputs=[alone, top / "lib"])
    ledger("api_add_file", path=str(alone))
    ledger("api_add_found", name="x", folders=[f"{top}/lib/first", str(found.parent)])
    ledger("api_add_file", path="near")
    save(top / "lib/first/x", "it would now be found first")
    crash(ledger)
    assert entries(ledger) == ["a", "b", "c"]
    shutil.rmtree(top)
    reboot(server)
    assert entries(ledger) == ["a", "b", "c"]
    assert ledger.refusal("api_add_file", path=str(alone)).code == "NOT_FOUND"
    assert "is gone" in ledger.refusal("api_note", entry="no").message
    save(alone, "d"), save(top / "work/near", "e")
    ledger("api_add_file", path=str(alone))
    ledger("api_add_file", path="near")
    ledger("api_note", entry="yes")
    assert entries(ledger) == list("abcde") and (top / "work/notes.txt").read_text() == "yes\n"


def test_the_tool_reads_the_bytes_that_were_kept(ledger, tmp_path):
    (tmp_path / "in").write_text("before")
    task = ledger.start("api_add_file", path="in", until="go")
    until((tmp_path / "began").exists)
    (tmp_path / "in").write_text("during")
    (tmp_path / "go").touch()
    assert ledger.rpc.finish(task)["status"] == "done" and entries(ledger) == ["before"]
    crash(ledger)
    assert entries(ledger) == ["before"]


def test_a_running_tool_sees_what_is_there_now(server, tmp_path):
    alone, inner = save(tmp_path / "a/alone", "1"), save(tmp_path / "b/inner", "2")
    work = tmp_path / "b/work"
    shell = server.owner.spawn("tclsh", workdir=work, inputs=[alone, inner.parent])
    pid = run(shell, "set kept [pid]")
    save(alone, "3")
    shutil.rmtree(work)
    (work / ".git").mkdir(parents=True)
    assert run(shell, f"hacoo::write_text out x; exec cat {alone}") == "3"
    assert (work / "out").read_text() == "x"
    inner.parent.rename(tmp_path / "old")
    save(inner, "4")
    (work / ".git").mkdir(parents=True)
    assert run(shell, f"hacoo::write_text out y; exec cat {inner}") == "4"
    assert (work / "out").read_text() == "y"
    for guarded in alone, inner, work / ".git/config", work / ".claude/settings.json":
        assert "read-only" in shell.refusal("api_eval", script=f"open {guarded} w").message
    alone.unlink()
    assert run(shell, f"list [file exists {alone}] $kept") == f"0 {pid}"


@pytest.mark.skipif(os.getuid() != 0, reason="only root has other accounts")
@pytest.mark.parametrize("who", ["server", "tool"])
def test_an_ordinary_account_gets_the_same(who):
    with tempfile.TemporaryDirectory() as name:
        top, become = Path(name), ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
        server = Server(top / "server", HACOO_KNOWN_ANSWERS_DIR=top / "server/known")
        alone, work = save(top / "a/alone", "set x 1"), top / "work"
        save(work / "closed", "closed").chmod(0o600)
        for path in top, server.folder, work:
            os.chown(path, 65534, 65534)
        try:
            server.start(become if who == "server" else [])
            shell = server.user("ada", "admin", roots=[top]).spawn(
                "tclsh", workdir=work, inputs=[alone]
            )
            script = f"source {alone}; hacoo::reads closed; catch {{open closed}}"
            assert run(shell, script, replay=True) == "1" and copies(server) == {"set x 1"}
            save(alone, "set x 2")
            crash(shell)
            assert run(shell, "set x") == "1"
            save(alone, "set x 3")
            shutil.rmtree(work)
            work.mkdir()
            os.chown(work, 65534, 65534)
            assert run(shell, f"hacoo::write_text out a; source {alone}") == "3"
            assert (work / "out").exists()
        finally:
            server.close()


def test_a_descriptor_shows_the_file_that_was_last_opened_on_it(ledger_server, tmp_path):
    """The copy itself stands for a new file that has been given the copy's inode."""
    save(tmp_path / "in", "one")
    probe = """
import os
for path in "in", None:
    fd = os.open(path or copy, os.O_RDONLY)
    copy = os.readlink(f"/proc/self/fd/{fd}")
    print(os.path.samestat(os.fstat(fd), os.stat(path or copy)), os.path.basename(copy) != "in")
    os.close(fd)
"""
    save(tmp_path / "probe.py", probe)
    shell = ledger_server.owner.spawn("tclsh", workdir=tmp_path)
    assert run(shell, "exec python3 probe.py", replay=True).split() == ["True"] * 4


def test_a_linked_folder_is_read_by_the_name_given(ledger_server, tmp_path):
    save(tmp_path / "v1/in", "one"), save(tmp_path / "v2/in", "two")
    (tmp_path / "real").mkdir()
    (tmp_path / "work").symlink_to("real")
    (link := tmp_path / "current").symlink_to("v1")
    ledger = ledger_server.owner.spawn("ledger_fork", workdir=tmp_path / "work", inputs=[link])
    ledger("api_add_file", path=f"{link}/in")
    ledger("api_note", entry="a", path=f"{tmp_path}/work/notes.txt")
    assert (tmp_path / "real/notes.txt").exists()
    link.unlink()
    link.symlink_to("v2")
    assert "no longer leads" in ledger.refusal("api_add_file", path=f"{link}/in").message
    crash(ledger)
    assert entries(ledger) == ["one"]


def test_a_plugin_and_its_programs_meet_the_same_links_and_listings(make_server, tmp_path):
    save(tmp_path / "plugins/reader_adapter.py", PLUGIN)
    server = make_server(HACOO_ADAPTERS_PATH=tmp_path / "plugins").start()
    work = tmp_path / "work"
    for name in "v1/list", "v1/a.v", "v1/b.v", "v2/list":
        save(work / name, name)
    (work / "current").symlink_to("v1")
    reader = server.owner.spawn("reader", workdir=work)
    reader("api_read", path="current/list")
    (work / "current").unlink()
    (work / "current").symlink_to("v2")
    (work / "v1/a.v").unlink()
    save(work / "v1/c.v", "new")
    crash(reader)
    assert entries(reader) == [f"{work}/v1", "v1/list", "v1/a.v", "v1/b.v"]


def test_script_that_is_safe_to_replay_has_its_files_kept(server, tmp_path):
    save(tmp_path / "setup.tcl", "set x old")
    shell = server.owner.spawn("tclsh", workdir=tmp_path)
    script = """source setup.tcl
        exec cp setup.tcl copy
        foreach word {1 2} {hacoo::write_text own $word; append x [hacoo::read_text own]}"""
    run(shell, script, replay=True)
    save(tmp_path / "setup.tcl", "set x new")
    crash(shell)
    assert run(shell, "set x") == "old12"


@pytest.mark.parametrize(
    "command",
    [
        "exec ./reader",
        "exec sh -c {./reader $@; true} sh",
        "exec env -i ./reader",
        "exec python3 -c {import os, sys; os.posix_spawnp('./reader', sys.argv, {}); os.wait()}",
        "exec ./reader then ./reader",
    ],
)
def test_a_static_program_meets_the_same_files(server, tmp_path, command):
    shutil.copy(BUILD / "static_reader", tmp_path / "reader")
    for name in "edited", "deleted", "folder/a":
        save(tmp_path / name, name)
    shell = server.owner.spawn("tclsh", workdir=tmp_path)
    before = run(shell, f"set x [{command} edited deleted new folder]", replay=True)
    assert before.split() == ["edited", "deleted", "missing", "a,"]
    (tmp_path / "deleted").unlink()
    for name in "edited", "new", "folder/b":
        save(tmp_path / name, "new")
    reboot(server)
    assert run(shell, "set x") == before


def test_a_static_program_ends_as_it_would_by_itself(server, tmp_path):
    shutil.copy(BUILD / "static_reader", tmp_path / "reader")
    shell = server.owner.spawn("tclsh", workdir=tmp_path)
    status = "catch {exec ./reader then sh -c {%s}}; lindex $::errorCode 2"
    assert run(shell, status % "exit 3") == "3"
    assert run(shell, status % "kill -TERM $$") == "SIGTERM"
    os.mkfifo(tmp_path / "go")
    run(shell, "exec ./reader then sh -c {(cat go; echo late > out) >/dev/null 2>&1 &}")
    (tmp_path / "go").write_text("")
    until(lambda: (tmp_path / "out").exists())


def test_a_script_meets_the_same_files_however_it_looks_for_them(server, tmp_path):
    for name in "in", "gone", "rules/a.sdc", "made/old":
        save(tmp_path / name, name)
    shell = server.owner.spawn("tclsh", workdir=tmp_path)
    script = """file delete -force made; file mkdir made out; hacoo::write_text out/log x
        set x [list [exec env -i cat in] [file exists gone] [file exists new] \\
                    [glob rules/*.sdc] [exec find rules -type f]]"""
    (tmp_path / "out").mkdir()
    assert run(shell, script, replay=True) == "in 1 0 rules/a.sdc rules/a.sdc"
    (tmp_path / "gone").unlink()
    shutil.rmtree(tmp_path / "out")
    for name in "in", "new", "rules/b.sdc", "made/newer":
        save(tmp_path / name, "new")
    reboot(server)
    assert run(shell, "set x") == "in 1 0 rules/a.sdc rules/a.sdc"


def test_a_program_that_has_changed_is_not_run_in_a_replay(server, tmp_path):
    program = shutil.copy("/bin/echo", tmp_path / "program")
    shell = server.owner.spawn("tclsh", workdir=tmp_path)
    run(shell, "set x [exec ./program old]", replay=True)
    shutil.copy("/bin/true", program)
    reboot(server)
    refusal = shell.refusal("api_eval", script="set x")
    assert refusal.code == "INSTANCE_LOST" and f"{program} has changed" in refusal.message
    shutil.copy("/bin/echo", program)
    assert run(shell, "set x") == "old"


def test_a_call_whose_reading_was_not_followed_is_not_replayed(server, tmp_path):
    save(tmp_path / "in", "old")
    shell = server.owner.spawn("tclsh", workdir=tmp_path)
    python = "import os; os.environ.pop('LD_PRELOAD'); os.system('cat in')"
    assert run(shell, f"set x [exec python3 -c {{{python}}}]", replay=True) == "old"
    reboot(server)
    assert "could not follow" in shell.refusal("api_eval", script="set x").message


def test_a_copy_that_a_power_cut_tore_is_not_read(ledger_server, tmp_path):
    server = ledger_server
    ledger = server.owner.spawn("ledger_replay", workdir=tmp_path)
    ledger("api_add_file", path=str(save(tmp_path / "in", "whole")))
    (copy,) = (server.home / "kept" / ledger.id).glob("?" * 64)
    (server.home / "kept/all" / copy.name).unlink()
    save(copy, "wh")
    reboot(server)
    assert entries(ledger) == ["whole"]


def test_a_file_that_cannot_be_kept_is_not_loaded(ledger_server, tmp_path):
    ledger = ledger_server.owner.spawn("ledger_fork", workdir=tmp_path)
    ledger("api_add", entry="a")
    (keeper,) = [k for k in ledger_server.keepers() if ledger.record["pid"] in descendants(k)]
    path = str(save(tmp_path / "in", "x" * 100_000))
    resource.prlimit(keeper, resource.RLIMIT_FSIZE, (50_000, resource.RLIM_INFINITY))
    assert f"{path} was not read" in ledger.refusal("api_add_file", path=path).message
    reboot(ledger_server)
    assert entries(ledger) == ["a"]


def test_an_answer_says_what_has_changed_since_it_was_loaded(ledger, tmp_path):
    ledger("api_add_file", path=str(save(tmp_path / "in", "old")))
    save(tmp_path / "in", "old")
    assert text_of(ledger, "api_list") == ""
    (tmp_path / "in").write_text("new")
    assert f"{tmp_path}/in has changed on disk" in text_of(ledger, "api_list")
    ledger("api_add_file", path="in")
    assert text_of(ledger, "api_list") == ""


def test_copies_are_shared_backed_up_and_deleted(ledger_server, tmp_path):
    server, work = ledger_server, tmp_path / "work"
    first, second = (server.owner.spawn("ledger_fork", workdir=work) for _ in range(2))
    for ledger in first, second:
        ledger("api_load", path=str(save(work / "in", "shared")))
    name = hashlib.sha256(b"shared").hexdigest()
    assert len({path.stat().st_ino for path in server.home.glob(f"kept/*/{name}")}) == 1
    assert server.cli("backup", str(tmp_path / "backup.tgz")).returncode == 0
    with tarfile.open(tmp_path / "backup.tgz") as archive:
        assert archive.extractfile(f"home/kept/{first.id}/{name}").read() == b"shared"

    first("api_add_file", path=str(save(work / "in", "marked")))
    mark = first("api_checkpoint")["checkpoint_id"]
    first("api_add_file", path=str(save(work / "in", "passing")))
    first("api_add_unsafely", entry="a")
    first("api_load", path=str(save(work / "in", "last")))
    second("api_release_instance")
    until(lambda: copies(server) == {"shared", "marked", "last"})
    reboot(server)
    assert entries(first) == ["last"]
    first("api_rollback", checkpoint_id=mark)
    assert entries(first) == ["shared", "marked"]
    first("api_release_instance")
    until(lambda: not copies(server))


def test_a_tool_sees_only_its_own_copies_and_gets_no_others(server, tmp_path):
    secret, work = save(tmp_path / "secret", "secret"), tmp_path / "work"
    other = server.owner.spawn("tclsh", workdir=tmp_path / "other")
    run(other, f"source {save(tmp_path / 'other/in', 'set theirs 1')}", replay=True)
    save(work / "in", "set mine 1")
    (work / "link").symlink_to(secret)
    (work / "token").symlink_to(server.home / "token")
    closed = save(work / "closed", "closed")
    closed.chmod(0)
    shell = server.owner.spawn("tclsh", workdir=work)
    script = f"""source in
        lmap path {{link token closed {secret}}} {{hacoo::reads $path; catch {{open $path}}}}"""
    assert run(shell, script, replay=True) == "1 1 1 1"
    assert copies(server) == {"set theirs 1", "set mine 1"}
    crash(shell)
    assert run(shell, "set mine") == "1"
    assert run(shell, f"glob -tails -directory {server.home}/kept *") == shell.id
    (mine,) = (server.home / "kept" / shell.id).glob("?" * 64)
    assert "read-only" in shell.refusal("api_eval", script=f"exec chmod u+w {mine}").message.lower()


def test_steps_stored_without_copies_replay_while_their_files_are_unchanged(
    ledger_server, tmp_path
):
    server, path = ledger_server, save(tmp_path / "work/in", "old")
    ledger = server.owner.spawn("ledger_replay", workdir=path.parent)
    ledger("api_add_file", path="in")
    server.kill()
    inputs = json.dumps({str(path): {"hash": hashlib.sha256(b"old").hexdigest(), "stamp": ""}})
    with closing(sqlite3.connect(server.home / "state.db")) as db, db:
        change = "json_set(json_remove(step, '$.files'), '$.inputs', json(?))"
        db.execute(f"UPDATE steps SET step = {change}", [inputs])
    save(path, "new")
    server.start()
    reboot(server)
    assert ledger.refusal("api_list").code == "INSTANCE_LOST"
    save(path, "old")
    assert entries(ledger) == ["old"]
    save(path, "new")
    reboot(server)
    ledger("api_load", path="in")
    assert entries(ledger) == ["new"]


def test_no_other_design_takes_the_place_of_one_from_another_revision(make_server, tmp_path):
    description = ledger_adapters(tmp_path / "adapters") / "ledger_replay/adapter.yaml"
    text = description.read_text().replace("  api_add:\n", "  api_add:\n    revision: 2\n")
    description.write_text(text)
    server = make_server(HACOO_ADAPTERS_PATH=tmp_path / "adapters").start()
    ledger = server.owner.spawn("ledger_replay", workdir=tmp_path / "work")
    ledger("api_add", entry="a")
    description.write_text(text.replace("revision: 2", "revision: 3"))
    server.kill()
    server.start()
    assert entries(ledger) == ["a"]
    crash(ledger)
    refusal = ledger.refusal("api_list")
    assert refusal.code == "INSTANCE_LOST" and "another version" in refusal.message


def test_an_eco_outlives_its_netlist_and_constraints(server, tmp_path):
    work, library = tmp_path / "work", "/usr/share/qflow/tech/osu018/osu018_stdcells.lib"
    netlist = """module top(clk, a, y); input clk, a; output y; wire n, m;
        DFFPOSX1 r(.CLK(clk), .D(a), .Q(n)); INVX1 u(.A(n), .Y(m));
        DFFPOSX1 s(.CLK(clk), .D(m), .Q(y)); endmodule"""
    save(work / "top.v", netlist), save(work / "more.sdc", "set_clock_uncertainty 0.1 clk")
    clock = "create_clock -name clk -period {} [get_ports clk]\nsource {}/more.sdc\n"
    sdc = save(tmp_path / "top.sdc", clock.format(5, work))
    sta = server.owner.spawn("opensta", workdir=work, inputs=[sdc])
    sta("api_read_liberty", path=library)
    sta("api_load_design", path="top.v", top="top")
    sta("api_read_sdc", path=str(sdc))
    sta("api_size_cell", instance="u", cell="INVX4")
    before = sta("api_report_timing")["wns"]
    sta("api_write_netlist", path="top.v")
    save(sdc, clock.format(0.2, work)), save(work / "more.sdc", "set_clock_uncertainty 0.3 clk")
    crash(sta)
    assert sta("api_report_timing")["wns"] == before
    assert sta("api_get_design_state")["eco_changes"] == 1
    assert f"{work}/more.sdc" in text_of(sta, "api_report_timing")
    sta("api_load_design", path="top.v", top="top")
    sta("api_read_sdc", path=str(sdc))
    assert sta("api_report_timing")["wns"] == pytest.approx(before - 5, abs=1e-3)
    assert "changed" not in text_of(sta, "api_report_timing")


def test_a_design_outlives_its_sources(server, tmp_path):
    source = tmp_path / "work/src"
    save(source / "inc/width.vh", "`define W 3")
    save(
        source / "rtl/top[1].v",
        '`include "width.vh"\nmodule top(input [`W:0] a, output y); assign y = ^a; endmodule',
    )
    save(source / "lib/spare.v", "module spare; endmodule")
    (source / "unused").mkdir()
    save(source / "top.f", "+incdir+unused+inc\n-y lib\nrtl/top[1].v\n")
    shutil.copy(LIBERTY, source)
    yosys = server.owner.spawn("yosys", workdir=source.parent)
    yosys("api_read_liberty", path="src/tiny.lib")
    yosys("api_load_design", filelist="src/top.f", top="top")
    before = yosys("api_report_qor"), yosys("api_get_design_state")
    shutil.rmtree(source)
    crash(yosys)
    assert (yosys("api_report_qor"), yosys("api_get_design_state")) == before


def test_a_tool_that_a_static_program_starts_meets_the_same_files(make_server, tmp_path):
    description = ledger_adapters(tmp_path / "adapters") / "ledger_replay/adapter.yaml"
    static = f"binary: {BUILD}/static_reader\nargs: [then, tclsh, '{{serve}}']"
    description.write_text(description.read_text().replace("binary: tclsh", static))
    server = make_server(HACOO_ADAPTERS_PATH=tmp_path / "adapters").start()
    path = save(tmp_path / "work/setup.tcl", "set x old")
    shell = server.owner.spawn("ledger_replay", workdir=path.parent)
    run(shell, "source setup.tcl", replay=True)
    path.unlink()
    crash(shell)
    assert run(shell, "set x") == "old"
