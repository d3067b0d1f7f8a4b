from dataclasses import replace

import cv2
import numpy as np
import pytest

from recognition.signals import MOVED
from recognition.simulation import paint, props
from recognition.simulation.excavator import Excavator, Pose
from recognition.simulation.render import Camera, Light, over, render
from recognition.video.motion import Anchor
from recognition.video.pose import Sighting

CAMERA, SIZE, PARKED = Camera((2, 0, 2), 40, 0.4, 1000, (320, 180)), (640, 360), Pose(0.2, 0.6, 1.6, 1)


def shot(pose=PARKED, light=None, walker_x=-9, shake=(0, 0), gain=1):
    rng = np.random.default_rng(2)
    machine = Excavator(rng)
    meshes = [machine.mesh(pose), props.person(rng).moved(walker_x, -3)]
    picture = over(render(meshes, CAMERA, light or Light(), SIZE)[0], paint.ground(rng, SIZE))
    picture = cv2.convertScaleAbs(np.roll(picture, shake[::-1], (0, 1)), alpha=gain)
    points = CAMERA.project(machine.keypoints(pose))[:, :2] + shake
    return picture, Sighting(np.append(points.min(0) - 20, points.max(0) + 40), points, np.zeros(4), 1, 1)


@pytest.mark.parametrize(
    ("change", "moved"),
    [
        pytest.param({"pose": replace(PARKED, stick=1.75)}, True, id="the stick folds a little"),
        pytest.param({"pose": replace(PARKED, slew=2)}, True, id="a quick slew"),
        pytest.param({"pose": replace(PARKED, x=0.6)}, True, id="travelling"),
        pytest.param({"walker_x": 0}, False, id="a person in front"),
        pytest.param({"shake": (5, -3)}, False, id="camera shake"),
        pytest.param({"gain": 0.7}, False, id="a cloud"),
        pytest.param({"light": Light(azimuth=-2.1)}, False, id="shadows shift"),
    ],
)
def test_only_the_machines_own_motion_counts(change, moved):
    assert (Anchor.take(0, *shot()).motion(*shot(**change)) > MOVED) == moved
