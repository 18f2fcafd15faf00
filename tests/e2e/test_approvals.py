"""Who may approve, and what an approval is bound to."""

import hashlib

import pytest


def ask(rpc, subject, content):
    return rpc("api_approval_request", kind="k", subject=subject, title="T", shown={"c": content})


def answer(approval):
    return {"approval_id": approval["approval_id"], "hash": approval["hash"], "approve": True}


def test_a_decision_answers_only_for_what_was_shown(shared_server):
    owner = shared_server.owner
    first, second = ask(owner, "shown", 1), ask(owner, "shown", 2)
    assert "void" in owner.refusal("api_approval_decide", **answer(first)).message
    mixed = {**answer(second), "hash": first["hash"]}
    assert "hash" in owner.refusal("api_approval_decide", **mixed).message
    assert owner("api_approval_decide", **answer(second))["decided_by"] == "owner"
    assert [ask(owner, "shown", n)["status"] for n in (1, 2)] == ["pending", "approved"]


def test_no_agent_flow_or_stranger_can_approve(shared_server, tmp_path):
    owner = shared_server.owner
    approval = ask(owner, "who", 1)
    wish = answer(approval)
    bound = shared_server.user("owner", "admin", agent="sta")
    assert bound.refusal("api_approval_decide", **wish).code == "AGENT_FORBIDDEN"
    mcp = shared_server.mcp(tmp_path)
    assert "only a person" in mcp.refusal(
        "hacoo_call", method="api_approval_decide", arguments=wish
    )
    stage = {"name": "yes", "agent": "flow", "call": "api_approval_decide", "args": wish}
    run = owner("api_flow_start", template="t", definition={"stage": [stage]})
    assert run["error_code"] == "AGENT_FORBIDDEN"
    stranger = shared_server.user("eve")
    assert stranger.refusal("api_approval_decide", **wish).code == "UNAUTHORIZED"
    assert stranger("api_approval_list") == []
    assert ask(owner, "who", 1)["status"] == "pending"


def ask_about_files(rpc, folder):
    files = {}
    for number, size in enumerate([10] * 6 + [9 << 20]):
        (folder / f"{number}.v").write_bytes(content := b"x" * size)
        files[f"{number}.v"] = hashlib.sha256(content).hexdigest()
    shown = {"workspace": str(folder), "files": files}
    return rpc("api_approval_request", kind="k", subject=str(folder), title="T", shown=shown)


@pytest.mark.parametrize("name", ["0.v", "6.v"])
def test_every_file_is_checked_at_the_moment_of_the_decision(shared_server, tmp_path, name):
    owner, file = shared_server.owner, tmp_path / name
    approval = ask_about_files(owner, tmp_path)
    content = file.read_bytes()
    file.write_bytes(content[:-1] + b"y")
    assert f"{name} has changed" in shared_server.cli("approve", approval["approval_id"]).stderr
    file.unlink()
    assert name in owner.refusal("api_approval_decide", **answer(approval)).message
    file.write_bytes(content)
    assert owner("api_approval_decide", **answer(approval))["status"] == "approved"


def test_who_may_not_read_the_files_can_only_reject(shared_server, tmp_path):
    (tmp_path / "other").mkdir()
    approval = ask_about_files(shared_server.owner, tmp_path)
    admin = shared_server.user("root", "admin", roots=[str(tmp_path / "other")])
    assert "cannot read" in admin.refusal("api_approval_decide", **answer(approval)).message
    rejected = admin("api_approval_decide", **{**answer(approval), "approve": False})
    assert rejected["status"] == "rejected"


def test_a_decision_is_made_once(shared_server):
    approval = ask(shared_server.owner, "once", 1)
    shared_server.cli("approve", approval["approval_id"], "--reject", "-m", "太慢")
    late = shared_server.owner.refusal("api_approval_decide", **answer(approval))
    assert "owner has already rejected" in late.message
    shown = shared_server.cli("approve", approval["approval_id"], "--show").stdout
    assert "rejected\ndecided by owner: 太慢" in shown


def test_the_oldest_of_many_is_listed(server):
    oldest, *_ = [ask(server.owner, str(number), 1) for number in range(60)]
    assert oldest["approval_id"] in server.cli("approve").stdout
