# The stage floorplan: rows, tracks, routing layers, the ports' edges, macros, taps and the grid.

namespace eval floorplan {
    # A smaller core has no room for a pair of stripes and a clock tree.
    variable least_rows 10
    # Of each layer's tracks, for the detailed router, unless the kit's own script says otherwise.
    variable least_free_share 0.3
}

proc floorplan::row_height {} {
    foreach library [[ord::get_db] getLibs] {
        if {[set site [$library findSite [kit::physical site]]] ne "NULL"} {
            return [layout::um [$site getHeight]]
        }
    }
    hacoo::refuse "no LEF file of the PDK $::kit::name has its site [kit::physical site]" NOT_FOUND
}

# A small design gets a core that has enough rows, and enough edge for its ports, which are placed
# two tracks apart.
proc floorplan::highest_utilization {aspect_ratio} {
    set pitches [lmap direction {horizontal vertical} {
        layout::um [[layout::layer [kit::require physical ${direction}_pin_layer]] getPitch]
    }]
    set ports [llength [[layout::block] getBTerms]]
    set stretch [expr {sqrt(max($aspect_ratio, 1.0 / $aspect_ratio))}]
    set side [expr {max($::floorplan::least_rows * [row_height] * $stretch,
                        0.75 * $ports * [tcl::mathfunc::max {*}$pitches])}]
    expr {[dict get [layout::cell_figures] cell_area] / $side ** 2}
}

proc floorplan::area_options {call} {
    set margin [hacoo::value $call margin [kit::physical core_margin_um 2]]
    if {![dict exists $call die_area_um]} {
        if {[dict exists $call core_area_um]} {
            hacoo::refuse "core_area_um goes with die_area_um"
        }
        set ratio [hacoo::value $call aspect_ratio 1]
        set share [expr {min([hacoo::value $call utilization 0.5], [highest_utilization $ratio])}]
        return [list -utilization [expr {100 * $share}] -aspect_ratio $ratio -core_space $margin]
    } elseif {[dict exists $call utilization] || [dict exists $call aspect_ratio]} {
        hacoo::refuse "die_area_um takes the place of utilization and aspect_ratio"
    }
    set die [dict get $call die_area_um]
    set inside [lmap edge $die sign {1 1 -1 -1} {expr {$edge + $sign * $margin}}]
    list -die_area $die -core_area [hacoo::value $call core_area_um $inside]
}

# Each line of LibreLane's file is a layer, X or Y, an offset and a pitch.
proc floorplan::make_tracks {} {
    if {[kit::run_script tracks]} {
        return
    } elseif {[set path [kit::physical tracks_info]] eq ""} {
        return [tool::run ::make_tracks]
    }
    hacoo::reads $path
    set options {}
    set line {^\s*(\w+)\s+([XY])\s+(\S+)\s+(\S+)}
    foreach {- layer axis offset pitch} [regexp -all -inline -line $line [hacoo::read_text $path]] {
        set axis [string tolower $axis]
        dict lappend options $layer -${axis}_offset $offset -${axis}_pitch $pitch
    }
    dict for {layer words} $options {
        tool::run ::make_tracks $layer {*}$words
    }
}

proc floorplan::choose_layers {call} {
    set lowest [hacoo::value $call min_layer [kit::require physical min_layer]]
    set highest [hacoo::value $call max_layer [kit::require physical max_layer]]
    set layers [layout::layers_between $lowest $highest]
    if {![kit::run_script routing]} {
        foreach layer [layout::routing_layers] share [kit::physical layer_adjustments] {
            if {$layer eq ""} break
            tool::run set_global_routing_layer_adjustment $layer \
                [tcl::mathfunc::max {*}$share $::floorplan::least_free_share]
        }
    }
    set clock [kit::physical min_clock_layer]
    if {$clock ni [lrange $layers 0 end-1]} {
        set clock $lowest
    }
    tool::run set_routing_layers -signal $lowest-$highest -clock $clock-$highest
    if {[dict exists $call layer_adjustment]} {
        tool::run set_global_routing_layer_adjustment $lowest-$highest \
            [dict get $call layer_adjustment]
    }
}

proc floorplan::assign_edges {call} {
    dict for {edge patterns} [hacoo::value $call pins] {
        set ports [design::unique [concat {*}[lmap pattern $patterns {
            set found [lmap pin [names::pins_named [names::ports] $pattern] {names::of_pin $pin}]
            if {![llength $found]} {
                hacoo::refuse "pins.$edge: no port matches '$pattern'" NOT_FOUND
            }
            lsort -dictionary $found
        }]]]
        if {[llength $ports]} {
            tool::run set_io_pin_constraint -region $edge:* -pin_names $ports -group -order
        }
    }
}

proc floorplan::place_macros {call} {
    dict for {name place} [hacoo::value $call macro_placement] {
        set macro [layout::instance_of [names::find instance $name]]
        if {![$macro isBlock]} {
            hacoo::refuse "macro_placement: $name is a standard cell, not a macro"
        }
        dict with place {}
        tool::run mpl::place_macro $macro $x_um $y_um $orientation 0 0
    }
    set halo [hacoo::value $call macro_halo_um [kit::physical macro_halo_um 10]]
    if {0 in [lmap macro [layout::macros] {$macro isFixed}]} {
        hacoo::with_scratch folder {
            tool::step "placing the macros" rtl_macro_placer -halo_width $halo -halo_height $halo \
                -target_util [placement::density {}] -report_directory $folder
        }
    }
}

proc floorplan::place_taps {} {
    if {[kit::run_script taps]} {
        return
    } elseif {[kit::physical tap_cell] eq ""} {
        return [tool::run cut_rows]
    }
    tool::run tapcell -tapcell_master [kit::physical tap_cell] \
        -distance [expr {int([kit::require physical tap_distance_um])}] \
        {*}[tool::option -endcap_master [kit::physical endcap_cell]]
}

proc floorplan::run {call} {
    tool::step "making the rows" initialize_floorplan -site [kit::physical site] \
        {*}[area_options $call]
    make_tracks
    choose_layers $call
    assign_edges $call
    place_macros $call
    place_taps
    grid::build $call
}
