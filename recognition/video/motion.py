"""Judges on pixels whether a machine moved, whatever the camera, the light and passers-by did."""

from dataclasses import dataclass

import cv2
import numpy as np

from recognition import boxes
from recognition.video.pictures import as_text, crop, from_text
from recognition.video.pose import Sighting

SIDE = 128
MARGIN = 1.35
ANCHOR_S = 8  # a still machine is anchored anew this often, before light and camera drift add up
SMALLEST_PX = 150  # on a smaller machine, compression noise would pass for motion
_GRID = np.mgrid[4:SIDE:8, 4:SIDE:8][::-1].reshape(2, -1).T
_PIXELS = np.dstack(np.meshgrid(range(SIDE), range(SIDE))).astype(np.float32)


@dataclass
class Anchor:
    """The machine as it looked when it last moved. Against this, unlike the frame before, slow motion adds up."""

    time: float
    corner: list[float]
    side: float
    points: list[list[float]]
    grey: str

    @classmethod
    def take(cls, time: float, picture: np.ndarray, sighting: Sighting) -> "Anchor":
        side = max(8.0, MARGIN * sighting.side)
        corner = boxes.centre(sighting.box) - side / 2
        return cls(time, corner.tolist(), side, sighting.points.tolist(), as_text(_grey(picture, corner, side)))

    def motion(self, picture: np.ndarray, sighting: Sighting) -> float:
        """How far the most moved link went, in hundredths of the machine's size."""
        corner = np.array(self.corner)
        old = from_text(self.grey).reshape(SIDE, SIDE)
        moved = _own_motion(old, _grey(picture, corner, self.side))
        links = np.concatenate([_along(points) for points in (sighting.points, np.array(self.points))])
        x, y = np.moveaxis(((links - corner) * SIDE / self.side).clip(0, SIDE - 1).astype(int), -1, 0)
        pixels = np.median(moved[y, x], axis=1).max() * self.side / SIDE
        return float(100 * pixels / max(self.side / MARGIN, SMALLEST_PX))


def _grey(picture: np.ndarray, corner: np.ndarray, side: float) -> np.ndarray:
    return cv2.cvtColor(crop(picture, corner, side, SIDE, cv2.BORDER_REPLICATE), cv2.COLOR_BGR2GRAY)


def _own_motion(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """How far each pixel moved, beyond what the whole crop did."""
    old = cv2.convertScaleAbs(old, alpha=(new.mean() + 1) / (old.mean() + 1))  # a cloud, or the camera's exposure
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    flow.setFinestScale(1)
    landed = _PIXELS + flow.calc(new, old, None)  # type: ignore[call-overload]
    drift, _ = cv2.estimateAffine2D(
        _GRID.astype(np.float32), landed[_GRID[:, 1], _GRID[:, 0]], ransacReprojThreshold=0.7
    )
    drift = np.eye(2, 3) if drift is None else drift
    shift = cv2.magnitude(*cv2.split(landed - cv2.transform(_PIXELS, drift)))
    steadied = cv2.warpAffine(
        old, drift, (SIDE, SIDE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REPLICATE
    )
    # Flow spills from a passing truck onto a plain arm, and misses a jump; the change in the pixels does neither.
    change = cv2.blur(cv2.absdiff(new, steadied).astype(np.float32), (7, 7))
    edges = cv2.blur(cv2.morphologyEx(new, cv2.MORPH_GRADIENT, np.ones((3, 3))).astype(np.float32), (7, 7))
    return np.asarray(np.minimum(shift, 6 * change / (edges + 6)))


def _along(points: np.ndarray) -> np.ndarray:
    """Nine points on each of the body, boom, stick and bucket."""
    return np.linspace(points[:-1], points[1:], 9, axis=1)


def paint(picture: np.ndarray, sighting: Sighting) -> np.ndarray:
    """The share of each of 27 colours on the body, to know a machine again."""
    side = 0.25 * sighting.side
    patch = crop(picture, sighting.points[:2].mean(0) - side / 2, side, 12).reshape(-1, 3) // 86
    return np.bincount(patch @ (9, 3, 1), minlength=27) / len(patch)
