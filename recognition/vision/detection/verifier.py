"""The verifier: a vision transformer that is slower and better than the detector, and so is run only now and then.

It searches a whole picture, or scores one candidate in a close-up.
"""

from dataclasses import dataclass, replace

import numpy as np

from recognition import boxes
from recognition.io.pictures import crop, shrink, size_of
from recognition.runtime import SHIPPED, TRANSFORMER_THREADS, Model
from recognition.vision.detection import classifier
from recognition.vision.detection.detector import Detection, detections, merge

SHIPPED_BACKBONE = SHIPPED / "backbone.onnx"
PATCH = 14  # the side in pixels of a patch, which the transformer reads as one token
CELL = 16  # the head's boxes count this many units to a patch
SEARCH_PATCHES = 32 * 18  # in a whole picture that is searched
UPRIGHT_PATCHES = 20 * 11  # in a whole picture that is asked which way is up
CLOSE_UP_PATCHES = 14  # along a side of a close-up
MAX_PATCHES_ACROSS = 96
MARGIN = 1.5  # a close-up's side, over its candidate's
MIN_CLOSE_UP_PX = 16.0
HINT_SCORE = 0.1  # from this score on, a find is worth a close-up
SAME_THING_IOU = 0.25  # low, since a candidate's box can be poor

# The classifier is asked only in doubt.
AGREED = 0.55  # an excavator is sure from this chance on that the detector and the verifier are both right
HOPELESS = 0.3  # and is given up below this chance that either is
DOUBTFUL_TRUCK = (0.4, 0.75)  # a truck is in doubt while the mean of their scores lies in this range
# The classifier gives a far or half hidden excavator about 0.2, and a crane 0.01. This exponent lifts the first to 0.5.
CLASSIFIER_POWER = 0.4
TUNED_SUPPORT = 0.8  # stands in for the classifier, where the verifier was tuned on a site's own labels
LEAST_CHANCE = 1e-4


@dataclass(frozen=True)
class Verifier:
    backbone: Model
    head: Model
    general: bool  # it was not tuned to a site, whose own labels would know better than the classifier

    @classmethod
    def within(cls, detector: Model) -> "Verifier | None":
        """The verifier of a detector's file, if it has one."""
        head = detector.part("head")
        if not head:
            return None
        return cls(Model(backbone_of(detector), TRANSFORMER_THREADS), Model(head), not detector.facts.get("tuned"))

    def search(self, picture: np.ndarray) -> list[Detection]:
        """Candidates anywhere in the picture, the faint ones too."""
        return merge(self._detect(_in_patches(picture, SEARCH_PATCHES), np.zeros(2), size_of(picture)))

    def close_up(self, picture: np.ndarray, box: np.ndarray) -> list[Detection]:
        """What a close-up of a box shows."""
        side = max(MIN_CLOSE_UP_PX, MARGIN * boxes.size(box).max())
        corner = boxes.centre(box) - side / 2
        part = crop(picture, corner, side, CLOSE_UP_PATCHES * PATCH)
        found = self._detect(part, corner, np.array([side, side]))
        return merge([replace(one, box=boxes.clipped(one.box, size_of(picture))) for one in found])

    def check(self, picture: np.ndarray, candidate: Detection) -> Detection:
        """The candidate with the verifier's own score and box. The score is 0 where it sees no such thing."""
        for one in self.close_up(picture, candidate.box):
            if one.kind == candidate.kind and boxes.iou(one.box, candidate.box) > SAME_THING_IOU:
                return one
        return replace(candidate, score=0)

    def verify(self, picture: np.ndarray, candidate: Detection) -> Detection:
        """The verifier's box, with a score from several networks, since each makes its own mistakes.

        The candidate's score is the detector's. The classifier is the slowest, and is asked only in doubt.
        """
        checked = self.check(picture, candidate)
        score_of = self._truck_score if candidate.kind == "truck" else self._excavator_score
        return replace(checked, score=score_of(picture, checked, candidate.score))

    def _excavator_score(self, picture: np.ndarray, checked: Detection, detector_score: float) -> float:
        """The chance that the detector or the verifier is right, less where the classifier sees something else."""
        by_detector = detector_score**2  # it is the most easily fooled
        both = checked.score * by_detector
        either = checked.score + by_detector - both
        if both >= AGREED or either < HOPELESS:
            return either
        if not self.general:
            return either * TUNED_SUPPORT
        return float(either * classifier.chances(picture, checked.box)["excavator"] ** CLASSIFIER_POWER)

    def _truck_score(self, picture: np.ndarray, checked: Detection, detector_score: float) -> float:
        """The mean of the networks' scores."""
        scores = [checked.score, detector_score]
        least, most = DOUBTFUL_TRUCK
        if self.general and least <= np.mean(scores) < most:
            chances = classifier.chances(picture, checked.box)
            # A truck that is being loaded has an excavator's arm in its crop, which says nothing against it.
            scores.append(chances["truck"] / max(1 - chances["excavator"], LEAST_CHANCE))
        return float(np.mean(scores))

    def turns(self, picture: np.ndarray) -> np.ndarray:
        """The chance, for each k from 0 to 3, that `np.rot90(picture, k)` is upright."""
        _, _, turns = self._run(_in_patches(picture, UPRIGHT_PATCHES))
        return turns

    def _run(self, part: np.ndarray) -> list[np.ndarray]:
        """The head's scores, boxes and turns for one picture."""
        features = self.backbone(part[None])[0]
        return [batch[0] for batch in self.head(features)]

    def _detect(self, part: np.ndarray, corner: np.ndarray, extent: np.ndarray) -> list[Detection]:
        """`part` shows `extent` pixels of the picture from `corner` on. The boxes are in the picture's pixels."""
        scores, places, _ = self._run(part)
        shares = places / np.tile(size_of(part) // PATCH * CELL, 2)
        pixels = shares.clip(0, 1) * np.tile(extent, 2) + np.tile(corner, 2)
        return detections(scores, pixels, self.head.facts["classes"], HINT_SCORE)


def backbone_of(detector: Model) -> bytes:
    """The transformer that a detector's head reads. Only the shipped detector does not carry its own."""
    return detector.part("backbone") or SHIPPED_BACKBONE.read_bytes()


def _in_patches(picture: np.ndarray, patches: int) -> np.ndarray:
    """The picture, resized to about so many whole patches."""
    size = size_of(picture)
    grid = size * np.sqrt(patches / size.prod())
    across, down = grid.round().clip(1, MAX_PATCHES_ACROSS).astype(int).tolist()
    return shrink(picture, (across * PATCH, down * PATCH))
