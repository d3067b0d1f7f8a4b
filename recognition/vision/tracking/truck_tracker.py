"""Tracks the trucks that stand on the site, and says which of them a bucket is over.

The detector follows them. The verifier is costly, so it is asked only what may decide a load: whether a thing
beside a machine is a truck, whether one that is missed has really gone, and whether a raised bucket is over one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from recognition import boxes
from recognition.io.pictures import as_text, from_text
from recognition.vision.detection.detector import Detection
from recognition.vision.detection.pose import PoseEstimate
from recognition.vision.detection.vision_models import SURE_TRUCK
from recognition.vision.motion import camera_motion
from recognition.vision.tracking.truck_visits import STANDING_IOU, STEADY_HITS, Visit, hidden

# Matching detections to visits.
SAME_VISIT_IOU = 0.2
FOLDED_EXCAVATOR_IOU = 0.7  # a "truck" that fits an excavator's box this well is that excavator, folded up
PART_INSIDE = 0.6  # a box with this share of it in a known truck's is a part of that truck

# A truck that the detector misses.
FORGOTTEN_S = 120  # it is forgotten once nothing has seen it for this long, hidden or not
LONGEST_STEP_S = 2.5  # one miss counts for no more than this, so that it alone never ends a visit
HALF_HIDDEN = 0.25  # a miss behind the arm counts for this share, unless a truck was seen to drive off
RENEW_S = 45  # the verifier looks for it after this long, even where it seems to be there
STILL_THERE = 0.4  # both the verifier's score, and the IoU of its box

# Verifying a new visit.
REACH = 1.5  # from a machine's body to a truck that it might load, in machine sizes
RETRIAL_S = 8  # before a thing that was no truck is scored again, if a bucket is over it or the detector is sure

# A probe is the verifier's close-up of the ground under a bucket.
PROBE_SIDE = 0.75  # in machine sizes
PROBE_S = 45  # for this long after one,
PROBE_APART = 0.3  # there is no other within this many machine sizes
SURE_PROBE = 0.7  # high, since there is no second opinion from the detector


class TruckVerifier(Protocol):
    """What the tracker needs of `VisionModels`."""

    def check(self, picture: np.ndarray, candidate: Detection) -> Detection: ...

    def verify(self, picture: np.ndarray, candidate: Detection) -> Detection: ...

    def close_up(self, picture: np.ndarray, box: np.ndarray) -> list[Detection]: ...


@dataclass
class TruckTracker:
    visits: list[Visit] = field(default_factory=list)  # also those that are gone, while they might come back
    updated_s: float | None = None  # when the detector last ran
    view: str = ""  # of that picture, to tell the camera's motion by
    probes: list[list[float]] = field(default_factory=list)  # the time, x and y of the latest

    @classmethod
    def restore(cls, state: dict[str, Any]) -> "TruckTracker":
        for visit in state["visits"]:
            if "sure" in visit:  # as format version 2 stored it
                visit["hits"] = visit.pop("sure")
                visit["verified"] = visit["hits"] >= STEADY_HITS
        return replace(cls(**state), visits=[Visit(**visit) for visit in state["visits"]])

    @property
    def present(self) -> list[Visit]:
        return [visit for visit in self.visits if not visit.gone]

    @property
    def trucks(self) -> list[Visit]:
        """The visits that are present and verified."""
        return [visit for visit in self.present if visit.verified]

    def update(
        self,
        time: float,
        picture: np.ndarray,
        found: Sequence[Detection],
        excavators: Sequence[PoseEstimate],
        verifier: TruckVerifier,
        searched: bool = False,
    ) -> None:
        """Takes in the trucks that were `found` in a picture.

        `searched` says that the verifier helped to find them. The detector alone may never see them again, so
        the sure ones are steady at once.
        """
        self._forget(time)
        self._follow_camera(picture, found)
        scores: dict[int, float] = {}  # the detector's, by the `id` of a visit
        for truck in found:
            visit = self._assign(time, picture, truck, excavators)
            if visit is None:
                continue
            scores.setdefault(id(visit), truck.score)
            if searched and truck.score >= SURE_TRUCK:
                visit.hits = max(visit.hits, STEADY_HITS)
        for visit in self.present:
            if visit.seen_s < time:
                self._miss(visit, time, picture, excavators, verifier)
            elif _needs_verifying(visit, time, scores[id(visit)], excavators):
                candidate = Detection("truck", scores[id(visit)], np.array(visit.box))
                visit.verified = verifier.verify(picture, candidate).score >= SURE_TRUCK
                visit.scored_s = time
        self._note_departures(scores)
        self.updated_s = time
        self.view = as_text(camera_motion.view_of(picture)) if self.trucks else ""

    def probe(self, time: float, picture: np.ndarray, machine: PoseEstimate, verifier: TruckVerifier) -> None:
        """Looks for a truck that the detector cannot see, under a bucket that may be dumping, if none is known near."""
        self.probes = [probe for probe in self.probes if time - probe[0] < PROBE_S]
        just_probed = any(math.dist(place, machine.bucket) < PROBE_APART * machine.side for _, *place in self.probes)
        just_found = any(
            visit.seen_s == time and not visit.steady and visit.is_under(machine) for visit in self.present
        )
        if (just_probed and not just_found) or any(_within_reach(visit, machine) for visit in self.trucks):
            return
        self.probes.append([time, *machine.bucket.tolist()])
        truck = _truck_under_bucket(picture, machine, verifier)
        if truck is None:
            return
        visit = self._assign(time, picture, truck, [machine])
        if visit:
            visit.verified = True

    def differs(self, picture: np.ndarray) -> bool:
        """Whether a standing truck's place has changed, however small it is in the picture."""
        return not all(visit.looks_the_same(picture) for visit in self.trucks)

    def is_calm(self, picture: np.ndarray) -> bool:
        """Whether nothing has just turned up, and all that stood there looks as it did."""
        return all(visit.steady and visit.looks_the_same(picture) for visit in self.present)

    def standing_s(self, time: float, machine: PoseEstimate) -> float:
        """How long the truck under the bucket has stood there: NaN for none, infinite if it came before the video."""
        below = [visit for visit in self.trucks if visit.is_under(machine)]
        if not below:
            return math.nan
        nearest = min(below, key=lambda visit: visit.distance(machine.bucket))
        return time - nearest.arrived_s

    def _forget(self, time: float) -> None:
        recent = [visit for visit in self.visits if time - visit.seen_s < FORGOTTEN_S]
        self.visits = [visit for visit in recent if visit.verified or not visit.gone]

    def _assign(
        self, time: float, picture: np.ndarray, truck: Detection, excavators: Sequence[PoseEstimate]
    ) -> Visit | None:
        """Gives a detection to its visit, or begins one with it. None where it is no truck of its own."""
        if any(boxes.iou(truck.box, excavator.box) > FOLDED_EXCAVATOR_IOU for excavator in excavators):
            return None
        near = [visit for visit in self.present if visit.iou(truck.box) >= SAME_VISIT_IOU]
        if not near:
            near = [visit for visit in self.visits if visit.is_back(truck.box, picture, excavators)][-1:]
        if near:
            visit = max(near, key=lambda one: one.iou(truck.box))
            if visit.seen_s < time:
                visit.follow(time, truck, picture, excavators)
            return visit
        if any(boxes.inside(truck.box, np.array(visit.box)) > PART_INSIDE for visit in self.trucks):
            return None
        arrived_s = -math.inf if self.updated_s is None else time  # one in the first frame came before the video
        self.visits.append(Visit.begin(arrived_s, time, truck.box, picture))
        return self.visits[-1]

    def _miss(
        self,
        visit: Visit,
        time: float,
        picture: np.ndarray,
        excavators: Sequence[PoseEstimate],
        verifier: TruckVerifier,
    ) -> None:
        """The detector missed it. Its place counts as empty unless it seems to be there, or the verifier sees it."""
        box = np.array(visit.box)
        seems_there = visit.steady and not visit.was_pulling_away(excavators) and visit.seems_there(picture, excavators)
        long_missed = time - max(visit.seen_s, visit.scored_s) > RENEW_S
        if visit.verified and (long_missed or not seems_there):
            checked = verifier.check(picture, Detection("truck", 0, box))
            visit.scored_s = time
            if min(checked.score, visit.iou(checked.box)) >= STILL_THERE:
                visit.renew(time, picture, excavators)
                return
        if not seems_there and self.updated_s is not None:
            weight = HALF_HIDDEN if hidden(box, excavators) and not visit.left else 1
            visit.empty_s += weight * min(time - self.updated_s, LONGEST_STEP_S)

    def _note_departures(self, scores: dict[int, float]) -> None:
        """Notes which empty places have a truck driving near them. It may go too far in a step to be followed."""
        driving = [visit for visit in self.present if not visit.steady and scores.get(id(visit), 0) >= SURE_TRUCK]
        for visit in self.visits:
            if visit.verified and visit.empty_s and any(map(visit.may_have_driven_to, driving)):
                visit.left = True

    def _follow_camera(self, picture: np.ndarray, found: Sequence[Detection]) -> None:
        """Where a truck is not in its place, and the camera's motion tells where it is, all visits move with that."""

        def in_place(visit: Visit) -> bool:
            return any(visit.iou(truck.box) > STANDING_IOU for truck in found) or visit.looks_the_same(picture)

        displaced = [visit for visit in self.trucks if not in_place(visit)]
        if not displaced or not self.view:
            return
        box_then = np.array(displaced[0].box)
        box_now = max((truck.box for truck in found), key=displaced[0].iou, default=box_then)
        old_view = from_text(self.view).reshape(-1, camera_motion.WIDTH)
        matrix = camera_motion.since(old_view, picture, box_then.reshape(2, 2), box_now.reshape(2, 2))
        if any(in_place(visit.moved(matrix)) for visit in displaced):
            self.visits = [visit.moved(matrix) for visit in self.visits]


def _truck_under_bucket(picture: np.ndarray, machine: PoseEstimate, verifier: TruckVerifier) -> Detection | None:
    half = PROBE_SIDE * machine.side / 2
    below = machine.bucket + (0, half / 2)
    found = verifier.close_up(picture, np.append(below - half, below + half))
    best = next((one for one in found if one.kind == "truck"), None)
    if best is None or best.score < SURE_TRUCK or boxes.inside(best.box, machine.house) > PART_INSIDE:
        return None
    truck = verifier.verify(picture, best)
    return truck if truck.score >= SURE_PROBE else None


def _within_reach(visit: Visit, machine: PoseEstimate) -> bool:
    return visit.distance(machine.body) < REACH * machine.side


def _needs_verifying(visit: Visit, time: float, score: float, excavators: Sequence[PoseEstimate]) -> bool:
    """Whether the verifier should now say if this is a truck. `score` is the detector's."""
    if visit.verified or not visit.steady:
        return False
    if not any(_within_reach(visit, machine) for machine in excavators):
        return False
    waited_s = time - visit.scored_s
    if math.isinf(waited_s):  # it was never scored
        return True
    if any(visit.is_under(machine) for machine in excavators):
        return waited_s >= RETRIAL_S
    # Each detection adds a second to the wait, so that a container that fools the detector all day costs little.
    return score >= SURE_TRUCK and waited_s >= max(RETRIAL_S, visit.hits)
