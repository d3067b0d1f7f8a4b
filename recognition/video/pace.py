"""Tells a time-lapse that is stamped as ordinary video: from one frame to the next, the arm moves as no machine can."""

from collections.abc import Sequence

import numpy as np

from recognition.signals import MOVED, turn
from recognition.video.motion import Anchor
from recognition.video.pose import Sighting
from recognition.video.sampling import BURST
from recognition.video.sightings import Eyes

LEAP = 0.15  # radians in a frame; the quickest slew is about 0.05 at 25 frames a second
LEAP_MOTION = 3 * MOVED  # the pixels must agree, since the pose of a far machine can jump by itself
TIME_LAPSE = (
    "it is a time-lapse, or its frame rate is wrong: an excavator moves many times faster than a real one, so neither "
    "cycles nor times can be counted; use the camera's real-time recording"
)


def verdict(eyes: Eyes, sighting: Sighting, pictures: Sequence[np.ndarray]) -> int:
    """On a machine seen in the first of consecutive pictures: 1 if it races, -1 if it moves as real ones do, else 0."""
    if len(pictures) <= BURST or Anchor.take(0, pictures[0], sighting).motion(pictures[-1], sighting) <= MOVED:
        return 0
    leaps = 0
    for n in range(BURST):
        then, sighting = sighting, eyes.look_at(pictures[n + 1], sighting.box)
        turned = np.abs(turn(sighting.joints - then.joints)[:3]).max() > LEAP
        leaps += bool(turned and Anchor.take(0, pictures[n], then).motion(pictures[n + 1], sighting) > LEAP_MOTION)
    return (leaps >= BURST - 1) - (leaps == 0)
