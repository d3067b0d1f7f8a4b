"""Working, idle and unseen, for every moment."""

from collections.abc import Iterable

import numpy as np

from recognition.cycles.results import Interval, State
from recognition.signals import JOINTS, MAX_GAP_S, MOVED, Signals, turn

CLEARLY_MOVED = 2 * MOVED  # less than this can be heavy compression, and counts only if the joints agree
JOINT_MOVED = 0.1  # radians
SLOW_STEPS = 3  # samples over which slow motion shows in the joints


def moving(signals: Signals) -> np.ndarray:
    """Whether the machine moved between each sample and the next."""
    joints = signals.columns(JOINTS[:3])  # the bucket's reading is too noisy to tell

    def turned(steps: int) -> np.ndarray:
        earlier = (np.arange(1, len(joints)) - steps).clip(0)
        recent = signals.time[1:] - signals.time[earlier] <= steps * MAX_GAP_S
        return np.asarray(recent & (np.abs(turn(joints[1:] - joints[earlier])) > JOINT_MOVED).any(1))

    pixels = signals["motion"][1:]  # unknown where no two pictures could be compared, as from one file to the next
    return np.where(np.isnan(pixels), turned(1), (pixels > CLEARLY_MOVED) | ((pixels > MOVED) & turned(SLOW_STEPS)))


def runs(flags: np.ndarray) -> list[tuple[int, int]]:
    """Start and end (exclusive) of each stretch of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def states(signals: Signals, start: float, end: float, idle_s: float) -> list[Interval]:
    """Intervals that tile [start, end)."""
    time, moved, seen = signals.time, moving(signals), np.diff(signals.time) <= MAX_GAP_S
    marks: list[tuple[float, State]] = [(-np.inf, "unseen")]
    for first, last in runs(seen):
        if not moved[first:last].any() and time[last] - time[first] < idle_s:
            continue  # a glimpse of a still machine is neither work nor idling
        marks.append((time[first], "working"))
        for a, b in ((first + a, first + b) for a, b in runs(~moved[first:last])):
            # It stopped somewhere in the step before the first still one, and started in the step after the last.
            stop, go = (time[max(a - 1, first)] + time[a]) / 2, (time[b] + time[min(b + 1, last)]) / 2
            if go - stop >= idle_s:
                marks += [(stop, "idle"), (go, "working")]
        marks.append((time[last], "unseen"))
    ends = [moment for moment, _ in marks[1:]] + [np.inf]
    return merged(
        Interval(float(max(a, start)), float(min(b, end)), state) for (a, state), b in zip(marks, ends, strict=True)
    )


def merged(intervals: Iterable[Interval]) -> list[Interval]:
    """Consecutive intervals without the empty ones, and with neighbours of one state joined."""
    joined: list[Interval] = []
    for interval in intervals:
        if interval.end_s > interval.start_s:
            start = joined.pop().start_s if joined and joined[-1].state == interval.state else interval.start_s
            joined.append(Interval(start, interval.end_s, interval.state))
    return joined
