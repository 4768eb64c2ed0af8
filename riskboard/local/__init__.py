"""Scoring files on one's own machine: the parts of `riskboard score`."""
