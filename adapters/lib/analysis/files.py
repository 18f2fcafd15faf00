"""Text as users save it, scratch folders, and the programs that do the solving."""

from __future__ import annotations

import codecs
import gzip
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import serve


class ToolFailed(Exception):
    """A program gave no result that can be trusted."""


def read_text(path: str | Path) -> str:
    content = Path(path).read_bytes()
    if content.startswith(b"\x1f\x8b"):
        content = gzip.decompress(content)
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if is_wide else "utf-8-sig", "replace").replace("\r\n", "\n")


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder in which programs find their files under plain names."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def run(folder: Path, *command: str) -> str:
    """What a program prints."""
    # hacoo knows the version of the adapter's own program only.
    if command[0] != os.environ.get("HACOO_BINARY") and (program := shutil.which(command[0])):
        serve.reads(program)
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
    except FileNotFoundError:
        serve.refuse(f"the program {command[0]} was not found; install it", "BACKEND_ERROR")
    if done.returncode:
        print(done.stdout)
        last = " ".join(done.stdout.split("\n")[-4:]).strip()[-400:]
        raise ToolFailed(f"{Path(command[0]).name} ended with status {done.returncode}: {last}")
    return done.stdout
