"""What the two models together see in one picture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from recognition import boxes
from recognition.errors import BadInput, naming
from recognition.runtime import Model, shipped
from recognition.video.detector import Detection, detect
from recognition.video.pose import Sighting, read_pose

SURE_EXCAVATOR = 0.5  # detector score times pose presence
SURE_TRUCK = 0.45
MIN_PRESENCE = 0.3
SAME_BODY = 0.2  # two sightings whose bodies are closer than this share of their size are one machine


@dataclass(frozen=True)
class Eyes:
    detector: Model
    pose: Model

    @classmethod
    def load(cls, paths: Sequence[Path] = ()) -> "Eyes":
        """The shipped models, less those whose job one of these files does."""
        own = {}
        for path in paths:
            with naming(path):
                model = Model(path)
                if model.facts.get("job") not in ("detector", "pose"):
                    raise BadInput("not a detector or pose model made by `sitemonitor train`")
            own[model.facts["job"]] = model
        return cls(own.get("detector") or shipped("detector"), own.get("pose") or shipped("pose"))

    def look(self, picture: np.ndarray) -> tuple[list[Sighting], list[Detection]]:
        """Excavators and trucks, the faint ones too."""
        found = detect(self.detector, picture)
        excavators: list[Sighting] = []
        for detection in (d for d in found if d.kind == "excavator"):
            if any(
                boxes.inside(detection.box, other.box) > 0.85 and detection.score < 0.6 * other.score
                for other in excavators
            ):
                continue  # a part of a machine that is already found
            sighting = self.look_at(picture, detection.box, detection.score)
            if sighting.presence > MIN_PRESENCE and not any(same_machine(sighting, other) for other in excavators):
                excavators.append(sighting)
        return excavators, [d for d in found if d.kind == "truck"]

    def look_at(self, picture: np.ndarray, box: np.ndarray, score: float = 0) -> Sighting:
        """A second look follows where the first shows that the box cut the machine or took in a neighbour."""
        sighting = read_pose(self.pose, picture, box, score)
        if sighting.presence > MIN_PRESENCE and boxes.iou(sighting.box, box) < 0.7:
            return read_pose(self.pose, picture, sighting.box, score)
        return replace(sighting, box=(sighting.box + box) / 2)

    def sure_of(self, picture: np.ndarray) -> list[Detection]:
        """Only what would start a track or a truck's visit."""
        excavators, trucks = self.look(picture)
        sure = [Detection("excavator", belief(s), s.box) for s in excavators if belief(s) >= SURE_EXCAVATOR]
        return sure + [truck for truck in trucks if truck.score >= SURE_TRUCK]


def belief(sighting: Sighting) -> float:
    return sighting.score * sighting.presence


def same_machine(a: Sighting, b: Sighting) -> bool:
    return bool(np.hypot(*(a.body - b.body)) < SAME_BODY * max(a.side, b.side))
