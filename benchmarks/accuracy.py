"""Measures the shipped models on data that they were not trained on.

python benchmarks/accuracy.py photos FOLDER    the detector and pose model, on the held-out eighth of the photos
python benchmarks/accuracy.py scenes FOLDER    render fresh scenes with their *.truth.json files into a folder
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from recognition import boxes
from recognition.signals import turn
from recognition.simulation.scenes import random_scene
from recognition.training.photos import KINDS, Photo, posed, read_photos
from recognition.video.sightings import Eyes


def far_view(photo: Photo, share: float) -> Photo:
    """The photo at a share of the width of a 1280x720 frame, on a blurred copy of itself."""
    scale = min(1280 * share / photo.picture.shape[1], 720 / photo.picture.shape[0])
    small = cv2.resize(photo.picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    frame = cv2.resize(cv2.resize(photo.picture, (4, 3), interpolation=cv2.INTER_AREA), (1280, 720))
    x, y = (1280 - small.shape[1]) // 2, (720 - small.shape[0]) // 2
    frame[y : y + small.shape[0], x : x + small.shape[1]] = small
    return Photo(photo.name, frame, photo.boxes * [1, *[scale] * 4] + [0, x, y, x, y])


def score_boxes(eyes: Eyes, photos: list[Photo], title: str) -> None:
    counts = {kind: Counter[str]() for kind in KINDS}
    for photo in photos:
        found = eyes.sure_of(photo.picture)
        for kind, n in counts.items():
            spare = list(photo.boxes[photo.boxes[:, 0] == KINDS[kind], 1:])
            n["true"] += len(spare)
            for detection in (d for d in found if d.kind == kind):
                fits = [float(boxes.iou(detection.box, box)) for box in spare]
                n["found"] += 1
                if max(fits, default=0) >= 0.5:
                    n["hit"] += 1
                    spare.pop(int(np.argmax(fits)))
    for kind, n in counts.items():
        print(
            f"{title}, {n['true']} {kind}s: "
            f"precision {n['hit'] / max(1, n['found']):.2f}, recall {n['hit'] / max(1, n['true']):.2f}"
        )


def score_pose(eyes: Eyes, photos: list[Photo]) -> None:
    pairs = [(still, eyes.look_at(still.picture, still.boxes[0, 1:])) for still in posed(photos)]
    misses = np.array(
        [np.hypot(*(seen.points - still.keypoints).T) / boxes.size(still.boxes[0, 1:]).max() for still, seen in pairs]
    )
    errors = np.degrees(np.abs(turn(np.array([seen.joints - still.joints for still, seen in pairs]))))
    print(
        f"pose, {len(pairs)} excavators: {(misses[np.isfinite(misses)] < 0.1).mean():.0%} of keypoints within a tenth of the box"
    )
    print("median error of slew, boom, stick and bucket, in degrees:", np.nanmedian(errors, axis=0).round())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["photos", "scenes"])
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    if args.what == "photos":
        eyes, photos = Eyes.load(), [photo for photo in read_photos([args.folder]) if photo.held_out]
        score_boxes(eyes, photos, "as taken")
        score_boxes(eyes, [far_view(photo, 0.15) for photo in photos], "at 15% of the frame's width")
        score_pose(eyes, photos)
        return
    args.folder.mkdir(exist_ok=True)
    for seed in range(100, 110):
        scene = random_scene(seed, 400, machines=1 + seed % 2)
        scene.write(args.folder / f"{seed}.mp4")
        (args.folder / f"{seed}.truth.json").write_text(json.dumps(scene.truth()))


if __name__ == "__main__":
    main()
