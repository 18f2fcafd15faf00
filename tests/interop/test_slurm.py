"""A real Slurm with two nodes, in a network namespace of its own, and a server that speaks TLS."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from bridging import await_output, decoded, run, start, with_shell
from harness import Server, alive, until
from harness.server import BUILD
from networking import Network, home_rpc
from open_tools import DESIGNS, figures, spawn

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="slurmd needs root")

SETTINGS = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.sock
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
SlurmdSpoolDir={folder}/%n
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=100
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
Licenses=drc:2
NodeName=n1 NodeHostname={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=2000 Port=7001
NodeName=n2 NodeHostname={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=2000 Port=7002
PartitionName=usual Nodes=n[1-2] Default=YES PriorityTier=1
PartitionName=second Nodes=n2 PriorityTier=1
PartitionName=urgent Nodes=n2 PriorityTier=9
"""


class Slurm:
    def __init__(self, network, folder):
        self.enter, self.folder, self.daemons = network.enter, folder, []
        self.env = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "SLURM_CONF": f"{folder}/slurm.conf"}
        host = socket.gethostname().partition(".")[0]
        (folder / "slurm.conf").write_text(SETTINGS.format(host=host, folder=folder))

    def start(self):
        self("mungekey", "--create", "--keyfile=munge.key")
        files = ["--key-file=munge.key", "--pid-file=munge.pid", "--seed-file=munge.seed"]
        self.daemon("munged", "--foreground", f"--socket={self.folder}/munge.sock", *files)
        until((self.folder / "munge.sock").exists)
        self.daemon("slurmctld", "-D", "-c")
        until(lambda: self("ss", "-Hltn", "sport = :6817"))
        for node in ("n1", "n2"):
            self.daemon("slurmd", "-D", "-N", node)
        until(lambda: self("sinfo", "-h", "-p", "usual", "-t", "idle", "-o", "%D") == "2")

    def daemon(self, *command):
        with open(self.folder / "daemons.log", "ab") as log:
            options = {"env": self.env, "cwd": self.folder, "stdout": log, "stderr": log}
            self.daemons.append(subprocess.Popen([*self.enter, *command], **options))

    def __call__(self, *command):
        options = {"env": self.env, "cwd": self.folder, "text": True}
        return subprocess.check_output([*self.enter, *command], **options).strip()

    def queue(self, form="%i", states="PENDING,RUNNING,COMPLETING"):
        return self("squeue", "-h", "-t", states, "-o", form).split()

    def stop(self):
        for daemon in reversed(self.daemons):
            daemon.terminate()
            daemon.wait()


@pytest.fixture(scope="module")
def slurm():
    with Network() as network, tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        cluster = Slurm(network, Path(name))
        try:
            cluster.start()
            yield cluster
            cluster("scancel", "--user=root")
            until(lambda: not cluster.queue())
        finally:
            cluster.stop()


@pytest.fixture(scope="module")
def server(slurm):
    shared, installed = slurm.folder / "shared", slurm.folder / "installed"
    shared.mkdir()
    shared.chmod(0o1777)
    installed.mkdir()
    for program in ("hacoo-keeper", "hacoo-stub", "hacoo-reads", "hacoo-reads.so"):
        shutil.copy(BUILD / program, installed)
    place = {"folder": str(shared), "keeper": str(installed / "hacoo-keeper"), "poll_s": 0.5}
    settings = {"host": Network.ADDRESS, "slurm": place}
    settings.update(accounts={"ann": "daemon"}, max_jobs_per_user=64)
    made = Server(slurm.folder / "server", settings, SLURM_CONF=slurm.env["SLURM_CONF"])
    made.start(slurm.enter)
    made.owner = home_rpc(made)
    with_shell(made)
    yield made
    made.close()


def status(rpc, task_id):
    return rpc("api_task_status", task_id=task_id)


def test_opensta_stays_loaded_through_a_restart_and_comes_back_from_a_lost_node(
    slurm, server, tmp_path
):
    place = "slurm:cores=2,memory_gb=0.5,minutes=20,license=drc"
    sta = spawn(server.owner, "opensta", tmp_path, place=place)
    sta("api_load_design", path=str(DESIGNS / "pair.v"), top="pair")
    sta("api_set_clock", period_ns=0.4)
    before = figures(sta("api_report_timing"))
    assert before[0] < 0
    (job,) = slurm.queue("%i|%N|%C|%m|%l|%W")
    number, node, *resources = job.split("|")
    assert resources == ["2", "512M", "20:00", "drc"]
    assert f"job {number} is running" in sta.record["place_status"]

    pid = sta.record["pid"]
    assert server.cli("restart").returncode == 0
    server.owner.close()
    assert figures(sta("api_report_timing")) == before
    assert (sta.record["pid"], sta.record["restarted"], slurm.queue()) == (pid, False, [number])

    slurm("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=test")
    until(lambda: sta.record["state"] == "node_failure")
    assert figures(sta("api_report_timing")) == before
    assert slurm.queue("%N", "RUNNING") == [{"n1": "n2", "n2": "n1"}[node]]
    slurm("scontrol", "update", f"NodeName={node}", "State=RESUME")

    pid = sta.record["pid"]
    sta("api_release_instance")
    assert not alive(pid)
    until(lambda: not slurm.queue())


def most_at_once(rpc, count, **arguments):
    text = "date +%s.%N; sleep 0.3; date +%s.%N; cp in out"
    tasks = [start(rpc, text, {"in": str(n)}, **arguments) for n in range(count)]
    jobs = [rpc.finish(task)["result"]["data"] for task in tasks]
    assert [decoded(job) for job in jobs] == [{"out": b"%d" % n} for n in range(count)]
    spans = [[float(time) for time in job["output"].split()] for job in jobs]
    return max(sum(a <= began < b for a, b in spans) for began, _ in spans)


def test_fifty_jobs_share_two_seats_while_another_runs_out_of_time(slurm, server):
    rpc = server.owner
    # Slurm looks at time limits twice a minute, so this one runs beside the others.
    slow = start(rpc, "echo began; sleep 600", place="slurm:minutes=1")
    await_output(rpc, slow, "began")
    slurm("scontrol", "update", f"JobId={slurm.queue()[0]}", "EndTime=now+2")

    assert most_at_once(rpc, 50, place="slurm:license=drc") == 2
    ended = rpc.finish(slow)
    assert (ended["error_code"], "ran out of time" in ended["error"]) == ("TIMEOUT", True)


def test_the_servers_own_licence_pool_holds_on_the_cluster_too(server):
    server.owner("api_license_pool_set", feature="lvs", seats=1)
    assert most_at_once(server.owner, 3, place="slurm", license={"feature": "lvs"}) == 1


def test_a_job_runs_as_its_users_account_and_shows_no_credential(slurm, server):
    made = server.owner("api_token_create", user="ann", role="engineer")
    ann = home_rpc(server, made["token"])
    until(lambda: not slurm.queue())
    slurm("scontrol", "update", "PartitionName=second", "State=DOWN")
    task = start(ann, "id -u", place="slurm:partition=second")
    (number,) = until(lambda: slurm.queue(states="PENDING"))

    (key,) = (slurm.folder / "shared").glob("*.key")
    assert (key.owner(), key.stat().st_mode & 0o777) == ("daemon", 0o600)
    shown = slurm("scontrol", "-dd", "show", "job", number)
    assert "UserId=daemon" in shown
    assert key.read_text() not in shown + slurm("scontrol", "write", "batch_script", number, "-")
    slurm("scontrol", "update", "PartitionName=second", "State=UP")
    assert int(ann.finish(task)["result"]["data"]["output"]) == pwd.getpwnam("daemon").pw_uid
    assert not key.exists()


def test_preemption_a_refusal_and_a_cancel_are_told(slurm, server):
    rpc = server.owner
    low = start(rpc, "echo began; sleep 600", place="slurm:cores=4,partition=second")
    await_output(rpc, low, "began")
    queued = start(rpc, "true", place="slurm:cores=4,partition=second")
    until(lambda: "for the reason" in status(rpc, queued)["progress"])
    rpc("api_task_cancel", task_id=queued)
    until(lambda: not slurm.queue(states="PENDING"))

    assert run(rpc, "true", place="slurm:cores=4,partition=urgent")["exit_code"] == 0
    assert "was preempted" in rpc.finish(low)["error"]
    assert "nvalid license" in rpc.finish(start(rpc, "true", place="slurm:license=none"))["error"]


def test_a_sweep_of_twenty_points_runs_on_the_nodes(slurm, server):
    def jobs():
        return set(slurm.queue(states="all"))

    before = jobs()
    params = {"design_path": str(DESIGNS / "pair.v"), "top": "pair"}
    arguments = {"template": "sta_only", "params": params}
    arguments["over"] = {"clock_period_ns": {"from": 0.1, "to": 2, "count": 20}}
    there = server.owner("api_flow_sweep", place="slurm:cores=1,memory_gb=0.25", **arguments)
    assert len(jobs() - before) == 20
    here = server.owner("api_flow_sweep", **arguments)
    for key in "params", "verdict", "metrics":
        assert [row[key] for row in there["rows"]] == [row[key] for row in here["rows"]]
    assert {row["verdict"] for row in there["rows"]} == {"pass", "fail"}
