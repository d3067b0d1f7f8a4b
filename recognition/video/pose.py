"""Reads an excavator's keypoints and joint angles from its crop."""

from dataclasses import dataclass

import numpy as np

from recognition import boxes
from recognition.runtime import Model
from recognition.video.pictures import crop


@dataclass(frozen=True)
class Sighting:
    box: np.ndarray  # pixels
    points: np.ndarray  # (5, 2) pixels, in the order of KEYPOINTS
    joints: np.ndarray  # radians, in the order of JOINTS
    presence: float  # the pose model's belief that this is an excavator
    score: float  # the detector's; 0 where it missed
    bending: bool | None = None  # where the detector's classes are postures

    @property
    def body(self) -> np.ndarray:
        """Near the slewing axis: the one point that stays put while the machine works."""
        return 0.15 * self.points[0] + 0.85 * self.points[1]

    @property
    def side(self) -> float:
        return float(boxes.size(self.box).max())


def read_pose(model: Model, picture: np.ndarray, box: np.ndarray, score: float) -> Sighting:
    side = max(8.0, boxes.size(box).max() * model.facts["margin"])
    corner = boxes.centre(box) - side / 2
    (points,), (angles,), (tight,), (presence,) = model(crop(picture, corner, side, model.facts["side"])[None])
    joints = np.array([np.arctan2(angles[1], angles[0]), *angles[2:]])
    tight = (tight * side + np.tile(corner, 2)).clip(0, picture.shape[1::-1] * 2)
    return Sighting(tight, points * side + corner, joints, float(presence), score)
