create_clock -name clk -period 1 [get_ports clk]
