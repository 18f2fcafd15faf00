"""Jobs: who may run what, files in and out, and the result."""

import json
import os
import random

import pytest
from bridging import decoded, run, script, with_shell, write_program
from harness import until
from sandboxing import IS_ROOT, NOBODY

CLEAN = "top\n----\n[INFO]: COUNT: 0\n"
DIRTY = "top\nMetal1 width < 3 (Mosis #7.1)\n 1.0um 2.0um 3.0um 4.0um\n[INFO]: COUNT: 1\n"


@pytest.fixture(scope="module")
def admin(shared_server):
    return with_shell(shared_server, memory_gb=1)


def outcome(job):
    return job["termination"], job["result"]["status"], job["result"]["verdict"]


def test_files_go_in_and_come_out_byte_for_byte(admin):
    data = random.Random(5).randbytes(70000)
    files = {"库/a [1] $x.bin": data, "/in/top.def": "def", "empty": ""}
    text = "cp -p 库/* copy; mkdir sub; cat /in/top.def empty >sub/both; echo done"
    job = run(admin, text, files)
    assert decoded(job) == {"copy": data, "sub/both": b"def"}
    assert (job["exit_code"], job["output"]) == (0, "done\n")
    assert outcome(job) == ("exited", "success", "unknown")
    assert not os.path.exists("/in/top.def")
    stats = job["sandbox_stats"]
    assert {"wall_sec", "cpu_sec", "peak_memory_mb", "io_read_mb", "io_write_mb"} < set(stats)
    assert set(stats["enforced"]) == {"isolation", "network", "memory_gb", "max_processes"}


@pytest.mark.parametrize(
    "patterns, expected",
    [
        (["*.rpt"], ["a.rpt"]),
        (["**/*.rpt"], ["a.rpt", "d/b.rpt", "d/e/c.rpt"]),
        (["./d/e/"], ["d/e/c.rpt"]),
        (["bus[3]"], ["bus[3]"]),
        (["/out/*"], ["/out/x"]),
        ([], []),
    ],
)
def test_outputs_are_patterns(admin, patterns, expected):
    text = "mkdir -p d/e; touch a.rpt d/b.rpt d/e/c.rpt 'bus[3]' /out/x"
    assert sorted(run(admin, text, outputs=patterns)["output_files"]) == expected


def test_arguments_are_never_a_shell_line(admin):
    admin("api_bridge_register", name="printf", binary="printf")
    words = ["a b", "$(touch x)", "; exit 3", "*", ""]
    job = admin("api_bridge_execute", tool="printf", args=["<%s>", *words])
    assert job["output"] == "".join(f"<{word}>" for word in words)
    assert admin.refusal("api_bridge_execute", tool="printf", args="a; b").code == "ARGUMENT_ERROR"


@pytest.mark.parametrize(
    "path",
    ["../x", "a/../../x", "/in/../../x", "/etc/ld.so.preload", "//etc/x", "/./usr/x", "/usr/bin/sh"]
    + ["/.hacoo-stub", "/", "", "a/", "x" * 256],
)
def test_a_path_that_climbs_out_or_covers_the_system_is_refused(admin, path):
    refusal = admin.refusal("api_bridge_execute", **script("true", {path: "x"}))
    assert (refusal.code, refusal.message[:11]) == ("ARGUMENT_ERROR", "input_files")


def test_any_path_is_either_refused_or_is_where_the_job_finds_its_file(admin, shared_server):
    chance = random.Random(11)
    parts = ["", ".", "..", "...", "in", "tmp", "usr", "work", "root", "a b", "库", "-x", "$x", "*"]
    accepted = 0
    for number in range(150):
        path = chance.choice(["", "/"]) + "/".join(chance.choices(parts, k=chance.randint(1, 4)))
        order = script('cat -- "$0"', {path: str(number)}, outputs=[])
        response = admin.request("api_bridge_execute", {**order, "args": [*order["args"], path]})
        if response["error"]:
            assert response["error"]["code"] == "ARGUMENT_ERROR", (path, response["error"])
        else:
            assert response["data"]["output"] == str(number), path
            accepted += 1
    assert accepted > 50
    until(lambda: not list(shared_server.home.glob("jobs/*")))


def test_other_bad_input_is_refused_with_the_reason(admin):
    def refusal(**arguments):
        return admin.refusal("api_bridge_execute", **{**script("true"), **arguments}).message

    assert "climbs out" in refusal(outputs=["../*"])
    assert "system's folders" in refusal(outputs=["/etc/passwd"])
    assert "not base64" in refusal(input_files={"a": "not base64!"})
    assert "collides" in refusal(input_files={"a": "", "a/b": ""})
    assert "over 1000 files" in refusal(input_files={str(n): "" for n in range(1001)})
    assert "callback" in refusal(callback="https://example.invalid/hook")
    assert "Did you mean" in refusal(tool="magik")


def test_outputs_that_lead_outside_or_are_no_files_are_left_out(admin, shared_server):
    home = shared_server.home
    text = (
        f"ln -s {home}/token direct; ln -s ../../../token relative; ln -s {home} folder; "
        "mkfifo pipe; echo fine >real; ln -s real alias; mkdir shut; echo in >shut/f; chmod 0 shut"
    )
    job = run(admin, text, outputs=["*", "folder/token"])
    assert decoded(job) == {"alias": b"fine\n", "real": b"fine\n", "shut/f": b"in\n"}
    reasons = {entry["path"]: entry["reason"] for entry in job["left_out"]}
    assert set(reasons) == {"direct", "relative", "folder", "pipe", "folder/token"}
    assert "outside" in reasons["direct"] and "regular" in reasons["pipe"]


def test_an_output_too_large_for_the_answer_is_kept_and_still_judged(make_server):
    admin = with_shell(make_server(HACOO_MAX_JOB_OUTPUT_MB=0.001).start())
    job = run(admin, "(seq 1000; cat in) >drc.rpt", {"in": DIRTY})
    assert (job["output_files"], job["result"]["verdict"]) == ({}, "fail")
    assert admin("api_file_get", path=job["left_out"][0]["kept_as"])["size"] > 3000


def test_bulk_data_is_not_searched_for_a_verdict(admin):
    job = run(admin, "truncate -s 1T chip.gds; cat in", {"in": CLEAN})
    os.unlink(job["left_out"][0]["kept_as"])
    assert job["result"]["verdict"] == "pass"


@pytest.mark.parametrize(
    "text, expected",
    [
        ("cat clean", ("exited", "success", "pass")),
        ("cp clean drc.rpt", ("exited", "success", "pass")),
        ("cat clean; cp dirty drc.rpt", ("exited", "success", "fail")),
        ("cat clean; exit 2", ("exited", "error", "unknown")),
        ("cat dirty; exit 2", ("exited", "error", "fail")),
        ("cat clean; kill -9 $$", ("signaled", "error", "unknown")),
        ("cat clean; ln -s /etc/hosts drc.rpt", ("exited", "success", "unknown")),
        ("mv clean drc.rpt", ("exited", "success", "unknown")),
        ("read at_a_prompt", ("exited", "error", "unknown")),
    ],
)
def test_only_a_whole_clean_run_passes(admin, text, expected):
    assert outcome(run(admin, text, {"clean": CLEAN, "dirty": DIRTY})) == expected


def test_an_input_is_no_evidence_and_a_missing_report_no_pass(admin):
    assert outcome(run(admin, "true", {"drc.rpt": CLEAN}, outputs=["*.rpt"]))[2] == "unknown"
    assert outcome(run(admin, "cat in", {"in": CLEAN}, outputs=["lvs.rpt"]))[2] == "unknown"


def test_limits_end_a_job_and_can_only_be_tightened(admin):
    files = {"clean": CLEAN}
    job = run(admin, "cat clean; sleep 600", files, sandbox={"timeout_sec": 0.2})
    assert outcome(job) == ("timeout", "error", "unknown")
    job = run(admin, "head -c 200M /dev/zero | tail; cat clean", files, sandbox={"memory_gb": 0.02})
    assert (*outcome(job), job["exit_code"]) == ("memory", "error", "unknown", 0)
    job = run(admin, "head -c 9M /dev/zero >big", sandbox={"disk_gb": 0.001}, outputs=[])
    assert outcome(job) == ("disk", "error", "unknown")
    for wider in ({"memory_gb": 2}, {"network": "host"}, {"isolation": "none"}):
        assert admin.refusal("api_bridge_execute", **script("true", sandbox=wider)).code == "DENIED"


def test_the_log_keeps_raw_bytes_and_the_notice_names_the_callback(admin, shared_server):
    response = admin.request("api_bridge_execute", script(r"printf 'a\377\0b'", callback="on_done"))
    job, task_id = response["data"], response["task_id"]
    assert job["output"] == "a\ufffd\ufffdb"
    with open(job["result"]["raw_log"], "rb") as log:
        assert log.read() == b"a\377\0b"
    assert admin("api_task_log", task_id=task_id)["size"] == 4
    notice = {"task_id": task_id, "tool": "sh", "callback": "on_done", "termination": "exited"}
    assert notice.items() < job["notice"].items()
    assert [line["event"] for line in shared_server.audit() if notice.items() < line.items()] == [
        "job_completed"
    ]


def test_who_may_register_and_run(admin, shared_server, tmp_path):
    engineer, viewer = shared_server.user("eve"), shared_server.user("vic", "viewer")
    assert engineer.refusal("api_bridge_register", name="x", binary="sh").code == "UNAUTHORIZED"
    assert viewer.refusal("api_bridge_execute", **script("true")).code == "UNAUTHORIZED"
    job = run(engineer, f"id -u >/dev/stdout; cp in out; ls {shared_server.home}", {"in": "x"})
    assert job["output"].split() == [str(NOBODY if IS_ROOT else os.getuid()), "jobs"]
    assert decoded(job) == {"out": b"x"}

    assert (
        engineer.refusal("api_bridge_execute", tool="tclsh", args=["x.tcl"]).code == "UNAUTHORIZED"
    )
    (tmp_path / "design").write_text("mine")
    order = script(f"cat {tmp_path}/design; touch {tmp_path}/new", inputs=[str(tmp_path)])
    assert engineer.refusal("api_bridge_execute", **order).code == "DENIED"
    assert admin("api_bridge_execute", **order)["output"].startswith("mine")
    assert not (tmp_path / "new").exists()


def test_a_program_is_checked_listed_and_withdrawn(admin, tmp_path):
    assert admin.refusal("api_bridge_register", name="x", binary="/no/such").code == "NOT_FOUND"
    admin("api_bridge_register", name="own", binary=write_program(tmp_path / "own", "echo hi"))
    assert admin("api_bridge_execute", tool="own")["output"] == "hi\n"
    listed = {program["name"]: program for program in admin("api_bridge_list")}
    assert listed["own"]["registered"] and list(listed["magic"]["commands"]) == ["drc"]
    admin("api_bridge_unregister", name="own")
    assert admin.refusal("api_bridge_execute", tool="own").code == "NOT_FOUND"


def test_the_command_line(shared_server, tmp_path):
    def bridge(*args):
        return shared_server.cli("bridge", *args, cwd=tmp_path)

    write_program(tmp_path / "copy", 'cp "$@"')
    registered = bridge("register", "copy", "./copy", "--mem", "512M", "--processes", "9", "--json")
    assert json.loads(registered.stdout)["sandbox"] == {"memory_gb": 0.5, "max_processes": 9}
    (tmp_path / "in").write_text(DIRTY)
    done = bridge("call", "copy", "-i", "/in/a=in", "-o", "*.rpt", "--", "-v", "/in/a", "drc.rpt")
    assert done.returncode == 1 and "Metal1 width" in done.stdout
    assert (tmp_path / "drc.rpt").read_text() == DIRTY
    assert bridge("call", "copy", "-i", "copy", "--", "copy", "other").returncode == 0
    done = bridge("call", "copy", "-i", "copy", "--save", ".", "--", "copy", ".mcp.json")
    assert done.returncode == 1 and not (tmp_path / ".mcp.json").exists()
    assert bridge("call", "copy", "--mem", "lots").returncode == 2
    assert "DENIED" in bridge("call", "copy", "--mem", "1G").stderr


@pytest.mark.parametrize(
    ("text", "outputs", "verdict"),
    [
        (": >lvs.rpt", ["drc.rpt", "lvs.rpt"], "unknown"),
        (r"printf ' \r\n\n' >lvs.rpt", ["*.rpt"], "unknown"),
        ("true", ["drc.rpt", "old.txt"], "unknown"),
        (": >lvs.rpt; cp dirty drc.rpt", ["*.rpt"], "fail"),
        (": >done", None, "pass"),
        ("true", ["*"], "pass"),
    ],
)
def test_an_expected_report_that_is_blank_or_stale_is_no_pass(admin, text, outputs, verdict):
    files = {"old.txt": CLEAN, "dirty": DIRTY}
    job = run(admin, f"cp old.txt drc.rpt; {text}", files, outputs=outputs)
    assert job["result"]["verdict"] == verdict
