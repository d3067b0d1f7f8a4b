"""Stretching or Bending, from the stick's fold."""

import numpy as np

from recognition.signals import Signals

MEMORY_S = 120  # how far back the machine's own range of fold is taken, and how long a posture holds unconfirmed
USUAL_MIDDLE = 1.45  # radians of fold, until the machine has shown a range
LEAST_RANGE = 0.5
HYSTERESIS = 0.12  # of the range, either side of its middle


def postures(signals: Signals) -> np.ndarray:
    """True where a sample is Bending. A detector that tells postures apart has the last word."""
    time, fold = signals.time, np.nan_to_num(signals["stick"], nan=USUAL_MIDDLE)
    if not len(time):
        return np.empty(0, bool)
    index = np.arange(len(time))
    windows = np.column_stack([np.searchsorted(time, time - MEMORY_S), index + 1]).ravel()
    low, high = (reduce.reduceat(np.append(fold, 0), windows)[::2] for reduce in (np.minimum, np.maximum))
    offset = fold - np.where(high - low > LEAST_RANGE, (low + high) / 2, USUAL_MIDDLE)
    decided = np.maximum.accumulate(
        np.where(np.abs(offset) > HYSTERESIS * np.maximum(high - low, LEAST_RANGE), index, -1)
    )
    folded = offset[np.where((decided >= 0) & (time - time[decided] < MEMORY_S), decided, index)] > 0
    return np.where(np.isnan(signals["bending"]), folded, signals["bending"] > 0)
