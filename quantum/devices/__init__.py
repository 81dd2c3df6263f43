"""Quantum devices, and the estimates that their shots give."""
