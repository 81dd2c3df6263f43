"""C++, Verilog, VHDL and Tcl text."""
