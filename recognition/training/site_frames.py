"""Whole frames of simulated sites at work, as labelled photos.

Mosaics show one subject at a time. These show a truck under a bucket or behind a machine, as counting meets it.
"""

from dataclasses import replace
from itertools import islice

from recognition.simulation.scenes import random_scene
from recognition.training.photos import Photo

FIRST_SEED = 100_000  # far from those of the scenes that accuracy is measured on
SITES = 60
FRAMES_PER_SITE = 3
APART_S = 100
MOST_MACHINES = 3


def site_frames() -> list[Photo]:
    frames = []
    for seed in range(FIRST_SEED, FIRST_SEED + SITES):
        scene = random_scene(seed, APART_S * (FRAMES_PER_SITE + 1), machines=1 + seed % MOST_MACHINES)
        pictures = replace(scene, fps=1 / APART_S).pictures()
        # The first frame is left out, since no truck has come by then.
        for time, picture in islice(pictures, 1, None):
            frames.append(Photo(f"site-{seed}-{time:.0f}", picture, scene.labels(time)))
    return frames
