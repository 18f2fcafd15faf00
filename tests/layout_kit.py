"""osu018 as a kit in ciel's layout with LibreLane's settings, for the tests of OpenROAD."""

import re

from open_tools import LIBERTY

SETTINGS = """set ::env(VDD_PIN_VOLTAGE) "1.80"
set ::env(SETTINGS) "$::env(PDK_ROOT)/$::env(PDK)/libs.tech/librelane"
set ::env(FP_TRACKS_INFO) "$::env(SETTINGS)/$::env(STD_CELL_LIBRARY)/tracks.info"
set ::env(RCX_RULES) "$::env(SETTINGS)/rcx.rules"
set ::env(KLAYOUT_TECH) "$::env(PDK_ROOT)/$::env(PDK)/libs.tech/klayout/absent.lyt"
#set ::env(RT_MIN_LAYER) metal3
set ::env(RT_MIN_LAYER) "metal1"
set ::env(RT_MAX_LAYER) metal4 ; # the top
set ::env(GRT_LAYER_ADJUSTMENTS) "0.99,0,0"
set ::env(FP_IO_HLAYER) "metal3"
set ::env(FP_IO_VLAYER) "metal2"
set ::env(FP_PDN_RAIL_LAYER) metal1
set ::env(FP_PDN_VERTICAL_LAYER) metal2
set ::env(FP_PDN_HORIZONTAL_LAYER) metal3
set ::env(FP_PDN_VWIDTH) 1.6
set ::env(FP_PDN_HWIDTH) 1.6
set ::env(FP_PDN_VPITCH) 153.6
set ::env(FP_PDN_HPITCH) 153.18
"""
OF_CELLS = """set ::env(PLACE_SITE) "core"
set ::env(PDN_RAIL_WIDTH) 0.6
set ::env(FILL_CELLS) "FILL"
set ::env(CTS_CLK_BUFFERS) "CLKBUF1 CLKBUF2"
"""
SUPPLY_PINS = "pg_pin (vdd) { pg_type : primary_power; } pg_pin (gnd) { pg_type : primary_ground; }"


def make_kit(folder):
    files = {
        "libs.ref/made_stdcell/lib/made_tt.lib": re.sub(
            r"cell \(INVX\d\) {", rf"\g<0> {SUPPLY_PINS}", LIBERTY.read_text()
        ),
        "libs.ref/made_stdcell/lef/made_stdcell.lef": LIBERTY.with_suffix(".lef").read_text(),
        "libs.tech/librelane/config.tcl": SETTINGS,
        "libs.tech/librelane/rcx.rules": "Extraction Rules for OpenRCX\n",
        "libs.tech/librelane/made_stdcell/config.tcl": OF_CELLS,
        "libs.tech/librelane/made_stdcell/tracks.info": "metal1 X 0.4 0.8\nmetal1 Y 0.5 1\n",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder
