"""Logistic regression, with shapes for continuous predictors and strategies for missing ones."""

from baselines.logistic.estimator import Logistic

__all__ = ["Logistic"]
