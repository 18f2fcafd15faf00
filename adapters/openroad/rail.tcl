# api_run_ir_analysis. It runs in a fork, so that the activities and the solver's grid go with it.

namespace eval rail {}

# The tool's report for each net and corner, or else why a net is not whole.
proc rail::analyze {nets call} {
    if {[dict exists $call activity]} {
        sta::set_power_activity -input -activity [dict get $call activity] -duty 0.5
    }
    set reports {}
    dict for {net voltage} $nets {
        if {[catch {design::capture printed check_power_grid -net $net}]} {
            set first [lindex [regexp -inline -line {^(?:Warning|Error): (.*)$} $printed] 1]
            return [dict create broken "the grid of $net does not reach every cell: $first"]
        }
        foreach corner $::libraries::corners {
            tool::run set_pdnsim_net_voltage -net $net -voltage $voltage -corner $corner
            design::capture printed analyze_power_grid -net $net -corner $corner
            lappend reports $printed
        }
    }
    dict create reports $reports doubts [power::doubts]
}

proc api_run_ir_analysis {call} {
    layout::require_stage place
    set power [dict get [power::report [dict filter $call key activity] 0] total]
    if {[set voltage [hacoo::value $call voltage]] eq ""} {
        set voltage [kit::require supply voltage]
    }
    set nets [dict create [kit::require supply power] $voltage [kit::require supply ground] 0]
    if {[dict exists $call net]} {
        set net [dict get $call net]
        if {![dict exists $nets $net]} {
            hacoo::refuse "there is no supply net '$net' (there are:\
                           [join [dict keys $nets] {, }])" NOT_FOUND
        }
        set nets [dict create $net [dict get $nets $net]]
    }
    set found [hacoo::in_worker rail::analyze $nets $call]
    if {[dict exists $found broken]} {
        hacoo::text [dict get $found broken]
        return [dict create verdict fail reason [dict get $found broken] power_w $power]
    }
    set limit [hacoo::value $call max_drop_v [expr {0.05 * $voltage}]]
    set drops [lmap report [dict get $found reports] {
        set result [hacoo::report_text $report tool openroad max_ir_drop_v $limit]
        dict get $result metrics worst_ir_drop_v
    }]
    set worst [tcl::mathfunc::max {*}$drops]
    hacoo::text "the worst drop is $worst V, and the limit [format %.4g $limit] V"
    dict replace [dict filter [dict get $found doubts] key verdict reason] worst_ir_drop_v $worst \
        power_w $power
}
