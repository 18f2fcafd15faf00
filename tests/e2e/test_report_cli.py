"""`hacoo report`: exit status, paging, tables and diffs."""

import json
import random

import pytest
from reporting import FIXTURES, report, report_text, run_report

MET, VIOLATED = FIXTURES / "dc_timing_met.rpt", FIXTURES / "primetime_timing.rpt"
UNCONSTRAINED = FIXTURES / "primetime_unconstrained.rpt"
VOUCHED = "--diff", "--same-constraints"


@pytest.mark.parametrize(
    "arguments, status",
    [
        ([VIOLATED], 0),
        ([MET, "--check"], 0),
        ([MET, VIOLATED, "--check"], 1),
        ([UNCONSTRAINED, "--check"], 1),
        ([MET, FIXTURES / "absent"], 1),
        ([FIXTURES], 1),
        ([], 2),
        ([MET, "--time-unit", "minutes"], 2),
        ([MET, "--limit", "0"], 2),
        ([MET, "--offset", "1e9"], 2),
        ([MET, "--diff"], 2),
        ([VIOLATED, MET, "--diff", "--check"], 1),
        ([VIOLATED, MET, "--diff", "--same-constraints", "--check"], 0),
        ([MET, VIOLATED, "--diff", "--check"], 1),
    ],
)
def test_exit_status(arguments, status):
    assert run_report(*arguments).returncode == status


def paths(slacks):
    return "".join(
        f"Startpoint: a\nEndpoint: 寄存器[{number}]\nPath Group: g{number % 3}\nPath Type: max\n"
        f"{slack} slack ({'VIOLATED' if slack < 0 else 'MET'})\n"
        for number, slack in enumerate(slacks)
    )


def test_pages_list_every_violation_once_worst_first():
    rng = random.Random(7)
    slacks = [rng.randrange(-50, 10) / 100 for _ in range(400)]
    listed, offset = [], 0
    while offset is not None:
        page = report_text(paths(slacks), "--offset", str(offset), "--limit", "45")
        listed += [(v["slack"], v["endpoint"]) for v in page["violations"]]
        offset = page["next_offset"]
    expected = [(slack, f"寄存器[{number}]") for number, slack in enumerate(slacks) if slack < 0]
    assert listed == sorted(expected, key=lambda violation: violation[0])
    assert page["violations_total"] == sum(g["count"] for g in page["groups"]) == len(expected)


def test_a_rare_rule_is_on_the_first_page():
    place = "bbox = (0, 0) - (1, 1) on Layer m1\n"
    text = f"violation type: Spacing\n{place}" * 500 + f"violation type: Short\n{place}"
    assert [v["rule"] for v in report_text(text, "--limit", "2")["violations"]] == [
        "Spacing",
        "Short",
    ]


def test_the_table_gives_the_verdict_the_assumption_and_the_next_page():
    table = run_report(VIOLATED, "--limit", "1").stdout.decode()
    for part in ("fail (setup: 2 violations)", "ns is assumed", "wrap_reg", "--offset 1"):
        assert part in table
    assert "busy_reg" not in table


def test_a_diff_names_what_was_fixed_and_what_broke(tmp_path):
    before, after = tmp_path / "before", tmp_path / "after run"
    before.write_text(paths([-0.5, 0.1, 0.1, 0.1]))
    after.write_text(paths([0.1, -0.1, -0.1, 0.1]))
    diff = report(*VOUCHED, before, after)
    assert diff["change"] == "mixed"
    changes = {row["name"]: (row["delta"], row["change"]) for row in diff["metrics"]}
    assert changes == {"worst_slack_ns": (0.4, "better"), "violating_paths": (1, "worse")}
    assert [v["endpoint"] for v in diff["fixed_violations"]] == ["寄存器[0]"]
    assert [v["endpoint"] for v in diff["new_violations"]] == ["寄存器[1]", "寄存器[2]"]
    assert "Fixed violations: 1" in run_report(*VOUCHED, before, after).stdout.decode()
    assert report("--diff", before, before)["change"] == "same"


@pytest.mark.parametrize("after", [UNCONSTRAINED, "/dev/null"])
def test_losing_the_evidence_is_no_improvement(after):
    diff = report(*VOUCHED, VIOLATED, after)
    assert (diff["change"], diff["fixed_violations"]) == ("unknown", [])
    assert "better" not in {row["change"] for row in diff["metrics"] + diff["groups"]}


TABLE = "#------\n# Pin Delay\n#------\n  a 2\n#------\n"
WITH_A_CLOCK = {
    "synopsys": "Startpoint: a\nPath Group: clk\nPath Type: max\nPoint Incr Path\n"
    "clock clk (rise edge) 0.0 0.0\ndata arrival time 2.5\n"
    "clock clk (rise edge) {period} {period}\nslack ({word}) {slack}\n",
    "innovus": "Path 1: {word} Setup Check\nPath Groups: {{clk}}\n+ Phase Shift {period}\n"
    "= Slack Time {slack}\n" + TABLE,
    "genus": "Path 1: {word} ({slack}e3 ps) Setup Check\nGroup: clk\nClock Edge:+ {period}e3 0\n"
    "Slack:= {slack}e3\n" + TABLE,
    "qor": "Timing Path Group 'clk'\nCritical Path Slack: {slack}\n"
    "Critical Path Clk Period: {period}\nNo. of Violating Paths: 0\n",
}


@pytest.mark.parametrize("layout", WITH_A_CLOCK)
def test_a_slower_clock_is_no_improvement(tmp_path, layout):
    def run(period, slack):
        path, word = tmp_path / f"{period} {slack}", "MET" if slack > 0 else "VIOLATED"
        path.write_text(WITH_A_CLOCK[layout].format(period=period, slack=slack, word=word))
        return path

    assert report(*VOUCHED, run(2, -0.5), run(2, 0.5))["change"] == "better"
    diff = report(*VOUCHED, run(2, -0.5), run(3, 0.5))
    assert (diff["change"], diff["fixed_violations"]) == ("unknown", [])
    assert [(row["name"], row["after"]) for row in diff["changed_clocks"]] == [("clk", 3)]
    assert "better" not in {row["change"] for row in diff["metrics"] + diff["groups"]}
    assert b"clock edge has moved" in run_report("--diff", run(2, -0.5), run(3, 0.5)).stdout


@pytest.mark.parametrize("layout", WITH_A_CLOCK)
@pytest.mark.parametrize("earlier", [-0.5, 0.1])
def test_the_same_clock_does_not_show_the_same_constraints(tmp_path, layout, earlier):
    files = tmp_path / "before", tmp_path / "after"
    for path, slack in zip(files, (earlier, 0.5)):
        word = "MET" if slack > 0 else "VIOLATED"
        path.write_text(WITH_A_CLOCK[layout].format(period=2, slack=slack, word=word))
    diff = report("--diff", *files)
    assert (diff["change"], diff["constraints"], diff["fixed_violations"]) == (
        "unknown",
        "unknown",
        [],
    )
    assert "better" not in {row["change"] for row in diff["metrics"] + diff["groups"]}
    assert b"--same-constraints" in run_report("--diff", *files).stdout
    assert report("--diff", *reversed(files))["change"] == "worse"


@pytest.mark.parametrize(
    "options, later, change", [(["--diff"], "a", "better"), (VOUCHED, "b", "unknown")]
)
def test_a_hash_of_the_constraints_decides(tmp_path, options, later, change):
    files = tmp_path / "before", tmp_path / "after"
    for path, wns, digest in zip(files, (-0.5, 0.5), ("a", later)):
        data = {"wns": wns, "constraints": {"hash": digest}}
        path.write_text(json.dumps({"request_id": "r", "status": "ok", "data": data}))
    assert report(*options, *files)["change"] == change


def test_a_report_of_another_check_fixes_nothing():
    diff = report(*VOUCHED, FIXTURES / "innovus_endpoints.rpt", MET)
    assert (diff["verdict"]["after"], diff["change"]) == ("pass", "unknown")
