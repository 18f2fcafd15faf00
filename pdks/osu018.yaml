# The Oklahoma State University 0.18 um cells, as Debian's qflow-tech-osu018 installs them.
name: osu018
summary: OSU 0.18 um standard cells
mounts: [/usr/share/qflow/tech/osu018]
default_corner: typical
libraries:
  typical: [/usr/share/qflow/tech/osu018/osu018_stdcells.lib]
lef: [/usr/share/qflow/tech/osu018/osu018_stdcells.lef]
verilog: [/usr/share/qflow/tech/osu018/osu018_stdcells.v]
spice: [/usr/share/qflow/tech/osu018/osu018_stdcells.sp]
decks:
  magic: /usr/share/qflow/tech/osu018/osu018.magicrc
  netgen: /usr/share/qflow/tech/osu018/osu018_setup.tcl
  qflow: /usr/share/qflow/tech/osu018/osu018.sh
  graywolf: /usr/share/qflow/tech/osu018/osu018.par
supply:
  voltage: 1.8
  power: vdd
  ground: gnd
  # The kit states none of these; they are usual for aluminium at 0.18 um.
  via_ohm: 6
  max_ma_per_um: {default: 1.0, metal6: 1.6}
  max_ma_per_cut: {default: 0.28, via5: 0.7}
  # The kit's own, of 2 um, carry too much current even for a UART.
  stripes: {width_um: 4.8, pitch_um: 50}
layers:
  metal1: {gds: [49, 0], width: 0.3, space: 0.3}
  metal2: {gds: [51, 0], width: 0.3, space: 0.3}
  metal3: {gds: [62, 0], width: 0.3, space: 0.3}
  metal4: {gds: [31, 0], width: 0.3, space: 0.3}
  metal5: {gds: [33, 0], width: 0.3, space: 0.3}
  metal6: {gds: [37, 0], width: 0.5, space: 0.5}
cells:
  fill: [FILL]
