"""The detector, the pose model and the verifier as one object, and the rules that combine what they find."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from recognition import boxes
from recognition.errors import BadInput, naming
from recognition.io.pictures import brighten
from recognition.runtime import Model, shipped
from recognition.vision.detection.detector import SAME_OBJECT_IOU, Detection, Detector, SingleShot, merge
from recognition.vision.detection.pose import PoseEstimate, read_pose
from recognition.vision.detection.verifier import Verifier
from recognition.vision.detection.yolo import Yolo

# The scores from `verify` that the product acts on. With no verifier, an excavator's score is its `confidence`.
SURE_EXCAVATOR = 0.5
SURE_TRUCK = 0.5
SURE = {"excavator": SURE_EXCAVATOR, "truck": SURE_TRUCK}
WORTH_VERIFYING = 0.1  # from this confidence on, an excavator is put to the verifier
TIGHT_BOX = 0.7  # from this confidence on, the detector and the pose model box a machine better than the verifier
MIN_PRESENCE = 0.3  # below this, the pose model sees no excavator in a crop
GOOD_CROP_IOU = 0.7  # where the pose model's box fits the given one worse than this, it reads its own box again
SAME_CROP_IOU = 0.8  # two boxes that fit this well give the same pose
DWARFED = 0.25  # a machine under this share of another's size is in the background

# Two poses are one machine if their bodies are closer than this share of their size,
# or up to twice as far apart in much the same box.
SAME_BODY = 0.2
# A detection is a part of an excavator, such as its arm, with this share of its box inside the excavator's.
PART_INSIDE = 0.85
PART_SCORE = 0.6  # and a score under this share of the excavator's
ARM_SIDE = 0.5  # or a size over this share of the excavator's, since a machine further off is smaller
# A "truck" is an excavator's house with this share of its box inside the excavator's,
HOUSE_INSIDE = 0.75
HOUSE_OFF_CENTRE = 0.3  # and its centre within this share of its own size from the house's


@dataclass(frozen=True)
class VisionModels:
    """Without a verifier, the methods that would ask it find nothing, or give a candidate back as it is."""

    detector: Detector
    pose: Model
    verifier: Verifier | None = None  # our own detectors' files hold one, which is trained with them

    @classmethod
    def load(cls, paths: Sequence[Path] = (), classes: Mapping[str, str] | None = None) -> "VisionModels":
        """The shipped models, less those whose job one of these files does. `classes` is for an ultralytics model."""
        cv2.setNumThreads(1)  # sharing out its small jobs doubles their cost, and decoding has the other cores
        with ThreadPoolExecutor(1) as beside:
            beside.map(shipped, ["pose", "rhythm"])
            verifier = _shipped_verifier()
        models = cls(SingleShot(shipped("detector")), shipped("pose"), verifier)
        for path in paths:
            with naming(path):
                models = models.using(Model(path), classes or {})
        return models

    def using(self, model: Model, classes: Mapping[str, str]) -> "VisionModels":
        """With this model in place of the one that does its job. It is run once, so that a bad one fails now."""
        job = model.facts.get("job")
        if job not in ("detector", "pose") and "names" not in model.metadata:
            raise BadInput("neither a detector or pose model made by `sitemonitor train` nor an ultralytics export")
        blank = np.zeros((90, 160, 3), np.uint8)
        box = np.array([0, 0, 90, 90])
        try:
            if job == "pose":
                read_pose(model, blank, box, 0)
                return replace(self, pose=model)
            detector = SingleShot(model) if job == "detector" else Yolo(model, classes)
            detector(blank, False)
            verifier = Verifier.within(model)
            if verifier:
                verifier.close_up(blank, box)
        except BadInput:
            raise
        except Exception:  # whatever its metadata claims, its inputs or outputs are something else
            raise BadInput(
                "the model does not run on one picture as its metadata says; export it with batch=1"
            ) from None
        return replace(self, detector=detector, verifier=verifier)

    @property
    def fingerprints(self) -> dict[str, str]:
        """A hash of each model that can be trained, by the model's job."""
        models = {"detector": self.detector.model, "pose": self.pose, "rhythm": shipped("rhythm")}
        return {job: model.fingerprint for job, model in models.items()}

    def detect(
        self,
        picture: np.ndarray,
        closely: bool = True,
        near: bool = True,
        hints: Sequence[Detection] = (),
        already_read: Sequence[PoseEstimate] = (),
    ) -> tuple[list[PoseEstimate], list[Detection]]:
        """The excavators and the trucks in a picture, the faint ones too. `closely` and `near` go to the detector.

        `hints` are what the verifier found in this picture. An excavator that it alone found has a score of 0.
        A pose that was `already_read` in this picture is not read again where the detector's box fits it.
        """
        found = self.detector(picture, closely, near)
        excavators: list[PoseEstimate] = []
        for detection in _of_kind("excavator", found):
            if any(_is_part_of(detection, other) for other in excavators):
                continue
            pose = _reused(detection, already_read) or self.estimate_pose(picture, detection.box, detection.score)
            if pose.presence > MIN_PRESENCE and not any(same_machine(pose, other) for other in excavators):
                excavators.append(replace(pose, bending=detection.bending))
        for hint in _of_kind("excavator", hints):
            if not any(_is_explained_by(hint, other) for other in excavators):
                pose = self.estimate_pose(picture, hint.box)
                excavators.append(replace(pose, box=hint.box))
        trucks = merge(_of_kind("truck", [*found, *hints]))
        trucks = [truck for truck in trucks if not any(_is_house_of(truck, pose) for pose in excavators)]
        return excavators, trucks

    def search(self, picture: np.ndarray) -> list[Detection]:
        return self.verifier.search(picture) if self.verifier else []

    def close_up(self, picture: np.ndarray, box: np.ndarray) -> list[Detection]:
        return self.verifier.close_up(picture, box) if self.verifier else []

    def check(self, picture: np.ndarray, candidate: Detection) -> Detection:
        return self.verifier.check(picture, candidate) if self.verifier else candidate

    def verify(self, picture: np.ndarray, candidate: Detection) -> Detection:
        return self.verifier.verify(picture, candidate) if self.verifier else candidate

    def find_again(self, picture: np.ndarray, box: np.ndarray) -> PoseEstimate | None:
        """The excavator that the verifier sees about where one was."""
        found = self.check(picture, Detection("excavator", 0, box))
        return self.estimate_pose(picture, found.box) if found.score >= SURE_EXCAVATOR else None

    def estimate_pose(self, picture: np.ndarray, box: np.ndarray, score: float = 0) -> PoseEstimate:
        """Reads the pose in a box, and reads it again where the box cut the machine off or took in a neighbour."""
        pose = read_pose(self.pose, picture, box, score)
        if pose.presence > MIN_PRESENCE and boxes.iou(pose.box, box) < GOOD_CROP_IOU:
            return read_pose(self.pose, picture, pose.box, score)
        return replace(pose, box=(pose.box + box) / 2)

    def confident_detections(self, picture: np.ndarray, strictness: float = 1) -> list[Detection]:
        """Only what would confirm a track or take a load. A `strictness` below 1 lowers the scores needed."""
        picture = brighten(picture)
        excavators, trucks = self.detect(picture, hints=self.search(picture))
        promising = [pose for pose in excavators if worth_verifying(pose) and not in_background(pose, excavators)]
        confident = []
        for candidate in [*map(as_candidate, promising), *trucks]:
            verified = self.verify(picture, candidate)
            if candidate.kind == "excavator" and candidate.score >= TIGHT_BOX:
                verified = replace(verified, box=candidate.box)
            if verified.score >= strictness * SURE[verified.kind]:
                confident.append(verified)
        return _without_arms(merge(confident))


@cache
def _shipped_verifier() -> Verifier | None:
    return Verifier.within(shipped("detector"))


def confidence(pose: PoseEstimate) -> float:
    """How sure the detector and the pose model together are that this is an excavator."""
    return pose.score * pose.presence


def worth_verifying(pose: PoseEstimate) -> bool:
    """Whether to ask the verifier. What its own search found has no score from the detector, and always is worth it."""
    return confidence(pose) >= WORTH_VERIFYING or not pose.score


def in_background(pose: PoseEstimate, others: Sequence[PoseEstimate]) -> bool:
    """Whether it is uncertain and dwarfed by a sure machine, as a parked fleet or a picture on a hoarding is."""
    largest_sure = max((other.side for other in others if confidence(other) >= SURE_EXCAVATOR), default=0)
    return confidence(pose) < SURE_EXCAVATOR and pose.side < DWARFED * largest_sure


def as_candidate(pose: PoseEstimate) -> Detection:
    return Detection("excavator", confidence(pose), pose.box)


def same_machine(a: PoseEstimate, b: PoseEstimate) -> bool:
    apart = np.hypot(*(a.body - b.body)) / max(a.side, b.side)
    if apart < SAME_BODY:
        return True
    return bool(apart < 2 * SAME_BODY and boxes.iou(a.box, b.box) > SAME_OBJECT_IOU)


def is_arm_of(box: np.ndarray, excavator_box: np.ndarray) -> bool:
    """Whether a box is only this excavator's arm, which the verifier may take for a second excavator."""
    is_large = boxes.size(box).max() > ARM_SIDE * boxes.size(excavator_box).max()
    return bool(is_large and boxes.inside(box, excavator_box) > PART_INSIDE)


def _reused(detection: Detection, poses: Sequence[PoseEstimate]) -> PoseEstimate | None:
    for pose in poses:
        if boxes.iou(pose.box, detection.box) >= SAME_CROP_IOU:
            return replace(pose, box=(pose.box + detection.box) / 2, score=detection.score)
    return None


def _without_arms(found: Sequence[Detection]) -> list[Detection]:
    excavators = _of_kind("excavator", found)

    def is_arm(one: Detection) -> bool:
        return any(other is not one and is_arm_of(one.box, other.box) for other in excavators)

    return [one for one in found if one.kind != "excavator" or not is_arm(one)]


def _of_kind(kind: str, detections: Sequence[Detection]) -> list[Detection]:
    return [detection for detection in detections if detection.kind == kind]


def _is_house_of(truck: Detection, excavator: PoseEstimate) -> bool:
    """Whether a "truck" is this excavator's house, which on its wheels or tracks can pass for one."""
    off_centre = np.abs(excavator.house_centre - boxes.centre(truck.box))
    centred = (off_centre < HOUSE_OFF_CENTRE * boxes.size(truck.box)).all()
    inside = boxes.inside(truck.box, excavator.box) > HOUSE_INSIDE
    return bool(centred and inside and truck.score < confidence(excavator))


def _is_explained_by(hint: Detection, found: PoseEstimate) -> bool:
    """Whether what the verifier found is a part of this excavator, or the same one over again."""
    if confidence(found) >= SURE_EXCAVATOR and boxes.inside(hint.box, found.box) > PART_INSIDE:
        return True
    return worth_verifying(found) and bool(boxes.iou(hint.box, found.box) > SAME_OBJECT_IOU)


def _is_part_of(detection: Detection, whole: PoseEstimate) -> bool:
    inside = boxes.inside(detection.box, whole.box) > PART_INSIDE
    return bool(inside and detection.score < PART_SCORE * whole.score)
