import numpy as np
import pytest

from recognition.video.detector import Detection
from recognition.video.pose import Sighting
from recognition.video.trucks import Yard

SPOT = np.array([100.0, 60, 160, 100])
EMPTY, PARKED = np.random.default_rng(0).integers(0, 255, (2, 200, 400, 3), np.uint8)


def machine(reach):
    points = np.array([[20, 80], [40, 80], [reach - 20, 20], [reach, 50], [reach, 60]], float)
    return Sighting(np.array([10, 10, reach + 20, 100.0]), points, np.zeros(4), 1, 1)


def arrival(looks):
    """A letter every 2 s: T a truck is found, m it is there but missed, h the arm hides it, . its place is empty."""
    yard = Yard()
    for step, look in enumerate(looks):
        trucks = [Detection("truck", 0.8, SPOT)] * (look == "T")
        yard.update(2 * step, PARKED if look in "Tm" else EMPTY, trucks, [machine(150 if look == "h" else 60)])
    return 2 * step - yard.standing_s(2 * step, machine(130))


@pytest.mark.parametrize(
    ("looks", "expected"),
    [
        pytest.param("..TTT", 4, id="it arrives"),
        pytest.param("TTT", -np.inf, id="it was there from the start"),
        pytest.param("..T.T", np.nan, id="a flicker is no truck"),
        pytest.param("..TTT" + "h" * 20 + "T", 4, id="hidden by the arm"),
        pytest.param("..TTT" + "m" * 20, 4, id="missed by the detector"),
        pytest.param("..TTT...", np.nan, id="it leaves"),
        pytest.param("..TTT...TTT", 16, id="a quick exchange"),
    ],
)
def test_when_the_truck_under_the_bucket_arrived(looks, expected):
    assert arrival(looks) == pytest.approx(expected, nan_ok=True)


def test_a_folded_excavator_is_not_its_own_truck():
    yard, folded = Yard(), machine(60)
    for step in range(5):
        yard.update(2 * step, PARKED, [Detection("truck", 0.8, folded.box + 3)], [folded])
    assert yard.visits == []


def test_a_faint_box_beside_a_truck_does_not_drag_it_away():
    yard = Yard()
    for step, (score, shift) in enumerate([(0.8, 0)] * 3 + [(0.3, 15), (0.8, -6)]):
        yard.update(2 * step, PARKED, [Detection("truck", score, SPOT + shift)], [])
    assert [visit.arrived_s for visit in yard.visits] == [-np.inf]
