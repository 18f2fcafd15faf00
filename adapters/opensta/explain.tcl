# api_explain_timing: what keeps a design from its clock.

namespace eval explain {
    # The search for a period ends within this part of it, or after this many tries.
    variable tolerance 1e-4
    variable tries 12
    # Causes are sought among this many of the worst endpoints.
    variable endpoints 1000
}

# The worst slack of each path group. Only the printed report names the groups in every version.
proc explain::groups {call} {
    design::capture report sta::report_checks -format end -digits 6 {*}[timing::corner_option $call]
    set groups {}
    foreach line [split $report \n] {
        regexp { group (.+)$} $line -> name
        if {[regexp {(\S+) \((?:MET|VIOLATED)\)$} $line -> slack]} {
            lappend groups $name [design::ns [sta::time_ui_sta $slack]]
        }
    }
    return $groups
}

# Defines the clocks anew, `factor` times as slow. `clocks` has their arguments as they were.
proc explain::scale_clocks {clocks factor} {
    foreach words $clocks {
        foreach option {-period -waveform} {
            if {[set at [lsearch -exact $words $option]] >= 0} {
                lset words $at+1 [lmap time [lindex $words $at+1] {expr {$time * $factor}}]
            }
        }
        sta::create_clock {*}$words
    }
}

# By how much all clocks must slow down for setup to be met; empty if that does not help. The slack
# is piecewise linear in it, so secants find it in a few steps. It changes the constraints.
proc explain::slowdown {shortest wns call} {
    variable tolerance
    set clocks [constraints::uses [constraints::text] create_clock]
    lassign [list 1.0 $shortest] factor slope
    for {set try 0} {$try < $::explain::tries && $slope > $tolerance * $shortest} {incr try} {
        set step [expr {$tolerance / 2 - $wns / $slope}]
        scale_clocks $clocks [set factor [expr {$factor + $step}]]
        set slack [timing::figure worst_slack max $call]
        set slope [expr {($slack - $wns) / $step}]
        set wns $slack
        if {$wns >= 0 && $wns <= $tolerance * $slope} break
    }
    expr {$wns >= 0 ? $factor : ""}
}

# A port, or a pin's instance, without the indexes that tell the bits of a bus apart.
proc explain::stem {name} {
    regsub -all {\[\d+\]} [regsub {/[^/]*$} $name ""] {[*]}
}

# The failing paths in families by their ends, the largest first, each with its worst path's slowest cell.
proc explain::causes {call} {
    set families {}
    foreach end [timing::search $call $::explain::endpoints -slack_max 0] {
        set path [timing::path $end {}]
        if {[dict get $path slack] >= 0} break
        set key [lmap side {startpoint endpoint} {stem [dict get $path $side]}]
        dict lappend families $key $end
    }
    set counted [lmap {key ends} $families {list [llength $ends] $key [lindex $ends 0]}]
    lmap family [lrange [lsort -integer -decreasing -index 0 $counted] 0 4] {
        lassign $family count key end
        set stages [lmap stage [timing::stages $end [libraries::corners_of $call]] {
            list [dict get $stage delay] [dict remove $stage edge arrival slew]
        }]
        dict create from [lindex $key 0] to [lindex $key 1] endpoints $count wns [timing::slack $end] \
            slowest [lindex [lsort -real -index 0 $stages] end 1]
    }
}

proc explain::view {call} {
    set ends [timing::search $call 1]
    if {![llength $ends]} {
        return
    }
    set path [timing::path [lindex $ends 0] [dict replace $call detail 1]]
    set periods [lmap clock [sta::all_clocks] {design::ns [$clock period]}]
    set shortest [timing::least [lsearch -all -inline -not -regexp $periods {^0(\.0*)?$}]]
    set groups [groups $call]
    set causes [causes $call]
    set period $shortest
    if {[dict get $path slack] < 0 && $shortest ne ""} {
        set factor [hacoo::in_worker explain::slowdown $shortest [dict get $path slack] $call]
        set period [expr {$factor eq "" ? "" : ceil($shortest * $factor * 1e4) / 1e4}]
    }
    dict create slack [dict get $path slack] path $path groups $groups period $period \
        causes $causes
}

# The cells between a path's ends.
proc explain::outline {path} {
    set cells [lmap stage [lrange [dict get $path stages] 1 end-1] {hacoo::value $stage cell}]
    dict replace [dict remove $path stages] depth [llength $cells] cells $cells
}

proc api_explain_timing {call} {
    design::require
    set views [lsearch -all -inline -not -exact [dict values [views::each $call explain::view]] ""]
    if {![llength $views]} {
        hacoo::refuse "no path is timed; read constraints first" BACKEND_ERROR
    }
    set views [lsort -real -index 1 $views]
    set slacks {}
    foreach view $views {
        foreach {name slack} [dict get $view groups] {
            dict set slacks $name [timing::least [list $slack [hacoo::value $slacks $name]]]
        }
    }
    set slacks [lsort -real -stride 2 -index 1 $slacks]
    set path [explain::outline [dict get [lindex $views 0] path]]
    set periods [lmap view $views {
        expr {[dict get $view slack] < 0 || [dict get $path slack] >= 0 ? [dict get $view period] :
              [continue]}
    }]
    set period [expr {"" in $periods ? "" : [lindex $periods 0]}]
    set by_group [join [lmap {name slack} [lrange $slacks 0 19] {string cat "$name $slack ns"}] ", "]
    hacoo::text "slack by path group: $by_group; the worst path, from [dict get $path startpoint] to\
        [dict get $path endpoint], has [dict get $path depth] cells\
        ([join [lrange [dict get $path cells] 0 59]]);\
        [expr {$period eq "" ? "no slower clock would meet it" : "it meets a period of $period ns"}]"
    set result [dict create wns [dict get $path slack] period_ns $period worst_path $path \
                    causes [dict get [lindex $views 0] causes] \
                    groups [lmap {name slack} $slacks {dict create name $name wns $slack}]]
    # Setup alone is no evidence for a pass.
    expr {[dict get $path slack] < 0 ? [dict replace $result verdict fail] : $result}
}
