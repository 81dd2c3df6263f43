"""Seeded synthetic events that follow the ADC2021 background and its four signals."""

from qtrigger.events.synthetic.generator import SAMPLES, SIGNALS, simulate

__all__ = ["SAMPLES", "SIGNALS", "simulate"]
