"""Activities from a video and its point clouds, against a labelled folder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from recognition.activities import Activity
from recognition.errors import naming
from recognition.evaluation.report import Report
from recognition.lidar.labels import labelled_folders, read_labelled

FRAME_S, CLIP_FRAMES = 0.2, 15  # the paper's


def holds_sequence(path: Path) -> bool:
    return bool(labelled_folders(path))


def score_sequence(report: Report, path: Path, model: Path | None = None) -> None:
    from recognition.lidar.recognizer import load_model, recognize  # other data is scored without laspy
    from recognition.lidar.sequence import open_sequence

    load_model(model)
    for folder in labelled_folders(path):
        labelled = read_labelled(folder)
        with naming(folder), open_sequence(labelled.points) as sequence:
            found = recognize(labelled.video, sequence, labelled.offset_s, model)
            labelled.check_within(found.pairing.duration_s)
        score_activities(report, labelled.activities, found.activities)


def score_activities(report: Report, true: Sequence[Activity], said: Sequence[Activity]) -> None:
    """Every labelled moment, five a second; and, as the paper does, clips of 3 s that hold one activity.

    The recall of "moments" and of "clips" is their accuracy, in which a moment with no activity is wrong."""
    for one in true:
        moments = (np.arange(np.ceil(one.start_s / FRAME_S - 0.5), np.ceil(one.end_s / FRAME_S - 0.5)) + 0.5) * FRAME_S
        answers = _at(said, moments)
        for answer in answers.tolist():
            report.confusion[one.activity][answer] += 1
            report.tallies["moments"].add(1, answer != "unseen", answer == one.activity)
            report.tallies[one.activity].add(1, answer == one.activity, answer == one.activity)
            if answer not in (one.activity, "unseen"):
                report.tallies[answer].add(0, 1, 0)
        for clip in answers[: len(answers) // CLIP_FRAMES * CLIP_FRAMES].reshape(-1, CLIP_FRAMES).tolist():
            answer = max(clip, key=clip.count)
            report.tallies["clips"].add(1, answer != "unseen", answer == one.activity)


def _at(activities: Sequence[Activity], moments: np.ndarray) -> np.ndarray:
    index = np.searchsorted([one.end_s for one in activities], moments, "right")
    starts = np.array([*(one.start_s for one in activities), np.inf])
    return np.where(starts[index] <= moments, np.array([*(one.activity for one in activities), ""])[index], "unseen")
