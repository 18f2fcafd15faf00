# What `hacoo demo` runs.
design: pulse_meter.v
top: pulse_meter
clock_port: clk
clock_period_ns: 3.0
