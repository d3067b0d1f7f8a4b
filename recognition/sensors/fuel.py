"""Litres burnt, from a logged fuel rate."""

import numpy as np

from recognition.logs.faults import without_faults
from recognition.sensors.grid import known
from recognition.signals import MAX_GAP_S, Signals


def litres(raw: Signals, start: float, end: float) -> float | None:
    """A rate holds until the next sample, but not across a gap. None where the period has no rate at all."""
    near = Signals(raw.time, {"fuel_rate": raw["fuel_rate"]}).between(start - MAX_GAP_S, end + MAX_GAP_S)
    time, per_hour = known(without_faults(near), "fuel_rate")
    seconds = np.diff(time.clip(start, end)) * (np.diff(time) <= MAX_GAP_S)
    return float(seconds @ per_hour[:-1] / 3600) if seconds.any() else None
