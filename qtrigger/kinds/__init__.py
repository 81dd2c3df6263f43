"""One file for each kind of model: its settings, fitting, lowering, search steps and device plan.

base.py says what a kind provides. A new file here is found by registry.py, so nothing else needs to name it.
"""
