"""Real Magic, as a job and as an instance."""

import pytest
from bridging import encoded
from reporting import FAILING_IN_MAGIC

LAYOUT = """VERSION 5.6 ;
DESIGN top ;
UNITS DISTANCE MICRONS 100 ;
DIEAREA ( 0 0 ) ( 5000 5000 ) ;
COMPONENTS 1 ;
- u1 INVX1 + PLACED ( 3000 3000 ) N ;
END COMPONENTS
SPECIALNETS 1 ;
- a + ROUTED metal2 {width} ( 1005 1200 ) ( * 1700 ) ;
END SPECIALNETS
END DESIGN
"""
THIN, CLEAN = LAYOUT.format(width=10), LAYOUT.format(width=30)
RULE = "Metal2 width < 3 (Mosis #9.1)"
# The 0.2 um that the wire lacks, along its right edge.
PLACE = [10.1, 12.0, 10.3, 17.0]
CELL = "magic\ntech scmos\ntimestamp 1\n<< metal1 >>\nrect 0 0 {width} 20\n<< end >>\n"
PARENT = (
    "magic\ntech scmos\ntimestamp 1\nuse kid k\ntransform 1 0 0 0 1 0\nbox 0 0 3 20\n<< end >>\n"
)


def drc(server, files, *options):
    args = ["drc", next(iter(files)), *options]
    engineer = server.user("eve")
    return engineer("api_bridge_execute", tool="magic", args=args, input_files=encoded(files))[
        "result"
    ]


def test_bridge_execute_returns_a_planted_violation(shared_server, tmp_path):
    mcp = shared_server.mcp(tmp_path)
    files = encoded({"/in/top.def": THIN})
    job = mcp("bridge.execute", tool="magic", command=["drc", "/in/top.def"], input_files=files)
    result = job["result"]
    assert (result["status"], result["verdict"], result["violations_total"]) == (
        "success",
        "fail",
        1,
    )
    (violation,) = result["violations"]
    assert (violation["rule"], violation["layer"], violation["place"]) == (RULE, "Metal2", PLACE)


def test_a_users_own_script_once_magic_is_registered(server):
    server.owner("api_bridge_register", name="magic", binary="/usr/bin/magic")
    script = "box 10um 12um 10.1um 17um\npaint metal2\nselect top cell\nbox grow c 9\n"
    script += "drc on\ndrc check\ndrc catchup\nputs [drc listall why]\nquit -noprompt\n"
    args = "-dnull -noconsole -rcfile /usr/share/qflow/tech/osu018/osu018.magicrc own.tcl".split()
    files = encoded({"own.tcl": script})
    job = server.user("eve")("api_bridge_execute", tool="magic", args=args, input_files=files)
    assert [(v["rule"], v["place"]) for v in job["result"]["violations"]] == [(RULE, PLACE)]


@pytest.mark.parametrize(
    "files, verdict",
    [
        ({"顶层 $a [b].def": "\ufeff" + CLEAN.replace("\n", "\r\n")}, "pass"),
        ({"edge.mag": CELL.format(width=2)}, "fail"),
        ({"lib/top.mag": PARENT, "lib/kid.mag": CELL.format(width=1)}, "fail"),
        ({"clean.def": CLEAN, ".magicrc": "puts {[INFO]: COUNT: 7}"}, "pass"),
    ],
    ids=["as saved on Windows", "at the cell's edge", "in a child", "start-up file ignored"],
)
def test_verdicts(shared_server, files, verdict):
    assert drc(shared_server, files)["verdict"] == verdict


@pytest.mark.parametrize(
    "files, options",
    [
        ({"top.def": CLEAN.replace("INVX1", "ABSENT")}, []),
        ({"top.def": THIN[: THIN.index("SPECIALNETS")]}, []),
        ({"top.def": CLEAN}, ["--top", "x; exec touch y"]),
        ({"top.mag": PARENT}, []),
        ({"top.gds": "no stream"}, []),
        (
            {
                "top.mag": CELL.format(width=30).replace(
                    "<< end", "<< metalx >>\nrect 0 0 1 9\n<< end"
                )
            },
            [],
        ),
    ],
    ids=["unknown cell", "cut off", "no such top", "missing child", "not GDS", "unknown layer"],
)
def test_a_layout_that_was_not_read_whole_is_an_error(shared_server, files, options):
    result = drc(shared_server, files, *options)
    assert (result["status"], result["verdict"]) == ("error", "unknown")


def test_a_script_that_fails_and_leaves_magic_at_its_prompt_is_an_error(shared_server):
    args, files = ["-dnull", "-noconsole", "own.tcl"], encoded({"own.tcl": "nonsense\nquit\n"})
    job = shared_server.owner("api_bridge_execute", tool="magic", args=args, input_files=files)
    assert (job["termination"], job["exit_code"], job["result"]["status"]) == ("exited", 0, "error")


def test_a_failed_command_fails_the_call(shared_server, tmp_path):
    (tmp_path / "top.def").write_text(CLEAN)
    magic = shared_server.owner.spawn("magic", workdir=tmp_path)
    magic("api_load_design", path="top.def")
    for command in FAILING_IN_MAGIC:
        assert magic.refusal("api_eval", script=command).code == "BACKEND_ERROR"
    assert magic("api_run_drc")["verdict"] == "pass"


def test_an_instance_finds_the_same(shared_server, tmp_path):
    (tmp_path / "top.def").write_text(THIN)
    (tmp_path / "broken.def").write_text(THIN.replace("INVX1", "ABSENT"))
    magic = shared_server.owner.spawn("magic", workdir=tmp_path)
    assert "ABSENT" in magic.refusal("api_load_design", path="broken.def").message
    assert "no layout" in magic.refusal("api_run_drc").message
    assert magic("api_load_design", path="top.def") == {"top": "top"}
    assert magic("api_run_drc") == {
        "verdict": "fail",
        "violations_total": 1,
        "violations": [{"rule": RULE, "place": PLACE}],
    }
