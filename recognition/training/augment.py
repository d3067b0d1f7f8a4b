"""Makes renders look less clean, and any picture look like another camera's."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from recognition import boxes
from recognition.simulation import paint
from recognition.simulation.render import over
from recognition.simulation.stills import Still, excavator_still, other_still
from recognition.training.photos import Photo
from recognition.video.pictures import warp

Size = tuple[int, int]


def placing(rng: Generator, box: np.ndarray, scale: float, at: np.ndarray, tilt: float = 0.06) -> np.ndarray:
    """A matrix that puts the box's middle `at` a point, a little turned and stretched, and mirrored half the time."""
    turn, stretch = rng.normal(0, tilt), np.exp(rng.normal(0, 0.05))
    linear = scale * np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    linear *= (stretch * rng.choice([-1, 1]), 1 / stretch)
    return np.column_stack([linear, at - linear @ boxes.centre(box)])


def moved_boxes(box: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    middle, half = boxes.centre(box) @ matrix[:, :2].T + matrix[:, 2], boxes.size(box) * np.hypot(*matrix[:, :2]) / 2
    return np.concatenate([middle - half, middle + half], axis=-1)


class Stock:
    """Renders and backgrounds to compose pictures from. Each render is used a few times, then replaced."""

    def __init__(self, rng: Generator, photos: Sequence[Photo], reuse: int) -> None:
        self.rng, self._photos, self._reuse = rng, photos, reuse
        self._renders = {make: [make(rng) for _ in range(600)] for make in (excavator_still, other_still)}
        self._grounds = [paint.ground(rng, (640, 384)) for _ in range(300)]

    def still(self, excavator: bool = True) -> Still:
        make = excavator_still if excavator else other_still
        pool = self._renders[make]
        which = self.rng.integers(len(pool))
        if self.rng.random() < 1 / self._reuse:
            pool[which] = make(self.rng)
        return pool[which]

    def background(self, size: Size) -> np.ndarray:
        """Bare ground, or a part of a photo that holds no machine."""
        for _ in range(8 if self.rng.random() < 0.68 else 0):
            photo = self._photos[int(self.rng.integers(len(self._photos)))]
            window = self._window(photo.picture, size, 0.25)
            if not boxes.overlap(photo.boxes[:, 1:], window).any():
                return self._cut(photo.picture, window, size)
        ground = self._grounds[self.rng.integers(len(self._grounds))]
        return self._cut(ground, self._window(ground, size, 0.2), size)

    def ground_for(self, still: Still, size: Size) -> np.ndarray:
        """A background; often of the very soil that the bucket holds, which makes the two hard to tell apart."""
        background = self.background(size)
        if still.soil is None or self.rng.random() < 0.65:
            return background
        relief = cv2.cvtColor(background, cv2.COLOR_BGR2GRAY)
        tint = still.soil * self.rng.uniform(0.7, 1.4) / (relief.mean() + 1)
        return cv2.transform(cv2.merge([relief] * 3), np.diag(tint))

    def lay(self, still: Still, matrix: np.ndarray, canvas: np.ndarray) -> np.ndarray:
        """Put a cut-out on the canvas; a render most often with dirt and wear borrowed from a photo."""
        size = (canvas.shape[1], canvas.shape[0])
        cutout = warp(still.picture, matrix, size)
        if still.soil is not None and self.rng.random() < 0.7:
            wear = cv2.cvtColor(self.background(size), cv2.COLOR_BGR2GRAY)
            wear = cv2.addWeighted(wear, (gain := self.rng.uniform(0.3, 1.3)), cv2.blur(wear, (15, 15)), -gain, 128)
            solid = cv2.compare(cutout[..., 3], np.array([250.0]), cv2.CMP_GT)
            colour = cv2.multiply(cv2.cvtColor(cutout, cv2.COLOR_BGRA2BGR), cv2.merge([wear] * 3), scale=1 / 128)
            dust = self.rng.uniform(0, 0.3)
            dusty = cv2.addWeighted(colour, 1 - dust, cv2.merge([wear] * 3), dust, 0)
            return cv2.copyTo(dusty, solid, over(cutout, canvas))
        return over(cutout, canvas)

    def _window(self, picture: np.ndarray, size: Size, least: float) -> np.ndarray:
        whole = np.array(picture.shape[1::-1])
        extent = np.array(size) * (whole / size).min() * self.rng.uniform(least, 1)
        low = self.rng.random(2) * (whole - extent)
        return np.concatenate([low, low + extent])

    def _cut(self, picture: np.ndarray, window: np.ndarray, size: Size) -> np.ndarray:
        matrix = placing(self.rng, window, size[0] / boxes.size(window)[0], np.array(size) / 2, tilt=0)
        return warp(picture, matrix, size, cv2.BORDER_REFLECT)


def degrade(rng: Generator, picture: np.ndarray, coarsest: float) -> np.ndarray:
    """Another light and a worse camera; `coarsest` is the least share of the resolution that is kept."""
    u, size = rng.uniform, picture.shape[1::-1]
    saturation = 0 if rng.random() < 0.1 else u(0.5, 1.3)
    mix = saturation * np.eye(3) + (1 - saturation) * np.array([0.15, 0.55, 0.3])
    if rng.random() < 0.15:
        mix = mix[rng.permutation(3)]
    picture = cv2.transform(picture, mix * rng.normal(1, 0.04, (3, 1)))
    gain, haze = u(0.25, 0.7) if rng.random() < 0.12 else u(0.8, 1.25), u(0, 0.45) * (rng.random() < 0.3)
    curve = gain * ((1 - haze) * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.22)) + haze * 0.75)
    picture = cv2.LUT(picture, (255 * curve).clip(0, 255).astype(np.uint8))
    if rng.random() < 0.55:
        share = np.exp(u(np.log(coarsest), 0))
        picture = cv2.resize(cv2.blur(picture, (1 + int(0.7 / share),) * 2), None, fx=share, fy=share)
    if rng.random() < 0.25:
        spread = int(rng.integers(3, 14))
        picture = cv2.addWeighted(picture, 1, rng.integers(0, 2 * spread, picture.shape, np.uint8), 1, -spread)
    if rng.random() < 0.5:
        jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(u(25, 90))])[1]
        picture = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return cv2.resize(picture, size)
