"""One call judges every corner and check, and says what it left out."""

from open_tools import DESIGNS, LIBERTY, spawn


def test_a_bare_period_judges_hold_between_registers(shared_server, tmp_path):
    sta = spawn(shared_server.owner, "opensta", tmp_path)
    sta("api_load_design", path=str(DESIGNS / "pair.v"), top="pair")
    sta("api_set_clock", period_ns=2)
    report = sta("api_signoff_timing")
    assert report["verdict"] == "pass" and "hold from the input" in report["not_covered"][0]
    sta.eval("set_clock_uncertainty -hold 1 [all_clocks]")
    report = sta("api_signoff_timing")
    assert report["verdict"] == "fail" and report["counts"]["hold"] > 0


def test_corners(shared_server, tmp_path):
    (tmp_path / "fast.lib").write_text(LIBERTY.read_text().replace('"1ns"', '"100ps"'))
    (tmp_path / "m.lib").write_text(LIBERTY.read_text().replace("cell (", "cell (M"))
    sta = shared_server.owner.spawn("opensta", workdir=tmp_path, inputs=[DESIGNS])
    sta("api_read_liberty", pdk="osu018", all_corners=True)
    sta("api_read_liberty", path="m.lib", every_corner=True)
    sta("api_read_liberty", path="fast.lib", corner="fast")
    sta("api_load_design", path=str(DESIGNS / "pair.v"), top="pair")
    sta("api_set_clock", period_ns=0.4)
    assert sta("api_signoff_timing")["verdict"] == "fail"
    report = sta("api_signoff_timing", corners=["fast"], checks=["setup"])
    assert report["verdict"] == "pass" and "the corner typical" in report["not_covered"]
