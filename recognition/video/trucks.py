"""Trucks that stand on the site, and which of them a bucket is over."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from recognition import boxes
from recognition.signals import MAX_GAP_S
from recognition.video.detector import Detection
from recognition.video.pictures import shrink
from recognition.video.pose import Sighting
from recognition.video.sightings import SURE_TRUCK

SURE_HITS = 3  # sure sightings before a truck can take a load
GONE_S = 3.5  # its place has been in plain view and empty for this long
FORGOTTEN_S = 90  # the detector has missed it for this long, hidden or not
HIDDEN = 0.5  # an excavator's box covers this share of it
SAME_LOOK = 0.6  # its place still correlates this well with how it looked
SAME_PLACE = 0.55  # or else it has driven off, and begins a new visit
SAME_BOX = 0.7  # a "truck" that shares this much of an excavator's box is that excavator, folded up
FAINT_FIT = 0.4  # a faint box that fits a known truck worse than this is something beside it
THUMBNAIL = (12, 12)


@dataclass
class Visit:
    arrived_s: float
    seen_s: float
    box: list[float]
    stand: list[float]  # where it stopped; follows slowly, as a drifting camera does
    look: list[int]
    sure: int = 1
    empty_s: float = 0

    @property
    def side(self) -> float:
        return float(boxes.size(np.array(self.box)).max())

    def follow(self, time: float, truck: Detection, picture: np.ndarray, excavators: Sequence[Sighting]) -> None:
        stand, sure = np.array(self.stand), truck.score >= SURE_TRUCK
        if not sure and self.sure >= SURE_HITS and boxes.iou(np.array(self.box), truck.box) < FAINT_FIT:
            return
        # Behind an excavator, a truck gives a smaller box, or one that has slid onto the excavator.
        least = SAME_PLACE / 4 if _hidden(truck.box, excavators) or _hidden(stand, excavators) else SAME_PLACE
        if sure and max(boxes.inside(truck.box, stand), boxes.inside(stand, truck.box)) < least:
            self.arrived_s, stand = time, truck.box
        self.seen_s, self.box, self.look = time, truck.box.tolist(), _look(picture, truck.box)
        self.stand, self.sure, self.empty_s = (0.85 * stand + 0.15 * truck.box).tolist(), self.sure + sure, 0

    def miss(self, seconds: float, picture: np.ndarray, excavators: Sequence[Sighting]) -> None:
        if self.sure < SURE_HITS or not (self.looks_the_same(picture) or _hidden(np.array(self.box), excavators)):
            self.empty_s += seconds

    def looks_the_same(self, picture: np.ndarray) -> bool:
        looks = self.look, _look(picture, np.array(self.box))
        then, now = (np.array(look, np.float32).reshape(THUMBNAIL) for look in looks)
        return bool(cv2.matchTemplate(now, then, cv2.TM_CCOEFF_NORMED).item() > SAME_LOOK)


@dataclass
class Yard:
    visits: list[Visit] = field(default_factory=list)
    looked_s: float | None = None

    def update(
        self, time: float, picture: np.ndarray, trucks: Sequence[Detection], excavators: Sequence[Sighting]
    ) -> None:
        arrival, step_s = (-math.inf, 0.0) if self.looked_s is None else (time, min(time - self.looked_s, MAX_GAP_S))
        self.visits = [v for v in self.visits if v.empty_s < GONE_S and time - v.seen_s < FORGOTTEN_S]
        for truck in (t for t in trucks if all(boxes.iou(t.box, s.box) <= SAME_BOX for s in excavators)):
            visit = max(self.visits, key=lambda v: boxes.iou(np.array(v.box), truck.box), default=None)
            if visit is None or boxes.iou(np.array(visit.box), truck.box) < 0.2:
                if truck.score >= SURE_TRUCK:
                    self.visits.append(
                        Visit(arrival, time, truck.box.tolist(), truck.box.tolist(), _look(picture, truck.box))
                    )
            elif visit.seen_s < time:
                visit.follow(time, truck, picture, excavators)
        for visit in (v for v in self.visits if v.seen_s < time):
            visit.miss(step_s, picture, excavators)
        self.looked_s = time

    def differs(self, picture: np.ndarray) -> bool:
        """Whether a standing truck's place has changed, however small it is in the picture."""
        return not all(visit.looks_the_same(picture) for visit in self.visits if visit.sure >= SURE_HITS)

    def standing_s(self, time: float, machine: Sighting) -> float:
        """How long the truck under the bucket has stood there: NaN for none, infinite if it came before the video."""
        x, y = bucket = machine.points[3:].mean(0)

        def under(visit: Visit) -> bool:
            x1, y1, x2, y2 = visit.box
            slack = 0.06 * machine.side
            return x1 - slack < x < x2 + slack and y1 - 0.45 * machine.side < y < y2 and visit.side > 0.2 * machine.side

        below = [visit for visit in self.visits if visit.sure >= SURE_HITS and under(visit)]
        nearest = min(below, key=lambda v: np.hypot(*(boxes.centre(np.array(v.box)) - bucket)), default=None)
        return time - nearest.arrived_s if nearest else math.nan


def _hidden(box: np.ndarray, excavators: Sequence[Sighting]) -> bool:
    return any(boxes.inside(box, excavator.box) > HIDDEN for excavator in excavators)


def _look(picture: np.ndarray, box: np.ndarray) -> list[int]:
    x1, y1, x2, y2 = box.astype(int)
    patch = picture[y1 : y2 + 1, x1 : x2 + 1]
    return list(cv2.cvtColor(shrink(patch, THUMBNAIL), cv2.COLOR_BGR2GRAY).tobytes())
