"""Rows as they were logged, made into one sample per moment in time order."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from recognition.errors import BadInput
from recognition.logs.times import usual_step
from recognition.signals import MAX_GAP_S, Signals

RESTART_S = 30.0  # a clock that is put back by less was only corrected
MINUTE_S = 60.0  # a spreadsheet saves times without their seconds


@dataclass(frozen=True)
class Samples:
    signals: Signals
    rows: np.ndarray  # the row of the file that each sample came from

    def take(self, which: np.ndarray | slice) -> "Samples":
        return Samples(self.signals.take(which), self.rows[which])


def trials_apart(samples: Samples) -> Samples:
    """Trials that each have their own clock follow one another, with a gap between."""
    time = samples.signals.time
    back = _put_back(time)
    if not back.any() or _restart(samples, np.argsort(time, kind="stable")) is None:
        return samples
    later = np.where(back, np.ceil(-np.diff(time, prepend=time[0])) + 2 * MAX_GAP_S, 0).cumsum()
    return Samples(Signals(time + later, samples.signals.channels), samples.rows)


def in_order(samples: Samples, first_line: int) -> Samples:
    if (samples.signals.time[1:] > samples.signals.time[:-1]).all():
        return samples
    steps = np.diff(samples.signals.time)
    if (steps < 0).sum() > 10 * (steps > 0).sum() + 1:  # newest first
        samples, steps = samples.take(slice(None, None, -1)), -steps[::-1]
    visits = np.append(0, np.cumsum(steps != 0))  # rows of one time that follow each other share a number
    if (steps < 0).any():
        order = np.argsort(samples.signals.time, kind="stable")
        if (row := _restart(samples, order)) is not None:
            raise BadInput(
                f"line {row + first_line}: the clock goes back and other readings follow for the same times: "
                "split the log there, or give its time zone if clocks changed"
            )
        samples, visits = samples.take(order), visits[order]
    return samples if np.diff(samples.signals.time).all() else _one_per_moment(samples, visits)


def _put_back(time: np.ndarray) -> np.ndarray:
    return np.diff(time, prepend=time[0]) < -min(RESTART_S, np.ptp(time) / 4)


def _restart(samples: Samples, order: np.ndarray) -> int | None:
    """The row at which a second run on one stretch of clock begins. Sorted, the two would look like furious motion."""
    time = samples.signals.time
    back = _put_back(time)
    if not 0 < back.sum() <= len(time) / 50:
        return None
    crossings = np.flatnonzero(np.diff(np.cumsum(back)[order]))
    if len(crossings) < 50 + 2 * back.sum():
        return None
    one, other = order[crossings], order[crossings + 1]
    earlier, later = np.minimum(one, other), np.maximum(one, other)
    if _hashes([time, *samples.signals.channels.values()]).is_duplicated().to_numpy()[later].mean() > 0.9:
        return None  # the same rows, sent again
    for values in samples.signals.channels.values():
        across, along = (np.abs(values[a] - values[b]) for a, b in ((one, other), (earlier, earlier + 1)))
        both = np.isfinite(across + along)
        if both.sum() >= 50 and across[both].sum() > 3 * along[both].sum() > 0:
            return int(samples.rows[np.flatnonzero(back[: later[0] + 1])[-1]])
    return None


def _hashes(columns: list[np.ndarray]) -> pl.Series:
    return pl.DataFrame({str(place): values for place, values in enumerate(columns)}).hash_rows()


def _one_per_moment(samples: Samples, visits: np.ndarray) -> Samples:
    """Rows of one time that agree are one sample. Where they differ, the clock is coarser than the logger."""
    time = samples.signals.time
    new = np.diff(time, prepend=-np.inf) > 0
    firsts, moment = np.flatnonzero(new), np.cumsum(new) - 1
    differ, merged = np.zeros(len(firsts), bool), {}
    for name, values in samples.signals.channels.items():
        merged[name] = np.fmin.reduceat(values, firsts)
        differ |= np.fmax.reduceat(values, firsts) > merged[name]
    if not differ.any():
        return Samples(Signals(time[firsts], merged), samples.rows[firsts])
    coarse = differ.mean() > 0.01 and (visits == visits[firsts][moment]).sum() >= 1.5 * len(firsts)
    # A coarse clock's equal rows are a machine at rest, unless the file comes back to that time later.
    keep = new | (coarse & (visits == visits[firsts][moment]))
    if len(doubtful := np.flatnonzero(differ[moment])) and not keep[doubtful].all():
        columns = [moment, *samples.signals.channels.values()]
        keep[doubtful] |= _hashes([values[doubtful] for values in columns]).is_first_distinct().to_numpy()
    kept = samples.take(keep)
    for name, values in kept.signals.channels.items():
        values[new[keep] & ~differ[moment[keep]]] = merged[name][~differ]
    time = _spread(time[firsts], np.bincount(moment[keep]), coarse)
    return Samples(Signals(time, kept.signals.channels), kept.rows).take(np.diff(time, prepend=-np.inf) > 0)


def _spread(stamps: np.ndarray, counts: np.ndarray, coarse: bool) -> np.ndarray:
    """Even times for the rows of each stamp. A run starts late in its first tick and ends early in its last."""
    tick = usual_step(stamps)
    tick = tick if 0 < tick <= MAX_GAP_S or tick == MINUTE_S else 1.0
    gaps = np.diff(stamps, prepend=-np.inf, append=np.inf)
    starts, ends = gaps[:-1] > 1.5 * tick, gaps[1:] > 1.5 * tick
    inner = counts[~starts & ~ends]
    usual = round(np.median(inner)) if len(inner) else counts.max()
    slots = np.where(coarse & (starts | ends), np.maximum(counts, usual), counts)
    skipped = np.where(starts & ~ends, slots - counts, 0)
    rank = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts - skipped, counts)
    return np.repeat(stamps, counts) + rank * np.repeat(np.minimum(gaps[1:], tick) / slots, counts)
