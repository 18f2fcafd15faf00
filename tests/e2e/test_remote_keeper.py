"""A keeper that cannot see the server's home loses nothing, whatever becomes of its link."""

import hashlib
import random
from pathlib import Path

import pytest
from bridging import await_output, decoded, run, start, with_shell
from clustering import clusters
from harness import until
from harness.ledger import entries


@pytest.fixture
def make_cluster(make_server, tmp_path):
    with clusters(make_server, tmp_path) as make:
        yield make


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


def log_of(server, task_id):
    return (server.home / f"logs/tasks/{task_id}.log").read_bytes()


def test_a_log_and_large_outputs_arrive_once_over_a_link_that_keeps_breaking(make_cluster):
    cluster = make_cluster(HACOO_MAX_JOB_OUTPUT_MB=0.01)
    chance = random.Random(2)
    cluster.link.break_after = lambda: chance.choice([150, 400, 700_000, 800_000, 1_500_000])
    text = "seq 300000; seq 250000 >big; : >empty; cp in small"
    task = start(with_shell(cluster.server), text, {"in": "芯片"}, place="slurm")
    job = cluster.owner.finish(task)["result"]["data"]

    assert cluster.link.dials > 2
    numbers = [b"%d\n" % n for n in range(1, 300001)]
    assert log_of(cluster.server, task) == b"".join(numbers)
    assert job["result"]["raw_log"] == str(cluster.server.home / f"logs/tasks/{task}.log")
    assert decoded(job) == {"small": "芯片".encode(), "empty": b""}
    (big,) = job["left_out"]
    assert Path(big["kept_as"]).parent == cluster.server.home / "work/owner"
    assert Path(big["kept_as"]).read_bytes() == b"".join(numbers[:250000])
    until(lambda: cluster.jobs("COMPLETED") or cluster.jobs("CANCELLED"))
    until(lambda: not [*cluster.folder.glob("tmp.*"), *cluster.folder.glob("*.log")])


def test_an_output_over_the_limit_is_not_called_kept(make_cluster):
    cluster = make_cluster(HACOO_MAX_JOB_OUTPUT_MB=0.01, HACOO_MAX_TRANSFER_GB=0.0001)
    (big,) = run(with_shell(cluster.server), "seq 99999 >big", place="slurm")["left_out"]
    assert "kept_as" not in big
    assert "max_transfer_gb" in big["reason"]


def test_both_ends_notice_a_silent_cut_and_the_call_runs_once(make_cluster, ledger_path, work):
    cluster = make_cluster(HACOO_ADAPTERS_PATH=ledger_path, HACOO_HEARTBEAT_INTERVAL_S=0.05)
    ledger = cluster.owner.spawn("ledger_fork", workdir=work, place="slurm")
    task = ledger.start("api_add", entry="once", until="go")
    await_output(cluster.owner, task, "waiting for go")

    dials = cluster.link.dials
    cluster.link.cut_silently()
    (work / "go").touch()
    until(lambda: ledger.record["state"] == "unreachable")
    until(lambda: cluster.link.dials > dials)
    cluster.link.down = False
    assert cluster.owner.finish(task)["result"]["data"] == {"count": 1}
    assert log_of(cluster.server, task) == b"waiting for go\n"

    branch = ledger.branch()
    branch("api_add", entry="aside")
    cluster.server.kill()
    cluster.start()
    ledger("api_release_instance")
    assert entries(branch) == ["once", "aside"]
    assert not branch.record["restarted"]
    branch("api_release_instance")
    until(lambda: cluster.jobs("COMPLETED"))


def test_a_job_that_is_cut_off_can_still_be_cancelled(make_cluster):
    cluster = make_cluster(HACOO_HEARTBEAT_INTERVAL_S=0.05)
    task = start(with_shell(cluster.server), "echo began; sleep 600", place="slurm")
    await_output(cluster.owner, task, "began")
    cluster.link.cut_silently()
    cluster.owner("api_task_cancel", task_id=task)
    assert cluster.owner.finish(task)["error_code"] == "CANCELLED"
    until(lambda: cluster.jobs("CANCELLED"))


def test_a_keeper_out_of_patience_ends_its_tool_but_keeps_its_last_words(
    make_cluster, ledger_path, work
):
    cluster = make_cluster(HACOO_ADAPTERS_PATH=ledger_path, HACOO_IDLE_TIMEOUT_S=1.5)
    ledger = cluster.owner.spawn("ledger_replay", workdir=work, place="slurm")
    pid = ledger.spawned["pid"]
    task = ledger.start("api_add", entry="last", until="go")
    until((work / "began").exists)
    cluster.server.kill()
    (work / "go").touch()
    until(lambda: not Path(f"/proc/{pid}").exists())

    cluster.server.env["HACOO_IDLE_TIMEOUT_S"] = "600"
    cluster.start()
    assert cluster.owner.finish(task)["result"]["data"] == {"count": 1}
    assert log_of(cluster.server, task) == b"waiting for go\n"
    assert entries(ledger) == ["last"]


def test_a_saved_state_outlives_its_node(make_cluster, ledger_path, work):
    cluster = make_cluster(HACOO_ADAPTERS_PATH=ledger_path)
    ledger = cluster.owner.spawn("ledger_save", workdir=work, place="slurm")
    large = "".join(hashlib.sha256(b"%d" % n).hexdigest() for n in range(10000))
    ledger("api_add_unsafely", entry=large)
    first = ledger("api_checkpoint")["checkpoint_id"]
    ledger("api_add_unsafely", entry="second")
    ledger("api_checkpoint")
    ledger("api_add", entry="replayed")

    cluster.end("NODE_FAIL")
    until(lambda: ledger.record["state"] == "node_failure")
    assert not list(cluster.folder.glob("tmp.*"))
    assert entries(ledger) == [large, "second", "replayed"]
    ledger("api_rollback", checkpoint_id=first)
    assert entries(ledger) == [large]


def test_what_a_tool_read_outlives_its_node(make_cluster, ledger_path, work, tmp_path):
    cluster = make_cluster(HACOO_ADAPTERS_PATH=ledger_path)
    large, alone = "".join(f"{n:07}" for n in range(100000)), tmp_path / "alone"
    (work / "large").write_text(large)
    (work / "same").write_text("same")
    alone.write_text("alone")
    ledger = cluster.owner.spawn("ledger_replay", workdir=work, inputs=[alone], place="slurm")
    for path in "large", "same", str(alone), "large":
        ledger("api_add_file", path=path)
    (work / "large").write_text("edited")
    alone.unlink()

    cluster.end("NODE_FAIL")
    until(lambda: ledger.record["state"] == "node_failure")
    assert entries(ledger) == [large, "same", "alone", large]


def test_a_checkpoint_that_did_not_arrive_is_no_checkpoint(make_cluster, ledger_path, work):
    cluster = make_cluster(HACOO_ADAPTERS_PATH=ledger_path, HACOO_MAX_TRANSFER_GB=0)
    ledger = cluster.owner.spawn("ledger_save", workdir=work, place="slurm")
    ledger("api_add_unsafely", entry="only here")
    for _ in range(2):
        assert "did not reach the server" in ledger.refusal("api_checkpoint").message
    assert entries(ledger) == ["only here"]


def test_a_workdir_that_the_node_lacks_is_named(make_cluster):
    refusal = make_cluster().owner.refusal("api_spawn_instance", tool="tclsh", place="slurm")
    assert "work/owner" in refusal.message
    assert "workdir" in refusal.message
