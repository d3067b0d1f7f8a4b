import numpy as np
import pytest

from recognition.video.pose import Sighting
from recognition.video.tracker import Tracker

YELLOW, BLUE = np.eye(2)


def machine(x, reach=100, score=0.9, paint=YELLOW):
    """A body at x whose arm reaches right, or left if negative."""
    box = np.array([min(x - 20, x + reach), 0, max(x + 20, x + reach), 60], float)
    points = np.array([[x + share * reach, 40] for share in (0, 0, 0.6, 1, 1)], float)
    return Sighting(box, points, np.array([*paint, 0, 0]), 1, score)


def numbers(frames):
    """The track number of each sighting of the last frame."""
    tracker, nothing = Tracker(), Sighting(np.zeros(4), np.zeros((5, 2)), np.zeros(4), 0, 0)
    for step, sightings in enumerate(frames):
        pairs = tracker.match(2 * step, sightings, lambda box: nothing, lambda s: s.joints[:2])
        for track, sighting in pairs:
            tracker.follow(track, 2 * step, sighting, sighting.joints[:2])
    return [next((t.number for t, s in pairs if s is sighting), None) for sighting in sightings]


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        pytest.param([[machine(100)]] * 2, [None], id="a flicker is no machine"),
        pytest.param([[machine(100, score=0.3)]] * 30, [None], id="nor is something never sure"),
        pytest.param([[machine(100)], [], []] * 9 + [[machine(100)]], [None], id="nor one mostly missed"),
        pytest.param([[machine(100)]] * 3 + [[machine(100, -100)]], [1], id="a half turn"),
        pytest.param([[machine(100)]] * 3 + [[]] * 200 + [[machine(110)]], [1], id="a long gap"),
        pytest.param([[machine(100 + 15 * i)] for i in range(40)], [1], id="a drifting camera"),
        pytest.param([[machine(100)]] * 3 + [[machine(600)]] * 3, [1], id="a camera knocked aside"),
        pytest.param([[machine(100)]] * 3 + [[machine(600, paint=BLUE)]] * 3, [2], id="another machine elsewhere"),
        pytest.param([[machine(100)]] * 3 + [[machine(100), machine(600)]] * 3, [1, 2], id="its twin arrives"),
        pytest.param(
            [[machine(100, -100), machine(190)]] * 3 + [[machine(190, -100), machine(100)]],
            [2, 1],
            id="two arms cross",
        ),
    ],
)
def test_identity(frames, expected):
    assert numbers(frames) == expected
