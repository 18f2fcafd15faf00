# OpenROAD. Its timer is OpenSTA, so this adapter runs that one's scripts, and adds the layout.

hacoo::include $env(HACOO_LIB)/../opensta/opensta.tcl
foreach part {
    tool kit layout load grid floorplan placement routing extraction stages congestion edits rail
    outputs
} {
    hacoo::include $part.tcl
}
