# SDC as the tools write it, with the options of the standard. Only clocks, port delays and
# uncertainty change the design's figures. A name that starts with no_such matches nothing.

# Where the tool has modes, constraints need one.
set standin::constraints_need link
command create_clock {-name= -period= -waveform= -add objects?} {
    need $::standin::constraints_need
    put period [expr {double($o(-period)) / [get per_ns]}]
}
set delay {-clock= -clock_fall -rise -fall -min -max -add_delay -network_latency_included
           -source_latency_included -reference_pin= delay objects}
command set_input_delay $delay {put inputs 1}
command set_output_delay $delay {put outputs 1}
command set_clock_uncertainty {-setup -hold -from= -to= -rise -fall value objects?} {
    if {[option -hold 0]} {put hold [expr {0.05 - $o(value)}]}
    if {[option -setup 0]} {put uncertainty $o(value)}
}

set path {-setup -hold -rise -fall -from= -to= -through= -rise_from= -fall_from= -rise_to= -fall_to=}
set edges {-rise -fall -min -max}
foreach {name spec} [subst {
    create_generated_clock {-name= -source= -master_clock= -divide_by= -multiply_by= -edges= -invert
                            -duty_cycle= -combinational -add objects}
    group_path {-name= -weight= -default $path}
    set_case_analysis {value objects}
    set_clock_gating_check {-setup= -hold= -rise -fall -high -low objects?}
    set_clock_groups {-name= -asynchronous -logically_exclusive -physically_exclusive -allow_paths -group=}
    set_clock_latency {$edges -source -early -late -clock= delay objects}
    set_clock_sense {-positive -negative -stop_propagation -clocks= objects}
    set_clock_transition {$edges transition objects}
    set_disable_timing {-from= -to= objects}
    set_dont_touch {objects value?}
    set_dont_use {objects value?}
    set_drive {$edges resistance objects}
    set_driving_cell {$edges -lib_cell= -library= -pin= -from_pin= -no_design_rule
                      -input_transition_rise= -input_transition_fall= objects}
    set_false_path {$path}
    set_ideal_network {-no_propagate objects}
    set_input_transition {$edges transition objects}
    set_load {$edges -pin_load -wire_load value objects}
    set_max_capacitance {value objects}
    set_max_delay {$path delay}
    set_max_fanout {value objects}
    set_max_transition {-clock_path -data_path value objects}
    set_min_delay {$path delay}
    set_multicycle_path {$path -start -end cycles}
    set_operating_conditions {-analysis_type= -library= -max= -min= -max_library= -min_library= name?}
    set_propagated_clock {objects}
    set_timing_derate {-early -late -cell_delay -net_delay -cell_check -clock -data value objects?}
    set_units {-time= -capacitance= -resistance= -voltage= -current= -power=}
    set_wire_load_mode {mode}
    set_wire_load_model {-name= -library= -min -max objects?}
    set_wire_load_selection_group {-library= -min -max name objects?}
}] {
    command $name $spec
}

foreach name {get_ports get_pins get_cells get_nets get_clocks get_lib_cells get_designs} {
    command $name {-quiet -hierarchical patterns} [string map [list NAME $name] {
        foreach pattern [lsearch -all -inline $o(patterns) no_such*] {family::unmatched NAME $pattern}
        return [lsearch -all -inline -not $o(patterns) no_such*]
    }]
}
command current_design {top?} {return [set ::current [option top [get top]]]}
command all_inputs {} {return a}
command all_outputs {} {return q}
command all_clocks {} {return clk}
command remove_from_collection {objects unwanted} {return $o(objects)}
command read_sdc {path} {uplevel #0 [read_file $o(path)]}
