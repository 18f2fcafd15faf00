"""The example designs through block_signoff, beside the tools run by hand, and planted faults."""

import json
import re
import subprocess
from pathlib import Path

import pytest
import signoff_by_hand as by_hand
from harness import ROOT
from signoff import (
    ROLES,
    TINY,
    only,
    recheck,
    rows,
    sign_off,
    stage,
    verdicts,
    with_net_cut,
    with_thin_wire,
)

pytestmark = pytest.mark.timeout(600)
TO_STA = only("synthesis", "dft", "apr", "sta")


def example(name):
    return ROOT / f"examples/{name}/{name}.v"


@pytest.fixture(scope="module")
def owner(shared_server):
    return shared_server.owner


@pytest.fixture(scope="module")
def uart(owner):
    return sign_off(owner, example("uart"))


def wire_capacitance(layout):
    """In pF, from the length of the signal routes and the LEF's figures for each layer."""
    lef, total = Path(by_hand.LEF).read_text(), 0
    nets = layout[layout.index("\nNETS") : layout.index("END NETS")].split(";")
    signals = "".join(net for net in nets if net.split()[1:2] not in (["vdd"], ["gnd"]))
    for layer, route in re.findall(r"(?:ROUTED|NEW) (\w+) (.*)", signals):
        rules = re.search(rf"(?s)\nLAYER {layer}\s.*?END", lef)[0]
        width, area, edge = (
            by_hand.number_after(key, rules) for key in ("WIDTH", "CPERSQDIST", "EDGECAPACITANCE")
        )
        points = re.findall(r"\( (\S+) (\S+) \)", route)
        for axis in zip(*points):
            places = [int(word) for word in axis if word != "*"]
            total += (
                sum(abs(a - b) for a, b in zip(places, places[1:])) / 100 * (width * area + edge)
            )
    return total


@pytest.mark.parametrize("top", ["uart", "fifo", "cpu"])
def test_an_example_passes_with_the_numbers_of_the_tools_run_by_hand(owner, uart, tmp_path, top):
    # At the default seed qrouter leaves a via beside a pin of the fifo, which DRC rightly fails.
    seed = {"fifo": 2}.get(top)
    run = uart if top == "uart" else sign_off(owner, example(top), seed=seed)
    assert (run["verdict"], verdicts(run)) == ("pass", dict.fromkeys(ROLES, "pass")), run
    made = Path(run["workdir"])
    netlist, layout, spef = (made / "apr" / n for n in ("netlist.v", "layout.def", "layout.spef"))
    clocks = stage(run, "sta_clocks")["metrics"]
    earliest, latest = clocks["earliest_clock_ns"], clocks["latest_clock_ns"]
    assert 0 < earliest <= latest < 1
    analyses = by_hand.Analyses(owner)
    expected = {
        **by_hand.count_cells(tmp_path, made / "synthesis/netlist.v"),
        **analyses.scan(tmp_path, made / "synthesis/netlist.v", top),
        **by_hand.time_and_power(tmp_path, netlist, spef, top, 8, earliest, latest),
        **by_hand.verify(tmp_path, layout, netlist, top),
        **analyses.estimate(tmp_path, layout),
    }
    figures = {name: value for row in run["table"] for name, value in row["figures"].items()}
    assert {name: figures[name] for name in expected} == pytest.approx(expected, rel=1e-4)
    annotated = stage(run, "sta_parasitics")["metrics"]["wire_capacitance_pf"]
    # qrouter also counts each via as a track's pitch of wire.
    assert 1 < annotated / wire_capacitance(layout.read_text()) < 1.35

    # Place and route changed no logic.
    yosys = owner.spawn("yosys", workdir=made)
    yosys("api_read_liberty", pdk="osu018")
    yosys("api_load_design", path="dft/netlist.v", top=top)
    assert yosys("api_check_equivalence", path="apr/netlist.v")["verdict"] == "pass"
    owner("api_release_instance", instance_id=yosys.record["instance_id"])


def with_thin_stripes(layout):
    """Power stripes of 0.16 um, in a metal that is then too thin as well."""
    starved, count = re.subn(r"(NEW metal6) [1-9]\d\d ", r"\1 16 ", layout)
    assert count
    return starved


def failed_alone(run, role):
    failed = [name for name, verdict in verdicts(run).items() if verdict != "pass"]
    assert (run["status"], run["verdict"], failed) == ("success", "fail", [role]), run
    assert verdicts(run)[role] == "fail"
    return rows(run)[role]


def planted(owner, uart, tmp_path, change, roles, **params):
    layout = (Path(uart["workdir"]) / "apr/layout.def").read_text()
    (tmp_path / "planted.def").write_text(change(layout))
    return recheck(owner, uart, roles, def_file=str(tmp_path / "planted.def"), **params)


def test_a_tight_clock(owner, uart):
    run = sign_off(owner, example("uart"), clock_period_ns=1.2, **TO_STA)
    assert failed_alone(run, "sta")["figures"]["setup_wns_ns"] < 0


def test_a_thin_wire(owner, uart, tmp_path):
    run = planted(owner, uart, tmp_path, with_thin_wire, ["sta", "pv"])
    assert sorted(failed_alone(run, "pv")["failed_stages"]) == ["drc", "gds_drc"]


def test_a_cut_net(owner, uart, tmp_path):
    run = planted(owner, uart, tmp_path, lambda text: with_net_cut(text, "rx"), ["sta", "pv"])
    assert "lvs" in failed_alone(run, "pv")["failed_stages"]


def test_a_starved_power_grid(owner, uart, tmp_path):
    run = planted(owner, uart, tmp_path, with_thin_stripes, ["sta", "irem", "thermal"])
    starved, fed = failed_alone(run, "irem")["figures"], rows(uart)["irem"]["figures"]
    assert starved["ir_drop_v"] > 2 * fed["ir_drop_v"]


def test_a_hot_block(owner, uart):
    package = {"max_temperature_c": 28, "theta_c_per_w": 400}
    assert recheck(owner, uart, ["thermal"], **package)["verdict"] == "pass"
    busy = recheck(owner, uart, ["sta", "thermal"], clock_period_ns=2.5, activity=1, **package)
    assert failed_alone(busy, "thermal")["figures"]["peak_c"] > 28


def with_neighbours(layout):
    """Two ports on the lower edge get wires that run side by side for 2 mm."""
    pins = re.findall(r"NET (\S+)\s+\+ LAYER metal2 .*\s+\+ PLACED \( (\d+) -200 \)", layout)
    (left, x1), (right, x2) = sorted(pins, key=lambda pin: int(pin[1]))[:2]
    beside = int(x2) - 60
    wires = {
        left: f"( {x1} -200 ) ( * -1000 ) ( {beside} * ) ( * -200000 )",
        right: f"( {x2} -200 ) ( * -200000 )",
    }
    head, nets = layout.split("\nNETS")
    for net, wire in wires.items():
        start = rf"(\n- {re.escape(net)}\s[^;]*?\+ ROUTED)"
        nets = re.sub(start, rf"\1 metal2 {wire}\n  NEW", nets, count=1)
    return f"{head}\nNETS{nets}"


def test_a_strong_aggressor(owner, uart, tmp_path):
    assert rows(uart)["sipi"]["figures"]["noise_v"] < 0.5
    run = planted(owner, uart, tmp_path, with_neighbours, ["sta", "sipi"], max_noise_v=0.5)
    failed_alone(run, "sipi")


def test_nets_that_cannot_be_routed(owner, uart):
    qflow = owner.spawn("qflow", workdir=uart["workdir"])
    qflow("api_load_design", netlist="synthesis/netlist.v", top="uart")
    qflow("api_run_apr", stage="place")
    routed = qflow("api_run_apr", stage="route", layers=2)
    assert (routed["verdict"], routed["failed_nets"] > 0) == ("fail", True)
    assert routed["violations"][0]["net"] and qflow("api_check_drc")["verdict"] == "fail"
    assert "no parasitics" in qflow.refusal("api_write_spef", path="failed.spef").message


def test_a_block_that_is_nearly_all_pins(owner):
    run = sign_off(owner, TINY.with_name("many_pins.v"), clock_period_ns=5)
    assert verdicts(run) == dict.fromkeys(ROLES, "pass"), run


def test_a_block_without_registers(owner, tmp_path):
    rtl = "module sum (input [3:0] a, b, output [4:0] y); assign y = a + b; endmodule"
    (tmp_path / "sum.v").write_text(rtl)
    assert verdicts(sign_off(owner, tmp_path / "sum.v")) == dict.fromkeys(ROLES, "pass")
    assert failed_alone(sign_off(owner, tmp_path / "sum.v", clock_period_ns=0.3, **TO_STA), "sta")


def test_two_clocks_pass_only_when_both_and_the_scan_ports_are_constrained(owner, tmp_path):
    (tmp_path / "two.v").write_text(
        "module two (input clk, slow, input [1:0] d, output reg [1:0] q); reg [1:0] a;\n"
        "always @(posedge clk) a <= a ^ d; always @(negedge slow) q <= a; endmodule\n"
    )

    def constrained(outputs):
        (tmp_path / "two.sdc").write_text(
            "create_clock -period 5 clk\ncreate_clock -period 14 slow\n"
            "set_clock_groups -asynchronous -group clk -group slow\n"
            "set_input_delay 1 -clock clk {d* scan_in* scan_enable}\n"
            f"set_output_delay 1 -clock slow {{{outputs}}}\n"
            f"set_output_delay 1 -clock clk -add_delay {{{outputs}}}\n"
        )
        sdc = {"sdc": str(tmp_path / "two.sdc"), "clock_period_ns": None}
        return sign_off(owner, tmp_path / "two.v", **sdc, **TO_STA)

    assert constrained("q* scan_out*")["verdict"] == "pass"
    forgotten = constrained("q*")
    assert forgotten["verdict"] == "unknown"
    assert "no output delay on scan_out[" in stage(forgotten, "timing")["result_text"]
    # With one clock's power missing, the heat is no evidence, even where nothing is timed.
    one_clock = recheck(owner, forgotten, ["thermal"])
    assert one_clock["verdict"] == "unknown"
    assert "no clock reaches q_reg" in stage(one_clock, "cell_power")["result_text"]


def test_osu035_needs_only_its_description(owner):
    run = sign_off(owner, example("cpu"), pdk="osu035", clock_period_ns=20)
    timed = stage(run, "sta_parasitics")["metrics"]
    assert timed["annotated_nets"] == timed["nets"]
    assert verdicts(run) == dict.fromkeys(ROLES, "pass"), run


def test_a_users_own_pdk_with_a_klayout_deck(make_server, tmp_path):
    kit = tmp_path / "my kit"
    subprocess.run(["cp", "-r", by_hand.TECH, kit], check=True)
    (kit / "rules.drc").write_text(
        'source($input, $top_cell)\nreport("mine", $report)\n'
        'input(37, 0).width(8.0.um).output("wide_top_metal", "under 8 um")\n'
    )
    description = (ROOT / "pdks/osu018.yaml").read_text().replace("name: osu018", "name: mine")
    description = description.replace("decks:\n", f"decks:\n  klayout: {kit}/rules.drc\n")
    (tmp_path / "mine.yaml").write_text(description.replace(by_hand.TECH, str(kit)))
    owner = make_server(HACOO_PDKS_PATH=tmp_path).start().owner
    run = sign_off(owner, TINY, pdk="mine", **only("synthesis", "apr", "sta", "pv"))
    assert failed_alone(run, "pv")["failed_stages"] == ["gds_drc"]


def test_the_demo(shared_server, tmp_path):
    own = ["--design", TINY, "--top", "tiny_block", "--results", tmp_path / "out"]
    done = shared_server.cli("demo", "--signoff", "--json", *own)
    assert done.returncode == 0, done.stderr
    assert verdicts(json.loads(done.stdout)) == dict.fromkeys(ROLES, "pass")
    assert (tmp_path / "out/pv/layout.png").exists()
