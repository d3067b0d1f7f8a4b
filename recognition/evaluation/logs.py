"""Scores a recognizer against a log's labels."""

from collections.abc import Sequence

import numpy as np

from recognition.activities import Activity, at
from recognition.errors import BadInput
from recognition.evaluation.report import Report
from recognition.logs.reader import Log
from recognition.sensors.recognizer import Recognizer

NO_ACTIVITY = "(none)"
STEP_S = 0.1


def score_log(report: Report, log: Log, recognizer: Recognizer) -> None:
    if not log.labels:
        raise BadInput("has no labels: they go in a column named activity")
    if missing := recognizer.lacks(log.signals.channels):
        raise BadInput(missing)
    found = recognizer(log.signals, log.labels[0].start_s, log.labels[-1].end_s)
    score_activities(report, log.labels, found)


def score_activities(report: Report, labels: Sequence[Activity], found: Sequence[Activity]) -> None:
    """Every tenth of a second that has a label counts, those around a change of activity too."""
    time = np.concatenate([np.arange(one.start_s + STEP_S / 4, one.end_s, STEP_S) for one in labels])
    true, said = (np.array([one.activity for one in some] + [NO_ACTIVITY])[at(some, time)] for some in (labels, found))
    for name in np.unique([true, said]).tolist():
        if name != NO_ACTIVITY:
            is_true, is_said = true == name, said == name
            report.tallies[name].add(int(is_true.sum()), int(is_said.sum()), int((is_true & is_said).sum()))
    for name in np.unique(true).tolist():
        names, counts = np.unique(said[true == name], return_counts=True)
        report.confusion[name].update(dict(zip(names.tolist(), counts.tolist(), strict=True)))
