# Reads RTL. The elaborated design is saved as `rtl`, where each synthesis and each proof starts.

namespace eval load {}

proc load::identifier {what name {code ARGUMENT_ERROR}} {
    if {![regexp {^[A-Za-z_][A-Za-z0-9_$]*$} $name]} {
        hacoo::refuse "there can be no $what named '$name': it is not a Verilog identifier" $code
    }
    return $name
}

# A number or a Verilog literal stands as it is; anything else is a string.
proc load::parameter_value {value} {
    if {[regexp -nocase {^-?(\d+(\.\d+)?(e[-+]?\d+)?|\d*'s?[bodh][0-9a-fxz_]+)$} $value]} {
        return $value
    }
    regexp {^"(.*)"$} $value -> value
    return \"[string map {\\ \\\\ \" \\\" \n \\n} $value]\"
}

proc api_load_design {call} {
    set top [load::identifier module [dict get $call top]]
    set sources [sources::of_call $call]
    foreach name [dict keys [dict get $sources defines]] {
        load::identifier macro $name
    }
    set parameters [dict map {name value} [hacoo::value $call parameters] {
        load::identifier parameter $name
        load::parameter_value $value
    }]
    sources::note_named_files $sources [hacoo::value $call parameters]
    set sources [sources::with_texts $sources]
    yosys design -reset
    yosys design -reset-vlog
    hacoo::with_scratch folder {
        set elaborated [frontend::elaborate $sources $top $parameters $folder]
        hierarchy::note [dict get $elaborated rtlil]
        lower::forget [dict get $elaborated has_z] [dict get $elaborated gaps]
    }
    unknowns::note $sources
    yosys design -save rtl
    set design::top $top
    set design::files [dict get $sources files]
    set design::effort ""
    set sums::hints ""
    set design::runs 0
    hacoo::text "loaded $top"
    dict create top $top file_count [llength $design::files]
}
