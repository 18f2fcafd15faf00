"""What an agent that has only `hacoo mcp` can do in few calls, and what it has to read."""

import json
import re
import shutil

import pytest
from open_tools import DESIGNS, STA

PAIR = {"template": "sta_only", "design_path": ["pair.v"], "top": "pair", "wait_sec": 170}
REPORT = DESIGNS.parent / "reports"


@pytest.fixture
def agent(shared_server, tmp_path):
    shutil.copy(DESIGNS / "pair.v", tmp_path)
    return shared_server.mcp(tmp_path)


def call(agent, method, **arguments):
    return agent("hacoo_call", method=method, arguments=arguments)["data"]


def refusal(agent, method, **arguments):
    return agent.refusal("hacoo_call", method=method, arguments=arguments)


def listed(agent, **arguments):
    text = agent.result("hacoo_list_methods", **arguments)["content"][0]["text"]
    return {spec["name"]: spec for spec in json.loads(text)}, len(text)


def test_every_tool_has_a_name_that_clients_take_and_says_what_it_may_do(agent):
    tools = {tool["name"]: tool for tool in agent.request("tools/list")["result"]["tools"]}
    assert next(iter(tools)) == "hacoo_close_timing"
    for name, tool in tools.items():
        hints, schema = tool["annotations"], tool["inputSchema"]
        assert re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name)
        assert "openWorldHint" in hints and (
            hints.get("readOnlyHint") or "destructiveHint" in hints
        )
        assert set(schema.get("required", [])) <= set(schema["properties"]), name
        assert all(isinstance(param["type"], str) for param in schema["properties"].values()), name
    assert tools["hacoo_release_instance"]["annotations"]["destructiveHint"]
    assert not tools["hacoo_checkpoint"]["annotations"]["destructiveHint"]
    assert {name for name, tool in tools.items() if "outputSchema" in tool} == {
        f"hacoo_{job}" for job in ("close_timing", "sign_off", "flow_sweep", "read_report")
    }
    for name in "bridge_execute", "bridge.execute":
        assert "no agent may use absent" in agent.refusal(name, tool="absent")


def test_a_token_is_shown_only_what_it_may_call(shared_server, agent, tmp_path):
    token = shared_server.owner("api_token_create", user="reader", role="viewer")["token"]
    tools = shared_server.mcp(tmp_path, HACOO_TOKEN=token).request("tools/list")["result"]["tools"]
    writers = [tool["name"] for tool in tools if not tool["annotations"].get("readOnlyHint")]
    assert writers == ["hacoo_call"]

    methods, _ = listed(agent)
    assert all(spec["description"] for spec in methods.values())
    assert {"api_close_timing", "api_report_timing"} <= set(methods)
    assert not {"api_eval", "api_approval_decide", "api_flow_recall", "api_fix_eco"} & set(methods)
    methods, size = listed(agent, tool="opensta")
    assert "top*" in methods["api_load_design"]["params"] and size < 7000
    assert len(json.dumps(call(agent, "api_list_flow_templates"))) < 1000
    (template,) = call(agent, "api_list_flow_templates", template="sta_only")
    assert "spef" in template["param_schemas"]


def test_a_sign_off_that_fails_says_why_and_what_to_try(agent):
    answer = agent("hacoo_sign_off", clock_period_ns=0.2, **PAIR)
    assert (answer["status"], answer["verdict"]) == ("success", "fail")
    assert "FAILS" in answer["meaning"] and "params" not in answer
    assert answer["stages"][0]["violations"][0]["slack"] == answer["metrics"]["wns"]
    assert len(json.dumps(answer)) < 3500


def test_objects_may_come_as_strings_of_json(agent):
    quoted = {**PAIR, "design_path": '["pair.v"]', "params": '{"clock_period_ns": 1}'}
    assert agent("hacoo_sign_off", **quoted)["verdict"] == "pass"
    answer = agent("hacoo_call", method="api_file_read", arguments='{"path": "pair.v"}')
    assert "module pair" in answer["data"]["text"]
    call(agent, "api_file_put", path="a.json", text=True, content='{"stays": "text"}')
    assert call(agent, "api_file_read", path="a.json")["text"] == '{"stays": "text"}'


def test_one_call_waits_for_a_task(agent):
    task_id = agent("hacoo_sign_off", **{**PAIR, "clock_period_ns": 1, "wait_sec": 0})["task_id"]
    answer = agent("hacoo_call", method="api_task_status", task_id=task_id, wait_sec=170)
    assert answer["data"]["result"]["data"]["verdict"] == "pass"


def test_a_report_is_read_as_the_command_reads_it(shared_server, agent, tmp_path):
    report = shutil.copy(min(REPORT.rglob("*.rpt")), tmp_path / "a.rpt")
    printed = json.loads(shared_server.cli("report", report, "--json", "--limit", "5").stdout)
    assert agent("hacoo_read_report", path="a.rpt") == printed
    assert "DENIED" in agent.refusal("hacoo_read_report", path="/etc/passwd")


def test_files_are_listed_searched_and_read_within_the_folder(agent, tmp_path, tmp_path_factory):
    (outside := tmp_path_factory.mktemp("outside") / "secret.v").write_text("module secret;\n")
    (tmp_path / "rtl/deep").mkdir(parents=True)
    (tmp_path / "rtl/a.v").write_bytes(b"\xef\xbb\xbf// \xb5m\r\nmodule a;\r\nendmodule")
    (tmp_path / "rtl/deep/b.sv").write_text("module b;\n" * 3)
    (tmp_path / "rtl/binary").write_bytes(b"\0module c;\n")
    (tmp_path / "rtl/link.v").symlink_to(outside)
    (tmp_path / "rtl/out").symlink_to(outside.parent)

    assert call(agent, "api_file_list", path="rtl", depth=1)["entries"] == [
        "rtl/a.v (30 bytes)",
        "rtl/binary (11 bytes)",
        "rtl/deep/",
        "rtl/link.v (a link)",
        "rtl/out (a link)",
    ]
    found = call(agent, "api_file_search", path="rtl", pattern=r"^module \w+;$", limit=3)
    assert found == {
        "matches": [
            "rtl/a.v:2: module a;",
            "rtl/deep/b.sv:1: module b;",
            "rtl/deep/b.sv:2: module b;",
        ],
        "complete": False,
    }
    for glob in "*.sv", "rtl/deep/*.sv", "./rtl/**/*.sv", "**/b.sv":
        assert len(call(agent, "api_file_search", pattern="module|none", glob=glob)["matches"]) == 3
    read = call(agent, "api_file_read", path="rtl/a.v", from_line=2, to_line=2)
    assert read == {"text": "module a;\r\n", "to_line": 2, "eof": False}
    assert call(agent, "api_file_read", path="rtl/a.v")["text"].startswith("// \ufffdm")
    assert "DENIED" in refusal(agent, "api_file_read", path="rtl/link.v")
    assert "DENIED" in refusal(agent, "api_file_list", path="rtl/out")


def test_a_patch_and_a_copy_lose_nothing(agent, tmp_path):
    (file := tmp_path / "a.sdc").write_bytes(b"# \xb5\r\nset a 1\r\nset b 1\r\n")
    assert "line 2 and on line 3" in refusal(
        agent, "api_file_patch", path="a.sdc", old="set", new=""
    )
    assert "NOT_FOUND" in refusal(agent, "api_file_patch", path="a.sdc", old="set c", new="")
    assert call(agent, "api_file_patch", path="a.sdc", old="1\nset b 1", new="2\nc")["line"] == 2
    assert file.read_bytes() == b"# \xb5\r\nset a 2\r\nc\r\n"

    call(agent, "api_file_copy", **{"from": "a.sdc", "to": "new/b.sdc"})
    assert (tmp_path / "new/b.sdc").read_bytes() == file.read_bytes()
    for target, said in ("pair.v", "exists"), ("a.sdc", "same file"), (".mcp.json", "DENIED"):
        assert said in refusal(agent, "api_file_copy", **{"from": "a.sdc", "to": target})


def loaded_timer(agent):
    timer = {"instance_id": agent("hacoo_spawn_instance", tool="opensta")["instance_id"]}
    agent("hacoo_call", method="api_read_liberty", pdk="osu018", **timer)
    agent("hacoo_call", method="api_load_design", path="pair.v", top="pair", **timer)
    agent("hacoo_call", method="api_set_clock", period_ns=0.2, **timer)
    return timer


def test_a_script_runs_on_a_copy_that_can_reach_only_the_workdir(make_server, tmp_path):
    shutil.copy(DESIGNS / "pair.v", tmp_path)
    server = make_server(HACOO_TRY_SCRIPT=1).start()
    agent = server.mcp(tmp_path)
    timer = loaded_timer(agent)
    before = agent("hacoo_call", method="api_report_timing", **timer)["data"]
    mark = {"script": "close [open $env(HACOO_STATE)/mark w]", "replay": True}
    server.owner.request("api_eval", mark, **timer)

    def script(text):
        return agent("hacoo_call", method="api_try_script", script=text, **timer)

    assert script("create_clock -name clk -period 9 clk; expr {[worst_slack] > 8}")["data"] == {
        "result": "1",
        "output": "",
    }
    answer = script("file delete $env(HACOO_STATE)/mark; close [open AGENTS.md w]")
    assert "AGENTS.md" in answer["text"] and not (tmp_path / "AGENTS.md").exists()
    assert agent("hacoo_call", method="api_report_timing", **timer)["data"] == before
    names = script("concat {*}[lmap name [glob /proc/\\[0-9\\]*/comm] {exec cat $name}]")["data"][
        "result"
    ]
    assert names.split().count(STA.rpartition("/")[2]) == 1
    assert len(list(server.home.glob("instances/*/mark"))) == 1
    agent("hacoo_branch", **timer)
    assert "beside branches" in refusal(agent, "api_try_script", script="list", **timer)


def test_only_a_private_server_allows_scripts_by_default(agent, make_server, tmp_path):
    for mcp, allowed in (agent, False), (make_server().mcp(tmp_path), True):
        timer = {"instance_id": mcp("hacoo_spawn_instance", tool="mock_eda")["instance_id"]}
        result = mcp.result("hacoo_call", method="api_try_script", script="list a", **timer)
        assert result["isError"] != allowed, result
        mcp("hacoo_release_instance", **timer)


def test_a_trial_measures_no_baseline_unless_asked(agent):
    timer = loaded_timer(agent)
    trial = {**timer, "candidates": [{"calls": []}], "measure": {"method": "api_report_timing"}}
    assert agent("hacoo_try", **trial)["baseline"] is None
    assert agent("hacoo_try", **trial, baseline=True)["baseline"]["verdict"] == "fail"
    agent("hacoo_release_instance", **timer)


def test_a_decision_without_a_run_gets_one_that_has_its_calls(agent):
    wish = {"agent": "sta", "stage": "signoff", "action": "look", "rationale": "to know"}
    decision = agent("hacoo_decision_record", **wish)
    agent("hacoo_release_instance", **loaded_timer(agent))
    trace = agent("hacoo_flow_trace", run_id=decision["run_id"])
    assert "api_set_clock" in [made["method"] for made in trace["decisions"][0]["calls"]]
