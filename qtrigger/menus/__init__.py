"""Trigger menus: their seeds, their rates, and their tuning to a budget."""
