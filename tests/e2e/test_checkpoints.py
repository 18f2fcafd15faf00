"""Checkpoints, branches and trials, for each way that an adapter may make them."""

import random

from harness import alive, descendants, until
from harness.ledger import entries

LIST = {"method": "api_list"}


def adding(label, **more):
    return {"label": label, "calls": [{"method": "api_add", "arguments": {"entry": label, **more}}]}


def test_a_random_walk_through_checkpoints_matches_a_model(ledger_server, ledger):
    rng, state, marks = random.Random(3), [], {}
    for step in range(50):
        choice = rng.random()
        if choice < 0.5:
            ledger(rng.choice(["api_add", "api_add_slowly"]), entry=str(step))
            state = [*state, str(step)]
        elif choice < 0.8 or not marks:
            marks[ledger("api_checkpoint", label=str(step))["checkpoint_id"]] = state
        else:
            mark = rng.choice(list(marks))
            ledger("api_rollback", checkpoint_id=mark)
            state = marks[mark]
        if step == 25:
            ledger_server.kill()
            ledger_server.start()
        assert entries(ledger) == state
    assert [mark["checkpoint_id"] for mark in ledger("api_list_checkpoints")] == list(marks)


def test_a_rollback_that_cannot_be_done_loses_nothing(ledger_server, tmp_path):
    ledger = ledger_server.owner.spawn("ledger_replay", workdir=tmp_path)
    ledger("api_add", entry="a")
    ledger("api_eval", script="close [open once {WRONLY CREAT EXCL}]", replay=True)
    mark = ledger("api_checkpoint")["checkpoint_id"]
    ledger("api_add_unsafely", entry="b")
    assert "not marked safe" in ledger.refusal("api_checkpoint").message
    assert "ended differently" in ledger.refusal("api_rollback", checkpoint_id=mark).message
    assert ledger.refusal("api_rollback", checkpoint_id="ckpt-0").code == "NOT_FOUND"
    assert entries(ledger) == ["a", "b"]


def test_live_checkpoints_and_branches_are_capped(make_server, ledger_path):
    limits = {"HACOO_MAX_LIVE_CHECKPOINTS": 2, "HACOO_MAX_BRANCHES": 1}
    ledger = (
        make_server(HACOO_ADAPTERS_PATH=ledger_path, **limits).start().owner.spawn("ledger_fork")
    )
    marks = []
    for method in ["api_add"] * 4 + ["api_add_unsafely"] * 2:
        ledger(method, entry=str(len(marks)))
        marks.append(ledger("api_checkpoint")["checkpoint_id"])
    until(lambda: sum(map(alive, descendants(ledger.record["pid"]))) == 2)
    assert ledger.refusal("api_checkpoint").code == "QUOTA_EXCEEDED"
    ledger("api_drop_checkpoint", checkpoint_id=marks[-1])
    ledger("api_checkpoint")
    ledger("api_rollback", checkpoint_id=marks[0])
    assert entries(ledger) == ["0"]
    assert ledger.branch().refusal("api_branch").code == "QUOTA_EXCEEDED"


def test_a_branch_goes_its_own_way_and_outlives_its_parent(ledger_server, ledger, tmp_path):
    ledger("api_add", entry="both")
    branch = ledger.branch()
    ledger.start("api_add", entry="parent", until="never")
    branch("api_add", entry="branch")
    pid = ledger.record["pid"]
    ledger("api_release_instance")
    assert not alive(pid)
    ledger_server.kill()
    ledger_server.start()
    assert entries(branch) == ["both", "branch"] and not branch.record["restarted"]
    branch("api_release_instance")
    assert not ledger_server.keepers() and not list((ledger_server.home / "instances").iterdir())


def test_trials_survive_a_hang_and_a_crash_and_leave_no_trace(ledger):
    ledger("api_add", entry="base")
    pid = ledger.record["pid"]
    candidates = [
        adding("a"),
        adding("hangs", until="never"),
        adding("crashes", then="crash"),
        adding("fails", then="fail"),
        adding("b"),
    ]
    trials = ledger("api_try", candidates=candidates, measure=LIST, timeout_sec=2)
    assert trials["baseline"] == {"entries": ["base"]}
    assert [(r["label"], r["data"] or r["error"]["code"]) for r in trials["results"]] == [
        ("a", {"entries": ["base", "a"]}),
        ("hangs", "TIMEOUT"),
        ("crashes", "BACKEND_ERROR"),
        ("fails", "BACKEND_ERROR"),
        ("b", {"entries": ["base", "b"]}),
    ]
    assert entries(ledger) == ["base"] and ledger.record["pid"] == pid
    assert not any(map(alive, descendants(pid)))


def test_trials_are_checked_first_and_can_be_cancelled(ledger, tmp_path):
    for call in {"method": "api_note", "arguments": {"entry": "a"}}, {"method": "api_add"}:
        assert (
            ledger.refusal("api_try", candidates=[{"calls": [call]}], measure=LIST).code
            == "ARGUMENT_ERROR"
        )
    task = ledger.start("api_try", candidates=[adding("a", until="never")] * 5, measure=LIST)
    until((tmp_path / "began").exists)
    assert ledger.rpc("api_task_cancel", task_id=task)["cancelled"]
    assert entries(ledger) == []
