"""Runs each page's examples in order, in one folder and with a server of the page's own.

After a block's language, file=PATH saves the block in place of running it, and fails="TEXT" marks
one that must exit with 1 and print that text. skip="REASON" marks one that cannot run here. Even
then, the hacoo commands and options that it names must exist."""

import functools
import json
import re
import shlex
import subprocess
import sys
import textwrap
from dataclasses import dataclass

import pytest
import yaml
from harness import BUILD, HACOO, ROOT
from harness.model import Model, calls, says

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]

# What stands in a page for a value of the reader's own.
FIRST = "$({} | grep -o '{}-[0-9a-f]\\+' | {} -n 1)"
PLACEHOLDERS = {
    "inst-...": FIRST.format("hacoo instances", "inst", "head"),
    "tok-...": FIRST.format("hacoo token list | grep ada", "tok", "tail"),
    "run-...": FIRST.format("hacoo flow list", "run", "head"),
    "kb-0123456789": FIRST.format("hacoo knowledge list sta", "kb", "tail"),
    "/projects/chip": '"$PWD"',
    "build/hacoo": "hacoo",
    "http://gpu1:8000/v1": "$MODEL_URL",
    "hacoo serve\n": "hacoo serve --port 0 --http-port 0 >ready 2>log & head -n 1 ready >address\n",
    "eda1:9877": "$(cut -d ' ' -f 3 address | cut -d = -f 2)",
}
# These keep a page's server on loopback, and its examples quick.
VARIABLES = {
    "team-server": {"HACOO_HOST": "127.0.0.1", "HACOO_TLS": 1},
    "verify-a-block": {"MUTANTS": 8},
}
# What the scripted model answers on a page.
CLOSURE = {
    "template": "timing_closure",
    "workdir": "closed",
    "params": {"design_path": "accumulator.v", "top": "accumulator", "sdc": "accumulator.sdc"},
}
TURNS = {"close-timing": [calls(("hacoo_flow_start", CLOSURE)), says("Timing is met.")]}
# What a page takes for granted.
BEFORE = {
    # A server that runs as root gives a user's tools an unprivileged account.
    "team-server": "mkfifo ready; chmod a+rx .",
    "reports": f"""sed 's/ -limit 2//; /^SPACING/,+1d; s/2 Viols/1 Viols/' \
        '{ROOT}/tests/fixtures/reports/innovus_drc.rpt' > route.drc.rpt""",
    "team": """
        hacoo bridge register our_checker /usr/bin/true
        hacoo call api_knowledge_add --args '{"agent": "sta", "symptom": "a", "resolution": "b"}'
        hacoo call api_ping --run-id cpu-0412""",
}
# These are how the tests themselves are built and started.
OUR_OWN = re.compile(r"^make (demo|test)\b.*$", re.M)


@dataclass
class Block:
    line: int
    language: str
    marks: dict
    text: str


def blocks_of(page):
    source = page.read_text()
    for found in re.finditer(r"^( *)```([^\n]*)\n(.*?)^\1```$", source, re.M | re.S):
        language, *marks = shlex.split(found[2]) or [""]
        line = source.count("\n", 0, found.start()) + 1
        marks = dict(mark.split("=", 1) for mark in marks)
        yield Block(line, language, marks, textwrap.dedent(found[3]))


@functools.cache
def help_of(command):
    return subprocess.run([HACOO, command, "--help"], capture_output=True, text=True).stdout


def check_commands(script):
    for command, rest in re.findall(r"(?:^|[ (/])hacoo (?!hacoo)([a-z]+)([^#\n]*)", script, re.M):
        assert help_of(command), f"there is no command {command}"
        for option in re.findall(r"[ \[](--[a-z-]+)", rest.split(" -- ")[0]):
            assert f"{option} " in help_of(command), f"hacoo {command} has no {option}"


def run(command, folder, env, status=0):
    done = subprocess.run(
        command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def try_block(block, folder, env):
    text = block.text
    if block.language == "sh":
        check_commands(re.sub(r" #.*", "", text))
    if "skip" in block.marks:
        assert block.marks["skip"], "give the reason"
    elif block.language == "json":
        json.loads(text)
    elif block.language == "yaml":
        yaml.safe_load(re.sub(r"\$\(\w+: (.*?)\)", r"\1", text))  # as `hacoo verify` fills them in
    if "file" in block.marks:
        (folder / block.marks["file"]).parent.mkdir(parents=True, exist_ok=True)
        (folder / block.marks["file"]).write_text(text)
    if "skip" in block.marks or "file" in block.marks:
        return
    if block.language in ("sh", "bash"):
        for placeholder, value in PLACEHOLDERS.items():
            text = text.replace(placeholder, value)
        status = 1 if "fails" in block.marks else 0
        printed = run(["bash", "-ec", OUR_OWN.sub("", text)], folder, env, status)
        assert block.marks.get("fails", "") in printed
    elif block.language == "console":
        command, shown = text.removeprefix("$ ").split("\n", 1)
        assert run(["bash", "-ec", command], folder, env).split() == shown.split()
    elif block.language == "python":
        run([sys.executable, "-c", text], folder, env)
    elif block.language == "tcl":
        (folder / "example.tcl").write_text(text)
        run(["tclsh", "example.tcl"], folder, env)
    elif block.language == "c":
        (folder / "example.c").write_text(text)
        build = "cc -Wall -Werror example.c $(pkg-config --cflags --libs hacoo)"
        run(["sh", "-ec", f"{build}; ./a.out"], folder, env)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(blocks_of(page))], ids=lambda page: page.stem
)
def test_the_examples_of(page, make_server, tmp_path):
    env = {
        **make_server(HACOO_PLUGIN_TIMEOUT_S=120, **VARIABLES.get(page.stem, {})).env,
        "PATH": f"{BUILD}:/usr/bin:/bin",
        "PYTHONPATH": f"{BUILD}/sdk/python:{BUILD}/python_host",
        "TCLLIBPATH": f"{{{BUILD}/sdk/tcl}}",
        "PKG_CONFIG_PATH": str(BUILD),
    }
    design = next(blocks_of(ROOT / "docs/reference/sdk.md"))
    (tmp_path / "top.v").write_text(design.text)
    if page.stem in BEFORE:
        run(["bash", "-ec", BEFORE[page.stem]], tmp_path, env)
    with Model() as model:
        model.turns += TURNS.get(page.stem, [])
        for block in blocks_of(page):
            print(f"{page.name}:{block.line}")
            try_block(block, tmp_path, {**env, "MODEL_URL": model.url})


def anchors_of(page):
    prose = re.sub(r"^( *)```.*?^\1```$", "", page.read_text(), flags=re.M | re.S)
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page in [*PAGES, ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md"]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken


def test_the_index_names_every_page():
    index = (ROOT / "docs/README.md").read_text()
    pages = [page.relative_to(ROOT / "docs") for page in PAGES if page.name != "README.md"]
    assert [page for page in pages if f"({page})" not in index] == []


def test_the_method_reference_is_the_registrys(tmp_path):
    made = run([HACOO, "methods", "--markdown"], tmp_path, {"HOME": str(tmp_path)})
    assert made == (ROOT / "docs/reference/methods.md").read_text(), "run make docs"


def test_the_guide_adds_its_tool_in_under_40_lines():
    blocks = blocks_of(ROOT / "docs/guides/adapters.md")
    files = [block.text for block in blocks if block.marks.get("file", "").startswith("icarus/")]
    assert len(files) == 3 and "".join(files).count("\n") < 40


@pytest.mark.parametrize(
    "language, marks, text",
    [
        ("sh", {}, "false\ntrue"),
        ("sh", {"skip": "a reason"}, "hacoo call --no-such-option"),
        ("sh", {"fails": "a reason"}, "echo a reason"),
        ("sh", {"fails": "a reason"}, "echo another; false"),
        ("python", {}, "1 / 0"),
        ("tcl", {}, "no_such_command"),
        ("json", {}, "{"),
        ("yaml", {}, "a: ["),
    ],
)
def test_a_wrong_example_fails(language, marks, text, tmp_path):
    with pytest.raises((AssertionError, ValueError, yaml.YAMLError)):
        try_block(Block(1, language, marks, text), tmp_path, {"PATH": "/usr/bin:/bin"})
