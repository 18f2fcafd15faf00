"""What a sandboxed program sees, what it may change, and that nothing of it stays behind."""

import errno
import os
import socket
import sys
from pathlib import Path

import pytest
from sandboxing import (  # noqa: F401
    NOBODY,
    Refused,
    guarded,
    have_ended,
    needs_root,
    owner_fixture,
    sandbox_owner,
)

ISOLATIONS = pytest.mark.parametrize("isolation", ["native", "none"])
DAEMONS = "(setsid sh -c '(setsid sleep 600 &) ; echo up; exec sleep 600' &)"


def writable(owner, paths, **options):
    script = 'for p; do if (: >>"$p") 2>/dev/null; then echo "$p"; fi; done'
    return owner.output(["/bin/sh", "-c", script, "sh", *map(str, paths)], **options)


@ISOLATIONS
def test_the_end_of_the_program_is_reported(owner, isolation):
    def end(script):
        result = owner.run(script, isolation=isolation)
        return result["termination"], result["exit_code"], result["signal"]

    assert end("exit 139") == ("exited", 139, None)
    assert end("kill -TERM 0") == ("signaled", None, 15)


@ISOLATIONS
@pytest.mark.parametrize("how", ["lets go", "is killed"])
def test_forks_outlive_the_program_but_not_the_owner(owner, isolation, how):
    sandbox = owner.start(DAEMONS, isolation=isolation, stay=True)
    assert sandbox.read_line() == "up"
    tree = sandbox.tree()
    assert len(tree) >= 3
    if how == "is killed":
        sandbox.driver.kill()
        assert have_ended(tree, timeout=30)
    else:
        sandbox.finish()
        assert have_ended(tree)


@ISOLATIONS
def test_only_the_program_holds_its_streams(owner, isolation):
    sandbox = owner.start("ls /proc/$$/fd; exec sleep 600 >&- 2>&-", isolation=isolation, stay=True)
    assert sandbox.driver.stdout.read().split() == ["0", "1", "2"]
    assert sandbox.finish()["termination"] == "cancelled"


@ISOLATIONS
def test_the_environment_is_clean_and_on_no_command_line(owner, isolation):
    spec = {"env": {"KEY": "first $ecret"}, "setup": "export LOADED='second $ecret'; cd /"}
    sandbox = owner.start("env; echo; cat", spec=spec, isolation=isolation)
    env = dict(line.split("=", 1) for line in iter(sandbox.read_line, ""))
    assert (env["KEY"], env["LOADED"]) == ("first $ecret", "second $ecret")
    assert env["PWD"] == str(owner.work)
    assert not {"SERVER_SECRET", "HACOO_SETUP"} & set(env)
    driver = sandbox.driver.pid
    for pid in [sandbox.stub, int(Path(f"/proc/{driver}/task/{driver}/children").read_text())]:
        assert b"$ecret" not in Path(f"/proc/{pid}/cmdline").read_bytes()


def test_a_failed_setup_stops_the_program(owner):
    end = owner.run("echo ran", spec={"setup": "module load genus"})
    assert end["exit_code"] == 126
    assert "setup failed" in end["output"] and "ran" not in end["output"].split()


def test_it_sees_only_the_system_and_its_mounts(owner):
    other = owner.folder("other", {"file": "x"})
    unseen = [other, "/etc/shadow", "/etc/ssh", "/root", "/home", "/run", "/sys/fs/cgroup"]
    script = f"for p in {' '.join(map(str, unseen))} /usr/bin; do ls -d $p 2>/dev/null; done"
    assert owner.output(f"{script}; ls -A /tmp; wc -l </etc/passwd") == ["/usr/bin", "1"]
    assert owner.output("cd /proc; echo [0-9]*") == ["1 2"]


def test_it_has_its_own_namespaces_and_no_capabilities(owner):
    kinds = ["pid", "net", "ipc", "uts", "mnt", "cgroup"]
    inside = owner.output(f"cd /proc/self/ns; readlink {' '.join(kinds)}")
    assert len(inside) == len(kinds)
    assert not set(inside) & {os.readlink(f"/proc/self/ns/{kind}") for kind in kinds}
    status = dict(line.split(":\t", 1) for line in owner.output("cat /proc/self/status"))
    assert {int(value, 16) for key, value in status.items() if key.startswith("Cap")} == {0}
    assert status["NoNewPrivs"] == "1"


def test_the_kernel_and_the_stub_are_out_of_reach(owner):
    mounts = dict(line.split() for line in owner.output("cut -d' ' -f2,4 /proc/mounts"))
    sealed = ["/", "/usr", "/proc", "/.hacoo-stub"] + ["/dev/null"] * (owner.uid == 0)
    assert [path for path in sealed if not mounts[path].startswith("ro")] == []
    script = "kill -KILL 1; readlink /proc/1/fd/3 || echo shut out >/dev/null && echo alive"
    assert owner.output(f"({script}) 2>/dev/null") == ["alive"]


def test_the_filter_refuses_ways_out(owner):
    answers = {name: int(code) for name, code in map(str.split, owner.output("$G calls"))}
    assert answers.pop("clone3") == answers.pop("io_uring_setup") == errno.ENOSYS
    assert set(answers.values()) == {errno.EPERM}, answers


def test_a_32_bit_call_is_no_way_to_a_unix_socket(owner):
    if owner.output("$G socketcall") != [str(errno.EFAULT)]:
        pytest.skip("this kernel runs no 32-bit x86 calls")
    assert owner.output("$G socketcall", spec={"no_unix_sockets": True}) == [str(errno.EPERM)]


def test_inputs_and_workdirs_nest_both_ways(owner):
    inner = owner.folder("work/库 [a] $b", {"in": ""})
    outer = owner.folder("lib", {"in": "", "out/file": ""})
    mounts = [guarded(outer / "out"), guarded(outer, False), guarded(inner, False)]
    mounts.append(guarded(owner.work, False))
    paths = [owner.work / "new", inner / "in", outer / "in", outer / "out/file"]
    assert writable(owner, paths, mounts=mounts) == [str(paths[0]), str(paths[3])]


def test_a_site_may_mount_over_the_systems_own(owner):
    mounts = [{"path": path} for path in ("/etc", "/bin", "/usr/share", "/etc/passwd")]
    mounts.append({"path": "/absent", "optional": True})
    assert owner.run("cat /etc/passwd", mounts=mounts)["output"] == Path("/etc/passwd").read_text()


def test_git_and_agent_settings_are_read_only(owner):
    files = [".git/config", ".claude/settings.json", "opencode.json", ".mcp.json", "docs/rules.md"]
    owner.folder("work", dict.fromkeys([*files, "top.v"], ""))
    (owner.work / "AGENTS.md").symlink_to("docs/rules.md")
    (owner.work / ".codex").symlink_to(owner.folder("private", {"key": ""}))
    names = [*files, "AGENTS.md", ".git/hook", ".codex/key", "top.v"]
    assert writable(owner, names) == ["top.v"]
    assert owner.run("mv .git old || rm -f opencode.json")["exit_code"] != 0
    hooks = owner.folder("work/.git/hooks")
    assert writable(owner, [hooks / "pre-commit"], mounts=[guarded(hooks)]) == []


def test_a_link_in_place_of_a_checked_folder_is_refused(owner):
    private = owner.folder("private", {"sub/key": ""})
    (owner.work / "link").symlink_to(private)
    for path in ("link", "link/sub"):
        with pytest.raises(Refused, match="DENIED.*through a link"):
            owner.start("true", mounts=[guarded(owner.work / path, False)])


def test_hidden_paths_stay_hidden_but_for_mounts_inside_them(owner):
    home = owner.folder("work/state/home", {"token": "secret", "users/a/design": "mine\n"})
    owner.folder("work", {"auth.json": "secret"})
    options = {
        "spec": {"hidden": [home, owner.work / "auth.json", owner.work / "absent"]},
        "mounts": [
            guarded(home / "users/a"),
            guarded(home),
            {"path": "/alias", "source": owner.work},
        ],
    }
    script = "mv state moved; cat auth.json /alias/auth.json"
    script += "; grep -rh -e secret -e mine /alias state; true"
    assert owner.output(f"({script}) 2>/dev/null", **options) == ["mine"]
    paths = ["state/home/new", "state/home/users/a/new", "state/new"]
    assert writable(owner, paths, **options) == paths[1:]
    assert (home / "token").read_text() == "secret"


@needs_root
def test_root_runs_a_tool_as_an_account_in_a_workspace_under_a_private_home():
    with sandbox_owner("root") as owner:
        workspace = owner.folder("home/workspace")
        os.chown(workspace, NOBODY, NOBODY)
        workspace.parent.chmod(0o700)
        account = {"uid": NOBODY, "gid": NOBODY, "groups": [4242]}
        spec = {"account": account, "cwd": workspace, "hidden": [workspace.parent]}
        script = "id -u; id -G; touch made /tmp/made /dev/shm/made; grep CapPrm /proc/self/status"
        lines = owner.output(script, spec=spec, mounts=[guarded(workspace)])
        assert lines == [str(NOBODY), f"{NOBODY} 4242", "CapPrm:\t" + "0" * 16]
        assert (workspace / "made").stat().st_uid == NOBODY


def test_the_network_is_off_or_only_the_licence_ports_or_the_hosts(owner):
    with socket.create_server(("127.0.0.1", 0)) as daemon:
        with socket.create_server(("127.0.0.1", 0)) as other:
            ports = [server.getsockname()[1] for server in (daemon, other)]
            script = "for p; do (: </dev/tcp/localhost/$p) 2>/dev/null && echo $p; done"
            argv = ["/bin/bash", "--norc", "-c", script, "bash", *map(str, ports)]
            spec = {"license_servers": [f"localhost:{ports[0]}"]}

            def reached(**limits):
                return [int(port) for port in owner.output(argv, spec=spec, **limits)]

            assert reached() == []
            assert reached(network="license") == ports[:1]
            assert reached(network="host") == ports


def test_the_relay_carries_both_ways_and_hangs_up_with_the_sandbox(owner):
    with socket.create_server(("127.0.0.7", 0)) as daemon:
        port = daemon.getsockname()[1]
        script = (
            f"exec 3<>/dev/tcp/127.0.0.7/{port}; echo checkout >&3; head -c 3000000 <&3 | wc -c"
        )
        spec = {"license_servers": [f"127.0.0.7:{port}"] * 2}
        sandbox = owner.start(["/bin/bash", "--norc", "-c", script], spec=spec, network="license")
        with daemon.accept()[0] as client:
            assert client.recv(100) == b"checkout\n"
            client.sendall(b"x" * 3000000)
            assert sandbox.wait()["output"] == "3000000\n"
            assert client.recv(100) == b""


# In a network namespace of its own: serves one greeting at 10.9.8.7:80, and runs the driver.
LICENCE_HOST = """
import fcntl, os, socket, struct, sys
daemon = socket.socket()
address = struct.pack("HH4s", socket.AF_INET, 0, socket.inet_aton("10.9.8.7"))
fcntl.ioctl(daemon, 0x8916, struct.pack("16s24s", b"lo", address))  # SIOCSIFADDR
fcntl.ioctl(daemon, 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS: up
daemon.bind(("10.9.8.7", 80))
daemon.listen()
if os.fork() == 0:
    os.closerange(0, 3)
    daemon.settimeout(60)
    daemon.accept()[0].sendall(b"seat")
    os._exit(0)
os.setgid(int(sys.argv[1]))
os.setuid(int(sys.argv[1]))
os.execv(sys.argv[2], sys.argv[2:])
"""


@needs_root
@pytest.mark.parametrize("uid", [0, NOBODY])
def test_a_licence_server_keeps_its_address_and_even_a_low_port(uid):
    with sandbox_owner("root") as owner:
        owner.work.chmod(0o755)
        owner.prefix = ["unshare", "--net", sys.executable, "-c", LICENCE_HOST, str(uid)]
        argv = ["/bin/bash", "--norc", "-c", "cat </dev/tcp/10.9.8.7/80"]
        spec = {"license_servers": ["10.9.8.7:80"]}
        assert owner.output(argv, spec=spec, network="license") == ["seat"]


def test_a_refusal_names_the_cause_and_the_remedy(owner):
    with pytest.raises(Refused, match="cannot run /opt/none: No such file.*`mounts`"):
        owner.start(["/opt/none"])
    with pytest.raises(Refused, match="SANDBOX_UNAVAILABLE.*license_servers"):
        owner.start("true", network="license")
    with pytest.raises(Refused, match="SANDBOX_UNAVAILABLE.*network.*isolation"):
        owner.start("true", network="none", isolation="none")
    owner.env["PATH"] = "/nowhere"
    with pytest.raises(Refused, match="SANDBOX_UNAVAILABLE.*Install the package bubblewrap"):
        owner.start("true")


def test_where_the_kernel_forbids_namespaces_the_remedy_is_given():
    with sandbox_owner("user") as owner:
        # A user namespace of our own, in which no further one may be made.
        forbid = 'echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"'
        owner.prefix = ["unshare", "--map-current-user", "--keep-caps", "sh", "-c", forbid, "sh"]
        owner.prefix += ["setpriv", "--ambient-caps=-all", "--inh-caps=-all"]
        with pytest.raises(Refused, match="SANDBOX_UNAVAILABLE.*user namespaces.*isolation: none"):
            owner.start("true")
        assert owner.output("echo ran", isolation="none") == ["ran"]


def test_settings_that_the_workdir_lacks_cannot_be_created(owner):
    folders = [".git/hooks", ".hg/x", ".claude/x", ".codex/x", ".opencode/plugin", ".vscode/x"]
    files = [".mcp.json", "opencode.json", "opencode.jsonc"]
    tops = " ".join(name.split("/")[0] for name in folders + files)
    owner.run(
        f"for p in {tops}; do rm -rf $p; mv $p moved; done; mkdir -p {' '.join(folders)};"
        f"for p in {' '.join(files)}; do echo run >$p; echo run >new; mv new $p; done"
    )
    assert os.listdir(owner.work) == ["new"]


def test_placeholders_go_with_the_last_sandbox_unless_their_user_filled_them(owner):
    killed, last = (owner.start("echo up; read go; mkdir .codex/x") for _ in range(2))
    assert killed.read_line() == last.read_line() == "up"
    (owner.work / ".claude/settings.json").write_text("{}")
    (owner.work / ".mcp.json").write_text("{}")
    tree = killed.tree()
    killed.driver.kill()
    assert have_ended(tree, timeout=30)
    owner.run("true")
    assert "Read-only" in last.finish()["output"]
    assert sorted(os.listdir(owner.work)) == [".claude", ".mcp.json"]
