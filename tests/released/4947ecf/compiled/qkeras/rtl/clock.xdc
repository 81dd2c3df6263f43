create_clock -name clk -period 4.990 [get_ports clk]
# The first stage's logic starts at the ports, so it is timed from them.
set_input_delay -clock clk 0.1 [get_ports -filter {DIRECTION == IN && NAME != clk}]
set_output_delay -clock clk 0.1 [all_outputs]
