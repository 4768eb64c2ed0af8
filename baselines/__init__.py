"""Baseline models and validation studies."""
