"""Synthesis with Yosys, Vitis HLS and Vivado, and the readers of their reports."""
