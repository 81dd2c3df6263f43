# Synthesises, places and routes the trigger out of context, and writes the reports to reports/:
#   vivado -mode batch -source vivado.tcl                 (the Verilog)
#   vivado -mode batch -source vivado.tcl -tclargs vhdl
cd [file dirname [file normalize [info script]]]
if {[lindex $argv 0] eq "vhdl"} {
    read_vhdl -vhdl2008 [glob vhdl/*.vhd]
} else {
    read_verilog [glob verilog/*.v]
}
read_xdc -mode out_of_context clock.xdc
synth_design -top qae_embedded_trigger -part xcvu9p-flga2104-2L-e -mode out_of_context
opt_design
place_design
phys_opt_design
route_design
file mkdir reports
report_utilization -file reports/utilisation.rpt
report_timing_summary -file reports/timing.rpt
