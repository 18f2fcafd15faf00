"""A tool that is installed under a prefix sees its installation, and nothing beside it."""

import pytest
from bridging import write_program

PRIVATE = [".condarc", ".ssh/id", "envs/other/notes", "etc/token"]
LAYOUTS = {
    "conda": (
        "bin/tool",
        ["lib/tcl8.6/init.tcl", "share/other/data", "include/a.h", "x86_64-conda-linux-gnu/libc"],
        [*PRIVATE, "conda-meta/state"],
    ),
    "suite": ("bin/tool", ["libexec/tool", "py3bin/python3", "share/yosys/cells.v"], PRIVATE),
    "nix": (
        "nix/store/a-tool/bin/tool",
        ["nix/store/b-tcl/lib/init.tcl"],
        [*PRIVATE, "nix/var/db"],
    ),
    "home": ("bin/tool", ["lib/a.so", "share/tool/data"], [*PRIVATE, "share/keyrings/login"]),
}


@pytest.mark.parametrize("linked", [False, True], ids=["direct", "linked"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_tool_sees_its_installation_only(shared_server, tmp_path, layout, linked):
    name, needed, private = LAYOUTS[layout]
    prefix = tmp_path / "prefix"
    for path in [prefix / each for each in (name, *needed, *private)]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("")
    program = prefix / name
    write_program(program, 'exec helper "$@"')
    write_program(
        program.with_name("helper"), f'for f; do test -e "{prefix}/$f" && echo "$f"; done; true'
    )
    if linked:
        (tmp_path / "tool").symlink_to(program)
        program = tmp_path / "tool"
    owner, tool = shared_server.owner, f"{layout}_{int(linked)}"
    owner("api_bridge_register", name=tool, binary=str(program))
    job = owner("api_bridge_execute", tool=tool, args=needed + private)
    assert job["output"].split() == needed
