"""Trucks that stand on the site, and which of them a bucket is over."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from recognition import boxes
from recognition.video.detector import Detection
from recognition.video.pose import Sighting
from recognition.video.sightings import SURE_TRUCK

GONE_S = 12  # the arm hides a truck now and then; one missed for this long has left
DRIVEN_OFF = 0.45  # a truck this many of its own sizes from where it stood begins a new visit


@dataclass
class Visit:
    arrived_s: float
    seen_s: float
    box: list[float]
    stand: list[float]  # its middle; follows slowly, as a drifting camera does


@dataclass
class Yard:
    visits: list[Visit] = field(default_factory=list)
    looked_s: float | None = None

    def update(self, time: float, trucks: Sequence[Detection]) -> None:
        arrival = -math.inf if self.looked_s is None else time
        self.visits = [visit for visit in self.visits if time - visit.seen_s < GONE_S]
        for truck in trucks:
            visit = max(self.visits, key=lambda v: boxes.iou(np.array(v.box), truck.box), default=None)
            middle = boxes.centre(truck.box)
            if visit is None or boxes.iou(np.array(visit.box), truck.box) < 0.2:
                if truck.score >= SURE_TRUCK:
                    self.visits.append(Visit(arrival, time, truck.box.tolist(), middle.tolist()))
            elif visit.seen_s < time:
                if (
                    np.hypot(*(middle - visit.stand)) > DRIVEN_OFF * boxes.size(truck.box).max()
                    and truck.score >= SURE_TRUCK
                ):
                    visit.arrived_s, visit.stand = time, middle.tolist()
                visit.seen_s, visit.box = time, truck.box.tolist()
                visit.stand = (0.9 * np.array(visit.stand) + 0.1 * middle).tolist()
        self.looked_s = time

    def standing_s(self, time: float, machine: Sighting) -> float:
        """How long the truck under the bucket has stood there: NaN for none, infinite if it came before the video."""
        x, y = bucket = machine.points[3:].mean(0)

        def under(visit: Visit) -> bool:
            x1, y1, x2, y2 = visit.box
            slack, side = 0.06 * machine.side, max(x2 - x1, y2 - y1)
            return x1 - slack < x < x2 + slack and y1 - 0.45 * machine.side < y < y2 and side > 0.2 * machine.side

        nearest = min(
            filter(under, self.visits), key=lambda v: np.hypot(*(boxes.centre(np.array(v.box)) - bucket)), default=None
        )
        return time - nearest.arrived_s if nearest else math.nan
