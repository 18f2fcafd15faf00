"""KLayout on a kit's own decks, written with ORFS's names for the variables."""

import json
import subprocess

# Two resistors of 10 squares in series, from A through M to B.
DRAW = """import pya
layout = pya.Layout()
top = layout.create_cell("top")
top.shapes(layout.layer(1, 0)).insert(pya.Box(0, 0, 2500, 100))
for left in 100, 1400:
    top.shapes(layout.layer(2, 0)).insert(pya.Box(left, 0, left + 1000, 100))
for name, x in ("A", 50), ("M", 1250), ("B", 2450):
    top.shapes(layout.layer(1, 1)).insert(pya.Text(name, x, 50))
layout.write("top.gds")
"""
DRC = """source($in_gds, $cell)
report("made", $report_file)
input(1, 0).width(0.2).output("width")
"""
LVS = """source($in_gds)
schematic($cdl_file)
deep
ends = input(1, 0) - input(2, 0)
extract_devices(resistor("RES", 1), { "R" => input(2, 0), "C" => ends })
connect(ends, labels(1, 1))
compare
"""


def test_decks_pass_only_what_is_right(make_server, tmp_path):
    decks = {"klayout": str(tmp_path / "made.drc"), "klayout_lvs": str(tmp_path / "made.lvs")}
    kit = {"name": "made", "mounts": list(decks.values()), "decks": decks}
    files = {"draw.py": DRAW, "made.drc": DRC, "made.lvs": LVS, "made.yaml": json.dumps(kit)}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    subprocess.run(["klayout", "-b", "-r", "draw.py"], cwd=tmp_path, check=True)
    klayout = make_server(HACOO_PDKS_PATH=tmp_path).start().owner.spawn("klayout", workdir=tmp_path)

    def compare(top, second):
        circuit = f".SUBCKT {top} A M B\nR1 A M 10 RES\nR2 {second} 10 RES\n.ENDS\n"
        (tmp_path / "top.cdl").write_text(circuit)
        return klayout("api_run_lvs", layout="top.gds", source="top.cdl", pdk="made")

    assert compare("top", "M B")["verdict"] == "pass"
    assert compare("top", "M A")["violations"] == [{"type": "mismatch", "cell": "TOP"}]
    assert compare("other", "M B")["verdict"] == "unknown"
    assert klayout("api_run_drc", layout="top.gds", pdk="made")["violations_total"] == 1
