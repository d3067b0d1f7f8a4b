"""When the truck under a bucket arrived, from tiny pictures and a verifier that says what it is told to."""

import json
from dataclasses import asdict, dataclass, replace

import cv2
import numpy as np
import pytest

from recognition import boxes
from recognition.vision.detection.detector import Detection
from recognition.vision.detection.pose import PoseEstimate, may_be_dumping
from recognition.vision.pipeline import checkpoints
from recognition.vision.tracking.truck_tracker import TruckTracker

SPOT = np.array([100.0, 60, 160, 100])


def texture(seed):
    return cv2.resize(np.random.default_rng(seed).integers(0, 255, (40, 80, 3), np.uint8), (400, 200))


EMPTY = texture(0)
DUSTY = np.full((200, 400, 3), 150, np.uint8) + texture(1) // 20


def with_truck(box=SPOT, seed=2):
    x1, y1, x2, y2 = box.astype(int)
    picture = EMPTY.copy()
    picture[y1:y2, x1:x2] = texture(seed)[: y2 - y1, : x2 - x1]
    return picture


PARKED = with_truck()


@dataclass
class Verifier:
    """Sees a truck in one box, or none."""

    truck: np.ndarray | None = None
    asked: int = 0

    def close_up(self, picture, box):
        self.asked += 1
        near = self.truck is not None and boxes.iou(box, self.truck) > 0.1
        return [Detection("truck", 0.9, self.truck)] if near else []

    def check(self, picture, candidate):
        found = self.close_up(picture, candidate.box)
        return found[0] if found else replace(candidate, score=0)

    verify = check


def machine(reach):
    """An excavator whose bucket is at x = `reach`."""
    points = np.array([[20, 80], [40, 80], [reach - 20, 20], [reach, 50], [reach, 70]], float)
    return PoseEstimate(np.array([10, 10, reach + 20, 100.0]), points, np.zeros(4), 1, 1)


def under_arm(picture):
    """With the bucket of `machine(150)` drawn so bright that the place no longer looks the same."""
    return cv2.line(picture.copy(), (150, 50), (150, 70), (255, 255, 255), 26)


PULLING_AWAY = SPOT + (25, 0, 25, 0)
AWAY = SPOT + (30, 0, 30, 0)
FAR_AWAY = SPOT + (80, 0, 80, 0)
# A letter for each frame: the picture, the truck that the detector finds, and the one that the verifier would.
FRAMES = {
    ".": (EMPTY, None, None),
    "T": (PARKED, SPOT, SPOT),
    "m": (PARKED, None, SPOT),  # missed by the detector
    "h": (under_arm(PARKED), None, None),  # hidden by the arm
    "w": (under_arm(EMPTY), None, None),  # the arm waits over the empty place
    "W": (under_arm(PARKED), SPOT, SPOT),  # a truck is found under the arm
    "g": (DUSTY, None, SPOT),  # in glare, which only the verifier sees through
    "d": (DUSTY, None, None),  # in dust, which nothing does
    ">": (with_truck(AWAY), AWAY, AWAY),  # on its way in or out
    "}": (with_truck(FAR_AWAY), FAR_AWAY, FAR_AWAY),  # further than a box can be followed in a step
    "p": (EMPTY, PULLING_AWAY, None),  # on its way out, and as grey as the ground
    "O": (with_truck(seed=3), SPOT, SPOT),  # another truck
    "c": (PARKED, SPOT, None),  # a container that the detector takes for a truck
}


def tracked(letters, verifier=None):
    """The tracker after a frame every 2 s. It is stored and restored after each."""
    tracker = TruckTracker()
    verifier = verifier or Verifier()
    for step, letter in enumerate(letters):
        picture, found, verifier.truck = FRAMES[letter]
        trucks = [] if found is None else [Detection("truck", 0.8, found)]
        tracker.update(2 * step, picture, trucks, [machine(150 if letter in "hwW" else 60)], verifier)
        tracker = TruckTracker.restore(json.loads(json.dumps(asdict(tracker))))
    return tracker


def arrival(tracker):
    return tracker.updated_s - tracker.standing_s(tracker.updated_s, machine(130))


@pytest.mark.parametrize(
    ("letters", "expected"),
    [
        pytest.param("..TTT", 4, id="it arrives"),
        pytest.param("TTT", -np.inf, id="it was there from the start"),
        pytest.param("..T.T", np.nan, id="a flicker is no truck"),
        pytest.param("..cccccc", np.nan, id="nor is what the verifier rejects"),
        pytest.param("..TTT" + "h" * 20 + "T", 4, id="hidden by the arm"),
        pytest.param("..TTT" + "m" * 100, 4, id="missed by the detector for minutes"),
        pytest.param("..TTT" + "g" * 10, 4, id="in glare"),
        pytest.param("..TTT" + "d" * 10 + "T", 4, id="lost in dust, and back"),
        pytest.param("..TTT...", np.nan, id="it leaves"),
        pytest.param("..TTT>...TTT", 18, id="it drives off, and its twin comes"),
        pytest.param("..TTT}...TTT", 18, id="it drives off quickly, and its twin comes"),
        pytest.param("..TTT" + "w" * 8, np.nan, id="it leaves from under the arm"),
        pytest.param("..TTTwwwT", 4, id="the arm makes its place look empty for a moment"),
        pytest.param("..TTT}wwwWWW", 18, id="its twin comes under the waiting arm"),
        pytest.param("..TTT}OOO", 12, id="it drives off, and another comes before its place has been empty for long"),
        pytest.param("..TTT}TTT", 4, id="another drives by just as it is hidden"),
        pytest.param("..TTTp...OOO", 18, id="it is last seen pulling away, and another comes"),
        pytest.param("..TTT...OOO", 16, id="an exchange too quick to see"),
    ],
)
def test_when_the_truck_under_the_bucket_arrived(letters, expected):
    assert arrival(tracked(letters)) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(("letters", "most"), [("T" * 300, 1), ("c" * 300, 10)], ids=["a truck", "a container"])
def test_a_thing_that_stands_for_ten_minutes_is_seldom_verified(letters, most):
    verifier = Verifier()
    tracked(letters, verifier)
    assert 1 <= verifier.asked <= most


def test_a_truck_that_backs_in_slowly_arrived_when_it_was_nearly_there():
    tracker = TruckTracker()
    for step, short_by in enumerate([42] * 5 + [28, 14, 4, 0, 0, 0]):
        box = SPOT + (short_by, 0, short_by, 0)
        tracker.update(2 * step, with_truck(box), [Detection("truck", 0.8, box)], [machine(60)], Verifier(box))
    assert arrival(tracker) == 12


def test_a_truck_that_the_detector_never_sees_is_found_under_the_bucket():
    tracker, verifier = tracked("mmm"), Verifier(SPOT)
    tracker.probe(4, PARKED, machine(130), verifier)
    assert arrival(tracker) == 4


def test_a_truck_that_is_found_just_as_the_bucket_dumps_takes_that_pass():
    tracker = tracked("..")
    tracker.probe(2, EMPTY, machine(130), Verifier())
    tracker.update(4, PARKED, [Detection("truck", 0.8, SPOT)], [machine(130)], Verifier(SPOT))
    tracker.probe(4, PARKED, machine(130), Verifier(SPOT))
    assert arrival(tracker) == 4


def test_a_bucket_that_hides_one_end_of_a_truck_is_over_it():
    tracker = tracked("..TTT")
    tracker.update(10, PARKED, [Detection("truck", 0.3, SPOT + (25, 0, 0, 0))], [machine(105)], Verifier(SPOT))
    assert tracker.standing_s(10, machine(105)) == 6


def test_bare_ground_under_the_bucket_is_not_probed_at_every_dump():
    tracker, verifier = tracked("..."), Verifier()
    for time in range(4, 64, 2):
        tracker.probe(time, EMPTY, machine(130), verifier)
    assert verifier.asked == 2 and not tracker.trucks


@pytest.mark.parametrize("matrix", [[[1, 0, 70], [0, 1, -25]], [[1.6, 0, -20], [0, 1.6, -40]]], ids=["sway", "zoom"])
def test_a_truck_keeps_its_visit_when_the_camera_moves(matrix):
    tracker, matrix = tracked("..TTT"), np.array(matrix, float)
    picture, box = cv2.warpAffine(PARKED, matrix, (400, 200)), boxes.moved(SPOT, matrix)
    for time in (10, 12, 14):
        tracker.update(time, picture, [Detection("truck", 0.8, box)], [], Verifier(box))
    (visit,) = tracker.trucks
    assert visit.arrived_s == 4 and visit.iou(box) > 0.85


def test_a_folded_excavator_is_not_its_own_truck():
    tracker, folded = TruckTracker(), machine(60)
    for step in range(5):
        tracker.update(2 * step, PARKED, [Detection("truck", 0.8, folded.box + 3)], [folded], Verifier(folded.box))
    assert tracker.visits == []


def test_a_faint_box_beside_a_truck_does_not_drag_it_away():
    tracker = TruckTracker()
    for step, (score, shift) in enumerate([(0.8, 0)] * 3 + [(0.3, 15), (0.8, -6)]):
        tracker.update(2 * step, PARKED, [Detection("truck", score, SPOT + shift)], [], Verifier(SPOT))
    assert [visit.arrived_s for visit in tracker.visits] == [-np.inf]


def test_a_checkpoint_of_format_version_2_keeps_its_truck():
    visit = {"arrived_s": 4, "seen_s": 8, "box": [*SPOT], "stand": [*SPOT], "look": [], "sure": 3, "empty_s": 0}
    stored = json.dumps({"visits": [visit], "looked_s": 8})
    assert arrival(TruckTracker.restore(checkpoints.loads(stored))) == 4


@pytest.mark.parametrize(
    ("before", "now", "expected"),
    [
        pytest.param([1, 0.7, 1.2, 2], [1, 0.7, 1.2, 2], True, id="held high"),
        pytest.param([0, 0.7, 1.2, 2], [1, 0.7, 1.2, 1], True, id="opening as it swings"),
        pytest.param([0, 0.7, 1.2, 2], [1, 0.7, 1.2, 2], False, id="swinging"),
        pytest.param([1, 0.2, 1.5, 2], [1, 0.2, 1.5, 1], False, id="at the ground"),
    ],
)
def test_when_a_bucket_may_be_dumping(before, now, expected):
    assert may_be_dumping(np.array(before), np.array(now)) == expected
