# The power grid, from the kit's script or else from its layers, widths and pitches.

namespace eval grid {
    # The options of add_pdn_stripe that the call puts in place of the kit's.
    variable wanted {}
    # Whether the grid that is being defined is the core's, and not a macro's.
    variable is_core 1
}

trace add execution define_pdn_grid enter {apply {{command -} {
    set ::grid::is_core [expr {"-macro" ni $command}]
}}}

# A kit's pitch suits a large block. A core that is too small for one pair of stripes at that pitch
# gets one pair, evenly spread.
proc grid::fitted {words} {
    lassign [lmap option {-layer -width -pitch -offset} {constraints::option $words $option}] \
        layer width pitch offset
    lassign [layout::size [[layout::block] getCoreArea]] core_width core_height
    set is_horizontal [expr {[[layout::layer $layer] getDirection] eq "HORIZONTAL"}]
    set span [expr {$is_horizontal ? $core_height : $core_width}]
    if {"-spacing" in $words || ($offset eq "" ? 0 : $offset) + $pitch / 2.0 + $width <= $span} {
        return $words
    }
    set quarter [expr {int($span / 4 / 0.02) * 0.02}]
    with_options $words [list -pitch [expr {4 * $quarter}] -offset $quarter]
}

proc grid::with_options {words options} {
    dict for {option value} $options {
        if {[set at [lsearch -exact $words $option]] >= 0} {
            set words [lreplace $words $at $at+1]
        }
        lappend words $option $value
    }
    return $words
}

proc grid::add_stripe {add args} {
    if {$::grid::is_core && "-followpins" ni $args} {
        set args [fitted [with_options $args $::grid::wanted]]
    }
    $add {*}$args
}
tool::wrap ::add_pdn_stripe ::grid::add_stripe

proc grid::connect_supplies {} {
    set pins {}
    foreach library [[ord::get_db] getLibs] {
        foreach master [$library getMasters] {
            foreach terminal [$master getMTerms] {
                if {[layout::is_supply $terminal]} {
                    dict set pins [$terminal getName] [string tolower [$terminal getSigType]]
                }
            }
        }
    }
    dict for {pin kind} $pins {
        add_global_connection -net [kit::require supply $kind] -$kind \
            -pin_pattern ^[regsub -all {\W} $pin {\\&}]\$
    }
}

proc grid::define_from_description {} {
    lassign [lmap part {rail lower upper} {kit::require physical grid $part layer}] rail lower upper
    connect_supplies
    set_voltage_domain -power [kit::require supply power] -ground [kit::require supply ground]
    define_pdn_grid -name core -pins $upper
    add_pdn_stripe -layer $rail -width [kit::require physical grid rail width_um] -followpins
    foreach part {lower upper} layer [list $lower $upper] {
        set pitch [kit::require physical grid $part pitch_um]
        add_pdn_stripe -layer $layer -width [kit::require physical grid $part width_um] \
            -pitch $pitch -offset [expr {int($pitch / 4)}]
    }
    add_pdn_connect -layers [list $rail $lower]
    add_pdn_connect -layers [list $lower $upper]
    if {[llength [layout::macros]]} {
        define_pdn_grid -name macros -macro -default -halo {2 2 2 2} -grid_over_boundary
        add_pdn_connect -grid macros -layers [list $lower $upper]
    }
}

proc grid::build {call} {
    variable wanted [concat [tool::option -width [hacoo::value $call stripe_width_um]] \
                         [tool::option -pitch [hacoo::value $call stripe_pitch_um]]]
    if {![kit::run_script grid]} {
        tool::run grid::define_from_description
    }
    tool::step "building the power grid" pdngen
}
