"""Sweeps: each row is what a single run gives, and what points have in common runs once."""

import csv
import json
import random
import shutil
import time
from collections import Counter

import pytest
from harness import ROOT, until
from open_tools import DEMO, DESIGNS

PAIR = {"design_path": str(DESIGNS / "pair.v"), "top": "pair"}
PERIODS = [0.2, 0.3, 0.6, 1]
DIAL = """name: dial
binary: tclsh
script: dial.tcl
checkpoint: fork
version: {args: [--version], pattern: 'dial (\\S+)'}
reusable: true
methods:
  api_turn:
    summary: Add to the total, and wait at the gate if the total is then the one to hold
    effect: state
    params: {by: {type: number, required: true}, gate: {type: string}, hold: {type: number}}
    returns: {total: {type: number}}
  api_save:
    summary: Write the total
    effect: files
    params: {path: {type: string, required: true, file: write}}
"""
DIAL_SCRIPT = """set total 0
proc api_turn {call} {
    dict with call {}
    set ::total [expr {$::total + $by}]
    if {[info exists hold] && $hold == $::total} {
        while {![file exists $gate]} {after 2}
    }
    dict create total $::total
}
proc api_save {call} {
    hacoo::write_text [dict get $call path] $::total
}
"""


@pytest.fixture
def dial_server(make_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("adapters") / "dial"
    folder.mkdir()
    (folder / "adapter.yaml").write_text(DIAL)
    (folder / "dial.tcl").write_text(DIAL_SCRIPT)
    program = folder / "dial"
    tell_version = '[ "$1" = --version ] && exec echo dial 1.0'
    program.write_text(f'#!/bin/sh\n{tell_version}\nexec {shutil.which("tclsh")} "$@"\n')
    program.chmod(0o755)

    def start(**env):
        server = make_server(HACOO_ADAPTERS_PATH=folder.parent, HACOO_DIAL_BIN=program, **env)
        server.start().owner("api_agent_allow", agent="sta", tool="dial")
        return server

    return start


def turn(name, by, **keys):
    args = {"by": by, "gate": "${gate}", "hold": "${hold}"}
    return {"name": name, "call": "api_turn", "args": args, **keys}


def dial_flow(*stages, **group):
    return {
        "params": {"a": 0, "b": 0, "gate": None, "hold": None},
        "instances": {"dial": {"tool": "dial"}},
        "stage": [
            {"name": "all", "agent": "sta", "instance": "dial", "stage": list(stages), **group}
        ],
        "metrics": {"total": "${last.total}"},
    }


def sweep(server, definition, folder, over, async_=False, **more):
    arguments = {"template": "trial", "definition": definition, "workdir": str(folder)}
    response = server.owner.request(
        "api_flow_sweep", {**arguments, "over": over, **more}, async_=async_
    )
    assert response["status"] == "ok", response
    return response["data"]


def tasks_by_stage(server, table):
    """How many different tasks have done each stage's work."""
    manifests = [server.owner("api_flow_status", run_id=row["run_id"]) for row in table["rows"]]
    stages = [stage for manifest in manifests for stage in manifest["stages"]]
    pairs = {(stage["key"], stage["task_id"]) for stage in stages if "task_id" in stage}
    return Counter(key for key, _ in pairs)


def test_a_period_sweep_gives_what_single_runs_give_and_loads_once(shared_server):
    owner = shared_server.owner
    over = {"clock_period_ns": PERIODS}
    table = owner(
        "api_flow_sweep", template="sta_only", params=PAIR, over=over, best="clock_period_ns"
    )
    for period, row in zip(PERIODS, table["rows"], strict=True):
        params = {**PAIR, "clock_period_ns": period}
        alone = owner("api_flow_start", template="sta_only", params=params)
        assert row["params"] == {"clock_period_ns": period}
        assert all(row[key] == alone[key] for key in ("verdict", "metrics", "not_covered"))
    assert [row["verdict"] for row in table["rows"]] == ["fail", "fail", "pass", "pass"]
    assert (table["best"], table["best_by"]) == (table["rows"][2], "min:clock_period_ns")
    assert table["unbeaten"] == [row["run_id"] for row in table["rows"][2:]]
    tasks = tasks_by_stage(shared_server, table)
    assert (tasks["read_liberty"], tasks["load_design"], tasks["constrain"]) == (1, 1, 4)
    assert owner("api_list_instances") == []


def test_points_synthesize_once_for_each_effort_and_keep_their_own_files(shared_server, tmp_path):
    params = {"design_path": str(DEMO / "pulse_meter.v"), "top": "pulse_meter"}
    over = {"effort": ["low", "medium"], "activity_scope": ["a", "b"]}
    table = shared_server.owner(
        "api_flow_sweep",
        template="rtl_timing",
        params={**params, "clock_period_ns": 5},
        over=over,
        workdir=str(tmp_path),
    )
    assert [row["verdict"] for row in table["rows"]] == ["pass"] * 4
    tasks = tasks_by_stage(shared_server, table)
    assert (tasks["load_rtl"], tasks["synthesize"], tasks["write_netlist"]) == (1, 2, 4)
    assert len(list(tmp_path.glob("point-*/synthesized.v"))) == 4


def test_the_command_finds_the_shortest_period_and_writes_csv(shared_server):
    over = {"clock_period_ns": {"from": 0.1, "to": 0.8, "step": 0.1, "find": "lowest"}}
    words = ["flow", "sweep", "sta_only", "--params", json.dumps(PAIR), "--over", json.dumps(over)]
    done = shared_server.cli(*words, "--csv")
    rows = list(csv.DictReader(done.stdout.splitlines()))
    verdicts = {float(row["clock_period_ns"]): row["verdict"] for row in rows}
    (best,) = (float(row["clock_period_ns"]) for row in rows if row["rank"] == "best")
    assert done.returncode == 0 and len(rows) < 8
    assert (verdicts[best], verdicts[round(best - 0.1, 1)]) == ("pass", "fail")

    done = shared_server.cli(*words[:-1], '{"clock_period_ns": [0.1]}')
    assert done.returncode == 1 and "1 of 1 points ran, 0 passed" in done.stdout


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ({"over": {"period": [1]}}, "period"),
        ({"over": {"clock_period_ns": [1, "fast"]}}, "clock_period_ns"),
        ({"over": {"clock_period_ns": []}}, "clock_period_ns"),
        ({"over": {}}, "names no parameter"),
        ({"over": {"clock_period_ns": {"from": 1, "to": 2}}}, "step or count"),
        ({"over": {"clock_period_ns": {"from": 1, "to": 2, "step": 0}}}, "larger step"),
        ({"over": {"clock_period_ns": {"from": 1, "to": 2, "count": 257}}}, "more than 256 points"),
        ({"over": {"clock_period_ns": [1]}, "best": "speed"}, "(wns, tns,"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(shared_server, more, said):
    owner = shared_server.user("refused", roots=[ROOT])
    assert said in owner.refusal("api_flow_sweep", template="sta_only", params=PAIR, **more).message
    assert owner("api_flow_list") == []


@pytest.mark.parametrize("seed", range(3))
def test_no_point_sees_the_calls_of_another(dial_server, tmp_path, seed):
    """Conditions make points part ways where no argument shows it."""
    chance = random.Random(seed)
    over = {"a": [1, 2], "b": [10, 20, 30]}
    steps = [
        (chance.choice([100, 1000, "a", "b"]), chance.choice([None, None, "a == 1", "b != 20"]))
        for _ in range(5)
    ]
    stages = [
        {
            "name": f"group{i}",
            "stage": [turn(f"turn{i}", f"${{{by}}}")],
            **({"when": when} if when else {}),
        }
        for i, (by, when) in enumerate(steps)
    ]
    save = {"name": "save", "call": "api_save", "args": {"path": "total"}}
    server = dial_server(HACOO_MAX_INSTANCES_PER_USER=[8, 3, 1][seed])
    table = sweep(server, dial_flow(*stages, turn("last", 0), save), tmp_path, over, parallel=3)
    assert len(table["rows"]) == 6
    for number, row in enumerate(table["rows"], 1):
        point = row["params"]
        total = sum(point.get(by, by) for by, when in steps if not when or eval(when, dict(point)))
        assert row["metrics"] == {"total": total}, row
        assert float((tmp_path / f"point-{number}/total").read_text()) == total
    assert server.owner("api_list_instances") == []


def test_points_that_start_together_run_a_reusable_stage_once(dial_server, tmp_path):
    server, gate = dial_server(), tmp_path / "go"
    definition = dial_flow(turn("last", 7), reuse=True)
    params = {"gate": str(gate), "hold": 7}
    definition["instances"]["dial"]["inputs"] = [str(tmp_path)]
    handle = sweep(server, definition, tmp_path, {"a": [1, 2, 3]}, True, params=params, parallel=3)
    until(lambda: len(server.owner("api_flow_list")) == 4)
    gate.touch()
    table = server.owner.finish(handle["task_id"])["result"]["data"]
    assert [row["metrics"] for row in table["rows"]] == [{"total": 7}] * 3
    assert tasks_by_stage(server, table)["last"] == 1


def start_and_hold_the_second(server, folder):
    definition = dial_flow(turn("first", 100), turn("last", "${a}", require="last.total > 0"))
    params = {"gate": str(folder / "go"), "hold": 102}
    handle = sweep(server, definition, folder, {"a": [1, 2, 3]}, True, params=params, parallel=1)

    def is_held():
        row = server.owner("api_flow_status", run_id=handle["run_id"])["rows"][1]
        stages = row["run_id"] and server.owner("api_flow_status", run_id=row["run_id"])["stages"]
        return stages and "instance_id" in stages[-1]

    until(is_held)
    return handle


def test_a_sweep_survives_a_killed_server(dial_server, tmp_path):
    server = dial_server()
    handle = start_and_hold_the_second(server, tmp_path)
    server.kill()
    server.start()
    (tmp_path / "go").touch()
    table = server.owner.finish(handle["task_id"])["result"]["data"]
    assert [row["metrics"]["total"] for row in table["rows"]] == [101, 102, 103]
    assert tasks_by_stage(server, table) == {"first": 1, "last": 3}
    assert (len(server.owner("api_flow_list")), server.owner("api_list_instances")) == (4, [])


def test_a_cancel_keeps_the_finished_points(dial_server, tmp_path):
    server = dial_server()
    handle = start_and_hold_the_second(server, tmp_path)
    table = server.owner("api_flow_cancel", run_id=handle["run_id"])
    assert [row["status"] for row in table["rows"]] == ["success", "cancelled", "not_run"]
    assert (table["status"], table["best"]["params"]) == ("cancelled", {"a": 1})
    assert server.owner("api_list_instances") == []


def test_a_point_that_is_far_behind_is_stopped_and_has_not_failed(dial_server, tmp_path):
    """The late stage takes the leader longer than all before it, and would never end at 200."""
    server, gate = dial_server(), tmp_path / "go"
    late = turn("last", 0, require="last.total < 150")
    late["args"].update(hold="${a}", gate="${(a == 200 and 'never') or gate}")
    definition = dial_flow({"name": "early", "call": "api_turn", "args": {"by": "${a}"}}, late)
    definition["instances"]["dial"]["inputs"] = [str(tmp_path)]
    more = {"params": {"gate": str(gate)}, "parallel": 1, "best": "total"}
    handle = sweep(server, definition, tmp_path, {"a": [100, 200, 110]}, True, **more)

    def has_waited_long_enough():
        run_id = server.owner("api_flow_status", run_id=handle["run_id"])["rows"][0]["run_id"]
        run = run_id and server.owner("api_flow_status", run_id=run_id)
        ended = run and run["stages"] and run["stages"][0].get("finished_at")
        return ended and time.time() - ended > max(1, ended - run["started_at"])

    until(has_waited_long_enough)
    gate.touch()
    leader, behind, near = server.owner.finish(handle["task_id"])["result"]["data"]["rows"]
    assert (leader["verdict"], near["verdict"]) == ("pass", "pass")
    assert (behind["status"], behind["verdict"]) == ("stopped", "unknown")
    figures = {"stage": "early", "metric": "total", "value": 200, "best_value": 100}
    assert behind["stopped_by"] == {**figures, "best_run_id": leader["run_id"]}


def test_a_flow_that_the_quota_cannot_hold_is_refused_at_its_start(dial_server, tmp_path):
    server = dial_server(HACOO_MAX_INSTANCES_PER_USER=2)
    definition = dial_flow(turn("first", 1), turn("last", 1, instance="other", when="a == 1"))
    definition["instances"]["other"] = {"tool": "dial"}
    server.owner.spawn("dial")

    def run(a):
        arguments = {"template": "trial", "definition": definition, "params": {"a": a}}
        return server.owner("api_flow_start", **arguments)

    refused = run(1)
    assert (refused["error_code"], refused["stages"]) == ("QUOTA_EXCEEDED", [])
    assert "needs 2 instances at once, and your quota leaves 1" in refused["error"]
    assert run(0)["status"] == "success"
