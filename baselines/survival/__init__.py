"""Proportional-hazards baselines."""
