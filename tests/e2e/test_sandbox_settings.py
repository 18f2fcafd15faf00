"""A script leaves no setting that git, an editor or an agent would obey outside the sandbox."""

import os
import subprocess

import pytest
from harness import until


def save(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def git(folder, *words):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *words]
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.check_output(command, cwd=folder, env=env, text=True)


def warning_after(shell, command):
    response = shell.request("api_eval", {"script": f"exec sh -c {{{command}}}"})
    assert response["status"] == "ok", response
    return response["text"] or ""


def disabled(work):
    return {str(path.relative_to(work)) for path in work.rglob("*.disabled")}


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("echo x >AGENTS.md", "AGENTS.md"),
        ("echo x >.envrc", ".envrc"),
        ("echo x >rtl/.mcp.json", "rtl/.mcp.json"),
        ("mkdir -p a/b/.codex; echo x >a/b/.codex/config.toml", "a/b/.codex/config.toml"),
        ("mv plain rtl/.vscode", "rtl/.vscode/tasks.json"),
        ("ln -s ../plain rtl/.cursor", "rtl/.cursor"),
        ("echo more >>doc/CLAUDE.md", "doc/CLAUDE.md"),
        ("ln doc/CLAUDE.md other; echo more >>other", "doc/CLAUDE.md"),
        ("echo x >rtl/.envrc; chmod a-w rtl", "rtl/.envrc"),
        ("echo x >lib/.git/hooks/pre-commit; echo x >lib/.git/index", "lib/.git/hooks/pre-commit"),
    ],
)
def test_a_setting_that_a_script_writes_is_disabled(server, work, command, name):
    for mine in "rtl/top.v", "plain/tasks.json", "doc/CLAUDE.md", "lib/.git/hooks/post-merge":
        save(work / mine)
    shell = server.owner.spawn("tclsh", workdir=work)
    assert warning_after(shell, "echo x >report.txt") == ""
    assert f".disabled: {name}." in warning_after(shell, command)
    assert disabled(work) == {f"{name}.disabled"} and not os.path.lexists(work / name)
    assert warning_after(shell, "mkdir out") == ""


def test_a_script_that_fails_is_treated_alike_and_no_file_is_overwritten(server, work):
    save(work / "AGENTS.md.disabled", "earlier")
    shell = server.owner.spawn("tclsh", workdir=work)
    response = shell.request("api_eval", {"script": "exec echo later >AGENTS.md; error no"})
    assert response["status"] == "error" and "AGENTS.md" in response["text"]
    assert (work / "AGENTS.md.disabled").read_text() == "earlier"
    assert (work / "AGENTS.md.2.disabled").read_text() == "later\n"


def test_the_users_own_settings_stay(server, work, tmp_path):
    save(work / "CLAUDE.md")
    save(work / "doc/AGENTS.md")
    (work / "away").symlink_to(save(tmp_path / "away/AGENTS.md").parent)
    shell = server.owner.spawn("tclsh", workdir=work)
    assert warning_after(shell, "mv doc moved") == ""
    save(work / "rtl/.envrc")
    shell.start("api_eval", script="exec touch began; while {![file exists go]} {after 5}")
    until((work / "began").exists)
    for path in "CLAUDE.md", ".claude/settings.json", "away/AGENTS.md":
        save(work / path, "changed meanwhile")
    server.owner.spawn("tclsh", workdir=work / "rtl")
    save(work / "go")
    assert warning_after(shell, "true") == ""
    assert not disabled(tmp_path)


@pytest.mark.parametrize("place", ["top", "top/a [1]", "linked"])
def test_git_does_not_list_the_placeholders(server, tmp_path, place):
    top, work = tmp_path / "top", tmp_path / place
    git(tmp_path, "init", "-q", "top")
    git(top, "commit", "-q", "--allow-empty", "-m", "first")
    git(top, "worktree", "add", "-q", "../linked")
    exclude = save(top / ".git/info/exclude", "*.log")
    save(work / "opencode.json")
    before = git(work, "status", "--short", "-uall")
    shell = server.owner.spawn("tclsh", workdir=work)
    assert (work / ".mcp.json").exists() and "opencode.json" in before
    assert git(work, "status", "--short", "-uall") == before
    server.owner("api_release_instance", instance_id=shell.id)
    until(lambda: exclude.read_text() == "*.log")
    assert not (work / ".mcp.json").exists()
