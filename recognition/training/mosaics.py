"""Training pictures for the detector: photos and renders, near and far, on one canvas."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from recognition import boxes
from recognition.simulation.stills import SCENERY, Still
from recognition.training.augment import Size, Stock, degrade, moved_boxes, placing
from recognition.training.cutouts import cut_out
from recognition.training.photos import Photo, subjects
from recognition.video.pictures import warp

INPUT = (512, 288)  # in use, a picture of any shape is scaled to this area
SMALLEST_PX = 20


class Mosaics:
    def __init__(self, rng: Generator, photos: Sequence[Photo], tuning: bool) -> None:
        self.rng, self.photos, self.stock = rng, photos, Stock(rng, photos, reuse=12)
        self.cutouts = [] if tuning else cut_out(list(subjects(photos)))
        self.whole_share = 0.75 if tuning else 0.14

    def draw(self, size: Size) -> tuple[np.ndarray, np.ndarray]:
        """A picture and its boxes as rows of [kind, x1, y1, x2, y2]."""
        canvas, labels = (self._whole if self.rng.random() < self.whole_share else self._mosaic)(size)
        seen = labels[:, 1:].clip(0, size * 2)
        keep = (
            (boxes.area(seen) > 0.3 * boxes.area(labels[:, 1:]))
            & (labels[:, 0] != SCENERY)
            & (boxes.size(seen).max(1) > 10)
        )
        return degrade(self.rng, canvas, coarsest=0.5), np.column_stack([labels[:, 0], seen])[keep]

    def _whole(self, size: Size) -> tuple[np.ndarray, np.ndarray]:
        """A part of one photo, at about one of the scales at which the detector meets it in use."""
        photo = self.photos[int(self.rng.integers(len(self.photos)))]
        extent = np.array(photo.picture.shape[1::-1])
        zoom = self.rng.choice([0.5, 1, 2], p=[0.15, 0.6, 0.25]) * np.exp(self.rng.normal(0, 0.15))
        scale = zoom * np.sqrt(np.prod(INPUT) / extent.prod())
        slack = np.abs(extent * scale - size) / 2 + 16
        matrix = placing(
            self.rng, np.array([0, 0, *extent]), scale, np.array(size) / 2 + self.rng.uniform(-slack, slack), 0.02
        )
        return warp(photo.picture, matrix, size), np.column_stack(
            [photo.boxes[:, 0], moved_boxes(photo.boxes[:, 1:], matrix)]
        )

    def _mosaic(self, size: Size) -> tuple[np.ndarray, np.ndarray]:
        rng, canvas, labels = self.rng, self._backdrop(size), np.empty((0, 5))
        largest, real = 1.05 * max(size), rng.choice([0.1, 0.5, 0.9])
        extents = np.exp(rng.uniform(np.log(SMALLEST_PX), np.log(largest * 0.6), rng.integers(2, 8)))
        if rng.random() < 0.4:
            extents = np.append(extents[:2], largest * rng.uniform(0.45, 1))
        for extent in np.sort(extents)[::-1]:
            for _ in range(5):  # look for a spot that hides little of what is there
                at = np.array(size) * (0.5 + rng.uniform(-0.5, 0.5, 2) * (1 - 0.8 * extent / np.array(size)).clip(0.25))
                spot = np.concatenate([at - extent * 0.45, at + extent * 0.45])
                if (
                    boxes.overlap(labels[:, 1:], spot) < 0.3 * np.minimum(boxes.area(labels[:, 1:]), boxes.area(spot))
                ).all():
                    labels = np.vstack([labels, self._paste(canvas, extent, at, rng.random() < real)])
                    break
        return canvas, labels

    def _backdrop(self, size: Size) -> np.ndarray:
        """Often patched with shrunken backgrounds, for the fine clutter of a far view."""
        canvas = self.stock.background(size)
        for _ in range(self.rng.integers(3, 12) if self.rng.random() < 0.4 else 0):
            width, height = self.rng.integers(30, 170, 2).tolist()
            x, y = self.rng.integers(0, (size[0] - width, size[1] - height))
            canvas[y : y + height, x : x + width] = self.stock.background((width, height))
        return canvas

    def _paste(self, canvas: np.ndarray, extent: float, at: np.ndarray, real: bool) -> np.ndarray:
        if not real:
            return self._cutout(self.stock.still(excavator=self.rng.random() < 0.65), canvas, extent, at)
        if self.cutouts and self.rng.random() < (0.65 if extent < 120 else 0.25):
            return self._cutout(self.cutouts[self.rng.integers(len(self.cutouts))], canvas, extent, at)
        return self._photo(canvas, extent, at)

    def _cutout(self, still: Still, canvas: np.ndarray, extent: float, at: np.ndarray) -> np.ndarray:
        box = still.boxes[0, 1:]
        matrix = placing(self.rng, box, extent / boxes.size(box).max(), at, tilt=0.04)
        patch, local = _patch(canvas, moved_boxes(np.array([0, 0, *still.picture.shape[1::-1]]), matrix), matrix)
        patch[:] = self.stock.lay(still, local, patch)
        return np.column_stack([still.boxes[:, 0], moved_boxes(still.boxes[:, 1:], matrix)])

    def _photo(self, canvas: np.ndarray, extent: float, at: np.ndarray) -> np.ndarray:
        """Fade a photo in around one of its machines. Photos without one go in alike, so that the seam is no clue."""
        rng = self.rng
        photo = self.photos[int(rng.integers(len(self.photos)))]
        whole = np.array([0, 0, *photo.picture.shape[1::-1]])
        box = photo.boxes[rng.integers(len(photo.boxes)), 1:] if len(photo.boxes) else whole
        matrix = placing(rng, box, min(extent / boxes.size(box).max(), 3), at, tilt=0.04)
        window = (box + np.array([-1, -1, 1, 1]) * boxes.size(box).max() * rng.uniform(0.05, 0.5, 4)).clip(
            0, np.tile(whole[2:], 2)
        )
        patch, local = _patch(canvas, moved_boxes(window, matrix), matrix)
        height, width = patch.shape[:2]
        fade = max(1.0, extent * rng.uniform(0, 0.08))
        down, across = (np.minimum(np.arange(n) + 1, n - np.arange(n)).clip(0, fade) / fade for n in (height, width))
        alpha = np.outer(down, across).astype(np.float32)
        patch[:] = cv2.blendLinear(
            warp(photo.picture, local, (width, height), cv2.BORDER_REPLICATE), patch, alpha, 1 - alpha
        )
        shown = photo.boxes[boxes.inside(photo.boxes[:, 1:], window) > 0.35]
        return np.column_stack(
            [shown[:, 0], moved_boxes(shown[:, 1:].clip(np.tile(window[:2], 2), np.tile(window[2:], 2)), matrix)]
        )


def _patch(canvas: np.ndarray, box: np.ndarray, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A view of the canvas under a box, and the matrix that draws into it."""
    x0, y0 = box[:2].clip(0, np.array(canvas.shape[1::-1]) - 2).astype(int)
    x1, y1 = np.maximum(box[2:], (x0 + 2, y0 + 2)).astype(int)
    return canvas[y0:y1, x0:x1], matrix - [[0, 0, x0], [0, 0, y0]]
