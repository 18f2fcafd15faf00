# api_optimize through PrimeTime's own ECO commands.

proc tool::Figures {} {
    set setup [vendor::consult {*}[paths max 1]]
    set hold [vendor::consult {*}[paths min 1]]
    set rules [vendor::consult report_constraint -all_violators -nosplit]
    set wns [vendor::metric $setup worst_slack_ns]
    if {$wns eq ""} {
        hacoo::refuse "no path is constrained, so there is nothing to optimize; call api_read_sdc first"
    }
    set tns [lindex [totals max] 0]
    dict create wns $wns tns [expr {$tns eq "" && $wns >= 0 ? 0 : $tns}] \
        hold_wns [vendor::metric $hold worst_slack_ns] \
        area [vendor::metric [vendor::consult report_qor] cell_area] \
        design_rule_violations [vendor::metric $rules design_rule_violations]
}

# How often the ECO script so far has each command.
proc tool::Count_changes {} {
    set folder [vendor::new_folder changes]
    vendor::run write_changes -format icctcl -output $folder/eco.tcl
    set script [expr {[file exists $folder/eco.tcl] ? [hacoo::read_text $folder/eco.tcl] : ""}]
    file delete -force $folder
    lmap command {size_cell insert_buffer remove_buffer} {regexp -all -line "^\\s*$command\\s" $script}
}

# Design rules come first, since mending them moves timing. Area is recovered only from slack.
proc tool::Fixes {buffers} {
    set means [expr {[llength $buffers] ? [list -buffer_list $buffers] : {-methods size_cell}}]
    set fixes [lmap rule {max_transition max_capacitance max_fanout} {
        if {$rule eq "max_fanout" && ![llength $buffers]} continue
        list fix_eco_drc -type $rule {*}$means
    }]
    lappend fixes {fix_eco_timing -type setup}
    if {[llength $buffers]} {
        lappend fixes [list fix_eco_timing -type setup -methods insert_buffer {*}$means]
    }
    lappend fixes [list fix_eco_timing -type hold {*}$means] fix_eco_power
}

# True if the time ran out.
proc tool::Run_fixes {fixes seconds} {
    set end [expr {$seconds eq "" ? Inf : [clock milliseconds] / 1000.0 + $seconds}]
    prepare_eco
    foreach fix $fixes {
        set left [expr {$end - [clock milliseconds] / 1000.0}]
        if {$left <= 0} {
            return 1
        }
        if {$seconds ne "" && [lindex $fix 0] eq "fix_eco_timing"} {
            lappend fix -timeout [expr {int(ceil($left))}]
        }
        hacoo::progress "running [lrange $fix 0 2]"
        vendor::run {*}$fix
    }
    expr {[clock milliseconds] / 1000.0 >= $end}
}

# Worse is a violation that has grown, while none has shrunk.
proc tool::Is_worse {before after} {
    set signs {}
    foreach {name direction} {wns 1 tns 1 hold_wns 1 design_rule_violations -1} {
        lassign [list [dict get $before $name] [dict get $after $name]] was is
        if {$was ne "" && $is ne ""} {
            set gain [expr {min(0, $direction * $is) - min(0, $direction * $was)}]
            lappend signs [expr {($gain > 0) - ($gain < 0)}]
        }
    }
    expr {-1 in $signs && 1 ni $signs}
}

proc api_optimize {call} {
    vendor::top
    set buffers [lmap cell [hacoo::value $call buffers [hacoo::setting buffers]] {vendor::name $cell}]
    set before [tool::Figures]
    set earlier [tool::Count_changes]
    set folder [vendor::new_folder before]
    tool::save $folder
    vendor::timed {stage optimize} {
        set timed_out [tool::Run_fixes [tool::Fixes $buffers] [hacoo::value $call max_sec]]
    }
    set after [tool::Figures]
    set rolled_back [tool::Is_worse $before $after]
    if {$rolled_back} {
        tool::restore $folder
        set after [tool::Figures]
    } else {
        file delete -force $folder
    }
    set counts {rewired 0}
    foreach kind {resized added removed} was $earlier is [tool::Count_changes] {
        dict set counts $kind [expr {max(0, $is - $was)}]
    }
    set changes [tcl::mathop::+ {*}[dict values $counts]]
    hacoo::text "$changes changes; worst slack from [dict get $before wns] to [dict get $after wns] ns"
    dict create before $before after $after changes $changes counts $counts timed_out $timed_out \
        rolled_back $rolled_back resize_only [expr {![llength $buffers]}]
}
