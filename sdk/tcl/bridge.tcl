# hacoo::bridge: jobs and licences, by options. docs/reference/sdk.md lists them.

namespace eval ::hacoo {
    variable limit_options {
        -mem {sandbox memory_gb} -disk {sandbox disk_gb} -cpu {sandbox cpu_cores}
        -io {sandbox io_mbps} -processes {sandbox max_processes} -timeout {sandbox timeout_sec}
        -network {sandbox network} -isolation {sandbox isolation} -image {sandbox image}
    }
}

proc ::hacoo::Gigabytes {size} {
    if {![regexp -nocase {^(\d+\.?\d*|\.\d+)(?:([KMGT])(?:i?B)?)?$} $size -> number unit]} {
        Fail ARGUMENT_ERROR "'$size' is no size; write it like 8G or 512M"
    }
    set power [dict get {K -2 M -1 G 0 "" 0 T 1} [string toupper $unit]]
    expr {[scan $number %f] * pow(1024, $power)}
}

# A method's arguments. `places` says where in them each option's value goes.
proc ::hacoo::Arguments {places given} {
    if {[llength $given] % 2} {
        Fail ARGUMENT_ERROR "[lindex $given end] needs a value"
    }
    set arguments {}
    foreach {option value} $given {
        if {![dict exists $places $option]} {
            Fail ARGUMENT_ERROR "$option is no option; they are [join [dict keys $places] {, }]"
        }
        if {$option in {-mem -disk}} {
            set value [Gigabytes $value]
        }
        dict set arguments {*}[dict get $places $option] $value
    }
    return $arguments
}

proc ::hacoo::BridgeRegister {args} {
    variable limit_options
    set places [dict merge {-name name -bin binary -adapter adapter} $limit_options]
    data api_bridge_register {*}[Arguments $places $args]
}

proc ::hacoo::BridgeVersion {tool args} {
    data api_bridge_version tool $tool {*}[Arguments {-version version -place place} $args]
}

proc ::hacoo::BridgeCall {tool args} {
    variable limit_options
    set arguments [Arguments [dict merge {
        -args args -files input_files -inputs inputs -outputs outputs -version version
        -place place -feature {license feature} -priority {license priority}
    } $limit_options] $args]
    if {[dict exists $arguments input_files]} {
        dict for {name path} [dict get $arguments input_files] {
            set file [open $path rb]
            dict set arguments input_files $name [binary encode base64 [chan read $file]]
            chan close $file
        }
    }
    set job [data api_bridge_execute tool $tool {*}$arguments]
    dict for {name content} [dict get $job output_files] {
        dict set job output_files $name [binary decode base64 $content]
    }
    dict merge [dict get $job result] $job
}

proc ::hacoo::BridgeLicense {action args} {
    switch -- $action {
        acquire {
            dict get [data api_license_acquire {*}[Arguments {
                -tool tool -feature feature -timeout timeout_sec -wait wait_sec -priority priority
            } $args]] id
        }
        renew - release {data api_license_$action id [lindex $args end]}
        status {data api_license_status}
        default {Fail ARGUMENT_ERROR "expected acquire, renew, release or status, not '$action'"}
    }
}

namespace eval ::hacoo {
    namespace ensemble create -command ::hacoo::bridge -map {
        register BridgeRegister version BridgeVersion call BridgeCall license BridgeLicense
    }
}
namespace eval ::ieda {}
interp alias {} ::ieda::bridge {} ::hacoo::bridge
