"""Validation studies across cohorts and years. Each returns plain JSON data."""
