"""Offline scoring on a quantum device. docs/qpu.md describes it, and specifies the run folder."""
