"""Activities against labels, from any recognizer."""

from collections.abc import Sequence

import numpy as np

from recognition.activities import Activity, at
from recognition.evaluation.report import Report

MOMENT_S = 0.05
UNSEEN = "unseen"


def score_activities(report: Report, true: Sequence[Activity], said: Sequence[Activity], clip_s: float = 3) -> None:
    """Every labelled moment; and, as the papers do, clips that hold one activity, each by what is said most in it.

    A moment with no activity is wrong."""
    names = [UNSEEN, *dict.fromkeys(one.activity for one in [*true, *said])]
    answers, counts = np.array([names.index(one.activity, 1) for one in said] + [0]), np.zeros((len(names),) * 2, int)
    moments = [np.arange(one.start_s + MOMENT_S / 2, one.end_s, MOMENT_S) for one in true]
    parts = np.split(answers[at(said, np.concatenate(moments))], np.cumsum([len(some) for some in moments])[:-1])
    for one, part in zip(true, parts, strict=True):
        counts[row := names.index(one.activity, 1)] += np.bincount(part, minlength=len(names))
        size = round(clip_s / MOMENT_S)
        clips = part[len(part) % size // 2 :][: len(part) // size * size].reshape(-1, size)
        report.clips += [np.bincount(clip).argmax() == row for clip in clips]
    for n, name in list(enumerate(names))[1:]:
        report.tallies[name].add(int(counts[n].sum()), int(counts[:, n].sum()), int(counts[n, n]))
        if counts[n].any():
            report.confusion[name].update({names[m]: int(counts[n, m]) for m in np.flatnonzero(counts[n])})
