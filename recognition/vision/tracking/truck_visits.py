"""A visit is one truck's stay in one place. The passes of one load are the dumps into one visit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from recognition import boxes
from recognition.io.pictures import shrink, size_of
from recognition.vision.detection.detector import Detection
from recognition.vision.detection.pose import PoseEstimate
from recognition.vision.detection.vision_models import SURE_TRUCK

STEADY_HITS = 3  # with this many detections it is more than a flicker
GONE_S = 3.5  # it is gone once its place has been in plain view and empty for this long
STOOD_S = 4  # a truck that was in one place for less was driving past
TRAIL_S = 10  # its boxes are kept for this long, to date its arrival by
STAND_DRIFT = 0.15  # how much of each new box goes into its stand

# How well a new box must fit a known one.
STANDING_IOU = 0.7  # with this, the truck is on its stand
FAINT_IOU = 0.5  # with less, a faint box is something beside the truck
SAME_PLACE = 0.55  # of the smaller box; with less, the truck has driven off and begins a new visit
SAME_PLACE_IF_HIDDEN = SAME_PLACE / 4  # behind an excavator, the box shrinks or slides onto the excavator
NEARLY_THERE = 0.7  # of the smaller box

# Whether a truck that is not detected is still there.
THUMBNAIL = (12, 12)
SAME_LOOK = 0.6  # its place correlates this well with its thumbnail
SURELY_THE_SAME = 0.85  # or this well, once a truck was seen to drive off
HIDDEN = 0.5  # or an excavator covers this share of it
ARM_WIDTH = 0.06  # either side of the arm's keypoints, in machine sizes
ARM_POINTS = 8  # tried along each link of the arm
BUCKET_WIDTH = 0.1  # around the bucket's middle, in machine sizes
LEAST_CLEAR = 0.3  # with this share of its thumbnail clear of the excavator, that part tells whether it is there

# Whether a truck that is new to the picture may be one that has left its stand, in truck sizes.
DRIVEN = 2
SAME_SIZE = 1.6  # times larger or smaller

# Whether a bucket is over a truck, in machine sizes.
BUCKET_BESIDE = 0.06
BUCKET_ABOVE = 0.45
SMALLEST_TRUCK = 0.2  # a smaller one is far behind the bucket


@dataclass
class Visit:
    """One truck's stay in one place, with boxes in pixels. It holds plain numbers only, for the checkpoint's sake."""

    arrived_s: float
    seen_s: float
    box: list[float]
    stand: list[float]  # the box in which it stopped, which follows it slowly, as a drifting camera needs
    thumbnail: list[int]
    hits: int = 1  # how often it was detected
    empty_s: float = 0  # how long its place has been seen to be empty
    verified: bool = False  # only then can it take a load
    scored_s: float = -math.inf  # when the verifier last looked at it
    trail: list[list[float]] = field(default_factory=list)  # the time and box of its latest detections
    covered: list[int] = field(default_factory=list)  # the thumbnail's pixels that showed an excavator
    left: bool = False  # a truck drove by its empty place, so the next one there is another

    @classmethod
    def begin(cls, arrived_s: float, time: float, box: np.ndarray, picture: np.ndarray) -> "Visit":
        return cls(arrived_s, time, box.tolist(), box.tolist(), _thumbnail(picture, box))

    @property
    def side(self) -> float:
        return float(boxes.size(np.array(self.box)).max())

    @property
    def steady(self) -> bool:
        return self.verified or self.hits >= STEADY_HITS

    @property
    def gone(self) -> bool:
        return self.empty_s >= GONE_S

    def iou(self, box: np.ndarray) -> float:
        return float(boxes.iou(np.array(self.box), box))

    def distance(self, point: np.ndarray) -> float:
        return math.dist(boxes.centre(np.array(self.box)), point)

    def follow(self, time: float, truck: Detection, picture: np.ndarray, excavators: Sequence[PoseEstimate]) -> None:
        """Takes a detection in. If the truck has left its stand, it arrives anew."""
        stand = np.array(self.stand)
        sure = truck.score >= SURE_TRUCK
        if not sure and self.steady and boxes.iou(stand, truck.box) < FAINT_IOU:
            return
        self._note_change_of_truck(time, picture)
        self.trail = [step for step in self.trail if time - step[0] < TRAIL_S]
        self.trail.append([time, *truck.box.tolist()])
        behind_excavator = hidden(truck.box, excavators) or hidden(stand, excavators)
        least_shared = SAME_PLACE_IF_HIDDEN if behind_excavator else SAME_PLACE
        if sure and boxes.shared(truck.box, stand) < least_shared:
            # One that backs in slowly can take a bucket before it has quite stopped.
            nearly_there = [then for then, *box in self.trail if boxes.shared(truck.box, np.array(box)) > NEARLY_THERE]
            self.arrived_s = min(nearly_there, default=time)
            stand = truck.box
        self.box = truck.box.tolist()
        self.stand = ((1 - STAND_DRIFT) * stand + STAND_DRIFT * truck.box).tolist()
        self.hits += 1
        self.renew(time, picture, excavators)

    def renew(self, time: float, picture: np.ndarray, excavators: Sequence[PoseEstimate]) -> None:
        """Notes that the truck is still in its box."""
        self._note_change_of_truck(time, picture)
        self.seen_s = time
        self.thumbnail = _thumbnail(picture, np.array(self.box))
        self.covered = np.flatnonzero(_covered(np.array(self.box), excavators)).tolist()
        self.empty_s = 0

    def _note_change_of_truck(self, time: float, picture: np.ndarray) -> None:
        """The next truck can take the place before it has been empty for long. Only its look tells it apart."""
        if self.left and self._likeness(picture) < SURELY_THE_SAME:
            self.arrived_s = time
        self.left = False

    def was_pulling_away(self, excavators: Sequence[PoseEstimate]) -> bool:
        """Whether it was last seen well off its stand, in plain view. Its thumbnail may then be mostly ground."""
        stand = np.array(self.stand)
        return self.iou(stand) < FAINT_IOU and not hidden(np.array(self.box), excavators)

    def may_have_driven_to(self, other: "Visit") -> bool:
        same_size = 1 / SAME_SIZE < other.side / self.side < SAME_SIZE
        return same_size and self.distance(boxes.centre(np.array(other.box))) < DRIVEN * self.side

    def is_back(self, box: np.ndarray, picture: np.ndarray, excavators: Sequence[PoseEstimate]) -> bool:
        """Whether a truck that turns up here is this one, which was lost where it stood and never seen to leave."""
        stood = self.seen_s - self.arrived_s >= STOOD_S and self.iou(np.array(self.stand)) > STANDING_IOU
        same_place = boxes.shared(box, np.array(self.box)) > NEARLY_THERE
        if self.left or not (self.verified and stood and same_place):
            return False
        return self.seems_there(picture, excavators)

    def seems_there(self, picture: np.ndarray, excavators: Sequence[PoseEstimate]) -> bool:
        """Whether its place looks as it did, or is hidden and what shows of it does.

        An operator waits for the next truck with the bucket held over the place, which hides only a little of it.
        """
        if self.looks_the_same(picture):
            return True
        box = np.array(self.box)
        if not hidden(box, excavators):
            return False
        clear = ~_covered(box, excavators)
        clear[self.covered] = False
        return bool(clear.mean() < LEAST_CLEAR) or self.looks_the_same(picture, clear)

    def looks_the_same(self, picture: np.ndarray, pixels: np.ndarray | slice = slice(None)) -> bool:
        """Whether these pixels of its thumbnail are as they were."""
        return self._likeness(picture, pixels) > SAME_LOOK

    def _likeness(self, picture: np.ndarray, pixels: np.ndarray | slice = slice(None)) -> float:
        then = np.array(self.thumbnail, np.float32)[None, pixels]
        now = np.array(_thumbnail(picture, np.array(self.box)), np.float32)[None, pixels]
        return float(cv2.matchTemplate(now, then, cv2.TM_CCOEFF_NORMED).item())

    def moved(self, matrix: np.ndarray) -> "Visit":
        """The same visit after the camera's motion."""
        box, stand = boxes.moved(np.array([self.box, self.stand]), matrix).tolist()
        return replace(self, box=box, stand=stand, trail=[])

    def is_under(self, machine: PoseEstimate) -> bool:
        """Whether the machine's bucket is over it."""
        x, y = machine.bucket
        # A bucket that hides one end of the truck shrinks its box, but not its stand.
        left, top, right, bottom = boxes.union(np.array(self.box), np.array(self.stand))
        beside = BUCKET_BESIDE * machine.side
        above = BUCKET_ABOVE * machine.side
        is_over = left - beside < x < right + beside and top - above < y < bottom
        return is_over and self.side > SMALLEST_TRUCK * machine.side


def hidden(box: np.ndarray, excavators: Sequence[PoseEstimate]) -> bool:
    """Whether a box lies behind an excavator's house, or within its box and crossed by its arm."""
    for excavator in excavators:
        arm = _along_arm(excavator)
        reach = ARM_WIDTH * excavator.side
        crossed = ((arm > box[:2] - reach) & (arm < box[2:] + reach)).all(1).any()
        cover = excavator.box if crossed else excavator.house
        if boxes.inside(box, cover) > HIDDEN:
            return True
    return False


def _covered(box: np.ndarray, excavators: Sequence[PoseEstimate]) -> np.ndarray:
    """For each pixel of a box's thumbnail, whether an excavator's house, arm or bucket lies over it."""
    across, down = ((np.arange(count) + 0.5) / count for count in THUMBNAIL)
    places = box[:2] + np.dstack(np.meshgrid(across, down)).reshape(-1, 2) * boxes.size(box)
    covered = np.zeros(len(places), bool)
    for excavator in excavators:
        house = excavator.house
        to_arm = np.linalg.norm(places[:, None] - _along_arm(excavator), axis=2).min(1)
        to_bucket = np.linalg.norm(places - excavator.bucket, axis=1)
        covered |= ((places > house[:2]) & (places < house[2:])).all(1)
        covered |= (to_arm < ARM_WIDTH * excavator.side) | (to_bucket < BUCKET_WIDTH * excavator.side)
    return covered


def _along_arm(excavator: PoseEstimate) -> np.ndarray:
    return np.linspace(excavator.points[1:-1], excavator.points[2:], ARM_POINTS).reshape(-1, 2)


def _thumbnail(picture: np.ndarray, box: np.ndarray) -> list[int]:
    left, top, right, bottom = boxes.clipped(box, size_of(picture) - 1).astype(int)
    patch = picture[top : bottom + 1, left : right + 1]
    return list(cv2.cvtColor(shrink(patch, THUMBNAIL), cv2.COLOR_BGR2GRAY).tobytes())
