"""The default method. A small temporal network reads all four joints over the last minute or two,
and tells a bend that ends in a dump from one that is undone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from recognition.cycles.features import AHEAD_S, BACK_S, PHASES, features, on_grid
from recognition.cycles.results import Cycle, Span, Work
from recognition.cycles.rules import Rules
from recognition.cycles.states import moving
from recognition.runtime import Model
from recognition.signals import Signals, turn

NEAR_S = 4  # an event gathers the belief of the seconds this near, and no other of its kind is this near
LONGEST_CYCLE_S = 300  # bounds the look back from a dump to its dig
LONGEST_BEND_S = 15
SHOWN_ABNORMAL = 0.5  # the least confidence at which a wasted bend is shown
DIG, SWING, DUMP, RETURN, ABNORMAL = (PHASES.index(name) for name in ("dig", "swing", "dump", "return", "abnormal"))


@dataclass(frozen=True)
class Reading:
    """The network's view of each second."""

    time: np.ndarray
    slew: np.ndarray
    phase: np.ndarray  # -1 where unseen
    moving: np.ndarray


def find(signals: Signals, rules: Rules, networks: Sequence[Model]) -> Work:
    if len(signals) < 2:
        return Work()
    grid = np.arange(np.floor(signals.time[0]) - BACK_S, signals.time[-1] + AHEAD_S + 2 * NEAR_S)
    joints = on_grid(signals, grid)
    inputs = features(joints)[None]
    (phases,), (events,) = (np.mean(views, 0) for views in zip(*(network(inputs) for network in networks), strict=True))
    seen = np.isfinite(joints[:, 2:4]).any(1)
    moved = moving(signals)[(np.searchsorted(signals.time, grid) - 1).clip(0, len(signals) - 2)]
    reading = Reading(grid, joints[:, 0], np.where(seen, phases.argmax(0), -1), moved)
    dumps, bends = (
        _peaks(belief * seen, moved, least)
        for belief, least in zip(events, (rules.min_confidence, SHOWN_ABNORMAL), strict=True)
    )
    cycles = [_cycle(reading, dumps[n - 1][0] if n else 0, *dump) for n, dump in enumerate(dumps)]
    spans = [_stretch(reading, at, ABNORMAL, LONGEST_BEND_S) for at, _, _ in bends]
    return Work(cycles, [Span(float(grid[first]), float(grid[last])) for first, last in spans])


def _peaks(belief: np.ndarray, moved: np.ndarray, least: float) -> list[tuple[int, float, float]]:
    """Each event's second, its exact offset from that, and its confidence. A still machine has none."""
    smooth = np.convolve(belief, [1, 2, 1], "same").round(4)
    around, smooth_around, moved_around = (
        sliding_window_view(np.pad(v, NEAR_S), 2 * NEAR_S + 1) for v in (belief, smooth, moved)
    )
    mass = around.sum(1)
    found = np.flatnonzero((smooth_around.argmax(1) == NEAR_S) & (mass >= max(least, 0.05)) & moved_around.any(1))
    offsets = around[found] @ np.arange(-NEAR_S, NEAR_S + 1) / mass[found]
    return [
        (int(i), round(float(offset), 1), round(min(1.0, float(mass[i])), 2))
        for i, offset in zip(found, offsets, strict=True)
    ]


def _stretch(reading: Reading, at: int, phase: int, back: int) -> tuple[int, int]:
    """The seconds around `at` that are in a phase, and one more each side where that was seen."""
    first, last = at, at
    while at - first < back and reading.phase[first - 1] >= 0 and (first == at or reading.phase[first] == phase):
        first -= 1
    while last - at < NEAR_S and reading.phase[last + 1] >= 0 and (last == at or reading.phase[last] == phase):
        last += 1
    return first, last


def _cycle(reading: Reading, previous: int, at: int, offset: float, confidence: float) -> Cycle:
    opened, closed = _stretch(reading, at, DUMP, NEAR_S * 2)
    since = max(previous + 1, at - LONGEST_CYCLE_S)
    since += int(np.flatnonzero(reading.phase[since:at] < 0).max(initial=-1)) + 1
    phases, moved = reading.phase[since:at], reading.moving[since:at]
    digs = since + np.flatnonzero((phases == DIG) & moved)
    start = int(digs[0]) if len(digs) else max(since, opened - LONGEST_BEND_S)

    def seconds(phase: int, first: int, last: int) -> float | None:
        return float(((reading.phase[first:last] == phase) & reading.moving[first:last]).sum()) or None

    slew = np.degrees(np.abs(turn(reading.slew[at] - reading.slew[digs[len(digs) // 2]]))) if len(digs) else np.nan
    dump = float(min(max(reading.time[at] + offset, reading.time[opened]), reading.time[closed]))
    return Cycle(
        start_s=float(reading.time[min(start, opened)]),
        end_s=float(reading.time[closed]),
        dump_s=dump,
        confidence=confidence,
        dig_s=seconds(DIG, start, at),
        swing_s=seconds(SWING, start, at),
        dumping_s=seconds(DUMP, opened, closed + 1),
        return_s=seconds(RETURN, since, start),
        slew_deg=round(float(slew)) if np.isfinite(slew) else None,
    )
