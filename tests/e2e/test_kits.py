"""hacoo pdk, and what a flow asks of its kit. The kits are made from the osu018 library."""

import json
import os
import re
import shutil

import pytest
from bridging import write_program
from harness import ROOT, descendants, until
from open_tools import LIBERTY

CELLS = LIBERTY.read_text()
LEF = LIBERTY.with_suffix(".lef").read_text()
EXTRA_CELLS = """
cell (TIE) { area : 1; pin (H) { direction : output; function : "1"; }
                       pin (L) { direction : output; function : "0"; } }
cell (ICG) { clock_gating_integrated_cell : latch_posedge; pin (C) { direction : input; } }
"""
MACRO = """library (ram) { nom_voltage : 1.8; type (w) { bit_width : 2; }
    cell (RAM) { bus (Q) { bus_type : w; direction : output; } } }"""
CONFIG = """export FLAVOUR ?= plain
export CORNER ?= WC
export TECH_LEF = $(PLATFORM_DIR)/lef/$(PLATFORM).lef
TEMPLATE = $(abspath $(PLATFORM_DIR)/lib/$(FLAVOUR)_X.lib)
$(foreach corner,BC WC,$(eval export $(corner)_LIB_FILES = $(subst X,$(corner),$(TEMPLATE))))
export LIB_FILES = $($(CORNER)_LIB_FILES) $(ADDITIONAL_LIBS)
export DONT_USE_CELLS = NAND2* \\
    XOR2X1
export FILL_CELLS ?= FILL
export TIEHI_CELL_AND_PORT = TIE H
export PWR_NETS_VOLTAGES ?= vdd 1.8
"""
RTL = "module top (input clk, a, b, output reg y); always @(posedge clk) y <= ~(a & b); endmodule"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def library(path, volts=1.8, celsius=25):
    text = CELLS.replace("nom_voltage : 1.8", f"nom_voltage : {volts}")
    text = text.replace("nom_temperature : 25", f"nom_temperature : {celsius}")
    return write(path, text.rstrip()[:-1] + EXTRA_CELLS + "}\n")


def platform(folder):
    write(folder / "config.mk", CONFIG)
    write(folder / f"lef/{folder.name}.lef", LEF)
    for name in "plain_BC", "plain_WC", "other_BC", "other_WC":
        library(folder / f"lib/{name}.lib")
    return folder


def files_of(pdk):
    return {c: [path.rsplit("/")[-1] for path in paths] for c, paths in pdk["libraries"].items()}


def refusal(server, *args, **options):
    done = server.cli("pdk", "add", *args, **options)
    assert done.returncode == 1, done.stdout
    return done.stderr


def run(server, folder, template="rtl_timing", **params):
    design = {"design_path": str(write(folder / "rtl/top.v", RTL)), "top": "top"}
    clock = {} if "sdc" in params else {"clock_period_ns": 5}
    return server.owner("api_flow_start", template=template, params={**design, **clock, **params})


def error_before_any_stage(manifest):
    assert manifest["status"] == "failed" and manifest["stages"] == []
    return manifest["error"]


def test_an_orfs_platform_serves_flows_at_once(shared_server, tmp_path):
    folder = platform(tmp_path / "my 芯片 kits/tiny")
    pdk = shared_server.cli_json("pdk", "add", "tiny/", cwd=folder.parent)
    assert files_of(pdk) == {"fast": ["plain_BC.lib"], "slow": ["plain_WC.lib"]}
    assert (pdk["default_corner"], pdk["lef"]) == ("slow", [f"{folder}/lef/tiny.lef"])
    assert pdk["supply"] == {"power": "vdd", "voltage": 1.8}
    assert pdk["cells"] == {
        "dont_use": ["NAND2*", "XOR2X1"],
        "tie_high": ["TIE"],
        "tie_low": ["TIE"],
        "clock_gate": ["ICG"],
        "fill": ["FILL"],
    }
    assert {**pdk, "added": True} in shared_server.cli_json("pdk", "list")
    assert re.search(r"\ntiny +fast slow +slow", shared_server.cli("pdk", "list").stdout)

    write(
        folder / "clock.sdc",
        "create_clock -name clk -period 5 clk\nset_input_delay 1 -clock clk {a b}\n"
        "set_output_delay 1 -clock clk y\n",
    )
    sdc = write(tmp_path / "rtl/top.sdc", "source $::env(PLATFORM_DIR)/clock.sdc\n")
    manifest = run(shared_server, tmp_path, pdk="tiny", sdc=str(sdc))
    assert manifest["verdict"] == "pass", manifest.get("error")
    netlist = open(manifest["artifacts"][0]["path"]).read()
    assert "DFFPOSX1" in netlist and "NAND2" not in netlist

    other = shared_server.cli_json("pdk", "add", folder, "--set", "FLAVOUR=other")
    assert files_of(other)["fast"] == ["other_BC.lib"]


def test_a_corner_that_lacks_a_file_is_left_out_only_on_request(shared_server, tmp_path):
    folder = platform(tmp_path / "partial")
    (folder / "lib/plain_WC.lib").unlink()
    assert f"slow lacks the file {folder}/lib/plain_WC.lib" in refusal(shared_server, folder)
    pdk = shared_server.cli_json("pdk", "add", folder, "--corner", "fast")
    assert (pdk["default_corner"], pdk["corners_left_out"]) == ("fast", ["slow"])
    assert "corner slow" in json.dumps(run(shared_server, tmp_path, pdk="partial")["not_covered"])

    (folder / "lib/plain_WC.lib").symlink_to(library(tmp_path / "elsewhere/slow.lib"))
    pdk = shared_server.cli_json("pdk", "add", folder)
    assert pdk["mounts"] == [str(folder), f"{tmp_path}/elsewhere/slow.lib"]


def test_a_kit_of_ciel_is_found_by_name_with_the_corners_of_one_supply(shared_server, tmp_path):
    kit = tmp_path / "ciel/made/versions/abc/madeA"
    cells = kit / "libs.ref/made_fd_sc_hd"
    for corner in (
        "tt_025C_1v80 tt_100C_1v80 tt_025C_3v30 ss_100C_1v60 ss_n40C_1v60 ss_100C_1v40 "
        "ss_125C_3v00 ff_n40C_1v95 ff_n40C_1v95_ccsnoise ff_100C_1v95 ff_n40C_3v60"
    ).split():
        celsius, volts = corner.replace("n40", "-40").replace("v", ".").split("_")[1:3]
        library(cells / f"lib/made_fd_sc_hd__{corner}.lib", volts, int(celsius[:-1]))
    library(kit / "libs.ref/made_fd_io/lib/made_fd_io__tt.lib")
    technology, macros = LEF.split("MACRO", 1)
    tap = "MACRO TAP\n CLASS CORE WELLTAP ;\nEND TAP\nMACRO"
    write(cells / "lef/made_fd_sc_hd.lef", tap + macros)
    for corner in "max", "min", "nom":
        write(cells / f"techlef/made_fd_sc_hd__{corner}.tlef", technology)
    settings = kit / "libs.tech/librelane"
    write(settings / "config.tcl", 'set ::env(VDD_PIN_VOLTAGE) "1.80"\n')
    write(settings / "made_fd_sc_hd/synth_excluded.cells", "# weak\r\nAOI*\r\nLATCH\r\n")
    (tmp_path / "madeA").symlink_to(kit)

    def corners(*args):
        pdk = shared_server.cli_json("pdk", "add", "madeA", *args, env={"PDK_ROOT": str(tmp_path)})
        return pdk, {c: name[15:-4] for c, (name,) in files_of(pdk).items()}

    pdk, found = corners()
    assert found == {"typical": "tt_025C_1v80", "slow": "ss_100C_1v60", "fast": "ff_n40C_1v95"}
    assert [path.rsplit("_")[-1] for path in pdk["lef"]] == ["nom.tlef", "hd.lef"]
    assert pdk["cells"]["dont_use"] == ["AOI*"] and "TAP" in pdk["cells"]["fill"]
    assert sorted(corners("--voltage", "3.3")[1].values()) == [
        "ff_n40C_3v60",
        "ss_125C_3v00",
        "tt_025C_3v30",
    ]
    assert "made_fd_io, made_fd_sc_hd" in refusal(shared_server, kit, "--library", "none")


def test_of_a_plain_folder_tools_see_only_the_kit(shared_server, tmp_path):
    folder = tmp_path / "loose"
    paths = [library(folder / "cells.lib"), library(folder / "cells_slow.lib", 1.62, 125)]
    write(folder / "ram_slow.lib", MACRO)
    write(folder / "notes.txt", "private")
    pdk = shared_server.cli_json("pdk", "add", folder)
    assert files_of(pdk) == {"typical": ["cells.lib"], "slow": ["cells_slow.lib"]}
    assert shared_server.owner.spawn("tclsh").eval(f"lsort [glob {folder}/*]").split() == [
        str(path) for path in paths
    ]
    alone = shared_server.cli_json("pdk", "add", paths[0])
    assert (alone["name"], files_of(alone)) == ("cells", {"typical": ["cells.lib"]})

    write(folder / "tall.lib", CELLS.replace("cell (", "cell (TALL_"))
    write(folder / "tall_slow.lib", paths[1].read_text().replace("cell (", "cell (TALL_"))
    assert "different libraries" in refusal(shared_server, folder)
    tall = shared_server.cli_json("pdk", "add", folder, "--library", "tall")
    assert files_of(tall) == {"typical": ["tall.lib"], "slow": ["tall_slow.lib"]}


@pytest.mark.parametrize(
    "name, text, cause",
    [
        ("config.mk", "A = 1\nifeq (a,a)\n", r"config.mk:3: .*missing 'endif'"),
        ("config.mk", "export DESIGN_NAME = gcd\n", "sets no LIB_FILES"),
        ("lib/plain_BC.lib", CELLS[:9000], r"corner fast: .*plain_BC.lib:\d+: .*cut short"),
        ("lib/plain_BC.lib", MACRO, "corner fast: no library has the cell AND2X1"),
        ("lib/plain_WC.lib", re.sub(r"cell \(INV.*", r"\g<0>dont_use:true;", CELLS), "no inverter"),
    ],
    ids=["makefile", "design", "cut", "other cells", "no inverter"],
)
def test_a_bad_kit_is_not_added(shared_server, tmp_path, name, text, cause):
    write(platform(tmp_path / "bad") / name, text)
    assert re.search(cause, refusal(shared_server, tmp_path / "bad"))
    assert "bad" not in [pdk["name"] for pdk in shared_server.owner("api_pdk_list")]


def test_adding_is_an_admins_act_and_lasts(server, tmp_path):
    folder = platform(tmp_path / "kept")
    ada = server.user("ada", roots=[tmp_path])
    assert ada.request("api_pdk_add", {"path": str(folder)})["error"]["code"] == "UNAUTHORIZED"
    assert "already has" in refusal(server, folder, "--name", "osu018")
    assert "cannot name" in refusal(server, folder, "--name", "../kept")
    server.cli_json("pdk", "add", folder)
    assert sum(line.get("method") == "api_pdk_add" for line in server.audit()) == 4

    rtl = write(tmp_path / "top.v", RTL)
    demo = server.cli_json("demo", "--pdk", "kept", "--design", rtl, "--top", "top", "--period", 5)
    assert demo["verdict"] == "pass"

    assert server.cli("backup", tmp_path / "state.tar.gz").returncode == 0
    server.close()
    shutil.rmtree(server.home)
    assert server.cli("restore", tmp_path / "state.tar.gz").returncode == 0
    server.start()
    assert "kept" in [pdk["name"] for pdk in server.cli_json("pdk", "list")]


def test_the_reading_of_a_kit_can_be_cancelled(server, tmp_path):
    kit, owner = platform(tmp_path / "slow"), server.owner
    write(kit / "config.mk", "export LIB_FILES := $(shell sleep 600)\n")
    task_id = owner.request("api_pdk_add", {"path": str(kit)}, async_=True)["task_id"]
    until(lambda: descendants(server.process.pid))
    owner("api_task_cancel", task_id=task_id)
    assert owner.finish(task_id)["status"] == "cancelled"


def test_answers_about_libraries_are_not_kept_for_ever(make_server):
    server = make_server(HACOO_LOG_RETENTION_DAYS=0.5 / 86400).start()
    server.owner("api_pdk_check", pdk="osu018")
    answers = server.home / "cache/libraries"
    until(lambda: not list(answers.iterdir()))


def test_a_kit_never_shows_the_servers_state(server, tmp_path):
    token, folder = server.home / "token", platform(tmp_path / "kit")
    for path in server.folder, server.home, platform(server.home / "work/owner/kit"):
        assert "DENIED" in refusal(server, path)

    private = write(tmp_path / "private/cells.lef", LEF)
    (folder / "lef/state.lef").symlink_to(token)
    (folder / "lef/key.lef").symlink_to(write(tmp_path / "private/id_rsa", LEF))
    for lef in token, private, folder / "lef/state.lef", folder / "lef/key.lef":
        assert "cannot read" in refusal(server, folder, "--set", f"TECH_LEF={lef}")

    server.cli_json("pdk", "add", folder)
    shutil.rmtree(folder)
    folder.symlink_to(server.home)
    shell = server.owner.spawn("tclsh")
    assert shell.eval(f"list [file exists {folder}/token] [file exists {token}]") == "0 0"


def test_a_flow_refuses_its_kit_before_any_stage(shared_server, tmp_path):
    folder = platform(tmp_path / "decayed")
    shared_server.cli_json("pdk", "add", folder)
    assert run(shared_server, tmp_path, pdk="decayed")["verdict"] == "pass"

    def error(*args, **params):
        return error_before_any_stage(run(shared_server, tmp_path, *args, **params))

    assert "it has no `decks.qflow`" in error("block_signoff", pdk="decayed")
    assert "no PDK named 'decay'" in error(pdk="decay")
    assert "no corner 'hot'" in error(pdk="decayed", corners=["hot"])
    macro = write(tmp_path / "ram.lib", MACRO.replace("bus_type : w", "bus_type : v"))
    assert "ram.lib:2: the bus Q" in error(pdk="decayed", macro_libs=[str(macro)])
    os.mkfifo(tmp_path / "pipe.lib")
    assert "it is a pipe" in error(pdk="decayed", macro_libs=[str(tmp_path / "pipe.lib")])

    fast = folder / "lib/plain_BC.lib"
    fast.write_text(CELLS.replace("area : 32", "area : x", 1))
    line = CELLS[: CELLS.index("area : 32")].count("\n") + 1
    for template in "rtl_timing", "timing_closure", "sta_only":
        assert f"plain_BC.lib:{line}: area is 'x'" in error(template, pdk="decayed")
    fast.unlink()
    assert f"the corner fast lacks the file {fast}" in error(pdk="decayed")
    assert run(shared_server, tmp_path, pdk="decayed", corners=["slow"])["verdict"] == "pass"


def test_a_deck_whose_file_is_gone_is_noticed_first(make_server, tmp_path):
    described = (LIBERTY.parent / "osu018_setup.tcl", tmp_path / "gone.tcl")
    text = (ROOT / "pdks/osu018.yaml").read_text()
    write(tmp_path / "pdks/osu018.yaml", text.replace(*map(str, described)))
    server = make_server(HACOO_PDKS_PATH=tmp_path / "pdks").start()
    for agent in "dft", "apr", "pv", "irem", "thermal", "sipi":
        server.cli("agents", "enable", agent)
    error = error_before_any_stage(run(server, tmp_path, "block_signoff"))
    assert f"`decks.netgen` names {tmp_path}/gone.tcl, which does not exist" in error


def test_a_site_that_names_images_only_for_tools_reads_kits_in_one(make_server, tmp_path):
    write_program(tmp_path / "podman", f'echo "$@" >>{tmp_path}/words; exit 125')
    config = {"isolation": "podman", "tools": {"yosys": {"sandbox": {"image": "localhost/eda"}}}}
    server = make_server(config, PATH=f"{tmp_path}:/usr/bin:/bin").start()
    assert server.owner.refusal("api_pdk_check", pdk="osu018").code == "SANDBOX_UNAVAILABLE"
    assert " -- localhost/eda " in (tmp_path / "words").read_text()
