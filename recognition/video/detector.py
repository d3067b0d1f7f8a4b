"""Finds excavators and trucks in a picture."""

from dataclasses import dataclass

import numpy as np

from recognition import boxes
from recognition.runtime import Model
from recognition.video.pictures import shrink

KINDS = ("excavator", "truck")
FAINT_SCORE = 0.2  # enough to keep following something known; it takes more to believe in something new
SAME_OBJECT_IOU = 0.5
MAX_PER_KIND = 16


@dataclass(frozen=True)
class Detection:
    kind: str
    score: float
    box: np.ndarray  # pixels


def detect(model: Model, picture: np.ndarray) -> list[Detection]:
    """Best first within each kind."""
    whole = np.array(picture.shape[1::-1])
    width, height = (
        (whole * np.sqrt(np.prod(model.facts["input"]) / whole.prod())).round().clip(1, 2048).astype(int).tolist()
    )
    batch = np.zeros((1, -(-height // 32) * 32, -(-width // 32) * 32, 3), np.uint8)
    batch[0, :height, :width] = shrink(picture, (width, height))
    (scores,), (found,) = model(batch)
    detections = []
    for kind in KINDS:
        column = model.facts["classes"].index(kind)
        cells = np.flatnonzero(scores[:, column] > FAINT_SCORE)
        places = found[cells, column].clip(0, [width, height] * 2) * np.tile(whole / (width, height), 2)
        detections += [Detection(kind, score, box) for score, box in _merge(scores[cells, column], places)]
    return detections


def _merge(scores: np.ndarray, places: np.ndarray) -> list[tuple[float, np.ndarray]]:
    """Non-maximum suppression in which the suppressed boxes vote on the winner's edges, which steadies them."""
    kept: list[tuple[float, np.ndarray]] = []
    left = boxes.size(places).min(1) > 2
    while left.any() and len(kept) < MAX_PER_KIND:
        best = np.where(left, scores, 0).argmax()
        same = left & (boxes.iou(places, places[best]) > SAME_OBJECT_IOU)
        kept.append((float(scores[best]), np.average(places[same], axis=0, weights=scores[same] ** 2)))
        left &= ~same
    return kept
