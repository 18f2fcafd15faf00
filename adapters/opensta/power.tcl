# Power, and the switching activity that it rests on. It is worked out in a fork, because the
# activities would stay behind and slow every later trial.

namespace eval power {
    variable activity_files {}
    variable listed 20
}

proc power::watts {figure} {
    if {[regexp -nocase {nan|inf} $figure]} {
        error "OpenSTA gives a power of $figure; check the parasitics and the power tables"
    }
    format %.6g $figure
}

# The inputs and the registers' outputs, from which the tool works out all other activity.
proc power::sources {} {
    set inputs [sta::get_port_pins_error pins [clocks::other_inputs]]
    set pins [concat $inputs [sta::all_registers -output_pins]]
    lmap pin [design::varying [design::without $pins [clocks::sources]]] {
        if {![llength [design::loads $pin]]} continue
        set pin
    }
}

# The pins that activity files have reached, as the keys of a dict.
proc power::annotated {} {
    design::capture output sta::report_activity_annotation -report_annotated
    set rows [regexp -all -inline -line {^ *(?:vcd|saif) +(\S*[^\d\s]\S*)$} $output]
    concat {*}[lmap {-> name} $rows {list $name 1}]
}

proc power::without_activity {} {
    if {[llength $::power::activity_files]} {
        set names [lsort -dictionary [lmap pin [sources] {names::of_pin $pin}]]
        design::without $names [dict keys [annotated]]
    }
}

# The members that say why the power cannot be trusted, if so.
proc power::doubts {} {
    set unclocked [lmap pin [coverage::checked_pins unclocked] {names::of_pin $pin}]
    set guessed [without_activity]
    set reasons {}
    if {[llength $unclocked]} {
        lappend reasons "the power is too low, as no clock reaches [names::some $unclocked]"
    }
    if {[llength $guessed]} {
        lappend reasons "the activity file has nothing for [names::some $guessed]"
    }
    dict create unclocked_registers [lrange $unclocked 0 $::power::listed-1] \
        {*}[expr {[llength $reasons] ? [list verdict unknown reason [join $reasons "; "]] : ""}]
}

proc power::measure {with_instances call} {
    if {![llength [sta::all_clocks]]} {
        hacoo::refuse "power depends on a clock; call api_read_sdc or api_set_clock first" \
            BACKEND_ERROR
    }
    if {[dict exists $call activity]} {
        sta::set_power_activity -input -activity [dict get $call activity] -duty 0.5
    }
    set corner [timer::corner [dict get $call corner]]
    set report [dict create corner [dict get $call corner] instances {} {*}[doubts]]
    set figures [sta::design_power $corner]
    foreach part {internal switching leakage total} {
        set figures [lassign $figures figure]
        dict set report $part [watts $figure]
    }
    foreach group $::timer::power_groups {- - - total} $figures {
        dict set report groups $group [watts $total]
    }
    foreach instance [expr {$with_instances ? [sta::network_leaf_instances] : ""}] {
        set total [watts [lindex [sta::instance_power $instance $corner] end]]
        dict lappend report instances [list name [names::of_instance $instance] total $total]
    }
    return $report
}

# The report of the mode that takes the most.
proc power::report {call with_instances} {
    design::require
    dict set call corner [hacoo::value $call corner [lindex [lsort $::libraries::corners] 0]]
    dict for {view found} [views::each $call hacoo::in_worker power::measure $with_instances] {
        if {![info exists report] || [dict get $found total] > [dict get $report total]} {
            set report [dict replace $found mode [lindex $view 0]]
        }
    }
    set doubt [expr {[dict exists $report reason] ? "; unknown: [dict get $report reason]" : ""}]
    hacoo::text "total power [dict get $report total] W$doubt"
    return $report
}

proc api_report_power {call} {
    set count [dict get $call max_instances]
    set report [power::report $call $count]
    set instances [lsort -real -decreasing -index 3 [dict get $report instances]]
    dict replace $report instances [lrange $instances 0 $count-1]
}

proc api_write_power {call} {
    set report [power::report $call 1]
    set rows [lmap row [dict get $report instances] {join [dict values $row] ,}]
    set path [hacoo::absolute [dict get $call path]]
    hacoo::write_text $path "instance,power_w\n[join $rows \n]\n"
    hacoo::artifact power_map $path
    dict create path $path instances [llength $rows] \
        {*}[dict filter $report key total unclocked_registers verdict reason]
}

proc power::read_activity {path scope} {
    set in [open $path rb]
    set head [chan read $in 4096]
    chan close $in
    set reader [expr {[regexp {\(\s*SAIFILE} $head] ? "read_saif" : "read_vcd"}]
    sta::$reader {*}[expr {$scope eq "" ? "" : [list -scope $scope]}] $path
}

proc api_read_activity {call} {
    design::require
    if {!$timer::has_activity_files} {
        hacoo::refuse "OpenSTA [sta::version] reads neither VCD nor SAIF; use 2.7 or later, or give\
                       api_report_power an activity" VERSION_UNSUPPORTED
    }
    set path [hacoo::absolute [dict get $call path]]
    set scope [hacoo::value $call scope]
    set warnings [design::read_file power::read_activity $path $scope]
    set count [dict size [power::annotated]]
    if {!$count || [regexp -line {^Annotated 0 } $design::printed]} {
        error "$path has no pin of [design::top] under the scope '$scope'; give as scope the\
               design's path in the simulation, such as tb/dut"
    }
    lappend power::activity_files $path
    set guessed [power::without_activity]
    hacoo::text "$count pins annotated[names::left_out $guessed]"
    dict create annotated_pins $count pins_without_activity [lrange $guessed 0 $power::listed-1] \
        warnings [lrange $warnings 0 9]
}
