"""Truck loads from cycles."""

import math
from collections.abc import Iterable

import numpy as np

from recognition.cycles.results import Cycle, Load
from recognition.signals import Signals

AROUND_DUMP_S = 2.5
SAME_TRUCK_S = 180  # a truck whose arrival was not seen continues a load whose last pass is at most this old


def truck_arrival(signals: Signals, dump_s: float) -> float | None:
    """When the truck under a dump arrived; None over the ground. A fast arm is over it in one sample of three."""
    near = signals.between(dump_s - AROUND_DUMP_S, dump_s + AROUND_DUMP_S)
    arrivals = np.sort((near.time - near["truck_s"])[~np.isnan(near["truck_s"])])
    return round(float(arrivals[(len(arrivals) - 1) // 2]), 1) if len(arrivals) >= max(1, len(near) / 3) else None


def group_loads(cycles: Iterable[Cycle]) -> list[Load]:
    """One machine's cycles, in time order. A pass joins a load if its truck was there for that load's last pass."""
    loads: list[Load] = []
    for cycle in cycles:
        if (arrived := cycle.truck_arrived_s) is None:
            continue
        last = loads[-1].last_dump_s if loads else -math.inf
        if arrived < last and (math.isfinite(arrived) or cycle.dump_s - last <= SAME_TRUCK_S):
            load = loads.pop()
            loads.append(Load(load.start_s, cycle.end_s, load.passes + 1, cycle.dump_s))
        else:
            start = arrived if math.isfinite(arrived) else cycle.start_s
            loads.append(Load(max(start, loads[-1].end_s) if loads else start, cycle.end_s, 1, cycle.dump_s))
    return loads
