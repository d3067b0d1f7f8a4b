"""What the two models together see in one picture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from recognition import boxes
from recognition.errors import BadInput, naming
from recognition.runtime import Model, shipped
from recognition.video.detector import Detection, Detector, SingleShot
from recognition.video.pictures import brighten
from recognition.video.pose import Sighting, read_pose
from recognition.video.yolo import Yolo

SURE_EXCAVATOR = 0.5  # detector score times pose presence
SURE_TRUCK = 0.45
MIN_PRESENCE = 0.3
SAME_BODY = 0.2  # two sightings whose bodies are closer than this share of their size are one machine


@dataclass(frozen=True)
class Eyes:
    detector: Detector
    pose: Model

    @classmethod
    def load(cls, paths: Sequence[Path] = (), classes: Mapping[str, str] | None = None) -> "Eyes":
        """The shipped models, less those whose job one of these files does. `classes` is for an ultralytics model."""
        cv2.setNumThreads(1)  # sharing out its small jobs doubles their cost, and decoding has the other cores
        eyes = cls(SingleShot(shipped("detector")), shipped("pose"))
        for path in paths:
            with naming(path):
                eyes = eyes.using(Model(path), classes or {})
        return eyes

    def using(self, model: Model, classes: Mapping[str, str]) -> "Eyes":
        """With this model in place of the one that does its job. It is tried once, so that it fails now or never."""
        job, blank = model.facts.get("job"), np.zeros((90, 160, 3), np.uint8)
        if job not in ("detector", "pose") and "names" not in model.metadata:
            raise BadInput("neither a detector or pose model made by `sitemonitor train` nor an ultralytics export")
        try:
            if job == "pose":
                read_pose(model, blank, np.array([0, 0, 90, 90]), 0)
                return replace(self, pose=model)
            detector = SingleShot(model) if job == "detector" else Yolo(model, classes)
            detector(blank, False)
        except BadInput:
            raise
        except Exception:  # whatever its metadata claims, its inputs or outputs are something else
            raise BadInput(
                "the model does not run on one picture as its metadata says; export it with batch=1"
            ) from None
        return replace(self, detector=detector)

    @property
    def fingerprints(self) -> dict[str, str]:
        """Names, by their content, the models behind a result."""
        models = {"detector": self.detector.model, "pose": self.pose, "rhythm": shipped("rhythm")}
        return {job: model.fingerprint for job, model in models.items()}

    def look(
        self, picture: np.ndarray, closely: bool = True, near: bool = True
    ) -> tuple[list[Sighting], list[Detection]]:
        """Excavators and trucks, the faint ones too."""
        found = self.detector(picture, closely, near)
        excavators: list[Sighting] = []
        for detection in (d for d in found if d.kind == "excavator"):
            if any(_part_of(detection, other) for other in excavators):
                continue
            sighting = replace(self.look_at(picture, detection.box, detection.score), bending=detection.bending)
            if sighting.presence > MIN_PRESENCE and not any(same_machine(sighting, other) for other in excavators):
                excavators.append(sighting)
        return excavators, [d for d in found if d.kind == "truck" and not any(_body_of(d, s) for s in excavators)]

    def look_at(self, picture: np.ndarray, box: np.ndarray, score: float = 0) -> Sighting:
        """A second look follows where the first shows that the box cut the machine or took in a neighbour."""
        sighting = read_pose(self.pose, picture, box, score)
        if sighting.presence > MIN_PRESENCE and boxes.iou(sighting.box, box) < 0.7:
            return read_pose(self.pose, picture, sighting.box, score)
        return replace(sighting, box=(sighting.box + box) / 2)

    def sure_of(self, picture: np.ndarray) -> list[Detection]:
        """Only what would confirm a track or start a truck's visit."""
        excavators, trucks = self.look(brighten(picture))
        sure = [Detection("excavator", belief(s), s.box) for s in excavators if belief(s) >= SURE_EXCAVATOR]
        return sure + [truck for truck in trucks if truck.score >= SURE_TRUCK]


def belief(sighting: Sighting) -> float:
    return sighting.score * sighting.presence


def same_machine(a: Sighting, b: Sighting) -> bool:
    return bool(np.hypot(*(a.body - b.body)) < SAME_BODY * max(a.side, b.side))


def _body_of(truck: Detection, excavator: Sighting) -> bool:
    """An excavator's house on its wheels or tracks can pass for a truck."""
    house = excavator.points[:2].mean(0)
    centred = (np.abs(house - boxes.centre(truck.box)) < 0.3 * boxes.size(truck.box)).all()
    return bool(centred and boxes.inside(truck.box, excavator.box) > 0.75 and truck.score < belief(excavator))


def _part_of(detection: Detection, whole: Sighting) -> bool:
    return bool(boxes.inside(detection.box, whole.box) > 0.85 and detection.score < 0.6 * whole.score)
