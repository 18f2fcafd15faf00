set_input_delay 0.4 -clock clk [get_ports d]
set_output_delay 0.1 -clock clk [get_ports q]
