"""Runs `hacoo report`, which needs no server."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "tests/fixtures/reports"
HACOO = Path(os.environ.get("HACOO_BUILD", ROOT / "build")) / "hacoo"
# Each only prints, and returns as if it had worked.
FAILING_IN_MAGIC = [
    "gds read absent",
    "gds write /absent/out.gds",
    "def read absent",
    "save /absent/out",
    "drc chekc",
    "drc style absent",
    "cif istyle absent",
    "paint absent",
    "select cell absent",
    "cellname rename absent other",
    "flatten",
]


def run_report(*arguments, stdin=b""):
    return subprocess.run([HACOO, "report", *arguments], input=stdin, capture_output=True)


def report(*arguments, stdin=b""):
    done = run_report("--json", *arguments, stdin=stdin)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def report_text(text, *options):
    return report("-", *options, stdin=text.encode() if isinstance(text, str) else text)
