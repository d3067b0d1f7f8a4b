"""Runs the decoder on stored signals, an hour of one camera at a time."""

import json
from dataclasses import asdict

import numpy as np

from recognition.cycles import results
from recognition.cycles.decoder import LOOK_BACK_S, decode, look_ahead_s
from recognition.cycles.rules import Rules
from recognition.runtime import shipped
from recognition.signals import MAX_GAP_S, Signals
from sitemonitor.models import Reading, Track
from sitemonitor.periods import Period


def decoded(reading: Reading, rules: Rules) -> results.Work:
    hour = reading.period
    reach = Period(hour.start_s - LOOK_BACK_S, hour.end_s + look_ahead_s(rules))
    signals = Signals()
    for track in _tracks(reading, reach):
        signals = _filled_in(signals, track.signals(reach))
    return decode(signals, hour.start_s, hour.end_s, rules)


def counted_with(rules: Rules) -> str:
    return f"rhythm:{shipped('rhythm').fingerprint}" if rules.method == "rhythm" else ""


def models_behind(read_with: str, reading: Reading) -> str:
    """Those that read the pictures, and the one that counted, which an upgrade may have replaced in between."""
    return f"{read_with} {reading.counted_with}".strip()


def _tracks(reading: Reading, reach: Period) -> list[Track]:
    if reading.track:
        return [reading.track]
    tracks = Track.objects.filter(machine=reading.machine_id, recording__camera=reading.camera_id, complete=True)
    return list(tracks.filter(end__gte=reach.start, start__lt=reach.end).order_by("recording", "pk"))


def _filled_in(known: Signals, more: Signals) -> Signals:
    """Adds samples only where there are none: those of two overlapping files, interleaved, would look like jitter."""
    times = np.concatenate([[-np.inf], known.time, [np.inf]])
    after = np.searchsorted(times, more.time)
    return Signals.join([known, more.take(times[after] - times[after - 1] > MAX_GAP_S)])


def dumps(work: results.Work) -> str:
    return json.dumps(asdict(work), default=float)


def loads(text: str) -> results.Work:
    stored = json.loads(text)
    return results.Work(
        [results.Cycle(**cycle) for cycle in stored["cycles"]],
        [results.Span(**span) for span in stored["abnormal"]],
        [results.Interval(**interval) for interval in stored["states"]],
    )
