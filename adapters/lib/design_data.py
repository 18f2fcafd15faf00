"""Design data is read by the program hacoo-design, in C."""

from __future__ import annotations

import json
import os
import subprocess

import serve
from analysis.files import ToolFailed
from serve import Json


def run(*words: str) -> Json:
    """What the program prints. A fault in the input is a refusal."""
    command = [os.environ["HACOO_DESIGN"], *words]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode == 1:
        serve.refuse(done.stderr.strip())
    if done.returncode:
        raise ToolFailed(f"hacoo-design ended with status {done.returncode}: {done.stderr}")
    answer: Json = json.loads(done.stdout)
    return answer
