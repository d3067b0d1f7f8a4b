"""The stretching-bending method as published: two postures, paired by IoU, filtered by a fixed window."""

import numpy as np

from recognition import boxes
from recognition.cycles.postures import postures
from recognition.cycles.results import Cycle, Span, Work
from recognition.cycles.rules import Rules
from recognition.signals import BOX, MAX_GAP_S, Signals

FRAME_S = 2
LONGEST_POSTURE_S = 150  # bounds the look back


def find(signals: Signals, rules: Rules) -> Work:
    """A sensor's samples have no box, so all of them pair up."""
    slots, first = np.unique(np.floor(signals.time / FRAME_S), return_index=True)
    frames = signals.take(first)
    time, bending, places = frames.time, postures(frames), frames.columns(BOX)
    gaps = np.diff(time) > MAX_GAP_S
    starts = np.flatnonzero(np.append(True, (bending[1:] != bending[:-1]) | gaps)[: len(time)])
    work = Work()
    for n, bend in enumerate(starts):
        if not bending[bend] or not n or gaps[bend - 1]:
            continue
        stretch = max(starts[n - 1], np.searchsorted(time, time[bend] - LONGEST_POSTURE_S))
        if boxes.iou(places[stretch], places[bend]) <= rules.min_iou:
            continue
        low, high = rules.abnormal_window_s
        if low <= (slots[bend] - slots[stretch]) * FRAME_S <= high:
            work.abnormal.append(Span(float(time[stretch]), float(time[bend])))
        elif (
            n + 1 < len(starts) and not gaps[starts[n + 1] - 1] and time[starts[n + 1]] - time[bend] < LONGEST_POSTURE_S
        ):
            dump = float(time[starts[n + 1]])  # the Stretching that follows
            work.cycles.append(Cycle(float(time[bend]), dump, dump))
    return work
