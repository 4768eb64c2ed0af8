"""The error of predicted times to the event."""

import numpy as np

from scoring.data import Flags, Floats
from scoring.undefined import UndefinedError


def time_rmse(time: Floats, event: Flags, predicted: Floats) -> float:
    """Root mean squared error among the patients who had the event. Lower is better."""
    if not event.any():
        raise UndefinedError("No patient had the event.")
    # hypot does not overflow on an absurd prediction, as squaring would.
    return float(np.hypot.reduce((predicted[event] - time[event]) / np.sqrt(event.sum()), initial=0))
