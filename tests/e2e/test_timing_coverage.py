"""A path that is neither timed nor declared false makes the verdict unknown, with its names."""

import pytest
from open_tools import CASES, DESIGNS, LIBERTY, spawn

GAPS = (DESIGNS / "gaps.v").read_text()
# Whole constraints for gaps.v, by what each line is about. Nothing is connected to `spare`.
WHOLE = {
    "clk": "create_clock -period 10 clk",
    "clk2": "create_clock -period 10 clk2",
    "a": "set_input_delay 1 -clock clk a",
    "b": "set_input_delay 1 -clock clk b",
    "rst_n": "set_input_delay 1 -clock clk rst_n",
    "en": "set_input_delay 6 -clock clk en",
    "q": "set_output_delay 1 -clock clk q",
    "q2": "set_output_delay 1 -clock clk q2",
    "through": "set_output_delay 1 -clock clk through",
}
INPUT, OUTPUT, CLOCK = "inputs_without_delay", "outputs_without_delay", "unclocked_registers"
BOTH, SETUP, HOLD = ("max", "min"), ("max",), ("min",)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("coverage")


@pytest.fixture(scope="module")
def timer(shared_server, folder):
    return spawn(shared_server.owner, "opensta", folder)


@pytest.fixture
def load(timer, folder):
    """Loads a design and its constraints in a copy of the timer."""
    sta = timer.branch()

    def load(sdc, netlist=GAPS, top="gaps"):
        (folder / "t.v").write_text(netlist)
        (folder / "t.sdc").write_text(sdc)
        sta("api_load_design", path="t.v", top=top)
        sta("api_read_sdc", path="t.sdc")
        return sta

    yield load
    sta("api_release_instance")


def constraints(**changes):
    return "\n".join({**WHOLE, **changes}.values())


def assert_untimed(sta, types, kind, names):
    for path_type in BOTH:
        report = sta("api_report_timing", path_type=path_type)
        if path_type in types:
            assert (report["verdict"], report["untimed"][kind]) == ("unknown", names)
            assert names[0] in report["reason"]
        else:
            assert (report["verdict"], report["untimed"]) == ("pass", {})
    for method in "api_report_constraint", "api_signoff_timing":
        report = sta(method)
        assert (report["verdict"], report["untimed"][kind]) == ("unknown", names)


@pytest.mark.parametrize(
    "case, types", [("input-without-delay", BOTH), ("min-only-input-delay", SETUP)]
)
def test_a_slow_input_with_no_delay_for_setup(load, case, types):
    sta = load((CASES / case / "t.sdc").read_text(), (CASES / case / "t.v").read_text(), "t")
    assert_untimed(sta, types, INPUT, ["w0"])
    assert sta("api_report_timing")["untimed"]["endpoints"] == ["f/D"]


@pytest.mark.parametrize(
    "changes, types, kind, names",
    [
        ({"a": "", "b": ""}, BOTH, INPUT, ["a", "b"]),
        ({"b": "set_input_delay 1 -clock clk [list]"}, BOTH, INPUT, ["b"]),
        ({"rst_n": ""}, BOTH, INPUT, ["rst_n"]),
        ({"en": ""}, BOTH, INPUT, ["en"]),
        ({"b": "set_input_delay -max 1 -clock clk b"}, HOLD, INPUT, ["b"]),
        ({"b": "set_input_delay -rise 1 -clock clk b"}, BOTH, INPUT, ["b"]),
        ({"b": "set_input_delay 1 b"}, BOTH, INPUT, ["b"]),
        ({"b": "set_false_path -setup -from b"}, HOLD, INPUT, ["b"]),
        ({"b": "set_min_delay 0 -from b"}, SETUP, INPUT, ["b"]),
        ({"a": "set_false_path -from a -to through"}, BOTH, INPUT, ["a"]),
        ({"a": "set_max_delay 5 -from a -to through"}, BOTH, INPUT, ["a"]),
        ({"a": "", "b": "set_max_delay 5 -from b"}, BOTH, INPUT, ["a"]),
        ({"b": "set_multicycle_path 2 -from b"}, BOTH, INPUT, ["b"]),
        ({"b": "", "more": "set_clock_groups -asynchronous -group {clk clk2}"}, BOTH, INPUT, ["b"]),
        # The tool does not apply the maximum delay to a port that has only its other delay.
        (
            {"b": "set_input_delay -min 1 -clock clk b; set_max_delay 5 -from b"},
            SETUP,
            INPUT,
            ["b"],
        ),
        # A delay from another clock replaces all that the port had.
        ({"more": "set_input_delay -min 1 -clock clk2 b"}, SETUP, INPUT, ["b"]),
        ({"q": ""}, BOTH, OUTPUT, ["q"]),
        ({"q": "set_output_delay -min 1 -clock clk q"}, SETUP, OUTPUT, ["q"]),
        ({"q": "set_output_delay -max 1 -clock clk q"}, HOLD, OUTPUT, ["q"]),
        ({"q": "set_output_delay -fall 1 -clock clk q"}, BOTH, OUTPUT, ["q"]),
        ({"q": "set_output_delay 1 q"}, BOTH, OUTPUT, ["q"]),
        ({"through": "set_max_delay 5 -from a -to through"}, BOTH, OUTPUT, ["through"]),
        ({"more": "set_max_delay 30 -from mix/B"}, BOTH, "pins_that_cut_paths", ["mix/B"]),
        ({"more": "set_min_delay 0 -to mix/Y"}, BOTH, "pins_that_cut_paths", ["mix/Y"]),
        ({"clk2": ""}, BOTH, CLOCK, ["other/CLK"]),
        ({"clk2": "", "more": "set_false_path -to other/D"}, BOTH, CLOCK, ["other/CLK"]),
        ({"clk2": "", "more": "set_false_path -to q2"}, BOTH, CLOCK, ["other/CLK"]),
    ],
)
def test_a_path_that_the_constraints_miss(load, changes, types, kind, names):
    assert_untimed(load(constraints(**changes)), types, kind, names)


@pytest.mark.parametrize(
    "changes, narrowed",
    [
        ({}, None),
        ({"b": "set_input_delay -min 1 -clock clk b; set_input_delay -max 2 -clock clk b"}, None),
        ({"b": "set_input_delay 1 -reference_pin main/CLK -clock clk b"}, None),
        ({"q": "set_output_delay 1 -reference_pin main/CLK -clock clk q"}, None),
        ({"b": "set_max_delay 5 -from b; set_min_delay 0 -from b"}, None),
        ({"b": "set_max_delay 5 -from b"}, "only set_max_delay"),
        ({"q": "set_max_delay 5 -to q"}, "only set_max_delay"),
        ({"q": "set_max_delay 5 -from clk -to [all_outputs]"}, "only set_max_delay"),
        ({"rst_n": "set_false_path -from rst_n"}, "1 false path (set_false_path -from rst_n)"),
        ({"more": "set_clock_sense -stop_propagation other/CLK"}, "-stop_propagation other/CLK"),
        ({"more": "set_max_delay 5 -to mix/B; set_max_delay 5 -from mix/B"}, None),
        ({"b": "set_false_path -through mix/B"}, "1 false path"),
        ({"b": "set_false_path -from b -to [get_clocks clk]"}, "1 false path"),
        ({"q": "set_false_path -to q"}, "1 false path"),
        ({"clk2": "", "q2": "set_false_path -to {other/D q2}"}, "1 false path"),
        ({"b": "set_case_analysis 1 b", "en": "set_case_analysis 0 en"}, "2 constants"),
        ({"b": "set_disable_timing mix -from B -to Y"}, "1 disabled arc"),
        ({"more": "set_clock_groups -asynchronous -group clk -group clk2"}, "clock grouping"),
    ],
)
def test_what_is_constrained_or_declared_passes(load, changes, narrowed):
    sta = load(constraints(**changes))
    report = sta("api_signoff_timing")
    assert (report["verdict"], report["untimed"]) == ("pass", {})
    assert [narrowed in phrase for phrase in report["not_covered"]] == [True] * bool(narrowed)
    assert sta("api_report_timing")["verdict"] == sta("api_report_constraint")["verdict"] == "pass"


@pytest.mark.parametrize("line", ["set_max_delay 0.01 -from b", "set_max_delay 0.01 -to q"])
def test_a_maximum_delay_is_really_checked(load, line):
    port = line.split()[-1]
    assert load(constraints(**{port: line}))("api_signoff_timing")["counts"]["setup"] == 1


@pytest.mark.parametrize(
    "old, new, names",
    [
        (".B(b)", ".B(loose)", ["mix/B"]),
        (".B(b)", ".B()", ["mix/B"]),
        (".B(b)", ".B(1'bz)", ["mix/B"]),
        (".D(r), .Q(q2)", ".Q(q2)", ["other/D"]),
    ],
)
def test_a_pin_that_nothing_drives(load, old, new, names):
    assert_untimed(load(constraints(), GAPS.replace(old, new)), BOTH, "undriven_pins", names)


def test_a_limit_from_a_register_hides_none_of_its_other_paths(load):
    late = "set_output_delay 20 -clock clk q"
    sta = load(constraints(q=late, more="set_max_delay 5 -from main/Q -to other/D"))
    assert sta("api_signoff_timing")["verdict"] != "pass"


def test_signed_ports_and_parameters_are_read(load):
    netlist = GAPS.replace("output q,", "output signed q,")
    netlist = netlist.replace(" mix ", ' #(.P(1), .NAME("a)")) mix ')
    assert netlist.count("signed") == netlist.count("#") == 1
    assert load(constraints(), netlist)("api_signoff_timing")["verdict"] == "pass"


def test_moved_ports_are_not_listed_as_a_false_path(load):
    sta = load("", GAPS.replace("(clk2)", "(clk)"))
    sta("api_set_clock", period_ns=10, port="clk")
    sta("api_propagate_clocks", move_ports=True)
    (phrase,) = sta("api_signoff_timing")["not_covered"]
    assert phrase.startswith("hold from the input ports")


def test_a_port_that_goes_both_ways(load):
    netlist = GAPS.replace("output q, q2,", "inout q; output q2,")
    assert_untimed(load(constraints(), netlist), BOTH, INPUT, ["q"])
    sta = load(constraints(more="set_input_delay 1 -clock clk q"), netlist)
    assert sta("api_signoff_timing")["verdict"] == "pass"


def test_a_generated_clock_whose_master_is_missing(load):
    clock = "create_generated_clock -name made -source spare -divide_by 1 clk2"
    report = load(constraints(clk2=clock))("api_signoff_timing")
    assert report["verdict"] != "pass" and report["untimed"]["clocks_without_source"] == ["made"]


def without_arcs(cell, count):
    """The library, with the first `count` timing groups of a cell turned into something unknown."""
    head, tail = LIBERTY.read_text().split(f"cell ({cell})")
    return f"{head}cell ({cell}){tail.replace('timing()', 'retired()', count)}"


def test_arcs_that_a_library_lacks(shared_server, tmp_path):
    (tmp_path / "none.lib").write_text(without_arcs("NAND3X1", 3))
    (tmp_path / "no_hold.lib").write_text(without_arcs("DFFPOSX1", 1))
    (tmp_path / "no_check.lib").write_text(without_arcs("DFFPOSX1", 2))
    (tmp_path / "fewer.lib").write_text(without_arcs("NAND3X1", 1))
    (tmp_path / "t.sdc").write_text(constraints())
    for libraries, kind, names in [
        (["none.lib"], "pins_without_arcs", ["mix/Y"]),
        (["fewer.lib"], "cell_pins_with_missing_arcs", ["NAND3X1/A"]),
        (["no_check.lib"], "cell_pins_with_missing_arcs", ["DFFPOSX1/D"]),
        (["no_hold.lib"], "cell_pins_with_missing_arcs", ["DFFPOSX1/D"]),
        (["fewer.lib", LIBERTY], "cells_unlike_between_corners", ["NAND3X1"]),
    ]:
        sta = shared_server.owner.spawn("opensta", workdir=tmp_path, inputs=[DESIGNS])
        for corner, path in enumerate(libraries):
            sta("api_read_liberty", path=str(path), corner=f"c{corner}")
        sta("api_load_design", path=str(DESIGNS / "gaps.v"), top="gaps")
        sta("api_read_sdc", path="t.sdc")
        assert_untimed(sta, BOTH, kind, names)
