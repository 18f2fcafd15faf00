"""`hacoo ask` against a scripted endpoint, with the real server and tools."""

import email.utils
import json
import re
import signal
import subprocess
import time

import pytest
from harness import HACOO, until
from harness.model import Model, calls, event, refuses, says, stream

KEY = "sk-a-long-secret"
PING = calls(("hacoo_ping", {}))


@pytest.fixture
def model():
    with Model() as running:
        yield running


@pytest.fixture
def ask(shared_server, model, tmp_path):
    """Runs a script of turns and gives the summary, with the exit status and stderr added."""

    def run(turns, *options, **env):
        model.turns += turns
        env = {"VLLM_BASE_URL": model.url, "VLLM_API_KEY": KEY + "\r\n", **env}
        done = shared_server.cli("ask", "做 it", "--json", *options, env=env, cwd=tmp_path)
        assert shared_server.owner("api_list_instances") == []
        return {**json.loads(done.stdout or "{}"), "exit": done.returncode, "stderr": done.stderr}

    return run


def spawn(tool):
    return calls(("hacoo_spawn_instance", {"tool": tool}))


def on_instance(*steps):
    """A turn that calls these methods on the instance that was spawned last."""

    def turn(request):
        instance = re.findall(r"inst-[0-9a-f]+", json.dumps(request["messages"]))[-1]
        wanted = [{"instance_id": instance, "method": m, "arguments": a} for m, a in steps]
        return calls(*[("hacoo_call", arguments) for arguments in wanted])

    return turn


LIBRARY = ("api_read_liberty", {"pdk": "osu018"})
TIMING = ("api_report_timing", {})


def clock(period):
    return ("api_set_clock", {"period_ns": period, "port": "clk"})


@pytest.fixture
def timed(tmp_path):
    """The turns that synthesize a small design and load it in OpenSTA."""
    (tmp_path / "chip.v").write_text(
        "module chip(input clk, input [3:0] a, output reg [3:0] q);\n"
        "always @(posedge clk) q <= q + a;\nendmodule\n"
    )
    load = ("api_load_design", {"path": "chip.v", "top": "chip"})
    write = ("api_write_netlist", {"path": "gates.v"})
    return [
        spawn("yosys"),
        on_instance(LIBRARY, load, ("api_run_synthesis", {"effort": "low"}), write),
        spawn("opensta"),
        on_instance(LIBRARY, ("api_load_design", {"path": "gates.v", "top": "chip"})),
    ]


@pytest.mark.parametrize(
    ("steps", "verdict"),
    [
        ([clock(10), TIMING], "pass"),
        ([clock(0.1), TIMING, ("api_report_timing", {"path_type": "hold"})], "fail"),
        ([clock(0.1), TIMING, clock(10), ("api_report_timing", {"max_paths": 1})], "unknown"),
        ([clock(10), TIMING, clock(0.1)], "unknown"),
        ([clock(10), ("api_read_spef", {"path": "missing.spef"}), TIMING], "unknown"),
    ],
    ids=["met", "another check passes", "relaxed", "changed since", "a step failed"],
)
def test_the_exit_status_follows_hacoo_and_not_the_model(ask, timed, steps, verdict):
    summary = ask([*timed, on_instance(*steps), says("Timing is met.")])
    assert summary["answer"] == "Timing is met."
    assert all(failure["method"] == "api_read_spef" for failure in summary["failures"])
    assert (summary["verdict"], summary["exit"]) == (verdict, int(verdict != "pass"))


def test_a_flow_is_followed_to_its_verdict(ask, model, timed):
    params = {"design_path": "gates.v", "top": "chip", "clock_period_ns": 0.1}
    start = {"template": "sta_only", "params": params}
    summary = ask([*timed[:2], calls(("hacoo_flow_start", start)), says("ok")])
    assert (summary["verdict"], summary["exit"]) == ("fail", 1)
    assert '"verdict":"fail"' in model.results()[-1]


def test_a_word_alone_is_no_success(ask):
    summary = ask([says("All done.")])
    assert (summary["exit"], summary["verdict"]) == (1, None)
    assert "ran no tool" in summary["stderr"]
    assert ask([PING, says("It is up.")], "--no-check")["exit"] == 0
    summary = ask([PING, says("Timing is met.")])
    assert (summary["exit"], "checked nothing" in summary["stderr"]) == (1, True)


def test_the_model_has_the_tools_and_rights_of_hacoo_mcp(ask, model, shared_server, tmp_path):
    shared_server.owner("api_license_pool_set", feature="A", seats=1)
    turns = [
        calls(
            ("hacoo_spawn_instance", {"tool": "opensta", "workdir": str(tmp_path.parent)}),
            ("bridge_execute", {"tool": "opensta", "command": ["x.tcl"]}),
            ("hacoo_call", {"method": "api_license_acquire", "arguments": {"feature": "A"}}),
            ("hacoo_spawn_instance", {"tool": "opensta"}),
        ),
        on_instance(("api_eval", {"script": "exec id"})),
        says("Done."),
    ]
    summary = ask(turns)
    outside, job, _, _, script = model.results()
    assert "ERROR DENIED" in outside
    assert "capability script" in job
    assert "capability script" in script
    assert [failure["method"] for failure in summary["failures"]] == [
        "api_bridge_execute",
        "api_eval",
    ]
    assert shared_server.owner("api_license_status")["A"]["holders"] == []

    listed = shared_server.mcp(tmp_path).request("tools/list")["result"]["tools"]
    offered = [tool["function"] for tool in model.requests[0]["tools"]]
    assert [list(tool["parameters"]["properties"]) for tool in offered] == [
        list(tool["inputSchema"]["properties"]) for tool in listed
    ]
    assert not re.search(r'"(maxLength|maxItems)": \d|"pattern": "', json.dumps(offered))
    assert (model.requests[0]["model"], model.requests[0]["key"]) == ("scripted", f"Bearer {KEY}")
    assert model.requests[1]["messages"][2]["reasoning_content"] == "Let me see."
    with open(summary["transcript"]) as transcript:
        said = [json.loads(line)["message"] for line in transcript]
    assert said[:-1] == model.requests[-1]["messages"]
    assert said[1] == {"role": "user", "content": "做 it"}


def test_an_agent_has_its_prompt_and_only_its_tools(ask, model, shared_server):
    summary = ask([spawn("yosys"), says("Synthesized.")], "--agent", "sta")
    agents = shared_server.owner("api_list_agents", prompts=True)
    prompt = next(agent["prompt"] for agent in agents if agent["name"] == "sta")
    assert model.requests[0]["messages"][0]["content"].startswith(prompt)
    assert "AGENT_FORBIDDEN" in model.results()[0]
    assert summary["exit"] == 1
    assert "nobody" in ask([], "--agent", "nobody")["stderr"]


def cut(turn):
    return {"body": turn["body"].partition('"finish_reason": "tool_calls"')[0]}


@pytest.mark.parametrize(
    "fault",
    [
        refuses(503),
        cut(spawn("opensta")),
        {**spawn("opensta"), "headers": {"Content_Length": 99999}},
        {"body": event({"content": "Hm"}) + 'data: {"error": {"message": "out of memory"}}\n\n'},
        {"body": "<html>A proxy's page</html>"},
        says(" \n"),
        None,
    ],
    ids=["503", "cut", "dropped connection", "error in the stream", "not JSON", "empty", "silent"],
)
def test_a_passing_fault_is_retried_and_nothing_of_it_runs(ask, model, fault):
    summary = ask(
        [fault, PING, says("Up.")], "--no-check", *(["--timeout", "0.9"] if fault is None else [])
    )
    assert (summary["exit"], summary["steps"], summary["tool_calls"]) == (0, 2, 1)
    assert model.requests[0] == model.requests[1]


def test_retries_back_off_heed_retry_after_and_end(ask, model):
    summary = ask([refuses(429, Retry_After=1), refuses(500), refuses(429, "busy")], "--retries", 2)
    assert (summary["exit"], summary["end"]) == (1, "failed")
    assert "429: busy" in summary["stderr"]
    with open(summary["transcript"]) as transcript:
        first, second = [
            json.loads(line)["wait_sec"] for line in transcript if 'wait_sec":' in line
        ]
    assert first == 1
    assert 0.5 <= second < 1


def test_retry_after_may_be_a_date(ask):
    def busy(_):
        return refuses(503, Retry_After=email.utils.formatdate(time.time() + 4, usegmt=True))

    summary = ask([busy, PING, says("Up.")], "--no-check")
    with open(summary["transcript"]) as transcript:
        (wait,) = [json.loads(line)["wait_sec"] for line in transcript if 'wait_sec":' in line]
    assert 1 <= wait <= 4


def test_signed_reasoning_is_sent_back_and_content_may_be_an_array(ask, model):
    signed = {"google": {"thought_signature": "c2ln"}}
    thought = {"type": "reasoning.text", "index": 0}
    sealed = {"type": "reasoning.encrypted", "index": 1, "data": "e30"}
    call = {"id": "a", "function": {"name": "hacoo_ping", "arguments": "{}"}}
    deltas = [
        {"reasoning_details": [{**thought, "text": "Let me ", "signature": None}]},
        {"reasoning_details": [{**thought, "text": "see.", "signature": "s"}, sealed]},
        {"tool_calls": [{**call, "extra_content": signed}], "extra_content": signed},
    ]
    blocks = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Up."}]
    summary = ask([stream(deltas, "tool_calls"), stream([{"content": blocks}], "stop")])
    sent = model.requests[-1]["messages"][-2]
    assert sent["reasoning_details"] == [
        {**thought, "text": "Let me see.", "signature": "s"},
        sealed,
    ]
    assert sent["extra_content"] == sent["tool_calls"][0]["extra_content"] == signed
    assert summary["answer"] == "Up."


@pytest.mark.parametrize("room", [300_000, 50_000, 12_000])
def test_a_long_run_stays_within_the_context(ask, model, tmp_path, room):
    (tmp_path / "long.txt").write_text(("é" * 100 + "\n") * 100)
    read = {"method": "api_file_read", "arguments": {"path": "long.txt"}}
    script = [calls(("hacoo_call", read))] * 30 + [says("Read.")]
    refused = []

    def turn(request):
        model.turns.append(turn)
        if len(json.dumps(request["messages"], ensure_ascii=False).encode()) <= room:
            return script.pop(0)
        refused.append(request)
        return refuses(400, "This model's maximum context length is 8192 tokens")

    summary = ask([turn], "--no-check")
    assert (summary["exit"], summary["tool_calls"]) == (0, 30)
    assert "做 it" in [message["content"] for message in model.requests[-1]["messages"]]
    assert "shortened" in model.results()[0]
    assert ("shortened" in model.results()[-1]) == (room < 20_000)
    assert not refused or room < 200_000


def test_a_task_that_alone_is_too_long_fails(ask):
    summary = ask([refuses(400, "prompt is too long")])
    assert (summary["end"], summary["steps"]) == ("failed", 0)
    assert "prompt is too long" in summary["stderr"]


def test_a_lasting_fault_names_its_cause_and_never_the_key(ask, model):
    summary = ask([refuses(401, f"{KEY} is wrong")])
    assert len(model.requests) == 1
    assert "check VLLM_API_KEY" in summary["stderr"]
    assert KEY not in json.dumps(summary)
    model.models = ["a", "b"]
    assert "set VLLM_MODEL; the endpoint lists: a, b" in ask([])["stderr"]
    assert ask([], VLLM_BASE_URL="")["exit"] == 2
    assert ask([], "--max-steps", "-1")["exit"] == 2


def test_malformed_calls_are_explained_to_the_model(ask, model):
    bad = [("hacoo_ping", '{"a": '), ("hacoo_ping", "[1]"), ("hacoo_pong", {}), ("hacoo_ping", "")]
    summary = ask(
        [calls(*bad), calls(("hacoo_ping", {}), finish_reason="length"), says("Up.")], "--no-check"
    )
    broken, listed, unknown, blank, too_long = model.results()
    assert "one JSON object" in broken
    assert "one JSON object" in listed
    assert "Did you mean hacoo_ping" in unknown
    assert "ERROR" not in blank
    assert "length limit" in too_long
    assert (summary["exit"], summary["tool_calls"]) == (0, 1)


def test_a_whole_answer_with_no_ids_or_usage_is_understood(ask, model):
    call = {"function": {"name": "hacoo_ping", "arguments": {}}}
    whole = {"choices": [{"message": {"content": None, "tool_calls": [call, call]}}]}
    crlf = {"body": ": keep-alive\r\n\r\n" + says("时序 ok")["body"].replace("\n", "\r\n")}
    url = model.url.removesuffix("v1")
    summary = ask([{"body": json.dumps(whole)}, crlf], VLLM_BASE_URL=url, VLLM_MODEL="kimi")
    assert (summary["answer"], summary["tool_calls"]) == ("时序 ok", 2)
    assert summary["tokens"] > 1000
    assert model.requests[0]["model"] == "kimi"


def test_limits_end_the_run_as_a_failure(ask, model):
    summary = ask([spawn("opensta"), PING], "--max-steps", 2)
    assert (summary["exit"], summary["end"]) == (1, "out_of_steps")
    summary = ask([PING, PING], "--max-tokens", 150)
    assert (summary["exit"], summary["end"], summary["tokens"]) == (1, "out_of_tokens", 200)
    assert model.requests[-1]["max_completion_tokens"] == 50
    assert ask([PING, says("Timing is", "length")])["end"] == "out_of_tokens"


def test_a_refusal_is_no_answer(ask):
    filtered = calls(("hacoo_ping", {}), finish_reason="content_filter")
    for refusal in filtered, stream([{"refusal": "I cannot."}], "stop"):
        summary = ask([PING, refusal])
        assert (summary["exit"], summary["end"], summary["tool_calls"]) == (1, "failed", 1)
    assert "refused: I cannot." in summary["error"]["message"]


@pytest.mark.parametrize("during", ["request", "call"])
def test_an_interrupted_run_leaves_nothing_behind(server, model, tmp_path, during):
    server.owner("api_bridge_register", name="sleep", binary="/bin/sleep")
    assert server.cli("agents", "allow", "flow", "sleep").returncode == 0
    job = calls(("bridge_execute", {"tool": "sleep", "command": ["170"]}))
    model.turns += [spawn("opensta"), job if during == "call" else None]
    env = {**server.env, "VLLM_BASE_URL": model.url}
    process = subprocess.Popen([HACOO, "ask", "x"], env=env, cwd=tmp_path, stdout=subprocess.PIPE)
    until(lambda: len(model.requests) == 2)
    until(lambda: during == "request" or len(server.keepers()) == 2)
    if during == "call":
        process.send_signal(signal.SIGINT)
    else:
        until(lambda: process.terminate() or not server.keepers())
    assert b"transcript in" in process.communicate()[0]
    assert process.returncode == 1
    until(lambda: not server.keepers())
