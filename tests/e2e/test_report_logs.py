"""Which result counts when a log holds several, and the design changes between them."""

import pytest
from reporting import FIXTURES, report, report_text

TABLE = """|     Setup mode     |   all   |
|           WNS (ns):| {wns} |
|           TNS (ns):| {tns} |
|    Violating Paths:| {count} |
|          All Paths:|   900   |
Density: 61.500%
------------------------------------------------------------
"""
QOR = """Report : qor
Design : top
****************************************
  Timing Path Group 'clk'
  Critical Path Slack: {wns}
  Total Negative Slack: {tns}
  No. of Violating Paths: {count}
1
"""
SUMMARY = "# SETUP WNS TNS FEP\n View : ALL {wns} {tns} {count}\nDone\n"
DRC = "<CMD> verify_drc\n *** Starting Verify DRC\n  Verification Complete : {count} Viols.\n"
OPENS = """<CMD> verifyConnectivity
******** Start: VERIFY CONNECTIVITY ********
  Verification Complete : {count} Viols.  0 Wrngs.
"""
EM = "Total number of metal EM violations: {count}\nTotal number of via EM violations: 0\n"
FAILED, CLEAN = {"wns": -0.4, "tns": -3, "count": 20}, {"wns": 0.1, "tns": 0, "count": 0}

INNOVUS, ICC2 = "Cadence Innovus(TM) Implementation System.\n", "IC Compiler II (TM)\n"
RUNS = {
    "timeDesign": (INNOVUS, TABLE, "<CMD> ecoChangeCell -inst u1 -upsize\n"),
    "report_timing_summary": (INNOVUS, SUMMARY, "@innovus 12> opt_design -post_route\n"),
    "verify_drc": (INNOVUS, DRC, "<CMD> addFiller -cell FILL1\n"),
    "verifyConnectivity": (INNOVUS, OPENS, "#Start globalDetailRoute on Monday\n"),
    "report_qor": (ICC2, QOR, "icc2_shell> size_cell u1 INVX4\n"),
    "a script's echo": (ICC2, QOR, "route_opt\n"),
}


def verdict(*parts):
    return report_text("".join(parts), "--complete")["verdict"]


@pytest.mark.parametrize("name", RUNS)
def test_only_a_change_undoes_a_violation_and_a_change_outdates_a_check(name):
    banner, run, change = RUNS[name]
    failed, clean = run.format(**FAILED), run.format(**CLEAN)
    assert verdict(banner, clean) == verdict(banner, change, clean) == "pass"
    assert verdict(banner, failed, clean) == verdict(banner, change, failed, clean) == "fail"
    assert verdict(banner, failed, change) == "fail"
    assert verdict(banner, failed, change, clean) == "pass"
    assert verdict(banner, failed, clean, change, clean) == "pass"
    stale = report_text(banner + clean + change, "--complete")
    assert (stale["verdict"], "changed after" in stale["reason"]) == ("unknown", True)


def test_each_check_must_follow_the_last_change_that_it_can_see():
    timing, drc = TABLE.format(**CLEAN), DRC.format(**CLEAN)
    assert verdict(INNOVUS, timing, "<CMD> addFiller\n", drc) == "pass"
    assert verdict(INNOVUS, timing, "<CMD> ecoRoute\n", drc) == "unknown"
    assert verdict(INNOVUS, drc, "optDesign Final Summary\n", timing) == "pass"
    paths = (FIXTURES / "opensta_timing_met.rpt").read_text()
    assert verdict(paths, "[INFO RSZ-0032] Inserted 0 hold buffers.\n") == "pass"
    assert verdict(paths, "[INFO RSZ-0032] Inserted 4 hold buffers.\n") == "unknown"


def test_a_check_of_a_part_does_not_clear_the_whole():
    assert verdict(EM.format(**FAILED), EM.format(**CLEAN)) == "fail"
    area = DRC.format(**CLEAN).replace("verify_drc", "verify_drc -area 0 0 9 9")
    assert verdict(INNOVUS, DRC.format(**FAILED), "<CMD> ecoRoute\n", area) == "unknown"
    special = OPENS.format(**CLEAN).replace("Connectivity", "Connectivity -type special")
    assert verdict(INNOVUS, OPENS.format(**FAILED), "<CMD> sroute\n", special) == "unknown"


def test_a_corner_that_the_flow_only_warns_about():
    result = report(FIXTURES.parent / "cases/corner-log/flow.log")
    assert result["verdict"] == "fail"
    assert result["violations"] == [{"type": "setup", "rule": "Setup", "scenario": "slow_hot"}]


@pytest.mark.parametrize(
    "lines, check",
    [
        (
            "[23:41:29] WARNING  Hold violations found in the following corners:  x.py:6\n * a",
            "hold",
        ),
        ("[Checker.MaxCap] Max Cap violations found in the following corners: a, b", "design_rule"),
        ("[WARNING]: There are max slew violations in the design at the typical", "design_rule"),
        ("[ERROR]: There are setup violations in the design at the Slowest corner.", "setup"),
        ("12 Magic DRC errors found. - deferred", "drc"),
        ("[10:00:00] ERROR  3 LVS errors found.", "lvs"),
    ],
)
def test_what_openlane_lists_stands(lines, check):
    clear = "No setup violations found\nNo hold violations found\n"
    assert verdict("[INFO]: There are no hold violations in the design.\n", clear) == "pass"
    assert report_text(f"{lines}\n{clear}")["checks"][check]["verdict"] == "fail"


@pytest.mark.parametrize("version, expected", [("1.5.133", "unknown"), ("1.5.227", "pass")])
def test_only_a_newer_netgens_log_shows_swapped_ports(version, expected):
    banner = f"Netgen {version} compiled on Monday\n"
    assert verdict(banner, "Result: Circuits match uniquely.\nLVS Done.\n") == expected


@pytest.mark.parametrize("slack, expected", [("-0.31", "fail"), ("0.31", "pass")])
def test_a_table_of_only_slacks_counts_beside_a_clean_summary(slack, expected):
    table = f"Group      Slack\n{'-' * 44}\nasynchronous  0.02\nclk   {slack}\n\n"
    assert verdict(table, "Endpoint  Delay  Delay  Slack\n-----\nq 1.0 0.5 0.5 (MET)\n") == expected
