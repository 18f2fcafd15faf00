"""Holding a tool open: framing, data that stays data, the sandbox, and adapters as folders."""

import random
import re
import shutil

import pytest
from harness import ROOT, alive, descendants
from harness.ledger import entries

# Starts processes that leave the tool's session and parentage.
ESCAPEES = (
    "exec sh -c {setsid sleep 1000 & (sh -c 'sleep 1000 &' &) } >&/dev/null &; exec sleep 1000 &"
)


def test_a_reply_has_all_its_output_and_no_other(tcl):
    script = f"puts first; after 1100; puts -nonewline {'x' * 300}; puts -nonewline stderr !"
    output = tcl("api_eval", script=script)["output"]
    assert sorted(output) == sorted("first\n" + "x" * 300 + "!")
    assert 'invalid command name "nonsense"' in tcl.refusal("api_eval", script="nonsense").message
    assert "missing close-brace" in tcl.refusal("api_eval", script="if 1 {").message
    assert tcl("api_eval", script="expr 6 * 7") == {"result": "42", "output": ""}


@pytest.mark.parametrize("prompt", ["% ", "\n"])
def test_a_shell_that_echoes_its_input_gives_one_reply(make_server, ledger_path, tmp_path, prompt):
    echoing = tmp_path / "echoing"
    echo = f'while read -r line; do echo "{prompt}$line" >&2; echo "$line"; done'
    echoing.write_text(f'#!/bin/bash\nexec tclsh "$@" < <({echo})\n')
    echoing.chmod(0o755)
    server = make_server(HACOO_ADAPTERS_PATH=ledger_path, HACOO_LEDGER_REPLAY_BIN=echoing).start()
    shell = server.owner.spawn("ledger_replay")
    for word in "first", "x" * 300:
        answer = shell("api_eval", script=f"puts {word}; string length {word}")
        assert answer["result"] == str(len(word))
        assert answer["output"].endswith(f"{word}\n") and answer["output"].count(word) == 1


def test_output_cannot_pass_for_a_reply(tcl):
    forged = "\\n" + "0" * 24 + " ok 6461746120787878\\n"
    assert tcl.eval(f'puts "{forged}"; return real') == "real"


def test_stray_bytes_give_valid_json_and_stay_in_the_log(server, tcl):
    response = tcl.request("api_eval", {"script": r"exec printf {a\377\000b} >@stdout"})
    assert response["data"]["output"] == "a\ufffd\ufffdb"
    assert (server.home / f"logs/tasks/{response['task_id']}.log").read_bytes() == b"a\xff\0b"


def test_a_large_output_is_a_tail_and_a_log_to_page_and_search(owner, tcl):
    script = 'for {set n 0} {$n < 100000} {incr n} {append t "line $n [string repeat é 45]\\n"}'
    response = tcl.request("api_eval", {"script": f"{script}; puts -nonewline $t"})
    task, size = response["task_id"], response["data"]["output_bytes"]
    assert size > 10_000_000 and len(response["data"]["output"]) < 33_000
    assert response["artifacts"][0]["name"] == task
    first = owner("api_task_log", task_id=task)
    second = owner("api_task_log", task_id=task, offset=first["next_offset"])
    numbers = [int(n) for n in re.findall(r"line (\d+) é{45}\n", first["text"] + second["text"])]
    assert numbers == list(range(len(numbers))) and first["size"] == size and not second["eof"]
    found = owner("api_task_log", task_id=task, grep="^line 7777[01] ")
    assert len(found["matches"]) == 2 and found["eof"]
    assert "line 99999" in owner("api_task_log", task_id=task, offset=-200)["text"]
    assert owner.refusal("api_task_log", task_id=task, grep="(").code == "ARGUMENT_ERROR"


def test_arguments_come_back_as_they_went(ledger_server, tmp_path):
    rng, pieces = (
        random.Random(1),
        [*' \t\n\r\v\f\\{}[]$";#', "a[3]", "时序", "é", "exec touch y", "\\n", "\x1a", "\x7f"],
    )
    sent = ["", "x; exec touch y", "[exec touch y]"]
    sent += ["".join(rng.choices(pieces, k=rng.randint(1, 8))) for _ in range(200)]
    ledger = ledger_server.owner.spawn("ledger_fork", workdir=tmp_path)
    for entry in sent:
        ledger("api_add", entry=entry)
    assert entries(ledger) == sent and not (tmp_path / "y").exists()


def test_an_error_line_fails_a_command_that_returned_well(ledger):
    refusal = ledger.refusal("api_add", entry="a", then="complain")
    assert (refusal.code, refusal.message) == ("BACKEND_ERROR", "Error: it did not work")


def test_a_tool_sees_only_its_folders_and_a_clean_environment(make_server, tmp_path):
    server = make_server(SECRET="of the server").start()
    for name in "work", "input", "other":
        (tmp_path / name).mkdir()
    shell = server.owner.spawn("tclsh", workdir=tmp_path / "work", inputs=[tmp_path / "input"])
    assert shell.eval(f"lsort [glob -tails -directory {tmp_path} *]") == "input work"
    assert "read-only" in shell.refusal("api_eval", script=f"open {tmp_path}/input/x w").message
    assert "SECRET" not in shell.eval("array names env")
    around_home = server.owner.spawn("tclsh", workdir=server.folder)
    assert around_home.eval(f"file exists {server.home}/token") == "0"


def test_a_method_cannot_make_an_agents_settings(ledger_server, tmp_path):
    (tmp_path / "link").symlink_to(".claude")
    (tmp_path / ".claude").mkdir()
    ledger = ledger_server.owner.spawn("ledger_fork", workdir=tmp_path)
    for path in ".mcp.json", "sub/AGENTS.md", ".git/hooks/pre-commit", "link/settings.json":
        assert ledger.refusal("api_note", entry="x", path=path).code == "DENIED"
    ledger("api_release_instance")
    assert sorted(path.name for path in tmp_path.rglob("*")) == [".claude", "link"]


def test_release_leaves_no_process(server, tcl):
    tcl("api_checkpoint")
    tcl.eval(ESCAPEES)
    (keeper,) = server.keepers()
    started = [keeper, *descendants(keeper)]
    assert tcl.record["pid"] in started
    tcl("api_release_instance")
    assert not any(map(alive, started))


def test_a_site_sets_environment_set_up_and_mounts(make_server, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/launch").write_text('#!/bin/sh\nsh -c \'tclsh "$0"; true\' "$@"\ntrue\n')
    (tmp_path / "bin/launch").chmod(0o755)
    site = {
        "bin": "launch",
        "env": {"LM_LICENSE_FILE": "27000@licences"},
        "mounts": [str(tmp_path)],
    }
    site["setup"] = f"export PATH={tmp_path}/bin:$PATH LOADED=yes"
    shell = make_server({"tools": {"tclsh": site}}).start().owner.spawn("tclsh")
    assert shell.eval("list $env(LM_LICENSE_FILE) $env(LOADED)") == "27000@licences yes"
    assert open(f"/proc/{shell.record['pid']}/comm").read() == "tclsh\n"


def test_a_missing_program_names_the_variable(make_server):
    server = make_server(HACOO_YOSYS_BIN="/nowhere/yosys").start()
    assert "HACOO_YOSYS_BIN" in server.owner.refusal("api_spawn_instance", tool="yosys").message
    assert server.owner("api_list_instances") == []
    done = server.cli("doctor")
    assert done.returncode == 1 and re.search("yosys +failed.*HACOO_YOSYS_BIN", done.stdout)


@pytest.mark.parametrize(
    "old, new, fault",
    [
        (
            "checkpoint: fork",
            "checkpont: fork",
            ":5: checkpont is not known here. Did you mean checkpoint?",
        ),
        ("checkpoint: fork", "checkpoint: fork\nname: again", ":6: this key is given twice"),
        ("  api_add:", "\tapi_add:", ":8: "),
        ("entry: {type: string,", "entry: {type: text,", ":12: "),
        ("'^Error: '", "'^Error: ('", ":6: "),
        ("script: ledger.tcl", "script: gone.tcl", ":4: the script"),
    ],
)
def test_a_malformed_adapter_is_refused_with_file_and_line(make_server, tmp_path, old, new, fault):
    path = (
        shutil.copytree(ROOT / "tests/fixtures/adapters/ledger", tmp_path / "ledger")
        / "adapter.yaml"
    )
    path.write_text(path.read_text().replace(old, new, 1))
    server = make_server(HACOO_ADAPTERS_PATH=tmp_path).start()
    assert f"{path}{fault}" in server.log()
    assert f"{path}{fault}" in server.owner.refusal("api_spawn_instance", tool="ledger").message
    assert "tclsh" in server.owner("api_list_tools")


def test_the_guides_adapter_works_as_saved_on_windows(make_server, tmp_path):
    guide = (ROOT / "docs/guides/adapters.md").read_text()
    (tmp_path / "icarus").mkdir()
    for name, text in re.findall(r"```\w+ file=(icarus/\S+)\n(.*?)```", guide, re.S):
        (tmp_path / name).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "good.v").write_text("module good; endmodule")
    server = make_server(HACOO_ADAPTERS_PATH=tmp_path / "icarus").start()
    icarus = server.owner.spawn("icarus", inputs=[str(tmp_path / "good.v")])
    assert icarus("api_elaborate", path=str(tmp_path / "good.v"))["elaborates"] is True
