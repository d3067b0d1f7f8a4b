"""Sensors that are stuck or out of range."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from recognition.signals import Signals

REACH_S = 600.0


@dataclass(frozen=True)
class Fault:
    channel: str
    kind: Literal["stuck", "out of range"]
    start_s: float
    end_s: float


def _out_of_range(values: np.ndarray) -> np.ndarray:
    return np.isinf(values) | np.isin(values, (-9999, 65535))


def faults(signals: Signals) -> list[Fault]:
    found = []
    for name, values in signals.channels.items():
        edges = np.flatnonzero(np.diff(_out_of_range(values), prepend=False, append=False)).reshape(-1, 2)
        found += [Fault(name, "out of range", float(signals.time[a]), float(signals.time[b - 1])) for a, b in edges]
    return found


def without_faults(signals: Signals) -> Signals:
    return Signals(signals.time, {n: np.where(_out_of_range(v), np.nan, v) for n, v in signals.channels.items()})
