"""A command that has a server of its own leaves nothing, however it is ended."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

import pytest
from harness import HACOO, ROOT, alive, descendants, until

STUB = ".hacoo-stub"


def processes_in(folder):
    """Those that were given the folder as TMPDIR, and all under them, by name."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"TMPDIR={folder}".encode() in (process / "environ").read_bytes().split(b"\0"):
                for pid in [int(process.name), *descendants(process.name)]:
                    found[pid] = Path(f"/proc/{pid}/comm").read_text().strip()
    return found


@pytest.mark.parametrize(
    "words, awaited, ending",
    [
        (["demo"], STUB, signal.SIGTERM),
        (["demo"], STUB, signal.SIGKILL),
        (["demo"], STUB, signal.SIGPIPE),
        (["demo"], None, signal.SIGKILL),
        (["adapter", "test", ROOT / "adapters/yosys"], STUB, signal.SIGKILL),
    ],
)
def test_nothing_is_left(make_server, tmp_path, words, awaited, ending):
    env = make_server(TMPDIR=tmp_path).env
    with subprocess.Popen(
        [HACOO, *words], env=env, stdout=subprocess.PIPE, start_new_session=True
    ) as command:
        if awaited:
            until(lambda: awaited in processes_in(tmp_path).values())
        else:
            until(lambda: list(tmp_path.glob("*/home/logs")))
        seen = processes_in(tmp_path)
        if ending == signal.SIGPIPE:
            command.stdout.close()
        else:
            os.killpg(command.pid, ending)
    assert command.returncode != 0
    until(lambda: not processes_in(tmp_path) and not any(map(alive, seen)))
    assert not list(tmp_path.iterdir())
