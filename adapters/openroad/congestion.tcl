# api_report_congestion, from the grid of cells on which the global router counts tracks.

namespace eval congestion {}

proc congestion::measure {limit} {
    if {![layout::has_run global_route]} {
        tool::run global_route -allow_congestion -congestion_iterations 5
    }
    set block [layout::block]
    set grid [$block getGCellGrid]
    set xs [list {*}[$grid getGridX] [[$block getDieArea] xMax]]
    set ys [list {*}[$grid getGridY] [[$block getDieArea] yMax]]
    set cells {}
    set layers {}
    set names [layout::routing_layers]
    foreach name [lrange $names [$block getMinRoutingLayer]-1 [$block getMaxRoutingLayer]-1] {
        set layer [layout::layer $name]
        set total {0 0 0}
        for {set x 0} {$x < [llength $xs] - 1} {incr x} {
            for {set y 0} {$y < [llength $ys] - 1} {incr y} {
                set used [$grid getUsage $layer $x $y]
                set capacity [$grid getCapacity $layer $x $y]
                set here [list $used $capacity [expr {max($used - $capacity, 0)}]]
                set total [add $total $here]
                dict set cells "$x $y" [add [hacoo::value $cells "$x $y" {0 0 0}] $here]
            }
        }
        lappend layers [dict create name $name {*}[shares $total]]
    }
    set spots [lsort -real -decreasing -index 3 [lsort -real -decreasing -index 1 \
        [lmap {at total} $cells {list {*}[shares $total] place $at}]]]
    dict create layers $layers \
        overflow [tcl::mathop::+ {*}[lmap layer $layers {dict get $layer overflow}]] \
        hot_spots [lmap spot [lrange $spots 0 $limit-1] {
            lassign [dict get $spot place] x y
            set edges [list [lindex $xs $x] [lindex $ys $y] [lindex $xs $x+1] [lindex $ys $y+1]]
            dict replace $spot place [lmap edge $edges {layout::um $edge}]
        }]
}

proc congestion::add {one other} {
    lmap a $one b $other {expr {$a + $b}}
}

proc congestion::shares {total} {
    lassign $total used capacity overflow
    list usage [format %.3f [expr {$used / max($capacity, 1.0)}]] overflow $overflow
}

proc api_report_congestion {call} {
    layout::require_stage place
    set report [hacoo::in_worker congestion::measure [dict get $call limit]]
    set fullest [lindex [lsort -real -index 3 [dict get $report layers]] end]
    hacoo::text "overflow [dict get $report overflow]; the fullest layer is\
                 [dict get $fullest name], at [dict get $fullest usage]"
    return $report
}
