"""`hacoo agents sync` writes the team into a project and keeps what the user has there."""

import json

import pytest
import tomllib
from harness import McpStdio
from teamwork import NINE

CLIENTS = ["opencode", "claude", "codex"]
SERVERS = {f"hacoo-{name}" for name in NINE | {"orchestrator"}}


@pytest.fixture
def sync(shared_server, tmp_path):
    def run(*args, **env):
        done = shared_server.cli_json("agents", "sync", *args, cwd=tmp_path, env=env)
        return {file["path"]: file["action"] for file in done["files"]}

    yield run
    shared_server.owner("api_agents_reset")


def everything(folder):
    return "".join(path.read_text() for path in folder.rglob("*") if path.is_file())


def settings(folder, name="opencode.json"):
    return json.loads((folder / name).read_text())


def test_each_agent_gets_its_own_bound_server(sync, tmp_path):
    sync(VLLM_BASE_URL="http://127.0.0.1:8000/v1", VLLM_MODEL="org/kimi")
    config = settings(tmp_path)
    assert set(config["mcp"]) == SERVERS
    assert config["provider"]["vllm"]["options"]["baseURL"] == "http://127.0.0.1:8000/v1"
    assert (config["model"], config["default_agent"]) == ("vllm/org/kimi", "orchestrator")
    assert {p.stem for p in (tmp_path / ".opencode/agents").iterdir()} == NINE | {"orchestrator"}
    assert len(list(tmp_path.glob(".opencode/skills/*/SKILL.md"))) >= 5
    entry = config["mcp"]["hacoo-sta"]
    mcp = McpStdio(entry["command"], cwd=tmp_path, env=entry["environment"])
    assert "the agent sta may not" in mcp.refusal("hacoo_spawn_instance", tool="yosys")
    mcp.close()


@pytest.mark.parametrize("client", CLIENTS)
def test_it_writes_no_secret_and_nothing_the_second_time(shared_server, sync, tmp_path, client):
    secrets = {"VLLM_API_KEY": "k3y-s3cret", "VLLM_BASE_URL": "http://u:s3cret@127.0.0.1/v1"}
    env = {**secrets, "VLLM_MODEL": "m", "HACOO_TOKEN": shared_server.token}
    assert set(sync("--client", client, **env).values()) == {"written"}
    assert set(sync("--client", client, **env).values()) == {"unchanged"}
    assert "s3cret" not in everything(tmp_path)
    assert shared_server.token not in everything(tmp_path)


@pytest.mark.parametrize("client", CLIENTS)
def test_remote_needs_no_hacoo_and_drops_a_disabled_agent(shared_server, sync, tmp_path, client):
    sync("--client", client)
    shared_server.owner("api_agent_disable", agent="thermal")
    actions = sync("--client", client, "--remote", "https://eda.example:3912/")
    assert [path for path, action in actions.items() if action == "removed"] == [
        f".{client}/agents/thermal.{'toml' if client == 'codex' else 'md'}"
    ]
    text = everything(tmp_path)
    assert "https://eda.example:3912/mcp" in text
    assert "HACOO_TOKEN_STA" in text
    for absent in "--agent", "hacoo-thermal", str(shared_server.home):
        assert absent not in text


def test_the_users_settings_and_files_are_kept(shared_server, sync, tmp_path):
    mine = {"model": "own/m", "theme": "暗", "mcp": {"hacoo-docs": {"url": "u"}}, "n": 0.1}
    real = tmp_path / "dotfile.json"
    real.write_text("\ufeff" + json.dumps({**mine, "permission": "ask"}))
    real.chmod(0o600)
    (tmp_path / "opencode.json").symlink_to(real)
    agents = tmp_path / ".opencode/agents"
    agents.mkdir(parents=True)
    for name in "pv.md", "helper.md":
        (agents / name).write_text("mine")
    assert (
        sync(VLLM_BASE_URL="http://127.0.0.1/v1", VLLM_MODEL="m")[".opencode/agents/pv.md"]
        == "kept"
    )

    config = settings(tmp_path, real.name)
    config["mcp"]["hacoo-sta"]["timeout"] = 5
    real.write_text(json.dumps(config))
    for name in "sta.md", "dft.md":
        (agents / name).write_bytes(
            (agents / name).read_bytes().replace(b"\n", b"\r\n") + b"Our corners."
        )
    (agents / "apr.md").write_text("Edited " + (agents / "apr.md").read_text())
    for name in "dft", "apr":
        shared_server.owner("api_agent_disable", agent=name)
    assert sync()[".opencode/agents/sta.md"] == "written"

    config = settings(tmp_path, real.name)
    assert {**config, "mcp": mine["mcp"]}.items() >= mine.items()
    assert set(config["mcp"]) == SERVERS - {"hacoo-dft", "hacoo-apr"} | {"hacoo-docs"}
    assert (config["mcp"]["hacoo-sta"]["timeout"], config["permission"]["*"]) == (5, "ask")
    assert real.stat().st_mode & 0o777 == 0o600
    assert all(
        (agents / name).read_text().endswith("Our corners.") for name in ["sta.md", "dft.md"]
    )
    assert (agents / "apr.md").read_text().startswith("Edited")
    assert (agents / "pv.md").read_text() == (agents / "helper.md").read_text() == "mine"


def test_a_file_with_comments_is_not_rewritten(shared_server, sync, tmp_path):
    commented = '{\n  // ours\n  "model": "own/m",\n}\n'
    for name in "opencode.json", ".mcp.json":
        (tmp_path / name).write_text(commented)
    sync(VLLM_BASE_URL="http://127.0.0.1/v1", VLLM_MODEL="m")
    second = settings(tmp_path, ".opencode/opencode.json")
    assert (set(second["mcp"]), "model" in second) == (SERVERS, False)
    done = shared_server.cli("agents", "sync", "--client", "claude", cwd=tmp_path)
    assert (done.returncode, ".mcp.json" in done.stderr) == (1, True)
    assert (
        (tmp_path / "opencode.json").read_text()
        == (tmp_path / ".mcp.json").read_text()
        == commented
    )


def test_a_client_is_told_what_to_trust_of_a_server_with_tls(make_server, tmp_path):
    server = make_server(HACOO_TLS=1)
    server.cli("whoami")
    record = json.loads((server.home / "server.json").read_text())
    way = {"HACOO_SERVER": f"127.0.0.1:{record['port']}", "HACOO_SERVER_PIN": record["pin"]}
    env = {**way, "HACOO_TOKEN": server.token}
    server.cli_json("agents", "sync", "--client", "codex", cwd=tmp_path, env=env)
    config = tomllib.loads((tmp_path / ".codex/config.toml").read_text())
    assert config["mcp_servers"]["hacoo-sta"]["env"] == way


def test_codex_gets_valid_toml_inside_the_users_file(sync, tmp_path):
    file = tmp_path / ".codex/config.toml"
    file.parent.mkdir()
    file.write_text('# mine\nmodel = "own"')
    sync("--client", "codex")
    file.write_text(file.read_text() + '[mcp_servers.docs]\nurl = "u"\n')
    sync("--client", "codex", "--remote", "https://eda.example")
    config = tomllib.loads(file.read_text())
    assert (config["model"], set(config["mcp_servers"])) == ("own", SERVERS | {"docs"})
    assert config["mcp_servers"]["hacoo-pv"]["bearer_token_env_var"] == "HACOO_TOKEN_PV"
    sta = tomllib.loads((tmp_path / ".codex/agents/sta.toml").read_text())
    assert sta["features"] == {"shell_tool": False}


@pytest.mark.parametrize(
    "wrong", [["--client", "vim"], ["--remote", "host"], ["--remote", "https://t@h"]]
)
def test_wrong_usage_writes_nothing(shared_server, tmp_path, wrong):
    assert shared_server.cli("agents", "sync", *wrong, cwd=tmp_path).returncode == 2
    assert not list(tmp_path.iterdir())


def test_an_agent_reads_and_writes_text_but_not_its_own_set_up(shared_server, sync, tmp_path):
    sync()
    mcp = shared_server.mcp(tmp_path, "--agent", "sta")

    def call(method, **arguments):
        return {"method": method, "arguments": {"text": True, **arguments}}

    text = "约束\n" + "时钟" * 9 + "\nend"
    mcp("hacoo_call", **call("api_file_put", path="a.sdc", content=text))
    pieces = [{"next_offset": 0, "eof": False, "content": ""}]
    while not pieces[-1]["eof"]:
        wish = call("api_file_get", path="a.sdc", offset=pieces[-1]["next_offset"], limit=10)
        pieces.append(mcp("hacoo_call", **wish)["data"])
    assert "".join(piece["content"] for piece in pieces) == (tmp_path / "a.sdc").read_text() == text
    for path in "opencode.json", ".opencode/agents/sta.md", ".opencode/plugins/hacoo.js":
        assert "DENIED" in mcp.refusal("hacoo_call", **call("api_file_put", path=path, content=""))
    (tmp_path / "link").symlink_to(shared_server.home / "token")
    assert "DENIED" in mcp.refusal("hacoo_call", **call("api_file_get", path="link"))
