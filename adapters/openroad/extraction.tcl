# The stage extract. The tool holds the parasitics of one set of rules, so each set is extracted in
# a fork, and the timer reads the files.

namespace eval extraction {
    # The SPEF of each set of rules, compressed. It is kept in memory, where a checkpoint holds it.
    variable packed {}
}

proc extraction::rules_of {corner} {
    set own [kit::get physical rcx_rules $corner]
    expr {$own ne "" ? $own : [kit::require physical rcx_rules typical]}
}

proc extraction::extract {rules path} {
    tool::run define_process_corner -ext_model_index 0 X
    tool::run extract_parasitics -ext_model_file $rules
    tool::run write_spef $path
}

proc extraction::forget {} {
    variable packed {}
    set ::spef::files {}
    set ::spef::left_out {}
}

proc extraction::run {call} {
    variable packed
    forget
    hacoo::with_scratch folder {
        # The extractor leaves files in the folder where it runs.
        cd $folder
        foreach corner $::libraries::corners {
            hacoo::progress "extracting at the corner $corner"
            if {![dict exists $packed [set rules [rules_of $corner]]]} {
                hacoo::reads $rules
                hacoo::in_worker extraction::extract $rules $folder/extracted.spef
                set in [open $folder/extracted.spef rb]
                dict set packed $rules [zlib deflate [chan read $in] 1]
                chan close $in
            }
            write $corner $folder/corner.spef
            api_read_spef [dict create path $folder/corner.spef corner $corner]
        }
    }
}

proc extraction::write {corner path} {
    set out [open $path wb]
    chan puts -nonewline $out [zlib inflate [dict get $::extraction::packed [rules_of $corner]]]
    chan close $out
}

proc api_write_spef {call} {
    layout::require_stage extract
    if {![dict size $extraction::packed]} {
        hacoo::refuse "a script may have changed the layout; run the stage extract again" \
            BACKEND_ERROR
    }
    set path [hacoo::absolute [dict get $call path]]
    lassign {} by_rules by_corner
    foreach corner $libraries::corners {
        if {![dict exists $by_rules [set rules [extraction::rules_of $corner]]]} {
            set own [file rootname $path].$corner[file extension $path]
            dict set by_rules $rules [expr {[dict size $by_rules] ? $own : $path}]
            extraction::write $corner [dict get $by_rules $rules]
            hacoo::artifact spef [dict get $by_rules $rules]
        }
        dict set by_corner $corner [dict get $by_rules $rules]
    }
    hacoo::text "wrote [join [dict values $by_rules] {, }]"
    dict create path $path by_corner $by_corner
}
