"""A logged slew is exact, so it can overrule the networks: a bucket that opens where it digs has moved nothing."""

import numpy as np

from recognition.cycles.features import USUAL
from recognition.cycles.results import Span, Work
from recognition.cycles.rhythm import LONGEST_BEND_S, LONGEST_CYCLE_S
from recognition.signals import Signals, turn

BACK_S, AHEAD_S = 300, 60  # the cycles whose swings are the machine's usual ones
NEXT_DIG_S = 30
# A swing below both of these is none: radians, and a share of the usual swing, for work that needs no slewing.
NO_SWING = (0.12, 0.25)
NO_RETURN = (0.35, 0.35)  # looser, for a bucket whose filling was not logged: it may have been parked curled


def carried_only(work: Work, signals: Signals) -> Work:
    curled = signals["bucket"] > USUAL[2]
    digs = np.flatnonzero(curled[1:] & ~curled[:-1]) + 1
    dumps = np.array([cycle.dump_s for cycle in work.cycles])
    swings = [_swing(signals, digs, dump_s) for dump_s in dumps]
    angles, kept = np.array([angle for _, angle in swings]), Work(abnormal=[*work.abnormal], states=work.states)
    for cycle, (dig_s, angle) in zip(work.cycles, swings, strict=True):
        near = angles[slice(*np.searchsorted(dumps, [cycle.dump_s - BACK_S, cycle.dump_s + AHEAD_S]))]
        radians, share = NO_SWING if dig_s < cycle.dump_s else NO_RETURN
        if np.isnan(angle) or angle >= min(radians, share * np.nanmedian(near)):
            kept.cycles.append(cycle)
        elif dig_s < cycle.dump_s:
            kept.abnormal.append(Span(max(dig_s, cycle.dump_s - LONGEST_BEND_S), cycle.dump_s))
    kept.abnormal.sort(key=lambda span: span.end_s)
    return kept


def _swing(signals: Signals, digs: np.ndarray, dump_s: float) -> tuple[float, float]:
    """The dig before a dump, or else the one after it, and the widest slew between the two. NaN where not known."""
    at = min(int(np.searchsorted(signals.time, dump_s)), len(signals) - 1)
    after = int(np.searchsorted(digs, at))
    for dig, most_s in zip(np.pad(digs, 1, constant_values=-1)[after:], (LONGEST_CYCLE_S, NEXT_DIG_S), strict=False):
        between = signals.take(slice(min(dig, at), max(dig, at) + 1))
        if dig >= 0 and np.ptp(between.time) <= most_s:
            unbroken = np.diff(between.time).max(initial=0) <= 1
            return float(signals.time[dig]), float(
                np.abs(turn(between["slew"] - signals["slew"][at])).max() if unbroken else np.nan
            )
    return dump_s, np.nan
