"""The flow language and the runner's life, on a Tcl shell."""

import json
import os
import random
import shutil
import signal
from pathlib import Path

import pytest
from harness import ROOT, descendants, until


def tcl(name, script, **keys):
    stage = {"name": name, "agent": "sta", "instance": "shell", "call": "api_eval"}
    return {**stage, "args": {"script": script}, **keys}


def flow(*stages, **keys):
    return {"instances": {"shell": {"tool": "tclsh"}}, "stage": list(stages), **keys}


def arguments(definition, workdir, params=None):
    return {
        "template": "trial",
        "definition": definition,
        "workdir": str(workdir),
        "params": params,
    }


def by_key(manifest):
    return {stage["key"]: stage for stage in manifest["stages"]}


def prepare(server):
    server.owner("api_agent_allow", agent="sta", tool="tclsh")
    return server.owner


@pytest.fixture
def run(shared_server, tmp_path):
    owner = prepare(shared_server)

    def start(definition, **params):
        manifest = owner("api_flow_start", **arguments(definition, tmp_path, params))
        assert owner("api_list_instances") == []
        return owner("api_flow_status", run_id=manifest["run_id"], results=True)

    return start


def test_stages_share_an_instance_until_one_asks_for_a_fresh_one(run):
    stages = by_key(
        run(
            flow(
                tcl("define", "set x 7"),
                tcl("shared", "info exists x"),
                tcl("afresh", "info exists x", fresh=True),
            )
        )
    )
    assert [stages[key]["result"]["result"] for key in ("shared", "afresh")] == ["1", "0"]


def test_references_keep_their_types_and_are_not_expanded_twice(run):
    note = {"agent": "sta", "stage": "s", "action": "a", "rationale": "r"}
    wanted = {"n": "${n * 2}", "all": "${list}", "last": "${list[-1]}", "text": "$${n} ${text}"}
    stage = {"name": "note", "agent": "sta", "call": "api_decision_record"}
    definition = flow({**stage, "args": {**note, "params": wanted}})
    definition["params"] = {"n": 1.25, "list": [1, "b"], "text": ""}
    result = run(definition, text="${n}")["stages"][0]["result"]
    assert result["params"] == {"n": 2.5, "all": [1, "b"], "last": "b", "text": "${n} ${n}"}


@pytest.mark.parametrize(
    ("require", "verdict"),
    [
        ("one.result == '1'", "pass"),
        ("one.result in ['2', '3']", "fail"),
        ("one.missing < 1", "unknown"),
        ("not (one.missing < 1)", "unknown"),
        ("not one.missing", "unknown"),
        ("one.missing != 'error'", "unknown"),
        ("not false and one.result != null and 1 + 2 * 3 == 7", "pass"),
    ],
)
def test_a_requirement_gives_the_verdict(run, require, verdict):
    manifest = run(flow(tcl("one", "expr 1", require=require), tcl("two", "", require="true")))
    assert (manifest["status"], manifest["verdict"]) == ("success", verdict)


def test_a_stage_that_is_left_out_has_not_passed(run):
    manifest = run(flow(tcl("check", "", when="wanted", require="true"), params={"wanted": False}))
    assert (manifest["stages"][0]["status"], manifest["stages"][0]["verdict"]) == ("not_run", None)
    assert (manifest["verdict"], manifest["not_run"]) == ("unknown", ["check"])


@pytest.mark.parametrize(("bound", "rounds", "verdict"), [(5, 3, "pass"), (2, 2, "fail")])
def test_a_loop_ends_at_its_condition_or_fails_at_its_bound(run, bound, rounds, verdict):
    done = "count.result == '3'"
    loop = {"name": "again", "loop": {"until": done, "max": "${bound}"}}
    loop["stage"] = [tcl("count", "incr n", require=done)]
    manifest = run(flow(loop, params={"bound": 0}), bound=bound)
    assert (by_key(manifest)["again"]["metrics"]["rounds"], manifest["verdict"]) == (
        rounds,
        verdict,
    )


def test_every_item_counts_for_the_verdict(run):
    each = tcl("each", "expr ${item}", for_each="[1, 2]", require="each.result == '2'")
    manifest = run(flow(each))
    assert [stage["verdict"] for stage in manifest["stages"]] == ["fail", "pass"]
    assert manifest["verdict"] == "fail"


def test_branches_run_at_once_and_one_failure_spares_the_others(run):
    meet = "close [open {} w]; while {{![file exists {}]}} {{after 2}}"
    branches = [
        tcl("left", meet.format("a", "b") + "; error broken"),
        tcl("right", meet.format("b", "a"), instance="other", require="true"),
    ]
    definition = flow({"name": "both", "parallel": branches}, tcl("later", ""))
    definition["instances"]["other"] = {"tool": "${tool}"}
    manifest = run({**definition, "params": {"tool": "tclsh"}})
    assert {key: stage["status"] for key, stage in by_key(manifest).items()} == {
        "left": "failed",
        "right": "ok",
    }
    assert (manifest["status"], manifest["verdict"]) == ("failed", "unknown")
    assert "broken" in manifest["error"]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("    cal: api_eval", "Did you mean 'call'"),
        ("    call: api_evel", "Did you mean 'api_eval'"),
        ("    call: ${frist.result}", "Did you mean 'first'"),
        ("    when: first.result ==", "expected a value"),
    ],
)
def test_a_mistake_names_its_line_before_anything_runs(shared_server, tmp_path, line, said):
    first = json.dumps(tcl("first", ""))
    (tmp_path / "my flow.yaml").write_text(
        f"instances: {{shell: {{tool: tclsh}}}}\nstage:\n  - {first}\n"
        f"  - name: second\n    agent: sta\n    instance: shell\n{line}\n"
    )
    done = shared_server.cli("flow", "run", "my flow.yaml", "--json", cwd=tmp_path)
    manifest = json.loads(done.stdout)
    assert (done.returncode, manifest["status"], manifest["stages"]) == (1, "failed", [])
    assert "my flow.yaml:7: " in manifest["error"]
    assert said.replace("'", "") in manifest["error"].replace("'", "")


def test_a_disabled_agent_fails_the_run_at_once_unless_its_stage_is_left_out(server, tmp_path):
    owner = prepare(server)
    owner("api_agent_disable", agent="pv")
    definition = flow(tcl("first", ""), tcl("second", "", agent="pv", when="pv"), params={"pv": 1})
    manifest = owner("api_flow_start", **arguments(definition, tmp_path))
    assert (manifest["error_code"], manifest["stages"]) == ("AGENT_DISABLED", [])
    assert json.loads((server.home / f"runs/{manifest['run_id']}.json").read_text()) == manifest
    spared = owner("api_flow_start", **arguments(definition, tmp_path, {"pv": 0}))
    assert spared["status"] == "success"
    assert [r["run_id"] for r in owner("api_flow_list")] == [spared["run_id"], manifest["run_id"]]


def test_a_flow_can_do_no_more_than_its_starter(shared_server, tmp_path):
    prepare(shared_server)
    ann = shared_server.user("ann")
    manifest = ann("api_flow_start", template="t", definition=flow(tcl("script", "")))
    assert manifest["error_code"] == "UNAUTHORIZED"
    assert len(ann("api_token_list")) == 1
    (tmp_path / "top.v").touch()
    params = {"design_path": str(tmp_path / "top.v"), "top": "top", "clock_period_ns": 1}
    assert ann.refusal("api_flow_start", template="sta_only", params=params).code == "DENIED"
    assert ann.refusal("api_flow_start", template=str(tmp_path / "top.v")).code == "DENIED"
    bob = shared_server.user("bob")
    for method in ("api_flow_status", "api_flow_cancel"):
        assert bob.refusal(method, run_id=manifest["run_id"]).code == "UNAUTHORIZED"
    assert bob("api_flow_list") == []


def start_and_hold(server, folder):
    """Starts a flow that notes each call in a file, and waits until its second call is at work."""
    note = "set f [open calls a]; puts $f {}; close $f"
    hold = note.format("second") + "; while {![file exists go]} {after 2}"
    third = tcl("third", note.format("third"), require="first.result == '1'")
    definition = flow(tcl("first", note.format("first") + "; incr n"), tcl("second", hold), third)
    response = prepare(server).request("api_flow_start", arguments(definition, folder), async_=True)
    until(lambda: (folder / "calls").exists() and "second" in (folder / "calls").read_text())
    return response["data"]


def runner_of(server):
    commands = {p: Path(f"/proc/{p}/cmdline").read_bytes() for p in descendants(server.process.pid)}
    (pid,) = (pid for pid, command in commands.items() if b"\0runner\0" in command)
    assert b"hacoo_" not in commands[pid] + Path(f"/proc/{pid}/environ").read_bytes()
    return pid


@pytest.mark.parametrize("victim", ["runner", "server", "restart"])
def test_a_killed_run_resumes_and_no_call_runs_twice(server, tmp_path, victim):
    handle = start_and_hold(server, tmp_path)
    if victim == "runner":
        os.kill(runner_of(server), signal.SIGKILL)
    else:
        server.process.send_signal(signal.SIGKILL if victim == "server" else signal.SIGTERM)
        server.process.communicate()
        server.start()
    (tmp_path / "go").touch()
    manifest = server.owner.finish(handle["task_id"])["result"]["data"]
    assert (manifest["run_id"], manifest["verdict"]) == (handle["run_id"], "pass")
    assert (tmp_path / "calls").read_text().split() == ["first", "second", "third"]
    trace = server.owner("api_flow_trace", run_id=handle["run_id"])
    assert [(d["stage"], d["status"]) for d in trace["decisions"]] == [
        (stage["key"], stage["status"]) for stage in trace["run"]["stages"]
    ]
    requests = [stage["request_id"] for stage in manifest["stages"]]
    assert [decision["params"]["request_id"] for decision in trace["decisions"]] == requests
    assert set(requests) <= {line.get("request_id") for line in trace["audit"]}
    assert server.owner("api_list_instances") == []
    assert len(server.owner("api_token_list")) == 1


def test_cancel_stops_the_call_and_ends_the_instances(server, tmp_path):
    handle = start_and_hold(server, tmp_path)
    manifest = server.owner("api_flow_cancel", run_id=handle["run_id"])
    assert (manifest["status"], manifest["verdict"]) == ("cancelled", "unknown")
    assert [stage["status"] for stage in manifest["stages"]] == ["ok", "cancelled"]
    assert server.owner.finish(handle["task_id"])["status"] == "cancelled"
    assert server.owner("api_list_instances") == []


def random_expression(rng, depth):
    if not depth:
        return rng.choice(["n", "2", "7", "0.5", "-3"])
    left, right = (random_expression(rng, rng.randrange(depth)) for _ in "lr")
    return rng.choice(["{} {} {}", "({} {} {})"]).format(left, rng.choice("+-*"), right)


def test_expressions_agree_with_python(run):
    rng = random.Random(7)
    sums = [random_expression(rng, 4) for _ in range(400)]
    signs = ["<", "<=", "==", "!=", ">", ">=", "and", "or"]
    texts = [f"{a} {rng.choice(signs)} {b}" for a, b in zip(sums[::2], sums[1::2])] + sums
    ping = {"name": "ping", "agent": "sta", "call": "api_ping"}
    manifest = run(flow(ping, params={"n": 3}, metrics={text: f"${{{text}}}" for text in texts}))
    assert manifest["metrics"] == {text: eval(text, {"n": 3}) for text in texts}
    assert (manifest["verdict"], manifest["judged"]) == ("unknown", False)


def test_a_checker_among_calls_is_refused_rather_than_ignored(run):
    manifest = run(flow(tcl("one", "", require="true", checker=[{"clss": "HumanChecker"}])))
    assert (manifest["stages"], "would not be checked" in manifest["error"]) == ([], True)


@pytest.mark.parametrize(
    "doubtful",
    [
        {"for_each": "one.resutl"},
        {"for_each": "[]"},
        {"for_each": "absent"},
        {"when": "one.resutl"},
        {"when": "one.resutl == '1'"},
        {"when": "one.resutl != null"},
        {"when": "one.result.wns < 0"},
        {"loop": {"until": "one.resutl != 'fail'", "max": 3}},
    ],
    ids=json.dumps,
)
def test_a_check_that_is_dropped_in_doubt_costs_the_pass(run, doubtful):
    check = {"name": "check", **doubtful, "stage": [tcl("inner", "", require="false")]}
    one = tcl("one", "expr 1", require="true")
    manifest = run(flow(one, check, params={"absent": None}))
    assert (manifest["verdict"], manifest["not_run"]) == ("unknown", ["inner"])
    assert "not checked" in by_key(manifest)["check"]["result_text"]
    for harmless in {"judge": False}, {"stage": [tcl("inner", "")]}:
        assert run(flow(one, {**check, **harmless}, params={"absent": None}))["verdict"] == "pass"


@pytest.mark.parametrize("when", ["absent", "one.result == '2'", "absent and absent.member"])
def test_a_check_that_is_plainly_left_out_is_named_beside_the_pass(run, when):
    stages = tcl("one", "expr 1", require="true"), tcl("check", "", when=when, require="false")
    manifest = run(flow(*stages, params={"absent": None}))
    assert (manifest["verdict"], manifest["not_run"]) == ("pass", ["check"])


def test_no_alternative_stands_in_for_a_check_that_a_misspelling_rules_out(run):
    choices = [{"when": "one.resutl", "require": "false"}, {"judge": False}]
    manifest = run(flow(tcl("one", "", require="true"), tcl("check", "", choose=choices)))
    assert (manifest["verdict"], manifest["not_run"]) == ("unknown", ["check"])


@pytest.mark.parametrize("kept", ["require: 1 == 2", "desc: It judges by its result"])
def test_the_case_of_a_null_for_each(shared_server, tmp_path, kept):
    shutil.copytree(ROOT / "tests/fixtures/cases/null-for-each", tmp_path, dirs_exist_ok=True)
    template = tmp_path / "flow.yaml"
    template.write_text(template.read_text().replace("require: 1 == 2", kept))
    done = shared_server.cli("flow", "run", "flow.yaml", "--workdir", ".", cwd=tmp_path)
    assert done.returncode == 1 and "verdict unknown; not run: each_corner" in done.stdout


def test_a_map_gives_its_members_and_its_values(run):
    each = tcl("each", "list ${item.key} ${item.value}", for_each="files")
    params = {"files": {"default": {"a": 1, "b": [2, 3]}}}
    manifest = run(flow(each, params=params, metrics={"values": "${files.*}"}))
    assert [stage["result"]["result"] for stage in manifest["stages"]] == ["a 1", "b 2", "b 3"]
    assert manifest["metrics"] == {"values": [1, [2, 3]]}


def test_a_site_shares_a_step_among_flows(make_server, tmp_path):
    steps = {
        "add": {
            "takes": {"as": "sum", "more": "1"},
            "params": {"start": 40},
            "stage": [tcl("$(as)", "expr ${start} + $(more)")],
        },
        "circle": {"stage": [{"name": "again", "use": "circle"}]},
    }
    (tmp_path / "steps").mkdir()
    for name, step in steps.items():
        (tmp_path / f"steps/{name}.yaml").write_text(json.dumps(step))
    owner = prepare(make_server(HACOO_WORKFLOWS_PATH=tmp_path).start())
    second = {"name": "b", "use": "add", "with": {"as": "other", "more": "2"}}
    metrics = {"both": "${[sum.result, other.result]}"}
    definition = flow({"name": "a", "use": "add"}, second, metrics=metrics)
    manifest = owner("api_flow_start", **arguments(definition, tmp_path, {"start": 5}))
    assert manifest["metrics"] == {"both": ["6", "7"]}
    for wrong, said in [
        ({"use": "ad"}, "Did you mean add"),
        ({"use": "add", "with": {"mroe": "2"}}, "takes no 'mroe'"),
        ({"use": "add", "with": {"more": "2" * 1001}}, "at most 1000 bytes"),
        ({"use": "circle"}, "no step uses itself"),
    ]:
        wish = arguments(flow({"name": "a", **wrong}), tmp_path)
        assert said in owner.refusal("api_flow_start", **wish).message
