"""What holds a tool when the site has set no limit. A small cgroup stands for the machine."""

import signal

import pytest
from harness import BUILD, Server, alive
from sandboxing import sandbox_owner, small_machine

MB = 1 << 20


@pytest.fixture
def machine():
    with small_machine("memory", "memory.limit_in_bytes", 400 * MB) as words:
        yield words


@pytest.fixture(params=["root", "user"])
def account(request, machine):
    with sandbox_owner(request.param) as owner:
        # Only root can enter the cgroup.
        become = ["setpriv", f"--reuid={owner.uid}", f"--regid={owner.uid}", "--clear-groups"]
        owner.prefix, owner.uid = [*machine, *become], 0
        yield owner


@pytest.fixture
def small_server(machine, tmp_path):
    server = Server(tmp_path, {"tools": {"tclsh": {"mounts": [str(BUILD / "glutton")]}}})
    yield server.start(machine)
    server.close()


def test_memory_has_a_share_that_only_the_site_can_widen(account):
    assert account.run("$G memory 350; exit 0")["termination"] == "memory"
    assert account.run("$G memory 350", memory_gb=64)["termination"] == "memory"
    granted = {"granted": {"memory_gb": 64}}
    assert account.run("$G share 350", spec=granted)["exit_code"] == 0


def test_forks_and_reserved_addresses_do_not_count(account):
    end = account.run("$G share 200")
    assert (end["termination"], end["exit_code"]) == ("exited", 0)


@pytest.mark.parametrize("folder", ["/tmp", "/dev/shm"])
def test_files_in_memory_have_a_share(account, folder):
    assert account.run(f"cd {folder}; $G write 60; $G spin 0")["termination"] == "exited"
    assert account.run(f"cd {folder}; $G write 120; cat")["termination"] == "memory"


def test_processes_have_a_share():
    with small_machine("pids", "pids.max", 200) as words, sandbox_owner("root") as owner:
        owner.prefix = words
        assert owner.run("$G fork 40")["output"] == "40\n"
        assert owner.run("$G fork 100; cat")["termination"] == "processes"


def test_a_tool_that_fills_tmp_costs_only_itself(small_server):
    neighbour, careless = (
        small_server.user(name, "admin").spawn("tclsh") for name in ("ada", "bob")
    )
    neighbour.eval("set kept 1", replay=False)
    careless.eval("set kept 2")
    refusal = careless.refusal("api_eval", script="exec cat /dev/zero >/tmp/all")
    assert "memory" in refusal.message
    assert (neighbour.eval("set kept"), careless.eval("set kept")) == ("1", "2")


def test_the_error_says_memory_when_a_helper_was_killed(small_server):
    shell = small_server.owner.spawn("tclsh")
    refusal = shell.refusal("api_eval", script=f"exec {BUILD}/glutton memory 350")
    assert "memory" in refusal.message
    assert "memory" not in shell.refusal("api_eval", script="error other").message


def test_the_kernel_kills_a_tool_when_several_use_up_the_memory(small_server):
    first, second = (small_server.owner.spawn("tclsh") for _ in range(2))
    first.eval(f"string length [set held [string repeat x {100 * MB}]]; list", replay=False)
    spared = [small_server.process.pid, *small_server.keepers(), first.record["pid"]]
    script = f"for {{set i 0}} {{$i < 310}} {{incr i}} {{lappend held [string repeat x {MB}]}}"
    assert "ran out of memory" in second.refusal("api_eval", script=f"{script}; list").message
    assert all(map(alive, spared))


def test_a_tool_that_is_killed_by_hand_is_not_blamed_on_memory(small_server):
    shell = small_server.owner.spawn("tclsh")
    with open(f"/proc/{shell.record['pid']}/oom_score_adj") as score:
        assert int(score.read()) >= 700
    refusal = shell.refusal("api_eval", script=f"exec sh -c {{kill -{signal.SIGKILL:d} $PPID}}")
    assert "process ended" in refusal.message and "memory" not in refusal.message
