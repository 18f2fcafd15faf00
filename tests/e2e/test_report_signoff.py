"""Equivalence checkers, iEDA and LibreLane, and the units and repeats of timing reports."""

import json

import pytest
from reporting import FIXTURES, report, report_text

# Kept apart from the fixtures that the unit tests re-encode byte by byte, which must be ASCII.
SUMMARY = "../librelane_summary.rpt"
RULER = "=" * 75 + "\n"
UNMAPPED = "Unmapped points:\n{}:\nUnmapped points   {}   Total\n{}   1   1\n// Command: compare"


def fixture(name, *edits):
    text = (FIXTURES / name).read_text()
    for old, new in zip(edits[::2], edits[1::2]):
        assert old in text
        text = text.replace(old, new)
    return text


@pytest.mark.parametrize(
    "name, tool, verdict, total, metrics",
    [
        ("formality.log", "formality", "pass", 0, {"equivalent_points": 17}),
        ("formality_failing.rpt", "formality", "fail", 2, {"equivalence_violations": 2}),
        ("conformal.log", "conformal", "fail", 3, {"equivalent_points": 14}),
        ("ista.rpt", "ieda", "fail", 1, {"setup_wns_ns": 0.15, "hold_tns_ns": -0.03}),
        ("idrc.rpt", "ieda", "fail", 7, {"drc_violations": 5, "connectivity_violations": 2}),
        (
            SUMMARY,
            "openlane",
            "fail",
            7,
            {"setup_tns_ns": -1.3, "hold_wns_ns": 0.11},
        ),
        (
            "librelane_violators.rpt",
            "openlane",
            "fail",
            3,
            {"setup_wns_ns": -0.42, "hold_wns_ns": -0.02},
        ),
        ("genus_timing_summary.rpt", "genus", "pass", 0, {"setup_wns_ns": 1.2505}),
        (
            "voltus_instances.rpt",
            "voltus",
            "unknown",
            0,
            {
                "listed_power_w": 8.3e-5,
                "total_power_w": None,
                "worst_instance_power_at": "core/a_very_long_name_of_a_register_bank/count_reg[3]",
            },
        ),
    ],
)
def test_a_report_gives_its_figures(name, tool, verdict, total, metrics):
    result = report(FIXTURES / name)
    assert (result["tool"], result["verdict"], result["violations_total"]) == (tool, verdict, total)
    assert {name: result["metrics"].get(name) for name in metrics} == metrics
    assert "time_unit_assumed" not in result


@pytest.mark.parametrize(
    "edits, verdict",
    [
        (("SUCCEEDED", "FAILED"), "fail"),
        (("SUCCEEDED", "INCONCLUSIVE"), "unknown"),
        ((" 17 Passing", " 0 Passing"), "unknown"),
        ((" 17 Passing", " 2 Aborted compare points\n 17 Passing"), "unknown"),
        (
            (" 17 Passing", " 4 Failing compare points (0 matched, 4 unmatched)\n 17 Passing"),
            "fail",
        ),
        (("Failing (not", "  Don't verify   0 0 0 0 4 0 0 4\nFailing (not"), "unknown"),
        (("Thank you for using Formality (R)!", "fm_shell (verify)> "), "pass"),
        (("Thank you for using Formality (R)!", ""), "unknown"),
    ],
)
def test_formality_passes_only_a_whole_proof(edits, verdict):
    assert report_text(fixture("formality.log", *edits))["verdict"] == verdict


def test_an_empty_list_of_failing_points_is_no_proof():
    listed = fixture("formality_failing.rpt")
    assert report_text(listed)["violations"][0]["object"] == "r:/WORK/counter/irq_reg"
    empty = listed[: listed.index("2 Failing")] + "No failing compare points.\n\n1\n"
    assert report_text(empty)["verdict"] == "unknown"


def compared(row):
    return f"Compared points PO DFF Total\n{row} 0 3 3\n{RULER}"


@pytest.mark.parametrize(
    "rest, verdict",
    [
        (compared("Equivalent"), "pass"),
        (compared("Abort"), "unknown"),
        (compared("Not-compared"), "unknown"),
        (compared("Abort") + compared("Equivalent"), "pass"),
        (compared("Abort") + "// Command: set root module b\n" + compared("Equivalent"), "unknown"),
        (compared("Abort") + "Compare results of merges\n" + compared("Equivalent"), "unknown"),
        (compared("Non-equivalent") + compared("Equivalent"), "fail"),
        (compared("Equivalent") + "6. Compare Results:   INCOMPLETE\n", "unknown"),
        (compared("Equivalent") + "6. Compare Results:   FAIL:NONEQ\n", "fail"),
        (compared("Equivalent") + "2. Incomplete verification:   1\n", "unknown"),
        (compared("Equivalent") + "// Error: Cannot open the library\n", "unknown"),
        (UNMAPPED.format("Golden", "DFF", "Not-mapped") + "\n" + compared("Equivalent"), "unknown"),
        (UNMAPPED.format("Golden", "PO", "Extra") + "\n" + compared("Equivalent"), "unknown"),
        (UNMAPPED.format("Revised", "PO", "Extra") + "\n" + compared("Equivalent"), "pass"),
        (UNMAPPED.format("Golden", "Z", "Not-mapped") + "\n" + compared("Equivalent"), "pass"),
        ("// Command: run_hier_compare h.do\n" + compared("Equivalent"), "unknown"),
        (
            f"// Command: run_hier_compare h.do\n{compared('Non-equivalent')}"
            "Hierarchical compare : Equivalent\n",
            "pass",
        ),
    ],
    ids=range(17),
)
def test_conformal_passes_only_a_whole_proof(rest, verdict):
    log = fixture("conformal.log")
    text = log[: log.index("// Command: compare")] + rest + "// Command: exit\n"
    assert report_text(text)["verdict"] == verdict


def test_clean_reports_of_ieda_and_librelane_pass():
    assert (
        report_text(fixture("ista.rpt", "-0.030", "0.030", "VIOLATED", "MET"))["verdict"] == "pass"
    )
    clean = fixture(SUMMARY, "-0.42", "0.42", "-1.3", "0.0", "│ 5 ", "│ 0 ", "│ 2 ", "│ 0 ")
    assert report_text(clean)["reason"] == "clean: setup, hold, design_rule"
    assert report_text(clean.replace("0.3000", "N/A"))["verdict"] == "unknown"
    rows = ["+------+", "| violation_type | violation_num | prop |", "+------+"]
    rows += ["| Total | 0 | 0.00% |", "+------+"]
    log = "".join(f"[DRC 20250101 10:00:00 a1 Info printTableList] {row}\n" for row in rows)
    assert report_text(log)["verdict"] == "pass"
    assert report_text(log.replace("| 0 |", "| 6 |"))["metrics"]["drc_violations"] == 6


def test_librelanes_checks_are_whole_at_the_heading_of_the_last():
    start = (
        fixture("opensta_timing_met.rpt") + f"{RULER}max slew violation count 0\n{RULER}\n{RULER}"
    )
    whole = f"{start}check_setup -verbose -unconstrained_endpoints -multiple_clock\n{RULER}"
    assert (report_text(start)["verdict"], report_text(whole)["verdict"]) == ("unknown", "pass")
    gap = report_text(whole + "Warning: There is 1 input port missing set_input_delay.\n  a\n")
    assert gap["verdict"] == "unknown" and "constrained" in gap["reason"]


@pytest.mark.parametrize(
    "record, text",
    [
        ("2_1_floorplan.json", '{"run__flow__platform__time_units": "1ps"}'),
        ("2_1_floorplan.log", "report_units\n time 1ps\n capacitance 1fF\n"),
    ],
)
def test_the_other_files_of_a_run_give_its_unit(record, text, tmp_path):
    logs, reports = (tmp_path / top / "asap7/gcd/base" for top in ("logs", "reports"))
    logs.mkdir(parents=True)
    reports.mkdir(parents=True)
    (reports / "6_finish.rpt").write_text("wns max -25.50\n")
    (logs / "6_report.json").write_text('{"finish__timing__setup__ws": -25.5}')
    assert report(reports / "6_finish.rpt")["time_unit_assumed"] == "ns"
    (logs / record).write_text(text)
    for result in report(reports / "6_finish.rpt", logs / "6_report.json"):
        assert (result["metrics"]["setup_wns_ns"], result.get("time_unit_assumed")) == (
            -0.0255,
            None,
        )
    assert report(logs / "6_report.json", "--time-unit", "ns")["metrics"]["setup_wns_ns"] == -25.5


@pytest.mark.parametrize(
    "text, wns",
    [
        ("wns max -25.50\nclk period_min = 335.50 fmax = 2980.63\n", -0.0255),
        ("wns max -25.50\nclk period_min = 335.50 fmax = 2.98\n", -25.5),
        (
            json.dumps({"cts__timing__setup__ws": -25.5, "run__flow__platform__time_units": "1ps"}),
            -0.0255,
        ),
    ],
)
def test_a_unit_that_comes_after_the_times_counts(text, wns):
    result = report_text(text)
    assert (result["metrics"]["setup_wns_ns"], result["violations"][0]["slack"]) == (wns, wns)
    assert "time_unit_assumed" not in result


@pytest.mark.parametrize("name", ["innovus_timing.rpt", "genus_timing.rpt", "primetime_timing.rpt"])
def test_a_path_that_is_printed_again_is_one_path(name):
    once, often = (report_text(fixture(name) * times) for times in (1, 5))
    assert (often["metrics"], often["violations"]) == (once["metrics"], once["violations"])


def test_paths_of_one_report_count_although_their_ends_and_slack_are_the_same():
    first = fixture("innovus_timing.rpt")
    second = first[first.index("Path 1:") :].replace("Path 1:", "Path 2:")
    assert report_text(first + second)["metrics"]["violating_paths"] == 2


def test_all_violators_gives_setup_and_hold_apart():
    tables = "".join(
        f"   {heading} ('clk' group)\n\n   Endpoint      Slack\n   {'-' * 20}\n"
        + "".join(f"   r{i}/D   {slack}  (VIOLATED)\n" for i, slack in enumerate(slacks))
        + "\n"
        for heading, slacks in [("max_delay/setup", [-0.2, -0.1]), ("min_delay/hold", [-0.5, -0.3])]
    )
    stars = "*" * 40
    text = f"{stars}\nReport : constraint\n\t-all_violators\n{stars}\n\n{tables}1\n"
    metrics = report_text(text)["metrics"]
    assert (metrics["setup_wns_ns"], metrics["hold_wns_ns"]) == (-0.2, -0.5)


@pytest.mark.parametrize(
    "line",
    [
        "dc_shell> Error: unknown command 'make' (CMD-005)",
        "pt_shell> pt_shell> Error: Cannot open file. (PARA-001)",
        "innovus 12> **ERROR: (IMPTCM-48): bad option",
        "@genus:root: 3> Error   : An invalid option was specified. [TUI-204]",
        "% Error: no such pin",
    ],
)
def test_an_error_that_follows_a_prompt_counts(line):
    result = report_text(f"{line}\n" + fixture("dc_timing_met.rpt"))
    assert (result["verdict"], result["metrics"]["error_count"]) == ("unknown", 1)


def test_innovus_has_a_second_wording_for_clean_antennas():
    banner = "#  Generated by:      Cadence Innovus 21.18-s099_1\n#  Command: verify_antenna\n"
    assert report_text(banner + "No Ant violations were found\n")["reason"] == "clean: antenna"
